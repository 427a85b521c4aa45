/*
 * appearance.c
 *		The index from players to their results.
 */
#include "pg/ladder/result.h"

#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "pg/argument.h"

/* A batch ends at this many appearances, or when one player's would no longer make a small row. */
#define BATCH_APPEARANCES 8000000
#define PLAYER_APPEARANCES 200

enum
{
	APPEARANCE_BATCH,
	APPEARANCE_PLAYER,
	APPEARANCE_MATCH_IDS
};

typedef struct Appearance
{
	int32 player;
	int32 match; /* its position in the batch */
} Appearance;

struct Appearances
{
	const Roster *roster;
	Store *store;

	/* The batch so far. */
	StringInfoData match_ids; /* of int64 */
	StringInfoData items;	  /* of Appearance */
	StringInfoData players;	  /* of int32, each once */
	bool is_full;

	int32 *counts; /* for each player of the roster, their appearances in the batch */
	int32 capacity;
};

#define list_of(type, buffer) ((type *) (buffer).data)
#define length_of(type, buffer) ((buffer).len / (int) sizeof(type))
#define append_to(buffer, value)                                                                   \
	appendBinaryStringInfoNT(&(buffer), (const char *) &(value), sizeof(value))

Appearances *
appearances_open(const Roster *roster)
{
	Appearances *appearances = palloc(sizeof(Appearances));

	*appearances = (Appearances){.roster = roster,
								 .store = store_open("appearance", STORE_WRITE),
								 .counts = palloc0(roster->capacity * sizeof(int32)),
								 .capacity = roster->capacity};
	initStringInfo(&appearances->match_ids);
	initStringInfo(&appearances->items);
	initStringInfo(&appearances->players);
	return appearances;
}

static void
write_player(const Appearances *appearances, int32 player, const int32 *matches, int count)
{
	const int64 *match_ids = list_of(int64, appearances->match_ids);
	int64 ids[PLAYER_APPEARANCES];

	for (int i = 0; i < count; i++)
		ids[i] = match_ids[matches[i]];

	Row *row = store_new_row(appearances->store);
	ArrayType *array = make_bigint_array(ids, count);

	row_set(row, APPEARANCE_BATCH, Int64GetDatum(match_ids[0]));
	row_set_pointer(row, APPEARANCE_PLAYER, appearances->roster->members[player].name);
	row_set_pointer(row, APPEARANCE_MATCH_IDS, array);
	store_append(appearances->store, row);
	pfree(array);
}

/* A counting sort by player. Each count becomes the start of that player's matches, then the end.
 */
static void
write_batch(Appearances *appearances)
{
	const Appearance *items = list_of(Appearance, appearances->items);
	int item_count = length_of(Appearance, appearances->items);
	int32 *players = list_of(int32, appearances->players);
	int player_count = length_of(int32, appearances->players);
	int32 *counts = appearances->counts;
	int32 *matches = palloc(item_count * sizeof(int32));

	roster_sort_by_name(appearances->roster, players, player_count);
	for (int32 i = 0, start = 0; i < player_count; i++)
	{
		int32 count = counts[players[i]];

		counts[players[i]] = start;
		start += count;
	}
	for (int i = 0; i < item_count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		matches[counts[items[i].player]++] = items[i].match;
	}
	for (int32 i = 0, start = 0; i < player_count; i++)
	{
		int32 end = counts[players[i]];

		write_player(appearances, players[i], &matches[start], end - start);
		counts[players[i]] = 0;
		start = end;
	}
	pfree(matches);
	resetStringInfo(&appearances->match_ids);
	resetStringInfo(&appearances->items);
	resetStringInfo(&appearances->players);
	appearances->is_full = false;
}

static void
keep_up_with_roster(Appearances *appearances)
{
	int32 capacity = appearances->roster->capacity;

	if (capacity == appearances->capacity)
		return;
	appearances->counts = repalloc_huge(appearances->counts, capacity * sizeof(int32));
	memset(appearances->counts + appearances->capacity, 0,
		   (capacity - appearances->capacity) * sizeof(int32));
	appearances->capacity = capacity;
}

void
appearances_add(Appearances *appearances, LadderResult *result)
{
	if (appearances->is_full || length_of(Appearance, appearances->items) >= BATCH_APPEARANCES)
		write_batch(appearances);
	keep_up_with_roster(appearances);
	for (int i = 0; i < result->match.count; i++)
	{
		Appearance item = {result->seats[i].player, length_of(int64, appearances->match_ids)};
		int32 count = ++appearances->counts[item.player];

		if (count == 1)
			append_to(appearances->players, item.player);
		appearances->is_full |= count == PLAYER_APPEARANCES;
		append_to(appearances->items, item);
	}
	append_to(appearances->match_ids, result->match_id);
	result->batch = list_of(int64, appearances->match_ids)[0];
}

void
appearances_close(Appearances *appearances)
{
	write_batch(appearances);
	store_close(appearances->store);
	pfree(appearances->match_ids.data);
	pfree(appearances->items.data);
	pfree(appearances->players.data);
	pfree(appearances->counts);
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
	*count = length_of(int64, ids);
	return list_of(int64, ids);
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

	if (player == length_of(int64, sweep->swept))
		append_to(sweep->swept, (int64){0});

	int64 *swept = &list_of(int64, sweep->swept)[player];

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
