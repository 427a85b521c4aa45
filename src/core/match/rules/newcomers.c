/*
 * newcomers.c
 *		Brand-new players never meet the very best, and skill limits nobody else.
 *
 * This is the rule of Splitgate's social playlists. A player who is new but already above the
 * limit needs no protecting.
 */
#include "core/match/rule.h"

static void
start(Pass *pass)
{
	if (note_curve(pass, &pass->settings->newcomers.max_skill))
		enforce(pass, &newcomers_rule, &pass->settings->newcomers, NULL);
}

static int
count_above(const Ticket *ticket, double skill)
{
	int count = 0;

	for (int player = 0; player < ticket->size; player++)
		count += ticket->skills[player] > skill;
	return count;
}

static bool
is_outclassed(const Newcomers *newcomers, const Ticket *ticket, const Ticket *other, double wait)
{
	if (ticket->games >= newcomers->games)
		return false;

	double max_skill = curve_at(&newcomers->max_skill, wait);

	return count_above(other, max_skill) > 0 && count_above(ticket, max_skill) < ticket->size;
}

static bool
neither_is_outclassed(const void *state, const Entry *a, const Entry *b, double wait)
{
	return !is_outclassed(state, a->ticket, b->ticket, wait) &&
		   !is_outclassed(state, b->ticket, a->ticket, wait);
}

const Rule newcomers_rule = {
	.name = "newcomers",
	.start = start,
	.allows_pair = neither_is_outclassed,
	.objection = "new players are kept from the very best",
};
