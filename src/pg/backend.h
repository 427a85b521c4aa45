/*
 * backend.h
 *		What every entry point shares: the host, the clock, locks and the extension's error codes.
 */
#ifndef MATCHMAKE_BACKEND_H
#define MATCHMAKE_BACKEND_H

#include "postgres.h"

#include "datatype/timestamp.h"
#include "storage/lockdefs.h"

#include "core/host.h"

#define INTERNAL_SCHEMA "matchmake_internal"

/* docs/errors.md lists these. */
#define ERRCODE_ALREADY_QUEUED MAKE_SQLSTATE('M', 'M', '0', '0', '1')
#define ERRCODE_KEY_REUSED MAKE_SQLSTATE('M', 'M', '0', '0', '2')
#define ERRCODE_CONFLICTING_RESULT MAKE_SQLSTATE('M', 'M', '0', '0', '3')

/* Allocates in the current memory context, and stops for a cancel or a shutdown. */
extern Host *const backend_host;

/* Raises the interrupt behind CORE_STOPPED. */
extern void check_core(CoreStatus status);

/* The setting matchmake.clock, or else the time at this instant. */
extern TimestampTz clock_now(void);

static inline double
seconds_between(TimestampTz from, TimestampTz to)
{
	return ((double) to - (double) from) / USECS_PER_SEC;
}

/* Things that are locked by id until the end of the transaction. */
typedef enum LockKind
{
	LOCK_QUEUE,		  /* shared by its users, exclusive to drop it */
	LOCK_PASS,		  /* one pass over a queue at a time */
	LOCK_TUNING,	  /* one round of tuning at a time */
	LOCK_LADDER,	  /* shared to rate, exclusive to rebuild or drop it */
	LOCK_LEADERBOARD, /* one fold of a ladder's listing at a time */
	LOCK_EVENTS,
	LOCK_WORKER,  /* held by the worker of that number for as long as it runs */
	LOCK_RUNTIME, /* exclusive to start or stop, shared to act on which it is */
	LOCK_STOP	  /* shared by the workers' passes, exclusive to stop */
} LockKind;

extern void lock_object(LockKind kind, int32 id, LOCKMODE mode);
extern bool try_lock_object(LockKind kind, int32 id, LOCKMODE mode);

/* An exclusive lock that outlasts transactions, until it is released or the process ends. */
extern bool try_hold_object(LockKind kind, int32 id);
extern void release_object(LockKind kind, int32 id);
extern bool object_is_held(LockKind kind, int32 id);

#endif
