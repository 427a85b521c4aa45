/*
 * feed.c
 *		What a pass tells its queue's tuner, and asks of it.
 */
#include "pg/tune/feed.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "core/bounds.h"
#include "pg/backend.h"
#include "pg/queue/tables.h"
#include "pg/queue/ticket.h"
#include "pg/tune/image.h"
#include "pg/tune/inbox.h"
#include "pg/tune/log.h"

/* Every ticket is searched from this often, and in between only the new ones. */
#define SEARCH_INTERVAL (5 * USECS_PER_SEC)

struct Feed
{
	QueueTuner *state;
	PoolBuilder *abandoned; /* reads the tickets that are not in the pool */
	bool eventful;
	bool adopted;
};

static void
read_ended_tickets(Feed *feed, Mail mail)
{
	Store *ended = store_open("ended_ticket", STORE_READ);

	for (int i = 0; i < mail.count; i++)
	{
		Row *row = find_ended_ticket(ended, mail.ticket_ids[i]);

		if (row != NULL)
			feed_abandoned(feed, row,
						   ticket_wait(row, DatumGetTimestampTz(row_get(row, TICKET_ENDED_AT))));
	}
	store_close(ended);
}

Feed *
feed_begin(const Queue *queue, TimestampTz now)
{
	Feed *feed = palloc0(sizeof(Feed));
	Mail mail = read_mail(queue->id, STORE_WRITE);

	feed->state = load_tuner(queue, now);
	if (feed->state->damaged)
		ereport(WARNING, (errcode(ERRCODE_DATA_CORRUPTED),
						  errmsg("the tuner of queue \"%s\" cannot be read, and starts afresh",
								 text_to_cstring(queue->name))));
	feed->adopted = mail.entry != 0 && adopt_entry(feed->state, mail.entry);
	feed->eventful = feed->adopted || feed->state->damaged;
	if (mail.count > 0)
		read_ended_tickets(feed, mail);
	return feed;
}

PoolBuilder *
feed_begin_pool(Feed *feed)
{
	QueueTuner *state = feed->state;

	return pool_begin(state->queue->settings, state->settings.beta, state->regions);
}

void
feed_abandoned(Feed *feed, const Row *row, double wait)
{
	QueueTuner *state = feed->state;

	if (feed->abandoned == NULL)
		feed->abandoned = feed_begin_pool(feed);

	Ticket ticket = *pool_add(feed->abandoned, row, wait);

	if (ticket.home >= MAX_REGIONS)
		ticket.home = NO_REGION;
	ticket.latency_rows = 0;
	if (is_first_sight(state, ticket.id))
	{
		ticket.wait = ticket_wait(row, state->now);
		tuner_note_arrival(state->tuner, tuner_time(state->now), &(Pool){0}, &ticket);
		ticket.wait = wait;
	}
	tuner_note_abandoned(state->tuner, &ticket);
	feed->eventful = true;
}

const Policy *
feed_policy(Feed *feed, const Pool *pool)
{
	QueueTuner *state = feed->state;
	Ticket *tickets = unconstify(Ticket *, pool->tickets);
	PassPlan plan;

	if (pool->count == 0)
		return NULL;
	for (Ticket *ticket = tickets; ticket < tickets + pool->count; ticket++)
	{
		ticket->searched = !is_first_sight(state, ticket->id);
		if (ticket->searched)
			continue;
		CHECK_FOR_INTERRUPTS();
		tuner_note_arrival(state->tuner, tuner_time(state->now), pool, ticket);
		feed->eventful = true;
	}
	check_core(tuner_begin_pass(state->tuner, tuner_time(state->now), pool, &plan));

	if (plan.policy == NULL || plan.solved || feed->adopted ||
		last_saved_at(state) / SEARCH_INTERVAL != state->now / SEARCH_INTERVAL)
		for (int i = 0; i < pool->count; i++)
			tickets[i].searched = false;
	return plan.policy;
}

void
feed_finish(Feed *feed, const Pool *pool, const MatchList *found)
{
	QueueTuner *state = feed->state;

	tuner_note_matches(state->tuner, pool, found);

	/* Regions keep their numbers, so only a new tuner has room for more. */
	if (interned_count(state->regions) > MAX_REGIONS && state->known_regions > 0)
		image_delete(state->queue->id);
	else if (feed->eventful || found->count > 0 || tuner_changed(state->tuner, TUNER_MEMORY))
		save_tuner(state);
}

void
drop_tuner(int32 queue_id)
{
	read_mail(queue_id, STORE_WRITE);
	image_delete(queue_id);
}
