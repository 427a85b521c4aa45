/*
 * answer.c
 *		What the functions that read a tuner share: rows built column by column, and patches.
 */
#include "pg/tune/answer.h"

#include "pg/argument.h"
#include "pg/json.h"

Answer
answer_begin(FunctionCallInfo fcinfo)
{
	InitMaterializedSRF(fcinfo, 0);
	return (Answer){fcinfo, ((ReturnSetInfo *) fcinfo->resultinfo)->setDesc->natts};
}

void
answer_datum(Answer *answer, Datum value, bool is_null)
{
	answer->values[answer->count] = value;
	answer->nulls[answer->count++] = is_null;
	if (answer->count < answer->columns)
		return;
	return_row(answer->fcinfo, answer->values, answer->nulls);
	answer->count = 0;
}

void
answer_text(Answer *answer, const text *value)
{
	answer_datum(answer, PointerGetDatum(value), value == NULL);
}

void
answer_real(Answer *answer, double value)
{
	answer_datum(answer, Float8GetDatum(value), !isfinite(value));
}

void
answer_metrics(Answer *answer, const Metrics *metrics)
{
	answer_real(answer, metrics->predictability);
	answer_real(answer, metrics->team_balance);
	answer_real(answer, metrics->latency);
}

const Queue *
patched_queue(const Queue *queue, FunctionCallInfo fcinfo, int position)
{
	Jsonb *patch = object_arg(fcinfo, position, "patch");
	Queue *patched = palloc(sizeof(Queue));

	*patched = *queue;
	patched->settings = parse_queue_settings(json_merge_patch(queue->settings->document, patch));
	if (patched->settings->ladder == NULL ||
		strcmp(patched->settings->ladder, queue->settings->ladder) != 0)
		invalid_input("a patch cannot change the setting \"ladder\" here");
	return patched;
}
