/*
 * cell.c
 *		Reads the values of a user's table, whatever their types.
 *
 * The usual types are read directly, and any other by way of its text.
 */
#include "pg/ladder/import/cell.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "pg/backend.h"

/* As seconds since 1970 this is the year 5138, so a larger number is in a finer unit. */
#define MAX_UNIX_SECONDS 1e11

void
column_init(Column *column, Form_pg_attribute attribute)
{
	Oid output;
	bool unused;

	column->name = pstrdup(NameStr(attribute->attname));
	column->type = getBaseType(attribute->atttypid);
	get_type_category_preferred(column->type, &column->category, &unused);
	getTypeOutputInfo(column->type, &output, &unused);
	fmgr_info(output, &column->output);
}

bool
column_is_integer(const Column *column)
{
	return column->type == INT2OID || column->type == INT4OID || column->type == INT8OID;
}

bool
column_is_number(const Column *column)
{
	return column_is_integer(column) || column->type == FLOAT4OID || column->type == FLOAT8OID ||
		   column->type == NUMERICOID;
}

bool
column_is_text(const Column *column)
{
	return column->category == TYPCATEGORY_STRING;
}

Cell
cell_text(Column *column, Datum value)
{
	if (column->type != TEXTOID && column->type != VARCHAROID && column->type != BPCHAROID)
	{
		char *string = OutputFunctionCall(&column->output, value);

		return (Cell){string, (int) strlen(string)};
	}

	text *string = DatumGetTextPP(value);
	Cell cell = {VARDATA_ANY(string), VARSIZE_ANY_EXHDR(string)};

	if (column->type == BPCHAROID)
		cell.bytes = bpchartruelen(VARDATA_ANY(string), cell.bytes);
	return cell;
}

static bool
is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

Cell
cell_trim(Cell cell)
{
	while (cell.bytes > 0 && is_blank(cell.data[0]))
		cell = (Cell){cell.data + 1, cell.bytes - 1};
	while (cell.bytes > 0 && is_blank(cell.data[cell.bytes - 1]))
		cell.bytes--;
	return cell;
}

static bool
means_missing(Cell cell)
{
	static const char *const words[] = {"", "-", "na", "n/a", "#n/a", "null", "none", "\\n"};

	for (size_t i = 0; i < lengthof(words); i++)
		if (strlen(words[i]) == (size_t) cell.bytes &&
			pg_strncasecmp(cell.data, words[i], cell.bytes) == 0)
			return true;
	return false;
}

bool
parse_integer(Cell cell, int64 *number)
{
	const char *end = cell.data + cell.bytes;
	const char *first = cell.data + (cell.bytes > 0 && cell.data[0] == '-');
	const char *next = first;
	uint64 magnitude = 0;

	while (next < end && *next >= '0' && *next <= '9' && next - first < 19)
		magnitude = magnitude * 10 + (*next++ - '0');
	if (next == first || magnitude > PG_INT64_MAX)
		return false;
	if (next < end && *next == '.')
		for (next++; next < end && *next == '0';)
			next++;
	*number = first > cell.data ? -(int64) magnitude : (int64) magnitude;
	return next == end;
}

bool
cell_integer(Column *column, Datum value, int64 *number)
{
	if (!column_is_integer(column))
		return parse_integer(cell_trim(cell_text(column, value)), number);
	*number = column->type == INT2OID	? DatumGetInt16(value)
			  : column->type == INT4OID ? DatumGetInt32(value)
										: DatumGetInt64(value);
	return true;
}

static CellStatus
parse_number(Cell cell, double *number)
{
	int64 whole;
	char *end;

	if (parse_integer(cell, &whole))
	{
		*number = (double) whole;
		return CELL_OK;
	}
	if (means_missing(cell))
		return CELL_MISSING;
	*number = strtod(pnstrdup(cell.data, cell.bytes), &end);
	return *end == '\0' && isfinite(*number) ? CELL_OK : CELL_INVALID;
}

CellStatus
cell_number(Column *column, Datum value, double *number)
{
	switch (column->type)
	{
		case BOOLOID:
			*number = DatumGetBool(value);
			break;
		case INT2OID:
			*number = DatumGetInt16(value);
			break;
		case INT4OID:
			*number = DatumGetInt32(value);
			break;
		case INT8OID:
			*number = (double) DatumGetInt64(value);
			break;
		case FLOAT8OID:
			*number = DatumGetFloat8(value);
			break;
		case FLOAT4OID:
			*number = DatumGetFloat4(value);
			break;
		case INTERVALOID:
			*number = DatumGetFloat8(
				DirectFunctionCall2(interval_part, CStringGetTextDatum("epoch"), value));
			break;
		default:
			return parse_number(cell_trim(cell_text(column, value)), number);
	}
	return isfinite(*number) ? CELL_OK : CELL_INVALID;
}

CellStatus
cell_flag(Column *column, Datum value, bool *flag)
{
	double number;
	CellStatus status = cell_number(column, value, &number);

	if (status == CELL_INVALID)
	{
		Cell cell = cell_trim(cell_text(column, value));

		return parse_bool(pnstrdup(cell.data, cell.bytes), flag) ? CELL_OK : CELL_INVALID;
	}
	if (status == CELL_MISSING)
		return status;
	*flag = number == 1;
	return number == 0 || number == 1 ? CELL_OK : CELL_INVALID;
}

static Datum
from_unix_time(double number)
{
	for (int unit = 0; unit < 3 && fabs(number) > MAX_UNIX_SECONDS; unit++)
		number /= 1000;
	return DirectFunctionCall1(float8_timestamptz, Float8GetDatum(number));
}

static bool
is_compact_date(int64 digits)
{
	int64 day = digits % 100;
	int64 month = digits / 100 % 100;

	return digits >= 18000101 && digits <= 22001231 && month >= 1 && month <= 12 && day >= 1 &&
		   day <= 31;
}

/*
 * 20170809, 201708091230 and 20170809123000 are dates. As Unix times they would be from before
 * there were games to log, or centuries ahead. NULL for any other number.
 */
static char *
compact_time(Cell cell)
{
	int64 digits;

	if (!parse_integer(cell, &digits))
		return NULL;
	for (int64 clock = 1; clock <= 1000000; clock *= clock == 1 ? 10000 : 100)
		if (is_compact_date(digits / clock))
			return psprintf("%dT%06d", (int) (digits / clock),
							(int) (digits % clock * (1000000 / clock)));
	return NULL;
}

/* Reads the digits of a pattern such as "00:00" into numbers, and moves past them. */
static bool
take_numbers(Cell *cell, const char *pattern, int *numbers)
{
	int length = (int) strlen(pattern);

	if (cell->bytes < length)
		return false;
	*numbers = 0;
	for (int i = 0; i < length; i++)
	{
		char c = cell->data[i];

		if (pattern[i] == '0' && c >= '0' && c <= '9')
			*numbers = *numbers * 10 + (c - '0');
		else if (pattern[i] != '0' && c == pattern[i])
			*++numbers = 0;
		else
			return false;
	}
	*cell = (Cell){cell->data + length, cell->bytes - length};
	return true;
}

static bool
is_word(Cell cell, const char *word)
{
	return strlen(word) == (size_t) cell.bytes && memcmp(cell.data, word, cell.bytes) == 0;
}

/*
 * The commonest form, 2017-08-09 12:30:00 in UTC or in local time, at a tenth of the cost of the
 * server's parser. False for all else, valid or not.
 */
static bool
parse_iso_time(Cell cell, TimestampTz *time)
{
	int date[3], clock[4];

	if (!take_numbers(&cell, "0000-00-00", date) ||
		!(take_numbers(&cell, " 00:00:00", clock) || take_numbers(&cell, "T00:00:00", clock)))
		return false;

	struct pg_tm tm = {.tm_year = date[0],
					   .tm_mon = date[1],
					   .tm_mday = date[2],
					   .tm_hour = clock[1],
					   .tm_min = clock[2],
					   .tm_sec = clock[3]};
	bool is_utc = is_word(cell, "+00") || is_word(cell, "Z") || is_word(cell, "+00:00");

	if ((cell.bytes > 0 && !is_utc) || tm.tm_year < 1 || tm.tm_mon < 1 ||
		tm.tm_mon > MONTHS_PER_YEAR || tm.tm_mday < 1 ||
		tm.tm_mday > day_tab[isleap(tm.tm_year)][tm.tm_mon - 1] || tm.tm_hour >= HOURS_PER_DAY ||
		tm.tm_min >= MINS_PER_HOUR || tm.tm_sec >= SECS_PER_MINUTE)
		return false;

	int zone = is_utc ? 0 : DetermineTimeZoneOffset(&tm, session_timezone);

	return tm2timestamp(&tm, 0, &zone, time) == 0;
}

CellStatus
cell_time(Column *column, Datum value, TimestampTz *time)
{
	if (column->type == DATEOID)
		value = DirectFunctionCall1(date_timestamptz, value);
	else if (column->type == TIMESTAMPOID)
		value = DirectFunctionCall1(timestamp_timestamptz, value);
	else if (column->type != TIMESTAMPTZOID)
	{
		Cell cell = cell_trim(cell_text(column, value));
		double number;

		if (parse_iso_time(cell, time))
			return CELL_OK;

		CellStatus status = parse_number(cell, &number);

		if (status == CELL_MISSING)
			return status;

		char *written = status == CELL_OK ? compact_time(cell) : pnstrdup(cell.data, cell.bytes);

		value = written != NULL ? TimestampTzGetDatum(parse_time(written)) : from_unix_time(number);
	}
	*time = DatumGetTimestampTz(value);
	return TIMESTAMP_NOT_FINITE(*time) ? CELL_INVALID : CELL_OK;
}
