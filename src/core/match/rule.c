/*
 * rule.c
 *		The table of rules, and the calls that ask each one in force.
 */
#include "core/match/rule.h"

#define CHECK_WORK 8 /* for each member that a rule looks at */

/*
 * The cheapest to ask come first. Roles need their traits, so they precede others that want some.
 */
const Rule *const all_rules[] = {
	&distance_rule,	  &overlap_rule, &newcomers_rule,  &own_skill_gap_rule,
	&cross_play_rule, &blocks_rule,	 &no_rematch_rule, &team_spread_rule,
	&roles_rule,	  &totals_rule,	 &party_gap_rule,  NULL,
};

void
start_rules(Pass *pass)
{
	for (const Rule *const *rule = all_rules; *rule != NULL; rule++)
		if (*rule != pass->ignored)
			(*rule)->start(pass);
}

static void
append_check(Pass *pass, CheckList *list, Check check)
{
	if (list->items == NULL)
		list->items = pass_array(pass, Check, MAX_CHECKS);
	Assert(list->count < MAX_CHECKS);
	list->items[list->count++] = check;
}

void
enforce(Pass *pass, const Rule *rule, const void *state, const char *subject)
{
	Check check = {rule, state, subject};

	append_check(pass, &pass->checks, check);
	if (rule->allows_pair != NULL)
		append_check(pass, &pass->pair_checks, check);
	pass->checks_groups |= rule->allows_group != NULL;
	pass->checks_teams |= rule->allows_team != NULL;
	pass->checks_lineups |= rule->allows_lineup != NULL;
}

int
claim_traits(Pass *pass, int count)
{
	int first = SIZE_TRAITS + pass->trait_count;

	if (first + count > MAX_TRAITS)
		return -1;
	if (pass->traits == NULL)
		pass->traits = pass_array(pass, uint32, pass->ticket_count);
	pass->trait_count += count;
	return first;
}

AttributeColumn
find_column(Pass *pass, const char *name, AttributeType type)
{
	if (pass->attributes == NULL)
	{
		AttributeList *attributes = pass_array(pass, AttributeList, 1);

		list_attributes(pass->settings, attributes);
		pass->attributes = attributes;
	}
	return (AttributeColumn){find_attribute(pass->attributes, name, type), pass->attributes->count};
}

static int
compare_avoidances(const void *a, const void *b)
{
	return ((const Avoidance *) a)->ticket - ((const Avoidance *) b)->ticket;
}

const Avoidance *
find_avoidance(AvoidanceList list, int ticket)
{
	if (list.count == 0)
		return NULL;
	return bsearch(&(Avoidance){ticket}, list.items, list.count, sizeof(Avoidance),
				   compare_avoidances);
}

#define foreach_check(check, pass, hook)                                                           \
	for (const Check *check = (pass)->checks.items;                                                \
		 check != NULL && check < (pass)->checks.items + (pass)->checks.count; check++)            \
		if (check->rule->hook != NULL)

bool
rules_allow_group(Pass *pass, const Group *group)
{
	foreach_check (check, pass, allows_group)
	{
		pass->work += (int64) CHECK_WORK * group->count;
		if (!check->rule->allows_group(check->state, group))
			return false;
	}
	return true;
}

const Group *
team_of_group(Pass *pass, const Group *group, const int *team_of, int team)
{
	Group *side = &pass->team;

	*side = (Group){.members = side->members,
					.seats = group->shape->sizes[team],
					.team = team,
					.shape = group->shape,
					.wait = group->wait,
					.opening = group->opening};
	for (int i = 0; i < group->count; i++)
		if (team_of[i] == team)
			group_add(side, group->members[i]);
	return side;
}

bool
rules_allow_team(Pass *pass, const Group *group, const int *team_of, int team)
{
	const Group *side = team_of_group(pass, group, team_of, team);

	foreach_check (check, pass, allows_team)
	{
		if (!check->rule->allows_team(check->state, side))
			return false;
	}
	return true;
}

bool
rules_allow_lineup(Pass *pass, const Group *group, const int *team_of)
{
	foreach_check (check, pass, allows_lineup)
	{
		if (!check->rule->allows_lineup(check->state, group, team_of))
			return false;
	}
	return true;
}

uint32
rules_demand(Pass *pass, const Group *group, int *players)
{
	uint32 traits = 0;

	foreach_check (check, pass, demands)
		traits |= check->rule->demands(check->state, group, players);
	return traits;
}

bool
rules_may_complete(Pass *pass, const Group *group, Others others)
{
	foreach_check (check, pass, lacks)
	{
		pass->work += (int64) CHECK_WORK * (group->count + others.count);
		if (check->rule->lacks(check->state, group, others, NULL))
			return false;
	}
	return true;
}
