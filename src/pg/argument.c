/*
 * argument.c
 *		Checked access to SQL arguments, and arrays in both directions.
 */
#include "pg/argument.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "funcapi.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/varlena.h"

#include "core/bounds.h"

void
refuse_null(const char *what)
{
	ereport(ERROR, (errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("%s must not be null", what)));
}

Datum
required_arg(FunctionCallInfo fcinfo, int position, const char *what)
{
	if (PG_ARGISNULL(position))
		refuse_null(what);
	return PG_GETARG_DATUM(position);
}

text *
name_arg(FunctionCallInfo fcinfo, int position, const char *what)
{
	text *name = DatumGetTextPP(required_arg(fcinfo, position, what));

	check_name(VARDATA_ANY(name), VARSIZE_ANY_EXHDR(name), what);
	return name;
}

text *
optional_name_arg(FunctionCallInfo fcinfo, int position, const char *what)
{
	return PG_ARGISNULL(position) ? NULL : name_arg(fcinfo, position, what);
}

int32
int_arg(FunctionCallInfo fcinfo, int position, const char *what, int32 min, int32 max)
{
	int32 value = DatumGetInt32(required_arg(fcinfo, position, what));

	check_range(value, min, max, what);
	return value;
}

double
real_arg(FunctionCallInfo fcinfo, int position, const char *what, double min, double max)
{
	double value = DatumGetFloat8(required_arg(fcinfo, position, what));

	check_range(value, min, max, what);
	return value;
}

MemoryContext
aggregate_context(FunctionCallInfo fcinfo)
{
	MemoryContext context;

	if (!AggCheckCallContext(fcinfo, &context))
		invalid_input("only an aggregate may call this function");
	return context;
}

void
return_row(FunctionCallInfo fcinfo, Datum *values, bool *nulls)
{
	ReturnSetInfo *output = (ReturnSetInfo *) fcinfo->resultinfo;

	CHECK_FOR_INTERRUPTS();
	tuplestore_putvalues(output->setResult, output->setDesc, values, nulls);
}

Datum
make_record(FunctionCallInfo fcinfo, Datum *values, bool *nulls)
{
	static bool no_nulls[MaxTupleAttributeNumber];
	FmgrInfo *function = fcinfo->flinfo;

	if (function->fn_extra == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(function->fn_mcxt);
		TupleDesc columns;

		get_call_result_type(fcinfo, NULL, &columns);
		function->fn_extra = BlessTupleDesc(columns);
		MemoryContextSwitchTo(caller);
	}
	return HeapTupleGetDatum(
		heap_form_tuple(function->fn_extra, values, nulls != NULL ? nulls : no_nulls));
}

void
check_name(const char *name, size_t bytes, const char *what)
{
	if (bytes == 0)
		invalid_input("%s must not be empty", what);
	if (bytes > MAX_NAME_BYTES)
		past_limit("%s \"%.*s...\" has %zu bytes, but the limit is %d", what,
				   pg_mbcliplen(name, MAX_NAME_BYTES, 32), name, bytes, MAX_NAME_BYTES);
}

/* For the functions of the interface that are written in SQL. */
PG_FUNCTION_INFO_V1(matchmake_check_name);
Datum
matchmake_check_name(PG_FUNCTION_ARGS)
{
	name_arg(fcinfo, 0, text_to_cstring(name_arg(fcinfo, 1, "what")));
	PG_RETURN_VOID();
}

static const char *
nearest_name(const char *name, const char *const *candidates, int count)
{
	const char *nearest = NULL;
	int least = PG_INT32_MAX;

	for (int i = 0; i < count; i++)
	{
		/* A substitution costs two, so that a shortened name is near its full form. */
		int edits = varstr_levenshtein(name, (int) strlen(name), candidates[i],
									   (int) strlen(candidates[i]), 1, 1, 2, true);

		if (edits < least)
		{
			least = edits;
			nearest = candidates[i];
		}
	}
	return nearest;
}

void
refuse_unknown(const char *what, const char *name, const char *const *known, int count)
{
	if (count == 0)
		invalid_input("unknown %s \"%s\"", what, name);

	/* Drivers often show the primary message alone, so the suggestion is part of it. */
	invalid_input("unknown %s \"%s\"; the nearest is \"%s\"", what, name,
				  nearest_name(name, known, count));
}

void
check_count(int count, int most, const char *what)
{
	if (count > most)
		past_limit("%s has %d elements, but the limit is %d", what, count, most);
}

void
check_range(double value, double min, double max, const char *what)
{
	if (value >= min && value <= max)
		return;
	if (isinf(min) && isinf(max))
		invalid_input("%s must be a number, not %s", what, float8out_internal(value));
	invalid_input("%s must be between %.10g and %.10g, not %s", what, min, max,
				  float8out_internal(value));
}

int
array_count(const ArrayType *array, const char *what)
{
	if (ARR_NDIM(array) > 1)
		ereport(ERROR, (errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
						errmsg("%s must have one dimension, not %d", what, ARR_NDIM(array))));
	return ARR_NDIM(array) == 0 ? 0 : ARR_DIMS(array)[0];
}

static ArrayType *
checked_array(Datum datum, const char *what, int *count)
{
	ArrayType *array = DatumGetArrayTypeP(datum);

	*count = array_count(array, what);
	check_count(*count, MAX_MATCH_PLAYERS, what);
	if (ARR_HASNULL(array) && array_contains_nulls(array))
		ereport(ERROR, (errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
						errmsg("%s must not contain nulls", what)));
	return array;
}

const double *
array_reals(Datum array, const char *what, int *count)
{
	ArrayType *checked = checked_array(array, what, count);

	return (const double *) ARR_DATA_PTR(checked);
}

const int32 *
array_ints(Datum array, const char *what, int *count)
{
	ArrayType *checked = checked_array(array, what, count);

	return (const int32 *) ARR_DATA_PTR(checked);
}

const int64 *
array_bigints(Datum array, const char *what, int *count)
{
	ArrayType *checked = checked_array(array, what, count);

	return (const int64 *) ARR_DATA_PTR(checked);
}

text **
array_names(Datum array, const char *what, int *count)
{
	ArrayType *checked = checked_array(array, what, count);
	text **names = palloc(*count * sizeof(text *));
	char *next = ARR_DATA_PTR(checked);

	for (int i = 0; i < *count; i++)
	{
		size_t bytes = VARSIZE_ANY_EXHDR(next);

		if (bytes == 0 || bytes > MAX_NAME_BYTES)
			check_name(VARDATA_ANY(next), bytes, psprintf("%s[%d]", what, i + 1));
		names[i] = (text *) next;
		next += INTALIGN(VARSIZE_ANY(next));
	}
	return names;
}

void
check_same_length(const char *what, int count, const char *other, int other_count)
{
	if (count != other_count)
		invalid_input("%s and %s must have the same length, not %d and %d", what, other, count,
					  other_count);
}

int
count_teams(const int32 *team, int count)
{
	bool manned[MAX_MATCH_PLAYERS + 1] = {0};
	int teams = 0;

	for (int i = 0; i < count; i++)
	{
		if (team[i] < 1 || team[i] > count)
			invalid_input("team[%d] must be between 1 and %d, not %d", i + 1, count, team[i]);
		manned[team[i]] = true;
		teams = Max(teams, team[i]);
	}
	for (int t = 1; t < teams; t++)
		if (!manned[t])
			invalid_input("team %d has no players", t);
	if (teams < 2)
		invalid_input("a match must have at least two teams, not %d", teams);
	return teams;
}

void
check_ranks(int count, int teams)
{
	if (count != teams)
		invalid_input("ranks must have one element for each of the %d teams, not %d", teams, count);
}

/* A pass builds several arrays for each match, so these fill them in place. */
static ArrayType *
new_array(Oid element_type, int count, size_t data_bytes)
{
	if (count == 0)
		return construct_empty_array(element_type);

	size_t bytes = ARR_OVERHEAD_NONULLS(1) + data_bytes;
	ArrayType *array = palloc0(bytes);

	SET_VARSIZE(array, bytes);
	array->ndim = 1;
	array->elemtype = element_type;
	ARR_DIMS(array)[0] = count;
	ARR_LBOUND(array)[0] = 1;
	return array;
}

static ArrayType *
make_fixed_array(Oid element_type, const void *values, int count, size_t width)
{
	ArrayType *array = new_array(element_type, count, count * width);

	if (count > 0)
		memcpy(ARR_DATA_PTR(array), values, count * width);
	return array;
}

ArrayType *
make_real_array(const double *values, int count)
{
	return make_fixed_array(FLOAT8OID, values, count, sizeof(double));
}

ArrayType *
make_float_array(const float *values, int count)
{
	return make_fixed_array(FLOAT4OID, values, count, sizeof(float));
}

ArrayType *
make_int_array(const int32 *values, int count)
{
	return make_fixed_array(INT4OID, values, count, sizeof(int32));
}

ArrayType *
make_bigint_array(const int64 *values, int count)
{
	return make_fixed_array(INT8OID, values, count, sizeof(int64));
}

ArrayType *
make_text_array(text *const *values, int count)
{
	size_t bytes = 0;

	for (int i = 0; i < count; i++)
		bytes += INTALIGN(VARHDRSZ + VARSIZE_ANY_EXHDR(values[i]));

	ArrayType *array = new_array(TEXTOID, count, bytes);
	char *next = ARR_DATA_PTR(array);

	for (int i = 0; i < count; i++)
	{
		size_t length = VARSIZE_ANY_EXHDR(values[i]);

		SET_VARSIZE(next, VARHDRSZ + length);
		memcpy(VARDATA(next), VARDATA_ANY(values[i]), length);
		next += INTALIGN(VARHDRSZ + length);
	}
	return array;
}

int
compare_names(const text *a, const text *b)
{
	int a_bytes = VARSIZE_ANY_EXHDR(a);
	int b_bytes = VARSIZE_ANY_EXHDR(b);
	int order = memcmp(VARDATA_ANY(a), VARDATA_ANY(b), Min(a_bytes, b_bytes));

	return order != 0 ? order : a_bytes - b_bytes;
}

uint64
hash_name(const text *name)
{
	return hash_bytes_extended((const unsigned char *) VARDATA_ANY(name), VARSIZE_ANY_EXHDR(name),
							   0);
}

static int
compare_name_pointers(const void *a, const void *b)
{
	return compare_names(*(text *const *) a, *(text *const *) b);
}

void
check_players_differ(text *const *players, int count)
{
	text *sorted[MAX_MATCH_PLAYERS];

	memcpy(sorted, players, count * sizeof(text *));
	qsort(sorted, count, sizeof(text *), compare_name_pointers);
	for (int i = 1; i < count; i++)
		if (compare_names(sorted[i - 1], sorted[i]) == 0)
			invalid_input("players has \"%s\" twice", text_to_cstring(sorted[i]));
}
