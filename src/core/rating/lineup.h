/*
 * lineup.h
 *		The players and teams of one match, as every model's mathematics sees them.
 */
#ifndef MATCHMAKE_LINEUP_H
#define MATCHMAKE_LINEUP_H

#include "c.h"

#include "core/bounds.h"

/* A belief about one player's skill. Updates change mu and variance in place. */
typedef struct Entrant
{
	double mu;
	double variance;
	double participation;
	int team; /* from 0 */
} Entrant;

typedef struct Lineup
{
	int count;
	Entrant *entrants;
	int teams;			/* two or more */
	const int32 *ranks; /* by team; NULL before the match */
} Lineup;

/* A belief about one team's performance. */
typedef struct Team
{
	double mean;
	double variance;
	double participation; /* its players' in all */
	int size;
} Team;

/*
 * What a result says of a normal variable with variance V: its mean moves by V * slope, and its
 * variance falls by V^2 * curvature. Anything that covaries with it moves likewise, with the
 * covariance in place of V.
 */
typedef struct Evidence
{
	double slope;
	double curvature;
} Evidence;

/* Each team as the sum of its players' performances, weighted by participation. */
static inline void
sum_teams(const Lineup *lineup, double beta, Team *teams)
{
	teams[0] = teams[1] = (Team){0};
	for (int t = 2; t < lineup->teams; t++)
		teams[t] = (Team){0};
	for (int i = 0; i < lineup->count; i++)
	{
		const Entrant *entrant = &lineup->entrants[i];
		double weight = entrant->participation;
		Team *team = &teams[entrant->team];

		team->mean += weight * entrant->mu;
		team->variance += weight * weight * (entrant->variance + beta * beta);
		team->participation += weight;
		team->size++;
	}
}

/* Each team as its average player, weighted by participation unless nobody on it played. */
extern void average_teams(const Lineup *lineup, Team *teams);

/* Passes each team's evidence on to its players. A variance keeps at least that share of itself. */
static inline void
share_evidence(Lineup *lineup, const Evidence *evidence, double least_share)
{
	for (int i = 0; i < lineup->count; i++)
	{
		Entrant *entrant = &lineup->entrants[i];
		double covariance = entrant->participation * entrant->variance;
		double share = 1 - entrant->participation * covariance * evidence[entrant->team].curvature;

		entrant->mu += covariance * evidence[entrant->team].slope;
		entrant->variance *= Max(share, least_share);
	}
}

/* 1 for a win, 0.5 for a tie and 0 for a loss. */
static inline double
score_against(int32 rank, int32 opponent_rank)
{
	return rank < opponent_rank ? 1 : rank == opponent_rank ? 0.5 : 0;
}

/*
 * What one pair of teams counts for, when a ranking is taken as a game between every pair. Those
 * games share performances: a team's total score varies (teams + 1) / 3 times as much as it would
 * over separate games, and so says that much less.
 */
static inline double
pair_weight(int teams)
{
	return 3.0 / (teams + 1);
}

/* Fills in the positions of teams from first place to last, and tied teams by their beliefs. */
extern void order_teams(const Team *teams, const int32 *ranks, int count, int *order);

/* Where the place that begins at this position of such an order ends. */
static inline int
end_of_place(const int32 *ranks, const int *order, int count, int from)
{
	int to = from + 1;

	while (to < count && ranks[order[to]] == ranks[order[from]])
		to++;
	return to;
}

/* Equal in everything that order_teams() looks at. */
extern bool teams_are_twins(const Team *teams, const int32 *ranks, int a, int b);

#endif
