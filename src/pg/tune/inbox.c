/*
 * inbox.c
 *		How others reach a tuner, which only its queue's passes may write.
 */
#include "pg/tune/inbox.h"

#include "utils/timestamp.h"

#include "pg/backend.h"
#include "pg/queue/oldest.h"
#include "pg/tune/tables.h"

#define ST_SORT sort_ids
#define ST_ELEMENT_TYPE int64
#define ST_COMPARE(a, b) ((*(a) > *(b)) - (*(a) < *(b)))
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static const AgeIndex inbox_by_age = {"tuner_inbox_by_age", INBOX_POSTED_AT};

Store *
open_inbox(StoreMode mode)
{
	return store_open("tuner_inbox", mode);
}

static void
post(int32 queue_id, int column, Datum value)
{
	Store *inbox = open_inbox(STORE_WRITE);
	Row *row = store_new_row(inbox);
	TimestampTz now = clock_now();

	row_set(row, INBOX_POSTED_AT, TimestampTzGetDatum(now));
	row_set(row, INBOX_QUEUE_ID, Int32GetDatum(queue_id));
	row_set(row, column, value);
	store_insert(inbox, row);
	store_close(inbox);
	note_age(&inbox_by_age, queue_id, now);
}

void
post_ended_ticket(int32 queue_id, int64 ticket_id)
{
	post(queue_id, INBOX_TICKET_ID, Int64GetDatum(ticket_id));
}

void
post_returned_ticket(int32 queue_id, TimestampTz enqueued_at)
{
	post(queue_id, INBOX_RETURNED_FROM, TimestampTzGetDatum(enqueued_at));
}

void
post_entry(int32 queue_id, int32 entry)
{
	post(queue_id, INBOX_ENTRY, Int32GetDatum(entry));
}

bool
has_mail(Store *inbox, int32 queue_id)
{
	return has_rows(inbox, &inbox_by_age, queue_id, DT_NOEND);
}

Mail
read_mail(int32 queue_id, StoreMode mode)
{
	Store *inbox = open_inbox(mode);
	StoreScan *scan = scan_from_oldest(inbox, &inbox_by_age, queue_id, DT_NOEND);
	size_t capacity = 8;
	Mail mail = {.returned_from = DT_NOEND, .ticket_ids = palloc(capacity * sizeof(int64))};

	for (Row *row; (row = store_next(scan)) != NULL;)
	{
		if ((size_t) mail.count == capacity)
			mail.ticket_ids = repalloc_huge(mail.ticket_ids, (capacity *= 2) * sizeof(int64));
		if (!row_is_null(row, INBOX_TICKET_ID))
			mail.ticket_ids[mail.count++] = DatumGetInt64(row_get(row, INBOX_TICKET_ID));
		else if (!row_is_null(row, INBOX_RETURNED_FROM))
			mail.returned_from =
				Min(mail.returned_from, DatumGetTimestampTz(row_get(row, INBOX_RETURNED_FROM)));
		else
			mail.entry = Max(mail.entry, DatumGetInt32(row_get(row, INBOX_ENTRY)));
		if (mode == STORE_WRITE)
			store_try_delete(inbox, &row->tts_tid);
	}
	store_end_scan(scan);
	store_close(inbox);
	sort_ids(mail.ticket_ids, mail.count);
	return mail;
}
