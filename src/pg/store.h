/*
 * store.h
 *		Row access to the extension's own tables, in the manner of the system catalogs.
 *
 * Hot paths go straight to the table and index access methods. That saves the executor's start-up
 * on every call, and no cached plan can go stale as a queue grows. Indexes are maintained, changes
 * are logged and AFTER ROW triggers run as usual; other triggers, and check constraints, do not.
 * Table privileges are not checked either: EXECUTE on the calling function is the gate.
 *
 * Rows are the server's tuple slots, with every column already extracted. A row stays valid until
 * the next fetch from the same store or scan.
 */
#ifndef MATCHMAKE_STORE_H
#define MATCHMAKE_STORE_H

#include "postgres.h"

#include "executor/tuptable.h"
#include "utils/array.h"
#include "utils/datum.h"

typedef struct Store Store;
typedef struct StoreScan StoreScan;
typedef TupleTableSlot Row;

typedef enum StoreMode
{
	STORE_READ,
	STORE_WRITE
} StoreMode;

/* Leading columns of an index. An empty key reads the whole index; a NULL index, the table. */
typedef struct StoreKey
{
	const char *index;
	int count;
	Datum values[3];
	bool is_range; /* the last value is the first of a range */
	Datum range_end;
} StoreKey;

#define STORE_KEY(index, ...)                                                                      \
	((StoreKey){index, sizeof((Datum[]){__VA_ARGS__}) / sizeof(Datum), {__VA_ARGS__}})
#define STORE_ALL(index) ((StoreKey){index, 0, {0}})

/* Makes a key's last value the first of a range, of which both ends are included. */
static inline StoreKey
store_range(StoreKey key, Datum end)
{
	key.is_range = true;
	key.range_end = end;
	return key;
}

/*
 * Opens a table of the internal schema. Reads see what was committed at this moment, whatever the
 * isolation level, and the transaction's own writes up to the last store_close or store_refresh.
 */
extern Store *store_open(const char *table, StoreMode mode);
extern void store_refresh(Store *store);
extern void store_close(Store *store);

/* Opens a table to read as of the same moment as another store, so that the two agree. */
extern Store *store_open_beside(const char *table, const Store *other);

/* The first row with this key, or NULL. */
extern Row *store_find(Store *store, StoreKey key);

/*
 * Finds a row by a unique key and locks its newest version, waiting for whoever holds it. NULL if
 * there is none. Under REPEATABLE READ, a row changed since the transaction's snapshot is a
 * serialization failure, as it is for UPDATE.
 */
extern Row *store_find_for_update(Store *store, StoreKey key);

/* Locks a row that was read earlier, unless it has changed since or someone else holds it. */
extern bool store_try_lock(Store *store, ItemPointer row_id);

/* Reads a version of a row again, even one that this transaction has since deleted. */
extern Row *store_fetch(Store *store, ItemPointer row_id);

/* Rows in index order. */
extern StoreScan *store_scan(Store *store, StoreKey key);

/* As store_scan, but the key's last value is a lower bound, itself included. */
extern StoreScan *store_scan_from(Store *store, StoreKey key);
extern Row *store_next(StoreScan *scan);

/* The row that store_next will return, or NULL. */
extern Row *store_peek(StoreScan *scan);
extern void store_end_scan(StoreScan *scan);

/* Whether another transaction, still open, has changed or locked this row. */
extern bool store_row_is_busy(Row *row);

/* The store's one row for writing, as all nulls or as a copy of the leading columns of another. */
extern Row *store_new_row(Store *store);
extern Row *store_copy_row(Store *store, Row *from, int columns);

extern void store_insert(Store *store, Row *row);

/* Waits for any rival insert. If a unique key is taken, refreshes the store and returns false. */
extern bool store_insert_if_absent(Store *store, Row *row);

/* Inserts in bulk, as COPY does. The rows are written by store_refresh or store_close at latest. */
extern void store_append(Store *store, Row *row);

/* These two are for rows that the caller has locked, or that nobody else can change. */
extern void store_update(Store *store, ItemPointer row_id, Row *row);
extern void store_delete(Store *store, ItemPointer row_id);

/* Waits for any rival. If the row has changed, refreshes the store and returns false. */
extern bool store_update_if_unchanged(Store *store, ItemPointer row_id, Row *row);

/* As store_update_if_unchanged. When it fails it holds no lock on the row's newer version. */
extern bool store_delete_if_unchanged(Store *store, ItemPointer row_id);

/* Never waits. Returns false if the row has changed or someone else holds it. */
extern bool store_try_delete(Store *store, ItemPointer row_id);

/* A table, index or sequence of the internal schema. */
extern Oid store_relation(const char *name);

/* The next value of a sequence of the internal schema. */
extern int64 store_next_id(const char *sequence);

/* Takes count values at once; they ascend, but need not be adjacent. */
extern void store_next_ids(const char *sequence, int count, int64 *ids);

/* Columns are numbered from 0, by an enum that follows the table's definition. */
static inline Datum
row_get(const Row *row, int column)
{
	return row->tts_values[column];
}

static inline bool
row_is_null(const Row *row, int column)
{
	return row->tts_isnull[column];
}

/*
 * The elements of an array of one dimension, without nulls, where they lie in the row. They are not
 * aligned, so copy them out. That saves unpacking a short array first.
 */
static inline const char *
row_get_elements(const Row *row, int column, size_t *bytes)
{
	const struct varlena *array = PG_DETOAST_DATUM_PACKED(row_get(row, column));
	size_t header = Min(ARR_OVERHEAD_NONULLS(1) - VARHDRSZ, VARSIZE_ANY_EXHDR(array));

	*bytes = VARSIZE_ANY_EXHDR(array) - header;
	return VARDATA_ANY(array) + header;
}

static inline void
row_set(Row *row, int column, Datum value)
{
	row->tts_values[column] = value;
	row->tts_isnull[column] = false;
}

/* For a column passed by reference, where a NULL pointer is the SQL null. */
static inline void
row_set_pointer(Row *row, int column, const void *value)
{
	row->tts_values[column] = PointerGetDatum(value);
	row->tts_isnull[column] = value == NULL;
}

/* Whether two rows of one table hold the very same values, from a column to the last. */
static inline bool
rows_equal(const Row *a, const Row *b, int from)
{
	for (int i = from; i < a->tts_tupleDescriptor->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(a->tts_tupleDescriptor, i);

		if (row_is_null(a, i) != row_is_null(b, i))
			return false;
		if (!row_is_null(a, i) &&
			!datum_image_eq(row_get(a, i), row_get(b, i), column->attbyval, column->attlen))
			return false;
	}
	return true;
}

#endif
