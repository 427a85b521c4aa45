/*
 * cost.c
 *		The table behind quick_points().
 */
#include "core/match/cost.h"

PointsScale
points_scale(double beta)
{
	static double table[POINTS_STEPS + 2];

	if (table[POINTS_STEPS + 1] == 0)
		for (int step = 0; step < (int) lengthof(table); step++)
			table[step] = predictability_points(step, POINTS_STEPS_PER_BETA);
	return (PointsScale){table, POINTS_STEPS_PER_BETA / beta};
}
