/*
 * queue.c
 *		Finding and locking queues, and running a job on each.
 */
#include "pg/queue/queue.h"

#include "access/xact.h"
#include "common/hashfn.h"
#include "utils/builtins.h"
#include "utils/resowner.h"

#include "pg/backend.h"
#include "pg/queue/tables.h"
#include "pg/row_cache.h"
#include "pg/settings.h"

/*
 * In one job over all queues. The end of each walks every lock that the transaction holds, and past
 * 64 they would slow down the snapshots of other backends too.
 */
#define SUBTRANSACTIONS 32

static HTAB *settings_cache;

static void *
parse_for_cache(Jsonb *document)
{
	return parse_queue_settings(document);
}

Queue *
queue_from_row(Row *row)
{
	Queue *queue = palloc(sizeof(Queue));

	queue->id = DatumGetInt32(row_get(row, QUEUE_ID));
	queue->ladder_id = DatumGetInt32(row_get(row, QUEUE_LADDER_ID));
	queue->name = DatumGetTextPCopy(row_get(row, QUEUE_NAME));
	queue->settings = settings_cached(
		&settings_cache, queue->id, DatumGetJsonbP(row_get(row, QUEUE_SETTINGS)), parse_for_cache);
	return queue;
}

/* Locking the name, not the id, lets the lock come first and the lookup happen once. */
static int32
lock_key(text *name)
{
	return (int32) hash_bytes((unsigned char *) VARDATA_ANY(name), VARSIZE_ANY_EXHDR(name));
}

void
lock_queue(text *name, LOCKMODE mode)
{
	lock_object(LOCK_QUEUE, lock_key(name), mode);
}

Row *
existing_queue(Row *row, text *name)
{
	if (row == NULL)
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_OBJECT),
						errmsg("queue \"%s\" does not exist", text_to_cstring(name))));
	return row;
}

Queue *
queue_by_name(text *name)
{
	lock_queue(name, ShareLock);
	return queue_from_row(
		existing_queue(row_cache_find_name("queue", "queue_by_name", name), name));
}

Queue *
queue_unless_busy(text *name)
{
	return try_lock_object(LOCK_QUEUE, lock_key(name), ShareLock) ? queue_by_name(name) : NULL;
}

Queue *
queue_by_id(int32 queue_id)
{
	Store *queues = store_open("queue", STORE_READ);
	Row *row = store_find(queues, STORE_KEY("queue_pkey", Int32GetDatum(queue_id)));
	Queue *queue = row == NULL || row_is_null(row, QUEUE_LADDER_ID) ? NULL : queue_from_row(row);

	store_close(queues);
	return queue;
}

Queue *
queue_of_live_row(int32 queue_id)
{
	Queue *queue = queue_by_id(queue_id);

	if (queue == NULL)
		ereport(ERROR, (errcode(ERRCODE_DATA_CORRUPTED),
						errmsg("queue %d has live tickets, but its own row is missing", queue_id)));
	return queue;
}

List *
all_queues(bool even_dropped)
{
	Store *queues = store_open("queue", STORE_READ);
	StoreScan *scan = store_scan(queues, STORE_ALL("queue_pkey"));
	List *found = NIL;

	for (Row *row; (row = store_next(scan)) != NULL;)
		if (even_dropped || !row_is_null(row, QUEUE_LADDER_ID))
			found = lappend_int(found, DatumGetInt32(row_get(row, QUEUE_ID)));
	store_end_scan(scan);
	store_close(queues);
	return found;
}

char *
queue_name(int32 queue_id)
{
	Store *queues = store_open("queue", STORE_READ);
	Row *row = store_find(queues, STORE_KEY("queue_pkey", Int32GetDatum(queue_id)));
	char *name = row != NULL ? TextDatumGetCString(row_get(row, QUEUE_NAME)) : "";

	store_close(queues);
	return name;
}

Queue *
hold_queue(int32 queue_id)
{
	lock_queue(cstring_to_text(queue_name(queue_id)), ShareLock);
	return queue_by_id(queue_id);
}

/* Adds to the total what the job returns for some queues, or rolls them all back and says why. */
static ErrorData *
try_queues(const List *queue_ids, int first, int end, QueueJob job, int *total)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	PG_TRY();
	{
		int sum = 0;

		for (int i = first; i < end; i++)
			sum += job.run(list_nth_int(queue_ids, i));
		ReleaseCurrentSubTransaction();
		*total += sum;
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
	if (error != NULL && error->sqlerrcode == ERRCODE_QUERY_CANCELED)
		ReThrowError(error);
	return error;
}

static void
report_failure(int32 queue_id, QueueJob job, const ErrorData *error)
{
	char *name = queue_name(queue_id);

	ereport(WARNING, (errcode(error->sqlerrcode),
					  errmsg("%s queue \"%s\" failed: %s", job.what, name, error->message)));
	if (job.note_failure != NULL)
		job.note_failure(queue_id, error);
}

/* Many queues go in groups, and only those of a group that fails are run again one by one. */
int
for_each_queue(const List *queue_ids, QueueJob job)
{
	int count = list_length(queue_ids);
	int group = count / SUBTRANSACTIONS + 1;
	int total = 0;

	for (int first = 0; first < count; first += group)
	{
		int end = Min(first + group, count);

		if (group > 1 && try_queues(queue_ids, first, end, job, &total) == NULL)
			continue;
		for (int i = first; i < end; i++)
		{
			const ErrorData *error = try_queues(queue_ids, i, i + 1, job, &total);

			if (error != NULL)
				report_failure(list_nth_int(queue_ids, i), job, error);
		}
	}
	return total;
}
