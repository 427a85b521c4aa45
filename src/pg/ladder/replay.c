/*
 * replay.c
 *		Going through a ladder's history in order: to rebuild it, or to learn from it.
 *
 * The order is by time of play, then by turn. Both tables have an index in that order, so a replay
 * streams, and holds nothing but the players' ratings.
 */
#include "pg/ladder/replay.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "pg/backend.h"
#include "pg/progress.h"

static bool
comes_before(const Row *adjustment, const Row *result)
{
	TimestampTz after = DatumGetTimestampTz(row_get(adjustment, ADJUSTMENT_AFTER));
	TimestampTz played_at = DatumGetTimestampTz(row_get(result, RESULT_PLAYED_AT));

	if (after != played_at)
		return after < played_at;
	return DatumGetInt64(row_get(adjustment, ADJUSTMENT_TURN)) <
		   DatumGetInt64(row_get(result, RESULT_TURN));
}

static LadderAdjustment
read_adjustment(Roster *roster, const Row *row)
{
	LadderAdjustment adjustment = {
		.player = ALL_PLAYERS,
		.change = {NAN, NAN, DatumGetFloat8(row_get(row, ADJUSTMENT_PULL)),
				   DatumGetFloat8(row_get(row, ADJUSTMENT_ADDED_SIGMA))}};

	if (!row_is_null(row, ADJUSTMENT_PLAYER))
		adjustment.player = roster_number(roster, DatumGetTextPP(row_get(row, ADJUSTMENT_PLAYER)));
	if (!row_is_null(row, ADJUSTMENT_MU))
		adjustment.change.mu = DatumGetFloat8(row_get(row, ADJUSTMENT_MU));
	if (!row_is_null(row, ADJUSTMENT_SIGMA))
		adjustment.change.sigma = DatumGetFloat8(row_get(row, ADJUSTMENT_SIGMA));
	if (!row_is_null(row, ADJUSTMENT_ENDS_SEASON))
		adjustment.ends_season = DatumGetInt32(row_get(row, ADJUSTMENT_ENDS_SEASON));
	return adjustment;
}

int64
walk_history_since(Roster *roster, TimestampTz since, const HistoryVisitor *visitor)
{
	Datum id = Int32GetDatum(roster->ladder->id);
	Datum from = TimestampTzGetDatum(since);
	Store *results = store_open("result", STORE_READ);
	Store *adjustments = store_open_beside("adjustment", results);
	StoreScan *result_scan = store_scan_from(results, STORE_KEY("result_order", id, from));
	StoreScan *adjustment_scan =
		store_scan_from(adjustments, STORE_KEY("adjustment_pkey", id, from));
	Row *result_row = store_next(result_scan);
	Row *adjustment_row = store_next(adjustment_scan);
	Progress progress = progress_start(
		psprintf("%s ladder \"%s\"", visitor->activity, roster->ladder->name), "matches", 0);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "matchmake replay", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	for (; result_row != NULL || adjustment_row != NULL; MemoryContextReset(scratch))
	{
		if (adjustment_row != NULL &&
			(result_row == NULL || comes_before(adjustment_row, result_row)))
		{
			LadderAdjustment adjustment = read_adjustment(roster, adjustment_row);

			if (visitor->adjustment != NULL)
				visitor->adjustment(visitor->context, &adjustment);
			adjustment_row = store_next(adjustment_scan);
			continue;
		}
		if (!DatumGetBool(row_get(result_row, RESULT_VOIDED)))
		{
			LadderResult *result = result_read(result_row);

			result_seat(result, roster);
			visitor->result(visitor->context, result, result_row);
			progress_step(&progress);
		}
		result_row = store_next(result_scan);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	store_end_scan(result_scan);
	store_end_scan(adjustment_scan);
	store_close(adjustments);
	store_close(results);
	return progress.done;
}

int64
walk_history(Roster *roster, const HistoryVisitor *visitor)
{
	return walk_history_since(roster, NEVER, visitor);
}

void
apply_adjustment(Roster *roster, const LadderAdjustment *adjustment)
{
	bool all = adjustment->player == ALL_PLAYERS;
	int32 end = all ? roster->count : adjustment->player + 1;

	for (int32 player = all ? 0 : adjustment->player; player < end; player++)
	{
		Member *member = &roster->members[player];

		if (all && !member->rated)
			continue;
		adjust_rating(&roster->ladder->model, &adjustment->change, &roster->ratings[player]);
		member->rated = true;
		if (!isnan(adjustment->change.mu) || adjustment->change.pull != 0)
			member->skill = NAN;
		if (adjustment->ends_season != 0)
		{
			member->season_games = 0;
			member->progress = 0;
		}
	}
}

/*
 * Loading
 */

typedef struct Loader
{
	History *history;
	MemoryContext context;
} Loader;

static void
load_result(void *context, LadderResult *result, Row *row)
{
	Loader *loader = context;
	MemoryContext caller = MemoryContextSwitchTo(loader->context);

	history_add_match(loader->history, &result->match);
	MemoryContextSwitchTo(caller);
}

static void
load_adjustment(void *context, const LadderAdjustment *adjustment)
{
	Loader *loader = context;
	MemoryContext caller = MemoryContextSwitchTo(loader->context);

	history_add_adjustment(loader->history, adjustment->player, &adjustment->change);
	MemoryContextSwitchTo(caller);
}

History *
load_history(const Ladder *ladder)
{
	Loader loader = {history_create(backend_host), CurrentMemoryContext};
	Roster *roster = roster_create(ladder);

	walk_history(roster, &(HistoryVisitor){load_result, load_adjustment, &loader, "reading"});
	roster_free(roster);
	return loader.history;
}
