/*
 * event.h
 *		The durable feed of what happens to tickets and matches.
 *
 * A transaction keeps its events in memory, and numbers and writes them as it commits. So however
 * long it stays open, it holds no place in the feed. A reader that finds a number missing need only
 * wait for those who are in the very act of committing; they never wait for it.
 *
 * An event holds ids and no names. What it says of its ticket or match is looked up as it is read.
 */
#ifndef MATCHMAKE_EVENT_H
#define MATCHMAKE_EVENT_H

#include "postgres.h"

#include "datatype/timestamp.h"

/* These numbers are stored, so new kinds go at the end. */
typedef enum EventKind
{
	EVENT_WAITING,
	EVENT_PROPOSED,
	EVENT_MATCHED,
	EVENT_CANCELLED,
	EVENT_EXPIRED,
	EVENT_MATCH_PROPOSED,
	EVENT_MATCH_READY,
	EVENT_MATCH_CONNECTED,
	EVENT_MATCH_LEFT,
	EVENT_MATCH_BACKFILLED,
	EVENT_MATCH_FINISHED,
	EVENT_MATCH_ABORTED,
	EVENT_KINDS
} EventKind;

/* Those of a ticket are the names of its states. */
extern const char *const event_names[EVENT_KINDS];

/* An id of 0 is none. */
typedef struct Event
{
	EventKind kind;
	int32 roster_version; /* only in an event of a match */
	int64 ticket_id;
	int64 match_id;
} Event;

extern void record_event(int32 queue_id, TimestampTz at, Event event);

/* Sends NOTIFY at commit, if any event is written. It serializes commits, so only a pass asks. */
extern void announce_events(void);

#endif
