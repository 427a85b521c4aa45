/*
 * cancel.h
 *		Cancelling tickets.
 */
#ifndef MATCHMAKE_QUEUE_CANCEL_H
#define MATCHMAKE_QUEUE_CANCEL_H

#include "pg/queue/queue.h"

/* The caller has the queue to itself. */
extern void cancel_live_tickets(const Queue *queue);

#endif
