/*
 * trueskill2.h
 *		TrueSkill 2 (Minka, Cleven and Zaykov, 2018), in its online form.
 */
#ifndef MATCHMAKE_TRUESKILL2_H
#define MATCHMAKE_TRUESKILL2_H

#include "core/rating/model_type.h"

#define MAX_STATISTIC_WEIGHT 100.0
#define MIN_STATISTIC_SPREAD 1e-30
#define MAX_STATISTIC_SPREAD 1e45

/* A number that differs by mode. */
typedef struct ModeValue
{
	const char *name;
	double value;
} ModeValue;

/*
 * Within a match, a player's rate of a statistic, in spreads, is own times their performance plus
 * opponent times their opponents' mean performance, both in betas, plus noise of one spread.
 */
typedef struct StatisticModel
{
	const char *name;
	double own;
	double opponent;
	double spread;
	SettingList modes; /* of ModeValue: the spread in modes where it differs */
} StatisticModel;

static inline double
value_in_mode(const SettingList *values, const char *mode, double otherwise)
{
	const ModeValue *items = values->items;

	for (int m = 0; mode != NULL && m < values->count; m++)
		if (items[m].name[0] == mode[0] && strcmp(items[m].name, mode) == 0)
			return items[m].value;
	return otherwise;
}

/* A statistic's total, over a time that is measured in matches of the usual length. */
typedef struct StatisticTally
{
	double total;
	double time;
} StatisticTally;

/* Each seat's tally, empty if it has no value or too little time. Returns their sum. */
extern StatisticTally tally_statistic(const MatchResult *match, int column, double usual_seconds,
									  StatisticTally *tallies);

/* mode is the hash of its name. NULL if the player has no offset there. */
extern ModeSkill *find_mode_skill(const Rating *rating, uint32 mode);

/* For each seat, how many play in its party. */
extern void party_sizes(const MatchResult *match, int *sizes);

/* Updates the entrants' skills by all that the match shows: quits, statistics and the result. */
extern void observe_performances(Rated *rated);

#endif
