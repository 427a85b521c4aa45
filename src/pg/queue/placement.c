/*
 * placement.c
 *		Writes down what a pass found.
 *
 * Tickets are visited in the order of the pool, not match by match. That is nearly the order of
 * both the heap and the history's index, which makes a large pass several times cheaper.
 */
#include "pg/queue/pass.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "core/bounds.h"
#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/queue/tables.h"
#include "pg/queue/ticket.h"

/* Where a ticket of the pool goes. */
typedef struct Destination
{
	const Placement *placement; /* NULL if it stays */
	int match;
	int first_seat;
} Destination;

/* The players of all matches, match by match. These are what only a ticket's row knows. */
typedef struct Seats
{
	text **players;
	double *sigma;
} Seats;

static Destination *
plan_destinations(const Pass *pass, const MatchList *found, int *seat_count)
{
	Destination *destinations = host_array(backend_host, Destination, pass->pool->count);

	*seat_count = 0;
	for (int m = 0; m < found->count; m++)
		for (int i = 0; i < found->matches[m].count; i++)
		{
			const Placement *placement = &found->matches[m].placements[i];

			destinations[placement->ticket] = (Destination){placement, m, *seat_count};
			*seat_count += pass->pool->tickets[placement->ticket].size;
		}
	return destinations;
}

/*
 * Deleting is the claim: it fails at once if a cancel holds the row, and one that comes later
 * waits for us. Returns each match's id, or 0 for one that lost a ticket.
 */
static int64 *
claim_tickets(Pass *pass, const MatchList *found, Destination *destinations, int *made)
{
	bool *lost = palloc0(found->count * sizeof(bool));
	int64 *match_ids = palloc(found->count * sizeof(int64));

	*made = found->count;
	for (int i = 0; i < pass->pool->count; i++)
	{
		Destination *destination = &destinations[i];

		CHECK_FOR_INTERRUPTS();
		if (destination->placement == NULL ||
			(!lost[destination->match] && store_try_delete(pass->live, &pass->row_ids[i])))
			continue;
		*made -= !lost[destination->match];
		lost[destination->match] = true;
		destination->placement = NULL;
	}

	/* Spread from the back, so that no id is overwritten before it has moved. */
	store_next_ids("match_id_seq", *made, match_ids);
	for (int m = found->count - 1, next = *made - 1; m >= 0; m--)
		match_ids[m] = lost[m] ? 0 : match_ids[next--];
	return match_ids;
}

static void
take_seats(const Row *ticket, Seats seats, int first_seat, MemoryContext keep)
{
	int size;
	text **players = array_names(row_get(ticket, TICKET_PLAYERS), "players", &size);

	for (int i = 0; i < size; i++)
	{
		size_t bytes = VARSIZE_ANY(players[i]);

		seats.players[first_seat + i] = memcpy(MemoryContextAlloc(keep, bytes), players[i], bytes);
	}

	/* Skills that the caller brought count as known. */
	if (!row_is_null(ticket, TICKET_SIGMA))
	{
		const double *sigma = array_reals(row_get(ticket, TICKET_SIGMA), "sigma", &size);

		memcpy(&seats.sigma[first_seat], sigma, size * sizeof(double));
	}
}

static void
move_tickets(Pass *pass, const Destination *destinations, const int64 *match_ids, Seats seats)
{
	MemoryContext caller = MemoryContextSwitchTo(pass->scratch);

	for (int i = 0; i < pass->pool->count; i++)
	{
		const Destination *destination = &destinations[i];

		if (destination->placement == NULL)
			continue;

		Row *ticket = store_fetch(pass->live, &pass->row_ids[i]);
		int64 match_id = match_ids[destination->match];

		if (match_id == 0)
			store_append(pass->live, ticket);
		else
		{
			take_seats(ticket, seats, destination->first_seat, caller);
			record_ending(
				pass->ended, pass->queue, ticket,
				(Ending){"matched", pass->now, match_id, &destination->placement->metrics});
		}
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

static ArrayType *
assigned_roles(const Pass *pass, const Match *match, int count)
{
	Datum roles[MAX_MATCH_PLAYERS];
	bool nulls[MAX_MATCH_PLAYERS];
	int seat = 0;

	if (match->placements[0].roles == NULL)
		return NULL;
	for (const Placement *placement = match->placements; seat < count; placement++)
		for (int member = 0; member < pass->pool->tickets[placement->ticket].size; member++, seat++)
		{
			roles[seat] = PointerGetDatum(pool_role_name(pass->builder, placement, member));
			nulls[seat] = roles[seat] == 0;
		}
	return construct_md_array(roles, nulls, 1, &count, (int[]){1}, TEXTOID, -1, false,
							  TYPALIGN_INT);
}

static void
write_match(Pass *pass, Store *matches, const Match *match, int64 match_id, Seats seats)
{
	int64 ticket_ids[MAX_MATCH_PLAYERS];
	int32 team[MAX_MATCH_PLAYERS];
	double skill[MAX_MATCH_PLAYERS];
	double latency[MAX_MATCH_PLAYERS];
	double chances[MAX_MATCH_PLAYERS];
	int count = 0;

	for (int i = 0; i < match->count; i++)
	{
		const Ticket *ticket = &pass->pool->tickets[match->placements[i].ticket];

		for (int member = 0; member < ticket->size; member++, count++)
		{
			ticket_ids[count] = ticket->id;
			team[count] = match->placements[i].team + 1;
			skill[count] = ticket->skills[member];
			latency[count] = player_latency(pass->pool, ticket, member, match->region);
		}
	}
	ladder_forecast(pass->ladder, count, skill, seats.sigma, team, match->teams, chances);

	Row *row = store_new_row(matches);

	row_set(row, MATCH_ID, Int64GetDatum(match_id));
	row_set(row, MATCH_CREATED_AT, TimestampTzGetDatum(pass->now));
	row_set(row, MATCH_QUEUE_ID, Int32GetDatum(pass->queue->id));
	row_set(row, MATCH_LADDER_ID, Int32GetDatum(pass->queue->ladder_id));
	row_set(row, MATCH_STATE, CStringGetTextDatum("ready"));
	row_set_pointer(row, MATCH_REGION, pool_region_name(pass->builder, match->region));
	row_set_pointer(row, MATCH_PLAYERS, make_text_array(seats.players, count));
	row_set_pointer(row, MATCH_TICKET_IDS, make_bigint_array(ticket_ids, count));
	row_set_pointer(row, MATCH_TEAM, make_int_array(team, count));
	row_set_pointer(row, MATCH_SKILL, make_real_array(skill, count));
	if (match->region != NO_REGION)
		row_set_pointer(row, MATCH_LATENCY, make_real_array(latency, count));
	row_set_pointer(row, MATCH_WIN_PROBABILITY, make_real_array(chances, match->teams));
	row_set_pointer(row, MATCH_ROLES, assigned_roles(pass, match, count));
	row_set_pointer(row, MATCH_ATTRIBUTES, pool_match_attributes(pass->builder, match));
	store_append(matches, row);
}

int
write_matches(Pass *pass, const MatchList *found)
{
	if (found->count == 0)
		return 0;

	int seat_count;
	int made;
	Destination *destinations = plan_destinations(pass, found, &seat_count);
	int64 *match_ids = claim_tickets(pass, found, destinations, &made);
	Seats seats = {host_array(backend_host, text *, seat_count),
				   host_array(backend_host, double, seat_count)};

	move_tickets(pass, destinations, match_ids, seats);

	Store *matches = store_open("live_match", STORE_WRITE);
	MemoryContext caller = MemoryContextSwitchTo(pass->scratch);

	for (int m = 0; m < found->count; m++)
	{
		const Match *match = &found->matches[m];
		int first = destinations[match->placements[0].ticket].first_seat;

		if (match_ids[m] != 0)
			write_match(pass, matches, match, match_ids[m],
						(Seats){seats.players + first, seats.sigma + first});
		MemoryContextReset(pass->scratch);
	}
	MemoryContextSwitchTo(caller);
	store_close(matches);
	return made;
}
