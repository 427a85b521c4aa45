/*
 * placement.c
 *		Writes down what a pass found.
 *
 * Tickets are visited in the order of the pool, not match by match. That is nearly the order of
 * both the heap and the history's index, which makes a large pass several times cheaper.
 */
#include "pg/queue/pass.h"

#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "core/bounds.h"
#include "pg/arena.h"
#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/queue/backfill.h"
#include "pg/queue/ready_check.h"
#include "pg/queue/tables.h"
#include "pg/queue/ticket.h"

/* Where a ticket of the pool goes. */
typedef struct Destination
{
	bool leaves;
	bool proposed;
	int16 size;
	int match;
	int first_seat;
	int region;
	Metrics metrics; /* a copy, since reaching into the matches from here would miss the cache */
} Destination;

/* What a match needs of a player's ticket. Those of all matches are in one array, in order. */
typedef struct TakenSeat
{
	text *player;
	int64 ticket_id;
	double skill;
	double sigma; /* 0 for a skill that the caller brought */
	double latency;
	int party; /* its size */
} TakenSeat;

/* Those who join a running match are not asked: it cannot wait for them. */
static bool
needs_ready_check(const QueuePass *pass, const Match *match)
{
	return !isnan(pass->queue->settings->accept_within) && match->opening == NO_OPENING;
}

static Destination *
plan_destinations(const QueuePass *pass, const MatchList *found, int *first_seats)
{
	Destination *destinations = host_array(backend_host, Destination, pass->pool->count);
	int seat = 0;

	for (int i = 0; i < pass->pool->count; i++)
		destinations[i].size = (int16) pass->pool->tickets[i].size;
	for (int m = 0; m < found->count; m++)
	{
		const Match *match = &found->matches[m];
		const Match *later = &found->matches[Min(m + LOOK_AHEAD, found->count - 1)];

		for (int i = 0; i < later->count; i++)
			__builtin_prefetch(&destinations[later->placements[i].ticket], 1);
		first_seats[m] = seat;
		for (int i = 0; i < match->count; i++)
		{
			Destination *destination = &destinations[match->placements[i].ticket];

			*destination = (Destination){
				true,		   needs_ready_check(pass, match), destination->size, m, seat,
				match->region, match->placements[i].metrics};
			seat += destination->size;
		}
	}
	first_seats[found->count] = seat;
	return destinations;
}

/* Gives each match that has lost nothing its id, and the others 0. Returns how many are new. */
static int
number_matches(const QueuePass *pass, const MatchList *found, const bool *lost, int64 *match_ids)
{
	int made = 0;

	for (int m = 0; m < found->count; m++)
		made += !lost[m] && found->matches[m].opening == NO_OPENING;

	/* Spread from the back, so that no id is overwritten before it has moved. */
	store_next_ids("match_id_seq", made, match_ids);
	for (int m = found->count - 1, next = made - 1; m >= 0; m--)
		if (lost[m])
			match_ids[m] = 0;
		else if (found->matches[m].opening == NO_OPENING)
			match_ids[m] = match_ids[next--];
		else
			match_ids[m] = opening_match_id(pass, found->matches[m].opening);
	return made;
}

/*
 * Deleting is the claim: it fails at once if a cancel holds the row, and one that comes later
 * waits for us. Marks each match that has lost a ticket, or the opening that it was to fill.
 */
static bool *
claim_tickets(QueuePass *pass, Store *matches, const MatchList *found, Destination *destinations)
{
	bool *lost = palloc0(found->count * sizeof(bool));

	for (int m = 0; m < found->count && found->matches[m].opening != NO_OPENING; m++)
		lost[m] = !try_lock_opening(pass, matches, found->matches[m].opening);
	for (int i = 0; i < pass->pool->count; i++)
	{
		Destination *destination = &destinations[i];

		if (!destination->leaves ||
			(!lost[destination->match] && store_try_delete(pass->live, &pass->row_ids[i])))
			continue;
		lost[destination->match] = true;
		destination->leaves = false;
	}
	return lost;
}

static void
propose_ticket(QueuePass *pass, Row *ticket, int64 match_id)
{
	Row *row = store_copy_row(pass->live, ticket, LIVE_TICKET_COLUMNS);

	row_set(row, TICKET_MATCH_ID, Int64GetDatum(match_id));
	record_ticket_event(pass->queue, row, EVENT_PROPOSED, match_id, pass->now);
	store_append(pass->live, row);
}

/* NaN if the ticket gave none. The pool's floats are rounded back to what was given. */
static double
player_latency(const Pool *pool, const Ticket *ticket, int member, int region)
{
	if (ticket->latency_rows == 0 || region == NO_REGION)
		return NAN;

	int row = ticket->latency_rows > 1 ? member : 0;

	return rint(ticket->latency[row * pool->region_count + region] * 1000.0) / 1000.0;
}

static void
take_seats(const Pool *pool, const Ticket *ticket, const Row *row, int region, TakenSeat *seats,
		   Arena *names)
{
	size_t bytes;
	const char *players = row_get_elements(row, TICKET_PLAYERS, &bytes);
	char *name = arena_copy(names, players, bytes);
	const char *sigma =
		row_is_null(row, TICKET_SIGMA) ? NULL : row_get_elements(row, TICKET_SIGMA, &bytes);

	for (int i = 0; i < ticket->size; name += INTALIGN(VARSIZE_ANY(name)), i++)
	{
		seats[i] = (TakenSeat){.player = (text *) name,
							   .ticket_id = ticket->id,
							   .skill = ticket->skills[i],
							   .latency = player_latency(pool, ticket, i, region),
							   .party = ticket->size};
		if (sigma != NULL)
			memcpy(&seats[i].sigma, sigma + i * sizeof(double), sizeof(double));
	}
}

static void
move_tickets(QueuePass *pass, const Destination *destinations, const int64 *match_ids,
			 TakenSeat *seats)
{
	MemoryContext caller = MemoryContextSwitchTo(pass->scratch);
	Arena names = {caller};

	for (int i = 0; i < pass->pool->count; i++)
	{
		const Destination *destination = &destinations[i];

		if (i + LOOK_AHEAD < pass->pool->count)
		{
			__builtin_prefetch(&seats[destination[LOOK_AHEAD].first_seat].player, 1);
			__builtin_prefetch(&seats[destination[LOOK_AHEAD].first_seat].party, 1);
			__builtin_prefetch(&match_ids[destination[LOOK_AHEAD].match]);
		}
		if (!destination->leaves)
			continue;

		Row *ticket = store_fetch(pass->live, &pass->row_ids[i]);
		int64 match_id = match_ids[destination->match];

		take_seats(pass->pool, &pass->pool->tickets[i], ticket, destination->region,
				   &seats[destination->first_seat], &names);
		if (match_id == 0)
			store_append(pass->live, ticket);
		else if (destination->proposed)
			propose_ticket(pass, ticket, match_id);
		else
			record_ending(pass->ended, pass->queue, ticket,
						  (Ending){EVENT_MATCHED, pass->now, match_id, &destination->metrics});
		MemoryContextReset(pass->scratch);
	}
	MemoryContextSwitchTo(caller);
}

/* Fills in a seat of the roster, and its metrics, for each player of a match. Returns how many. */
static int
list_seats(const QueuePass *pass, const Match *match, const TakenSeat *taken, MatchSeat *seats,
		   Metrics *metrics)
{
	int count = 0;

	for (int i = 0; i < match->count; i++)
	{
		const Placement *placement = &match->placements[i];

		for (int member = 0, size = taken[count].party; member < size; member++, count++)
		{
			metrics[count] = placement->metrics;
			seats[count] = (MatchSeat){.player = taken[count].player,
									   .role = pool_role_name(pass->builder, placement, member),
									   .ticket_id = taken[count].ticket_id,
									   .team = placement->team + 1,
									   .joined_in = 1,
									   .skill = taken[count].skill,
									   .latency = taken[count].latency};
		}
	}
	return count;
}

static ArrayType *
forecast(const QueuePass *pass, const MatchRoster *roster, const TakenSeat *taken)
{
	int32 team[MAX_MATCH_PLAYERS];
	double skill[MAX_MATCH_PLAYERS];
	double sigma[MAX_MATCH_PLAYERS];
	double chances[MAX_MATCH_PLAYERS];

	for (int i = 0; i < roster->count; i++)
	{
		team[i] = roster->seats[i].team;
		skill[i] = taken[i].skill;
		sigma[i] = taken[i].sigma;
	}
	ladder_forecast(pass->ladder, roster->count, skill, sigma, team, roster->teams, chances);
	return make_real_array(chances, roster->teams);
}

static void
write_match(QueuePass *pass, Store *matches, const Match *match, int64 match_id,
			const TakenSeat *taken)
{
	MatchSeat seats[MAX_MATCH_PLAYERS];
	Metrics metrics[MAX_MATCH_PLAYERS];
	MatchRoster roster = {.version = 1,
						  .teams = match->teams,
						  .count = list_seats(pass, match, taken, seats, metrics),
						  .seats = seats};

	if (match->opening != NO_OPENING)
	{
		add_to_opening(pass, matches, match->opening, seats, roster.count);
		return;
	}

	Row *row = store_new_row(matches);

	row_set(row, MATCH_ID, Int64GetDatum(match_id));
	row_set(row, MATCH_CREATED_AT, TimestampTzGetDatum(pass->now));
	row_set(row, MATCH_QUEUE_ID, Int32GetDatum(pass->queue->id));
	row_set(row, MATCH_LADDER_ID, Int32GetDatum(pass->queue->ladder_id));
	row_set_pointer(row, MATCH_REGION, pool_region_name(pass->builder, match->region));
	row_set_pointer(row, MATCH_WIN_PROBABILITY, forecast(pass, &roster, taken));
	row_set_pointer(row, MATCH_ATTRIBUTES, pool_match_attributes(pass->builder, match));
	write_match_roster(row, &roster);
	if (needs_ready_check(pass, match))
		propose_match(row, pass->queue->settings, metrics, roster.count, pass->now);
	else
		start_match(row, pass->queue->settings, pass->now);
	store_append(matches, row);
}

int
write_matches(QueuePass *pass, const MatchList *found)
{
	if (found->count == 0)
		return 0;

	int *first_seats = palloc((found->count + 1) * sizeof(int));
	Store *matches = store_open("live_match", STORE_WRITE);
	Destination *destinations = plan_destinations(pass, found, first_seats);
	int64 *match_ids = palloc(found->count * sizeof(int64));
	int made =
		number_matches(pass, found, claim_tickets(pass, matches, found, destinations), match_ids);
	TakenSeat *seats = host_array(backend_host, TakenSeat, first_seats[found->count]);

	move_tickets(pass, destinations, match_ids, seats);

	MemoryContext caller = MemoryContextSwitchTo(pass->scratch);

	for (int m = 0; m < found->count; m++)
	{
		int later = Min(m + LOOK_AHEAD, found->count - 1);

		for (int seat = first_seats[later]; seat < first_seats[later + 1]; seat++)
			__builtin_prefetch(seats[seat].player);
		if (match_ids[m] != 0)
			write_match(pass, matches, &found->matches[m], match_ids[m], &seats[first_seats[m]]);
		MemoryContextReset(pass->scratch);
	}
	MemoryContextSwitchTo(caller);
	store_close(matches);
	return made;
}
