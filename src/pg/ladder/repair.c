/*
 * repair.c
 *		Voiding and correcting results.
 *
 * One result reaches everyone who later met its players, or met those who did. So each repair
 * changes the history and then rebuilds, which writes only what turns out different.
 */
#include "pg/ladder/replay.h"

#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "pg/argument.h"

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

/* False if it was void already. */
static bool
strike(Store *results, Row *stored)
{
	if (DatumGetBool(row_get(stored, RESULT_VOIDED)))
		return false;

	Row *row = store_copy_row(results, stored, RESULT_COLUMNS);

	row_set(row, RESULT_VOIDED, BoolGetDatum(true));
	store_update(results, &stored->tts_tid, row);
	return true;
}

static bool
void_target(Target target)
{
	bool struck = strike(target.results, target.row);

	store_close(target.results);
	if (struck)
		rebuild_ladder(target.ladder);
	return struck;
}

PG_FUNCTION_INFO_V1(matchmake_void_match);
Datum
matchmake_void_match(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(
		void_target(PG_NARGS() == 1 ? target_by_id(fcinfo) : target_by_external_id(fcinfo)));
}

PG_FUNCTION_INFO_V1(matchmake_void_players);
Datum
matchmake_void_players(PG_FUNCTION_ARGS)
{
	int count;
	text **players = array_names(required_arg(fcinfo, 1, "players"), "players", &count);
	TimestampTz since = PG_ARGISNULL(2) ? NEVER : PG_GETARG_TIMESTAMPTZ(2);
	const Ladder *ladder = ladder_lock(ladder_arg(fcinfo, 0), ExclusiveLock);
	Store *results = store_open("result", STORE_WRITE);
	int64 struck = 0;

	for (int i = 0; i < count; i++)
	{
		int64 matches;
		int64 *ids = appearances_of(players[i], &matches);

		for (int64 j = 0; j < matches; j++)
		{
			Row *row = store_find(results, STORE_KEY("result_pkey", Int64GetDatum(ids[j])));

			if (row != NULL && DatumGetInt32(row_get(row, RESULT_LADDER_ID)) == ladder->id &&
				DatumGetTimestampTz(row_get(row, RESULT_PLAYED_AT)) >= since)
				struck += strike(results, row);
		}
		pfree(ids);
		store_refresh(results);
	}
	store_close(results);
	if (struck > 0)
		rebuild_ladder(ladder);
	PG_RETURN_INT64(struck);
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
	Row *row = store_new_row(target.results);

	/* The rebuild replaces the old ratings. */
	result_read_ratings(result, target.row);
	result_write(result, target.ladder, row);
	result_write_ratings(result, row);
	store_update(target.results, &target.row->tts_tid, row);
	store_close(target.results);
	rebuild_ladder(target.ladder);
	PG_RETURN_VOID();
}
