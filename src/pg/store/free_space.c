/*
 * free_space.c
 *		How much of a table is in use, for the job that gives the rest back.
 *
 * It asks the free space map, which only a vacuum adds to. So rows that an old snapshot keeps count
 * as in use, and a table that has just been rewritten counts as full.
 */
#include "postgres.h"

#include "access/table.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/freespace.h"
#include "utils/rel.h"

/* Adds the bytes in use of a table and its TOAST table, and stops once they pass a limit. */
static int64
add_bytes_in_use(Oid relation, int64 bytes, int64 limit)
{
	Relation table = table_open(relation, AccessShareLock);
	BlockNumber blocks = RelationGetNumberOfBlocks(table);

	for (BlockNumber block = 0; block < blocks && bytes <= limit; block++)
	{
		CHECK_FOR_INTERRUPTS();
		bytes += BLCKSZ - (int64) GetRecordedFreeSpace(table, block);
	}
	if (OidIsValid(table->rd_rel->reltoastrelid))
		bytes = add_bytes_in_use(table->rd_rel->reltoastrelid, bytes, limit);
	table_close(table, AccessShareLock);
	return bytes;
}

PG_FUNCTION_INFO_V1(matchmake_uses_at_most);
Datum
matchmake_uses_at_most(PG_FUNCTION_ARGS)
{
	int64 limit = PG_GETARG_INT64(1);

	PG_RETURN_BOOL(add_bytes_in_use(PG_GETARG_OID(0), 0, limit) <= limit);
}
