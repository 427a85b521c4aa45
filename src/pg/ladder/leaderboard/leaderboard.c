/*
 * leaderboard.c
 *		A ladder's best players, or those around one player.
 */
#include "pg/ladder/leaderboard/listing.h"

#include "funcapi.h"
#include "utils/builtins.h"

#include "pg/argument.h"
#include "pg/ladder/roster.h"

/* The ranked players at some positions of the listing. */
typedef struct Span
{
	int64 first;
	int64 count;
} Span;

static int32
read_player(Roster *roster, Store *ratings, const text *name)
{
	int32 player = roster_number(roster, name);

	roster_read_new(roster, ratings);
	return player;
}

/* Centred on the player, but shifted at either end so that the page stays full. */
static Span
page_around(Listing *listing, Roster *roster, Store *ratings, const text *name, int32 size)
{
	int32 player = read_player(roster, ratings, name);

	if (!roster_is_ranked(roster, player))
		return (Span){0, 0};

	int64 position = listing_position(listing, listing_key(roster->ratings[player].shown, name));
	int64 first = Min(position - (size - 1) / 2, listing_count(listing) - size);

	return (Span){Max(first, 0), size};
}

/* Players of equal rating share the rank of the first of them, who may be on an earlier page. */
static int64
first_rank(Listing *listing, Span page)
{
	uint64 score = listing_key_at(listing, page.first).score;

	return listing_position(listing, (ListingKey){score, "", 0}) + 1;
}

static void
return_player(FunctionCallInfo fcinfo, const Roster *roster, int32 player, int64 rank)
{
	const Member *member = &roster->members[player];
	const Rating *rating = &roster->ratings[player];
	text *tier = ladder_tier_name(roster->ladder, rating->shown);
	Datum values[] = {Int64GetDatum(rank),			 PointerGetDatum(member->name),
					  Float8GetDatum(rating->shown), Int32GetDatum(rating->games),
					  PointerGetDatum(tier),		 Int64GetDatum(member->progress),
					  Float8GetDatum(rating->mu),	 Float8GetDatum(rating->sigma)};
	bool nulls[lengthof(values)] = {[4] = tier == NULL};

	return_row(fcinfo, values, nulls);
}

static void
return_page(FunctionCallInfo fcinfo, Listing *listing, Roster *roster, Store *ratings, Span page)
{
	int64 count = Min(page.count, listing_count(listing) - page.first);
	int64 rank = count > 0 ? first_rank(listing, page) : 0;
	uint64 score = 0;

	for (int64 i = 0; i < count; i++)
	{
		ListingKey key = listing_key_at(listing, page.first + i);
		text *name = cstring_to_text_with_len(key.name, key.name_bytes);

		if (i > 0 && key.score != score)
			rank = page.first + i + 1;
		score = key.score;
		return_player(fcinfo, roster, read_player(roster, ratings, name), rank);
	}
}

PG_FUNCTION_INFO_V1(matchmake_leaderboard);
Datum
matchmake_leaderboard(PG_FUNCTION_ARGS)
{
	const Ladder *ladder = ladder_arg(fcinfo, 0);
	int32 top = int_arg(fcinfo, 1, "top", 0, PG_INT32_MAX);
	text *around = optional_name_arg(fcinfo, 2, "around");

	if (!ladder->leaderboard)
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("ladder \"%s\" keeps no leaderboard", ladder->name),
						errhint("Set its \"leaderboard\" to true.")));
	InitMaterializedSRF(fcinfo, 0);

	Store *ratings = store_open("rating", STORE_READ);
	Listing *listing = listing_open(ladder, ratings);
	Roster *roster = roster_create(ladder);
	Span page =
		around != NULL ? page_around(listing, roster, ratings, around, top) : (Span){0, top};

	return_page(fcinfo, listing, roster, ratings, page);
	roster_free(roster);
	listing_close(listing);
	store_close(ratings);
	return (Datum) 0;
}
