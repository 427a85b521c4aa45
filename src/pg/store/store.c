/*
 * store.c
 *		Opens and closes the extension's own tables, and draws ids. The contract is in store.h.
 */
#include "pg/store/internal.h"

#include "access/table.h"
#include "access/xact.h"
#include "commands/sequence.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "pg/backend.h"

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
	store->lock = mode == STORE_WRITE ? RowExclusiveLock : AccessShareLock;

	/* It may be dropped while we wait for the lock. */
	while (store->table == NULL)
		store->table = try_table_open(store_relation(table), store->lock);
	require_matching_version();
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
	if (store->indexes != NULL)
		close_indexes(store->indexes);
	UnregisterSnapshot(store->snapshot);
	table_close(store->table, NoLock);
	MemoryContextDelete(store->context);
	CommandCounterIncrement();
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
