/*
 * avoid.c
 *		Which tickets of a pool must not meet, because of a block or a recent match.
 *
 * Blocks are read in each pass, so that a new one holds at once. Recent opponents are written into
 * a ticket as it is enqueued, and handed on from one ticket of a player to the next. They are kept
 * as hashes, so that no ticket holds the name of a player who is not on it.
 */
#include "pg/queue/avoid.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "core/bounds.h"
#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/queue/tables.h"

/* Reading this many blocks in sequence costs about as much as looking up one player's. */
#define BLOCKS_PER_LOOKUP 12

typedef struct Opponent
{
	int64 name_hash;
	TimestampTz met_at;
} Opponent;

typedef struct PoolPlayer
{
	uint64 name_hash;
	int ticket;
	char status;
	struct PoolPlayer *also; /* the same player, in a running match with open places */
} PoolPlayer;

#define SH_PREFIX members
#define SH_ELEMENT_TYPE PoolPlayer
#define SH_KEY_TYPE uint64
#define SH_KEY name_hash
#define SH_HASH_KEY(table, key) ((uint32) (key))
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/* What is kept of a ticket's row. Arrays stay packed, since most passes never open them. */
typedef struct Kept
{
	const void *players;
	const void *opponents;
	int member;
} Kept;

typedef struct Aversion
{
	int from;
	Avoidance to;
} Aversion;

struct Avoidances
{
	Arena *arena;
	Kept *tickets;
	int count;
	bool any_opponents;
	List *barred; /* of PoolPlayer: the name that its ticket must not meet */

	members_hash *members;
	Aversion *links;
	size_t link_count;
	size_t link_capacity;
};

#define ST_SORT sort_links
#define ST_ELEMENT_TYPE Aversion
#define ST_COMPARE(a, b)                                                                           \
	((a)->from != (b)->from ? (a)->from - (b)->from : (a)->to.ticket - (b)->to.ticket)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static const Opponent *
opponents_in(Datum column, int *count)
{
	ArrayType *array = DatumGetArrayTypeP(column);

	*count = ARR_NDIM(array) == 0 ? 0 : ARR_DIMS(array)[0] / 2;
	return (const Opponent *) ARR_DATA_PTR(array);
}

Avoidances *
avoidances_begin(Arena *arena)
{
	Avoidances *avoidances = palloc0(sizeof(Avoidances));

	avoidances->arena = arena;
	return avoidances;
}

static const void *
keep_column(Avoidances *avoidances, const Row *row, int column)
{
	if (row_is_null(row, column))
		return NULL;

	const void *value = DatumGetPointer(row_get(row, column));

	return arena_copy(avoidances->arena, value, VARSIZE_ANY(value));
}

void
avoidances_make_room(Avoidances *avoidances, int tickets)
{
	avoidances->tickets =
		arena_grow(avoidances->arena, avoidances->tickets, tickets * sizeof(Kept));
}

void
avoidances_add(Avoidances *avoidances, const Row *ticket, int member)
{
	avoidances->tickets[avoidances->count++] =
		(Kept){keep_column(avoidances, ticket, TICKET_PLAYERS),
			   keep_column(avoidances, ticket, TICKET_OPPONENTS), member};
	avoidances->any_opponents |= !row_is_null(ticket, TICKET_OPPONENTS);
}

void
avoidances_bar(Avoidances *avoidances, const text *player)
{
	PoolPlayer bar = {hash_name(player), avoidances->count - 1};

	avoidances->barred =
		lappend(avoidances->barred, arena_copy(avoidances->arena, &bar, sizeof(bar)));
}

static text **
names_of(const Kept *ticket, int *count)
{
	text **names = array_names(PointerGetDatum(ticket->players), "players", count);

	if (ticket->member == EVERY_MEMBER)
		return names;
	*count = 1;
	return names + ticket->member;
}

static void
add_member(Avoidances *avoidances, uint64 name_hash, int ticket)
{
	bool found;
	PoolPlayer *member = members_insert(avoidances->members, name_hash, &found);

	member->also = found ? arena_copy(avoidances->arena, member, sizeof(PoolPlayer)) : NULL;
	member->ticket = ticket;
}

/*
 * A player can leave a running match unannounced and queue again. The waiting ticket comes first.
 */
static void
list_members(Avoidances *avoidances)
{
	avoidances->members = members_create(avoidances->arena->context, avoidances->count, NULL);
	for (int ticket = avoidances->count - 1; ticket >= 0; ticket--)
	{
		int count;
		text **names = names_of(&avoidances->tickets[ticket], &count);

		CHECK_FOR_INTERRUPTS();
		for (int i = 0; i < count; i++)
			add_member(avoidances, hash_name(names[i]), ticket);
		MemoryContextReset(CurrentMemoryContext);
	}
}

static void
link_tickets(Avoidances *avoidances, int from, int to, double seconds_ago)
{
	if (avoidances->link_count == avoidances->link_capacity)
	{
		avoidances->link_capacity = 2 * avoidances->link_capacity + 32;
		avoidances->links = arena_grow(avoidances->arena, avoidances->links,
									   avoidances->link_capacity * sizeof(Aversion));
	}
	avoidances->links[avoidances->link_count++] =
		(Aversion){from, {to, (float) Max(seconds_ago, 0)}};
}

static void
add_link(Avoidances *avoidances, int from, uint64 name_hash, double seconds_ago)
{
	for (const PoolPlayer *member = members_lookup(avoidances->members, name_hash); member != NULL;
		 member = member->also)
		link_tickets(avoidances, from, member->ticket, seconds_ago);
}

static TicketDetails *
details_of(Avoidances *avoidances, Ticket *ticket)
{
	if (ticket->details == NULL)
		ticket->details = arena_copy(avoidances->arena, &(TicketDetails){0}, sizeof(TicketDetails));
	return unconstify(TicketDetails *, ticket->details);
}

/* Moves the links into one of each ticket's lists. Of two between a pair, the later counts. */
static void
hand_out_links(Avoidances *avoidances, Ticket *tickets, size_t list_offset)
{
	Avoidance *next = arena_array(avoidances->arena, Avoidance, avoidances->link_count);

	sort_links(avoidances->links, avoidances->link_count);
	for (size_t i = 0; i < avoidances->link_count; i++)
	{
		const Aversion *link = &avoidances->links[i];
		AvoidanceList *list =
			(AvoidanceList *) ((char *) details_of(avoidances, &tickets[link->from]) + list_offset);

		if (list->count > 0 && next[-1].ticket == link->to.ticket)
		{
			next[-1].seconds_ago = Min(next[-1].seconds_ago, link->to.seconds_ago);
			continue;
		}
		if (list->count++ == 0)
			list->items = next;
		*next++ = link->to;
	}
	avoidances->link_count = 0;
}

static uint64
hash_column(const Row *block, int column)
{
	return hash_name(DatumGetTextPP(row_get(block, column)));
}

/* Reads the whole table, unless it turns out to be large beside the pool. */
static bool
scan_blocks(Avoidances *avoidances, Store *blocks)
{
	StoreScan *scan = store_scan(blocks, STORE_ALL(NULL));
	int64 left = (int64) BLOCKS_PER_LOOKUP * avoidances->count;
	Row *block;

	while ((block = store_next(scan)) != NULL && left-- > 0)
	{
		const PoolPlayer *member =
			members_lookup(avoidances->members, hash_column(block, BLOCK_PLAYER));

		for (; member != NULL; member = member->also)
			add_link(avoidances, member->ticket, hash_column(block, BLOCK_BLOCKED), 0);
	}
	store_end_scan(scan);
	return block == NULL;
}

static void
look_up_blocks(Avoidances *avoidances, Store *blocks)
{
	avoidances->link_count = 0;
	for (int ticket = 0; ticket < avoidances->count; ticket++)
	{
		int count;
		text **names = names_of(&avoidances->tickets[ticket], &count);

		for (int i = 0; i < count; i++)
		{
			StoreScan *scan =
				store_scan(blocks, STORE_KEY("block_pkey", PointerGetDatum(names[i])));

			for (Row *block; (block = store_next(scan)) != NULL;)
				add_link(avoidances, ticket, hash_column(block, BLOCK_BLOCKED), 0);
			store_end_scan(scan);
		}
	}
}

static void
link_opponents(Avoidances *avoidances)
{
	TimestampTz now = clock_now();

	for (int ticket = 0; ticket < avoidances->count; ticket++)
	{
		const void *column = avoidances->tickets[ticket].opponents;
		int count = 0;
		const Opponent *opponents = column ? opponents_in(PointerGetDatum(column), &count) : NULL;

		CHECK_FOR_INTERRUPTS();
		for (int i = 0; i < count; i++)
			add_link(avoidances, ticket, opponents[i].name_hash,
					 seconds_between(opponents[i].met_at, now));
		MemoryContextReset(CurrentMemoryContext);
	}
}

/* Only a waiting ticket can be barred: the others are the match's own players. */
static void
link_barred(Avoidances *avoidances)
{
	ListCell *cell;

	foreach (cell, avoidances->barred)
	{
		const PoolPlayer *bar = lfirst(cell);
		const PoolPlayer *member = members_lookup(avoidances->members, bar->name_hash);

		if (member != NULL && avoidances->tickets[member->ticket].member == EVERY_MEMBER)
			link_tickets(avoidances, bar->ticket, member->ticket, 0);
	}
}

void
avoidances_finish(Avoidances *avoidances, Ticket *tickets)
{
	if (avoidances->count < 2)
		return;

	Store *blocks = store_open("block", STORE_READ);
	bool any_blocks = store_find(blocks, STORE_ALL("block_pkey")) != NULL;

	if (any_blocks || avoidances->any_opponents || avoidances->barred != NIL)
	{
		MemoryContext scratch =
			AllocSetContextCreate(CurrentMemoryContext, "matchmake names", ALLOCSET_DEFAULT_SIZES);
		MemoryContext caller = MemoryContextSwitchTo(scratch);

		list_members(avoidances);
		link_opponents(avoidances);
		MemoryContextSwitchTo(caller);
		MemoryContextDelete(scratch);
		hand_out_links(avoidances, tickets, offsetof(TicketDetails, opponents));
	}
	if (any_blocks && !scan_blocks(avoidances, blocks))
		look_up_blocks(avoidances, blocks);
	link_barred(avoidances);
	hand_out_links(avoidances, tickets, offsetof(TicketDetails, blocked));
	store_close(blocks);
}

typedef struct OpponentList
{
	Opponent items[MAX_OPPONENTS];
	int count;
	TimestampTz now;
	double seconds;
} OpponentList;

static void
add_opponent(OpponentList *list, Opponent opponent)
{
	if (seconds_between(opponent.met_at, list->now) >= list->seconds)
		return;
	for (int i = 0; i < list->count; i++)
		if (list->items[i].name_hash == opponent.name_hash)
		{
			list->items[i].met_at = Max(list->items[i].met_at, opponent.met_at);
			return;
		}
	if (list->count < MAX_OPPONENTS)
		list->items[list->count++] = opponent;
}

static void
add_column(OpponentList *list, Datum column)
{
	int count;
	const Opponent *opponents = opponents_in(column, &count);

	for (int i = 0; i < count; i++)
		add_opponent(list, opponents[i]);
}

static void
add_other_teams(OpponentList *list, const Row *match, text *player, TimestampTz met_at)
{
	int count;
	text **players = array_names(row_get(match, MATCH_PLAYERS), "players", &count);
	const int32 *team = array_ints(row_get(match, MATCH_TEAM), "team", &count);
	int own = 0;

	while (own < count && compare_names(players[own], player) != 0)
		own++;
	for (int i = 0; own < count && i < count; i++)
		if (team[i] != team[own])
			add_opponent(list, (Opponent){(int64) hash_name(players[i]), met_at});
}

/* A match with no result yet has ended for this player just now. An aborted one does not count. */
static void
add_match(OpponentList *list, Datum match_id, text *player)
{
	Store *live = store_open("live_match", STORE_READ);
	Row *match = store_find(live, STORE_KEY("live_match_pkey", match_id));

	if (match != NULL)
		add_other_teams(list, match, player, list->now);
	store_close(live);
	if (match != NULL)
		return;

	Store *ended = store_open("ended_match", STORE_READ);

	match = store_find(ended, STORE_KEY("ended_match_pkey", match_id));
	if (match != NULL && strcmp(TextDatumGetCString(row_get(match, MATCH_STATE)), "aborted") != 0)
		add_other_teams(list, match, player, DatumGetTimestampTz(row_get(match, MATCH_ENDED_AT)));
	store_close(ended);
}

void
add_recent_opponents(ArrayType **opponents, text *player, int64 previous_ticket, double seconds)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "matchmake opponents", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	Store *ended = store_open("ended_ticket", STORE_READ);
	Row *ticket = store_find(ended, STORE_KEY("ended_ticket_pkey", Int64GetDatum(previous_ticket)));
	OpponentList list = {.now = clock_now(), .seconds = seconds};

	if (ticket != NULL && !row_is_null(ticket, TICKET_MATCH_ID))
		add_match(&list, row_get(ticket, TICKET_MATCH_ID), player);
	if (*opponents != NULL)
		add_column(&list, PointerGetDatum(*opponents));
	if (ticket != NULL && !row_is_null(ticket, TICKET_OPPONENTS))
		add_column(&list, row_get(ticket, TICKET_OPPONENTS));
	store_close(ended);

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	if (list.count > 0)
		*opponents = make_bigint_array((const int64 *) list.items, 2 * list.count);
}
