/*
 * deadline.c
 *		Aborts the matches whose ready check has run out, or whose result has never come.
 */
#include "pg/queue/deadline.h"

#include "utils/builtins.h"

#include "pg/backend.h"
#include "pg/queue/oldest.h"
#include "pg/queue/ready_check.h"
#include "pg/queue/tables.h"

static const AgeIndex matches_by_deadline = {"live_match_by_deadline", MATCH_DUE_AT};

bool
has_overdue_matches(Store *matches, int32 queue_id)
{
	return has_rows(matches, &matches_by_deadline, queue_id, clock_now());
}

void
abort_overdue_matches(int32 queue_id)
{
	Store *matches = store_open("live_match", STORE_WRITE);
	MatchEnding no_result = {clock_now(), cstring_to_text("no_result")};
	StoreScan *scan = scan_from_oldest(matches, &matches_by_deadline, queue_id, no_result.at);
	Store *ended = store_peek(scan) != NULL ? store_open("ended_match", STORE_WRITE) : NULL;

	for (Row *match; (match = store_next(scan)) != NULL;)
	{
		if (!store_try_lock(matches, &match->tts_tid))
			continue;
		if (!match_is(match, "proposed"))
			end_match(matches, ended, match, no_result);
		else if (try_lock_proposed_tickets(match))
			lapse_match(matches, match);
	}
	store_end_scan(scan);
	if (ended != NULL)
		store_close(ended);
	store_close(matches);
}
