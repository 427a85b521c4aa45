/*
 * matcher.c
 *		What a pass promises beyond legal matches: order, effort, marks, backfill and stopping.
 */
#include "unit.h"

#include "core/match/matcher.h"

#define MOST 20000
#define RULE(value) ((Curve){1, &(CurvePoint){0, value}})

static MatchSettings settings;
static Ticket tickets[MOST];
static double skills[MOST][4];
static TicketDetails details[MOST];
static AttributeValue values[MOST];
static Pool pool;
static pg_prng_state generator;

static void
start(int teams, int team_size)
{
	test_host_reset();
	setting_defaults(match_settings, &settings);
	settings.teams = teams;
	settings.team_size = team_size;
	pool = (Pool){tickets, .beta = 4};
	pg_prng_seed(&generator, 1);
}

static Ticket *
add(double skill)
{
	int i = pool.count++;

	for (size_t player = 0; player < lengthof(skills[i]); player++)
		skills[i][player] = skill;
	tickets[i] = (Ticket){.id = i + 1, .size = 1, .skills = skills[i], .home = NO_REGION};
	return &tickets[i];
}

static void
add_with_number(double skill, double number)
{
	int i = pool.count;

	values[i] = (AttributeValue){.number = number, .count = VALUE_NUMBER};
	details[i].values = &values[i];
	add(skill)->details = &details[i];
}

static MatchList
run(const Policy *policy)
{
	MatchList list;

	assert_int_equal(find_matches(test_host, &settings, policy, &pool, &list), CORE_OK);
	return list;
}

static int
team_of(MatchList list, int ticket)
{
	for (int m = 0; m < list.count; m++)
		for (int i = 0; i < list.matches[m].count; i++)
			if (list.matches[m].placements[i].ticket == ticket)
				return list.matches[m].placements[i].team;
	return -1;
}

static void
among_equals_the_newest_are_left_over(void **state)
{
	start(2, 5);
	add(26);
	for (int i = 0; i < 1006; i++)
		add(25);

	MatchList list = run(NULL);

	for (int i = 0; i < pool.count; i++)
		assert_int_equal(team_of(list, i) >= 0, i < 1000);
}

static void
the_first_team_favours_nobody(void **state)
{
	NamedTeam sides[] = {{"attack", 2}, {"defence", 2}};
	Role roles[] = {{"planter", .team = "attack"}};

	for (int named = 0; named <= 2; named++)
	{
		int oldest_first = 0;
		int best_first = 0;

		start(2, 2);
		settings.named_teams = (SettingList){named > 0 ? 2 : 0, sides};
		settings.roles = (SettingList){named > 1, roles};
		for (int match = 0; match < 1000; match++)
		{
			pool.count = 0;
			for (int i = 0; i < 4; i++)
				add(i == 2 ? 30 : 20 * pg_prng_double(&generator))->id += 4 * (int64) match;

			MatchList list = run(NULL);

			oldest_first += team_of(list, 0) == 0;
			best_first += team_of(list, 2) == 0;
		}
		assert_in_range(oldest_first, 450, 550);
		assert_in_range(best_first, 450, 550);
	}
}

static void
a_backlog_is_placed_in_little_memory(void **state)
{
	start(2, 5);
	settings.skill_gap = RULE(1);
	for (int i = 0; i < MOST; i++)
		add(10 * (pg_prng_double(&generator) + pg_prng_double(&generator)));

	MatchList list = run(NULL);

	assert_true(list.count * 10 > 0.99 * MOST);
	assert_true(test_host_usage.peak_bytes < (size_t) 200 * MOST);
	release_matches(test_host, &list);
	assert_int_equal(test_host_usage.bytes, 0);
}

static void
a_stuck_backlog_hides_no_newcomer(void **state)
{
	start(2, 1);
	settings.distance = (SettingList){1, &(AttributeRule){"level", .max = RULE(1)}};
	for (int i = 0; i < MOST - 1; i++)
		add_with_number(25, 10 * i);
	add_with_number(25, 123451);

	MatchList list = run(NULL);

	assert_int_equal(list.count, 1);
	assert_true(team_of(list, 12345) >= 0);

	/* The host is asked once in a millisecond's worth of work. */
	assert_true(test_host_usage.polls < 10);
}

static void
what_is_scarce_is_found_far_off(void **state)
{
	start(2, 5);
	settings.totals = (SettingList){1, &(AttributeRule){"medic", .min = RULE(1)}};
	for (int i = 0; i < 2000; i++)
		add_with_number(20 * pg_prng_double(&generator), i % 200 == 100);
	assert_int_equal(run(NULL).count, 5);

	start(2, 4);
	for (int i = 0; i < 2000; i++)
		add(20 * pg_prng_double(&generator))->size = i % 200 == 100 ? 1 : 3;
	assert_int_equal(run(NULL).count, 5);
}

static void
one_window_among_many_neighbours_is_found(void **state)
{
	start(100, 1);
	settings.skill_gap = RULE(10);
	add(0);
	for (int i = 0; i < 90; i++)
		add(-5 - i * 0.01);
	for (int i = 0; i < 99; i++)
		add(6 + i * 0.01);
	assert_int_equal(run(NULL).count, 1);
}

/* Each pool has one pair of teams that is even to a hair, and the oldest ticket is in it. */
static void
the_one_even_match_is_found(void **state)
{
	static const int shapes[][2] = {{2, 17}, {2, 60}, {3, 20}, {3, 40}, {4, 24}, {5, 17}, {5, 20}};

	for (size_t shape = 0; shape < lengthof(shapes); shape++)
		for (uint64 seed = 1; seed <= 8; seed++)
		{
			int size = shapes[shape][0];
			double lead = 0;

			start(2, size);
			settings.team_gap = RULE(1e-9);
			pg_prng_seed(&generator, seed);
			for (int i = 0; i < 2 * size - 1; i++)
				lead +=
					(i % 2 == 0 ? 1 : -1) * add(20 + 10 * pg_prng_double(&generator))->skills[0];
			add(lead);
			while (pool.count < shapes[shape][1])
				add(15 + 20 * pg_prng_double(&generator));
			if (team_of(run(NULL), 0) < 0)
				fail_msg("missed in %dv%d among %d, seed %d", size, size, pool.count, (int) seed);
		}
}

/* Searching from all those who have no tank in reach would use up the pass's effort. */
static void
a_backlog_of_one_role_hides_no_match(void **state)
{
	Role roles[] = {{"tank"}, {"damage"}};

	start(2, 2);
	settings.roles = (SettingList){2, roles};
	settings.skill_gap = (Curve){2, (CurvePoint[]){{0, 10}, {300, 20}}};
	for (int i = 0; i < 2000; i++)
	{
		bool apart = i % 100 >= 96;

		add_with_number((apart ? 100 * (i / 100 + 1) : 20) + pg_prng_double(&generator), 0);
		values[i] = (AttributeValue){.choices = i % 100 >= 98 ? 1 : 2, .count = VALUE_CHOICES};
	}
	assert_int_equal(run(NULL).count, 20);
}

static void
a_large_match_starts_short_handed(void **state)
{
	start(250, 4);
	settings.min_teams = RULE(10);
	settings.min_team_size = RULE(3);
	for (int i = 0; i < 601; i++)
		add(20 * pg_prng_double(&generator));

	MatchList list = run(NULL);

	assert_int_equal(list.count, 1);
	assert_int_equal(list.matches[0].count, 600);
}

/* Backtracking alone would never get to the end of these. */
static void
many_teams_meet_rules_on_each_team(void **state)
{
	Role roles[] = {{"tank"}, {"damage", RULE(2)}, {"support"}};
	int fewest_matches[] = {18, 18, 12, 30};

	for (int rule = 0; rule < 4; rule++)
	{
		start(25, 4);
		settings.roles = (SettingList){rule == 0 ? 3 : 0, roles};
		settings.totals = (SettingList){rule == 1, &(AttributeRule){"medic", .min = RULE(1)}};
		settings.team_spread = (Curve){rule == 2, &(CurvePoint){0, 0.2}};
		settings.party_gap = (Curve){rule == 3, &(CurvePoint){0, 1}};
		for (int i = 0; i < 2000; i++)
		{
			add_with_number(20 * pg_prng_double(&generator), pg_prng_double(&generator) < 0.3);
			if (rule == 0)
				values[i] = (AttributeValue){.choices = pg_prng_uint64_range(&generator, 1, 6),
											 .count = VALUE_CHOICES};
			if (rule == 3 && i % 3 == 0)
				tickets[i].size = (int) pg_prng_uint64_range(&generator, 2, 4);
		}
		assert_true(run(NULL).count >= fewest_matches[rule]);
	}
}

static void
marks_keep_old_tickets_first(void **state)
{
	start(2, 1);
	settings.skill_gap = RULE(5);
	add(0)->searched = true;
	add(4);
	add(4);
	assert_true(team_of(run(NULL), 0) >= 0);

	pool.count = 2;
	tickets[1].searched = true;
	assert_int_equal(run(NULL).count, 0);

	settings.skill_gap = (Curve){2, (CurvePoint[]){{0, 5}, {10, 6}}};
	assert_int_equal(run(NULL).count, 1);
}

static double
ten_seconds(const Policy *policy, const Ticket *ticket)
{
	return 10;
}

static void
a_match_forms_at_its_price_or_when_patience_ends(void **state)
{
	Policy policy = {.price = ten_seconds, .team_balance_limit = INFINITY, .patience = 60};
	Weights careless = {0};

	/* A gap of 0.71 is 5 points, which cost 10 seconds. */
	start(2, 1);
	add(0);
	add(0.70);
	assert_int_equal(run(&policy).count, 1);
	skills[1][0] = 0.72;
	assert_int_equal(run(&policy).count, 0);
	tickets[1].weights = &careless;
	assert_int_equal(run(&policy).count, 1);
	skills[1][0] = 30;
	assert_int_equal(run(&policy).count, 0);
	tickets[0].wait = 60;
	assert_int_equal(run(&policy).count, 1);
}

static void
under_prices_two_newcomers_do_not_pass_an_old_ticket(void **state)
{
	Policy policy = {.price = ten_seconds, .team_balance_limit = INFINITY, .patience = INFINITY};

	start(2, 1);
	add(0)->searched = true;
	add(0.5);
	add(0.6);
	assert_true(team_of(run(&policy), 0) >= 0);
	skills[0][0] = -9;
	assert_true(team_of(run(&policy), 2) >= 0);
}

static void
open_places_are_filled_first_and_evenly(void **state)
{
	HeldSeat seats[] = {{0, NO_ROLE, 1}, {0, NO_ROLE, 1}, {1, NO_ROLE, 1}};
	Opening opening = {NO_REGION, 2, (int[]){1, 2}, 7, 3, seats};

	start(2, 3);
	settings.skill_gap = RULE(5);
	add(40)->wait = 100;
	for (int i = 0; i < 9; i++)
		add(20);
	pool.count = 7;
	pool.openings = &opening;
	pool.opening_count = 1;

	MatchList list = run(NULL);

	assert_int_equal(list.count, 1);
	assert_int_equal(list.matches[0].opening, 0);
	assert_int_equal(list.matches[0].count, 3);
	assert_int_equal(team_of(list, 0), -1);
	assert_int_equal(team_of(list, 1), 1);
	assert_int_equal(team_of(list, 1) + team_of(list, 2) + team_of(list, 3), 2);
}

/* No split has a gap of 0, so the search has every group to go through. */
static void
a_long_search_can_be_stopped(void **state)
{
	for (int count = 16; count <= 2048; count *= 128)
	{
		MatchList list;

		start(count == 16 ? 2 : 4, count == 16 ? 4 : 3);
		settings.team_gap = RULE(0);
		for (int i = 0; i < count; i++)
			add(1000 * pg_prng_double(&generator));
		test_host_stop_after(1);
		assert_int_equal(find_matches(test_host, &settings, NULL, &pool, &list), CORE_STOPPED);
		assert_int_equal(test_host_usage.polls, 2);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(among_equals_the_newest_are_left_over),
		cmocka_unit_test(the_first_team_favours_nobody),
		cmocka_unit_test(a_backlog_is_placed_in_little_memory),
		cmocka_unit_test(a_stuck_backlog_hides_no_newcomer),
		cmocka_unit_test(what_is_scarce_is_found_far_off),
		cmocka_unit_test(one_window_among_many_neighbours_is_found),
		cmocka_unit_test(the_one_even_match_is_found),
		cmocka_unit_test(a_backlog_of_one_role_hides_no_match),
		cmocka_unit_test(a_large_match_starts_short_handed),
		cmocka_unit_test(many_teams_meet_rules_on_each_team),
		cmocka_unit_test(marks_keep_old_tickets_first),
		cmocka_unit_test(a_match_forms_at_its_price_or_when_patience_ends),
		cmocka_unit_test(under_prices_two_newcomers_do_not_pass_an_old_ticket),
		cmocka_unit_test(open_places_are_filled_first_and_evenly),
		cmocka_unit_test(a_long_search_can_be_stopped),
	};
	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	test_host_reset();
	return failed;
}
