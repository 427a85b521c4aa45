/*
 * snapshot.h
 *		Statistics that are sent while a match is being played, and wait for its result.
 */
#ifndef MATCHMAKE_SNAPSHOT_H
#define MATCHMAKE_SNAPSHOT_H

#include "pg/ladder/result.h"

/* Moves a match's rows of the table "snapshot" into its result, before that gets a new id. */
extern void snapshots_attach(Store *snapshots, const Ladder *ladder, LadderResult *result);

#endif
