/*
 * chances.c
 *		Each team's chance to finish first.
 *
 * With F_t the distribution of team t's performance and f_t its density, t wins with probability
 * the integral of (f_t / F_t) * product of all F. One product serves every team, so the cost is
 * linear in teams. The integral runs downwards in Gauss-Legendre panels, each as wide as the
 * narrowest team in reach allows, until the product vanishes.
 */
#include "core/rating/chances.h"

#include "core/normal.h"

/* A performance is taken to lie within this many deviations of its mean. */
#define REACH 6
#define STEPS_PER_DEVIATION 64
#define TABLE_MIDDLE (REACH * STEPS_PER_DEVIATION)

#define NEGLIGIBLE 1e-8

/* No team is ever ruled out, so a log-loss is always finite. */
#define LEAST_CHANCE 1e-12

typedef struct NormalPoint
{
	double cdf;
	double pdf;
} NormalPoint;

static NormalPoint normal_table[2 * TABLE_MIDDLE + 1];

/* The eight-point rule on [-1, 1], from the top down. */
static const struct
{
	double node;
	double weight;
} legendre[] = {
	{0.9602898564975363, 0.1012285362903763},  {0.7966664774136267, 0.2223810344533745},
	{0.5255324099163290, 0.3137066458778873},  {0.1834346424956498, 0.3626837833783620},
	{-0.1834346424956498, 0.3626837833783620}, {-0.5255324099163290, 0.3137066458778873},
	{-0.7966664774136267, 0.2223810344533745}, {-0.9602898564975363, 0.1012285362903763},
};

static void
fill_normal_table(void)
{
	for (int i = 0; i <= 2 * TABLE_MIDDLE; i++)
	{
		double z = (double) (i - TABLE_MIDDLE) / STEPS_PER_DEVIATION;

		normal_table[i] = (NormalPoint){normal_cdf(z), normal_pdf(z)};
	}
}

/* A short Taylor series from the nearest entry: a tenth of the cost of erfc and exp. */
static inline NormalPoint
normal_at(double z)
{
	if (z >= REACH)
		return (NormalPoint){1, 0};
	z = Max(z, -REACH);

	int entry = (int) (z * STEPS_PER_DEVIATION + (TABLE_MIDDLE + 0.5));
	double at = (double) (entry - TABLE_MIDDLE) / STEPS_PER_DEVIATION;
	double step = z - at;
	NormalPoint point = normal_table[entry];

	return (NormalPoint){point.cdf + point.pdf * step * (1 - 0.5 * at * step),
						 point.pdf * (1 - step * (at - 0.5 * (at * at - 1) * step))};
}

typedef struct Contender
{
	double mean; /* taken from the top of the integral */
	double deviation;
	double sharpness; /* 1 / deviation */
	double hazard;	  /* f / F at the point in hand, per deviation */
} Contender;

/* Adds one point of the integral, and returns the chance that everyone is below it. */
static inline double
add_point(Contender *contenders, int count, double x, double weight, double *chances)
{
	double all_below = 1;

	for (int t = 0; t < count; t++)
	{
		NormalPoint point = normal_at((x - contenders[t].mean) * contenders[t].sharpness);

		all_below *= point.cdf;
		contenders[t].hazard = point.pdf / point.cdf;
	}
	for (int t = 0; t < count; t++)
		chances[t] += weight * all_below * contenders[t].hazard;
	return all_below;
}

static double
panel_width(const Contender *contenders, int count, double top, double deviations)
{
	double width = INFINITY;

	for (int t = 0; t < count; t++)
	{
		double clear = top - (contenders[t].mean + REACH * contenders[t].deviation);
		double allowed = Max(clear, 0) + deviations * contenders[t].deviation;

		width = Min(width, allowed);
	}
	return width;
}

static void
normalize(double *chances, int count)
{
	double total = 0;

	for (int t = 0; t < count; t++)
		total += chances[t];
	for (int t = 0; t < count; t++)
		chances[t] /= total;
}

static void
integrate_chances(const Team *teams, int count, double *chances)
{
	Contender contenders[MAX_MATCH_PLAYERS];
	double origin = -INFINITY;
	double widest = 0;

	if (normal_table[0].cdf == 0)
		fill_normal_table();
	for (int t = 0; t < count; t++)
	{
		origin = Max(origin, teams[t].mean);
		widest = Max(widest, teams[t].variance);
	}

	double top = 0;

	for (int t = 0; t < count; t++)
	{
		/* A panel must stay wide enough to move a floating-point number. */
		double deviation = sqrt(Max(teams[t].variance, widest * 1e-20));

		contenders[t] = (Contender){teams[t].mean - origin, deviation, 1 / deviation};
		top = Max(top, contenders[t].mean + REACH * deviation);
		chances[t] = 0;
	}

	/* The best of many performances has a sharper distribution than any one of them. */
	double deviations = 3.5 / sqrt(1 + log(count));

	for (double all_below = 1; all_below > NEGLIGIBLE;)
	{
		double radius = panel_width(contenders, count, top, deviations) / 2;

		for (size_t i = 0; i < lengthof(legendre) && all_below > NEGLIGIBLE; i++)
			all_below = add_point(contenders, count, top - radius * (1 - legendre[i].node),
								  radius * legendre[i].weight, chances);
		top -= 2 * radius;
	}
	for (int t = 0; t < count; t++)
		chances[t] = Max(chances[t] * contenders[t].sharpness, LEAST_CHANCE);
	normalize(chances, count);
}

void
normal_chances(const Team *teams, int count, double *chances)
{
	if (count == 1)
	{
		chances[0] = 1;
		return;
	}
	if (count > 2)
	{
		integrate_chances(teams, count, chances);
		return;
	}

	/* The smaller chance is the one to compute, since it would be lost in 1 - p. */
	double lead = (teams[0].mean - teams[1].mean) / sqrt(teams[0].variance + teams[1].variance);
	double upset = normal_cdf(-fabs(lead));

	upset = Max(upset, LEAST_CHANCE);
	chances[0] = lead > 0 ? 1 - upset : upset;
	chances[1] = lead > 0 ? upset : 1 - upset;
}

void
logistic_chances(const Team *teams, int count, double slope, double *chances)
{
	double best = -INFINITY;

	for (int t = 0; t < count; t++)
		best = Max(best, teams[t].mean);
	for (int t = 0; t < count; t++)
	{
		double strength = exp(slope * (teams[t].mean - best));

		chances[t] = Max(strength, LEAST_CHANCE);
	}
	normalize(chances, count);
}
