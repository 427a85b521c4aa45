/*
 * game.h
 *		What one game says of one player, as a vector of features.
 *
 * The vector has three parts: a summary of the final state, the line-up, and the snapshots from
 * the last to the first. So a layout with fewer slices, or with the summary alone, reads a prefix
 * of a fuller one's vector. NAN marks a feature that is missing.
 */
#ifndef MATCHMAKE_GAME_H
#define MATCHMAKE_GAME_H

#include "core/novice/network.h"
#include "core/rating/model.h"

#define MAX_LAYOUT_MODES 16

/* Names in strcmp order. */
typedef struct Vocabulary
{
	int count;
	const char **names;
} Vocabulary;

/* A statistic or mode that is not listed is passed over. Other characters share one more row. */
typedef struct GameLayout
{
	Vocabulary statistics;
	Vocabulary modes;
	Vocabulary characters;
	int slices;
} GameLayout;

extern int summary_size(const GameLayout *layout);
extern int lineup_characters(const GameLayout *layout);
extern int snapshot_size(const GameLayout *layout);
extern int game_size(const GameLayout *layout);

/* A player as the match began. */
typedef struct Entrance
{
	double mu;
	double sigma;
	int32 games;
	int64 last_played;
	const char *character; /* may be NULL */
} Entrance;

typedef struct PlayedMatch
{
	const Model *model;
	const MatchResult *result;
	const Entrance *entrances; /* for each seat */
	Snapshots snapshots;
} PlayedMatch;

/* Features measure a rating from a new player's, in betas, whatever the ladder's scale. */
static inline float
relative_skill(const Model *model, double mu)
{
	return (float) ((mu - model->mu) / model_beta(model));
}

/* Fills in games[seat] for each seat where that is not NULL. */
extern void describe_games(const GameLayout *layout, const PlayedMatch *played,
						   float *const *games);

#endif
