/*
 * contest.c
 *		What the views of forecasts read out of a result's arrays: who won, and what each team was.
 *
 * Each function returns a number or an array, since a set or a row for every match would cost more
 * than reading the match does.
 */
#include "postgres.h"

#include <math.h>

#include "core/bounds.h"
#include "core/rating/model.h"
#include "pg/argument.h"

#define RATINGS_PER_SEAT 4 /* mu and sigma before the match, then after it */

PG_FUNCTION_INFO_V1(matchmake_winner);
Datum
matchmake_winner(PG_FUNCTION_ARGS)
{
	int teams, team = 0;
	int32 best;
	const int32 *ranks = array_ints(PG_GETARG_DATUM(0), "ranks", &teams);

	if (count_winners(ranks, teams, &best) != 1)
		PG_RETURN_NULL();
	while (ranks[team] != best)
		team++;
	PG_RETURN_INT32(team + 1);
}

PG_FUNCTION_INFO_V1(matchmake_win_shares);
Datum
matchmake_win_shares(PG_FUNCTION_ARGS)
{
	int teams;
	int32 best;
	const int32 *ranks = array_ints(PG_GETARG_DATUM(0), "ranks", &teams);
	int winners = count_winners(ranks, teams, &best);
	double shares[MAX_MATCH_PLAYERS];

	for (int t = 0; t < teams; t++)
		shares[t] = ranks[t] == best ? 1.0 / winners : 0;
	PG_RETURN_ARRAYTYPE_P(make_real_array(shares, teams));
}

/*
 * Seats and teams
 */

/* An array with so many values for each seat, which can be too long for array_reals. */
static const void *
by_seat_arg(FunctionCallInfo fcinfo, int position, int stride, int *seats)
{
	ArrayType *array = PG_GETARG_ARRAYTYPE_P(position);

	if (ARR_NDIM(array) != 1 || ARR_HASNULL(array) || ARR_DIMS(array)[0] % stride != 0)
		invalid_input("each seat must have %d values", stride);
	*seats = ARR_DIMS(array)[0] / stride;
	check_range(*seats, 1, MAX_MATCH_PLAYERS, "the number of seats");
	return ARR_DATA_PTR(array);
}

PG_FUNCTION_INFO_V1(matchmake_seat_ratings);
Datum
matchmake_seat_ratings(PG_FUNCTION_ARGS)
{
	int seats;
	const double *ratings = by_seat_arg(fcinfo, 0, RATINGS_PER_SEAT, &seats);
	double chosen[MAX_MATCH_PLAYERS];

	check_range(PG_GETARG_INT32(1), 1, RATINGS_PER_SEAT, "which");
	for (int i = 0; i < seats; i++)
		chosen[i] = ratings[i * RATINGS_PER_SEAT + PG_GETARG_INT32(1) - 1];
	PG_RETURN_ARRAYTYPE_P(make_real_array(chosen, seats));
}

static const int32 *
team_arg(FunctionCallInfo fcinfo, int *seats, int *teams)
{
	const int32 *team = array_ints(required_arg(fcinfo, 0, "team"), "team", seats);

	*teams = 0;
	for (int i = 0; i < *seats; i++)
	{
		if (team[i] < 1 || team[i] > *seats)
			invalid_input("a match of %d players has no team %d", *seats, team[i]);
		*teams = Max(*teams, team[i]);
	}
	return team;
}

PG_FUNCTION_INFO_V1(matchmake_for_seats);
Datum
matchmake_for_seats(PG_FUNCTION_ARGS)
{
	int seats, teams, count;
	const int32 *team = team_arg(fcinfo, &seats, &teams);
	const double *values = array_reals(PG_GETARG_DATUM(1), "values", &count);
	double of_seats[MAX_MATCH_PLAYERS];

	check_range(teams, 0, count, "team");
	for (int i = 0; i < seats; i++)
		of_seats[i] = values[team[i] - 1];
	PG_RETURN_ARRAYTYPE_P(make_real_array(of_seats, seats));
}

PG_FUNCTION_INFO_V1(matchmake_team_means);
Datum
matchmake_team_means(PG_FUNCTION_ARGS)
{
	int seats, teams, count;
	const int32 *team = team_arg(fcinfo, &seats, &teams);
	const double *values = array_reals(PG_GETARG_DATUM(1), "values", &count);
	double *means = palloc0(teams * sizeof(double));
	int *sizes = palloc0(teams * sizeof(int));

	check_same_length("values", count, "team", seats);

	/* A running mean, so that teams of equal players come out exactly equal. */
	for (int i = 0; i < seats; i++)
		means[team[i] - 1] += (values[i] - means[team[i] - 1]) / ++sizes[team[i] - 1];
	PG_RETURN_ARRAYTYPE_P(make_real_array(means, teams));
}

/* Party 0 is none. */
PG_FUNCTION_INFO_V1(matchmake_largest_parties);
Datum
matchmake_largest_parties(PG_FUNCTION_ARGS)
{
	int seats, teams, party_seats;
	const int32 *team = team_arg(fcinfo, &seats, &teams);
	const int32 *party =
		PG_ARGISNULL(1) ? NULL : array_ints(PG_GETARG_DATUM(1), "party", &party_seats);
	double *largest = palloc0(teams * sizeof(double));

	if (party != NULL)
		check_same_length("party", party_seats, "team", seats);
	for (int i = 0; i < seats; i++)
	{
		int size = 1;

		for (int j = 0; party != NULL && party[i] != 0 && j < i; j++)
			size += party[j] == party[i] && team[j] == team[i];
		largest[team[i] - 1] = Max(largest[team[i] - 1], size);
	}
	PG_RETURN_ARRAYTYPE_P(make_real_array(largest, teams));
}

static bool
is_named(const text *name, const char *word)
{
	return VARSIZE_ANY_EXHDR(name) == strlen(word) &&
		   memcmp(VARDATA_ANY(name), word, strlen(word)) == 0;
}

/* A missing statistic is NaN, and so is no distance from anything. */
PG_FUNCTION_INFO_V1(matchmake_one_sided_seats);
Datum
matchmake_one_sided_seats(PG_FUNCTION_ARGS)
{
	int count = 0, kills = -1, deaths = -1, seats, one_sided = 0;
	text **names =
		PG_ARGISNULL(0) ? NULL : array_names(PG_GETARG_DATUM(0), "statistic_names", &count);

	for (int s = 0; s < count; s++)
		if (is_named(names[s], "kills"))
			kills = s;
		else if (is_named(names[s], "deaths"))
			deaths = s;
	if (kills < 0 || deaths < 0 || PG_ARGISNULL(1))
		PG_RETURN_INT32(0);

	const float *statistics = by_seat_arg(fcinfo, 1, count, &seats);
	double gap = real_arg(fcinfo, 2, "gap", 0, INFINITY);

	for (int i = 0; i < seats; i++, statistics += count)
		one_sided += fabsf(statistics[kills] - statistics[deaths]) >= gap;
	PG_RETURN_INT32(one_sided);
}

/*
 * Comparing teams, by an array with a value for each
 */

typedef struct Extremes
{
	int leader;
	double highest, second, lowest;
} Extremes;

static Extremes
extremes_of(const double *values, int teams)
{
	Extremes found = {0, -INFINITY, -INFINITY, INFINITY};

	for (int t = 0; t < teams; t++)
	{
		found.leader = values[t] > found.highest ? t : found.leader;
		found.second = Max(found.second, Min(found.highest, values[t]));
		found.highest = Max(found.highest, values[t]);
		found.lowest = Min(found.lowest, values[t]);
	}
	return found;
}

PG_FUNCTION_INFO_V1(matchmake_leader);
Datum
matchmake_leader(PG_FUNCTION_ARGS)
{
	int teams;
	const double *values = array_reals(PG_GETARG_DATUM(0), "values", &teams);
	Extremes found = extremes_of(values, teams);

	if (found.highest == found.second)
		PG_RETURN_NULL();
	PG_RETURN_INT32(found.leader + 1);
}

PG_FUNCTION_INFO_V1(matchmake_leads);
Datum
matchmake_leads(PG_FUNCTION_ARGS)
{
	int teams;
	const double *values = array_reals(PG_GETARG_DATUM(0), "values", &teams);
	Extremes found = extremes_of(values, teams);
	double leads[MAX_MATCH_PLAYERS];

	for (int t = 0; t < teams; t++)
		leads[t] = values[t] - (t == found.leader ? found.second : found.highest);
	PG_RETURN_ARRAYTYPE_P(make_real_array(leads, teams));
}

PG_FUNCTION_INFO_V1(matchmake_spread);
Datum
matchmake_spread(PG_FUNCTION_ARGS)
{
	int teams;
	const double *values = array_reals(PG_GETARG_DATUM(0), "values", &teams);
	Extremes found = extremes_of(values, teams);

	PG_RETURN_FLOAT8(found.highest - found.lowest);
}
