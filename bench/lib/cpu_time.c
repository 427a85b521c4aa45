/*
 * cpu_time.c
 *		Lets a benchmark read the CPU time of its own backend.
 */
#include "postgres.h"

#include "fmgr.h"

#include "timing.h"

PG_MODULE_MAGIC;

PG_FUNCTION_INFO_V1(cpu_time);
Datum
cpu_time(PG_FUNCTION_ARGS)
{
	PG_RETURN_FLOAT8(cpu_seconds());
}
