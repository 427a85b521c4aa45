/*
 * backfill.h
 *		Open places in running matches, and filling them.
 */
#ifndef MATCHMAKE_BACKFILL_H
#define MATCHMAKE_BACKFILL_H

#include "pg/queue/match.h"
#include "pg/queue/pass.h"

/* Adds the queue's running matches with open places to the pool, after its waiting tickets. */
extern void read_openings(QueuePass *pass);

/* False if the match has changed since the pass read it, or someone is changing it. */
extern bool try_lock_opening(QueuePass *pass, Store *matches, int opening);

/* Adds players to a match that try_lock_opening has locked. */
extern void add_to_opening(QueuePass *pass, Store *matches, int opening, const MatchSeat *seats,
						   int count);

/* The id of the match. */
extern int64 opening_match_id(const QueuePass *pass, int opening);

#endif
