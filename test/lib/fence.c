/*
 * fence.c
 *		Lets AddressSanitizer see the extension's pallocs.
 *
 * A memory context packs small chunks into one block, where an overrun or a use after pfree goes
 * unnoticed. A large chunk gets a block of its own from malloc. So the linker sends our calls here,
 * and each asks for a large chunk and poisons what it has no use for.
 */
#include "postgres.h"

#include <sanitizer/allocator_interface.h>
#include <sanitizer/asan_interface.h>

#include "utils/memutils.h"

/* Past this much memory chunks go unfenced, so that a million small ones still fit. */
#define FENCED_HEAP_BYTES (256 * 1024 * 1024)

static void *
fenced(MemoryContext context, Size bytes, int flags)
{
	bool fits =
		bytes < MaxAllocSize / 2 && __sanitizer_get_current_allocated_bytes() < FENCED_HEAP_BYTES;
	Size fence = fits ? ALLOCSET_SEPARATE_THRESHOLD + 1 : 0;
	char *chunk = MemoryContextAllocExtended(context, bytes + fence, flags & ~MCXT_ALLOC_ZERO);

	ASAN_POISON_MEMORY_REGION(chunk + bytes, fence);
	return flags & MCXT_ALLOC_ZERO ? memset(chunk, 0, bytes) : chunk;
}

#define WRAP(name, parameters, context, flags)                                                     \
	void *__wrap_##name parameters;                                                                \
	void *__wrap_##name parameters                                                                 \
	{                                                                                              \
		return fenced(context, bytes, flags);                                                      \
	}

WRAP(palloc, (Size bytes), CurrentMemoryContext, 0)
WRAP(palloc0, (Size bytes), CurrentMemoryContext, MCXT_ALLOC_ZERO)
WRAP(palloc_extended, (Size bytes, int flags), CurrentMemoryContext, flags)
WRAP(MemoryContextAlloc, (MemoryContext context, Size bytes), context, 0)
WRAP(MemoryContextAllocZero, (MemoryContext context, Size bytes), context, MCXT_ALLOC_ZERO)
