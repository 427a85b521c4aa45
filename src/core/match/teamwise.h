/*
 * teamwise.h
 *		A match that is being built one team at a time, shared by teamwise.c and listing.c.
 */
#ifndef MATCHMAKE_TEAMWISE_H
#define MATCHMAKE_TEAMWISE_H

#include "core/match/search.h"

typedef struct Teamwise
{
	Search *search;
	Group *group;
	int *team_of;
	const Entry **spares; /* nearest first; NULL once taken */
	int count;
	int *of_size; /* how many spares have each party size */
	int64 deadline;
	struct Lists *lists;
} Teamwise;

extern bool has_effort(const Teamwise *build);

/* Adds an entry to the group, if the rules allow it in that team. */
extern bool try_seating(Teamwise *build, const Entry *entry, int team);

/* Offers the complete group, and says whether it is the best so far. */
extern bool offer_built(Teamwise *build);

/* listing.c. The group holds only the anchor, whose team has so much room left. */
extern bool can_list_teams(const Shape *shape);
extern void pair_listed_teams(Teamwise *build, int anchors_team, int room);

#endif
