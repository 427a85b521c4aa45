/*
 * surplus.c
 *		Learns kappa, the one number of policy "price" that its equation cannot give.
 *
 * Prices are right when waiting pays for itself. What it earns is the surplus of the match that
 * ends it: the prices less the cost. In a duel that should be one second for each second waited,
 * which is Bellman's equation as it is measured. A larger match shares it among all who waited.
 *
 * Whatever the equation leaves out, such as team balance or a rule, shows as too little surplus.
 * Kappa then rises for that band of skill, and its tickets settle sooner. It may fall only a
 * little, since a queue with nothing to wait for shows a surplus at any price.
 */
#include "core/tune/state.h"

#define LEAST_LOG_KAPPA (-0.1)
#define MOST_LOG_KAPPA 3.0

#define STEP 0.7			/* of the shortfall, at each solution */
#define PRIOR_MATCHES 60.0	/* a step is half taken on so many */
#define OTHER_BANDS 0.15	/* the weight of their tickets in a band's step */
#define MOST_MEAN_WAITS 8.0 /* that one ticket counts for */

/* For each second waited. The best kappa gave this in simulated matches of 2 to 16 players. */
static double
right_surplus(int seats)
{
	return 0.9 / Max(seats - 1, 1) + 0.02;
}

/* The newest ticket brought the match about, and the others share what they waited for. */
SurplusShare
share_surplus(const Pool *pool, const Match *match)
{
	int newest = 0, players = 0;

	for (int i = 0; i < match->count; i++)
	{
		newest = Max(newest, match->placements[i].ticket);
		players += pool->tickets[match->placements[i].ticket].size;
	}
	players -= pool->tickets[newest].size;
	return (SurplusShare){newest, match->surplus > 0 && players > 0 ? match->surplus / players : 0};
}

/* Both sums are in mean waits, so that quiet hours do not outweigh busy ones. */
void
learn_surplus(Tuner *tuner, const Note *note, int band, double mean_wait)
{
	/* Only prices that are in force, and solved again and again, can answer a step. */
	if (tuner->settings.policy != POLICY_PRICE || tuner->settings.mode != TUNING_LIVE)
		return;

	Surplus *surplus = &tuner->memory->lessons.surpluses[band];
	double earned = note->surplus / right_surplus(match_size(tuner->settings.match));

	surplus->waited += note->size * clamp(note->actual[WAIT] / (mean_wait + 1), 0, MOST_MEAN_WAITS);
	surplus->earned += note->size * clamp(earned / (mean_wait + 1), 0, MOST_MEAN_WAITS);
}

void
review_surpluses(Surplus *surpluses, int seats)
{
	Surplus all = {0};

	for (const Surplus *band = surpluses; band < surpluses + SKILL_BANDS; band++)
	{
		all.waited += band->waited;
		all.earned += band->earned;
	}
	for (Surplus *band = surpluses; band < surpluses + SKILL_BANDS; band++)
	{
		double waited = band->waited + OTHER_BANDS * (all.waited - band->waited);
		double earned = band->earned + OTHER_BANDS * (all.earned - band->earned);
		double step = STEP * (waited - earned) / (Max(waited, earned) + PRIOR_MATCHES * seats);

		*band =
			(Surplus){.log_kappa = clamp(band->log_kappa + step, LEAST_LOG_KAPPA, MOST_LOG_KAPPA)};
	}
}
