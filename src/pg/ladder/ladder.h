/*
 * ladder.h
 *		What queues need from ladders. Ladders know nothing of queues.
 */
#ifndef MATCHMAKE_LADDER_H
#define MATCHMAKE_LADDER_H

#include "postgres.h"

#include "fmgr.h"
#include "datatype/timestamp.h"
#include "utils/jsonb.h"

typedef struct Ladder Ladder;

/* A ladder lives to the end of the transaction. */
extern const Ladder *ladder_by_name(text *name, bool missing_ok);
extern const Ladder *ladder_by_id(int32 ladder_id);
extern const Ladder *ladder_create(text *name, Jsonb *settings);
extern int32 ladder_id(const Ladder *ladder);

/* The spread of one player's performance; Elo and Glicko-2 imply one by their scale. */
extern double ladder_beta(const Ladder *ladder);

/* What the matcher knows of a player. */
typedef struct Standing
{
	double skill;
	double sigma;
	int games;
} Standing;

/* A player with no rating gets the ladder's starting one. Takes no row locks. */
extern void ladder_standings(const Ladder *ladder, int count, text *const *players,
							 Standing *standings);

/* Each team's chance to win, by the ladder's model. team[i] counts from 1. */
extern void ladder_forecast(const Ladder *ladder, int count, const double *skill,
							const double *sigma, const int32 *team, int teams, double *chances);

/* A result as a caller reports it, not yet checked. */
typedef struct Report
{
	const Ladder *ladder;
	int64 match_id; /* 0 for a match made elsewhere, which gets a new id */
	text *external_id;
	TimestampTz played_at;

	int count;
	text **players;
	const int32 *team;	/* from 1 */
	const int64 *party; /* players with one number queued together; may be NULL */

	int teams;
	const int32 *ranks;
	Jsonb *stats;	/* may be NULL */
	Jsonb *details; /* may be NULL */
} Report;

#endif
