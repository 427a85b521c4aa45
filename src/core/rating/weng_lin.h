/*
 * weng_lin.h
 *		Weng and Lin, "A Bayesian approximation method for online ranking" (2011).
 */
#ifndef MATCHMAKE_WENG_LIN_H
#define MATCHMAKE_WENG_LIN_H

#include "core/rating/lineup.h"

typedef enum WengLinVariant
{
	PLACKETT_LUCE,
	BRADLEY_TERRY,
	THURSTONE_MOSTELLER
} WengLinVariant;

/* Ends with NULL. */
extern const char *const weng_lin_variants[];

/*
 * The caller has added tau^2 to each variance. In the two variants that compare pairs of teams,
 * each pair counts for weight; the paper's is 1.
 */
extern void weng_lin_update(Lineup *lineup, WengLinVariant variant, double beta, double epsilon,
							double weight);

#endif
