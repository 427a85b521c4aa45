/*
 * split.c
 *		Holds the team split to brute force.
 */
#include "unit.h"

#include "core/match/split.h"

#define MOST 1000

static Party parties[MOST];
static int sizes[MOST];
static int team_of[MOST];

static Split
draw_split(pg_prng_state *random, int teams, int size, double party_share)
{
	Split split = {.parties = parties,
				   .sizes = sizes,
				   .teams = teams,
				   .max_gap = INFINITY,
				   .effort = 4000000,
				   .team_of = team_of};

	for (int left = teams * size; left > 0; left -= parties[split.count++].size)
	{
		Party *party = &parties[split.count];

		*party = (Party){.size = 1};
		if (pg_prng_double(random) < party_share)
			party->size = (int) pg_prng_uint64_range(random, 1, Min(size, left));
		for (int player = 0; player < party->size; player++)
			party->skill += 1000 + 1000 * pg_prng_double(random);
	}
	for (int team = 0; team < teams; team++)
		sizes[team] = size;
	split.workspace = host_array(test_host, char, split_workspace_size(split.count, teams));
	return split;
}

/* Infinite unless every team has its size. */
static double
gap_of(const Split *split, const int *teams)
{
	double low = INFINITY;
	double high = -INFINITY;

	for (int team = 0; team < split->teams; team++)
	{
		double sum = 0;
		int players = 0;

		for (int i = 0; i < split->count; i++)
		{
			sum += teams[i] == team ? parties[i].skill : 0;
			players += teams[i] == team ? parties[i].size : 0;
		}
		if (players != sizes[team])
			return INFINITY;
		low = fmin(low, sum / players);
		high = fmax(high, sum / players);
	}
	return high - low;
}

static double
least_gap(const Split *split, int next, int *teams, int *players)
{
	double least = next == split->count ? gap_of(split, teams) : INFINITY;

	for (int team = 0; next < split->count && team < split->teams; team++)
		if (players[team] + parties[next].size <= sizes[team])
		{
			teams[next] = team;
			players[team] += parties[next].size;
			least = fmin(least, least_gap(split, next + 1, teams, players));
			players[team] -= parties[next].size;
			if (players[team] == 0 && sizes[0] == sizes[1])
				break;
		}
	return least;
}

static double
brute_force(const Split *split)
{
	return least_gap(split, 0, (int[32]){0}, (int[8]){0});
}

static void
assert_best(Split *split)
{
	double best = brute_force(split);

	assert_int_equal(split_teams(split), isfinite(best));
	if (isinf(best))
		return;
	assert_near(gap_of(split, team_of), best, 1e-7);
	assert_near(split->gap, best, 1e-7);
	split->max_gap = best - 1e-6;
	assert_false(split_teams(split));
	split->max_gap = best;
	assert_true(split_teams(split));
}

static void
two_teams_are_split_exactly(void **state)
{
	pg_prng_state random;

	pg_prng_seed(&random, 1);
	for (int run = 0; run < 240; run++)
	{
		Split split = draw_split(&random, 2, 1 + run % 8, run % 3 * 0.25);

		if (run % 5 == 0 && sizes[0] > 1)
		{
			sizes[0]--;
			sizes[1]++;
		}
		assert_best(&split);
	}
}

static void
twelve_players_are_split_exactly_with_polish(void **state)
{
	pg_prng_state random;

	pg_prng_seed(&random, 2);
	for (int run = 0; run < 60; run++)
	{
		int teams = (int[]){3, 4, 6}[run % 3];
		Split split = draw_split(&random, teams, 12 / teams, run % 2 * 0.4);

		split.polish = 2000000;
		assert_best(&split);
	}
}

/* Skills have a deviation of 289, so a gap of 1 is a third of a per cent of it. */
static void
larger_splits_are_near_the_best(void **state)
{
	pg_prng_state random;

	pg_prng_seed(&random, 3);
	for (int run = 0; run < 6; run++)
	{
		Split split = run % 2 ? draw_split(&random, 3, 5, 0) : draw_split(&random, 2, 10, 0);

		split.polish = 2000000;
		assert_true(split_teams(&split));
		assert_near(gap_of(&split, team_of), brute_force(&split), 1);
	}
}

static void
parties_pack_into_many_teams(void **state)
{
	pg_prng_state random;

	pg_prng_seed(&random, 4);
	for (int size = 2; size <= 8; size++)
	{
		Split split = draw_split(&random, 25, size, 0);

		/* Each team is cut into parties, so a split exists. */
		split.count = 0;
		for (int team = 0; team < 25; team++)
			for (int left = size; left > 0; left -= parties[split.count++].size)
				parties[split.count].size = (int) pg_prng_uint64_range(&random, 1, left);
		assert_true(split_teams(&split));
		assert_true(isfinite(gap_of(&split, team_of)));
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(two_teams_are_split_exactly),
		cmocka_unit_test(twelve_players_are_split_exactly_with_polish),
		cmocka_unit_test(larger_splits_are_near_the_best),
		cmocka_unit_test(parties_pack_into_many_teams),
	};
	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	test_host_reset();
	return failed;
}
