/*
 * rebuild.h
 *		Rating a ladder's history again: all of it, or from some time on.
 *
 * The caller holds the ladder's exclusive lock.
 */
#ifndef MATCHMAKE_REBUILD_H
#define MATCHMAKE_REBUILD_H

#include "pg/ladder/roster.h"

typedef struct Rebuild Rebuild;

/*
 * Takes the ratings back, in memory, to a time or to before it. The caller may then change the
 * results that were played from that time on.
 */
extern Rebuild *rebuild_begin(const Ladder *ladder, TimestampTz since);

/* Rates those again, and writes what has changed. Returns the number of results. */
extern int64 rebuild_finish(Rebuild *rebuild);

extern int64 rebuild_ladder(const Ladder *ladder);

#endif
