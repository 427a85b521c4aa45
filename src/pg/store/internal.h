/*
 * internal.h
 *		What the files of the store share. Callers include pg/store.h.
 */
#ifndef MATCHMAKE_STORE_INTERNAL_H
#define MATCHMAKE_STORE_INTERNAL_H

#include "pg/store.h"

#include "storage/lockdefs.h"
#include "utils/rel.h"
#include "utils/snapshot.h"

typedef struct Indexes Indexes;

struct Store
{
	MemoryContext context; /* holds everything below */
	Relation table;
	LOCKMODE lock; /* on the table and its indexes, to the end of the transaction */
	Snapshot snapshot;
	StoreScan *finder; /* kept open from one store_find to the next */
	Row *fetched;

	/* Made at the first write. */
	Row *new_row;
	Indexes *indexes;

	TupleDesc append_layout;
	MemoryContext append_context;
	Row **appended;
	int append_count;
	Size append_bytes;
};

/* read.c */
extern void end_finder(Store *store);

/* write.c */
extern void write_appended(Store *store);

/* triggers.c. For a change just made. An insert has no old row, and a delete no new one. */
extern void run_row_triggers(Relation table, ItemPointer old_id, Row *new_row);

/* version.c. Raises an error unless the tables are as this library expects. Lock one first. */
extern void require_matching_version(void);

/* index.c. Rows are in the table already. */
extern Indexes *open_indexes(Relation table, MemoryContext context);
extern void close_indexes(Indexes *indexes);
extern void index_rows(Indexes *indexes, Row **rows, int count);

/* For an update that only summarizing indexes, such as BRIN, need to hear of. */
extern void summarize_row(Indexes *indexes, Row *row);

/* For a speculative row. Where index_rows would wait or fail on a unique key, this is false. */
extern bool try_index_row(Indexes *indexes, Row *row);

/* Waits for any rival, and says whether another row then holds one of this row's unique keys. */
extern bool key_is_taken(Indexes *indexes, Row *row);

/* leaf.c. Indexes as many of the first rows as go on one page, if that pays. Returns how many. */
#define LEAST_LEAF_RUN 64
extern bool can_fill_leaves(Relation index);
extern int fill_leaf(Relation index, Relation table, Row **rows, int count);

/* Reads the columns of a row that an index without expressions holds. */
static inline void
read_index_columns(Relation index, Row *row, Datum *values, bool *nulls)
{
	for (int i = 0; i < index->rd_index->indnatts; i++)
		values[i] = slot_getattr(row, index->rd_index->indkey.values[i], &nulls[i]);
}

#endif
