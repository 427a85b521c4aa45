/*
 * progress.h
 *		Tells the client, every few seconds, how far a long job has come.
 */
#ifndef MATCHMAKE_PROGRESS_H
#define MATCHMAKE_PROGRESS_H

#include "postgres.h"

#include "datatype/timestamp.h"

typedef struct Progress
{
	const char *activity; /* such as: rebuilding ladder "ranked" */
	const char *unit;	  /* such as: matches */
	int64 total;		  /* 0 if not known */
	int64 done;
	TimestampTz reported_at;
} Progress;

extern Progress progress_start(const char *activity, const char *unit, int64 total);

/* Sends a NOTICE if one is due. */
extern void progress_report(Progress *progress);

/* Counts a step that is too short to look at the time for. */
static inline void
progress_step(Progress *progress)
{
	if (++progress->done % 256 == 0)
		progress_report(progress);
}

#endif
