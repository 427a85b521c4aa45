/*
 * row_cache.h
 *		Rows that every call reads and hardly any writes, remembered by each backend.
 *
 * It works as the catalog caches do. A writer calls row_cache_outdate(), and every backend forgets
 * the rows before that writer's locks are released. A row returned is valid until the next call
 * here.
 */
#ifndef MATCHMAKE_ROW_CACHE_H
#define MATCHMAKE_ROW_CACHE_H

#include "pg/store.h"

/* As store_find, on a unique index of one column. */
extern Row *row_cache_find_id(const char *table, const char *index, int32 id);
extern Row *row_cache_find_name(const char *table, const char *index, const text *name);

extern bool row_cache_has_rows(const char *table);

/* For each write that could change one of those answers, but for the insert of a new key. */
extern void row_cache_outdate(const char *table);

#endif
