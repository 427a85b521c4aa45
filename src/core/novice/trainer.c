/*
 * trainer.c
 *		Minibatch training with early stopping, for every form and architecture.
 *
 * A lesson is what has a loss of its own. For the published form it is a labelled sample, with the
 * squared error of equation 4. For the pooled form it is a contest, with the log-loss of the very
 * forecast that the ladder would have stored; it needs no label, so those who soon quit count too.
 *
 * The lessons of some players are set aside. Every so often a running average of the weights is
 * tried on those, and the best such average is what training keeps. A model with few weights
 * for its lessons cannot overfit much, and loses more by stopping at a check that was best by luck.
 * It keeps the latest average that is not clearly worse.
 */
#include "core/novice/trainer.h"

#include "core/novice/adamw.h"
#include "core/novice/matrix.h"

#define SET_ASIDE_ONE_IN 8 /* players */
#define MAX_SET_ASIDE 8000 /* samples */
#define DEBUT_SAMPLES 2000 /* no more than that, since they share its buffers */
#define LEAST_CHECK_STEPS 25
#define MOST_CHECK_STEPS 250
#define PATIENCE 5 /* checks with no improvement */

/* With so many lessons for each weight, a check may fall short of the best by so many standard
 * errors. */
#define AMPLE_LESSONS 20
#define TOLERATED_ERRORS 2

typedef struct Lesson
{
	const Contest *contest; /* or NULL, for one sample and its standardized label */
	int32 sample;
	float label;
} Lesson;

typedef struct LessonList
{
	int count;
	int samples;
	Lesson *items;
} LessonList;

typedef struct Trainer
{
	const Cohort *cohort;
	const TrainingPlan *plan;
	Estimator *estimator; /* its network holds the running average */
	NetworkInput *inputs; /* for each sample */
	LessonList taught;
	LessonList set_aside;
	pg_prng_state random;

	Network *learner;
	NetworkPass *learning;
	NetworkPass *checking;
	AdamW optimizer;

	/* For each sample of the lessons in hand. */
	NetworkInput *batch;
	float *outputs;
	float *slopes;

	/* For each of those lessons, and for each that is set aside under the best weights so far. */
	double *losses;
	double *best_losses;
} Trainer;

static int
lesson_size(const Lesson *lesson)
{
	return lesson->contest != NULL ? lesson->contest->count : 1;
}

static const int32 *
lesson_samples(const Lesson *lesson)
{
	return lesson->contest != NULL ? lesson->contest->samples : &lesson->sample;
}

static void
add_lesson(Trainer *trainer, Lesson lesson)
{
	int32 career = trainer->cohort->samples[lesson_samples(&lesson)[0]].career;
	pg_prng_state lot;

	pg_prng_seed(&lot, (uint64) trainer->plan->seed << 32 | career);

	bool aside =
		pg_prng_uint32(&lot) % SET_ASIDE_ONE_IN == 0 && trainer->set_aside.samples < MAX_SET_ASIDE;
	LessonList *lessons = aside ? &trainer->set_aside : &trainer->taught;

	lessons->items[lessons->count++] = lesson;
	lessons->samples += lesson_size(&lesson);
}

/* From the latest, so that those are the ones set aside in a long history. */
static void
collect_lessons(Trainer *trainer, int64 cut)
{
	const Cohort *cohort = trainer->cohort;
	const Estimator *estimator = trainer->estimator;
	bool pooled = estimator->design.form == FORM_POOLED;

	trainer->taught.items = host_array(cohort->host, Lesson, cohort->sample_count);
	trainer->set_aside.items = host_array(cohort->host, Lesson, MAX_SET_ASIDE);
	for (int i = cohort->contest_count - 1; i >= 0 && pooled; i--)
		if (cohort->contests[i].position < cut)
			add_lesson(trainer, (Lesson){&cohort->contests[i]});
	for (int i = cohort->sample_count - 1; i >= 0 && !pooled; i--)
	{
		const Career *career = career_of_sample(cohort, i);
		float label =
			relative_skill(cohort->model, career_label(career, estimator->design.label_game, cut));

		if (!isnan(label) && estimator->label[1] > 0 && cohort->samples[i].served_at < cut)
			add_lesson(trainer,
					   (Lesson){NULL, i, (label - estimator->label[0]) / estimator->label[1]});
	}
}

/* Also gives the loss's slope in each output. */
static double
lesson_loss(const Trainer *trainer, const Lesson *lesson, const float *outputs, float *slopes)
{
	if (lesson->contest == NULL)
	{
		double error = outputs[0] - lesson->label;

		slopes[0] = (float) (2 * error);
		return error * error;
	}

	double beta = model_beta(trainer->cohort->model);
	double shifts[MAX_MATCH_PLAYERS];
	double shift_slopes[MAX_MATCH_PLAYERS];

	for (int i = 0; i < lesson->contest->count; i++)
		shifts[i] = beta * outputs[i];

	Verdict verdict = judge_contest(trainer->cohort, lesson->contest, shifts, 0, shift_slopes);

	for (int i = 0; i < lesson->contest->count; i++)
		slopes[i] = (float) (beta * shift_slopes[i]);
	return verdict.log_loss;
}

/* Runs some lessons forward. Sets their losses, and returns their samples, or -1 if stopped. */
static int
run_lessons(Trainer *trainer, NetworkPass *pass, const Lesson *lessons, int count)
{
	int samples = 0;

	for (int i = 0; i < count; i++)
		for (int j = 0; j < lesson_size(&lessons[i]); j++)
			trainer->batch[samples++] = trainer->inputs[lesson_samples(&lessons[i])[j]];
	if (network_forward(pass, trainer->batch, samples, trainer->outputs) != CORE_OK)
		return -1;
	for (int i = 0, first = 0; i < count; first += lesson_size(&lessons[i++]))
		trainer->losses[i] =
			lesson_loss(trainer, &lessons[i], trainer->outputs + first, trainer->slopes + first);
	return samples;
}

/* A batch that the pass cannot hold at once goes forward again, a part at a time. */
static CoreStatus
learn(Trainer *trainer, const Lesson *lessons, int count)
{
	NetworkPass *pass = trainer->learning;
	int samples = run_lessons(trainer, pass, lessons, count);

	if (samples < 0)
		return CORE_STOPPED;
	for (int i = 0; i < samples; i++)
		trainer->slopes[i] /= (float) samples;
	for (int first = 0; first < samples; first += pass_capacity(pass))
	{
		int part = Min(samples - first, pass_capacity(pass));

		if (part < samples &&
			network_forward(pass, trainer->batch + first, part, trainer->outputs) != CORE_OK)
			return CORE_STOPPED;
		if (network_backward(pass, trainer->slopes + first, trainer->optimizer.gradient) != CORE_OK)
			return CORE_STOPPED;
	}
	adamw_step(&trainer->optimizer);
	return CORE_OK;
}

/* Shuffles the next lessons into place as they are needed, and returns how many make a batch. */
static int
draw_batch(Trainer *trainer, int first)
{
	LessonList *taught = &trainer->taught;
	int count = 0;

	for (int samples = 0; first + count < taught->count; count++)
	{
		Lesson *next = &taught->items[first + count];
		Lesson *drawn =
			&taught
				 ->items[pg_prng_uint64_range(&trainer->random, first + count, taught->count - 1)];
		Lesson lesson = *drawn;

		samples += lesson_size(&lesson);
		if (count > 0 && samples > trainer->plan->batch_size)
			break;
		*drawn = *next;
		*next = lesson;
	}
	return count;
}

VECTORIZED static void
move_average(float *average, const float *weights, size_t count, float share)
{
#pragma omp simd
	for (size_t i = 0; i < count; i++)
		average[i] += share * (weights[i] - average[i]);
}

/* Tries the running average on the lessons that are set aside. */
static CoreStatus
check(Trainer *trainer)
{
	network_prepare(trainer->estimator->network);
	return run_lessons(trainer, trainer->checking, trainer->set_aside.items,
					   trainer->set_aside.count) < 0
			   ? CORE_STOPPED
			   : CORE_OK;
}

static void
keep_losses(Trainer *trainer)
{
	memcpy(trainer->best_losses, trainer->losses, trainer->set_aside.count * sizeof(double));
}

/* A paired test of the last check against the best. A loss that has diverged to NAN fails it. */
static bool
is_worth_keeping(Trainer *trainer)
{
	int count = trainer->set_aside.count;
	size_t weights = network_parameters(trainer->learner);
	int errors = trainer->taught.count / weights >= AMPLE_LESSONS ? TOLERATED_ERRORS : 0;
	double excess = 0, squares = 0;

	for (int i = 0; i < count; i++)
	{
		double difference = trainer->losses[i] - trainer->best_losses[i];

		excess += difference;
		squares += difference * difference;
	}
	if (excess < 0)
		keep_losses(trainer);
	return excess < errors * sqrt(Max(squares - excess * excess / count, 0));
}

/* Leaves the average to keep in best. */
static CoreStatus
descend(Trainer *trainer, float *best, int *best_step)
{
	const TrainingPlan *plan = trainer->plan;
	float *average = network_weights(trainer->estimator->network);
	size_t count = network_parameters(trainer->learner);
	int epoch_steps = (trainer->taught.samples + plan->batch_size - 1) / plan->batch_size;
	int interval = Max(LEAST_CHECK_STEPS, Min(epoch_steps, MOST_CHECK_STEPS));
	int last_step = (int) Min((int64) plan->epochs * epoch_steps, plan->max_steps);

	*best_step = 0;
	memcpy(best, average, count * sizeof(float));
	if (check(trainer) != CORE_OK)
		return CORE_STOPPED;
	keep_losses(trainer);
	for (int step = 1, next = 0; step <= last_step && step <= *best_step + PATIENCE * interval;
		 step++)
	{
		int lessons = draw_batch(trainer, next);

		if (learn(trainer, trainer->taught.items + next, lessons) != CORE_OK)
			return CORE_STOPPED;
		next = (next + lessons) % trainer->taught.count;
		move_average(average, network_weights(trainer->learner), count,
					 Max(1.0F / interval, 2.0F / (step + 1)));
		if (plan->report != NULL)
			plan->report(plan->report_context, step);
		if (step % interval != 0 && step != last_step)
			continue;
		if (check(trainer) != CORE_OK)
			return CORE_STOPPED;
		if (is_worth_keeping(trainer) && isfinite(dot(average, average, count)))
		{
			*best_step = step;
			memcpy(best, average, count * sizeof(float));
		}
	}
	return CORE_OK;
}

static void
prepare_networks(Trainer *trainer)
{
	Host *host = trainer->cohort->host;
	const TrainingPlan *plan = trainer->plan;
	Network *averaged = trainer->estimator->network;
	int most_samples = Max(plan->batch_size, MAX_SET_ASIDE) + MAX_MATCH_PLAYERS;

	pg_prng_seed(&trainer->random, plan->seed);
	trainer->learner = network_create(host, &trainer->estimator->design.shape);
	network_randomize(trainer->learner, &trainer->random);
	memcpy(network_weights(averaged), network_weights(trainer->learner),
		   network_parameters(averaged) * sizeof(float));
	trainer->learning = pass_create(host, trainer->learner, plan->batch_size, true);
	trainer->checking = pass_create(host, averaged, plan->batch_size, false);
	trainer->optimizer =
		adamw_create(host, trainer->learner, plan->learning_rate, plan->weight_decay);
	trainer->batch = host_array(host, NetworkInput, most_samples);
	trainer->outputs = host_array(host, float, most_samples);
	trainer->slopes = host_array(host, float, most_samples);
	trainer->losses = host_array(host, double, most_samples);
	trainer->best_losses = host_array(host, double, trainer->set_aside.count);
}

/* The best guess before a first game is the mean of the guesses after one. It takes the latest. */
static CoreStatus
estimate_debut(Trainer *trainer, int64 cut)
{
	const Cohort *cohort = trainer->cohort;
	double *ratings = host_array(cohort->host, double, DEBUT_SAMPLES);
	int count = 0;
	double sum = 0;

	for (int i = cohort->sample_count - 1; i >= 0 && count < DEBUT_SAMPLES; i--)
		if (cohort->samples[i].games == 1 && debut_position(career_of_sample(cohort, i)) < cut)
		{
			ratings[count] = cohort->samples[i].mu;
			trainer->batch[count++] = trainer->inputs[i];
		}
	if (network_forward(trainer->checking, trainer->batch, count, trainer->outputs) != CORE_OK)
		return CORE_STOPPED;
	for (int i = 0; i < count; i++)
		sum += relative_skill(cohort->model, predicted_skill(trainer->estimator, cohort->model,
															 ratings[i], trainer->outputs[i]));
	*trainer->estimator->debut = isfinite(sum) ? (float) (sum / count) : 0;
	return CORE_OK;
}

CoreStatus
train_estimator(const Cohort *cohort, int64 cut, const TrainingPlan *plan, Estimator *estimator,
				int *steps)
{
	Trainer trainer = {cohort, plan, estimator};
	size_t count = network_parameters(estimator->network);

	if (calibrate_estimator(cohort, cut, estimator) != CORE_OK)
		return CORE_STOPPED;
	collect_lessons(&trainer, cut);
	*steps = -1;
	if (trainer.taught.count == 0 || trainer.set_aside.count == 0)
		return CORE_OK;
	trainer.inputs = encode_samples(cohort, estimator);
	prepare_networks(&trainer);

	float *best = host_array(cohort->host, float, count);

	if (trainer.inputs == NULL || descend(&trainer, best, steps) != CORE_OK)
		return CORE_STOPPED;
	memcpy(network_weights(estimator->network), best, count * sizeof(float));
	network_prepare(estimator->network);
	if (estimate_debut(&trainer, cut) != CORE_OK)
		return CORE_STOPPED;
	cohort->host->release(cohort->host, trainer.inputs);
	return CORE_OK;
}
