/*
 * ticket.c
 *		The rows of tickets, and how a ticket ends.
 */
#include "pg/queue/ticket.h"

#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "core/match/cost.h"
#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/queue/request.h"
#include "pg/queue/tables.h"

/* A player who gets no match is as badly off as one whose match is a foregone conclusion. */
static const Metrics unmatched_metrics = {.predictability = MAX_POINTS};

Row *
find_live_ticket(Store *live, int64 ticket_id)
{
	return store_find(live, STORE_KEY("live_ticket_pkey", Int64GetDatum(ticket_id)));
}

Row *
find_ended_ticket(Store *ended, int64 ticket_id)
{
	return store_find(ended, STORE_KEY("ended_ticket_pkey", Int64GetDatum(ticket_id)));
}

Row *
lock_live_ticket(Store *live, int64 ticket_id)
{
	return store_find_for_update(live, STORE_KEY("live_ticket_pkey", Int64GetDatum(ticket_id)));
}

StoreScan *
scan_live_tickets(Store *live, int32 queue_id)
{
	return store_scan(live, STORE_KEY("live_ticket_by_age", Int32GetDatum(queue_id)));
}

void
add_party_offset(const Ladder *ladder, int size, Standing *standings)
{
	double offset = size > 1 ? ladder_party_offset(ladder, size) : 0;

	for (int i = 0; i < size; i++)
		standings[i].skill += offset;
}

void
set_ticket_skill(Row *row, int size, const Standing *standings, const double *own_skill)
{
	double *skill = palloc(sizeof(double) * 2 * size);
	double *sigma = skill + size;
	int games = PG_INT32_MAX;

	for (int i = 0; i < size; i++)
	{
		skill[i] = standings[i].skill;
		sigma[i] = standings[i].sigma;
		games = Min(games, standings[i].games);
	}
	row_set(row, TICKET_GAMES, Int32GetDatum(games));
	row_set_pointer(row, TICKET_SKILL, make_real_array(own_skill ? own_skill : skill, size));
	row_set_pointer(row, TICKET_SIGMA, own_skill ? NULL : make_real_array(sigma, size));
	pfree(skill);
}

void
rate_ticket_again(Row *row, const Ladder *ladder)
{
	int size;
	text **players = array_names(row_get(row, TICKET_PLAYERS), "players", &size);
	const double *skill = array_reals(row_get(row, TICKET_SKILL), "skill", &size);
	Standing *standings = palloc(size * sizeof(Standing));

	ladder_standings(ladder, size, players, standings);
	add_party_offset(ladder, size, standings);
	set_ticket_skill(row, size, standings, row_is_null(row, TICKET_SIGMA) ? skill : NULL);
}

double
ticket_wait(const Row *ticket, TimestampTz now)
{
	double wait = seconds_between(DatumGetTimestampTz(row_get(ticket, TICKET_ENQUEUED_AT)), now);

	return Max(wait, 0);
}

double
ticket_time_left(const Queue *queue, const Row *ticket, TimestampTz now)
{
	int since = row_is_null(ticket, TICKET_REQUEUED_AT) ? TICKET_ENQUEUED_AT : TICKET_REQUEUED_AT;

	return queue->settings->timeout -
		   seconds_between(DatumGetTimestampTz(row_get(ticket, since)), now);
}

void
record_ticket_event(const Queue *queue, const Row *ticket, EventKind kind, int64 match_id,
					TimestampTz at)
{
	record_event(queue->id, at,
				 (Event){.kind = kind,
						 .ticket_id = DatumGetInt64(row_get(ticket, TICKET_ID)),
						 .match_id = match_id});
}

static double
ticket_cost(const Queue *queue, const Row *ticket, Ending ending)
{
	const Metrics *metrics = ending.metrics != NULL ? ending.metrics : &unmatched_metrics;
	Weights weights = queue->settings->match.weights;

	if (!row_is_null(ticket, TICKET_SETTINGS))
		weights =
			read_ticket_settings(queue->settings, DatumGetJsonbP(row_get(ticket, TICKET_SETTINGS)))
				.weights;
	return ticket_wait(ticket, ending.at) + weighted_cost(&weights, metrics);
}

void
record_ending(Store *ended, const Queue *queue, Row *ticket, Ending ending)
{
	TimestampTz enqueued_at = DatumGetTimestampTz(row_get(ticket, TICKET_ENQUEUED_AT));
	Row *row = store_copy_row(ended, ticket, LIVE_TICKET_COLUMNS);

	row_set(row, TICKET_STATE, CStringGetTextDatum(event_names[ending.state]));
	row_set(row, TICKET_ENDED_AT, TimestampTzGetDatum(Max(ending.at, enqueued_at)));
	row_set(row, TICKET_COST, Float4GetDatum((float) ticket_cost(queue, ticket, ending)));
	row_set_pointer(row, TICKET_MATCH_ID, NULL);
	if (ending.metrics != NULL)
	{
		row_set(row, TICKET_MATCH_ID, Int64GetDatum(ending.match_id));
		row_set(row, TICKET_PREDICTABILITY, Float4GetDatum((float) ending.metrics->predictability));
		row_set(row, TICKET_TEAM_BALANCE, Float4GetDatum((float) ending.metrics->team_balance));
		row_set(row, TICKET_EXCESS_LATENCY, Float4GetDatum((float) ending.metrics->latency));
	}
	record_ticket_event(queue, ticket, ending.state, ending.match_id, ending.at);
	store_append(ended, row);
}

text *
ended_ticket_state(const Store *live, int64 ticket_id)
{
	Store *ended = store_open_beside("ended_ticket", live);
	Row *ticket = find_ended_ticket(ended, ticket_id);

	if (ticket == NULL)
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_OBJECT),
						errmsg("ticket %lld does not exist", (long long) ticket_id)));

	text *state = DatumGetTextPCopy(row_get(ticket, TICKET_STATE));

	store_close(ended);
	return state;
}
