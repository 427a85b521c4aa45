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
#define ERRCODE_FELL_BEHIND MAKE_SQLSTATE('M', 'M', '0', '0', '4')
#define ERRCODE_LEASE_LOST MAKE_SQLSTATE('M', 'M', '0', '0', '5')
#define ERRCODE_STALE_ROSTER MAKE_SQLSTATE('M', 'M', '0', '0', '6')

/* Allocates in the current memory context, and stops for a cancel or a shutdown. */
extern Host *const backend_host;

/* Raises the interrupt behind CORE_STOPPED. */
extern void raise_interrupt(void) __attribute__((noreturn));

static inline void
check_core(CoreStatus status)
{
	if (status != CORE_OK)
		raise_interrupt();
}

/* The setting matchmake.clock, or else the time at this instant. */
extern TimestampTz clock_now(void);
extern bool clock_is_set(void);
extern void define_clock_setting(void);

/* As a cast from text to timestamptz. */
extern TimestampTz parse_time(const char *written);

static inline double
seconds_between(TimestampTz from, TimestampTz to)
{
	return ((double) to - (double) from) / USECS_PER_SEC;
}

static inline TimestampTz
seconds_after(TimestampTz from, double seconds)
{
	return Min(from + (int64) (seconds * USECS_PER_SEC), END_TIMESTAMP - 1);
}

/* Things that are locked by id until the end of the transaction. */
typedef enum LockKind
{
	LOCK_QUEUE,		  /* shared by its users, exclusive to drop it */
	LOCK_PASS,		  /* one pass over a queue at a time */
	LOCK_TUNING,	  /* one round of tuning at a time */
	LOCK_LADDER,	  /* shared to rate, exclusive to rebuild or drop it */
	LOCK_LEADERBOARD, /* one fold of a ladder's listing at a time */
	LOCK_EVENTS,	  /* shows readers who is writing events */
	LOCK_WORKER,	  /* held by the worker of that number for as long as it runs */
	LOCK_RUNTIME,	  /* exclusive to start or stop, shared to act on which it is */
	LOCK_STOP		  /* shared by the workers' passes, exclusive to stop */
} LockKind;

extern void lock_object(LockKind kind, int32 id, LOCKMODE mode);
extern bool try_lock_object(LockKind kind, int32 id, LOCKMODE mode);

/* An exclusive lock that outlasts transactions, until it is released or the process ends. */
extern bool try_hold_object(LockKind kind, int32 id);
extern void release_object(LockKind kind, int32 id);
extern bool object_is_held(LockKind kind, int32 id);
extern bool object_is_held_by_another(LockKind kind, int32 id);

/* Waits for the transactions that hold a lock now to end. Those who come later are not held up. */
extern void wait_for_holders(LockKind kind, int32 id);

#endif
