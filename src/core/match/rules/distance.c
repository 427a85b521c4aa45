/*
 * distance.c
 *		A numeric attribute must be close for any two tickets of a match.
 *
 * A party's number is the mean over its players. A ticket that has none is not limited.
 */
#include "core/match/rule.h"

typedef struct Distance
{
	const Pass *pass;
	const Curve *max;
	double *numbers; /* for each ticket; NaN if it has none */
} Distance;

static void
reads(const MatchSettings *settings, AttributeList *attributes)
{
	const AttributeRule *rules = settings->distance.items;

	for (int i = 0; i < settings->distance.count; i++)
		want_attribute(attributes, rules[i].attribute, ATTRIBUTE_NUMBER);
}

static double
mean_number(const Ticket *ticket, AttributeColumn column)
{
	double sum = 0;
	int count = 0;

	for (int player = 0; player < ticket->size; player++)
	{
		AttributeValue value = value_of(ticket, player, column);

		if (value.count == VALUE_NUMBER)
		{
			sum += value.number;
			count++;
		}
	}
	return count > 0 ? sum / count : NAN;
}

static void
start(Pass *pass)
{
	const AttributeRule *rules = pass->settings->distance.items;

	for (int i = 0; i < pass->settings->distance.count; i++)
	{
		AttributeColumn column = find_column(pass, rules[i].attribute, ATTRIBUTE_NUMBER);
		Distance *distance = pass_array(pass, Distance, 1);

		*distance = (Distance){pass, &rules[i].max, pass_array(pass, double, pass->ticket_count)};
		for (int ticket = 0; ticket < pass->ticket_count; ticket++)
			distance->numbers[ticket] = mean_number(&pass->pool->tickets[ticket], column);
		note_curve(pass, distance->max);
		enforce(pass, &distance_rule, distance, rules[i].attribute);
	}
}

static bool
close_enough(const void *state, const Entry *a, const Entry *b, double wait)
{
	const Distance *distance = state;
	double gap = distance->numbers[ticket_number(distance->pass, a)] -
				 distance->numbers[ticket_number(distance->pass, b)];

	return isnan(gap) || fabs(gap) <= curve_at(distance->max, wait);
}

const Rule distance_rule = {
	.name = "distance",
	.reads = reads,
	.start = start,
	.allows_pair = close_enough,
	.objection = "the numbers are too far apart",
};
