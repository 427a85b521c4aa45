/*
 * search.c
 *		The careful way to a match: branch and bound over a shortlist, one region at a time.
 *
 * The first descent is greedy: it adds the candidate that looks cheapest, given those chosen so
 * far. Swaps then improve that group. The search goes on to backtrack for as long as its effort
 * lasts, which on a short list is until it has proved that there is nothing better.
 */
#include "core/match/index.h"
#include "core/match/rule.h"

#include "port/pg_bitutils.h"

#define SPARE_CANDIDATES 32 /* beyond two for each seat */
#define LOOKS_PER_CANDIDATE 16
#define SWAP_ROUNDS 4
#define PRICED_REGIONS 8 /* a match is not worth its price further off than this */

/* Work spent on a better group once one is at hand, or has been found too dear. */
#define REFINE_WORK 60000
#define PRICED_REFINE_WORK 1500

typedef struct Candidate
{
	double skill;
	double players;
	double weight; /* of predictability, over all its players, per player met */
	double own;	   /* own_cost() */
	double link;   /* the cost of its pairs with the members */
	const Entry *entry;
} Candidate;

typedef struct Search
{
	Pass *pass;
	Group *group;
	int region;
	RegionSet tried; /* to the end, before this one */

	/* At each depth, the candidates still in play are a prefix of this array. */
	Candidate *candidates;
	int count;
	int capacity;
	Candidate *members;
	Candidate *swapped;
	const Entry **entries; /* workspace */
	double *reals;
	int *listed_in; /* for each entry of the index, the last shortlist that saw it */
	int shortlists;

	bool thorough;	/* or else the first match found will do */
	bool descended; /* the greedy descent is over */
	int64 deadline;
} Search;

#define ST_SORT sort_entries
#define ST_ELEMENT_TYPE EntryPointer
#define ST_COMPARE(a, b) ((*(a) > *(b)) - (*(a) < *(b)))
#define ST_SCOPE static
#define ST_DEFINE
typedef const Entry *EntryPointer;
#include "lib/sort_template.h"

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

static inline double
pair_cost(PointsScale scale, const Candidate *a, const Candidate *b)
{
	return gap_points(scale, a->skill - b->skill) *
		   (a->weight * b->players + b->weight * a->players);
}

static inline Candidate
make_candidate(const Search *search, const Entry *entry)
{
	const Pass *pass = search->pass;
	double weight = predictability_weight(pass, entry) / Max(pass->shape.seats - 1, 1);

	return (Candidate){.skill = entry->skill,
					   .players = entry->size,
					   .weight = weight * entry->size,
					   .own = own_cost(pass, entry, search->region),
					   .entry = entry};
}

static inline void
consider(Search *search, const Entry *entry)
{
	Pass *pass = search->pass;

	if (entry->size + pass->anchor->size > pass->shape.seats ||
		!allows_pair(pass, pass->anchor, entry, pass->anchor->wait))
		return;

	Candidate *candidate = &search->candidates[search->count++];

	*candidate = make_candidate(search, entry);
	candidate->link = pair_cost(pass->points, candidate, &search->members[0]);
}

/* Adds the anchor's nearest neighbours in two lanes. Returns whether there were no more. */
static bool
shortlist_from(Search *search, Lane *lane, const Lane *filter, int wanted)
{
	Pass *pass = search->pass;
	int end = search->count + wanted;
	Walk walk;

	walk_from_entry(&walk, &pass->index, pass->anchor, pass->window, lane, filter);
	for (int looks = pass->far_sighted ? pass->index.count : LOOKS_PER_CANDIDATE * wanted;
		 looks > 0 && search->count < end; looks--)
	{
		const Entry *entry = walk_next(&walk);

		pass->work += 15;
		if (entry == NULL)
			return true;

		int *listed_in = &search->listed_in[entry - pass->index.entries];

		if (*listed_in != search->shortlists)
			consider(search, entry);
		*listed_in = search->shortlists;
	}
	return false;
}

/* Where the nearest are only some of those in reach, locals and scarce sorts are added to them. */
static void
make_shortlist(Search *search)
{
	Pass *pass = search->pass;
	SkillIndex *index = &pass->index;
	Lane *reach = reach_lane(index, search->region);
	int seats = pass->shape.seats;
	int wanted = 2 * seats + SPARE_CANDIDATES;

	search->count = 0;
	search->shortlists++;
	if (shortlist_from(search, reach, reach, wanted))
		return;
	pass->cut_short = true;
	if (pass->any_latency)
		shortlist_from(search, home_lane(index, search->region), reach, wanted / 2);
	for (uint32 traits = index->traits_in_use; traits != 0; traits &= traits - 1)
		shortlist_from(search, &index->traits[pg_rightmost_one_pos32(traits)], reach, seats);
}

/*
 * The least that the candidates could add to the cost in filling the open seats. It leaves out
 * their pairs with each other, and lets parties be cut.
 */
static double
cheapest_fill(Search *search, int active)
{
	int open = search->group->seats - search->group->players;
	double *cheapest = search->reals;
	int filled = 0;
	double sum = 0;

	for (int i = 0; i < active; i++)
	{
		const Candidate *candidate = &search->candidates[i];
		double each = (candidate->own + candidate->link) / candidate->players;

		for (int player = 0; player < candidate->entry->size; player++)
		{
			if (filled == open && each >= cheapest[open - 1])
				break;

			int at = filled < open ? filled++ : open - 1;

			for (; at > 0 && cheapest[at - 1] > each; at--)
				cheapest[at] = cheapest[at - 1];
			cheapest[at] = each;
		}
	}
	for (int i = 0; i < filled; i++)
		sum += cheapest[i];
	search->pass->work += (int64) active * (4 + open / 2);
	return filled < open ? INFINITY : sum;
}

/* Bit n of sums says that some parties hold n players between them. */
static inline uint64
add_size(uint64 sums, int size)
{
	return size < 64 ? sums | sums << size : sums;
}

/* Whether some candidates fill the open seats exactly, and some parties each member's team. */
static bool
sizes_add_up(const Search *search, int active)
{
	const Group *group = search->group;
	int open = group->seats - group->players;
	uint64 sums = 1;

	for (int i = 0; i < active; i++)
		sums = add_size(sums, search->candidates[i].entry->size);
	if (open < 64 && !(sums >> open & 1))
		return false;

	for (int i = 0; i < group->count; i++)
		sums = add_size(sums, group->members[i]->size);
	for (int i = 0; i < group->count; i++)
	{
		bool completed = false;

		for (int team = 0; team < group->shape->teams && !completed; team++)
		{
			int rest = group->shape->sizes[team] - group->members[i]->size;

			completed = rest >= 64 || (rest >= 0 && (sums >> rest & 1));
		}
		if (!completed)
			return false;
	}
	return true;
}

/* Whether one window of skill holds the members, and enough of these entries. */
static bool
window_has_enough(Search *search, const Entry **entries, int count, double low, double high)
{
	double window = search->pass->window;
	int open = search->group->seats - search->group->players;
	int players = 0;

	sort_entries(entries, count);
	search->pass->work += 20 * (int64) count;
	for (int first = 0, last = 0; last < count; last++)
	{
		players += entries[last]->size;
		while (first <= last &&
			   Max(high, entries[last]->skill) - Min(low, entries[first]->skill) > window)
			players -= entries[first++]->size;
		if (players >= open)
			return true;
	}
	return false;
}

/* False if no choice among the candidates in play can give a legal match that beats the best. */
static bool
is_promising(Search *search, int active, double cost, double low, double high)
{
	Pass *pass = search->pass;
	double least = low;
	double most = high;

	if (cost + cheapest_fill(search, active) >= pass->best.cost ||
		(pass->largest_party > 1 && !sizes_add_up(search, active)))
		return false;
	if (pass->checks.count == 0 && isinf(pass->window))
		return true;

	for (int i = 0; i < active; i++)
	{
		search->entries[i] = search->candidates[i].entry;
		least = Min(least, search->candidates[i].skill);
		most = Max(most, search->candidates[i].skill);
	}
	return rules_may_complete(pass, search->group, (Others){search->entries, active}) &&
		   (most - least <= pass->window ||
			window_has_enough(search, search->entries, active, low, high));
}

/* The group that these members make, with one of them replaced, if that is legal so far. */
static bool
may_replace(Search *search, Group *group, int leaving, const Entry *entry)
{
	Pass *pass = search->pass;
	const Entry *left = group->members[leaving];

	for (int i = 0; i < group->count; i++)
		if (i != leaving && (fabs(group->members[i]->skill - entry->skill) > pass->window ||
							 !allows_pair(pass, group->members[i], entry, group->wait)))
			return false;
	if (!pass->checks_groups)
		return true;
	group->members[leaving] = entry;

	bool allowed = rules_allow_group(pass, group);

	group->members[leaving] = left;
	return allowed;
}

/* Makes the swap of a member for an outsider that saves most, and returns what it saves. */
static double
swap_once(Search *search, Group *group)
{
	PointsScale scale = search->pass->points;
	Candidate *members = search->swapped;
	double *shares = search->reals;
	double *pairs = shares + group->count;
	double best = 1e-12;
	const Candidate *joining = NULL;
	int leaving = 0;

	for (int i = 1; i < group->count; i++)
	{
		shares[i] = members[i].own;
		for (int j = 0; j < group->count; j++)
			shares[i] += pair_cost(scale, &members[i], &members[j]);
	}
	for (const Candidate *outsider = search->candidates;
		 outsider < search->candidates + search->count; outsider++)
	{
		double share = outsider->own;
		bool inside = false;

		for (int i = 0; i < group->count; i++)
		{
			share += pairs[i] = pair_cost(scale, outsider, &members[i]);
			inside |= members[i].entry == outsider->entry;
		}
		for (int i = 1; i < group->count && !inside; i++)
			if (shares[i] - share + pairs[i] > best && members[i].players == outsider->players &&
				may_replace(search, group, i, outsider->entry))
			{
				best = shares[i] - share + pairs[i];
				joining = outsider;
				leaving = i;
			}
	}
	search->pass->work += 4 * (int64) group->count * (search->count + group->count);
	if (joining == NULL)
		return 0;
	members[leaving] = *joining;
	group->members[leaving] = joining->entry;
	return best;
}

static void
improve_by_swaps(Search *search, double cost)
{
	Group group = *search->group;

	group.members = memcpy(search->entries, group.members, sizeof(Entry *) * group.count);
	memcpy(search->swapped, search->members, sizeof(Candidate) * group.count);
	for (int round = 0; round < SWAP_ROUNDS && !must_stop(search->pass); round++)
	{
		double saved = swap_once(search, &group);

		if (saved == 0)
			break;
		cost -= saved;
		offer_group(search->pass, &group, cost);
	}
}

static void
reach_leaf(Search *search, double cost)
{
	Pass *pass = search->pass;
	bool priced = pass->binding != NULL && pass->binding->price != NULL;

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
		search->deadline =
			Min(search->deadline, pass->work + (priced ? PRICED_REFINE_WORK : REFINE_WORK));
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

static void
search_region(Search *search, int region, int64 effort)
{
	Pass *pass = search->pass;
	Candidate *anchor = &search->members[0];

	search->region = region;
	search->descended = false;
	*anchor = make_candidate(search, pass->anchor);
	if (search->group->players == search->group->seats)
	{
		offer_group(pass, search->group, anchor->own);
		return;
	}
	make_shortlist(search);
	if (!pass->found && pass->binding == NULL && is_known_in_vain(search))
		return;

	/* However little the effort, there is enough to finish the first descent. */
	search->deadline = pass->work + effort + 40 * (int64) search->count * pass->shape.seats;
	explore(search, search->count, anchor->own, anchor->skill, anchor->skill);
	pass->cut_short |= pass->work >= search->deadline;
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
	bool priced = has_prices && pass->binding != NULL && pass->anchor->home != NO_REGION;
	RegionSet regions = pass->anchor->reach;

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
