/*
 * consumer.c
 *		Consumers and their places in the feed: creating, dropping, acknowledging and trimming.
 */
#include "pg/event/batch.h"

#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "core/bounds.h"
#include "pg/backend.h"
#include "pg/row_cache.h"

Row *
find_consumer(Store *consumers, text *name, Row *(*find)(Store *, StoreKey))
{
	Row *row = find(consumers, STORE_KEY("consumer_pkey", PointerGetDatum(name)));

	if (row == NULL)
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_OBJECT),
						errmsg("consumer \"%s\" does not exist", text_to_cstring(name))));
	return row;
}

int64
last_acked(const Row *consumer)
{
	if (DatumGetBool(row_get(consumer, CONSUMER_FELL_BEHIND)))
		ereport(ERROR,
				(errcode(ERRCODE_FELL_BEHIND),
				 errmsg("consumer \"%s\" has fallen behind, and has lost events",
						TextDatumGetCString(row_get(consumer, CONSUMER_NAME))),
				 errdetail("It left an event unacknowledged for more than its retention of %g s.",
						   DatumGetFloat8(row_get(consumer, CONSUMER_RETENTION))),
				 errhint("Drop and create the consumer, then catch up from the views tickets and "
						 "matches.")));
	return DatumGetInt64(row_get(consumer, CONSUMER_ACKED));
}

StoreScan *
scan_batches_after(Store *batches, int64 event_id)
{
	return store_scan_from(batches,
						   STORE_KEY("event_batch_pkey", Int64GetDatum(event_id / BATCH_EVENTS)));
}

int64
batch_end(const Row *batch)
{
	int count;

	array_ints(row_get(batch, BATCH_KINDS), "kinds", &count);
	return DatumGetInt64(row_get(batch, BATCH_ID)) * BATCH_EVENTS + count - 1;
}

/* Reading the sequence, and not drawing from it, leaves no gap for readers to wonder about. */
static int64
last_batch_numbered(void)
{
	enum
	{
		LAST_VALUE,
		LOG_COUNT,
		IS_CALLED
	};
	Store *sequence = store_open("event_batch_id_seq", STORE_READ);
	Row *row = store_find(sequence, STORE_ALL(NULL));
	int64 last = DatumGetInt64(row_get(row, LAST_VALUE)) - !DatumGetBool(row_get(row, IS_CALLED));

	store_close(sequence);
	return last;
}

/*
 * Transactions that have already numbered or discarded their events are waited for, so all that
 * commit after this call returns are in the feed.
 */
PG_FUNCTION_INFO_V1(matchmake_create_consumer);
Datum
matchmake_create_consumer(PG_FUNCTION_ARGS)
{
	text *name = name_arg(fcinfo, 0, "name");
	double retention = real_arg(fcinfo, 1, "retention", 1, MAX_SECONDS);
	Store *consumers = store_open("consumer", STORE_WRITE);
	Row *row = store_new_row(consumers);

	/* From now on every transaction writes its events, as if this consumer had committed. */
	lock_object(LOCK_EVENTS, EVENTS_SUBSCRIBING, ShareLock);
	write_own_events();
	row_set(row, CONSUMER_ACKED, Int64GetDatum((last_batch_numbered() + 1) * BATCH_EVENTS - 1));
	row_set(row, CONSUMER_RETENTION, Float8GetDatum(retention));
	row_set(row, CONSUMER_FELL_BEHIND, BoolGetDatum(false));
	row_set_pointer(row, CONSUMER_NAME, name);
	if (!store_insert_if_absent(consumers, row))
		ereport(ERROR, (errcode(ERRCODE_DUPLICATE_OBJECT),
						errmsg("consumer \"%s\" already exists", text_to_cstring(name))));
	store_close(consumers);
	row_cache_outdate("consumer");
	wait_for_holders(LOCK_EVENTS, EVENTS_COMMITTING);
	wait_for_holders(LOCK_EVENTS, EVENTS_EARLY);
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(matchmake_drop_consumer);
Datum
matchmake_drop_consumer(PG_FUNCTION_ARGS)
{
	text *name = name_arg(fcinfo, 0, "name");
	Store *consumers = store_open("consumer", STORE_WRITE);

	store_delete(consumers, &find_consumer(consumers, name, store_find_for_update)->tts_tid);
	store_close(consumers);
	row_cache_outdate("consumer");
	PG_RETURN_VOID();
}

/* An id from the future would acknowledge events that nobody has seen. */
static void
require_event(int64 event_id)
{
	Store *batches = store_open("event_batch", STORE_READ);
	Row *batch =
		store_find(batches, STORE_KEY("event_batch_pkey", Int64GetDatum(event_id / BATCH_EVENTS)));

	if (batch == NULL || event_id > batch_end(batch))
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_OBJECT),
						errmsg("event %lld does not exist", (long long) event_id)));
	store_close(batches);
}

PG_FUNCTION_INFO_V1(matchmake_ack_events);
Datum
matchmake_ack_events(PG_FUNCTION_ARGS)
{
	text *name = name_arg(fcinfo, 0, "consumer");
	int64 event_id = DatumGetInt64(required_arg(fcinfo, 1, "event_id"));
	Store *consumers = store_open("consumer", STORE_WRITE);
	Row *old = find_consumer(consumers, name, store_find_for_update);

	if (event_id > last_acked(old))
	{
		Row *row = store_copy_row(consumers, old, CONSUMER_COLUMNS);

		require_event(event_id);
		row_set(row, CONSUMER_ACKED, Int64GetDatum(event_id));
		store_update(consumers, &old->tts_tid, row);
	}
	store_close(consumers);
	PG_RETURN_VOID();
}

static bool
is_past_retention(Store *batches, const Row *consumer)
{
	int64 acked = DatumGetInt64(row_get(consumer, CONSUMER_ACKED));
	StoreScan *scan = scan_batches_after(batches, acked);
	Row *batch = store_next(scan);

	if (batch != NULL && batch_end(batch) <= acked)
		batch = store_next(scan);

	bool past =
		batch != NULL &&
		seconds_between(DatumGetTimestampTz(row_get(batch, BATCH_CREATED_AT)), clock_now()) >
			DatumGetFloat8(row_get(consumer, CONSUMER_RETENTION));

	store_end_scan(scan);
	return past;
}

/* Gives up on consumers that are too far behind. Returns the last event that no other needs. */
static int64
last_event_done_with(Store *batches)
{
	Store *consumers = store_open("consumer", STORE_WRITE);
	StoreScan *scan = store_scan(consumers, STORE_ALL(NULL));
	int64 last = PG_INT64_MAX;

	for (Row *consumer; (consumer = store_next(scan)) != NULL;)
	{
		if (DatumGetBool(row_get(consumer, CONSUMER_FELL_BEHIND)))
			continue;
		if (is_past_retention(batches, consumer) && store_try_lock(consumers, &consumer->tts_tid))
		{
			Row *row = store_copy_row(consumers, consumer, CONSUMER_COLUMNS);

			row_set(row, CONSUMER_FELL_BEHIND, BoolGetDatum(true));
			store_update(consumers, &consumer->tts_tid, row);
		}
		else
			last = Min(last, last_acked(consumer));
	}
	store_end_scan(scan);
	store_close(consumers);
	return last;
}

/* A consumer that is created after the test starts beyond every batch that is in sight. */
PG_FUNCTION_INFO_V1(matchmake_trim_events);
Datum
matchmake_trim_events(PG_FUNCTION_ARGS)
{
	Store *batches = store_open("event_batch", STORE_WRITE);
	int64 last = object_is_held_by_another(LOCK_EVENTS, EVENTS_SUBSCRIBING)
					 ? 0
					 : last_event_done_with(batches);
	StoreScan *scan = scan_batches_after(batches, 0);
	int64 removed = 0;

	for (Row *batch; (batch = store_next(scan)) != NULL && batch_end(batch) <= last;)
		if (store_try_delete(batches, &batch->tts_tid))
			removed += batch_end(batch) % BATCH_EVENTS + 1;
	store_end_scan(scan);
	store_close(batches);
	PG_RETURN_INT64(removed);
}
