/*
 * truematch.c
 *		Policy "truematch": two tickets may meet when their percentiles are within a gap.
 *
 * There is one gap for each pair of regions; the talk's scale is its inverse. NLopt searches a gap
 * within each region, and two numbers that narrow it between regions as their latency grows.
 *
 * A match needs every pair to be allowed, so a group drawn from a set A of regions has the least
 * gap g_A within it. With m(g) the share of players within g, e the other tickets in a match, and
 * K_A the chance that e arrivals cover A, a player finds partners at the rate
 *
 *		M = (rate of all) * (sum over A of K_A * m(g_A)^e)^(1/e)
 *
 * Only sets of a region's nearest neighbours are summed, so the work is linear in the regions.
 */
#include "core/tune/market.h"

#include <nlopt.h>

#include "port/pg_bitutils.h"

#define NEIGHBOURS 5
#define SETS (1 << NEIGHBOURS)
#define LEAST_LOG_GAP (-9.0)
#define GAP_STEPS 24

/* The numbers searched are these two, and then the log of each region's gap. */
enum
{
	CROSS_SHARE,   /* of the mean of two regions' gaps that is left between them at no latency */
	CROSS_FALLOFF, /* the log of how fast that falls with latency */
	FIRST_GAP
};

#define WAIT_FACTOR 1.0
#define CROSS_POWER 2.0

/* A team may be as uneven as this share of the mean wait is worth. */
#define TEAM_LIMIT_WAITS 0.8
#define LEAST_TEAM_LIMIT 2.0

/* A region, its nearest neighbours, and each set of those that it may play with. */
typedef struct Neighbourhood
{
	int count;
	int rows[NEIGHBOURS];
	double rates[NEIGHBOURS];
	double rate; /* its own and theirs */
	double chance[SETS];
	double latency[SETS];
} Neighbourhood;

/* What a gap gives, by steps of its log, under the hand-set rules. */
typedef struct GapTable
{
	double log_share[GAP_STEPS + 1];
	double points[GAP_STEPS + 1];
} GapTable;

typedef struct Expectation
{
	double partners;
	double points;
	double latency;
} Expectation;

static int
other_tickets(const Market *market)
{
	return Max((int) rint(market->seats / market->party_size) - 1, 1);
}

static void
choose_neighbours(const Market *market, int row, Neighbourhood *near)
{
	double distances[NEIGHBOURS];

	near->count = 0;
	for (int other = 0; other < market->rows; other++)
	{
		double rate = market->supply[other].partners * typical_reach(market, row, other);
		double distance = (link_between(market, row, other)->excess + 10) / pow(rate + 1e-30, 0.25);

		if (other == row || rate == 0 ||
			(near->count == NEIGHBOURS && distance >= distances[NEIGHBOURS - 1]))
			continue;

		int at = near->count < NEIGHBOURS ? near->count++ : NEIGHBOURS - 1;

		for (; at > 0 && distances[at - 1] > distance; at--)
		{
			distances[at] = distances[at - 1];
			near->rows[at] = near->rows[at - 1];
			near->rates[at] = near->rates[at - 1];
		}
		distances[at] = distance;
		near->rows[at] = other;
		near->rates[at] = rate;
	}
}

/* The mean latency at the best host for a typical group of this set; infinite if there is none. */
static double
set_latency(const Market *market, int row, const Neighbourhood *near, int set, double rate)
{
	double tickets = other_tickets(market) + 1;
	double free_seats = Max(tickets - 1 - pg_popcount32(set), 0);
	double least = INFINITY;

	for (int host = 0; host < market->rows; host++)
	{
		double sum = 0;

		for (int i = -1; i < near->count; i++)
		{
			const Link *route =
				&market->routes[(i < 0 ? row : near->rows[i]) * market->rows + host];
			double seats =
				1 + free_seats * (i < 0 ? market->supply[row].partners : near->rates[i]) / rate;

			if (i < 0 || (set >> i & 1))
				sum += route->reach > 0 ? seats * route->excess : INFINITY;
		}
		least = Min(least, sum / tickets);
	}
	return least;
}

static void
survey_neighbourhood(const Market *market, int row, Neighbourhood *near)
{
	double rates[SETS] = {market->supply[row].partners};

	choose_neighbours(market, row, near);

	int sets = 1 << near->count;

	for (int set = 1; set < sets; set++)
		rates[set] = rates[set & (set - 1)] + near->rates[pg_rightmost_one_pos32(set)];
	near->rate = rates[sets - 1];

	/* From the chance to lie within each set to the chance to cover it, by inclusion and exclusion.
	 */
	for (int set = 0; set < sets; set++)
		near->chance[set] = pow(rates[set] / near->rate, other_tickets(market));
	for (int i = 0; i < near->count; i++)
		for (int set = 0; set < sets; set++)
			if (set >> i & 1)
				near->chance[set] -= near->chance[set ^ (1 << i)];

	for (int set = 0; set < sets; set++)
	{
		bool possible = near->chance[set] > 0 && pg_popcount32(set) <= other_tickets(market);

		near->latency[set] = possible ? set_latency(market, row, near, set, rates[set]) : INFINITY;
		if (isinf(near->latency[set]))
			near->chance[set] = near->latency[set] = 0;
	}
}

static double
percentile_at(const float *percentiles, double place)
{
	int bucket = (int) place;

	return percentiles[bucket] + (place - bucket) * (percentiles[bucket + 1] - percentiles[bucket]);
}

/* Reads between values that stand at 0, 1, ... last. */
static double
between_values(const double *values, int last, double at)
{
	at = clamp(at, 0, last - 1e-9);

	int below = (int) at;

	return values[below] + (at - below) * (values[below + 1] - values[below]);
}

/* Pairs of players at evenly spaced percentiles give the mean points at each distance apart. */
static void
tabulate_gaps(const Market *market, GapTable *table)
{
	enum
	{
		PLAYERS = 64
	};
	PointsScale scale = points_scale(market->tuner->settings.beta);
	double limit = typical_gap(market);
	double skills[PLAYERS], allowed[PLAYERS + 1] = {0}, points[PLAYERS + 1] = {0};

	for (int i = 0, bucket = 0; i < PLAYERS; i++)
	{
		const float *edges = market->percentiles;
		double percentile = (i + 0.5) / PLAYERS;

		while (bucket < SKILL_BUCKETS - 1 && edges[bucket + 1] <= percentile)
			bucket++;
		skills[i] = market->grid.width *
					(bucket + (percentile - edges[bucket]) / (edges[bucket + 1] - edges[bucket]));
	}

	/* Sums over all pairs up to each distance, by the trapezoid rule. */
	double last_allowed = 1, last_points = 0;

	for (int apart = 1; apart <= PLAYERS; apart++)
	{
		double now_allowed = 0, now_points = 0;

		for (int i = apart; i < PLAYERS; i++)
			if (skills[i] - skills[i - apart] <= limit)
			{
				now_allowed += 1.0 / PLAYERS;
				now_points += quick_points(scale, skills[i] - skills[i - apart]) / PLAYERS;
			}
		allowed[apart] = allowed[apart - 1] + (last_allowed + now_allowed) / PLAYERS;
		points[apart] = points[apart - 1] + (last_points + now_points) / PLAYERS;
		last_allowed = now_allowed;
		last_points = now_points;
	}

	/* Within a group, pairs are nearer than the gap allows. */
	double tickets = other_tickets(market) + 1;
	double inner = 2 * (tickets + 1) / (3 * tickets);

	for (int step = 0; step <= GAP_STEPS; step++)
	{
		double apart = PLAYERS * exp(LEAST_LOG_GAP * (1 - (double) step / GAP_STEPS));
		double within = Max(apart * inner, 1);

		table->log_share[step] = log(between_values(allowed, PLAYERS, apart));
		table->points[step] = between_values(points, PLAYERS, within) /
							  between_values(allowed, PLAYERS, within) * (apart * inner / within);
	}
}

static double
read_table(const double *values, double log_gap)
{
	return between_values(values, GAP_STEPS, GAP_STEPS * (1 - log_gap / LEAST_LOG_GAP));
}

/* Log_gaps has a value for each pair of rows. */
static Expectation
expect(const Market *market, const GapTable *table, const Neighbourhood *near,
	   const float *log_gaps, int row)
{
	double others = other_tickets(market);
	double least[SETS] = {log_gaps[row * market->rows + row]};
	double own_share = read_table(table->log_share, least[0]);
	double total = 1e-300;
	Expectation sum = {0};

	for (int set = 0; set < 1 << near->count; set++)
	{
		if (set > 0)
		{
			int rest = set & (set - 1);
			const float *gaps = &log_gaps[near->rows[pg_rightmost_one_pos32(set)] * market->rows];

			least[set] = Min(least[rest], gaps[row]);
			for (; rest != 0; rest &= rest - 1)
				least[set] = Min(least[set], gaps[near->rows[pg_rightmost_one_pos32(rest)]]);
		}
		if (near->chance[set] == 0 || (set > 0 && least[set] < LEAST_LOG_GAP))
			continue;

		double term = near->chance[set] *
					  exp(others * (read_table(table->log_share, least[set]) - own_share));

		total += term;
		sum.points += term * read_table(table->points, least[set]);
		sum.latency += term * near->latency[set];
	}
	return (Expectation){Max(near->rate * pow(total, 1 / others), market->supply[row].partners) *
							 exp(own_share),
						 sum.points / total, sum.latency / total};
}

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
	double gap_per_latency;
	double wait; /* the mean, at the last point tried */
	nlopt_opt optimizer;
} Problem;

/* A gap between regions is never wider than either's own, or the optimizer would exploit the model.
 */
static void
spread_gaps(Problem *problem, const double *x)
{
	const Market *market = problem->market;
	double falloff = problem->gap_per_latency * exp(x[CROSS_FALLOFF]);
	double gaps[row_of(MAX_REGIONS)];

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

			double excess = link_between(market, row, other)->excess;
			double narrower = Min(gaps[row], gaps[other]);
			double spare =
				x[CROSS_SHARE] * (gaps[row] + gaps[other]) / 2 / (falloff * excess + 1e-12);

			problem->log_gaps[row * market->rows + other] =
				problem->log_gaps[other * market->rows + row] =
					log(narrower) - log1p(pow(spare, -CROSS_POWER));
		}
	}
}

static double
objective(unsigned count, const double *x, double *gradient, void *data)
{
	Problem *problem = data;
	const Market *market = problem->market;
	const Line *lines = market->tuner->memory->lessons.lines;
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
			expect(market, &problem->table, &problem->near[row], problem->log_gaps, row);
		double share = market->supply[row].rate / market->rate;
		double wait = problem->wait_scale / expected.partners;

		/* Waits level off softly, so that a hopeless start still has a slope. */
		wait /= 1 + wait / (4 * market->tuner->settings.timeout);
		problem->wait += share * wait;
		cost +=
			share * (wait + problem->point_cost * expected.points +
					 market->settings->weights.latency * lines[LATENCY].scale * expected.latency);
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
		lower[i] = i == CROSS_SHARE ? 0.2 : i == CROSS_FALLOFF ? -4 : LEAST_LOG_GAP;
		upper[i] = i == CROSS_SHARE ? 3 : i == CROSS_FALLOFF ? 4 : 0;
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
						 .wait_scale = WAIT_FACTOR * lines[WAIT].scale * market->arrivals_needed};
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
	double fresh[FIRST_GAP + row_of(MAX_REGIONS)] = {1, 0};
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

/* The formula over sets, against the same one over pairs. */
static void
gap_groups(const Market *market, const Rules *rules, int row, double *factors)
{
	Host *host = market->tuner->host;
	float *log_gaps = host_array(host, float, market->rows * market->rows);
	Expectation pairs = {1e-30, 1e-30, 1e-30};
	Neighbourhood near;
	GapTable table;

	tabulate_gaps(market, &table);
	survey_neighbourhood(market, row, &near);
	for (int i = -1; i < near.count; i++)
		for (int j = -1; j < near.count; j++)
		{
			int a = i < 0 ? row : near.rows[i], b = j < 0 ? row : near.rows[j];

			log_gaps[a * market->rows + b] = logf(gaps_from(rules, a)[b] + 1e-30f);
		}
	for (int other = 0; other < market->rows; other++)
	{
		double log_gap = log(gaps_from(rules, row)[other] + 1e-30);
		double rate = market->supply[other].partners * typical_reach(market, row, other) *
					  exp(read_table(table.log_share, log_gap));

		pairs.partners += rate;
		pairs.latency += rate * link_between(market, row, other)->excess;
	}

	Expectation sets = expect(market, &table, &near, log_gaps, row);
	double tickets = other_tickets(market) + 1;

	factors[WAIT] = clamp(pairs.partners / sets.partners, 0.1, 100);
	factors[PREDICTABILITY] = 2 * (tickets + 1) / (3 * tickets);
	factors[LATENCY] = clamp(sets.latency * pairs.partners / pairs.latency, 0, 10);
	host->release(host, log_gaps);
}

static double
ticket_percentile(const Policy *policy, const Ticket *ticket)
{
	const Rules *rules = tuner_of(policy)->rules;

	return percentile_at(rules->percentiles, grid_place(rules->grid, mean_skill(ticket)));
}

/* How many times wider than the region's gap this ticket would have it. */
static double
own_leeway(const Tuner *tuner, const Ticket *ticket, bool abroad)
{
	const Weights *usual = &tuner->settings.match->weights;
	const Weights *own = ticket->weights;
	double leeway = sqrt((usual->predictability + 0.01) / (own->predictability + 0.01));

	return abroad ? leeway * (usual->latency + 0.01) / (own->latency + 0.01) : leeway;
}

static bool
within_gap(const Policy *policy, const Ticket *a, double percentile_a, const Ticket *b,
		   double percentile_b)
{
	const Tuner *tuner = tuner_of(policy);
	const Rules *rules = tuner->rules;
	double gap = gaps_from(rules, row_of(a->home))[row_of(b->home)];

	if (!rules->rows[row_of(a->home)].solved || !rules->rows[row_of(b->home)].solved)
		return true;
	if (a->kind_key != 0)
		gap *= thinness(&tuner->forecast->head, a->kind_key);
	if (a->weights != NULL || b->weights != NULL)
		gap *= fmin(a->weights != NULL ? own_leeway(tuner, a, a->home != b->home) : 1,
					b->weights != NULL ? own_leeway(tuner, b, a->home != b->home) : 1);
	return fabs(percentile_a - percentile_b) <= gap;
}

const PolicyMethods truematch_methods = {
	solve_gaps,
	gap_accepts,
	gap_groups,
	{.position = ticket_percentile, .allows_pair = within_gap}};
