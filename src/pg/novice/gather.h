/*
 * gather.h
 *		Reads a cohort of novices from a ladder's history.
 */
#ifndef MATCHMAKE_GATHER_H
#define MATCHMAKE_GATHER_H

#include "pg/ladder/replay.h"

#include "core/novice/cohort.h"

/* Who plays in a history and what it records. Positions count its matches from 0. */
typedef struct Census Census;

/* Reads the matches played before a time. Takes no lock. */
extern Census *take_census(const Ladder *ladder, TimestampTz before);

/* The layout that suits the history. Statistics, unless the list is empty, are the ones to use. */
extern GameLayout census_layout(const Census *census, SettingList statistics, int most_slices);

/* Where the burn-in ends, given its share of the history. */
extern int64 census_burn_in(const Census *census, double share);

extern const text *census_player(const Census *census, int32 player);

typedef struct CohortRequest
{
	const EstimatorDesign *design; /* for its layout, novice_games and label_game */
	int64 first_debut;			   /* a position */
	int memory;					   /* megabytes; the latest novices who fit are taken */
	const text *only_player;	   /* may be NULL */
} CohortRequest;

/* Replays the history under the ladder's present parameters. */
extern Cohort *gather_cohort(Census *census, const CohortRequest *request);

/* The players of a seated result as they stand in a roster, with their characters. */
extern Entrance *read_entrances(const LadderResult *result, const Rating *ratings);

#endif
