/*
 * matcher.c
 *		One pass: each ticket in turn, oldest first, is the anchor of a search for its best match.
 *
 * Finding a legal match is NP-hard, so effort is rationed. A pass starts with some credit, earns
 * more for each ticket that it visits or places, and pays for every search. While it is in debt it
 * skips anchors, a different few in each pass. So its time is linear in the pool, whatever the
 * rules, and a small pool is still searched completely.
 */
#include "core/match/index.h"
#include "core/match/rule.h"

#include "common/pg_prng.h"

#define SMALL_POOL 16	 /* searched completely */
#define CROWDED_POOL 128 /* worth trying the nearest neighbours first */
#define BACKLOG 4096	 /* reading it is most of a pass, and searching it in vain must not be */
#define NEWEST_TICKETS 64

/* Work, in steps of about a nanosecond. */
#define COMPLETE_EFFORT 40000000
#define ANCHOR_EFFORT 200000
#define STARTING_CREDIT 20000000
#define BACKLOG_CREDIT 500000
#define CREDIT_PER_VISIT 20
#define CREDIT_PER_PLACEMENT 400
#define STOP_INTERVAL 2000000

/* Lets a match that costs exactly its price through the terms that only break ties. */
#define PRICE_TOLERANCE 1e-3

static bool
is_impatient(const Pass *pass, const Ticket *ticket)
{
	return pass->policy != NULL && ticket->wait >= pass->policy->patience;
}

/* Whether a ticket that is new since the last pass is near enough to share a match. */
static bool
has_new_neighbour(Pass *pass, const int *new_entries, int count)
{
	for (int i = 0; i < count; i++)
	{
		const Entry *entry = &pass->index.entries[new_entries[i]];
		RegionSet shared = entry->reach;

		if (is_waiting(&pass->index, new_entries[i]) &&
			fabs(entry->skill - pass->anchor->skill) <= pass->window &&
			share_regions(&shared, &pass->anchor->reach) &&
			allows_pair(pass, pass->anchor, entry, pass->anchor->wait))
			return true;
	}
	return false;
}

/* Unless it is thorough, any legal match of near neighbours will do. */
static void
search_shape(Pass *pass, bool thorough)
{
	if (pass->index.waiting > CROWDED_POOL && (take_nearest(pass) || (pass->found && !thorough)))
		return;
	search_groups(pass, pass->pool->count <= SMALL_POOL ? COMPLETE_EFFORT : ANCHOR_EFFORT,
				  thorough);
	if (pass->found && thorough && pass->index.waiting <= CROWDED_POOL)
		polish_best(pass);
}

/* The players within the anchor's window, counted as far as a full match. */
static int
players_in_reach(Pass *pass)
{
	SkillIndex *index = &pass->index;
	int players = pass->anchor->size;
	const Entry *entry;
	Walk walk;

	walk_from_entry(&walk, index, pass->anchor, pass->window, &index->live, &index->live);
	while (players < pass->full.seats && (entry = walk_next(&walk)) != NULL)
		players += entry->size;
	pass->work += 10 * (int64) players;
	return Min(players, pass->full.seats);
}

/* Tries a full match, and then ever smaller ones as far as the anchor's wait allows. */
static void
search_anchor(Pass *pass, bool thorough)
{
	const MatchSettings *settings = pass->settings;
	double wait = pass->anchor->wait;

	if (pass->fewest_seats == pass->full.seats)
	{
		pass->shape = pass->full;
		if (pass->index.players >= pass->full.seats)
			search_shape(pass, thorough);
		return;
	}

	int64 deadline =
		pass->work + (pass->pool->count <= SMALL_POOL ? COMPLETE_EFFORT : 10 * ANCHOR_EFFORT);
	int least_seats = fewest_seats(settings, wait);
	int least_teams = fewest_teams(settings, wait);
	int seats = players_in_reach(pass);

	for (; seats >= least_seats && !pass->found && pass->work < deadline; seats--)
		for (int teams = Min(pass->full.teams, seats); teams >= least_teams && !pass->found;
			 teams--)
		{
			pass->work += 5 * (int64) pass->full.seats;
			if (make_shape(settings, wait, teams, seats, &pass->shape))
				search_shape(pass, thorough);
		}
}

static void
set_anchor(Pass *pass, const Entry *anchor)
{
	pass->anchor = anchor;
	pass->binding = is_impatient(pass, anchor->ticket) ? NULL : pass->policy;
	pass->window = skill_window(pass, anchor->wait);
	pass->found = false;
	pass->best.cost =
		pass->binding != NULL && pass->binding->price != NULL ? PRICE_TOLERANCE : INFINITY;
}

/* The entries of the tickets that are new, or NULL if the marks cannot be used. */
static int *
list_new_entries(Pass *pass, int *count)
{
	if (pass->timed)
		return NULL;

	int *entries = pass_array(pass, int, NEWEST_TICKETS);

	for (int i = 0; i < pass->pool->count; i++)
		if (!pass->pool->tickets[i].searched && pass->index.entry_of[i] >= 0)
		{
			if (*count == NEWEST_TICKETS)
				return NULL;
			entries[(*count)++] = pass->index.entry_of[i];
		}
	return entries;
}

static int64
starting_credit(const Pool *pool)
{
	if (pool->count <= SMALL_POOL)
		return PG_INT64_MAX / 2;

	/* Waits differ from pass to pass, and so then do the anchors that are skipped. */
	pg_prng_state random;

	pg_prng_seed(&random, (uint64) (int64) (pool->tickets[0].wait * 1000));

	int64 jitter = (int64) pg_prng_uint64_range(&random, 0, BACKLOG_CREDIT);

	return (pool->count > BACKLOG ? BACKLOG_CREDIT : STARTING_CREDIT) + jitter;
}

static CoreStatus
match_anchors(Pass *pass)
{
	const Pool *pool = pass->pool;
	SkillIndex *index = &pass->index;
	int new_count = 0;
	const int *new_entries = list_new_entries(pass, &new_count);
	bool has_prices = pass->policy != NULL && pass->policy->price != NULL;
	int64 credit = starting_credit(pool);
	int64 spare = credit; /* for bettering matches that are already legal */
	int64 next_stop = pass->work + STOP_INTERVAL;

	for (int i = 0; i < pool->count && index->players >= pass->fewest_seats; i++)
	{
		int position = index->entry_of[i];

		/* Those who have just come are never lost behind a backlog that cannot match. */
		if (i == pool->count - NEWEST_TICKETS)
			credit = Max(credit, 0) + BACKLOG_CREDIT;
		credit += CREDIT_PER_VISIT;
		if (position < 0 || credit < 0 || !is_waiting(index, position))
			continue;

		/* Under prices the new ticket picks its match. Otherwise the oldest it enables does. */
		bool stale = new_entries != NULL && pool->tickets[i].searched &&
					 !is_impatient(pass, &pool->tickets[i]);

		if (stale && has_prices)
			continue;
		set_anchor(pass, &index->entries[position]);
		if (stale && !has_new_neighbour(pass, new_entries, new_count))
			continue;

		int64 before = pass->work;

		search_anchor(pass, spare > 0 || index->waiting <= CROWDED_POOL);
		if (pass->found)
		{
			spare -= pass->work - before;
			spare += (int64) CREDIT_PER_VISIT * pass->best.group.count;
			credit += (int64) CREDIT_PER_PLACEMENT * pass->best.group.count;
			record_match(pass, &pass->best);
		}
		else
			credit -= pass->work - before;

		if (pass->work >= next_stop && pass->host->should_stop(pass->host))
			return CORE_STOPPED;
		if (pass->work >= next_stop)
			next_stop = pass->work + STOP_INTERVAL;
	}
	return CORE_OK;
}

CoreStatus
run_pass(Pass *pass)
{
	PassBuffer buffer;

	pass_begin(pass, &buffer);

	CoreStatus status = build_index(pass);

	if (status == CORE_OK)
		status = fill_openings(pass);
	if (status == CORE_OK)
		status = match_anchors(pass);
	pass->result->timed = pass->timed;
	pass_end(pass);
	return status;
}

CoreStatus
find_matches(Host *host, const MatchSettings *settings, const Policy *policy, const Pool *pool,
			 MatchList *result)
{
	*result = (MatchList){0};
	if (pool->count == 0)
		return CORE_OK;
	return run_pass(&(Pass){
		.host = host, .settings = settings, .policy = policy, .pool = pool, .result = result});
}
