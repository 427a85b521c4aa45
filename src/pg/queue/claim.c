/*
 * claim.c
 *		Handing matches to game servers: claim_matches, renew_lease and connect_match.
 *
 * A match can be claimed from the time in claimable_at. A claim moves that to the end of its
 * lease, so nothing has to happen for a lease to run out. Connection details clear it for good.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "core/bounds.h"
#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/json.h"
#include "pg/queue/match.h"
#include "pg/queue/oldest.h"
#include "pg/queue/tables.h"

static const AgeIndex claims_by_age = {"live_match_to_claim", MATCH_CLAIMABLE_AT};

static TimestampTz
lease_end_arg(FunctionCallInfo fcinfo, int position)
{
	return seconds_after(clock_now(), real_arg(fcinfo, position, "lease", 0.001, MAX_SECONDS));
}

static void
grant_lease(Store *matches, Row *match, text *server, TimestampTz until)
{
	Row *row = store_copy_row(matches, match, LIVE_MATCH_COLUMNS);

	row_set_pointer(row, MATCH_SERVER, server);
	row_set(row, MATCH_CLAIMABLE_AT, TimestampTzGetDatum(until));
	store_update(matches, &match->tts_tid, row);
}

/* The row lists those who have not left. */
static void
return_claim(FunctionCallInfo fcinfo, Store *matches, Row *match, TimestampTz until)
{
	static const int columns[] = {MATCH_ID,	  MATCH_REGION, MATCH_PLAYERS,
								  MATCH_TEAM, MATCH_ROLES,	MATCH_ATTRIBUTES};
	MatchRoster *roster = read_match_roster(match);
	Row *row = store_copy_row(matches, match, LIVE_MATCH_COLUMNS);
	Datum values[lengthof(columns) + 2];
	bool nulls[lengthof(values)] = {0};
	int count = 0;

	for (int i = 0; i < roster->count; i++)
		if (roster->seats[i].left_in == 0)
			roster->seats[count++] = roster->seats[i];
	roster->count = count;
	write_match_roster(row, roster);
	for (size_t i = 0; i < lengthof(columns); i++)
	{
		values[i] = row_get(row, columns[i]);
		nulls[i] = row_is_null(row, columns[i]);
	}
	values[lengthof(columns)] = Int32GetDatum(roster->version);
	values[lengthof(columns) + 1] = TimestampTzGetDatum(until);
	return_row(fcinfo, values, nulls);
}

static bool
is_for_region(const Row *match, const text *region)
{
	return region == NULL || row_is_null(match, MATCH_REGION) ||
		   compare_names(DatumGetTextPP(row_get(match, MATCH_REGION)), region) == 0;
}

PG_FUNCTION_INFO_V1(matchmake_claim_matches);
Datum
matchmake_claim_matches(PG_FUNCTION_ARGS)
{
	const Queue *queue = queue_by_name(name_arg(fcinfo, 0, "queue"));
	text *server = name_arg(fcinfo, 1, "server");
	text *region = optional_name_arg(fcinfo, 2, "region");
	int left = int_arg(fcinfo, 3, "max", 1, MAX_BATCH);
	TimestampTz until = lease_end_arg(fcinfo, 4);
	Store *matches = store_open("live_match", STORE_WRITE);
	StoreScan *scan = scan_from_oldest(matches, &claims_by_age, queue->id, clock_now());

	if (!queue->settings->claims && !has_rows(matches, &claims_by_age, queue->id, DT_NOEND))
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("queue \"%s\" does not offer its matches to be claimed",
							   text_to_cstring(queue->name)),
						errhint("Set \"claims\" to true with alter_queue.")));
	InitMaterializedSRF(fcinfo, 0);
	for (Row *match; left > 0 && (match = store_next(scan)) != NULL;)
		if (is_for_region(match, region) && store_try_lock(matches, &match->tts_tid))
		{
			grant_lease(matches, match, server, until);
			return_claim(fcinfo, matches, match, until);
			left--;
		}
	store_end_scan(scan);
	store_close(matches);
	return (Datum) 0;
}

/* A server whose lease has run out keeps the match until another takes it. */
static void
require_holder(const Row *match, const text *server)
{
	const text *holder =
		row_is_null(match, MATCH_SERVER) ? NULL : DatumGetTextPP(row_get(match, MATCH_SERVER));

	if (holder != NULL && (server == NULL || compare_names(holder, server) != 0))
		ereport(ERROR, (errcode(ERRCODE_LEASE_LOST),
						errmsg("match %lld is held by server \"%s\"",
							   (long long) DatumGetInt64(row_get(match, MATCH_ID)),
							   text_to_cstring(holder))));
}

PG_FUNCTION_INFO_V1(matchmake_renew_lease);
Datum
matchmake_renew_lease(PG_FUNCTION_ARGS)
{
	int64 match_id = match_id_arg(fcinfo);
	text *server = name_arg(fcinfo, 1, "server");
	Store *matches = store_open("live_match", STORE_WRITE);
	Row *match = lock_ready_match(matches, match_id, "have its lease renewed");
	TimestampTz until = lease_end_arg(fcinfo, 2);

	require_holder(match, server);
	if (row_is_null(match, MATCH_SERVER) || row_is_null(match, MATCH_CLAIMABLE_AT))
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("match %lld is not under a lease", (long long) match_id),
						errdetail("A lease lasts from claim_matches to connect_match.")));
	grant_lease(matches, match, server, until);
	store_close(matches);
	PG_RETURN_TIMESTAMPTZ(until);
}

PG_FUNCTION_INFO_V1(matchmake_connect_match);
Datum
matchmake_connect_match(PG_FUNCTION_ARGS)
{
	int64 match_id = match_id_arg(fcinfo);
	Jsonb *connection = object_arg(fcinfo, 1, "connection");
	text *server = optional_name_arg(fcinfo, 2, "server");
	Store *matches = store_open("live_match", STORE_WRITE);
	Row *match = lock_ready_match(matches, match_id, "take connection details");

	require_holder(match, server);

	/* A retry makes no second event. */
	if (row_is_null(match, MATCH_CONNECTION) ||
		compareJsonbContainers(&DatumGetJsonbP(row_get(match, MATCH_CONNECTION))->root,
							   &connection->root) != 0)
	{
		Row *row = store_copy_row(matches, match, LIVE_MATCH_COLUMNS);

		row_set_pointer(row, MATCH_SERVER, server);
		row_set_pointer(row, MATCH_CONNECTION, connection);
		row_set_pointer(row, MATCH_CLAIMABLE_AT, NULL);
		record_match_event(match, EVENT_MATCH_CONNECTED, clock_now());
		store_update(matches, &match->tts_tid, row);
	}
	store_close(matches);
	PG_RETURN_VOID();
}
