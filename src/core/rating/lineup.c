/*
 * lineup.c
 *		The players and teams of one match.
 */
#include "core/rating/lineup.h"

typedef struct Ranking
{
	const Team *teams;
	const int32 *ranks;
} Ranking;

void
average_teams(const Lineup *lineup, Team *teams)
{
	sum_teams(lineup, 0, teams);
	for (int t = 0; t < lineup->teams; t++)
		teams[t].mean = teams[t].variance = 0;
	for (int i = 0; i < lineup->count; i++)
	{
		const Entrant *entrant = &lineup->entrants[i];
		Team *team = &teams[entrant->team];
		double share = team->participation > 0 ? entrant->participation / team->participation
											   : 1.0 / team->size;

		team->mean += share * entrant->mu;
		team->variance += share * entrant->variance;
	}
}

static inline int
compare_teams(const int *a, const int *b, const Ranking *ranking)
{
	const Team *first = &ranking->teams[*a];
	const Team *second = &ranking->teams[*b];

	if (ranking->ranks[*a] != ranking->ranks[*b])
		return ranking->ranks[*a] < ranking->ranks[*b] ? -1 : 1;
	if (first->mean != second->mean)
		return first->mean > second->mean ? -1 : 1;
	if (first->variance != second->variance)
		return first->variance < second->variance ? -1 : 1;
	return first->size - second->size;
}

#define ST_SORT sort_teams
#define ST_ELEMENT_TYPE int
#define ST_COMPARE(a, b, ranking) compare_teams(a, b, ranking)
#define ST_COMPARE_ARG_TYPE const Ranking
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

void
order_teams(const Team *teams, const int32 *ranks, int count, int *order)
{
	for (int t = 0; t < count; t++)
		order[t] = t;
	sort_teams(order, count, &(Ranking){teams, ranks});
}

bool
teams_are_twins(const Team *teams, const int32 *ranks, int a, int b)
{
	return compare_teams(&a, &b, &(Ranking){teams, ranks}) == 0;
}
