/*
 * listing.h
 *		The order of a ladder's players, kept apart from their ratings.
 *
 * An index on the rating would cost every result its HOT updates, and could not count the players
 * above a given one. So the order is kept in three tables:
 *
 *	listing			a key for each ranked player, whose byte order is the leaderboard's order
 *	listing_block	how many keys lie in each range of a few hundred, which turns keys into ranks
 *	listing_change	keys that results have since added or removed, appended without any lock
 *
 * Folding moves the changes into the other two tables. Readers apply the changes that remain as
 * they read, so the leaderboard is exact whether or not anyone folds. The worker folds, and so
 * now and then does a result, which bounds the changes when there is no worker.
 */
#ifndef MATCHMAKE_LISTING_H
#define MATCHMAKE_LISTING_H

#include "pg/ladder/definition.h"

#include "pg/store.h"

/* Ordered by score and then name. */
typedef struct ListingKey
{
	uint64 score; /* ascends as the rating descends */
	const char *name;
	int name_bytes;
} ListingKey;

extern ListingKey listing_key(double rating, const text *player);

typedef struct ListingLog ListingLog;

/* NULL for a ladder with no leaderboard; the next two accept that. */
extern ListingLog *listing_log_open(const Ladder *ladder);

/* Either rating is NAN for a player who is not listed. */
extern void listing_log_move(ListingLog *log, const text *player, double from, double to);
extern void listing_log_close(ListingLog *log);

/* The caller holds the ladder's exclusive lock. */
extern void listing_clear(const Ladder *ladder);

/* A cursor over the listing with its changes applied. Positions count from 0. */
typedef struct Listing Listing;

/* Reads as of the same moment as another store. */
extern Listing *listing_open(const Ladder *ladder, Store *beside);
extern void listing_close(Listing *listing);
extern int64 listing_count(const Listing *listing);

/* How many keys come before this one. Leaves the cursor nowhere. */
extern int64 listing_position(Listing *listing, ListingKey key);
extern void listing_seek(Listing *listing, int64 position);

/* The key is valid until the cursor next moves. */
extern bool listing_next(Listing *listing, ListingKey *key);

#endif
