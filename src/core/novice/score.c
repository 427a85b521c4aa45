/*
 * score.c
 *		Scores an estimator on the later novices of a cohort.
 */
#include "core/novice/score.h"

#include <math.h>

#define SCORING_BATCH 64

/* A gain counts when it is this many standard errors above none, over this many contests. */
#define STANDARD_ERRORS 2
#define LEAST_CONTESTS 30

/* More for the test against chance, which each candidate has a try at. */
#define ERRORS_ABOVE_CHANCE 2.5

typedef struct Scorer
{
	const Cohort *cohort;
	const Estimator *estimator;
	int64 from;
	int label_game;
	Score *scores;
	double *predictions; /* for each sample that is served from then on */
} Scorer;

double *
predict_samples(const Cohort *cohort, const Estimator *estimator, int64 from)
{
	Host *host = cohort->host;
	NetworkInput *inputs = encode_samples(cohort, estimator);
	float *outputs = host_array(host, float, cohort->sample_count);
	double *predictions = host_array(host, double, cohort->sample_count);
	NetworkPass *pass = pass_create(host, estimator->network, SCORING_BATCH, false);
	int count = 0;

	if (inputs == NULL)
		return NULL;
	for (int i = 0; i < cohort->sample_count; i++)
		if (cohort->samples[i].served_at >= from)
			inputs[count++] = inputs[i];
	if (network_forward(pass, inputs, count, outputs) != CORE_OK)
		return NULL;
	for (int i = 0, next = 0; i < cohort->sample_count; i++)
		if (cohort->samples[i].served_at >= from)
			predictions[i] =
				predicted_skill(estimator, cohort->model, cohort->samples[i].mu, outputs[next++]);
	pass_free(pass);
	host->release(host, outputs);
	host->release(host, inputs);
	return predictions;
}

static bool
is_scored(const Scorer *scorer, int32 sample)
{
	return debut_position(career_of_sample(scorer->cohort, sample)) >= scorer->from;
}

static double
label_of(const Scorer *scorer, int32 sample)
{
	return career_label(career_of_sample(scorer->cohort, sample), scorer->label_game, PG_INT64_MAX);
}

static void
add_errors(const Scorer *scorer, int32 sample, Score *score)
{
	double label = label_of(scorer, sample);
	double skills[SOURCES] = {scorer->predictions[sample], scorer->cohort->samples[sample].mu,
							  label};

	score->samples++;
	if (isnan(label))
		return;
	score->labelled++;
	for (int source = 0; source < SOURCES; source++)
	{
		score->absolute_error[source] += fabs(skills[source] - label);
		score->squared_error[source] += (skills[source] - label) * (skills[source] - label);
	}
}

static void
add_verdicts(const Verdict *verdicts, Score *score)
{
	double gain = verdicts[SOURCE_LADDER].log_loss - verdicts[SOURCE_ESTIMATE].log_loss;

	score->contests++;
	score->squared_gain += gain * gain;
	for (int source = 0; source < SOURCES; source++)
	{
		score->verdicts[source].log_loss += verdicts[source].log_loss;
		score->verdicts[source].decided += verdicts[source].decided;
		score->verdicts[source].foreseen += verdicts[source].foreseen;
	}
}

/* A contest counts once in all, and once for each number of games that a scored novice had. */
static void
score_contest(const Scorer *scorer, const Contest *contest)
{
	const Cohort *cohort = scorer->cohort;
	double served[MAX_MATCH_PLAYERS];
	double labelled[MAX_MATCH_PLAYERS];
	bool counts[MAX_NOVICE_GAMES] = {0};

	for (int i = 0; i < contest->count; i++)
	{
		int32 number = contest->samples[i];
		const GameSample *sample = &cohort->samples[number];
		double label = label_of(scorer, number);

		served[i] = tapered_skill(scorer->estimator, scorer->predictions[number], sample->mu,
								  sample->games) -
					sample->mu;
		labelled[i] = isnan(label) ? 0 : label - sample->mu;
		if (is_scored(scorer, number))
			counts[0] = counts[sample->games] = true;
	}
	if (!counts[0])
		return;

	Verdict verdicts[SOURCES] = {
		judge_contest(cohort, contest, served, debut_shift(scorer->estimator, cohort->model), NULL),
		judge_contest(cohort, contest, NULL, 0, NULL),
		judge_contest(cohort, contest, labelled, 0, NULL)};

	for (int games = 0; games < cohort->novice_games; games++)
		if (counts[games])
			add_verdicts(verdicts, &scorer->scores[games]);
}

CoreStatus
score_estimator(const Cohort *cohort, const Estimator *estimator, int64 from, int label_game,
				Score *scores)
{
	Host *host = cohort->host;
	Scorer scorer = {cohort,	 estimator, from,
					 label_game, scores,	predict_samples(cohort, estimator, from)};

	memset(scores, 0, cohort->novice_games * sizeof(Score));
	if (scorer.predictions == NULL)
		return CORE_STOPPED;
	for (int i = 0; i < cohort->sample_count; i++)
		if (is_scored(&scorer, i))
		{
			add_errors(&scorer, i, &scores[0]);
			add_errors(&scorer, i, &scores[cohort->samples[i].games]);
		}
	for (int i = 0; i < cohort->contest_count; i++)
	{
		if (host->should_stop(host))
			return CORE_STOPPED;
		if (cohort->contests[i].position >= from)
			score_contest(&scorer, &cohort->contests[i]);
	}
	host->release(host, scorer.predictions);
	return CORE_OK;
}

double
total_gain(const Score *score)
{
	return score->verdicts[SOURCE_LADDER].log_loss - score->verdicts[SOURCE_ESTIMATE].log_loss;
}

/* Where results are pure chance, a model gains on a confident ladder just by doubting it. */
static bool
beats_chance(const Verdict *verdict)
{
	return verdict->foreseen - verdict->decided / 2 >
		   ERRORS_ABOVE_CHANCE * sqrt(verdict->decided) / 2;
}

/* A paired test: the gains in single contests are taken as independent. */
bool
beats_ladder(const Score *score)
{
	double gain = total_gain(score);

	if (score->contests < LEAST_CONTESTS || !(gain > 0) ||
		!beats_chance(&score->verdicts[SOURCE_ESTIMATE]))
		return false;

	double variance = score->squared_gain - gain * gain / (double) score->contests;

	return gain * gain > STANDARD_ERRORS * STANDARD_ERRORS * variance;
}
