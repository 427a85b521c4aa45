/*
 * abort.c
 *		abort_match, and putting the tickets of a match that had started back in their queue.
 *
 * Such a ticket has ended, so its players are free to queue again. Enqueue decides that by their
 * rows in player_ticket. Writing those rows makes a rival enqueue look again, and find the ticket.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "core/bounds.h"
#include "pg/analysis/roll_up.h"
#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/queue/ready_check.h"
#include "pg/queue/tables.h"
#include "pg/queue/ticket.h"
#include "pg/tune/inbox.h"

static int
compare_players(const void *a, const void *b)
{
	return compare_names((*(MatchSeat *const *) a)->player, (*(MatchSeat *const *) b)->player);
}

/* Claims the players in the order that enqueue does, and marks those who have queued again. */
static void
claim_players(const MatchRoster *roster, bool *gone)
{
	Store *players = store_open("player_ticket", STORE_WRITE);
	MatchSeat *sorted[MAX_MATCH_PLAYERS];

	for (int i = 0; i < roster->count; i++)
		sorted[i] = &roster->seats[i];
	qsort(sorted, roster->count, sizeof(MatchSeat *), compare_players);
	for (int i = 0; i < roster->count; i++)
	{
		Row *row = store_find_for_update(
			players, STORE_KEY("player_ticket_pkey", PointerGetDatum(sorted[i]->player)));

		if (row == NULL || DatumGetInt64(row_get(row, PLAYER_TICKET_ID)) != sorted[i]->ticket_id)
			gone[sorted[i] - roster->seats] = true;
		else
			store_update(players, &row->tts_tid,
						 store_copy_row(players, row, PLAYER_TICKET_COLUMNS));
	}
	store_close(players);
}

static void
put_back(Store *live, Store *ended, const Queue *queue, Row *ticket, bool new_ladder)
{
	Row *row = store_copy_row(live, ticket, LIVE_TICKET_COLUMNS);
	TimestampTz now = clock_now();

	row_set_pointer(row, TICKET_MATCH_ID, NULL);
	row_set(row, TICKET_REQUEUED_AT, TimestampTzGetDatum(now));
	if (new_ladder)
		rate_ticket_again(row, ladder_by_id(queue->ladder_id));
	post_returned_ticket(queue->id, DatumGetTimestampTz(row_get(row, TICKET_ENQUEUED_AT)));
	record_ticket_event(queue, row, EVENT_WAITING, 0, now);
	store_append(live, row);
	note_withdrawn_ticket(ticket);
	store_delete(ended, &ticket->tts_tid);
}

/* A party goes back whole, or not at all. */
static void
requeue_tickets(const Queue *queue, const Row *match, const MatchRoster *roster, bool *gone)
{
	claim_players(roster, gone);

	Store *live = store_open("live_ticket", STORE_WRITE);
	Store *ended = store_open("ended_ticket", STORE_WRITE);
	bool new_ladder = DatumGetInt32(row_get(match, MATCH_LADDER_ID)) != queue->ladder_id;

	for (int first = 0, next = 0; first < roster->count; first = next)
	{
		int64 ticket_id = roster->seats[first].ticket_id;
		Row *ticket = find_ended_ticket(ended, ticket_id);
		bool whole = true;

		for (; next < roster->count && roster->seats[next].ticket_id == ticket_id; next++)
			whole = whole && !gone[next] && roster->seats[next].left_in == 0;
		if (whole && ticket != NULL)
			put_back(live, ended, queue, ticket, new_ladder);
	}
	store_close(ended);
	store_close(live);
}

/* The queue of a live match, held so that it cannot be dropped. NULL if it already has been. */
static const Queue *
hold_queue_of(Store *matches, int64 match_id)
{
	Row *match = store_find(matches, live_match_key(match_id));

	return match != NULL ? hold_queue(DatumGetInt32(row_get(match, MATCH_QUEUE_ID))) : NULL;
}

static void
abort_live_match(Store *matches, Row *match, const Queue *queue, FunctionCallInfo fcinfo)
{
	bool requeue = DatumGetBool(required_arg(fcinfo, 1, "requeue"));
	int count = 0;
	text **without =
		PG_ARGISNULL(2) ? NULL : array_names(PG_GETARG_DATUM(2), "except_players", &count);
	text *reason = name_arg(fcinfo, 3, "reason");
	const MatchRoster *roster = read_match_roster(match);
	bool gone[MAX_MATCH_PLAYERS];

	memset(gone, !requeue, sizeof(gone));
	for (int i = 0; i < count; i++)
		gone[find_seat(roster, without[i], match_id_arg(fcinfo)) - roster->seats] = true;
	if (match_is(match, "proposed"))
	{
		refuse_match(matches, match, gone, reason);
		return;
	}

	Store *ended = store_open("ended_match", STORE_WRITE);

	end_match(matches, ended, match, (MatchEnding){clock_now(), reason});
	store_close(ended);
	if (requeue && queue != NULL)
		requeue_tickets(queue, match, roster, gone);
}

PG_FUNCTION_INFO_V1(matchmake_abort_match);
Datum
matchmake_abort_match(PG_FUNCTION_ARGS)
{
	int64 match_id = match_id_arg(fcinfo);
	Store *matches = store_open("live_match", STORE_WRITE);
	const Queue *queue = hold_queue_of(matches, match_id);
	Row *match = lock_live_match(matches, match_id);

	if (match != NULL)
		abort_live_match(matches, match, queue, fcinfo);
	else
	{
		Store *ended = store_open("ended_match", STORE_READ);

		require_match_state(find_ended_match(ended, match_id), "aborted", "be aborted");
		store_close(ended);
	}
	store_close(matches);
	PG_RETURN_BOOL(match != NULL);
}
