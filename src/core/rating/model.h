/*
 * model.h
 *		Rating models, and the one step that rates a match.
 *
 * Live results, imports, rebuilds, rate_matches and fitting all call rate_match(), which depends
 * on nothing but its arguments. So the same results in the same order give the same ratings, bit
 * for bit. The order of teams and players within a match changes nothing beyond rounding.
 *
 * Each model is one file that fills in a ModelType (model_type.h), and one row of model_types.
 */
#ifndef MATCHMAKE_MODEL_H
#define MATCHMAKE_MODEL_H

#include "core/bounds.h"
#include "core/host.h"
#include "core/setting.h"

/* Times are microseconds, as in a timestamp. This one is the server's -infinity. */
#define NEVER PG_INT64_MIN

#define MODEL_COUNT 5
#define MAX_MODES 32 /* whose skills one player keeps apart; further modes use the base skill */
#define MAX_STATISTICS 64 /* in one match, and in one model */
#define MAX_IMPORTANCE 100.0

typedef struct ModelType ModelType;

/* A model and its parameters. Each model reads the fields that its settings name. */
typedef struct Model
{
	int kind; /* the position in model_types */

	double mu; /* a new player's rating */
	double sigma;
	double beta;
	double tau;
	double drift;
	bool substitutes;
	bool quit_loses_in_full;
	double draw_probability;
	double home_advantage;
	const char *margin_statistic;
	double margin_weight;
	int placement_matches; /* a rating is provisional until this many games */
	double placement_boost;

	/* Elo */
	Curve k;
	double scale;

	/* Glicko-2 */
	double volatility;
	double glicko_tau;
	double period;

	/* Weng-Lin */
	int variant;
	double epsilon;

	/* TrueSkill 2 */
	Curve experience;
	SettingList party_offsets; /* of double, from a party of two */
	double player_offset;
	double quit_unrelated;
	double quit_related;
	double mode_sigma;
	double mode_drift;
	SettingList modes;		/* of ModeValue: how much the base skill counts */
	SettingList statistics; /* of StatisticModel */
	double usual_seconds;
	double team_noise;
} Model;

/* What sets a player's skill in one mode apart from their base skill. */
typedef struct ModeSkill
{
	uint32 mode; /* a hash of its name */
	double mu;
	double sigma;
	int64 last_played;
} ModeSkill;

typedef struct Rating
{
	double mu;
	double sigma; /* 0 in Elo */
	double shown; /* the conservative rating, except that a win never lowers it */
	int64 last_played;
	int32 games;

	/* Only rating_pack() and rating_unpack() need to know of these. */
	int32 mode_count;
	ModeSkill *modes;
	double volatility;
} Rating;

/* One player's part in a match. */
typedef struct Seat
{
	double participation; /* from 0 to 1; 1 if not known */
	int32 player;		  /* a position in the caller's array of ratings */
	int16 team;			  /* from 1 */
	int16 party;		  /* 0 for none, else a label up to MAX_MATCH_PLAYERS that it shares */
	bool home;
	bool quit;
} Seat;

/* A checked result: two or more teams, none empty, no player twice. Seats are in any order. */
typedef struct MatchResult
{
	int count;
	const Seat *seats;
	int teams;
	const int32 *ranks; /* team t's is ranks[t - 1] */

	int64 played_at;   /* or NEVER, and then no time passes */
	double importance; /* from 0 to MAX_IMPORTANCE; 1 if not known */
	double seconds;	   /* not positive if not known */
	double margin;	   /* of victory; 0 if not known */
	const char *mode;  /* may be NULL */

	/* A row of statistic_count values for each seat, finite or else NAN where one is missing. */
	int statistic_count;
	const char *const *statistic_names;
	const float *statistics;
} MatchResult;

/* How many teams share first place, and that rank. */
static inline int
count_winners(const int32 *ranks, int teams, int32 *best)
{
	int winners = 0;

	*best = PG_INT32_MAX;
	for (int t = 0; t < teams; t++)
		*best = Min(*best, ranks[t]);
	for (int t = 0; t < teams; t++)
		winners += ranks[t] == *best;
	return winners;
}

/* Players' statistics before the end of the match, by seat and then from the earliest. */
typedef struct Snapshots
{
	int count;
	const int32 *positions;	 /* the seat, from 1 */
	const float *seconds;	 /* into the match, or NAN */
	const float *statistics; /* a row for each snapshot, as a MatchResult has for each seat */
} Snapshots;

/*
 * Forecasts a match, then updates ratings[seat.player] for each seat. chances, unless NULL, gets
 * each team's chance to win, from nothing that the match itself decided. A player's first match
 * in a mode allocates from the host.
 */
extern void rate_match(Host *host, const Model *model, const MatchResult *match, Rating *ratings,
					   double *chances);

/* Each team's chance to win a match that is yet to be played. team[i] counts from 1. */
extern void model_forecast(const Model *model, int count, const double *mu, const double *sigma,
						   const int32 *team, int teams, double *chances);

/* The skill that each player gains in a party. One larger than the list goes takes the last. */
static inline double
party_offset(const Model *model, int size)
{
	const SettingList *offsets = &model->party_offsets;

	if (size < 2 || offsets->count == 0)
		return 0;
	return ((const double *) offsets->items)[Min(size - 2, offsets->count - 1)];
}

/* The spread of one player's performance; Elo and Glicko-2 imply one by their scale. */
extern double model_beta(const Model *model);

extern const char *model_name(const Model *model);

extern Rating new_rating(const Model *model);

/* The rating's sigma at a later time, grown by the player's absence. */
extern double sigma_at(const Model *model, const Rating *rating, int64 time);

/* A player's mu and sigma in one mode. Only TrueSkill 2 tells modes apart. */
extern void rating_in_mode(const Model *model, const Rating *rating, const char *mode, double *mu,
						   double *sigma);

/* A change made by hand: a starting rating, a balance patch, or a season's soft reset. */
typedef struct Adjustment
{
	double mu; /* these two replace the rating's, unless NAN */
	double sigma;
	double pull;		/* the share of the way that mu then moves to a new player's */
	double added_sigma; /* added in quadrature, up to a new player's sigma */
} Adjustment;

extern void adjust_rating(const Model *model, const Adjustment *adjustment, Rating *rating);

/*
 * The state that only some models keep, as numbers to store beside the rating's first five
 * fields. Returns how many: none for most models, and otherwise the first is a version.
 */
#define MAX_PACKED_RATING (2 + 5 * MAX_MODES)
extern int rating_pack(const Rating *rating, double *packed);

/* Fills in a rating that began as new_rating(). False if the numbers are not rating_pack's. */
extern bool rating_unpack(Host *host, const double *packed, int count, Rating *rating);

/* The key "model", then the keys that every model has, then one model's own. */
extern const Setting model_choice_setting[];
extern const Setting common_model_settings[];
extern const Setting *model_settings(int kind);

/* Ends with NULL. */
extern const char *const model_names[];

extern Model default_model(int kind);

/* Whether any model has a setting of this name. */
extern bool is_model_setting(const char *name);

#endif
