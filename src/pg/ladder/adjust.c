/*
 * adjust.c
 *		Changes to ratings that no match made: starting ratings, balance patches and seasons.
 *
 * Each is stored for replays. Its place in the history is not the time of the call but just after
 * the latest result that it could have affected, so that a starting rating set today still comes
 * before the old matches that are imported tomorrow.
 */
#include "pg/ladder/replay.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "pg/argument.h"
#include "pg/backend.h"

enum
{
	SEASON_LADDER_ID,
	SEASON_SEASON,
	SEASON_MU,
	SEASON_SIGMA,
	SEASON_RATING,
	SEASON_RANK,
	SEASON_PROGRESS,
	SEASON_GAMES,
	SEASON_PLAYER,
	SEASON_TIER
};

/* What the adjustments of all players have come to. */
typedef struct Era
{
	TimestampTz after;
	int32 season;
} Era;

static inline int
compare_shown(int32 a, int32 b, const Rating *ratings)
{
	return (ratings[a].shown < ratings[b].shown) - (ratings[a].shown > ratings[b].shown);
}

#define ST_SORT sort_best_first
#define ST_ELEMENT_TYPE int32
#define ST_COMPARE_ARG_TYPE const Rating
#define ST_COMPARE(a, b, ratings) compare_shown(*(a), *(b), ratings)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static Era
present_era(const Ladder *ladder)
{
	Store *store = store_open("adjustment", STORE_READ);
	StoreScan *scan = store_scan(store, STORE_KEY("adjustment_of_all", Int32GetDatum(ladder->id)));
	Era era = {NEVER, 1};

	for (Row *row; (row = store_next(scan)) != NULL;)
	{
		era.after = Max(era.after, DatumGetTimestampTz(row_get(row, ADJUSTMENT_AFTER)));
		if (!row_is_null(row, ADJUSTMENT_ENDS_SEASON))
			era.season++;
	}
	store_end_scan(scan);
	store_close(store);
	return era;
}

/* The place of the latest earlier adjustment, which a void can leave after every result. */
static TimestampTz
latest_adjustment(const Roster *roster, int32 player)
{
	Datum id = Int32GetDatum(roster->ladder->id);
	Store *store = store_open("adjustment", STORE_READ);
	StoreKey key = STORE_KEY("adjustment_pkey", id);
	TimestampTz after = NEVER;

	if (player != ALL_PLAYERS)
		key = STORE_KEY("adjustment_of_player", PointerGetDatum(roster->members[player].name), id);

	StoreScan *scan = store_scan(store, key);

	for (Row *row; (row = store_next(scan)) != NULL;)
	{
		after = DatumGetTimestampTz(row_get(row, ADJUSTMENT_AFTER));

		/* One player's come latest first. */
		if (player != ALL_PLAYERS)
			break;
	}
	store_end_scan(scan);
	store_close(store);
	return after;
}

/* The roster holds the players to adjust, locked. */
static void
adjust(Roster *roster, const LadderAdjustment *adjustment)
{
	TimestampTz era = present_era(roster->ladder).after;
	TimestampTz after = latest_adjustment(roster, adjustment->player);

	after = Max(after, era);
	for (int32 player = 0; player < roster->count; player++)
		after = Max(after, roster->ratings[player].last_played);

	Store *store = store_open("adjustment", STORE_WRITE);
	Row *row = store_new_row(store);

	row_set(row, ADJUSTMENT_LADDER_ID, Int32GetDatum(roster->ladder->id));
	row_set(row, ADJUSTMENT_AFTER, TimestampTzGetDatum(after));
	row_set(row, ADJUSTMENT_TURN, Int64GetDatum(store_next_id("turn_seq")));
	row_set(row, ADJUSTMENT_MADE_AT, TimestampTzGetDatum(clock_now()));
	if (adjustment->player != ALL_PLAYERS)
		row_set_pointer(row, ADJUSTMENT_PLAYER, roster->members[adjustment->player].name);
	if (!isnan(adjustment->change.mu))
		row_set(row, ADJUSTMENT_MU, Float8GetDatum(adjustment->change.mu));
	if (!isnan(adjustment->change.sigma))
		row_set(row, ADJUSTMENT_SIGMA, Float8GetDatum(adjustment->change.sigma));
	row_set(row, ADJUSTMENT_PULL, Float8GetDatum(adjustment->change.pull));
	row_set(row, ADJUSTMENT_ADDED_SIGMA, Float8GetDatum(adjustment->change.added_sigma));
	if (adjustment->ends_season != 0)
		row_set(row, ADJUSTMENT_ENDS_SEASON, Int32GetDatum(adjustment->ends_season));
	store_insert(store, row);
	store_close(store);

	apply_adjustment(roster, adjustment);
	roster_save(roster);
	roster_free(roster);
}

static Roster *
everybody(FunctionCallInfo fcinfo)
{
	Roster *roster = roster_create(ladder_lock(ladder_arg(fcinfo, 0), ExclusiveLock));

	roster_read_all(roster);
	return roster;
}

static void
check_has_uncertainty(const Ladder *ladder)
{
	if (new_rating(&ladder->model).sigma == 0)
		invalid_input("ladder \"%s\" has the model \"%s\", which keeps no uncertainty",
					  ladder->name, model_name(&ladder->model));
}

PG_FUNCTION_INFO_V1(matchmake_set_rating);
Datum
matchmake_set_rating(PG_FUNCTION_ARGS)
{
	Roster *roster = roster_create(ladder_lock(ladder_arg(fcinfo, 0), ShareLock));
	LadderAdjustment adjustment = {
		roster_number(roster, name_arg(fcinfo, 1, "player")),
		{.mu = real_arg(fcinfo, 2, "mu", -MAX_SKILL, MAX_SKILL),
		 .sigma = PG_ARGISNULL(3) ? NAN : real_arg(fcinfo, 3, "sigma", 1e-6, MAX_SKILL)}};

	if (!PG_ARGISNULL(3))
		check_has_uncertainty(roster->ladder);
	roster_lock(roster);
	adjust(roster, &adjustment);
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(matchmake_raise_uncertainty);
Datum
matchmake_raise_uncertainty(PG_FUNCTION_ARGS)
{
	double sigma = real_arg(fcinfo, 1, "sigma", 0, MAX_SKILL);
	Roster *roster = everybody(fcinfo);
	int64 players = roster->count;

	check_has_uncertainty(roster->ladder);
	adjust(roster, &(LadderAdjustment){ALL_PLAYERS, {NAN, NAN, .added_sigma = sigma}});
	PG_RETURN_INT64(players);
}

/*
 * Hands a player's rating to an alias, and ends the alias's season, which keeps it off the
 * leaderboard in a replay too. The caller renames the player in the history.
 */
PG_FUNCTION_INFO_V1(matchmake_retire_rating);
Datum
matchmake_retire_rating(PG_FUNCTION_ARGS)
{
	Roster *roster = roster_create(ladder_lock(ladder_arg(fcinfo, 0), ShareLock));
	int32 player = roster_number(roster, name_arg(fcinfo, 1, "player"));

	roster_lock(roster);
	if (!roster->members[player].rated)
	{
		roster_save(roster);
		roster_free(roster);
		PG_RETURN_VOID();
	}

	int32 alias = roster_number(roster, name_arg(fcinfo, 2, "alias"));

	roster->members[player].rated = false;
	roster->ratings[alias] = roster->ratings[player];
	roster->members[alias].skill = roster->members[player].skill;
	roster->members[alias].profile = roster->members[player].profile;
	adjust(roster, &(LadderAdjustment){alias, {NAN, NAN}, present_era(roster->ladder).season});
	PG_RETURN_VOID();
}

/* rank is 0 for a player who is still in placement. */
static void
archive_player(Store *store, const Roster *roster, int32 season, int32 player, int64 rank)
{
	const Member *member = &roster->members[player];
	const Rating *rating = &roster->ratings[player];
	text *tier = rank != 0 ? ladder_tier_name(roster->ladder, rating->shown) : NULL;
	Row *row = store_new_row(store);

	row_set(row, SEASON_LADDER_ID, Int32GetDatum(roster->ladder->id));
	row_set(row, SEASON_SEASON, Int32GetDatum(season));
	row_set(row, SEASON_MU, Float8GetDatum(rating->mu));
	row_set(row, SEASON_SIGMA, Float8GetDatum(rating->sigma));
	if (rank != 0)
	{
		row_set(row, SEASON_RATING, Float8GetDatum(rating->shown));
		row_set(row, SEASON_RANK, Int64GetDatum(rank));
	}
	row_set(row, SEASON_PROGRESS, Int64GetDatum(member->progress));
	row_set(row, SEASON_GAMES, Int32GetDatum(member->season_games));
	row_set_pointer(row, SEASON_PLAYER, member->name);
	row_set_pointer(row, SEASON_TIER, tier);
	store_append(store, row);
}

static void
archive_season(const Roster *roster, int32 season)
{
	Store *store = store_open("season_rating", STORE_WRITE);
	int32 *ranked = palloc_extended(roster->count * sizeof(int32), MCXT_ALLOC_HUGE);
	int32 count = 0;

	for (int32 player = 0; player < roster->count; player++)
		if (roster_is_ranked(roster, player))
			ranked[count++] = player;
		else if (roster->members[player].season_games > 0)
			archive_player(store, roster, season, player, 0);
	sort_best_first(ranked, count, roster->ratings);
	for (int32 i = 0, rank = 1; i < count; i++)
	{
		if (i > 0 && compare_shown(ranked[i - 1], ranked[i], roster->ratings) != 0)
			rank = i + 1;
		archive_player(store, roster, season, ranked[i], rank);
	}
	store_close(store);
}

PG_FUNCTION_INFO_V1(matchmake_start_season);
Datum
matchmake_start_season(PG_FUNCTION_ARGS)
{
	double reset = real_arg(fcinfo, 1, "reset", 0, 1);
	Roster *roster = everybody(fcinfo);
	const Ladder *ladder = roster->ladder;
	int32 season = present_era(ladder).season;

	archive_season(roster, season);
	ladder_delete_rows(ladder, "division_member", "division_member_pkey");
	adjust(roster, &(LadderAdjustment){ALL_PLAYERS,
									   {NAN, NAN, reset, reset * new_rating(&ladder->model).sigma},
									   season});
	PG_RETURN_INT32(season + 1);
}
