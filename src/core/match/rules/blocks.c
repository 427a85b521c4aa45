/*
 * blocks.c
 *		A player never shares a match with one whom they block. This never lapses.
 */
#include "core/match/rule.h"

static void
start(Pass *pass)
{
	for (int i = 0; pass->any_details && i < pass->ticket_count; i++)
	{
		const TicketDetails *details = pass->pool->tickets[i].details;

		if (details != NULL && details->blocked.count > 0)
		{
			enforce(pass, &blocks_rule, pass, NULL);
			return;
		}
	}
}

static bool
blocks(const Pass *pass, const Entry *entry, const Entry *other)
{
	const TicketDetails *details = entry->ticket->details;

	return details != NULL && details->blocked.count > 0 &&
		   find_avoidance(details->blocked, ticket_number(pass, other)) != NULL;
}

static bool
not_blocked(const void *state, const Entry *a, const Entry *b, double wait)
{
	return !blocks(state, a, b) && !blocks(state, b, a);
}

const Rule blocks_rule = {
	.name = "blocks",
	.start = start,
	.allows_pair = not_blocked,
	.objection = "one player has blocked another",
};
