/*
 * supply.c
 *		Counts the scarce sorts of player around an anchor, before any search is spent on it.
 *
 * A queue with roles always holds a backlog of the roles that are not scarce, and nearly every
 * search from one of those is in vain. Counting the few tanks in reach proves that in a few steps.
 */
#include "core/match/index.h"
#include "core/match/rule.h"

#include "port/pg_bitutils.h"

/* Of the tickets that the anchor may not meet. Past so many it is for the search to find out. */
#define MOST_REFUSALS 64

/* A party counts whole, though only some of it may have the trait. */
static bool
has_players(Pass *pass, int region, int trait, int wanted)
{
	SkillIndex *index = &pass->index;
	const Entry *anchor = pass->anchor;
	Walk walk;

	if (anchor->traits >> trait & 1)
		wanted -= anchor->size;
	if (wanted <= 0 || !(index->traits_in_use >> trait & 1))
		return wanted <= 0;

	walk_from_entry(&walk, index, anchor, pass->window, &index->traits[trait],
					reach_lane(index, region));
	for (int refusals = 0; wanted > 0 && refusals < MOST_REFUSALS;)
	{
		const Entry *entry = walk_next(&walk);

		pass->work += 30;
		if (entry == NULL)
			return false;
		if (allows_pair(pass, anchor, entry, anchor->wait))
			wanted -= entry->size;
		else
			refusals++;
	}
	return true;
}

bool
has_supply(Pass *pass, int region)
{
	if (pass->trait_count == 0)
		return true;

	int players[MAX_TRAITS];
	Group match = {.seats = pass->shape.seats,
				   .team = NO_TEAM,
				   .shape = &pass->shape,
				   .wait = pass->anchor->wait};
	uint32 traits = rules_demand(pass, &match, players);

	pass->work += 100;

	/* What the last anchor lacked, this one most likely lacks too. */
	while (traits != 0)
	{
		int trait = traits >> pass->scarcest & 1 ? pass->scarcest : pg_rightmost_one_pos32(traits);

		if (!has_players(pass, region, trait, players[trait]))
		{
			pass->scarcest = trait;
			return false;
		}
		traits &= ~(1U << trait);
	}
	return true;
}
