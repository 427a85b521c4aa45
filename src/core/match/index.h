/*
 * index.h
 *		The waiting tickets in order of skill, and walks outwards from a skill.
 */
#ifndef MATCHMAKE_INDEX_H
#define MATCHMAKE_INDEX_H

#include "core/match/pass.h"

typedef struct Walk
{
	SkillIndex *index;
	Lane *lane;
	const Lane *filter;
	double centre;
	double radius;
	int first; /* the kind's entries */
	int end;

	int right; /* the next entry on each side, or -1 */
	int left;
	int run_first; /* the entries with the same skill as left */
	int run_end;
} Walk;

extern void build_index(Pass *pass);
extern void remove_entry(SkillIndex *index, const Entry *entry);

/* The tickets that can play in a region, and those for whom it is best. */
extern Lane *reach_lane(SkillIndex *index, int region);
extern Lane *home_lane(SkillIndex *index, int region);

/*
 * A walk lists the unplaced entries of one kind that are in two lanes and within a radius, nearest
 * first and then oldest first. One that starts from an entry leaves that entry out.
 */
extern void walk_from_entry(Walk *walk, SkillIndex *index, const Entry *entry, double radius,
							Lane *lane, const Lane *filter);
extern void walk_from_skill(Walk *walk, SkillIndex *index, int kind, double skill, Lane *lane,
							const Lane *filter);
extern const Entry *walk_next(Walk *walk);

static inline bool
is_waiting(const SkillIndex *index, int position)
{
	return index->live.bits[position / 64] >> (position % 64) & 1;
}

#endif
