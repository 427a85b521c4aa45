/*
 * ticket.h
 *		The rows of tickets, and how a ticket ends.
 */
#ifndef MATCHMAKE_TICKET_H
#define MATCHMAKE_TICKET_H

#include "pg/ladder/ladder.h"
#include "pg/queue/queue.h"
#include "pg/store.h"

extern Row *find_live_ticket(Store *live, int64 ticket_id);

/* A queue's live tickets, oldest first. */
extern StoreScan *scan_live_tickets(Store *live, int32 queue_id);

/* Fills in skill, sigma and games. own_skill is the caller's numbers, or NULL. */
extern void set_ticket_skill(Row *row, int size, const Standing *standings,
							 const double *own_skill);

/* Never negative, even if the clock has stepped back. */
extern double ticket_wait(const Row *ticket, TimestampTz now);

typedef struct Ending
{
	const char *state;
	TimestampTz at;
	int64 match_id; /* these two only for a matched ticket */
	const Metrics *metrics;
} Ending;

/* Writes a ticket's history. The caller deletes the live row. */
extern void record_ending(Store *ended, const Queue *queue, Row *ticket, Ending ending);

/* These two need the queue to themselves. */
extern void cancel_live_tickets(const Queue *queue);
extern void rate_live_tickets_again(const Queue *queue);

#endif
