/*
 * totals.c
 *		The sum of an attribute over a team, or over the match, must lie between two bounds.
 *
 * Amounts are never negative, so a group that is over the most stays over it as it grows. A player
 * with no amount counts as 0.
 */
#include "core/match/rule.h"

/* Amounts such as 0.1 do not add up exactly. */
#define ROUNDING (1 + 1e-12)

typedef struct Total
{
	const Pass *pass;
	const AttributeRule *rule;
	double *amounts; /* for each ticket, summed over its players */
} Total;

static void
reads(const MatchSettings *settings, AttributeList *attributes)
{
	const AttributeRule *rules = settings->totals.items;

	for (int i = 0; i < settings->totals.count; i++)
		want_attribute(attributes, rules[i].attribute, ATTRIBUTE_AMOUNT);
}

/* Whether one rule's least and another's most can both hold at this wait. */
static bool
agree_at(const MatchSettings *settings, const AttributeRule *low, const AttributeRule *high,
		 double wait)
{
	double least = least_at(&low->min, wait);
	double most = curve_at(&high->max, wait);

	if (low->per == PER_TEAM && high->per == PER_MATCH)
		least *= fewest_teams(settings, wait);
	if (low->per == PER_MATCH && high->per == PER_TEAM)
		most *= match_teams(settings);
	return least <= most * ROUNDING;
}

/* Curves are straight between their points, so only the points and the ends need trying. */
static bool
ever_agree(const MatchSettings *settings, const AttributeRule *low, const AttributeRule *high,
		   double timeout)
{
	const Curve *curves[] = {&low->min, &high->max, &settings->min_teams};

	for (int i = 0; i < (int) lengthof(curves); i++)
		for (int j = 0; j < curves[i]->count && curves[i]->points[j].x < timeout; j++)
			if (agree_at(settings, low, high, curves[i]->points[j].x))
				return true;
	return agree_at(settings, low, high, 0) || agree_at(settings, low, high, nextafter(timeout, 0));
}

static bool
conflicts(const MatchSettings *settings, double timeout, Reason *reason)
{
	const AttributeRule *rules = settings->totals.items;
	static const char *const scopes[] = {[PER_TEAM] = "team", [PER_MATCH] = "match"};

	for (const AttributeRule *low = rules; low != NULL && low < rules + settings->totals.count;
		 low++)
	{
		if (low->min.count == 0 && low->max.count == 0)
			return give_reason(reason, "the total of \"%s\" has neither a min nor a max",
							   low->attribute);
		for (const AttributeRule *high = rules; high < rules + settings->totals.count; high++)
			if (strcmp(low->attribute, high->attribute) == 0 &&
				!ever_agree(settings, low, high, timeout))
				return give_reason(
					reason,
					"the total of \"%s\" cannot be at least %g per %s and at most %g per %s",
					low->attribute, least_at(&low->min, 0), scopes[low->per],
					curve_at(&high->max, 0), scopes[high->per]);
	}
	return false;
}

/* Marks the tickets that pull a total towards its least, and those that pull it under its most. */
static void
mark_helpful(Pass *pass, const Total *total)
{
	const AttributeRule *rule = total->rule;
	int seats = pass->full.seats / (rule->per == PER_TEAM ? pass->full.teams : 1);
	int high = rule->min.count > 0 ? claim_traits(pass, 1) : -1;
	int low = rule->max.count > 0 ? claim_traits(pass, 1) : -1;
	double least = least_at(&rule->min, 0) / seats;
	double most = curve_at(&rule->max, 0) / seats;

	for (int ticket = 0; ticket < pass->ticket_count; ticket++)
	{
		double each = total->amounts[ticket] / pass->pool->tickets[ticket].size;

		if (high >= 0 && each >= least)
			pass->traits[ticket] |= 1U << high;
		if (low >= 0 && each <= most)
			pass->traits[ticket] |= 1U << low;
	}
}

static void
start(Pass *pass)
{
	const AttributeRule *rules = pass->settings->totals.items;

	for (int i = 0; i < pass->settings->totals.count; i++)
	{
		AttributeColumn column = find_column(pass, rules[i].attribute, ATTRIBUTE_AMOUNT);
		Total *total = pass_array(pass, Total, 1);

		*total = (Total){pass, &rules[i], pass_array(pass, double, pass->ticket_count)};
		for (int ticket = 0; ticket < pass->ticket_count; ticket++)
			for (int player = 0; player < pass->pool->tickets[ticket].size; player++)
			{
				AttributeValue value = value_of(&pass->pool->tickets[ticket], player, column);

				total->amounts[ticket] += value.count == VALUE_NUMBER ? value.number : 0;
			}
		mark_helpful(pass, total);
		note_curve(pass, &rules[i].min);
		note_curve(pass, &rules[i].max);
		enforce(pass, &totals_rule, total, rules[i].attribute);
	}
}

static double
sum_of(const Total *total, const Group *group)
{
	double sum = 0;

	for (int i = 0; i < group->count; i++)
		sum += total->amounts[ticket_number(total->pass, group->members[i])];
	return sum;
}

/* How many times a bound applies to the group: once for each team, if it is a whole match. */
static int
times_of(const Total *total, const Group *group)
{
	return total->rule->per == PER_TEAM && group->team == NO_TEAM ? group->shape->teams : 1;
}

static bool
within_bounds(const void *state, const Group *group)
{
	const Total *total = state;

	if (total->rule->per == PER_MATCH && group->team != NO_TEAM)
		return true;

	double each = sum_of(total, group) / times_of(total, group);

	return each <= curve_at(&total->rule->max, group->wait) * ROUNDING &&
		   (group->players < group->seats ||
			each * ROUNDING >= least_at(&total->rule->min, group->wait));
}

static bool
lacks_amount(const void *state, const Group *group, Others others, Reason *reason)
{
	const Total *total = state;
	int open = group->seats - group->players;
	double least = least_at(&total->rule->min, group->wait) * times_of(total, group);
	double most = curve_at(&total->rule->max, group->wait) * times_of(total, group);
	double held = sum_of(total, group);
	double offered = 0;
	double highest = 0;
	double lowest = INFINITY;

	for (int i = 0; i < others.count; i++)
	{
		double amount = total->amounts[ticket_number(total->pass, others.entries[i])];

		offered += amount;
		highest = Max(highest, amount / others.entries[i]->size);
		lowest = Min(lowest, amount / others.entries[i]->size);
	}

	double reach = held + Min(offered, highest * open);

	if (reach * ROUNDING < least)
		return give_reason(reason, "%g more of \"%s\"", least - reach, total->rule->attribute);
	return others.count > 0 && held + lowest * open > most * ROUNDING &&
		   give_reason(reason, "players with less of \"%s\"", total->rule->attribute);
}

const Rule totals_rule = {
	.name = "totals",
	.reads = reads,
	.conflicts = conflicts,
	.start = start,
	.allows_group = within_bounds,
	.allows_team = within_bounds,
	.lacks = lacks_amount,
	.objection = "the total would be out of bounds",
};
