/*
 * truncated.h
 *		Moments of a standard normal variable that is known to lie in a range.
 *
 * These are TrueSkill's v and w (Herbrich, Minka and Graepel, 2006): v is the mean, and w is one
 * less the variance. They stay exact however far into the tail the range lies.
 */
#ifndef MATCHMAKE_TRUNCATED_H
#define MATCHMAKE_TRUNCATED_H

#include "core/normal.h"

typedef struct Moments
{
	double mean;
	double variance;
} Moments;

extern Moments moments_in_far_tail(double lower);

static inline Moments
moments_above(double lower)
{
	if (lower > 6)
		return moments_in_far_tail(lower);

	double mean = normal_pdf(lower) / normal_cdf(-lower);

	return (Moments){mean, 1 - mean * (mean - lower)};
}

/* A radius of 0 gives the limit, in which the variable is the centre. */
extern Moments moments_around(double centre, double radius);

#endif
