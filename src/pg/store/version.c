/*
 * version.c
 *		Keeps the library away from the tables of another version of the extension.
 *
 * The C code goes by the numbers of columns. A new library meets old tables until ALTER EXTENSION
 * UPDATE, and a process that outlives that command has an old library and new tables. Versions that
 * differ only in their last number have the same tables.
 */
#include "pg/store/internal.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_extension.h"
#include "commands/extension.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"

/* Counts changes to relations. pg_extension announces none, but an update of our tables does. */
static uint64 changes;
static uint64 changes_when_checked = PG_UINT64_MAX;

static void
count_change(Datum unused, Oid relation)
{
	changes++;
}

static const char *
installed_version(void)
{
	Relation catalog = table_open(ExtensionRelationId, AccessShareLock);
	ScanKeyData key;
	bool is_null;

	ScanKeyInit(&key, Anum_pg_extension_extname, BTEqualStrategyNumber, F_NAMEEQ,
				CStringGetDatum("matchmake"));

	SysScanDesc scan = systable_beginscan(catalog, ExtensionNameIndexId, true, NULL, 1, &key);
	HeapTuple tuple = systable_getnext(scan);
	const char *version =
		tuple == NULL ? "none"
					  : TextDatumGetCString(heap_getattr(tuple, Anum_pg_extension_extversion,
														 RelationGetDescr(catalog), &is_null));

	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return version;
}

static bool
has_our_tables(const char *version)
{
	const char *ours = LIBRARY_VERSION;
	const char *last_dot = strrchr(ours, '.');

	if (last_dot == NULL)
		return strcmp(version, ours) == 0;
	return strncmp(version, ours, last_dot - ours + 1) == 0;
}

void
require_matching_version(void)
{
	static bool listening;
	uint64 changes_before = changes;

	/* An update may pass through other versions on its way. */
	if (changes == changes_when_checked || creating_extension)
		return;
	if (!listening)
		CacheRegisterRelcacheCallback(count_change, 0);
	listening = true;

	const char *installed = installed_version();

	if (!has_our_tables(installed))
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("the matchmake library is version %s, but the extension is version %s",
						LIBRARY_VERSION, installed),
				 errhint("Restart the server, and run ALTER EXTENSION matchmake UPDATE.")));
	changes_when_checked = changes_before;
}
