/*
 * rates.c
 *		How many tickets a second each region sends, steadily in a calm and quickly after a jump.
 *
 * Each region counts arrivals under several memories, and its rate is that of the longest. When a
 * shorter memory disagrees by more than chance allows, the longer ones are cut back to it. The same
 * test on all regions together finds a change that no one of them has the tickets to show.
 */
#include "core/tune/state.h"

#define LONGEST (RATE_WINDOWS - 1)
#define PRIOR_SECONDS 5.0

/* A change is at least this large, and this many times the variance of a Poisson count. */
#define CHANGE_RATIO 1.25
#define CHANGE_DEVIANCE 9.0

/* Rules are solved again when the traffic has moved by this share, or one region by this ratio. */
#define MOVED_SHARE 0.1
#define MOVED_RATIO 1.6

/* A surge is traffic this many times the last, and a ticket a second more. */
#define SURGE_RATIO 4.0
#define SURGE_SECONDS 180.0
#define SECONDS_BETWEEN_SURGES 420.0

static const double memories[RATE_WINDOWS] = {10, 45, 200, 900};

void
advance_rates(Pulse *pulse, double seconds)
{
	for (int window = 0; window < RATE_WINDOWS; window++)
	{
		double kept = exp(-seconds / memories[window]);

		for (int row = 0; row < pulse->header.rows; row++)
		{
			Arrivals *arrivals = &pulse->rows[row];
			double tickets = arrivals->tickets[window] * kept;

			arrivals->tickets[window] = tickets > 1e-20 ? tickets : 0;
			arrivals->seconds[window] =
				arrivals->seconds[window] * kept + memories[window] * (1 - kept);
		}
	}
}

void
count_arrival(Arrivals *arrivals, double seconds_ago)
{
	for (int window = 0; window < RATE_WINDOWS; window++)
	{
		double x = seconds_ago * (1 / memories[window]);

		/* Near enough to exp(-x). */
		arrivals->tickets[window] += 1 / (1 + x * (1 + x * (0.5 + x * 0.25)));
	}
}

double
arrival_rate(const Arrivals *arrivals, double prior_tickets)
{
	return (arrivals->tickets[LONGEST] + prior_tickets) /
		   (arrivals->seconds[LONGEST] + PRIOR_SECONDS);
}

/* The shortest memory that the longest cannot explain, or LONGEST. */
static int
dissenting_window(const Arrivals *arrivals)
{
	double rate = arrivals->tickets[LONGEST] / (arrivals->seconds[LONGEST] + 1e-9);

	for (int window = 0; window < LONGEST; window++)
	{
		double seen = arrivals->tickets[window];
		double expected = rate * arrivals->seconds[window];

		if (seen <= expected * CHANGE_RATIO && expected <= seen * CHANGE_RATIO)
			continue;

		/* Anscombe's square roots have a variance of 1/4; weighing by age halves it. */
		double gap = sqrt(seen + 0.375) - sqrt(expected + 0.375);

		if (4 * gap * gap > CHANGE_DEVIANCE)
			return window;
	}
	return LONGEST;
}

static void
cut_back(Arrivals *arrivals, int window, double tickets, double seconds)
{
	for (window++; window < RATE_WINDOWS; window++)
	{
		arrivals->tickets[window] = tickets;
		arrivals->seconds[window] = seconds;
	}
}

void
detect_rate_changes(Pulse *pulse)
{
	int rows = pulse->header.rows;
	Arrivals all = {0};

	for (int row = 0; row < rows; row++)
	{
		Arrivals *arrivals = &pulse->rows[row];
		int window = dissenting_window(arrivals);

		if (window < LONGEST)
			cut_back(arrivals, window, arrivals->tickets[window], arrivals->seconds[window]);

		/* Summed as tickets seen, against tickets expected in the place of seconds. */
		double rate = arrivals->tickets[LONGEST] / (arrivals->seconds[LONGEST] + 1e-9);

		for (window = 0; window < RATE_WINDOWS; window++)
		{
			all.tickets[window] += arrivals->tickets[window];
			all.seconds[window] += rate * arrivals->seconds[window];
		}
	}

	int window = dissenting_window(&all);

	for (int row = 0; window < LONGEST && row < rows; row++)
	{
		Arrivals *arrivals = &pulse->rows[row];
		double rate = arrivals->tickets[LONGEST] / (arrivals->seconds[LONGEST] + 1e-9);
		double change = all.tickets[window] / (all.seconds[window] + 1e-9);

		cut_back(arrivals, window, rate * change * arrivals->seconds[window],
				 arrivals->seconds[window]);
	}
}

/*
 * Predictions are for steady traffic. A crowd that comes at once, as after an outage, waits far
 * longer than its rate implies, and its many tickets would outweigh hours of others. So nothing is
 * learned from a surge. Waves that keep coming are the queue's nature, and mostly are learned from.
 */
void
detect_surge(Pulse *pulse)
{
	double rate = 0, before = 0;

	if (pulse->surge_age > 0 && pulse->age < pulse->surge_age + SECONDS_BETWEEN_SURGES)
		return;
	for (int row = 0; row < pulse->header.rows; row++)
	{
		rate += arrival_rate(&pulse->rows[row], 0);
		before += pulse->rows[row].forecast_rate;
	}
	if (rate > SURGE_RATIO * before + 1)
		pulse->surge_age = pulse->age + SURGE_SECONDS;
}

bool
is_surging(const Pulse *pulse)
{
	return pulse->age < pulse->surge_age;
}

bool
rates_have_moved(const Pulse *pulse)
{
	double moved = 0, total = 0;

	for (int row = 0; row < pulse->header.rows; row++)
	{
		double rate = arrival_rate(&pulse->rows[row], 0.5);
		double before = pulse->rows[row].forecast_rate;

		if (pulse->rows[row].tickets[LONGEST] == 0)
			continue;
		if (rate > before * MOVED_RATIO || before > rate * MOVED_RATIO)
			return true;
		moved += fabs(rate - before);
		total += rate;
	}
	return moved > MOVED_SHARE * total;
}

void
mark_rates(Pulse *pulse)
{
	for (int row = 0; row < pulse->header.rows; row++)
		pulse->rows[row].forecast_rate = arrival_rate(&pulse->rows[row], 0.5);
}
