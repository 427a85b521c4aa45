/*
 * fold.c
 *		Logs changes to the order of a ladder's players, and folds them in. See listing.h.
 */
#include "pg/ladder/leaderboard/listing.h"

#include "access/transam.h"
#include "access/xact.h"
#include "common/pg_prng.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "pg/backend.h"

/* A block is split past twice this many keys, and joins the one before under a quarter of it. */
#define BLOCK_KEYS 256

/* A row of changes ends here, so that it stays in its page. */
#define CHANGE_ROW_BYTES 7500

/* Results count the pending changes once in so many, and fold if there are too many to read. */
#define COUNT_EVERY 2048
#define MAX_PENDING 16384

struct ListingLog
{
	int32 ladder_id;
	Store *store;
	StringInfoData row;
	int32 row_changes;
	int64 changes;
};

/*
 * Changes are numbered as they are written, but may commit in another order. So a summary says up
 * to which number it has seen changes, and which transactions had begun by then. Once those have
 * all ended, a later fold has missed nothing up to that number.
 */
typedef struct Horizon
{
	int64 folded_to;
	int64 seen_to;
	TransactionId seen_before;
} Horizon;

/*
 * Folding
 */

/* Whether every transaction before this one, but for our own, has ended. */
static bool
others_have_ended(TransactionId before)
{
	Snapshot snapshot = GetLatestSnapshot();

	/* An xid from the future has come with a restore, which no transaction outlives. */
	if (TransactionIdFollows(before, ReadNextTransactionId()))
		return true;
	for (uint32 i = 0; i < snapshot->xcnt; i++)
		if (TransactionIdPrecedes(snapshot->xip[i], before))
			return false;
	for (TransactionId xid = snapshot->xmax; TransactionIdPrecedes(xid, before);)
	{
		if (!TransactionIdIsCurrentTransactionId(xid))
			return false;
		TransactionIdAdvance(xid);
	}
	return true;
}

static Horizon
read_horizon(const Row *summary)
{
	if (summary == NULL)
		return (Horizon){0};

	Horizon horizon = {DatumGetInt64(row_get(summary, SUMMARY_FOLDED_TO)),
					   DatumGetInt64(row_get(summary, SUMMARY_SEEN_TO)),
					   DatumGetTransactionId(row_get(summary, SUMMARY_SEEN_BEFORE_XID))};

	if (others_have_ended(horizon.seen_before))
		horizon.folded_to = horizon.seen_to;
	return horizon;
}

static void
consume_changes(Listing *listing, const Row *summary, Horizon *horizon)
{
	Store *changes = store_open("listing_change", STORE_WRITE);
	StoreScan *scan = listing_scan_changes(changes, listing->ladder_id, summary);
	int64 seen_to = horizon->seen_to;

	for (Row *row; (row = store_next(scan)) != NULL;)
	{
		unpack_entries(row_get(row, CHANGE_CHANGES), &listing->changes);
		seen_to = Max(seen_to, DatumGetInt64(row_get(row, CHANGE_TURN)));
		store_delete(changes, &row->tts_tid);
	}
	store_end_scan(scan);
	store_close(changes);
	if (horizon->folded_to == horizon->seen_to)
		*horizon = (Horizon){horizon->folded_to, seen_to, ReadNextTransactionId()};
}

static void
apply_changes(Listing *listing)
{
	Datum id = Int32GetDatum(listing->ladder_id);

	for (int i = 0; i < listing->changes.count; i++)
	{
		StoredKey stored;
		Datum key = encode_key(listing->changes.items[i].key, &stored);
		Row *row;

		if (listing->changes.items[i].players > 0)
		{
			row = store_new_row(listing->keys);
			row_set(row, LISTING_LADDER_ID, id);
			row_set(row, LISTING_KEY, key);
			store_append(listing->keys, row);
		}
		else if ((row = store_find(listing->keys, STORE_KEY("listing_pkey", id, key))) != NULL)
			store_delete(listing->keys, &row->tts_tid);
		else
			report_damaged_listing();
	}
	store_refresh(listing->keys);
	listing->changes.count = 0;
}

/* Packs a block as one or more, and returns how many. The last takes the remainder. */
static int
pack_block(Listing *listing, ListingEntry block, StringInfo packed)
{
	int pieces = 1;

	if (block.players > 2 * BLOCK_KEYS)
		listing_seek_key(listing, block.key);
	for (; block.players > 2 * BLOCK_KEYS; block.players -= BLOCK_KEYS, pieces++)
	{
		pack_entry(packed, block.key, BLOCK_KEYS);
		for (int steps = BLOCK_KEYS + (pieces == 1); steps > 0; steps--)
			if (!listing_next(listing, &block.key))
				report_damaged_listing();
	}
	pack_entry(packed, block.key, block.players);
	return pieces;
}

static bool
is_named(ListingKey key, const text *player)
{
	if (player == NULL)
		return false;

	ListingKey named = listing_key(0, player);

	named.score = key.score;
	return compare_keys(&key, &named) == 0;
}

/* A block that is small, or begins at the forgotten player's name, joins the one before it. */
static void
write_summary(Store *summaries, Listing *listing, Horizon horizon, const text *forgotten)
{
	const EntryList *blocks = &listing->blocks;
	StringInfoData packed;
	int32 count = 0;

	initStringInfo(&packed);
	for (int i = 0; i < blocks->count;)
	{
		ListingEntry block = blocks->items[i++];

		while (i < blocks->count && (blocks->items[i].players < BLOCK_KEYS / 4 ||
									 is_named(blocks->items[i].key, forgotten)))
			block.players += blocks->items[i++].players;
		count += pack_block(listing, block, &packed);
	}

	Row *row = store_new_row(summaries);

	row_set(row, SUMMARY_LADDER_ID, Int32GetDatum(listing->ladder_id));
	row_set(row, SUMMARY_BLOCK_COUNT, Int32GetDatum(count));
	row_set(row, SUMMARY_TURN, Int64GetDatum(store_next_id("turn_seq")));
	row_set(row, SUMMARY_FOLDED_TO, Int64GetDatum(horizon.folded_to));
	row_set(row, SUMMARY_SEEN_TO, Int64GetDatum(horizon.seen_to));
	row_set(row, SUMMARY_SEEN_BEFORE_XID, TransactionIdGetDatum(horizon.seen_before));
	row_set_pointer(row, SUMMARY_BLOCKS, packed.data);
	store_insert(summaries, row);
}

static void
fold(int32 id, const text *forgotten)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "matchmake fold", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Store *summaries = store_open("listing_summary", STORE_WRITE);
	Row *summary = listing_summary(summaries, id);
	Horizon horizon = read_horizon(summary);
	Listing listing = {id, store_open("listing", STORE_WRITE)};

	consume_changes(&listing, summary, &horizon);
	listing_load(&listing, summary);
	apply_changes(&listing);
	if (summary != NULL)
		store_delete(summaries, &summary->tts_tid);
	write_summary(summaries, &listing, horizon, forgotten);
	listing_close(&listing);
	store_close(summaries);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}

/* A fold writes a whole summary, so it also waits for changes in proportion to that. */
static bool
is_worth_folding(int32 id, int32 least)
{
	Store *summaries = store_open("listing_summary", STORE_READ);
	Store *changes = store_open_beside("listing_change", summaries);
	Row *summary = listing_summary(summaries, id);
	StoreScan *scan = listing_scan_changes(changes, id, summary);

	if (summary != NULL)
		least = Max(least, DatumGetInt32(row_get(summary, SUMMARY_BLOCK_COUNT)) / 4);
	for (Row *row; least > 0 && (row = store_next(scan)) != NULL;)
		least -= DatumGetInt32(row_get(row, CHANGE_COUNT));
	store_end_scan(scan);
	store_close(changes);
	store_close(summaries);
	return least <= 0;
}

/* Does nothing if another transaction is folding, or holds the ladder's exclusive lock. */
static bool
fold_if_pending(int32 id, int32 least)
{
	/* Until it is locked, the ladder may be dropped or its changes folded by another. */
	if (!is_worth_folding(id, least) || !try_lock_object(LOCK_LADDER, id, ShareLock) ||
		!try_lock_object(LOCK_LEADERBOARD, id, ExclusiveLock) || !is_worth_folding(id, 1))
		return false;
	fold(id, NULL);
	return true;
}

bool
fold_leaderboards(void)
{
	List *ids = ladder_ids();
	bool folded = false;
	ListCell *cell;

	foreach (cell, ids)
		folded |= fold_if_pending(lfirst_int(cell), 1);
	return folded;
}

PG_FUNCTION_INFO_V1(matchmake_fold_leaderboards);
Datum
matchmake_fold_leaderboards(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(fold_leaderboards());
}

/* A player who has left a listing is still named in its changes, and perhaps in its summary. */
PG_FUNCTION_INFO_V1(matchmake_forget_on_leaderboard);
Datum
matchmake_forget_on_leaderboard(PG_FUNCTION_ARGS)
{
	const Ladder *ladder = ladder_lock(ladder_arg(fcinfo, 0), ShareLock);

	lock_object(LOCK_LEADERBOARD, ladder->id, ExclusiveLock);
	if (ladder->leaderboard)
		fold(ladder->id, PG_GETARG_TEXT_PP(1));
	PG_RETURN_VOID();
}

void
listing_clear(const Ladder *ladder)
{
	ladder_delete_rows(ladder, "listing", "listing_pkey");
	ladder_delete_rows(ladder, "listing_summary", "listing_summary_newest");
	ladder_delete_rows(ladder, "listing_change", "listing_change_pkey");
}

/*
 * Logging
 */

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
write_changes(ListingLog *log)
{
	if (log->store == NULL)
		log->store = store_open("listing_change", STORE_WRITE);

	Row *row = store_new_row(log->store);

	/* The horizon relies on a transaction's having its xid before it has a number. */
	GetCurrentTransactionId();

	row_set(row, CHANGE_LADDER_ID, Int32GetDatum(log->ladder_id));
	row_set(row, CHANGE_COUNT, Int32GetDatum(log->row_changes));
	row_set(row, CHANGE_TURN, Int64GetDatum(store_next_id("turn_seq")));
	row_set_pointer(row, CHANGE_CHANGES, log->row.data);
	store_insert(log->store, row);
	resetStringInfo(&log->row);
	log->row_changes = 0;
}

static void
log_change(ListingLog *log, const text *player, double rating, int players)
{
	if (isnan(rating))
		return;
	pack_entry(&log->row, listing_key(rating, player), players);
	log->row_changes++;
	log->changes++;
	if (log->row.len >= CHANGE_ROW_BYTES)
		write_changes(log);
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
	if (log->row_changes > 0)
		write_changes(log);
	store_close(log->store);

	/* Drawing lots needs no shared counter. */
	if ((int64) pg_prng_uint64_range(&pg_global_prng_state, 1, COUNT_EVERY) <= log->changes)
		fold_if_pending(log->ladder_id, MAX_PENDING);
}
