/*
 * own_skill_gap.c
 *		A ticket's own limit on the gap in skill to each other ticket of its match.
 */
#include "core/match/rule.h"

static void
start(Pass *pass)
{
	if (pass->any_limits)
		enforce(pass, &own_skill_gap_rule, NULL, NULL);
}

static bool
accepts(const Entry *entry, double gap)
{
	const TicketLimits *limits = limits_of(entry->ticket);

	return limits == NULL || gap <= curve_at(&limits->skill_gap, entry->wait);
}

static bool
both_accept(const void *state, const Entry *a, const Entry *b, double wait)
{
	return accepts(a, fabs(a->skill - b->skill)) && accepts(b, fabs(a->skill - b->skill));
}

const Rule own_skill_gap_rule = {
	.name = "own skill_gap",
	.start = start,
	.allows_pair = both_accept,
	.objection = "the gap in skill is wider than one of the tickets accepts",
};
