/*
 * failure.c
 *		Remembers why a queue's passes fail, for the views alerts and health.
 *
 * Only the holder of a queue's LOCK_PASS writes its row. The table is nearly always empty, which
 * each backend remembers, so a sound pass does not read it.
 */
#include "pg/queue/failure.h"

#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "pg/backend.h"
#include "pg/queue/tables.h"
#include "pg/row_cache.h"

static Row *
find_failure(Store *failing, int32 queue_id)
{
	return store_find(failing, STORE_KEY("failing_pass_pkey", Int32GetDatum(queue_id)));
}

void
note_failed_pass(int32 queue_id, const ErrorData *error)
{
	if (!try_lock_object(LOCK_PASS, queue_id, ExclusiveLock))
		return;

	Store *failing = store_open("failing_pass", STORE_WRITE);
	Row *old = find_failure(failing, queue_id);
	Row *row = store_new_row(failing);

	row_set(row, FAILING_SINCE,
			old != NULL ? row_get(old, FAILING_SINCE) : TimestampTzGetDatum(clock_now()));
	row_set(row, FAILING_FAILURES,
			Int64GetDatum(old != NULL ? DatumGetInt64(row_get(old, FAILING_FAILURES)) + 1 : 1));
	row_set(row, FAILING_QUEUE_ID, Int32GetDatum(queue_id));
	row_set(row, FAILING_ERROR_CODE, CStringGetTextDatum(unpack_sql_state(error->sqlerrcode)));
	row_set(row, FAILING_ERROR, CStringGetTextDatum(error->message));
	if (old != NULL)
		store_update(failing, &old->tts_tid, row);
	else
	{
		store_insert(failing, row);
		row_cache_outdate("failing_pass");
	}
	store_close(failing);
}

bool
last_pass_failed(int32 queue_id)
{
	if (!row_cache_has_rows("failing_pass"))
		return false;

	Store *failing = store_open("failing_pass", STORE_READ);
	bool failed = find_failure(failing, queue_id) != NULL;

	store_close(failing);
	return failed;
}

void
note_sound_pass(int32 queue_id)
{
	if (!last_pass_failed(queue_id))
		return;

	Store *failing = store_open("failing_pass", STORE_WRITE);

	store_try_delete(failing, &find_failure(failing, queue_id)->tts_tid);
	store_close(failing);
	row_cache_outdate("failing_pass");
}
