/*
 * listing.c
 *		The order of a ladder's players. The design is in listing.h.
 */
#include "pg/ladder/listing.h"

#include "common/pg_prng.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "port/pg_bswap.h"
#include "utils/memutils.h"

#include "pg/backend.h"

/* A block is split past twice this many keys, and joins the one before under a quarter of it. */
#define BLOCK_KEYS 256

/* Results fold once in this many changes, on average. */
#define FOLD_EVERY 4096

/*
 * A row of listing_change is a version word, then for each change a signed word and a key. The
 * word is the length of the key, negated for a removal. All words are 16 bits, in network order.
 */
#define CHANGES_VERSION 1
#define CHANGES_ROW_BYTES 7500

/* A stored key is the score in network order, then the name. */
#define SCORE_BYTES ((int) sizeof(uint64))

enum
{
	LISTING_LADDER_ID,
	LISTING_KEY
};

enum
{
	BLOCK_LADDER_ID,
	BLOCK_PLAYERS,
	BLOCK_FIRST_KEY
};

enum
{
	CHANGE_LADDER_ID,
	CHANGE_CHANGES
};

typedef union StoredKey
{
	bytea value;
	char room[VARHDRSZ + SCORE_BYTES + MAX_NAME_BYTES];
} StoredKey;

typedef struct Change
{
	ListingKey key;
	int sign;
} Change;

typedef struct Block
{
	ListingKey first;
	int32 stored;  /* keys, as its row says */
	int32 players; /* keys, once the changes are applied */
	int first_change;
	ItemPointerData row_id;
} Block;

struct Listing
{
	int32 ladder_id;
	Store *keys;
	Store *block_store;
	Change *changes; /* in order, at most one for a key */
	int change_count;
	Block *blocks; /* the first starts at the lowest key there could be */
	int block_count;

	/* The cursor merges a scan of the keys with the changes. */
	StoreScan *scan;
	bool scan_is_spent; /* its row has been used up */
	Row *row;
	int next_change;
};

struct ListingLog
{
	int32 ladder_id;
	Store *store;
	StringInfoData row;
	int64 changes;
};

static void fold(int32 id);

/*
 * Keys
 */

ListingKey
listing_key(double rating, const text *player)
{
	uint64 bits;

	/* A double's bits order it within its sign. Adding zero turns -0 into 0. */
	rating += 0.0;
	memcpy(&bits, &rating, sizeof(bits));
	return (ListingKey){rating < 0 ? bits : bits ^ PG_INT64_MAX, VARDATA_ANY(player),
						VARSIZE_ANY_EXHDR(player)};
}

static inline int
compare_keys(const ListingKey *a, const ListingKey *b)
{
	if (a->score != b->score)
		return a->score < b->score ? -1 : 1;

	int order = memcmp(a->name, b->name, Min(a->name_bytes, b->name_bytes));

	return order != 0 ? order : a->name_bytes - b->name_bytes;
}

#define ST_SORT sort_changes
#define ST_ELEMENT_TYPE Change
#define ST_COMPARE(a, b) compare_keys(&(a)->key, &(b)->key)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static void
report_damage(void)
{
	ereport(ERROR, (errcode(ERRCODE_DATA_CORRUPTED), errmsg("a leaderboard is damaged"),
					errhint("Set the ladder's \"leaderboard\" to false, then to true.")));
}

static Datum
encode_key(ListingKey key, StoredKey *stored)
{
	uint64 score = pg_hton64(key.score);

	SET_VARSIZE(stored, VARHDRSZ + SCORE_BYTES + key.name_bytes);
	memcpy(stored->room + VARHDRSZ, &score, SCORE_BYTES);
	memcpy(stored->room + VARHDRSZ + SCORE_BYTES, key.name, key.name_bytes);
	return PointerGetDatum(stored);
}

static ListingKey
decode_key(const char *bytes, int length)
{
	uint64 score;

	if (length < SCORE_BYTES || length > SCORE_BYTES + MAX_NAME_BYTES)
		report_damage();
	memcpy(&score, bytes, SCORE_BYTES);
	return (ListingKey){pg_ntoh64(score), bytes + SCORE_BYTES, length - SCORE_BYTES};
}

static ListingKey
row_key(const Row *row, int column)
{
	bytea *stored = DatumGetByteaPP(row_get(row, column));

	return decode_key(VARDATA_ANY(stored), VARSIZE_ANY_EXHDR(stored));
}

/*
 * Logging changes
 */

static void
append_word(StringInfo row, int word)
{
	uint16 stored = pg_hton16((uint16) word);

	appendBinaryStringInfoNT(row, (const char *) &stored, sizeof(stored));
}

ListingLog *
listing_log_open(const Ladder *ladder)
{
	if (!ladder->leaderboard)
		return NULL;

	ListingLog *log = palloc0(sizeof(ListingLog));

	log->ladder_id = ladder->id;
	initStringInfo(&log->row);
	return log;
}

static void
write_log_row(ListingLog *log)
{
	if (log->store == NULL)
		log->store = store_open("listing_change", STORE_WRITE);

	Row *row = store_new_row(log->store);

	SET_VARSIZE(log->row.data, log->row.len);
	row_set(row, CHANGE_LADDER_ID, Int32GetDatum(log->ladder_id));
	row_set_pointer(row, CHANGE_CHANGES, log->row.data);
	store_insert(log->store, row);
	resetStringInfo(&log->row);
}

static void
log_change(ListingLog *log, const text *player, double rating, int sign)
{
	if (isnan(rating))
		return;
	if (log->row.len == 0)
	{
		appendStringInfoSpaces(&log->row, VARHDRSZ);
		append_word(&log->row, CHANGES_VERSION);
	}

	StoredKey stored;

	encode_key(listing_key(rating, player), &stored);

	int length = VARSIZE(&stored) - VARHDRSZ;

	append_word(&log->row, sign * length);
	appendBinaryStringInfoNT(&log->row, stored.room + VARHDRSZ, length);
	log->changes++;
	if (log->row.len >= CHANGES_ROW_BYTES)
		write_log_row(log);
}

void
listing_log_move(ListingLog *log, const text *player, double from, double to)
{
	if (log == NULL || from == to)
		return;
	log_change(log, player, from, -1);
	log_change(log, player, to, 1);
}

void
listing_log_close(ListingLog *log)
{
	if (log == NULL || log->changes == 0)
		return;
	if (log->row.len > 0)
		write_log_row(log);
	store_close(log->store);

	/* Drawing lots needs no shared counter, and a large job always folds. */
	if ((int64) pg_prng_uint64_range(&pg_global_prng_state, 1, FOLD_EVERY) <= log->changes)
		fold(log->ladder_id);
}

/*
 * Loading changes and blocks
 */

static int
read_word(const char **next, const char *end)
{
	uint16 stored;

	if (end - *next < (int) sizeof(stored))
		report_damage();
	memcpy(&stored, *next, sizeof(stored));
	*next += sizeof(stored);
	return (int16) pg_ntoh16(stored);
}

static void
add_changes(Listing *listing, int *capacity, const bytea *changes)
{
	const char *next = VARDATA(changes);
	const char *end = (const char *) changes + VARSIZE(changes);

	if (read_word(&next, end) != CHANGES_VERSION)
		report_damage();
	while (next < end)
	{
		int word = read_word(&next, end);

		if (abs(word) > end - next)
			report_damage();
		if (listing->change_count == *capacity)
			listing->changes = repalloc_huge(listing->changes, (*capacity *= 2) * sizeof(Change));
		listing->changes[listing->change_count++] =
			(Change){decode_key(next, abs(word)), word < 0 ? -1 : 1};
		next += abs(word);
	}
}

/* A key's additions and removals alternate, so their sum is what has become of it. */
static void
net_changes(Listing *listing)
{
	Change *changes = listing->changes;
	int kept = 0;

	sort_changes(changes, listing->change_count);
	for (int i = 0; i < listing->change_count;)
	{
		Change net = changes[i++];

		while (i < listing->change_count && compare_keys(&changes[i].key, &net.key) == 0)
			net.sign += changes[i++].sign;
		if (net.sign != 0)
			changes[kept++] = net;
	}
	listing->change_count = kept;
}

static void
load_changes(Listing *listing, Store *store, bool consume)
{
	StoreScan *scan =
		store_scan(store, STORE_KEY("listing_change_ladder", Int32GetDatum(listing->ladder_id)));
	int capacity = 256;

	listing->changes = palloc(capacity * sizeof(Change));
	for (Row *row; (row = store_next(scan)) != NULL;)
	{
		add_changes(listing, &capacity, DatumGetByteaPCopy(row_get(row, CHANGE_CHANGES)));
		if (consume)
			store_delete(store, &row->tts_tid);
	}
	store_end_scan(scan);
	net_changes(listing);
}

static void
share_out_changes(Listing *listing)
{
	int next = 0;

	for (int i = 0; i < listing->block_count; i++)
	{
		Block *block = &listing->blocks[i];

		block->first_change = next;
		block->players = block->stored;
		while (next < listing->change_count &&
			   (i == listing->block_count - 1 ||
				compare_keys(&listing->changes[next].key, &block[1].first) < 0))
			block->players += listing->changes[next++].sign;
	}
}

static void
load_blocks(Listing *listing)
{
	StoreScan *scan = store_scan(
		listing->block_store, STORE_KEY("listing_block_pkey", Int32GetDatum(listing->ladder_id)));
	int capacity = 16;

	listing->blocks = palloc0(capacity * sizeof(Block));
	for (Row *row; (row = store_next(scan)) != NULL;)
	{
		ListingKey first = row_key(row, BLOCK_FIRST_KEY);

		first.name = memcpy(palloc(first.name_bytes), first.name, first.name_bytes);
		if (listing->block_count == capacity)
			listing->blocks = repalloc(listing->blocks, (capacity *= 2) * sizeof(Block));
		listing->blocks[listing->block_count++] =
			(Block){first, DatumGetInt32(row_get(row, BLOCK_PLAYERS)), .row_id = row->tts_tid};
	}
	store_end_scan(scan);
	if (listing->block_count == 0)
		listing->blocks[listing->block_count++].first.name = "";
	share_out_changes(listing);
}

static StoreScan *
scan_keys(const Listing *listing, ListingKey from)
{
	/* The scan keeps pointing at its bound. */
	Datum bound = encode_key(from, palloc(sizeof(StoredKey)));

	return store_scan_from(listing->keys,
						   STORE_KEY("listing_pkey", Int32GetDatum(listing->ladder_id), bound));
}

/*
 * Folding
 */

static void
apply_changes(Listing *listing)
{
	Datum id = Int32GetDatum(listing->ladder_id);

	for (int i = 0; i < listing->change_count; i++)
	{
		StoredKey stored;
		Datum key = encode_key(listing->changes[i].key, &stored);
		Row *row;

		if (listing->changes[i].sign > 0)
		{
			row = store_new_row(listing->keys);
			row_set(row, LISTING_LADDER_ID, id);
			row_set(row, LISTING_KEY, key);
			store_append(listing->keys, row);
		}
		else if ((row = store_find(listing->keys, STORE_KEY("listing_pkey", id, key))) != NULL)
			store_delete(listing->keys, &row->tts_tid);
		else
			report_damage();
	}
	store_refresh(listing->keys);
}

static void
write_block(Listing *listing, ListingKey first, int32 players, ItemPointer row_id)
{
	Row *row = store_new_row(listing->block_store);
	StoredKey stored;

	row_set(row, BLOCK_LADDER_ID, Int32GetDatum(listing->ladder_id));
	row_set(row, BLOCK_PLAYERS, Int32GetDatum(players));
	row_set(row, BLOCK_FIRST_KEY, encode_key(first, &stored));
	if (ItemPointerIsValid(row_id))
		store_update(listing->block_store, row_id, row);
	else
		store_insert(listing->block_store, row);
}

/* Cuts new blocks off the end of one that has grown. The last takes the remainder. */
static void
split_block(Listing *listing, Block *block)
{
	StoreScan *scan = scan_keys(listing, block->first);
	int32 pieces = block->players / BLOCK_KEYS;

	for (int32 position = 0; position <= (pieces - 1) * BLOCK_KEYS; position++)
	{
		Row *row = store_next(scan);

		if (row == NULL)
			report_damage();
		if (position > 0 && position % BLOCK_KEYS == 0)
			write_block(
				listing, row_key(row, LISTING_KEY),
				position / BLOCK_KEYS == pieces - 1 ? block->players - position : BLOCK_KEYS, NULL);
	}
	store_end_scan(scan);
	block->players = BLOCK_KEYS;
}

static void
rebalance_blocks(Listing *listing)
{
	for (int i = listing->block_count - 1; i >= 0; i--)
	{
		Block *block = &listing->blocks[i];

		if (i > 0 && block->players < BLOCK_KEYS / 4)
		{
			block[-1].players += block->players;
			store_delete(listing->block_store, &block->row_id);
			continue;
		}
		if (block->players > 2 * BLOCK_KEYS)
			split_block(listing, block);
		if (block->players != block->stored)
			write_block(listing, block->first, block->players, &block->row_id);
	}
}

/* Does nothing if another transaction is folding, or holds the ladder's exclusive lock. */
static void
fold(int32 id)
{
	if (!try_lock_object(LOCK_LADDER, id, ShareLock) ||
		!try_lock_object(LOCK_LEADERBOARD, id, ExclusiveLock))
		return;

	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "matchmake fold", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Listing listing = {.ladder_id = id};
	Store *changes = store_open("listing_change", STORE_WRITE);

	load_changes(&listing, changes, true);
	store_close(changes);
	if (listing.change_count > 0)
	{
		listing.keys = store_open("listing", STORE_WRITE);
		listing.block_store = store_open("listing_block", STORE_WRITE);
		load_blocks(&listing);
		apply_changes(&listing);
		rebalance_blocks(&listing);
		listing_close(&listing);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}

/* The least id, from this one on, of a ladder that has changes; or 0. */
static int32
next_changed_ladder(Store *changes, int32 from)
{
	StoreScan *scan =
		store_scan_from(changes, STORE_KEY("listing_change_ladder", Int32GetDatum(from)));
	Row *row = store_next(scan);
	int32 id = row != NULL ? DatumGetInt32(row_get(row, CHANGE_LADDER_ID)) : 0;

	store_end_scan(scan);
	return id;
}

void
fold_leaderboards(void)
{
	Store *changes = store_open("listing_change", STORE_READ);

	for (int32 id = 0; (id = next_changed_ladder(changes, id + 1)) != 0;)
		fold(id);
	store_close(changes);
}

void
listing_clear(const Ladder *ladder)
{
	ladder_delete_rows(ladder, "listing", "listing_pkey");
	ladder_delete_rows(ladder, "listing_block", "listing_block_pkey");
	ladder_delete_rows(ladder, "listing_change", "listing_change_ladder");
}

/*
 * The cursor
 */

Listing *
listing_open(const Ladder *ladder, Store *beside)
{
	Listing *listing = palloc0(sizeof(Listing));
	Store *changes = store_open_beside("listing_change", beside);

	listing->ladder_id = ladder->id;
	listing->keys = store_open_beside("listing", beside);
	listing->block_store = store_open_beside("listing_block", beside);
	load_changes(listing, changes, false);
	store_close(changes);
	load_blocks(listing);
	return listing;
}

void
listing_close(Listing *listing)
{
	if (listing->scan != NULL)
		store_end_scan(listing->scan);
	store_close(listing->keys);
	store_close(listing->block_store);
}

int64
listing_count(const Listing *listing)
{
	int64 count = 0;

	for (int i = 0; i < listing->block_count; i++)
		count += listing->blocks[i].players;
	return count;
}

static void
seek_block(Listing *listing, const Block *block)
{
	if (listing->scan != NULL)
		store_end_scan(listing->scan);
	listing->scan = scan_keys(listing, block->first);
	listing->scan_is_spent = true;
	listing->next_change = block->first_change;
}

bool
listing_next(Listing *listing, ListingKey *key)
{
	for (;;)
	{
		if (listing->scan_is_spent)
			listing->row = store_next(listing->scan);
		if (listing->row != NULL)
			*key = row_key(listing->row, LISTING_KEY);

		const Change *change = &listing->changes[listing->next_change];

		if (listing->next_change == listing->change_count ||
			(listing->row != NULL && compare_keys(key, &change->key) < 0))
			return listing->scan_is_spent = listing->row != NULL;

		/* An addition comes before the scan's row, and a removal strikes it. */
		listing->next_change++;
		listing->scan_is_spent = change->sign < 0;
		if (change->sign > 0)
		{
			*key = change->key;
			return true;
		}
	}
}

int64
listing_position(Listing *listing, ListingKey key)
{
	const Block *block = listing->blocks;
	int64 position = 0;

	while (block < &listing->blocks[listing->block_count - 1] &&
		   compare_keys(&block[1].first, &key) <= 0)
		position += (block++)->players;
	seek_block(listing, block);
	for (ListingKey next; listing_next(listing, &next) && compare_keys(&next, &key) < 0;)
		position++;
	return position;
}

void
listing_seek(Listing *listing, int64 position)
{
	const Block *block = listing->blocks;

	while (block < &listing->blocks[listing->block_count - 1] && position >= block->players)
		position -= (block++)->players;
	seek_block(listing, block);
	for (ListingKey skipped; position > 0 && listing_next(listing, &skipped);)
		position--;
}
