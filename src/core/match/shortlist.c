/*
 * shortlist.c
 *		Lists the candidates for one anchor's match in one region.
 */
#include "core/match/search.h"

#include "port/pg_bitutils.h"

#define LOOKS_PER_CANDIDATE 16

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
void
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
