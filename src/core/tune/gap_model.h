/*
 * gap_model.h
 *		The model over which "truematch" optimises its gaps.
 */
#ifndef MATCHMAKE_GAP_MODEL_H
#define MATCHMAKE_GAP_MODEL_H

#include "core/tune/market.h"

#define NEIGHBOURS 5
#define SETS (1 << NEIGHBOURS)
#define LEAST_LOG_GAP (-9.0)
#define GAP_STEPS 24

/* A region, its nearest neighbours, and each set of those that it may play with. */
typedef struct Neighbourhood
{
	int count;
	int rows[NEIGHBOURS];
	double rates[NEIGHBOURS];
	double rate; /* its own and theirs */
	double chance[SETS];
	double latency[SETS];
} Neighbourhood;

/* What a gap gives, by steps of its log, under the hand-set rules. */
typedef struct GapTable
{
	double log_share[GAP_STEPS + 1];
	double points[GAP_STEPS + 1];
} GapTable;

typedef struct Expectation
{
	double partners;
	double points;
	double latency;
} Expectation;

extern void survey_neighbourhood(const Market *market, int row, Neighbourhood *near);
extern void tabulate_gaps(const Market *market, GapTable *table);
extern Expectation expect_of_gaps(const Market *market, const GapTable *table,
								  const Neighbourhood *near, const float *log_gaps, int row);
extern void weigh_gap_groups(const Market *market, const Rules *rules, int row, double *factors);

#endif
