/*
 * index.c
 *		Keeps a table's indexes up to date with the rows that a store writes.
 *
 * Ours are btrees on columns, some of them only for rows where a column is or is not null. Those
 * are written directly, as the catalogs' are. Any other that an administrator adds is left to the
 * executor, whose start-up is then paid for.
 */
#include "pg/store/internal.h"

#include "access/genam.h"
#include "catalog/pg_am.h"
#include "executor/executor.h"
#include "utils/memutils.h"

typedef struct PlainIndex
{
	Relation index;
	const NullTest *condition; /* on a column; NULL if it holds every row */
} PlainIndex;

struct Indexes
{
	Relation table;
	MemoryContext scratch;

	/* Both NULL if every index is plain. */
	EState *executor;
	ResultRelInfo *others;

	int plain_count;
	PlainIndex plain[FLEXIBLE_ARRAY_MEMBER];
};

static bool
is_user_column(const Expr *expression)
{
	return IsA(expression, Var) && ((const Var *) expression)->varattno > 0;
}

static bool
describe_if_plain(Relation index, PlainIndex *plain)
{
	const List *predicate = RelationGetIndexPredicate(index);
	const NullTest *test = predicate != NIL ? linitial(predicate) : NULL;

	*plain = (PlainIndex){index, test};
	if (index->rd_rel->relam != BTREE_AM_OID || !index->rd_index->indisready ||
		!index->rd_index->indimmediate || index->rd_index->indisexclusion ||
		RelationGetIndexExpressions(index) != NIL)
		return false;
	return test == NULL || (list_length(predicate) == 1 && IsA(test, NullTest) && !test->argisrow &&
							is_user_column(test->arg));
}

static ResultRelInfo *
open_for_executor(Relation table, bool speculative)
{
	ResultRelInfo *target = makeNode(ResultRelInfo);

	InitResultRelInfo(target, table, 0, NULL, 0);
	ExecOpenIndices(target, speculative);
	return target;
}

/* The executor passes over an index that is not ready for inserts. */
static void
start_executor(Indexes *indexes)
{
	ResultRelInfo *others = indexes->others = open_for_executor(indexes->table, false);

	indexes->executor = CreateExecutorState();
	for (int i = 0; i < others->ri_NumIndices; i++)
		for (int j = 0; j < indexes->plain_count; j++)
			if (others->ri_IndexRelationDescs[i] == indexes->plain[j].index)
				others->ri_IndexRelationInfo[i]->ii_ReadyForInserts = false;
}

Indexes *
open_indexes(Relation table, MemoryContext context)
{
	MemoryContext caller = MemoryContextSwitchTo(context);
	List *all = RelationGetIndexList(table);
	Indexes *indexes = palloc0(sizeof(Indexes) + list_length(all) * sizeof(PlainIndex));
	ListCell *cell;

	indexes->table = table;
	indexes->scratch = AllocSetContextCreate(context, "matchmake keys", ALLOCSET_DEFAULT_SIZES);
	foreach (cell, all)
	{
		Relation index = index_open(lfirst_oid(cell), RowExclusiveLock);

		if (describe_if_plain(index, &indexes->plain[indexes->plain_count]))
			indexes->plain_count++;
		else
			index_close(index, NoLock);
	}
	if (indexes->plain_count < list_length(all))
		start_executor(indexes);
	MemoryContextSwitchTo(caller);
	return indexes;
}

void
close_indexes(Indexes *indexes)
{
	for (int i = 0; i < indexes->plain_count; i++)
		index_close(indexes->plain[i].index, NoLock);
	if (indexes->executor != NULL)
	{
		ExecCloseIndices(indexes->others);
		FreeExecutorState(indexes->executor);
	}
}

/* With a conflict flag, a unique key that may be taken sets it and raises no error. */
static void
insert_plain(Indexes *indexes, const PlainIndex *plain, Row *row, bool *conflict)
{
	const NullTest *condition = plain->condition;

	if (condition != NULL && slot_attisnull(row, ((const Var *) condition->arg)->varattno) !=
								 (condition->nulltesttype == IS_NULL))
		return;

	Datum values[INDEX_MAX_KEYS];
	bool nulls[INDEX_MAX_KEYS];
	IndexUniqueCheck check = !plain->index->rd_index->indisunique ? UNIQUE_CHECK_NO
							 : conflict != NULL					  ? UNIQUE_CHECK_PARTIAL
																  : UNIQUE_CHECK_YES;

	read_index_columns(plain->index, row, values, nulls);
	if (!index_insert(plain->index, values, nulls, &row->tts_tid, indexes->table, check, false,
					  NULL) &&
		check == UNIQUE_CHECK_PARTIAL)
		*conflict = true;
	MemoryContextReset(indexes->scratch);
}

static void
insert_others(Indexes *indexes, Row *row, bool only_summarizing, bool *conflict)
{
	if (indexes->executor == NULL)
		return;

	MemoryContext caller = MemoryContextSwitchTo(GetPerTupleMemoryContext(indexes->executor));

	ExecInsertIndexTuples(indexes->others, row, indexes->executor, false, conflict != NULL,
						  conflict, NIL
#if PG_VERSION_NUM >= 160000
						  ,
						  only_summarizing
#endif
	);
	MemoryContextSwitchTo(caller);
	ResetPerTupleExprContext(indexes->executor);
}

/* A run takes no null key, so it meets a condition that only rules those out. */
static bool
holds_every_key(const PlainIndex *plain)
{
	const NullTest *condition = plain->condition;

	for (int i = 0; condition != NULL && i < plain->index->rd_index->indnatts; i++)
		if (plain->index->rd_index->indkey.values[i] == ((const Var *) condition->arg)->varattno)
			return condition->nulltesttype == IS_NOT_NULL;
	return condition == NULL;
}

/*
 * Rows whose keys are near each other go in a page at a time. The next row after such a run most
 * often splits the page. Where there is no run, it looks for one ever less often.
 */
static void
insert_many(Indexes *indexes, const PlainIndex *plain, Row **rows, int count)
{
	bool in_runs =
		count >= LEAST_LEAF_RUN && holds_every_key(plain) && can_fill_leaves(plain->index);

	for (int done = 0, singly = 1; done < count;)
	{
		int run = in_runs ? fill_leaf(plain->index, indexes->table, rows + done, count - done) : 0;

		singly = run > 0 ? 1 : Max(2 * singly, LEAST_LEAF_RUN);
		done += run;
		for (int end = Min(done + singly, count); done < end; done++)
			insert_plain(indexes, plain, rows[done], NULL);
	}
}

void
index_rows(Indexes *indexes, Row **rows, int count)
{
	MemoryContext caller = MemoryContextSwitchTo(indexes->scratch);

	for (int i = 0; i < indexes->plain_count; i++)
		insert_many(indexes, &indexes->plain[i], rows, count);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(indexes->scratch);
	for (int i = 0; i < count; i++)
		insert_others(indexes, rows[i], false, NULL);
}

void
summarize_row(Indexes *indexes, Row *row)
{
	insert_others(indexes, row, true, NULL);
}

bool
try_index_row(Indexes *indexes, Row *row)
{
	MemoryContext caller = MemoryContextSwitchTo(indexes->scratch);
	bool conflict = false;

	for (int i = 0; i < indexes->plain_count; i++)
		insert_plain(indexes, &indexes->plain[i], row, &conflict);
	MemoryContextSwitchTo(caller);
	insert_others(indexes, row, false, &conflict);
	return !conflict;
}

bool
key_is_taken(Indexes *indexes, Row *row)
{
	MemoryContext caller = MemoryContextSwitchTo(indexes->scratch);
	EState *executor = CreateExecutorState();
	ResultRelInfo *target = open_for_executor(indexes->table, true);
	ItemPointerData rival;
	bool taken = !ExecCheckIndexConstraints(target, row, executor, &rival,
#if PG_VERSION_NUM >= 180000
											&(ItemPointerData){{0}},
#endif
											NIL);

	ExecCloseIndices(target);
	FreeExecutorState(executor);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(indexes->scratch);
	return taken;
}
