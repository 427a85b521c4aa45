/*
 * deadline.c
 *		Aborts the matches whose ready check has run out, or whose result has never come.
 *
 * A deadline that a queue has set is in an index. The default one needs none, since it falls due
 * in the order of the matches' ids. Either index begins with the dead entries of ended matches,
 * which an old snapshot lets pile up, so after a walk over them that finds nothing, a backend
 * rests.
 */
#include "pg/queue/deadline.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "pg/backend.h"
#include "pg/queue/ready_check.h"
#include "pg/queue/tables.h"

/* The longest rests, in seconds. A transaction may commit a match that is long overdue. */
#define SET_DEADLINE_REST 60
#define DEFAULT_DEADLINE_REST 3600

typedef struct Rest
{
	TimestampTz from;
	TimestampTz until;
} Rest;

typedef struct Overdue
{
	int32 queue_id;
	ItemPointerData row_id;
} Overdue;

static bool
is_resting(const Rest *rest, TimestampTz now)
{
	return rest->from <= now && now < rest->until;
}

static List *
add_overdue(List *found, const Row *match)
{
	Overdue *overdue = palloc(sizeof(Overdue));

	*overdue = (Overdue){DatumGetInt32(row_get(match, MATCH_QUEUE_ID)), match->tts_tid};
	return lappend(found, overdue);
}

/* While it rests, it looks only at recent deadlines. */
static List *
past_set_deadline(Store *matches, TimestampTz now)
{
	static Rest rest;
	bool resting = is_resting(&rest, now);
	TimestampTz from = resting ? seconds_after(rest.from, -SET_DEADLINE_REST) : DT_NOBEGIN;
	StoreScan *scan =
		store_scan_from(matches, STORE_KEY("live_match_by_deadline", TimestampTzGetDatum(from)));
	List *found = NIL;

	for (Row *match; (match = store_next(scan)) != NULL &&
					 DatumGetTimestampTz(row_get(match, MATCH_DUE_AT)) <= now;)
		found = add_overdue(found, match);
	store_end_scan(scan);
	if (!resting)
		rest = (Rest){now, found == NIL ? seconds_after(now, SET_DEADLINE_REST) : now};
	return found;
}

static List *
past_default_deadline(Store *matches, TimestampTz now)
{
	static Rest rest;

	if (is_resting(&rest, now))
		return NIL;

	StoreScan *scan = store_scan(matches, STORE_ALL("live_match_pkey"));
	TimestampTz until = seconds_after(now, DEFAULT_DEADLINE_REST);
	List *found = NIL;

	for (Row *match; (match = store_next(scan)) != NULL;)
	{
		TimestampTz due = seconds_after(DatumGetTimestampTz(row_get(match, MATCH_CREATED_AT)),
										DEFAULT_RESULT_WITHIN);

		if (due > now)
		{
			until = Min(until, due);
			break;
		}
		if (row_is_null(match, MATCH_DUE_AT))
			found = add_overdue(found, match);
	}
	store_end_scan(scan);
	rest = (Rest){now, found == NIL ? until : now};
	return found;
}

static List *
find_overdue(Store *matches)
{
	TimestampTz now = clock_now();

	return list_concat(past_set_deadline(matches, now), past_default_deadline(matches, now));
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
