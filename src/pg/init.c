/*
 * init.c
 *		Loading the library.
 */
#include "postgres.h"

#include "fmgr.h"
#include "miscadmin.h"
#include "utils/guc.h"

#include "pg/analysis/dashboard.h"
#include "pg/backend.h"
#include "pg/worker.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	define_clock_setting();
	define_chart_js_setting();
	MarkGUCPrefixReserved("matchmake");
	if (process_shared_preload_libraries_in_progress)
		register_launcher();
}
