/*
 * match.h
 *		The rows of matches that queues made: their rosters, and how a match starts and ends.
 *
 * Locks are taken in one order: the queue, then the match, then its tickets or players.
 */
#ifndef MATCHMAKE_MATCH_H
#define MATCHMAKE_MATCH_H

#include "pg/event/event.h"
#include "pg/queue/queue.h"
#include "pg/store.h"

#define live_match_key(match_id) STORE_KEY("live_match_pkey", Int64GetDatum(match_id))
#define ended_match_key(match_id) STORE_KEY("ended_match_pkey", Int64GetDatum(match_id))

/* A roster starts at version 1. Each leaver, and each backfill, makes the next. */
typedef struct MatchSeat
{
	text *player;
	text *role; /* may be NULL */
	int64 ticket_id;
	int32 team; /* from 1 */
	int32 joined_in;
	int32 left_in; /* 0 while the player is there */
	double skill;
	double latency; /* may be NAN */
} MatchSeat;

/* Seats are only ever added, so a leaver keeps theirs. Those of one ticket stand together. */
typedef struct MatchRoster
{
	int version;
	int teams;
	int count;
	MatchSeat *seats;
	TimestampTz *began_at; /* of each version; the first is the match's creation */
} MatchRoster;

static inline bool
is_seated(const MatchSeat *seat, int version)
{
	return seat->joined_in <= version && (seat->left_in == 0 || seat->left_in > version);
}

/* A copy that outlives the row. */
extern MatchRoster *read_match_roster(const Row *match);
extern void write_match_roster(Row *match, const MatchRoster *roster);

/* Writes only who has joined and left, so a large match's other columns stay where they are. */
extern void write_roster_changes(Row *match, const MatchRoster *roster);
extern int roster_version(const Row *match);

/* Begins the next version, and returns its number. */
extern int advance_roster(MatchRoster *roster, TimestampTz now);

/* Raises an error if the player was never in the match. */
extern MatchSeat *find_seat(const MatchRoster *roster, const text *player, int64 match_id);

/* Fills in each team's open places, and returns their sum. Leavers count against the limit. */
extern int count_places(const MatchRoster *roster, const MatchSettings *settings, int *places);
extern bool takes_backfill(const Row *match, TimestampTz now);

/* Sets open_since in a row that is yet to be written: it is null unless places are on offer. */
extern void update_opening(Row *match, const MatchRoster *roster, const MatchSettings *settings,
						   TimestampTz now);

extern int64 match_id_arg(FunctionCallInfo fcinfo);

/* NULL if it has ended, or never was. */
extern Row *lock_live_match(Store *live, int64 match_id);

/* Raises "match ... cannot <action>" for one in any other state. */
extern Row *lock_ready_match(Store *live, int64 match_id, const char *action);

/* Raises an error if there is none. */
extern Row *find_ended_match(Store *ended, int64 match_id);

extern bool match_is(const Row *match, const char *state);

/* Raises "match ... cannot <action>" unless it is in this state. */
extern void require_match_state(const Row *match, const char *state, const char *action);

extern void record_match_event(const Row *match, EventKind kind, TimestampTz at);

/* Makes a row, yet to be written, that of a match which is ready from now on. */
extern void start_match(Row *match, const QueueSettings *settings, TimestampTz now);

typedef struct MatchEnding
{
	TimestampTz at;
	text *reason;	  /* given for an aborted match, and NULL for a finished one */
	ArrayType *ranks; /* of one that is finished but not rated */
} MatchEnding;

/* Moves a locked match to the history. */
extern void end_match(Store *live, Store *ended, Row *match, MatchEnding ending);

#endif
