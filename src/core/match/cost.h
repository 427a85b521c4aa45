/*
 * cost.h
 *		What a match costs a player, in seconds of waiting.
 *
 * A point is one percent of win probability above an even chance. Beta is the spread of one
 * player's performance, as in TrueSkill, and Phi the normal distribution function.
 */
#ifndef MATCHMAKE_COST_H
#define MATCHMAKE_COST_H

#include "core/match/matcher.h"

#define MAX_POINTS 50.0

/* Good matches have small gaps, where five terms of erf's series are exact to 10^-13. */
static inline double
points_of_erf(double x)
{
	double y = x * x;

	if (x > 0.125)
		return MAX_POINTS * erf(x);
	return MAX_POINTS * M_2_SQRTPI * x *
		   (1 - y * (1. / 3 - y * (1. / 10 - y * (1. / 42 - y * (1. / 216)))));
}

/* 100 * (Phi(|gap| / (sqrt(2) * beta)) - 1/2), for two players whose skills differ by gap. */
static inline double
predictability_points(double gap, double beta)
{
	return points_of_erf(fabs(gap) * (0.5 / beta));
}

/* 100 * (Phi(|gap| / (sqrt(n) * beta)) - 1/2), for two teams of n players in all. */
static inline double
team_balance_points(double gap_of_sums, int players, double beta)
{
	return points_of_erf(fabs(gap_of_sums) / (sqrt(2.0 * players) * beta));
}

/* One player's cost, wait left out. */
static inline double
weighted_cost(const Weights *weights, const Metrics *metrics)
{
	return weights->predictability * metrics->predictability +
		   weights->team_balance * metrics->team_balance + weights->latency * metrics->latency;
}

/* predictability_points() to within 0.001 from a table, for inner loops. */
#define POINTS_STEPS 512
#define POINTS_STEPS_PER_BETA 64

typedef struct PointsScale
{
	const double *table;
	double steps_per_skill;
} PointsScale;

extern PointsScale points_scale(double beta);

static inline double
quick_points(PointsScale scale, double gap)
{
	double steps = fabs(gap) * scale.steps_per_skill;
	double within = steps < POINTS_STEPS ? steps : POINTS_STEPS;
	int step = (int) within;

	return scale.table[step] + (within - step) * (scale.table[step + 1] - scale.table[step]);
}

#endif
