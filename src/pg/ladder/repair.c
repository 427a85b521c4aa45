/*
 * repair.c
 *		Voiding and correcting results.
 *
 * One result reaches everyone who later met its players, or met those who did. So each repair
 * changes the history and rebuilds it from there on, which writes only what turns out different.
 */
#include "pg/ladder/rebuild.h"

#include "funcapi.h"
#include "lib/qunique.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "pg/argument.h"
#include "pg/json.h"
#include "pg/ladder/result.h"

/* A result that a call names, on a ladder that is locked against all others. */
typedef struct Target
{
	const Ladder *ladder;
	Store *results;
	Row *row;
} Target;

static Row *
find_result(Store *results, StoreKey key, int64 match_id, const text *external_id)
{
	Row *row = store_find(results, key);

	if (row == NULL)
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_OBJECT),
						errmsg("%s has no result", result_label(match_id, external_id))));
	return row;
}

static Target
target_by_id(FunctionCallInfo fcinfo)
{
	int64 match_id = DatumGetInt64(required_arg(fcinfo, 0, "match_id"));
	StoreKey key = STORE_KEY("result_pkey", Int64GetDatum(match_id));
	Store *results = store_open("result", STORE_WRITE);
	Datum id = row_get(find_result(results, key, match_id, NULL), RESULT_LADDER_ID);
	const Ladder *ladder = ladder_lock(ladder_by_id(DatumGetInt32(id)), ExclusiveLock);

	store_refresh(results);
	return (Target){ladder, results, find_result(results, key, match_id, NULL)};
}

static Target
target_by_external_id(FunctionCallInfo fcinfo)
{
	text *external_id = name_arg(fcinfo, 1, "external_id");
	const Ladder *ladder = ladder_lock(ladder_arg(fcinfo, 0), ExclusiveLock);
	Store *results = store_open("result", STORE_WRITE);
	StoreKey key =
		STORE_KEY("result_external_id", Int32GetDatum(ladder->id), PointerGetDatum(external_id));

	return (Target){ladder, results, find_result(results, key, 0, external_id)};
}

static TimestampTz
played_at(const Row *row)
{
	return DatumGetTimestampTz(row_get(row, RESULT_PLAYED_AT));
}

static bool
is_void(const Row *row)
{
	return DatumGetBool(row_get(row, RESULT_VOIDED));
}

static void
strike(Store *results, Row *stored)
{
	Row *row = store_copy_row(results, stored, RESULT_COLUMNS);

	row_set(row, RESULT_VOIDED, BoolGetDatum(true));
	store_update(results, &stored->tts_tid, row);
}

PG_FUNCTION_INFO_V1(matchmake_void_match);
Datum
matchmake_void_match(PG_FUNCTION_ARGS)
{
	Target target = PG_NARGS() == 1 ? target_by_id(fcinfo) : target_by_external_id(fcinfo);

	if (is_void(target.row))
	{
		store_close(target.results);
		PG_RETURN_BOOL(false);
	}

	Rebuild *rebuild = rebuild_begin(target.ladder, played_at(target.row));

	strike(target.results, target.row);
	store_close(target.results);
	rebuild_finish(rebuild);
	PG_RETURN_BOOL(true);
}

/* The results that are to be voided. */
typedef struct Selection
{
	const Ladder *ladder;
	TimestampTz since;
	Store *results;
	TimestampTz earliest;
	StringInfoData match_ids; /* of int64, once for each of the players who was in the match */
} Selection;

static Row *
result_by_id(Store *results, int64 match_id)
{
	return store_find(results, STORE_KEY("result_pkey", Int64GetDatum(match_id)));
}

static void
select_results_of(Selection *selection, const text *player)
{
	int64 count;
	int64 *ids = appearances_of(player, &count);

	for (int64 i = 0; i < count; i++)
	{
		Row *row = result_by_id(selection->results, ids[i]);

		if (row == NULL || DatumGetInt32(row_get(row, RESULT_LADDER_ID)) != selection->ladder->id ||
			played_at(row) < selection->since || is_void(row))
			continue;
		selection->earliest = Min(selection->earliest, played_at(row));
		appendBinaryStringInfoNT(&selection->match_ids, (const char *) &ids[i], sizeof(int64));
	}
	pfree(ids);
}

static int
compare_ids(const void *a, const void *b, void *unused)
{
	return (*(const int64 *) a > *(const int64 *) b) - (*(const int64 *) a < *(const int64 *) b);
}

PG_FUNCTION_INFO_V1(matchmake_void_players);
Datum
matchmake_void_players(PG_FUNCTION_ARGS)
{
	int count;
	text **players = array_names(required_arg(fcinfo, 1, "players"), "players", &count);
	const Ladder *ladder = ladder_lock(ladder_arg(fcinfo, 0), ExclusiveLock);
	Selection selection = {ladder, PG_ARGISNULL(2) ? NEVER : PG_GETARG_TIMESTAMPTZ(2),
						   store_open("result", STORE_WRITE), DT_NOEND};

	initStringInfo(&selection.match_ids);
	for (int i = 0; i < count; i++)
		select_results_of(&selection, players[i]);

	int64 *ids = (int64 *) selection.match_ids.data;
	size_t matches = selection.match_ids.len / sizeof(int64);
	Rebuild *rebuild = matches > 0 ? rebuild_begin(ladder, selection.earliest) : NULL;

	qsort_interruptible(ids, matches, sizeof(int64), compare_ids, NULL);
	matches = qunique_arg(ids, matches, sizeof(int64), compare_ids, NULL);
	for (size_t i = 0; i < matches; i++)
		strike(selection.results, result_by_id(selection.results, ids[i]));
	store_close(selection.results);
	if (rebuild != NULL)
		rebuild_finish(rebuild);
	PG_RETURN_INT64(matches);
}

/* The stored result with new ranks, and new stats or details where the arguments give them. */
static LadderResult *
corrected_result(FunctionCallInfo fcinfo, const LadderResult *stored)
{
	int count = stored->match.count;
	int32 *team = palloc(count * sizeof(int32));
	int64 *party = palloc(count * sizeof(int64));
	Report report = {.match_id = stored->match_id,
					 .external_id = stored->external_id,
					 .played_at = stored->match.played_at,
					 .count = count,
					 .players = stored->players,
					 .team = team,
					 .party = party,
					 .stats = optional_jsonb_arg(fcinfo, 2),
					 .details = optional_jsonb_arg(fcinfo, 3)};

	report.ranks = array_ints(required_arg(fcinfo, 1, "ranks"), "ranks", &report.teams);
	for (int i = 0; i < count; i++)
	{
		team[i] = stored->seats[i].team;
		party[i] = stored->seats[i].party != 0 ? stored->seats[i].party : MAX_MATCH_PLAYERS + 1 + i;
	}

	LadderResult *given = result_from_report(&report);
	LadderResult *result = palloc(sizeof(LadderResult));
	const MatchResult *details = report.details != NULL ? &given->match : &stored->match;

	*result = report.stats != NULL ? *given : *stored;
	result->turn = stored->turn;
	result->batch = stored->batch;
	result->match.ranks = report.ranks;
	result->match.mode = details->mode;
	result->match.seconds = details->seconds;
	result->match.importance = details->importance;
	result->match.margin = details->margin;
	return result;
}

PG_FUNCTION_INFO_V1(matchmake_correct_result);
Datum
matchmake_correct_result(PG_FUNCTION_ARGS)
{
	Target target = target_by_id(fcinfo);
	LadderResult *result = corrected_result(fcinfo, result_read(target.row));
	Rebuild *rebuild = rebuild_begin(target.ladder, played_at(target.row));
	Row *row = store_new_row(target.results);

	/* The rebuild replaces the old ratings. */
	result_read_ratings(result, target.row);
	result_write(result, target.ladder, row);
	result_write_ratings(result, row);
	store_update(target.results, &target.row->tts_tid, row);
	store_close(target.results);
	rebuild_finish(rebuild);

	Store *results = store_open("result", STORE_READ);

	row = result_by_id(results, PG_GETARG_INT64(0));
	result = result_read(row);
	result_read_ratings(result, row);
	InitMaterializedSRF(fcinfo, 0);
	return_changes(fcinfo, result);
	store_close(results);
	return (Datum) 0;
}
