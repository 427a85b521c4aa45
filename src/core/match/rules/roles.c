/*
 * roles.c
 *		Each team has seats for roles, and each player must get a seat for a role that they offer.
 *
 * Seats that no role claims are free for anyone, so a role lapses as its count falls. Seating is
 * bipartite matching by augmenting paths. A player who offers no role will take any.
 */
#include "core/match/rule.h"

#include "port/pg_bitutils.h"

#define ROLE_ATTRIBUTE "roles"
#define FREE_SEAT MAX_RULE_ITEMS
#define EVERY_TEAM (-1)
#define UNKNOWN_TEAM (-2)

StaticAssertDecl(SIZE_TRAITS + MAX_RULE_ITEMS <= MAX_TRAITS, "each role is a trait");

/* Players in seats. A mask has a bit for each role, and one for a free seat. */
typedef struct Seating
{
	int room[FREE_SEAT + 1];
	uint32 open; /* the roles with room */
	int count;
	uint32 *masks;
	int8 *seats;
} Seating;

typedef struct Roles
{
	const Pass *pass;
	const Role *roles;
	int count;
	int teams[MAX_RULE_ITEMS]; /* that each belongs to */
	AttributeColumn column;
	int first_trait;
	uint32 *masks; /* workspace */
	int8 *seats;
} Roles;

static void
reads(const MatchSettings *settings, AttributeList *attributes)
{
	if (settings->roles.count == 0)
		return;

	Attribute *attribute = want_attribute(attributes, ROLE_ATTRIBUTE, ATTRIBUTE_CHOICES);

	attribute->choices = settings->roles.items;
	attribute->choice_count = settings->roles.count;
}

static int
team_of_role(const MatchSettings *settings, const Role *role)
{
	const NamedTeam *named = settings->named_teams.items;

	for (int team = 0; role->team != NULL && team < settings->named_teams.count; team++)
		if (strcmp(named[team].name, role->team) == 0)
			return team;
	return role->team == NULL ? EVERY_TEAM : UNKNOWN_TEAM;
}

static inline int
seats_at(const Role *role, double wait)
{
	return role->count.count == 0 ? 1 : (int) ceil(least_at(&role->count, wait));
}

static bool
overfills_team(const MatchSettings *settings, const int *teams, double wait, Reason *reason)
{
	const Role *roles = settings->roles.items;

	for (int team = 0; team < match_teams(settings); team++)
	{
		int seats = 0;

		for (int i = 0; i < settings->roles.count; i++)
			if (teams[i] == EVERY_TEAM || teams[i] == team)
				seats += seats_at(&roles[i], wait);
		if (seats > match_team_size(settings, team))
			return give_reason(reason, "the roles need %d players in a team of %d", seats,
							   match_team_size(settings, team));
	}
	return false;
}

static bool
conflicts(const MatchSettings *settings, double timeout, Reason *reason)
{
	const Role *roles = settings->roles.items;
	int teams[MAX_RULE_ITEMS];

	for (int i = 0; i < settings->roles.count; i++)
	{
		teams[i] = team_of_role(settings, &roles[i]);
		if (teams[i] == UNKNOWN_TEAM)
			return give_reason(reason,
							   "role \"%s\" is for team \"%s\", which is not in named_teams",
							   roles[i].name, roles[i].team);
		for (int j = 0; j < i; j++)
			if (strcmp(roles[i].name, roles[j].name) == 0 &&
				(teams[i] == teams[j] || teams[i] == EVERY_TEAM || teams[j] == EVERY_TEAM))
				return give_reason(reason, "role \"%s\" is listed twice", roles[i].name);
	}
	for (int i = 0; i < settings->roles.count; i++)
		for (int j = 0; j < roles[i].count.count; j++)
			if (overfills_team(settings, teams, roles[i].count.points[j].x, reason))
				return true;
	return overfills_team(settings, teams, 0, reason);
}

static inline uint32
offered_by(const Roles *roles, const Ticket *ticket, int player)
{
	AttributeValue value = value_of(ticket, player, roles->column);

	return value.count == VALUE_CHOICES ? value.choices : (1U << roles->count) - 1;
}

static void
start(Pass *pass)
{
	if (pass->settings->roles.count == 0)
		return;

	Roles *roles = pass_array(pass, Roles, 1);
	int seats = pass->pool->opening_count > 0 ? MAX_MATCH_PLAYERS : pass->full.seats;

	*roles = (Roles){.pass = pass,
					 .roles = pass->settings->roles.items,
					 .count = pass->settings->roles.count,
					 .column = find_column(pass, ROLE_ATTRIBUTE, ATTRIBUTE_CHOICES),
					 .masks = pass_array(pass, uint32, seats + 1),
					 .seats = pass_array(pass, int8, seats + 1)};
	for (int i = 0; i < roles->count; i++)
	{
		roles->teams[i] = team_of_role(pass->settings, &roles->roles[i]);
		pass->distinct_teams |= roles->teams[i] != EVERY_TEAM;
		note_curve(pass, &roles->roles[i].count);
	}

	roles->first_trait = claim_traits(pass, roles->count);
	for (int i = 0; i < pass->ticket_count; i++)
		for (int player = 0; player < pass->pool->tickets[i].size; player++)
			pass->traits[i] |= offered_by(roles, &pass->pool->tickets[i], player)
							   << roles->first_trait;
	enforce(pass, &roles_rule, roles, NULL);
}

/* A team's seats at full strength. That of a running match may predate the settings. */
static int
full_size(const Roles *roles, const Group *group, int team)
{
	const Shape *full = &roles->pass->full;

	return Max(team < full->teams ? full->sizes[team] : 0, group->shape->sizes[team]);
}

static inline void
take_room(Seating *seating, int role)
{
	if (--seating->room[role] <= 0)
		seating->open &= ~(1U << role);
}

/* The empty seats of a team, or of all teams together. A short-handed team leaves any open. */
static void
lay_out_seats(const Roles *roles, const Group *group, Seating *seating)
{
	int first = group->team == NO_TEAM ? 0 : group->team;
	int end = group->team == NO_TEAM ? group->shape->teams : first + 1;
	int unclaimed = 0;

	seating->open = 0;
	seating->count = 0;
	seating->masks = roles->masks;
	seating->seats = roles->seats;
	for (int team = first; team < end; team++)
		unclaimed += full_size(roles, group, team);
	for (int role = 0; role < roles->count; role++)
	{
		int team = roles->teams[role];
		int teams = team == EVERY_TEAM ? end - first : team >= first && team < end;

		seating->room[role] = teams * seats_at(&roles->roles[role], group->wait);
		seating->open |= (uint32) (seating->room[role] > 0) << role;
		unclaimed -= seating->room[role];
	}
	seating->room[FREE_SEAT] = unclaimed;
	seating->open |= (uint32) (unclaimed > 0) << FREE_SEAT;
}

/* Seats a player, moving others if need be. Roles already tried lead to no empty seat. */
static bool
find_seat(Seating *seating, int player, uint32 *tried)
{
	uint32 mask = seating->masks[player] & ~*tried;

	if ((mask & seating->open) != 0)
	{
		seating->seats[player] = (int8) pg_rightmost_one_pos32(mask & seating->open);
		take_room(seating, seating->seats[player]);
		return true;
	}
	*tried |= mask;
	for (int other = 0; mask != 0 && other < seating->count; other++)
	{
		int8 seat = seating->seats[other];

		if ((mask >> seat & 1) && find_seat(seating, other, tried))
		{
			seating->seats[player] = seat;
			return true;
		}
	}
	return false;
}

static inline bool
seat_player(const Roles *roles, Seating *seating, const Entry *entry, int player)
{
	uint32 offered = entry->size == 1
						 ? entry->traits >> roles->first_trait & ((1U << roles->count) - 1)
						 : offered_by(roles, entry->ticket, player);
	uint32 tried = 0;

	seating->masks[seating->count] = offered | 1U << FREE_SEAT;
	if (!find_seat(seating, seating->count, &tried))
		return false;
	seating->count++;
	return true;
}

/* Players in a running match keep their roles, and so only use up seats. */
static bool
seat_group(const Roles *roles, const Group *group, Seating *seating)
{
	lay_out_seats(roles, group, seating);
	for (int i = 0; i < group->count; i++)
	{
		const Entry *member = group->members[i];
		const HeldSeat *held = seat_of(roles->pass, group, member);

		if (held != NULL)
			take_room(seating, held->role != NO_ROLE && seating->room[held->role] > 0 ? held->role
																					  : FREE_SEAT);
		for (int player = 0; held == NULL && player < member->size; player++)
			if (!seat_player(roles, seating, member, player))
				return false;
	}
	return true;
}

static bool
all_are_seated(const void *state, const Group *group)
{
	Seating seating;

	return seat_group(state, group, &seating);
}

static bool
lacks_roles(const void *state, const Group *group, Others others, Reason *reason)
{
	const Roles *roles = state;
	const char *separator = "players to fill the roles: ";
	Seating seating;

	seat_group(roles, group, &seating);
	for (int i = 0; i < others.count; i++)
		for (int player = 0; player < others.entries[i]->size; player++)
			if (seating.count < group->seats)
				seat_player(roles, &seating, others.entries[i], player);
	if (seating.count == group->seats || (seating.open & ~(1U << FREE_SEAT)) == 0)
		return false;

	give_reason(reason, "%s", "");
	for (int role = 0; role < roles->count; role++)
		if (seating.room[role] > 0)
		{
			add_to_reason(reason, "%s%d \"%s\"", separator, seating.room[role],
						  roles->roles[role].name);
			separator = ", ";
		}
	return true;
}

static uint32
demand_roles(const void *state, const Group *group, int *players)
{
	const Roles *roles = state;
	int left_open = -group->seats;
	Seating seating;

	lay_out_seats(roles, group, &seating);
	for (int team = 0; team < group->shape->teams; team++)
		left_open += full_size(roles, group, team);
	for (int role = 0; role < roles->count; role++)
		players[roles->first_trait + role] = seating.room[role] - left_open;
	return ((1U << roles->count) - 1) << roles->first_trait;
}

/* A player in a free seat gets the first role of that team that they asked for, if they asked. */
static int8
role_in_free_seat(const Roles *roles, const Ticket *ticket, int player, int team)
{
	AttributeValue value = value_of(ticket, player, roles->column);

	for (int role = 0; value.count == VALUE_CHOICES && role < roles->count; role++)
		if ((value.choices >> role & 1) &&
			(roles->teams[role] == EVERY_TEAM || roles->teams[role] == team))
			return (int8) role;
	return NO_ROLE;
}

/* Placements are in order of team, and within one in the order of the group. */
static void
record_roles(Pass *pass, const void *state, const GroupLineup *lineup, Match *match)
{
	const Roles *roles = state;
	const Opening *opening = lineup->group.opening;
	int8 *assigned = result_space(pass, lineup->group.players - (opening ? opening->count : 0));
	Seating seating;

	for (int i = 0, seated = 0; i < match->count; i++)
	{
		Placement *placement = &match->placements[i];
		const Ticket *ticket = &pass->pool->tickets[placement->ticket];

		if (i == 0 || placement->team != placement[-1].team)
		{
			seat_group(roles, team_of_group(pass, &lineup->group, lineup->team_of, placement->team),
					   &seating);
			seated = 0;
		}
		placement->roles = assigned;
		for (int player = 0; player < ticket->size; player++, seated++)
			*assigned++ = seated < seating.count && seating.seats[seated] != FREE_SEAT
							  ? seating.seats[seated]
							  : role_in_free_seat(roles, ticket, player, placement->team);
	}
}

const Rule roles_rule = {
	.name = "roles",
	.reads = reads,
	.conflicts = conflicts,
	.start = start,
	.allows_group = all_are_seated,
	.allows_team = all_are_seated,
	.lacks = lacks_roles,
	.demands = demand_roles,
	.record = record_roles,
	.objection = "there are too few seats for the roles offered",
};
