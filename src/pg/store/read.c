/*
 * read.c
 *		Finds, scans and locks the rows of a store.
 */
#include "pg/store/internal.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "storage/procarray.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

struct StoreScan
{
	Snapshot snapshot;
	Row *row;
	TableScanDesc table_scan;
	Relation index;
	IndexScanDesc index_scan;
	StoreKey key;
	ScanKeyData keys[lengthof(((StoreKey *) NULL)->values) + 1];
	bool peeked;
};

static void
init_scan_key(ScanKey key, Relation index, int column, StrategyNumber strategy)
{
	Oid type = index->rd_opcintype[column];
	Oid comparison = get_opfamily_member(index->rd_opfamily[column], type, type, strategy);

	ScanKeyEntryInitialize(key, 0, (AttrNumber) (column + 1), strategy, InvalidOid,
						   index->rd_indcollation[column], get_opcode(comparison), 0);
}

static void
restart_index_scan(StoreScan *scan, const StoreKey *key)
{
	for (int i = 0; i < key->count; i++)
		scan->keys[i].sk_argument = key->values[i];
	scan->keys[key->count].sk_argument = key->range_end;
	index_rescan(scan->index_scan, scan->keys, key->count + key->is_range, NULL, 0);
}

static StoreScan *
begin_scan(Store *store, StoreKey key, StrategyNumber last_strategy)
{
	MemoryContext caller = MemoryContextSwitchTo(store->context);
	StoreScan *scan = palloc0(sizeof(StoreScan));

	scan->snapshot = RegisterSnapshot(store->snapshot);
	scan->row = table_slot_create(store->table, NULL);
	scan->key = key;
	if (key.index == NULL)
		scan->table_scan = table_beginscan(store->table, scan->snapshot, 0, NULL);
	else
	{
		scan->index = index_open(store_relation(key.index), store->lock);
		for (int i = 0; i < key.count; i++)
			init_scan_key(&scan->keys[i], scan->index, i,
						  i == key.count - 1 ? last_strategy : BTEqualStrategyNumber);
		if (key.is_range)
			init_scan_key(&scan->keys[key.count], scan->index, key.count - 1,
						  BTLessEqualStrategyNumber);
		scan->index_scan = index_beginscan(store->table, scan->index, scan->snapshot,
#if PG_VERSION_NUM >= 180000
										   NULL,
#endif
										   key.count + key.is_range, 0);
		restart_index_scan(scan, &key);
	}
	MemoryContextSwitchTo(caller);
	return scan;
}

StoreScan *
store_scan(Store *store, StoreKey key)
{
	return begin_scan(store, key,
					  key.is_range ? BTGreaterEqualStrategyNumber : BTEqualStrategyNumber);
}

StoreScan *
store_scan_from(Store *store, StoreKey key)
{
	return begin_scan(store, key, BTGreaterEqualStrategyNumber);
}

Row *
store_next(StoreScan *scan)
{
	if (scan->peeked)
	{
		scan->peeked = false;
		return TTS_EMPTY(scan->row) ? NULL : scan->row;
	}
	CHECK_FOR_INTERRUPTS();

	/* An index allocates its working memory on first use, and keeps it for the whole scan. */
	MemoryContext caller = MemoryContextSwitchTo(scan->row->tts_mcxt);
	bool found = scan->index != NULL
					 ? index_getnext_slot(scan->index_scan, ForwardScanDirection, scan->row)
					 : table_scan_getnextslot(scan->table_scan, ForwardScanDirection, scan->row);

	MemoryContextSwitchTo(caller);
	if (!found)
	{
		ExecClearTuple(scan->row);
		return NULL;
	}
	slot_getallattrs(scan->row);
	return scan->row;
}

Row *
store_peek(StoreScan *scan)
{
	Row *row = store_next(scan);

	scan->peeked = true;
	return row;
}

void
store_end_scan(StoreScan *scan)
{
	if (scan->index != NULL)
	{
		index_endscan(scan->index_scan);
		index_close(scan->index, NoLock);
	}
	else
		table_endscan(scan->table_scan);
	ExecDropSingleTupleTableSlot(scan->row);
	UnregisterSnapshot(scan->snapshot);
	pfree(scan);
}

void
end_finder(Store *store)
{
	if (store->finder != NULL)
		store_end_scan(store->finder);
	store->finder = NULL;
}

Row *
store_find(Store *store, StoreKey key)
{
	StoreScan *scan = store->finder;

	if (scan != NULL && scan->index != NULL && key.index != NULL && scan->key.count == key.count &&
		scan->key.is_range == key.is_range &&
		strcmp(RelationGetRelationName(scan->index), key.index) == 0)
		restart_index_scan(scan, &key);
	else
	{
		end_finder(store);
		store->finder = store_scan(store, key);
	}
	return store_next(store->finder);
}

static Row *
fetch_slot(Store *store)
{
	if (store->fetched == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(store->context);

		store->fetched = table_slot_create(store->table, NULL);
		MemoryContextSwitchTo(caller);
	}
	return store->fetched;
}

Row *
store_fetch(Store *store, ItemPointer row_id)
{
	Row *row = fetch_slot(store);

	if (!table_tuple_fetch_row_version(store->table, row_id, SnapshotAny, row))
		elog(ERROR, "could not fetch a row of \"%s\"", RelationGetRelationName(store->table));
	slot_getallattrs(row);
	return row;
}

bool
store_row_is_busy(Row *row)
{
	HeapTupleHeader header = ExecFetchSlotHeapTuple(row, false, NULL)->t_data;

	/* We never share a row lock, so a multixact is someone else's, and the write will tell. */
	if (header->t_infomask & (HEAP_XMAX_INVALID | HEAP_XMAX_IS_MULTI))
		return false;

	TransactionId holder = HeapTupleHeaderGetRawXmax(header);

	return !TransactionIdIsCurrentTransactionId(holder) && TransactionIdIsInProgress(holder);
}

static TM_Result
lock_row(Store *store, ItemPointerData row_id, LockWaitPolicy policy, uint8 flags)
{
	TM_FailureData failure;

	return table_tuple_lock(store->table, &row_id, store->snapshot, fetch_slot(store),
							GetCurrentCommandId(true), LockTupleExclusive, policy, flags, &failure);
}

bool
store_try_lock(Store *store, ItemPointer row_id)
{
	return lock_row(store, *row_id, LockWaitSkip, 0) == TM_Ok;
}

Row *
store_find_for_update(Store *store, StoreKey key)
{
	for (;;)
	{
		Row *row = store_find(store, key);

		if (row == NULL)
			return NULL;
		if (lock_row(store, row->tts_tid, LockWaitBlock, TUPLE_LOCK_FLAG_FIND_LAST_VERSION) ==
			TM_Ok)
			break;

		/* It is gone, or we changed it ourselves. Either way the key may have a newer row. */
		store_refresh(store);
	}

	if (IsolationUsesXactSnapshot() &&
		!table_tuple_satisfies_snapshot(store->table, store->fetched, GetTransactionSnapshot()))
		ereport(ERROR, (errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
						errmsg("could not serialize access due to concurrent update")));
	slot_getallattrs(store->fetched);
	return store->fetched;
}
