/*
 * roster.h
 *		The ratings that a job works on, held in memory and written back at its end.
 *
 * A roster numbers its players from 0, in the order in which it meets them. Live results, imports,
 * rebuilds and adjustments all change ratings this way, so the leaderboard and the divisions have
 * one place to follow.
 */
#ifndef MATCHMAKE_ROSTER_H
#define MATCHMAKE_ROSTER_H

#include "pg/ladder/definition.h"

#include "storage/itemptr.h"

#include "pg/intern.h"
#include "pg/store.h"

/* What a ladder keeps of a player beside the model's Rating. */
typedef struct Member
{
	text *name;
	double skill;	/* a novice's estimate, or NAN */
	bytea *profile; /* what the novice model remembers of their games, or NULL */
	int64 progress;
	int32 season_games;
	ItemPointerData row_id; /* invalid if there is no stored rating */
	bool rated;				/* has a result or a starting rating, and so is to be stored */
} Member;

typedef struct Serving Serving;

typedef struct Roster
{
	const Ladder *ladder;
	int32 count;
	Member *members; /* these two move as the roster grows */
	Rating *ratings;

	/* When the results rated so far were played. A late one came after a later one of a player. */
	TimestampTz earliest; /* DT_NOEND if there is none */
	TimestampTz earliest_late;
	int64 late;

	MemoryContext context;
	int32 capacity;
	int32 read; /* for roster_read_new() */
	Interner *names;
	Serving *serving; /* for pg/novice/serve.c */
} Roster;

extern Roster *roster_create(const Ladder *ladder);
extern void roster_free(Roster *roster);

/* A player's number. One not met before starts with a new player's rating. */
extern int32 roster_number(Roster *roster, const text *name);

/*
 * Locks and reads the stored rating of every player met so far, in order of name, so that jobs
 * which share players cannot deadlock. The caller holds the ladder's lock.
 */
extern void roster_lock(Roster *roster);

/*
 * These two lock nothing, so a caller who will write holds the ladder's exclusive lock. The first
 * reads the players who have been met since it was last called.
 */
extern void roster_read_new(Roster *roster, Store *ratings);
extern void roster_read_all(Roster *roster);

/* Makes every player new again, for a replay. */
extern void roster_reset(Roster *roster);

/* Writes the ratings that have changed, and deletes those of players who are no longer rated. */
extern void roster_save(Roster *roster);

/* Whether a player is past placement and has played in this season. */
extern bool roster_is_ranked(const Roster *roster, int32 player);

/* Puts players' numbers in the order of every index on their names. */
extern void roster_sort_by_name(const Roster *roster, int32 *players, int32 count);

extern bool ladder_has_ratings(const Ladder *ladder);

/* Brings the leaderboard and the divisions in line with a change of settings. */
extern void roster_relist(const Ladder *old, const Ladder *ladder);

#endif
