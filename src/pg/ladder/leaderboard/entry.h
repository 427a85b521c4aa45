/*
 * entry.h
 *		Keys of the listing, and the packed lists of them that its changes and its blocks are.
 */
#ifndef MATCHMAKE_ENTRY_H
#define MATCHMAKE_ENTRY_H

#include "postgres.h"

#include "lib/stringinfo.h"

#include "core/bounds.h"

/* Ordered by score and then name. */
typedef struct ListingKey
{
	uint64 score; /* ascends as the rating descends */
	const char *name;
	int name_bytes;
} ListingKey;

/* A key as a bytea of the same order: the score in network order, then the name. */
typedef union StoredKey
{
	bytea value;
	char room[VARHDRSZ + sizeof(uint64) + MAX_NAME_BYTES];
} StoredKey;

/* A change adds 1 or -1 players at its key. A block has so many from its key on. */
typedef struct ListingEntry
{
	ListingKey key;
	int players;
} ListingEntry;

typedef struct EntryList
{
	ListingEntry *items;
	int count;
	int capacity;
} EntryList;

extern ListingKey listing_key(double rating, const text *player);
extern Datum encode_key(ListingKey key, StoredKey *stored);

static inline int
compare_keys(const ListingKey *a, const ListingKey *b)
{
	if (a->score != b->score)
		return a->score < b->score ? -1 : 1;

	int order = memcmp(a->name, b->name, Min(a->name_bytes, b->name_bytes));

	return order != 0 ? order : a->name_bytes - b->name_bytes;
}

/* Appends to the bytea in a buffer, or begins one if the buffer is empty. */
extern void pack_entry(StringInfo packed, ListingKey key, int players);

/* Appends to a list, which begins zeroed. */
extern void unpack_entries(Datum packed, EntryList *list);
extern void add_entry(EntryList *list, ListingKey key, int players);

/* Sorts a list, sums the entries that have the same key, and drops those that come to nothing. */
extern void net_entries(EntryList *list);

extern void report_damaged_listing(void);

#endif
