/*
 * predictor.c
 *		The metric predictor: what a player of each skill in one region can expect, uncorrected.
 *
 * Let M be the rate of the players whom both the policy and the hand-set rules let a player meet.
 * The wait ends at the rate M / arrivals_needed, and the other metrics are means over those
 * players. Where the rules change with waiting, M is followed through steps of time.
 */
#include "core/tune/market.h"

#define MAX_STEPS 12
#define FIRST_STEP 2.0

/* A team's points are about this share of its players' own, over the team's size less one. */
#define TEAM_SHARE 0.3

/* Balancing the teams leaves this little of a strong player's edge. */
#define TEAM_EDGE 0.01

typedef struct Step
{
	double start;
	double seconds;
	float allowed[DISTANCES];

	/* Rates of partners by the player's bucket, alone and times each metric. */
	float rate[SKILL_BUCKETS];
	float points[SKILL_BUCKETS];
	float edge[SKILL_BUCKETS];
	float latency[SKILL_BUCKETS];
} Step;

static double
last_change(const Curve *curve)
{
	return curve->count > 1 ? curve->points[curve->count - 1].x : 0;
}

/* Steps that lengthen until the rules stop changing, and then one without end. */
static int
plan_steps(const Market *market, Step *steps)
{
	const MatchSettings *settings = market->settings;
	double end = fmax(fmax(last_change(&settings->skill_gap), last_change(&settings->team_gap)),
					  last_change(&settings->max_latency));
	int count = end > 0 ? MAX_STEPS : 1;
	double start = 0;

	end = fmax(fmin(end, market->tuner->settings.timeout), 2 * FIRST_STEP);
	for (int i = 0; i < count; i++)
	{
		double next =
			i == count - 1 ? INFINITY : FIRST_STEP * pow(end / FIRST_STEP, i / (MAX_STEPS - 2.0));
		double middle = isinf(next) ? end : (start + next) / 2;

		steps[i] = (Step){.start = start, .seconds = next - start};
		shares_within(market, allowed_skill_gap(settings, market->seats, middle), steps[i].allowed);
		start = next;
	}
	return count;
}

static void
add_partners(const Market *market, Step *restrict step, const Acceptance accepted,
			 const float *stronger, int row, int other)
{
	const Link *link = link_between(market, row, other);
	const Supply *supply = &market->supply[other];
	double open =
		isinf(step->seconds) ? 1 : clamp(1 - (link->opens_at - step->start) / step->seconds, 0, 1);
	float rates[SKILL_BUCKETS] = {0}, points[SKILL_BUCKETS] = {0}, edge[SKILL_BUCKETS] = {0};

	for (int partner = 0; open > 0 && partner < SKILL_BUCKETS; partner++)
	{
		const float *allowed = seen_from(step->allowed, partner);
		const float *near = seen_from(market->near_points, partner);
		const float *more = seen_from(market->more_points, partner);
		const float *sign = seen_from(stronger, partner);
		float rate = supply->shares[partner];

		for (int own = 0; own < SKILL_BUCKETS; own++)
		{
			float share = Min(accepted[partner][own], allowed[own]);
			float weighed = rate * share * (near[own] + 0.5f * share * more[own]);

			rates[own] += rate * share;
			points[own] += weighed;
			edge[own] += weighed * sign[own];
		}
	}

	float scale = supply->partners * link->reach * open;

	for (int own = 0; own < SKILL_BUCKETS; own++)
	{
		step->rate[own] += scale * rates[own];
		step->points[own] += scale * points[own];
		step->edge[own] += scale * edge[own];
		step->latency[own] += scale * rates[own] * link->excess;
	}
}

static void
follow_steps(const Market *market, const Step *steps, int count, int own, const double *factors,
			 Profile *raw)
{
	double waiting = 1, wait = 0, points = 0, edge = 0, latency = 0;
	double team_size = (double) market->seats / match_teams(market->settings);

	for (const Step *step = steps; step < steps + count; step++)
	{
		double rate = step->rate[own] + 1e-30;
		double hazard = rate / (market->arrivals_needed * factors[WAIT]);
		double leaving = isinf(step->seconds) ? waiting : -waiting * expm1(-hazard * step->seconds);

		wait += leaving / hazard;
		points += leaving * step->points[own] / rate;
		edge += leaving * step->edge[own] / rate;
		latency += leaving * step->latency[own] / rate;
		waiting -= leaving;
	}
	raw->of[WAIT][own] = clamp(wait, 1e-6, 10 * market->tuner->settings.timeout);
	raw->of[PREDICTABILITY][own] = points *= factors[PREDICTABILITY];
	raw->of[TEAM_BALANCE][own] =
		team_size > 1 ? points * TEAM_SHARE * market->party_size / (team_size - 1) : 0;
	raw->of[LATENCY][own] = latency * factors[LATENCY];
	raw->of[WIN_RATE][own] = edge * factors[PREDICTABILITY] *
							 (team_size > 1 ? TEAM_EDGE : pow(2.0 / market->seats, 0.25));
}

CoreStatus
predict_region(const Market *market, const PolicyMethods *methods, const Rules *rules, int row,
			   Profile *raw)
{
	Step steps[MAX_STEPS];
	int count = plan_steps(market, steps);
	double factors[METRICS] = {[WAIT] = 1, [PREDICTABILITY] = 1, [LATENCY] = 1};
	float stronger[DISTANCES];
	Acceptance accepted;

	for (int i = 0; i < DISTANCES; i++)
		stronger[i] = (i > SKILL_BUCKETS - 1) - (i < SKILL_BUCKETS - 1);
	for (int other = 0; other < market->rows; other++)
	{
		if (link_between(market, row, other)->reach == 0)
			continue;
		if (methods != NULL && rules->rows[row].solved && rules->rows[other].solved)
		{
			if (!methods->accepts(market, rules, row, other, accepted))
				continue;
		}
		else
			for (int partner = 0; partner < SKILL_BUCKETS; partner++)
				for (int own = 0; own < SKILL_BUCKETS; own++)
					accepted[partner][own] = 1;
		for (int i = 0; i < count; i++)
			add_partners(market, &steps[i], accepted, stronger, row, other);
	}

	if (methods != NULL && rules->rows[row].solved)
		methods->account_for_groups(market, rules, row, factors);
	for (int own = 0; own < SKILL_BUCKETS; own++)
		follow_steps(market, steps, count, own, factors, raw);
	return market->tuner->host->should_stop(market->tuner->host) ? CORE_STOPPED : CORE_OK;
}
