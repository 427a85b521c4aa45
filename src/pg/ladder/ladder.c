/*
 * ladder.c
 *		A ladder's settings and its row: finding, locking and writing it.
 */
#include "pg/ladder/definition.h"

#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/json.h"
#include "pg/ladder/stale.h"
#include "pg/novice/training_settings.h"
#include "pg/rating/model_settings.h"
#include "pg/row_cache.h"
#include "pg/store.h"

enum
{
	LADDER_ID,
	LADDER_NAME,
	LADDER_SETTINGS,
	LADDER_CREATED_AT,
	LADDER_NOVICE_MODEL,
	LADDER_COLUMNS
};

static const Setting tier_settings[] = {
	{"name", SETTING_TEXT, offsetof(Tier, name), "What players see.", .required = true},
	{"from", SETTING_REAL, offsetof(Tier, from),
	 "The least rating in the tier. The first tier needs none, as it takes all below the second.",
	 .min = -MAX_SKILL, .max = MAX_SKILL, .fallback = NAN},
	{0}};

const Setting ladder_settings[] = {
	{"leaderboard", SETTING_BOOL, offsetof(Ladder, leaderboard), "Whether to keep a leaderboard.",
	 .fallback = true},
	{"tiers", SETTING_LIST, offsetof(Ladder, tiers), "Named bands of the rating, from the lowest.",
	 .members = tier_settings, .item_size = sizeof(Tier)},
	{"division_size", SETTING_INT, offsetof(Ladder, division_size),
	 "Players in one division of a tier; 0 for no divisions.", .min = 0, .max = 1000,
	 .fallback = 100},
	{"progress_per_match", SETTING_INT, offsetof(Ladder, progress_per_match),
	 "Progress for finishing a match.", .min = 0, .max = 1e6, .fallback = 10},
	{"progress_per_win", SETTING_INT, offsetof(Ladder, progress_per_win),
	 "Further progress for beating every other team; beating some earns a share.", .min = 0,
	 .max = 1e6, .fallback = 20},
	{"fixed_parameters", SETTING_TEXTS, offsetof(Ladder, fixed_parameters),
	 "The settings that a fit leaves as they are."},
	{"scheduled_fit", SETTING_CHOICE, offsetof(Ladder, scheduled_fit),
	 "What the job \"fit\" does for this ladder.",
	 .choices = (const char *const[]){"off", "fit", "fit_and_rebuild", NULL}},
	{"scheduled_novice_training", SETTING_JSON, offsetof(Ladder, scheduled_novice_training),
	 "The settings with which the job \"train_novices\" trains this ladder's novice model."},
	{0}};

static void
check_tiers(const Ladder *ladder)
{
	const Tier *tiers = ladder->tiers.items;

	for (int i = 1; i < ladder->tiers.count; i++)
	{
		if (isnan(tiers[i].from))
			invalid_input("tier \"%s\" needs a \"from\"", tiers[i].name);
		if (tiers[i].from <= tiers[i - 1].from)
			invalid_input("tier \"%s\" must start above tier \"%s\"", tiers[i].name,
						  tiers[i - 1].name);
		for (int j = 0; j < i; j++)
			if (strcmp(tiers[i].name, tiers[j].name) == 0)
				invalid_input("tier \"%s\" is listed twice", tiers[i].name);
	}
}

static void
check_fixed_parameters(const Ladder *ladder)
{
	const char *const *names = ladder->fixed_parameters.items;

	for (int i = 0; i < ladder->fixed_parameters.count; i++)
		if (!is_model_setting(names[i]))
			invalid_input("\"%s\" in setting \"fixed_parameters\" is no model's setting", names[i]);
}

static void *
parse_ladder(Jsonb *document)
{
	Ladder *ladder = palloc0(sizeof(Ladder));

	model_read(document, &ladder->model, (SettingGroup[]){{ladder_settings, ladder}, {0}});
	check_tiers(ladder);
	check_fixed_parameters(ladder);
	if (ladder->scheduled_novice_training != NULL)
		training_settings_read(ladder->scheduled_novice_training);
	ladder->settings = document;
	return ladder;
}

static Ladder *
cached_ladder(int32 id, Jsonb *settings)
{
	static HTAB *cache;

	return settings_cached(&cache, id, settings, parse_ladder);
}

static const Ladder *
ladder_from_row(const Row *row)
{
	if (row == NULL)
		return NULL;

	int32 id = DatumGetInt32(row_get(row, LADDER_ID));
	Ladder *ladder = cached_ladder(id, DatumGetJsonbP(row_get(row, LADDER_SETTINGS)));

	ladder->id = id;
	ladder->novice_model = DatumGetInt32(row_get(row, LADDER_NOVICE_MODEL));
	text_to_cstring_buffer(DatumGetTextPP(row_get(row, LADDER_NAME)), ladder->name,
						   sizeof(ladder->name));
	return ladder;
}

static void
report_missing(const char *name)
{
	ereport(ERROR,
			(errcode(ERRCODE_UNDEFINED_OBJECT), errmsg("ladder \"%s\" does not exist", name)));
}

const Ladder *
ladder_by_name(text *name, bool missing_ok)
{
	const Ladder *ladder = ladder_from_row(row_cache_find_name("ladder", "ladder_name_key", name));

	if (ladder == NULL && !missing_ok)
		report_missing(text_to_cstring(name));
	return ladder;
}

const Ladder *
ladder_unless_dropped(int32 id)
{
	return ladder_from_row(row_cache_find_id("ladder", "ladder_pkey", id));
}

const Ladder *
ladder_by_id(int32 id)
{
	const Ladder *ladder = ladder_unless_dropped(id);

	if (ladder == NULL)
		ereport(ERROR,
				(errcode(ERRCODE_UNDEFINED_OBJECT), errmsg("ladder %d has been dropped", id)));
	return ladder;
}

const Ladder *
ladder_arg(FunctionCallInfo fcinfo, int position)
{
	return ladder_by_name(name_arg(fcinfo, position, "ladder"), false);
}

List *
ladder_ids(void)
{
	Store *store = store_open("ladder", STORE_READ);
	StoreScan *scan = store_scan(store, STORE_ALL(NULL));
	List *ids = NIL;

	for (Row *row; (row = store_next(scan)) != NULL;)
		ids = lappend_int(ids, DatumGetInt32(row_get(row, LADDER_ID)));
	store_end_scan(scan);
	store_close(store);
	return ids;
}

const Ladder *
ladder_lock(const Ladder *ladder, LOCKMODE mode)
{
	lock_object(LOCK_LADDER, ladder->id, mode);

	const Ladder *locked = ladder_unless_dropped(ladder->id);

	if (locked == NULL)
		report_missing(ladder->name);
	return locked;
}

int32
ladder_id(const Ladder *ladder)
{
	return ladder->id;
}

double
ladder_beta(const Ladder *ladder)
{
	return model_beta(&ladder->model);
}

double
ladder_starting_mu(const Ladder *ladder)
{
	return ladder->model.mu;
}

double
ladder_party_offset(const Ladder *ladder, int size)
{
	return party_offset(&ladder->model, size);
}

void
ladder_forecast(const Ladder *ladder, int count, const double *skill, const double *sigma,
				const int32 *team, int teams, double *chances)
{
	model_forecast(&ladder->model, count, skill, sigma, team, teams, chances);
}

int
ladder_tier(const Ladder *ladder, double rating)
{
	const Tier *tiers = ladder->tiers.items;
	int tier = ladder->tiers.count - 1;

	while (tier > 0 && rating < tiers[tier].from)
		tier--;
	return tier;
}

text *
ladder_tier_name(const Ladder *ladder, double rating)
{
	int tier = ladder_tier(ladder, rating);

	return tier < 0 ? NULL : cstring_to_text(((const Tier *) ladder->tiers.items)[tier].name);
}

const Ladder *
ladder_create(text *name, Jsonb *settings)
{
	/* As a patch, so that nulls are left out. */
	settings =
		settings != NULL ? json_merge_patch(NULL, settings) : settings_write((SettingGroup[]){{0}});
	parse_ladder(settings);

	Store *store = store_open("ladder", STORE_WRITE);
	Row *row = store_new_row(store);

	row_set(row, LADDER_ID, Int32GetDatum((int32) store_next_id("ladder_id_seq")));
	row_set_pointer(row, LADDER_NAME, name);
	row_set_pointer(row, LADDER_SETTINGS, settings);
	row_set(row, LADDER_CREATED_AT, TimestampTzGetDatum(clock_now()));
	row_set(row, LADDER_NOVICE_MODEL, Int32GetDatum(0));
	if (!store_insert_if_absent(store, row))
		ereport(ERROR, (errcode(ERRCODE_DUPLICATE_OBJECT),
						errmsg("ladder \"%s\" already exists", text_to_cstring(name))));
	store_close(store);
	return ladder_by_name(name, false);
}

static const Ladder *
update_ladder(const Ladder *ladder, int column, Datum value)
{
	Store *store = store_open("ladder", STORE_WRITE);
	Row *stored = store_find_for_update(store, STORE_KEY("ladder_pkey", Int32GetDatum(ladder->id)));
	Row *row = store_copy_row(store, stored, LADDER_COLUMNS);

	row_set(row, column, value);
	store_update(store, &stored->tts_tid, row);
	store_close(store);
	row_cache_outdate("ladder");
	return ladder_by_id(ladder->id);
}

const Ladder *
ladder_set_settings(const Ladder *ladder, Jsonb *settings)
{
	parse_ladder(settings);
	return update_ladder(ladder, LADDER_SETTINGS, JsonbPGetDatum(settings));
}

const Ladder *
ladder_set_novice_model(const Ladder *ladder, int32 version)
{
	/* Stored forecasts were made with another model's estimates. */
	if (version != ladder->novice_model)
		mark_stale(ladder, NEVER);
	return update_ladder(ladder, LADDER_NOVICE_MODEL, Int32GetDatum(version));
}

void
ladder_delete_rows(const Ladder *ladder, const char *table, const char *index)
{
	Store *store = store_open(table, STORE_WRITE);
	StoreScan *scan = store_scan(store, STORE_KEY(index, Int32GetDatum(ladder->id)));

	for (Row *row; (row = store_next(scan)) != NULL;)
		store_delete(store, &row->tts_tid);
	store_end_scan(scan);
	store_close(store);
}

PG_FUNCTION_INFO_V1(matchmake_ladder_settings);
Datum
matchmake_ladder_settings(PG_FUNCTION_ARGS)
{
	Ladder *ladder = cached_ladder(PG_GETARG_INT32(0), PG_GETARG_JSONB_P(1));

	PG_RETURN_JSONB_P(
		model_write(&ladder->model, (SettingGroup[]){{ladder_settings, ladder}, {0}}));
}

PG_FUNCTION_INFO_V1(matchmake_ladder_tier);
Datum
matchmake_ladder_tier(PG_FUNCTION_ARGS)
{
	const Ladder *ladder = cached_ladder(PG_GETARG_INT32(0), PG_GETARG_JSONB_P(1));
	text *tier = ladder_tier_name(ladder, PG_GETARG_FLOAT8(2));

	if (tier == NULL)
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(tier);
}

/* A new player's mu, and beta: the origin and the unit of the analysts' skill bands. */
PG_FUNCTION_INFO_V1(matchmake_ladder_scale);
Datum
matchmake_ladder_scale(PG_FUNCTION_ARGS)
{
	const Ladder *ladder = cached_ladder(PG_GETARG_INT32(0), PG_GETARG_JSONB_P(1));

	PG_RETURN_ARRAYTYPE_P(make_real_array((double[]){ladder->model.mu, ladder_beta(ladder)}, 2));
}
