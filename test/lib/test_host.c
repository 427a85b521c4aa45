/*
 * test_host.c
 *		Every allocation is a malloc of its own, so that ASan sees each overrun.
 */
#include "test_host.h"

typedef struct Block
{
	struct Block *previous;
	struct Block *next;
	size_t bytes;
	/* Aligned to eight bytes and no more, as palloc's memory is. */
	char memory[FLEXIBLE_ARRAY_MEMBER];
} Block;

TestHostUsage test_host_usage;

static Block *newest;
static int64 last_quiet_poll = PG_INT64_MAX;

static void *
allocate(Host *host, size_t bytes)
{
	Block *block = calloc(1, offsetof(Block, memory) + bytes);

	if (block == NULL)
		abort();
	block->bytes = bytes;
	block->previous = newest;
	if (newest != NULL)
		newest->next = block;
	newest = block;
	test_host_usage.bytes += bytes;
	test_host_usage.peak_bytes = Max(test_host_usage.peak_bytes, test_host_usage.bytes);
	return block->memory;
}

static void
release(Host *host, void *memory)
{
	if (memory == NULL)
		return;

	Block *block = (Block *) ((char *) memory - offsetof(Block, memory));

	if (block->previous != NULL)
		block->previous->next = block->next;
	if (block == newest)
		newest = block->previous;
	else
		block->next->previous = block->previous;
	test_host_usage.bytes -= block->bytes;
	free(block);
}

static bool
should_stop(Host *host)
{
	return ++test_host_usage.polls > last_quiet_poll;
}

Host *const test_host = &(Host){allocate, release, should_stop};

void
test_host_stop_after(int64 polls)
{
	last_quiet_poll = test_host_usage.polls + polls;
}

void
test_host_reset(void)
{
	while (newest != NULL)
		release(test_host, newest->memory);
	test_host_usage = (TestHostUsage){0};
	last_quiet_poll = PG_INT64_MAX;
}
