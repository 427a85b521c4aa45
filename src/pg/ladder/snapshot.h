/*
 * snapshot.h
 *		Statistics that are sent while a match is being played, and wait for its result.
 */
#ifndef MATCHMAKE_SNAPSHOT_H
#define MATCHMAKE_SNAPSHOT_H

#include "pg/ladder/result.h"

/* Moves a match's rows of the table "snapshot" into its result, before that gets a new id. */
extern void snapshots_attach(Store *snapshots, const Ladder *ladder, LadderResult *result);

extern Jsonb *snapshot_stats_arg(FunctionCallInfo fcinfo, int position);

/* For a match that a queue made, or with match_id 0 for one that has an external_id. */
extern void snapshot_store(int32 ladder_id, int64 match_id, const text *external_id, double seconds,
						   Jsonb *stats);

#endif
