/*
 * rating_trueskill2.c
 *		Each part of TrueSkill 2, and its inference against brute-force sampling.
 */
#include "ratings.h"

#include "core/rating/ranking.h"
#include "core/rating/trueskill2.h"

static const char *const points[] = {"points"};

static Table *
trueskill2_table(int teams, int team_size)
{
	return new_table(model_named("trueskill2"), teams, team_size);
}

static void
add_points(Table *table, const StatisticModel *statistic, const float *values)
{
	table->model.statistics = (SettingList){1, statistic};
	table->match.statistic_count = 1;
	table->match.statistic_names = points;
	table->match.statistics = values;
}

static void
with_nothing_more_it_is_trueskill(void **state)
{
	for (int teams = 2; teams <= 5; teams++)
	{
		Table *tables[] = {new_table(model_named("trueskill"), teams, 3),
						   trueskill2_table(teams, 3)};

		for (int k = 0; k < 2; k++)
		{
			set_rating(tables[k], 1, 31, 2);
			tables[k]->seats[4].participation = 0.3;
			tables[k]->ranks[teams - 1] = 2;
			play(tables[k]);
		}
		for (int i = 0; i < 3 * teams; i++)
		{
			assert_near(tables[1]->ratings[i].mu, tables[0]->ratings[i].mu, 1e-9);
			assert_near(tables[1]->ratings[i].sigma, tables[0]->ratings[i].sigma, 1e-9);
		}
	}
}

/* The paper's model of a count in 2v2, with the match's own pace summed out. */
static double
likelihood_of_points(const Table *table, const StatisticModel *statistic, const double *performance)
{
	double sum = 0;
	double squares = 0;

	for (int i = 0; i < 4; i++)
	{
		const double *opponents = &performance[i < 2 ? 2 : 0];
		double expected = statistic->own * performance[i] +
						  statistic->opponent * (opponents[0] + opponents[1]) / 2;
		double residual =
			table->match.statistics[i] / statistic->spread - expected / table->model.beta;

		sum += residual;
		squares += residual * residual;
	}
	return exp(-(squares - sum * sum / 4) / 2);
}

static void
statistics_and_result_match_brute_force(void **state)
{
	const double mu[] = {27, 22, 25, 28};
	const double sigma[] = {5, 2, 3, 6};
	StatisticModel statistic = {points[0], 0.5, -0.2, 4};
	Table *table = trueskill2_table(2, 2);
	double margin = 2 * draw_margin_unit(table->model.beta, table->model.draw_probability);
	double total = 0, sums[4] = {0}, squares[4] = {0};
	pg_prng_state random;

	table->model.tau = 0;
	add_points(table, &statistic, (float[]){9, 14, 16, 8});
	pg_prng_seed(&random, 5);
	for (int sample = 0; sample < 600000; sample++)
	{
		double skill[4], performance[4];

		for (int i = 0; i < 4; i++)
		{
			skill[i] = mu[i] + sigma[i] * normal_draw(&random);
			performance[i] = skill[i] + table->model.beta * normal_draw(&random);
		}
		if (performance[0] + performance[1] - performance[2] - performance[3] <= margin)
			continue;

		double weight = likelihood_of_points(table, &statistic, performance);

		total += weight;
		for (int i = 0; i < 4; i++)
		{
			sums[i] += weight * skill[i];
			squares[i] += weight * skill[i] * skill[i];
		}
	}
	for (int i = 0; i < 4; i++)
		set_rating(table, i, mu[i], sigma[i]);
	play(table);
	for (int i = 0; i < 4; i++)
	{
		double mean = sums[i] / total;

		assert_near(table->ratings[i].mu, mean, 0.04);
		assert_near(table->ratings[i].sigma, sqrt(squares[i] / total - mean * mean), 0.04);
	}
}

static double
gain_with_points(const StatisticModel *statistic, const float *values, const char *mode)
{
	Table *table = trueskill2_table(2, 2);

	table->model.mode_sigma = 0;
	table->match.mode = mode;
	add_points(table, statistic, values);
	assert_near(play(table)->chances[0], 0.5, 0);
	return gain(table, 0);
}

static void
only_differences_in_spreads_count(void **state)
{
	StatisticModel statistic = {points[0], 0.5, 0, 4, {1, &(ModeValue){"long", 40}}};
	double usual = gain_with_points(&statistic, (float[]){9, 5, 6, 2}, NULL);

	assert_near(gain_with_points(&statistic, (float[]){-91, -95, -94, -98}, NULL), usual, 1e-9);
	assert_near(gain_with_points(&statistic, (float[]){90, 50, 60, 20}, "long"), usual, 1e-9);
	assert_true(gain_with_points(&statistic, (float[]){5, 9, 6, 2}, NULL) < usual);
	assert_near(gain_with_points(&statistic, (float[]){NAN, NAN, NAN, 2}, NULL),
				gain(play(trueskill2_table(2, 2)), 0), 1e-9);
	assert_true(gain_with_points(&statistic, (float[]){1e9F, 5, 6, 2}, NULL) < 4 * 25. / 3);
}

static void
a_quitter_loses_more_than_a_teammate(void **state)
{
	Table *table = trueskill2_table(2, 2);
	Table *unrelated = trueskill2_table(2, 2);

	table->seats[2].quit = unrelated->seats[2].quit = true;
	unrelated->model.quit_related = 0;
	assert_true(gain(play(table), 2) < gain(table, 3) - 1);
	assert_near(gain(play(unrelated), 2), gain(unrelated, 3), 0);
}

static void
a_party_is_favoured_and_gains_less(void **state)
{
	Table *table = trueskill2_table(2, 3);
	Table *shifted = trueskill2_table(2, 3);

	table->model.party_offsets = (SettingList){1, (double[]){2}};
	for (int i = 0; i < 3; i++)
	{
		table->seats[i].party = 7;
		set_rating(shifted, i, 27, NAN);
	}
	assert_near(play(table)->chances[0], play(shifted)->chances[0], 1e-12);
	assert_near(gain(table, 0), gain(shifted, 0) - 2, 1e-9);
}

static void
experience_follows_its_curve(void **state)
{
	Table *table = trueskill2_table(2, 1);

	table->model.experience = (Curve){2, (CurvePoint[]){{0, 1}, {10, 0}}};
	table->ranks[1] = 1;
	assert_near(gain(play(table), 0), 1, 1e-9);
	for (int game = 1; game < 20; game++)
		play(table);
	assert_near(gain(table, 0), 5.5, 1e-9);
}

static double
chance_in_mode(Table *table, const char *mode)
{
	table->match.mode = mode;
	table->match.importance = 0;
	return play(table)->chances[0];
}

static void
skill_in_one_mode_carries_over_in_part(void **state)
{
	Table *table = trueskill2_table(2, 1);

	table->match.mode = "duel";
	for (int game = 0; game < 5; game++)
		play(table);
	table->model.modes = (SettingList){1, &(ModeValue){"dice", 0}};
	assert_true(chance_in_mode(table, "duel") > chance_in_mode(table, "race"));
	assert_true(chance_in_mode(table, "race") > 0.8);
	assert_near(chance_in_mode(table, "dice"), 0.5, 1e-12);
}

static void
opposite_results_in_two_modes_are_told_apart(void **state)
{
	Table *table = trueskill2_table(2, 1);

	for (int game = 0; game < 200; game++)
	{
		table->match.mode = game % 2 == 0 ? "duel" : "race";
		table->ranks[0] = game % 2 == 0 ? 1 : 3;
		play(table);
	}
	assert_true(chance_in_mode(table, "duel") > 0.9 && chance_in_mode(table, "race") < 0.1);
}

static void
a_rating_survives_packing_with_all_its_modes(void **state)
{
	Table *table = trueskill2_table(2, 1);
	double packed[MAX_PACKED_RATING];
	Rating copy = new_rating(&table->model);
	char mode[16];

	table->match.mode = mode;
	for (int m = 0; m < MAX_MODES + 5; m++)
	{
		snprintf(mode, sizeof(mode), "mode %d", m);
		table->match.played_at = (m - 3) * (DAY << 14) + 1;
		play(table);
	}
	assert_int_equal(rating_pack(&table->ratings[0], packed), MAX_PACKED_RATING);
	assert_true(rating_unpack(test_host, packed, MAX_PACKED_RATING, &copy));
	for (int m = 0; m < MAX_MODES; m++)
	{
		const ModeSkill *original = &table->ratings[0].modes[m];

		assert_true(copy.modes[m].mode == original->mode && copy.modes[m].mu == original->mu &&
					copy.modes[m].sigma == original->sigma &&
					copy.modes[m].last_played == original->last_played);
	}
	assert_false(rating_unpack(test_host, packed, 5, &copy));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		table_test(with_nothing_more_it_is_trueskill),
		table_test(statistics_and_result_match_brute_force),
		table_test(only_differences_in_spreads_count),
		table_test(a_quitter_loses_more_than_a_teammate),
		table_test(a_party_is_favoured_and_gains_less),
		table_test(experience_follows_its_curve),
		table_test(skill_in_one_mode_carries_over_in_part),
		table_test(opposite_results_in_two_modes_are_told_apart),
		table_test(a_rating_survives_packing_with_all_its_modes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
