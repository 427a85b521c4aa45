/*
 * snapshot.c
 *		record_snapshot: statistics that are sent while a match is being played.
 *
 * A snapshot is checked as it arrives, and kept as it came until the result takes it in. Nothing
 * in it can then make the result fail: a player who has left the match is passed over, and so is a
 * statistic for which the match has no more room.
 */
#include "pg/ladder/snapshot.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/json.h"

/* The latest so many of a match are kept. */
#define KEPT_SNAPSHOTS (MAX_SNAPSHOTS / MAX_MATCH_PLAYERS)

enum
{
	SNAPSHOT_LADDER_ID,
	SNAPSHOT_MATCH_ID,
	SNAPSHOT_SECONDS,
	SNAPSHOT_RECEIVED_AT,
	SNAPSHOT_EXTERNAL_ID,
	SNAPSHOT_STATS
};

/* A match that a queue made has an id and an empty name; one made elsewhere, id 0 and a name. */
static StoreKey
match_key(int32 ladder_id, int64 match_id, const text *external_id)
{
	return STORE_KEY("snapshot_pkey", Int32GetDatum(ladder_id), Int64GetDatum(match_id),
					 PointerGetDatum(match_id == 0 ? external_id : cstring_to_text("")));
}

/*
 * Attaching
 */

typedef struct Waiting
{
	float seconds;
	Jsonb *stats;
} Waiting;

typedef struct Merger
{
	LadderResult *result;
	List *waiting;
	int name_count;
	const char **names;
} Merger;

/* Finds a seat's object in a snapshot. */
static bool
stats_of_seat(const Merger *merger, const Waiting *waiting, int seat, JsonbValue *stats)
{
	const text *player = merger->result->players[seat];

	CHECK_FOR_INTERRUPTS();
	return getKeyJsonValueFromContainer(&waiting->stats->root, VARDATA_ANY(player),
										VARSIZE_ANY_EXHDR(player), stats) != NULL &&
		   json_is_object(stats);
}

/* Takes the seat's latest character, unless the result has one, and notes its statistics' names. */
static int
survey_seat(Merger *merger, int seat)
{
	LadderResult *result = merger->result;
	bool has_character = result->characters != NULL && result->characters[seat] != NULL;
	JsonbValue stats, key, value;
	ListCell *cell;
	int count = 0;

	foreach (cell, merger->waiting)
	{
		if (!stats_of_seat(merger, lfirst(cell), seat, &stats))
			continue;
		count++;
		for (JsonbIterator *members = JsonbIteratorInit(stats.val.binary.data);
			 json_next(&members, &key, &value);)
		{
			int column = 0;

			while (column < merger->name_count && !json_string_is(&key, merger->names[column]))
				column++;
			if (value.type == jbvNull)
				continue;
			if (json_string_is(&key, "character"))
			{
				if (!has_character)
					result_set_character(result, seat, json_as_label(&value, "character"));
			}
			else if (column == merger->name_count && column < MAX_STATISTICS)
				merger->names[merger->name_count++] =
					pnstrdup(key.val.string.val, key.val.string.len);
		}
	}
	return count;
}

static void
widen_final_statistics(const Merger *merger)
{
	MatchResult *match = &merger->result->match;
	float *finals = palloc(match->count * merger->name_count * sizeof(float));

	for (int seat = 0; seat < match->count; seat++)
		for (int s = 0; s < merger->name_count; s++)
			finals[seat * merger->name_count + s] =
				s < match->statistic_count ? match->statistics[seat * match->statistic_count + s]
										   : NAN;
	match->statistics = finals;
	match->statistic_names = merger->names;
	match->statistic_count = merger->name_count;
}

static void
fill_snapshots(const Merger *merger, int count)
{
	int32 *positions = palloc(count * sizeof(int32));
	float *seconds = palloc(count * sizeof(float));
	float *values = palloc((size_t) count * merger->name_count * sizeof(float));
	JsonbValue stats, value;
	ListCell *cell;

	merger->result->snapshots = (Snapshots){count, positions, seconds, values};
	for (int seat = 0; seat < merger->result->match.count; seat++)
		foreach (cell, merger->waiting)
		{
			if (!stats_of_seat(merger, lfirst(cell), seat, &stats))
				continue;
			*positions++ = seat + 1;
			*seconds++ = ((const Waiting *) lfirst(cell))->seconds;
			for (int s = 0; s < merger->name_count; s++)
				*values++ = json_member(stats.val.binary.data, merger->names[s], &value)
								? (float) json_number(&value)
								: NAN;
		}
}

/* Slices that came with the result itself take the place of all that were sent before. */
void
snapshots_attach(Store *snapshots, const Ladder *ladder, LadderResult *result)
{
	if (result->match_id == 0 && result->external_id == NULL)
		return;

	StoreScan *scan =
		store_scan(snapshots, match_key(ladder->id, result->match_id, result->external_id));
	Merger merger = {result, NIL, result->match.statistic_count};
	int count = 0;

	for (Row *row; (row = store_next(scan)) != NULL;)
	{
		Waiting *waiting = palloc(sizeof(Waiting));

		*waiting = (Waiting){(float) DatumGetFloat8(row_get(row, SNAPSHOT_SECONDS)),
							 DatumGetJsonbPCopy(row_get(row, SNAPSHOT_STATS))};
		merger.waiting = lappend(merger.waiting, waiting);
		store_try_delete(snapshots, &row->tts_tid);
	}
	store_end_scan(scan);
	if (merger.waiting == NIL)
		return;

	merger.waiting = list_copy_tail(merger.waiting, list_length(merger.waiting) - KEPT_SNAPSHOTS);
	merger.names = palloc(MAX_STATISTICS * sizeof(char *));
	for (int s = 0; s < merger.name_count; s++)
		merger.names[s] = result->match.statistic_names[s];
	for (int seat = 0; seat < result->match.count; seat++)
		count += survey_seat(&merger, seat);
	if (result->snapshots.count > 0 || merger.name_count == 0)
		return;
	widen_final_statistics(&merger);
	fill_snapshots(&merger, count);
}

/*
 * Recording
 */

static void
check_player_stats(const text *player, const JsonbValue *stats)
{
	static const char *const results_own[] = {"participation", "quit",	 "home",
											  "party",		   "slices", "seconds"};
	JsonbIterator *members = JsonbIteratorInit(json_as_object(stats, "a player's stats"));
	JsonbValue key, value;

	while (json_next(&members, &key, &value))
	{
		char *name = text_to_cstring(json_as_name(&key, "statistic"));
		char *what = psprintf("\"%s\" of player \"%s\"", name, text_to_cstring(player));

		for (size_t i = 0; i < lengthof(results_own); i++)
			if (strcmp(name, results_own[i]) == 0)
				invalid_input("%s belongs in the result, not in a snapshot", what);
		if (value.type == jbvNull)
			continue;
		if (strcmp(name, "character") == 0)
			json_as_label(&value, what);
		else
			json_as_real(&value, what, -MAX_STATISTIC, MAX_STATISTIC);
	}
}

Jsonb *
snapshot_stats_arg(FunctionCallInfo fcinfo, int position)
{
	Jsonb *stats = object_arg(fcinfo, position, "stats");
	JsonbIterator *players = JsonbIteratorInit(&stats->root);
	JsonbValue key, value;

	while (json_next(&players, &key, &value))
		if (value.type != jbvNull)
			check_player_stats(json_as_name(&key, "a player in stats"), &value);
	return stats;
}

/* A snapshot for a time that has one is merged into it, so a retry changes nothing. */
static bool
try_to_store(Store *store, StoreKey key, double seconds, Jsonb *stats)
{
	StoreScan *scan = store_scan(store, key);
	Row *stored;

	while ((stored = store_next(scan)) != NULL &&
		   DatumGetFloat8(row_get(stored, SNAPSHOT_SECONDS)) != seconds)
		;

	Row *row = store_new_row(store);
	ItemPointerData row_id = stored != NULL ? stored->tts_tid : (ItemPointerData){0};

	if (stored != NULL)
		stats = json_merge_patch(DatumGetJsonbPCopy(row_get(stored, SNAPSHOT_STATS)), stats);
	store_end_scan(scan);
	json_check_size(VARSIZE(stats), "a snapshot");
	row_set(row, SNAPSHOT_LADDER_ID, key.values[0]);
	row_set(row, SNAPSHOT_MATCH_ID, key.values[1]);
	row_set(row, SNAPSHOT_EXTERNAL_ID, key.values[2]);
	row_set(row, SNAPSHOT_SECONDS, Float8GetDatum(seconds));
	row_set(row, SNAPSHOT_RECEIVED_AT, TimestampTzGetDatum(clock_now()));
	row_set_pointer(row, SNAPSHOT_STATS, stats);
	return ItemPointerIsValid(&row_id) ? store_update_if_unchanged(store, &row_id, row)
									   : store_insert_if_absent(store, row);
}

void
snapshot_store(int32 ladder_id, int64 match_id, const text *external_id, double seconds,
			   Jsonb *stats)
{
	StoreKey key = match_key(ladder_id, match_id, external_id);
	Store *store = store_open("snapshot", STORE_WRITE);

	while (!try_to_store(store, key, seconds, stats))
		CHECK_FOR_INTERRUPTS();
	store_close(store);
}

PG_FUNCTION_INFO_V1(matchmake_record_external_snapshot);
Datum
matchmake_record_external_snapshot(PG_FUNCTION_ARGS)
{
	const Ladder *ladder = ladder_arg(fcinfo, 0);
	const text *external_id = name_arg(fcinfo, 1, "external_id");
	double seconds = real_arg(fcinfo, 2, "seconds", 0, MAX_SECONDS);
	Jsonb *stats = snapshot_stats_arg(fcinfo, 3);
	Store *results = store_open("result", STORE_READ);
	bool in_time = store_find(results, STORE_KEY("result_external_id", Int32GetDatum(ladder->id),
												 PointerGetDatum(external_id))) == NULL;

	store_close(results);
	if (in_time)
		snapshot_store(ladder->id, 0, external_id, seconds, stats);
	PG_RETURN_BOOL(in_time);
}
