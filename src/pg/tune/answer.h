/*
 * answer.h
 *		What the functions that read a tuner share: rows built column by column, and patches.
 */
#ifndef MATCHMAKE_ANSWER_H
#define MATCHMAKE_ANSWER_H

#include "pg/tune/state.h"

#include "funcapi.h"

#define MAX_ANSWER_COLUMNS 16

typedef struct Answer
{
	FunctionCallInfo fcinfo;
	int columns, count;
	Datum values[MAX_ANSWER_COLUMNS];
	bool nulls[MAX_ANSWER_COLUMNS];
} Answer;

extern Answer answer_begin(FunctionCallInfo fcinfo);

/* Each gives the next column. After the last, the row is returned and the next begins. */
extern void answer_datum(Answer *answer, Datum value, bool is_null);
extern void answer_text(Answer *answer, const text *value); /* may be NULL */
extern void answer_real(Answer *answer, double value);		/* null unless it is finite */
extern void answer_metrics(Answer *answer, const Metrics *metrics);

/* The queue as it would be after alter_queue with this argument. */
extern const Queue *patched_queue(const Queue *queue, FunctionCallInfo fcinfo, int position);

#endif
