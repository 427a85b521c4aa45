/*
 * explain.c
 *		The SQL function explain_ticket. It reads the pool as a pass would, and writes nothing.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"

#include "core/match/explain.h"
#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/queue/pool.h"
#include "pg/queue/tables.h"
#include "pg/queue/ticket.h"
#include "pg/tune/log.h"

static void
return_finding(const Finding *finding, void *context)
{
	FunctionCallInfo fcinfo = context;
	Datum values[] = {
		CStringGetTextDatum(finding->rule),
		CStringGetTextDatum(finding->subject != NULL ? finding->subject : ""),
		Int32GetDatum(finding->excluded),
		Float8GetDatum(finding->changes_in),
		CStringGetTextDatum(finding->reason.text),
	};
	bool nulls[] = {false, finding->subject == NULL, finding->excluded == NOT_A_COUNT,
					isinf(finding->changes_in), false};

	return_row(fcinfo, values, nulls);
}

static void
return_state(FunctionCallInfo fcinfo, const char *state)
{
	Finding finding = {"state", NULL, NOT_A_COUNT, INFINITY};

	give_reason(&finding.reason, "The ticket is not waiting: it is %s.", state);
	return_finding(&finding, fcinfo);
}

static void
explain_waiting(Store *live, const Queue *queue, const Row *ticket, FunctionCallInfo fcinfo)
{
	int64 ticket_id = DatumGetInt64(row_get(ticket, TICKET_ID));
	const QueueSettings *settings = queue->settings;
	QueueTuner *state = current_tuner(queue);
	PoolBuilder *builder = pool_begin(settings, state->settings.beta, state->regions);
	TimestampTz now = clock_now();
	double time_left = ticket_time_left(queue, ticket, now);
	StoreScan *scan = scan_live_tickets(live, queue->id);

	for (Row *row; (row = store_next(scan)) != NULL;)
		if (row_is_null(row, TICKET_MATCH_ID) && ticket_time_left(queue, row, now) > 0)
			pool_add(builder, row, ticket_wait(row, now));
	store_end_scan(scan);

	Question question = {.settings = &settings->match,
						 .pool = pool_finish(builder),
						 .timeout = settings->timeout,
						 .time_left = time_left,
						 .answer = return_finding,
						 .context = fcinfo};

	PassPlan plan;

	check_core(tuner_begin_pass(state->tuner, tuner_time(now), question.pool, &plan));
	question.policy = plan.policy;
	while (question.ticket < question.pool->count &&
		   question.pool->tickets[question.ticket].id != ticket_id)
		question.ticket++;
	if (question.ticket == question.pool->count)
		return_state(fcinfo, "past its timeout, and expires at the next pass");
	else
		check_core(explain_wait(backend_host, &question));
}

PG_FUNCTION_INFO_V1(matchmake_explain_ticket);
Datum
matchmake_explain_ticket(PG_FUNCTION_ARGS)
{
	int64 ticket_id = DatumGetInt64(required_arg(fcinfo, 0, "ticket_id"));

	InitMaterializedSRF(fcinfo, 0);

	Store *live = store_open("live_ticket", STORE_READ);
	Row *ticket = find_live_ticket(live, ticket_id);
	Queue *queue =
		ticket != NULL ? queue_by_id(DatumGetInt32(row_get(ticket, TICKET_QUEUE_ID))) : NULL;

	if (queue == NULL)
	{
		/* Its queue may have been dropped just now. */
		store_refresh(live);
		return_state(fcinfo, text_to_cstring(ended_ticket_state(live, ticket_id)));
	}
	else if (!row_is_null(ticket, TICKET_MATCH_ID))
		return_state(fcinfo, "proposed, and its match is in a ready check");
	else
		explain_waiting(live, queue, ticket, fcinfo);
	store_close(live);
	return (Datum) 0;
}
