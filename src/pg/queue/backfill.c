/*
 * backfill.c
 *		Leavers, and filling the open places of running matches.
 *
 * A pass reads a match without locking it, and writes only if the row is still the one that it
 * read. So a backfill that was formed for an older roster does not apply.
 */
#include "pg/queue/backfill.h"

#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "core/bounds.h"
#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/queue/oldest.h"
#include "pg/queue/tables.h"
#include "pg/queue/ticket.h"

typedef struct OpenMatch
{
	int64 match_id;
	ItemPointerData row_id;
} OpenMatch;

static const AgeIndex openings_by_age = {"live_match_to_fill", MATCH_OPEN_SINCE};

/*
 * In a pass
 */

static void
add_seat(QueuePass *pass, const MatchSeat *seat)
{
	Row *ticket = find_ended_ticket(pass->ended, seat->ticket_id);
	int size = 0;
	text **party = ticket ? array_names(row_get(ticket, TICKET_PLAYERS), "players", &size) : NULL;

	for (int member = 0; member < size; member++)
		if (compare_names(party[member], seat->player) == 0)
			pool_add_seat(pass->builder, ticket, member, seat->team - 1, seat->role);
}

static void
add_opening(QueuePass *pass, const Row *match)
{
	const MatchRoster *roster = read_match_roster(match);
	TimestampTz since = DatumGetTimestampTz(row_get(match, MATCH_OPEN_SINCE));
	int places[MAX_MATCH_PLAYERS];

	if (count_places(roster, &pass->queue->settings->match, places) == 0)
		return;
	pool_add_opening(
		pass->builder, Max(seconds_between(since, pass->now), 0),
		row_is_null(match, MATCH_REGION) ? NULL : DatumGetTextPP(row_get(match, MATCH_REGION)),
		row_is_null(match, MATCH_ATTRIBUTES) ? NULL
											 : DatumGetJsonbP(row_get(match, MATCH_ATTRIBUTES)),
		roster->teams, places);
	for (int i = 0; i < roster->count; i++)
		if (roster->seats[i].left_in == 0)
			add_seat(pass, &roster->seats[i]);

	/* Nobody gets a second seat, whether or not they were seen to leave the first. */
	for (int i = 0; i < roster->count; i++)
		pool_bar_player(pass->builder, roster->seats[i].player);

	OpenMatch *open = palloc(sizeof(OpenMatch));

	*open = (OpenMatch){DatumGetInt64(row_get(match, MATCH_ID)), match->tts_tid};
	pass->openings = lappend(pass->openings, open);
}

static void
close_opening(Store *matches, Row *match)
{
	Row *row = store_copy_row(matches, match, LIVE_MATCH_COLUMNS);

	row_set_pointer(row, MATCH_OPEN_SINCE, NULL);
	if (store_try_lock(matches, &match->tts_tid))
		store_update(matches, &match->tts_tid, row);
}

void
read_openings(QueuePass *pass)
{
	Store *matches = store_open("live_match", STORE_WRITE);
	StoreScan *scan = scan_from_oldest(matches, &openings_by_age, pass->queue->id, DT_NOEND);

	/* A match may have been written since the tickets were opened, and its own must be in sight. */
	store_refresh(pass->ended);
	for (Row *match; (match = store_next(scan)) != NULL;)
	{
		/* Skills on another ladder's scale cannot be compared with the tickets'. */
		if (!takes_backfill(match, pass->now) ||
			DatumGetInt32(row_get(match, MATCH_LADDER_ID)) != pass->queue->ladder_id)
			close_opening(matches, match);
		else if (!store_row_is_busy(match))
			add_opening(pass, match);
	}
	store_end_scan(scan);
	store_close(matches);
}

static OpenMatch *
open_match(const QueuePass *pass, int opening)
{
	return list_nth(pass->openings, opening);
}

int64
opening_match_id(const QueuePass *pass, int opening)
{
	return open_match(pass, opening)->match_id;
}

bool
try_lock_opening(QueuePass *pass, Store *matches, int opening)
{
	return store_try_lock(matches, &open_match(pass, opening)->row_id);
}

void
add_to_opening(QueuePass *pass, Store *matches, int opening, const MatchSeat *seats, int count)
{
	Row *match = store_fetch(matches, &open_match(pass, opening)->row_id);
	Row *row = store_copy_row(matches, match, LIVE_MATCH_COLUMNS);
	MatchRoster *roster = read_match_roster(match);
	int version = advance_roster(roster, pass->now);

	roster->seats = repalloc(roster->seats, (roster->count + count) * sizeof(MatchSeat));
	for (int i = 0; i < count; i++)
	{
		roster->seats[roster->count] = seats[i];
		roster->seats[roster->count++].joined_in = version;
	}
	write_match_roster(row, roster);
	update_opening(row, roster, &pass->queue->settings->match, pass->now);
	record_match_event(row, EVENT_MATCH_BACKFILLED, pass->now);
	store_update(matches, &match->tts_tid, row);
}

/*
 * For game servers
 */

/* A match whose queue has been dropped has nobody to draw on. */
static void
write_with_opening(Store *matches, Row *match, Row *row, const MatchRoster *roster)
{
	const Queue *queue = queue_by_id(DatumGetInt32(row_get(match, MATCH_QUEUE_ID)));

	if (queue != NULL)
		update_opening(row, roster, &queue->settings->match, clock_now());
	store_update(matches, &match->tts_tid, row);
}

PG_FUNCTION_INFO_V1(matchmake_leave_match);
Datum
matchmake_leave_match(PG_FUNCTION_ARGS)
{
	int64 match_id = match_id_arg(fcinfo);
	text *player = name_arg(fcinfo, 1, "player");
	Store *matches = store_open("live_match", STORE_WRITE);
	Row *match = lock_ready_match(matches, match_id, "be left");
	MatchRoster *roster = read_match_roster(match);
	MatchSeat *seat = find_seat(roster, player, match_id);

	if (seat->left_in == 0)
	{
		Row *row = store_copy_row(matches, match, LIVE_MATCH_COLUMNS);
		TimestampTz now = clock_now();

		seat->left_in = advance_roster(roster, now);
		write_roster_changes(row, roster);
		record_match_event(row, EVENT_MATCH_LEFT, now);
		write_with_opening(matches, match, row, roster);
	}
	store_close(matches);
	PG_RETURN_INT32(roster->version);
}

PG_FUNCTION_INFO_V1(matchmake_backfill_match);
Datum
matchmake_backfill_match(PG_FUNCTION_ARGS)
{
	int64 match_id = match_id_arg(fcinfo);
	double seconds = real_arg(fcinfo, 1, "seconds", 0, MAX_SECONDS);
	Store *matches = store_open("live_match", STORE_WRITE);
	Row *match = lock_ready_match(matches, match_id, "be backfilled");
	Row *row = store_copy_row(matches, match, LIVE_MATCH_COLUMNS);
	const MatchRoster *roster = read_match_roster(match);

	if (!PG_ARGISNULL(2) && PG_GETARG_INT32(2) != roster->version)
		ereport(ERROR, (errcode(ERRCODE_STALE_ROSTER),
						errmsg("the roster of match %lld is at version %d, not %d",
							   (long long) match_id, roster->version, PG_GETARG_INT32(2))));
	row_set_pointer(row, MATCH_BACKFILL_UNTIL, NULL);
	if (seconds > 0)
		row_set(row, MATCH_BACKFILL_UNTIL,
				TimestampTzGetDatum(seconds_after(clock_now(), seconds)));
	write_with_opening(matches, match, row, roster);
	store_close(matches);
	PG_RETURN_INT32(roster->version);
}
