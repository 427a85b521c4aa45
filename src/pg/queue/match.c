/*
 * match.c
 *		The rows of matches that queues made, and how a match ends.
 */
#include "pg/queue/match.h"

#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "pg/queue/tables.h"

Row *
lock_live_match(Store *live, int64 match_id)
{
	return store_find_for_update(live, STORE_KEY("live_match_pkey", Int64GetDatum(match_id)));
}

Row *
find_ended_match(Store *ended, int64 match_id)
{
	Row *match = store_find(ended, STORE_KEY("ended_match_pkey", Int64GetDatum(match_id)));

	if (match == NULL)
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_OBJECT),
						errmsg("match %lld does not exist in any queue", (long long) match_id)));
	return match;
}

void
require_match_state(const Row *match, const char *state, const char *action)
{
	const char *actual = TextDatumGetCString(row_get(match, MATCH_STATE));

	if (strcmp(actual, state) != 0)
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("match %lld is %s, and cannot %s",
						(long long) DatumGetInt64(row_get(match, MATCH_ID)), actual, action)));
}

void
end_match(Store *live, Store *ended, Row *match, const char *state, TimestampTz at)
{
	Row *row = store_copy_row(ended, match, LIVE_MATCH_COLUMNS);

	row_set(row, MATCH_STATE, CStringGetTextDatum(state));
	row_set(row, MATCH_ENDED_AT, TimestampTzGetDatum(at));
	store_append(ended, row);
	store_delete(live, &match->tts_tid);
}
