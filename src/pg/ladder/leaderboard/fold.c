/*
 * fold.c
 *		Logs changes to the order of a ladder's players, and folds them in. See listing.h.
 */
#include "pg/ladder/leaderboard/listing.h"

#include "access/transam.h"
#include "access/xact.h"
#include "common/hashfn.h"
#include "common/pg_prng.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "pg/backend.h"

/* A block is split past twice this many keys, and joins the one before under a quarter of it. */
#define BLOCK_KEYS 1024

/* A block is rewritten by lot, at one in so many of the folds that change it. */
#define MEAN_FRAGMENTS 32

/* A row of changes ends here, so that it stays in its page. */
#define CHANGE_ROW_BYTES 7500

/* Results count the pending changes once in so many, and fold if there are too many to read. */
#define COUNT_EVERY 1024
#define MAX_PENDING 8192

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

typedef struct Fold
{
	Listing listing;
	int64 turn;
	const text *forgotten; /* a name that must be left nowhere, or NULL */
	StringInfoData blocks; /* of the new summary */
	int32 block_count;
} Fold;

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

/* Enters a block in the new summary, and gives it a fragment unless there are no entries. */
static void
write_block(Fold *fold, ListingEntry block, const ListingEntry *entries, int count)
{
	pack_entry(&fold->blocks, block.key, block.players);
	fold->block_count++;
	if (count == 0)
		return;

	Row *row = store_new_row(fold->listing.fragments);
	StringInfoData packed;
	StoredKey stored;

	initStringInfo(&packed);
	for (int i = 0; i < count; i++)
		pack_entry(&packed, entries[i].key, entries[i].players);
	row_set(row, LISTING_LADDER_ID, Int32GetDatum(fold->listing.ladder_id));
	row_set(row, LISTING_TURN, Int64GetDatum(fold->turn));
	row_set(row, LISTING_BLOCK, encode_key(block.key, &stored));
	row_set_pointer(row, LISTING_ENTRIES, packed.data);
	store_append(fold->listing.fragments, row);
	pfree(packed.data);
}

/* Replaces some blocks by one or more, each of a single fragment. */
static void
rewrite_blocks(Fold *fold, int first, int end)
{
	const ListingEntry *blocks = fold->listing.blocks.items;
	EntryList keys = {0};
	int64 players = 0;

	for (int block = first; block < end; block++)
	{
		listing_unpack_block(&fold->listing, block, true, &keys);
		players += blocks[block].players;
	}
	listing_sum_block(&keys, players);

	int64 pieces = Max(players / BLOCK_KEYS, 1);

	for (int64 piece = 0; piece < pieces; piece++)
	{
		int64 from = piece * players / pieces;
		int count = (int) ((piece + 1) * players / pieces - from);
		ListingKey start = piece == 0 ? blocks[first].key : keys.items[from].key;

		CHECK_FOR_INTERRUPTS();
		write_block(fold, (ListingEntry){start, count}, count > 0 ? &keys.items[from] : NULL,
					count);
	}
}

static bool
is_forgotten(const Fold *fold, ListingKey key)
{
	return fold->forgotten != NULL && key.name_bytes == (int) VARSIZE_ANY_EXHDR(fold->forgotten) &&
		   memcmp(key.name, VARDATA_ANY(fold->forgotten), key.name_bytes) == 0;
}

static bool
names_the_forgotten(Fold *fold, int block)
{
	EntryList entries = {0};

	if (fold->forgotten != NULL)
		listing_unpack_block(&fold->listing, block, false, &entries);
	for (int i = 0; i < entries.count; i++)
		if (is_forgotten(fold, entries.items[i].key))
			return true;
	return false;
}

/* The lot needs no count of fragments, and spreads rewrites evenly. Many changes raise the odds. */
static bool
is_due_for_rewriting(const Fold *fold, const ListingEntry *block, int changes)
{
	uint32 lot = hash_combine(murmurhash32((uint32) (block->key.score >> 24)),
							  murmurhash32((uint32) fold->turn));

	return changes > 0 &&
		   (block->players > 2 * BLOCK_KEYS ||
			murmurhash32(lot) % Max(Min(block->players / changes, MEAN_FRAGMENTS), 1) == 0);
}

/* A block that is small, or begins at the forgotten name, joins the one before it. */
static void
fold_blocks(Fold *fold)
{
	Listing *listing = &fold->listing;
	const ListingEntry *blocks = listing->blocks.items;
	MemoryContext caller = MemoryContextSwitchTo(listing->block_context);

	for (int first = 0, end = 1; first < listing->blocks.count; first = end++)
	{
		int from = listing->first_change[first];
		int changes = listing->first_change[first + 1] - from;

		CHECK_FOR_INTERRUPTS();
		while (end < listing->blocks.count &&
			   (blocks[end].players < BLOCK_KEYS / 4 || is_forgotten(fold, blocks[end].key)))
			end++;
		if (end > first + 1 || is_due_for_rewriting(fold, &blocks[first], changes) ||
			names_the_forgotten(fold, first))
			rewrite_blocks(fold, first, end);
		else
			write_block(fold, blocks[first], changes > 0 ? &listing->changes.items[from] : NULL,
						changes);
		MemoryContextReset(listing->block_context);
	}
	MemoryContextSwitchTo(caller);
}

static void
write_summary(Store *summaries, const Fold *fold, Horizon horizon)
{
	Row *row = store_new_row(summaries);

	row_set(row, SUMMARY_LADDER_ID, Int32GetDatum(fold->listing.ladder_id));
	row_set(row, SUMMARY_BLOCK_COUNT, Int32GetDatum(fold->block_count));
	row_set(row, SUMMARY_TURN, Int64GetDatum(fold->turn));
	row_set(row, SUMMARY_FOLDED_TO, Int64GetDatum(horizon.folded_to));
	row_set(row, SUMMARY_SEEN_TO, Int64GetDatum(horizon.seen_to));
	row_set(row, SUMMARY_SEEN_BEFORE_XID, TransactionIdGetDatum(horizon.seen_before));
	row_set_pointer(row, SUMMARY_BLOCKS, fold->blocks.data);
	store_insert(summaries, row);
}

static void
fold_changes(int32 id, const text *forgotten)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "matchmake fold", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Store *summaries = store_open("listing_summary", STORE_WRITE);
	Row *summary = listing_summary(summaries, id);
	Horizon horizon = read_horizon(summary);
	Fold fold = {{id, store_open("listing", STORE_WRITE)}, store_next_id("turn_seq"), forgotten};

	initStringInfo(&fold.blocks);
	consume_changes(&fold.listing, summary, &horizon);
	listing_load(&fold.listing, summary);
	fold_blocks(&fold);
	if (summary != NULL)
		store_delete(summaries, &summary->tts_tid);
	write_summary(summaries, &fold, horizon);
	listing_close(&fold.listing);
	store_close(summaries);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
}

/* A fold writes a row for each block that changed, so it also waits for a few changes to each. */
static bool
is_worth_folding(int32 id, int32 least)
{
	Store *summaries = store_open("listing_summary", STORE_READ);
	Store *changes = store_open_beside("listing_change", summaries);
	Row *summary = listing_summary(summaries, id);
	StoreScan *scan = listing_scan_changes(changes, id, summary);

	if (summary != NULL)
	{
		int32 blocks = DatumGetInt32(row_get(summary, SUMMARY_BLOCK_COUNT));

		least = Max(least, Min(4 * (blocks - 1), MAX_PENDING / 2));
	}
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
	fold_changes(id, NULL);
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
		fold_changes(ladder->id, PG_GETARG_TEXT_PP(1));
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
