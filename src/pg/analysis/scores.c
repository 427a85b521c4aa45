/*
 * scores.c
 *		Aggregates that judge forecasts, and the interval of a rate.
 *
 * Each aggregate's state is a float8 array of sums. So one function combines any two states, and
 * a parallel plan needs nothing else.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "funcapi.h"
#include "utils/lsyscache.h"

#include "pg/argument.h"

#define Z_95 1.959963984540054

/* A certainty that fails costs 34.5, so that one such row does not make the whole mean infinite. */
#define LEAST_PROBABILITY 1e-15

enum
{
	MEAN_COUNT,
	MEAN_SUM,
	MEAN_SUMS
};

#define BINS 10

enum
{
	BIN_COUNT,
	BIN_FORECAST,
	BIN_WINS,
	BIN_SUMS
};

/* An aggregate's own state may be changed in place. It is empty before the first row. */
static ArrayType *
state_arg(FunctionCallInfo fcinfo, int position, int length)
{
	aggregate_context(fcinfo);

	ArrayType *state = PG_GETARG_ARRAYTYPE_P(position);

	if (ARR_NDIM(state) == 0)
		return make_real_array(palloc0(length * sizeof(double)), length);
	if (ARR_NDIM(state) != 1 || ARR_DIMS(state)[0] != length || ARR_HASNULL(state))
		invalid_input("the state of this aggregate must have %d numbers", length);
	return state;
}

static double *
sums_of(ArrayType *state)
{
	return (double *) ARR_DATA_PTR(state);
}

static double
probability_arg(FunctionCallInfo fcinfo)
{
	return real_arg(fcinfo, 1, "probability", 0, 1);
}

static Datum
add_to_mean(FunctionCallInfo fcinfo, double value)
{
	ArrayType *state = state_arg(fcinfo, 0, MEAN_SUMS);

	sums_of(state)[MEAN_COUNT]++;
	sums_of(state)[MEAN_SUM] += value;
	PG_RETURN_ARRAYTYPE_P(state);
}

PG_FUNCTION_INFO_V1(matchmake_predictability_add);
Datum
matchmake_predictability_add(PG_FUNCTION_ARGS)
{
	return add_to_mean(fcinfo, 100 * fabs(probability_arg(fcinfo) - 0.5));
}

PG_FUNCTION_INFO_V1(matchmake_log_loss_add);
Datum
matchmake_log_loss_add(PG_FUNCTION_ARGS)
{
	double probability = probability_arg(fcinfo);
	double given = PG_GETARG_BOOL(2) ? probability : 1 - probability;

	return add_to_mean(fcinfo, -log(Max(given, LEAST_PROBABILITY)));
}

PG_FUNCTION_INFO_V1(matchmake_calibration_add);
Datum
matchmake_calibration_add(PG_FUNCTION_ARGS)
{
	ArrayType *state = state_arg(fcinfo, 0, BINS * BIN_SUMS);
	double probability = probability_arg(fcinfo);
	int number = Min((int) (probability * BINS), BINS - 1);
	double *bin = &sums_of(state)[(ptrdiff_t) number * BIN_SUMS];

	bin[BIN_COUNT]++;
	bin[BIN_FORECAST] += probability;
	bin[BIN_WINS] += PG_GETARG_BOOL(2);
	PG_RETURN_ARRAYTYPE_P(state);
}

PG_FUNCTION_INFO_V1(matchmake_sums_combine);
Datum
matchmake_sums_combine(PG_FUNCTION_ARGS)
{
	int length;
	const double *more = array_reals(PG_GETARG_DATUM(1), "state", &length);

	if (length == 0)
		PG_RETURN_DATUM(PG_GETARG_DATUM(0));

	ArrayType *state = state_arg(fcinfo, 0, length);

	for (int i = 0; i < length; i++)
		sums_of(state)[i] += more[i];
	PG_RETURN_ARRAYTYPE_P(state);
}

PG_FUNCTION_INFO_V1(matchmake_mean_final);
Datum
matchmake_mean_final(PG_FUNCTION_ARGS)
{
	const double *sums = sums_of(state_arg(fcinfo, 0, MEAN_SUMS));

	if (sums[MEAN_COUNT] == 0)
		PG_RETURN_NULL();
	PG_RETURN_FLOAT8(sums[MEAN_SUM] / sums[MEAN_COUNT]);
}

/* An end of Wilson's 95% score interval for a rate p in n trials; z is -Z_95 or Z_95. */
static Datum
wilson_end(double p, double n, double z)
{
	double end = (n * p + z * z / 2 + z * sqrt(n * p * (1 - p) + z * z / 4)) / (n + z * z);

	return Float8GetDatum(z < 0 ? Max(Min(end, p), 0) : Min(Max(end, p), 1));
}

PG_FUNCTION_INFO_V1(matchmake_wilson_interval);
Datum
matchmake_wilson_interval(PG_FUNCTION_ARGS)
{
	double trials = real_arg(fcinfo, 1, "trials", 0, 1e18);
	double successes = real_arg(fcinfo, 0, "successes", 0, trials);
	double rate = successes / trials;

	if (trials == 0)
		PG_RETURN_NULL();
	return make_record(fcinfo,
					   (Datum[]){Float8GetDatum(rate), wilson_end(rate, trials, -Z_95),
								 wilson_end(rate, trials, Z_95)},
					   NULL);
}

PG_FUNCTION_INFO_V1(matchmake_calibration_final);
Datum
matchmake_calibration_final(PG_FUNCTION_ARGS)
{
	const double *bin = sums_of(state_arg(fcinfo, 0, BINS * BIN_SUMS));
	Oid type = get_element_type(get_func_rettype(fcinfo->flinfo->fn_oid));
	TupleDesc layout = TypeGetTupleDesc(type, NIL);
	Datum rows[BINS];
	int count = 0;

	for (int i = 0; i < BINS; i++, bin += BIN_SUMS)
	{
		double n = bin[BIN_COUNT];

		if (n == 0)
			continue;

		double rate = bin[BIN_WINS] / n;
		Datum values[] = {Float8GetDatum((double) i / BINS),
						  Float8GetDatum((i + 1.0) / BINS),
						  Int64GetDatum((int64) n),
						  Int64GetDatum((int64) bin[BIN_WINS]),
						  Float8GetDatum(bin[BIN_FORECAST] / n),
						  Float8GetDatum(rate),
						  wilson_end(rate, n, -Z_95),
						  wilson_end(rate, n, Z_95)};
		bool nulls[lengthof(values)] = {0};

		rows[count++] = HeapTupleGetDatum(heap_form_tuple(layout, values, nulls));
	}
	if (count == 0)
		PG_RETURN_NULL();
	PG_RETURN_ARRAYTYPE_P(construct_array(rows, count, type, -1, false, TYPALIGN_DOUBLE));
}
