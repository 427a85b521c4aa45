/*
 * index.c
 *		The waiting tickets in order of skill, and walks outwards from a skill.
 *
 * One sorted array holds every ticket. Each region and each trait has a bitmap over it, so a walk
 * finds the nearest tickets of a rare sort as quickly as those of a common one.
 */
#include "core/match/index.h"

#include "port/pg_bitutils.h"

#define FEW_KEYS 48 /* sorted by insertion */

typedef struct Key
{
	double skill;
	int ticket;
	int size;
} Key;

#define ST_SORT quicksort_keys
#define ST_ELEMENT_TYPE Key
#define ST_COMPARE(a, b)                                                                           \
	((a)->skill != (b)->skill ? ((a)->skill > (b)->skill ? 1 : -1) : (a)->ticket - (b)->ticket)
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* Keys come in order of age, which is kept between equal skills. */
static inline void
sort_few_keys(Key *keys, int count)
{
	if (count > FEW_KEYS)
	{
		quicksort_keys(keys, count);
		return;
	}
	for (int i = 1; i < count; i++)
	{
		Key key = keys[i];
		int at = i;

		for (; at > 0 && keys[at - 1].skill > key.skill; at--)
			keys[at] = keys[at - 1];
		keys[at] = key;
	}
}

/* Deals keys into as many buckets of equal width first, which leaves a few in each to compare. */
static void
sort_keys(Key *keys, int count, Key *copy, int *ends)
{
	double low = INFINITY;
	double high = -INFINITY;

	for (int i = 0; i < count; i++)
	{
		low = Min(low, keys[i].skill);
		high = Max(high, keys[i].skill);
	}

	double scale = (count - 1) / (high - low);

	if (count <= FEW_KEYS || !isfinite(scale))
	{
		sort_few_keys(keys, count);
		return;
	}

	memcpy(copy, keys, sizeof(Key) * count);
	memset(ends, 0, sizeof(int) * (count + 1));
	for (int i = 0; i < count; i++)
		ends[(int) ((copy[i].skill - low) * scale) + 1]++;
	for (int bucket = 1; bucket < count; bucket++)
		ends[bucket] += ends[bucket - 1];
	for (int i = 0; i < count; i++)
		keys[ends[(int) ((copy[i].skill - low) * scale)]++] = copy[i];
	for (int bucket = 0, start = 0; bucket < count; start = ends[bucket++])
		sort_few_keys(keys + start, ends[bucket] - start);
}

/* Keeps the keys that lie in some window with enough players for a match. Returns how many. */
static int
drop_isolated(const Key *keys, int count, double window, int seats, Key *kept)
{
	int kept_count = 0;
	int players = 0;

	for (int low = 0, high = 0, copied = 0; low < count; low++)
	{
		for (; high < count && keys[high].skill - keys[low].skill <= window; high++)
			players += keys[high].size;
		if (players >= seats)
			for (copied = Max(copied, low); copied < high; copied++)
				kept[kept_count++] = keys[copied];
		players -= keys[low].size;
	}
	return kept_count;
}

/* Sorts by kind alone. Leaves in kind_start where each kind ends. */
static Key *
list_keys(Pass *pass, double *window, int *seats)
{
	const Pool *pool = pass->pool;
	int *starts = pass->index.kind_start;
	Key *keys = pass_array(pass, Key, pool->count);
	double wait = NAN;

	for (int i = 0; i < pool->count; i++)

		starts[pool->tickets[i].kind + 1]++;
	for (int kind = 1; kind < pass->kinds; kind++)
		starts[kind] += starts[kind - 1];

	for (int i = 0; i < pool->count; i++)
	{
		const Ticket *ticket = &pool->tickets[i];

		pass->index.entry_of[i] = -1;

		keys[starts[ticket->kind]++] = (Key){ticket_skill(pass->settings, ticket), i, ticket->size};
		if (isnan(wait) || (pass->timed && ticket->wait != wait))
		{
			wait = ticket->wait;

			double own = skill_window(pass, wait + pass->elapsed);

			*window = Max(*window, own);
			if (pass->fewest_seats < pass->full.seats)
				*seats = Min(*seats, fewest_seats(pass->settings, wait + pass->elapsed));
		}
	}
	return keys;
}

/* The keys of the tickets that some match could hold, in the order of the index. */
static Key *
sorted_keys(Pass *pass)
{
	SkillIndex *index = &pass->index;
	int count = pass->pool->count;
	double window = 0;
	int seats = pass->full.seats;
	Key *keys = list_keys(pass, &window, &seats);
	Key *copy = pass_array(pass, Key, count);
	int *ends = count > FEW_KEYS ? pass_array(pass, int, count + 1) : NULL;

	if (pass->pool->opening_count > 0)
		seats = 1;
	for (int kind = 0, start = 0; kind < pass->kinds; kind++)
	{
		int size = index->kind_start[kind] - start;

		index->kind_start[kind] = index->count;
		if ((int64) size * pass->largest_party >= seats)
		{
			sort_keys(keys + start, size, copy + index->count, ends);
			index->count += drop_isolated(keys + start, size, window, seats, copy + index->count);
		}
		start += size;
	}
	index->kind_start[pass->kinds] = index->count;
	return copy;
}

static void
make_lanes(Pass *pass, Lane *lanes, int count)
{
	size_t words = pass->index.count / 64 + 1;
	size_t summaries = words / 64 + 1;
	uint64 *memory = pass_array(pass, uint64, (words + summaries) * count);

	for (int i = 0; i < count; i++, memory += words + summaries)
		lanes[i] = (Lane){memory, memory + words};
}

static inline void
lane_add(Lane *lane, unsigned position)
{
	lane->bits[position / 64] |= UINT64CONST(1) << (position % 64);
	lane->summary[position / 4096] |= UINT64CONST(1) << (position / 64 % 64);
}

static void
add_to_lanes(Pass *pass, int position)
{
	SkillIndex *index = &pass->index;
	const Entry *entry = &index->entries[position];

	lane_add(&index->live, position);
	index->waiting++;
	index->players += entry->size;

	for (uint32 traits = entry->traits; traits != 0; traits &= traits - 1)
	{
		int trait = pg_rightmost_one_pos32(traits);

		if (!(index->traits_in_use >> trait & 1))
			make_lanes(pass, &index->traits[trait], 1);
		index->traits_in_use |= 1U << trait;
		lane_add(&index->traits[trait], position);
	}

	if (index->reach == NULL)
		return;
	if (entry->home == NO_REGION)
	{
		for (int lane = 0; lane < 2 * pass->pool->region_count; lane++)
			lane_add(&index->reach[lane], position);
		return;
	}
	lane_add(&index->home[entry->home], position);
	for (int word = 0; word < (int) lengthof(entry->reach.words); word++)
		for (uint64 regions = entry->reach.words[word]; regions != 0; regions &= regions - 1)
			lane_add(&index->reach[64 * word + pg_rightmost_one_pos64(regions)], position);
}

void
build_index(Pass *pass)
{
	SkillIndex *index = &pass->index;
	const Pool *pool = pass->pool;

	index->entry_of = pass_array(pass, int, pool->count);
	index->kind_start = pass_array(pass, int, pass->kinds + 1);

	const Key *keys = sorted_keys(pass);

	index->entries = pass_array(pass, Entry, index->count);
	make_lanes(pass, &index->live, 1);
	if (pass->any_latency)
	{
		index->reach = pass_array(pass, Lane, 2 * (size_t) pool->region_count);
		index->home = index->reach + pool->region_count;
		make_lanes(pass, index->reach, 2 * pool->region_count);
	}

	/* In the order of the pool, so that the tickets are read in sequence. */
	for (int position = 0; position < index->count; position++)
		index->entry_of[keys[position].ticket] = position;
	for (int i = 0; i < pool->count; i++)
	{
		const Ticket *ticket = &pool->tickets[i];
		int position = index->entry_of[i];

		pass->work += 50 + 5 * pool->region_count;
		if (must_stop(pass))
			return;
		if (position < 0)
			continue;
		make_entry(pass, ticket, &index->entries[position]);
		if (ticket->latency_rows > 0 && index->entries[position].home == NO_REGION)
			index->entry_of[i] = -1;
	}
	for (int position = 0; position < index->count; position++)
		if (!isinf(index->entries[position].nearest))
			add_to_lanes(pass, position);
}

/* Other lanes keep the entry's bit, and are read through this one. */
void
remove_entry(SkillIndex *index, const Entry *entry)
{
	size_t position = entry - index->entries;

	index->live.bits[position / 64] &= ~(UINT64CONST(1) << (position % 64));
	index->waiting--;
	index->players -= entry->size;
}

Lane *
reach_lane(SkillIndex *index, int region)
{
	return region == NO_REGION || index->reach == NULL ? &index->live : &index->reach[region];
}

Lane *
home_lane(SkillIndex *index, int region)
{
	return region == NO_REGION || index->home == NULL ? &index->live : &index->home[region];
}

/* One word of a walk's entries. A word of the lane that turns out empty is skipped from now on. */
static inline uint64
walk_word(Walk *walk, unsigned word)
{
	uint64 bits = walk->lane->bits[word] & walk->index->live.bits[word];

	if (bits == 0)
		walk->lane->summary[word / 64] &= ~(UINT64CONST(1) << (word % 64));
	return bits & walk->filter->bits[word];
}

static inline uint64
walk_summary(const Walk *walk, unsigned word)
{
	return walk->lane->summary[word / 64] & walk->filter->summary[word / 64];
}

/* The first of a walk's entries in [from, end), or -1. */
static inline int
scan_up(Walk *walk, int from, int end)
{
	while (from < end)
	{
		unsigned word = (unsigned) from / 64;
		uint64 bits = walk_word(walk, word) >> (from & 63);

		if (bits != 0)
		{
			from += pg_rightmost_one_pos64(bits);
			return from < end ? from : -1;
		}

		uint64 later = walk_summary(walk, word) >> (word % 64) >> 1;

		from = 64 * (int) (later != 0 ? word + 1 + pg_rightmost_one_pos64(later) : (word | 63) + 1);
	}
	return -1;
}

/* The last of a walk's entries in [first, from], or -1. */
static inline int
scan_down(Walk *walk, int from, int first)
{
	while (from >= first)
	{
		unsigned word = (unsigned) from / 64;
		uint64 bits = walk_word(walk, word) << (63 - (from & 63));

		if (bits != 0)
		{
			from -= 63 - pg_leftmost_one_pos64(bits);
			return from >= first ? from : -1;
		}

		uint64 earlier = walk_summary(walk, word) << (63 - word % 64) << 1;
		unsigned skipped =
			earlier != 0 ? 63 - (unsigned) pg_leftmost_one_pos64(earlier) : word % 64;

		from = 64 * (int) (word - skipped) - 1;
	}
	return -1;
}

/* The first position in [first, end) whose skill is at least this, or end. */
static int
find_skill(const Entry *entries, int first, int end, double skill)
{
	while (first < end)
	{
		int middle = first + (end - first) / 2;

		if (entries[middle].skill < skill)
			first = middle + 1;
		else
			end = middle;
	}
	return first;
}

/* Going down, each run of equal skills is still read upwards, so that its oldest comes first. */
static inline void
step_left(Walk *walk)
{
	const Entry *entries = walk->index->entries;

	walk->left = scan_up(walk, walk->left + 1, walk->run_end);
	if (walk->left >= 0)
		return;

	int last = scan_down(walk, walk->run_first - 1, walk->first);

	walk->left = walk->run_first = last;
	walk->run_end = last + 1;
	if (last > walk->first && entries[last - 1].skill == entries[last].skill)
	{
		walk->run_first = find_skill(entries, walk->first, last, entries[last].skill);
		walk->left = scan_up(walk, walk->run_first, walk->run_end);
	}
}

static void
start_walk(Walk *walk, int kind, int below, int above)
{
	walk->first = walk->index->kind_start[kind];
	walk->end = walk->index->kind_start[kind + 1];
	walk->right = scan_up(walk, above, walk->end);
	walk->left = walk->run_first = walk->run_end = below;
	step_left(walk);
}

void
walk_from_entry(Walk *walk, SkillIndex *index, const Entry *entry, double radius, Lane *lane,
				const Lane *filter)
{
	int position = (int) (entry - index->entries);

	*walk = (Walk){index, lane, filter, entry->skill, radius};
	start_walk(walk, entry->ticket->kind, position, position + 1);
}

void
walk_from_skill(Walk *walk, SkillIndex *index, int kind, double skill, Lane *lane,
				const Lane *filter)
{
	int position =
		find_skill(index->entries, index->kind_start[kind], index->kind_start[kind + 1], skill);

	*walk = (Walk){index, lane, filter, skill, INFINITY};
	start_walk(walk, kind, position, position);
}

const Entry *
walk_next(Walk *walk)
{
	const Entry *entries = walk->index->entries;

	if (walk->left < 0 && walk->right < 0)
		return NULL;

	double below = walk->left >= 0 ? walk->centre - entries[walk->left].skill : INFINITY;
	double above = walk->right >= 0 ? entries[walk->right].skill - walk->centre : INFINITY;
	const Entry *next;

	if (Min(below, above) > walk->radius)
		return NULL;
	if (below < above ||
		(below == above && entries[walk->left].ticket < entries[walk->right].ticket))
	{
		next = &entries[walk->left];
		step_left(walk);
	}
	else
	{
		next = &entries[walk->right];
		walk->right = scan_up(walk, walk->right + 1, walk->end);
	}
	return next;
}
