/*
 * oldest.c
 *		Finds where a queue's rows begin, without walking over all that have been deleted.
 *
 * Deleted rows stay at the front of the index until a vacuum, which an old snapshot or our own long
 * transaction can put off for ever. Once the walk over them gets long, a backend remembers where it
 * ended, and repeats it only so often that it takes a tenth of the time. Until then it misses a row
 * that commits more than COMMIT_SLACK after its time and is older than all others, as if that had
 * committed later still. A ticket that comes back is such a row, so it is announced in the inbox.
 */
#include "pg/queue/oldest.h"

#include "access/xact.h"
#include "executor/instrument.h"
#include "utils/hsearch.h"
#include "utils/timestamp.h"

#include "pg/backend.h"
#include "pg/queue/tables.h"

#define LONG_WALK_PAGES 32
#define REST_PER_WALK 10

/* Rows commit a little after the time that they bear. */
#define COMMIT_SLACK (10 * USECS_PER_SEC)

/* A key for hashing, and so without padding. */
typedef struct Place
{
	const AgeIndex *index;
	intptr_t queue_id;
} Place;

typedef struct Bookmark
{
	Place place;
	TimestampTz from;	/* no row is older */
	TimestampTz walked; /* by the system's clock, as is the next */
	TimestampTz trust_to;
} Bookmark;

const AgeIndex tickets_by_age = {"live_ticket_by_age", TICKET_ENQUEUED_AT};

static HTAB *bookmarks;

/* A rollback brings deleted rows back. */
static void
drop_bookmarks(void)
{
	HASH_SEQ_STATUS status;

	hash_seq_init(&status, bookmarks);
	for (Bookmark *bookmark; (bookmark = hash_seq_search(&status)) != NULL;)
		hash_search(bookmarks, &bookmark->place, HASH_REMOVE, NULL);
}

static void
at_transaction(XactEvent event, void *unused)
{
	if (event == XACT_EVENT_ABORT || event == XACT_EVENT_PREPARE)
		drop_bookmarks();
}

static void
at_subtransaction(SubXactEvent event, SubTransactionId id, SubTransactionId parent, void *unused)
{
	if (event == SUBXACT_EVENT_ABORT_SUB)
		drop_bookmarks();
}

static Bookmark *
find_bookmark(Place place)
{
	return bookmarks != NULL ? hash_search(bookmarks, &place, HASH_FIND, NULL) : NULL;
}

static Bookmark *
add_bookmark(Place place, TimestampTz walk_began)
{
	if (bookmarks == NULL)
	{
		bookmarks = hash_create("matchmake bookmarks", 16,
								&(HASHCTL){.keysize = sizeof(Place), .entrysize = sizeof(Bookmark)},
								HASH_ELEM | HASH_BLOBS);
		RegisterXactCallback(at_transaction, NULL);
		RegisterSubXactCallback(at_subtransaction, NULL);
	}

	Bookmark *bookmark = hash_search(bookmarks, &place, HASH_ENTER, NULL);

	bookmark->walked = GetCurrentTimestamp();
	bookmark->trust_to = bookmark->walked + REST_PER_WALK * (bookmark->walked - walk_began);
	return bookmark;
}

static StoreScan *
scan_from(Store *store, Place place, TimestampTz from)
{
	return store_scan_from(store, STORE_KEY(place.index->name, Int32GetDatum(place.queue_id),
											TimestampTzGetDatum(from)));
}

static int64
pages_read(void)
{
	return pgBufferUsage.shared_blks_hit + pgBufferUsage.shared_blks_read;
}

/* DT_NOEND if there is none. */
static TimestampTz
find_oldest(Store *store, Place place)
{
	TimestampTz began = GetCurrentTimestamp();
	Bookmark *bookmark = find_bookmark(place);

	if (bookmark != NULL && (began < bookmark->walked || began > bookmark->trust_to))
		bookmark = NULL;

	/* The clock may have stepped back. */
	if (bookmark != NULL)
		bookmark->from = Min(bookmark->from, clock_now() - COMMIT_SLACK);

	/* store_find is the cheaper by far for a caller that asks about many queues. */
	StoreScan *scan = bookmark != NULL ? scan_from(store, place, bookmark->from) : NULL;
	int64 pages_before = pages_read();
	Row *row = scan != NULL
				   ? store_next(scan)
				   : store_find(store, STORE_KEY(place.index->name, Int32GetDatum(place.queue_id)));
	bool long_walk = pages_read() - pages_before > LONG_WALK_PAGES;
	TimestampTz oldest =
		row != NULL ? DatumGetTimestampTz(row_get(row, place.index->time_column)) : DT_NOEND;

	if (scan != NULL)
		store_end_scan(scan);
	if (bookmark == NULL && long_walk)
		bookmark = add_bookmark(place, began);
	if (bookmark != NULL)
		bookmark->from = Min(oldest, clock_now() - COMMIT_SLACK);
	return oldest;
}

StoreScan *
scan_from_oldest(Store *store, const AgeIndex *index, int32 queue_id)
{
	Place place = {index, queue_id};

	return scan_from(store, place, find_oldest(store, place));
}

bool
has_rows(Store *store, const AgeIndex *index, int32 queue_id)
{
	return find_oldest(store, (Place){index, queue_id}) != DT_NOEND;
}

void
note_age(const AgeIndex *index, int32 queue_id, TimestampTz time)
{
	Bookmark *bookmark = find_bookmark((Place){index, queue_id});

	if (bookmark != NULL)
		bookmark->from = Min(bookmark->from, time);
}
