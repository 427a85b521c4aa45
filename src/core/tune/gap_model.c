/*
 * gap_model.c
 *		What gaps in percentile give the players of a region, quickly enough to optimise over.
 *
 * A match needs every pair to be allowed, so a group drawn from a set A of regions has the least
 * gap g_A within it. With e the other tickets in a match, m(g)^e the chance that all lie within g,
 * and K_A the chance that e arrivals cover A, a player finds partners at the rate
 *
 *		M = (rate of all) * (sum over A of K_A * m(g_A)^e)^(1/e)
 *
 * Only sets of a region's nearest neighbours are summed, so the work is linear in the regions.
 */
#include "core/tune/gap_model.h"

#include "port/pg_bitutils.h"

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

void
survey_neighbourhood(const Market *market, int row, Neighbourhood *near)
{
	double rates[SETS] = {market->supply[row].partners};

	choose_neighbours(market, row, near);

	int sets = 1 << near->count;

	for (int set = 1; set < sets; set++)
		rates[set] = rates[set & (set - 1)] + near->rates[pg_rightmost_one_pos32(set)];
	near->rate = rates[sets - 1];

	/*
	 * From the chance to lie within each set to the chance to cover it, by inclusion and exclusion.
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

/* Reads between values that stand at 0, 1, ... last. */
static double
between_values(const double *values, int last, double at)
{
	at = clamp(at, 0, last - 1e-9);

	int below = (int) at;

	return values[below] + (at - below) * (values[below + 1] - values[below]);
}

/*
 * All of n percentiles lie within g of each other with the chance g^(n-1) * (n - (n-1) g). This is
 * that chance for each ticket that joins the first, over a pair's.
 */
static double
group_handicap(double gap, double tickets)
{
	gap = Min(gap, 1);
	return pow(tickets - (tickets - 1) * gap, 1 / (tickets - 1)) / (2 - gap);
}

/* Pairs of players at evenly spaced percentiles give the mean points at each distance apart. */
void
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

		table->log_share[step] =
			log(between_values(allowed, PLAYERS, apart) * group_handicap(apart / PLAYERS, tickets));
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
Expectation
expect_of_gaps(const Market *market, const GapTable *table, const Neighbourhood *near,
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

/* The formula over sets, against the same one over pairs. */
void
weigh_gap_groups(const Market *market, const Rules *rules, int row, double *factors)
{
	if (market->seats <= 2)
		return;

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
					  exp(read_table(table.log_share, log_gap)) /
					  group_handicap(exp(log_gap), other_tickets(market) + 1);

		pairs.partners += rate;
		pairs.latency += rate * link_between(market, row, other)->excess;
	}

	Expectation sets = expect_of_gaps(market, &table, &near, log_gaps, row);
	double tickets = other_tickets(market) + 1;

	factors[WAIT] = clamp(pairs.partners / sets.partners, 0.1, 100);
	factors[PREDICTABILITY] = 2 * (tickets + 1) / (3 * tickets);
	factors[LATENCY] = clamp(sets.latency * pairs.partners / pairs.latency, 0, 10);
	host->release(host, log_gaps);
}
