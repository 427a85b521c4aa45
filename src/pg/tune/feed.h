/*
 * feed.h
 *		What a pass tells its queue's tuner, and asks of it. The calls come in this order.
 */
#ifndef MATCHMAKE_FEED_H
#define MATCHMAKE_FEED_H

#include "postgres.h"

#include "datatype/timestamp.h"

#include "pg/queue/pool.h"

typedef struct Feed Feed;

/* Needs the queue's LOCK_PASS. */
extern Feed *feed_begin(const Queue *queue, TimestampTz now);

/* Begins the pool, in which regions then have the tuner's numbers. */
extern PoolBuilder *feed_begin_pool(Feed *feed);

/* A ticket that the pass itself has ended without a match. Call it in the pass's context. */
extern void feed_abandoned(Feed *feed, const Row *row, double wait);

/* The policy for find_matches(). It may mark the pool's tickets. */
extern const Policy *feed_policy(Feed *feed, const Pool *pool);

/* Writes what the tuner has learned, unless that is only that a little time has passed. */
extern void feed_finish(Feed *feed, const Pool *pool, const MatchList *found);

/* For a queue that is being dropped. */
extern void drop_tuner(int32 queue_id);

#endif
