/*
 * matcher.h
 *		One pass of the matcher: from a pool of waiting tickets to matches.
 *
 * The live queue, the simulator and replays all call find_matches(). Rules say which matches are
 * legal, the cost says which legal match is best, and a policy says whether to settle for it now.
 * The same pool always gives the same matches.
 */
#ifndef MATCHMAKE_MATCHER_H
#define MATCHMAKE_MATCHER_H

#include "core/host.h"
#include "core/setting.h"

#define NO_REGION (-1)

/* Seconds of waiting that one unit of each metric is worth. */
typedef struct Weights
{
	double predictability;
	double team_balance;
	double latency;
	double win_rate;
} Weights;

/* What a designer sets by hand: the shape of a match, its rules and its weights. */
typedef struct MatchSettings
{
	int teams;
	int team_size;
	Weights weights;

	Curve skill_gap;
	Curve team_gap;
	double party_leniency; /* multiplies team_gap when the match holds a party */
	Curve max_latency;
	SettingList equal;
} MatchSettings;

extern const Setting match_settings[];
extern const Setting weight_settings[];

/* One party in the queue. */
typedef struct Ticket
{
	int64 id;
	double wait;
	int size;
	int games;			  /* played by its least experienced member */
	const double *skills; /* one per player */

	/*
	 * Rows of one latency per region, INFINITY where it is out of reach: one row for the whole
	 * party, or one per player. With no rows the ticket can play anywhere.
	 */
	const float *latency;
	int latency_rows;
	int home; /* the nearest region, or NO_REGION */

	const Weights *weights; /* its own, or NULL for the queue's */
	int kind;				/* from 0; tickets of one kind have the same "equal" attributes */
} Ticket;

typedef struct Pool
{
	const Ticket *tickets; /* oldest first */
	int count;
	int region_count;
	double beta; /* the spread of one player's performance, on the scale of the skills */
} Pool;

/* What a match costs a ticket's mean player, before weights. */
typedef struct Metrics
{
	double predictability; /* points above 50, against the other players one by one */
	double team_balance;   /* points above 50, team against team */
	double latency;		   /* milliseconds above the player's best */
} Metrics;

typedef struct Placement
{
	int ticket; /* its position in the pool */
	int team;	/* from 0 */
	Metrics metrics;
} Placement;

typedef struct Match
{
	int region; /* NO_REGION if every ticket can play anywhere */
	int count;
	Placement *placements; /* in order of team */
} Match;

typedef struct MatchList
{
	int count;
	Match *matches;
} MatchList;

/*
 * When to settle. A policy only ever narrows what the rules allow. It embeds this struct as its
 * first field, and leaves NULL what it has no use for; a NULL policy settles at once.
 */
typedef struct Policy Policy;

struct Policy
{
	/*
	 * The cost per player that a ticket can expect if it goes on waiting. A match forms only when
	 * its weighted metrics, summed over players, are at most the sum of their prices.
	 */
	double (*price)(const Policy *policy, const Ticket *ticket);

	/* A number for each ticket, worked out once a pass and given to allows_pair. */
	double (*position)(const Policy *policy, const Ticket *ticket);
	bool (*allows_pair)(const Policy *policy, const Ticket *a, double position_a, const Ticket *b,
						double position_b);

	/* The most points of team_balance that a match may have; INFINITY for no limit. */
	double team_balance_limit;

	/* From this wait on, a ticket takes any match that the rules allow. */
	double patience;
};

extern CoreStatus find_matches(Host *host, const MatchSettings *settings, const Policy *policy,
							   const Pool *pool, MatchList *result);

#endif
