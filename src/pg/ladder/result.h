/*
 * result.h
 *		A checked result, rating it, and its row in the ladder's history.
 */
#ifndef MATCHMAKE_RESULT_H
#define MATCHMAKE_RESULT_H

#include "pg/ladder/roster.h"

#include "nodes/execnodes.h"
#include "utils/array.h"

enum
{
	RESULT_MATCH_ID,
	RESULT_TURN,
	RESULT_BATCH,
	RESULT_PLAYED_AT,
	RESULT_LADDER_ID,
	RESULT_VOIDED,
	RESULT_EXTERNAL_ID,
	RESULT_MODE,
	RESULT_SECONDS,
	RESULT_IMPORTANCE,
	RESULT_MARGIN,
	RESULT_PLAYERS,
	RESULT_TEAM,
	RESULT_RANKS,
	RESULT_PARTICIPATION,
	RESULT_PARTY,
	RESULT_HOME,
	RESULT_QUIT,
	RESULT_CHARACTERS,
	RESULT_STATISTIC_NAMES,
	RESULT_STATISTICS,
	RESULT_SNAPSHOT_POSITIONS,
	RESULT_SNAPSHOT_SECONDS,
	RESULT_SNAPSHOT_STATISTICS,

	/* What rating the result gave. */
	RESULT_FORECAST,
	RESULT_RATINGS,
	RESULT_UNDO,
	RESULT_COLUMNS
};

/* As RESULT_RATINGS stores it. */
typedef struct RatingChange
{
	double mu_before;
	double sigma_before;
	double mu_after;
	double sigma_after;
} RatingChange;

typedef struct LadderResult
{
	int64 match_id;
	int64 turn;
	int64 batch;	   /* set by appearances_add() */
	text *external_id; /* may be NULL */

	MatchResult match;
	Seat *seats; /* match.seats, to write to */
	text **players;
	text **characters; /* may be NULL, and so may each */
	Snapshots snapshots;

	/* Set by result_rate() or result_read_ratings(). */
	double *forecast;
	RatingChange *changes; /* for each seat */
	int64 *undo;		   /* a version, then a record of undo.h for each seat */
	int undo_count;
} LadderResult;

/* A result with room for its players, and every optional value at its default. */
extern LadderResult *result_create(int count);

extern void result_set_character(LadderResult *result, int seat, text *character);

/* Makes a party of the teammates who have the same number. */
extern void result_label_parties(LadderResult *result, const int64 *party);

/* Checks a caller's report, and reads its stats and details. */
extern LadderResult *result_from_report(const Report *report);

/* How messages name a match. */
extern char *result_label(int64 match_id, const text *external_id);

/* Gives each seat its player's number in the roster. */
extern void result_seat(LadderResult *result, Roster *roster);

/* Rates a seated result. */
extern void result_rate(LadderResult *result, Roster *roster);

/* Takes a seated result, with its ratings read, out of the roster, as undo_match() does. */
extern void result_undo(const LadderResult *result, Roster *roster, TimestampTz since);

/* Returns a rated result as rows of matchmake.rating_change. */
extern void return_changes(FunctionCallInfo fcinfo, const LadderResult *result);

/* Makes a stored result one to rate. Some of it may point into the row. */
extern LadderResult *result_read(const Row *row);
extern void result_read_ratings(LadderResult *result, const Row *row);

/* Set the columns before RESULT_FORECAST, and the rest, in a row of nulls. */
extern void result_write(const LadderResult *result, const Ladder *ladder, Row *row);
extern void result_write_ratings(const LadderResult *result, Row *row);

/*
 * Raises "conflicting result" unless the two say the same, in whatever order of players and
 * teams. With shared_statistics, a statistic that only one of them has makes no difference.
 */
extern void result_check_repeat(const LadderResult *result, const LadderResult *stored,
								bool shared_statistics);
extern void result_report_conflict(const LadderResult *result, const char *difference);

/* Collects who played in which match, to write it in index order. */
typedef struct Appearances Appearances;

extern Appearances *appearances_open(const Roster *roster);
extern void appearances_add(Appearances *appearances, LadderResult *result);
extern void appearances_close(Appearances *appearances);

/* The ids of a player's results on every ladder. */
extern int64 *appearances_of(const text *player, int64 *count);

/* Deletes every result of a ladder. */
extern void results_delete(const Ladder *ladder);

#endif
