/*
 * leaf.c
 *		Adds a run of rows to one leaf of a btree, with one descent and one WAL record.
 *
 * This is to an index what heap_multi_insert() is to a table. Ids rise with time, so the rows of a
 * batch mostly belong side by side, and a descent and a record for each would be a quarter of a
 * large pass.
 *
 * It takes only the case that needs none of the btree's finer points: a key that fits on the page,
 * equals no item on it, and lies strictly within its bounds. Such a key can be on no other page, so
 * it is unique, and a rival that wants it needs the lock that we hold. Everything else, such as a
 * split or a dead duplicate, ends the run and is left to btinsert().
 */
#include "pg/store/internal.h"

#include "access/generic_xlog.h"
#include "access/nbtree.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "storage/predicate.h"

#include "core/bounds.h"

/* Comparing values, or short text by its bytes, reads no table while the page is locked. */
bool
can_fill_leaves(Relation index)
{
	for (int i = 0; i < IndexRelationGetNumberOfAttributes(index); i++)
		if (!TupleDescAttr(RelationGetDescr(index), i)->attbyval &&
			(index->rd_opcintype[i] != TEXTOID || index->rd_indcollation[i] != C_COLLATION_OID))
			return false;
	return IndexRelationGetNumberOfAttributes(index) ==
		   IndexRelationGetNumberOfKeyAttributes(index);
}

static bool
is_short_text(const void *value)
{
	return !VARATT_IS_EXTERNAL(value) && !VARATT_IS_COMPRESSED(value) &&
		   VARSIZE_ANY_EXHDR(value) <= MAX_NAME_BYTES;
}

/* Makes a row's index tuple, and points the key at it. NULL if a column is null or long. */
static IndexTuple
aim_at(Relation index, BTScanInsert *key, Row *row)
{
	int columns = IndexRelationGetNumberOfAttributes(index);
	Datum values[INDEX_MAX_KEYS];
	bool nulls[INDEX_MAX_KEYS];

	read_index_columns(index, row, values, nulls);
	for (int i = 0; i < columns; i++)
		if (nulls[i] || (!TupleDescAttr(RelationGetDescr(index), i)->attbyval &&
						 !is_short_text(DatumGetPointer(values[i]))))
			return NULL;

	IndexTuple tuple = index_form_tuple(RelationGetDescr(index), values, nulls);

	if (IndexTupleSize(tuple) > BLCKSZ / 4)
		return NULL;
	tuple->t_tid = row->tts_tid;
	if (*key == NULL)
		*key = _bt_mkscankey(index, tuple);

	/* Without a row id to break ties, the key equals all of its duplicates. */
	(*key)->scantid = NULL;
	for (int i = 0; i < columns; i++)
		(*key)->scankeys[i].sk_argument = values[i];
	return tuple;
}

/* The first leaf that could hold the key, locked for writing. */
static Buffer
lock_leaf(Relation index, Relation table, BTScanInsert key)
{
	Buffer buffer;

#if PG_VERSION_NUM >= 170000
	_bt_search(index, table, key, &buffer, BT_WRITE);
#elif PG_VERSION_NUM >= 160000
	_bt_search(index, table, key, &buffer, BT_WRITE, NULL);
#else
	_bt_search(index, key, &buffer, BT_WRITE, NULL);
#endif
	return buffer;
}

/*
 * Where the key goes on this page, or InvalidOffsetNumber. The page does not know its lower bound,
 * so only the key that led to it may go before all of its items.
 */
static OffsetNumber
find_place(Relation index, BTScanInsert key, Page page, bool led_here)
{
	BTPageOpaque opaque = BTPageGetOpaque(page);
	OffsetNumber low = P_FIRSTDATAKEY(opaque);
	OffsetNumber high = OffsetNumberNext(PageGetMaxOffsetNumber(page));

	if (!P_RIGHTMOST(opaque) && _bt_compare(index, key, page, P_HIKEY) >= 0)
		return InvalidOffsetNumber;

	/* A binary search that tries the end first. */
	for (OffsetNumber probe = high - 1; low < high; probe = low + (high - low) / 2)
	{
		int order = _bt_compare(index, key, page, probe);

		if (order == 0)
			return InvalidOffsetNumber;
		if (order > 0)
			low = OffsetNumberNext(probe);
		else
			high = probe;
	}
	return led_here || low > P_FIRSTDATAKEY(opaque) ? low : InvalidOffsetNumber;
}

/*
 * Works on a copy of the page, so an error leaves the index as it was. The whole page is logged: a
 * difference in bytes would not apply to a standby's copy, which lacks our marks on dead items.
 */
static int
add_run(Relation index, BTScanInsert key, Buffer buffer, Row **rows, int count)
{
	GenericXLogState *change = GenericXLogStart(index);
	Page page = GenericXLogRegisterBuffer(change, buffer, GENERIC_XLOG_FULL_IMAGE);
	int added = 0;

	for (IndexTuple tuple; added < count && (tuple = aim_at(index, &key, rows[added])) != NULL;
		 added++)
	{
		OffsetNumber place = find_place(index, key, page, added == 0);

		if (place == InvalidOffsetNumber || PageGetFreeSpace(page) < IndexTupleSize(tuple))
			break;
		if (PageAddItem(page, (Item) tuple, IndexTupleSize(tuple), place, false, false) != place)
			elog(ERROR, "could not add an item to index \"%s\"", RelationGetRelationName(index));
	}

	/* The image of a page takes about as much WAL as so many inserts. */
	if (added < LEAST_LEAF_RUN)
	{
		GenericXLogAbort(change);
		return 0;
	}
	CheckForSerializableConflictIn(index, NULL, BufferGetBlockNumber(buffer));
	GenericXLogFinish(change);
	return added;
}

int
fill_leaf(Relation index, Relation table, Row **rows, int count)
{
	BTScanInsert key = NULL;

	if (count < LEAST_LEAF_RUN || aim_at(index, &key, rows[0]) == NULL)
		return 0;

	Buffer buffer = lock_leaf(index, table, key);
	int added = add_run(index, key, buffer, rows, count);

	_bt_relbuf(index, buffer);
	return added;
}
