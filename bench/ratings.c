/*
 * ratings.c
 *		Usage: ratings update|forecast TEAMS TEAM_SIZE
 *
 * Prints the nanoseconds of CPU that TrueSkill's update or forecast of one match takes, at best.
 * Players are drawn from a population and written back to it, and that is timed too.
 */
#include "test_host.h"

#include <math.h>

#include "timing.h"

#include "common/pg_prng.h"

#include "core/rating/chances.h"
#include "core/rating/trueskill.h"

#define PLAYERS 1024
#define BETA (25. / 6)
#define TAU (25. / 300)

static double mu[PLAYERS];
static double sigma[PLAYERS];

static void
play_match(pg_prng_state *random, Lineup *lineup, bool update)
{
	static Team teams[MAX_MATCH_PLAYERS];
	static double chances[MAX_MATCH_PLAYERS];
	uint32 draw = pg_prng_uint32(random);
	uint32 stride = 1 + 2 * (draw >> 26);

	for (int i = 0; i < lineup->count; i++)
	{
		uint32 player = (draw + i * stride) % PLAYERS;

		lineup->entrants[i].mu = mu[player];
		lineup->entrants[i].variance = sigma[player] * sigma[player] + TAU * TAU;
	}
	if (!update)
	{
		team_performances(lineup, BETA, teams);
		normal_chances(teams, lineup->teams, chances);
		return;
	}
	trueskill_update(lineup, BETA, 0.1);
	for (int i = 0; i < lineup->count; i++)
	{
		uint32 player = (draw + i * stride) % PLAYERS;

		mu[player] = lineup->entrants[i].mu;
		sigma[player] = sqrt(lineup->entrants[i].variance);
	}
}

int
main(int argc, char **argv)
{
	static Entrant entrants[MAX_MATCH_PLAYERS];
	static int32 ranks[MAX_MATCH_PLAYERS];
	bool update = strcmp(argv[1], "update") == 0;
	int teams = atoi(argv[2]);
	int team_size = atoi(argv[3]);
	int matches = teams == 2 ? 500000 : 100000 / teams;
	Lineup lineup = {teams * team_size, entrants, teams, ranks};
	double best = INFINITY;
	pg_prng_state random;

	pg_prng_seed(&random, 1);
	for (int i = 0; i < PLAYERS; i++)
	{
		mu[i] = 20 + 10 * pg_prng_double(&random);
		sigma[i] = 1 + 7 * pg_prng_double(&random);
	}
	for (int i = 0; i < lineup.count; i++)
	{
		entrants[i] = (Entrant){.participation = 1, .team = i / team_size};
		ranks[i / team_size] = i / team_size;
	}
	for (int round = 0; round < 5; round++)
	{
		double began = cpu_seconds();

		for (int match = 0; match < matches; match++)
			play_match(&random, &lineup, update);
		best = fmin(best, (cpu_seconds() - began) / matches);
	}
	printf("%.1f\n", best * 1e9);
	return 0;
}
