/*
 * listing.h
 *		The order of a ladder's players, kept apart from their ratings.
 *
 * An index on the rating would cost every result its HOT updates, and could not count the players
 * above a given one. So the order is kept in three tables:
 *
 *	listing			a key for each ranked player, whose byte order is the leaderboard's order
 *	listing_summary	how many keys lie in each block of a few hundred, which turns keys into ranks
 *	listing_change	keys that results have since added or removed, appended without any lock
 *
 * Folding moves the changes into the other two tables. Readers apply the changes that remain as
 * they read, so the leaderboard is exact whether or not anyone folds. The worker folds, and so
 * does a result that finds too many changes, which bounds them when there is no worker.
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
	LISTING_KEY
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
	Store *keys;
	EntryList changes; /* in order, at most one for a key */
	EntryList blocks;  /* with the changes counted; the first starts at the lowest possible key */

	/* The cursor merges a scan of the keys with the changes. */
	StoreScan *scan;
	StoredKey scan_start;
	Row *row;
	bool row_is_spent;
	int next_change;
} Listing;

/* The ladder's summary, or NULL before its first fold. */
extern Row *listing_summary(Store *summaries, int32 ladder_id);
extern StoreScan *listing_scan_changes(Store *changes, int32 ladder_id, const Row *summary);

/* Reads the blocks into a listing whose changes have been unpacked. */
extern void listing_load(Listing *listing, const Row *summary);

/* Reads as of the same moment as another store. */
extern Listing *listing_open(const Ladder *ladder, const Store *beside);
extern void listing_close(Listing *listing);
extern int64 listing_count(const Listing *listing);

/* How many keys come before this one. Leaves the cursor nowhere. */
extern int64 listing_position(Listing *listing, ListingKey key);

/* These put the cursor before a position, or before the first key that is not less than this. */
extern void listing_seek(Listing *listing, int64 position);
extern void listing_seek_key(Listing *listing, ListingKey key);

/* The key is valid until the cursor next moves. */
extern bool listing_next(Listing *listing, ListingKey *key);

#endif
