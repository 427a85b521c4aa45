/*
 * listing.h
 *		The order of a ladder's players, kept apart from their ratings.
 *
 * An index on the rating would cost every result its HOT updates, and could not count the players
 * above a given one. So the order is kept in three tables:
 *
 *	listing			a key for each ranked player, in blocks of about a thousand
 *	listing_summary	where each block begins and how many keys it has, which turns keys into ranks
 *	listing_change	keys that results have since added or removed, appended without any lock
 *
 * Folding moves the changes into the other two tables. Readers apply the changes that remain as
 * they read, so the leaderboard is exact whether or not anyone folds. The worker folds, and so
 * does a result that finds too many changes, which bounds them when there is no worker.
 *
 * A block is the sum of its fragments, each a packed list of additions and removals. A fold mostly
 * just adds one to each block that changed, and now and then rewrites a block as a single fragment.
 * So it costs a row for each block, where a table of keys would cost one for each change.
 *
 * A reader finds the newest summary first, and that says where the changes begin. So neither has
 * to step over the dead rows that an old snapshot keeps.
 */
#ifndef MATCHMAKE_LISTING_H
#define MATCHMAKE_LISTING_H

#include "pg/ladder/definition.h"

#include "pg/ladder/leaderboard/entry.h"
#include "pg/store.h"

enum
{
	LISTING_LADDER_ID,
	LISTING_TURN,
	LISTING_BLOCK,
	LISTING_ENTRIES
};

enum
{
	SUMMARY_LADDER_ID,
	SUMMARY_BLOCK_COUNT,
	SUMMARY_TURN,
	SUMMARY_FOLDED_TO,
	SUMMARY_SEEN_TO,
	SUMMARY_SEEN_BEFORE_XID,
	SUMMARY_BLOCKS
};

enum
{
	CHANGE_LADDER_ID,
	CHANGE_COUNT,
	CHANGE_TURN,
	CHANGE_CHANGES
};

/*
 * Writing, in fold.c
 */

typedef struct ListingLog ListingLog;

/* NULL for a ladder with no leaderboard; the next two accept that. */
extern ListingLog *listing_log_open(const Ladder *ladder);

/* Either rating is NAN for a player who is not listed. */
extern void listing_log_move(ListingLog *log, const text *player, double from, double to);
extern void listing_log_close(ListingLog *log);

/* The caller holds the ladder's exclusive lock. */
extern void listing_clear(const Ladder *ladder);

/*
 * Reading, in listing.c. Positions count from 0.
 */

typedef struct Listing
{
	int32 ladder_id;
	Store *fragments;
	EntryList changes; /* in order, at most one for a key */
	EntryList blocks;  /* with the changes counted; the first starts at the lowest possible key */
	int *first_change; /* for each block, and one past the last */

	/* The block that was read last. */
	MemoryContext block_context;
	EntryList keys;
	int64 first_position;
} Listing;

/* The ladder's summary, or NULL before its first fold. */
extern Row *listing_summary(Store *summaries, int32 ladder_id);
extern StoreScan *listing_scan_changes(Store *changes, int32 ladder_id, const Row *summary);

/* Reads the blocks into a listing whose changes have been unpacked. */
extern void listing_load(Listing *listing, const Row *summary);

/* Appends the entries of a block's fragments and its changes. It may delete the fragments too. */
extern void listing_unpack_block(Listing *listing, int block, bool consume, EntryList *entries);

/* Sums such entries into so many keys, in order. */
extern void listing_sum_block(EntryList *entries, int64 players);

/* Reads as of the same moment as another store. */
extern Listing *listing_open(const Ladder *ladder, const Store *beside);
extern void listing_close(Listing *listing);
extern int64 listing_count(const Listing *listing);

/* How many keys come before this one. */
extern int64 listing_position(Listing *listing, ListingKey key);

/* The position is below the count. The name is valid until the next call of either function. */
extern ListingKey listing_key_at(Listing *listing, int64 position);

#endif
