/*
 * deadline.c
 *		Aborts the matches whose ready check has run out, or whose result has never come.
 *
 * A deadline that a queue has set is in an index. The default one needs none, since it falls due
 * in the order of the matches' ids. Either index begins with the dead entries of ended matches,
 * which an old snapshot lets pile up, so a backend walks them from the start only once a minute.
 */
#include "pg/queue/deadline.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "pg/backend.h"
#include "pg/queue/ready_check.h"
#include "pg/queue/tables.h"

#define FULL_WALK_EVERY 60 /* seconds */

/* When a full walk last found nothing. */
static TimestampTz all_clear_at = DT_NOBEGIN;

typedef struct Overdue
{
	int32 queue_id;
	ItemPointerData row_id;
} Overdue;

/* Adds the matches at the head of an index, for as long as its time is no later than the limit. */
static List *
add_overdue(List *found, Store *matches, StoreKey from, int column, TimestampTz limit)
{
	StoreScan *scan = store_scan_from(matches, from);

	for (Row *match; (match = store_next(scan)) != NULL &&
					 DatumGetTimestampTz(row_get(match, column)) <= limit;)
		if (column == MATCH_DUE_AT || row_is_null(match, MATCH_DUE_AT))
		{
			Overdue *overdue = palloc(sizeof(Overdue));

			*overdue = (Overdue){DatumGetInt32(row_get(match, MATCH_QUEUE_ID)), match->tts_tid};
			found = lappend(found, overdue);
		}
	store_end_scan(scan);
	return found;
}

static List *
find_overdue(Store *matches)
{
	TimestampTz now = clock_now();
	bool full = now < all_clear_at || seconds_between(all_clear_at, now) > FULL_WALK_EVERY;
	TimestampTz from = full ? DT_NOBEGIN : seconds_after(all_clear_at, -FULL_WALK_EVERY);
	List *found =
		add_overdue(NIL, matches, STORE_KEY("live_match_by_deadline", TimestampTzGetDatum(from)),
					MATCH_DUE_AT, now);

	if (!full)
		return found;
	found = add_overdue(found, matches, live_match_key(0), MATCH_CREATED_AT,
						seconds_after(now, -DEFAULT_RESULT_WITHIN));
	all_clear_at = found == NIL ? now : DT_NOBEGIN;
	return found;
}

List *
queues_with_overdue_matches(void)
{
	Store *matches = store_open("live_match", STORE_READ);
	List *overdue = find_overdue(matches);
	List *queues = NIL;
	ListCell *cell;

	foreach (cell, overdue)
		queues = list_append_unique_int(queues, ((Overdue *) lfirst(cell))->queue_id);
	store_close(matches);
	return queues;
}

void
abort_overdue_matches(int32 queue_id)
{
	Store *matches = store_open("live_match", STORE_WRITE);
	List *found = find_overdue(matches);
	Store *ended = found != NIL ? store_open("ended_match", STORE_WRITE) : NULL;
	MatchEnding no_result = {clock_now(), cstring_to_text("no_result")};
	ListCell *cell;

	foreach (cell, found)
	{
		Overdue *overdue = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (overdue->queue_id != queue_id || !store_try_lock(matches, &overdue->row_id))
			continue;

		Row *match = store_fetch(matches, &overdue->row_id);

		if (!match_is(match, "proposed"))
			end_match(matches, ended, match, no_result);
		else if (try_lock_proposed_tickets(match))
			lapse_match(matches, match);
	}
	if (ended != NULL)
		store_close(ended);
	store_close(matches);
}
