/*
 * division.c
 *		Divisions: small groups in which the same players are compared for a whole season.
 *
 * A player joins the newest division of the tier in which they are first ranked. Members are
 * counted without a lock, so results never wait for each other here, and those that arrive
 * together may overfill a division by a few.
 */
#include "pg/ladder/leaderboard/division.h"

#include "utils/builtins.h"

#include "pg/store.h"

enum
{
	MEMBER_LADDER_ID,
	MEMBER_DIVISION,
	MEMBER_TIER,
	MEMBER_PLAYER
};

typedef struct Newest
{
	text *tier; /* NULL until the rest has been read */
	int32 division;
	int players;
} Newest;

struct Divisions
{
	const Ladder *ladder;
	Store *store;						  /* opened when it is needed, which is seldom */
	Newest newest[FLEXIBLE_ARRAY_MEMBER]; /* for each tier */
};

Divisions *
divisions_open(const Ladder *ladder)
{
	if (ladder->tiers.count == 0 || ladder->division_size == 0)
		return NULL;

	Divisions *divisions =
		palloc0(offsetof(Divisions, newest) + ladder->tiers.count * sizeof(Newest));

	divisions->ladder = ladder;
	return divisions;
}

static Newest
read_newest(const Divisions *divisions, const Tier *tier)
{
	Newest newest = {.tier = cstring_to_text(tier->name), .division = 1};
	StoreScan *scan = store_scan(divisions->store, STORE_KEY("division_member_division",
															 Int32GetDatum(divisions->ladder->id),
															 PointerGetDatum(newest.tier)));

	for (Row *row; (row = store_next(scan)) != NULL; newest.players++)
	{
		int32 division = DatumGetInt32(row_get(row, MEMBER_DIVISION));

		if (division < newest.division)
			break;
		newest.division = division;
	}
	store_end_scan(scan);
	return newest;
}

void
divisions_place(Divisions *divisions, const text *player, double rating)
{
	if (divisions == NULL)
		return;
	if (divisions->store == NULL)
		divisions->store = store_open("division_member", STORE_WRITE);

	const Ladder *ladder = divisions->ladder;

	if (store_find(divisions->store, STORE_KEY("division_member_pkey", Int32GetDatum(ladder->id),
											   PointerGetDatum(player))) != NULL)
		return;

	int tier = ladder_tier(ladder, rating);
	Newest *newest = &divisions->newest[tier];

	if (newest->tier == NULL)
		*newest = read_newest(divisions, (const Tier *) ladder->tiers.items + tier);
	if (newest->players >= ladder->division_size)
		*newest = (Newest){newest->tier, newest->division + 1, 0};
	newest->players++;

	Row *row = store_new_row(divisions->store);

	row_set(row, MEMBER_LADDER_ID, Int32GetDatum(ladder->id));
	row_set(row, MEMBER_DIVISION, Int32GetDatum(newest->division));
	row_set_pointer(row, MEMBER_TIER, newest->tier);
	row_set_pointer(row, MEMBER_PLAYER, player);
	store_append(divisions->store, row);
}

void
divisions_close(Divisions *divisions)
{
	if (divisions != NULL && divisions->store != NULL)
		store_close(divisions->store);
}

/* Moving a tier's border keeps its divisions, as their members keep them when they move. */
bool
divisions_drop_if_changed(const Ladder *old, const Ladder *ladder)
{
	const Tier *old_tiers = old->tiers.items;
	const Tier *tiers = ladder->tiers.items;
	bool changed =
		old->division_size != ladder->division_size || old->tiers.count != ladder->tiers.count;

	for (int i = 0; i < ladder->tiers.count && !changed; i++)
		changed = strcmp(old_tiers[i].name, tiers[i].name) != 0;
	if (changed)
		ladder_delete_rows(ladder, "division_member", "division_member_pkey");
	return changed;
}
