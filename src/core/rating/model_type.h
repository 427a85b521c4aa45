/*
 * model_type.h
 *		What a rating model provides.
 *
 * rate_match() does all that the models have in common: absence, home advantage, the weight of a
 * match and placement. A model supplies its forecast and its update, and may leave the rest NULL.
 */
#ifndef MATCHMAKE_MODEL_TYPE_H
#define MATCHMAKE_MODEL_TYPE_H

#include "core/rating/lineup.h"
#include "core/rating/search_space.h"

#define SECONDS_PER_DAY 86400.0
#define MIN_SPREAD 1e-6 /* of a beta, or of a new player's sigma */
#define MAX_DRAW_PROBABILITY 0.999

/* A match that is being rated. Entrant i of the lineup sits in seat i of the result. */
typedef struct Rated
{
	Host *host;
	const Model *model;
	const MatchResult *match;
	Rating *ratings;
	Lineup lineup;
} Rated;

struct ModelType
{
	const Setting *settings;

	/* The conservative rating is this many sigmas below mu. */
	double caution;

	double (*beta)(const Model *model);

	/* The variance that a player gains by so many days away. By default, drift^2 a day. */
	double (*absence)(const Model *model, const Rating *rating, double days);

	/* Turns the entrants from the players' ratings into their skills in this match. */
	void (*enter)(Rated *rated);

	/* Each team as the forecast sees it, and from those each team's chance to win. */
	void (*strengths)(const Model *model, const Lineup *lineup, Team *teams);
	void (*chances)(const Model *model, const Team *teams, int count, double *chances);

	void (*update)(Rated *rated);

	/* Stores in the ratings how the entrants changed. By default, as it is. */
	void (*leave)(Rated *rated, const Entrant *before);

	/* Declares the parameters that a fit may move. */
	void (*free_parameters)(SearchSpace *space);
};

extern const ModelType trueskill_type;
extern const ModelType trueskill2_type;
extern const ModelType elo_type;
extern const ModelType glicko2_type;
extern const ModelType weng_lin_type;

extern const ModelType *model_type(const Model *model);

/* As rate_match(), but hands back the teams as the forecast sees them, unless that is NULL. */
extern void rate_match_with_strengths(Host *host, const Model *model, const MatchResult *match,
									  Rating *ratings, Team *strengths);

/* The teams as that forecast would see them with each seat's skill shifted; NULL shifts none. */
extern void shifted_strengths(Host *host, const Model *model, const MatchResult *match,
							  Rating *ratings, const double *shifts, Team *strengths);

static inline Rating *
rating_in_seat(const Rated *rated, int seat)
{
	return &rated->ratings[rated->match->seats[seat].player];
}

/*
 * The share of a team's surprise that falls on one player, where players are updated one by one.
 * To quit is no way round a loss.
 */
static inline double
share_of_surprise(const Rated *rated, int seat, double surprise)
{
	double participation = rated->lineup.entrants[seat].participation;

	return rated->match->seats[seat].quit && participation > 0 && surprise < 0 ? 1 : participation;
}

/* None if either time is unknown, or if they are out of order. */
static inline double
days_between(int64 from, int64 to)
{
	return from == NEVER || to <= from ? 0
									   : ((double) to - (double) from) * (1e-6 / SECONDS_PER_DAY);
}

/* Uncertainty grows only up to a newcomer's. */
static inline double
widened(double variance, double added, double newcomer_sigma)
{
	double limit = Max(variance, newcomer_sigma * newcomer_sigma);

	return Min(variance + added, limit);
}

static inline double
variance_at(const Model *model, const ModelType *type, const Rating *rating, int64 time)
{
	double days = days_between(rating->last_played, time);
	double added = type->absence != NULL ? type->absence(model, rating, days)
										 : model->drift * model->drift * days;

	return widened(rating->sigma * rating->sigma, added, model->sigma);
}

/* Case is ignored, since an import folds its columns' names. Most names differ at once. */
static inline bool
same_statistic(const char *a, const char *b)
{
	return (a[0] | 0x20) == (b[0] | 0x20) && (strcmp(a, b) == 0 || pg_strcasecmp(a, b) == 0);
}

/* FNV-1a. A mode's is stored, so unlike the server's hashes it must not depend on the machine. */
static inline uint32
name_hash(const char *name)
{
	uint32 hash = 2166136261U;

	for (; *name != '\0'; name++)
		hash = (hash ^ (unsigned char) *name) * 16777619U;
	return hash;
}

/* The position of a statistic in the match's rows, or -1. */
extern int find_statistic(const MatchResult *match, const char *name);

#define MODEL_REAL(field, low, high, default_value, sentence)                                      \
	{                                                                                              \
#field, SETTING_REAL, offsetof(Model, field), sentence, low, high, default_value           \
	}

#define MU_SETTING(default_value)                                                                  \
	MODEL_REAL(mu, -MAX_SKILL, MAX_SKILL, default_value, "A new player's rating.")
#define SIGMA_SETTING(default_value)                                                               \
	MODEL_REAL(sigma, MIN_SPREAD, MAX_SKILL, default_value,                                        \
			   "The uncertainty of a new player's rating.")

/* The settings of the models in which a performance is skill plus normal noise. */
#define NORMAL_MODEL_SETTINGS                                                                      \
	MU_SETTING(25), SIGMA_SETTING(25. / 3),                                                        \
		MODEL_REAL(beta, MIN_SPREAD, MAX_SKILL, 25. / 6,                                           \
				   "How far one performance strays from the player's skill."),                     \
		MODEL_REAL(tau, 0, MAX_SKILL, 25. / 300, "How far a skill may change with each match."),   \
		MODEL_REAL(drift, 0, MAX_SKILL, 0, "How far a skill may change in a day."),                \
		{"substitutes", SETTING_BOOL, offsetof(Model, substitutes),                                \
		 "Whether rosters list substitutes, so that a longer one is forecast no stronger."},       \
	{                                                                                              \
		"quit_loses_in_full", SETTING_BOOL, offsetof(Model, quit_loses_in_full),                   \
			"Whether one who quits early loses as much as if they had stayed."                     \
	}

#define DRAW_PROBABILITY_SETTING                                                                   \
	MODEL_REAL(draw_probability, 0, MAX_DRAW_PROBABILITY, 0.1,                                     \
			   "How often two teams of equal skill draw.")

/* The hooks that those models share. */
extern double normal_model_beta(const Model *model);
extern void normal_model_strengths(const Model *model, const Lineup *lineup, Team *teams);
extern void normal_model_chances(const Model *model, const Team *teams, int count, double *chances);

/* Those that Elo and Glicko-2 share. */
extern void average_strengths(const Model *model, const Lineup *lineup, Team *teams);

#endif
