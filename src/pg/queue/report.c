/*
 * report.c
 *		Results of the matches that queues made: report_result and report_results.
 *
 * The ladder checks and rates a result. Here a match gives its roster, and moves to the history.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/timestamp.h"

#include "core/bounds.h"
#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/json.h"
#include "pg/ladder/ladder.h"
#include "pg/queue/match.h"
#include "pg/queue/tables.h"

static int
compare_match_ids(const void *a, const void *b)
{
	int64 first = (*(Report *const *) a)->match_id;
	int64 second = (*(Report *const *) b)->match_id;

	return (first > second) - (first < second);
}

static Datum
copy_column(const Row *match, int column)
{
	return PointerGetDatum(PG_DETOAST_DATUM_COPY(row_get(match, column)));
}

static void
read_roster(Report *report, const Row *match, const Ladder **last_ladder)
{
	int32 id = DatumGetInt32(row_get(match, MATCH_LADDER_ID));
	int teams;

	if (*last_ladder == NULL || ladder_id(*last_ladder) != id)
		*last_ladder = ladder_by_id(id);
	report->ladder = *last_ladder;
	report->played_at = PLAYED_NOW;
	report->players = array_names(copy_column(match, MATCH_PLAYERS), "players", &report->count);
	report->team = array_ints(copy_column(match, MATCH_TEAM), "team", &report->count);
	report->party = array_bigints(copy_column(match, MATCH_TICKET_IDS), "party", &report->count);

	array_reals(row_get(match, MATCH_WIN_PROBABILITY), "forecast", &teams);
	if (report->teams != teams)
		invalid_input("match %lld has %d teams, but ranks has %d elements",
					  (long long) report->match_id, teams, report->teams);
}

/* A match that is not live can only be taking its result a second time. */
static Row *
find_finished_match(Store *ended, int64 match_id)
{
	store_refresh(ended);

	Row *match = find_ended_match(ended, match_id);

	require_match_state(match, "finished", "take a result");
	return match;
}

/* Matches are locked in order of id and before any player, so that reporters cannot deadlock. */
static void
report_all(FunctionCallInfo fcinfo, int count, Report *reports)
{
	Report **by_id = palloc(count * sizeof(Report *));
	Store *live = store_open("live_match", STORE_WRITE);
	Store *ended = store_open("ended_match", STORE_WRITE);
	const Ladder *ladder = NULL;
	TimestampTz now = clock_now();

	for (int i = 0; i < count; i++)
		by_id[i] = &reports[i];
	qsort(by_id, count, sizeof(Report *), compare_match_ids);

	for (int i = 0; i < count; i++)
	{
		Row *match = lock_live_match(live, by_id[i]->match_id);

		if (match == NULL)
			read_roster(by_id[i], find_finished_match(ended, by_id[i]->match_id), &ladder);
		else
		{
			require_match_state(match, "ready", "take a result");
			read_roster(by_id[i], match, &ladder);
			end_match(live, ended, match, "finished", now);
		}
	}
	store_close(ended);
	store_close(live);
	rate_reports(fcinfo, count, reports);
}

PG_FUNCTION_INFO_V1(matchmake_report_result);
Datum
matchmake_report_result(PG_FUNCTION_ARGS)
{
	Report report = {.match_id = DatumGetInt64(required_arg(fcinfo, 0, "match_id")),
					 .stats = optional_jsonb_arg(fcinfo, 2),
					 .details = optional_jsonb_arg(fcinfo, 3)};

	report.ranks = array_ints(required_arg(fcinfo, 1, "ranks"), "ranks", &report.teams);
	report_all(fcinfo, 1, &report);
	return (Datum) 0;
}

static void
read_ranks(Report *report, const JsonbValue *given)
{
	JsonbContainer *array = json_as_array(given, "ranks");
	int32 *ranks = palloc(JsonContainerSize(array) * sizeof(int32));

	report->teams = JsonContainerSize(array);
	if (report->teams > MAX_MATCH_PLAYERS)
		past_limit("ranks has %d elements, but the limit is %d", report->teams, MAX_MATCH_PLAYERS);
	for (int i = 0; i < report->teams; i++)
		ranks[i] = (int32) json_as_integer(getIthJsonbValueFromContainer(array, i), "a rank",
										   PG_INT32_MIN, PG_INT32_MAX);
	report->ranks = ranks;
}

static void
read_report(Report *report, const JsonbValue *given)
{
	enum
	{
		MATCH,
		RANKS,
		STATS,
		DETAILS
	};
	static const char *const keys[] = {"match_id", "ranks", "stats", "details"};
	JsonbValue fields[lengthof(keys)];

	json_split_fields(json_as_object(given, "a result"), "result field", keys, lengthof(keys),
					  fields);
	report->match_id = json_as_integer(&fields[MATCH], "match_id", 0, 1e18);
	read_ranks(report, &fields[RANKS]);
	if (fields[STATS].type != jbvNull)
		report->stats = JsonbValueToJsonb(&fields[STATS]);
	if (fields[DETAILS].type != jbvNull)
		report->details = JsonbValueToJsonb(&fields[DETAILS]);
}

PG_FUNCTION_INFO_V1(matchmake_report_results);
Datum
matchmake_report_results(PG_FUNCTION_ARGS)
{
	int count;
	JsonbIterator *elements = batch_arg(fcinfo, 0, "results", &count);
	Report *reports = palloc0(count * sizeof(Report));
	JsonbValue result;

	for (int i = 0; json_next(&elements, NULL, &result); i++)
	{
		CHECK_FOR_INTERRUPTS();
		read_report(&reports[i], &result);
	}
	report_all(fcinfo, count, reports);
	return (Datum) 0;
}
