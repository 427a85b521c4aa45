/*
 * bargain.c
 *		What a small pool adds to its tickets' prices, and a quick look for a match worth them.
 *
 * A price is what a ticket can expect in a typical pool. This pool is known, so two things are
 * corrected, each by a weight that the policy gives:
 *
 * - Company. A ticket with near neighbours already waiting will soon have a good match, so it pays
 *   less for this one, and a ticket with none pays more.
 * - Hesitation. If one member carries much of a group's cost, the next arrival may well replace it,
 *   so the group must be cheaper to be worth taking now.
 *
 * Most searches under prices end in nothing. A greedy search with swaps, on a table of all pairs
 * and with no regard for rules or teams, is mostly enough where there are no rules or parties.
 * Elsewhere it says in which regions the careful search can be spared.
 */
#include "core/match/index.h"
#include "core/match/rule.h"

#define BOARD_SIZE 128
#define SWAP_ROUNDS 3
#define MOST_DISCOUNT 0.6 /* of a price, for company */
#define COMPANY_RANGE 1.2 /* of two prices: a dearer partner is no company */

/* Swaps do not save this share of the prices. */
#define HOPELESS 0.4

/* Teams that cost this share of the prices are worth a search that allows for them. */
#define DEAR_TEAMS 0.05

#define ABSENT 1e30f

/* Four floats at a time, which every 64-bit processor can do. */
#define LANES 4
typedef float Floats __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));
typedef int32 Mask __attribute__((vector_size(LANES * sizeof(int32)), aligned(4)));

#define lanes_at(array, i) (*(Floats *) &(array)[i])
#define for_lanes(i, board) for (int i = 0; i < (board)->width; i += LANES)

/* Arrays have a value for each entry of the index, and are padded to a whole number of lanes. */
typedef struct Board
{
	int width;
	int waiting;   /* when it was last laid out */
	float *skills; /* in units of two betas */
	float *sizes;
	float *weights; /* of predictability, over a ticket's players, per player met */
	float *kinds;
	float *prices;	   /* per player, before company */
	float *own;		   /* less the price, or ABSENT for a ticket that has been placed */
	float *pairs;	   /* a row for each entry */
	float **latencies; /* a row of costs for each region, after one for no region; made on demand */
} Board;

static inline Floats
choose(Mask mask, Floats yes, Floats no)
{
	return (Floats) (((Mask) yes & mask) | ((Mask) no & ~mask));
}

static inline Floats
all_lanes(float value)
{
	return (Floats){value, value, value, value};
}

/* predictability_points() to within 0.03, by Abramowitz and Stegun's formula 7.1.27 for erf. */
static inline Floats
points_of(Floats gap)
{
	Floats x = (Floats) ((Mask) gap & PG_INT32_MAX);
	Floats base = 1 + x * (0.278393f + x * (0.230389f + x * (0.000972f + x * 0.078108f)));

	base *= base;
	return (float) MAX_POINTS - (float) MAX_POINTS / (base * base);
}

static const float *
latency_row(Pass *pass, int region)
{
	Board *board = pass->board;
	float **row = &board->latencies[region + 1];

	if (*row != NULL)
		return *row;
	*row = pass_array(pass, float, board->width);
	for (int i = 0; region != NO_REGION && i < pass->index.count; i++)
	{
		const Entry *entry = &pass->index.entries[i];

		(*row)[i] =
			reaches(&entry->reach, region) ? own_cost(pass, entry, region) + entry->price : ABSENT;
	}
	return *row;
}

static void
make_board(Pass *pass)
{
	const SkillIndex *index = &pass->index;
	Board *board = pass->board = pass_array(pass, Board, 1);
	int width = board->width = TYPEALIGN(LANES, index->count);
	float **arrays[] = {&board->skills, &board->sizes, &board->weights, &board->kinds,
						&board->prices, &board->own,   &board->pairs};
	float *memory = pass_array(pass, float, (lengthof(arrays) + index->count) * width);

	for (int i = 0; i < (int) lengthof(arrays); i++)
		*arrays[i] = memory + i * width;
	board->latencies = pass_array(pass, float *, pass->pool->region_count + 1);

	for (int i = 0; i < width; i++)
	{
		const Entry *entry = &index->entries[Min(i, index->count - 1)];

		board->skills[i] =
			(entry->skill - index->entries[index->count / 2].skill) / (2 * pass->pool->beta);
		board->sizes[i] = entry->size;
		board->weights[i] =
			predictability_weight(pass, entry) * entry->size / (pass->full.seats - 1);
		board->kinds[i] = entry->ticket->kind;
		board->prices[i] = entry->price / entry->size;
	}
}

/*
 * Fills an entry's row of pairs, and returns its company: over the others, their two prices times
 * the square of the share that would be left of them if the two met. Latency counts twice, since
 * those far away are likelier to leave with their own neighbours.
 */
static float
fill_row(Pass *pass, int own, const float *present)
{
	const Board *board = pass->board;
	const float *latencies = latency_row(pass, pass->index.entries[own].home);
	float *row = &board->pairs[own * board->width];
	float skill = board->skills[own], size = board->sizes[own], weight = board->weights[own];
	float price = board->prices[own], kind = board->kinds[own];
	float per_point = 2 * weight * (pass->full.seats - 1) / size;
	Floats company = {0};

	for_lanes(i, board)
	{
		Floats points = points_of(lanes_at(board->skills, i) - skill);
		Floats sizes = lanes_at(board->sizes, i);
		Floats both = lanes_at(board->prices, i) + price + 1e-6f;
		Floats left = 1 - (per_point * points * sizes + 2 * lanes_at(latencies, i)) /
							  (both * sizes * (float) COMPANY_RANGE);
		Mask alike = lanes_at(board->kinds, i) == kind;

		left = choose(alike & (left > 0), left, all_lanes(0));
		company += left * left * both * lanes_at(present, i);
		lanes_at(row, i) =
			choose(alike, points * (lanes_at(board->weights, i) * size + sizes * weight),
				   all_lanes(ABSENT));
	}
	row[own] = 0;
	return company[0] + company[1] + company[2] + company[3] - 2 * price * size;
}

/* Sets every waiting ticket's price for the pool as it now is. */
static void
lay_out_board(Pass *pass)
{
	Board *board = pass->board;
	const Policy *policy = pass->policy;
	float present[BOARD_SIZE];

	board->waiting = pass->index.waiting;
	for (int i = 0; i < board->width; i++)
	{
		present[i] = i < pass->index.count && is_waiting(&pass->index, i) ? board->sizes[i] : 0;
		board->own[i] = ABSENT;
	}
	for (int i = 0; i < pass->index.count; i++)
	{
		if (present[i] == 0)
			continue;

		float alone = board->prices[i] * policy->lone_markup;
		float discount = policy->company * fill_row(pass, i, present) / (pass->full.seats - 1);

		pass->index.entries[i].price = present[i] * (alone - Min(discount, MOST_DISCOUNT * alone));
		board->own[i] = -pass->index.entries[i].price;
	}
	pass->work += (int64) board->waiting * board->width;
}

/* A group being tried in one region. */
typedef struct Trial
{
	const Board *board;
	int count;
	int members[BOARD_SIZE];
	float member_own[BOARD_SIZE];
	float own[BOARD_SIZE];	 /* with latency; ABSENT for members */
	float links[BOARD_SIZE]; /* the cost of each entry's pairs with the members */
} Trial;

typedef struct Pick
{
	int entry;
	float score;
} Pick;

/*
 * Of the entries with a size in this range, the least in own + scale * links: less what is spared,
 * or else per player. Among equals it is the first, which is the oldest.
 */
static inline Pick
cheapest(const Trial *trial, float scale, const float *spared, float least_size, float most_size)
{
	Floats least = all_lanes(ABSENT);
	Mask where = {0};
	Pick pick = {0, ABSENT};

	for_lanes(i, trial->board)
	{
		Floats sizes = lanes_at(trial->board->sizes, i);
		Floats score = lanes_at(trial->own, i) + scale * lanes_at(trial->links, i);

		score = spared != NULL ? score - lanes_at(spared, i) : score / sizes;

		Mask better = (score < least) & (sizes >= least_size) & (sizes <= most_size);

		least = choose(better, score, least);
		where = (where & ~better) | (i & better);
	}
	for (int lane = 0; lane < LANES; lane++)
		if (least[lane] < pick.score ||
			(least[lane] == pick.score && where[lane] + lane < pick.entry))
			pick = (Pick){where[lane] + lane, least[lane]};
	return pick;
}

static inline const float *
row_of_pairs(const Board *board, int entry)
{
	return &board->pairs[entry * board->width];
}

static void
seat_member(Trial *trial, int seat, int entry)
{
	const float *row = row_of_pairs(trial->board, entry);

	trial->members[seat] = entry;
	trial->member_own[seat] = trial->own[entry];
	trial->own[entry] = ABSENT;
	for_lanes(i, trial->board) lanes_at(trial->links, i) += lanes_at(row, i);
}

/* What a member adds to the cost of the group. */
static inline float
share_of(const Trial *trial, int seat)
{
	return trial->member_own[seat] + trial->links[trial->members[seat]];
}

static bool
swap_member(Trial *trial)
{
	const Board *board = trial->board;
	Pick best = {0, -1e-3f};
	int leaving = 0;

	for (int seat = 1; seat < trial->count; seat++)
	{
		int member = trial->members[seat];
		Pick pick = cheapest(trial, 1, row_of_pairs(board, member), board->sizes[member],
							 board->sizes[member]);

		if (pick.score - share_of(trial, seat) < best.score)
		{
			best = (Pick){pick.entry, pick.score - share_of(trial, seat)};
			leaving = seat;
		}
	}
	if (leaving == 0)
		return false;

	const float *row = row_of_pairs(board, trial->members[leaving]);

	for_lanes(i, board) lanes_at(trial->links, i) -= lanes_at(row, i);
	trial->own[trial->members[leaving]] = trial->member_own[leaving];
	seat_member(trial, leaving, best.entry);
	return true;
}

typedef struct Estimate
{
	double cost;	 /* less the prices */
	double hesitant; /* with hesitation */
	double prices;
} Estimate;

static Estimate
estimate(const Pass *pass, const Trial *trial)
{
	double cost = 0, prices = 0, worst = 0;

	for (int seat = 0; seat < trial->count; seat++)
	{
		int member = trial->members[seat];

		cost += trial->member_own[seat] + trial->links[member] / 2;
		prices -= trial->board->own[member];
		worst = Max(worst, share_of(trial, seat) / trial->board->sizes[member]);
	}
	return (Estimate){cost, cost + pass->policy->hesitation * worst, prices};
}

static void
offer_trial(Pass *pass, const Trial *trial, double cost)
{
	Group *group = start_draft(pass);

	for (int seat = 1; seat < trial->count; seat++)
		group_add(group, &pass->index.entries[trial->members[seat]]);
	offer_group(pass, group, cost);
}

/*
 * Where any group is legal and its teams cost little, this search is enough. Returns whether the
 * careful one is needed.
 */
static bool
try_region(Pass *pass, int region, bool all_legal)
{
	const Board *board = pass->board;
	const float *latencies = latency_row(pass, region);
	bool parties = pass->largest_party > 1;
	int seats = pass->full.seats;
	Trial trial;

	trial.board = board;
	trial.count = 0;
	for_lanes(i, board)
	{
		lanes_at(trial.own, i) = lanes_at(board->own, i) + lanes_at(latencies, i);
		lanes_at(trial.links, i) = all_lanes(0);
	}
	pass->work += (int64) seats * board->width;

	seat_member(&trial, trial.count++, (int) (pass->anchor - pass->index.entries));
	for (int players = pass->anchor->size; players < seats;)
	{
		Pick pick = cheapest(&trial, (seats - 1.0f) / players, NULL, 1, seats - players);

		/* Other parties than these might still fill the seats. */
		if (pick.score > ABSENT / (2 * MAX_MATCH_PLAYERS))
			return parties && estimate(pass, &trial).cost < 0;
		seat_member(&trial, trial.count++, pick.entry);
		players += (int) board->sizes[pick.entry];
	}

	double hoped = INFINITY;

	for (int round = 0;; round++)
	{
		Estimate found = estimate(pass, &trial);

		hoped = Min(hoped, found.hesitant + DEAR_TEAMS * found.prices);
		if (all_legal && found.hesitant < pass->best.cost)
			offer_trial(pass, &trial, found.cost);
		if (!all_legal && found.hesitant < 0)
			return true;
		if (round == SWAP_ROUNDS || found.cost > HOPELESS * found.prices || !swap_member(&trial))
			return all_legal && seats > pass->full.teams && hoped < pass->best.cost;
	}
}

static bool
uses_board(const Pass *pass)
{
	return pass->binding != NULL && pass->binding->lone_markup > 0 &&
		   pass->index.count <= BOARD_SIZE && pass->shape.seats == pass->full.seats &&
		   pass->full.seats > 2;
}

bool
seek_bargain(Pass *pass)
{
	pass->regions = pass->anchor->reach;
	if (!uses_board(pass))
		return true;
	if (pass->board == NULL)
		make_board(pass);
	if (pass->board->waiting != pass->index.waiting)
		lay_out_board(pass);

	bool all_legal = pass->largest_party == 1 && pass->checks.count == 0 && !checks_pairs(pass) &&
					 isinf(pass->window) && pass->settings->team_gap.count == 0;
	RegionSet promising = {0};

	if (!pass->any_latency)
		return try_region(pass, NO_REGION, all_legal);
	for (int region = 0; region < pass->pool->region_count; region++)
		if (reaches(&pass->anchor->reach, region) && try_region(pass, region, all_legal))
			promising.words[region / 64] |= UINT64CONST(1) << (region % 64);
	return share_regions(&pass->regions, &promising);
}

double
hesitation(Pass *pass, const Group *group)
{
	if (pass->board == NULL || !uses_board(pass))
		return 0;

	const Entry *entries = pass->index.entries;
	int region = best_region(pass, group);
	double worst = 0;

	for (int i = 0; i < group->count; i++)
	{
		const float *row = row_of_pairs(pass->board, (int) (group->members[i] - entries));
		double share = own_cost(pass, group->members[i], region);

		for (int j = 0; j < group->count; j++)
			share += row[group->members[j] - entries];
		worst = Max(worst, share / group->members[i]->size);
	}
	return pass->policy->hesitation * worst;
}
