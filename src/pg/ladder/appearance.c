/*
 * appearance.c
 *		The index from players to their results.
 */
#include "pg/ladder/result.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "pg/argument.h"

/* Appearances are sorted and written when there are this many. */
#define BATCH_APPEARANCES (1 << 21)

typedef struct Appearance
{
	int64 match_id;
	int32 player;
} Appearance;

struct Appearances
{
	const Roster *roster;
	Store *store;
	Appearance *items;
	int count;
	int capacity;
};

static inline int
compare_appearances(const Appearance *a, const Appearance *b)
{
	if (a->player != b->player)
		return a->player - b->player;
	return (a->match_id > b->match_id) - (a->match_id < b->match_id);
}

#define ST_SORT sort_appearances
#define ST_ELEMENT_TYPE Appearance
#define ST_COMPARE(a, b) compare_appearances(a, b)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

Appearances *
appearances_open(const Roster *roster)
{
	Appearances *appearances = palloc(sizeof(Appearances));
	int capacity = 16;

	*appearances = (Appearances){roster, store_open("appearance", STORE_WRITE),
								 palloc(capacity * sizeof(Appearance)), 0, capacity};
	return appearances;
}

/* One player's rows go side by side, in the table as in its index. */
static void
write_appearances(Appearances *appearances)
{
	sort_appearances(appearances->items, appearances->count);
	for (int i = 0; i < appearances->count; i++)
	{
		const Appearance *item = &appearances->items[i];
		Row *row = store_new_row(appearances->store);

		row_set(row, APPEARANCE_MATCH_ID, Int64GetDatum(item->match_id));
		row_set_pointer(row, APPEARANCE_PLAYER, appearances->roster->members[item->player].name);
		store_append(appearances->store, row);
	}
	appearances->count = 0;
}

void
appearances_add(Appearances *appearances, const LadderResult *result)
{
	for (int i = 0; i < result->match.count; i++)
	{
		if (appearances->count == BATCH_APPEARANCES)
			write_appearances(appearances);
		if (appearances->count == appearances->capacity)
			appearances->items =
				repalloc(appearances->items, (appearances->capacity *= 2) * sizeof(Appearance));
		appearances->items[appearances->count++] =
			(Appearance){result->match_id, result->seats[i].player};
	}
}

void
appearances_close(Appearances *appearances)
{
	write_appearances(appearances);
	store_close(appearances->store);
	pfree(appearances->items);
}

void
results_delete(const Ladder *ladder)
{
	Store *results = store_open("result", STORE_WRITE);
	Store *appearances = store_open("appearance", STORE_WRITE);
	StoreScan *scan = store_scan(results, STORE_KEY("result_order", Int32GetDatum(ladder->id)));
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "matchmake result", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	for (Row *row; (row = store_next(scan)) != NULL; MemoryContextReset(scratch))
	{
		int count;
		text **players = array_names(row_get(row, RESULT_PLAYERS), "players", &count);

		for (int i = 0; i < count; i++)
		{
			Row *found =
				store_find(appearances, STORE_KEY("appearance_pkey", PointerGetDatum(players[i]),
												  row_get(row, RESULT_MATCH_ID)));

			if (found != NULL)
				store_delete(appearances, &found->tts_tid);
		}
		store_delete(results, &row->tts_tid);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	store_end_scan(scan);
	store_close(appearances);
	store_close(results);
}
