/*
 * price.c
 *		Policy "price": a match forms when it costs no more than its players' prices.
 *
 * The price v_i of a player of region and skill i is the cost that they can expect if they go on
 * waiting. With c_ij the cost of i and j meeting, summed over the two, prices solve
 *
 *		sum over j of rate_j * max(0, v_i + v_j - c_ij) = kappa
 *
 * The left side is what waiting gains in a second. For one against one, with kappa the second that
 * it costs, this is Bellman's equation for a ticket that waits alone. Rivals for the same arrivals
 * raise kappa a little, and larger matches raise it more. surplus.c corrects it from the traffic.
 */
#include "core/tune/market.h"

#define MAX_SWEEPS 100
#define SETTLED 0.02 /* the largest step that ends the sweeps, as a share of the price */
#define FIRST_PRICE 20.0

/* All of these were found by simulation; docs/tuning-method.md says how. */
#define KAPPA_PER_SEAT 0.4 /* and for one seat more */

/* Beyond this many seats there is ever less to gain by choosing among players. */
#define LARGE_MATCH 25.0

#define LONE_MARKUP 1.22
#define COMPANY 0.48
#define HESITATION 0.65

/* An overdue ticket's price grows by this share of each second. */
#define AGEING 0.15

/* The cost to a pair of their gap in skill, at the near edge of a bucket and from there across. */
typedef struct PairCosts
{
	float near[DISTANCES];
	float more[DISTANCES];
	float per_more[DISTANCES];
} PairCosts;

static void
price_gaps(const Market *market, const Rules *rules, PairCosts *costs)
{
	float weight = 2 * (market->settings->weights.predictability + rules->surcharge);

	for (int i = 0; i < DISTANCES; i++)
	{
		costs->near[i] = weight * market->near_points[i];
		costs->more[i] = weight * market->more_points[i] + 1e-3f;
		costs->per_more[i] = 1 / costs->more[i];
	}
}

static float
latency_cost(const Market *market, int row, int other)
{
	return 2 * market->settings->weights.latency * link_between(market, row, other)->excess;
}

static float
highest(const float *prices)
{
	float most = 0;

	for (int bucket = 0; bucket < SKILL_BUCKETS; bucket++)
		most = Max(most, prices[bucket]);
	return most;
}

typedef struct Solver
{
	const Market *market;
	Rules *rules;
	PairCosts costs;
	float allowed[DISTANCES];
	double kappas[SKILL_BANDS];
	double ceiling;
} Solver;

/* Adds what one region's partners give to the left side, and to its slope in the own price. */
static void
add_gains(const Solver *solver, int row, int other, float *gains, float *slopes)
{
	const Supply *supply = &solver->market->supply[other];
	const float *own_prices = solver->rules->rows[row].prices;
	const float *prices = solver->rules->rows[other].prices;
	float latency = latency_cost(solver->market, row, other);
	float scale = supply->partners * typical_reach(solver->market, row, other);
	float most = highest(own_prices);
	float gain[SKILL_BUCKETS] = {0}, slope[SKILL_BUCKETS] = {0};

	for (int partner = 0; partner < SKILL_BUCKETS; partner++)
	{
		const float *near = seen_from(solver->costs.near, partner);
		const float *more = seen_from(solver->costs.more, partner);
		const float *per_more = seen_from(solver->costs.per_more, partner);
		const float *allowed = seen_from(solver->allowed, partner);
		float offer = prices[partner] - latency;
		float rate = supply->shares[partner];

		if (offer + most <= 0)
			continue;

		/* Cost rises evenly across the partner's bucket, of which the nearest share is worth it. */
		for (int own = 0; own < SKILL_BUCKETS; own++)
		{
			float spare = own_prices[own] + offer - near[own];
			float share = Min(0.5f * (spare + fabsf(spare)) * per_more[own], allowed[own]);

			gain[own] += rate * share * (spare - 0.5f * share * more[own]);
			slope[own] += rate * share;
		}
	}

	/* The prices of one region move together, which doubles the effect of a step. */
	for (int own = 0; own < SKILL_BUCKETS; own++)
	{
		gains[own] += scale * gain[own];
		slopes[own] += scale * slope[own] * (row == other ? 2 : 1);
	}
}

/* One step of Newton's method for each of a region's prices. Returns the largest, as a share. */
static double
step_prices(Solver *solver, int row)
{
	const Market *market = solver->market;
	float *prices = solver->rules->rows[row].prices;
	float gains[SKILL_BUCKETS] = {0}, slopes[SKILL_BUCKETS] = {0};
	double largest = 0;

	for (int other = 0; other < market->rows; other++)
		if (link_between(market, row, other)->reach > 0)
			add_gains(solver, row, other, gains, slopes);
	for (int own = 0; own < SKILL_BUCKETS; own++)
	{
		double price = prices[own];
		double step = (solver->kappas[band_of(own)] - gains[own]) / (slopes[own] + 1e-30);

		prices[own] = clamp(price + clamp(step, -price / 2, price / 2 + 1), 1e-4, solver->ceiling);
		largest = Max(largest, fabs(prices[own] - price) / price);
	}
	return largest;
}

static CoreStatus
solve_prices(const Market *market, Rules *rules, bool thorough)
{
	Host *host = market->tuner->host;
	Solver solver = {.market = market, .rules = rules};
	double kappa = KAPPA_PER_SEAT * (market->seats + 1) * market->party_size *
				   sqrt(Max(market->seats / LARGE_MATCH, 1));

	for (int band = 0; band < SKILL_BANDS; band++)
		solver.kappas[band] = kappa * exp(market->tuner->memory->lessons.surpluses[band].log_kappa);

	/* No price is above the cost of waiting until the ticket expires. */
	solver.ceiling = market->tuner->settings.timeout +
					 MAX_POINTS * (market->settings->weights.predictability + rules->surcharge);
	price_gaps(market, rules, &solver.costs);
	shares_within(market, typical_gap(market), solver.allowed);

	for (int row = 0; row < market->rows; row++)
	{
		RegionRules *region = &rules->rows[row];

		for (int bucket = 0; !region->solved && bucket < SKILL_BUCKETS; bucket++)
			region->prices[bucket] = FIRST_PRICE;
		region->solved = market->supply[row].rate > 0;
	}

	double largest = INFINITY;

	for (int sweep = 0; sweep < MAX_SWEEPS && largest > (thorough ? SETTLED / 2 : SETTLED); sweep++)
	{
		largest = 0;
		for (int row = 0; row < market->rows; row++)
		{
			if (rules->rows[row].solved)
				largest = fmax(largest, step_prices(&solver, row));
			if (host->should_stop(host))
				return CORE_STOPPED;
		}
	}
	return CORE_OK;
}

/* The rules may be older than the market, and on another grid. */
static void
read_prices(const Market *market, const Rules *rules, int row, float *prices)
{
	if (rules->grid.low == market->grid.low && rules->grid.width == market->grid.width)
		memcpy(prices, rules->rows[row].prices, sizeof(float) * SKILL_BUCKETS);
	else
		for (int bucket = 0; bucket < SKILL_BUCKETS; bucket++)
			prices[bucket] =
				between_buckets(rules->rows[row].prices,
								grid_place(rules->grid, grid_skill(market->grid, bucket + 0.5)));
}

static bool
price_accepts(const Market *market, const Rules *rules, int row, int other, Acceptance shares)
{
	float own_prices[SKILL_BUCKETS], prices[SKILL_BUCKETS];
	float latency = latency_cost(market, row, other);
	PairCosts costs;

	read_prices(market, rules, row, own_prices);
	read_prices(market, rules, other, prices);
	if (highest(own_prices) + highest(prices) <= latency)
		return false;
	price_gaps(market, rules, &costs);
	for (int partner = 0; partner < SKILL_BUCKETS; partner++)
	{
		const float *near = seen_from(costs.near, partner);
		const float *per_more = seen_from(costs.per_more, partner);

		for (int own = 0; own < SKILL_BUCKETS; own++)
		{
			float spare = own_prices[own] + prices[partner] - latency - near[own];

			shares[partner][own] = 0.5f * (spare + fabsf(spare)) * per_more[own];
		}
	}
	return true;
}

/*
 * A group lends its spare prices to a member whom no single partner would take. The slopes are what
 * the corrections settle at in simulation, so that a young tuner starts near them.
 */
static void
price_groups(const Market *market, const Rules *rules, int row, double *factors)
{
	double crowd = 1 - 2.0 / Max(market->seats, 2);

	factors[WAIT] = 0.9 - 0.5 * crowd;
	factors[PREDICTABILITY] = 1 + 0.5 * crowd;
	factors[LATENCY] = 1 + 1.5 * crowd;
}

/*
 * Two prices together grow as the root of what the pair's gap costs, and the partner's stays as it
 * is. Caring much for latency adds little: matches then go to that player's region.
 */
static double
own_weights_factor(const Tuner *tuner, Weights own)
{
	const Weights *usual = &tuner->settings.match->weights;
	const Outlook *overall = &tuner->forecast->head.overall;
	double least = 0.1 * overall->wait + 1e-6;

	own.latency = Min(own.latency, 2 * usual->latency);

	double dearer = (least + weighted_cost(&own, &overall->metrics)) /
					(least + weighted_cost(usual, &overall->metrics));

	return 2 * sqrt((1 + dearer) / 2) - 1;
}

static double
ticket_price(const Policy *policy, const Ticket *ticket)
{
	const Tuner *tuner = tuner_of(policy);
	const RegionRules *region = &tuner->rules->rows[row_of(ticket->home)];
	double skill = mean_skill(ticket);

	if (!region->solved)
		return MAX_SECONDS;

	double price = between_buckets(region->prices, grid_place(tuner->rules->grid, skill));

	if (ticket->kind_key != 0)
		price *= thinness(&tuner->forecast->head, ticket->kind_key);
	if (ticket->weights != NULL)
		price *= own_weights_factor(tuner, *ticket->weights);
	return clamp(price + AGEING * overdue(tuner, ticket, skill), 0, MAX_SECONDS);
}

static Policy
price_policy(const Tuner *tuner)
{
	return (Policy){.price = ticket_price,
					.lone_markup = LONE_MARKUP,
					.company = COMPANY,
					.hesitation = HESITATION};
}

const PolicyMethods price_methods = {solve_prices, price_accepts, price_groups, price_policy};
