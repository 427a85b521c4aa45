/*
 * fit.h
 *		Fits a model's parameters to a history, by the forecasts made before each match.
 */
#ifndef MATCHMAKE_FIT_H
#define MATCHMAKE_FIT_H

#include "core/rating/history.h"

/* With fewer matches than this, a fit would mostly learn their luck. */
#define LEAST_FITTED_MATCHES 200

/* Forecasts are judged on pairs of teams that did not tie. Each match counts once. */
typedef struct ForecastScore
{
	int64 matches;
	double log_loss; /* NAN if no match had a winner */
	double accuracy;
} ForecastScore;

typedef struct FitOptions
{
	double holdout; /* the share of matches, at the end, that the search never sees */

	/* Names of settings that keep their values. */
	SettingList fixed;

	/* Unless NULL, told after each replay how many have been made. It must return. */
	void (*progress)(void *context, int replays);
	void *context;
} FitOptions;

typedef struct Fit
{
	Model model;
	int64 fitted_matches;
	ForecastScore before; /* of the parameters given, on the held-out matches */
	ForecastScore after;
} Fit;

/* The fitted model may point into the history, and into memory from the host. */
extern CoreStatus fit_model(Host *host, const History *history, const Model *model,
							const FitOptions *options, Fit *fit);

#endif
