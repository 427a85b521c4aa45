/*
 * source.c
 *		A user's history, read into checked rows and sorted by time and match.
 *
 * The sort is the server's, so it spills to disk when it must. Every row of a match goes by the
 * time of the first that was read, which keeps the match together even if their times differ.
 */
#include "pg/ladder/import/source.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "executor/spi.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"
#include "utils/tuplesort.h"
#include "utils/typcache.h"

#include "pg/argument.h"
#include "pg/ladder/import/doubt.h"
#include "pg/progress.h"

/* The columns of a sorted tuple. */
enum
{
	SORTED_TIME,
	SORTED_NUMBER, /* the match's id if it is a whole number */
	SORTED_ID,	   /* the id as text, unless its type is an integer */
	SORTED_ROW,
	SORTED_COLUMNS
};

/* So many tables, that none keeps a cancel waiting while it grows. */
#define TIME_TABLES 32

typedef struct FirstTime
{
	TimestampTz time;
	uint64 id_hash : 63;
	uint64 status : 1;
} FirstTime;

#define SH_PREFIX first_times
#define SH_ELEMENT_TYPE FirstTime
#define SH_KEY_TYPE uint64
#define SH_KEY id_hash
#define SH_HASH_KEY(table, key) ((uint32) (key))
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

struct Source
{
	DestReceiver receiver;
	Layout *layout;
	MemoryContext row_context;
	TupleTableSlot *input;
	SourceRow *packed; /* has room for the largest row */
	Progress progress;
	Doubts *doubts;

	/* The rows of a match have the same time, and parsing one is slow. */
	char last_time_text[64];
	int last_time_bytes;
	TimestampTz last_time;

	first_times_hash *first_times[TIME_TABLES];
	int64 matches;
	bool in_order; /* every row so far is sorted by its own time */

	Tuplesortstate *sort;
	TupleTableSlot *unsorted;
	TupleTableSlot *sorted; /* the first row of the next match, or empty */
};

/*
 * Reading one row
 */

static bool
column_value(const Source *source, const Column *column, Datum *value)
{
	if (column == NULL || row_is_null(source->input, column->position))
		return false;
	*value = row_get(source->input, column->position);
	return true;
}

static Cell
column_cell(const Source *source, Column *column)
{
	Datum value;

	return column_value(source, column, &value) ? cell_text(column, value) : (Cell){"", 0};
}

static char *
excerpt(Cell cell)
{
	return pnstrdup(cell.data, pg_mbcliplen(cell.data, cell.bytes, 60));
}

static char *
present_match(const Source *source)
{
	return excerpt(cell_trim(column_cell(source, source->layout->fields[FIELD_MATCH_ID])));
}

static void
report_bad_value(const Source *source, Column *column, const char *wanted)
{
	invalid_input("match \"%s\" has \"%s\" in column \"%s\", which must be %s",
				  present_match(source), excerpt(column_cell(source, column)), column->name,
				  wanted);
}

static double
read_number(const Source *source, Column *column, double min, double max)
{
	Datum value;
	double number;
	CellStatus status =
		column_value(source, column, &value) ? cell_number(column, value, &number) : CELL_MISSING;

	if (status == CELL_MISSING)
		return NAN;
	if (status == CELL_INVALID)
		report_bad_value(source, column, "a finite number");
	if (number < min || number > max)
		report_bad_value(source, column, psprintf("between %.10g and %.10g", min, max));
	return number;
}

static bool
read_flag(const Source *source, Column *column)
{
	Datum value;
	bool flag = false;

	if (column_value(source, column, &value) && cell_flag(column, value, &flag) == CELL_INVALID)
		report_bad_value(source, column, "true, false, 1 or 0");
	return flag;
}

static void
locate_time(void *source)
{
	errcontext("column \"%s\" of match \"%s\"",
			   ((Source *) source)->layout->fields[FIELD_PLAYED_AT]->name, present_match(source));
}

static TimestampTz
read_time(Source *source, Column *column)
{
	Datum value;
	TimestampTz time = NEVER;

	if (!column_value(source, column, &value))
		return NEVER;

	Cell cell = column_is_text(column) ? cell_text(column, value) : (Cell){"", 0};

	if (cell.bytes > 0 && cell.bytes == source->last_time_bytes &&
		memcmp(cell.data, source->last_time_text, cell.bytes) == 0)
		return source->last_time;

	ErrorContextCallback context = {error_context_stack, locate_time, source};

	error_context_stack = &context;

	CellStatus status = cell_time(column, value, &time);

	error_context_stack = context.previous;
	if (status == CELL_INVALID)
		report_bad_value(source, column, "a finite time");
	if (cell.bytes <= (int) sizeof(source->last_time_text))
	{
		memcpy(source->last_time_text, cell.data, cell.bytes);
		source->last_time_bytes = cell.bytes;
		source->last_time = time;
	}
	return time;
}

static float
read_statistic(const Source *source, Statistic *statistic)
{
	Column *column = statistic->column;
	Datum value;
	double number;

	if (!statistic->on_trial)
		return (float) read_number(source, column, -MAX_STATISTIC, MAX_STATISTIC);
	if (!column_value(source, column, &value) ||
		(statistic->intruder != NULL && statistic->has_number))
		return NAN;

	CellStatus status = cell_number(column, value, &number);

	if (status == CELL_OK && fabs(number) <= MAX_STATISTIC)
	{
		statistic->has_number = true;
		return (float) number;
	}
	if (status != CELL_MISSING && statistic->intruder == NULL)
		statistic->intruder = MemoryContextStrdup(GetMemoryChunkContext(source->layout),
												  excerpt(cell_text(column, value)));
	return NAN;
}

/* A player's name is opaque, so its spaces count. */
static void
pack_label(const Source *source, Label label, Field field)
{
	Column *column = source->layout->fields[field];
	Cell cell = column_cell(source, column);
	SourceRow *row = source->packed;

	if (label != LABEL_PLAYER)
		cell = cell_trim(cell);
	row->labels[label] = 0;
	if (cell.bytes == 0)
		return;
	if (cell.bytes > MAX_NAME_BYTES)
		check_name(cell.data, cell.bytes,
				   psprintf("in match \"%s\", %s", present_match(source), column->name));
	row->labels[label] = INTALIGN(VARSIZE(row));

	text *packed = source_label(row, label);

	SET_VARSIZE(packed, VARHDRSZ + cell.bytes);
	memcpy(VARDATA(packed), cell.data, cell.bytes);
	SET_VARSIZE(row, row->labels[label] + VARSIZE(packed));
}

static void
pack_row(Source *source)
{
	Layout *layout = source->layout;
	Column **fields = layout->fields;
	SourceRow *row = source->packed;
	Datum team;

	row->played_at = read_time(source, fields[FIELD_PLAYED_AT]);
	row->rank = read_number(source, fields[FIELD_RANK], PG_INT32_MIN, PG_INT32_MAX);
	if (row->rank > floor(row->rank))
		report_bad_value(source, fields[FIELD_RANK], "a whole number");
	if (!column_value(source, fields[FIELD_TEAM], &team) ||
		cell_number(fields[FIELD_TEAM], team, &row->team) != CELL_OK)
		row->team = NAN;
	row->home = read_flag(source, fields[FIELD_HOME]);
	row->quit = read_flag(source, fields[FIELD_QUIT]);
	row->slice = read_number(source, fields[FIELD_SLICE], -INFINITY, INFINITY);
	row->participation = read_number(source, fields[FIELD_PARTICIPATION], 0, 1);
	row->seconds = read_number(source, fields[FIELD_SECONDS], 0, MAX_SECONDS);
	row->importance = read_number(source, fields[FIELD_IMPORTANCE], 0, MAX_IMPORTANCE);
	row->margin = fabs(read_number(source, fields[FIELD_MARGIN], -MAX_STATISTIC, MAX_STATISTIC));
	for (int i = 0; i < layout->statistic_count; i++)
		row->statistics[i] = read_statistic(source, &layout->statistics[i]);

	SET_VARSIZE(row, offsetof(SourceRow, statistics) + layout->statistic_count * sizeof(float));
	pack_label(source, LABEL_PLAYER, FIELD_PLAYER);
	pack_label(source, LABEL_TEAM, FIELD_TEAM);
	pack_label(source, LABEL_PARTY, FIELD_PARTY);
	pack_label(source, LABEL_CHARACTER, FIELD_CHARACTER);
	pack_label(source, LABEL_MODE, FIELD_MODE);
}

/* Spreadsheets save empty lines. */
static void
check_row_is_blank(const Source *source)
{
	for (int field = 0; field < REQUIRED_FIELDS; field++)
		if (cell_trim(column_cell(source, source->layout->fields[field])).bytes > 0)
			ereport(ERROR,
					(errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
					 errmsg("a row of player \"%s\" in %s has no match_id",
							excerpt(column_cell(source, source->layout->fields[FIELD_PLAYER])),
							source->layout->table)));
}

/* False if the row has no id. */
static bool
set_sort_keys(const Source *source, TupleTableSlot *tuple)
{
	Column *column = source->layout->fields[FIELD_MATCH_ID];
	Datum value;
	int64 number;

	tuple->tts_isnull[SORTED_NUMBER] = tuple->tts_isnull[SORTED_ID] = true;
	if (!column_value(source, column, &value))
		return false;
	if (cell_integer(column, value, &number))
		row_set(tuple, SORTED_NUMBER, Int64GetDatum(number));
	if (column_is_integer(column))
		return true;

	Cell id = cell_trim(cell_text(column, value));

	if (id.bytes == 0)
		return false;
	check_name(id.data, id.bytes, "match_id");
	row_set_pointer(tuple, SORTED_ID, cstring_to_text_with_len(id.data, id.bytes));
	return true;
}

/* Two ids with one hash cost only a second sort. */
static void
set_sort_time(Source *source, TupleTableSlot *tuple)
{
	Datum number = row_get(tuple, SORTED_NUMBER);
	Cell id = row_is_null(tuple, SORTED_ID)
				  ? (Cell){(const char *) &number, sizeof(number)}
				  : (Cell){VARDATA(DatumGetPointer(row_get(tuple, SORTED_ID))),
						   VARSIZE_ANY_EXHDR(DatumGetPointer(row_get(tuple, SORTED_ID)))};
	uint64 hash = hash_bytes_extended((const unsigned char *) id.data, id.bytes, 0);
	bool found;
	FirstTime *first =
		first_times_insert(source->first_times[(hash >> 40) % TIME_TABLES], hash >> 1, &found);

	if (!found)
		first->time = source->packed->played_at;
	source->in_order &= first->time == source->packed->played_at;
	row_set(tuple, SORTED_TIME, TimestampTzGetDatum(first->time));
}

static bool
receive_row(TupleTableSlot *input, DestReceiver *receiver)
{
	Source *source = (Source *) receiver;
	TupleTableSlot *tuple = ExecClearTuple(source->unsorted);
	MemoryContext caller = MemoryContextSwitchTo(source->row_context);

	slot_getallattrs(input);
	source->input = input;
	if (set_sort_keys(source, tuple))
	{
		pack_row(source);
		doubts_watch(source->doubts, source->packed);
		set_sort_time(source, tuple);
		row_set_pointer(tuple, SORTED_ROW, source->packed);
		tuplesort_puttupleslot(source->sort, ExecStoreVirtualTuple(tuple));
	}
	else
		check_row_is_blank(source);
	progress_step(&source->progress);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(source->row_context);
	return true;
}

/*
 * Reading and sorting the table
 */

static void
check_type(const Source *source, const Column *column, TupleDesc columns)
{
	if (column != NULL &&
		getBaseType(TupleDescAttr(columns, column->position)->atttypid) != column->type)
		ereport(ERROR, (errcode(ERRCODE_DATATYPE_MISMATCH),
						errmsg("%s changed while it was being read", source->layout->table)));
}

/* The query names the table, and a renamed schema can make that name mean another. */
static void
start_receiving(DestReceiver *receiver, int operation, TupleDesc columns)
{
	const Source *source = (Source *) receiver;

	for (int field = 0; field < FIELD_COUNT; field++)
		check_type(source, source->layout->fields[field], columns);
	for (int i = 0; i < source->layout->statistic_count; i++)
		check_type(source, source->layout->statistics[i].column, columns);
}

static void
stop_receiving(DestReceiver *receiver)
{
}

static void
begin_sort(Source *source)
{
	TupleDesc columns = CreateTemplateTupleDesc(SORTED_COLUMNS);
	int keys = column_is_integer(source->layout->fields[FIELD_MATCH_ID]) ? 2 : 3;
	Oid earlier = lookup_type_cache(TIMESTAMPTZOID, TYPECACHE_LT_OPR)->lt_opr;

	TupleDescInitEntry(columns, SORTED_TIME + 1, "time", TIMESTAMPTZOID, -1, 0);
	TupleDescInitEntry(columns, SORTED_NUMBER + 1, "number", INT8OID, -1, 0);
	TupleDescInitEntry(columns, SORTED_ID + 1, "id", TEXTOID, -1, 0);
	TupleDescInitEntry(columns, SORTED_ROW + 1, "row", BYTEAOID, -1, 0);
	source->unsorted = MakeSingleTupleTableSlot(columns, &TTSOpsVirtual);
	source->sorted = MakeSingleTupleTableSlot(columns, &TTSOpsMinimalTuple);
	source->sort = tuplesort_begin_heap(
		columns, keys, (AttrNumber[]){SORTED_TIME + 1, SORTED_NUMBER + 1, SORTED_ID + 1},
		(Oid[]){earlier, Int8LessOperator, TextLessOperator},
		(Oid[]){InvalidOid, InvalidOid, C_COLLATION_OID}, (bool[]){false, false, false},
		IMPORT_SORT_MEMORY, NULL, TUPLESORT_NONE);
}

static void
advance(Source *source)
{
	CHECK_FOR_INTERRUPTS();
	if (tuplesort_gettupleslot(source->sort, true, false, source->sorted, NULL))
		slot_getallattrs(source->sorted);
}

Source *
source_open(Layout *layout)
{
	Source *source = palloc0(sizeof(Source));

	source->receiver = (DestReceiver){receive_row, start_receiving, stop_receiving, stop_receiving,
									  DestTuplestore};
	source->layout = layout;
	source->row_context =
		AllocSetContextCreate(CurrentMemoryContext, "matchmake row", ALLOCSET_DEFAULT_SIZES);
	source->packed = palloc0(sizeof(SourceRow) + layout->statistic_count * sizeof(float) +
							 LABEL_COUNT * INTALIGN(VARHDRSZ + MAX_NAME_BYTES));
	source->progress = progress_start(psprintf("reading %s", layout->table), "rows", 0);
	source->doubts = doubts_create(layout);
	source->in_order = true;
	for (int i = 0; i < TIME_TABLES; i++)
		source->first_times[i] = first_times_create(CurrentMemoryContext, 16, NULL);
	begin_sort(source);

	SPI_connect();
	SPI_execute_extended(layout->query, &(SPIExecuteOptions){.dest = &source->receiver});
	SPI_finish();
	for (int i = 0; i < TIME_TABLES; i++)
	{
		source->matches += source->first_times[i]->members;
		first_times_destroy(source->first_times[i]);
	}
	doubts_report(source->doubts);

	tuplesort_performsort(source->sort);
	advance(source);
	return source;
}

bool
source_is_in_order(const Source *source)
{
	return source->in_order;
}

int64
source_match_count(const Source *source)
{
	return source->matches;
}

void
source_close(Source *source)
{
	ExecDropSingleTupleTableSlot(source->sorted);
	tuplesort_end(source->sort);
}

List *
source_next_match(Source *source, text **external_id)
{
	TupleTableSlot *tuple = source->sorted;
	List *rows = NIL;

	if (TTS_EMPTY(tuple))
		return NIL;

	bool by_number = row_is_null(tuple, SORTED_ID);
	int64 number = by_number ? DatumGetInt64(row_get(tuple, SORTED_NUMBER)) : 0;
	char digits[MAXINT8LEN + 1];

	*external_id = by_number ? cstring_to_text_with_len(digits, pg_lltoa(number, digits))
							 : DatumGetTextPCopy(row_get(tuple, SORTED_ID));
	do
	{
		if (list_length(rows) == MAX_MATCH_PLAYERS + MAX_SNAPSHOTS)
			past_limit("%s has more than %d rows", result_label(0, *external_id),
					   list_length(rows));
		rows = lappend(rows, DatumGetByteaPCopy(row_get(tuple, SORTED_ROW)));
		advance(source);
	} while (!TTS_EMPTY(tuple) &&
			 (by_number
				  ? DatumGetInt64(row_get(tuple, SORTED_NUMBER)) == number
				  : compare_names(DatumGetTextPP(row_get(tuple, SORTED_ID)), *external_id) == 0));
	return rows;
}
