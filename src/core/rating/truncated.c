/*
 * truncated.c
 *		Moments of a standard normal variable that is known to lie in a range.
 */
#include "c.h"

#include "core/rating/truncated.h"

/*
 * Laplace's continued fraction: mean = a + 1/(a + 2/(a + 3/...)) above a. Writing the variance
 * with the fraction's own tails leaves nothing to cancel. The tail 2/(a + 3/...) is carried as
 * p/(q a), which takes one division in all and cannot overflow.
 */
Moments
moments_in_far_tail(double lower)
{
	double inverse_square = 1 / (lower * lower);
	double p = 0, q = 1;

	for (int term = 24; term >= 2; term--)
	{
		double next = q + p * inverse_square;

		p = term * q;
		q = next;
	}

	double rest = p / (q * lower);
	double excess = 1 / (lower + rest);

	return (Moments){lower + excess, excess * (rest - excess)};
}

Moments
moments_around(double centre, double radius)
{
	double distance = fabs(centre);

	/* Over so short a range the density is a straight line. */
	if (radius * (1 + distance) < 3e-3)
	{
		double variance = radius * radius / 3;

		return (Moments){centre * (1 - variance), variance};
	}

	/* The range is the tail above its near end, less the share of that above its far end. */
	Moments inner = moments_above(distance - radius);
	Moments outer = moments_above(distance + radius);
	double share = exp(-2 * distance * radius) * inner.mean / outer.mean;
	double odds = share / (1 - share);
	double gap = outer.mean - inner.mean;
	double mean = inner.mean - odds * gap;
	double variance =
		inner.variance + odds * (inner.variance - outer.variance - (1 + odds) * gap * gap);

	return (Moments){centre < 0 ? -mean : centre > 0 ? mean : 0, Max(variance, 0)};
}
