/*
 * replay.h
 *		Going through a ladder's history in order: to rebuild it, or to learn from it.
 */
#ifndef MATCHMAKE_REPLAY_H
#define MATCHMAKE_REPLAY_H

#include "pg/ladder/result.h"

#include "core/rating/history.h"

enum
{
	ADJUSTMENT_LADDER_ID,
	ADJUSTMENT_AFTER,
	ADJUSTMENT_TURN,
	ADJUSTMENT_MADE_AT,
	ADJUSTMENT_PLAYER,
	ADJUSTMENT_MU,
	ADJUSTMENT_SIGMA,
	ADJUSTMENT_PULL,
	ADJUSTMENT_ADDED_SIGMA,
	ADJUSTMENT_ENDS_SEASON
};

typedef struct LadderAdjustment
{
	int32 player; /* a number in the roster, or ALL_PLAYERS */
	Adjustment change;
	int32 ends_season; /* or 0 */
} LadderAdjustment;

/* Each call runs in a memory context that is reset after it, and what it is given goes then too. */
typedef struct HistoryVisitor
{
	void (*result)(void *context, LadderResult *result, Row *row);
	void (*adjustment)(void *context, const LadderAdjustment *adjustment); /* may be NULL */
	void *context;
	const char *activity; /* for progress messages, such as "rebuilding" */
} HistoryVisitor;

/*
 * Visits the results that are not void, seated in the roster, and the adjustments between them.
 * Takes no lock, and sees the history as of one moment. Returns the number of results.
 */
extern int64 walk_history(Roster *roster, const HistoryVisitor *visitor);

/* The same, from the results that were played at this time. */
extern int64 walk_history_since(Roster *roster, TimestampTz since, const HistoryVisitor *visitor);

extern void apply_adjustment(Roster *roster, const LadderAdjustment *adjustment);

/* The history in compact form, in the current memory context. */
extern History *load_history(const Ladder *ladder);

#endif
