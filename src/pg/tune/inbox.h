/*
 * inbox.h
 *		How others reach a tuner, which only its queue's passes may write.
 */
#ifndef MATCHMAKE_INBOX_H
#define MATCHMAKE_INBOX_H

#include "postgres.h"

#include "datatype/timestamp.h"

#include "pg/store.h"

/* Each adds a row of its own, and so waits for nobody. */
extern void post_ended_ticket(int32 queue_id, int64 ticket_id);
extern void post_returned_ticket(int32 queue_id, TimestampTz enqueued_at);
extern void post_entry(int32 queue_id, int32 entry);

typedef struct Mail
{
	int32 entry;			   /* the newest whose rules are to be adopted, or 0 */
	TimestampTz returned_from; /* of the oldest ticket that has come back, or DT_NOEND */
	int count;
	int64 *ticket_ids; /* in order */
} Mail;

/* With STORE_WRITE, which is for a pass, it also empties the inbox. */
extern Mail read_mail(int32 queue_id, StoreMode mode);

extern Store *open_inbox(StoreMode mode);
extern bool has_mail(Store *inbox, int32 queue_id);

#endif
