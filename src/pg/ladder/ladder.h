/*
 * ladder.h
 *		What queues need from ladders. Ladders know nothing of queues.
 */
#ifndef MATCHMAKE_LADDER_H
#define MATCHMAKE_LADDER_H

#include "postgres.h"

#include "fmgr.h"
#include "datatype/timestamp.h"
#include "storage/lockdefs.h"
#include "utils/jsonb.h"

typedef struct Ladder Ladder;

/* A ladder lives to the end of the transaction. */
extern const Ladder *ladder_by_name(text *name, bool missing_ok);
extern const Ladder *ladder_by_id(int32 ladder_id);
extern const Ladder *ladder_unless_dropped(int32 ladder_id);
extern const Ladder *ladder_create(text *name, Jsonb *settings);
extern int32 ladder_id(const Ladder *ladder);

/* The spread of one player's performance; Elo and Glicko-2 imply one by their scale. */
extern double ladder_beta(const Ladder *ladder);
extern double ladder_starting_mu(const Ladder *ladder);

/* What the matcher knows of a player. */
typedef struct Standing
{
	double skill;
	double sigma;
	int games;
} Standing;

/* A player with no rating gets the starting one, or the novice model's guess. Locks no row. */
extern void ladder_standings(const Ladder *ladder, int count, text *const *players,
							 Standing *standings);

/* The skill that each player gains by queueing in a party of this size. */
extern double ladder_party_offset(const Ladder *ladder, int size);

/* Each team's chance to win, by the ladder's model. team[i] counts from 1. */
extern void ladder_forecast(const Ladder *ladder, int count, const double *skill,
							const double *sigma, const int32 *team, int teams, double *chances);

/*
 * Locks a ladder to the end of the transaction, and returns it as it then stands. A shared lock
 * keeps it from being altered, rebuilt or dropped.
 */
extern const Ladder *ladder_lock(const Ladder *ladder, LOCKMODE mode);

/*
 * Housekeeping that makes leaderboards faster to read, and spares results from doing it. It
 * never waits. Returns whether there was any to do.
 */
extern bool fold_leaderboards(void);

/* A played_at that stands for the moment of rating, so that the result cannot be late. */
#define PLAYED_NOW DT_NOBEGIN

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

	/* What a queue saw of leavers and joiners, for stats to override. Both may be NULL. */
	const double *participation;
	const bool *quit;

	int teams;
	const int32 *ranks;
	Jsonb *stats;	/* may be NULL */
	Jsonb *details; /* may be NULL */
} Report;

/*
 * Rates results, on any ladders, in the order given, and returns them from a set-returning
 * function as rows of matchmake.rating_change. A result that is stored already gives the same rows
 * again; a different one for the same match is an error.
 */
extern void rate_reports(FunctionCallInfo fcinfo, int count, Report *reports);

#endif
