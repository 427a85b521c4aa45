/*
 * read.c
 *		read_events: the events after a consumer's last acknowledgement, with none left out.
 *
 * Batches are numbered one by one, so a batch that is still to commit shows as a gap before a
 * later one. Its writer took a lock before it drew the number. Once the holders of that lock have
 * gone, what is still missing will never come.
 */
#include "pg/event/batch.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "core/bounds.h"
#include "pg/backend.h"
#include "pg/queue/queue.h"

typedef struct Reader
{
	text *consumer;
	FunctionCallInfo fcinfo;
	int left;	   /* events that it still has room for */
	int64 last;	   /* the last event returned, or else acknowledged */
	int64 settled; /* no batch up to this one is still to commit */

	EventContents contents;
	int32 queue_id; /* of the last batch */
	text *queue;
	MemoryContext scratch;
} Reader;

static void
return_event(Reader *reader, Event event, Datum created_at)
{
	MemoryContext caller = MemoryContextSwitchTo(reader->scratch);
	ArrayType *players;
	Jsonb *data;

	look_up_event(&reader->contents, event, &players, &data);

	Datum values[] = {Int64GetDatum(reader->last),
					  CStringGetTextDatum(event_names[event.kind]),
					  PointerGetDatum(reader->queue),
					  Int64GetDatum(event.ticket_id),
					  Int64GetDatum(event.match_id),
					  PointerGetDatum(players),
					  created_at,
					  PointerGetDatum(data)};
	bool nulls[] = {false,			 false, false,		 event.ticket_id == 0, event.match_id == 0,
					players == NULL, false, data == NULL};

	return_row(reader->fcinfo, values, nulls);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(reader->scratch);
}

static void
return_batch(Reader *reader, const Row *batch)
{
	int count;
	const int32 *kinds = array_ints(row_get(batch, BATCH_KINDS), "kinds", &count);
	const int32 *versions = array_ints(row_get(batch, BATCH_ROSTER_VERSIONS), "versions", &count);
	const int64 *tickets = array_bigints(row_get(batch, BATCH_TICKET_IDS), "tickets", &count);
	const int64 *matches = array_bigints(row_get(batch, BATCH_MATCH_IDS), "matches", &count);
	int64 first = DatumGetInt64(row_get(batch, BATCH_ID)) * BATCH_EVENTS;
	int32 queue_id = DatumGetInt32(row_get(batch, BATCH_QUEUE_ID));

	if (queue_id != reader->queue_id)
		reader->queue = cstring_to_text(queue_name(reader->queue_id = queue_id));
	for (int64 i = Max(reader->last + 1 - first, 0); i < count && reader->left > 0; i++)
	{
		reader->left--;
		reader->last = first + i;
		return_event(reader, (Event){(EventKind) kinds[i], versions[i], tickets[i], matches[i]},
					 row_get(batch, BATCH_CREATED_AT));
	}
}

/* The consumer is read in the same snapshot, so that a trim cannot pass for a gap. */
static void
find_place(Reader *reader, const Store *batches)
{
	Store *consumers = store_open_beside("consumer", batches);
	int64 acked = last_acked(find_consumer(consumers, reader->consumer, store_find));

	reader->last = Max(reader->last, acked);
	store_close(consumers);
}

/* Reads up to a gap that may yet be filled. Returns the newest batch seen beyond it, or 0. */
static int64
read_to_gap(Reader *reader)
{
	Store *batches = store_open("event_batch", STORE_READ);
	int64 beyond = 0;
	int looks = reader->left;

	find_place(reader, batches);
	open_event_contents(&reader->contents, batches);

	StoreScan *scan = scan_batches_after(batches, reader->last);

	for (Row *batch; reader->left > 0 && looks > 0 && (batch = store_next(scan)) != NULL;)
	{
		int64 id = DatumGetInt64(row_get(batch, BATCH_ID));

		if (id <= Max(reader->last / BATCH_EVENTS + 1, reader->settled))
			return_batch(reader, batch);
		else
		{
			beyond = id;
			looks--;
		}
	}
	store_end_scan(scan);
	close_event_contents(&reader->contents);
	store_close(batches);
	return beyond;
}

PG_FUNCTION_INFO_V1(matchmake_read_events);
Datum
matchmake_read_events(PG_FUNCTION_ARGS)
{
	Reader reader = {
		.consumer = name_arg(fcinfo, 0, "consumer"),
		.left = int_arg(fcinfo, 1, "max", 1, MAX_BATCH),
		.fcinfo = fcinfo,
		.scratch =
			AllocSetContextCreate(CurrentMemoryContext, "matchmake event", ALLOCSET_DEFAULT_SIZES),
	};

	/* A standby cannot see the writers' locks. */
	PreventCommandDuringRecovery("read_events");
	InitMaterializedSRF(fcinfo, 0);
	write_own_events();

	/* One more reading covers all that had committed when the call began. */
	reader.settled = read_to_gap(&reader);
	if (reader.settled != 0)
	{
		wait_for_holders(LOCK_EVENTS, EVENTS_COMMITTING);
		if (object_is_held_by_another(LOCK_EVENTS, EVENTS_EARLY))
			reader.settled = 0;
		read_to_gap(&reader);
	}
	MemoryContextDelete(reader.scratch);
	return (Datum) 0;
}
