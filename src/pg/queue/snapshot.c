/*
 * snapshot.c
 *		record_snapshot for a match that a queue made.
 */
#include "postgres.h"

#include "core/bounds.h"
#include "pg/argument.h"
#include "pg/json.h"
#include "pg/ladder/snapshot.h"
#include "pg/queue/match.h"
#include "pg/queue/tables.h"

PG_FUNCTION_INFO_V1(matchmake_record_snapshot);
Datum
matchmake_record_snapshot(PG_FUNCTION_ARGS)
{
	int64 match_id = match_id_arg(fcinfo);
	double seconds = real_arg(fcinfo, 1, "seconds", 0, MAX_SECONDS);
	Jsonb *stats = snapshot_stats_arg(fcinfo, 2);
	Store *live = store_open("live_match", STORE_WRITE);
	Row *match = lock_live_match(live, match_id);

	if (match != NULL)
	{
		int count;
		text **players = array_names(row_get(match, MATCH_PLAYERS), "players", &count);

		require_match_state(match, "ready", "take a snapshot");
		json_by_player(&stats->root, count, players, "stats");
		snapshot_store(DatumGetInt32(row_get(match, MATCH_LADDER_ID)), match_id, NULL, seconds,
					   stats);
	}
	else
	{
		Store *ended = store_open("ended_match", STORE_READ);

		find_ended_match(ended, match_id);
		store_close(ended);
	}
	store_close(live);
	PG_RETURN_BOOL(match != NULL);
}
