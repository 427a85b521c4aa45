/*
 * host.h
 *		What the mathematics needs from the program that runs it.
 *
 * Nothing under src/core calls the server. Memory and cancellation come through a Host, so the
 * same code runs in a backend, under sanitizers and in microbenchmarks.
 */
#ifndef MATCHMAKE_HOST_H
#define MATCHMAKE_HOST_H

#include "c.h"

typedef struct Host Host;

struct Host
{
	/*
	 * Returns zeroed memory, or does not return. The host frees whatever is left when the job
	 * ends, so release is only for keeping a long job small.
	 */
	void *(*allocate)(Host *host, size_t bytes);
	void (*release)(Host *host, void *memory);

	/* Long loops ask this every few milliseconds, and return CORE_STOPPED on true. */
	bool (*should_stop)(Host *host);
};

typedef enum CoreStatus
{
	CORE_OK,
	CORE_STOPPED
} CoreStatus;

#define host_array(host, type, count) ((type *) (host)->allocate(host, sizeof(type) * (count)))

#endif
