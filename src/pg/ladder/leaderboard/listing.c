/*
 * listing.c
 *		Reads the order of a ladder's players. The design is in listing.h.
 */
#include "pg/ladder/leaderboard/listing.h"

#include "utils/memutils.h"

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

	const ListingEntry *changes = listing->changes.items;
	ListingEntry *blocks = listing->blocks.items;
	int count = listing->blocks.count;
	int next = 0;

	listing->first_change = palloc((count + 1) * sizeof(int));
	for (int block = 0; block < count; block++)
	{
		listing->first_change[block] = next;
		while (next < listing->changes.count &&
			   (block + 1 == count || compare_keys(&changes[next].key, &blocks[block + 1].key) < 0))
			blocks[block].players += changes[next++].players;
	}
	listing->first_change[count] = next;
	listing->block_context =
		AllocSetContextCreate(CurrentMemoryContext, "matchmake block", ALLOCSET_DEFAULT_SIZES);
}

void
listing_unpack_block(Listing *listing, int block, bool consume, EntryList *entries)
{
	StoredKey stored;
	StoreScan *scan = store_scan(listing->fragments,
								 STORE_KEY("listing_pkey", Int32GetDatum(listing->ladder_id),
										   encode_key(listing->blocks.items[block].key, &stored)));

	for (Row *row; (row = store_next(scan)) != NULL;)
	{
		unpack_entries(row_get(row, LISTING_ENTRIES), entries);
		if (consume)
			store_delete(listing->fragments, &row->tts_tid);
	}
	store_end_scan(scan);
	for (int i = listing->first_change[block]; i < listing->first_change[block + 1]; i++)
		add_entry(entries, listing->changes.items[i].key, listing->changes.items[i].players);
}

void
listing_sum_block(EntryList *entries, int64 players)
{
	net_entries(entries);

	bool intact = entries->count == players;

	for (int i = 0; i < entries->count; i++)
		intact &= entries->items[i].players == 1;
	if (!intact)
		report_damaged_listing();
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
	listing->fragments = store_open_beside("listing", beside);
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
	MemoryContextDelete(listing->block_context);
	store_close(listing->fragments);
}

int64
listing_count(const Listing *listing)
{
	int64 count = 0;

	for (int i = 0; i < listing->blocks.count; i++)
		count += listing->blocks.items[i].players;
	return count;
}

static void
read_block(Listing *listing, int block, int64 first_position)
{
	int players = listing->blocks.items[block].players;

	if (first_position == listing->first_position && players == listing->keys.count)
		return;
	MemoryContextReset(listing->block_context);

	MemoryContext caller = MemoryContextSwitchTo(listing->block_context);

	listing->first_position = first_position;
	listing->keys = (EntryList){0};
	listing_unpack_block(listing, block, false, &listing->keys);
	listing_sum_block(&listing->keys, players);
	MemoryContextSwitchTo(caller);
}

int64
listing_position(Listing *listing, ListingKey key)
{
	const ListingEntry *blocks = listing->blocks.items;
	int64 position = 0;
	int block = 0;

	while (block + 1 < listing->blocks.count && compare_keys(&blocks[block + 1].key, &key) <= 0)
		position += blocks[block++].players;
	read_block(listing, block, position);
	for (int i = 0; i < listing->keys.count && compare_keys(&listing->keys.items[i].key, &key) < 0;
		 i++)
		position++;
	return position;
}

ListingKey
listing_key_at(Listing *listing, int64 position)
{
	if (position < listing->first_position ||
		position >= listing->first_position + listing->keys.count)
	{
		const ListingEntry *blocks = listing->blocks.items;
		int64 first = 0;
		int block = 0;

		while (position >= first + blocks[block].players)
			first += blocks[block++].players;
		read_block(listing, block, first);
	}
	return listing->keys.items[position - listing->first_position].key;
}
