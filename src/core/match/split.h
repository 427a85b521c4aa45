/*
 * split.h
 *		Deals whole parties into teams of given sizes, so that the teams' mean skills are close.
 */
#ifndef MATCHMAKE_SPLIT_H
#define MATCHMAKE_SPLIT_H

#include "core/host.h"

#define NO_TEAM (-1)

/* Two teams with at most this many parties between them are split exactly, whatever the effort. */
#define EXACT_SPLIT_PARTIES 16

typedef struct Party
{
	double skill; /* summed over its players */
	int size;
	int options; /* among parties of one size, those with fewest are placed first */
} Party;

typedef struct Split Split;

struct Split
{
	const Party *parties;
	int count;
	const int *sizes; /* they add up to the parties' sizes */
	int teams;
	double max_gap; /* between the highest and the lowest mean */

	/*
	 * Further rules, or NULL. The first judges one team, perhaps while some parties still have
	 * NO_TEAM; the second judges a finished split.
	 */
	bool (*allows_team)(const Split *split, const int *team_of, int team);
	bool (*allows_all)(const Split *split, const int *team_of);
	void *context;
	bool distinct_teams; /* the rules tell apart teams of one size */

	/* Limits on a split that is not exact. Work is counted in steps of about a nanosecond. */
	double close_enough; /* a gap that is not worth improving */
	int64 effort;		 /* to find a legal split */
	int64 polish;		 /* to better one that no exchange between two teams improves */

	void *workspace; /* split_workspace_size() bytes */

	/* The result. */
	int *team_of;
	double gap;
	int64 work;
	bool gave_up; /* the effort ran out, so a legal split may exist though none was found */
};

extern size_t split_workspace_size(int parties, int teams);

/* False if no legal split was found. */
extern bool split_teams(Split *split);

#endif
