/*
 * score.h
 *		The paper's measures of an estimator (section 4.2), beside the ladder's own rating.
 */
#ifndef MATCHMAKE_SCORE_H
#define MATCHMAKE_SCORE_H

#include "core/novice/cohort.h"

/* Whose skills are scored. The label has seen the games that it is scored on. */
typedef enum Source
{
	SOURCE_ESTIMATE,
	SOURCE_LADDER,
	SOURCE_LABEL,
	SOURCES
} Source;

/* Sums: the errors over labelled samples, and the verdicts over contests. */
typedef struct Score
{
	int64 samples;
	int64 labelled;
	int64 contests;
	double absolute_error[SOURCES];
	double squared_error[SOURCES];
	Verdict verdicts[SOURCES];
	double squared_gain;
} Score;

/*
 * Scores the novices who began at a position or later. scores[0] gets all their samples, and
 * scores[g] those after g games, for g below novice_games. Errors are those of the prediction, and
 * verdicts those of the skill that would be served, after the taper.
 */
extern CoreStatus score_estimator(const Cohort *cohort, const Estimator *estimator, int64 from,
								  int label_game, Score *scores);

/* The prediction for each sample that was served at a position or later. NULL if stopped. */
extern double *predict_samples(const Cohort *cohort, const Estimator *estimator, int64 from);

/* How much log-loss the estimates saved in all, and whether that is more than luck. */
extern double total_gain(const Score *score);
extern bool beats_ladder(const Score *score);

#endif
