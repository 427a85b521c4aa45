/*
 * tuner.c
 *		The tuner by itself: its start, its stored state, its modes, and odd traffic.
 */
#include "unit.h"

#include "scenarios.h"

#define for_each_tuned(policy) for (int policy = POLICY_TRUEMATCH; policy <= POLICY_PRICE; policy++)

/* One region, at a steady rate. */
static Scenario
steady(int teams, double rate, double hours)
{
	Scenario scenario = plain_day("", teams, 1, rate);

	scenario.traffic.origins.count = 0;
	scenario.traffic.swing = 1;
	scenario.warm_up_hours = 0;
	scenario.hours = hours;
	return scenario;
}

static Tuner *
trained(const Scenario *scenario, PolicyKind policy)
{
	Simulation simulation = plan_day(scenario, policy, 1);
	Summary summary;

	simulation.cuts_off = true;
	assert_int_equal(simulate(test_host, &simulation, &summary), CORE_OK);
	return simulation.tuner;
}

static TunerSettings
settings_of(const Scenario *scenario, PolicyKind policy, TuningMode mode)
{
	return (TunerSettings){&scenario->match, policy, mode, scenario->timeout, scenario->beta};
}

/* A new tuner with the stored state of another, read from bytes that are not aligned. */
static Tuner *
reloaded(Tuner *tuner, TunerSettings settings)
{
	Tuner *copy = tuner_create(test_host, &settings);

	for (int part = 0; part < TUNER_PARTS; part++)
	{
		size_t size;
		const void *bytes = tuner_save(tuner, part, &size);
		char *odd = host_array(test_host, char, size + 1);

		assert_true(tuner_load(copy, part, memcpy(odd + 1, bytes, size), size));
		test_host->release(test_host, odd);
	}
	return copy;
}

static double
total_rate(Tuner *tuner)
{
	PopulationCell *cells;
	double rate = 0;

	for (int i = tuner_population(tuner, &cells) - 1; i >= 0; i--)
		rate += cells[i].rate;
	return rate;
}

static Outlook
predicted(Tuner *tuner, const TunerSettings *settings)
{
	Prediction prediction;

	assert_int_equal(tuner_predict(tuner, settings, &prediction), CORE_OK);
	return prediction.overall;
}

/* A pass over two tickets, who are new if they have not waited. Returns whether they match. */
static bool
pair_matches(Tuner *tuner, const Scenario *scenario, double now, double wait, double gap)
{
	double skills[] = {0, gap};
	Ticket tickets[2];
	Pool pool = {tickets, 2, .beta = scenario->beta};
	PassPlan plan;
	MatchList matches;

	for (int i = 0; i < 2; i++)
	{
		tickets[i] =
			(Ticket){.id = i, .wait = wait, .size = 1, .skills = &skills[i], .home = NO_REGION};
		if (wait == 0)
			tuner_note_arrival(tuner, now, &pool, &tickets[i]);
	}
	assert_int_equal(tuner_begin_pass(tuner, now, &pool, &plan), CORE_OK);
	assert_int_equal(find_matches(test_host, &scenario->match, plan.policy, &pool, &matches),
					 CORE_OK);
	tuner_note_matches(tuner, &pool, &matches);
	return matches.count == 1;
}

static void
first_two_match_at_once(void **state)
{
	Scenario scenario = steady(2, 1, 1);

	for_each_tuned(policy)
	{
		TunerSettings settings = settings_of(&scenario, policy, TUNING_LIVE);

		assert_true(pair_matches(tuner_create(test_host, &settings), &scenario, 1e9, 0, 100));
	}
}

static void
a_poor_match_waits_but_not_until_expiry(void **state)
{
	Scenario scenario = steady(2, 1, 0.25);

	for_each_tuned(policy)
	{
		Tuner *tuner = trained(&scenario, policy);

		assert_true(pair_matches(tuner, &scenario, 901, 0, 0.01));
		assert_false(pair_matches(tuner, &scenario, 902, 0, 3));
		assert_true(pair_matches(tuner, &scenario, 903, 0.9 * scenario.timeout, 3));
	}
}

/* At rate r and density f, prices solve r f 2 v^2 / (w s) = 1, where s is the slope of points. */
static void
prices_solve_bellmans_equation(void **state)
{
	Scenario scenario = steady(2, 5, 0.5);
	Tuner *tuner = trained(&scenario, POLICY_PRICE);
	double slope = 100 / sqrt(2 * M_PI) / (sqrt(2) * scenario.beta);
	double exact = sqrt(2 * slope / (2 * 5 / sqrt(2 * M_PI)));

	assert_near(tuner_price(tuner, NO_REGION, SKILL_BUCKETS / 2), exact, 0.15 * exact);
	assert_true(tuner_price(tuner, NO_REGION, 4) > 2 * exact);
	assert_true(isnan(tuner_gap(tuner, NO_REGION, NO_REGION)));
}

static void
gaps_are_narrower_between_regions(void **state)
{
	Scenario scenario = standard_day(FREE_FOR_ALL);

	scenario.warm_up_hours = 0;
	scenario.hours = 0.5;

	Tuner *tuner = trained(&scenario, POLICY_TRUEMATCH);

	for (int a = 0; a < 4; a++)
		for (int b = 0; b < 4; b++)
		{
			assert_true(tuner_gap(tuner, a, b) == tuner_gap(tuner, b, a));
			assert_true(tuner_gap(tuner, a, b) <= tuner_gap(tuner, a, a));
		}
	assert_true(tuner_gap(tuner, 3, 3) > tuner_gap(tuner, 0, 0));
}

static void
a_change_of_traffic_is_seen_within_a_minute(void **state)
{
	for (int rise = 0; rise < 2; rise++)
	{
		Scenario scenario = steady(6, rise ? 0.3 : 3, 0.5);
		double before = tuner_price(trained(&scenario, POLICY_PRICE), NO_REGION, SKILL_BUCKETS / 2);

		scenario.traffic.surges = LIST(Surge, {0.5, 1, rise ? 10 : 0.1});
		scenario.hours += 1 / 60.0;

		Tuner *tuner = trained(&scenario, POLICY_PRICE);
		double after = tuner_price(tuner, NO_REGION, SKILL_BUCKETS / 2);

		assert_true(rise ? total_rate(tuner) > 1.5 : total_rate(tuner) < 1);
		assert_true(rise ? after < 0.6 * before : after > 1.6 * before);
	}
}

static void
reloading_at_every_pass_changes_nothing(void **state)
{
	Scenario scenario = steady(2, 1, 0.1);

	for_each_tuned(policy)
	{
		TunerSettings settings = settings_of(&scenario, policy, TUNING_LIVE);
		Tuner *kept = trained(&scenario, policy);
		Tuner *stored = reloaded(kept, settings);
		int memory_writes = 0;

		for (int pass = 0; pass < 200; pass++)
		{
			double now = 360 + 2 * pass, gap = pass % 7 * 0.1;

			assert_int_equal(pair_matches(kept, &scenario, now, 0, gap),
							 pair_matches(stored, &scenario, now, 0, gap));
			memory_writes += tuner_changed(stored, TUNER_MEMORY);
			stored = reloaded(stored, settings);
		}
		assert_in_range(memory_writes, 1, 50);
		for (int part = 0; part < TUNER_PARTS; part++)
		{
			size_t size, other;
			const void *bytes = tuner_save(kept, part, &size);

			assert_memory_equal(bytes, tuner_save(stored, part, &other), size);
		}
	}
}

static void
damaged_state_is_refused(void **state)
{
	Scenario scenario = steady(2, 1, 0.1);
	Tuner *tuner = trained(&scenario, POLICY_PRICE);
	Ticket ticket = {.size = 1, .skills = &(double){0}, .home = NO_REGION};
	Promise promise, stored;

	for (int part = 0; part < TUNER_PARTS; part++)
	{
		size_t size;
		const void *saved = tuner_save(tuner, part, &size);
		char *bytes = memcpy(host_array(test_host, char, size), saved, size);

		for (size_t at = 0; at < size; at += 3)
		{
			bytes[at] ^= 0x40;
			assert_false(tuner_load(tuner, part, bytes, size));
			bytes[at] ^= 0x40;
			assert_false(tuner_load(tuner, part, bytes, at));
		}
		assert_false(tuner_load(tuner, (part + 1) % TUNER_PARTS, bytes, size));
		assert_int_equal(forecast_promise(bytes, size, &ticket, &stored), part == TUNER_FORECAST);
	}
	assert_true(tuner_promise(tuner, &ticket, &promise));
	assert_true(promise.wait == stored.wait && promise.wait_p90 > promise.wait);
	ticket.home = 5;
	assert_false(tuner_promise(tuner, &ticket, &promise));
}

/* Whatever the fuzzer writes behind a right checksum, the sanitizers must find nothing amiss. */
static void
forged_state_does_no_harm(void **state)
{
	static const uint64 odd[] = {PG_UINT64_MAX, UINT64CONST(0x7f7f7f7f7f7f7f7f),
								 UINT64CONST(0xfefefefefefefefe), 0};
	Scenario scenario = steady(2, 1, 0.1);
	int refused = 0;

	for_each_tuned(policy)
	{
		Tuner *sound = trained(&scenario, policy);
		TunerSettings settings = settings_of(&scenario, policy, TUNING_LIVE);

		for (int trial = 0; trial < 800; trial++)
		{
			Tuner *forger = reloaded(sound, settings), *tuner = reloaded(sound, settings);
			int part = trial % TUNER_PARTS, word = trial / TUNER_PARTS;
			size_t size;
			uint64 *words = unconstify(void *, tuner_save(forger, part, &size));
			RoundReport report;

			/* Every word near the head, and ever fewer beyond. */
			words[2 + (word / 4 + word * word * word / 4000) % (size / sizeof(uint64) - 2)] =
				odd[word % 4];
			refused += !tuner_load(tuner, part, tuner_save(forger, part, &size), size);
			pair_matches(tuner, &scenario, 361, 0, 3);
			assert_int_equal(tuner_round(tuner, 362, &report), CORE_OK);
			tuner_free(forger);
			tuner_free(tuner);
		}
	}
	assert_in_range(refused, 1, 800);
}

static void
shadow_solves_but_lets_the_rules_decide(void **state)
{
	Scenario scenario = steady(2, 1, 0.25);
	Tuner *tuner = reloaded(trained(&scenario, POLICY_PRICE),
							settings_of(&scenario, POLICY_PRICE, TUNING_SHADOW));
	RoundReport report;

	assert_true(pair_matches(tuner, &scenario, 901, 0, 3));
	assert_int_equal(tuner_round(tuner, 902, &report), CORE_OK);
	assert_true(tuner_rules(tuner).solved_at == 902);
	assert_true(report.predicted.cost < 0.7 * predicted(tuner, NULL).cost);
}

static void
frozen_rules_stay_until_others_are_adopted(void **state)
{
	Scenario busy = steady(2, 3, 0.25), quiet = steady(2, 0.1, 0.25);
	Tuner *tuner =
		reloaded(trained(&busy, POLICY_PRICE), settings_of(&busy, POLICY_PRICE, TUNING_FROZEN));
	Tuner *other = trained(&quiet, POLICY_PRICE);
	double price = tuner_price(tuner, NO_REGION, 10);
	RoundReport report;
	size_t size;

	assert_false(pair_matches(tuner, &busy, 9000, 0, 1));
	assert_int_equal(tuner_round(tuner, 9001, &report), CORE_OK);
	assert_false(tuner_changed(tuner, TUNER_RULES));
	assert_true(tuner_price(tuner, NO_REGION, 10) == price);

	const void *rules = tuner_save(other, TUNER_RULES, &size);

	assert_int_equal(tuner_adopt(tuner, 9002, rules, size), CORE_OK);
	assert_true(tuner_changed(tuner, TUNER_RULES));
	assert_true(tuner_price(tuner, NO_REGION, 10) == tuner_price(other, NO_REGION, 10));
}

static void
the_grid_finds_any_scale_despite_an_outlier(void **state)
{
	static const double scales[][2] = {{1500, 300}, {-1e6, 2}, {0, 1e5}, {1e8, 1}};

	for (int i = 0; i < (int) lengthof(scales); i++)
	{
		Scenario scenario = steady(2, 2, 0.5);
		Simulation simulation = plan_day(&scenario, POLICY_PRICE, 1);
		Summary summary;
		PopulationCell *cells;

		scenario.traffic.skill_mean = scales[i][0];
		scenario.traffic.skill_deviation = scales[i][1];
		pair_matches(simulation.tuner, &scenario, 0, 0, 1e9);
		simulate(test_host, &simulation, &summary);
		assert_int_equal(tuner_population(simulation.tuner, &cells), SKILL_BUCKETS);
		assert_near(cells[SKILL_BUCKETS / 2].skill_from, scales[i][0], 0.5 * scales[i][1]);
		assert_near(cells[0].skill_to - cells[0].skill_from, 0.25 * scales[i][1],
					0.1 * scales[i][1]);
	}
}

static void
many_outliers_do_not_stretch_the_grid(void **state)
{
	Scenario scenario = steady(2, 1, 1);
	TunerSettings settings = settings_of(&scenario, POLICY_PRICE, TUNING_LIVE);
	Tuner *tuner = tuner_create(test_host, &settings);
	PopulationCell *cells;

	for (int pass = 0; pass < 200; pass++)
		pair_matches(tuner, &scenario, pass, 0, pass % 12 == 11 ? 1e6 : 1);
	tuner_population(tuner, &cells);
	assert_true(cells[0].skill_to - cells[0].skill_from < 1);
}

static void
a_region_gets_its_own_shape(void **state)
{
	Scenario scenario = steady(2, 1, 1);
	double means[2] = {0};
	PopulationCell *cells;

	scenario.traffic.origins =
		LIST(Origin, {.share = 1, .latency = LIST(double, 0, 90), .skill_shift = -1},
			 {.share = 0.5, .latency = LIST(double, 90, 0), .skill_shift = 1});

	Tuner *tuner = trained(&scenario, POLICY_PRICE);

	for (int i = tuner_population(tuner, &cells) - 1; i >= 0; i--)
		means[cells[i].region] += cells[i].rate * (cells[i].skill_from + cells[i].skill_to) / 2;
	assert_near(means[0], -1, 0.2);
	assert_near(means[1], 0.5, 0.2);
}

static void
the_curve_trades_wait_for_predictability(void **state)
{
	Scenario scenario = steady(6, 1, 0.25);
	Tuner *tuner = trained(&scenario, POLICY_PRICE);

	for (int policy = POLICY_RULES; policy <= POLICY_PRICE; policy++)
	{
		TunerSettings settings = settings_of(&scenario, policy, TUNING_LIVE);
		TradeOff points[6];

		assert_int_equal(tuner_trade_off(tuner, &settings, points, lengthof(points)), CORE_OK);
		for (int i = 1; i < (int) lengthof(points); i++)
		{
			assert_true(points[i].outlook.wait > points[i - 1].outlook.wait);
			assert_true(points[i].outlook.metrics.predictability <
						points[i - 1].outlook.metrics.predictability);
		}
	}
}

/*
 * Under the weights derived from a rule, neither a wider nor a narrower one is predicted to be
 * better.
 */
static void
derived_weights_make_the_rule_best(void **state)
{
	Scenario scenario = steady(2, 1, 0.5);
	CurvePoint gap = {0, 0.3};

	scenario.match.skill_gap = (Curve){1, &gap};

	Tuner *tuner = trained(&scenario, POLICY_RULES);
	TunerSettings settings = settings_of(&scenario, POLICY_RULES, TUNING_LIVE);
	Weights weights;

	assert_int_equal(tuner_derive_weights(tuner, &settings, &weights), CORE_OK);
	assert_true(weights.latency == scenario.match.weights.latency);
	scenario.match.weights = weights;

	double cost = predicted(tuner, &settings).cost;

	gap.y = 0.2;
	assert_true(predicted(tuner, &settings).cost > cost);
	gap.y = 0.45;
	assert_true(predicted(tuner, &settings).cost > cost);
}

static void
assert_sound(Tuner *tuner, double timeout)
{
	Prediction prediction;

	assert_int_equal(tuner_predict(tuner, NULL, &prediction), CORE_OK);
	assert_true(isfinite(prediction.overall.cost));
	for (const CellOutlook *cell = prediction.cells; cell < prediction.cells + prediction.count;
		 cell++)
	{
		int region = cell->cell.region;

		assert_true(cell->outlook.wait > 0 && cell->outlook.wait <= timeout &&
					isfinite(cell->outlook.cost));
		assert_true(tuner_price(tuner, region, cell->cell.bucket) > 0 ||
					tuner_gap(tuner, region, region) > 0);
	}
}

#define PICK(random, ...)                                                                          \
	((double[]){__VA_ARGS__}[pg_prng_uint32(random) % lengthof(((double[]){__VA_ARGS__}))])

static void
no_population_gives_nan_or_a_closed_rule(void **state)
{
	pg_prng_state random;

	pg_prng_seed(&random, 7);
	for (int trial = 0; trial < 120; trial++)
	{
		Scenario scenario =
			steady((int) PICK(&random, 1, 2, 2, 5, 100), PICK(&random, 0, 0.01, 1), 0.05);
		CurvePoint limit[] = {{0, 0}, {PICK(&random, 0, 60), PICK(&random, 0, 100, INFINITY)}};
		RoundReport report;

		scenario.traffic.origins = ring_of_regions((int) PICK(&random, 0, 1, 2, 9));
		scenario.traffic.skill_deviation = PICK(&random, 0, 1, 1e8);
		scenario.match.team_size = (int) PICK(&random, 1, 1, 10);
		scenario.match.weights =
			(Weights){PICK(&random, 0, 2, MAX_WEIGHT), PICK(&random, 0, 2, MAX_WEIGHT),
					  PICK(&random, 0, 1, MAX_WEIGHT), PICK(&random, 0, MAX_WEIGHT)};
		scenario.match.skill_gap = (Curve){(int) PICK(&random, 0, 1, 2), limit};
		scenario.match.max_latency = (Curve){(int) PICK(&random, 0, 1, 2), limit};
		scenario.timeout = PICK(&random, 0.001, 30, MAX_SECONDS);
		scenario.beta = PICK(&random, 1e-6, 0.5, MAX_SKILL);

		Tuner *tuner = trained(&scenario, trial % 2 ? POLICY_PRICE : POLICY_TRUEMATCH);

		assert_int_equal(tuner_round(tuner, PICK(&random, -1e6, 200, 1e9), &report), CORE_OK);
		assert_true(isfinite(report.predicted.cost) && isfinite(report.actual.cost));
		assert_sound(tuner, scenario.timeout);
		test_host_reset();
	}
}

static void
a_round_can_be_stopped(void **state)
{
	Scenario scenario = steady(2, 1, 0.05);

	for_each_tuned(policy)
	{
		Tuner *tuner = trained(&scenario, policy);
		RoundReport report;

		test_host_stop_after(0);
		assert_int_equal(tuner_round(tuner, 200, &report), CORE_STOPPED);
		test_host_reset();
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(first_two_match_at_once),
		cmocka_unit_test(a_poor_match_waits_but_not_until_expiry),
		cmocka_unit_test(prices_solve_bellmans_equation),
		cmocka_unit_test(gaps_are_narrower_between_regions),
		cmocka_unit_test(a_change_of_traffic_is_seen_within_a_minute),
		cmocka_unit_test(reloading_at_every_pass_changes_nothing),
		cmocka_unit_test(damaged_state_is_refused),
		cmocka_unit_test(forged_state_does_no_harm),
		cmocka_unit_test(shadow_solves_but_lets_the_rules_decide),
		cmocka_unit_test(frozen_rules_stay_until_others_are_adopted),
		cmocka_unit_test(the_grid_finds_any_scale_despite_an_outlier),
		cmocka_unit_test(many_outliers_do_not_stretch_the_grid),
		cmocka_unit_test(a_region_gets_its_own_shape),
		cmocka_unit_test(the_curve_trades_wait_for_predictability),
		cmocka_unit_test(derived_weights_make_the_rule_best),
		cmocka_unit_test(no_population_gives_nan_or_a_closed_rule),
		cmocka_unit_test(a_round_can_be_stopped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
