/*
 * write.c
 *		Inserts, updates and deletes the rows of a store.
 */
#include "pg/store/internal.h"

#include "access/htup_details.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/memutils.h"

/* Appended rows are written when either is reached. */
#define APPEND_ROWS 512
#define APPEND_BYTES (256 * 1024)

#if PG_VERSION_NUM >= 160000
typedef TU_UpdateIndexes IndexesToUpdate;
#define EVERY_INDEX TU_All
#else
typedef bool IndexesToUpdate;
#define EVERY_INDEX true
#endif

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

static Indexes *
indexes_of(Store *store)
{
	if (store->indexes == NULL)
		store->indexes = open_indexes(store->table, store->context);
	return store->indexes;
}

static inline void
after_change(Store *store, ItemPointer old_id, Row *new_row)
{
	if (unlikely(store->table->trigdesc != NULL))
		run_row_triggers(store->table, old_id, new_row);
}

void
store_insert(Store *store, Row *row)
{
	CHECK_FOR_INTERRUPTS();
	simple_table_tuple_insert(store->table, row);
	index_rows(indexes_of(store), &row, 1);
	after_change(store, NULL, row);
}

/* The protocol of INSERT ... ON CONFLICT DO NOTHING, trying first since rivals are rare. */
bool
store_insert_if_absent(Store *store, Row *row)
{
	TransactionId transaction = GetCurrentTransactionId();

	for (;;)
	{
		CHECK_FOR_INTERRUPTS();

		uint32 token = SpeculativeInsertionLockAcquire(transaction);

		table_tuple_insert_speculative(store->table, row, GetCurrentCommandId(true), 0, NULL,
									   token);

		bool inserted = try_index_row(indexes_of(store), row);

		table_tuple_complete_speculative(store->table, row, token, inserted);
		SpeculativeInsertionLockRelease(transaction);
		if (inserted)
		{
			after_change(store, NULL, row);
			return true;
		}
		if (key_is_taken(store->indexes, row))
		{
			store_refresh(store);
			return false;
		}
	}
}

void
write_appended(Store *store)
{
	if (store->append_count == 0)
		return;
	CHECK_FOR_INTERRUPTS();

	MemoryContext caller = MemoryContextSwitchTo(store->append_context);

	table_multi_insert(store->table, store->appended, store->append_count,
					   GetCurrentCommandId(true), 0, NULL);
	MemoryContextSwitchTo(caller);
	index_rows(indexes_of(store), store->appended, store->append_count);
	for (int i = 0; i < store->append_count; i++)
	{
		after_change(store, NULL, store->appended[i]);
		ExecClearTuple(store->appended[i]);
	}
	MemoryContextReset(store->append_context);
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
		store->append_context =
			AllocSetContextCreate(store->context, "matchmake appended", ALLOCSET_DEFAULT_SIZES);
	}

	Row **slot = &store->appended[store->append_count++];

	if (*slot == NULL)
		*slot = MakeSingleTupleTableSlot(store->append_layout, &TTSOpsHeapTuple);

	HeapTuple tuple = heap_form_tuple(store->append_layout, row->tts_values, row->tts_isnull);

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

	CHECK_FOR_INTERRUPTS();
	if (table_tuple_update(store->table, row_id, row, GetCurrentCommandId(true), store->snapshot,
						   InvalidSnapshot, true, &failure, &lock_mode, &indexes) != TM_Ok)
	{
		store_refresh(store);
		return false;
	}
#if PG_VERSION_NUM >= 160000
	if (indexes == TU_Summarizing)
		summarize_row(indexes_of(store), row);
#endif
	if (indexes == EVERY_INDEX)
		index_rows(indexes_of(store), &row, 1);
	after_change(store, row_id, row);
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

	CHECK_FOR_INTERRUPTS();
	if (table_tuple_delete(store->table, row_id, GetCurrentCommandId(true), store->snapshot,
						   InvalidSnapshot, wait, &failure, false) != TM_Ok)
		return false;
	after_change(store, row_id, NULL);
	return true;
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
