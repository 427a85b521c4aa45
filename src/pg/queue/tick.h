/*
 * tick.h
 *		Passes of the matcher, for tick() and the worker. Both need a transaction and a snapshot.
 */
#ifndef MATCHMAKE_TICK_H
#define MATCHMAKE_TICK_H

#include "postgres.h"

#include "nodes/pg_list.h"

/* The queues where a pass could have something to do. */
extern List *queues_with_work(void);

/* Returns the number of matches made: 0 if the queue is gone, or another pass has it. */
extern int tick_queue(int32 queue_id);

#endif
