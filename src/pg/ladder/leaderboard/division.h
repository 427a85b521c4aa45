/*
 * division.h
 *		Divisions: small groups in which the same players are compared for a whole season.
 */
#ifndef MATCHMAKE_DIVISION_H
#define MATCHMAKE_DIVISION_H

#include "pg/ladder/definition.h"

typedef struct Divisions Divisions;

/* NULL for a ladder with no divisions; the next two accept that. */
extern Divisions *divisions_open(const Ladder *ladder);

/* Gives a player whose rating is locked a division, unless they have one. */
extern void divisions_place(Divisions *divisions, const text *player, double rating);
extern void divisions_close(Divisions *divisions);

/* Dissolves the divisions, and returns true, if new settings draw them differently. */
extern bool divisions_drop_if_changed(const Ladder *old, const Ladder *ladder);

#endif
