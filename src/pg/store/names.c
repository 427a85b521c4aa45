/*
 * names.c
 *		Finds the relations of the internal schema by name, and remembers them.
 *
 * An enqueue names six and a pass a dozen, and each would take two searches of the catalog caches.
 */
#include "pg/store.h"

#include "catalog/namespace.h"
#include "common/hashfn.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"

#include "pg/backend.h"

typedef struct KnownRelation
{
	Oid relation; /* invalid in a free slot */
	char name[NAMEDATALEN];
} KnownRelation;

static KnownRelation known[256];

static void
forget_relation(Datum unused, Oid relation)
{
	for (size_t i = 0; i < lengthof(known); i++)
		if (relation == InvalidOid || known[i].relation == relation)
			known[i].relation = InvalidOid;
}

static Oid
look_up(const char *name)
{
	Oid relation = get_relname_relid(name, get_namespace_oid(INTERNAL_SCHEMA, false));

	if (!OidIsValid(relation))
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_TABLE),
						errmsg("relation \"%s.%s\" does not exist", INTERNAL_SCHEMA, name),
						errhint("The library may be newer than the installed extension. "
								"Run ALTER EXTENSION matchmake UPDATE.")));
	return relation;
}

Oid
store_relation(const char *name)
{
	static bool listening;

	/* Names are constants, so an address picks a slot as well as a hash of the letters would. */
	KnownRelation *slot = &known[murmurhash32((uint32) (uintptr_t) name) % lengthof(known)];

	if (OidIsValid(slot->relation) && strcmp(slot->name, name) == 0)
		return slot->relation;
	if (!listening)
		CacheRegisterRelcacheCallback(forget_relation, 0);
	listening = true;
	slot->relation = look_up(name);
	strlcpy(slot->name, name, NAMEDATALEN);
	return slot->relation;
}
