/*
 * doubt.h
 *		Values in a history that are legal, but more likely a slip in the file.
 */
#ifndef MATCHMAKE_DOUBT_H
#define MATCHMAKE_DOUBT_H

#include "pg/ladder/import/source.h"

typedef struct Doubts Doubts;

extern Doubts *doubts_create(const Layout *layout);
extern void doubts_watch(Doubts *doubts, const SourceRow *row);

/* Once every row has been watched: sends a warning for each kind of doubt. */
extern void doubts_report(const Doubts *doubts);

#endif
