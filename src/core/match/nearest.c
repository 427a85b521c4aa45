/*
 * nearest.c
 *		The quick way to a match in a crowded pool: the anchor's nearest neighbours in skill.
 *
 * It takes each neighbour from the anchor's own region that the rules allow, and never goes back
 * on a choice. Where neighbours are this close, no search could do noticeably better.
 */
#include "core/match/index.h"
#include "core/match/rule.h"

/* Neighbours to look at, for each seat. */
#define LOOKS_PER_SEAT 24

/* A group whose skills all lie within this many betas is about 3 points from even at worst. */
#define CLOSE_SPREAD 0.1

static double
group_cost(Pass *pass, const Group *group)
{
	int region = best_region(pass, group);
	double own = 0;
	double pairs = 0;

	for (int i = 0; i < group->count; i++)
	{
		const Entry *a = group->members[i];
		double weight = predictability_weight(pass, a);

		own += own_cost(pass, a, region);
		for (int j = 0; j < i; j++)
		{
			const Entry *b = group->members[j];

			pairs += gap_points(pass->points, a->skill - b->skill) * a->size * b->size *
					 (weight + predictability_weight(pass, b));
		}
	}
	pass->work += (int64) group->count * group->count;
	return own + pairs / Max(group->seats - 1, 1);
}

static bool
try_member(Pass *pass, Group *group, const Entry *entry)
{
	if (group->players + entry->size > group->seats || !may_join(pass, group, entry))
		return false;
	group_add(group, entry);
	if ((entry->size == 1 || parties_may_fit(group)) &&
		(!pass->checks_groups || rules_allow_group(pass, group)))
		return true;
	group_drop_last(group);
	return false;
}

/* Returns whether it found a match so close that there is no need to search. */
bool
take_nearest(Pass *pass)
{
	const Entry *anchor = pass->anchor;
	Group *group = start_draft(pass);
	Lane *lane = home_lane(&pass->index, anchor->home);
	RegionSet shared = anchor->reach;
	double low = anchor->skill;
	double high = anchor->skill;
	Walk walk;

	if (pass->checks_groups && !rules_allow_group(pass, group))
		return false;
	walk_from_entry(&walk, &pass->index, anchor, pass->window, lane, lane);
	for (int looks = LOOKS_PER_SEAT * group->seats; group->players < group->seats; looks--)
	{
		const Entry *entry = walk_next(&walk);
		RegionSet narrowed = shared;

		pass->work += 15;
		if (entry == NULL || looks == 0)
			return false;
		if (Max(high, entry->skill) - Min(low, entry->skill) > pass->window ||
			!share_regions(&narrowed, &entry->reach) || !try_member(pass, group, entry))
			continue;
		shared = narrowed;
		low = Min(low, entry->skill);
		high = Max(high, entry->skill);
	}

	/* A ticket that can play anywhere may have gathered others from far apart. */
	bool close = high - low <= CLOSE_SPREAD * pass->pool->beta &&
				 (anchor->home != NO_REGION || !pass->any_latency);

	/* With no price to meet and no rival to come, the cost decides nothing. */
	double cost = close && isinf(pass->best.cost) ? 0 : group_cost(pass, group);

	return offer_group(pass, group, cost) && close;
}
