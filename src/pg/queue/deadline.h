/*
 * deadline.h
 *		Aborts the matches whose ready check has run out, or whose result has never come.
 */
#ifndef MATCHMAKE_DEADLINE_H
#define MATCHMAKE_DEADLINE_H

#include "postgres.h"

#include "nodes/pg_list.h"

/* The ids of the queues that have such matches. A queue that has been dropped can be one. */
extern List *queues_with_overdue_matches(void);

/* Never waits: a match that someone holds is left for the next pass. */
extern void abort_overdue_matches(int32 queue_id);

#endif
