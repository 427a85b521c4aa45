/*
 * train.h
 *		Training candidates on a ladder's earlier novices, and scoring them on the later ones.
 */
#ifndef MATCHMAKE_TRAIN_H
#define MATCHMAKE_TRAIN_H

#include "pg/novice/gather.h"
#include "pg/novice/training_settings.h"
#include "pg/novice/versions.h"

typedef struct Training
{
	const Ladder *ladder;
	TrainingSettings *settings;
	Census *census;
	CohortRequest request;

	MemoryContext cohort_context;
	Cohort *cohort;
	const Career *first_held_out; /* NULL if there are no novices */
} Training;

/* Reads the history. Labels can then be taken from any game up to the settings' label_game. */
extern Training *training_begin(const Ladder *ladder, TrainingSettings *settings);

/* Returns NULL, with a notice, if there is too little to learn from. */
extern NoviceModel *train_candidate(const Training *training, CandidateModel candidate,
									int label_game);

/* Fills in the columns of a score, from matches to ladder_mse. */
#define SCORE_COLUMNS 12
extern void score_columns(const Score *score, Datum *values, bool *nulls);

#endif
