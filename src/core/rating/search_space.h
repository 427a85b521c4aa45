/*
 * search_space.h
 *		The parameters that a fit may move, as each model declares them.
 *
 * The search works in steps from a start, each step being a change that would surprise nobody.
 * That keeps it well scaled, and lets one mild penalty hold every parameter near its start.
 */
#ifndef MATCHMAKE_SEARCH_SPACE_H
#define MATCHMAKE_SEARCH_SPACE_H

#include "core/rating/survey.h"

#define MAX_FREE_PARAMETERS 64

typedef struct FreeParameter
{
	const char *setting; /* that it belongs to */
	double *value;
	double start;
	double step;
	double min;
	double max;
	bool geometric; /* a step multiplies by exp(step) */
	bool in_betas;	/* all the above are multiples of the model's beta, which comes first */
} FreeParameter;

typedef struct SearchSpace SearchSpace;

struct SearchSpace
{
	Host *host;
	const Survey *survey;
	const SettingList *fixed;
	Model *model;

	int count;
	FreeParameter parameters[MAX_FREE_PARAMETERS];

	/* Unless NULL, a setting of so many choices, each of which gets a search of its own. */
	int *choice;
	int choice_count;

	/* Unless NULL, works out settings from parameters that are not themselves settings. */
	void (*derive)(SearchSpace *space);
	void *context;
};

extern bool is_fixed(const SearchSpace *space, const char *setting);

/* Does nothing if the parameter's setting is fixed. */
extern void free_parameter(SearchSpace *space, FreeParameter parameter);

/* A positive amount, which may turn out any number of times larger or smaller up to the reach. */
static inline FreeParameter
amount(const char *setting, double *value, double start, double reach)
{
	return (FreeParameter){setting, value, start, 0.7, start / reach, start * reach, true};
}

static inline FreeParameter
in_betas(FreeParameter parameter)
{
	parameter.in_betas = true;
	return parameter;
}

/* A gain or loss of skill. */
static inline FreeParameter
skill_offset(const char *setting, double *value)
{
	return in_betas((FreeParameter){setting, value, 0, 0.3, -20, 20});
}

/* A change of skill with time, which starts at this many betas between a player's matches. */
static inline FreeParameter
daily_drift(const SearchSpace *space, const char *setting, double *value, double start)
{
	return in_betas(amount(setting, value, start / sqrt(space->survey->days_per_return), 300));
}

/* To six digits, so that a setting reads well and means the same after a trip through text. */
extern double rounded_setting(double value);

/*
 * beta, tau and drift. A new player's mu and sigma stay, and with them the scale that players see.
 */
extern void free_normal_model(SearchSpace *space);
extern void free_trueskill(SearchSpace *space);
extern void free_trueskill2(SearchSpace *space);

#endif
