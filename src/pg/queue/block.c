/*
 * block.c
 *		Players who refuse to share a match with others.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "core/bounds.h"
#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/queue/tables.h"
#include "pg/store.h"

static StoreKey
block_key(text *player, text *blocked)
{
	return STORE_KEY("block_pkey", PointerGetDatum(player), PointerGetDatum(blocked));
}

static int
count_blocks(Store *blocks, text *player)
{
	StoreScan *scan = store_scan(blocks, STORE_KEY("block_pkey", PointerGetDatum(player)));
	int count = 0;

	while (store_next(scan) != NULL)
		count++;
	store_end_scan(scan);
	return count;
}

PG_FUNCTION_INFO_V1(matchmake_block_player);
Datum
matchmake_block_player(PG_FUNCTION_ARGS)
{
	text *player = name_arg(fcinfo, 0, "player");
	text *blocked = name_arg(fcinfo, 1, "blocked");
	bool added = false;

	PreventCommandIfReadOnly("block_player");
	if (compare_names(player, blocked) == 0)
		invalid_input("player \"%s\" cannot block themselves", text_to_cstring(player));

	Store *blocks = store_open("block", STORE_WRITE);

	if (store_find(blocks, block_key(player, blocked)) == NULL)
	{
		if (count_blocks(blocks, player) >= MAX_BLOCKS)
			past_limit("player \"%s\" has already blocked the limit of %d players",
					   text_to_cstring(player), MAX_BLOCKS);

		Row *row = store_new_row(blocks);

		row_set(row, BLOCK_CREATED_AT, TimestampTzGetDatum(clock_now()));
		row_set_pointer(row, BLOCK_PLAYER, player);
		row_set_pointer(row, BLOCK_BLOCKED, blocked);
		added = store_insert_if_absent(blocks, row);
	}
	store_close(blocks);
	PG_RETURN_BOOL(added);
}

PG_FUNCTION_INFO_V1(matchmake_unblock_player);
Datum
matchmake_unblock_player(PG_FUNCTION_ARGS)
{
	StoreKey key = block_key(name_arg(fcinfo, 0, "player"), name_arg(fcinfo, 1, "blocked"));

	PreventCommandIfReadOnly("unblock_player");

	Store *blocks = store_open("block", STORE_WRITE);
	Row *row = store_find_for_update(blocks, key);

	if (row != NULL)
		store_delete(blocks, &row->tts_tid);
	store_close(blocks);
	PG_RETURN_BOOL(row != NULL);
}
