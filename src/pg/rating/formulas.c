/*
 * formulas.c
 *		The rating models as pure SQL functions, on numbers that the caller keeps.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "core/rating/chances.h"
#include "core/rating/elo.h"
#include "core/rating/glicko2.h"
#include "core/rating/model_type.h"
#include "core/rating/trueskill.h"
#include "core/rating/weng_lin.h"
#include "pg/argument.h"

PG_FUNCTION_INFO_V1(matchmake_elo_expected);
PG_FUNCTION_INFO_V1(matchmake_elo_update);
PG_FUNCTION_INFO_V1(matchmake_trueskill_update);
PG_FUNCTION_INFO_V1(matchmake_trueskill_quality);
PG_FUNCTION_INFO_V1(matchmake_win_probability);
PG_FUNCTION_INFO_V1(matchmake_weng_lin_update);
PG_FUNCTION_INFO_V1(matchmake_glicko2_update);

static double
skill_arg(FunctionCallInfo fcinfo, int position, const char *what)
{
	return real_arg(fcinfo, position, what, -MAX_SKILL, MAX_SKILL);
}

static double
spread_arg(FunctionCallInfo fcinfo, int position, const char *what)
{
	return real_arg(fcinfo, position, what, MIN_SPREAD, MAX_SKILL);
}

static const double *
reals_arg(FunctionCallInfo fcinfo, int position, const char *what, double min, double max,
		  int *count)
{
	const double *values = array_reals(required_arg(fcinfo, position, what), what, count);

	for (int i = 0; i < *count; i++)
		if (!(values[i] >= min && values[i] <= max))
			check_range(values[i], min, max, psprintf("%s[%d]", what, i + 1));
	return values;
}

/* As reals_arg, for an array that must be as long as another. */
static const double *
matching_reals_arg(FunctionCallInfo fcinfo, int position, const char *what, double min, double max,
				   const char *other, int other_count)
{
	int count;
	const double *values = reals_arg(fcinfo, position, what, min, max, &count);

	check_same_length(other, other_count, what, count);
	return values;
}

/* Reads mu, sigma and team, which are the first three arguments. */
static Lineup
lineup_arg(FunctionCallInfo fcinfo, double tau)
{
	int count;
	int team_count;
	const double *mu = reals_arg(fcinfo, 0, "mu", -MAX_SKILL, MAX_SKILL, &count);
	const double *sigma = matching_reals_arg(fcinfo, 1, "sigma", 0, MAX_SKILL, "mu", count);
	const int32 *team = array_ints(required_arg(fcinfo, 2, "team"), "team", &team_count);

	check_same_length("mu", count, "team", team_count);

	Lineup lineup = {count, palloc(sizeof(Entrant) * count), count_teams(team, count)};

	for (int i = 0; i < count; i++)
		lineup.entrants[i] = (Entrant){mu[i], sigma[i] * sigma[i] + tau * tau, 1, team[i] - 1};
	return lineup;
}

static void
add_ranks_arg(FunctionCallInfo fcinfo, int position, Lineup *lineup)
{
	int count;

	lineup->ranks = array_ints(required_arg(fcinfo, position, "ranks"), "ranks", &count);
	check_ranks(count, lineup->teams);
}

static void
add_participation_arg(FunctionCallInfo fcinfo, int position, Lineup *lineup)
{
	if (PG_ARGISNULL(position))
		return;

	const double *shares =
		matching_reals_arg(fcinfo, position, "participation", 0, 1, "mu", lineup->count);

	for (int i = 0; i < lineup->count; i++)
		lineup->entrants[i].participation = shares[i];
}

static Datum
mu_and_sigma(FunctionCallInfo fcinfo, const Lineup *lineup)
{
	double *mu = palloc(sizeof(double) * lineup->count);
	double *sigma = palloc(sizeof(double) * lineup->count);

	for (int i = 0; i < lineup->count; i++)
	{
		mu[i] = lineup->entrants[i].mu;
		sigma[i] = sqrt(lineup->entrants[i].variance);
	}
	return make_record(fcinfo,
					   (Datum[]){PointerGetDatum(make_real_array(mu, lineup->count)),
								 PointerGetDatum(make_real_array(sigma, lineup->count))},
					   NULL);
}

Datum
matchmake_elo_expected(PG_FUNCTION_ARGS)
{
	double rating = skill_arg(fcinfo, 0, "rating");
	double opponent = skill_arg(fcinfo, 1, "opponent");

	PG_RETURN_FLOAT8(elo_expected(rating, opponent, spread_arg(fcinfo, 2, "scale")));
}

Datum
matchmake_elo_update(PG_FUNCTION_ARGS)
{
	double rating = skill_arg(fcinfo, 0, "rating");
	double opponent = skill_arg(fcinfo, 1, "opponent");
	double score = real_arg(fcinfo, 2, "score", 0, 1);
	double k = real_arg(fcinfo, 3, "k", 0, MAX_SKILL);
	double gain = k * (score - elo_expected(rating, opponent, spread_arg(fcinfo, 4, "scale")));

	return make_record(
		fcinfo, (Datum[]){Float8GetDatum(rating + gain), Float8GetDatum(opponent - gain)}, NULL);
}

Datum
matchmake_trueskill_update(PG_FUNCTION_ARGS)
{
	double beta = spread_arg(fcinfo, 5, "beta");
	double tau = real_arg(fcinfo, 6, "tau", 0, MAX_SKILL);
	double draw_probability = real_arg(fcinfo, 7, "draw_probability", 0, MAX_DRAW_PROBABILITY);
	Lineup lineup = lineup_arg(fcinfo, tau);

	add_ranks_arg(fcinfo, 3, &lineup);
	add_participation_arg(fcinfo, 4, &lineup);
	trueskill_update(&lineup, beta, draw_probability);
	return mu_and_sigma(fcinfo, &lineup);
}

Datum
matchmake_trueskill_quality(PG_FUNCTION_ARGS)
{
	Lineup lineup = lineup_arg(fcinfo, 0);

	add_participation_arg(fcinfo, 3, &lineup);
	PG_RETURN_FLOAT8(trueskill_quality(&lineup, spread_arg(fcinfo, 4, "beta")));
}

Datum
matchmake_win_probability(PG_FUNCTION_ARGS)
{
	Lineup lineup = lineup_arg(fcinfo, 0);
	Team teams[MAX_MATCH_PLAYERS];
	double chances[MAX_MATCH_PLAYERS];

	add_participation_arg(fcinfo, 3, &lineup);
	team_performances(&lineup, spread_arg(fcinfo, 4, "beta"), teams);
	normal_chances(teams, lineup.teams, chances);
	PG_RETURN_ARRAYTYPE_P(make_real_array(chances, lineup.teams));
}

static WengLinVariant
variant_arg(FunctionCallInfo fcinfo, int position)
{
	char *name = text_to_cstring(name_arg(fcinfo, position, "model"));
	int count = 0;

	for (; weng_lin_variants[count] != NULL; count++)
		if (strcmp(name, weng_lin_variants[count]) == 0)
			return count;
	refuse_unknown("model", name, weng_lin_variants, count);
}

Datum
matchmake_weng_lin_update(PG_FUNCTION_ARGS)
{
	WengLinVariant variant = variant_arg(fcinfo, 4);
	double beta = spread_arg(fcinfo, 5, "beta");
	double tau = real_arg(fcinfo, 6, "tau", 0, MAX_SKILL);
	double epsilon = real_arg(fcinfo, 7, "epsilon", 0, MAX_SKILL);
	Lineup lineup = lineup_arg(fcinfo, tau);

	add_ranks_arg(fcinfo, 3, &lineup);
	weng_lin_update(&lineup, variant, beta, epsilon, 1);
	return mu_and_sigma(fcinfo, &lineup);
}

Datum
matchmake_glicko2_update(PG_FUNCTION_ARGS)
{
	GlickoRating player;
	GlickoPeriod period = {0};
	int games;

	player.rating = skill_arg(fcinfo, 0, "rating");
	player.deviation = real_arg(fcinfo, 1, "deviation", 0, MAX_SKILL);
	player.volatility = real_arg(fcinfo, 2, "volatility", MIN_VOLATILITY, MAX_VOLATILITY);

	const double *ratings = reals_arg(fcinfo, 3, "opponent_ratings", -MAX_SKILL, MAX_SKILL, &games);
	const double *deviations = matching_reals_arg(fcinfo, 4, "opponent_deviations", 0, MAX_SKILL,
												  "opponent_ratings", games);
	const double *scores = matching_reals_arg(fcinfo, 5, "scores", 0, 1, "opponent_ratings", games);
	double tau = real_arg(fcinfo, 6, "tau", 0, MAX_GLICKO_TAU);

	for (int i = 0; i < games; i++)
		glicko2_add_game(&period, player.rating - ratings[i], deviations[i], scores[i]);
	player = glicko2_update(player, period, tau, MAX_VOLATILITY);
	return make_record(fcinfo,
					   (Datum[]){Float8GetDatum(player.rating), Float8GetDatum(player.deviation),
								 Float8GetDatum(player.volatility)},
					   NULL);
}
