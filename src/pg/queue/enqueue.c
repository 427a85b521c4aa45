/*
 * enqueue.c
 *		The SQL functions enqueue and enqueue_many.
 */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "pg/argument.h"
#include "pg/json.h"
#include "pg/queue/admit.h"

static void
check_or_raise(Admission *admission, const Queue *queue)
{
	check_request(&admission->request, queue);
}

PG_FUNCTION_INFO_V1(matchmake_enqueue);
Datum
matchmake_enqueue(PG_FUNCTION_ARGS)
{
	Queue *queue = queue_by_name(name_arg(fcinfo, 0, "queue"));
	Admission admission = {0};

	request_from_arguments(&admission.request, fcinfo);
	admit(queue, &admission, 1, check_or_raise);
	if (admission.error_code != 0)
		ereport(ERROR, (errcode(admission.error_code), errmsg("%s", admission.error)));
	PG_RETURN_INT64(admission.ticket_id);
}

/*
 * For PG_CATCH. Reading and checking a request take nothing but memory, so their complaints about
 * the input can be caught without a subtransaction. Any other error is raised again.
 */
static void
refuse_bad_input(Admission *admission, MemoryContext context)
{
	MemoryContextSwitchTo(context);

	ErrorData *error = CopyErrorData();

	if (ERRCODE_TO_CATEGORY(error->sqlerrcode) != ERRCODE_DATA_EXCEPTION &&
		error->sqlerrcode != ERRCODE_PROGRAM_LIMIT_EXCEEDED)
		PG_RE_THROW();
	FlushErrorState();
	admission->error_code = error->sqlerrcode;
	admission->error = error->message;
}

static void
read_or_refuse(Admission *admission, const JsonbValue *ticket)
{
	MemoryContext context = CurrentMemoryContext;

	PG_TRY();
	{
		request_from_json(&admission->request, ticket);
	}
	PG_CATCH();
	{
		refuse_bad_input(admission, context);
	}
	PG_END_TRY();
}

static void
check_or_refuse(Admission *admission, const Queue *queue)
{
	MemoryContext context = CurrentMemoryContext;

	PG_TRY();
	{
		check_request(&admission->request, queue);
	}
	PG_CATCH();
	{
		refuse_bad_input(admission, context);
	}
	PG_END_TRY();
}

static void
return_admission(FunctionCallInfo fcinfo, int ordinal, const Admission *admission)
{
	bool refused = admission->error_code != 0;
	Datum values[] = {Int32GetDatum(ordinal), PointerGetDatum(admission->request.key),
					  Int64GetDatum(admission->ticket_id),
					  refused ? CStringGetTextDatum(unpack_sql_state(admission->error_code)) : 0,
					  refused ? CStringGetTextDatum(admission->error) : 0};
	bool nulls[] = {false, admission->request.key == NULL, refused, !refused, !refused};

	return_row(fcinfo, values, nulls);
}

PG_FUNCTION_INFO_V1(matchmake_enqueue_many);
Datum
matchmake_enqueue_many(PG_FUNCTION_ARGS)
{
	Queue *queue = queue_by_name(name_arg(fcinfo, 0, "queue"));
	int count;
	JsonbIterator *elements = batch_arg(fcinfo, 1, "tickets", &count);
	Admission *admissions = palloc0(count * sizeof(Admission));
	JsonbValue ticket;

	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0; json_next(&elements, NULL, &ticket); i++)
	{
		CHECK_FOR_INTERRUPTS();
		read_or_refuse(&admissions[i], &ticket);
	}
	admit(queue, admissions, count, check_or_refuse);
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		return_admission(fcinfo, i + 1, &admissions[i]);
	}
	return (Datum) 0;
}
