/*
 * record.c
 *		Collects a transaction's events, and writes them as it commits.
 *
 * Whether anybody wants them is also decided only then, so a consumer that is created while the
 * transaction is open misses nothing.
 */
#include "pg/event/batch.h"

#include "access/xact.h"
#include "catalog/namespace.h"
#include "commands/async.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "pg/backend.h"
#include "pg/row_cache.h"

const char *const event_names[EVENT_KINDS] = {
	[EVENT_WAITING] = "waiting",
	[EVENT_PROPOSED] = "proposed",
	[EVENT_MATCHED] = "matched",
	[EVENT_CANCELLED] = "cancelled",
	[EVENT_EXPIRED] = "expired",
	[EVENT_MATCH_PROPOSED] = "match_proposed",
	[EVENT_MATCH_READY] = "match_ready",
	[EVENT_MATCH_CONNECTED] = "match_connected",
	[EVENT_MATCH_LEFT] = "match_left",
	[EVENT_MATCH_BACKFILLED] = "match_backfilled",
	[EVENT_MATCH_FINISHED] = "match_finished",
	[EVENT_MATCH_ABORTED] = "match_aborted",
};

typedef struct Recorded
{
	Event event;
	TimestampTz at;
	int32 queue_id;
} Recorded;

/* How far things had got when a subtransaction first touched them. */
typedef struct Mark
{
	SubTransactionId owner;
	int64 count;
	int64 written;
	struct Mark *outer;
} Mark;

/* All of it lives in TopTransactionContext. */
typedef struct Outbox
{
	Recorded *items;
	int64 capacity;
	int64 count;
	int64 written;
	Mark *mark;
	bool announce;
} Outbox;

static Outbox outbox;

/* A subtransaction's id is greater than its parent's, and less than any that begins later. */
static void
mark_subtransaction(void)
{
	SubTransactionId current = GetCurrentSubTransactionId();

	if (current <= (outbox.mark != NULL ? outbox.mark->owner : TopSubTransactionId))
		return;

	Mark *mark = MemoryContextAlloc(TopTransactionContext, sizeof(Mark));

	*mark = (Mark){current, outbox.count, outbox.written, outbox.mark};
	outbox.mark = mark;
}

static void
end_subtransaction(SubXactEvent event, SubTransactionId id, SubTransactionId parent, void *unused)
{
	while (event == SUBXACT_EVENT_ABORT_SUB && outbox.mark != NULL && outbox.mark->owner >= id)
	{
		outbox.count = outbox.mark->count;
		outbox.written = outbox.mark->written;
		outbox.mark = outbox.mark->outer;
	}
}

/* Writes the next events that share a queue and a time, and returns how many. */
static int
write_batch(Store *batches, const Recorded *first, int64 most)
{
	int32 kinds[BATCH_EVENTS];
	int32 roster_versions[BATCH_EVENTS];
	int64 ticket_ids[BATCH_EVENTS];
	int64 match_ids[BATCH_EVENTS];
	int count = 0;

	for (; count < Min(most, BATCH_EVENTS) && first[count].at == first->at &&
		   first[count].queue_id == first->queue_id;
		 count++)
	{
		kinds[count] = (int32) first[count].event.kind;
		roster_versions[count] = first[count].event.roster_version;
		ticket_ids[count] = first[count].event.ticket_id;
		match_ids[count] = first[count].event.match_id;
	}

	Row *row = store_new_row(batches);

	row_set(row, BATCH_ID, Int64GetDatum(store_next_id("event_batch_id_seq")));
	row_set(row, BATCH_CREATED_AT, TimestampTzGetDatum(first->at));
	row_set(row, BATCH_QUEUE_ID, Int32GetDatum(first->queue_id));
	row_set_pointer(row, BATCH_KINDS, make_int_array(kinds, count));
	row_set_pointer(row, BATCH_ROSTER_VERSIONS, make_int_array(roster_versions, count));
	row_set_pointer(row, BATCH_TICKET_IDS, make_bigint_array(ticket_ids, count));
	row_set_pointer(row, BATCH_MATCH_IDS, make_bigint_array(match_ids, count));
	store_insert(batches, row);
	return count;
}

/* The caller holds the lock that tells readers about these numbers. */
static void
write_outbox(void)
{
	Store *batches = store_open("event_batch", STORE_WRITE);

	while (outbox.written < outbox.count)
		outbox.written +=
			write_batch(batches, &outbox.items[outbox.written], outbox.count - outbox.written);
	store_close(batches);
}

void
write_own_events(void)
{
	if (outbox.written == outbox.count)
		return;
	mark_subtransaction();
	lock_object(LOCK_EVENTS, EVENTS_EARLY, ShareLock);
	write_outbox();
}

/* In this order: a consumer's row and its invalidation are out before its creator lets go. */
static bool
anyone_reads(void)
{
	return object_is_held(LOCK_EVENTS, EVENTS_SUBSCRIBING) || row_cache_has_rows("consumer");
}

static void
write_at_commit(bool preparing)
{
	/* The transaction may have gone on to drop the extension, or to make itself read-only. */
	if (outbox.written == outbox.count || !OidIsValid(get_namespace_oid(INTERNAL_SCHEMA, true)))
		return;
	XactReadOnly = false;

	/* A consumer may yet be created before a prepared transaction commits. */
	lock_object(LOCK_EVENTS, preparing ? EVENTS_EARLY : EVENTS_COMMITTING, ShareLock);
	if (!preparing && !anyone_reads())
		return;
	write_outbox();
	if (outbox.announce && !preparing)
		Async_Notify("matchmake", "");
}

static void
end_transaction(XactEvent event, void *unused)
{
	if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE)
		write_at_commit(event == XACT_EVENT_PRE_PREPARE);
	else
		outbox = (Outbox){0};
}

static void
grow_outbox(void)
{
	static bool registered;

	if (!registered)
	{
		RegisterXactCallback(end_transaction, NULL);
		RegisterSubXactCallback(end_subtransaction, NULL);
		registered = true;
	}

	int64 capacity = 2 * outbox.capacity + 16;

	outbox.items = outbox.items == NULL
					   ? MemoryContextAlloc(TopTransactionContext, capacity * sizeof(Recorded))
					   : repalloc_huge(outbox.items, capacity * sizeof(Recorded));
	outbox.capacity = capacity;
}

void
record_event(int32 queue_id, TimestampTz at, Event event)
{
	if (outbox.count == outbox.capacity)
		grow_outbox();
	mark_subtransaction();
	outbox.items[outbox.count++] = (Recorded){event, at, queue_id};
}

void
announce_events(void)
{
	outbox.announce = outbox.count > 0;
}
