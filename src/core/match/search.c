/*
 * search.c
 *		The careful way to a match: branch and bound over a shortlist, one region at a time.
 *
 * The first descent is greedy: it adds the candidate that looks cheapest, given those chosen so
 * far. Swaps then improve that group. The search goes on to backtrack for as long as its effort
 * lasts, which on a short list is until it has proved that there is nothing better.
 */
#include "core/match/search.h"

#include "port/pg_bitutils.h"

#define PRICED_REGIONS 8 /* a match is not worth its price further off than this */

/* Work spent on a better group once one is at hand, or has been found too dear. */
#define REFINE_WORK 60000
#define PRICED_REFINE_WORK 1500

/* Where legal matches are easy to find, one that is worth its price is found soon or seldom. */
#define PRICED_EFFORT 10000

static Search *
get_search(Pass *pass)
{
	if (pass->search != NULL)
		return pass->search;

	Search *search = pass->search = pass_array(pass, Search, 1);
	int seats = pass->full.seats;
	int lanes = 2 + pg_popcount32(pass->index.traits_in_use);

	search->pass = pass;
	search->capacity = Min(pass->index.count, lanes * (2 * seats + SPARE_CANDIDATES));
	search->candidates = pass_array(pass, Candidate, search->capacity);
	search->members = pass_array(pass, Candidate, seats);
	search->swapped = pass_array(pass, Candidate, seats);
	search->entries = pass_array(pass, const Entry *, search->capacity + seats);
	search->reals = pass_array(pass, double, 2 * (size_t) seats);
	search->listed_in = pass_array(pass, int, pass->index.count);
	return search;
}

static void
reach_leaf(Search *search, double cost)
{
	Pass *pass = search->pass;

	if (offer_group(pass, search->group, cost) && !search->thorough)
	{
		search->deadline = 0;
		return;
	}
	if (!search->descended && search->group->count > 2)
		improve_by_swaps(search, cost);
	search->descended = true;

	/* Effort is for finding a legal match. One that is merely too dear gets no more of it. */
	if (pass->found || cost >= pass->best.cost)
		search->deadline = Min(search->deadline,
							   pass->work + (is_priced(pass) ? PRICED_REFINE_WORK : REFINE_WORK));
}

/* The candidate that is cheapest per player, if its pairs to come are like those so far. */
static int
pick_candidate(const Search *search, int active)
{
	double scale = (search->group->seats - 1.0) / search->group->players;
	double least = INFINITY;
	int pick = 0;

	for (int i = 0; i < active; i++)
	{
		const Candidate *candidate = &search->candidates[i];
		double score = (candidate->own + scale * candidate->link) / candidate->players;

		pick = score < least ? i : pick;
		least = Min(least, score);
	}
	return pick;
}

static inline void
swap_candidates(Candidate *a, Candidate *b)
{
	Candidate kept = *a;

	*a = *b;
	*b = kept;
}

/* Moves to the front the candidates that may join the newest member, and returns how many. */
static int
narrow_candidates(Search *search, int active, double low, double high)
{
	Pass *pass = search->pass;
	const Group *group = search->group;
	const Entry *newest = group->members[group->count - 1];
	int open = group->seats - group->players;
	bool ask_rules = checks_pairs(pass);

	for (int i = active - 1; i >= 0; i--)
	{
		Candidate *candidate = &search->candidates[i];

		if (candidate->players > open ||
			Max(high, candidate->skill) - Min(low, candidate->skill) > pass->window ||
			(ask_rules && !allows_pair(pass, newest, candidate->entry, group->wait)))
			swap_candidates(candidate, &search->candidates[--active]);
	}
	return active;
}

static void
link_candidates(Search *search, int active, const Candidate *member, double sign)
{
	PointsScale scale = search->pass->points;
	Candidate joined = *member;

	for (int i = 0; i < active; i++)
		search->candidates[i].link += sign * pair_cost(scale, &joined, &search->candidates[i]);
	search->pass->work += 5 * (int64) active;
}

static void explore(Search *search, int active, double cost, double low, double high);

/* Searches the groups that add this candidate, and any of those in play. */
static void
explore_with(Search *search, int active, const Candidate *member, double cost, double low,
			 double high)
{
	Pass *pass = search->pass;
	Group *group = search->group;

	search->members[group->count] = *member;
	group_add(group, member->entry);
	if (parties_may_fit(group) && (!pass->checks_groups || rules_allow_group(pass, group)))
	{
		cost += member->own + member->link;
		low = Min(low, member->skill);
		high = Max(high, member->skill);
		if (group->players == group->seats)
			reach_leaf(search, cost);
		else
		{
			active = narrow_candidates(search, active, low, high);
			link_candidates(search, active, member, 1);
			explore(search, active, cost, low, high);
			if (pass->work < search->deadline)
				link_candidates(search, active, member, -1);
		}
	}
	group_drop_last(group);
}

/* Low and high are the extremes of the members' skills. */
static void
explore(Search *search, int active, double cost, double low, double high)
{
	Pass *pass = search->pass;
	bool check = search->descended || search->group->count == 1;

	for (; active > 0 && pass->work < search->deadline && !must_stop(pass); check = true)
	{
		if (check && !is_promising(search, active, cost, low, high))
			return;
		swap_candidates(&search->candidates[pick_candidate(search, active)],
						&search->candidates[active - 1]);
		active--;
		pass->work += 2 * active + 20;
		explore_with(search, active, &search->candidates[active], cost, low, high);
	}
}

/*
 * Whether a region searched before had every one of these candidates. The search there found no
 * legal match, and whether a group is legal does not depend on which shared region it plays in.
 */
static bool
is_known_in_vain(const Search *search)
{
	RegionSet shared = search->tried;

	for (int i = 0; i < search->count; i++)
		share_regions(&shared, &search->candidates[i].entry->reach);
	return share_regions(&shared, &search->tried);
}

/*
 * A shortlist has the nearest of each party size, so without rules a finished search has missed
 * nothing. Under prices most searches fail because no match is worth it, which is no miss either.
 */
static bool
may_have_missed(const Search *search)
{
	const Pass *pass = search->pass;
	bool out_of_effort = pass->work >= search->deadline;

	if (pass->found || !pass->cut_short)
		return false;
	if (is_priced(pass))
		return pass->unsplittable || (out_of_effort && !search->descended);
	return pass->unsplittable || out_of_effort || pass->checks_groups || checks_pairs(pass);
}

static void
search_region(Search *search, int region, int64 effort)
{
	Pass *pass = search->pass;
	Candidate *anchor = &search->members[0];

	search->region = region;
	search->descended = false;
	pass->unsplittable = false;
	*anchor = make_candidate(search, pass->anchor);
	if (search->group->players == search->group->seats)
	{
		offer_group(pass, search->group, anchor->own);
		return;
	}
	if (!has_supply(pass, region))
		return;
	make_shortlist(search);
	if (!pass->found && !is_priced(pass) && is_known_in_vain(search))
		return;

	/* However little the effort, there is enough to finish the first descent. */
	search->deadline = pass->work + effort + 40 * (int64) search->count * pass->shape.seats;
	explore(search, search->count, anchor->own, anchor->skill, anchor->skill);
	pass->cut_short |= pass->work >= search->deadline;
	if (may_have_missed(search))
		search_teamwise(search);
}

/* Takes from a set the region with the least latency for the anchor. */
static int
take_nearest_region(const Pass *pass, RegionSet *regions)
{
	double least = INFINITY;
	int nearest = NO_REGION;

	for (int region = 0; region < pass->pool->region_count; region++)
		if (reaches(regions, region) &&
			total_latency(pass->pool, pass->anchor->ticket, region) < least)
		{
			least = total_latency(pass->pool, pass->anchor->ticket, region);
			nearest = region;
		}
	if (nearest != NO_REGION)
		regions->words[nearest / 64] &= ~(UINT64CONST(1) << (nearest % 64));
	return nearest;
}

void
search_groups(Pass *pass, int64 effort, bool thorough)
{
	Search *search = get_search(pass);
	bool has_prices = pass->policy != NULL && pass->policy->price != NULL;
	bool priced = is_priced(pass) && pass->anchor->home != NO_REGION;
	RegionSet regions = pass->regions;

	if (is_priced(pass) && pass->checks.count == 0 && pass->settings->team_gap.count == 0)
		effort = Min(effort, PRICED_EFFORT);
	search->thorough = thorough;
	search->tried = (RegionSet){0};
	search->group = start_draft(pass);
	if (!parties_may_fit(search->group) || !rules_allow_group(pass, search->group))
		return;
	if (!pass->any_latency)
	{
		search_region(search, NO_REGION, effort);
		return;
	}

	for (int tried = 0; !priced || tried < PRICED_REGIONS; tried++)
	{
		int region = take_nearest_region(pass, &regions);

		/* Without prices nothing has a negative cost, so further regions can only be dearer. */
		if (region == NO_REGION || (pass->found && !thorough) || must_stop(pass) ||
			(!has_prices && own_cost(pass, pass->anchor, region) >= pass->best.cost))
			break;
		search_region(search, region, effort);
		search->tried.words[region / 64] |= (uint64) !pass->cut_short << (region % 64);
	}
}
