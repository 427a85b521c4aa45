/*
 * listing.c
 *		Meets a very tight team_gap between two teams, by listing the teams that each side could be.
 *
 * Sorted by their means, two lists of n teams try n * n matches for the price of a sort: Horowitz
 * and Sahni's meeting in the middle. Teams of the nearest spares are listed first, and the lists
 * grow until a match is found, they are complete, or they are too long.
 */
#include "core/match/teamwise.h"

#include "port/pg_bitutils.h"

/* Larger teams would all share the nearest spares, and swaps balance them finely enough. */
#define MOST_SEATS 16

#define FIRST_LIST 256
#define LONGEST_LIST 16384
#define LIST_GROWTH 8
#define EFFORT 8000000

/* Matches that are even enough, but fail by another rule or by their price. */
#define MOST_OFFERS 8

typedef struct ListedTeam
{
	double mean;
	uint64 spares; /* a bit for each of the first 64 */
} ListedTeam;

typedef struct TeamList
{
	int team;
	int count;
	int capacity;
	ListedTeam *items;
} TeamList;

typedef struct Lists
{
	TeamList own; /* the anchor's */
	TeamList other;
	int offers;
} Lists;

#define ST_SORT sort_teams
#define ST_ELEMENT_TYPE ListedTeam
#define ST_COMPARE(a, b) (((a)->mean > (b)->mean) - ((a)->mean < (b)->mean))
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

bool
can_list_teams(const Shape *shape)
{
	return shape->teams == 2 && shape->seats <= MOST_SEATS;
}

/* Lists each way to fill the room that a team has left, with spares before the end. */
static void
list_teams(Teamwise *build, TeamList *list, ListedTeam so_far, int room, int end)
{
	if (room == 0)
		list->items[list->count++] = so_far;
	for (int i = 0; room > 0 && i < end && list->count < list->capacity && has_effort(build); i++)
	{
		const Entry *spare = build->spares[i];
		double share = (double) spare->size / build->group->shape->sizes[list->team];

		if (spare->size > room || !try_seating(build, spare, list->team))
			continue;
		list_teams(
			build, list,
			(ListedTeam){so_far.mean + spare->skill * share, so_far.spares | (uint64) 1 << i},
			room - spare->size, i);
		group_drop_last(build->group);
	}
}

static void
make_list(Teamwise *build, TeamList *list, int team, int room, int capacity)
{
	Pass *pass = build->search->pass;
	int size = pass->shape.sizes[team];

	if (list->items == NULL)
		list->items = pass_array(pass, ListedTeam, LONGEST_LIST);
	*list = (TeamList){team, 0, capacity, list->items};
	list_teams(build, list, (ListedTeam){pass->anchor->skill * (size - room) / size}, room,
			   Min(build->count, 64));
	sort_teams(list->items, list->count);
	pass->work += 60 * (int64) list->count;
}

static bool
seat_all(Teamwise *build, uint64 spares, int team)
{
	for (; spares != 0; spares &= spares - 1)
		if (!try_seating(build, build->spares[pg_rightmost_one_pos64(spares)], team))
			return false;
	return true;
}

/* Returns whether the search is over. */
static bool
try_teams(Teamwise *build, const ListedTeam *own, const ListedTeam *other)
{
	Lists *lists = build->lists;
	bool over =
		seat_all(build, own->spares, lists->own.team) &&
		seat_all(build, other->spares, lists->other.team) &&
		fabs(own->mean - other->mean) <= team_gap_limit(build->search->pass, build->group) &&
		(offer_built(build) || ++lists->offers == MOST_OFFERS);

	while (build->group->count > 1)
		group_drop_last(build->group);
	return over;
}

static bool
pair_lists(Teamwise *build)
{
	Pass *pass = build->search->pass;
	const TeamList *own = &build->lists->own;
	const ListedTeam *first = build->lists->other.items;
	const ListedTeam *end = first + build->lists->other.count;
	double widest = team_gap_limit(pass, build->group) * pass->settings->party_leniency;

	for (const ListedTeam *team = own->items; team < own->items + own->count; team++)
	{
		while (first < end && first->mean < team->mean - widest)
			first++;
		for (const ListedTeam *rival = first; rival < end && rival->mean <= team->mean + widest;
			 rival++)
		{
			pass->work += 2;
			if (!has_effort(build) ||
				((team->spares & rival->spares) == 0 && try_teams(build, team, rival)))
				return true;
		}
	}
	return false;
}

void
pair_listed_teams(Teamwise *build, int anchors_team, int room)
{
	Pass *pass = build->search->pass;
	int other_team = 1 - anchors_team;

	if (build->lists == NULL)
		build->lists = pass_array(pass, Lists, 1);

	Lists *lists = build->lists;

	lists->offers = 0;
	build->deadline = pass->work + EFFORT;
	for (int length = FIRST_LIST; length <= LONGEST_LIST; length *= LIST_GROWTH)
	{
		make_list(build, &lists->own, anchors_team, room, length);
		make_list(build, &lists->other, other_team, pass->shape.sizes[other_team], length);
		if (pair_lists(build) || Max(lists->own.count, lists->other.count) < length)
			return;
	}
}
