/*
 * import.c
 *		Rates a table of past matches.
 *
 * The rows are sorted by time and match, and made into results. Only if a match's rows differ in
 * time must those be sorted again. Memory holds no more than the sorts and the players' ratings,
 * and the ladder is locked only once the table has been read.
 */
#include "pg/ladder/import/source.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/tuplesort.h"
#include "utils/typcache.h"

#include "pg/argument.h"
#include "pg/json.h"
#include "pg/ladder/stale.h"
#include "pg/progress.h"

typedef struct Import
{
	const Ladder *ladder;
	Store *results;
	MemoryContext scratch; /* is reset after each match */

	Source *source;
	StatisticChoice statistics;

	/* Rows of the result table, as yet without ids or ratings. NULL if the source is in order. */
	Tuplesortstate *sort;
	Row *sorted;

	Roster *roster;
	Store *ratings;
	bool may_be_rated; /* the ladder has ratings already */
	Appearances *appearances;
	int64 turn;
	int64 added;
} Import;

static StatisticChoice
choose_statistics(const Layout *layout)
{
	StatisticChoice choice;

	choice.count = layout_settle_statistics(layout, choice.columns);
	for (int i = 0; i < choice.count; i++)
		choice.names[i] = layout->statistics[choice.columns[i]].name;
	return choice;
}

static LadderResult *
next_in_source(Import *import)
{
	text *external_id;
	List *rows = source_next_match(import->source, &external_id);

	return rows != NIL ? assemble_match(external_id, rows, &import->statistics) : NULL;
}

static void
sort_by_time(Import *import, const char *table)
{
	TupleDesc columns = store_new_row(import->results)->tts_tupleDescriptor;
	Oid earlier = lookup_type_cache(TIMESTAMPTZOID, TYPECACHE_LT_OPR)->lt_opr;
	Progress progress = progress_start(psprintf("checking %s", table), "matches",
									   source_match_count(import->source));

	import->sorted = MakeSingleTupleTableSlot(columns, &TTSOpsMinimalTuple);
	import->sort = tuplesort_begin_heap(
		columns, 3, (AttrNumber[]){RESULT_PLAYED_AT + 1, RESULT_TURN + 1, RESULT_EXTERNAL_ID + 1},
		(Oid[]){earlier, Int8LessOperator, TextLessOperator},
		(Oid[]){InvalidOid, InvalidOid, C_COLLATION_OID}, (bool[]){false, false, false},
		IMPORT_SORT_MEMORY, NULL, TUPLESORT_NONE);

	MemoryContext caller = MemoryContextSwitchTo(import->scratch);

	for (LadderResult *result; (result = next_in_source(import)) != NULL;)
	{
		Row *row = store_new_row(import->results);
		Cell id = {VARDATA_ANY(result->external_id), VARSIZE_ANY_EXHDR(result->external_id)};

		/* The turn holds the id as a number, so that ties fall as they do in the source. */
		bool is_number = parse_integer(id, &result->turn);

		result_write(result, import->ladder, row);
		row->tts_isnull[RESULT_TURN] = !is_number;
		tuplesort_puttupleslot(import->sort, row);
		progress_step(&progress);
		MemoryContextReset(import->scratch);
	}
	MemoryContextSwitchTo(caller);
	source_close(import->source);
	tuplesort_performsort(import->sort);
}

static LadderResult *
next_in_time(Import *import)
{
	if (import->sort == NULL)
		return next_in_source(import);
	CHECK_FOR_INTERRUPTS();
	if (!tuplesort_gettupleslot(import->sort, true, false, import->sorted, NULL))
		return NULL;
	slot_getallattrs(import->sorted);
	return result_read(import->sorted);
}

static void
end_reading(Import *import)
{
	if (import->sort == NULL)
		source_close(import->source);
	else
	{
		ExecDropSingleTupleTableSlot(import->sorted);
		tuplesort_end(import->sort);
	}
}

static bool
is_repeat(const Import *import, const LadderResult *result)
{
	Row *stored = store_find(import->results,
							 STORE_KEY("result_external_id", Int32GetDatum(import->ladder->id),
									   PointerGetDatum(result->external_id)));

	/* A match that was voided stays so, whatever the table now says of it. */
	if (stored != NULL && !DatumGetBool(row_get(stored, RESULT_VOIDED)))
		result_check_repeat(result, result_read(stored), true);
	return stored != NULL;
}

static void
add_match(Import *import, LadderResult *result)
{
	Row *row = store_new_row(import->results);

	result_seat(result, import->roster);
	if (import->may_be_rated)
		roster_read_new(import->roster, import->ratings);
	result_rate(result, import->roster);
	result->match_id = store_next_id("match_id_seq");
	result->turn = import->turn;
	appearances_add(import->appearances, result);
	result_write(result, import->ladder, row);
	result_write_ratings(result, row);
	store_append(import->results, row);
	import->added++;
}

static void
add_new_matches(Import *import)
{
	Progress progress = progress_start(psprintf("rating on ladder \"%s\"", import->ladder->name),
									   "matches", source_match_count(import->source));
	bool may_repeat =
		store_find(import->results,
				   STORE_KEY("result_external_id", Int32GetDatum(import->ladder->id))) != NULL;
	MemoryContext caller = MemoryContextSwitchTo(import->scratch);

	for (LadderResult *result; (result = next_in_time(import)) != NULL;)
	{
		if (!may_repeat || !is_repeat(import, result))
			add_match(import, result);
		progress_step(&progress);
		MemoryContextReset(import->scratch);
	}
	MemoryContextSwitchTo(caller);
}

static void
rate_history(Import *import)
{
	import->ladder = ladder_lock(import->ladder, ExclusiveLock);
	store_refresh(import->results);
	import->roster = roster_create(import->ladder);
	import->ratings = store_open("rating", STORE_READ);
	import->may_be_rated = ladder_has_ratings(import->ladder);
	import->appearances = appearances_open(import->roster);
	import->turn = store_next_id("turn_seq");

	add_new_matches(import);
	end_reading(import);

	store_close(import->ratings);
	store_close(import->results);
	appearances_close(import->appearances);
	roster_save(import->roster);
	mark_late_results(import->roster);
	if (import->roster->late > 0)
		ereport(NOTICE,
				(errmsg("matches rated after later ones of the same players: " INT64_FORMAT,
						import->roster->late),
				 errhint("Call matchmake.rebuild_ladder() to rate them in order of time.")));
	roster_free(import->roster);
}

PG_FUNCTION_INFO_V1(matchmake_import_history);
Datum
matchmake_import_history(PG_FUNCTION_ARGS)
{
	const Ladder *ladder = ladder_arg(fcinfo, 0);
	int count = 0;
	text **statistics =
		PG_ARGISNULL(3) ? NULL : array_names(PG_GETARG_DATUM(3), "statistics", &count);
	Layout *layout = layout_of(DatumGetObjectId(required_arg(fcinfo, 1, "source")),
							   optional_jsonb_arg(fcinfo, 2), statistics, count);
	Import import = {
		ladder, store_open("result", STORE_WRITE),
		AllocSetContextCreate(CurrentMemoryContext, "matchmake match", ALLOCSET_DEFAULT_SIZES)};

	import.source = source_open(layout);
	import.statistics = choose_statistics(layout);
	if (!source_is_in_order(import.source))
		sort_by_time(&import, layout->table);
	rate_history(&import);
	PG_RETURN_INT64(import.added);
}
