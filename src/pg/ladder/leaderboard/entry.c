/*
 * entry.c
 *		Keys of the listing, and the packed lists of them that its changes and its blocks are.
 */
#include "pg/ladder/leaderboard/entry.h"

#include "fmgr.h"
#include "miscadmin.h"
#include "port/pg_bswap.h"

/* A packed list is this byte, then for each entry a PackedEntry and its name. */
#define LIST_VERSION 1

/* In network order, and with no alignment. */
typedef struct PackedEntry
{
	uint64 score;
	uint16 players;
	uint16 name_bytes;
} PackedEntry;

#define PACKED_BYTES ((int) (offsetof(PackedEntry, name_bytes) + sizeof(uint16)))

#define ST_SORT sort_entries
#define ST_ELEMENT_TYPE ListingEntry
#define ST_COMPARE(a, b) compare_keys(&(a)->key, &(b)->key)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

void
report_damaged_listing(void)
{
	ereport(ERROR, (errcode(ERRCODE_DATA_CORRUPTED), errmsg("a leaderboard is damaged"),
					errhint("Set the ladder's \"leaderboard\" to false, then to true.")));
}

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

Datum
encode_key(ListingKey key, StoredKey *stored)
{
	uint64 score = pg_hton64(key.score);

	SET_VARSIZE(stored, VARHDRSZ + sizeof(score) + key.name_bytes);
	memcpy(stored->room + VARHDRSZ, &score, sizeof(score));
	memcpy(stored->room + VARHDRSZ + sizeof(score), key.name, key.name_bytes);
	return PointerGetDatum(stored);
}

void
pack_entry(StringInfo packed, ListingKey key, int players)
{
	PackedEntry entry = {pg_hton64(key.score), pg_hton16((uint16) players),
						 pg_hton16((uint16) key.name_bytes)};

	if (packed->len == 0)
	{
		appendStringInfoSpaces(packed, VARHDRSZ);
		appendStringInfoChar(packed, LIST_VERSION);
	}
	appendBinaryStringInfoNT(packed, (const char *) &entry, PACKED_BYTES);
	appendBinaryStringInfoNT(packed, key.name, key.name_bytes);
	SET_VARSIZE(packed->data, packed->len);
}

void
add_entry(EntryList *list, ListingKey key, int players)
{
	if (list->count == list->capacity)
	{
		list->capacity = Max(2 * list->capacity, 64);

		size_t bytes = list->capacity * sizeof(ListingEntry);

		list->items = list->items == NULL ? palloc(bytes) : repalloc_huge(list->items, bytes);
	}
	list->items[list->count++] = (ListingEntry){key, players};
}

void
unpack_entries(Datum packed, EntryList *list)
{
	const bytea *copy = DatumGetByteaPCopy(packed);
	const char *next = VARDATA(copy);
	const char *end = (const char *) copy + VARSIZE(copy);

	if (next == end || *next++ != LIST_VERSION)
		report_damaged_listing();
	while (next < end)
	{
		PackedEntry entry;

		if (end - next < PACKED_BYTES)
			report_damaged_listing();
		memcpy(&entry, next, PACKED_BYTES);
		next += PACKED_BYTES;

		ListingKey key = {pg_ntoh64(entry.score), next, pg_ntoh16(entry.name_bytes)};

		if (key.name_bytes > Min(end - next, MAX_NAME_BYTES))
			report_damaged_listing();
		add_entry(list, key, (int16) pg_ntoh16(entry.players));
		next += key.name_bytes;
	}
}

void
net_entries(EntryList *list)
{
	ListingEntry *entries = list->items;
	int kept = 0;

	sort_entries(entries, list->count);
	for (int i = 0; i < list->count;)
	{
		ListingEntry net = entries[i++];

		while (i < list->count && compare_keys(&entries[i].key, &net.key) == 0)
			net.players += entries[i++].players;
		if (net.players != 0)
			entries[kept++] = net;
	}
	list->count = kept;
}
