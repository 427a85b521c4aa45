/*
 * appearance.c
 *		The index from players to their results.
 */
#include "pg/ladder/result.h"

#include "lib/stringinfo.h"
#include "utils/memutils.h"

#include "pg/argument.h"

/* A batch ends at this many appearances, or when one player's would no longer make a small row. */
#define BATCH_APPEARANCES (1 << 23)
#define PLAYER_APPEARANCES 200

enum
{
	APPEARANCE_BATCH,
	APPEARANCE_PLAYER,
	APPEARANCE_MATCH_IDS
};

/* Each player's appearances in the batch are a chain, from the latest back. */
typedef struct Appearance
{
	int64 match_id;
	int32 player;
	uint32 previous : 24; /* the position of the player's one before */
	uint32 ordinal : 8;	  /* among the player's, from 1 */
} Appearance;

struct Appearances
{
	const Roster *roster;
	Store *store;
	Appearance *items;
	int count;
	int capacity;
	bool is_full;

	/* For each player, the position of their latest. It is stale unless that item is theirs. */
	int32 *latest;
	int32 players;
};

Appearances *
appearances_open(const Roster *roster)
{
	Appearances *appearances = palloc(sizeof(Appearances));

	*appearances = (Appearances){.roster = roster,
								 .store = store_open("appearance", STORE_WRITE),
								 .items = palloc(roster->capacity * sizeof(Appearance)),
								 .capacity = roster->capacity,
								 .latest = palloc0(roster->capacity * sizeof(int32)),
								 .players = roster->capacity};
	return appearances;
}

static void
write_player(const Appearances *appearances, int32 player)
{
	const Appearance *item = &appearances->items[appearances->latest[player]];
	int64 ids[PLAYER_APPEARANCES];
	int count = item->ordinal;

	for (int i = count - 1; i >= 0; i--, item = &appearances->items[item->previous])
		ids[i] = item->match_id;

	Row *row = store_new_row(appearances->store);
	ArrayType *array = make_bigint_array(ids, count);

	row_set(row, APPEARANCE_BATCH, Int64GetDatum(appearances->items[0].match_id));
	row_set_pointer(row, APPEARANCE_PLAYER, appearances->roster->members[player].name);
	row_set_pointer(row, APPEARANCE_MATCH_IDS, array);
	store_append(appearances->store, row);
	pfree(array);
}

static void
write_batch(Appearances *appearances)
{
	int32 *players = palloc(Min(appearances->count, appearances->players) * sizeof(int32));
	int32 count = 0;

	for (int i = 0; i < appearances->count; i++)
		if (appearances->items[i].ordinal == 1)
			players[count++] = appearances->items[i].player;
	roster_sort_by_name(appearances->roster, players, count);
	for (int32 i = 0; i < count; i++)
		write_player(appearances, players[i]);
	pfree(players);
	appearances->count = 0;
	appearances->is_full = false;
}

static void
make_room(Appearances *appearances, int more)
{
	int32 players = appearances->roster->capacity;

	if (appearances->count + more > appearances->capacity)
	{
		appearances->capacity = 2 * (appearances->count + more);
		appearances->items =
			repalloc(appearances->items, appearances->capacity * sizeof(Appearance));
	}
	if (players > appearances->players)
	{
		appearances->latest = repalloc_huge(appearances->latest, players * sizeof(int32));
		memset(appearances->latest + appearances->players, 0,
			   (players - appearances->players) * sizeof(int32));
		appearances->players = players;
	}
}

void
appearances_add(Appearances *appearances, LadderResult *result)
{
	if (appearances->is_full || appearances->count >= BATCH_APPEARANCES)
		write_batch(appearances);
	make_room(appearances, result->match.count);
	for (int i = 0; i < result->match.count; i++)
	{
		int32 player = result->seats[i].player;
		int32 previous = appearances->latest[player];
		Appearance item = {result->match_id, player, previous, 1};

		if (previous < appearances->count && appearances->items[previous].player == player)
			item.ordinal = appearances->items[previous].ordinal + 1;
		appearances->is_full |= item.ordinal == PLAYER_APPEARANCES;
		appearances->latest[player] = appearances->count;
		appearances->items[appearances->count++] = item;
	}
	result->batch = appearances->items[0].match_id;
}

void
appearances_close(Appearances *appearances)
{
	write_batch(appearances);
	store_close(appearances->store);
	pfree(appearances->items);
	pfree(appearances->latest);
}

static const int64 *
match_ids(const Row *appearance, int *count)
{
	return array_bigints(row_get(appearance, APPEARANCE_MATCH_IDS), "match_ids", count);
}

int64 *
appearances_of(const text *player, int64 *count)
{
	Store *store = store_open("appearance", STORE_READ);
	StoreScan *scan = store_scan(store, STORE_KEY("appearance_pkey", PointerGetDatum(player)));
	StringInfoData ids;

	initStringInfo(&ids);
	for (Row *row; (row = store_next(scan)) != NULL;)
	{
		int more;
		const int64 *found = match_ids(row, &more);

		appendBinaryStringInfoNT(&ids, (const char *) found, more * (int) sizeof(int64));
	}
	store_end_scan(scan);
	store_close(store);
	*count = ids.len / (int) sizeof(int64);
	return (int64 *) ids.data;
}

/* Deletes a ladder's appearances, as its results go by in order of time. */
typedef struct Sweep
{
	Store *appearances;
	Interner *players;
	StringInfoData swept; /* of int64: for each player, the batch whose row went last */
} Sweep;

static void
sweep_appearance(Sweep *sweep, const Row *result, text *name)
{
	int player = intern_text(sweep->players, name);
	Datum batch = row_get(result, RESULT_BATCH);
	int matches;

	if (player == sweep->swept.len / (int) sizeof(int64))
		appendBinaryStringInfoNT(&sweep->swept, (const char *) &(int64){0}, sizeof(int64));

	int64 *swept = (int64 *) sweep->swept.data + player;

	if (*swept == DatumGetInt64(batch))
		return;

	Row *row =
		store_find(sweep->appearances, STORE_KEY("appearance_pkey", PointerGetDatum(name), batch));

	/* The row goes with the first of its matches. */
	if (row != NULL &&
		match_ids(row, &matches)[0] == DatumGetInt64(row_get(result, RESULT_MATCH_ID)))
	{
		store_delete(sweep->appearances, &row->tts_tid);
		*swept = DatumGetInt64(batch);
	}
}

void
results_delete(const Ladder *ladder)
{
	Store *results = store_open("result", STORE_WRITE);
	StoreScan *scan = store_scan(results, STORE_KEY("result_order", Int32GetDatum(ladder->id)));
	Sweep sweep = {store_open("appearance", STORE_WRITE), interner_create()};

	initStringInfo(&sweep.swept);

	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "matchmake result", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	for (Row *row; (row = store_next(scan)) != NULL; MemoryContextReset(scratch))
	{
		int count;
		text **players = array_names(row_get(row, RESULT_PLAYERS), "players", &count);

		for (int i = 0; i < count; i++)
			sweep_appearance(&sweep, row, players[i]);
		store_delete(results, &row->tts_tid);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	store_end_scan(scan);
	store_close(sweep.appearances);
	store_close(results);
}
