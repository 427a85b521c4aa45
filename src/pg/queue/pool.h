/*
 * pool.h
 *		Turns ticket rows into the pool that the matcher works on.
 */
#ifndef MATCHMAKE_POOL_H
#define MATCHMAKE_POOL_H

#include "pg/queue/queue.h"
#include "pg/store.h"

typedef struct PoolBuilder PoolBuilder;

extern PoolBuilder *pool_begin(const QueueSettings *settings, double beta);

/* Takes the next ticket, oldest first, and keeps nothing that points into the row. */
extern void pool_add(PoolBuilder *builder, const Row *ticket, double wait);

extern const Pool *pool_finish(PoolBuilder *builder);

/* NULL for NO_REGION. */
extern text *pool_region_name(const PoolBuilder *builder, int region);

#endif
