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

/*
 * Reading a request holds nothing but memory, so its complaints about the input can be caught
 * without a subtransaction. Any other error is raised again.
 */
static void
read_or_refuse(Admission *admission, const Queue *queue, FunctionCallInfo fcinfo,
			   const JsonbValue *ticket)
{
	MemoryContext context = CurrentMemoryContext;

	PG_TRY();
	{
		if (ticket != NULL)
			request_from_json(&admission->request, queue, ticket);
		else
			request_from_arguments(&admission->request, queue, fcinfo);
	}
	PG_CATCH();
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
	PG_END_TRY();
}

PG_FUNCTION_INFO_V1(matchmake_enqueue);
Datum
matchmake_enqueue(PG_FUNCTION_ARGS)
{
	Queue *queue = queue_by_name(name_arg(fcinfo, 0, "queue"));
	Admission admission = {0};

	read_or_refuse(&admission, queue, fcinfo, NULL);
	admit(queue, &admission, 1);
	if (admission.error_code != 0)
		ereport(ERROR, (errcode(admission.error_code), errmsg("%s", admission.error)));
	PG_RETURN_INT64(admission.ticket_id);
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
		read_or_refuse(&admissions[i], queue, fcinfo, &ticket);
	}
	admit(queue, admissions, count);
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		return_admission(fcinfo, i + 1, &admissions[i]);
	}
	return (Datum) 0;
}
