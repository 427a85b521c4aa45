/*
 * rating_fit.c
 *		Histories in memory, and fitting to simulated games whose truth is known.
 */
#include "ratings.h"

#include "core/rating/fit.h"
#include "core/rating/trueskill2.h"

#define PLAYERS 40

/* A 2v2 game. Skills have a deviation of 1, and a performance strays by 1. */
typedef struct Game
{
	double skill_weight; /* 0 makes it a game of luck */
	double home_advantage;
	double party_advantage;
} Game;

static const FitOptions usual_options = {0.1};

static History *
simulate(Game game, int matches)
{
	static const char *const names[] = {"noise", "errors", "won", "constant"};
	History *history = history_create(test_host);
	double skills[PLAYERS];
	pg_prng_state random;

	pg_prng_seed(&random, 6);
	for (int p = 0; p < PLAYERS; p++)
		skills[p] = game.skill_weight * normal_draw(&random);
	for (int m = 0; m < matches; m++)
	{
		int host = pg_prng_bool(&random);
		int party = (int) pg_prng_uint64_range(&random, 0, 3);
		Seat seats[4];
		float values[4][4];
		double lead = 0;

		for (int i = 0; i < 4; i++)
		{
			int player = 4 * (int) pg_prng_uint64_range(&random, 0, PLAYERS / 4 - 1) + i;
			int team = i != 0 && i != 1 + m % 3;
			double performance = skills[player] + normal_draw(&random) +
								 game.home_advantage * (team == host) +
								 game.party_advantage * (team == party);

			seats[i] = (Seat){1, player, (int16) (team + 1), team == party, team == host};
			lead += team == 0 ? performance : -performance;
			values[i][0] = (float) normal_draw(&random);
			values[i][1] = (float) (-20 * performance + 10 * normal_draw(&random));
			values[i][3] = 0.1F;
		}

		int32 ranks[] = {lead < 0, lead >= 0};

		for (int i = 0; i < 4; i++)
			values[i][2] = ranks[seats[i].team - 1] == 0;
		history_add_match(history, &(MatchResult){4, seats, 2, ranks, m * DAY, 1,
												  .statistic_count = 4, names, &values[0][0]});
	}
	return history;
}

static Fit
fit_named(const History *history, const char *name, const FitOptions *options)
{
	Model model = model_named(name);
	Fit fit;

	assert_int_equal(fit_model(test_host, history, &model, options, &fit), CORE_OK);
	return fit;
}

static void
rate_visited(void *model, int64 position, const MatchResult *match, Rating *ratings)
{
	rate_match(test_host, model, match, ratings, NULL);
}

static void
a_replay_gives_what_live_play_did(void **state)
{
	Table *table = new_table(model_named("trueskill2"), 50, 4);
	History *history = history_create(test_host);
	Rating *replayed = host_array(test_host, Rating, 200);
	Adjustment patch = {NAN, NAN, 0.25, 2};

	table->model.drift = 0.2;
	for (int m = 0; m < 300; m++)
	{
		table->match.mode = m % 3 == 0 ? NULL : m % 3 == 1 ? "a" : "b";
		table->match.played_at = m * DAY;
		table->ranks[m % 50] = m % 17;
		table->seats[m % 200].participation = 0.3;
		history_add_match(history, &play(table)->match);
		if (m != 100)
			continue;
		history_add_adjustment(history, ALL_PLAYERS, &patch);
		for (int i = 0; i < 200; i++)
			adjust_rating(&table->model, &patch, &table->ratings[i]);
	}
	assert_int_equal(
		history_replay(history, &table->model, 300, replayed, rate_visited, &table->model),
		CORE_OK);
	for (int i = 0; i < 200; i++)
		assert_memory_equal(&replayed[i], &table->ratings[i], offsetof(Rating, modes));
}

static void
a_row_takes_under_60_bytes(void **state)
{
	simulate((Game){1}, 50000);
	assert_true(test_host_usage.peak_bytes < (size_t) 60 * 4 * 50000);
}

static void
every_model_learns_a_home_advantage(void **state)
{
	History *history = simulate((Game){1, 0.5}, 1500);

	for (int kind = 0; kind < MODEL_COUNT; kind++)
	{
		Fit fit = fit_named(history, model_names[kind], &usual_options);

		assert_int_equal(fit.fitted_matches + fit.after.matches, 1500);
		assert_true(fit.after.log_loss < fit.before.log_loss - 0.02);
		assert_near(fit.model.home_advantage / model_beta(&fit.model), 0.55, 0.25);
	}
}

static void
trueskill2_finds_the_party_and_the_statistic_that_matters(void **state)
{
	History *history = simulate((Game){1, 0, 0.6}, 1500);
	Fit fit = fit_named(history, "trueskill2", &usual_options);
	const StatisticModel *statistics = fit.model.statistics.items;

	assert_near(*(const double *) fit.model.party_offsets.items / fit.model.beta, 0.6, 0.2);
	assert_int_equal(fit.model.statistics.count, 3);
	assert_string_equal(statistics[1].name, "errors");
	assert_true(statistics[1].own < -2 * fabs(statistics[2].own));
}

static void
luck_cannot_be_forecast_even_with_the_winner_in_a_statistic(void **state)
{
	History *history = simulate((Game){0}, 1500);

	for (int kind = 0; kind < MODEL_COUNT; kind++)
		assert_near(fit_named(history, model_names[kind], &(FitOptions){0.5}).after.log_loss, M_LN2,
					0.008);
}

static void
substitutes_are_told_from_a_short_team(void **state)
{
	for (int shared = 0; shared < 2; shared++)
	{
		Table *table = new_table(model_named("trueskill"), 2, 3);
		History *history = history_create(test_host);

		table->match.count = 5;
		table->seats[0].participation = table->seats[1].participation = shared ? 0.5 : 1;
		for (int m = 0; m < 60; m++)
		{
			table->ranks[0] = 1 + m % 3;
			history_add_match(history, &table->match);
		}
		assert_int_equal(fit_named(history, "trueskill", &usual_options).model.substitutes, shared);
	}
}

static void
held_out_matches_have_no_say(void **state)
{
	Fit shorter = fit_named(simulate((Game){1}, 500), "trueskill", &(FitOptions){0.2});
	Fit longer = fit_named(simulate((Game){1}, 800), "trueskill", &(FitOptions){0.5});

	assert_near(shorter.model.beta, longer.model.beta, 0);
	assert_near(shorter.model.tau, longer.model.tau, 0);
}

static void
fixed_settings_stay(void **state)
{
	FitOptions options = {0.1, {3, (const char *[]){"beta", "statistics", "draw_probability"}}};
	Fit fit = fit_named(simulate((Game){1}, 300), "trueskill2", &options);

	assert_near(fit.model.beta, 25. / 6, 0);
	assert_near(fit.model.draw_probability, 0.1, 0);
	assert_int_equal(fit.model.statistics.count, 0);
	assert_true(fit.model.tau != 25. / 300);
}

static void
a_fit_stops_at_once_when_asked(void **state)
{
	Model model = model_named("trueskill2");
	Fit fit;

	for (int64 polls = 10; polls < 20000; polls *= 4)
	{
		History *history = simulate((Game){1}, 300);

		test_host_stop_after(polls);
		assert_int_equal(fit_model(test_host, history, &model, &usual_options, &fit), CORE_STOPPED);
		assert_true(test_host_usage.polls <= polls + 2);
		test_host_reset();
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		table_test(a_replay_gives_what_live_play_did),
		table_test(a_row_takes_under_60_bytes),
		table_test(every_model_learns_a_home_advantage),
		table_test(trueskill2_finds_the_party_and_the_statistic_that_matters),
		table_test(luck_cannot_be_forecast_even_with_the_winner_in_a_statistic),
		table_test(substitutes_are_told_from_a_short_team),
		table_test(held_out_matches_have_no_say),
		table_test(fixed_settings_stay),
		table_test(a_fit_stops_at_once_when_asked),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
