/*
 * roster.c
 *		Stored ratings, and the roster that holds them in memory.
 */
#include "pg/ladder/roster.h"

#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/ladder/leaderboard/division.h"
#include "pg/ladder/leaderboard/listing.h"
#include "pg/novice/versions.h"

enum
{
	RATING_LADDER_ID,
	RATING_GAMES,
	RATING_MU,
	RATING_SIGMA,
	RATING_SHOWN,
	RATING_PROGRESS,
	RATING_LAST_PLAYED_AT,
	RATING_SKILL,
	RATING_SEASON_GAMES,
	RATING_PLAYER,
	RATING_STATE,
	RATING_PROFILE
};

#define ST_SORT sort_by_name
#define ST_ELEMENT_TYPE int32
#define ST_COMPARE_ARG_TYPE const Member
#define ST_COMPARE(a, b, members) compare_names((members)[*(a)].name, (members)[*(b)].name)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

Roster *
roster_create(const Ladder *ladder)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "matchmake roster", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Roster *roster = palloc(sizeof(Roster));
	int capacity = 16;

	*roster = (Roster){.ladder = ladder,
					   .members = palloc(capacity * sizeof(Member)),
					   .ratings = palloc(capacity * sizeof(Rating)),
					   .earliest = DT_NOEND,
					   .earliest_late = DT_NOEND,
					   .context = context,
					   .capacity = capacity,
					   .names = interner_create()};
	MemoryContextSwitchTo(caller);
	return roster;
}

void
roster_free(Roster *roster)
{
	MemoryContextDelete(roster->context);
}

static void
make_new(Roster *roster, int32 player)
{
	Member *member = &roster->members[player];

	*member = (Member){.name = member->name, .skill = NAN, .row_id = member->row_id};
	roster->ratings[player] = new_rating(&roster->ladder->model);
}

int32
roster_number(Roster *roster, const text *name)
{
	int32 player = intern_text(roster->names, name);

	if (player < roster->count)
		return player;
	if (roster->count == roster->capacity)
	{
		roster->capacity *= 2;
		roster->members = repalloc_huge(roster->members, roster->capacity * sizeof(Member));
		roster->ratings = repalloc_huge(roster->ratings, roster->capacity * sizeof(Rating));
	}
	roster->members[player] = (Member){.name = interned_text(roster->names, player)};
	make_new(roster, player);
	return roster->count++;
}

void
roster_reset(Roster *roster)
{
	for (int32 player = 0; player < roster->count; player++)
		make_new(roster, player);
}

void
roster_sort_by_name(const Roster *roster, int32 *players, int32 count)
{
	sort_by_name(players, count, roster->members);
}

static int32 *
roster_by_name(const Roster *roster)
{
	int32 *order = palloc_extended(roster->count * sizeof(int32), MCXT_ALLOC_HUGE);

	for (int32 player = 0; player < roster->count; player++)
		order[player] = player;
	sort_by_name(order, roster->count, roster->members);
	return order;
}

static bool
is_ranked(const Ladder *ladder, int32 games, int32 season_games)
{
	return season_games > 0 && games >= ladder->model.placement_matches;
}

bool
roster_is_ranked(const Roster *roster, int32 player)
{
	return is_ranked(roster->ladder, roster->ratings[player].games,
					 roster->members[player].season_games);
}

/*
 * Reading
 */

static StoreKey
rating_key(const Ladder *ladder, const text *name)
{
	return STORE_KEY("rating_pkey", Int32GetDatum(ladder->id), PointerGetDatum(name));
}

/* Fills in a rating that began as a new player's. */
static void
read_rating(const Row *row, Rating *rating)
{
	rating->mu = DatumGetFloat8(row_get(row, RATING_MU));
	rating->sigma = DatumGetFloat8(row_get(row, RATING_SIGMA));
	rating->shown = DatumGetFloat8(row_get(row, RATING_SHOWN));
	rating->games = DatumGetInt32(row_get(row, RATING_GAMES));
	if (!row_is_null(row, RATING_LAST_PLAYED_AT))
		rating->last_played = DatumGetTimestampTz(row_get(row, RATING_LAST_PLAYED_AT));
	if (row_is_null(row, RATING_STATE))
		return;

	int count;
	const double *state = array_reals(row_get(row, RATING_STATE), "state", &count);

	if (!rating_unpack(backend_host, state, count, rating))
		ereport(ERROR, (errcode(ERRCODE_DATA_CORRUPTED), errmsg("a stored rating is damaged"),
						errhint("Call matchmake.rebuild_ladder().")));
	if (VARATT_IS_EXTENDED(DatumGetPointer(row_get(row, RATING_STATE))))
		pfree((char *) state - ARR_OVERHEAD_NONULLS(1));
}

static void
read_member(Roster *roster, int32 player, const Row *row)
{
	Member *member = &roster->members[player];
	MemoryContext caller = MemoryContextSwitchTo(roster->context);

	read_rating(row, &roster->ratings[player]);
	if (!row_is_null(row, RATING_PROFILE))
		member->profile = DatumGetByteaPCopy(row_get(row, RATING_PROFILE));
	MemoryContextSwitchTo(caller);
	if (!row_is_null(row, RATING_SKILL))
		member->skill = DatumGetFloat8(row_get(row, RATING_SKILL));
	member->progress = DatumGetInt64(row_get(row, RATING_PROGRESS));
	member->season_games = DatumGetInt32(row_get(row, RATING_SEASON_GAMES));
	member->row_id = row->tts_tid;
	member->rated = true;
}

void
roster_read_new(Roster *roster, Store *ratings)
{
	for (; roster->read < roster->count; roster->read++)
	{
		Row *row =
			store_find(ratings, rating_key(roster->ladder, roster->members[roster->read].name));

		if (row != NULL)
			read_member(roster, roster->read, row);
	}
}

void
roster_read_all(Roster *roster)
{
	Store *store = store_open("rating", STORE_READ);
	StoreScan *scan =
		store_scan(store, STORE_KEY("rating_pkey", Int32GetDatum(roster->ladder->id)));

	for (Row *row; (row = store_next(scan)) != NULL;)
		read_member(roster, roster_number(roster, DatumGetTextPP(row_get(row, RATING_PLAYER))),
					row);
	store_end_scan(scan);
	store_close(store);
}

bool
ladder_has_ratings(const Ladder *ladder)
{
	Store *store = store_open("rating", STORE_READ);
	bool found = store_find(store, STORE_KEY("rating_pkey", Int32GetDatum(ladder->id))) != NULL;

	store_close(store);
	return found;
}

void
ladder_standings(const Ladder *ladder, int count, text *const *players, Standing *standings)
{
	Store *store = store_open("rating", STORE_READ);
	TimestampTz now = clock_now();
	Rating novice = new_rating(&ladder->model);
	double debut = NAN; /* until it is needed */

	for (int i = 0; i < count; i++)
	{
		Row *row = store_find(store, rating_key(ladder, players[i]));
		Rating rating = novice;

		if (row != NULL)
			read_rating(row, &rating);
		standings[i] = (Standing){rating.mu, sigma_at(&ladder->model, &rating, now), rating.games};
		if (row == NULL && isnan(debut))
			debut = active_debut_shift(ladder);
		if (row == NULL)
			standings[i].skill += debut;
		else if (!row_is_null(row, RATING_SKILL))
			standings[i].skill = DatumGetFloat8(row_get(row, RATING_SKILL));
	}
	store_close(store);
}

/*
 * Writing
 */

static Row *
rating_row(const Roster *roster, Store *store, int32 player)
{
	const Member *member = &roster->members[player];
	const Rating *rating = &roster->ratings[player];
	Row *row = store_new_row(store);
	double state[MAX_PACKED_RATING];
	int state_count = rating_pack(rating, state);

	row_set(row, RATING_LADDER_ID, Int32GetDatum(roster->ladder->id));
	row_set(row, RATING_GAMES, Int32GetDatum(rating->games));
	row_set(row, RATING_MU, Float8GetDatum(rating->mu));
	row_set(row, RATING_SIGMA, Float8GetDatum(rating->sigma));
	row_set(row, RATING_SHOWN, Float8GetDatum(rating->shown));
	row_set(row, RATING_PROGRESS, Int64GetDatum(member->progress));
	if (rating->last_played != NEVER)
		row_set(row, RATING_LAST_PLAYED_AT, TimestampTzGetDatum(rating->last_played));
	if (!isnan(member->skill))
		row_set(row, RATING_SKILL, Float8GetDatum(member->skill));
	row_set(row, RATING_SEASON_GAMES, Int32GetDatum(member->season_games));
	row_set_pointer(row, RATING_PLAYER, member->name);
	if (state_count > 0)
		row_set_pointer(row, RATING_STATE, make_real_array(state, state_count));
	row_set_pointer(row, RATING_PROFILE, member->profile);
	return row;
}

/* A first-time player has no row to lock, so one is inserted to hold the place. */
static void
lock_member(Roster *roster, Store *store, int32 player)
{
	for (;;)
	{
		Row *row =
			store_find_for_update(store, rating_key(roster->ladder, roster->members[player].name));

		if (row != NULL)
		{
			read_member(roster, player, row);
			return;
		}
		row = rating_row(roster, store, player);
		if (store_insert_if_absent(store, row))
		{
			roster->members[player].row_id = row->tts_tid;
			return;
		}
	}
}

void
roster_lock(Roster *roster)
{
	Store *store = store_open("rating", STORE_WRITE);
	int32 *order = roster_by_name(roster);

	for (int32 i = 0; i < roster->count; i++)
		lock_member(roster, store, order[i]);
	pfree(order);
	store_close(store);
}

/* The rating under which a row is on the leaderboard, or NAN. */
static double
listed_rating(const Ladder *ladder, const Row *row)
{
	if (row == NULL || !is_ranked(ladder, DatumGetInt32(row_get(row, RATING_GAMES)),
								  DatumGetInt32(row_get(row, RATING_SEASON_GAMES))))
		return NAN;
	return DatumGetFloat8(row_get(row, RATING_SHOWN));
}

/* Either row may be NULL. */
static void
save_member(Store *store, Member *member, Row *old, Row *row)
{
	if (old == NULL && row != NULL)
		store_append(store, row);
	else if (old != NULL && row == NULL)
		store_delete(store, &member->row_id);
	else if (old != NULL && !rows_equal(old, row, 0))
		store_update(store, &member->row_id, row);
}

void
roster_save(Roster *roster)
{
	const Ladder *ladder = roster->ladder;
	Store *store = store_open("rating", STORE_WRITE);
	ListingLog *log = listing_log_open(ladder);
	Divisions *divisions = divisions_open(ladder);
	int32 *order = roster_by_name(roster);
	MemoryContext scratch =
		AllocSetContextCreate(roster->context, "matchmake rating", ALLOCSET_SMALL_SIZES);

	for (int32 i = 0; i < roster->count; i++)
	{
		MemoryContext caller = MemoryContextSwitchTo(scratch);
		int32 player = order[i];
		Member *member = &roster->members[player];
		Row *old = ItemPointerIsValid(&member->row_id) ? store_fetch(store, &member->row_id) : NULL;
		Row *row = member->rated ? rating_row(roster, store, player) : NULL;
		double was = listed_rating(ladder, old);
		double is = listed_rating(ladder, row);

		CHECK_FOR_INTERRUPTS();
		save_member(store, member, old, row);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(scratch);

		listing_log_move(log, member->name, was, is);
		if (isnan(was) && !isnan(is))
			divisions_place(divisions, member->name, is);
	}
	pfree(order);
	divisions_close(divisions);
	store_close(store);
	listing_log_close(log);
}

void
roster_relist(const Ladder *old, const Ladder *ladder)
{
	bool relist = old->leaderboard != ladder->leaderboard ||
				  old->model.placement_matches != ladder->model.placement_matches;

	if (!divisions_drop_if_changed(old, ladder) && !relist)
		return;
	listing_clear(ladder);

	Store *store = store_open("rating", STORE_READ);
	StoreScan *scan = store_scan(store, STORE_KEY("rating_pkey", Int32GetDatum(ladder->id)));
	ListingLog *log = listing_log_open(ladder);
	Divisions *divisions = divisions_open(ladder);

	for (Row *row; (row = store_next(scan)) != NULL;)
	{
		text *name = DatumGetTextPP(row_get(row, RATING_PLAYER));
		double rating = listed_rating(ladder, row);

		listing_log_move(log, name, NAN, rating);
		if (!isnan(rating))
			divisions_place(divisions, name, rating);
	}
	store_end_scan(scan);
	store_close(store);
	divisions_close(divisions);
	listing_log_close(log);
}
