/*
 * report.c
 *		Results of the matches that queues made: report_result and report_results.
 *
 * The ladder checks and rates a result. Here a match gives its roster, and moves to the history.
 * A match of one team, or one whose ladder has been dropped, only keeps its ranks.
 */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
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

/*
 * Each player's share of the time for which their team was playing. A team that has all left ends
 * there, so a duel is not weighed down by the wait for its result.
 */
static void
weigh_players(Report *report, const MatchRoster *roster, TimestampTz ended_at)
{
	double *participation = palloc(roster->count * sizeof(double));
	double *team_seconds = palloc0((roster->teams + 1) * sizeof(double));
	bool *quit = palloc(roster->count * sizeof(bool));
	const TimestampTz *began_at = roster->began_at;

	ended_at = Max(ended_at, began_at[roster->version - 1]);
	for (int i = 0; i < roster->count; i++)
	{
		const MatchSeat *seat = &roster->seats[i];
		TimestampTz until = seat->left_in != 0 ? began_at[seat->left_in - 1] : ended_at;

		quit[i] = seat->left_in != 0;
		participation[i] = seconds_between(began_at[seat->joined_in - 1], until);
		team_seconds[seat->team] =
			Max(team_seconds[seat->team], seconds_between(began_at[0], until));
	}
	for (int i = 0; i < roster->count; i++)
	{
		double whole = team_seconds[roster->seats[i].team];

		participation[i] = whole > 0 ? participation[i] / whole : 1;
	}
	report->participation = participation;
	report->quit = quit;
}

/* Leaves the ladder NULL for a match that is not to be rated. */
static void
read_roster(Report *report, const Row *match, TimestampTz ended_at, const Ladder **last_ladder)
{
	int32 id = DatumGetInt32(row_get(match, MATCH_LADDER_ID));
	const MatchRoster *roster = read_match_roster(match);
	int32 *team = palloc(roster->count * sizeof(int32));
	int64 *party = palloc(roster->count * sizeof(int64));

	if (report->teams != roster->teams)
		invalid_input("match %lld has %d teams, but ranks has %d elements",
					  (long long) report->match_id, roster->teams, report->teams);
	if (*last_ladder == NULL || ladder_id(*last_ladder) != id)
		*last_ladder = ladder_unless_dropped(id);
	report->ladder = roster->teams > 1 ? *last_ladder : NULL;
	report->played_at = PLAYED_NOW;
	report->count = roster->count;
	report->players = palloc(roster->count * sizeof(text *));
	report->team = team;
	report->party = party;
	for (int i = 0; i < roster->count; i++)
	{
		report->players[i] = roster->seats[i].player;
		team[i] = roster->seats[i].team;
		party[i] = roster->seats[i].ticket_id;
	}
	if (roster->version > 1)
		weigh_players(report, roster, ended_at);
}

static void
finish_match(Store *live, Store *ended, Row *match, Report *report, const Ladder **last_ladder,
			 TimestampTz now)
{
	require_match_state(match, "ready", "take a result");
	read_roster(report, match, now, last_ladder);
	end_match(live, ended, match,
			  (MatchEnding){.at = now,
							.ranks = report->ladder == NULL
										 ? make_int_array(report->ranks, report->teams)
										 : NULL});
}

/* A match that is not live can only be taking its result a second time. */
static void
repeat_result(Store *ended, Report *report, const Ladder **last_ladder)
{
	store_refresh(ended);

	Row *match = find_ended_match(ended, report->match_id);
	int teams;

	require_match_state(match, "finished", "take a result");
	read_roster(report, match, DatumGetTimestampTz(row_get(match, MATCH_ENDED_AT)), last_ladder);
	if (!row_is_null(match, MATCH_RANKS) &&
		memcmp(array_ints(row_get(match, MATCH_RANKS), "ranks", &teams), report->ranks,
			   report->teams * sizeof(int32)) != 0)
		ereport(ERROR, (errcode(ERRCODE_CONFLICTING_RESULT),
						errmsg("match %lld already has a different result",
							   (long long) report->match_id)));
}

static void
return_unrated(FunctionCallInfo fcinfo, const Report *report)
{
	for (int i = 0; i < report->count; i++)
	{
		bool nulls[] = {false, false, false, true, true, true, true};
		Datum values[lengthof(nulls)] = {Int64GetDatum(report->match_id),
										 PointerGetDatum(report->players[i]),
										 Int32GetDatum(report->team[i])};

		return_row(fcinfo, values, nulls);
	}
}

static void
rate_and_return(FunctionCallInfo fcinfo, int count, const Report *reports)
{
	Report *rated = palloc(count * sizeof(Report));
	int rated_count = 0;

	for (int i = 0; i < count; i++)
		if (reports[i].ladder != NULL)
			rated[rated_count++] = reports[i];
	rate_reports(fcinfo, rated_count, rated);
	for (int i = 0; i < count; i++)
		if (reports[i].ladder == NULL)
			return_unrated(fcinfo, &reports[i]);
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

		if (match != NULL)
			finish_match(live, ended, match, by_id[i], &ladder, now);
		else
			repeat_result(ended, by_id[i], &ladder);
	}
	store_close(ended);
	store_close(live);
	rate_and_return(fcinfo, count, reports);
}

PG_FUNCTION_INFO_V1(matchmake_report_result);
Datum
matchmake_report_result(PG_FUNCTION_ARGS)
{
	Report report = {.match_id = match_id_arg(fcinfo),
					 .stats = optional_jsonb_arg(fcinfo, 2),
					 .details = optional_jsonb_arg(fcinfo, 3)};

	report.ranks = array_ints(required_arg(fcinfo, 1, "ranks"), "ranks", &report.teams);
	report_all(fcinfo, 1, &report);
	return (Datum) 0;
}

static void
read_ranks(Report *report, const JsonbValue *given)
{
	JsonbContainer *array = json_as_list(given, "ranks", MAX_MATCH_PLAYERS, &report->teams);
	int32 *ranks = palloc(report->teams * sizeof(int32));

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
					  RANKS + 1, fields);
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
