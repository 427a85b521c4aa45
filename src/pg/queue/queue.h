/*
 * queue.h
 *		Queues and their settings.
 */
#ifndef MATCHMAKE_QUEUE_H
#define MATCHMAKE_QUEUE_H

#include "postgres.h"

#include "storage/lockdefs.h"

#include "nodes/pg_list.h"

#include "core/match/requirement.h"
#include "pg/queue/latency.h"
#include "pg/store.h"

typedef struct QueueSettings
{
	const char *ladder;
	int policy; /* a PolicyKind */
	int tuning; /* a TuningMode */
	double timeout;
	double accept_within; /* NAN without a ready check */
	double result_within;
	double backfill;
	double retention;
	bool claims;
	Jsonb *regions;
	MatchSettings match;

	Jsonb *document;			 /* that all this was read from */
	LatencyTable region_latency; /* regions, parsed */
	AttributeList attributes;	 /* that the rules read */
} QueueSettings;

typedef struct Queue
{
	int32 id;
	int32 ladder_id;
	text *name;
	const QueueSettings *settings; /* lives to the end of the transaction */
} Queue;

extern const Setting queue_settings[];

/* Checks a whole document, and raises an error for settings that make no sense together. */
extern QueueSettings *parse_queue_settings(Jsonb *document);

extern Queue *queue_from_row(Row *row);

/* Returns the row that a search for this name found, and raises an error if it found none. */
extern Row *existing_queue(Row *row, text *name);

/* To the end of the transaction: shared to use the queue, exclusive to have it alone. */
extern void lock_queue(text *name, LOCKMODE mode);

/* Raises an error if there is none. The queue cannot be dropped until the transaction ends. */
extern Queue *queue_by_name(text *name);

/* As queue_by_name, but NULL rather than wait for one who drops it or changes its ladder. */
extern Queue *queue_unless_busy(text *name);

/* NULL if it has been dropped. */
extern Queue *queue_by_id(int32 queue_id);

/* Of a live ticket or a proposed match. Those end with their queue, so this is never NULL. */
extern Queue *queue_of_live_row(int32 queue_id);

/* As queue_by_id, but the queue cannot be dropped until the transaction ends. */
extern Queue *hold_queue(int32 queue_id);

/* Even of one that has been dropped. */
extern char *queue_name(int32 queue_id);

/* The ids of the queues, in order. */
extern List *all_queues(bool even_dropped);

typedef struct QueueJob
{
	const char *what; /* as in "<what> queue ... failed" */
	int (*run)(int32 queue_id);
	void (*note_failure)(int32 queue_id, const ErrorData *error); /* may be NULL */
} QueueJob;

/*
 * Runs a job on each queue and sums what it returns. A failure in one is rolled back and reported
 * as a warning, and the others go on.
 */
extern int for_each_queue(const List *queue_ids, QueueJob job);

#endif
