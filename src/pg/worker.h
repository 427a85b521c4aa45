/*
 * worker.h
 *		The background workers that run the matcher, and what launches them.
 */
#ifndef MATCHMAKE_WORKER_H
#define MATCHMAKE_WORKER_H

#include "postgres.h"

/* What start() has asked for in this database. */
typedef struct Runtime
{
	bool installed;
	int workers;		  /* 0 when stopped */
	double tick_interval; /* seconds */
} Runtime;

extern Runtime read_runtime(void);

/* Arranges for started databases to resume when the server does. Only for a preloaded library. */
extern void register_launcher(void);

/* Connects a worker as a superuser. One that cannot connect is not tried again. */
extern void connect_worker(Oid database);

#endif
