/*
 * mode.c
 *		A player's rating in one game mode.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "pg/argument.h"
#include "pg/ladder/roster.h"

PG_FUNCTION_INFO_V1(matchmake_mode_rating);

Datum
matchmake_mode_rating(PG_FUNCTION_ARGS)
{
	const Ladder *ladder = ladder_arg(fcinfo, 0);
	Roster *roster = roster_create(ladder);
	int32 player = roster_number(roster, name_arg(fcinfo, 1, "player"));
	char *mode = text_to_cstring(name_arg(fcinfo, 2, "mode"));
	Store *store = store_open("rating", STORE_READ);
	double mu;
	double sigma;

	roster_read_new(roster, store);
	store_close(store);
	rating_in_mode(&ladder->model, &roster->ratings[player], mode, &mu, &sigma);
	roster_free(roster);
	return make_record(fcinfo, (Datum[]){Float8GetDatum(mu), Float8GetDatum(sigma)}, NULL);
}
