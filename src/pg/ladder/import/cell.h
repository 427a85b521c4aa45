/*
 * cell.h
 *		Reads the values of a user's table, whatever their types.
 */
#ifndef MATCHMAKE_CELL_H
#define MATCHMAKE_CELL_H

#include "postgres.h"

#include "access/tupdesc.h"
#include "datatype/timestamp.h"
#include "fmgr.h"

typedef struct Column
{
	const char *name; /* as the table spells it */
	Oid type;		  /* below any domain */
	char category;
	FmgrInfo output;
	int position; /* in the query that reads it */
} Column;

/* A value as text, not terminated. */
typedef struct Cell
{
	const char *data;
	int bytes;
} Cell;

typedef enum CellStatus
{
	CELL_OK,
	CELL_MISSING, /* null, blank, or a spreadsheet's word for that, such as N/A */
	CELL_INVALID
} CellStatus;

extern void column_init(Column *column, Form_pg_attribute attribute);
extern bool column_is_integer(const Column *column);
extern bool column_is_number(const Column *column);
extern bool column_is_text(const Column *column);

/* These take a value that is not null. */
extern Cell cell_text(Column *column, Datum value);
extern Cell cell_trim(Cell cell);

/* Takes "7" and also "7.0", which is how a data frame with a gap in it writes whole numbers. */
extern bool parse_integer(Cell cell, int64 *number);
extern CellStatus cell_number(Column *column, Datum value, double *number);
extern CellStatus cell_flag(Column *column, Datum value, bool *flag);
extern CellStatus cell_time(Column *column, Datum value, TimestampTz *time);

/* Exact for all 64 bits, unlike cell_number(). */
extern bool cell_integer(Column *column, Datum value, int64 *number);

#endif
