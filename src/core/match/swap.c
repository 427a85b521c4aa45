/*
 * swap.c
 *		Improves a complete group by swapping one member at a time for an outsider.
 */
#include "core/match/search.h"

#define SWAP_ROUNDS 4

bool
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

void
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
