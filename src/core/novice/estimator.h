/*
 * estimator.h
 *		A novice model: from a new player's games to an estimate of their skill.
 *
 * The published form sees the last game alone, and predicts the rating at a later game. The pooled
 * form sees the mean of each feature over all the player's games, and the rating as it stands, and
 * predicts how far that rating is off. Either estimate tapers into the rating as the novice's games
 * run out.
 */
#ifndef MATCHMAKE_ESTIMATOR_H
#define MATCHMAKE_ESTIMATOR_H

#include "core/novice/game.h"

#define MAX_NOVICE_GAMES 100

typedef enum Form
{
	FORM_POOLED,
	FORM_PUBLISHED,
	FORMS
} Form;

/* These end with NULL. */
extern const char *const form_names[];
extern const char *const architecture_names[];

/* All that decides an estimator's size. */
typedef struct EstimatorDesign
{
	int form;
	const char *rating_model;
	int novice_games; /* the paper's C */
	int label_game;	  /* the paper's K */
	int taper_games;
	GameLayout layout;
	NetworkShape shape; /* its inputs follow from the form and the layout */
} EstimatorDesign;

typedef struct Estimator
{
	EstimatorDesign design;
	Network *network;

	/* What training saw of the data: one array of calibration_size() numbers, in parts. */
	float *calibration;
	float *label;	/* the labels' mean and deviation, in betas */
	float *debut;	/* how far a player with no rating is from the starting one, in betas */
	float *edges;	/* for each feature of a snapshot, where each bin after the lowest begins */
	float *centers; /* for each number of the context */
	float *scales;
} Estimator;

/* Drops what the architecture does not read from the layout, and sizes the inputs. */
extern EstimatorDesign complete_design(EstimatorDesign design);
extern bool design_is_valid(const EstimatorDesign *design);

/* An untrained estimator. It keeps the design's names without copying them. */
extern Estimator *estimator_create(Host *host, const EstimatorDesign *design);
extern size_t calibration_size(const Estimator *estimator);

/*
 * A profile is what the pooled form remembers of a novice: the mean of each feature, then in how
 * many games each was present. It starts as zeros, and is aligned as a float. Other forms need 0
 * bytes.
 */
extern size_t profile_bytes(const Estimator *estimator);
extern void profile_add(const Estimator *estimator, void *profile, const float *game);

/* A novice after a game. */
typedef struct Novice
{
	const float *game;
	const void *profile; /* with that game in it */
	double mu;
	double sigma;
	int games;
} Novice;

/* The network's input, written to input_bytes() of memory that is aligned as a float. */
extern size_t input_bytes(const Estimator *estimator);
extern NetworkInput encode_novice(const Estimator *estimator, const Model *model,
								  const Novice *novice, void *memory);

/* The two things that encoding scales and bins, as they are before it. */
extern void raw_context(const Estimator *estimator, const Model *model, const Novice *novice,
						float *context);
extern const float *raw_snapshots(const Estimator *estimator, const Novice *novice);

/* The skill that an output of the network stands for, and then what the taper leaves of that. */
extern double predicted_skill(const Estimator *estimator, const Model *model, double mu,
							  float output);
extern double tapered_skill(const Estimator *estimator, double predicted, double mu, int games);

/* What to add to the starting rating of a player who has yet to play. */
extern double debut_shift(const Estimator *estimator, const Model *model);

/* estimator_bytes.c: the stored form, the same on every machine. NULL memory asks for the size. */
extern size_t estimator_write(const Estimator *estimator, char *memory);

/* Trusts nothing in the bytes. Returns NULL, and says why, unless they are a whole estimator. */
extern Estimator *estimator_read(Host *host, const char *bytes, size_t size, const char **fault);

#endif
