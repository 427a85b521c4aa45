/*
 * rebuild.c
 *		Rating a ladder's history again: all of it, or from some time on.
 *
 * Each result keeps what it overwrote in its players' ratings. So to go back to a time, it is
 * enough to read the results since then, and the outcome is that of a whole rebuild, bit for bit.
 * Adjustments and novices' profiles keep no such record, and send a rebuild back to the beginning.
 */
#include "pg/ladder/rebuild.h"

#include "pg/ladder/replay.h"
#include "pg/ladder/stale.h"

struct Rebuild
{
	Roster *roster;
	TimestampTz since; /* NEVER for the whole history */
	Store *ratings;	   /* only for a part, whose players are read as they are met */
	Store *results;
};

static void
undo_result(void *context, LadderResult *result, Row *row)
{
	Rebuild *rebuild = context;

	roster_read_new(rebuild->roster, rebuild->ratings);
	result_read_ratings(result, row);
	result_undo(result, rebuild->roster, rebuild->since);
}

/* One who is left with no match has a rating only if they were given one. */
static void
unrate_newcomers(Roster *roster)
{
	Store *store = store_open("adjustment", STORE_READ);

	for (int32 player = 0; player < roster->count; player++)
	{
		Member *member = &roster->members[player];
		StoreKey key = STORE_KEY("adjustment_of_player", PointerGetDatum(member->name),
								 Int32GetDatum(roster->ladder->id));

		member->rated = roster->ratings[player].games > 0 || store_find(store, key) != NULL;
	}
	store_close(store);
}

Rebuild *
rebuild_begin(const Ladder *ladder, TimestampTz since)
{
	Rebuild *rebuild = palloc(sizeof(Rebuild));
	TimestampTz stale = stale_since(ladder);

	since = Min(since, stale);
	if (ladder->novice_model != 0 || is_adjusted_since(ladder, since))
		since = NEVER;
	*rebuild = (Rebuild){roster_create(ladder), since};
	if (since == NEVER)
	{
		roster_read_all(rebuild->roster);
		roster_reset(rebuild->roster);
		return rebuild;
	}
	rebuild->ratings = store_open("rating", STORE_READ);
	walk_history_since(rebuild->roster, since,
					   &(HistoryVisitor){undo_result, NULL, rebuild, "rewinding"});
	unrate_newcomers(rebuild->roster);
	return rebuild;
}

static void
redo_result(void *context, LadderResult *result, Row *stored)
{
	Rebuild *rebuild = context;
	Row *row = store_copy_row(rebuild->results, stored, RESULT_FORECAST);

	/* A result that was void until now may bring players of its own. */
	if (rebuild->ratings != NULL)
		roster_read_new(rebuild->roster, rebuild->ratings);
	result_rate(result, rebuild->roster);
	result_write_ratings(result, row);
	if (!rows_equal(stored, row, RESULT_FORECAST))
		store_update(rebuild->results, &stored->tts_tid, row);
}

static void
redo_adjustment(void *context, const LadderAdjustment *adjustment)
{
	apply_adjustment(((Rebuild *) context)->roster, adjustment);
}

int64
rebuild_finish(Rebuild *rebuild)
{
	Roster *roster = rebuild->roster;

	rebuild->results = store_open("result", STORE_WRITE);

	int64 matches =
		walk_history_since(roster, rebuild->since,
						   &(HistoryVisitor){redo_result, redo_adjustment, rebuild, "rebuilding"});

	store_close(rebuild->results);
	if (rebuild->ratings != NULL)
		store_close(rebuild->ratings);
	ladder_delete_rows(roster->ladder, "stale_mark", "stale_mark_earliest");
	roster_save(roster);
	roster_free(roster);
	return matches;
}

int64
rebuild_ladder(const Ladder *ladder)
{
	return rebuild_finish(rebuild_begin(ladder, NEVER));
}

PG_FUNCTION_INFO_V1(matchmake_rebuild_ladder);
Datum
matchmake_rebuild_ladder(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT64(rebuild_ladder(ladder_lock(ladder_arg(fcinfo, 0), ExclusiveLock)));
}
