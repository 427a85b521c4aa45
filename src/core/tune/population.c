/*
 * population.c
 *		What is slow to change about those who come: their skills, latencies and kinds.
 *
 * The grid of skill buckets follows the population, so any scale of skills serves. It is fitted to
 * a sample of the skills themselves, less its extremes, so that an outlier does not stretch it.
 */
#include "core/tune/state.h"

#define SKILL_MEMORY 86400.0
#define KIND_MEMORY 900.0
#define LATENCY_SAMPLES 500.0
#define THINNESS_POWER 0.43

#define FIRST_DEVIATION 2.0	 /* in betas; it counts as two players */
#define LEAST_DEVIATION 0.25 /* in betas, since new players all have one skill */
#define FENCE_SPANS 3.0
#define TICKETS_AFTER_LEAP 10.0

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

/* Vitter's reservoir, over a count that fades so that the sample follows the population. */
void
sample_skill(SkillSample *sample, double skill)
{
	if (sample->count == 0)
		pg_prng_seed(&sample->random, 1);

	double slot = ++sample->seen * pg_prng_double(&sample->random);

	if (sample->count < SAMPLED_SKILLS)
		slot = sample->count++;
	if (slot >= 0 && slot < SAMPLED_SKILLS)
	{
		sample->skills[(int) slot] = skill;
		sample->changed = true;
	}
}

void
remember_arrival(Memory *memory, const Note *note)
{
	RegionMemory *region = &memory->rows[note->row];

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
	memory->sample.seen *= exp(-Min(seconds / SKILL_MEMORY, 1));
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

#define ST_SORT sort_skills
#define ST_ELEMENT_TYPE double
#define ST_COMPARE(a, b) ((*(a) > *(b)) - (*(a) < *(b)))
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static Grid
grid_for_sample(SkillSample *sample, double beta)
{
	int count = Min(sample->count, SAMPLED_SKILLS);
	int extremes = (count + 56) / 64; /* at each end; they count as the next skill in */
	double *skills = sample->skills;
	double mean = 0, squares = 2 * (FIRST_DEVIATION * beta) * (FIRST_DEVIATION * beta);

	sort_skills(skills, count);

	/* So do any more that lie far beyond the middle four fifths. */
	double low = skills[count / 10], high = skills[count - 1 - count / 10];
	double fence = FENCE_SPANS * (high - low + FIRST_DEVIATION * beta);

	low = Max(skills[extremes], low - fence);
	high = Min(skills[count - 1 - extremes], high + fence);
	for (int i = 0; i < count; i++)
		mean += clamp(skills[i], low, high) / count;
	for (int i = 0; i < count; i++)
		squares += pow(clamp(skills[i], low, high) - mean, 2);

	double width =
		fmax(sqrt(squares / (count + 1)), LEAST_DEVIATION * beta) / BUCKETS_PER_DEVIATION;

	return (Grid){mean - width * SKILL_BUCKETS / 2, width};
}

/* Moves the grid if the population has left it. */
void
fit_grid(Tuner *tuner)
{
	Memory *memory = tuner->memory;

	if (!memory->sample.changed)
		return;
	memory->sample.changed = false;

	Grid old = memory->grid, grid = grid_for_sample(&memory->sample, tuner->settings.beta);
	double shift =
		fabs(grid_skill(grid, SKILL_BUCKETS / 2.0) - grid_skill(old, SKILL_BUCKETS / 2.0)) /
		(grid.width * BUCKETS_PER_DEVIATION);
	double stretch = old.width > 0 ? fabs(log(grid.width / old.width)) : INFINITY;
	double tickets = 0;

	if (shift < 0.35 && stretch < 0.25)
		return;
	memory->grid = grid;
	for (int row = 0; old.width > 0 && row < tuner->rows; row++)
	{
		move_counts(memory->rows[row].players, old, grid);
		tickets += memory->rows[row].tickets;
	}

	/* Counts made on a grid that was far off say little about the new one. */
	if ((shift > 2 || stretch > 1) && tickets > TICKETS_AFTER_LEAP)
		scale_skills(memory, TICKETS_AFTER_LEAP / tickets);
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
 * by one factor, here called thinness. In one region it is the square root of how many times fewer
 * they are; other regions soften that.
 */
void
forecast_kinds(const Memory *memory, ForecastHead *head)
{
	double typical = typical_kind_share(memory);

	for (int i = 0; i < KEY_SLOTS; i++)
		head->kinds[i] =
			(KeyedFactor){memory->kind_keys[i],
						  pow(typical / kind_share(memory, memory->kinds[i]), THINNESS_POWER)};
	head->rare_kind = pow(typical / kind_share(memory, 0), THINNESS_POWER);
}
