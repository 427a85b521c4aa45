/*
 * matcher.c
 *		One pass: each ticket in turn, oldest first, is the anchor of a search for its best match.
 *
 * Finding a legal match is NP-hard, so effort is rationed. A pass starts with some credit, earns
 * more for each ticket that it visits or places, and pays for every search that fails. While it is
 * in debt it skips anchors, other ones in each pass. So its time is linear in the pool, whatever
 * the rules, and a small pool is still searched completely.
 */
#include "core/match/index.h"
#include "core/match/rule.h"

#include "common/pg_prng.h"

#define SMALL_POOL 16	 /* searched completely */
#define CROWDED_POOL 128 /* worth trying the nearest neighbours first */
#define BACKLOG 4096	 /* reading it is most of a pass, and searching it in vain must not be */
#define NEWEST_TICKETS 64
#define FEW_NEW 4	  /* new tickets are few if the pool is this many times larger */
#define FAR_SIGHTED 4 /* of the newest, so many look through the whole pool */

/* Work, in steps of about a nanosecond. */
#define COMPLETE_EFFORT 100000000
#define ANCHOR_EFFORT 200000
#define CREDIT_PER_TICKET 25000
#define LEAST_CREDIT 2000000
#define MOST_CREDIT 10000000
#define BACKLOG_CREDIT 500000
#define CREDIT_PER_PLACEMENT 400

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
	if (pass->index.waiting > CROWDED_POOL && has_supply(pass, pass->anchor->home) &&
		(take_nearest(pass) || (pass->found && !thorough)))
		return;
	if (seek_bargain(pass))
		search_groups(pass, pass->pool->count <= SMALL_POOL ? COMPLETE_EFFORT : ANCHOR_EFFORT,
					  thorough);
	if (pass->found && thorough && pass->index.waiting <= CROWDED_POOL)
		polish_best(pass);
}

/* The players who could meet the anchor in any one region, counted as far as a full match. */
static int
players_in_reach(Pass *pass)
{
	SkillIndex *index = &pass->index;
	const Entry *anchor = pass->anchor;
	int regions = pass->any_latency ? pass->pool->region_count : 1;
	int most = anchor->size;

	for (int region = 0; region < regions && most < pass->full.seats; region++)
	{
		Lane *lane = reach_lane(index, region);
		int players = anchor->size;
		const Entry *entry;
		Walk walk;

		if (!reaches(&anchor->reach, region))
			continue;
		walk_from_entry(&walk, index, anchor, pass->window, lane, lane);
		for (; players < pass->full.seats && (entry = walk_next(&walk)) != NULL; pass->work += 15)
			players += allows_pair(pass, anchor, entry, anchor->wait) ? entry->size : 0;
		most = Max(most, players);
	}
	return Min(most, pass->full.seats);
}

/* Returns whether there is any shape with so many seats. More teams come before fuller ones. */
static bool
search_seats(Pass *pass, int seats, bool thorough)
{
	double wait = pass->anchor->wait;
	int fewest = fewest_teams(pass->settings, wait);
	bool any = false;

	for (int teams = Min(pass->full.teams, seats); teams >= fewest && !pass->found; teams--)
	{
		pass->work += 10;
		if (!make_shape(pass->settings, wait, teams, seats, &pass->shape))
			continue;
		search_shape(pass, thorough);
		any = true;
	}
	return any;
}

/* Tries a full match, and then ever smaller ones as far as the anchor's wait allows. */
static void
search_anchor(Pass *pass, bool thorough)
{
	if (pass->fewest_seats == pass->full.seats)
	{
		pass->shape = pass->full;
		search_shape(pass, thorough);
		return;
	}

	int64 deadline =
		pass->work + (pass->pool->count <= SMALL_POOL ? COMPLETE_EFFORT : LEAST_CREDIT);
	int fewest = fewest_seats(pass->settings, pass->anchor->wait);

	for (int seats = players_in_reach(pass); seats >= fewest && !pass->found; seats--)
	{
		if (must_stop(pass))
			return;

		/* With its effort spent, it still gets down to the smallest match, in longer strides. */
		if (search_seats(pass, seats, thorough) && pass->work > deadline)
		{
			seats -= (seats - fewest) / 4;
			pass->cut_short = true;
		}
	}
}

static void
set_anchor(Pass *pass, const Entry *anchor)
{
	pass->anchor = anchor;
	pass->binding = is_impatient(pass, anchor->ticket) ? NULL : pass->policy;
	pass->window = skill_window(pass, anchor->wait);
	pass->found = false;
	pass->cut_short = false;
	pass->best.cost = is_priced(pass) ? PRICE_TOLERANCE : INFINITY;
}

/* The entries of the tickets that are new, or NULL if the marks cannot be used. */
static int *
list_new_entries(Pass *pass, int *count)
{
	if (pass->timed || pass->ignores_marks || pass->pool->count > BACKLOG)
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

/*
 * A newcomer with no match at all has made none possible, and its neighbours need not look again.
 */
static int
keep_fruitful(Pass *pass, int *new_entries, int count)
{
	int kept = 0;

	for (int i = 0; i < count; i++)
	{
		if (!is_waiting(&pass->index, new_entries[i]))
			continue;
		set_anchor(pass, &pass->index.entries[new_entries[i]]);
		search_anchor(pass, false);
		if (pass->found || pass->cut_short)
			new_entries[kept++] = new_entries[i];
	}
	return kept;
}

static bool
is_listed(const int *entries, int count, int position)
{
	for (int i = 0; i < count; i++)
		if (entries[i] == position)
			return true;
	return false;
}

typedef struct Credit
{
	int64 to_find;	 /* spent by searches that fail */
	int64 to_better; /* spent by those that succeed, which could have settled sooner */
	int64 per_visit;
} Credit;

static Credit
starting_credit(const Pool *pool)
{
	if (pool->count <= SMALL_POOL)
		return (Credit){COMPLETE_EFFORT, COMPLETE_EFFORT, CREDIT_PER_TICKET};

	int64 credit = pool->count > BACKLOG
					   ? BACKLOG_CREDIT
					   : Min(LEAST_CREDIT + (int64) CREDIT_PER_TICKET * pool->count, MOST_CREDIT);
	pg_prng_state random;

	/* Waits differ from pass to pass, and so then do the anchors that are skipped. */
	pg_prng_seed(&random, (uint64) (int64) (pool->tickets[0].wait * 1000));
	return (Credit){credit + (int64) pg_prng_uint64_range(&random, 0, BACKLOG_CREDIT), 2 * credit,
					credit / pool->count + 10};
}

/*
 * An anchor that has provably no match is no partner for later ones either. Where rules change with
 * waiting, the proof needs every older ticket to be gone, since their waits would count instead.
 */
static bool
is_hopeless(const Pass *pass, bool is_oldest)
{
	return pass->binding == NULL && !pass->cut_short && (is_oldest || !pass->timed);
}

/* New tickets must not make a match among themselves before the older ones have had their turn. */
static bool
jumps_the_queue(const Pass *pass)
{
	for (int i = 0; pass->passed_over && i < pass->best.group.count; i++)
		if (pass->best.group.members[i]->ticket->searched)
			return false;
	return pass->passed_over;
}

static void
match_anchor(Pass *pass, Credit *credit, bool is_oldest)
{
	int64 before = pass->work;

	search_anchor(pass, credit->to_better > 0 || pass->index.waiting <= CROWDED_POOL);
	if (pass->found && jumps_the_queue(pass))
	{
		pass->ignores_marks = true;
		return;
	}
	if (pass->found)
	{
		credit->to_better += credit->per_visit * pass->best.group.count - (pass->work - before);
		credit->to_find += (int64) CREDIT_PER_PLACEMENT * pass->best.group.count;
		record_match(pass, &pass->best);
		return;
	}
	credit->to_find -= pass->work - before;
	if (is_hopeless(pass, is_oldest))
		remove_entry(&pass->index, pass->anchor);
}

static void
match_anchors(Pass *pass)
{
	const Pool *pool = pass->pool;
	SkillIndex *index = &pass->index;
	int new_count = 0;
	int *new_entries = list_new_entries(pass, &new_count);
	bool tuned = pass->policy != NULL;
	Credit credit = starting_credit(pool);
	bool is_oldest = true;

	pass->passed_over = false;
	if (new_entries != NULL && !tuned && pass->full.seats > 2 && new_count * FEW_NEW < pool->count)
		new_count = keep_fruitful(pass, new_entries, new_count);

	for (int i = 0; i < pool->count && index->players >= pass->fewest_seats; i++)
	{
		const Ticket *ticket = &pool->tickets[i];
		int position = index->entry_of[i];

		if (i + 2 * LOOK_AHEAD < pool->count)
			__builtin_prefetch(&index->entries[Max(index->entry_of[i + 2 * LOOK_AHEAD], 0)]);

		/* Those who have just come are never lost behind a backlog that cannot match. */
		if (i == pool->count - NEWEST_TICKETS)
			credit.to_find = Max(credit.to_find, 0) + BACKLOG_CREDIT;
		pass->far_sighted = i >= pool->count - FAR_SIGHTED && !ticket->searched;
		credit.to_find += credit.per_visit;
		if (position < 0 || !is_waiting(index, position))
			continue;

		/* Under a policy the new ticket picks its match. Otherwise the oldest it enables does. */
		bool stale = new_entries != NULL && !is_impatient(pass, ticket) &&
					 (ticket->searched || !is_listed(new_entries, new_count, position));

		if (credit.to_find >= (pass->far_sighted ? -MOST_CREDIT : 0) && !(stale && tuned))
		{
			set_anchor(pass, &index->entries[position]);
			if (!stale || has_new_neighbour(pass, new_entries, new_count))
				match_anchor(pass, &credit, is_oldest);
			if (must_stop(pass) || (pass->ignores_marks && new_entries != NULL))
				return;
		}
		pass->passed_over |= stale && tuned;
		is_oldest &= !is_waiting(index, position);
	}
}

CoreStatus
run_pass(Pass *pass)
{
	PassBuffer buffer;

	pass_begin(pass, &buffer);
	build_index(pass);
	fill_openings(pass);
	if (!pass->stopped)
		match_anchors(pass);
	if (!pass->stopped && pass->ignores_marks)
		match_anchors(pass);
	pass->result->timed = pass->timed;
	pass_end(pass);
	return pass->stopped ? CORE_STOPPED : CORE_OK;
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
