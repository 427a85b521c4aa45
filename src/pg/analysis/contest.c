/*
 * contest.c
 *		What the views of forecasts read out of a result's arrays: who won, and what each team was.
 */
#include "postgres.h"

#include <math.h>

#include "funcapi.h"
#include "utils/tuplestore.h"

#include "core/bounds.h"
#include "pg/argument.h"

#define RATINGS_PER_SEAT 4 /* mu and sigma before the match, then after it */

typedef struct TeamSums
{
	int players;
	int largest_party;
	double skill;
} TeamSums;

/* How many teams share first place, and that rank. */
static int
count_winners(const int32 *ranks, int teams, int32 *best)
{
	int winners = 0;

	*best = PG_INT32_MAX;
	for (int t = 0; t < teams; t++)
		*best = Min(*best, ranks[t]);
	for (int t = 0; t < teams; t++)
		winners += ranks[t] == *best;
	return winners;
}

PG_FUNCTION_INFO_V1(matchmake_is_decided);
Datum
matchmake_is_decided(PG_FUNCTION_ARGS)
{
	int teams;
	int32 best;
	const int32 *ranks = array_ints(PG_GETARG_DATUM(0), "ranks", &teams);

	PG_RETURN_BOOL(count_winners(ranks, teams, &best) == 1);
}

PG_FUNCTION_INFO_V1(matchmake_win_share);
Datum
matchmake_win_share(PG_FUNCTION_ARGS)
{
	int teams;
	int32 best;
	const int32 *ranks = array_ints(PG_GETARG_DATUM(0), "ranks", &teams);
	int32 team = PG_GETARG_INT32(1);
	int winners = count_winners(ranks, teams, &best);

	check_range(team, 1, teams, "team");
	PG_RETURN_FLOAT8(ranks[team - 1] == best ? 1.0 / winners : 0);
}

/*
 * The matcher's skills, or else the ratings. Those of a large match are too many for array_reals.
 */
static const double *
skills_arg(FunctionCallInfo fcinfo, int seats, int *stride)
{
	bool rated = PG_ARGISNULL(3);
	ArrayType *array = DatumGetArrayTypeP(required_arg(fcinfo, rated ? 2 : 3, "ratings"));

	*stride = rated ? RATINGS_PER_SEAT : 1;
	if (ARR_NDIM(array) != 1 || ARR_HASNULL(array) || ARR_DIMS(array)[0] != seats * *stride)
		invalid_input("the skills do not suit a match of %d players", seats);
	return (const double *) ARR_DATA_PTR(array);
}

/* Party 0 is none. */
static int
party_size(const int32 *party, const int32 *team, int seats, int seat)
{
	int size = 0;

	if (party == NULL || party[seat] == 0)
		return 1;
	for (int i = 0; i < seats; i++)
		size += party[i] == party[seat] && team[i] == team[seat];
	return size;
}

static TeamSums *
read_teams(FunctionCallInfo fcinfo, int *count)
{
	int seats, party_seats, stride;
	const int32 *team = array_ints(required_arg(fcinfo, 0, "team"), "team", &seats);
	const int32 *party =
		PG_ARGISNULL(1) ? NULL : array_ints(PG_GETARG_DATUM(1), "party", &party_seats);
	const double *skill = skills_arg(fcinfo, seats, &stride);
	TeamSums *teams = palloc0(seats * sizeof(TeamSums));

	if (party != NULL)
		check_same_length("party", party_seats, "team", seats);
	*count = 0;
	for (int i = 0; i < seats; i++, skill += stride)
	{
		check_range(team[i], 1, seats, "team");

		TeamSums *own = &teams[team[i] - 1];
		int size = party_size(party, team, seats, i);

		/* A running mean, so that teams of equal players come out exactly equal. */
		own->skill += (*skill - own->skill) / ++own->players;
		own->largest_party = Max(own->largest_party, size);
		*count = Max(*count, team[i]);
	}
	return teams;
}

PG_FUNCTION_INFO_V1(matchmake_describe_teams);
Datum
matchmake_describe_teams(PG_FUNCTION_ARGS)
{
	int count;
	const TeamSums *teams = read_teams(fcinfo, &count);
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
	for (int t = 0; t < count; t++)
	{
		TeamSums others = {.skill = -INFINITY};

		for (int other = 0; other < count; other++)
			if (other != t)
			{
				others.skill = Max(others.skill, teams[other].skill);
				others.largest_party = Max(others.largest_party, teams[other].largest_party);
			}

		Datum values[] = {Int32GetDatum(t + 1), Float8GetDatum(teams[t].skill),
						  Float8GetDatum(teams[t].skill - others.skill),
						  Int32GetDatum(teams[t].largest_party),
						  Int32GetDatum(others.largest_party)};
		bool nulls[lengthof(values)] = {0};

		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}
	return (Datum) 0;
}
