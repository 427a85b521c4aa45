/*
 * match.c
 *		The rows of matches that queues made: their rosters, and how a match starts and ends.
 */
#include "pg/queue/match.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "core/bounds.h"
#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/queue/tables.h"

/*
 * Rosters
 */

/* The elements of an array of a fixed width, or NULL. */
static const void *
elements(const Row *match, int column)
{
	if (row_is_null(match, column))
		return NULL;

	ArrayType *array = DatumGetArrayTypeP(row_get(match, column));

	return ARR_DATA_PTR(array);
}

int
roster_version(const Row *match)
{
	if (row_is_null(match, MATCH_VERSION_BEGAN_AT))
		return 1;
	return ARR_DIMS(DatumGetArrayTypeP(row_get(match, MATCH_VERSION_BEGAN_AT)))[0];
}

static void
read_roles(MatchRoster *roster, const Row *match)
{
	Datum *roles;
	bool *nulls;
	int count;

	deconstruct_array(DatumGetArrayTypePCopy(row_get(match, MATCH_ROLES)), TEXTOID, -1, false,
					  TYPALIGN_INT, &roles, &nulls, &count);
	for (int i = 0; i < count; i++)
		roster->seats[i].role = nulls[i] ? NULL : DatumGetTextPP(roles[i]);
}

MatchRoster *
read_match_roster(const Row *match)
{
	MatchRoster *roster = palloc(sizeof(MatchRoster));
	text **players =
		array_names(PointerGetDatum(DatumGetArrayTypePCopy(row_get(match, MATCH_PLAYERS))),
					"players", &roster->count);
	const int64 *ticket_ids = elements(match, MATCH_TICKET_IDS);
	const int32 *team = elements(match, MATCH_TEAM);
	const int32 *joined_in = elements(match, MATCH_JOINED_IN);
	const int32 *left_in = elements(match, MATCH_LEFT_IN);
	const double *skill = elements(match, MATCH_SKILL);
	const double *latency = elements(match, MATCH_LATENCY);

	array_reals(row_get(match, MATCH_WIN_PROBABILITY), "forecast", &roster->teams);
	roster->seats = palloc(roster->count * sizeof(MatchSeat));
	for (int i = 0; i < roster->count; i++)
		roster->seats[i] = (MatchSeat){.player = players[i],
									   .ticket_id = ticket_ids[i],
									   .team = team[i],
									   .joined_in = joined_in != NULL ? joined_in[i] : 1,
									   .left_in = left_in != NULL ? left_in[i] : 0,
									   .skill = skill[i],
									   .latency = latency != NULL ? latency[i] : NAN};
	if (!row_is_null(match, MATCH_ROLES))
		read_roles(roster, match);

	roster->version = roster_version(match);
	roster->began_at = palloc((roster->version + 1) * sizeof(TimestampTz));
	roster->began_at[0] = DatumGetTimestampTz(row_get(match, MATCH_CREATED_AT));
	if (roster->version > 1)
		memcpy(roster->began_at, elements(match, MATCH_VERSION_BEGAN_AT),
			   roster->version * sizeof(TimestampTz));
	return roster;
}

/* NULL if nobody has one. */
static ArrayType *
make_role_array(const MatchRoster *roster)
{
	Datum roles[MAX_MATCH_PLAYERS];
	bool nulls[MAX_MATCH_PLAYERS];
	bool any = false;

	for (int i = 0; i < roster->count; i++)
	{
		roles[i] = PointerGetDatum(roster->seats[i].role);
		nulls[i] = roster->seats[i].role == NULL;
		any |= !nulls[i];
	}
	return any ? construct_md_array(roles, nulls, 1, (int[]){roster->count}, (int[]){1}, TEXTOID,
									-1, false, TYPALIGN_INT)
			   : NULL;
}

void
write_roster_changes(Row *match, const MatchRoster *roster)
{
	int32 joined_in[MAX_MATCH_PLAYERS];
	int32 left_in[MAX_MATCH_PLAYERS];
	ArrayType *began_at = make_bigint_array(roster->began_at, roster->version);

	for (int i = 0; i < roster->count; i++)
	{
		joined_in[i] = roster->seats[i].joined_in;
		left_in[i] = roster->seats[i].left_in;
	}
	began_at->elemtype = TIMESTAMPTZOID;
	row_set_pointer(match, MATCH_JOINED_IN, make_int_array(joined_in, roster->count));
	row_set_pointer(match, MATCH_LEFT_IN, make_int_array(left_in, roster->count));
	row_set_pointer(match, MATCH_VERSION_BEGAN_AT, began_at);
}

void
write_match_roster(Row *match, const MatchRoster *roster)
{
	text *players[MAX_MATCH_PLAYERS];
	int64 ticket_ids[MAX_MATCH_PLAYERS];
	int32 team[MAX_MATCH_PLAYERS];
	double skill[MAX_MATCH_PLAYERS];
	double latency[MAX_MATCH_PLAYERS];
	int count = roster->count;

	for (int i = 0; i < count; i++)
	{
		players[i] = roster->seats[i].player;
		ticket_ids[i] = roster->seats[i].ticket_id;
		team[i] = roster->seats[i].team;
		skill[i] = roster->seats[i].skill;
		latency[i] = roster->seats[i].latency;
	}
	row_set_pointer(match, MATCH_PLAYERS, make_text_array(players, count));
	row_set_pointer(match, MATCH_TICKET_IDS, make_bigint_array(ticket_ids, count));
	row_set_pointer(match, MATCH_TEAM, make_int_array(team, count));
	row_set_pointer(match, MATCH_SKILL, make_real_array(skill, count));
	if (!row_is_null(match, MATCH_REGION))
		row_set_pointer(match, MATCH_LATENCY, make_real_array(latency, count));
	row_set_pointer(match, MATCH_ROLES, make_role_array(roster));
	if (roster->version > 1)
		write_roster_changes(match, roster);
}

int
advance_roster(MatchRoster *roster, TimestampTz now)
{
	roster->began_at[roster->version] = Max(now, roster->began_at[roster->version - 1]);
	return ++roster->version;
}

MatchSeat *
find_seat(const MatchRoster *roster, const text *player, int64 match_id)
{
	for (int i = 0; i < roster->count; i++)
		if (compare_names(roster->seats[i].player, player) == 0)
			return &roster->seats[i];
	invalid_input("player \"%s\" is not in match %lld", text_to_cstring(player),
				  (long long) match_id);
}

/*
 * Open places
 */

int
count_places(const MatchRoster *roster, const MatchSettings *settings, int *places)
{
	int room = MAX_MATCH_PLAYERS - roster->count;
	int total = 0;

	if (roster->teams > match_teams(settings))
		return 0;
	for (int team = 0; team < roster->teams; team++)
		places[team] = match_team_size(settings, team);
	for (int i = 0; i < roster->count; i++)
		places[roster->seats[i].team - 1] -= roster->seats[i].left_in == 0;
	for (int team = 0; team < roster->teams; team++)
		total += places[team] = Max(0, Min(places[team], room - total));
	return total;
}

bool
takes_backfill(const Row *match, TimestampTz now)
{
	return !row_is_null(match, MATCH_BACKFILL_UNTIL) &&
		   now < DatumGetTimestampTz(row_get(match, MATCH_BACKFILL_UNTIL));
}

void
update_opening(Row *match, const MatchRoster *roster, const MatchSettings *settings,
			   TimestampTz now)
{
	int places[MAX_MATCH_PLAYERS];

	if (!takes_backfill(match, now) || count_places(roster, settings, places) == 0)
		row_set_pointer(match, MATCH_OPEN_SINCE, NULL);
	else if (row_is_null(match, MATCH_OPEN_SINCE))
		row_set(match, MATCH_OPEN_SINCE, TimestampTzGetDatum(now));
}

/*
 * States
 */

int64
match_id_arg(FunctionCallInfo fcinfo)
{
	return DatumGetInt64(required_arg(fcinfo, 0, "match_id"));
}

Row *
lock_live_match(Store *live, int64 match_id)
{
	return store_find_for_update(live, live_match_key(match_id));
}

Row *
lock_ready_match(Store *live, int64 match_id, const char *action)
{
	Row *match = lock_live_match(live, match_id);

	if (match == NULL)
		match = find_ended_match(store_open("ended_match", STORE_READ), match_id);
	require_match_state(match, "ready", action);
	return match;
}

Row *
find_ended_match(Store *ended, int64 match_id)
{
	Row *match = store_find(ended, ended_match_key(match_id));

	if (match == NULL)
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_OBJECT),
						errmsg("match %lld does not exist in any queue", (long long) match_id)));
	return match;
}

bool
match_is(const Row *match, const char *state)
{
	return strcmp(TextDatumGetCString(row_get(match, MATCH_STATE)), state) == 0;
}

void
require_match_state(const Row *match, const char *state, const char *action)
{
	if (!match_is(match, state))
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("match %lld is %s, and cannot %s",
							   (long long) DatumGetInt64(row_get(match, MATCH_ID)),
							   TextDatumGetCString(row_get(match, MATCH_STATE)), action)));
}

void
record_match_event(const Row *match, EventKind kind, TimestampTz at)
{
	record_event(DatumGetInt32(row_get(match, MATCH_QUEUE_ID)), at,
				 (Event){.kind = kind,
						 .roster_version = roster_version(match),
						 .match_id = DatumGetInt64(row_get(match, MATCH_ID))});
}

/* Claims and backfill each put the match in an index, which a plain queue is spared. */
void
start_match(Row *match, const QueueSettings *settings, TimestampTz now)
{
	row_set(match, MATCH_STATE, CStringGetTextDatum("ready"));
	row_set_pointer(match, MATCH_ACCEPTED, NULL);
	row_set_pointer(match, MATCH_METRICS, NULL);
	row_set(match, MATCH_DUE_AT, TimestampTzGetDatum(seconds_after(now, settings->result_within)));
	if (settings->claims)
		row_set(match, MATCH_CLAIMABLE_AT, TimestampTzGetDatum(now));
	if (settings->backfill > 0)
	{
		row_set(match, MATCH_BACKFILL_UNTIL,
				TimestampTzGetDatum(seconds_after(now, settings->backfill)));
		update_opening(match, read_match_roster(match), &settings->match, now);
	}
	record_match_event(match, EVENT_MATCH_READY, now);
}

void
end_match(Store *live, Store *ended, Row *match, MatchEnding ending)
{
	Row *row = store_copy_row(ended, match, LIVE_MATCH_COLUMNS);
	bool aborted = ending.reason != NULL;

	row_set(row, MATCH_STATE, CStringGetTextDatum(aborted ? "aborted" : "finished"));
	row_set(row, MATCH_ENDED_AT, TimestampTzGetDatum(ending.at));
	row_set_pointer(row, MATCH_REASON, ending.reason);
	row_set_pointer(row, MATCH_RANKS, ending.ranks);
	row_set_pointer(row, MATCH_METRICS, NULL);
	record_match_event(row, aborted ? EVENT_MATCH_ABORTED : EVENT_MATCH_FINISHED, ending.at);
	store_append(ended, row);
	store_delete(live, &match->tts_tid);
}
