/*
 * judge.c
 *		Decides whether a complete group makes a legal match, and keeps the cheapest one offered.
 */
#include "core/match/rule.h"

#include "port/pg_bitutils.h"

/* Team means this close, in betas, are as good as equal. */
#define CLOSE_ENOUGH 0.002

#define SPLIT_EFFORT 4000000
#define POLISH_EFFORT 100000

double
allowed_skill_gap(const MatchSettings *settings, int seats, double wait)
{
	double gap = curve_at(&settings->skill_gap, wait);

	/* With teams of one, the gap between teams is the gap between tickets. */
	double team_gap = seats == match_teams(settings) ? curve_at(&settings->team_gap, wait) : gap;

	return Min(gap, team_gap);
}

double
team_gap_limit(const Pass *pass, const Group *group)
{
	double limit = curve_at(&pass->settings->team_gap, group->wait);

	if (group->players > group->count)
		limit *= pass->settings->party_leniency;
	for (int i = 0; pass->any_limits && i < group->count; i++)
	{
		const Entry *member = group->members[i];
		const TicketLimits *own = limits_of(member->ticket);

		if (own != NULL)
			limit = fmin(limit, curve_at(&own->team_gap, member->wait));
	}
	return limit;
}

/* False if the teams cannot hold so many parties as large as the last member, or larger. */
bool
parties_may_fit(const Group *group)
{
	for (int size = group->members[group->count - 1]->size; size > 1; size--)
	{
		int places = 0;

		for (int team = 0; team < group->shape->teams; team++)
			places += group->shape->sizes[team] / size;
		for (int i = 0; i < group->count; i++)
			if (group->members[i]->size >= size)
				places -= group->members[i]->size / size;
		if (places < 0)
			return false;
	}
	return true;
}

/* Whether a ticket may meet each member. */
bool
may_join(Pass *pass, const Group *group, const Entry *entry)
{
	for (int i = 0; checks_pairs(pass) && i < group->count; i++)
		if (!allows_pair(pass, group->members[i], entry, group->wait))
			return false;
	return true;
}

/* The search read the rules at the anchor's wait. An older member's wait is the one that counts. */
static bool
holds_at_longest_wait(Pass *pass, Group *group)
{
	double longest = group->wait;

	for (int i = 0; i < group->count; i++)
		longest = Max(longest, group->members[i]->wait);
	if (longest == group->wait)
		return true;
	group->wait = longest;

	double window = skill_window(pass, longest);

	pass->work += (int64) group->count * group->count;
	for (int i = 0; i < group->count; i++)
		for (int j = 0; j < i; j++)
			if (fabs(group->members[i]->skill - group->members[j]->skill) > window ||
				!allows_pair(pass, group->members[i], group->members[j], longest))
				return false;
	return shape_is_allowed(pass->settings, longest, group->shape) &&
		   rules_allow_group(pass, group);
}

typedef struct Judged
{
	Pass *pass;
	const Group *group;
} Judged;

static bool
split_allows_team(const Split *split, const int *team_of, int team)
{
	const Judged *judged = split->context;

	return rules_allow_team(judged->pass, judged->group, team_of, team);
}

static bool
split_allows_all(const Split *split, const int *team_of)
{
	const Judged *judged = split->context;

	return rules_allow_lineup(judged->pass, judged->group, team_of);
}

static bool
split_group(Pass *pass, const Group *group, int64 polish)
{
	Split *split = &pass->split;
	Judged judged = {pass, group};

	/* Skills are taken from the first member's, which keeps their sums small and exact. */
	for (int i = 0; i < group->count; i++)
	{
		const Entry *member = group->members[i];

		pass->parties[i] =
			(Party){(member->skill - group->members[0]->skill) * member->size, member->size,
					member->traits == 0 ? 0 : pg_popcount32(member->traits)};
	}
	split->parties = pass->parties;
	split->count = group->count;
	split->sizes = group->shape->sizes;
	split->teams = group->shape->teams;
	split->max_gap = team_gap_limit(pass, group);
	split->allows_team = pass->checks_teams ? split_allows_team : NULL;
	split->allows_all = pass->checks_lineups ? split_allows_all : NULL;
	split->context = &judged;
	split->distinct_teams = pass->distinct_teams;
	split->close_enough = polish > 0 ? 0 : CLOSE_ENOUGH * pass->pool->beta;
	split->effort = SPLIT_EFFORT + 20 * (int64) group->count * group->shape->teams;
	split->polish = polish;

	bool found = split_teams(split);

	split->context = NULL;
	pass->cut_short |= split->gave_up;
	pass->unsplittable |= !found;
	pass->work += split->work + 10 * (int64) group->count;
	return found;
}

/*
 * From team_means, each team's points against the others. Teams of different sizes are compared by
 * their means, as if each had half of their players.
 */
void
measure_teams(Pass *pass, const Shape *shape)
{
	memset(pass->team_points, 0, sizeof(double) * shape->teams);
	if (shape->seats == shape->teams)
		return;
	for (int a = 0; a < shape->teams; a++)
		for (int b = 0; b < a; b++)
		{
			int players = shape->sizes[a] + shape->sizes[b];
			double gap = (pass->team_means[a] - pass->team_means[b]) * players / 2;
			double points = team_balance_points(gap, players, pass->pool->beta);

			pass->team_points[a] += points / (shape->teams - 1);
			pass->team_points[b] += points / (shape->teams - 1);
		}
	pass->work += 10 * (int64) shape->teams * shape->teams;
}

/* The team term of the cost, or infinity where the policy refuses it. */
static double
team_cost(Pass *pass, const Group *group, const int *team_of)
{
	const Shape *shape = group->shape;
	double limit = pass->binding != NULL ? pass->binding->team_balance_limit : INFINITY;
	double cost = 0;

	if (shape->seats == shape->teams)
		return 0;
	memset(pass->team_means, 0, sizeof(double) * shape->teams);
	for (int i = 0; i < group->count; i++)
		pass->team_means[team_of[i]] += pass->parties[i].skill / shape->sizes[team_of[i]];
	measure_teams(pass, shape);

	for (int i = 0; i < group->count; i++)
	{
		double points = pass->team_points[team_of[i]];

		if (points > limit)
			return INFINITY;
		cost +=
			points * weights_of(pass, group->members[i])->team_balance * group->members[i]->size;
	}
	return cost + 1e-9 * pass->split.gap * pass->points.steps_per_skill;
}

static void
keep_as_best(Pass *pass, const Group *group, double cost)
{
	GroupLineup *best = &pass->best;
	const Entry **members = best->group.members;

	best->group = *group;
	best->group.members = members;
	best->group.shape = &best->shape;
	best->shape.teams = group->shape->teams;
	best->shape.seats = group->shape->seats;
	best->cost = cost;
	memcpy(best->shape.sizes, group->shape->sizes, sizeof(int) * group->shape->teams);
	memcpy(members, group->members, sizeof(Entry *) * group->count);
	memcpy(best->team_of, pass->split.team_of, sizeof(int) * group->count);
	pass->found = true;
}

/*
 * The group has passed every rule that does not need its teams, at the anchor's wait, and the cost
 * lacks only the team term. Returns whether it is the best so far.
 */
bool
offer_group(Pass *pass, Group *group, double cost)
{
	Group judged = *group;

	if (cost < pass->best.cost)
		cost += hesitation(pass, group);
	if (cost >= pass->best.cost || (pass->timed && !holds_at_longest_wait(pass, &judged)) ||
		!split_group(pass, &judged, 0))
		return false;
	cost += team_cost(pass, &judged, pass->split.team_of);
	if (cost >= pass->best.cost)
		return false;
	keep_as_best(pass, &judged, cost);
	return true;
}

/* Spends more on the teams of the chosen group than each one offered could be given. */
void
polish_best(Pass *pass)
{
	GroupLineup *best = &pass->best;

	if (best->group.count == best->shape.teams ||
		(best->shape.teams == 2 && best->group.count <= EXACT_SPLIT_PARTIES))
		return;
	if (split_group(pass, &best->group, POLISH_EFFORT) &&
		!isinf(team_cost(pass, &best->group, pass->split.team_of)))
		memcpy(best->team_of, pass->split.team_of, sizeof(int) * best->group.count);
}

/* Of the regions that all can reach, the one with the least weighted latency, summed. */
int
best_region(const Pass *pass, const Group *group)
{
	RegionSet shared = group->members[0]->reach;
	bool one_home = true;
	double least = INFINITY;
	int best = NO_REGION;

	for (int i = 0; pass->any_latency && i < group->count; i++)
	{
		int home = group->members[i]->home;

		share_regions(&shared, &group->members[i]->reach);
		one_home &= home == NO_REGION || best == NO_REGION || home == best;
		best = Max(best, home);
	}
	for (int region = 0; !one_home && region < pass->pool->region_count; region++)
	{
		double sum = 0;

		if (!reaches(&shared, region))
			continue;

		/* Even where latency is given no weight, less of it is better. */
		for (int i = 0; i < group->count && sum < least; i++)
			sum += (weights_of(pass, group->members[i])->latency + 1e-9) *
				   total_latency(pass->pool, group->members[i]->ticket, region);
		if (sum < least)
		{
			least = sum;
			best = region;
		}
	}
	return best;
}
