/*
 * fit.c
 *		Fits a model's parameters to a history, by the forecasts made before each match.
 *
 * One trial is one replay of the earlier matches, from scratch, through the step that rates live
 * results. NLopt's BOBYQA lowers the mean log-loss of the forecasts along the way, each
 * weighted by its position: the first matches, among strangers, are least like those to come. The
 * later matches then judge the old parameters and the new.
 */
#include "core/rating/fit.h"

#include <nlopt.h>

#include "common/pg_prng.h"

#include "core/rating/model_type.h"

/* A match with more pairs of teams than this for each team is judged on a sample of them. */
#define PAIRS_PER_TEAM 12

/* The deviation, in steps, of a normal prior on each parameter. */
#define PRIOR_STEPS 2.0

/* Fewer matches than this could hardly tell two models apart. */
#define LEAST_HELD_OUT 100

#define REPLAYS_PER_PARAMETER 30

typedef struct Judge
{
	Host *host;
	const History *history;
	Rating *ratings;
	const Model *model;
	int64 first; /* the position of the first match to judge */
	bool favours_recent;
	ForecastScore total;
	double weight;
} Judge;

typedef struct FitSearch
{
	Judge *judge;
	SearchSpace *space;
	const FitOptions *options;
	int64 matches;
	nlopt_opt optimizer;
	int replays;
	CoreStatus status;
} FitSearch;

static inline void
judge_pair(const Model *model, const int32 *ranks, const Team *strengths, int a, int b,
		   ForecastScore *score)
{
	double chances[2];

	if (ranks[a] == ranks[b])
		return;
	model_type(model)->chances(model, (Team[]){strengths[a], strengths[b]}, 2, chances);

	double chance = chances[ranks[a] < ranks[b] ? 0 : 1];

	score->matches++;
	score->log_loss -= log(chance);
	score->accuracy += chance > 0.5 ? 1 : chance == 0.5 ? 0.5 : 0;
}

static ForecastScore
judge_pairs(const Model *model, const MatchResult *match, const Team *strengths, int64 seed)
{
	ForecastScore pairs = {0};
	pg_prng_state random;

	if (match->teams - 1 <= 2 * PAIRS_PER_TEAM)
	{
		for (int a = 0; a < match->teams; a++)
			for (int b = 0; b < a; b++)
				judge_pair(model, match->ranks, strengths, a, b, &pairs);
		return pairs;
	}
	pg_prng_seed(&random, seed);
	for (int a = 0; a < match->teams; a++)
		for (int i = 0; i < PAIRS_PER_TEAM; i++)
			judge_pair(model, match->ranks, strengths, a,
					   (int) pg_prng_uint64_range(&random, 0, match->teams - 1), &pairs);
	return pairs;
}

static void
judge_match(void *context, int64 position, const MatchResult *match, Rating *ratings)
{
	Judge *judge = context;
	Team strengths[MAX_MATCH_PLAYERS];
	bool judged = position >= judge->first;

	rate_match_with_strengths(judge->host, judge->model, match, ratings, judged ? strengths : NULL);
	if (!judged)
		return;

	ForecastScore pairs = judge_pairs(judge->model, match, strengths, position);

	if (pairs.matches == 0)
		return;
	double weight = judge->favours_recent ? (double) position + 1 : 1;

	judge->total.matches++;
	judge->weight += weight;
	judge->total.log_loss += weight * pairs.log_loss / (double) pairs.matches;
	judge->total.accuracy += weight * pairs.accuracy / (double) pairs.matches;
}

/* Scores a model on the matches from one position up to another. */
static CoreStatus
score_model(Judge *judge, const Model *model, int64 from, int64 to, ForecastScore *score)
{
	judge->model = model;
	judge->first = from;
	judge->weight = 0;
	judge->total = (ForecastScore){0};

	CoreStatus status =
		history_replay(judge->history, model, to, judge->ratings, judge_match, judge);
	double matches = judge->total.matches > 0 ? judge->weight : NAN;

	*score = (ForecastScore){judge->total.matches, judge->total.log_loss / matches,
							 judge->total.accuracy / matches};
	return status;
}

/* Only what the history can speak to is set free. */
static void
choose_parameters(SearchSpace *space)
{
	Model *model = space->model;

	model_type(model)->free_parameters(space);
	if (space->survey->has_home)
		free_parameter(space, skill_offset("home_advantage", &model->home_advantage));
	if (space->survey->has_margins || model->margin_statistic != NULL)
		free_parameter(space, amount("margin_weight", &model->margin_weight, 0.3, 30));
}

static double
steps_to(const FreeParameter *parameter, double value)
{
	return (parameter->geometric ? log(value / parameter->start) : value - parameter->start) /
		   parameter->step;
}

static void
move_to(SearchSpace *space, const double *steps)
{
	for (int i = 0; i < space->count; i++)
	{
		const FreeParameter *parameter = &space->parameters[i];
		double change = steps[i] * parameter->step;
		double value =
			parameter->geometric ? parameter->start * exp(change) : parameter->start + change;

		value = fmin(fmax(value, parameter->min), parameter->max);
		if (parameter->in_betas)
			value = fmin(fmax(value * model_beta(space->model), -MAX_SKILL), MAX_SKILL);
		*parameter->value = rounded_setting(value);
	}
	if (space->derive != NULL)
		space->derive(space);
}

/* An error raised from here would leak the optimizer, so a stop is only noted. */
static double
objective(unsigned count, const double *steps, double *gradient, void *context)
{
	FitSearch *search = context;
	ForecastScore score;
	double penalty = 0;

	move_to(search->space, steps);
	search->status = score_model(search->judge, search->space->model, 0, search->matches, &score);
	if (search->status != CORE_OK || score.matches == 0)
	{
		nlopt_force_stop(search->optimizer);
		return 0;
	}
	if (search->options->progress != NULL)
		search->options->progress(search->options->context, ++search->replays);
	for (unsigned i = 0; i < count; i++)
		penalty += steps[i] * steps[i] / (2 * PRIOR_STEPS * PRIOR_STEPS);
	return score.log_loss + penalty / (double) score.matches;
}

/* However the optimizer ends, it leaves in steps the best point that it saw. Returns its loss. */
static double
descend(FitSearch *search, double *steps)
{
	SearchSpace *space = search->space;
	double least_loss = INFINITY;

	search->optimizer = nlopt_create(NLOPT_LN_BOBYQA, space->count);
	for (int i = 0; i < space->count; i++)
	{
		const FreeParameter *parameter = &space->parameters[i];

		nlopt_set_lower_bound(search->optimizer, i, steps_to(parameter, parameter->min));
		nlopt_set_upper_bound(search->optimizer, i, steps_to(parameter, parameter->max));
	}
	nlopt_set_min_objective(search->optimizer, objective, search);
	nlopt_set_initial_step1(search->optimizer, 1);
	nlopt_set_xtol_abs1(search->optimizer, 0.02);
	nlopt_set_maxeval(search->optimizer, REPLAYS_PER_PARAMETER * (space->count + 1));
	nlopt_optimize(search->optimizer, steps, &least_loss);
	nlopt_destroy(search->optimizer);
	return least_loss;
}

static void
search_parameters(FitSearch *search)
{
	SearchSpace *space = search->space;
	double best_steps[MAX_FREE_PARAMETERS] = {0};
	double least_loss = INFINITY;
	int best_choice = 0;

	for (int choice = 0; choice < Max(space->choice_count, 1) && search->status == CORE_OK;
		 choice++)
	{
		double steps[MAX_FREE_PARAMETERS] = {0};

		if (space->choice != NULL)
			*space->choice = choice;

		double loss = descend(search, steps);

		if (loss < least_loss)
		{
			least_loss = loss;
			best_choice = choice;
			memcpy(best_steps, steps, sizeof(steps));
		}
	}
	if (space->choice != NULL)
		*space->choice = best_choice;
	move_to(space, best_steps);
}

static CoreStatus
fit_earlier_matches(Judge judge, const FitOptions *options, Fit *fit)
{
	Survey *survey = host_array(judge.host, Survey, 1);
	SearchSpace space = {judge.host, survey, &options->fixed, &fit->model};
	FitSearch search = {&judge, &space, options, fit->fitted_matches};

	if (survey_history(judge.history, fit->fitted_matches, judge.ratings, survey) != CORE_OK)
		return CORE_STOPPED;
	choose_parameters(&space);
	judge.favours_recent = true;
	if (space.count > 0)
		search_parameters(&search);
	return search.status;
}

CoreStatus
fit_model(Host *host, const History *history, const Model *model, const FitOptions *options,
		  Fit *fit)
{
	int64 matches = history_matches(history);
	Judge judge = {host, history, host_array(host, Rating, history_players(history))};
	int64 holdout = (int64) round((double) matches * options->holdout);

	*fit = (Fit){*model, matches - Max(holdout, Min(LEAST_HELD_OUT, matches / 3))};

	CoreStatus status = fit_earlier_matches(judge, options, fit);

	if (status == CORE_OK)
		status = score_model(&judge, model, fit->fitted_matches, matches, &fit->before);
	if (status == CORE_OK)
		status = score_model(&judge, &fit->model, fit->fitted_matches, matches, &fit->after);
	history_release_ratings(history, judge.ratings);
	return status;
}
