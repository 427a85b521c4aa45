/*
 * no_rematch.c
 *		Recent opponents stay apart for a while, if the queue or either ticket asks for it.
 */
#include "core/match/rule.h"

static void
start(Pass *pass)
{
	for (int i = 0; pass->any_details && i < pass->ticket_count; i++)
	{
		const TicketDetails *details = pass->pool->tickets[i].details;

		if (details != NULL && details->opponents.count > 0)
		{
			pass->timed = true;
			enforce(pass, &no_rematch_rule, pass, NULL);
			return;
		}
	}
}

static bool
avoids(const Pass *pass, const Entry *entry, const Entry *other, double wait)
{
	const TicketDetails *details = entry->ticket->details;
	const Avoidance *met =
		details != NULL ? find_avoidance(details->opponents, ticket_number(pass, other)) : NULL;

	if (met == NULL)
		return false;

	double seconds = met->seconds_ago + pass->elapsed;

	return seconds < least_at(&pass->settings->no_rematch, wait) ||
		   (details->limits != NULL &&
			seconds < least_at(&details->limits->no_rematch, entry->wait));
}

static bool
not_a_rematch(const void *state, const Entry *a, const Entry *b, double wait)
{
	return !avoids(state, a, b, wait) && !avoids(state, b, a, wait);
}

const Rule no_rematch_rule = {
	.name = "no_rematch",
	.start = start,
	.allows_pair = not_a_rematch,
	.objection = "recent opponents are kept apart",
};
