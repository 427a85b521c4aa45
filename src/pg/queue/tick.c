/*
 * tick.c
 *		One pass of the matcher: read the waiting tickets, find matches, write them.
 *
 * A pass waits for nobody. It skips a queue that another pass holds, and a ticket that a client's
 * open transaction holds.
 */
#include "pg/queue/tick.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/queue/oldest.h"
#include "pg/queue/backfill.h"
#include "pg/queue/deadline.h"
#include "pg/queue/failure.h"
#include "pg/queue/heartbeat.h"
#include "pg/queue/pass.h"
#include "pg/queue/tables.h"
#include "pg/queue/ticket.h"
#include "pg/tune/inbox.h"

static void
expire(QueuePass *pass, Row *ticket)
{
	if (!store_try_delete(pass->live, &ticket->tts_tid))
		return;
	feed_abandoned(pass->feed, ticket,
				   Min(ticket_wait(ticket, pass->now), pass->queue->settings->timeout));

	MemoryContext caller = MemoryContextSwitchTo(pass->scratch);

	record_ending(pass->ended, pass->queue, ticket, (Ending){EVENT_EXPIRED, pass->now});
	MemoryContextSwitchTo(caller);
	MemoryContextReset(pass->scratch);
}

static void
read_tickets(QueuePass *pass)
{
	StoreScan *scan = scan_from_oldest(pass->live, &tickets_by_age, pass->queue->id, DT_NOEND);
	size_t capacity = 64;
	size_t count = 0;

	pass->builder = feed_begin_pool(pass->feed);
	pass->row_ids = palloc(capacity * sizeof(ItemPointerData));
	for (Row *ticket; (ticket = store_next(scan)) != NULL;)
	{
		double wait = ticket_wait(ticket, pass->now);

		if (!row_is_null(ticket, TICKET_MATCH_ID) || store_row_is_busy(ticket))
			continue;
		if (ticket_time_left(pass->queue, ticket, pass->now) <= 0 || backend_has_died(pass, ticket))
		{
			expire(pass, ticket);
			continue;
		}
		if (count == capacity)
			pass->row_ids = repalloc_huge(pass->row_ids, (capacity *= 2) * sizeof(ItemPointerData));
		pass->row_ids[count++] = ticket->tts_tid;
		pool_add(pass->builder, ticket, wait);
	}
	store_end_scan(scan);
	if (count > 0)
		read_openings(pass);
	pass->pool = pool_finish(pass->builder);
}

static int
run_pass(const Queue *queue)
{
	QueuePass pass = {
		.queue = queue,
		.ladder = ladder_by_id(queue->ladder_id),
		.live = store_open("live_ticket", STORE_WRITE),
		.ended = store_open("ended_ticket", STORE_WRITE),
		.scratch =
			AllocSetContextCreate(CurrentMemoryContext, "matchmake row", ALLOCSET_DEFAULT_SIZES),
	};
	MatchList found;

	pass.now = clock_now();
	pass.feed = feed_begin(queue, pass.now);
	read_tickets(&pass);
	check_core(find_matches(backend_host, &queue->settings->match,
							feed_policy(pass.feed, pass.pool), pass.pool, &found));
	feed_finish(pass.feed, pass.pool, &found);

	int made = write_matches(&pass, &found);

	store_close(pass.ended);
	store_close(pass.live);
	return made;
}

int
tick_queue(int32 queue_id)
{
	if (!try_lock_object(LOCK_PASS, queue_id, ExclusiveLock))
		return 0;

	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "matchmake pass", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Queue *queue = queue_by_id(queue_id);

	abort_overdue_matches(queue_id);

	int made = 0;

	/* A ticket that was cancelled just as its queue was dropped leaves mail that nobody wants. */
	if (queue != NULL)
		made = run_pass(queue);
	else
		read_mail(queue_id, STORE_WRITE);

	note_sound_pass(queue_id);
	announce_events();
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	return made;
}

List *
queues_with_work(void)
{
	List *queues = all_queues(true);
	Store *live = store_open("live_ticket", STORE_READ);
	Store *matches = store_open("live_match", STORE_READ);
	Store *inbox = open_inbox(STORE_READ);
	List *busy = NIL;
	ListCell *cell;

	foreach (cell, queues)
	{
		int32 id = lfirst_int(cell);

		if (has_rows(live, &tickets_by_age, id, DT_NOEND) || has_mail(inbox, id) ||
			has_overdue_matches(matches, id) || last_pass_failed(id))
			busy = lappend_int(busy, id);
	}
	store_close(inbox);
	store_close(matches);
	store_close(live);
	return busy;
}

PG_FUNCTION_INFO_V1(matchmake_tick);
Datum
matchmake_tick(PG_FUNCTION_ARGS)
{
	PreventCommandIfReadOnly("tick");
	if (!PG_ARGISNULL(0))
	{
		Queue *queue = queue_unless_busy(name_arg(fcinfo, 0, "queue"));

		PG_RETURN_INT32(queue != NULL ? tick_queue(queue->id) : 0);
	}
	PG_RETURN_INT32(
		for_each_queue(queues_with_work(), (QueueJob){"pass over", tick_queue, note_failed_pass}));
}
