/*
 * trueskill.c
 *		TrueSkill (Herbrich, Minka and Graepel, 2006).
 *
 * A player performs at N(skill, beta^2), and a team at the sum of its players' performances. The
 * finishing order is evidence on the teams, which each player takes a share of by their variance.
 */
#include "core/rating/trueskill.h"

#include "core/rating/chances.h"
#include "core/rating/model_type.h"
#include "core/rating/ranking.h"

void
trueskill_update(Lineup *lineup, double beta, double draw_probability)
{
	Team teams[MAX_MATCH_PLAYERS];
	Evidence evidence[MAX_MATCH_PLAYERS];

	team_performances(lineup, beta, teams);
	ranking_evidence(teams, lineup->ranks, lineup->teams, draw_margin_unit(beta, draw_probability),
					 evidence);
	share_evidence(lineup, evidence, 0);
}

/*
 * The log of the density, up to a constant, at which all teams perform alike: the integral over
 * x of the product of N(x; mean, variance). This is the paper's ratio of determinants, in linear
 * time.
 */
static double
log_density_of_draw(const Team *teams, int count)
{
	double precision = 0;
	double centre = 0;
	double twice_loss = 0;

	for (int t = 0; t < count; t++)
	{
		precision += 1 / teams[t].variance;
		centre += teams[t].mean / teams[t].variance;
	}
	centre /= precision;
	for (int t = 0; t < count; t++)
	{
		double gap = teams[t].mean - centre;

		twice_loss += log(teams[t].variance) + gap * gap / teams[t].variance;
	}
	return -0.5 * (twice_loss + log(precision));
}

double
trueskill_quality(const Lineup *lineup, double beta)
{
	Entrant equals[MAX_MATCH_PLAYERS];
	Team teams[MAX_MATCH_PLAYERS];
	Lineup ideal = {lineup->count, equals, lineup->teams};

	for (int i = 0; i < lineup->count; i++)
		equals[i] = (Entrant){0, 0, lineup->entrants[i].participation, lineup->entrants[i].team};
	team_performances(&ideal, beta, teams);

	double best = log_density_of_draw(teams, lineup->teams);

	team_performances(lineup, beta, teams);
	return fmin(exp(log_density_of_draw(teams, lineup->teams) - best), 1);
}

double
normal_model_beta(const Model *model)
{
	return model->beta;
}

void
normal_model_strengths(const Model *model, const Lineup *lineup, Team *teams)
{
	team_performances(lineup, model->beta, teams);
}

void
normal_model_chances(const Model *model, const Team *teams, int count, double *chances)
{
	normal_chances(teams, count, chances);
}

static void
update(Rated *rated)
{
	const Model *model = rated->model;

	trueskill_update(&rated->lineup, model->beta, model->draw_probability);
}

void
free_normal_model(SearchSpace *space)
{
	Model *model = space->model;
	FreeParameter beta = amount("beta", &model->beta, model->sigma, 200);

	beta.min = Max(beta.min, MIN_SPREAD);
	beta.max = Min(beta.max, MAX_SKILL);
	free_parameter(space, beta);
	free_parameter(space, in_betas(amount("tau", &model->tau, 0.03, 300)));
	if (space->survey->days_per_return > 0)
		free_parameter(space, daily_drift(space, "drift", &model->drift, 0.03));
	if (space->survey->has_uneven_teams && !is_fixed(space, "substitutes"))
		model->substitutes = space->survey->has_substitutes;
}

void
free_trueskill(SearchSpace *space)
{
	double *value = &space->model->draw_probability;
	double share = fmin(space->survey->draw_share, 0.8);

	free_normal_model(space);
	if (share > 0)
		free_parameter(space, (FreeParameter){"draw_probability", value, share, 0.15, share / 2,
											  fmin(2 * share, 0.95), true});
	else if (!is_fixed(space, "draw_probability"))
		*value = 0;
}

static const Setting settings[] = {NORMAL_MODEL_SETTINGS, DRAW_PROBABILITY_SETTING, {NULL}};

const ModelType trueskill_type = {
	.settings = settings,
	.caution = 3,
	.beta = normal_model_beta,
	.strengths = normal_model_strengths,
	.chances = normal_model_chances,
	.update = update,
	.free_parameters = free_trueskill,
};
