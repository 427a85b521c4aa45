/*
 * ticket.h
 *		The rows of tickets, and how a ticket ends.
 */
#ifndef MATCHMAKE_TICKET_H
#define MATCHMAKE_TICKET_H

#include "pg/event/event.h"
#include "pg/ladder/ladder.h"
#include "pg/queue/queue.h"
#include "pg/store.h"

extern Row *find_live_ticket(Store *live, int64 ticket_id);
extern Row *lock_live_ticket(Store *live, int64 ticket_id);
extern Row *find_ended_ticket(Store *ended, int64 ticket_id);

/* A queue's live tickets, oldest first. */
extern StoreScan *scan_live_tickets(Store *live, int32 queue_id);

/* Adds to each skill what the ladder says that a party of this size gains by playing together. */
extern void add_party_offset(const Ladder *ladder, int size, Standing *standings);

/* Fills in skill, sigma and games. own_skill is the caller's numbers, or NULL. */
extern void set_ticket_skill(Row *row, int size, const Standing *standings,
							 const double *own_skill);

/* Gives a row, yet to be written, its players' standings on another ladder. */
extern void rate_ticket_again(Row *row, const Ladder *ladder);

/* Never negative, even if the clock has stepped back. */
extern double ticket_wait(const Row *ticket, TimestampTz now);

/* Seconds until it expires. The timeout of a ticket from an aborted match starts again. */
extern double ticket_time_left(const Queue *queue, const Row *ticket, TimestampTz now);

extern void record_ticket_event(const Queue *queue, const Row *ticket, EventKind kind,
								int64 match_id, TimestampTz at);

typedef struct Ending
{
	EventKind state; /* matched, cancelled or expired */
	TimestampTz at;
	int64 match_id; /* these two only for a matched ticket */
	const Metrics *metrics;
} Ending;

/* Writes a ticket's history and its event. The caller deletes the live row. */
extern void record_ending(Store *ended, const Queue *queue, Row *ticket, Ending ending);

/* Of a ticket that is not in that store of the live ones. Raises an error if it never was. */
extern text *ended_ticket_state(const Store *live, int64 ticket_id);

#endif
