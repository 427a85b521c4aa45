/*
 * balance.c
 *		The SQL function balance_teams.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"

#include "core/bounds.h"
#include "core/match/split.h"
#include "pg/argument.h"

/* About 20 ms at the most, so that a cancel need not be looked for. */
#define EFFORT 16000000
#define POLISH 2000000

/* Numbers the parties from 0 in party_of, and returns how many there are. */
static int
gather_parties(const double *skill, const int64 *party, int count, Party *parties, int *party_of)
{
	int party_count = 0;

	for (int i = 0; i < count; i++)
	{
		int first = party != NULL ? 0 : i;

		while (first < i && party[first] != party[i])
			first++;
		party_of[i] = first < i ? party_of[first] : party_count++;
		parties[party_of[i]].skill += skill[i] - skill[0];
		parties[party_of[i]].size++;
	}
	return party_count;
}

/* A null is a player alone, and gets a number that no party has. */
static const int64 *
read_parties(ArrayType *array, int players)
{
	Datum *values;
	bool *nulls;
	int count;

	check_same_length("party", array_count(array, "party"), "skill", players);
	deconstruct_array(array, INT4OID, sizeof(int32), true, TYPALIGN_INT, &values, &nulls, &count);

	int64 *party = palloc(count * sizeof(int64));

	for (int i = 0; i < count; i++)
		party[i] = nulls[i] ? PG_INT64_MAX - i : DatumGetInt32(values[i]);
	return party;
}

PG_FUNCTION_INFO_V1(matchmake_balance_teams);
Datum
matchmake_balance_teams(PG_FUNCTION_ARGS)
{
	int count;
	const double *skill = array_reals(required_arg(fcinfo, 0, "skill"), "skill", &count);
	int teams = int_arg(fcinfo, 1, "teams", 1, MAX_MATCH_PLAYERS);

	if (count < teams || count % teams != 0)
		invalid_input("%d players cannot make %d teams of equal size", count, teams);
	for (int i = 0; i < count; i++)
		check_range(skill[i], -MAX_SKILL, MAX_SKILL, "skill");

	const int64 *party = PG_ARGISNULL(2) ? NULL : read_parties(PG_GETARG_ARRAYTYPE_P(2), count);
	Party *parties = palloc0(count * sizeof(Party));
	int *team = palloc(count * sizeof(int));
	int *sizes = palloc(teams * sizeof(int));
	Split split = {.parties = parties,
				   .count = gather_parties(skill, party, count, parties, team),
				   .sizes = sizes,
				   .teams = teams,
				   .max_gap = INFINITY,
				   .effort = EFFORT,
				   .polish = POLISH,
				   .workspace = palloc(split_workspace_size(count, teams)),
				   .team_of = palloc(count * sizeof(int))};

	for (int i = 0; i < teams; i++)
		sizes[i] = count / teams;
	if (!split_teams(&split))
		invalid_input(split.gave_up ? "no way was found to fit the parties into %d teams of %d"
									: "the parties do not fit into %d teams of %d",
					  teams, count / teams);

	/* Teams are numbered in order of their first players. */
	int *numbers = palloc0(teams * sizeof(int));

	for (int i = 0, numbered = 0; i < count; i++)
	{
		int *number = &numbers[split.team_of[team[i]]];

		if (*number == 0)
			*number = ++numbered;
		team[i] = *number;
	}
	PG_RETURN_ARRAYTYPE_P(make_int_array(team, count));
}
