/*
 * calibrate.c
 *		Finds an estimator's quantile bins, and the means and deviations that standardize the rest.
 */
#include "core/novice/trainer.h"

#include <float.h>
#include <math.h>

/* The quantiles of a feature come from a uniform sample of this many of its values. */
#define RESERVOIR 4096

#define ST_SORT sort_floats
#define ST_ELEMENT_TYPE float
#define ST_COMPARE(a, b) ((*(a) > *(b)) - (*(a) < *(b)))
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* Welford's running mean and sum of squared deviations. */
typedef struct Spread
{
	double count;
	double mean;
	double squares;
} Spread;

typedef struct Reservoir
{
	int64 seen;
	float values[RESERVOIR];
} Reservoir;

typedef struct Calibrator
{
	const Cohort *cohort;
	int64 cut;
	Estimator *estimator;
	pg_prng_state random;
	Spread labels;
	Spread context[MAX_CONTEXT];
	Reservoir features[FLEXIBLE_ARRAY_MEMBER];
} Calibrator;

static void
add_to_spread(Spread *spread, double value)
{
	if (isnan(value))
		return;

	double deviation = value - spread->mean;

	spread->mean += deviation / ++spread->count;
	spread->squares += deviation * (value - spread->mean);
}

/* 0 for what varied by no more than rounding, or was seen too seldom to judge. */
static double
deviation_of(const Spread *spread)
{
	double deviation = spread->count > 1 ? sqrt(spread->squares / spread->count) : 0;

	return deviation > 1e-5 * fabs(spread->mean) + 1e-30 ? deviation : 0;
}

static void
add_to_reservoir(Reservoir *reservoir, float value, pg_prng_state *random)
{
	if (isnan(value))
		return;

	int64 place = reservoir->seen < RESERVOIR
					  ? reservoir->seen
					  : (int64) pg_prng_uint64_range(random, 0, reservoir->seen);

	if (place < RESERVOIR)
		reservoir->values[place] = value;
	reservoir->seen++;
}

static void
observe(void *context, int32 sample, const Novice *novice)
{
	Calibrator *calibrator = context;
	const Cohort *cohort = calibrator->cohort;
	const EstimatorDesign *design = &calibrator->estimator->design;
	const float *snapshots = raw_snapshots(calibrator->estimator, novice);
	float raw[MAX_CONTEXT];

	if (cohort->samples[sample].served_at >= calibrator->cut)
		return;
	add_to_spread(&calibrator->labels,
				  relative_skill(cohort->model, career_label(career_of_sample(cohort, sample),
															 design->label_game, calibrator->cut)));
	if (design->shape.context > 0)
		raw_context(calibrator->estimator, cohort->model, novice, raw);
	for (int i = 0; i < design->shape.context; i++)
		add_to_spread(&calibrator->context[i], raw[i]);
	for (int t = 0; t < design->shape.slices; t++)
		for (int f = 0; f < design->shape.features; f++)
			add_to_reservoir(&calibrator->features[f], *snapshots++, &calibrator->random);
}

/* Each edge takes an equal share of what is left, so a common value does not waste several. */
static void
place_edges(Reservoir *reservoir, int count, float *edges)
{
	int size = (int) Min(reservoir->seen, RESERVOIR);
	const float *values = reservoir->values;
	int first = 0;

	sort_floats(reservoir->values, size);
	for (int e = 0; e < count; e++)
	{
		int next = first + Max(1, (size - first) / (count - e + 1));

		while (next < size && values[next] == values[next - 1])
			next++;
		first = Min(next, size);
		edges[e] = first < size ? values[first] : FLT_MAX;
	}
}

CoreStatus
calibrate_estimator(const Cohort *cohort, int64 cut, Estimator *estimator)
{
	const NetworkShape *shape = &estimator->design.shape;
	int features = shape->slices > 0 ? shape->features : 0;
	Calibrator *calibrator =
		cohort->host->allocate(cohort->host, sizeof(Calibrator) + features * sizeof(Reservoir));

	calibrator->cohort = cohort;
	calibrator->cut = cut;
	calibrator->estimator = estimator;
	pg_prng_seed(&calibrator->random, 0);
	if (visit_samples(cohort, estimator, observe, calibrator) != CORE_OK)
		return CORE_STOPPED;

	estimator->label[0] = (float) calibrator->labels.mean;
	estimator->label[1] = (float) deviation_of(&calibrator->labels);
	for (int i = 0; i < shape->context; i++)
	{
		double deviation = deviation_of(&calibrator->context[i]);

		estimator->centers[i] = (float) calibrator->context[i].mean;
		estimator->scales[i] = deviation > 0 ? (float) (1 / deviation) : 0;
	}
	for (int f = 0; f < features; f++)
		place_edges(&calibrator->features[f], shape->bins - 2,
					estimator->edges + f * (shape->bins - 2));
	cohort->host->release(cohort->host, calibrator);
	return CORE_OK;
}
