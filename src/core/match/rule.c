/*
 * rule.c
 *		The table of rules, and the calls that ask each one in force.
 */
#include "core/match/rule.h"

#define CHECK_WORK 8 /* for each member that a rule looks at */

static const Rule *const rules[] = {NULL};

void
start_rules(Pass *pass)
{
	for (const Rule *const *rule = rules; *rule != NULL; rule++)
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
enforce(Pass *pass, const Rule *rule, const void *state, const char *attribute)
{
	Check check = {rule, state, attribute};

	append_check(pass, &pass->checks, check);
	if (rule->allows_pair != NULL)
		append_check(pass, &pass->pair_checks, check);
	pass->checks_groups |= rule->allows_group != NULL;
	pass->checks_teams |= rule->allows_team != NULL;
	pass->checks_lineups |= rule->allows_lineup != NULL;
}

#define foreach_check(check, pass, hook)                                                           \
	for (const Check *check = (pass)->checks.items;                                                \
		 check != NULL && check < (pass)->checks.items + (pass)->checks.count; check++)            \
		if (check->rule->hook != NULL)

bool
rules_allow_group(Pass *pass, const Group *group)
{
	foreach_check(check, pass, allows_group)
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

	foreach_check(check, pass, allows_team)
	{
		if (!check->rule->allows_team(check->state, side))
			return false;
	}
	return true;
}

bool
rules_allow_lineup(Pass *pass, const Group *group, const int *team_of)
{
	foreach_check(check, pass, allows_lineup)
	{
		if (!check->rule->allows_lineup(check->state, group, team_of))
			return false;
	}
	return true;
}

bool
rules_may_complete(Pass *pass, const Group *group, const Entry *const *others, int count)
{
	foreach_check(check, pass, may_complete)
	{
		pass->work += (int64) CHECK_WORK * (group->count + count);
		if (!check->rule->may_complete(check->state, group, others, count))
			return false;
	}
	return true;
}
