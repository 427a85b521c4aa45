/*
 * exchange.c
 *		The exact step of the team split: the best way to share some parties between two teams.
 *
 * It sums the subsets of each half of the parties, and pairs only those whose sizes add up.
 */
#include "core/match/exchange.h"

#include <math.h>

#include "core/bounds.h"

#define HALF_SUBSETS (1 << (EXACT_SPLIT_PARTIES / 2))

/* Every subset of a few parties, by bit mask. */
typedef struct Subsets
{
	int count;
	double sums[HALF_SUBSETS];
	int players[HALF_SUBSETS];
} Subsets;

static void
list_subsets(const Split *split, const int *parties, int count, Subsets *subsets)
{
	subsets->count = 1 << count;
	subsets->sums[0] = 0;
	subsets->players[0] = 0;
	for (int i = 0; i < count; i++)
	{
		Party party = split->parties[parties[i]];

		for (int mask = 0; mask < 1 << i; mask++)
		{
			subsets->sums[mask + (1 << i)] = subsets->sums[mask] + party.skill;
			subsets->players[mask + (1 << i)] = subsets->players[mask] + party.size;
		}
	}
}

void
apply_exchange(const Exchange *exchange, int mask, int *team_of)
{
	for (int i = 0; i < exchange->count; i++)
		team_of[exchange->parties[i]] = exchange->teams[(~mask >> i) & 1];
}

static bool
exchange_is_legal(Split *split, const Exchange *exchange, int mask, int *team_of)
{
	if (split->allows_team == NULL && split->allows_all == NULL)
		return true;
	apply_exchange(exchange, mask, team_of);
	return team_is_legal(split, team_of, exchange->teams[0]) &&
		   team_is_legal(split, team_of, exchange->teams[1]) && split_is_legal(split, team_of);
}

int
best_exchange(Split *split, Exchange *exchange, int *team_of)
{
	int low_bits = exchange->choices / 2;
	Subsets low;
	Subsets high;
	int16 starts[MAX_MATCH_PLAYERS + 2]; /* of the high subsets with each number of players */
	double sums[HALF_SUBSETS];
	uint8 masks[HALF_SUBSETS];
	double least = exchange->error;
	int best = -1;
	int steps = 0;

	list_subsets(split, exchange->parties, low_bits, &low);
	list_subsets(split, exchange->parties + low_bits, exchange->choices - low_bits, &high);

	/* A counting sort, with all that have too many players last. */
	memset(starts, 0, sizeof(int16) * (exchange->players + 2));
	for (int mask = 0; mask < high.count; mask++)
		starts[Min(high.players[mask], exchange->players + 1)]++;
	for (int players = 1; players <= exchange->players + 1; players++)
		starts[players] = (int16) (starts[players] + starts[players - 1]);
	for (int mask = 0; mask < high.count; mask++)
	{
		int at = --starts[Min(high.players[mask], exchange->players + 1)];

		sums[at] = high.sums[mask];
		masks[at] = (uint8) mask;
	}

	for (int mask = 0; mask < low.count && least > 0; mask++)
	{
		int lacking = exchange->players - low.players[mask];
		double wanted = exchange->target - low.sums[mask];

		if (lacking < 0)
			continue;
		for (int at = starts[lacking], end = starts[lacking + 1]; at < end; at++)
			if (unlikely(fabs(sums[at] - wanted) < least) &&
				exchange_is_legal(split, exchange, mask | masks[at] << low_bits, team_of))
			{
				least = fabs(sums[at] - wanted);
				best = mask | masks[at] << low_bits;
			}
		steps += starts[lacking + 1] - starts[lacking];
	}
	split->work += steps + 4 * (low.count + high.count) + split->count;
	exchange->error = least;
	return best;
}

bool
split_in_two(Split *split)
{
	double per_skill = 1.0 / split->sizes[0] + 1.0 / split->sizes[1];
	bool mirrored = split->sizes[0] == split->sizes[1] && !split->distinct_teams;
	Exchange exchange = {.count = split->count,
						 .choices = split->count - mirrored,
						 .teams = {0, 1},
						 .players = split->sizes[0],
						 .error = (split->max_gap + ROUNDING) / per_skill};

	for (int i = 0; i < split->count; i++)
	{
		exchange.parties[i] = i;
		exchange.target += split->parties[i].skill;
	}
	exchange.target = exchange.target * split->sizes[0] / (split->sizes[0] + split->sizes[1]);

	int mask = best_exchange(split, &exchange, split->team_of);

	if (mask < 0)
		return false;
	apply_exchange(&exchange, mask, split->team_of);
	split->gap = exchange.error * per_skill;
	return true;
}
