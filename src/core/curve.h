/*
 * curve.h
 *		A value that changes along an axis, such as a limit that widens with waiting.
 */
#ifndef MATCHMAKE_CURVE_H
#define MATCHMAKE_CURVE_H

#include "c.h"

#include <math.h>

typedef struct CurvePoint
{
	double x;
	double y;
} CurvePoint;

/* Points in order of x. A curve with none is a rule that was left out. */
typedef struct Curve
{
	int count;
	const CurvePoint *points;
} Curve;

/*
 * Linear between points and flat outside them. At a step, the later point holds. Infinite for an
 * empty curve, and from a point whose y is infinite, which is how a rule lapses.
 */
static inline double
curve_at(const Curve *curve, double x)
{
	if (curve->count == 0)
		return INFINITY;

	int next = 0;

	while (next < curve->count && curve->points[next].x <= x)
		next++;
	if (next == 0)
		return curve->points[0].y;

	CurvePoint from = curve->points[next - 1];

	if (next == curve->count || isinf(from.y) || isinf(curve->points[next].y))
		return from.y;

	CurvePoint to = curve->points[next];

	return from.y + (to.y - from.y) * (x - from.x) / (to.x - from.x);
}

/* The least x, from 0 on, at which a curve is at least this value; infinite if it never is. */
static inline double
curve_reaches(const Curve *curve, double value)
{
	if (curve_at(curve, 0) >= value)
		return 0;
	for (int i = 1; i < curve->count; i++)
	{
		CurvePoint from = curve->points[i - 1], to = curve->points[i];

		if (to.y >= value)
			return isinf(to.y) ? to.x
							   : from.x + (to.x - from.x) * (value - from.y) / (to.y - from.y);
	}
	return INFINITY;
}

#endif
