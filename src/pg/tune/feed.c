/*
 * feed.c
 *		What a pass tells its queue's tuner, and asks of it.
 */
#include "pg/tune/feed.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "core/bounds.h"
#include "pg/backend.h"
#include "pg/queue/oldest.h"
#include "pg/queue/tables.h"
#include "pg/queue/ticket.h"
#include "pg/tune/image.h"
#include "pg/tune/inbox.h"
#include "pg/tune/log.h"

/* Every ticket is searched from this often, and in between only the new ones. */
#define SEARCH_SECONDS 60

/* In a larger pool a search may run out of time, and leave tickets untried. */
#define SURELY_SEARCHED 1000

/* Room is made in advance for the tickets that were left waiting, up to so many. */
#define MOST_EXPECTED 1000000

struct Feed
{
	QueueTuner *state;
	PoolBuilder *abandoned; /* reads the tickets that are not in the pool */
	bool eventful;
	bool adopted;
	uint64 digest; /* of the pool */
};

/* Summed over a pool, it changes when a ticket comes back to it or a block is lifted. */
static uint64
digest_of(const Ticket *ticket)
{
	return hash_bytes_uint32_extended((uint32) ticket->id, 0) +
		   (ticket->details != NULL ? ticket->details->blocked.count : 0);
}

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
	feed->eventful |= mail.returned_from != DT_NOEND;

	/* The pass that heard of a ticket's return may have been another backend's. */
	note_age(&tickets_by_age, queue->id, Min(mail.returned_from, feed->state->passes.oldest));
	if (mail.count > 0)
		read_ended_tickets(feed, mail);
	return feed;
}

static PoolBuilder *
begin_pool(const QueueTuner *state)
{
	return pool_begin(state->queue->settings, state->settings.beta, state->regions);
}

PoolBuilder *
feed_begin_pool(Feed *feed)
{
	PoolBuilder *builder = begin_pool(feed->state);

	pool_expect(builder, (int) Min(feed->state->passes.waiting, MOST_EXPECTED));
	return builder;
}

void
feed_abandoned(Feed *feed, const Row *row, double wait)
{
	QueueTuner *state = feed->state;

	if (feed->abandoned == NULL)
		feed->abandoned = begin_pool(state);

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
	else
		state->passes.left_over -= digest_of(&ticket);
	tuner_note_abandoned(state->tuner, &ticket);
	feed->eventful = true;
}

/* Marks the other tickets as searched. Returns whether they are just those that were left over. */
static bool
note_arrivals(Feed *feed, const Pool *pool, Ticket *tickets)
{
	QueueTuner *state = feed->state;
	uint64 known = 0;

	for (Ticket *ticket = tickets; ticket < tickets + pool->count; ticket++)
	{
		uint64 digest = digest_of(ticket);

		feed->digest += digest;
		ticket->searched = !is_first_sight(state, ticket->id);
		if (ticket->searched)
			known += digest;
		else
		{
			CHECK_FOR_INTERRUPTS();
			tuner_note_arrival(state->tuner, tuner_time(state->now), pool, ticket);
			feed->eventful = true;
		}
	}
	return known == state->passes.left_over;
}

/* However far apart passes are, a ticket's last before it expires takes what the rules allow. */
static void
limit_patience(const QueueTuner *state, const Pool *pool, Policy *policy)
{
	double gap = fmin(seconds_between(state->passes.last_at, state->now), pool->tickets[0].wait);

	policy->patience = fmin(policy->patience, state->settings.timeout - gap);
}

const Policy *
feed_policy(Feed *feed, const Pool *pool)
{
	QueueTuner *state = feed->state;
	Ticket *tickets = unconstify(Ticket *, pool->tickets);
	PassPlan plan;

	if (pool->count == 0)
		return NULL;

	bool unchanged = note_arrivals(feed, pool, tickets);

	check_core(tuner_begin_pass(state->tuner, tuner_time(state->now), pool, &plan));
	if (plan.policy != NULL)
		limit_patience(state, pool, unconstify(Policy *, plan.policy));

	if (!unchanged || plan.policy == NULL || plan.solved || feed->adopted ||
		fabs(seconds_between(state->passes.searched_at, state->now)) >= SEARCH_SECONDS)
	{
		state->passes.searched_at = state->now;
		for (int i = 0; i < pool->count; i++)
			tickets[i].searched = false;
	}
	return plan.policy;
}

/* After a large pool, one that fits no tickets, so that the next pass searches from all. */
static uint64
digest_left_over(const Feed *feed, const Pool *pool, const MatchList *found)
{
	uint64 digest = feed->digest;

	if (pool->count > SURELY_SEARCHED)
		return 0;
	for (const Match *match = found->matches; match < found->matches + found->count; match++)
		for (int i = 0; i < match->count; i++)
			digest -= digest_of(&pool->tickets[match->placements[i].ticket]);
	return digest;
}

void
feed_finish(Feed *feed, const Pool *pool, const MatchList *found)
{
	QueueTuner *state = feed->state;

	tuner_note_matches(state->tuner, pool, found);
	state->passes.left_over = digest_left_over(feed, pool, found);
	state->passes.waiting = pool->count;
	for (int m = 0; m < found->count; m++)
		state->passes.waiting -= found->matches[m].count;
	state->passes.oldest =
		pool->count > 0 ? seconds_after(state->now, -pool->tickets[0].wait - 1) : DT_NOEND;

	/* Regions keep their numbers, so only a new tuner has room for more. */
	if (interned_count(state->regions) > MAX_REGIONS && state->known_regions > 0)
		image_delete(state->queue->id);
	else if (feed->eventful || found->count > 0 || tuner_changed(state->tuner, TUNER_MEMORY))
		save_tuner(state);
}

void
drop_tuner(int32 queue_id)
{
	lock_object(LOCK_TUNING, queue_id, ExclusiveLock);
	delete_entries(queue_id);
	read_mail(queue_id, STORE_WRITE);
	image_delete(queue_id);
}
