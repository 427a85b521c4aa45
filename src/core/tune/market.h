/*
 * market.h
 *		The traffic as policies and the predictor see it, and what a policy must provide.
 */
#ifndef MATCHMAKE_MARKET_H
#define MATCHMAKE_MARKET_H

#include "core/tune/state.h"

/* A value for each distance between two buckets, from -(SKILL_BUCKETS - 1) up. */
#define DISTANCES (2 * SKILL_BUCKETS - 1)

/* For a partner in this bucket, those values by the player's own bucket. */
#define seen_from(values, partner) (&(values)[SKILL_BUCKETS - 1 - (partner)])

typedef struct Supply
{
	double rate;				 /* players a second; 0 if the region has never had any */
	double partners;			 /* the part of that rate which is of a typical ticket's kind */
	float shares[SKILL_BUCKETS]; /* of it in each bucket */
} Supply;

/* A region's way to another's servers, or to where it meets another's players. */
typedef struct Link
{
	float reach;	/* the chance that they can, in the end */
	float opens_at; /* the wait from which max_latency lets them */
	float excess;	/* a player's mean latency there, above the best */
} Link;

typedef struct Market
{
	const Tuner *tuner;
	const MatchSettings *settings;
	int rows;
	Grid grid;
	Supply *supply;
	Link *routes; /* for each row, to each region's servers */
	Link *links;  /* for each pair of rows */
	double rate;
	float percentiles[SKILL_BUCKETS + 1]; /* of all regions together, at the edges of buckets */

	int seats;
	double party_size;
	double arrivals_needed; /* a ticket's mean wait, times the rate of those it may meet */

	/* From the middle of one bucket to the near edge of another, and from there to the far edge. */
	float near_points[DISTANCES];
	float more_points[DISTANCES];
} Market;

extern Market *survey_market(const Tuner *tuner);
extern void release_market(Market *market);

static inline const Link *
link_between(const Market *market, int row, int other)
{
	return &market->links[row * market->rows + other];
}

/* What the hand-set rules allow a ticket whose wait is typical: a gap, and a share of a region. */
extern double typical_gap(const Market *market);
extern double typical_reach(const Market *market, int row, int other);

/* The share of a bucket that lies within a gap, by its distance. */
extern void shares_within(const Market *market, double gap, float *shares);

/* For each bucket of a partner, and then of the player, the nearest share of the former. */
typedef float Acceptance[SKILL_BUCKETS][SKILL_BUCKETS];

/* A way to decide when to settle. A new one is a file, and a row in tuner.c. */
typedef struct PolicyMethods
{
	/* Improves on the rules, which hold its last solution where rows are marked as solved. */
	CoreStatus (*solve)(const Market *market, Rules *rules, bool thorough);

	/* Whom one region accepts from another; false if nobody. */
	bool (*accepts)(const Market *market, const Rules *rules, int row, int other,
					Acceptance shares);

	/* Multiplies a prediction made pair by pair, for what a whole group changes. */
	void (*account_for_groups)(const Market *market, const Rules *rules, int row, double *factors);

	/* Its hooks for the matcher, which may find the tuner through tuner_of(). */
	Policy (*make_policy)(const Tuner *tuner);
} PolicyMethods;

extern const PolicyMethods price_methods;
extern const PolicyMethods truematch_methods;

/* predictor.c. With NULL for the methods, the hand-set rules decide alone. */
extern CoreStatus predict_region(const Market *market, const PolicyMethods *methods,
								 const Rules *rules, int row, Profile *raw);

/* forecast.c */
extern CoreStatus make_forecast(Tuner *tuner, const Market *market, const PolicyMethods *methods,
								Prediction *prediction);
extern PopulationCell market_cell(const Market *market, int row, int bucket);

/* How far a ticket has waited past what could be expected, in seconds. */
extern double overdue(const Tuner *tuner, const Ticket *ticket, double skill);

#endif
