/*
 * worker_launch.c
 *		Brings the workers up: for start(), for the watchdog, and when the server starts.
 *
 * A preloaded library registers a launcher, which runs once when the server first accepts writes,
 * on a promoted standby too. It sends a short-lived worker into each database in turn, to launch
 * whatever start() has asked for there.
 */
#include "pg/worker.h"

#include "access/heapam.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_database.h"
#include "commands/extension.h"
#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "tcop/tcopprot.h"
#include "utils/snapmgr.h"

#include "pg/backend.h"
#include "pg/store.h"

#define RESTART_AFTER_SECONDS 1
#define DEFAULT_TICK_INTERVAL 0.1

/* Columns of matchmake_internal.runtime. */
enum
{
	RUNTIME_WORKERS,
	RUNTIME_TICK_INTERVAL
};

PGDLLEXPORT void matchmake_launcher_main(Datum unused);
PGDLLEXPORT void matchmake_resume_main(Datum database);

static bool connected;

Runtime
read_runtime(void)
{
	Runtime runtime = {.installed = OidIsValid(get_extension_oid("matchmake", true)),
					   .tick_interval = DEFAULT_TICK_INTERVAL};

	if (!runtime.installed)
		return runtime;

	Store *store = store_open("runtime", STORE_READ);
	StoreScan *scan = store_scan(store, STORE_ALL(NULL));
	const Row *row = store_next(scan);

	if (row != NULL)
	{
		runtime.workers = DatumGetInt32(row_get(row, RUNTIME_WORKERS));
		runtime.tick_interval = DatumGetFloat8(row_get(row, RUNTIME_TICK_INTERVAL));
	}
	store_end_scan(scan);
	store_close(store);
	return runtime;
}

/* The worker of a dropped database would otherwise be restarted, and fail, for ever. */
static void
give_up_unless_connected(int code, Datum unused)
{
	if (!connected && code != 0)
		proc_exit(0);
}

void
connect_worker(Oid database)
{
	pqsignal(SIGTERM, die);
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	BackgroundWorkerUnblockSignals();
	on_proc_exit(give_up_unless_connected, 0);
	BackgroundWorkerInitializeConnectionByOid(database, InvalidOid, 0);
	connected = true;
}

static BackgroundWorker
describe_worker(const char *type, const char *function, Datum argument, int restart_time)
{
	BackgroundWorker worker = {
		.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
		.bgw_start_time = BgWorkerStart_RecoveryFinished,
		.bgw_restart_time = restart_time,
		.bgw_library_name = "matchmake",
		.bgw_main_arg = argument,
	};

	strlcpy(worker.bgw_name, type, sizeof(worker.bgw_name));
	strlcpy(worker.bgw_type, type, sizeof(worker.bgw_type));
	strlcpy(worker.bgw_function_name, function, sizeof(worker.bgw_function_name));
	return worker;
}

static BackgroundWorkerHandle *
launch(BackgroundWorker *worker)
{
	BackgroundWorkerHandle *handle;

	worker->bgw_notify_pid = MyProcPid;
	if (!RegisterDynamicBackgroundWorker(worker, &handle))
		ereport(ERROR, (errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
						errmsg("no background worker slot is free for a %s", worker->bgw_type),
						errhint("Raise max_worker_processes, and restart the server.")));
	return handle;
}

/* Returns once the worker of this number runs. */
static void
ensure_worker(int number)
{
	if (object_is_held(LOCK_WORKER, number))
		return;

	BackgroundWorker worker = describe_worker("matchmake worker", "matchmake_worker_main",
											  Int32GetDatum(number), RESTART_AFTER_SECONDS);
	pid_t pid;

	memcpy(worker.bgw_extra, &MyDatabaseId, sizeof(MyDatabaseId));

	BackgroundWorkerHandle *handle = launch(&worker);

	while (!object_is_held(LOCK_WORKER, number))
	{
		if (GetBackgroundWorkerPid(handle, &pid) == BGWH_STOPPED &&
			!object_is_held(LOCK_WORKER, number))
			ereport(ERROR, (errcode(ERRCODE_INSUFFICIENT_RESOURCES),
							errmsg("could not start a matchmake worker"),
							errhint("More details may be available in the server log.")));
		CHECK_FOR_INTERRUPTS();
		pg_usleep(1000);
	}
}

static void
ensure_workers(void)
{
	lock_object(LOCK_RUNTIME, 0, ShareLock);

	int workers = read_runtime().workers;

	for (int number = 0; number < workers; number++)
		ensure_worker(number);
}

PG_FUNCTION_INFO_V1(matchmake_ensure_workers);
Datum
matchmake_ensure_workers(PG_FUNCTION_ARGS)
{
	ensure_workers();
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(matchmake_running_workers);
Datum
matchmake_running_workers(PG_FUNCTION_ARGS)
{
	int workers = read_runtime().workers;
	int running = 0;

	for (int number = 0; number < workers; number++)
		running += object_is_held(LOCK_WORKER, number);
	PG_RETURN_INT32(running);
}

PG_FUNCTION_INFO_V1(matchmake_lock_runtime);
Datum
matchmake_lock_runtime(PG_FUNCTION_ARGS)
{
	lock_object(LOCK_RUNTIME, 0, ExclusiveLock);
	if (PG_GETARG_BOOL(0))
		lock_object(LOCK_STOP, 0, ExclusiveLock);
	PG_RETURN_VOID();
}

void
matchmake_resume_main(Datum database)
{
	connect_worker(DatumGetObjectId(database));
	StartTransactionCommand();
	PushActiveSnapshot(GetTransactionSnapshot());
	ensure_workers();
	PopActiveSnapshot();
	CommitTransactionCommand();
	proc_exit(0);
}

static List *
open_databases(void)
{
	List *databases = NIL;
	MemoryContext context = CurrentMemoryContext;

	StartTransactionCommand();

	Relation catalog = table_open(DatabaseRelationId, AccessShareLock);
	TableScanDesc scan = table_beginscan_catalog(catalog, 0, NULL);
	HeapTuple tuple;

	MemoryContextSwitchTo(context);
	while ((tuple = heap_getnext(scan, ForwardScanDirection)) != NULL)
	{
		Form_pg_database database = (Form_pg_database) GETSTRUCT(tuple);

		if (database->datallowconn && !database->datistemplate)
			databases = lappend_oid(databases, database->oid);
	}
	table_endscan(scan);
	table_close(catalog, AccessShareLock);
	CommitTransactionCommand();
	return databases;
}

void
matchmake_launcher_main(Datum unused)
{
	ListCell *cell;

	connect_worker(InvalidOid);

	List *databases = open_databases();

	foreach (cell, databases)
	{
		BackgroundWorker worker =
			describe_worker("matchmake launcher", "matchmake_resume_main",
							ObjectIdGetDatum(lfirst_oid(cell)), BGW_NEVER_RESTART);

		WaitForBackgroundWorkerShutdown(launch(&worker));
	}
	proc_exit(0);
}

void
register_launcher(void)
{
	BackgroundWorker launcher = describe_worker("matchmake launcher", "matchmake_launcher_main", 0,
												10 * RESTART_AFTER_SECONDS);

	/* pg_upgrade must have the server to itself. */
	if (!IsBinaryUpgrade)
		RegisterBackgroundWorker(&launcher);
}
