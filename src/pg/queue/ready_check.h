/*
 * ready_check.h
 *		Matches that wait for their players to accept.
 */
#ifndef MATCHMAKE_READY_CHECK_H
#define MATCHMAKE_READY_CHECK_H

#include "pg/queue/match.h"

/* Makes a row, yet to be written, that of a proposed match. There are metrics for each seat. */
extern void propose_match(Row *match, const QueueSettings *settings, const Metrics *metrics,
						  int count, TimestampTz now);

/*
 * These abort a locked, proposed match. The tickets at fault end, and the others wait again. A
 * refusal lies with the tickets of the seats that are marked, and a lapse with the silent.
 */
extern void refuse_match(Store *matches, Row *match, const bool *refusing, text *reason);
extern void lapse_match(Store *matches, Row *match);

/* Locks the tickets of a proposed match, unless someone holds one. For those who may not wait. */
extern bool try_lock_proposed_tickets(const Row *match);

/* Cancels a ticket that was seen proposed to this match. False if that is no longer so. */
extern bool cancel_proposed_ticket(int64 ticket_id, int64 match_id);

#endif
