/*
 * survey.h
 *		What a history holds, which decides what can be fitted to it and where to start.
 */
#ifndef MATCHMAKE_SURVEY_H
#define MATCHMAKE_SURVEY_H

#include "core/rating/history.h"

/* A party larger than this is fitted as one of this size. */
#define LARGEST_FITTED_PARTY 6

/* Squares of a statistic's deviations from its match's rate, and their degrees of freedom. */
typedef struct Scatter
{
	double squares;
	double freedom;
} Scatter;

typedef struct SurveyedStatistic
{
	const char *name;
	Scatter overall;
	Scatter by_mode[MAX_MODES];

	/* Over matches, the sum of its correlation with the result. */
	double agreement;
	int64 matches;
} SurveyedStatistic;

typedef struct Survey
{
	double draw_share;		/* of matches, in which first place is shared */
	double days_per_return; /* between a player's matches, on average; 0 without times */
	double usual_seconds;	/* 0 without lengths */
	int most_games;			/* of any player */

	bool has_home;
	bool has_quits;
	bool has_margins;
	bool has_teammates;
	bool has_uneven_teams;
	bool has_substitutes; /* uneven teams are mostly even in the time that they played */
	bool has_party_of[LARGEST_FITTED_PARTY + 1];

	int mode_count;
	const char *modes[MAX_MODES];
	int64 mode_matches[MAX_MODES];

	int statistic_count;
	SurveyedStatistic statistics[MAX_STATISTICS];
} Survey;

/* Surveys the first so many matches. ratings is scratch, as for history_replay(). */
extern CoreStatus survey_history(const History *history, int64 matches, Rating *ratings,
								 Survey *survey);

#endif
