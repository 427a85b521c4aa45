/*
 * estimator.c
 *		A novice model's features, its training, and its stored form.
 */
#include "unit.h"

#include "core/novice/score.h"
#include "core/novice/trainer.h"
#include "port/pg_crc32c.h"

#define PLAYERS 400
#define MATCHES 1600
#define CUT 1200

static const char *statistic_names[] = {"deaths", "kills"};
static const char *mode_names[] = {"casual", "ranked"};
static const char *character_names[] = {"mage", "tank"};
static const GameLayout layout = {{2, statistic_names}, {2, mode_names}, {2, character_names}, 3};

static Model model;
static pg_prng_state random_state;

static int
set_up(void **state)
{
	test_host_reset();
	pg_prng_seed(&random_state, 1);
	model = default_model(0);
	return 0;
}

/*
 * Features
 */

/* Two against two. The first player has one snapshot, and the second has sent nothing. */
static const float *
describe_example(int seat)
{
	const Seat seats[] = {{1, 0, 1}, {1, 1, 1}, {1, 2, 2}, {1, 3, 2}};
	const MatchResult result = {4,
								seats,
								2,
								(int32[]){1, 2},
								.mode = "ranked",
								.statistic_count = 2,
								.statistic_names = (const char *[]){"unseen", "kills"},
								.statistics = (float[]){7, 10, NAN, NAN, 7, 2, 7, 4}};
	const Entrance entrances[] = {{25, 8, 0, NEVER, "tank"},
								  {25, 8, 0, NEVER, "unseen"},
								  {25, 8, 0, NEVER, "mage"},
								  {25, 8, 0, NEVER, "tank"}};
	float *games[4] = {0};

	games[seat] = host_array(test_host, float, game_size(&layout));
	describe_games(&layout,
				   &(PlayedMatch){&model, &result, entrances,
								  (Snapshots){1, (int32[]){1}, (float[]){60}, (float[]){7, 5}}},
				   games);
	return games[seat];
}

/* The player's own, the allies' and the enemies' kills, so many snapshots from the end. */
static const float *
kills_in(const float *game, int from_end)
{
	return game + game_size(&layout) - (layout.slices - from_end - 1) * snapshot_size(&layout) - 3;
}

static void
teammates_and_opponents_are_derived(void **state)
{
	const float *first = kills_in(describe_example(0), 0);
	const float *second = kills_in(describe_example(1), 0);
	const float *third = kills_in(describe_example(2), 0);

	assert_true(first[0] == 10 && isnan(first[1]) && first[2] == 3);
	assert_true(isnan(second[0]) && second[1] == 10 && second[2] == 3);
	assert_true(third[0] == 2 && third[1] == 4 && third[2] == 10);
	for (int side = 1; side <= 3; side++)
		assert_true(isnan(first[-side])); /* deaths, which the match does not have */
}

static void
a_short_game_is_padded(void **state)
{
	const float *game = describe_example(0);

	assert_true(kills_in(game, 1)[0] == 5 && isnan(kills_in(game, 1)[2]));
	assert_true(isnan(kills_in(game, 2)[0]));
}

static void
the_lineup_has_a_row_for_unseen_characters(void **state)
{
	const float expected[] = {0, 0, 1, 1, 0, 0, 0, 0.5F, 0.5F};

	assert_memory_equal(describe_example(0) + summary_size(&layout), expected, sizeof(expected));
}

/*
 * Training
 */

/* Duels among players who come and go. Kills tell of skill; from the cut on, flip inverts all. */
static Cohort *
made_up_cohort(bool flip)
{
	Cohort *cohort = cohort_create(test_host, &model, &layout, 8, PLAYERS, PLAYERS, 7 * PLAYERS);
	Rating *ratings = host_array(test_host, Rating, PLAYERS);

	pg_prng_seed(&random_state, 2);
	for (int player = 0; player < PLAYERS; player++)
		ratings[player] = new_rating(&model);
	for (int m = 0; m < MATCHES; m++)
	{
		Seat seats[2];
		Entrance entrances[2];
		float forms[2];

		for (int i = 0; i < 2; i++)
		{
			int player = m / 10 * 2 + 2 * (int) (pg_prng_uint32(&random_state) % 8) + i;

			seats[i] = (Seat){1, player, (int16) (i + 1)};
			entrances[i] = (Entrance){ratings[player].mu, ratings[player].sigma,
									  ratings[player].games, NEVER, character_names[i]};
			forms[i] = (float) (player * 37 % 23 + 8 * pg_prng_double(&random_state));
			forms[i] *= flip && m >= CUT ? -1 : 1;
			if (ratings[player].games == 0)
				cohort_enroll(cohort, player, 8, 0);
		}

		MatchResult result = {2,
							  seats,
							  2,
							  (int32[]){forms[0]<forms[1], forms[0]> forms[1]},
							  NEVER,
							  1,
							  .statistic_count = 1,
							  .statistic_names = &statistic_names[1],
							  .statistics = forms};

		cohort_add_match(cohort, &(PlayedMatch){&model, &result, entrances}, m, ratings);
	}
	return cohort;
}

static Estimator *
untrained(Form form, Architecture architecture)
{
	EstimatorDesign design = complete_design(
		(EstimatorDesign){form, "trueskill", 8, 8, 2, layout,
						  (NetworkShape){architecture, .bins = 6, .embedding = 2, .width = 8,
										 .layers = 2, .heads = 2, .feed_forward = 16}});

	assert_true(design_is_valid(&design));
	return estimator_create(test_host, &design);
}

static Estimator *
trained(const Cohort *cohort, Form form, Architecture architecture, int seed)
{
	Estimator *estimator = untrained(form, architecture);
	int steps;

	assert_int_equal(train_estimator(cohort, CUT, &(TrainingPlan){seed, 100, 300, 16, 0.005, 0.1},
									 estimator, &steps),
					 CORE_OK);
	assert_true(steps > 0);
	return estimator;
}

static Score
held_out_score(const Cohort *cohort, const Estimator *estimator)
{
	Score scores[8];

	assert_int_equal(score_estimator(cohort, estimator, CUT, 8, scores), CORE_OK);
	return scores[0];
}

static void
each_form_learns_its_target(void **state)
{
	Cohort *cohort = made_up_cohort(false);
	Score pooled = held_out_score(cohort, trained(cohort, FORM_POOLED, ARCHITECTURE_LINEAR, 0));
	Estimator *estimator = trained(cohort, FORM_PUBLISHED, ARCHITECTURE_MMR_NET_END, 0);
	Score published = held_out_score(cohort, estimator);

	estimator->label[1] = 0; /* now it always predicts the mean label */

	Score guessing = held_out_score(cohort, estimator);

	assert_true(beats_ladder(&pooled));
	assert_true(published.squared_error[SOURCE_ESTIMATE] <
				guessing.squared_error[SOURCE_ESTIMATE] / 2);
	assert_true(total_gain(&published) > 0);
}

static void
an_untrained_pooled_model_is_the_ladder(void **state)
{
	Score score =
		held_out_score(made_up_cohort(false), untrained(FORM_POOLED, ARCHITECTURE_MMR_NET));

	assert_true(score.contests > 100);
	assert_near(total_gain(&score), 0, 1e-9);
	assert_false(beats_ladder(&score));
}

static char *
bytes_of(const Estimator *estimator, size_t *size)
{
	char *bytes = test_host->allocate(test_host, *size = estimator_write(estimator, NULL));

	estimator_write(estimator, bytes);
	return bytes;
}

static void
training_depends_on_the_seed_and_not_on_the_future(void **state)
{
	Cohort *cohort = made_up_cohort(false);
	Cohort *other_future = made_up_cohort(true);

	for (int form = 0; form < FORMS; form++)
	{
		size_t size;
		char *bytes = bytes_of(trained(cohort, form, ARCHITECTURE_MLP, 0), &size);

		assert_memory_equal(
			bytes, bytes_of(trained(other_future, form, ARCHITECTURE_MLP, 0), &size), size);
		assert_memory_not_equal(bytes, bytes_of(trained(cohort, form, ARCHITECTURE_MLP, 1), &size),
								size);
	}
}

static void
training_can_be_stopped(void **state)
{
	Cohort *cohort = made_up_cohort(false);
	int steps;

	for (int polls = 0; polls < 3000; polls += 250)
	{
		test_host_stop_after(polls);
		assert_int_equal(train_estimator(cohort, CUT, &(TrainingPlan){0, 100, 1000, 16, 0.01, 0},
										 untrained(FORM_POOLED, ARCHITECTURE_MMR_NET), &steps),
						 CORE_STOPPED);
	}
}

static void
the_estimate_tapers_into_the_rating(void **state)
{
	Estimator *estimator = untrained(FORM_POOLED, ARCHITECTURE_LINEAR);

	assert_near(tapered_skill(estimator, 30, 20, 6), 30, 0);
	assert_near(tapered_skill(estimator, 30, 20, 7), 25, 0);
	assert_near(tapered_skill(estimator, 30, 20, 8), 20, 0);
	assert_near(tapered_skill(estimator, NAN, 20, 1), 20, 0);
	assert_near(tapered_skill(estimator, 1e30, 20, 1), 20, 0);
}

/*
 * Bytes
 */

static void
bytes_give_back_the_same_estimator(void **state)
{
	Cohort *cohort = made_up_cohort(false);
	Estimator *estimator = trained(cohort, FORM_POOLED, ARCHITECTURE_MMR_NET, 0);
	const char *fault;
	size_t size;
	char *bytes = bytes_of(estimator, &size);
	Estimator *copy = estimator_read(test_host, bytes, size, &fault);

	assert_non_null(copy);
	assert_string_equal(copy->design.layout.characters.names[1], "tank");
	assert_memory_equal(predict_samples(cohort, estimator, 0), predict_samples(cohort, copy, 0),
						cohort->sample_count * sizeof(double));
}

static void
damage_is_refused(void **state)
{
	const char *fault;
	size_t size;
	char *bytes = bytes_of(untrained(FORM_PUBLISHED, ARCHITECTURE_LINEAR), &size);

	for (size_t i = 0; i < size; i++)
	{
		assert_null(estimator_read(test_host, bytes, i, &fault));
		bytes[i] ^= 1;
		assert_null(estimator_read(test_host, bytes, size, &fault));
		bytes[i] ^= 1;
	}
	assert_non_null(estimator_read(test_host, bytes, size, &fault));
}

/* The sanitizers judge this too: whatever is accepted must be safe to predict with. */
static void
a_right_checksum_is_not_enough(void **state)
{
	int refused = 0;

	for (int trial = 0; trial < 2000; trial++)
	{
		const char *fault;
		size_t size;
		char *bytes = bytes_of(untrained(trial % FORMS, trial / FORMS % ARCHITECTURES), &size);
		pg_crc32c crc;

		bytes[pg_prng_uint64_range(&random_state, 8, 150)] ^= (char) (1 << trial % 7);
		INIT_CRC32C(crc);
		COMP_CRC32C(crc, bytes + 8, size - 8);
		FIN_CRC32C(crc);
		for (int i = 0; i < 4; i++)
			bytes[4 + i] = (char) (crc >> 8 * i);

		Estimator *estimator = estimator_read(test_host, bytes, size, &fault);

		refused += estimator == NULL;
		if (estimator != NULL)
		{
			float *game = host_array(test_host, float, game_size(&estimator->design.layout));
			NetworkInput input =
				encode_novice(estimator, &model, &(Novice){game, game, 25, 8, 1},
							  test_host->allocate(test_host, input_bytes(estimator)));
			float output;

			network_forward(pass_create(test_host, estimator->network, 1, false), &input, 1,
							&output);
		}
		test_host_reset();
	}
	assert_in_range(refused, 500, 1900);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(teammates_and_opponents_are_derived, set_up),
		cmocka_unit_test_setup(a_short_game_is_padded, set_up),
		cmocka_unit_test_setup(the_lineup_has_a_row_for_unseen_characters, set_up),
		cmocka_unit_test_setup(each_form_learns_its_target, set_up),
		cmocka_unit_test_setup(an_untrained_pooled_model_is_the_ladder, set_up),
		cmocka_unit_test_setup(training_depends_on_the_seed_and_not_on_the_future, set_up),
		cmocka_unit_test_setup(training_can_be_stopped, set_up),
		cmocka_unit_test_setup(the_estimate_tapers_into_the_rating, set_up),
		cmocka_unit_test_setup(bytes_give_back_the_same_estimator, set_up),
		cmocka_unit_test_setup(damage_is_refused, set_up),
		cmocka_unit_test_setup(a_right_checksum_is_not_enough, set_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
