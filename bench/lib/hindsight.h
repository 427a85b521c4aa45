/*
 * hindsight.h
 *		Runs a scenario under a policy, or under hand-set rules that are tuned on the very same day.
 */
#ifndef MATCHMAKE_HINDSIGHT_H
#define MATCHMAKE_HINDSIGHT_H

#include <nlopt.h>

#include "scenarios.h"

#define SEARCH_EVALUATIONS 30

/* The search makes fewer passes, which delays every candidate alike. */
#define SEARCH_PASS_SECONDS 5

/* Means over players. */
typedef struct Means
{
	double players, cost, wait, predictability;
} Means;

typedef struct Score
{
	Means all;
	Means focus; /* the tickets that arrive in some hours of interest */
} Score;

typedef struct Trial
{
	Scenario scenario;
	double focus_from;
	double focus_to;
	int seeds;
	void (*on_outcome)(void *context, const Outcome *outcome);
	void *context;
} Trial;

static inline void
add_period(Means *means, const Period *period)
{
	means->players += period->players;

	double share = period->players / Max(means->players, 1);

	means->cost += share * (period->cost - means->cost);
	means->wait += share * (period->wait - means->wait);
	means->predictability += share * (period->metrics.predictability - means->predictability);
}

static inline Score
run_trial(const Trial *trial, PolicyKind policy, double pass_seconds)
{
	Scenario scenario = trial->scenario;
	Score score = {0};

	for (int seed = 1; seed <= trial->seeds; seed++)
	{
		Simulation simulation = plan_day(&scenario, policy, seed);
		Summary summary;

		simulation.pass_seconds = pass_seconds;
		simulation.on_outcome = trial->on_outcome;
		simulation.context = trial->context;
		if (policy == POLICY_RULES)
			simulation.tuner = NULL;
		simulate(test_host, &simulation, &summary);
		add_period(&score.all, &summary.total);
		for (const Period *period = summary.periods; period < summary.periods + summary.count;
			 period++)
			if (period->start >= trial->focus_from * HOUR && period->start < trial->focus_to * HOUR)
				add_period(&score.focus, period);
		test_host_reset();
	}
	return score;
}

/* Limits that start at a value and widen in a straight line; for a static rule, by nothing. */
typedef enum Knob
{
	GAP,
	LATENCY_LIMIT,
	GAP_PER_SECOND,
	LATENCY_PER_SECOND,
	TEAM_GAP, /* as a share of the gap; only where there are parties */
	KNOBS
} Knob;

static inline Score
run_window(Trial trial, const double *knobs, double pass_seconds)
{
	MatchSettings *match = &trial.scenario.match;
	double end = trial.scenario.timeout;
	int points = knobs[GAP_PER_SECOND] > 0 ? 2 : 1;
	CurvePoint gap[] = {{0, knobs[GAP]}, {end, knobs[GAP] + end * knobs[GAP_PER_SECOND]}};
	CurvePoint team[] = {{0, gap[0].y * knobs[TEAM_GAP]}, {end, gap[1].y * knobs[TEAM_GAP]}};
	CurvePoint latency[] = {{0, knobs[LATENCY_LIMIT]},
							{end, knobs[LATENCY_LIMIT] + end * knobs[LATENCY_PER_SECOND]}};

	match->skill_gap = (Curve){points, gap};
	match->max_latency = (Curve){points, latency};
	match->team_gap = (Curve){knobs[TEAM_GAP] > 0 ? points : 0, team};
	return run_trial(&trial, POLICY_RULES, pass_seconds);
}

static inline double
window_cost(unsigned count, const double *logs, double *gradient, void *trial)
{
	double knobs[KNOBS] = {0};

	for (unsigned i = 0; i < count; i++)
		knobs[i] = exp(logs[i]);
	return run_window(*(Trial *) trial, knobs, SEARCH_PASS_SECONDS).all.cost;
}

/* Improves the first knobs on the first seed's day, then scores them on all. */
static inline Score
best_window(const Trial *trial, double *knobs, int count)
{
	Trial search = *trial;
	nlopt_opt optimizer = nlopt_create(NLOPT_LN_BOBYQA, count);
	double logs[KNOBS], cost;

	search.seeds = 1;
	for (int i = 0; i < count; i++)
		logs[i] = log(knobs[i]);
	nlopt_set_min_objective(optimizer, window_cost, &search);
	nlopt_set_initial_step1(optimizer, 0.5);
	nlopt_set_xtol_abs1(optimizer, 0.05);
	nlopt_set_maxeval(optimizer, SEARCH_EVALUATIONS);
	nlopt_optimize(optimizer, logs, &cost);
	nlopt_destroy(optimizer);
	for (int i = 0; i < count; i++)
		knobs[i] = exp(logs[i]);
	search.seeds = trial->seeds;
	return run_window(search, knobs, 1);
}

static inline Score
best_widening(const Trial *trial)
{
	const Scenario *scenario = &trial->scenario;
	double deviation = scenario->traffic.skill_deviation;
	double slope = 0.02 * deviation / scenario->match.weights.predictability;
	double knobs[KNOBS] = {0.3 * deviation, 30, slope, 0.7 / scenario->match.weights.latency};
	bool parties = scenario->traffic.party_sizes.count > 1;

	knobs[TEAM_GAP] = parties ? 0.2 : 0;
	return best_window(trial, knobs, parties ? KNOBS : TEAM_GAP);
}

typedef struct StaticRule
{
	double knobs[KNOBS];
	double cost;
} StaticRule;

/* Narrows the gap until the cost has clearly turned. */
static inline StaticRule
rough_gap(Trial search, double latency_limit)
{
	StaticRule best = {.cost = INFINITY};

	search.seeds = 1;
	for (int step = 0; step < 18; step++)
	{
		StaticRule rule = {{3 * pow(0.82, step), latency_limit}};

		rule.cost = run_window(search, rule.knobs, SEARCH_PASS_SECONDS).all.cost;
		if (rule.cost > 1.03 * best.cost)
			break;
		best = rule.cost < best.cost ? rule : best;
	}
	return best;
}

/*
 * Cost is a staircase in a fixed latency limit, so each step is tried. The minimum is flat, so it
 * is settled on all seeds, around each rule that came near it on the first.
 */
static inline Score
best_static(const Trial *trial)
{
	static const double limits[] = {0, 60, 80, 110, 140, 180};
	Trial search = *trial;
	StaticRule rough[lengthof(limits)];
	double least = INFINITY;
	Score best = {.all.cost = INFINITY};

	for (int i = 0; i < (int) lengthof(limits); i++)
	{
		rough[i] = rough_gap(search, limits[i]);
		least = Min(least, rough[i].cost);
	}
	for (int i = 0; i < (int) lengthof(limits); i++)
		for (int step = -6; step <= 6 && rough[i].cost < 1.015 * least; step++)
		{
			double knobs[KNOBS] = {rough[i].knobs[GAP] * pow(1.035, step), limits[i]};
			Score score = run_window(search, knobs, 1);

			best = score.all.cost < best.all.cost ? score : best;
		}
	return best;
}

/* The rules of the Splitgate post. */
static inline Score
hand_set(Trial trial)
{
	static const CurvePoint gap[] = {{120, 0.5}, {1800, 14.5}};
	static const CurvePoint latency[] = {{240, 40}, {240, 70}, {360, 70}, {1800, 1510}};

	trial.scenario.match.skill_gap = (Curve){lengthof(gap), gap};
	trial.scenario.match.max_latency = (Curve){lengthof(latency), latency};
	return run_trial(&trial, POLICY_RULES, 1);
}

#endif
