/*
 * deadline.h
 *		Aborts the matches whose ready check has run out, or whose result has never come.
 */
#ifndef MATCHMAKE_DEADLINE_H
#define MATCHMAKE_DEADLINE_H

#include "pg/store.h"

/* Even a queue that has been dropped can have some. */
extern bool has_overdue_matches(Store *matches, int32 queue_id);

/* Never waits: a match that someone holds is left for the next pass. */
extern void abort_overdue_matches(int32 queue_id);

#endif
