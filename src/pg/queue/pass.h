/*
 * pass.h
 *		The state of one pass over one queue, shared by its steps.
 */
#ifndef MATCHMAKE_PASS_H
#define MATCHMAKE_PASS_H

#include "pg/ladder/ladder.h"
#include "pg/queue/pool.h"
#include "pg/tune/feed.h"

typedef struct Backends Backends;

typedef struct QueuePass
{
	const Queue *queue;
	const Ladder *ladder;
	TimestampTz now;
	Store *live;
	Store *ended;
	MemoryContext scratch; /* for one row at a time */

	Feed *feed;
	PoolBuilder *builder;
	const Pool *pool;
	ItemPointerData *row_ids; /* of each ticket in the pool */
	List *openings;			  /* the running matches in the pool */
	Backends *backends;		  /* read when a ticket first names one */
} QueuePass;

/*
 * Takes the matches' tickets out of the queue and writes the matches. One that has lost a ticket
 * to a cancel is dropped, and its other tickets wait on. Returns how many new ones it wrote.
 */
extern int write_matches(QueuePass *pass, const MatchList *found);

#endif
