/*
 * argument.h
 *		Checked access to SQL arguments, and arrays in both directions.
 *
 * Functions that take users' input are not STRICT, so that a null gets an error and not silence.
 * Each "what" is the argument's name, for messages.
 */
#ifndef MATCHMAKE_ARGUMENT_H
#define MATCHMAKE_ARGUMENT_H

#include "postgres.h"

#include "fmgr.h"
#include "utils/array.h"

/* Raises invalid_parameter_value. */
#define invalid_input(...)                                                                         \
	ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg(__VA_ARGS__)))

/* Raises program_limit_exceeded. */
#define past_limit(...)                                                                            \
	ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED), errmsg(__VA_ARGS__)))

extern void refuse_null(const char *what) __attribute__((noreturn));

extern Datum required_arg(FunctionCallInfo fcinfo, int position, const char *what);
extern text *name_arg(FunctionCallInfo fcinfo, int position, const char *what);
extern text *optional_name_arg(FunctionCallInfo fcinfo, int position, const char *what);
extern int32 int_arg(FunctionCallInfo fcinfo, int position, const char *what, int32 min, int32 max);
extern double real_arg(FunctionCallInfo fcinfo, int position, const char *what, double min,
					   double max);

/* The memory that an aggregate's state lives in. Raises an error outside an aggregate. */
extern MemoryContext aggregate_context(FunctionCallInfo fcinfo);

/* The function's OUT parameters as one value. nulls may be NULL. It takes fn_extra for itself. */
extern Datum make_record(FunctionCallInfo fcinfo, Datum *values, bool *nulls);

/* Adds a row to the set that InitMaterializedSRF() began. */
extern void return_row(FunctionCallInfo fcinfo, Datum *values, bool *nulls);

/* A name is not empty, and has at most MAX_NAME_BYTES. */
extern void check_name(const char *name, size_t bytes, const char *what);

/* Refuses a name that is not among these, and suggests the nearest that is. */
extern void refuse_unknown(const char *what, const char *name, const char *const *known, int count)
	__attribute__((noreturn));

/* Refuses a list of too many elements. */
extern void check_count(int count, int most, const char *what);

/* Refuses NaN too. */
extern void check_range(double value, double min, double max, const char *what);

/* Refuses an array of more than one dimension. */
extern int array_count(const ArrayType *array, const char *what);

/* The elements of a one-dimensional array with no nulls and at most MAX_MATCH_PLAYERS of them. */
extern const double *array_reals(Datum array, const char *what, int *count);
extern const int32 *array_ints(Datum array, const char *what, int *count);
extern const int64 *array_bigints(Datum array, const char *what, int *count);
extern text **array_names(Datum array, const char *what, int *count);

/* Raises an error unless two arrays have as many elements. */
extern void check_same_length(const char *what, int count, const char *other, int other_count);

/* Checks the arguments team, ranks and players of a match or a party. */
extern int count_teams(const int32 *team, int count);
extern void check_ranks(int count, int teams);
extern void check_players_differ(text *const *players, int count);

extern ArrayType *make_real_array(const double *values, int count);
extern ArrayType *make_float_array(const float *values, int count);
extern ArrayType *make_int_array(const int32 *values, int count);
extern ArrayType *make_bigint_array(const int64 *values, int count);
extern ArrayType *make_text_array(text *const *values, int count);

/* Byte order, which is the order of the "C" collation and so of every index on a name. */
extern int compare_names(const text *a, const text *b);

/* As hashtextextended with the seed 0, which SQL relies on to find these hashes again. */
extern uint64 hash_name(const text *name);

#endif
