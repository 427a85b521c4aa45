/*
 * rating_golden.c
 *		The models' kernels against other libraries' answers, and against slow exact sums.
 */
#include "unit.h"

#include "core/rating/chances.h"
#include "core/rating/elo.h"
#include "core/rating/glicko2.h"
#include "core/rating/trueskill.h"
#include "core/rating/truncated.h"
#include "core/rating/weng_lin.h"

#define MOST 128

/* Reads the number or array under the first such key in a line. Returns how many numbers. */
static int
numbers(const char *line, const char *key, double *values)
{
	char quoted[64];
	int count = 0;

	snprintf(quoted, sizeof(quoted), "\"%s\":", key);

	char *next = strstr(line, quoted);

	if (next == NULL)
		return 0;
	next += strlen(quoted);
	if (*next != '[')
	{
		values[0] = strtod(next, NULL);
		return 1;
	}
	while (*next != ']' && next[1] != ']')
		values[count++] = strtod(next + 1, &next);
	return count;
}

static double
number(const char *line, const char *key)
{
	double value = NAN;

	numbers(line, key, &value);
	return value;
}

static Lineup
lineup_in(const char *line, double tau)
{
	static Entrant entrants[MOST];
	static int32 ranks[MOST];
	double mu[MOST], sigma[MOST], team[MOST], places[MOST], shares[MOST];
	Lineup lineup = {numbers(line, "mu", mu), entrants, numbers(line, "ranks", places), ranks};
	bool partial = numbers(line, "participation", shares) > 0;

	numbers(line, "sigma", sigma);
	numbers(line, "team", team);
	for (int i = 0; i < lineup.count; i++)
		entrants[i] = (Entrant){mu[i], sigma[i] * sigma[i] + tau * tau, partial ? shares[i] : 1,
								(int) team[i] - 1};
	for (int t = 0; t < lineup.teams; t++)
		ranks[t] = (int32) places[t];
	return lineup;
}

static void
assert_expected(const char *line, const Lineup *lineup)
{
	double mu[MOST], sigma[MOST];
	double tolerance = number(line, "tolerance");

	assert_int_equal(numbers(strstr(line, "expected"), "mu", mu), lineup->count);
	numbers(strstr(line, "expected"), "sigma", sigma);
	for (int i = 0; i < lineup->count; i++)
	{
		assert_near(lineup->entrants[i].mu, mu[i], tolerance);
		assert_near(sqrt(lineup->entrants[i].variance), sigma[i], tolerance);
	}
}

/* Returns how many cases were binding. */
static int
check_cases(const char *path, void (*check)(const char *line))
{
	FILE *file = fopen(path, "r");
	char line[16384];
	int count = 0;

	assert_non_null(file);
	while (fgets(line, sizeof(line), file) != NULL)
		if (strstr(line, "\"advisory\":false") != NULL)
		{
			check(line);
			count++;
		}
	fclose(file);
	return count;
}

static void
check_trueskill(const char *line)
{
	Lineup lineup = lineup_in(line, 0);
	double quality = number(line, "quality");

	assert_near(trueskill_quality(&lineup, number(line, "beta")), quality, 1e-9 * quality + 1e-300);
	lineup = lineup_in(line, number(line, "tau"));
	trueskill_update(&lineup, number(line, "beta"), number(line, "draw_probability"));
	assert_expected(line, &lineup);
}

static void
check_weng_lin(const char *line)
{
	Lineup lineup = lineup_in(line, number(line, "tau"));
	int variant = 0;

	while (strstr(line, weng_lin_variants[variant]) == NULL)
		variant++;
	weng_lin_update(&lineup, variant, number(line, "beta"), number(line, "epsilon"), 1);
	assert_expected(line, &lineup);
}

static void
check_glicko2(const char *line)
{
	double ratings[MOST], deviations[MOST], scores[MOST];
	int games = numbers(line, "opponent_ratings", ratings);
	GlickoRating player = {number(line, "rating"), number(line, "deviation"),
						   number(line, "volatility")};
	GlickoPeriod period = {0};
	const char *expected = strstr(line, "expected");

	numbers(line, "opponent_deviations", deviations);
	numbers(line, "scores", scores);
	for (int i = 0; i < games; i++)
		glicko2_add_game(&period, player.rating - ratings[i], deviations[i], scores[i]);
	player = glicko2_update(player, period, number(line, "tau"), MAX_VOLATILITY);
	assert_near(player.rating, number(expected, "rating"), number(line, "tolerance"));
	assert_near(player.deviation, number(expected, "deviation"), number(line, "tolerance"));
	assert_near(player.volatility, number(expected, "volatility"), 1e-7);
}

static void
trueskill_matches_its_peer(void **state)
{
	assert_int_equal(check_cases("test/golden/trueskill.jsonl", check_trueskill), 152);
}

static void
weng_lin_matches_its_peer(void **state)
{
	assert_int_equal(check_cases("test/golden/weng_lin.jsonl", check_weng_lin), 98);
}

static void
glicko2_matches_its_peer(void **state)
{
	assert_int_equal(check_cases("test/golden/glicko2.jsonl", check_glicko2), 200);
}

static void
elo_gives_the_familiar_odds(void **state)
{
	assert_near(elo_expected(1600, 1500, ELO_SCALE), 0.64, 0.001);
	assert_near(elo_expected(1700, 1500, ELO_SCALE), 0.76, 0.001);
	assert_near(elo_expected(1500, 1900, ELO_SCALE), 1.0 / 11, 1e-15);
}

/* By the midpoint rule, with the density scaled so that it does not underflow. */
static Moments
summed_moments(double from, double to)
{
	int steps = 20000;
	double nearest = from > 0 ? from : to < 0 ? to : 0;
	double sums[3] = {0};

	for (int i = 0; i < steps; i++)
	{
		double offset = from - nearest + (to - from) * (i + 0.5) / steps;
		double density = exp(-offset * (nearest + offset / 2));

		sums[0] += density;
		sums[1] += density * offset;
		sums[2] += density * offset * offset;
	}
	return (Moments){nearest + sums[1] / sums[0], sums[2] / sums[0] - pow(sums[1] / sums[0], 2)};
}

static void
truncated_moments_hold_in_the_tails(void **state)
{
	const double places[] = {-3, 0, 0.5, 5.99, 6.01, 40, 1000};
	const double radii[] = {1e-9, 1e-4, 2.9e-3, 3.1e-3, 0.05};

	for (size_t p = 0; p < lengthof(places); p++)
	{
		double at = places[p];
		Moments exact = summed_moments(at, at + 25 / fmax(at, 2));

		assert_near(moments_above(at).mean, exact.mean, 1e-6);
		assert_near(moments_above(at).variance, exact.variance, 1e-5 * exact.variance);
		for (size_t r = 0; r < lengthof(radii); r++)
		{
			exact = summed_moments(at - radii[r], at + radii[r]);
			assert_near(moments_around(at, radii[r]).mean, exact.mean, 1e-8);
			assert_near(moments_around(at, radii[r]).variance, exact.variance, 1e-9);
		}
	}
}

static double
summed_chance(const Team *teams, int count, int winner)
{
	double total = 0;

	for (int step = -3500; step < 3500; step++)
	{
		double z = step / 500.0;
		double x = teams[winner].mean + z * sqrt(teams[winner].variance);
		double density = normal_pdf(z) / 500;

		for (int t = 0; t < count; t++)
			if (t != winner)
				density *= normal_cdf((x - teams[t].mean) / sqrt(teams[t].variance));
		total += density;
	}
	return total;
}

static void
chances_match_a_fine_integral(void **state)
{
	const int counts[] = {2, 3, 3, 3, 4, 4, 5, 8, 8, 25, 100, 1000};
	static Team teams[MAX_MATCH_PLAYERS];
	static double chances[MAX_MATCH_PLAYERS];
	pg_prng_state random;

	pg_prng_seed(&random, 1);
	for (size_t c = 0; c < 2 * lengthof(counts); c++)
	{
		int count = counts[c / 2];
		double variety = c % 2 == 0 ? 0.5 : 8;
		int favourite = 0;

		for (int t = 0; t < count; t++)
			teams[t] = (Team){variety * pg_prng_double(&random),
							  exp(variety * (pg_prng_double(&random) - 0.5))};
		normal_chances(teams, count, chances);
		for (int t = 0; t < count; t++)
			favourite = chances[t] > chances[favourite] ? t : favourite;
		assert_near(chances[0], summed_chance(teams, count, 0), 2e-6);
		assert_near(chances[favourite], summed_chance(teams, count, favourite), 2e-6);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(trueskill_matches_its_peer),
		cmocka_unit_test(weng_lin_matches_its_peer),
		cmocka_unit_test(glicko2_matches_its_peer),
		cmocka_unit_test(elo_gives_the_familiar_odds),
		cmocka_unit_test(truncated_moments_hold_in_the_tails),
		cmocka_unit_test(chances_match_a_fine_integral),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
