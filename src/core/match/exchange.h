/*
 * exchange.h
 *		The exact step of the team split: the best way to share some parties between two teams.
 */
#ifndef MATCHMAKE_EXCHANGE_H
#define MATCHMAKE_EXCHANGE_H

#include "core/match/split.h"

#define RULE_WORK 40
#define ROUNDING 1e-9 /* sums in another order must not break a limit that is met exactly */

/* Some parties to be shared between two teams. */
typedef struct Exchange
{
	int parties[EXACT_SPLIT_PARTIES];
	int count;
	int choices; /* the parties past these go to the second team */
	int teams[2];
	int players;   /* that the first team takes */
	double target; /* the skill it would take to make the means equal */
	double error;  /* the least distance from that so far */
} Exchange;

/*
 * The mask of the parties that the first team should take, or -1 if no legal choice has less than
 * the error given. Scribbles on their entries in team_of.
 */
extern int best_exchange(Split *split, Exchange *exchange, int *team_of);
extern void apply_exchange(const Exchange *exchange, int mask, int *team_of);

/* All of split_teams(), for two teams of at most EXACT_SPLIT_PARTIES. */
extern bool split_in_two(Split *split);

static inline bool
team_is_legal(Split *split, const int *team_of, int team)
{
	if (split->allows_team == NULL)
		return true;
	split->work += RULE_WORK + split->count;
	return split->allows_team(split, team_of, team);
}

static inline bool
split_is_legal(Split *split, const int *team_of)
{
	if (split->allows_all == NULL)
		return true;
	split->work += RULE_WORK + split->count;
	return split->allows_all(split, team_of);
}

#endif
