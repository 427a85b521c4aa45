/*
 * cancel.c
 *		Cancelling tickets.
 */
#include "pg/queue/cancel.h"

#include "utils/builtins.h"

#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/queue/ready_check.h"
#include "pg/queue/tables.h"
#include "pg/queue/ticket.h"
#include "pg/tune/inbox.h"

/*
 * False if the ticket has changed since it was read. A pass may just have proposed it, and then
 * its match must be locked first, so the row is deleted outright and never merely locked.
 */
static bool
cancel_as_read(Store *live, Row *ticket)
{
	if (!row_is_null(ticket, TICKET_MATCH_ID) &&
		cancel_proposed_ticket(DatumGetInt64(row_get(ticket, TICKET_ID)),
							   DatumGetInt64(row_get(ticket, TICKET_MATCH_ID))))
		return true;

	/* A ticket changes when its match moves on, unless somebody has deleted the match by hand. */
	if (!store_delete_if_unchanged(live, &ticket->tts_tid))
		return false;

	Store *ended = store_open("ended_ticket", STORE_WRITE);

	record_ending(ended, queue_of_live_row(DatumGetInt32(row_get(ticket, TICKET_QUEUE_ID))), ticket,
				  (Ending){EVENT_CANCELLED, clock_now()});
	post_ended_ticket(DatumGetInt32(row_get(ticket, TICKET_QUEUE_ID)),
					  DatumGetInt64(row_get(ticket, TICKET_ID)));
	store_close(ended);
	return true;
}

/* False if the ticket is not live, as of the store's snapshot afterwards. */
static bool
cancel_if_live(Store *live, int64 ticket_id)
{
	for (Row *ticket; (ticket = find_live_ticket(live, ticket_id)) != NULL; store_refresh(live))
		if (cancel_as_read(live, ticket))
			return true;
	return false;
}

void
cancel_live_tickets(const Queue *queue)
{
	Store *live = store_open("live_ticket", STORE_WRITE);
	Store *ended = store_open("ended_ticket", STORE_WRITE);
	StoreScan *scan = scan_live_tickets(live, queue->id);
	Ending ending = {EVENT_CANCELLED, clock_now()};

	/* The tuner is going too, so it need not hear of these. */
	for (Row *ticket; (ticket = store_next(scan)) != NULL;)
		if (row_is_null(ticket, TICKET_MATCH_ID) && store_try_delete(live, &ticket->tts_tid))
			record_ending(ended, queue, ticket, ending);
		else
		{
			/* Cancelling another ticket of its match has perhaps rewritten this one. */
			store_refresh(live);
			cancel_if_live(live, DatumGetInt64(row_get(ticket, TICKET_ID)));
		}
	store_end_scan(scan);
	store_close(ended);
	store_close(live);
}

/*
 * A cancel that races a pass waits for the pass to commit. The row is then either still here, and
 * is cancelled, or in the history with the state that the pass gave it.
 */
PG_FUNCTION_INFO_V1(matchmake_cancel);
Datum
matchmake_cancel(PG_FUNCTION_ARGS)
{
	int64 ticket_id = DatumGetInt64(required_arg(fcinfo, 0, "ticket_id"));
	Store *live = store_open("live_ticket", STORE_WRITE);
	text *state = cancel_if_live(live, ticket_id) ? cstring_to_text("cancelled")
												  : ended_ticket_state(live, ticket_id);

	store_close(live);
	PG_RETURN_TEXT_P(state);
}
