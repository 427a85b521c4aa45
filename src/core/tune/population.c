/*
 * population.c
 *		What is slow to change about those who come: their skills, latencies and kinds.
 *
 * The grid of skill buckets follows the population, so any scale of skills serves. It is fitted to
 * the buckets' own counts, in which an outlier stands only at the edge.
 */
#include "core/tune/state.h"

#define SKILL_MEMORY 86400.0
#define KIND_MEMORY 900.0
#define LATENCY_SAMPLES 500.0

#define BUCKETS_PER_DEVIATION (SKILL_BUCKETS / 8.0)
#define PRIOR_PLAYERS 4.0	 /* that hold the grid where it is */
#define LEAST_DEVIATION 0.25 /* in betas, since new players all have one skill */
#define PLAYERS_AFTER_LEAP 30.0

static void
remember_kind(Memory *memory, uint32 key)
{
	int slot = 0;

	memory->kind_tickets++;
	for (int i = 0; i < KEY_SLOTS; i++)
	{
		if (memory->kind_keys[i] == key)
		{
			memory->kinds[i]++;
			return;
		}
		if (memory->kinds[i] < memory->kinds[slot])
			slot = i;
	}
	memory->kind_keys[slot] = key;
	memory->kinds[slot] = 1;
}

void
remember_arrival(Tuner *tuner, const Note *note)
{
	Memory *memory = tuner->memory;
	RegionMemory *region = &memory->rows[note->row];

	if (memory->grid.width == 0)
	{
		memory->grid.width = 2 * tuner->settings.beta / BUCKETS_PER_DEVIATION;
		memory->grid.low = note->skill - memory->grid.width * SKILL_BUCKETS / 2;
	}
	region->players[(int) grid_place(memory->grid, note->skill)] += note->size;
	region->tickets++;
	remember_kind(memory, note->kind_key);
}

/* The mean over a ticket's players. */
static double
mean_latency(const Pool *pool, const Ticket *ticket, int region)
{
	double sum = 0;

	for (int row = 0; row < ticket->latency_rows; row++)
		sum += ticket->latency[row * pool->region_count + region];
	return sum / ticket->latency_rows;
}

void
remember_latencies(Memory *memory, const Pool *pool, const Ticket *ticket)
{
	RegionMemory *from = &memory->rows[row_of(ticket->home)];
	Route *routes = routes_from(memory, row_of(ticket->home));
	double nearest = mean_latency(pool, ticket, ticket->home);

	if (!isfinite(nearest))
		return;
	from->sampled = Min(from->sampled + 1, LATENCY_SAMPLES);

	double step = 1 / from->sampled;

	from->nearest += step * (nearest - from->nearest);
	for (int region = 0; region < pool->region_count; region++)
	{
		Route *route = &routes[row_of(region)];
		double excess = mean_latency(pool, ticket, region) - nearest;

		route->reach += step * ((isfinite(excess) ? 1 : 0) - route->reach);
		if (isfinite(excess))
			route->excess += Min(step / route->reach, 1) * (Max(excess, 0) - route->excess);
	}
}

static void
scale_skills(Memory *memory, double kept)
{
	for (int row = 0; row < memory->header.rows; row++)
	{
		memory->rows[row].tickets *= kept;
		for (int bucket = 0; bucket < SKILL_BUCKETS; bucket++)
			memory->rows[row].players[bucket] *= kept;
	}
}

void
age_population(Memory *memory, double seconds)
{
	/* However long a queue lies idle, its last players are the best guess at its next. */
	double kept = exp(-Min(seconds / KIND_MEMORY, 1));

	scale_skills(memory, exp(-Min(seconds / SKILL_MEMORY, 1)));
	memory->kind_tickets *= kept;
	for (int i = 0; i < KEY_SLOTS; i++)
		memory->kinds[i] *= kept;
}

/* Spreads each old bucket evenly over the new ones that it covers. */
static void
move_counts(double *players, Grid from, Grid to)
{
	double moved[SKILL_BUCKETS] = {0};
	double span = from.width / to.width;

	for (int old = 0; old < SKILL_BUCKETS; old++)
	{
		double start = (grid_skill(from, old) - to.low) / to.width;
		double below = 0;

		for (int bucket = 0; bucket < SKILL_BUCKETS && below < 1; bucket++)
		{
			double share =
				bucket == SKILL_BUCKETS - 1 ? 1 : clamp((bucket + 1 - start) / span, 0, 1);

			moved[bucket] += players[old] * (share - below);
			below = share;
		}
	}
	memcpy(players, moved, sizeof(moved));
}

/* Moves the grid if the population has left it. */
void
fit_grid(Tuner *tuner)
{
	Memory *memory = tuner->memory;
	Grid old = memory->grid;
	double players = PRIOR_PLAYERS, sum = 0, squares = PRIOR_PLAYERS;

	/* In the grid's deviations, from its middle. */
	for (int row = 0; row < tuner->rows; row++)
		for (int bucket = 0; bucket < SKILL_BUCKETS; bucket++)
		{
			double z = (bucket + 0.5 - SKILL_BUCKETS / 2.0) / BUCKETS_PER_DEVIATION;

			players += memory->rows[row].players[bucket];
			sum += memory->rows[row].players[bucket] * z;
			squares += memory->rows[row].players[bucket] * z * z;
		}

	double mean = sum / players;
	double least = LEAST_DEVIATION * tuner->settings.beta / (old.width * BUCKETS_PER_DEVIATION);
	double deviation = fmax(sqrt(fmax(squares / players - mean * mean, 0)), least);

	if (old.width == 0 || (fabs(mean) < 0.25 && deviation > 0.8 && deviation < 1.15))
		return;

	/* Those beyond an edge may be far beyond it, so a grid that has far to go also widens. */
	memory->grid.width = old.width * fmax(deviation, fabs(mean));
	memory->grid.low = grid_skill(old, SKILL_BUCKETS / 2.0 + mean * BUCKETS_PER_DEVIATION) -
					   memory->grid.width * SKILL_BUCKETS / 2;
	for (int row = 0; row < tuner->rows; row++)
		move_counts(memory->rows[row].players, old, memory->grid);

	/* Counts made on a grid that was far off say little about the new one. */
	if (fabs(mean) > 1 || deviation < 0.5 || deviation > 2)
		scale_skills(memory, Min(PLAYERS_AFTER_LEAP / players, 1));
}

static double
kind_share(const Memory *memory, double tickets)
{
	return (tickets + 0.5) / (memory->kind_tickets + 0.5);
}

/* The share of all tickets that are of a ticket's own kind, for the mean ticket. */
double
typical_kind_share(const Memory *memory)
{
	double unlisted = memory->kind_tickets + 1e-9;
	double sum = 0;

	for (int i = 0; i < KEY_SLOTS; i++)
	{
		sum += memory->kinds[i] * kind_share(memory, memory->kinds[i]);
		unlisted -= memory->kinds[i];
	}
	return clamp((sum + unlisted * kind_share(memory, 0)) / (memory->kind_tickets + 1e-9), 1e-9, 1);
}

/*
 * Rules are solved for the typical kind. Among fewer players the best wait, gap and price all grow
 * as the square root of how many times fewer they are, which is here called thinness.
 */
void
forecast_kinds(const Memory *memory, ForecastHead *head)
{
	double typical = typical_kind_share(memory);

	for (int i = 0; i < KEY_SLOTS; i++)
		head->kinds[i] = (KeyedFactor){memory->kind_keys[i],
									   sqrt(typical / kind_share(memory, memory->kinds[i]))};
	head->rare_kind = sqrt(typical / kind_share(memory, 0));
}
