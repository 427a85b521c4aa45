/*
 * scenarios.h
 *		The simulated days on which the tuning policies are measured.
 */
#ifndef MATCHMAKE_SCENARIOS_H
#define MATCHMAKE_SCENARIOS_H

#include "test_host.h"

#include "core/bounds.h"
#include "core/simulate/simulator.h"

#define HOUR 3600.0
#define LIST(type, ...)                                                                            \
	((SettingList){sizeof((type[]){__VA_ARGS__}) / sizeof(type), (type[]){__VA_ARGS__}})

typedef struct Scenario
{
	const char *name;
	MatchSettings match;
	Traffic traffic;
	double beta;
	double timeout;
	double warm_up_hours;
	double hours;
} Scenario;

/* The east and west of North America, Europe, and Brazil. */
static const double four_latencies[4][4] = {
	{0, 60, 80, 110}, {60, 0, 140, 160}, {80, 140, 0, 180}, {110, 160, 180, 0}};
static const Origin four_origins[] = {
	{"NAE", 0.40, 1, .latency = {4, four_latencies[0]}},
	{"NAW", 0.20, 4, .latency = {4, four_latencies[1]}},
	{"EU", 0.32, 21, .latency = {4, four_latencies[2]}},
	{"BR", 0.08, 0, .latency = {4, four_latencies[3]}},
};
static const double party_shares[] = {70, 18, 5, 7};

/* Four regions, skills N(0, 1), a beta of 0.5, and a day on which traffic swings by 10 to 1. */
static inline Scenario
plain_day(const char *name, int teams, int team_size, double rate)
{
	Scenario scenario = {name, .beta = 0.5, .timeout = 1800, .warm_up_hours = 6, .hours = 24};

	setting_defaults(match_settings, &scenario.match);
	setting_defaults(traffic_settings, &scenario.traffic);
	scenario.match.teams = teams;
	scenario.match.team_size = team_size;
	scenario.traffic.rate = rate;
	scenario.traffic.swing = 18;
	scenario.traffic.origins = (SettingList){lengthof(four_origins), four_origins};
	scenario.traffic.skill_mean = 0;
	scenario.traffic.skill_deviation = 1;
	return scenario;
}

/* Regions of unequal sizes around a globe 400 ms round. Good until the next call. */
static inline SettingList
ring_of_regions(int count)
{
	static Origin origins[MAX_REGIONS];
	static double latencies[MAX_REGIONS][MAX_REGIONS];

	for (int i = 0; i < count; i++)
	{
		for (int j = 0; j < count; j++)
			latencies[i][j] = 10 + 400.0 * Min(abs(i - j), count - abs(i - j)) / count;
		origins[i] = (Origin){.share = (1 + i % 3) / (2.0 * count),
							  .peak_hour = 24.0 * i / count,
							  .latency = {count, latencies[i]}};
	}
	return (SettingList){count, origins};
}

typedef enum StandardDay
{
	DUEL,
	FREE_FOR_ALL,
	SPARSE,
	TEAMS,
	PARTIES,
	STANDARD_DAYS
} StandardDay;

static inline Scenario
standard_day(StandardDay day)
{
	Scenario days[] = {plain_day("1v1", 2, 1, 0.8), plain_day("free-for-all", 6, 1, 3),
					   plain_day("sparse", 6, 1, 0.4), plain_day("4v4", 2, 4, 4),
					   plain_day("4v4, parties", 2, 4, 4)};

	days[SPARSE].match.weights.predictability = 8;
	days[PARTIES].traffic.party_sizes = (SettingList){lengthof(party_shares), party_shares};
	return days[day];
}

/* With a tuner under every policy; the caller may change any of it before simulate(). */
static inline Simulation
plan_day(const Scenario *scenario, PolicyKind policy, uint64 seed)
{
	Simulation simulation = {
		.settings = {&scenario->match, policy, TUNING_LIVE, scenario->timeout, scenario->beta},
		.pool.region_count = traffic_regions(&scenario->traffic),
		.warm_up_from = -scenario->warm_up_hours * HOUR,
		.end = scenario->hours * HOUR,
		.pass_seconds = 1,
		.round_seconds = 900,
		.period_seconds = HOUR};

	simulation.source =
		traffic_source(test_host, &scenario->traffic, seed, simulation.warm_up_from);
	simulation.tuner = tuner_create(test_host, &simulation.settings);
	return simulation;
}

#endif
