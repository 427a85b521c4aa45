/*
 * arena.c
 *		Memory for the many small things of a pass, and a memo of those worked out before.
 */
#include "pg/arena.h"

#define FIRST_BLOCK_BYTES 512
#define LARGEST_BLOCK_BYTES 65536
#define MEMO_KEYS 16384
#define MEMO_TRIAL 1024
#define MEMO_KEY_BYTES 512

void
arena_refill(Arena *arena, size_t bytes)
{
	arena->block_bytes = Min(Max(2 * arena->block_bytes, FIRST_BLOCK_BYTES), LARGEST_BLOCK_BYTES);
	arena->left = Max(bytes, arena->block_bytes);
	arena->next = MemoryContextAlloc(arena->context, arena->left);
}

void *
arena_grow(Arena *arena, void *chunk, size_t bytes)
{
	return chunk == NULL ? MemoryContextAllocHuge(arena->context, bytes)
						 : repalloc_huge(chunk, bytes);
}

static bool
is_worth_asking(const Memo *memo, size_t bytes)
{
	return bytes <= MEMO_KEY_BYTES &&
		   (list_length(memo->results) < MEMO_TRIAL || memo->hits > MEMO_TRIAL / 64);
}

void *
memo_find(Memo *memo, const void *key, size_t bytes)
{
	if (memo->keys == NULL || !is_worth_asking(memo, bytes))
		return NULL;

	int number = intern_find(memo->keys, key, (int) bytes);

	memo->hits += number >= 0;
	return number >= 0 ? list_nth(memo->results, number) : NULL;
}

void *
memo_keep(Memo *memo, const void *key, size_t bytes, void *result)
{
	if (!is_worth_asking(memo, bytes) || list_length(memo->results) == MEMO_KEYS)
		return result;

	MemoryContext caller = MemoryContextSwitchTo(memo->context);

	if (memo->keys == NULL)
		memo->keys = interner_create();
	intern(memo->keys, key, (int) bytes);
	memo->results = lappend(memo->results, result);
	MemoryContextSwitchTo(caller);
	return result;
}
