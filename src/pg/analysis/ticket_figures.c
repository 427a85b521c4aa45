/*
 * ticket_figures.c
 *		The aggregate behind the views of fairness: all the figures of a group of ended tickets.
 *
 * It keeps every wait, so that its percentiles are exact. Unlike percentile_cont it can be hashed,
 * so one reading of an hour's tickets serves every grouping of them.
 */
#include "postgres.h"

#include <math.h>

#include "funcapi.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"

#include "pg/argument.h"

#define ST_SORT sort_waits
#define ST_ELEMENT_TYPE double
#define ST_COMPARE(a, b) ((*(a) > *(b)) - (*(a) < *(b)))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

#define METRICS 3 /* predictability, team balance and latency; null without a match */

enum
{
	ARG_STATE,
	ARG_WAIT,
	ARG_PARTY_SIZE,
	ARG_EXPIRED,
	ARG_COST,
	ARG_METRICS
};

/* The last three are sums over players. */
typedef struct TicketSums
{
	double *waits;
	int64 capacity;
	int64 tickets, players, matched, matched_players, expired;
	double wait, cost, metrics[METRICS];
} TicketSums;

static TicketSums *
tally_with_room(FunctionCallInfo fcinfo)
{
	MemoryContext context = aggregate_context(fcinfo);
	TicketSums *tally = PG_ARGISNULL(ARG_STATE)
							? MemoryContextAllocZero(context, sizeof(TicketSums))
							: (TicketSums *) PG_GETARG_POINTER(ARG_STATE);

	if (tally->tickets == tally->capacity)
	{
		tally->capacity = Max(16, 2 * tally->capacity);

		Size bytes = tally->capacity * sizeof(double);

		tally->waits = tally->waits == NULL ? MemoryContextAlloc(context, bytes)
											: repalloc_huge(tally->waits, bytes);
	}
	return tally;
}

PG_FUNCTION_INFO_V1(matchmake_ticket_figures_add);
Datum
matchmake_ticket_figures_add(PG_FUNCTION_ARGS)
{
	TicketSums *tally = tally_with_room(fcinfo);
	double wait = PG_GETARG_FLOAT8(ARG_WAIT);
	int32 size = PG_GETARG_INT32(ARG_PARTY_SIZE);

	tally->waits[tally->tickets++] = wait;
	tally->players += size;
	tally->expired += PG_GETARG_BOOL(ARG_EXPIRED);
	tally->wait += size * wait;
	tally->cost += size * PG_GETARG_FLOAT8(ARG_COST);
	if (!PG_ARGISNULL(ARG_METRICS))
	{
		tally->matched++;
		tally->matched_players += size;
		for (int i = 0; i < METRICS; i++)
			tally->metrics[i] += size * PG_GETARG_FLOAT8(ARG_METRICS + i);
	}
	PG_RETURN_POINTER(tally);
}

/* As percentile_cont, once the waits are sorted. */
static double
wait_quantile(const TicketSums *tally, double p)
{
	double position = p * (double) (tally->tickets - 1);
	double below = tally->waits[(int64) floor(position)];

	return below + (position - floor(position)) * (tally->waits[(int64) ceil(position)] - below);
}

static double
mean_wait(const TicketSums *tally)
{
	double sum = 0;

	for (int64 i = 0; i < tally->tickets; i++)
		sum += tally->waits[i];
	return sum / (double) tally->tickets;
}

static double
wait_deviation(const TicketSums *tally, double mean)
{
	double squares = 0;

	for (int64 i = 0; i < tally->tickets; i++)
		squares += (tally->waits[i] - mean) * (tally->waits[i] - mean);
	return sqrt(squares / (double) (tally->tickets - 1));
}

/* In the order of the type ticket_figures. A mean of nothing is 0 / 0, and becomes a null. */
PG_FUNCTION_INFO_V1(matchmake_ticket_figures_final);
Datum
matchmake_ticket_figures_final(PG_FUNCTION_ARGS)
{
	TicketSums *tally = (TicketSums *) PG_GETARG_POINTER(0);

	sort_waits(tally->waits, tally->tickets);

	double mean = mean_wait(tally);
	double players = (double) tally->players, matched = (double) tally->matched_players;
	int64 counts[] = {tally->tickets, tally->players, tally->matched, tally->matched_players,
					  tally->expired};
	double reals[] = {mean,
					  wait_deviation(tally, mean),
					  wait_quantile(tally, 0.5),
					  wait_quantile(tally, 0.9),
					  wait_quantile(tally, 0.99),
					  tally->wait / players,
					  tally->metrics[0] / matched,
					  tally->metrics[1] / matched,
					  tally->metrics[2] / matched,
					  tally->cost / players};
	Datum values[lengthof(counts) + lengthof(reals)];
	bool nulls[lengthof(values)] = {0};
	TupleDesc layout = TypeGetTupleDesc(get_func_rettype(fcinfo->flinfo->fn_oid), NIL);

	for (size_t i = 0; i < lengthof(counts); i++)
		values[i] = Int64GetDatum(counts[i]);
	for (size_t i = 0; i < lengthof(reals); i++)
	{
		values[lengthof(counts) + i] = Float8GetDatum(reals[i]);
		nulls[lengthof(counts) + i] = isnan(reals[i]);
	}
	PG_RETURN_DATUM(HeapTupleGetDatum(heap_form_tuple(layout, values, nulls)));
}

PG_FUNCTION_INFO_V1(matchmake_mean_of);
Datum
matchmake_mean_of(PG_FUNCTION_ARGS)
{
	int count;
	const double *values = array_reals(PG_GETARG_DATUM(0), "values", &count);
	double sum = 0;

	for (int i = 0; i < count; i++)
		sum += values[i];
	PG_RETURN_FLOAT8(sum / count);
}
