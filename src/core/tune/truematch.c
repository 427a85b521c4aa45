/*
 * truematch.c
 *		Policy "truematch": two tickets may meet when their percentiles are within a gap.
 *
 * There is one gap for each pair of regions; the talk's scale is its inverse. NLopt searches a gap
 * within each region, and two numbers that narrow it between regions as their latency grows.
 */
#include "core/tune/gap_model.h"

#include <nlopt.h>

/* The numbers searched are these two, and then the log of each region's gap. */
enum
{
	CROSS_SHARE,   /* how much the wider of two regions' gaps has to say about crossing */
	CROSS_FALLOFF, /* the log of how fast the gap between them closes with latency */
	FIRST_GAP
};

/*
 * The model flatters groups: the slope of each cost is steeper than the learned scale of its mean.
 * That holds most for travel where it is dear and so rare. These were found by simulation.
 */
#define GROUP_WAIT_FACTOR 1.1
#define CHEAP_TRAVEL_FACTOR 0.7
#define DEAR_TRAVEL_FACTOR 2.0

/* A team may be as uneven as this share of the mean wait is worth. */
#define TEAM_LIMIT_WAITS 0.8
#define LEAST_TEAM_LIMIT 2.0

typedef struct Problem
{
	const Market *market;
	GapTable table;
	Neighbourhood *near;
	int count; /* of the numbers searched */
	int *slot; /* for each row, the place of its gap among them */
	float *log_gaps;
	double wait_scale;
	double point_cost;
	double latency_cost;
	double gap_per_latency;
	double wait; /* the mean, at the last point tried */
	nlopt_opt optimizer;
} Problem;

/*
 * The gap between two regions, given their own and the gap that their latency is as bad as. It is
 * never the wider, or the optimizer would exploit the model.
 */
static double
gap_between(double one, double other, double share, double latency)
{
	double narrower = Min(one, other);
	double ratio = latency / (narrower + share * fabs(one - other) + 1e-12);

	return narrower / (1 + ratio * ratio * ratio);
}

static void
spread_gaps(Problem *problem, const double *x)
{
	const Market *market = problem->market;
	double falloff = problem->gap_per_latency * exp(x[CROSS_FALLOFF]);
	double gaps[row_of(MAX_REGIONS)] = {0};

	for (int row = 0; row < market->rows; row++)
	{
		if (market->supply[row].rate == 0)
			continue;
		gaps[row] = exp(x[problem->slot[row]]);
		problem->log_gaps[row * market->rows + row] = x[problem->slot[row]];
		for (int other = 0; other < row; other++)
		{
			if (market->supply[other].rate == 0)
				continue;

			double gap = gap_between(gaps[row], gaps[other], x[CROSS_SHARE],
									 falloff * link_between(market, row, other)->excess);

			problem->log_gaps[row * market->rows + other] =
				problem->log_gaps[other * market->rows + row] = log(gap + 1e-30);
		}
	}
}

static double
objective(unsigned count, const double *x, double *gradient, void *data)
{
	Problem *problem = data;
	const Market *market = problem->market;
	Host *host = market->tuner->host;
	double cost = 0;

	if (problem->optimizer != NULL && host->should_stop(host))
		nlopt_force_stop(problem->optimizer);
	spread_gaps(problem, x);
	problem->wait = 0;
	for (int row = 0; row < market->rows; row++)
	{
		if (market->supply[row].rate == 0)
			continue;

		Expectation expected =
			expect_of_gaps(market, &problem->table, &problem->near[row], problem->log_gaps, row);
		double share = market->supply[row].rate / market->rate;
		double wait = problem->wait_scale / expected.partners;

		/* Waits level off softly, so that a hopeless start still has a slope. */
		wait /= 1 + wait / (4 * market->tuner->settings.timeout);
		problem->wait += share * wait;
		cost += share * (wait + problem->point_cost * expected.points +
						 problem->latency_cost * expected.latency);
	}
	return cost;
}

/* Improves x, and returns its cost. Whatever NLopt reports, x is no worse than it was. */
static double
minimise(Problem *problem, double *x, int evaluations, double step, bool *stopped)
{
	double lower[FIRST_GAP + row_of(MAX_REGIONS)], upper[lengthof(lower)], tried[lengthof(lower)];
	double cost = objective(problem->count, x, NULL, problem), found = INFINITY;

	for (int i = 0; i < problem->count; i++)
	{
		lower[i] = i == CROSS_SHARE ? 0 : i == CROSS_FALLOFF ? -2 : LEAST_LOG_GAP;
		upper[i] = i == CROSS_SHARE ? 1.5 : i == CROSS_FALLOFF ? 2 : 0;
		tried[i] = clamp(x[i], lower[i], upper[i]);
	}

	nlopt_opt optimizer = problem->optimizer = nlopt_create(NLOPT_LN_BOBYQA, problem->count);

	nlopt_set_min_objective(optimizer, objective, problem);
	nlopt_set_lower_bounds(optimizer, lower);
	nlopt_set_upper_bounds(optimizer, upper);
	nlopt_set_initial_step1(optimizer, step);
	nlopt_set_xtol_abs1(optimizer, 0.02);
	nlopt_set_maxeval(optimizer, evaluations);
	*stopped |= nlopt_optimize(optimizer, tried, &found) == NLOPT_FORCED_STOP;
	nlopt_destroy(optimizer);
	problem->optimizer = NULL;

	if (found < cost)
		memcpy(x, tried, sizeof(double) * problem->count);
	return fmin(found, cost);
}

/* By what the way to the nearest other region costs, beside the usual cost. */
static double
group_travel_factor(const Problem *problem)
{
	const Market *market = problem->market;
	double cost = 0;

	for (int row = 0; row < market->rows; row++)
		if (problem->near[row].count > 0)
			cost += 2 * market->settings->weights.latency * market->supply[row].rate /
					market->rate * link_between(market, row, problem->near[row].rows[0])->excess;

	double share = cost / (cost + market->tuner->forecast->head.overall.cost + 1e-9);

	return CHEAP_TRAVEL_FACTOR + DEAR_TRAVEL_FACTOR * share * share;
}

static void
pose_problem(const Market *market, const Rules *rules, Problem *problem)
{
	Host *host = market->tuner->host;
	const Weights *weights = &market->settings->weights;
	const Line *lines = market->tuner->memory->lessons.lines;
	const Metrics *last = &market->tuner->forecast->head.overall.metrics;
	double team_share = last->team_balance / (last->predictability + 0.1);

	*problem = (Problem){.market = market,
						 .near = host_array(host, Neighbourhood, market->rows),
						 .count = FIRST_GAP,
						 .slot = host_array(host, int, market->rows),
						 .log_gaps = host_array(host, float, market->rows * market->rows),
						 .wait_scale = (market->seats > 2 ? GROUP_WAIT_FACTOR : 1) *
									   lines[WAIT].scale * market->arrivals_needed};
	problem->point_cost =
		lines[PREDICTABILITY].scale *
		(weights->predictability + rules->surcharge + weights->team_balance * team_share);
	problem->gap_per_latency = weights->latency / (100 * problem->point_cost + 1e-6);
	tabulate_gaps(market, &problem->table);
	for (int row = 0; row < market->rows; row++)
		if (market->supply[row].rate > 0)
		{
			problem->slot[row] = problem->count++;
			survey_neighbourhood(market, row, &problem->near[row]);
		}
	problem->latency_cost = weights->latency * clamp(lines[LATENCY].scale, 0.5, 3) *
							(market->seats > 2 ? group_travel_factor(problem) : 1);
}

static void
keep_solution(Problem *problem, const double *x, Rules *rules)
{
	const Market *market = problem->market;
	double team_weight = market->settings->weights.team_balance;

	objective(problem->count, x, NULL, problem);
	rules->crossing[0] = x[CROSS_SHARE];
	rules->crossing[1] = x[CROSS_FALLOFF];
	rules->team_balance_limit =
		team_weight > 0 ? LEAST_TEAM_LIMIT + TEAM_LIMIT_WAITS * problem->wait / team_weight
						: INFINITY;
	for (int row = 0; row < market->rows; row++)
	{
		rules->rows[row].solved = market->supply[row].rate > 0;
		for (int other = 0; other < market->rows; other++)
			gaps_from(rules, row)[other] = expf(problem->log_gaps[row * market->rows + other]);
	}
}

/* A start from the last solution alone can stick, so a thorough search also starts afresh. */
static CoreStatus
solve_gaps(const Market *market, Rules *rules, bool thorough)
{
	Host *host = market->tuner->host;
	double fresh[FIRST_GAP + row_of(MAX_REGIONS)] = {0.5, 0};
	double last[lengthof(fresh)] = {rules->crossing[0], rules->crossing[1]};
	bool stopped = false, known = true;
	Problem problem;

	pose_problem(market, rules, &problem);
	for (int row = 0; row < market->rows; row++)
		if (market->supply[row].rate > 0)
		{
			double alone = problem.wait_scale /
						   (100 * problem.point_cost * market->supply[row].partners + 1e-30);

			fresh[problem.slot[row]] = clamp(0.5 * log(alone), LEAST_LOG_GAP, 0);
			last[problem.slot[row]] = clamp(log(gaps_from(rules, row)[row]), LEAST_LOG_GAP, 0);
			known &= rules->rows[row].solved;
		}

	int evaluations = (thorough ? 10 : 5) * problem.count + 20;
	double last_cost = known ? minimise(&problem, last, evaluations, 0.2, &stopped) : INFINITY;
	double fresh_cost = objective(problem.count, fresh, NULL, &problem);

	if (thorough || fresh_cost < last_cost)
		fresh_cost = minimise(&problem, fresh, evaluations, 0.5, &stopped);
	keep_solution(&problem, last_cost < fresh_cost ? last : fresh, rules);
	host->release(host, problem.near);
	host->release(host, problem.slot);
	host->release(host, problem.log_gaps);
	return stopped ? CORE_STOPPED : CORE_OK;
}

static double
percentile_at(const float *percentiles, double place)
{
	int bucket = (int) place;

	return percentiles[bucket] + (place - bucket) * (percentiles[bucket + 1] - percentiles[bucket]);
}

static bool
gap_accepts(const Market *market, const Rules *rules, int row, int other, Acceptance shares)
{
	float gap = gaps_from(rules, row)[other];
	float edges[SKILL_BUCKETS + 1], middles[SKILL_BUCKETS];

	for (int edge = 0; edge <= SKILL_BUCKETS; edge++)
		edges[edge] = percentile_at(rules->percentiles,
									grid_place(rules->grid, grid_skill(market->grid, edge)));
	for (int own = 0; own < SKILL_BUCKETS; own++)
		middles[own] = (edges[own] + edges[own + 1]) / 2;
	for (int partner = 0; partner < SKILL_BUCKETS; partner++)
	{
		float low = edges[partner] - 1e-7f, high = edges[partner + 1] + 1e-7f;
		float per_width = 1 / (high - low);

		for (int own = 0; own < SKILL_BUCKETS; own++)
		{
			float overlap = Min(middles[own] + gap, high) - Max(middles[own] - gap, low);

			shares[partner][own] = 0.5f * (overlap + fabsf(overlap)) * per_width;
		}
	}
	return true;
}

/* NAN for a region that has no gaps yet, whose tickets may meet anybody. */
static double
ticket_percentile(const Policy *policy, const Ticket *ticket)
{
	const Rules *rules = tuner_of(policy)->rules;

	if (!rules->rows[row_of(ticket->home)].solved)
		return NAN;
	return percentile_at(rules->percentiles, grid_place(rules->grid, mean_skill(ticket)));
}

/*
 * The gap as one ticket would have it: a rare kind, or little care for predictability, widens it.
 */
static double
own_gap(const Tuner *tuner, const Ticket *ticket, int row, int other)
{
	const Rules *rules = tuner->rules;
	const Weights *usual = &tuner->settings.match->weights;
	const Weights *own = ticket->weights != NULL ? ticket->weights : usual;
	double thin = thinness(&tuner->forecast->head, ticket->kind_key);

	if (own == usual && thin < TYPICAL_THINNESS)
		return gaps_from(rules, row)[other] * thin;

	/* What was solved for crossing holds for other tickets, so this starts from the weights. */
	double point_cost = own->predictability + rules->surcharge + 0.01;
	double widening = thin * sqrt((usual->predictability + rules->surcharge + 0.01) / point_cost);
	double excess = (routes_from(tuner->memory, row)[other].excess +
					 routes_from(tuner->memory, other)[row].excess) /
					4;

	return gap_between(widening * gaps_from(rules, row)[row],
					   widening * gaps_from(rules, other)[other], 0.5,
					   row == other ? 0 : own->latency * excess / (100 * point_cost));
}

static bool
within_gap(const Policy *policy, const Ticket *a, double percentile_a, const Ticket *b,
		   double percentile_b)
{
	const Tuner *tuner = tuner_of(policy);
	int row = row_of(a->home), other = row_of(b->home);
	double gap = gaps_from(tuner->rules, row)[other];

	if (unlikely(a->weights != NULL || b->weights != NULL))
		gap = fmin(own_gap(tuner, a, row, other), own_gap(tuner, b, row, other));
	else if (unlikely(a->kind_key != 0))
		gap = own_gap(tuner, a, row, other);
	return !(fabs(percentile_a - percentile_b) > gap);
}

static Policy
gap_policy(const Tuner *tuner)
{
	return (Policy){.position = ticket_percentile, .allows_pair = within_gap};
}

const PolicyMethods truematch_methods = {solve_gaps, gap_accepts, weigh_gap_groups, gap_policy};
