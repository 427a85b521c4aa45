/*
 * image.c
 *		Keeps one block of bytes per queue, which changes a little at a time, in a logged table.
 *
 * A tuner takes tens of kilobytes, and a pass changes a few dozen words of it. So each row of
 * tuner_state holds only the words that differ from the row before, much as generic WAL records do.
 * Now and then a checkpoint, which is a difference from all zeros, replaces the whole chain.
 *
 * Each backend keeps the image that it last saw. Rows are read newest first, so being up to date
 * costs one index probe however many dead rows there are. A row is known by its stamp, a hash of
 * the chain up to it, and not by its serial number, which a rollback frees for another row.
 */
#include "pg/tune/image.h"

#include "common/hashfn.h"
#include "fmgr.h"
#include "lib/stringinfo.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "pg/store.h"
#include "pg/tune/tables.h"

#define FORMAT_VERSION 1

/* Many times what a tuner of the most regions takes. */
#define MAX_IMAGE_BYTES (64 * 1024 * 1024)

/*
 * A checkpoint comes after this many changes, or once they take this many times the image's size.
 */
#define MAX_CHANGES 256
#define MAX_GROWTH 4

/* A backend is not told when a queue is dropped, so past this many copies it lets all go. */
#define MAX_COPIES 2048

#define RECENT_USECS 100000

/* The column "change": this header, then runs. */
typedef struct Change
{
	int32 vl_len_;
	uint32 version;
	uint64 words; /* in the image, once changed */
} Change;

/* Followed by that many words. */
typedef struct WordRun
{
	uint32 first;
	uint32 count;
} WordRun;

typedef struct Copy
{
	int32 queue_id;
	int64 stamp; /* of the last row applied; 0 if the words are not to be trusted */
	int64 serial;
	TimestampTz read_at; /* by the system's clock */
	int changes;		 /* since the checkpoint */
	size_t change_bytes;
	uint32 count;
	uint64 *words;
} Copy;

static void
forget(Copy *copy)
{
	if (copy->words != NULL)
		pfree(copy->words);
	*copy = (Copy){copy->queue_id, .serial = copy->serial};
}

static void
drop_copies(HTAB *copies)
{
	HASH_SEQ_STATUS status;

	hash_seq_init(&status, copies);
	for (Copy *copy; (copy = hash_seq_search(&status)) != NULL;)
	{
		forget(copy);
		hash_search(copies, &copy->queue_id, HASH_REMOVE, NULL);
	}
}

static Copy *
find_copy(int32 queue_id)
{
	static HTAB *copies;

	if (copies == NULL)
		copies = hash_create("matchmake tuners", 16,
							 &(HASHCTL){.keysize = sizeof(int32), .entrysize = sizeof(Copy)},
							 HASH_ELEM | HASH_BLOBS);

	Copy *copy = hash_search(copies, &queue_id, HASH_FIND, NULL);

	if (copy != NULL)
		return copy;
	if (hash_get_num_entries(copies) == MAX_COPIES)
		drop_copies(copies);
	copy = hash_search(copies, &queue_id, HASH_ENTER, NULL);
	*copy = (Copy){queue_id};
	return copy;
}

static void
resize(Copy *copy, uint32 count)
{
	uint64 *words = MemoryContextAllocZero(TopMemoryContext, count * sizeof(uint64));

	if (copy->words != NULL)
	{
		memcpy(words, copy->words, Min(count, copy->count) * sizeof(uint64));
		pfree(copy->words);
	}
	copy->words = words;
	copy->count = count;
}

/* Never 0. */
static int64
next_stamp(int64 stamp, const Change *change)
{
	uint64 hash = hash_bytes_extended((const unsigned char *) change, (int) VARSIZE(change), stamp);

	return (int64) (hash | 1);
}

static void
apply(Copy *copy, const Change *change)
{
	int64 stamp = next_stamp(copy->stamp, change);

	copy->stamp = 0;
	if (copy->words == NULL || change->words != copy->count)
		resize(copy, change->words);

	const char *end = (const char *) change + VARSIZE(change);

	for (const WordRun *run = (const WordRun *) (change + 1); (const char *) run < end;
		 run += 1 + run->count)
		memcpy(copy->words + run->first, run + 1, run->count * sizeof(uint64));
	copy->changes++;
	copy->change_bytes += VARSIZE(change);
	copy->stamp = stamp;
}

static StoreScan *
scan_newest_first(Store *store, int32 queue_id)
{
	return store_scan(store, STORE_KEY("tuner_state_newest", Int32GetDatum(queue_id)));
}

/* The stamp finds damage. This keeps apply() within bounds even without it. */
static bool
is_well_formed(const Change *change)
{
	if (VARSIZE(change) < sizeof(Change) || VARSIZE(change) % sizeof(uint64) != 0 ||
		change->version != FORMAT_VERSION || change->words > MAX_IMAGE_BYTES / sizeof(uint64))
		return false;

	const WordRun *end = (const WordRun *) ((const char *) change + VARSIZE(change));

	for (const WordRun *run = (const WordRun *) (change + 1); run < end; run += 1 + run->count)
		if (run->count >= end - run || (uint64) run->first + run->count > change->words)
			return false;
	return true;
}

static bool
is_sound(const List *changes, int64 stamp, int64 newest)
{
	for (int i = list_length(changes) - 1; i >= 0; i--)
	{
		const Change *change = list_nth(changes, i);

		if (!is_well_formed(change))
			return false;
		stamp = next_stamp(stamp, change);
	}
	return stamp == newest;
}

/* Applies the rows from this one back to the copy's own, or to the checkpoint. False if damaged. */
static bool
catch_up(Copy *copy, StoreScan *scan, Row *row)
{
	int64 newest = DatumGetInt64(row_get(row, STATE_STAMP));
	List *changes = NIL;

	copy->serial = DatumGetInt64(row_get(row, STATE_SERIAL));
	for (; row != NULL && DatumGetInt64(row_get(row, STATE_STAMP)) != copy->stamp;
		 row = store_next(scan))
	{
		changes = lappend(changes, DatumGetByteaPCopy(row_get(row, STATE_CHANGE)));
		if (DatumGetBool(row_get(row, STATE_IS_CHECKPOINT)))
		{
			forget(copy);
			break;
		}
	}
	if (row == NULL || newest == 0 || !is_sound(changes, copy->stamp, newest))
		return false;
	for (int i = list_length(changes) - 1; i >= 0; i--)
		apply(copy, list_nth(changes, i));
	list_free_deep(changes);
	return true;
}

Image
image_read(int32 queue_id)
{
	Copy *copy = find_copy(queue_id);
	Store *store = store_open("tuner_state", STORE_READ);
	StoreScan *scan = scan_newest_first(store, queue_id);
	Row *newest = store_next(scan);
	bool damaged = newest != NULL && !catch_up(copy, scan, newest);

	if (newest == NULL)
		copy->serial = 0;
	if (newest == NULL || damaged)
		forget(copy);
	store_end_scan(scan);
	store_close(store);
	return (Image){copy->count * sizeof(uint64), copy->words, damaged};
}

Image
image_read_recent(int32 queue_id)
{
	Copy *copy = find_copy(queue_id);
	TimestampTz now = GetCurrentTimestamp();

	if (now >= copy->read_at && now < copy->read_at + RECENT_USECS)
		return (Image){copy->count * sizeof(uint64), copy->words};

	Image image = image_read(queue_id);

	copy->read_at = now;
	return image;
}

static inline bool
differs(const Copy *copy, const uint64 *words, uint32 at)
{
	return words[at] != (at < copy->count ? copy->words[at] : 0);
}

static Change *
difference(const Copy *copy, const uint64 *words, uint32 count)
{
	const uint32 block = 32;
	StringInfoData buffer;

	initStringInfo(&buffer);
	appendBinaryStringInfo(&buffer, (char *) &(Change){.version = FORMAT_VERSION, .words = count},
						   sizeof(Change));
	for (uint32 at = 0; at < count;)
	{
		if (at % block == 0 && at + block <= Min(count, copy->count) &&
			memcmp(words + at, copy->words + at, block * sizeof(uint64)) == 0)
			at += block;
		else if (!differs(copy, words, at))
			at++;
		else
		{
			WordRun run = {at};

			while (at < count && differs(copy, words, at))
				at++;
			run.count = at - run.first;
			appendBinaryStringInfo(&buffer, (char *) &run, sizeof(run));
			appendBinaryStringInfo(&buffer, (const char *) (words + run.first),
								   (int) (run.count * sizeof(uint64)));
		}
	}

	SET_VARSIZE(buffer.data, buffer.len);
	return (Change *) buffer.data;
}

/* Stops at the checkpoint, where a sound chain ends and only dead rows follow. */
static void
delete_chain(Store *store, const Copy *copy)
{
	StoreScan *scan = scan_newest_first(store, copy->queue_id);

	for (Row *row; (row = store_next(scan)) != NULL;)
	{
		store_delete(store, &row->tts_tid);
		if (copy->stamp != 0 && DatumGetBool(row_get(row, STATE_IS_CHECKPOINT)))
			break;
	}
	store_end_scan(scan);
}

void
image_write(int32 queue_id, const void *data, size_t bytes)
{
	Copy *copy = find_copy(queue_id);
	Store *store = store_open("tuner_state", STORE_WRITE);
	bool is_checkpoint =
		copy->stamp == 0 || copy->changes >= MAX_CHANGES || copy->change_bytes > MAX_GROWTH * bytes;

	if (is_checkpoint)
	{
		delete_chain(store, copy);
		forget(copy);
	}

	Change *change = difference(copy, data, bytes / sizeof(uint64));
	Row *row = store_new_row(store);

	row_set(row, STATE_SERIAL, Int64GetDatum(copy->serial + 1));
	row_set(row, STATE_STAMP, Int64GetDatum(next_stamp(copy->stamp, change)));
	row_set(row, STATE_QUEUE_ID, Int32GetDatum(queue_id));
	row_set(row, STATE_IS_CHECKPOINT, BoolGetDatum(is_checkpoint));
	row_set_pointer(row, STATE_CHANGE, change);
	store_insert(store, row);
	store_close(store);

	apply(copy, change);
	copy->serial++;
}

void
image_delete(int32 queue_id)
{
	Copy *copy = find_copy(queue_id);
	Store *store = store_open("tuner_state", STORE_WRITE);

	forget(copy);
	delete_chain(store, copy);
	store_close(store);
}
