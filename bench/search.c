/*
 * search.c
 *		Times find_matches() alone, on backlogs of many sorts, against sorting their skills.
 */
#include "test_host.h"

#include "common/pg_prng.h"

#include "core/match/matcher.h"
#include "timing.h"

#define TICKETS 100000
#define RUNS 3
#define BETA 200.0
#define RULE_IF_SET(value) ((Curve){(value) > 0, &(CurvePoint){0, value}})

typedef enum Settling
{
	AT_ONCE,
	BY_PRICE,
	BY_PAIRS
} Settling;

typedef struct Case
{
	const char *name;
	int teams;
	int team_size;
	double deviation;
	double skill_gap;
	int regions;
	int kinds;
	int largest_party;
	int party; /* the size of every party, if they are all alike */
	Settling settling;
	bool roles_and_maps;
	bool home_only;
	double beta;
	double team_gap;
	double team_spread;
	double party_gap;
	double min_teams;
	int tickets;
} Case;

static const Case cases[] = {
	{"5v5", 2, 5, 300, 100},
	{"1v1", 2, 1, 300, 100},
	{"8v8", 2, 8, 300, 100},
	{"50v50", 2, 50, 300, 100},
	{"3v3v3v3", 4, 3, 300, 100},
	{"100-player free-for-all", 100, 1, 300, 100},
	{"25 squads of 4, parties", 25, 4, 300, 100, .largest_party = 4},
	{"5v5, parties", 2, 5, 300, 100, .largest_party = 5},
	{"5v5, identical skills", 2, 5, 0, 100},
	{"1v1, identical skills", 2, 1, 0, 100},
	{"5v5, 6 regions", 2, 5, 300, 100, .regions = 6},
	{"5v5, 30 regions", 2, 5, 300, 100, .regions = 30},
	{"5v5, 1,000 kinds", 2, 5, 300, 300, .kinds = 1000},
	{"5v5, roles, maps, 6 regions", 2, 5, 300, 100, .regions = 6, .roles_and_maps = true},
	{"5v5, 128 regions, home only", 2, 5, 300, 100, .regions = 128, .home_only = true},
	{"5v5, beta of 4", 2, 5, 300, 100, .beta = 4},
	{"5v5, team_spread", 2, 5, 300, 100, .team_spread = 20},
	{"5v5, parties, party_gap", 2, 5, 300, 100, .largest_party = 5, .party_gap = 0.5},
	{"25 squads, parties, party_gap", 25, 4, 300, 100, .largest_party = 4, .party_gap = 1},
	{"20 teams of 5, roles, maps", 20, 5, 300, 100, .roles_and_maps = true},
	{"100 players, 20 will do", 100, 1, 300, 1, .min_teams = 20},
	{"1,000-player free-for-all", 1000, 1, 300, 1000},
	{"500 teams of 2", 500, 2, 300, 1000},
	{"500v500, parties", 2, 500, 300, 1000, .largest_party = 5},
	{"5v5, prices, beta of 4", 2, 5, 300, 100, .beta = 4, .settling = BY_PRICE},
	{"100 players, prices", 100, 1, 300, 100, .settling = BY_PRICE},
	{"5v5, prices", 2, 5, 300, 100, .settling = BY_PRICE},
	{"1v1, prices", 2, 1, 300, 100, .settling = BY_PRICE},
	{"5v5, prices, 6 regions", 2, 5, 300, 100, .regions = 6, .settling = BY_PRICE},
	{"5v5, pairs, 6 regions", 2, 5, 300, 100, .regions = 6, .settling = BY_PAIRS},
	{"no match: skills apart", 2, 5, 300, 0},
	{"no match: all of different kinds", 2, 1, 300, 100, .kinds = TICKETS},
	{"no match: parties of 3 in 4v4", 2, 4, 300, 100, .party = 3},
	{"no match: team_gap", 2, 2, 300, 100, .team_gap = 1e-12},
	{"no match: team_gap, 1,000 tickets", 2, 2, 300, 100, .team_gap = 1e-12, .tickets = 1000},
	{"no match: team_gap, 50 tickets", 2, 4, 300, 1e4, .team_gap = 1e-12, .tickets = 50},
	{"no match: team_gap, 16 tickets", 2, 4, 300, 1e4, .regions = 6, .team_gap = 1e-12,
	 .tickets = 16},
	{"no match: 3v3v3v3, 16 tickets", 4, 3, 300, 1e4, .team_gap = 1e-12, .tickets = 16},
	{"no match: 250 teams of 4", 250, 4, 300, 1e4, .team_gap = 1e-12},
};

static double
flat_price(const Policy *policy, const Ticket *ticket)
{
	return 5;
}

static double
skill_position(const Policy *policy, const Ticket *ticket)
{
	return ticket->skills[0];
}

static bool
near_positions(const Policy *policy, const Ticket *a, double position_a, const Ticket *b,
			   double position_b)
{
	return fabs(position_a - position_b) <= (a->home == b->home ? 20 : 5);
}

static const Policy policies[] = {
	[BY_PRICE] = {.price = flat_price, .team_balance_limit = INFINITY, .patience = INFINITY},
	[BY_PAIRS] = {.position = skill_position,
				  .allows_pair = near_positions,
				  .team_balance_limit = 10,
				  .patience = INFINITY},
};

static double
draw_normal(pg_prng_state *random)
{
	return sqrt(-2 * log(1 - pg_prng_double(random))) * cos(2 * M_PI * pg_prng_double(random));
}

/* One or two roles in the proportions of a team's seats, and three of eight maps. */
static const TicketDetails *
draw_details(pg_prng_state *random)
{
	static const int32 maps[] = {0, 1, 2, 3, 4, 5, 6, 7, 0, 1};
	TicketDetails *details = host_array(test_host, TicketDetails, 1);
	AttributeValue *values = host_array(test_host, AttributeValue, 2);

	values[0] = (AttributeValue){.labels = maps + pg_prng_uint64_range(random, 0, 7), .count = 3};
	values[1].count = VALUE_CHOICES;
	for (int offers = 1 + pg_prng_bool(random); offers > 0; offers--)
		values[1].choices |= 1U << (pg_prng_uint64_range(random, 1, 5) / 2);
	details->values = values;
	return details;
}

static Pool
make_pool(const Case *test)
{
	Ticket *tickets = host_array(test_host, Ticket, TICKETS);
	double *skills = host_array(test_host, double, 5 * (size_t) TICKETS);
	float *latency = host_array(test_host, float, (size_t) TICKETS * test->regions + 1);
	pg_prng_state random;

	pg_prng_seed(&random, 1);
	for (int i = 0; i < TICKETS; i++)
	{
		Ticket *ticket = &tickets[i];

		*ticket = (Ticket){.id = i + 1, .wait = (TICKETS - i) * 1e-4, .home = NO_REGION};
		ticket->size = Max(test->party, 1);
		if (test->largest_party > 1 && pg_prng_double(&random) < 0.3)
			ticket->size = (int) pg_prng_uint64_range(&random, 2, test->largest_party);
		ticket->kind = i % Max(test->kinds, 1);
		ticket->details = test->roles_and_maps ? draw_details(&random) : NULL;
		ticket->skills = skills;
		for (int player = 0; player < ticket->size; player++)
			*skills++ = 1500 + test->deviation * draw_normal(&random);
		if (test->regions == 0)
			continue;
		ticket->home = (int) pg_prng_uint64_range(&random, 0, test->regions - 1);
		ticket->latency = latency;
		ticket->latency_rows = 1;
		for (int region = 0; region < test->regions; region++)
			*latency++ =
				test->home_only && region != ticket->home
					? INFINITY
					: (float) (20 + 40 * abs(region - ticket->home) + pg_prng_double(&random));
	}
	return (Pool){tickets, test->tickets > 0 ? test->tickets : TICKETS, test->regions,
				  test->beta > 0 ? test->beta : BETA, .label_count = 8};
}

static int
compare_reals(const void *a, const void *b)
{
	return (*(const double *) a > *(const double *) b) -
		   (*(const double *) a < *(const double *) b);
}

static double
time_sort(void)
{
	double best = INFINITY;

	for (int run = 0; run < RUNS; run++)
	{
		Pool pool = make_pool(&cases[0]);
		double start = cpu_seconds();

		qsort(unconstify(double *, pool.tickets[0].skills), TICKETS, sizeof(double), compare_reals);
		best = fmin(best, cpu_seconds() - start);
		test_host_reset();
	}
	return best;
}

static double last_poll;
static double longest_silence;

static bool
time_poll(Host *host)
{
	double now = cpu_seconds();

	longest_silence = fmax(longest_silence, now - last_poll);
	last_poll = now;
	return false;
}

static void
run_case(const Case *test, double sort_seconds)
{
	Pool pool = make_pool(test);
	size_t pool_bytes = test_host_usage.bytes;
	Host host = *test_host;
	Curve two = {1, &(CurvePoint){0, 2}};
	Role roles[] = {{"tank"}, {"damage", two}, {"support", two}};
	MatchSettings settings;
	double best = INFINITY;
	int placed = 0;

	host.should_stop = time_poll;
	longest_silence = 0;
	setting_defaults(match_settings, &settings);
	settings.teams = test->teams;
	settings.team_size = test->team_size;
	settings.skill_gap = (Curve){1, &(CurvePoint){0, test->skill_gap}};
	settings.team_gap = RULE_IF_SET(test->team_gap);
	settings.team_spread = RULE_IF_SET(test->team_spread);
	settings.party_gap = RULE_IF_SET(test->party_gap);
	settings.min_teams = RULE_IF_SET(test->min_teams);
	settings.roles = (SettingList){test->roles_and_maps ? 3 : 0, roles};
	settings.overlap = (SettingList){test->roles_and_maps, &(AttributeRule){"map"}};
	for (int run = 0; run < RUNS; run++)
	{
		double start = last_poll = cpu_seconds();
		MatchList list;

		find_matches(&host, &settings, test->settling == AT_ONCE ? NULL : &policies[test->settling],
					 &pool, &list);
		time_poll(&host);
		best = fmin(best, cpu_seconds() - start);
		placed = 0;
		for (int i = 0; i < list.count; i++)
			placed += list.matches[i].count;
		release_matches(test_host, &list);
	}
	printf("%-36s %7.1f ms %6.2f sorts %7.2f%% placed %5zu bytes a ticket %5.1f ms to cancel\n",
		   test->name, best * 1000, best / sort_seconds, 100.0 * placed / pool.count,
		   (test_host_usage.peak_bytes - pool_bytes) / pool.count, longest_silence * 1000);
	test_host_reset();
}

/* With an argument, runs only the cases whose names contain it. */
int
main(int argc, char **argv)
{
	double sort_seconds = time_sort();

	printf("%-36s %7.1f ms\n", "qsort of 100,000 skills", sort_seconds * 1000);
	for (int i = 0; i < (int) lengthof(cases); i++)
		if (argc < 2 || strstr(cases[i].name, argv[1]) != NULL)
			run_case(&cases[i], sort_seconds);
	return 0;
}
