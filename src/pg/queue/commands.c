/*
 * commands.c
 *		Creating, altering and dropping queues.
 */
#include "pg/queue/commands.h"

#include "utils/builtins.h"

#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/json.h"
#include "pg/queue/cancel.h"
#include "pg/queue/match.h"
#include "pg/queue/tables.h"
#include "pg/queue/ticket.h"
#include "pg/row_cache.h"
#include "pg/tune/feed.h"

static Row *
lock_row(Store *queues, text *name)
{
	return existing_queue(
		store_find_for_update(queues, STORE_KEY("queue_by_name", PointerGetDatum(name))), name);
}

static void
rate_live_tickets_again(const Queue *queue)
{
	const Ladder *ladder = ladder_by_id(queue->ladder_id);
	Store *live = store_open("live_ticket", STORE_WRITE);
	Store *matches = store_open("live_match", STORE_WRITE);
	StoreScan *scan = scan_live_tickets(live, queue->id);

	for (Row *seen; (seen = store_next(scan)) != NULL;)
	{
		if (!row_is_null(seen, TICKET_MATCH_ID))
			lock_live_match(matches, DatumGetInt64(row_get(seen, TICKET_MATCH_ID)));

		/* A client may just have ended it. */
		Row *ticket = lock_live_ticket(live, DatumGetInt64(row_get(seen, TICKET_ID)));

		if (ticket == NULL)
			continue;

		Row *row = store_copy_row(live, ticket, LIVE_TICKET_COLUMNS);

		rate_ticket_again(row, ladder);
		store_update(live, &ticket->tts_tid, row);
	}
	store_end_scan(scan);
	store_close(matches);
	store_close(live);
}

static Jsonb *
naming_ladder(Jsonb *document, text *ladder)
{
	JsonbParseState *state = NULL;

	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	json_push_member(&state, "ladder", json_text(ladder));
	return json_merge_patch(document,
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
		ladder = ladder_create(name, NULL);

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
	Jsonb *document = object_arg(fcinfo, 1, "settings");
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

/* Takes that ladder's lock now, so that no client waits behind us for its import or rebuild. */
static bool
asks_for_new_ladder(text *name, Jsonb *patch)
{
	JsonbValue key = json_string("ladder");
	const JsonbValue *value = findJsonbValueFromContainer(&patch->root, JB_FOBJECT, &key);

	if (value == NULL || (value->type != jbvString && value->type != jbvNull))
		return false;

	Row *row = existing_queue(row_cache_find_name("queue", "queue_by_name", name), name);
	int32 present = DatumGetInt32(row_get(row, QUEUE_LADDER_ID));
	bool own = value->type == jbvNull;
	const Ladder *ladder = ladder_by_name(
		own ? name : cstring_to_text_with_len(value->val.string.val, value->val.string.len), true);

	return ladder != NULL ? ladder_id(ladder_lock(ladder, ShareLock)) != present : own;
}

void
alter_queue(text *name, Jsonb *patch)
{
	/* Asked for later, the stronger lock would deadlock with a rival that waits for the row. */
	lock_queue(name, asks_for_new_ladder(name, patch) ? ExclusiveLock : ShareLock);

	Store *queues = store_open("queue", STORE_WRITE);
	Row *old = lock_row(queues, name);
	Row *row = store_copy_row(queues, old, QUEUE_COLUMNS);

	set_settings(row, name, json_merge_patch(DatumGetJsonbP(row_get(old, QUEUE_SETTINGS)), patch));

	Queue *queue = queue_from_row(row);
	bool new_ladder = queue->ladder_id != DatumGetInt32(row_get(old, QUEUE_LADDER_ID));

	store_update(queues, &old->tts_tid, row);
	store_close(queues);
	row_cache_outdate("queue");

	/* Waiting tickets carry skills on the old ladder's scale. */
	if (new_ladder)
	{
		lock_queue(name, ExclusiveLock);
		lock_object(LOCK_PASS, queue->id, ExclusiveLock);
		rate_live_tickets_again(queue);
	}
}

PG_FUNCTION_INFO_V1(matchmake_alter_queue);
Datum
matchmake_alter_queue(PG_FUNCTION_ARGS)
{
	text *name = name_arg(fcinfo, 0, "name");

	alter_queue(name, object_arg(fcinfo, 1, "settings"));
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(matchmake_drop_queue);
Datum
matchmake_drop_queue(PG_FUNCTION_ARGS)
{
	text *name = name_arg(fcinfo, 0, "name");

	lock_queue(name, ExclusiveLock);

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
