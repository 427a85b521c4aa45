/*
 * market.c
 *		From the counts that a tuner keeps to the rates, shapes and latencies that it solves over.
 */
#include "core/tune/market.h"

#include "core/normal.h"

/* A region's own skill shape counts against the pooled one, and that against a normal one. */
#define POOLED_PRIOR_PLAYERS 300.0
#define NORMAL_PRIOR_PLAYERS 50.0
#define PRIOR_TICKETS 0.5

/* Of the others that a match needs, the share that must arrive after the mean ticket. */
#define LATER_ARRIVALS 0.62

static double
sum_buckets(const double *players)
{
	double sum = 0;

	for (int bucket = 0; bucket < SKILL_BUCKETS; bucket++)
		sum += players[bucket];
	return sum;
}

static void
survey_supply(Market *market)
{
	const Memory *memory = market->tuner->memory;
	double pooled[SKILL_BUCKETS];
	double players = 0, tickets = 0, typical = typical_kind_share(memory);

	for (int bucket = 0; bucket < SKILL_BUCKETS; bucket++)
		pooled[bucket] = NORMAL_PRIOR_PLAYERS * 8 / SKILL_BUCKETS *
						 normal_pdf((bucket + 0.5) * 8 / SKILL_BUCKETS - 4);
	for (int row = 0; row < market->rows; row++)
	{
		for (int bucket = 0; bucket < SKILL_BUCKETS; bucket++)
			pooled[bucket] += memory->rows[row].players[bucket];
		players += sum_buckets(memory->rows[row].players);
		tickets += memory->rows[row].tickets;
	}
	market->party_size = tickets > 0 ? clamp(players / tickets, 1, market->seats) : 1;

	double all = sum_buckets(pooled);

	for (int bucket = 0; bucket < SKILL_BUCKETS; bucket++)
		market->percentiles[bucket + 1] = market->percentiles[bucket] + (pooled[bucket] /= all);

	for (int row = 0; row < market->rows; row++)
	{
		const RegionMemory *region = &memory->rows[row];
		Supply *supply = &market->supply[row];
		double own = sum_buckets(region->players);

		/* Before any ticket has come, the one row is of those who can play anywhere. */
		double share = tickets > 0 ? region->tickets / tickets : row == 0;
		double size = (own + 10 * market->party_size) / (region->tickets + 10);

		if (share == 0)
			continue;
		supply->rate =
			size * arrival_rate(&market->tuner->pulse->rows[row], PRIOR_TICKETS * sqrt(share));
		supply->rate = clamp(supply->rate, 1e-9, 1e9);
		supply->partners = supply->rate * typical;
		market->rate += supply->rate;
		for (int bucket = 0; bucket < SKILL_BUCKETS; bucket++)
			supply->shares[bucket] =
				1e-7 + (region->players[bucket] + POOLED_PRIOR_PLAYERS * pooled[bucket]) /
						   (own + POOLED_PRIOR_PLAYERS);
	}
}

/* A row's way to each region's servers. */
static void
survey_routes(const Market *market, int row, Link *links)
{
	const Memory *memory = market->tuner->memory;
	const Route *routes = routes_from(memory, row);

	for (int host = 0; host < market->rows; host++)
	{
		double opens_at = curve_reaches(&market->settings->max_latency,
										memory->rows[row].nearest + routes[host].excess);

		if (memory->rows[row].sampled == 0)
			links[host] = (Link){.reach = row == 0 || row == host};
		else if (host == row)
			links[host] = (Link){.reach = 1};
		else if (opens_at < market->tuner->settings.timeout)
			links[host] = (Link){routes[host].reach, opens_at, routes[host].excess};
	}
}

/* Two regions meet where the most can, and then where their summed latency is least. */
static void
link_regions(Market *market, int row, int other)
{
	const Link *ours = &market->routes[row * market->rows];
	const Link *theirs = &market->routes[other * market->rows];
	double least = INFINITY, mean_excess = 0;
	Link best = {0};

	for (int host = 0; host < market->rows; host++)
	{
		double reach = ours[host].reach * theirs[host].reach;
		double score = ours[host].excess + theirs[host].excess + 200 * (1 - reach);

		if (reach > 0 && score < least)
		{
			least = score;
			mean_excess = (ours[host].excess + theirs[host].excess) / 2;
			best = (Link){reach, Max(ours[host].opens_at, theirs[host].opens_at), mean_excess};
		}
	}
	market->links[row * market->rows + other] = market->links[other * market->rows + row] = best;
}

static void
survey_distances(Market *market)
{
	PointsScale scale = points_scale(market->tuner->settings.beta);

	for (int i = 0; i < DISTANCES; i++)
	{
		int distance = abs(i - (SKILL_BUCKETS - 1));
		double near = quick_points(scale, Max(distance - 0.5, 0) * market->grid.width);

		market->near_points[i] = near;
		market->more_points[i] = quick_points(scale, (distance + 0.5) * market->grid.width) - near;
	}
}

Market *
survey_market(const Tuner *tuner)
{
	Market *market = host_array(tuner->host, Market, 1);
	int rows = tuner->rows;

	*market = (Market){.tuner = tuner,
					   .settings = tuner->settings.match,
					   .rows = rows,
					   .grid = tuner->memory->grid,
					   .supply = host_array(tuner->host, Supply, rows),
					   .routes = host_array(tuner->host, Link, rows * rows),
					   .links = host_array(tuner->host, Link, rows * rows),
					   .seats = match_size(tuner->settings.match)};
	if (market->grid.width == 0)
		market->grid = (Grid){tuner->settings.new_skill - 8 * tuner->settings.beta,
							  16 * tuner->settings.beta / SKILL_BUCKETS};

	survey_supply(market);
	survey_distances(market);
	market->arrivals_needed = LATER_ARRIVALS * Max(market->seats - market->party_size, 0.1);
	for (int row = 0; row < rows; row++)
		survey_routes(market, row, &market->routes[row * rows]);
	for (int row = 0; row < rows; row++)
		for (int other = 0; other <= row; other++)
			if (market->supply[row].rate > 0 && market->supply[other].rate > 0)
				link_regions(market, row, other);
	return market;
}

void
release_market(Market *market)
{
	Host *host = market->tuner->host;

	host->release(host, market->supply);
	host->release(host, market->routes);
	host->release(host, market->links);
	host->release(host, market);
}

void
shares_within(const Market *market, double gap, float *shares)
{
	double buckets = gap / market->grid.width;

	for (int i = 0; i < DISTANCES; i++)
	{
		int distance = abs(i - (SKILL_BUCKETS - 1));

		/* Even a gap of zero lets equals meet, and new players are all equal. */
		shares[i] =
			distance == 0 ? clamp(2 * buckets, 1e-3, 1) : clamp(buckets - distance + 0.5, 0, 1);
	}
}

/* The longest wait in a match is what widens most rules, and is about twice the mean. */
static double
typical_longest_wait(const Market *market)
{
	return 2 * market->tuner->forecast->head.overall.wait + 1;
}

double
typical_gap(const Market *market)
{
	return allowed_skill_gap(market->settings, market->seats, typical_longest_wait(market));
}

double
typical_reach(const Market *market, int row, int other)
{
	const Link *link = link_between(market, row, other);

	return link->opens_at > 0 ? link->reach * exp(-link->opens_at / typical_longest_wait(market))
							  : link->reach;
}
