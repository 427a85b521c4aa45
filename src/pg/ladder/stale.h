/*
 * stale.h
 *		From when on a ladder's stored ratings may not be those that a replay would give.
 */
#ifndef MATCHMAKE_STALE_H
#define MATCHMAKE_STALE_H

#include "pg/ladder/roster.h"

/* DT_NOEND if they all are. */
extern TimestampTz stale_since(const Ladder *ladder);

/* Only a replay clears the mark. The caller holds the ladder's lock. */
extern void mark_stale(const Ladder *ladder, TimestampTz since);

/* Marks the place of any result that the roster has rated out of order. */
extern void mark_late_results(const Roster *roster);

/* Whether an adjustment stands after a result of this time, or a later one. */
extern bool is_adjusted_since(const Ladder *ladder, TimestampTz time);

#endif
