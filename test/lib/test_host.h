/*
 * test_host.h
 *		A Host on malloc, for programs that run src/core without a server.
 */
#ifndef MATCHMAKE_TEST_HOST_H
#define MATCHMAKE_TEST_HOST_H

#include "core/host.h"

typedef struct TestHostUsage
{
	size_t bytes;	   /* held now */
	size_t peak_bytes; /* most held at once */
	int64 polls;	   /* calls of should_stop */
} TestHostUsage;

extern Host *const test_host;
extern TestHostUsage test_host_usage;

/* Lets should_stop answer false this many more times, and true from then on. */
extern void test_host_stop_after(int64 polls);

/* Ends a job: frees all that is left, clears the usage and withdraws any stop. */
extern void test_host_reset(void);

#endif
