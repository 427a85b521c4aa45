/*
 * cohort.h
 *		The early games of many novices and what came after, to train and to score on.
 *
 * A sample is a novice after one game. A contest is a later match in which samples would have been
 * served: it keeps the teams as the ladder saw them, so that its forecast can be made again under
 * any estimates. Time is a match's position in the history, as timestamps may tie.
 */
#ifndef MATCHMAKE_COHORT_H
#define MATCHMAKE_COHORT_H

#include "core/novice/estimator.h"
#include "core/rating/lineup.h"

/* A rating after one game. */
typedef struct Milestone
{
	double mu;
	int64 position;
} Milestone;

typedef struct Career
{
	int32 player;
	int games;	   /* so far */
	int last_game; /* that is followed */
	int64 debut_at;
	Milestone *milestones; /* for each of those games */
	int32 *samples;		   /* for each of those before novice_games */
} Career;

typedef struct GameSample
{
	int32 career;
	int games;
	double mu;
	double sigma;
	int64 served_at; /* the position of the next game, or of this one if there is none */
	float *game;
} GameSample;

/* Two teams of a contest. A match of many teams is judged by some of its pairs. */
typedef struct Duel
{
	int16 teams[2];
	float score; /* the first's: 1, 0.5 or 0 */
} Duel;

typedef struct Contest
{
	int64 position;
	int count; /* of novices */
	int duel_count;
	int team_count;
	Team *teams;
	double *leverage; /* for each team, how far its mean moves with one player's skill */
	int16 *debutants; /* for each team, its players with no rating */
	Duel *duels;
	int32 *samples; /* for each novice */
	int16 *sample_teams;
} Contest;

typedef struct Cohort
{
	Host *host;
	const Model *model;
	GameLayout layout;
	int novice_games;

	int career_count; /* these three are in order of time */
	Career *careers;
	int sample_count;
	GameSample *samples;
	int contest_count;
	Contest *contests;

	int player_count;
	int32 *career_of; /* for each player, the career's number plus one, or 0 */
	pg_prng_state random;
} Cohort;

/* Room for so many careers and samples, among players numbered below player_count. */
extern Cohort *cohort_create(Host *host, const Model *model, const GameLayout *layout,
							 int novice_games, int player_count, int careers, int samples);

/* About how much memory a sample takes, with its contest and its input to a network. */
extern size_t sample_bytes(const GameLayout *layout);

/* Follows a player through so many games, from a first one that is the next to be added. */
extern void cohort_enroll(Cohort *cohort, int32 player, int games, int64 debut_at);

/* Rates a match, and keeps what concerns the enrolled. */
extern void cohort_add_match(Cohort *cohort, const PlayedMatch *played, int64 position,
							 Rating *ratings);

static inline const Career *
career_of_sample(const Cohort *cohort, int32 sample)
{
	return &cohort->careers[cohort->samples[sample].career];
}

static inline int64
debut_position(const Career *career)
{
	return career->milestones[0].position;
}

/* The rating after the label's game, or NAN unless that was played before the given position. */
extern double career_label(const Career *career, int label_game, int64 before);

/* Shows each sample as the estimator would have seen it. */
typedef void (*SampleVisitor)(void *context, int32 sample, const Novice *novice);
extern CoreStatus visit_samples(const Cohort *cohort, const Estimator *estimator,
								SampleVisitor visit, void *context);

/* An input for each sample, in one allocation. NULL if the host asked to stop. */
extern NetworkInput *encode_samples(const Cohort *cohort, const Estimator *estimator);

/* How a contest's forecast fared, as means over its duels. */
typedef struct Verdict
{
	double log_loss;
	double decided;	 /* the share of the duels that were not ties */
	double foreseen; /* the share that the side with the higher skill won */
} Verdict;

/*
 * Judges the forecast with each novice's skill shifted by so much, where NULL shifts none, and
 * every debutant's by debut. slopes, unless NULL, gets the slope of the log-loss in each novice's
 * shift.
 */
extern Verdict judge_contest(const Cohort *cohort, const Contest *contest, const double *shifts,
							 double debut, double *slopes);

#endif
