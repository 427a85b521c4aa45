/*
 * commands.c
 *		Creating, altering and dropping ladders.
 */
#include "pg/ladder/definition.h"

#include "executor/spi.h"
#include "utils/builtins.h"

#include "pg/argument.h"
#include "pg/json.h"
#include "pg/ladder/leaderboard/listing.h"
#include "pg/ladder/rebuild.h"
#include "pg/ladder/result.h"
#include "pg/ladder/stale.h"
#include "pg/rating/model_settings.h"
#include "pg/row_cache.h"
#include "pg/settings.h"

/* The tables whose rows go with their ladder, apart from its results and its leaderboard. */
static const struct
{
	const char *table;
	const char *index;
} owned_tables[] = {
	{"rating", "rating_pkey"},
	{"adjustment", "adjustment_pkey"},
	{"stale_mark", "stale_mark_earliest"},
	{"season_rating", "season_rating_pkey"},
	{"division_member", "division_member_pkey"},
	{"novice_model", "novice_model_pkey"},
	{"snapshot", "snapshot_pkey"},
	{"ladder", "ladder_pkey"},
};

/* One model's parameters mean nothing to another, so only the ladder's own settings carry over. */
static Jsonb *
without_parameters(Jsonb *settings)
{
	JsonbParseState *state = NULL;
	JsonbValue value;

	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	for (const Setting *setting = ladder_settings; setting->name != NULL; setting++)
		if (json_member(&settings->root, setting->name, &value))
			json_push_member(&state, setting->name, value);
	if (json_member(&settings->root, "placement_matches", &value))
		json_push_member(&state, "placement_matches", value);
	return JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL));
}

static Jsonb *
patched_settings(const Ladder *ladder, Jsonb *patch)
{
	Jsonb *settings = json_merge_patch(ladder->settings, patch);
	Model chosen;

	settings_peek(settings, model_choice_setting, &chosen);
	if (chosen.kind != ladder->model.kind)
		settings = json_merge_patch(without_parameters(ladder->settings), patch);
	return settings;
}

/* Whether the same results give the same ratings and progress under both. */
static bool
rate_alike(const Ladder *a, const Ladder *b)
{
	return a->progress_per_match == b->progress_per_match &&
		   a->progress_per_win == b->progress_per_win &&
		   datum_image_eq(JsonbPGetDatum(model_write(&a->model, NULL)),
						  JsonbPGetDatum(model_write(&b->model, NULL)), false, -1);
}

const Ladder *
ladder_alter(const Ladder *ladder, Jsonb *patch)
{
	const Ladder *old = ladder_lock(ladder, ExclusiveLock);
	const Ladder *altered = ladder_set_settings(old, patched_settings(old, patch));

	roster_relist(old, altered);
	if (altered->model.kind != old->model.kind)
		rebuild_ladder(ladder_set_novice_model(altered, 0));
	else if (ladder_has_ratings(altered) && !rate_alike(old, altered))
		mark_stale(altered, NEVER);
	return altered;
}

static void
refuse_if_queued_on(const Ladder *ladder)
{
	Store *store = store_open("queue", STORE_READ);
	StoreScan *scan = store_scan(store, STORE_ALL(NULL));

	for (Row *row; (row = store_next(scan)) != NULL;)
	{
		TupleDesc layout = row->tts_tupleDescriptor;

		if (DatumGetInt32(row_get(row, SPI_fnumber(layout, "ladder_id") - 1)) == ladder->id)
			ereport(ERROR,
					(errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
					 errmsg("cannot drop ladder \"%s\" because queue \"%s\" uses it", ladder->name,
							TextDatumGetCString(row_get(row, SPI_fnumber(layout, "name") - 1)))));
	}
	store_end_scan(scan);
	store_close(store);
}

PG_FUNCTION_INFO_V1(matchmake_create_ladder);
Datum
matchmake_create_ladder(PG_FUNCTION_ARGS)
{
	ladder_create(name_arg(fcinfo, 0, "name"), object_arg(fcinfo, 1, "settings"));
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(matchmake_alter_ladder);
Datum
matchmake_alter_ladder(PG_FUNCTION_ARGS)
{
	ladder_alter(ladder_by_name(name_arg(fcinfo, 0, "name"), false),
				 object_arg(fcinfo, 1, "settings"));
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(matchmake_drop_ladder);
Datum
matchmake_drop_ladder(PG_FUNCTION_ARGS)
{
	const Ladder *ladder =
		ladder_lock(ladder_by_name(name_arg(fcinfo, 0, "name"), false), ExclusiveLock);

	refuse_if_queued_on(ladder);
	results_delete(ladder);
	listing_clear(ladder);
	for (size_t i = 0; i < lengthof(owned_tables); i++)
		ladder_delete_rows(ladder, owned_tables[i].table, owned_tables[i].index);
	row_cache_outdate("ladder");
	PG_RETURN_VOID();
}
