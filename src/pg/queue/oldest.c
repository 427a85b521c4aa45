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

static int64
pages_read(void)
{
	return pgBufferUsage.shared_blks_hit + pgBufferUsage.shared_blks_read;
}

/* A look for a queue's first row. */
typedef struct Look
{
	Place place;
	TimestampTz until;
	Bookmark *bookmark; /* if there is one to trust */
	TimestampTz began;
	int64 pages_before;
} Look;

static StoreKey
begin_look(Look *look)
{
	Bookmark *bookmark = find_bookmark(look->place);
	TimestampTz from = DT_NOBEGIN;

	look->began = GetCurrentTimestamp();
	look->pages_before = pages_read();
	if (bookmark != NULL && look->began >= bookmark->walked && look->began <= bookmark->trust_to)
	{
		/* The clock may have stepped back. */
		from = Min(bookmark->from, clock_now() - COMMIT_SLACK);
		look->bookmark = bookmark;
	}

	/* Each bound is compared with every entry that is read. */
	if (from == DT_NOBEGIN && look->until == DT_NOEND)
		return STORE_KEY(look->place.index->name, Int32GetDatum(look->place.queue_id));
	return store_range(STORE_KEY(look->place.index->name, Int32GetDatum(look->place.queue_id),
								 TimestampTzGetDatum(from)),
					   TimestampTzGetDatum(look->until));
}

static void
end_look(const Look *look, const Row *first)
{
	Bookmark *bookmark = look->bookmark;
	TimestampTz oldest = first != NULL
							 ? DatumGetTimestampTz(row_get(first, look->place.index->time_column))
							 : look->until;

	if (bookmark == NULL && pages_read() - look->pages_before > LONG_WALK_PAGES)
		bookmark = add_bookmark(look->place, look->began);
	if (bookmark != NULL)
		bookmark->from = Min(oldest, clock_now() - COMMIT_SLACK);
}

StoreScan *
scan_from_oldest(Store *store, const AgeIndex *index, int32 queue_id, TimestampTz until)
{
	Look look = {{index, queue_id}, until};
	StoreScan *scan = store_scan(store, begin_look(&look));

	end_look(&look, store_peek(scan));
	return scan;
}

bool
has_rows(Store *store, const AgeIndex *index, int32 queue_id, TimestampTz until)
{
	Look look = {{index, queue_id}, until};
	const Row *first = store_find(store, begin_look(&look));

	end_look(&look, first);
	return first != NULL;
}

void
note_age(const AgeIndex *index, int32 queue_id, TimestampTz time)
{
	Bookmark *bookmark = find_bookmark((Place){index, queue_id});

	if (bookmark != NULL)
		bookmark->from = Min(bookmark->from, time);
}
