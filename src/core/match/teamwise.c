/*
 * teamwise.c
 *		The last resort for an anchor: build its match one team at a time, from far and near.
 *
 * The other searches choose a group among near neighbours, and only then split it. That misses a
 * match which needs just the right mix of party sizes, a weak teammate to offset a strong one, or a
 * rare partner who is far off in skill. Here each team is legal as it is built, and swaps with
 * outsiders then draw the teams' means together.
 */
#include "core/match/teamwise.h"

#define MOST_SPARES 4096
#define BALANCE_ROUNDS 8
#define EFFORT 1000000

static Teamwise *
get_teamwise(Search *search)
{
	Pass *pass = search->pass;

	if (search->teamwise == NULL)
	{
		Teamwise *build = search->teamwise = pass_array(pass, Teamwise, 1);

		build->search = search;
		build->team_of = pass_array(pass, int, pass->full.seats);
		build->spares = pass_array(pass, const Entry *, Min(pass->index.count, MOST_SPARES));
		build->of_size = pass_array(pass, int, pass->largest_party + 1);
	}
	return search->teamwise;
}

bool
has_effort(const Teamwise *build)
{
	return build->search->pass->work < build->deadline && !must_stop(build->search->pass);
}

static void
list_spares(Teamwise *build)
{
	Pass *pass = build->search->pass;
	Lane *reach = reach_lane(&pass->index, build->search->region);
	const Entry *entry;
	Walk walk;

	build->count = 0;
	memset(build->of_size, 0, sizeof(int) * (pass->largest_party + 1));
	walk_from_entry(&walk, &pass->index, pass->anchor, pass->window, reach, reach);
	for (int looks = 0; looks < MOST_SPARES && (entry = walk_next(&walk)) != NULL; looks++)
	{
		pass->work += 15;
		if (!allows_pair(pass, pass->anchor, entry, pass->anchor->wait))
			continue;
		build->spares[build->count++] = entry;
		build->of_size[entry->size]++;
	}
}

/* Whether, with one party of this size seated, the other spares could fill the room exactly. */
static bool
leaves_fillable_room(const Teamwise *build, int size, int room)
{
	uint64 sums = 1;

	room -= size;
	if (room < 0 || room >= 64)
		return room >= 0;
	for (int other = Min(room, build->search->pass->largest_party); other > 0; other--)
		for (int n = Min(build->of_size[other] - (other == size), room / other); n > 0; n--)
			sums = add_size(sums, other);
	return sums >> room & 1;
}

/* Whether the rules allow an entry in the place of a member. */
static bool
may_take_place(Teamwise *build, int member, const Entry *entry)
{
	Pass *pass = build->search->pass;
	Group *group = build->group;
	const Entry *holder = group->members[member];

	pass->work += 20 + 4 * group->count;
	group->members[member] = entry;

	bool allowed = (!pass->checks_teams ||
					rules_allow_team(pass, group, build->team_of, build->team_of[member])) &&
				   may_replace(build->search, group, member, entry);

	group->members[member] = holder;
	return allowed;
}

bool
try_seating(Teamwise *build, const Entry *entry, int team)
{
	build->team_of[build->group->count] = team;
	group_add(build->group, entry);
	if (may_take_place(build, build->group->count - 1, entry))
		return true;
	group_drop_last(build->group);
	return false;
}

/* Seats the nearest spare that the rules allow, of one size or with 0 of any. Returns its size. */
static int
seat_nearest(Teamwise *build, int team, int room, int size)
{
	for (int i = 0; i < build->count && has_effort(build); i++)
	{
		const Entry *entry = build->spares[i];

		build->search->pass->work++;
		if (entry == NULL || (size != 0 && entry->size != size) ||
			!leaves_fillable_room(build, entry->size, room) || !try_seating(build, entry, team))
			continue;
		build->spares[i] = NULL;
		build->of_size[entry->size]--;
		return entry->size;
	}
	return 0;
}

/* Large parties go first, since small ones are needed to complete other teams. */
static bool
complete_team(Teamwise *build, int team, int room)
{
	for (int size = build->search->pass->largest_party; size > 0 && room > 0;)
		if (build->of_size[size] > 0 && leaves_fillable_room(build, size, room) &&
			seat_nearest(build, team, room, size) > 0)
			room -= size;
		else
			size--;
	return room == 0;
}

/* Those who began a team that could not be completed are not tried again. */
static bool
build_team(Teamwise *build, int team)
{
	int seats = build->group->shape->sizes[team];
	int before = build->group->count;

	for (int seated; (seated = seat_nearest(build, team, seats, 0)) > 0;)
	{
		if (complete_team(build, team, seats - seated))
			return true;
		while (build->group->count > before)
			group_drop_last(build->group);
	}
	return false;
}

/* Starts afresh. Returns the room left in the anchor's team, which is negative if it cannot be. */
static int
seat_anchor(Teamwise *build, int team)
{
	Pass *pass = build->search->pass;
	int room = pass->shape.sizes[team] - pass->anchor->size;

	build->group = start_draft(pass);
	group_drop_last(build->group);
	if (room < 0 || !try_seating(build, pass->anchor, team))
		return -1;
	list_spares(build);
	return room;
}

static bool
build_teams(Teamwise *build, int anchors_team)
{
	Pass *pass = build->search->pass;
	int room = seat_anchor(build, anchors_team);

	if (room < 0)
		return false;

	bool built = rules_may_complete(pass, build->group, (Others){build->spares, build->count}) &&
				 complete_team(build, anchors_team, room);

	for (int team = 0; team < pass->shape.teams && built; team++)
		built = team == anchors_team || build_team(build, team);
	return built;
}

static double
team_mean(const Teamwise *build, int team)
{
	const Group *group = build->group;
	double sum = 0;

	for (int i = 0; i < group->count; i++)
		if (build->team_of[i] == team)
			sum += group->members[i]->skill * group->members[i]->size;
	build->search->pass->work += group->count;
	return sum / group->shape->sizes[team];
}

/* Makes the swap with a spare that takes a team's mean nearest to a target, unless near enough. */
static bool
swap_towards(Teamwise *build, int team, double target, double near_enough)
{
	Group *group = build->group;
	double shortfall = target - team_mean(build, team);
	double least = fabs(shortfall) * 0.999;
	int leaving = 0;
	int joining = 0;

	for (int i = 1; i < group->count && fabs(shortfall) > near_enough; i++)
	{
		const Entry *member = group->members[i];
		double share = (double) member->size / group->shape->sizes[team];

		for (int j = 0; build->team_of[i] == team && j < build->count && has_effort(build); j++)
		{
			const Entry *spare = build->spares[j];

			build->search->pass->work += 2;
			if (spare == NULL || spare->size != member->size)
				continue;

			double miss = fabs(shortfall - (spare->skill - member->skill) * share);

			if (miss < least && may_take_place(build, i, spare))
			{
				least = miss;
				leaving = i;
				joining = j;
			}
		}
	}
	if (leaving == 0)
		return false;

	const Entry *left = group->members[leaving];

	group->members[leaving] = build->spares[joining];
	build->spares[joining] = left;
	return true;
}

/* The other teams come as near to the anchor's as they can, and then it goes to meet them. */
static void
draw_teams_together(Teamwise *build, int anchors_team)
{
	double near_enough = team_gap_limit(build->search->pass, build->group) / 2;
	bool moved = isfinite(near_enough) && build->group->shape->teams > 1;

	for (int round = 0; round < BALANCE_ROUNDS && moved; round++)
	{
		double target = team_mean(build, anchors_team);
		double low = INFINITY;
		double high = -INFINITY;

		for (int team = 0; team < build->group->shape->teams; team++)
		{
			if (team == anchors_team)
				continue;
			while (swap_towards(build, team, target, near_enough))
				;
			low = fmin(low, team_mean(build, team));
			high = fmax(high, team_mean(build, team));
		}
		moved = swap_towards(build, anchors_team, (low + high) / 2, near_enough);
	}
}

bool
offer_built(Teamwise *build)
{
	Search *search = build->search;
	Group *group = build->group;
	Candidate *members = search->swapped;
	double cost = 0;

	for (int i = 0; i < group->count; i++)
	{
		members[i] = make_candidate(search, group->members[i]);
		cost += members[i].own;
		for (int j = 0; j < i; j++)
			cost += pair_cost(search->pass->points, &members[i], &members[j]);
	}
	search->pass->work += 2 * (int64) group->count * group->count;
	return offer_group(search->pass, group, cost);
}

/*
 * Whether two teams miss team_gap by less than the usual step from one spare to the next. Then it
 * is not that the anchor is out of reach, only that single swaps are too coarse.
 */
static bool
is_near_miss(const Teamwise *build)
{
	const Pass *pass = build->search->pass;
	double gap = fabs(team_mean(build, 0) - team_mean(build, 1));
	double low = INFINITY;
	double high = -INFINITY;

	for (int i = 0; i < build->count; i++)
		if (build->spares[i] != NULL)
		{
			low = fmin(low, build->spares[i]->skill);
			high = fmax(high, build->spares[i]->skill);
		}
	return gap > team_gap_limit(pass, build->group) &&
		   gap * pass->shape.sizes[0] <= (high - low) / (build->count - build->group->count + 2);
}

void
search_teamwise(Search *search)
{
	Pass *pass = search->pass;
	const Shape *shape = &pass->shape;
	Teamwise *build = get_teamwise(search);

	build->deadline = pass->work + EFFORT + 20 * (int64) shape->seats * shape->seats;
	for (int team = 0; team < shape->teams && !pass->found && has_effort(build); team++)
	{
		if (team > 0 && !pass->distinct_teams && shape->sizes[team] == shape->sizes[team - 1])
			continue;
		if (!build_teams(build, team))
			continue;
		draw_teams_together(build, team);
		if (!offer_built(build) && can_list_teams(shape) && is_near_miss(build))
			pair_listed_teams(build, team, seat_anchor(build, team));
	}
	search->group = start_draft(pass);
}
