/*
 * arena.h
 *		Memory for the many small things of a pass, and a memo of those worked out before.
 */
#ifndef MATCHMAKE_ARENA_H
#define MATCHMAKE_ARENA_H

#include "postgres.h"

#include "nodes/pg_list.h"

#include "pg/intern.h"

/*
 * A chunk header for each ticket's one skill would be most of its size, so an arena has none. Set
 * context and leave the rest zero. The memory goes with the context.
 */
typedef struct Arena
{
	MemoryContext context;
	char *next;
	size_t left;
	size_t block_bytes;
} Arena;

extern void arena_refill(Arena *arena, size_t bytes);

static inline void *
arena_take(Arena *arena, size_t bytes)
{
	bytes = MAXALIGN(bytes);
	if (bytes > arena->left)
		arena_refill(arena, bytes);
	arena->next += bytes;
	arena->left -= bytes;
	return arena->next - bytes;
}

#define arena_array(arena, type, count) ((type *) arena_take(arena, sizeof(type) * (count)))

static inline void *
arena_copy(Arena *arena, const void *from, size_t bytes)
{
	return memcpy(arena_take(arena, bytes), from, bytes);
}

/* Resizes a chunk of its own in the arena's context, which starts as NULL. */
extern void *arena_grow(Arena *arena, void *chunk, size_t bytes);

/* Results by the bytes that they came from. It keeps so many short keys, if keys repeat at all. */
typedef struct Memo
{
	MemoryContext context;
	Interner *keys;
	List *results;
	int64 hits;
} Memo;

extern void *memo_find(Memo *memo, const void *key, size_t bytes);

/* For a key that was not found. Returns the result. */
extern void *memo_keep(Memo *memo, const void *key, size_t bytes, void *result);

#endif
