/*
 * ready_check.c
 *		Matches that wait for their players to accept: respond, and each way that the wait ends.
 *
 * A proposed ticket stays live, with its match's id, so its players count as queued and sending it
 * back is only a matter of clearing that id. Whoever changes it first locks the match.
 */
#include "pg/queue/ready_check.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "core/bounds.h"
#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/queue/tables.h"
#include "pg/queue/ticket.h"

#define METRIC_COUNT ((int) (sizeof(Metrics) / sizeof(double)))

void
propose_match(Row *match, const QueueSettings *settings, const Metrics *metrics, int count,
			  TimestampTz now)
{
	row_set(match, MATCH_STATE, CStringGetTextDatum("proposed"));
	row_set(match, MATCH_DUE_AT, TimestampTzGetDatum(seconds_after(now, settings->accept_within)));
	row_set_pointer(
		match, MATCH_ACCEPTED,
		construct_array(palloc0(count * sizeof(Datum)), count, BOOLOID, 1, true, TYPALIGN_CHAR));
	row_set_pointer(match, MATCH_METRICS,
					make_real_array((const double *) metrics, count * METRIC_COUNT));
	record_match_event(match, EVENT_MATCH_PROPOSED, now);
}

static const Queue *
queue_of(const Row *match)
{
	return queue_of_live_row(DatumGetInt32(row_get(match, MATCH_QUEUE_ID)));
}

static void
send_back(Store *live, const Queue *queue, Row *ticket, TimestampTz now)
{
	Row *row = store_copy_row(live, ticket, LIVE_TICKET_COLUMNS);

	row_set_pointer(row, TICKET_MATCH_ID, NULL);

	/* This marks it as sent back, and leaves its timeout running. */
	if (row_is_null(row, TICKET_REQUEUED_AT))
		row_set(row, TICKET_REQUEUED_AT, row_get(row, TICKET_ENQUEUED_AT));
	store_update(live, &ticket->tts_tid, row);
	record_ticket_event(queue, ticket, EVENT_WAITING, 0, now);
}

/* Ends each ticket that has a marked seat, and sends the others back. Without marks, all end. */
static void
settle_tickets(const Row *match, const bool *marked, Ending ending)
{
	const Queue *queue = queue_of(match);
	ArrayType *metrics = DatumGetArrayTypeP(row_get(match, MATCH_METRICS));
	Store *live = store_open("live_ticket", STORE_WRITE);
	Store *ended = store_open("ended_ticket", STORE_WRITE);
	int count;
	const int64 *ticket_ids = array_bigints(row_get(match, MATCH_TICKET_IDS), "tickets", &count);

	for (int first = 0, next = 0; first < count; first = next)
	{
		Row *ticket = lock_live_ticket(live, ticket_ids[first]);
		bool ends = marked == NULL;

		for (; next < count && ticket_ids[next] == ticket_ids[first]; next++)
			ends = ends || marked[next];
		if (ticket == NULL) /* deleted by hand */
			continue;
		if (ending.match_id != 0)
			ending.metrics = (const Metrics *) ARR_DATA_PTR(metrics) + first;
		if (ends)
		{
			record_ending(ended, queue, ticket, ending);
			store_delete(live, &ticket->tts_tid);
		}
		else
			send_back(live, queue, ticket, ending.at);
	}
	store_close(ended);
	store_close(live);
}

static void
break_up(Store *matches, Row *match, const bool *at_fault, EventKind their_state, text *reason)
{
	Store *ended = store_open("ended_match", STORE_WRITE);
	TimestampTz now = clock_now();

	end_match(matches, ended, match, (MatchEnding){now, reason});
	store_close(ended);
	settle_tickets(match, at_fault, (Ending){their_state, now});
}

void
refuse_match(Store *matches, Row *match, const bool *refusing, text *reason)
{
	break_up(matches, match, refusing, EVENT_CANCELLED, reason);
}

void
lapse_match(Store *matches, Row *match)
{
	ArrayType *accepted = DatumGetArrayTypeP(row_get(match, MATCH_ACCEPTED));
	bool silent[MAX_MATCH_PLAYERS] = {0};

	for (int i = 0; i < ARR_DIMS(accepted)[0]; i++)
		silent[i] = !((const bool *) ARR_DATA_PTR(accepted))[i];
	break_up(matches, match, silent, EVENT_EXPIRED, cstring_to_text("unanswered"));
}

bool
try_lock_proposed_tickets(const Row *match)
{
	Store *live = store_open("live_ticket", STORE_WRITE);
	int count;
	const int64 *ticket_ids = array_bigints(row_get(match, MATCH_TICKET_IDS), "tickets", &count);
	bool locked = true;

	for (int i = 0; locked && i < count; i++)
	{
		Row *ticket = find_live_ticket(live, ticket_ids[i]);

		locked = ticket == NULL || store_try_lock(live, &ticket->tts_tid);
	}
	store_close(live);
	return locked;
}

bool
cancel_proposed_ticket(int64 ticket_id, int64 match_id)
{
	Store *matches = store_open("live_match", STORE_WRITE);
	Row *match = lock_live_match(matches, match_id);
	bool proposed = match != NULL && match_is(match, "proposed");

	if (proposed)
	{
		int count;
		const int64 *ids = array_bigints(row_get(match, MATCH_TICKET_IDS), "tickets", &count);
		bool refusing[MAX_MATCH_PLAYERS] = {0};

		for (int i = 0; i < count; i++)
			refusing[i] = ids[i] == ticket_id;
		refuse_match(matches, match, refusing, cstring_to_text("cancelled"));
	}
	store_close(matches);
	return proposed;
}

static const char *
accept_seat(Store *matches, Row *match, int seat, TimestampTz now)
{
	ArrayType *array = DatumGetArrayTypePCopy(row_get(match, MATCH_ACCEPTED));
	bool *accepted = (bool *) ARR_DATA_PTR(array);
	Row *row = store_copy_row(matches, match, LIVE_MATCH_COLUMNS);

	accepted[seat] = true;
	row_set_pointer(row, MATCH_ACCEPTED, array);

	bool all = memchr(accepted, false, ARR_DIMS(array)[0]) == NULL;

	if (all)
	{
		settle_tickets(match, NULL,
					   (Ending){EVENT_MATCHED, now, DatumGetInt64(row_get(match, MATCH_ID))});
		start_match(row, queue_of(match)->settings, now);
	}
	store_update(matches, &match->tts_tid, row);
	return all ? "ready" : "proposed";
}

/* Returns the state that the answer leaves the match in. One that is late counts as silence. */
static const char *
take_answer(Store *matches, Row *match, int seat, bool accept)
{
	TimestampTz now = clock_now();
	bool refusing[MAX_MATCH_PLAYERS] = {0};

	refusing[seat] = true;
	if (now >= DatumGetTimestampTz(row_get(match, MATCH_DUE_AT)))
		lapse_match(matches, match);
	else if (accept)
		return accept_seat(matches, match, seat, now);
	else
		refuse_match(matches, match, refusing, cstring_to_text("declined"));
	return "aborted";
}

PG_FUNCTION_INFO_V1(matchmake_respond);
Datum
matchmake_respond(PG_FUNCTION_ARGS)
{
	int64 match_id = match_id_arg(fcinfo);
	text *player = name_arg(fcinfo, 1, "player");
	bool accept = DatumGetBool(required_arg(fcinfo, 2, "accept"));
	Store *matches = store_open("live_match", STORE_WRITE);
	Row *match = lock_live_match(matches, match_id);
	Store *ended = store_open("ended_match", STORE_READ);

	if (match == NULL)
		match = find_ended_match(ended, match_id);

	const MatchRoster *roster = read_match_roster(match);
	int seat = (int) (find_seat(roster, player, match_id) - roster->seats);
	const char *state = match_is(match, "proposed")
							? take_answer(matches, match, seat, accept)
							: TextDatumGetCString(row_get(match, MATCH_STATE));

	store_close(ended);
	store_close(matches);
	PG_RETURN_TEXT_P(cstring_to_text(state));
}
