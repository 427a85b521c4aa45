/*
 * listing.c
 *		Reads the order of a ladder's players. The design is in listing.h.
 */
#include "pg/ladder/leaderboard/listing.h"

Row *
listing_summary(Store *summaries, int32 ladder_id)
{
	return store_find(summaries, STORE_KEY("listing_summary_newest", Int32GetDatum(ladder_id)));
}

StoreScan *
listing_scan_changes(Store *changes, int32 ladder_id, const Row *summary)
{
	int64 folded_to = summary != NULL ? DatumGetInt64(row_get(summary, SUMMARY_FOLDED_TO)) : 0;

	return store_scan_from(changes, STORE_KEY("listing_change_pkey", Int32GetDatum(ladder_id),
											  Int64GetDatum(folded_to + 1)));
}

void
listing_load(Listing *listing, const Row *summary)
{
	if (summary != NULL)
		unpack_entries(row_get(summary, SUMMARY_BLOCKS), &listing->blocks);
	if (listing->blocks.count == 0)
		add_entry(&listing->blocks, (ListingKey){0, "", 0}, 0);

	/* A key's additions and removals alternate, so their sum is what has become of it. */
	net_entries(&listing->changes);

	ListingEntry *block = listing->blocks.items;
	const ListingEntry *last = &block[listing->blocks.count - 1];

	for (int i = 0; i < listing->changes.count; i++)
	{
		const ListingEntry *change = &listing->changes.items[i];

		while (block < last && compare_keys(&block[1].key, &change->key) <= 0)
			block++;
		block->players += change->players;
	}
}

Listing *
listing_open(const Ladder *ladder, const Store *beside)
{
	Listing *listing = palloc0(sizeof(Listing));
	Store *summaries = store_open_beside("listing_summary", beside);
	Store *changes = store_open_beside("listing_change", beside);
	Row *summary = listing_summary(summaries, ladder->id);
	StoreScan *scan = listing_scan_changes(changes, ladder->id, summary);

	listing->ladder_id = ladder->id;
	listing->keys = store_open_beside("listing", beside);
	for (Row *row; (row = store_next(scan)) != NULL;)
		unpack_entries(row_get(row, CHANGE_CHANGES), &listing->changes);
	listing_load(listing, summary);
	store_end_scan(scan);
	store_close(changes);
	store_close(summaries);
	return listing;
}

void
listing_close(Listing *listing)
{
	if (listing->scan != NULL)
		store_end_scan(listing->scan);
	store_close(listing->keys);
}

int64
listing_count(const Listing *listing)
{
	int64 count = 0;

	for (int i = 0; i < listing->blocks.count; i++)
		count += listing->blocks.items[i].players;
	return count;
}

void
listing_seek_key(Listing *listing, ListingKey key)
{
	const EntryList *changes = &listing->changes;

	if (listing->scan != NULL)
		store_end_scan(listing->scan);
	listing->scan =
		store_scan_from(listing->keys, STORE_KEY("listing_pkey", Int32GetDatum(listing->ladder_id),
												 encode_key(key, &listing->scan_start)));
	listing->row_is_spent = true;
	listing->next_change = 0;
	while (listing->next_change < changes->count &&
		   compare_keys(&changes->items[listing->next_change].key, &key) < 0)
		listing->next_change++;
}

bool
listing_next(Listing *listing, ListingKey *key)
{
	for (;;)
	{
		if (listing->row_is_spent)
			listing->row = store_next(listing->scan);
		if (listing->row != NULL)
			*key = decode_key(row_get(listing->row, LISTING_KEY));

		const ListingEntry *change = listing->next_change < listing->changes.count
										 ? &listing->changes.items[listing->next_change]
										 : NULL;

		if (change == NULL || (listing->row != NULL && compare_keys(key, &change->key) < 0))
		{
			listing->row_is_spent = listing->row != NULL;
			return listing->row != NULL;
		}

		/* An addition comes before the scan's row, and a removal strikes it. */
		listing->next_change++;
		listing->row_is_spent = change->players < 0;
		if (change->players > 0)
		{
			*key = change->key;
			return true;
		}
	}
}

int64
listing_position(Listing *listing, ListingKey key)
{
	const ListingEntry *block = listing->blocks.items;
	const ListingEntry *last = &block[listing->blocks.count - 1];
	int64 position = 0;

	while (block < last && compare_keys(&block[1].key, &key) <= 0)
		position += (block++)->players;
	listing_seek_key(listing, block->key);
	for (ListingKey next; listing_next(listing, &next) && compare_keys(&next, &key) < 0;)
		position++;
	return position;
}

void
listing_seek(Listing *listing, int64 position)
{
	const ListingEntry *block = listing->blocks.items;
	const ListingEntry *last = &block[listing->blocks.count - 1];

	while (block < last && position >= block->players)
		position -= (block++)->players;
	listing_seek_key(listing, block->key);
	for (ListingKey skipped; position > 0 && listing_next(listing, &skipped);)
		position--;
}
