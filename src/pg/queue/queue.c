/*
 * queue.c
 *		Finding, creating, altering and dropping queues.
 */
#include "pg/queue/queue.h"

#include "access/xact.h"
#include "common/hashfn.h"
#include "utils/builtins.h"
#include "utils/resowner.h"

#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/json.h"
#include "pg/ladder/ladder.h"
#include "pg/row_cache.h"
#include "pg/queue/tables.h"
#include "pg/queue/ticket.h"
#include "pg/settings.h"
#include "pg/store.h"
#include "pg/tune/feed.h"

static HTAB *settings_cache;

static void *
parse_for_cache(Jsonb *document)
{
	return parse_queue_settings(document);
}

static Queue *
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

static void
lock_name(text *name, LOCKMODE mode)
{
	lock_object(LOCK_QUEUE, lock_key(name), mode);
}

static Row *
existing(Row *row, text *name)
{
	if (row == NULL)
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_OBJECT),
						errmsg("queue \"%s\" does not exist", text_to_cstring(name))));
	return row;
}

static Row *
lock_row(Store *queues, text *name)
{
	return existing(
		store_find_for_update(queues, STORE_KEY("queue_by_name", PointerGetDatum(name))), name);
}

Queue *
queue_by_name(text *name)
{
	lock_name(name, ShareLock);
	return queue_from_row(existing(row_cache_find_name("queue", "queue_by_name", name), name));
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

int32 *
all_queues(int *count)
{
	Store *queues = store_open("queue", STORE_READ);
	StoreScan *scan = store_scan(queues, STORE_ALL("queue_pkey"));
	List *found = NIL;

	for (Row *row; (row = store_next(scan)) != NULL;)
		if (!row_is_null(row, QUEUE_LADDER_ID))
			found = lappend_int(found, DatumGetInt32(row_get(row, QUEUE_ID)));
	store_end_scan(scan);
	store_close(queues);

	int32 *ids = palloc(list_length(found) * sizeof(int32));

	for (*count = 0; *count < list_length(found); (*count)++)
		ids[*count] = list_nth_int(found, *count);
	return ids;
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
	lock_name(cstring_to_text(queue_name(queue_id)), ShareLock);
	return queue_by_id(queue_id);
}

static int
run_isolated(int32 queue_id, int (*job)(int32), const char *what)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	volatile int result = 0;

	BeginInternalSubTransaction(NULL);
	PG_TRY();
	{
		result = job(queue_id);
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);

		ErrorData *error = CopyErrorData();

		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
		MemoryContextSwitchTo(context);
		CurrentResourceOwner = owner;
		if (error->sqlerrcode == ERRCODE_QUERY_CANCELED)
			ReThrowError(error);

		char *name = queue_name(queue_id);

		ereport(WARNING, (errcode(error->sqlerrcode),
						  errmsg("%s queue \"%s\" failed: %s", what, name, error->message)));
	}
	PG_END_TRY();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
	return result;
}

int
for_each_queue(const int32 *queue_ids, int count, int (*job)(int32), const char *what)
{
	int total = 0;

	for (int i = 0; i < count; i++)
		total += run_isolated(queue_ids[i], job, what);
	return total;
}

static Jsonb *
naming_ladder(Jsonb *document, text *ladder)
{
	JsonbParseState *state = NULL;

	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	json_push_member(&state, "ladder", json_text(ladder));
	return settings_patch(document,
						  JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL)));
}

/* Checks the settings and puts them in a queue's row, with the ladder that they ask for. */
static void
set_settings(Row *row, text *name, Jsonb *document)
{
	QueueSettings *settings = parse_queue_settings(document);
	text *ladder_name = settings->ladder != NULL ? cstring_to_text(settings->ladder) : name;
	const Ladder *ladder = ladder_by_name(ladder_name, settings->ladder == NULL);

	if (ladder == NULL)
		ladder = ladder_create(
			name, DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum("{}"))));

	/* Holds off drop_ladder. */
	ladder = ladder_lock(ladder, ShareLock);
	row_set(row, QUEUE_LADDER_ID, Int32GetDatum(ladder_id(ladder)));
	row_set_pointer(row, QUEUE_SETTINGS, naming_ladder(document, ladder_name));
}

PG_FUNCTION_INFO_V1(matchmake_create_queue);
Datum
matchmake_create_queue(PG_FUNCTION_ARGS)
{
	text *name = name_arg(fcinfo, 0, "name");
	Jsonb *document = DatumGetJsonbP(required_arg(fcinfo, 1, "settings"));
	Store *queues = store_open("queue", STORE_WRITE);
	Row *row = store_new_row(queues);

	set_settings(row, name, document);
	row_set(row, QUEUE_ID, Int32GetDatum((int32) store_next_id("queue_id_seq")));
	row_set_pointer(row, QUEUE_NAME, name);
	if (!store_insert_if_absent(queues, row))
		ereport(ERROR, (errcode(ERRCODE_DUPLICATE_OBJECT),
						errmsg("queue \"%s\" already exists", text_to_cstring(name))));
	store_close(queues);
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(matchmake_alter_queue);
Datum
matchmake_alter_queue(PG_FUNCTION_ARGS)
{
	text *name = name_arg(fcinfo, 0, "name");
	Jsonb *patch = DatumGetJsonbP(required_arg(fcinfo, 1, "settings"));

	lock_name(name, ShareLock);

	Store *queues = store_open("queue", STORE_WRITE);
	Row *old = lock_row(queues, name);
	Row *row = store_copy_row(queues, old, QUEUE_COLUMNS);

	set_settings(row, name, settings_patch(DatumGetJsonbP(row_get(old, QUEUE_SETTINGS)), patch));

	Queue *queue = queue_from_row(row);
	bool new_ladder = queue->ladder_id != DatumGetInt32(row_get(old, QUEUE_LADDER_ID));

	store_update(queues, &old->tts_tid, row);
	store_close(queues);
	row_cache_outdate("queue");

	/* Waiting tickets carry skills on the old ladder's scale. */
	if (new_ladder)
	{
		lock_name(name, ExclusiveLock);
		lock_object(LOCK_PASS, queue->id, ExclusiveLock);
		rate_live_tickets_again(queue);
	}
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(matchmake_drop_queue);
Datum
matchmake_drop_queue(PG_FUNCTION_ARGS)
{
	text *name = name_arg(fcinfo, 0, "name");

	lock_name(name, ExclusiveLock);

	Store *queues = store_open("queue", STORE_WRITE);
	Row *old = lock_row(queues, name);
	Queue *queue = queue_from_row(old);

	lock_object(LOCK_PASS, queue->id, ExclusiveLock);
	cancel_live_tickets(queue);
	drop_tuner(queue->id);

	Row *row = store_copy_row(queues, old, QUEUE_COLUMNS);

	row_set_pointer(row, QUEUE_LADDER_ID, NULL);
	store_update(queues, &old->tts_tid, row);
	store_close(queues);
	row_cache_outdate("queue");
	PG_RETURN_VOID();
}
