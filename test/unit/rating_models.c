/*
 * rating_models.c
 *		Cases that break other libraries, and what must hold under every model.
 */
#include "ratings.h"

#include "core/rating/trueskill2.h"
#include "core/rating/weng_lin.h"

#define assert_rating(table, player, expected_mu, expected_sigma, tolerance)                       \
	do                                                                                             \
	{                                                                                              \
		const Rating *rating = &(table)->ratings[player];                                          \
                                                                                                   \
		assert_near(rating->mu, expected_mu, tolerance);                                           \
		assert_near(rating->sigma, expected_sigma, tolerance);                                     \
	} while (0)

#define for_each_model(model)                                                                      \
	for (Model model = default_model(0); model.kind < MODEL_COUNT;                                 \
		 model = model.kind + 1 < MODEL_COUNT ? default_model(model.kind + 1)                      \
											  : (Model){MODEL_COUNT})

static void
a_vast_upset_stays_exact(void **state)
{
	Table *table = new_table(model_named("trueskill"), 2, 1);

	set_rating(table, 0, -323.263, 2.965);
	set_rating(table, 1, -48.441, 2.190);
	play(table);
	assert_rating(table, 0, -273.059902, 2.682781, 1e-6);
	assert_rating(table, 1, -75.847577, 2.079893, 1e-6);
}

static void
a_foregone_win_only_adds_tau(void **state)
{
	Table *table = new_table(model_named("trueskill"), 2, 1);

	table->model.beta = 240;
	table->model.tau = 10;
	set_rating(table, 0, 3453, 74);
	set_rating(table, 1, 38, 180);
	play(table);
	assert_rating(table, 0, 3453, 74.672619, 1e-6);
	assert_rating(table, 1, 38, 180.277564, 1e-6);
}

static void
a_hundred_places(void **state)
{
	Table *table = new_table(model_named("trueskill"), 100, 1);

	for (int i = 0; i < 100; i++)
		set_rating(table, i, 25, 1);
	play(table);
	assert_rating(table, 0, 27.14293, 0.976379, 1e-5);
	assert_rating(table, 99, 22.85707, 0.976379, 1e-5);
}

static void
tied_equals_stay_equal(void **state)
{
	for_each_model(model)
	{
		Table *table = new_table(model, 3, 2);

		table->ranks[1] = 1;
		play(table);
		assert_rating(table, 0, table->ratings[2].mu, table->ratings[2].sigma, 0);
		assert_true(gain(table, 0) > 0);
	}
}

static void
an_impossible_draw_is_the_limit(void **state)
{
	Table *table = new_table(model_named("trueskill"), 2, 1);

	table->model.draw_probability = 0;
	table->ranks[1] = 1;
	assert_rating(play(table), 0, 25, 6.455, 1e-3);
}

static void
a_win_never_lowers_the_rating_shown(void **state)
{
	for_each_model(model)
	{
		Table *table = new_table(model, 2, 1);

		set_rating(table, 0, model.mu * 1.8, model.sigma * 0.084);
		set_rating(table, 1, model.mu * 0.6, model.sigma * 0.084);

		double shown = table->ratings[0].shown;

		assert_true(play(table)->ratings[0].shown >= shown);
	}
}

static void
a_better_place_never_shows_less(void **state)
{
	int32 ranks[60] = {1, 2, 3, 2, 4};
	int count = 5;
	pg_prng_state random;

	pg_prng_seed(&random, 1);
	for (int round = 0; round < 100; round++, test_host_reset())
	{
		for_each_model(model)
		{
			Table *table = new_table(model, count, 1);

			table->match.ranks = ranks;
			play(table);
			for (int a = 0; a < count; a++)
				for (int b = 0; b < count; b++)
					if (ranks[a] <= ranks[b] &&
						table->ratings[a].shown < table->ratings[b].shown - 1e-9)
						fail_msg("in round %d, %s shows player %d below player %d", round,
								 model_name(&model), a, b);
		}
		count = (int) pg_prng_uint64_range(&random, 3, round % 5 == 0 ? lengthof(ranks) : 10);
		for (int t = 0; t < count; t++)
			ranks[t] = (int32) pg_prng_uint64_range(&random, 1, 1 + round % count);
	}
}

static Table *
duel_that_counts(Model model, double importance)
{
	Table *table = new_table(model, 2, 1);

	table->match.importance = importance;
	return play(table);
}

static void
a_match_moves_ratings_by_its_importance(void **state)
{
	for_each_model(model)
	{
		Table *half = duel_that_counts(model, 0.5);
		Table *whole = duel_that_counts(model, 1);

		assert_rating(duel_that_counts(model, 0), 0, model.mu, model.sigma, 1e-12);
		assert_near(gain(half, 0) / gain(whole, 0), 0.55, 0.051);
		assert_true(half->ratings[0].sigma >= whole->ratings[0].sigma);
		assert_true(gain(duel_that_counts(model, 2), 0) > gain(whole, 0));
	}
}

static void
a_crowd_does_not_collapse_sigma(void **state)
{
	for (WengLinVariant variant = 0; weng_lin_variants[variant] != NULL; variant++)
		for (int players = 20; players <= 500; players *= 5)
		{
			Table *table = new_table(model_named("weng_lin"), players, 1);

			table->model.variant = variant;
			play(table);
			for (int i = 0; i < players; i++)
				assert_true(table->ratings[i].sigma > 5);
		}
}

static void
glicko2_stays_put_under_luck(int players, int teams, int matches)
{
	Table *table = new_table(model_named("glicko2"), players, 1);
	pg_prng_state random;

	pg_prng_seed(&random, 2);
	table->match.count = table->match.teams = teams;
	for (int m = 0; m < matches; m++)
	{
		for (int i = 0; i < teams; i++)
		{
			Seat *other = &table->seats[pg_prng_uint64_range(&random, i, players - 1)];
			int32 player = other->player;

			other->player = table->seats[i].player;
			table->seats[i].player = player;
		}
		play(table);
	}
	for (int i = 0; i < players; i++)
	{
		assert_near(table->ratings[i].mu, 1500, 250);
		assert_true(table->ratings[i].volatility <= 0.12);
	}
}

static void
glicko2_survives_coin_flips_and_races(void **state)
{
	glicko2_stays_put_under_luck(10, 2, 250000);
	glicko2_stays_put_under_luck(24, 20, 2000);
}

static void
elo_moves_29_points_for_an_upset(void **state)
{
	Table *table = new_table(model_named("elo"), 2, 1);

	set_rating(table, 1, 1900, NAN);
	play(table);
	assert_rating(table, 0, 1529.09, 0, 0.01);
	assert_rating(table, 1, 1870.91, 0, 0.01);
	assert_near(table->chances[0], 1.0 / 11, 1e-15);
}

static void
elo_takes_k_by_band_and_any_scale(void **state)
{
	Table *table = new_table(model_named("elo"), 2, 1);

	table->model.k = (Curve){2, (CurvePoint[]){{2000, 40}, {2000, 10}}};
	table->model.scale = 800;
	set_rating(table, 1, 2300, NAN);
	play(table);
	assert_rating(table, 0, 1500 + 40 * 10.0 / 11, 0, 1e-9);
	assert_rating(table, 1, 2300 - 10 * 10.0 / 11, 0, 1e-9);
}

static void
placement_moves_a_newcomer_faster(void **state)
{
	for_each_model(model)
	{
		double usual = gain(duel_that_counts(model, 1), 0);
		Table *table = new_table(model, 2, 1);

		table->model.placement_matches = 5;
		table->ratings[1].games = 5;
		play(table);
		assert_near(gain(table, 0), 2 * usual, 1e-9);
		assert_near(gain(table, 1), -usual, 1e-9);
	}
}

static void
a_home_win_is_expected_and_worth_less(void **state)
{
	for_each_model(model)
	{
		Table *table = new_table(model, 2, 1);

		table->model.home_advantage = model_beta(&model);
		table->seats[0].home = true;
		play(table);
		assert_true(table->chances[0] > 0.6);
		assert_true(gain(table, 0) > 0 && gain(table, 0) < gain(duel_that_counts(model, 1), 0));
	}
}

static void
a_wide_margin_counts_for_more(void **state)
{
	for_each_model(model)
	{
		double expected = gain(duel_that_counts(model, 1 + 0.5 * log(5)), 0);
		Table *given = new_table(model, 2, 1);
		Table *scored = new_table(model, 2, 1);

		given->match.margin = 4;
		scored->model.margin_statistic = "Goals";
		scored->match.statistic_count = 2;
		scored->match.statistic_names = (const char *[]){"fouls", "goals"};
		scored->match.statistics = (float[]){0, 5, 9, 1};
		assert_near(gain(play(given), 0), expected, 1e-9);
		assert_near(gain(play(scored), 0), expected, 1e-9);
	}
}

static void
absence_widens_sigma_up_to_a_newcomers(void **state)
{
	Model trueskill = model_named("trueskill");
	Model glicko2 = model_named("glicko2");
	Rating rating = {.sigma = 3, .last_played = DAY};

	trueskill.drift = 0.4;
	assert_near(sigma_at(&trueskill, &rating, 101 * DAY), 5, 1e-9);
	assert_near(sigma_at(&trueskill, &rating, 9999 * DAY), trueskill.sigma, 1e-9);
	assert_near(sigma_at(&trueskill, &rating, 0), 3, 0);

	rating = (Rating){.sigma = 50, .volatility = 0.06};
	assert_near(sigma_at(&glicko2, &rating, 6 * DAY), 50, 0);
	assert_near(sigma_at(&glicko2, &rating, 28 * DAY), hypot(50, 2 * 0.06 * 173.7178), 1e-9);
}

static void
a_spectator_is_not_rated_and_tilts_no_forecast(void **state)
{
	for_each_model(model)
	{
		Table *table = new_table(model, 2, 3);

		table->model.substitutes = true;
		table->match.count = 5;
		table->seats[0].participation = 0;
		play(table);
		assert_rating(table, 0, model.mu, model.sigma, 1e-12);
		assert_near(table->chances[0], 0.5, 1e-12);
		assert_true(gain(table, 1) > 0);
	}
}

static void
a_leaver_never_shows_in_the_forecast(void **state)
{
	for_each_model(model)
	{
		Table *stayed = new_table(model, 2, 4);
		Table *left = new_table(model, 2, 4);

		stayed->match.count = left->match.count = 7;
		left->seats[0].participation = 0.3;
		assert_near(play(left)->chances[0], play(stayed)->chances[0], 0);
	}
}

static void
a_team_that_never_played_is_no_yardstick(void **state)
{
	for_each_model(model)
	{
		Table *without = play(new_table(model, 3, 2));
		Table *with = new_table(model, 4, 2);
		Table *walkover = new_table(model, 2, 1);

		/* The first team is the absent one, and ties for last. */
		with->seats[0].participation = with->seats[1].participation = 0;
		with->ranks[0] = with->ranks[3];
		play(with);
		assert_rating(with, 0, model.mu, model.sigma, 1e-12);
		for (int i = 0; i < 6; i++)
			assert_rating(with, i + 2, without->ratings[i].mu, without->ratings[i].sigma, 0);

		walkover->seats[0].participation = 0;
		assert_near(gain(play(walkover), 1), 0, 0);
	}
}

static double
draw_from(pg_prng_state *random, const double *values, int count)
{
	return values[pg_prng_uint64_range(random, 0, count - 1)];
}

#define ONE_OF(random, ...)                                                                        \
	draw_from(random, (double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double))

static StatisticModel random_statistic;
static float random_values[MAX_MATCH_PLAYERS];

/* Uneven teams, ties, partial play, quits and a statistic with gaps. */
static Table *
random_table(pg_prng_state *random, Model model)
{
	static const char *const names[] = {"points"};
	int teams = (int) ONE_OF(random, 2, 2, 3, 5, 12);
	Table *table = new_table(model, teams, (int) ONE_OF(random, 1, 2, 4));

	random_statistic = (StatisticModel){names[0], 0.8, -0.3, 2};
	table->model.statistics = (SettingList){1, &random_statistic};
	table->model.variant = (int) ONE_OF(random, 0, 1, 2);
	table->model.quit_loses_in_full = model.beta > 0 && pg_prng_bool(random);
	table->match.statistic_count = 1;
	table->match.statistic_names = names;
	table->match.statistics = random_values;
	table->match.count -= table->match.count > teams && pg_prng_bool(random);
	for (int t = 0; t < teams; t++)
		table->ranks[t] = (int32) pg_prng_uint64_range(random, 0, teams);
	for (int i = 0; i < table->match.count; i++)
	{
		set_rating(table, i, model.mu * (0.5 + pg_prng_double(random)),
				   model.sigma * pg_prng_double(random));
		table->seats[i].participation = ONE_OF(random, 1, 1, 1, 0.5, 0.1);
		table->seats[i].quit = ONE_OF(random, 0, 0, 0, 0, 1);
		random_values[i] = (float) ONE_OF(random, NAN, -2, 0, 3, 7);
	}
	return table;
}

static void
the_order_of_teams_and_players_never_matters(void **state)
{
	pg_prng_state random;

	pg_prng_seed(&random, 3);
	for (int round = 0; round < 500; round++, test_host_reset())
	{
		Table *table = random_table(&random, default_model(round % MODEL_COUNT));
		int count = table->match.count;
		int teams = table->match.teams;
		Table *mirror = new_table(table->model, teams, 1);
		float values[MAX_MATCH_PLAYERS];

		mirror->match = table->match;
		mirror->match.seats = mirror->seats;
		mirror->match.ranks = mirror->ranks;
		mirror->match.statistics = values;
		for (int i = 0; i < count; i++)
		{
			mirror->ratings[i] = table->ratings[i];
			mirror->seats[i] = table->seats[count - 1 - i];
			mirror->seats[i].team = (int16) (teams + 1 - mirror->seats[i].team);
			mirror->ranks[i % teams] = table->ranks[teams - 1 - i % teams];
			values[i] = random_values[count - 1 - i];
		}
		play(table);
		play(mirror);
		for (int i = 0; i < count; i++)
			assert_rating(mirror, i, table->ratings[i].mu, table->ratings[i].sigma, 1e-9);
		for (int t = 0; t < teams; t++)
			assert_near(mirror->chances[t], table->chances[teams - 1 - t], 1e-12);
	}
}

static void
push_to_extremes(pg_prng_state *random, Table *table)
{
	Model *model = &table->model;

	model->beta = model->scale = ONE_OF(random, MIN_SPREAD, 1, MAX_SKILL);
	model->tau = model->sigma > 0 ? ONE_OF(random, 0, 0, 1, MAX_SKILL) : 0;
	model->glicko_tau = ONE_OF(random, 0, 1e-8, 0.5, 10);
	model->draw_probability = ONE_OF(random, 0, 1e-300, 0.1, MAX_DRAW_PROBABILITY);
	model->epsilon = ONE_OF(random, 0, 0.1, MAX_SKILL);
	model->mode_sigma = ONE_OF(random, 0, 1, MAX_SKILL);
	model->usual_seconds = ONE_OF(random, 1e-3, 600, MAX_SECONDS);
	random_statistic.own = ONE_OF(random, 0, 1e-200, 1, -MAX_STATISTIC_WEIGHT);
	random_statistic.spread = ONE_OF(random, MIN_STATISTIC_SPREAD, 1, MAX_STATISTIC_SPREAD);
	table->match.mode = pg_prng_bool(random) ? "mode" : NULL;
	table->match.seconds = ONE_OF(random, 0, 1e-300, 600, MAX_SECONDS);
	table->match.importance = ONE_OF(random, 0, 1e-300, 1, 1, MAX_IMPORTANCE);
	for (int i = 0; i < table->match.count; i++)
	{
		set_rating(table, i, ONE_OF(random, -MAX_SKILL, 0, 25, MAX_SKILL),
				   ONE_OF(random, 0, 1e-200, 1e-9, 1, MAX_SKILL));
		table->seats[i].participation = ONE_OF(random, 0, 1e-300, 1e-8, 1, 1, 1);
		random_values[i] = (float) ONE_OF(random, NAN, 0, 1, -3e38, 3e38);
	}
}

static void
no_input_in_range_gives_a_nan(void **state)
{
	pg_prng_state random;

	pg_prng_seed(&random, 4);
	for (int round = 0; round < 20000; round++, test_host_reset())
	{
		Table *table = random_table(&random, default_model(round % MODEL_COUNT));
		double total = 0;

		push_to_extremes(&random, table);
		play(play(table));
		for (int i = 0; i < table->match.count; i++)
			if (!(fabs(table->ratings[i].mu) <= MAX_SKILL && table->ratings[i].sigma >= 0))
				fail_msg("round %d gives %g and %g", round, table->ratings[i].mu,
						 table->ratings[i].sigma);
		for (int t = 0; t < table->match.teams; t++)
			total += table->chances[t];
		assert_near(total, 1, 1e-12);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		table_test(a_vast_upset_stays_exact),
		table_test(a_foregone_win_only_adds_tau),
		table_test(a_hundred_places),
		table_test(tied_equals_stay_equal),
		table_test(an_impossible_draw_is_the_limit),
		table_test(a_win_never_lowers_the_rating_shown),
		table_test(a_better_place_never_shows_less),
		table_test(a_match_moves_ratings_by_its_importance),
		table_test(a_crowd_does_not_collapse_sigma),
		table_test(glicko2_survives_coin_flips_and_races),
		table_test(elo_moves_29_points_for_an_upset),
		table_test(elo_takes_k_by_band_and_any_scale),
		table_test(placement_moves_a_newcomer_faster),
		table_test(a_home_win_is_expected_and_worth_less),
		table_test(a_wide_margin_counts_for_more),
		table_test(absence_widens_sigma_up_to_a_newcomers),
		table_test(a_spectator_is_not_rated_and_tilts_no_forecast),
		table_test(a_leaver_never_shows_in_the_forecast),
		table_test(a_team_that_never_played_is_no_yardstick),
		table_test(the_order_of_teams_and_players_never_matters),
		table_test(no_input_in_range_gives_a_nan),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
