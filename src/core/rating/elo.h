/*
 * elo.h
 *		Elo's rating system, in its logistic form.
 */
#ifndef MATCHMAKE_ELO_H
#define MATCHMAKE_ELO_H

#include <math.h>

#define ELO_SCALE 400.0
#define ELO_K 32.0

/* A lead of one scale means odds of ten to one. */
static inline double
elo_expected(double rating, double opponent, double scale)
{
	return 1 / (1 + exp(M_LN10 * (opponent - rating) / scale));
}

#endif
