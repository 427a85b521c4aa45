/*
 * match.h
 *		The rows of matches that queues made, and how a match ends.
 */
#ifndef MATCHMAKE_MATCH_H
#define MATCHMAKE_MATCH_H

#include "postgres.h"

#include "datatype/timestamp.h"

#include "pg/store.h"

/* NULL if it has ended, or never was. */
extern Row *lock_live_match(Store *live, int64 match_id);

/* Raises an error if there is none. */
extern Row *find_ended_match(Store *ended, int64 match_id);

/* Raises "match ... cannot <action>" unless it is in this state. */
extern void require_match_state(const Row *match, const char *state, const char *action);

/* Moves a locked match to the history. */
extern void end_match(Store *live, Store *ended, Row *match, const char *state, TimestampTz at);

#endif
