/*
 * simulator.c
 *		The simulator against queueing theory, and what the tuned policies achieve in it.
 */
#include "unit.h"

#include "scenarios.h"

static Scenario
short_day(int teams, double rate, double hours)
{
	Scenario scenario = plain_day("", teams, 1, rate);

	scenario.traffic.swing = 1;
	scenario.warm_up_hours = 0.5;
	scenario.hours = hours;
	return scenario;
}

static Period
finish(const Simulation *simulation)
{
	Summary summary;

	assert_int_equal(simulate(test_host, simulation, &summary), CORE_OK);
	assert_int_equal(summary.total.tickets,
					 summary.total.matched + summary.total.cancelled + summary.total.expired);
	test_host_reset();
	return summary.total;
}

typedef void Observer(void *context, const Outcome *outcome);

static Period
run(const Scenario *scenario, PolicyKind policy, Observer *observer, void *context)
{
	Simulation simulation = plan_day(scenario, policy, 1);

	simulation.on_outcome = observer;
	simulation.context = context;
	return finish(&simulation);
}

/*
 * With no rule, a match is every n arrivals, so the mean wait is (n - 1) / 2 of them and half a
 * pass.
 */
static void
waits_follow_theory(void **state)
{
	Scenario scenario = short_day(6, 0.25, 6);
	Period total = run(&scenario, POLICY_RULES, NULL, NULL);

	assert_near(total.players, 0.25 * 6 * HOUR, 250);
	assert_near(total.wait, 2.5 / 0.25 + 0.5, 0.5);
	assert_true(total.cost == run(&scenario, POLICY_RULES, NULL, NULL).cost);
}

static void
the_unmatched_cancel_or_expire(void **state)
{
	Scenario scenario = short_day(1000, 1, 1);

	scenario.timeout = 30;
	scenario.traffic.patience = 30;

	Period total = run(&scenario, POLICY_PRICE, NULL, NULL);

	assert_near((double) total.expired / total.tickets, exp(-1), 0.03);
	assert_near(total.wait, 30 * (1 - exp(-1)), 0.6);
	assert_near(total.cost, total.wait + 2 * 50, 1e-6);
	assert_near(total.wait_p90, 30, 1e-6);
}

static void
traffic_is_as_described(void **state)
{
	Scenario scenario = short_day(2, 1, 4);
	double count = 0, players = 0, second_hour = 0, moments[3] = {0};

	scenario.match.team_size = 2;
	scenario.traffic.origins = LIST(Origin, {.share = 2, .hourly = LIST(double, 1, 1, 1, 1)});
	scenario.traffic.surges = LIST(Surge, {1, 1, 0.5});
	scenario.traffic.party_sizes = LIST(double, 3, 1);
	scenario.traffic.skill_skew = -0.3;
	assert_null(traffic_fault(&scenario.traffic, &scenario.match));

	Source *source = traffic_source(test_host, &scenario.traffic, 1, 0);

	for (const Arrival *arrival; (arrival = source->next(source, 4 * HOUR)) != NULL; count++)
	{
		players += arrival->ticket.size;
		second_hour += floor(arrival->at / HOUR) == 1;
		for (int i = 0; i < 3; i++)
			moments[i] += pow(arrival->ticket.skills[0], i + 1);
	}
	assert_near(players, 2 * 3.5 * HOUR, 600);
	assert_near(players / count, 1.25, 0.01);
	assert_near(second_hour / count, 1 / 7.0, 0.01);
	assert_near(moments[0] / count, 0, 0.03);
	assert_near(moments[1] / count, 1, 0.04);
	assert_near(moments[2] / count, -0.95, 0.15);

	scenario.match.team_size = 1;
	assert_non_null(traffic_fault(&scenario.traffic, &scenario.match));
}

static void
players_queue_again(void **state)
{
	Scenario scenario = short_day(2, 0.25, 2);

	scenario.traffic.requeue = 0.75;
	scenario.traffic.match_seconds = 60;
	assert_near(run(&scenario, POLICY_PRICE, NULL, NULL).players, 2 * HOUR, 600);
}

static void
a_recording_replays_exactly(void **state)
{
	static Arrival recorded[4000];
	Scenario scenario = short_day(2, 0.5, 0.5);
	Period live = run(&scenario, POLICY_PRICE, NULL, NULL);
	Simulation simulation = plan_day(&scenario, POLICY_PRICE, 1);
	int count = 0;

	for (const Arrival *arrival;
		 (arrival = simulation.source->next(simulation.source, HOUR)) != NULL;)
		recorded[count++] = *arrival;
	simulation.source = recorded_source(test_host, recorded, count);
	assert_true(finish(&simulation).cost == live.cost);
}

static void
tuning_beats_hand_set_rules(void **state)
{
	Scenario scenario = short_day(6, 0.5, 1.5);
	double truematch = run(&scenario, POLICY_TRUEMATCH, NULL, NULL).cost;
	double price = run(&scenario, POLICY_PRICE, NULL, NULL).cost;

	assert_true(price < truematch);
	for (int step = 1; step <= 4; step++)
	{
		scenario.match.skill_gap = (Curve){1, &(CurvePoint){0, 0.5 * step}};
		assert_true(truematch < run(&scenario, POLICY_RULES, NULL, NULL).cost);
	}
}

/* The equation for prices knows nothing of teams, nor of points that level off within a bucket. */
static void
prices_learn_what_their_equation_leaves_out(void **state)
{
	Scenario doubles = short_day(2, 0.3, 3), far_apart = short_day(2, 0.3, 3);
	Scenario *scenarios[] = {&doubles, &far_apart};

	doubles.match.team_size = 2;
	doubles.match.weights.team_balance = 6;
	far_apart.traffic.skill_deviation = 70 * far_apart.beta;
	for (int i = 0; i < (int) lengthof(scenarios); i++)
	{
		scenarios[i]->warm_up_hours = 3;
		assert_true(run(scenarios[i], POLICY_PRICE, NULL, NULL).cost <
					run(scenarios[i], POLICY_TRUEMATCH, NULL, NULL).cost);
	}
}

static void
refuse_travel(void *context, const Outcome *outcome)
{
	assert_true(outcome->metrics.latency <= 60);
	assert_true(outcome->metrics.predictability <= 50 * erf(0.2));
}

static void
hand_set_rules_hold_and_prices_allow_for_them(void **state)
{
	Scenario scenario = short_day(2, 0.2, 2);

	scenario.match.skill_gap = (Curve){1, &(CurvePoint){0, 0.2}};
	scenario.match.max_latency = (Curve){1, &(CurvePoint){0, 60}};

	double by_rules = run(&scenario, POLICY_RULES, refuse_travel, NULL).cost;

	for (int policy = POLICY_TRUEMATCH; policy <= POLICY_PRICE; policy++)
		assert_true(run(&scenario, policy, refuse_travel, NULL).cost < 1.03 * by_rules);
}

typedef struct Promises
{
	double tickets, promised, waited, covered, cost;
} Promises;

static void
count_promise(Promises *sums, const Outcome *outcome)
{

	sums->tickets++;
	sums->promised += outcome->promise.wait;
	sums->waited += outcome->ticket->wait;
	sums->covered += outcome->ticket->wait <= outcome->promise.wait_p90;
	sums->cost += outcome->cost;
}

static void
count_by_kind(void *context, const Outcome *outcome)
{
	count_promise((Promises *) context + outcome->ticket->kind, outcome);
}

static void
promises_are_kept(void **state)
{
	Scenario scenario = short_day(4, 0.7, 3);

	for (int policy = POLICY_RULES; policy <= POLICY_PRICE; policy++)
	{
		Promises all = {0};

		scenario.match.skill_gap = (Curve){policy == POLICY_RULES, &(CurvePoint){0, 1}};
		run(&scenario, policy, count_by_kind, &all);
		assert_near(all.promised / all.waited, 1, 0.1);
		assert_near(all.covered / all.tickets, 0.9, 0.03);
	}
}

/*
 * A rare build is served nearly as well as in a queue of its own, and told how long it will wait.
 */
static void
a_split_population_is_tuned_by_kind(void **state)
{
	Scenario alone = short_day(2, 0.1, 3), mixed = short_day(2, 1, 3);

	mixed.traffic.kinds = LIST(double, 9, 1);
	for (int policy = POLICY_TRUEMATCH; policy <= POLICY_PRICE; policy++)
	{
		Promises kinds[2] = {0};

		run(&mixed, policy, count_by_kind, kinds);
		assert_near(kinds[1].cost / kinds[1].tickets / run(&alone, policy, NULL, NULL).cost, 1,
					0.1);
		assert_near(kinds[1].promised / kinds[1].waited, 1, 0.25);
	}
}

static void
add_win_rate(void *context, const Outcome *outcome)
{
	*(double *) context += outcome->ticket->skills[0] > 0 ? outcome->win_rate : -outcome->win_rate;
}

static void
the_weight_of_win_rate_evens_it_out(void **state)
{
	Scenario scenario = short_day(6, 1, 1.5);

	for (int policy = POLICY_TRUEMATCH; policy <= POLICY_PRICE; policy++)
	{
		double edges[2] = {0};

		for (int i = 0; i < 2; i++)
		{
			scenario.match.weights.win_rate = 20 * i;
			run(&scenario, policy, add_win_rate, &edges[i]);
		}
		assert_true(edges[1] < 0.6 * edges[0]);
	}
}

/* Changes the tickets of another source. */
typedef struct Meddler
{
	Source source;
	Source *inner;
	void (*change)(Arrival *arrival);
} Meddler;

static Arrival *
next_changed(Source *source, double until)
{
	Meddler *meddler = (Meddler *) source;
	Arrival *arrival = meddler->inner->next(meddler->inner, until);

	if (arrival != NULL)
		meddler->change(arrival);
	return arrival;
}

static void
some_mind_latency(Arrival *arrival)
{
	static const Weights minds = {2, 2, 10};

	if (fmod(arrival->at, 1) < 0.2)
		arrival->ticket.weights = &minds;
}

static void
add_latency(void *context, const Outcome *outcome)
{
	bool minds = outcome->ticket->weights != NULL;

	((double *) context)[minds] += outcome->metrics.latency / (minds ? 0.2 : 0.8);
}

static void
a_ticket_may_care_more_about_latency(void **state)
{
	Scenario scenario = short_day(2, 0.2, 4);

	for (int policy = POLICY_TRUEMATCH; policy <= POLICY_PRICE; policy++)
	{
		Simulation simulation = plan_day(&scenario, policy, 1);
		double latencies[2] = {0};

		simulation.source = &(Meddler){{next_changed}, simulation.source, some_mind_latency}.source;
		simulation.on_outcome = add_latency;
		simulation.context = latencies;
		finish(&simulation);
		assert_true(latencies[1] < 0.5 * latencies[0]);
	}
}

#define TANK 1
#define DAMAGE 2

/* Half of the seats are for tanks, but only two players in five are. */
static void
few_tanks(Arrival *arrival)
{
	static const AttributeValue offers[] = {{.choices = TANK, .count = VALUE_CHOICES},
											{.choices = DAMAGE, .count = VALUE_CHOICES}};
	static const TicketDetails details[] = {{&offers[0]}, {&offers[1]}};
	int role = arrival->at - floor(arrival->at) < 0.4 ? TANK : DAMAGE;

	arrival->ticket.details = &details[role - 1];
	arrival->ticket.role_key = role;
}

static void
count_by_role(void *context, const Outcome *outcome)
{
	count_promise((Promises *) context + outcome->ticket->role_key - 1, outcome);
}

static void
a_scarce_role_is_not_kept_waiting(void **state)
{
	Scenario scenario = short_day(2, 0.4, 1);
	Role roles[] = {{"tank"}, {"damage"}};
	Period totals[POLICY_PRICE + 1];

	scenario.match.team_size = 2;
	scenario.match.roles = (SettingList){lengthof(roles), roles};
	scenario.timeout = 300;
	for (int policy = POLICY_RULES; policy <= POLICY_PRICE; policy++)
	{
		Simulation simulation = plan_day(&scenario, policy, 1);
		Promises promises[2] = {0};

		simulation.source = &(Meddler){{next_changed}, simulation.source, few_tanks}.source;
		simulation.on_outcome = count_by_role;
		simulation.context = promises;
		totals[policy] = finish(&simulation);
		assert_true(promises[DAMAGE - 1].promised > 2 * promises[TANK - 1].promised);
		assert_true(totals[policy].matched > 0.97 * totals[POLICY_RULES].matched);
		assert_true(totals[policy].cost < 1.02 * totals[POLICY_RULES].cost);
	}
}

static void
shadow_promises_no_end_to_waiting_for_a_role(void **state)
{
	Scenario scenario = short_day(2, 0.4, 1);
	Role roles[] = {{"tank"}, {"damage"}};
	Summary summary;
	RoundReport shadow;
	Prediction in_force;

	scenario.match.team_size = 2;
	scenario.match.roles = (SettingList){lengthof(roles), roles};
	scenario.timeout = 600;

	Simulation simulation = plan_day(&scenario, POLICY_PRICE, 1);

	simulation.settings.mode = TUNING_SHADOW;
	simulation.tuner = tuner_create(test_host, &simulation.settings);
	simulation.source = &(Meddler){{next_changed}, simulation.source, few_tanks}.source;
	simulation.cuts_off = true;
	assert_int_equal(simulate(test_host, &simulation, &summary), CORE_OK);
	assert_int_equal(tuner_round(simulation.tuner, simulation.end, &shadow), CORE_OK);
	assert_int_equal(tuner_predict(simulation.tuner, NULL, &in_force), CORE_OK);
	assert_true(in_force.overall.wait > 100);
	assert_near(shadow.predicted.wait, in_force.overall.wait, 0.3 * in_force.overall.wait);
}

#define BROKEN_REGION 2
#define BREAKS_AT (1.1 * HOUR)
#define MENDED_AT (2 * HOUR)

static bool
is_broken(const Arrival *arrival)
{
	return arrival->ticket.home == BROKEN_REGION && arrival->at > BREAKS_AT &&
		   arrival->at < MENDED_AT;
}

/* A bad release gives each ticket of one region a build of its own. */
static void
break_builds(Arrival *arrival)
{
	arrival->ticket.kind = is_broken(arrival) ? 1 + (int) (arrival->at * 100) % 5000 : 0;
	arrival->ticket.kind_key = arrival->ticket.kind + 1;
	arrival->patience = 300;
}

static void
note_alarms(void *context, double now, const RoundReport *report)
{
	double *span = context;

	for (int i = 0; i < report->region_count; i++)
		if (report->regions[i].alarms != 0)
		{
			assert_int_equal(report->regions[i].region, BROKEN_REGION);
			span[0] = Min(span[0], now);
			span[1] = now;
		}
}

static void
an_alarm_rises_within_two_rounds_and_ends(void **state)
{
	Scenario scenario = short_day(4, 0.4, 3.5);

	for (int policy = POLICY_TRUEMATCH; policy <= POLICY_PRICE; policy++)
	{
		Simulation simulation = plan_day(&scenario, policy, 1);
		double span[] = {INFINITY, 0};

		simulation.source = &(Meddler){{next_changed}, simulation.source, break_builds}.source;
		simulation.on_round = note_alarms;
		simulation.context = span;
		finish(&simulation);
		assert_true(span[0] > BREAKS_AT && span[0] <= BREAKS_AT + 2 * simulation.round_seconds);
		assert_true(span[1] >= MENDED_AT && span[1] <= MENDED_AT + 2 * simulation.round_seconds);
	}
}

static void
a_long_run_stays_small_and_can_be_stopped(void **state)
{
	Scenario scenario = short_day(2, 1, 1e4);

	test_host_reset();

	Simulation simulation = plan_day(&scenario, POLICY_PRICE, 1);
	Summary summary;

	simulation.period_seconds = simulation.end;
	test_host_stop_after(20000);
	assert_int_equal(simulate(test_host, &simulation, &summary), CORE_STOPPED);
	assert_in_range(test_host_usage.peak_bytes, 0, 200000);
	test_host_reset();
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(waits_follow_theory),
		cmocka_unit_test(the_unmatched_cancel_or_expire),
		cmocka_unit_test(traffic_is_as_described),
		cmocka_unit_test(players_queue_again),
		cmocka_unit_test(a_recording_replays_exactly),
		cmocka_unit_test(tuning_beats_hand_set_rules),
		cmocka_unit_test(prices_learn_what_their_equation_leaves_out),
		cmocka_unit_test(hand_set_rules_hold_and_prices_allow_for_them),
		cmocka_unit_test(promises_are_kept),
		cmocka_unit_test(a_split_population_is_tuned_by_kind),
		cmocka_unit_test(the_weight_of_win_rate_evens_it_out),
		cmocka_unit_test(a_ticket_may_care_more_about_latency),
		cmocka_unit_test(a_scarce_role_is_not_kept_waiting),
		cmocka_unit_test(shadow_promises_no_end_to_waiting_for_a_role),
		cmocka_unit_test(an_alarm_rises_within_two_rounds_and_ends),
		cmocka_unit_test(a_long_run_stays_small_and_can_be_stopped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
