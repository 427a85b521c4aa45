/*
 * row_cache.c
 *		Rows that every call reads and hardly any writes, remembered by each backend.
 */
#include "pg/row_cache.h"

#include "access/xact.h"
#include "fmgr.h"
#include "utils/inval.h"
#include "utils/memutils.h"

#include "core/bounds.h"
#include "pg/intern.h"

static MemoryContext context;
static Interner *questions;
static List *answers; /* a row or NULL for each question */

/* Those ever read. Dropping the extension outdates them too. */
static List *watched_tables;
static bool outdated = true;

static void
notice_change(Datum unused, Oid table)
{
	outdated |= table == InvalidOid || list_member_oid(watched_tables, table);
}

/* A new row sends no invalidation, so none tells of its being rolled back. */
static void
notice_rollback(XactEvent event, void *unused)
{
	outdated |= event == XACT_EVENT_ABORT || event == XACT_EVENT_PREPARE;
}

static void
notice_partial_rollback(SubXactEvent event, SubTransactionId id, SubTransactionId parent,
						void *unused)
{
	outdated |= event == SUBXACT_EVENT_ABORT_SUB;
}

static void
forget_all(void)
{
	if (context == NULL)
	{
		context =
			AllocSetContextCreate(TopMemoryContext, "matchmake row cache", ALLOCSET_SMALL_SIZES);
		CacheRegisterRelcacheCallback(notice_change, 0);
		RegisterXactCallback(notice_rollback, NULL);
		RegisterSubXactCallback(notice_partial_rollback, NULL);
	}
	MemoryContextReset(context);

	MemoryContext caller = MemoryContextSwitchTo(context);

	questions = interner_create();
	answers = NIL;
	outdated = false;
	MemoryContextSwitchTo(caller);
}

static void
watch(const char *table)
{
	Oid relation = store_relation(table);
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

	watched_tables = list_append_unique_oid(watched_tables, relation);
	MemoryContextSwitchTo(caller);
}

static Row *
remember(const char *question, int length, Row *row)
{
	MemoryContext caller = MemoryContextSwitchTo(context);
	Row *copy = NULL;

	if (row != NULL)
	{
		copy =
			MakeSingleTupleTableSlot(CreateTupleDescCopy(row->tts_tupleDescriptor), &TTSOpsVirtual);
		for (int i = 0; i < row->tts_tupleDescriptor->natts; i++)
		{
			/* Values stored out of line come along. */
			bool varies = TupleDescAttr(row->tts_tupleDescriptor, i)->attlen == -1;

			copy->tts_isnull[i] = row_is_null(row, i);
			copy->tts_values[i] = varies && !row_is_null(row, i)
									  ? PointerGetDatum(PG_DETOAST_DATUM_COPY(row_get(row, i)))
									  : row_get(row, i);
		}
	}

	bool was_outdated = outdated;

	/* An error between these two would leave them out of step. */
	outdated = true;
	intern(questions, question, length);
	answers = lappend(answers, copy);
	outdated = was_outdated;
	MemoryContextSwitchTo(caller);
	return copy;
}

/* A change that is noticed while the row is being read leaves the cache outdated for next time. */
static Row *
recall(const char *table, StoreKey key, const void *value, size_t value_bytes)
{
	char question[NAMEDATALEN + MAX_NAME_BYTES];
	size_t prefix = strlcpy(question, key.index != NULL ? key.index : table, NAMEDATALEN) + 1;
	int length = (int) (prefix + value_bytes);

	if (value_bytes > MAX_NAME_BYTES)
		return NULL;
	memcpy(question + prefix, value, value_bytes);

	AcceptInvalidationMessages();
	if (outdated)
		forget_all();

	int known = intern_find(questions, question, length);

	if (known >= 0)
		return list_nth(answers, known);
	watch(table);

	Store *store = store_open(table, STORE_READ);
	Row *row = store_find(store, key);

	/* Keys that are missing are not remembered: there is no end to them. */
	if (row != NULL || key.count == 0)
		row = remember(question, length, row);
	store_close(store);

	/* A parallel query reads by its own snapshot, which may be old. */
	outdated |= IsInParallelMode();
	return row;
}

Row *
row_cache_find_id(const char *table, const char *index, int32 id)
{
	return recall(table, STORE_KEY(index, Int32GetDatum(id)), &id, sizeof(id));
}

Row *
row_cache_find_name(const char *table, const char *index, const text *name)
{
	return recall(table, STORE_KEY(index, PointerGetDatum(name)), VARDATA_ANY(name),
				  VARSIZE_ANY_EXHDR(name));
}

bool
row_cache_has_rows(const char *table)
{
	return recall(table, STORE_ALL(NULL), "", 0) != NULL;
}

void
row_cache_outdate(const char *table)
{
	CacheInvalidateRelcacheByRelid(store_relation(table));
	GetCurrentCommandId(true);
	CommandCounterIncrement();
}
