/*
 * rate.c
 *		Rates a result, whatever its source, and stores live ones, singly or in a batch.
 *
 * Locks are taken in one order everywhere: by ladder, then by player. A result gets its turn, and
 * by default its time, only once its players are locked, so the stored order of the history is
 * the order in which each player's rating changed.
 */
#include "pg/ladder/result.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "core/rating/undo.h"
#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/json.h"
#include "pg/ladder/snapshot.h"
#include "pg/ladder/stale.h"
#include "pg/novice/serve.h"

/* Progress rewards playing as well as winning, and never falls. A tie counts as half a win. */
static int64
progress_earned(const Ladder *ladder, const MatchResult *match, const Seat *seat)
{
	int32 rank = match->ranks[seat->team - 1];
	int half_wins = -1; /* the team ties with itself */

	if (seat->quit)
		return 0;
	for (int team = 0; team < match->teams; team++)
		half_wins += (rank < match->ranks[team]) + (rank <= match->ranks[team]);

	double share = half_wins / (2.0 * (match->teams - 1));

	return llround((ladder->progress_per_match + ladder->progress_per_win * share) *
				   seat->participation);
}

/* Notes the ratings that the players bring to the match. */
static void
record_before(LadderResult *result, Roster *roster)
{
	const Model *model = &roster->ladder->model;
	const MatchResult *match = &result->match;
	int words = undo_words(model, match);
	bool late = false;

	result->changes = palloc(match->count * sizeof(RatingChange));
	result->undo_count = 1 + match->count * words;
	result->undo = palloc(result->undo_count * sizeof(int64));
	result->undo[0] = UNDO_VERSION;
	for (int i = 0; i < match->count; i++)
	{
		const Rating *rating = &roster->ratings[match->seats[i].player];

		result->changes[i].mu_before = rating->mu;
		result->changes[i].sigma_before = rating->sigma;
		record_undo(model, match, rating, &result->undo[1 + i * words]);
		late |= match->played_at < rating->last_played;
	}
	roster->earliest = Min(roster->earliest, match->played_at);
	roster->late += late;
	if (late)
		roster->earliest_late = Min(roster->earliest_late, match->played_at);
}

void
result_rate(LadderResult *result, Roster *roster)
{
	const MatchResult *match = &result->match;

	result->forecast = palloc(match->teams * sizeof(double));
	record_before(result, roster);

	bool has_novices = roster->ladder->novice_model != 0 && novices_before(roster, result);
	MemoryContext caller = MemoryContextSwitchTo(roster->context);

	rate_match(backend_host, &roster->ladder->model, match, roster->ratings,
			   has_novices ? NULL : result->forecast);
	MemoryContextSwitchTo(caller);

	for (int i = 0; i < match->count; i++)
	{
		const Seat *seat = &match->seats[i];
		Member *member = &roster->members[seat->player];

		result->changes[i].mu_after = roster->ratings[seat->player].mu;
		result->changes[i].sigma_after = roster->ratings[seat->player].sigma;
		member->rated = true;
		member->season_games++;
		member->progress += progress_earned(roster->ladder, match, seat);
	}
	if (has_novices)
		novices_after(roster, result);
}

void
result_undo(const LadderResult *result, Roster *roster, TimestampTz since)
{
	const Model *model = &roster->ladder->model;
	const MatchResult *match = &result->match;
	int words = undo_words(model, match);

	if (result->undo_count != 1 + match->count * words || result->undo[0] != UNDO_VERSION)
		ereport(ERROR, (errcode(ERRCODE_DATA_CORRUPTED), errmsg("a stored result is damaged"),
						errhint("Call matchmake.rebuild_ladder().")));
	for (int i = 0; i < match->count; i++)
	{
		const Seat *seat = &match->seats[i];
		Member *member = &roster->members[seat->player];

		undo_match(model, match, since, result->changes[i].mu_before,
				   result->changes[i].sigma_before, &result->undo[1 + i * words],
				   &roster->ratings[seat->player]);
		member->season_games--;
		member->progress -= progress_earned(roster->ladder, match, seat);
	}
}

/*
 * Live results
 */

typedef struct BatchItem
{
	Report *report;
	LadderResult *result;
	struct BatchItem *original; /* an earlier entry of the batch for the same match */
} BatchItem;

static int
compare_by_ladder(const void *a, const void *b)
{
	const BatchItem *x = *(BatchItem *const *) a;
	const BatchItem *y = *(BatchItem *const *) b;

	if (x->report->ladder->id != y->report->ladder->id)
		return x->report->ladder->id < y->report->ladder->id ? -1 : 1;
	return (x > y) - (x < y);
}

static int
compare_by_match(const void *a, const void *b)
{
	const BatchItem *x = *(BatchItem *const *) a;
	const BatchItem *y = *(BatchItem *const *) b;

	if (x->report->match_id != y->report->match_id)
		return x->report->match_id < y->report->match_id ? -1 : 1;
	return (x > y) - (x < y);
}

static void
find_originals(BatchItem **entries, int count)
{
	qsort(entries, count, sizeof(BatchItem *), compare_by_match);
	for (int i = 1; i < count; i++)
		if (entries[i]->report->match_id != 0 &&
			entries[i]->report->match_id == entries[i - 1]->report->match_id)
			entries[i]->original = entries[i - 1];
}

/* The result that the match has already, or NULL. */
static LadderResult *
earlier_result(Store *results, const Ladder *ladder, const BatchItem *entry)
{
	const LadderResult *result = entry->result;
	Row *row = NULL;

	if (entry->original != NULL)
		return entry->original->result;
	if (result->match_id != 0)
		row = store_find(results, STORE_KEY("result_pkey", Int64GetDatum(result->match_id)));
	else if (result->external_id != NULL)
		row = store_find(results, STORE_KEY("result_external_id", Int32GetDatum(ladder->id),
											PointerGetDatum(result->external_id)));
	if (row == NULL)
		return NULL;

	/* The result must outlive the next fetch. */
	Row *copy =
		MakeSingleTupleTableSlot(CreateTupleDescCopy(row->tts_tupleDescriptor), &TTSOpsVirtual);

	ExecCopySlot(copy, row);

	LadderResult *stored = result_read(copy);

	result_read_ratings(stored, copy);
	return stored;
}

static void
store_result(Store *results, const Ladder *ladder, const LadderResult *result)
{
	Row *row = store_new_row(results);

	result_write(result, ladder, row);
	result_write_ratings(result, row);

	/* A rival with the same players is behind their locks. This finds one with other players. */
	if (result->external_id == NULL)
		store_append(results, row);
	else if (!store_insert_if_absent(results, row))
		result_report_conflict(result, "their players");
}

static void
rate_on_ladder(BatchItem **entries, int count)
{
	const Ladder *ladder = ladder_lock(entries[0]->report->ladder, ShareLock);
	Roster *roster = roster_create(ladder);

	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		result_seat(entries[i]->result, roster);
	}
	roster_lock(roster);

	Store *results = store_open("result", STORE_WRITE);
	Store *snapshots = store_open("snapshot", STORE_WRITE);
	Appearances *appearances = appearances_open(roster);
	TimestampTz now = clock_now();
	MemoryContext scratch =
		AllocSetContextCreate(roster->context, "matchmake result", ALLOCSET_DEFAULT_SIZES);

	for (int i = 0; i < count; i++)
	{
		LadderResult *result = entries[i]->result;
		LadderResult *earlier = earlier_result(results, ladder, entries[i]);

		CHECK_FOR_INTERRUPTS();
		if (earlier != NULL)
		{
			result_check_repeat(result, earlier, false);
			entries[i]->result = earlier;
			continue;
		}
		snapshots_attach(snapshots, ladder, result);
		if (result->match_id == 0)
			result->match_id = store_next_id("match_id_seq");
		if (result->match.played_at == PLAYED_NOW)
			result->match.played_at = now;
		result->turn = store_next_id("turn_seq");
		result_rate(result, roster);
		appearances_add(appearances, result);

		MemoryContext caller = MemoryContextSwitchTo(scratch);

		store_result(results, ladder, result);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(scratch);
	}
	store_close(snapshots);
	store_close(results);
	appearances_close(appearances);
	roster_save(roster);
	mark_late_results(roster);
	roster_free(roster);
}

void
return_changes(FunctionCallInfo fcinfo, const LadderResult *result)
{
	for (int i = 0; i < result->match.count; i++)
	{
		Datum values[] = {Int64GetDatum(result->match_id),
						  PointerGetDatum(result->players[i]),
						  Int32GetDatum(result->seats[i].team),
						  Float8GetDatum(result->changes[i].mu_before),
						  Float8GetDatum(result->changes[i].sigma_before),
						  Float8GetDatum(result->changes[i].mu_after),
						  Float8GetDatum(result->changes[i].sigma_after)};
		bool nulls[lengthof(values)] = {0};

		return_row(fcinfo, values, nulls);
	}
}

void
rate_reports(FunctionCallInfo fcinfo, int count, Report *reports)
{
	BatchItem *entries = palloc(count * sizeof(BatchItem));
	BatchItem **sorted = palloc(count * sizeof(BatchItem *));

	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		entries[i] = (BatchItem){&reports[i], result_from_report(&reports[i])};
		sorted[i] = &entries[i];
	}
	find_originals(sorted, count);
	qsort(sorted, count, sizeof(BatchItem *), compare_by_ladder);
	for (int first = 0, end = 0; first < count; first = end)
	{
		while (end < count && sorted[end]->report->ladder->id == sorted[first]->report->ladder->id)
			end++;
		rate_on_ladder(&sorted[first], end - first);
	}
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		return_changes(fcinfo, entries[i].result);
	}
}

PG_FUNCTION_INFO_V1(matchmake_record_result);
Datum
matchmake_record_result(PG_FUNCTION_ARGS)
{
	Report report = {.ladder = ladder_arg(fcinfo, 0),
					 .played_at = PG_ARGISNULL(4) ? PLAYED_NOW : PG_GETARG_TIMESTAMPTZ(4),
					 .external_id = optional_name_arg(fcinfo, 5, "external_id"),
					 .stats = optional_jsonb_arg(fcinfo, 6),
					 .details = optional_jsonb_arg(fcinfo, 7)};
	int team_count;

	report.players = array_names(required_arg(fcinfo, 1, "players"), "players", &report.count);
	report.team = array_ints(required_arg(fcinfo, 2, "team"), "team", &team_count);
	report.ranks = array_ints(required_arg(fcinfo, 3, "ranks"), "ranks", &report.teams);
	check_same_length("players", report.count, "team", team_count);
	if (!PG_ARGISNULL(4) && TIMESTAMP_NOT_FINITE(report.played_at))
		invalid_input("played_at must be finite, not %s", timestamptz_to_str(report.played_at));
	rate_reports(fcinfo, 1, &report);
	return (Datum) 0;
}
