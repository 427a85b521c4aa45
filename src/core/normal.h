/*
 * normal.h
 *		The standard normal distribution.
 */
#ifndef MATCHMAKE_NORMAL_H
#define MATCHMAKE_NORMAL_H

#include <math.h>

static inline double
normal_pdf(double x)
{
	return 0.5 * M_2_SQRTPI * M_SQRT1_2 * exp(-0.5 * x * x);
}

static inline double
normal_cdf(double x)
{
	return 0.5 * erfc(-x * M_SQRT1_2);
}

#endif
