/*
 * timing.h
 *		The clock of the C microbenchmarks.
 */
#ifndef MATCHMAKE_TIMING_H
#define MATCHMAKE_TIMING_H

#include <time.h>

/* The CPU time that this process has used, which other work on the machine hardly changes. */
static inline double
cpu_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return (double) now.tv_sec + (double) now.tv_nsec * 1e-9;
}

#endif
