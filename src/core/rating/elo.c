/*
 * elo.c
 *		Elo's rating system, for teams and free-for-alls too.
 *
 * A team is rated as its average player. It plays every other team, and each of its players
 * gains their own K times the team's mean surprise: its score less its expected score.
 */
#include "core/rating/elo.h"

#include "core/rating/chances.h"
#include "core/rating/model_type.h"

/* Elo's own normal model has a deviation of 200 points for the scale of 400. */
static double
beta(const Model *model)
{
	return model->scale / 2;
}

void
average_strengths(const Model *model, const Lineup *lineup, Team *teams)
{
	average_teams(lineup, teams);
}

static void
chances(const Model *model, const Team *teams, int count, double *result)
{
	logistic_chances(teams, count, M_LN10 / model->scale, result);
}

static double
mean_surprise(const Model *model, const Lineup *lineup, const Team *teams, int t)
{
	double total = 0;

	/* Against itself a team scores one half, as expected, so it need not be left out. */
	for (int other = 0; other < lineup->teams; other++)
		total += score_against(lineup->ranks[t], lineup->ranks[other]) -
				 elo_expected(teams[t].mean, teams[other].mean, model->scale);
	return total / (lineup->teams - 1);
}

static void
update(Rated *rated)
{
	const Model *model = rated->model;
	Lineup *lineup = &rated->lineup;
	Team teams[MAX_MATCH_PLAYERS];
	double surprise[MAX_MATCH_PLAYERS];

	average_teams(lineup, teams);
	for (int t = 0; t < lineup->teams; t++)
		surprise[t] = mean_surprise(model, lineup, teams, t);
	for (int i = 0; i < lineup->count; i++)
	{
		Entrant *entrant = &lineup->entrants[i];
		double k = curve_at(&model->k, rating_in_seat(rated, i)->mu);

		/* A point with a null K freezes the ratings from there up. */
		if (!isinf(k))
			entrant->mu +=
				k * share_of_surprise(rated, i, surprise[entrant->team]) * surprise[entrant->team];
	}
}

/* Bands of K are a designer's choice, and stay. */
static void
free_parameters(SearchSpace *space)
{
	if (space->model->k.count > 1 || is_fixed(space, "k"))
		return;

	CurvePoint *k = host_array(space->host, CurvePoint, 1);

	space->model->k = (Curve){1, k};
	free_parameter(space, in_betas(amount("k", &k->y, 2 * ELO_K / ELO_SCALE, 100)));
}

static const Setting settings[] = {
	MU_SETTING(1500),
	{"k", SETTING_CURVE, offsetof(Model, k),
	 "The most points that one match can move, as a number or by the player's rating.", 0,
	 MAX_SKILL, .signed_axis = true, .fallback_curve = {1, &(const CurvePoint){0, ELO_K}}},
	MODEL_REAL(scale, MIN_SPREAD, MAX_SKILL, ELO_SCALE, "The lead that means odds of ten to one."),
	{NULL},
};

const ModelType elo_type = {
	.settings = settings,
	.beta = beta,
	.strengths = average_strengths,
	.chances = chances,
	.update = update,
	.free_parameters = free_parameters,
};
