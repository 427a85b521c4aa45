/*
 * requirement.c
 *		What a queue's rules need from a ticket, and whether they can be met at all.
 */
#include "core/match/rule.h"

bool
give_reason(Reason *reason, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (reason != NULL)
		vsnprintf(reason->text, sizeof(reason->text), format, arguments);
	va_end(arguments);
	return true;
}

bool
add_to_reason(Reason *reason, const char *format, ...)
{
	size_t used = reason != NULL ? strlen(reason->text) : 0;
	va_list arguments;

	va_start(arguments, format);
	if (reason != NULL)
		vsnprintf(reason->text + used, sizeof(reason->text) - used, format, arguments);
	va_end(arguments);
	return true;
}

int
find_attribute(const AttributeList *attributes, const char *name, AttributeType type)
{
	for (int i = 0; i < attributes->count; i++)
		if (attributes->items[i].type == type && strcmp(attributes->items[i].name, name) == 0)
			return i;
	return -1;
}

Attribute *
want_attribute(AttributeList *attributes, const char *name, AttributeType type)
{
	int position = find_attribute(attributes, name, type);

	if (position < 0)
	{
		Assert(attributes->count < MAX_ATTRIBUTES);
		position = attributes->count++;
		attributes->items[position] = (Attribute){name, type};
	}
	return &attributes->items[position];
}

void
list_attributes(const MatchSettings *settings, AttributeList *attributes)
{
	attributes->count = 0;
	for (const Rule *const *rule = all_rules; *rule != NULL; rule++)
		if ((*rule)->reads != NULL)
			(*rule)->reads(settings, attributes);
}

bool
settings_pass_limit(const MatchSettings *settings, Reason *reason)
{
	for (const Setting *setting = match_settings; setting->name != NULL; setting++)
	{
		const SettingList *list = (const void *) ((const char *) settings + setting->offset);

		if ((setting->type == SETTING_LIST || setting->type == SETTING_TEXTS) &&
			list != &settings->named_teams && list->count > MAX_RULE_ITEMS)
			return give_reason(reason, "setting \"%s\" has %d elements, but the limit is %d",
							   setting->name, list->count, MAX_RULE_ITEMS);
	}
	return match_size(settings) > MAX_MATCH_PLAYERS &&
		   give_reason(reason, "a match of %d players is more than the limit of %d",
					   match_size(settings), MAX_MATCH_PLAYERS);
}

static bool
minimum_conflicts(const Curve *curve, const char *name, int most, Reason *reason)
{
	for (int i = 0; i < curve->count; i++)
		if (isfinite(curve->points[i].y) && curve->points[i].y > most)
			return give_reason(reason, "%s is %g, but there can be only %d", name,
							   curve->points[i].y, most);
	return false;
}

static bool
shape_conflicts(const MatchSettings *settings, Reason *reason)
{
	const NamedTeam *named = settings->named_teams.items;
	int count = settings->named_teams.count;

	for (int team = 0; team < count; team++)
	{

		if (minimum_conflicts(&named[team].min_size, "min_size", named[team].size, reason))
			return add_to_reason(reason, " in team \"%s\"", named[team].name);
		for (int other = 0; other < team; other++)
			if (strcmp(named[other].name, named[team].name) == 0)
				return give_reason(reason, "two teams are named \"%s\"", named[team].name);
	}
	return minimum_conflicts(&settings->min_teams, "min_teams", match_teams(settings), reason) ||
		   minimum_conflicts(&settings->min_team_size, "min_team_size", largest_team(settings),
							 reason);
}

bool
settings_conflict(const MatchSettings *settings, double timeout, Reason *reason)
{
	if (shape_conflicts(settings, reason))
		return true;
	for (const Rule *const *rule = all_rules; *rule != NULL; rule++)
		if ((*rule)->conflicts != NULL && (*rule)->conflicts(settings, timeout, reason))
			return true;
	return false;
}

/* The first rule that keeps a group of one ticket out of a team, or NULL. */
static const Check *
find_objection(const Pass *pass, Group *group, int team)
{
	for (const Check *check = pass->checks.items; check < pass->checks.items + pass->checks.count;
		 check++)
	{
		const Rule *rule = check->rule;

		group->team = NO_TEAM;
		group->seats = pass->full.seats;
		if (rule->allows_group != NULL && !rule->allows_group(check->state, group))
			return check;
		group->team = team;
		group->seats = pass->full.sizes[team];
		if (rule->allows_team != NULL && !rule->allows_team(check->state, group))
			return check;
	}
	return NULL;
}

/* Rules are taken to be at their widest either at once or at the time-out. */
bool
ticket_conflicts(Host *host, const MatchSettings *settings, double timeout, const Pool *pool,
				 Reason *reason)
{
	Pass pass = {.host = host, .settings = settings, .pool = pool};
	PassBuffer buffer;
	const Check *objection = NULL;
	Entry entry;

	pass_begin(&pass, &buffer);
	make_entry(&pass, pool->tickets, &entry);

	Group group = {.members = pass.draft.members, .shape = &pass.full};
	bool placed = pass.checks.count == 0;

	group_add(&group, &entry);
	for (int i = 0; i < 2 * pass.full.teams && !placed; i++)
		if (entry.size <= pass.full.sizes[i / 2])
		{
			group.wait = i % 2 * timeout;
			objection = find_objection(&pass, &group, i / 2);
			placed = objection == NULL;
		}
	if (objection != NULL)
	{
		give_reason(reason, "no match could hold this party under rule \"%s\"",
					objection->rule->name);
		if (objection->subject != NULL)
			add_to_reason(reason, " on \"%s\"", objection->subject);
	}
	pass_end(&pass);
	return objection != NULL;
}
