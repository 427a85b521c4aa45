/*
 * batch.h
 *		What the writers and the readers of events share: the tables, the locks and the numbering.
 */
#ifndef MATCHMAKE_BATCH_H
#define MATCHMAKE_BATCH_H

#include "pg/argument.h"

#include "utils/jsonb.h"
#include "pg/event/event.h"
#include "pg/store.h"

/* The columns of the tables in sql/34_events.sql. */
enum
{
	BATCH_ID,
	BATCH_CREATED_AT,
	BATCH_QUEUE_ID,
	BATCH_KINDS,
	BATCH_ROSTER_VERSIONS,
	BATCH_TICKET_IDS,
	BATCH_MATCH_IDS
};

enum
{
	CONSUMER_ACKED,
	CONSUMER_RETENTION,
	CONSUMER_FELL_BEHIND,
	CONSUMER_NAME,
	CONSUMER_COLUMNS
};

/* The ids under LOCK_EVENTS. Each is taken in share mode, only for others to see. */
enum
{
	EVENTS_COMMITTING, /* is numbering its events, and will end in a moment */
	EVENTS_EARLY, /* has numbered events and may stay open: it has read its own, or is prepared */
	EVENTS_SUBSCRIBING /* has created a consumer that others cannot see yet */
};

/* A row holds up to this many events, which fit one page. Event i of batch b has id 256 b + i. */
#define BATCH_EVENTS 256

/* Writes the events that this transaction has recorded so far, so that it can read them. */
extern void write_own_events(void);

/* Raises an error if there is none. */
extern Row *find_consumer(Store *consumers, text *name, Row *(*find)(Store *, StoreKey));

/* Raises an error for a consumer that has fallen behind. */
extern int64 last_acked(const Row *consumer);

/* The batches with an event after this one, and perhaps the one that it ends. */
extern StoreScan *scan_batches_after(Store *batches, int64 event_id);

/* The id of the last event in a batch. */
extern int64 batch_end(const Row *batch);

typedef struct EventContents
{
	Store *live_tickets;
	Store *ended_tickets;
	Store *live_matches;
	Store *ended_matches;
} EventContents;

/* Looks up the columns players and data. Either is NULL once the history has been trimmed. */
extern void open_event_contents(EventContents *contents, const Store *batches);
extern void look_up_event(EventContents *contents, Event event, ArrayType **players, Jsonb **data);
extern void close_event_contents(EventContents *contents);

#endif
