/*
 * trueskill.h
 *		TrueSkill (Herbrich, Minka and Graepel, 2006).
 */
#ifndef MATCHMAKE_TRUESKILL_H
#define MATCHMAKE_TRUESKILL_H

#include "core/rating/lineup.h"

/* The caller has added tau^2 to each variance. */
extern void trueskill_update(Lineup *lineup, double beta, double draw_probability);

/* The chance of a draw, relative to its chance between equal teams of known skill. */
extern double trueskill_quality(const Lineup *lineup, double beta);

/* Even a team on which nobody played has some. */
static inline double
least_team_variance(double beta)
{
	return 1e-12 * beta * beta;
}

/* As sum_teams(), with every variance positive. */
static inline void
team_performances(const Lineup *lineup, double beta, Team *teams)
{
	sum_teams(lineup, beta, teams);
	for (int t = 0; t < lineup->teams; t++)
		teams[t].variance = Max(teams[t].variance, least_team_variance(beta));
}

#endif
