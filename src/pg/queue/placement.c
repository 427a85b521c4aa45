/*
 * placement.c
 *		Writes down what a pass found.
 *
 * Tickets are visited in the order of the pool, not match by match. That is nearly the order of
 * both the heap and the history's index, which makes a large pass several times cheaper.
 */
#include "pg/queue/pass.h"

#include "miscadmin.h"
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

/* In a large pass, a match's tickets lie far apart in memory, so they are asked for in advance. */
#define LOOK_AHEAD 4

/* Where a ticket of the pool goes. */
typedef struct Destination
{
	bool leaves;
	bool proposed;
	int match;
	int first_seat;
	Metrics metrics; /* a copy, since reaching into the matches from here would miss the cache */
} Destination;

/* The players of all matches, match by match. These are what only a ticket's row knows. */
typedef struct Seats
{
	text **players;
	double *sigma;
} Seats;

/* Those who join a running match are not asked: it cannot wait for them. */
static bool
needs_ready_check(const QueuePass *pass, const Match *match)
{
	return !isnan(pass->queue->settings->accept_within) && match->opening == NO_OPENING;
}

static inline void
prefetch_tickets(const QueuePass *pass, const MatchList *found, int m,
				 const Destination *destinations)
{
	for (int i = 0; m < found->count && i < found->matches[m].count; i++)
	{
		__builtin_prefetch(&pass->pool->tickets[found->matches[m].placements[i].ticket]);
		__builtin_prefetch(&destinations[found->matches[m].placements[i].ticket]);
	}
}

static Destination *
plan_destinations(const QueuePass *pass, const MatchList *found, int *seat_count)
{
	Destination *destinations = host_array(backend_host, Destination, pass->pool->count);

	*seat_count = 0;
	for (int m = 0; m < found->count; m++)
	{
		prefetch_tickets(pass, found, m + LOOK_AHEAD, destinations);
		for (int i = 0; i < found->matches[m].count; i++)
		{
			const Placement *placement = &found->matches[m].placements[i];

			destinations[placement->ticket] =
				(Destination){true, needs_ready_check(pass, &found->matches[m]), m, *seat_count,
							  placement->metrics};
			*seat_count += pass->pool->tickets[placement->ticket].size;
		}
	}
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

		CHECK_FOR_INTERRUPTS();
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

static void
take_seats(const Row *ticket, Seats seats, int seat, Arena *names)
{
	size_t bytes;
	const char *elements = row_get_elements(ticket, TICKET_PLAYERS, &bytes);
	char *name = arena_copy(names, elements, bytes);

	for (text **player = &seats.players[seat]; bytes > 0; player++)
	{
		*player = (text *) name;
		bytes -= Min(INTALIGN(VARSIZE_ANY(name)), bytes);
		name += INTALIGN(VARSIZE_ANY(name));
	}

	/* Skills that the caller brought count as known. */
	if (!row_is_null(ticket, TICKET_SIGMA))
	{
		elements = row_get_elements(ticket, TICKET_SIGMA, &bytes);
		memcpy(&seats.sigma[seat], elements, bytes);
	}
}

static void
move_tickets(QueuePass *pass, const Destination *destinations, const int64 *match_ids, Seats seats)
{
	MemoryContext caller = MemoryContextSwitchTo(pass->scratch);
	Arena names = {caller};

	for (int i = 0; i < pass->pool->count; i++)
	{
		const Destination *destination = &destinations[i];

		if (i + LOOK_AHEAD < pass->pool->count)
		{
			__builtin_prefetch(&seats.players[destination[LOOK_AHEAD].first_seat], 1);
			__builtin_prefetch(&match_ids[destination[LOOK_AHEAD].match]);
		}
		if (!destination->leaves)
			continue;

		Row *ticket = store_fetch(pass->live, &pass->row_ids[i]);
		int64 match_id = match_ids[destination->match];

		take_seats(ticket, seats, destination->first_seat, &names);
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

/* NaN if the ticket gave none. The pool's floats are rounded back to what was given. */
static double
player_latency(const Pool *pool, const Ticket *ticket, int member, int region)
{
	if (ticket->latency_rows == 0 || region == NO_REGION)
		return NAN;

	int row = ticket->latency_rows > 1 ? member : 0;

	return rint(ticket->latency[row * pool->region_count + region] * 1000.0) / 1000.0;
}

/* Fills in a seat, and its metrics, for each player of a match. Returns how many. */
static int
list_seats(const QueuePass *pass, const Match *match, text **players, MatchSeat *seats,
		   Metrics *metrics)
{
	int count = 0;

	for (int i = 0; i < match->count; i++)
	{
		const Placement *placement = &match->placements[i];
		const Ticket *ticket = &pass->pool->tickets[placement->ticket];

		for (int member = 0; member < ticket->size; member++, count++)
		{
			metrics[count] = placement->metrics;
			seats[count] =
				(MatchSeat){.player = players[count],
							.role = pool_role_name(pass->builder, placement, member),
							.ticket_id = ticket->id,
							.team = placement->team + 1,
							.joined_in = 1,
							.skill = ticket->skills[member],
							.latency = player_latency(pass->pool, ticket, member, match->region)};
		}
	}
	return count;
}

static ArrayType *
forecast(const QueuePass *pass, const MatchRoster *roster, const double *sigma)
{
	int32 team[MAX_MATCH_PLAYERS];
	double skill[MAX_MATCH_PLAYERS];
	double chances[MAX_MATCH_PLAYERS];

	for (int i = 0; i < roster->count; i++)
	{
		team[i] = roster->seats[i].team;
		skill[i] = roster->seats[i].skill;
	}
	ladder_forecast(pass->ladder, roster->count, skill, sigma, team, roster->teams, chances);
	return make_real_array(chances, roster->teams);
}

static void
write_match(QueuePass *pass, Store *matches, const Match *match, int64 match_id, Seats known)
{
	MatchSeat seats[MAX_MATCH_PLAYERS];
	Metrics metrics[MAX_MATCH_PLAYERS];
	MatchRoster roster = {.version = 1,
						  .teams = match->teams,
						  .count = list_seats(pass, match, known.players, seats, metrics),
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
	row_set_pointer(row, MATCH_WIN_PROBABILITY, forecast(pass, &roster, known.sigma));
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

	int seat_count;
	Store *matches = store_open("live_match", STORE_WRITE);
	Destination *destinations = plan_destinations(pass, found, &seat_count);
	int64 *match_ids = palloc(found->count * sizeof(int64));
	int made =
		number_matches(pass, found, claim_tickets(pass, matches, found, destinations), match_ids);
	Seats seats = {host_array(backend_host, text *, seat_count),
				   host_array(backend_host, double, seat_count)};

	move_tickets(pass, destinations, match_ids, seats);

	MemoryContext caller = MemoryContextSwitchTo(pass->scratch);

	for (int m = 0; m < found->count; m++)
	{
		const Match *match = &found->matches[m];
		int first = destinations[match->placements[0].ticket].first_seat;

		prefetch_tickets(pass, found, m + LOOK_AHEAD, destinations);
		if (match_ids[m] != 0)
			write_match(pass, matches, match, match_ids[m],
						(Seats){seats.players + first, seats.sigma + first});
		MemoryContextReset(pass->scratch);
	}
	MemoryContextSwitchTo(caller);
	store_close(matches);
	return made;
}
