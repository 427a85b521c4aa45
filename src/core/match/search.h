/*
 * search.h
 *		The state of the branch and bound search, shared by its files.
 */
#ifndef MATCHMAKE_SEARCH_H
#define MATCHMAKE_SEARCH_H

#include "core/match/index.h"
#include "core/match/rule.h"

#define SPARE_CANDIDATES 32 /* in a shortlist, beyond two for each seat */

typedef struct Candidate
{
	double skill;
	double players;
	double weight; /* of predictability, over all its players, per player met */
	double own;	   /* own_cost() */
	double link;   /* the cost of its pairs with the members */
	const Entry *entry;
} Candidate;

typedef struct Search
{
	Pass *pass;
	Group *group;
	int region;
	RegionSet tried; /* to the end, before this one */

	/* At each depth, the candidates still in play are a prefix of this array. */
	Candidate *candidates;
	int count;
	int capacity;
	Candidate *members;
	Candidate *swapped;
	const Entry **entries; /* workspace */
	double *reals;
	int *listed_in; /* for each entry of the index, the last shortlist that saw it */
	int shortlists;
	struct Teamwise *teamwise;

	bool thorough;	/* or else the first match found will do */
	bool descended; /* the greedy descent is over */
	int64 deadline;
} Search;

/* shortlist.c */
extern void make_shortlist(Search *search);

/* bound.c. Cost is the members' so far, and low and high are the extremes of their skills. */
extern bool is_promising(Search *search, int active, double cost, double low, double high);

/* swap.c. Offers each better group that swaps make of the complete one in the search. */
extern void improve_by_swaps(Search *search, double cost);

/* swap.c. Whether an entry may take a member's place, by the rules that do not need teams. */
extern bool may_replace(Search *search, Group *group, int leaving, const Entry *entry);

/* teamwise.c. Offers one group at most, and leaves only the anchor in the search's. */
extern void search_teamwise(Search *search);

/* Bit n of sums says that some parties hold n players between them. */
static inline uint64
add_size(uint64 sums, int size)
{
	return size < 64 ? sums | sums << size : sums;
}

static inline double
pair_cost(PointsScale scale, const Candidate *a, const Candidate *b)
{
	return gap_points(scale, a->skill - b->skill) *
		   (a->weight * b->players + b->weight * a->players);
}

static inline Candidate
make_candidate(const Search *search, const Entry *entry)
{
	const Pass *pass = search->pass;
	double weight = predictability_weight(pass, entry) / Max(pass->shape.seats - 1, 1);

	return (Candidate){.skill = entry->skill,
					   .players = entry->size,
					   .weight = weight * entry->size,
					   .own = own_cost(pass, entry, search->region),
					   .entry = entry};
}

#endif
