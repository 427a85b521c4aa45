/*
 * nearest.c
 *		The quick way to a match in a crowded pool: the anchor's nearest neighbours in skill.
 *
 * It takes each neighbour from the anchor's own region that the rules allow, and never goes back
 * on a choice. Where neighbours are this close, no search could do noticeably better.
 */
#include "core/match/index.h"
#include "core/match/rule.h"

#include "port/pg_bitutils.h"

/* Neighbours refused in a row, after which a walk is given up. */
#define PATIENCE 32

/* A group whose skills all lie within this many betas is about 3 points from even at worst. */
#define CLOSE_SPREAD 0.1

static double
group_cost(Pass *pass, const Group *group)
{
	int region = best_region(pass, group);
	double own = 0;
	double pairs = 0;

	for (int i = 0; i < group->count; i++)
	{
		const Entry *a = group->members[i];
		double weight = predictability_weight(pass, a);

		own += own_cost(pass, a, region);
		for (int j = 0; j < i; j++)
		{
			const Entry *b = group->members[j];

			pairs += gap_points(pass->points, a->skill - b->skill) * a->size * b->size *
					 (weight + predictability_weight(pass, b));
		}
	}
	pass->work += (int64) group->count * group->count;
	return own + pairs / Max(group->seats - 1, 1);
}

/* A group being gathered, with what all its members have in common. */
typedef struct Gathering
{
	Pass *pass;
	Group *group;
	RegionSet shared;
	double low;
	double high;
	int largest_party;
	int *room; /* in each team, for parties; solos fill whatever they leave */
} Gathering;

/* The fullest team with room for a party, or NO_TEAM. */
static int
find_room(const Gathering *gathering, int size)
{
	int best = NO_TEAM;

	for (int team = 0; team < gathering->group->shape->teams; team++)
		if (gathering->room[team] >= size &&
			(best == NO_TEAM || gathering->room[team] < gathering->room[best]))
			best = team;
	return best;
}

static inline bool
try_member(Gathering *gathering, const Entry *entry)
{
	Pass *pass = gathering->pass;
	Group *group = gathering->group;
	double low = Min(gathering->low, entry->skill);
	double high = Max(gathering->high, entry->skill);
	RegionSet shared = gathering->shared;
	int team = entry->size > 1 ? find_room(gathering, entry->size) : 0;

	pass->work += 25;
	if (group->players + entry->size > group->seats || high - low > pass->window ||
		team == NO_TEAM || entry->size > gathering->largest_party ||
		!share_regions(&shared, &entry->reach) ||
		(checks_pairs(pass) && !may_join(pass, group, entry)))
		return false;
	group_add(group, entry);
	if (pass->checks_groups && !rules_allow_group(pass, group))
	{
		group_drop_last(group);
		return false;
	}
	if (entry->size > 1)
		gathering->room[team] -= entry->size;
	gathering->shared = shared;
	gathering->low = low;
	gathering->high = high;
	return true;
}

static bool
is_member(const Group *group, const Entry *entry, int among_first)
{
	for (int i = 0; i < among_first; i++)
		if (group->members[i] == entry)
			return true;
	return false;
}

/* Adds neighbours until the group is full, or so many in a row have been refused. */
static void
gather_from(Gathering *gathering, Lane *lane, const Lane *filter, int patience)
{
	Pass *pass = gathering->pass;
	Group *group = gathering->group;
	int earlier = group->count;
	const Entry *entry;
	Walk walk;

	walk_from_entry(&walk, &pass->index, pass->anchor, pass->window, lane, filter);
	for (int refused = 0; refused < patience && (entry = walk_next(&walk)) != NULL;)
	{
		if (!is_member(group, entry, earlier))
			refused = try_member(gathering, entry) ? 0 : refused + 1;
		if (group->players == group->seats)
			return;
	}
}

/* Returns whether it filled the draft, and then the spread of its skills. */
static bool
gather(Pass *pass, bool like_anchor, double *spread)
{
	const Entry *anchor = pass->anchor;
	SkillIndex *index = &pass->index;
	Lane *home = home_lane(index, anchor->home);
	Group *group = start_draft(pass);
	int largest_party = like_anchor ? anchor->size : pass->largest_party;
	Gathering gathering = {pass,		  group,		 anchor->reach, anchor->skill,
						   anchor->skill, largest_party, pass->room};

	memcpy(gathering.room, pass->shape.sizes, sizeof(int) * pass->shape.teams);
	group_drop_last(group);
	if (!try_member(&gathering, anchor))
		return false;
	if (like_anchor && group->players < group->seats)
		gather_from(&gathering, &index->traits[size_trait(anchor->size)], home, PATIENCE / 2);
	if (group->players < group->seats)
		gather_from(&gathering, home, home, index->traits_in_use != 0 ? PATIENCE / 2 : PATIENCE);

	/* What is still missing may be scarce, and further off. */
	for (uint32 traits = index->traits_in_use; traits != 0 && group->players < group->seats;
		 traits &= traits - 1)
		gather_from(&gathering, &index->traits[pg_rightmost_one_pos32(traits)], home, PATIENCE / 2);
	*spread = gathering.high - gathering.low;
	return group->players == group->seats;
}

/* Returns whether it found a match so close that there is no need to search. */
bool
take_nearest(Pass *pass)
{
	const Entry *anchor = pass->anchor;
	Group *group = &pass->draft;
	double spread;

	/* A mix of parties may call for sizes that are not there, and ones like the anchor for none. */
	if (!gather(pass, false, &spread) && (pass->largest_party == 1 || !gather(pass, true, &spread)))
		return false;

	/* A ticket that can play anywhere may have gathered others from far apart. */
	bool close = spread <= CLOSE_SPREAD * pass->pool->beta &&
				 (anchor->home != NO_REGION || !pass->any_latency);

	/* With no price to meet and no rival to come, the cost decides nothing. */
	double cost = close && isinf(pass->best.cost) ? 0 : group_cost(pass, group);

	return offer_group(pass, group, cost) && close;
}
