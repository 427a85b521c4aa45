/*
 * blocks.c
 *		A player never shares a match with one whom they block. This never lapses.
 */
#include "core/match/rule.h"

typedef struct Blocks
{
	const Pass *pass;
	uint8 *marks; /* for each ticket, so that most pairs need not be looked up */
} Blocks;

#define BLOCKS_ANOTHER 1
#define IS_BLOCKED 2

static void
start(Pass *pass)
{
	Blocks *blocks = NULL;

	for (int i = 0; pass->any_details && i < pass->ticket_count; i++)
	{
		const TicketDetails *details = pass->pool->tickets[i].details;

		if (details == NULL || details->blocked.count == 0)
			continue;
		if (blocks == NULL)
		{
			blocks = pass_array(pass, Blocks, 1);
			*blocks = (Blocks){pass, pass_array(pass, uint8, pass->ticket_count)};
			enforce(pass, &blocks_rule, blocks, NULL);
		}
		blocks->marks[i] |= BLOCKS_ANOTHER;
		for (int j = 0; j < details->blocked.count; j++)
			blocks->marks[details->blocked.items[j].ticket] |= IS_BLOCKED;
	}
}

static inline bool
has_blocked(const Blocks *blocks, const Entry *entry, const Entry *other)
{
	int number = ticket_number(blocks->pass, other);

	return (blocks->marks[ticket_number(blocks->pass, entry)] & BLOCKS_ANOTHER) &&
		   (blocks->marks[number] & IS_BLOCKED) &&
		   find_avoidance(entry->ticket->details->blocked, number) != NULL;
}

static bool
not_blocked(const void *state, const Entry *a, const Entry *b, double wait)
{
	return !has_blocked(state, a, b) && !has_blocked(state, b, a);
}

const Rule blocks_rule = {
	.name = "blocks",
	.start = start,
	.allows_pair = not_blocked,
	.objection = "one player has blocked another",
};
