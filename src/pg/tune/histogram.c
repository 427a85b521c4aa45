/*
 * histogram.c
 *		The type matchmake.histogram, its aggregate, and the functions that read it.
 *
 * The text form is the version, then each bucket as (least skill,greatest skill,running count):
 * "1:(0.5,0.5,1)(1,1.25,4)". The binary form has the same numbers in the same order.
 */
#include "postgres.h"

#include <float.h>

#include "access/detoast.h"
#include "common/shortest_dec.h"
#include "libpq/pqformat.h"

#include "core/histogram.h"
#include "pg/argument.h"
#include "pg/backend.h"

#define HISTOGRAM_VERSION 1

typedef struct Histogram
{
	int32 vl_len_;
	int32 version; /* in a partial aggregate, which is never stored, the dropped bits instead */
	Bucket buckets[FLEXIBLE_ARRAY_MEMBER];
} Histogram;

#define histogram_size(count) (offsetof(Histogram, buckets) + (count) * sizeof(Bucket))

static int
bucket_count(const Histogram *histogram)
{
	return (VARSIZE(histogram) - histogram_size(0)) / sizeof(Bucket);
}

static Histogram *
make_histogram(const Bucket *buckets, int count)
{
	Histogram *histogram = palloc(histogram_size(count));

	SET_VARSIZE(histogram, histogram_size(count));
	histogram->version = HISTOGRAM_VERSION;
	memcpy(histogram->buckets, buckets, count * sizeof(Bucket));
	return histogram;
}

/* The histogram that a call site last fetched from a TOAST table. */
typedef struct FetchedHistogram
{
	char pointer[TOAST_POINTER_SIZE];
	Histogram *histogram;
} FetchedHistogram;

/* A query mostly asks one stored histogram about many rows, so that is fetched only once. */
static Histogram *
histogram_arg(FunctionCallInfo fcinfo)
{
	struct varlena *value = PG_GETARG_RAW_VARLENA_P(0);
	FmgrInfo *site = fcinfo->flinfo;

	if (!VARATT_IS_EXTERNAL_ONDISK(value))
		return (Histogram *) pg_detoast_datum(value);
	if (site->fn_extra == NULL)
		site->fn_extra = MemoryContextAllocZero(site->fn_mcxt, sizeof(FetchedHistogram));

	FetchedHistogram *last = site->fn_extra;

	if (memcmp(last->pointer, value, TOAST_POINTER_SIZE) != 0)
	{
		Histogram *histogram = (Histogram *) pg_detoast_datum(value);

		if (last->histogram == NULL)
			last->histogram = MemoryContextAlloc(site->fn_mcxt, histogram_size(HISTOGRAM_BUCKETS));
		memcpy(last->histogram, histogram, VARSIZE(histogram));
		memcpy(last->pointer, value, TOAST_POINTER_SIZE);
	}
	return last->histogram;
}

/* Refuses input that has a fault. */
static void
check_input(int sqlstate, const char *fault)
{
	if (fault != NULL)
		ereport(ERROR, (errcode(sqlstate), errmsg("invalid input for type matchmake.histogram"),
						errdetail("%s", fault)));
}

static const char *
count_fault(int count)
{
	if (count >= 1 && count <= HISTOGRAM_BUCKETS)
		return NULL;
	return psprintf("A histogram has from 1 to %d buckets.", HISTOGRAM_BUCKETS);
}

/* Reads one character of punctuation and the number after it. */
static double
parse_number(char **cursor, char before)
{
	char *start = *cursor + 1;
	double number = 0;

	if (**cursor == before)
		number = strtod(start, cursor);
	if (*cursor <= start)
		check_input(ERRCODE_INVALID_TEXT_REPRESENTATION,
					"Each bucket is written (low,high,count).");
	return number;
}

PG_FUNCTION_INFO_V1(matchmake_histogram_in);
Datum
matchmake_histogram_in(PG_FUNCTION_ARGS)
{
	const int sqlstate = ERRCODE_INVALID_TEXT_REPRESENTATION;
	const char prefix[] = CppAsString2(HISTOGRAM_VERSION) ":";
	char *cursor = PG_GETARG_CSTRING(0);
	Bucket buckets[HISTOGRAM_BUCKETS];
	int count = 0;

	if (strncmp(cursor, prefix, strlen(prefix)) != 0)
		check_input(sqlstate, psprintf("A histogram begins with its version, \"%s\".", prefix));
	for (cursor += strlen(prefix); *cursor != '\0'; count++)
	{
		check_input(sqlstate, count_fault(count + 1));
		buckets[count].low = parse_number(&cursor, '(');
		buckets[count].high = parse_number(&cursor, ',');
		buckets[count].count = parse_number(&cursor, ',');
		if (*cursor++ != ')')
			check_input(sqlstate, "Each bucket ends with a parenthesis.");
	}
	check_input(sqlstate, count_fault(count));
	check_input(sqlstate, histogram_fault(buckets, count));
	PG_RETURN_POINTER(make_histogram(buckets, count));
}

PG_FUNCTION_INFO_V1(matchmake_histogram_out);
Datum
matchmake_histogram_out(PG_FUNCTION_ARGS)
{
	Histogram *histogram = histogram_arg(fcinfo);
	StringInfoData out;

	initStringInfo(&out);
	appendStringInfo(&out, "%d:", histogram->version);
	for (int i = 0; i < bucket_count(histogram); i++)
	{
		char low[DOUBLE_SHORTEST_DECIMAL_LEN], high[DOUBLE_SHORTEST_DECIMAL_LEN];

		/* Every digit, whatever extra_float_digits is, or neighbours could overlap. */
		double_to_shortest_decimal_buf(histogram->buckets[i].low, low);
		double_to_shortest_decimal_buf(histogram->buckets[i].high, high);
		appendStringInfo(&out, "(%s,%s,%.0f)", low, high, histogram->buckets[i].count);
	}
	PG_RETURN_CSTRING(out.data);
}

PG_FUNCTION_INFO_V1(matchmake_histogram_recv);
Datum
matchmake_histogram_recv(PG_FUNCTION_ARGS)
{
	const int sqlstate = ERRCODE_INVALID_BINARY_REPRESENTATION;
	StringInfo message = (StringInfo) PG_GETARG_POINTER(0);
	Bucket buckets[HISTOGRAM_BUCKETS];

	if (pq_getmsgint(message, 4) != HISTOGRAM_VERSION)
		check_input(sqlstate, "Its version is unknown.");

	int count = (message->len - message->cursor) / sizeof(Bucket);

	check_input(sqlstate, count_fault(count));
	for (int i = 0; i < count; i++)
	{
		buckets[i].low = pq_getmsgfloat8(message);
		buckets[i].high = pq_getmsgfloat8(message);
		buckets[i].count = pq_getmsgfloat8(message);
	}
	check_input(sqlstate, histogram_fault(buckets, count));
	PG_RETURN_POINTER(make_histogram(buckets, count));
}

PG_FUNCTION_INFO_V1(matchmake_histogram_send);
Datum
matchmake_histogram_send(PG_FUNCTION_ARGS)
{
	Histogram *histogram = histogram_arg(fcinfo);
	StringInfoData message;

	pq_begintypsend(&message);
	pq_sendint32(&message, histogram->version);
	for (int i = 0; i < bucket_count(histogram); i++)
	{
		pq_sendfloat8(&message, histogram->buckets[i].low);
		pq_sendfloat8(&message, histogram->buckets[i].high);
		pq_sendfloat8(&message, histogram->buckets[i].count);
	}
	PG_RETURN_BYTEA_P(pq_endtypsend(&message));
}

/* Switches to the aggregate's memory, and gives its state. */
static HistogramBuilder *
enter_aggregate(FunctionCallInfo fcinfo)
{
	MemoryContextSwitchTo(aggregate_context(fcinfo));
	return PG_ARGISNULL(0) ? palloc0(sizeof(HistogramBuilder))
						   : (HistogramBuilder *) PG_GETARG_POINTER(0);
}

PG_FUNCTION_INFO_V1(matchmake_histogram_add);
Datum
matchmake_histogram_add(PG_FUNCTION_ARGS)
{
	MemoryContext caller = CurrentMemoryContext;
	HistogramBuilder *builder = enter_aggregate(fcinfo);

	if (!PG_ARGISNULL(1))
		histogram_add(backend_host, builder, real_arg(fcinfo, 1, "skill", -DBL_MAX, DBL_MAX));
	MemoryContextSwitchTo(caller);
	PG_RETURN_POINTER(builder);
}

PG_FUNCTION_INFO_V1(matchmake_histogram_combine);
Datum
matchmake_histogram_combine(PG_FUNCTION_ARGS)
{
	MemoryContext caller = CurrentMemoryContext;
	HistogramBuilder *builder = enter_aggregate(fcinfo);

	if (!PG_ARGISNULL(1))
		histogram_merge(backend_host, builder, (HistogramBuilder *) PG_GETARG_POINTER(1));
	MemoryContextSwitchTo(caller);
	PG_RETURN_POINTER(builder);
}

PG_FUNCTION_INFO_V1(matchmake_histogram_serialize);
Datum
matchmake_histogram_serialize(PG_FUNCTION_ARGS)
{
	HistogramBuilder *builder = (HistogramBuilder *) PG_GETARG_POINTER(0);

	if (builder->count == 0)
		PG_RETURN_NULL();

	Histogram *partial = make_histogram(builder->buckets, builder->count);

	partial->version = builder->dropped_bits;
	PG_RETURN_POINTER(partial);
}

PG_FUNCTION_INFO_V1(matchmake_histogram_deserialize);
Datum
matchmake_histogram_deserialize(PG_FUNCTION_ARGS)
{
	/* A copy, since a bytea need not be aligned for doubles. */
	Histogram *partial = (Histogram *) PG_DETOAST_DATUM_COPY(PG_GETARG_DATUM(0));
	HistogramBuilder *builder = palloc(sizeof(HistogramBuilder));
	int count = bucket_count(partial);

	*builder = (HistogramBuilder){partial->version, count, count, partial->buckets};
	PG_RETURN_POINTER(builder);
}

PG_FUNCTION_INFO_V1(matchmake_histogram_final);
Datum
matchmake_histogram_final(PG_FUNCTION_ARGS)
{
	HistogramBuilder *builder = (HistogramBuilder *) PG_GETARG_POINTER(0);

	if (builder->count == 0)
		PG_RETURN_NULL();

	Histogram *histogram = make_histogram(builder->buckets, builder->count);

	histogram_finish(histogram->buckets, builder->count);
	PG_RETURN_POINTER(histogram);
}

static double
percentile_of_args(FunctionCallInfo fcinfo)
{
	Histogram *histogram = histogram_arg(fcinfo);

	return histogram_percentile(histogram->buckets, bucket_count(histogram),
								real_arg(fcinfo, 1, "skill", -DBL_MAX, DBL_MAX));
}

PG_FUNCTION_INFO_V1(matchmake_percentile);
Datum
matchmake_percentile(PG_FUNCTION_ARGS)
{
	PG_RETURN_FLOAT8(percentile_of_args(fcinfo));
}

PG_FUNCTION_INFO_V1(matchmake_scaled_skill);
Datum
matchmake_scaled_skill(PG_FUNCTION_ARGS)
{
	PG_RETURN_FLOAT8(percentile_of_args(fcinfo) * real_arg(fcinfo, 2, "scale", 0, DBL_MAX));
}

PG_FUNCTION_INFO_V1(matchmake_quantile);
Datum
matchmake_quantile(PG_FUNCTION_ARGS)
{
	Histogram *histogram = histogram_arg(fcinfo);

	PG_RETURN_FLOAT8(histogram_quantile(histogram->buckets, bucket_count(histogram),
										real_arg(fcinfo, 1, "p", 0, 1)));
}
