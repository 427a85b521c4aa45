/*
 * pool.h
 *		Turns ticket rows into the pool that the matcher works on.
 */
#ifndef MATCHMAKE_POOL_H
#define MATCHMAKE_POOL_H

#include "pg/queue/queue.h"
#include "pg/store.h"

typedef struct PoolBuilder PoolBuilder;

/* Regions are numbered by the caller's interner, which may know some already. */
extern PoolBuilder *pool_begin(const QueueSettings *settings, double beta, Interner *regions);

/* Before the first ticket, makes room for so many. Growing a large pool is a fifth of reading it.
 */
extern void pool_expect(PoolBuilder *builder, int tickets);

/* Leaves out blocks and recent opponents, which name other tickets by their place in the pool. */
extern void pool_ignore_avoidances(PoolBuilder *builder);

/*
 * Takes the next ticket, oldest first, and keeps nothing that points into the row. The result lasts
 * until the next call, and has no latencies yet.
 */
extern const Ticket *pool_add(PoolBuilder *builder, const Row *row, double wait);

/*
 * After the waiting tickets: a running match with open places, oldest first, and then each player
 * who is still in it, as a member of the ticket that brought them. Teams count from 0. The region,
 * attributes and role are as they were recorded, or NULL. Match.opening counts these calls from 0.
 */
extern void pool_add_opening(PoolBuilder *builder, double open_for, text *region, Jsonb *attributes,
							 int teams, const int *places);
extern void pool_add_seat(PoolBuilder *builder, const Row *row, int member, int team, text *role);

/* Keeps a player out of the newest opening. */
extern void pool_bar_player(PoolBuilder *builder, const text *player);

extern const Pool *pool_finish(PoolBuilder *builder);

/* NULL for NO_REGION. */
extern text *pool_region_name(const PoolBuilder *builder, int region);

/* For the column attributes of a match; NULL if the rules settle none. */
extern Jsonb *pool_match_attributes(PoolBuilder *builder, const Match *match);

/* The role assigned to one player of a placed ticket, or NULL. */
extern text *pool_role_name(const PoolBuilder *builder, const Placement *placement, int member);

#endif
