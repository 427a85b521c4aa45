/*
 * split.c
 *		Deals whole parties into teams of given sizes, so that the teams' mean skills are close.
 *
 * Two teams are split exactly, by exchange.c. More or larger teams start from a greedy deal, or
 * from backtracking where parties or rules defeat that, and are improved two teams at a time.
 */
#include "core/match/exchange.h"

#include <math.h>

#include "common/pg_prng.h"

#define SAMPLE_PER_TEAM 6 /* parties dealt again from a team too large to take whole */
#define SAMPLE_TRIES 6
#define SHAKE_SWAPS 6
#define ENUMERABLE_PARTIES 12 /* few enough to polish by trying every split */

/* An assignment of parties to teams, with each team's totals. */
typedef struct Deal
{
	int *team_of;
	int *players;
	double *sums;
} Deal;

typedef struct Dealer
{
	Split *split;
	Deal partial; /* of the backtracking search */
	Deal trial;	  /* being improved */
	int *order;
	double mean;
	bool pack; /* fill one team after another */
	bool found;
	int64 deadline;
	pg_prng_state random;
} Dealer;

#define ST_SORT sort_for_dealing
#define ST_ELEMENT_TYPE int
#define ST_COMPARE_ARG_TYPE const Party
#define ST_COMPARE(a, b, parties) compare_for_dealing(&(parties)[*(a)], &(parties)[*(b)])
#define ST_SCOPE static
#define ST_DEFINE

static inline int
compare_for_dealing(const Party *a, const Party *b)
{
	if (a->size != b->size)
		return b->size - a->size;
	if (a->options != b->options)
		return a->options - b->options;
	return (a->skill < b->skill) - (a->skill > b->skill);
}

#include "lib/sort_template.h"

size_t
split_workspace_size(int parties, int teams)
{
	return sizeof(double) * 2 * teams + sizeof(int) * (2 * (size_t) teams + 3 * (size_t) parties);
}

/* Adds a team's parties to an exchange: all of them, or a random few. */
static void
draw_parties(Dealer *dealer, int team, int wanted, Exchange *exchange)
{
	int *drawn = exchange->parties + exchange->count;
	int seen = 0;

	for (int i = 0; i < dealer->split->count; i++)
		if (dealer->trial.team_of[i] == team)
		{
			int slot = seen < wanted ? seen : (int) pg_prng_uint64_range(&dealer->random, 0, seen);

			if (slot < wanted)
				drawn[slot] = i;
			seen++;
		}
	exchange->count += Min(seen, wanted);
	dealer->split->work += dealer->split->count + 4 * seen;
}

/* Splits two teams again. Their means only move towards each other, so the gap never grows. */
static bool
even_out(Dealer *dealer, int a, int b)
{
	Split *split = dealer->split;
	Deal *deal = &dealer->trial;
	int players = split->sizes[a] + split->sizes[b];
	bool whole = players <= EXACT_SPLIT_PARTIES;
	double excess = deal->sums[a] - (deal->sums[a] + deal->sums[b]) * split->sizes[a] / players;

	for (int tries = whole ? 1 : SAMPLE_TRIES; tries > 0; tries--)
	{
		Exchange exchange = {.teams = {a, b}, .error = fabs(excess) * (1 - 1e-6) - ROUNDING};
		double held = 0;

		draw_parties(dealer, a, whole ? players : SAMPLE_PER_TEAM, &exchange);

		int unchanged = (1 << exchange.count) - 1;

		for (int i = 0; i < exchange.count; i++)
		{
			held += split->parties[exchange.parties[i]].skill;
			exchange.players += split->parties[exchange.parties[i]].size;
		}
		draw_parties(dealer, b, whole ? players : SAMPLE_PER_TEAM, &exchange);
		exchange.choices = exchange.count;
		exchange.target = held - excess;

		int mask = best_exchange(split, &exchange, deal->team_of);

		apply_exchange(&exchange, mask < 0 ? unchanged : mask, deal->team_of);
		if (mask < 0)
			continue;
		for (int i = 0; i < exchange.count; i++)
			if (mask >> i & 1)
				held -= split->parties[exchange.parties[i]].skill;
		deal->sums[a] -= held;
		deal->sums[b] += held;
		return true;
	}
	return false;
}

static double
find_extremes(Split *split, const Deal *deal, int *lowest, int *highest)
{
	double low = INFINITY;
	double high = -INFINITY;

	*lowest = *highest = 0;
	for (int team = 0; team < split->teams; team++)
	{
		double mean = deal->sums[team] / split->sizes[team];

		if (mean < low)
		{
			low = mean;
			*lowest = team;
		}
		if (mean > high)
		{
			high = mean;
			*highest = team;
		}
	}
	split->work += 3 * (int64) split->teams;
	return high - low;
}

static void
keep_if_best(Dealer *dealer, const Deal *deal)
{
	Split *split = dealer->split;
	int lowest;
	int highest;
	double gap = find_extremes(split, deal, &lowest, &highest);

	if (gap >= split->gap)
		return;
	memcpy(split->team_of, deal->team_of, sizeof(int) * split->count);
	split->gap = gap;
	if (!dealer->found)
		dealer->deadline = split->work + split->polish;
	dealer->found = true;
}

/* Evens out the highest and the lowest team with others, for as long as that helps. */
static void
improve_trial(Dealer *dealer)
{
	Split *split = dealer->split;
	double enough = Min(split->close_enough, split->max_gap);
	bool improved = split->count > split->teams;
	int low;
	int high;

	while (improved && split->work < dealer->deadline &&
		   find_extremes(split, &dealer->trial, &low, &high) > enough)
	{
		improved = even_out(dealer, high, low);
		for (int team = 0; team < split->teams && !improved; team++)
			if (team != low && team != high)
				improved = even_out(dealer, high, team) || even_out(dealer, low, team);
	}
	keep_if_best(dealer, &dealer->trial);
}

static void
start_trial(Dealer *dealer, const int *team_of)
{
	Split *split = dealer->split;

	memcpy(dealer->trial.team_of, team_of, sizeof(int) * split->count);
	memset(dealer->trial.sums, 0, sizeof(double) * split->teams);
	for (int i = 0; i < split->count; i++)
		dealer->trial.sums[team_of[i]] += split->parties[i].skill;
	split->work += 2 * (int64) split->count;
}

static bool
is_done(const Dealer *dealer)
{
	const Split *split = dealer->split;

	return split->work >= dealer->deadline || (dealer->found && split->gap <= split->close_enough);
}

/* Swaps two parties of the trial at random, if they are of a size and the rules allow it. */
static void
swap_at_random(Dealer *dealer)
{
	Split *split = dealer->split;
	int *team_of = dealer->trial.team_of;
	int a = (int) pg_prng_uint64_range(&dealer->random, 0, split->count - 1);
	int b = (int) pg_prng_uint64_range(&dealer->random, 0, split->count - 1);
	int team_a = team_of[a];
	int team_b = team_of[b];

	split->work += RULE_WORK;
	if (split->parties[a].size != split->parties[b].size)
		return;
	team_of[a] = team_b;
	team_of[b] = team_a;
	if (team_is_legal(split, team_of, team_a) && team_is_legal(split, team_of, team_b) &&
		split_is_legal(split, team_of))
	{
		dealer->trial.sums[team_a] += split->parties[b].skill - split->parties[a].skill;
		dealer->trial.sums[team_b] += split->parties[a].skill - split->parties[b].skill;
		return;
	}
	team_of[a] = team_a;
	team_of[b] = team_b;
}

/* Leaves the best split by more swaps than one exchange can undo, and improves from there. */
static void
shake(Dealer *dealer)
{
	start_trial(dealer, dealer->split->team_of);
	for (int swaps = 0; swaps < SHAKE_SWAPS; swaps++)
		swap_at_random(dealer);
	improve_trial(dealer);
}

/* Parties go to the emptiest team and solos where skill is most wanted, unless all are packed. */
static int
preferred_team(Dealer *dealer, const Party *party)
{
	const Split *split = dealer->split;
	const Deal *deal = &dealer->partial;
	double least = INFINITY;
	int preferred = 0;

	for (int team = 0; team < split->teams; team++)
	{
		int room = split->sizes[team] - deal->players[team];
		double key = dealer->pack	   ? room
					 : party->size > 1 ? -room
									   : deal->sums[team] - dealer->mean * deal->players[team];

		if (room >= party->size && key < least)
		{
			least = key;
			preferred = team;
		}
	}
	dealer->split->work += 2 * split->teams + 10;
	return preferred;
}

/* Puts a party on a team, or with NO_TEAM takes it off. */
static void
move_party(Dealer *dealer, int index, int team)
{
	const Party *party = &dealer->split->parties[index];
	Deal *deal = &dealer->partial;
	int from = deal->team_of[index];

	if (from != NO_TEAM)
	{
		deal->players[from] -= party->size;
		deal->sums[from] -= party->skill;
	}
	if (team != NO_TEAM)
	{
		deal->players[team] += party->size;
		deal->sums[team] += party->skill;
	}
	deal->team_of[index] = team;
}

/* For a party that has no team. It keeps none if this one has no room, or the rules object. */
static bool
try_team(Dealer *dealer, int index, int team)
{
	Split *split = dealer->split;

	split->work += 4;
	if (dealer->partial.players[team] + split->parties[index].size > split->sizes[team])
		return false;
	move_party(dealer, index, team);
	if (team_is_legal(split, dealer->partial.team_of, team))
		return true;
	move_party(dealer, index, NO_TEAM);
	return false;
}

static bool
try_any_team(Dealer *dealer, int index)
{
	int preferred = preferred_team(dealer, &dealer->split->parties[index]);

	for (int i = 0; i < dealer->split->teams; i++)
		if (try_team(dealer, index, (preferred + i) % dealer->split->teams))
			return true;
	return false;
}

/* Gives a party the place of one that was dealt before it, and that can go elsewhere. */
static bool
try_displacing(Dealer *dealer, int position)
{
	int index = dealer->order[position];

	while (--position >= 0 && !is_done(dealer))
	{
		int other = dealer->order[position];
		int team = dealer->partial.team_of[other];

		move_party(dealer, other, NO_TEAM);
		if (try_team(dealer, index, team) && try_any_team(dealer, other))
			return true;
		move_party(dealer, index, NO_TEAM);
		move_party(dealer, other, team);
	}
	return false;
}

static void
finish_deal(Dealer *dealer)
{
	if (!split_is_legal(dealer->split, dealer->partial.team_of))
		return;
	start_trial(dealer, dealer->partial.team_of);
	improve_trial(dealer);
}

static void
deal_greedily(Dealer *dealer)
{
	int count = dealer->split->count;
	int dealt = 0;

	while (dealt < count &&
		   (try_any_team(dealer, dealer->order[dealt]) || try_displacing(dealer, dealt)))
		dealt++;
	if (dealt == count)
		finish_deal(dealer);
	for (int index = 0; index < count; index++)
		move_party(dealer, index, NO_TEAM);
}

/* Tries every deal. Low and high bracket the means of the full teams, and the mean of everyone. */
static void
deal_from(Dealer *dealer, int position, double low, double high)
{
	Split *split = dealer->split;
	const Deal *deal = &dealer->partial;

	if (position == split->count)
	{
		finish_deal(dealer);
		return;
	}

	int index = dealer->order[position];
	int empty_size_tried = 0;

	for (int team = 0; team < split->teams && !is_done(dealer); team++)
	{
		int size = split->sizes[team];

		if (deal->players[team] == 0 && !split->distinct_teams)
		{
			if (size == empty_size_tried)
				continue;
			empty_size_tried = size;
		}
		if (!try_team(dealer, index, team))
			continue;

		double mean = deal->players[team] == size ? deal->sums[team] / size : low;

		split->work += 15;
		if (Max(high, mean) - Min(low, mean) < split->gap)
			deal_from(dealer, position + 1, Min(low, mean), Max(high, mean));
		move_party(dealer, index, NO_TEAM);
	}
}

static void
start_dealer(Dealer *dealer, Split *split)
{
	double *reals = split->workspace;
	int *ints = (int *) (reals + 2 * (size_t) split->teams);
	int players = 0;

	memset(split->workspace, 0, split_workspace_size(split->count, split->teams));
	*dealer = (Dealer){.split = split};
	dealer->partial = (Deal){.sums = reals, .players = ints, .team_of = ints + split->teams};
	dealer->trial =
		(Deal){.sums = reals + split->teams, .team_of = dealer->partial.team_of + split->count};
	dealer->order = dealer->trial.team_of + split->count;
	pg_prng_seed(&dealer->random, split->count);
	for (int i = 0; i < split->count; i++)
	{
		dealer->order[i] = i;
		dealer->partial.team_of[i] = NO_TEAM;
		dealer->mean += split->parties[i].skill;
		players += split->parties[i].size;
	}
	dealer->mean /= players;
	sort_for_dealing(dealer->order, split->count, split->parties);
}

/* With as many parties as teams, and nothing to tell teams apart, there is only one split. */
static bool
split_one_each(Split *split)
{
	double low = INFINITY;
	double high = -INFINITY;

	for (int i = 0; i < split->count; i++)
	{
		double mean = split->parties[i].skill / split->parties[i].size;

		low = Min(low, mean);
		high = Max(high, mean);
		split->team_of[i] = i;
	}
	for (int i = 0; i < split->count; i++)
		if (split->parties[i].size != split->sizes[i] || !team_is_legal(split, split->team_of, i))
			return false;
	split->gap = high - low;
	return split->gap <= split->max_gap + ROUNDING && split_is_legal(split, split->team_of);
}

bool
split_teams(Split *split)
{
	bool alike = !split->distinct_teams;

	split->work = 0;
	split->gave_up = false;
	for (int team = 1; team < split->teams; team++)
		alike &= split->sizes[team] == split->sizes[0];
	if (split->count < split->teams)
		return false;
	if (split->count == split->teams && alike)
		return split_one_each(split);
	if (split->teams == 2 && split->count <= EXACT_SPLIT_PARTIES)
		return split_in_two(split);

	Dealer dealer;

	start_dealer(&dealer, split);
	split->gap = split->max_gap + ROUNDING;
	for (int attempt = 1; attempt <= 2 && !dealer.found; attempt++)
	{
		dealer.pack = attempt == 2;
		dealer.deadline = split->work + split->effort / 2;
		deal_greedily(&dealer);
	}
	if (!dealer.found)
		dealer.deadline = split->work + split->effort;
	if (!dealer.found || split->count <= ENUMERABLE_PARTIES)
		deal_from(&dealer, 0, dealer.mean, dealer.mean);
	split->gave_up = !dealer.found && split->work >= dealer.deadline;
	while (dealer.found && split->count > ENUMERABLE_PARTIES && !is_done(&dealer))
		shake(&dealer);
	return dealer.found;
}
