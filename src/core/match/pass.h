/*
 * pass.h
 *		The state of one pass, shared by the files of the matcher.
 *
 * matcher.c takes each ticket in turn, oldest first, as the anchor of a search. index.c lists its
 * neighbours in skill. nearest.c or search.c makes a group of them, judge.c splits that into teams
 * under the rules, and record.c writes down the best.
 */
#ifndef MATCHMAKE_PASS_H
#define MATCHMAKE_PASS_H

#include "core/bounds.h"
#include "core/match/cost.h"
#include "core/match/split.h"

#define POLL_WORK 1000000
#define MAX_CHECKS 64
#define MAX_TRAITS 32
#define SIZE_TRAITS 8 /* the first traits are party sizes; rules hand out the others */

typedef struct RegionSet
{
	uint64 words[MAX_REGIONS / 64];
} RegionSet;

/* A ticket as the search sees it, in one cache line. */
typedef struct Entry
{
	double skill; /* the party's, by the setting party_skill */
	double wait;
	const Ticket *ticket;
	RegionSet reach; /* within its latency ceiling */
	double position; /* from the policy */
	float price;	 /* from the policy, for the whole party */
	float nearest;	 /* the latency to its best region, summed over players */
	uint32 traits;	 /* what it offers that may be scarce, one bit each */
	int16 size;
	int16 home;
} Entry;

/* The teams that a search is to fill. */
typedef struct Shape
{
	int teams;
	int seats;
	int *sizes;
} Shape;

/* Tickets that would play together, or one team of them. */
typedef struct Group
{
	const Entry **members;
	int count;
	int players;
	int seats; /* the players that it has once it is complete */
	int team;  /* which team this is, or NO_TEAM for a whole match */
	const Shape *shape;
	double wait; /* at which rules are read */

	const Opening *opening; /* the running match that its first members are in, or NULL */
} Group;

/* Tickets that might join a group. */
typedef struct Others
{
	const Entry *const *entries;
	int count;
} Others;

/* A complete group with its teams. */
typedef struct GroupLineup
{
	Group group;
	Shape shape;
	int *team_of;
	double cost; /* less the prices */
} GroupLineup;

/* Entries in two levels of bits, so that a walk skips 4,096 absent ones at a step. */
typedef struct Lane
{
	uint64 *bits;
	uint64 *summary;
} Lane;

typedef struct SkillIndex
{
	Entry *entries; /* by kind, then skill, then age */
	int count;
	int *entry_of;	 /* for each ticket of the pool; -1 if no match could hold it */
	int *kind_start; /* and one more, for the end of the last kind */
	int waiting;	 /* entries not yet placed */
	int players;	 /* in those */

	Lane live;
	Lane *reach; /* for each region, or NULL when no ticket has latencies */
	Lane *home;
	Lane traits[MAX_TRAITS];
	uint32 traits_in_use;
} SkillIndex;

/* A rule in force, with what it worked out for this pass. */
typedef struct Check
{
	const struct Rule *rule;
	const void *state;
	const char *subject; /* the attribute that it is about, or NULL */
} Check;

typedef struct CheckList
{
	int count;
	Check *items;
} CheckList;

typedef struct Pass
{
	Host *host;
	const MatchSettings *settings;
	const Policy *policy;
	const Pool *pool;
	MatchList *result;

	/* For asking what would happen later, or without one rule. */
	double elapsed; /* added to every wait */
	const struct Rule *ignored;

	/* Facts about the pool. */
	int ticket_count; /* those in running matches too */
	int largest_party;
	int kinds;
	bool any_latency;
	bool any_weights;
	bool any_details;
	bool any_limits;

	bool timed; /* what the rules allow changes as tickets wait */
	PointsScale points;
	double surcharge;

	/* The shape of a full match, and the fewest players that any may have. */
	Shape full;
	int fewest_seats;

	SkillIndex index;

	const struct AttributeList *attributes;
	CheckList checks;
	CheckList pair_checks;
	bool checks_groups;
	bool checks_teams;
	bool checks_lineups;
	bool distinct_teams;
	uint32 *traits;	 /* for each ticket, from the rules; or NULL */
	int trait_count; /* handed out, beyond the sizes */
	int scarcest;	 /* the trait that was last found lacking */

	bool passed_over;	/* a ticket was not searched from, because of its mark */
	bool ignores_marks; /* the anchors are to be taken again, all of them */

	/* The search from one anchor. */
	const Entry *anchor;
	const Policy *binding; /* the policy, unless the anchor has run out of patience */
	Shape shape;
	double window;	   /* the widest skill gap */
	RegionSet regions; /* worth searching */
	GroupLineup best;
	bool found;
	bool unsplittable; /* a group was cheap enough, but had no legal teams */
	bool far_sighted;  /* it may look through the whole pool for partners */
	bool cut_short;	   /* a legal match may have been missed */

	int64 work; /* in steps of about a nanosecond */
	int64 work_at_poll;
	bool stopped;

	/* Workspace. */
	Group draft;
	Group team;
	Split split;
	Party *parties;
	int *room;
	double *team_means;
	double *team_points;
	struct Search *search;
	struct Board *board;
	struct Recorder *recorder;

	char *spare;
	size_t spare_bytes;
	void *blocks;
} Pass;

typedef struct PassBuffer
{
	double words[4096];
} PassBuffer;

/* pass.c. Memory is zeroed and lasts until pass_end(). The first of it comes from the buffer. */
extern void pass_begin(Pass *pass, PassBuffer *buffer);
extern void pass_end(Pass *pass);
extern void *pass_allocate(Pass *pass, size_t bytes);
#define pass_array(pass, type, count) ((type *) pass_allocate(pass, sizeof(type) * (count)))

/* entry.c */
extern double ticket_skill(const MatchSettings *settings, const Ticket *ticket);
extern double latency_ceiling(const MatchSettings *settings, const Ticket *ticket, double wait);
extern double worst_latency(const Pool *pool, const Ticket *ticket, int region);
extern void make_entry(const Pass *pass, const Ticket *ticket, Entry *entry);

/* shape.c */
extern bool may_start_short(const MatchSettings *settings);
extern int fewest_seats(const MatchSettings *settings, double wait);
extern bool make_shape(const MatchSettings *settings, double wait, int teams, int seats,
					   Shape *shape);
extern bool shape_is_allowed(const MatchSettings *settings, double wait, const Shape *shape);
extern int fewest_teams(const MatchSettings *settings, double wait);

/* judge.c */
extern double team_gap_limit(const Pass *pass, const Group *group);
extern bool parties_may_fit(const Group *group);
extern bool may_join(Pass *pass, const Group *group, const Entry *entry);
extern void measure_teams(Pass *pass, const Shape *shape);
extern bool offer_group(Pass *pass, Group *group, double cost);
extern void polish_best(Pass *pass);
extern int best_region(const Pass *pass, const Group *group);

/* supply.c. False if the anchor can have no match in this region, for want of some sort of player.
 */
extern bool has_supply(Pass *pass, int region);

/* nearest.c and search.c each offer groups that hold the anchor. */
extern bool take_nearest(Pass *pass);
extern void search_groups(Pass *pass, int64 effort, bool thorough);

/* bargain.c. The first may offer groups, and says whether any regions are left to search. */
extern bool seek_bargain(Pass *pass);
extern double hesitation(Pass *pass, const Group *group);

/* record.c */
extern void record_match(Pass *pass, GroupLineup *lineup);

/* Memory in the result, for a byte per player and a label per rule of each match. */
extern void *result_space(Pass *pass, size_t bytes);

/* matcher.c. All of a pass, from pass_begin() to pass_end(). */
extern CoreStatus run_pass(Pass *pass);

/* backfill.c */
extern void fill_openings(Pass *pass);

/* Asks the host, if enough work has been done since it was last asked. */
static inline bool
must_stop(Pass *pass)
{
	if (unlikely(pass->work - pass->work_at_poll > POLL_WORK))
	{
		pass->work_at_poll = pass->work;
		pass->stopped = pass->stopped || pass->host->should_stop(pass->host);
	}
	return pass->stopped;
}

static inline double
skill_window(const Pass *pass, double wait)
{
	return allowed_skill_gap(pass->settings, pass->full.seats, wait);
}

/* Whether the anchor's match must be worth its prices. */
static inline bool
is_priced(const Pass *pass)
{
	return pass->binding != NULL && pass->binding->price != NULL;
}

static inline int
size_trait(int size)
{
	return Min(size, SIZE_TRAITS) - 1;
}

static inline int
ticket_number(const Pass *pass, const Entry *entry)
{
	return (int) (entry->ticket - pass->pool->tickets);
}

/* The seat of a player in a running match, or NULL for a waiting ticket. */
static inline const HeldSeat *
seat_of(const Pass *pass, const Group *group, const Entry *entry)
{
	int number = ticket_number(pass, entry);

	return number < pass->pool->count
			   ? NULL
			   : &group->opening->seats[number - group->opening->first_ticket];
}

static inline const Weights *
weights_of(const Pass *pass, const Entry *entry)
{
	if (pass->any_weights && entry->ticket->weights != NULL)
		return entry->ticket->weights;
	return &pass->settings->weights;
}

static inline double
predictability_weight(const Pass *pass, const Entry *entry)
{
	return weights_of(pass, entry)->predictability + pass->surcharge;
}

static inline const TicketLimits *
limits_of(const Ticket *ticket)
{
	return ticket->details != NULL ? ticket->details->limits : NULL;
}

static inline bool
reaches(const RegionSet *set, int region)
{
	return set->words[region / 64] >> (region % 64) & 1;
}

/* Narrows a set to what it shares with another, and says whether anything is left. */
static inline bool
share_regions(RegionSet *set, const RegionSet *other)
{
	uint64 any = 0;

	for (int i = 0; i < (int) lengthof(set->words); i++)
		any |= set->words[i] &= other->words[i];
	return any != 0;
}

/* The latency to a region, summed over a ticket's players. */
static inline double
total_latency(const Pool *pool, const Ticket *ticket, int region)
{
	double total = 0;

	if (ticket->latency_rows == 1)
		return (double) ticket->latency[region] * ticket->size;
	for (int row = 0; row < ticket->latency_rows; row++)
		total += ticket->latency[row * pool->region_count + region];
	return total;
}

/*
 * What a ticket adds to a match's cost by itself, less its price. The last term is too small to
 * matter except between equals, where it prefers the older.
 */
static inline double
own_cost(const Pass *pass, const Entry *entry, int region)
{
	double cost = 1e-11 * ticket_number(pass, entry) - entry->price;

	if (entry->home == NO_REGION || region == NO_REGION)
		return cost;

	float excess = (float) total_latency(pass->pool, entry->ticket, region) - entry->nearest;

	return cost + weights_of(pass, entry)->latency * excess;
}

/* Points level off at 50, but the nearer of two hopeless opponents is still the better. */
static inline double
gap_points(PointsScale scale, double gap)
{
	return quick_points(scale, gap) + 1e-9 * fabs(gap) * scale.steps_per_skill;
}

static inline void
group_add(Group *group, const Entry *entry)
{
	group->members[group->count++] = entry;
	group->players += entry->size;
}

static inline void
group_drop_last(Group *group)
{
	group->players -= group->members[--group->count]->size;
}

/* Empties the workspace's group, and puts the anchor in it. */
static inline Group *
start_draft(Pass *pass)
{
	Group *draft = &pass->draft;

	*draft = (Group){.members = draft->members,
					 .seats = pass->shape.seats,
					 .team = NO_TEAM,
					 .shape = &pass->shape,
					 .wait = pass->anchor->wait};
	group_add(draft, pass->anchor);
	return draft;
}

#endif
