/*
 * corrections.c
 *		Learns how the raw predictions differ from what happens.
 *
 * Each metric has a scale and a shift, fitted by ridge least squares over a few hours. What that
 * leaves is learned over a day as ratios: by region, and for waits also by skill band, by both, by
 * party size and by class. Each ratio is measured against the steps before it, so none chases
 * another. A ticket that gave up counts as its wait so far plus a whole predicted one.
 */
#include "core/tune/state.h"

#define FIT_MEMORY (4 * 3600.0)
#define TALLY_MEMORY 86400.0

/* Tickets that the starting values are worth. */
#define FIT_PRIOR 10.0
#define TALLY_PRIOR 15.0

/* In steady traffic a shift cannot be told from a scale, and is then better left near zero. */
#define SHIFT_RIDGE 0.05

/* An exponential wait has a p90 of ln 10 means. Errors in the mean add a little. */
#define FIRST_P90 2.5
#define P90_STEP 8.0
#define P90_PRIOR 60.0
#define P90_MEMORY 2000.0 /* tickets */

/* Errors are weighed as shares of the prediction plus this much, in the metric's unit. */
static const double noise_floors[METRICS] = {5, 5, 2, 20, 50};

static Line
fit_line(const LineSums *fit, Metric metric)
{
	double shift_prior = FIT_PRIOR / (noise_floors[metric] * noise_floors[metric]);
	double scale_prior = metric == WIN_RATE ? 0.01 * FIT_PRIOR : 0.3 * FIT_PRIOR;
	double weight = (1 + SHIFT_RIDGE) * fit->weight + shift_prior;
	double xx = fit->xx + scale_prior, xy = fit->xy + scale_prior;
	double shift = (xx * fit->y - fit->x * xy) / (weight * xx - fit->x * fit->x);

	/*
	 * A shift stands for a fixed delay. It is never most of the whole, or rules would not matter.
	 */
	shift = metric == WIN_RATE ? 0 : clamp(shift, 0, 0.5 * fit->y / weight);
	return (Line){shift, clamp((xy - shift * fit->x) / xx, 0.02, 50)};
}

static double
tally_ratio(const PredictionTally *tally, double prior)
{
	if (!(tally->predicted > 1e-9))
		return prior;

	double ratio = clamp(tally->actual / tally->predicted, 0.02, 50);

	return (tally->count * ratio + TALLY_PRIOR * prior) / (tally->count + TALLY_PRIOR);
}

static void
add_to_tally(PredictionTally *tally, double actual, double predicted)
{
	tally->count++;
	tally->actual += actual;
	tally->predicted += predicted;
}

static double
cell_ratio(const Memory *memory, int row, int band)
{
	const RegionLessons *region = &memory->rows[row].lessons;

	return tally_ratio(&region->bands[band], tally_ratio(&region->metrics[WAIT], 1) *
												 tally_ratio(&memory->lessons.bands[band], 1));
}

void
correct_profile(const Tuner *tuner, int row, const Profile *raw, Profile *corrected)
{
	const Memory *memory = tuner->memory;
	float ratios[SKILL_BUCKETS];

	for (int band = 0, bucket = 0; band < SKILL_BANDS; band++)
		for (float ratio = cell_ratio(memory, row, band); band_of(bucket) == band; bucket++)
			ratios[bucket] = ratio;

	for (int metric = 0; metric < METRICS; metric++)
	{
		Line line = memory->lessons.lines[metric];
		double ratio =
			metric == WIN_RATE ? 1 : tally_ratio(&memory->rows[row].lessons.metrics[metric], 1);
		double most = metric == WAIT || metric == LATENCY ? MAX_SECONDS : MAX_POINTS;

		for (int bucket = 0; bucket < SKILL_BUCKETS; bucket++)
			corrected->of[metric][bucket] =
				clamp((line.shift + line.scale * raw->of[metric][bucket]) *
						  (metric == WAIT ? ratios[bucket] : ratio),
					  -most, most);
	}
}

double
p90_factor(const Memory *memory, int row, int band)
{
	const RegionLessons *region = &memory->rows[row].lessons;

	return FIRST_P90 * exp(clamp(memory->lessons.p90.log_factor + region->p90.log_factor +
									 region->band_p90[band].log_factor,
								 -2, 2));
}

void
forecast_factors(const Memory *memory, ForecastHead *head)
{
	const Lessons *lessons = &memory->lessons;

	for (int i = 0; i < PARTY_SIZES; i++)
	{
		head->sizes[i] = tally_ratio(&lessons->sizes[i], 1);
		head->size_p90[i] = exp(lessons->size_p90[i].log_factor);
	}
	for (int i = 0; i < KEY_SLOTS; i++)
		head->classes[i] =
			(KeyedFactor){lessons->class_keys[i], tally_ratio(&lessons->classes[i], 1)};
}

static PredictionTally *
class_tally(Lessons *lessons, uint32 key)
{
	int rarest = 0;

	for (int i = 0; i < KEY_SLOTS; i++)
	{
		if (lessons->class_keys[i] == key)
			return &lessons->classes[i];
		if (lessons->classes[i].count < lessons->classes[rarest].count)
			rarest = i;
	}
	lessons->class_keys[rarest] = key;
	lessons->classes[rarest] = (PredictionTally){0};
	return &lessons->classes[rarest];
}

/* A step of Robbins and Monro's method, towards the factor that one wait in ten exceeds. */
static void
nudge(Drift *drift, double exceeded, double share)
{
	drift->count = Min(drift->count + 1, P90_MEMORY);
	drift->log_factor =
		clamp(drift->log_factor + share * P90_STEP * (exceeded - 0.1) / (drift->count + P90_PRIOR),
			  -2, 2);
}

static void
learn_p90(Tuner *tuner, const Note *note, double promised)
{
	const Forecast *forecast = tuner->forecast;
	Lessons *lessons = &tuner->memory->lessons;
	RegionLessons *region = &tuner->memory->rows[note->row].lessons;
	int band = band_of((int) grid_place(forecast->head.grid, note->skill));
	double bound = promised * forecast->rows[note->row].p90[band] *
				   forecast->head.size_p90[size_slot(note->size)];
	double exceeded = note->actual[WAIT] > bound ? 1
					  : note->event == ABANDONED ? exp((note->actual[WAIT] - bound) / promised)
												 : 0;

	nudge(&lessons->p90, exceeded, 0.3);
	nudge(&region->p90, exceeded, 0.3);
	nudge(&region->band_p90[band], exceeded, 0.4);
	if (note->size > 1)
		nudge(&lessons->size_p90[size_slot(note->size)], exceeded, 0.5);
}

static void
learn_wait(Memory *memory, const Note *note, int band, bool typical, double actual,
		   double predicted)
{
	Lessons *lessons = &memory->lessons;
	RegionLessons *region = &memory->rows[note->row].lessons;
	PredictionTally *size = &lessons->sizes[size_slot(note->size)];
	double in_cell = predicted * cell_ratio(memory, note->row, band);

	if (note->class_key != 0)
		add_to_tally(class_tally(lessons, note->class_key), actual, in_cell * tally_ratio(size, 1));
	if (!typical)
		return;
	add_to_tally(size, actual, in_cell);
	add_to_tally(&lessons->bands[band], actual, predicted);
	add_to_tally(&region->bands[band], actual, predicted);
}

/* Also gives what had been predicted for the ticket: a wait of 0 if nothing had. */
void
learn_outcome(Tuner *tuner, const Note *note, double *predicted)
{
	Memory *memory = tuner->memory;
	RegionMemory *region = &memory->rows[note->row];
	const Forecast *forecast = tuner->forecast;

	memset(predicted, 0, sizeof(double) * METRICS);
	if (region->raw.of[WAIT][0] == 0 || forecast->rows[note->row].waits[0] == 0)
		return;

	double place = grid_place(forecast->head.grid, note->skill);
	double thin = thinness(&forecast->head, note->kind_key);
	double wait = expected_wait(forecast, note->row, note->skill, note->size, note->class_key);

	/* The rules were solved for the typical kind and weights: only such tickets correct them. */
	bool typical = thin < TYPICAL_THINNESS && note->weights_key == 0;

	if (typical)
		learn_surplus(tuner, note, band_of((int) place), wait);
	for (int metric = 0; metric < (note->event == MATCHED ? METRICS : WAIT + 1); metric++)
	{
		LineSums *fit = &memory->lessons.fits[metric];
		Line line = memory->lessons.lines[metric];
		double x = between_buckets(region->raw.of[metric], place);
		double y = note->actual[metric];
		double fitted = line.shift + line.scale * x;
		double spread = fabs(fitted) + noise_floors[metric];
		double weight = 1 / (spread * spread);

		if (metric == WAIT)
		{
			/* One ticket that nothing could match is not to outweigh a day of others. */
			y = Min(y / thin + (note->event == ABANDONED ? wait : 0),
					20 * (wait + noise_floors[WAIT]));
			learn_wait(memory, note, band_of((int) place), typical, y, fitted);
		}
		predicted[metric] = fitted * thin * tally_ratio(&region->lessons.metrics[metric], 1);
		if (!typical)
			continue;
		*fit = (LineSums){fit->weight + weight, fit->x + weight * x, fit->y + weight * y,
						  fit->xx + weight * x * x, fit->xy + weight * x * y};
		add_to_tally(&region->lessons.metrics[metric], y, fitted);
	}
	predicted[WAIT] = wait * thin;
	learn_p90(tuner, note, predicted[WAIT]);
}

static void
age_tallies(PredictionTally *tallies, int count, double kept)
{
	for (int i = 0; i < count; i++)
		tallies[i] = (PredictionTally){tallies[i].count * kept, tallies[i].actual * kept,
									   tallies[i].predicted * kept};
}

void
age_lessons(Memory *memory, double seconds)
{
	Lessons *lessons = &memory->lessons;
	double kept = exp(-Min(seconds / FIT_MEMORY, 1));

	for (LineSums *fit = lessons->fits; fit < lessons->fits + METRICS; fit++)
		*fit = (LineSums){fit->weight * kept, fit->x * kept, fit->y * kept, fit->xx * kept,
						  fit->xy * kept};

	kept = exp(-Min(seconds / TALLY_MEMORY, 1));
	age_tallies(lessons->bands, SKILL_BANDS, kept);
	age_tallies(lessons->sizes, PARTY_SIZES, kept);
	age_tallies(lessons->classes, KEY_SLOTS, kept);
	for (int row = 0; row < memory->header.rows; row++)
	{
		age_tallies(memory->rows[row].lessons.metrics, METRICS, kept);
		age_tallies(memory->rows[row].lessons.bands, SKILL_BANDS, kept);
	}
}

/*
 * A policy only narrows the hand-set rules, so it cannot shorten a wait that they cause and that
 * the predictor does not see, as for a scarce role.
 */
static double
unexplained_wait(const Tuner *under_rules)
{
	double most = 2 * under_rules->settings.timeout;
	double players = 1e-9, sum = 0;

	for (int row = 0; row < under_rules->rows; row++)
	{
		const RegionMemory *region = &under_rules->memory->rows[row];
		const float *waits = under_rules->forecast->rows[row].waits;

		for (int bucket = 0; bucket < SKILL_BUCKETS; bucket++)
		{
			players += region->players[bucket];
			sum += region->players[bucket] *
				   (Min(waits[bucket], most) - Min(region->raw.of[WAIT][bucket], most));
		}
	}
	return clamp(sum / players, 0, most);
}

/* Forgets what was learned under another policy or shape, and fits the lines to the rest. */
void
review_lessons(Tuner *tuner, int policy)
{
	Memory *memory = tuner->memory;
	Lessons *lessons = &memory->lessons;
	const MatchSettings *match = tuner->settings.match;
	uint32 shape = (match_size(match) * (MAX_MATCH_PLAYERS + 1) + match_teams(match)) * 16;

	if (memory->lessons_key != shape + policy)
	{
		double carried = memory->lessons_key == shape + POLICY_RULES ? unexplained_wait(tuner) : 0;

		memory->lessons_key = shape + policy;
		*lessons = (Lessons){.unexplained_wait = carried};
		for (int row = 0; row < tuner->rows; row++)
			memory->rows[row].lessons = (RegionLessons){0};
	}
	for (int metric = 0; metric < METRICS; metric++)
		lessons->lines[metric] = fit_line(&lessons->fits[metric], metric);
	lessons->lines[WAIT].shift +=
		lessons->unexplained_wait * exp(-lessons->p90.count / TALLY_PRIOR);
	review_surpluses(lessons->surpluses, match_size(match));
}
