/*
 * versions.h
 *		A ladder's stored novice models, and which of them is active.
 */
#ifndef MATCHMAKE_VERSIONS_H
#define MATCHMAKE_VERSIONS_H

#include "pg/ladder/definition.h"

#include "core/novice/score.h"

/* What is stored beside a model's bytes. */
typedef struct NoviceModel
{
	int32 version;
	const Estimator *estimator;
	TimestampTz holdout_from; /* when the first novice that it was not trained on began */

	/* These are only written. */
	Jsonb *settings;
	int steps;
	Score score;
} NoviceModel;

/* Gives the model the ladder's next version. The caller holds the ladder's lock. */
extern void store_novice_model(const Ladder *ladder, NoviceModel *model);

/*
 * The version that an argument names, or for a null the active one. Raises an error if it is
 * missing, damaged, or made for another rating model.
 */
extern NoviceModel *novice_model_arg(const Ladder *ladder, FunctionCallInfo fcinfo, int position);

/* The active model, ready to predict. It is kept until its row or the choice of model changes. */
typedef struct ActiveModel
{
	int32 version;
	const Estimator *estimator;
	NetworkPass *pass;
} ActiveModel;

/* What the active model adds to the starting rating of a player who has none; 0 without a model. */
extern double active_debut_shift(const Ladder *ladder);

/* NULL if there is none. One that cannot be used gets a warning, and never an error. */
extern const ActiveModel *active_novice_model(const Ladder *ladder);

/* Sets the version's activated_at. */
extern void note_activation(const Ladder *ladder, int32 version);

#endif
