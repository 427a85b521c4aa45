/*
 * store.c
 *		Row access to the extension's own tables. The contract is in store.h.
 */
#include "pg/store.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "commands/sequence.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "storage/procarray.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "pg/backend.h"

/* Appended rows are written when either is reached. */
#define APPEND_ROWS 512
#define APPEND_BYTES (256 * 1024)

#if PG_VERSION_NUM >= 160000
typedef TU_UpdateIndexes IndexesToUpdate;
#else
typedef bool IndexesToUpdate;
#endif

struct StoreScan
{
	Snapshot snapshot;
	Row *row;
	TableScanDesc table_scan;
	Relation index;
	IndexScanDesc index_scan;
	int key_count;
	ScanKeyData keys[lengthof(((StoreKey *) NULL)->values)];
};

struct Store
{
	MemoryContext context; /* holds everything below */
	Relation table;
	Snapshot snapshot;
	StoreScan *finder; /* kept open from one store_find to the next */
	Row *fetched;

	/* Made at the first write. */
	Row *new_row;
	EState *executor;
	ResultRelInfo *target;
	bool speculative;

	TupleDesc append_layout;
	Row **appended;
	int append_count;
	Size append_bytes;
};

static void write_appended(Store *store);

Oid
store_relation(const char *name)
{
	Oid relation = get_relname_relid(name, get_namespace_oid(INTERNAL_SCHEMA, false));

	if (!OidIsValid(relation))
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_TABLE),
						errmsg("relation \"%s.%s\" does not exist", INTERNAL_SCHEMA, name),
						errhint("The library may be newer than the installed extension. "
								"Run ALTER EXTENSION matchmake UPDATE.")));
	return relation;
}

static Snapshot
latest_snapshot(void)
{
	/* A parallel query has one snapshot for all of its processes. */
	return RegisterSnapshot(IsInParallelMode() ? GetActiveSnapshot() : GetLatestSnapshot());
}

Store *
store_open(const char *table, StoreMode mode)
{
	if (mode == STORE_WRITE)
	{
		PreventCommandIfReadOnly("a matchmake call that writes");
		PreventCommandIfParallelMode("a matchmake call that writes");
	}

	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "matchmake store", ALLOCSET_DEFAULT_SIZES);
	Store *store = MemoryContextAllocZero(context, sizeof(Store));

	store->context = context;
	store->table =
		table_open(store_relation(table), mode == STORE_WRITE ? RowExclusiveLock : AccessShareLock);
	store->snapshot = latest_snapshot();
	return store;
}

Store *
store_open_beside(const char *table, const Store *other)
{
	Store *store = store_open(table, STORE_READ);

	UnregisterSnapshot(store->snapshot);
	store->snapshot = RegisterSnapshot(other->snapshot);
	return store;
}

static void
end_finder(Store *store)
{
	if (store->finder != NULL)
		store_end_scan(store->finder);
	store->finder = NULL;
}

void
store_refresh(Store *store)
{
	write_appended(store);
	CommandCounterIncrement();
	end_finder(store);
	UnregisterSnapshot(store->snapshot);
	store->snapshot = latest_snapshot();
}

void
store_close(Store *store)
{
	write_appended(store);
	end_finder(store);
	if (store->fetched != NULL)
		ExecDropSingleTupleTableSlot(store->fetched);
	if (store->new_row != NULL)
		ExecDropSingleTupleTableSlot(store->new_row);
	if (store->executor != NULL)
	{
		ExecCloseIndices(store->target);
		FreeExecutorState(store->executor);
	}
	UnregisterSnapshot(store->snapshot);
	table_close(store->table, NoLock);
	MemoryContextDelete(store->context);
	CommandCounterIncrement();
}

/*
 * Reading
 */

static void
init_scan_key(StoreScan *scan, int column, StrategyNumber strategy, Datum value)
{
	Relation index = scan->index;
	Oid type = index->rd_opcintype[column];
	Oid comparison = get_opfamily_member(index->rd_opfamily[column], type, type, strategy);

	ScanKeyEntryInitialize(&scan->keys[column], 0, (AttrNumber) (column + 1), strategy, InvalidOid,
						   index->rd_indcollation[column], get_opcode(comparison), value);
}

static StoreScan *
begin_scan(Store *store, StoreKey key, StrategyNumber last_strategy)
{
	MemoryContext caller = MemoryContextSwitchTo(store->context);
	StoreScan *scan = palloc0(sizeof(StoreScan));

	scan->snapshot = RegisterSnapshot(store->snapshot);
	scan->row = table_slot_create(store->table, NULL);
	scan->key_count = key.count;
	if (key.index == NULL)
		scan->table_scan = table_beginscan(store->table, scan->snapshot, 0, NULL);
	else
	{
		scan->index = index_open(store_relation(key.index), AccessShareLock);
		for (int i = 0; i < key.count; i++)
			init_scan_key(scan, i, i == key.count - 1 ? last_strategy : BTEqualStrategyNumber,
						  key.values[i]);
		scan->index_scan = index_beginscan(store->table, scan->index, scan->snapshot,
#if PG_VERSION_NUM >= 180000
										   NULL,
#endif
										   key.count, 0);
		index_rescan(scan->index_scan, scan->keys, key.count, NULL, 0);
	}
	MemoryContextSwitchTo(caller);
	return scan;
}

StoreScan *
store_scan(Store *store, StoreKey key)
{
	return begin_scan(store, key, BTEqualStrategyNumber);
}

StoreScan *
store_scan_from(Store *store, StoreKey key)
{
	return begin_scan(store, key, BTGreaterEqualStrategyNumber);
}

Row *
store_next(StoreScan *scan)
{
	CHECK_FOR_INTERRUPTS();

	/* An index allocates its working memory on first use, and keeps it for the whole scan. */
	MemoryContext caller = MemoryContextSwitchTo(scan->row->tts_mcxt);
	bool found = scan->index != NULL
					 ? index_getnext_slot(scan->index_scan, ForwardScanDirection, scan->row)
					 : table_scan_getnextslot(scan->table_scan, ForwardScanDirection, scan->row);

	MemoryContextSwitchTo(caller);
	if (!found)
		return NULL;
	slot_getallattrs(scan->row);
	return scan->row;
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

Row *
store_find(Store *store, StoreKey key)
{
	StoreScan *scan = store->finder;

	if (scan != NULL && scan->index != NULL && scan->key_count == key.count && key.index != NULL &&
		strcmp(RelationGetRelationName(scan->index), key.index) == 0)
	{
		for (int i = 0; i < key.count; i++)
			scan->keys[i].sk_argument = key.values[i];
		index_rescan(scan->index_scan, scan->keys, key.count, NULL, 0);
	}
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

/*
 * Locking
 */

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

/*
 * Writing
 */

Row *
store_copy_row(Store *store, Row *from, int columns)
{
	TupleDesc layout = RelationGetDescr(store->table);

	if (store->new_row == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(store->context);

		store->new_row = MakeSingleTupleTableSlot(layout, &TTSOpsVirtual);
		MemoryContextSwitchTo(caller);
	}

	Row *row = ExecClearTuple(store->new_row);

	memset(row->tts_values, 0, layout->natts * sizeof(Datum));
	memset(row->tts_isnull, true, layout->natts * sizeof(bool));
	if (columns > 0)
	{
		memcpy(row->tts_values, from->tts_values, columns * sizeof(Datum));
		memcpy(row->tts_isnull, from->tts_isnull, columns * sizeof(bool));
	}
	return ExecStoreVirtualTuple(row);
}

Row *
store_new_row(Store *store)
{
	return store_copy_row(store, NULL, 0);
}

/* The executor maintains the indexes, so that any which an administrator adds stay right too. */
static void
open_indexes(Store *store, bool speculative)
{
	if (store->executor != NULL && (store->speculative || !speculative))
		return;

	MemoryContext caller = MemoryContextSwitchTo(store->context);

	if (store->executor == NULL)
		store->executor = CreateExecutorState();
	else
		ExecCloseIndices(store->target);
	store->speculative = speculative;
	store->target = makeNode(ResultRelInfo);
	InitResultRelInfo(store->target, store->table, 0, NULL, 0);
	ExecOpenIndices(store->target, speculative);
	MemoryContextSwitchTo(caller);
}

/* With a conflict flag, a taken unique key sets it and raises no error. */
static void
index_row(Store *store, Row *row, bool only_summarizing, bool *conflict)
{
	open_indexes(store, conflict != NULL);

	MemoryContext caller = MemoryContextSwitchTo(GetPerTupleMemoryContext(store->executor));

	ExecInsertIndexTuples(store->target, row, store->executor, false, conflict != NULL, conflict,
						  NIL
#if PG_VERSION_NUM >= 160000
						  ,
						  only_summarizing
#endif
	);
	MemoryContextSwitchTo(caller);
	ResetPerTupleExprContext(store->executor);
}

void
store_insert(Store *store, Row *row)
{
	simple_table_tuple_insert(store->table, row);
	index_row(store, row, false, NULL);
}

/* The protocol of INSERT ... ON CONFLICT DO NOTHING, trying first since rivals are rare. */
bool
store_insert_if_absent(Store *store, Row *row)
{
	TransactionId transaction = GetCurrentTransactionId();

	for (;;)
	{
		uint32 token = SpeculativeInsertionLockAcquire(transaction);
		bool conflict = false;
		ItemPointerData rival;

		table_tuple_insert_speculative(store->table, row, GetCurrentCommandId(true), 0, NULL,
									   token);
		index_row(store, row, false, &conflict);
		table_tuple_complete_speculative(store->table, row, token, !conflict);
		SpeculativeInsertionLockRelease(transaction);
		if (!conflict)
			return true;

		if (!ExecCheckIndexConstraints(store->target, row, store->executor, &rival,
#if PG_VERSION_NUM >= 180000
									   &(ItemPointerData){{0}},
#endif
									   NIL))
		{
			store_refresh(store);
			return false;
		}
		CHECK_FOR_INTERRUPTS();
	}
}

static void
write_appended(Store *store)
{
	if (store->append_count == 0)
		return;
	CHECK_FOR_INTERRUPTS();
	open_indexes(store, false);

	MemoryContext caller = MemoryContextSwitchTo(GetPerTupleMemoryContext(store->executor));

	table_multi_insert(store->table, store->appended, store->append_count,
					   GetCurrentCommandId(true), 0, NULL);
	MemoryContextSwitchTo(caller);
	for (int i = 0; i < store->append_count; i++)
	{
		index_row(store, store->appended[i], false, NULL);
		ExecClearTuple(store->appended[i]);
	}
	store->append_count = 0;
	store->append_bytes = 0;
}

void
store_append(Store *store, Row *row)
{
	MemoryContext caller = MemoryContextSwitchTo(store->context);

	/* Slots on a private copy of the layout hold no pins, and go with the context. */
	if (store->appended == NULL)
	{
		store->appended = palloc0(APPEND_ROWS * sizeof(Row *));
		store->append_layout = CreateTupleDescCopy(RelationGetDescr(store->table));
	}

	Row **slot = &store->appended[store->append_count++];
	HeapTuple tuple = heap_form_tuple(store->append_layout, row->tts_values, row->tts_isnull);

	if (*slot == NULL)
		*slot = MakeSingleTupleTableSlot(store->append_layout, &TTSOpsHeapTuple);
	ExecStoreHeapTuple(tuple, *slot, true);
	MemoryContextSwitchTo(caller);

	store->append_bytes += tuple->t_len;
	if (store->append_count == APPEND_ROWS || store->append_bytes >= APPEND_BYTES)
		write_appended(store);
}

bool
store_update_if_unchanged(Store *store, ItemPointer row_id, Row *row)
{
	TM_FailureData failure;
	LockTupleMode lock_mode;
	IndexesToUpdate indexes;

	if (table_tuple_update(store->table, row_id, row, GetCurrentCommandId(true), store->snapshot,
						   InvalidSnapshot, true, &failure, &lock_mode, &indexes) != TM_Ok)
	{
		store_refresh(store);
		return false;
	}
#if PG_VERSION_NUM >= 160000
	if (indexes != TU_None)
		index_row(store, row, indexes == TU_Summarizing, NULL);
#else
	if (indexes)
		index_row(store, row, false, NULL);
#endif
	return true;
}

static void
report_lost_race(Store *store)
{
	ereport(ERROR, (errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
					errmsg("a row of \"%s\" was changed concurrently",
						   RelationGetRelationName(store->table))));
}

void
store_update(Store *store, ItemPointer row_id, Row *row)
{
	if (!store_update_if_unchanged(store, row_id, row))
		report_lost_race(store);
}

static bool
delete_row(Store *store, ItemPointer row_id, bool wait)
{
	TM_FailureData failure;

	return table_tuple_delete(store->table, row_id, GetCurrentCommandId(true), store->snapshot,
							  InvalidSnapshot, wait, &failure, false) == TM_Ok;
}

void
store_delete(Store *store, ItemPointer row_id)
{
	if (!delete_row(store, row_id, true))
		report_lost_race(store);
}

bool
store_delete_if_unchanged(Store *store, ItemPointer row_id)
{
	if (delete_row(store, row_id, true))
		return true;
	store_refresh(store);
	return false;
}

bool
store_try_delete(Store *store, ItemPointer row_id)
{
	/* A delete that may not wait takes even our own lock for a rival's, so ask again by locking. */
	return delete_row(store, row_id, false) ||
		   (store_try_lock(store, row_id) && delete_row(store, row_id, true));
}

void
store_next_ids(const char *sequence, int count, int64 *ids)
{
	Oid relation = store_relation(sequence);

	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		ids[i] = nextval_internal(relation, false);
	}
}

int64
store_next_id(const char *sequence)
{
	int64 id;

	store_next_ids(sequence, 1, &id);
	return id;
}
