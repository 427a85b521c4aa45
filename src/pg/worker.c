/*
 * worker.c
 *		The background worker: a pass over every queue that has work, several times a second.
 *
 * Workers share no memory, so the library need not be preloaded. Worker n of a database is whoever
 * holds lock n. Each round it reads what start() and stop() have committed, and leaves if it is not
 * wanted. The postmaster restarts a worker that exits with 1, and forgets one that exits with 0.
 *
 * Every worker visits every queue and skips those that another is passing over, so a long pass
 * holds up nothing else as long as one worker is free.
 */
#include "pg/worker.h"

#include "access/xact.h"
#include "catalog/pg_database.h"
#include "commands/extension.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "storage/latch.h"
#include "storage/lock.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "pg/backend.h"
#include "pg/ladder/ladder.h"
#include "pg/queue/failure.h"
#include "pg/queue/tick.h"

/* Seconds between chores. What has failed rests as long, to spare the log and the other queues. */
#define CHORE_INTERVAL 1

typedef struct Worker
{
	int number; /* from 0 */
	Runtime runtime;
	bool finished;
	List *due;					/* the queues of this round */
	List *resting;				/* those that have failed since the last chores */
	double since_chores;		/* seconds */
	bool chores_are_busy;		/* so they are due again in the next round */
	ErrorData *error;			/* of the last step that failed */
	MemoryContext error_memory; /* FreeErrorData() would leave some of it behind */
} Worker;

typedef void (*Step)(Worker *worker, int32 queue_id);

PGDLLEXPORT void matchmake_worker_main(Datum number);

/* A worker is meant to give way to DDL, so that is no error. */
static void
log_failure(void)
{
	if (geterrcode() == ERRCODE_LOCK_NOT_AVAILABLE)
		ereport(LOG, (errmsg("matchmake worker gave way to a lock, and will try again"),
					  errhint("Look in pg_locks for commands on the schema %s.", INTERNAL_SCHEMA)));
	else
		EmitErrorReport();
}

/* Runs one step in a transaction of its own. An error is logged and rolled back. */
static bool
attempt(Step step, Worker *worker, int32 queue_id)
{
	MemoryContext context = CurrentMemoryContext;
	volatile bool succeeded = true;

	PG_TRY();
	{
		CHECK_FOR_INTERRUPTS();
		SetCurrentStatementStartTimestamp();
		StartTransactionCommand();
		PushActiveSnapshot(GetTransactionSnapshot());
		step(worker, queue_id);
		PopActiveSnapshot();
		CommitTransactionCommand();
	}
	PG_CATCH();
	{
		HOLD_INTERRUPTS();
		MemoryContextReset(worker->error_memory);
		MemoryContextSwitchTo(worker->error_memory);
		worker->error = CopyErrorData();
		log_failure();
		AbortOutOfAnyTransaction();
		FlushErrorState();
		RESUME_INTERRUPTS();
		succeeded = false;
	}
	PG_END_TRY();
	MemoryContextSwitchTo(context);
	return succeeded;
}

/* Whether someone waits for all connections to leave, as DROP DATABASE does. */
static bool
database_is_claimed(void)
{
	LOCKTAG tag;

	SET_LOCKTAG_OBJECT(tag, InvalidOid, DatabaseRelationId, MyDatabaseId, 0);
	return LockAcquire(&tag, RowExclusiveLock, false, true) == LOCKACQUIRE_NOT_AVAIL;
}

/* pg_cron's jobs would outlive DROP EXTENSION, and fail for ever. */
static void
remove_orphaned_jobs(void)
{
	if (!OidIsValid(get_extension_oid("pg_cron", true)))
		return;
	SPI_connect();
	SPI_execute("DELETE FROM cron.job WHERE jobname = "
				"(substring(jobname, '^matchmake[.][a-z_]+@') || current_database())::name",
				false, 0);
	SPI_finish();
}

/* Learns whether this worker is still wanted, and which queues have work. */
static void
plan_round(Worker *worker, int32 unused)
{
	if (database_is_claimed())
		ereport(FATAL, (errcode(ERRCODE_ADMIN_SHUTDOWN),
						errmsg("matchmake worker is making way for a command on its database")));

	/* A start() that has not committed may be counting on this worker. */
	bool may_leave = try_lock_object(LOCK_RUNTIME, 0, ShareLock);

	AcceptInvalidationMessages();
	worker->runtime = read_runtime();
	if (worker->number < worker->runtime.workers)
	{
		const List *queues = queues_with_work();
		MemoryContext transaction = MemoryContextSwitchTo(TopMemoryContext);

		worker->due = list_copy(queues);
		MemoryContextSwitchTo(transaction);
	}
	else if (may_leave)
	{
		worker->finished = true;
		release_object(LOCK_WORKER, worker->number);
		if (!worker->runtime.installed)
			remove_orphaned_jobs();
	}
}

static void
name_queue(void *queue_id)
{
	errcontext("pass over the queue with id %d", *(int32 *) queue_id);
}

/* stop() takes the lock too, so once it has returned no work is under way. */
static bool
may_work(void)
{
	return try_lock_object(LOCK_STOP, 0, ShareLock) && read_runtime().workers > 0;
}

static void
do_chores(Worker *worker, int32 unused)
{
	worker->chores_are_busy = false;
	if (may_work())
		worker->chores_are_busy = fold_leaderboards();
}

static void
pass_over(Worker *worker, int32 queue_id)
{
	ErrorContextCallback context = {error_context_stack, name_queue, &queue_id};

	if (!may_work())
		return;
	error_context_stack = &context;
	tick_queue(queue_id);
	error_context_stack = context.previous;
}

static void
note_failure(Worker *worker, int32 queue_id)
{
	if (may_work())
		note_failed_pass(queue_id, worker->error);
}

/* Returns false if the round could not even be planned. */
static bool
run_round(Worker *worker)
{
	ListCell *cell;

	list_free(worker->due);
	worker->due = NIL;
	if (!attempt(plan_round, worker, 0))
		return false;
	worker->since_chores += worker->runtime.tick_interval;
	if (worker->since_chores >= CHORE_INTERVAL)
	{
		worker->since_chores = 0;
		list_free(worker->resting);
		worker->resting = NIL;
		attempt(do_chores, worker, 0);
	}
	else if (worker->chores_are_busy)
		attempt(do_chores, worker, 0);
	foreach (cell, worker->due)
	{
		int32 queue_id = lfirst_int(cell);

		if (list_member_int(worker->resting, queue_id) || attempt(pass_over, worker, queue_id))
			continue;
		worker->resting = lappend_int(worker->resting, queue_id);
		attempt(note_failure, worker, queue_id);
	}
	return true;
}

/* Rounds begin on a fixed beat, with the workers spread evenly over it. */
static long
time_to_next_round(const Worker *worker, TimestampTz began)
{
	int64 interval = (int64) (worker->runtime.tick_interval * USECS_PER_SEC);
	int64 phase = interval * worker->number / Max(worker->runtime.workers, 1);
	TimestampTz next = began - (began - phase) % interval + interval;
	long remaining = TimestampDifferenceMilliseconds(GetCurrentTimestamp(), next);

	/* The system's clock may have stepped back. */
	return Min(remaining, interval / 1000 + 1);
}

static void
set_up_session(void)
{
	static const char *const settings[][2] = {
		{"application_name", "matchmake"},
		{"search_path", "pg_catalog, pg_temp"},
		{"default_transaction_isolation", "read committed"},
		/* Below the default deadlock_timeout: against DDL it is the worker that gives way. */
		{"lock_timeout", "500ms"},
	};

	for (size_t i = 0; i < lengthof(settings); i++)
		SetConfigOption(settings[i][0], settings[i][1], PGC_SUSET, PGC_S_OVERRIDE);
}

void
matchmake_worker_main(Datum number)
{
	Worker worker = {.number = DatumGetInt32(number)};
	Oid database;

	memcpy(&database, MyBgworkerEntry->bgw_extra, sizeof(database));
	connect_worker(database);
	set_up_session();
	MemoryContextSwitchTo(TopMemoryContext);
	worker.error_memory =
		AllocSetContextCreate(TopMemoryContext, "matchmake error", ALLOCSET_SMALL_SIZES);
	worker.finished = !try_hold_object(LOCK_WORKER, worker.number);

	while (!worker.finished)
	{
		TimestampTz began = GetCurrentTimestamp();

		pgstat_report_activity(STATE_RUNNING, "matchmake.tick()");

		long pause =
			run_round(&worker) ? time_to_next_round(&worker, began) : CHORE_INTERVAL * 1000L;

		/* Autovacuum knows of the rows that passes delete only from these statistics. */
		pgstat_report_stat(false);
		pgstat_report_activity(STATE_IDLE, NULL);
		if (!worker.finished)
			WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, pause,
					  PG_WAIT_EXTENSION);
		ResetLatch(MyLatch);
		if (ConfigReloadPending)
		{
			ConfigReloadPending = false;
			ProcessConfigFile(PGC_SIGHUP);
		}
	}
	proc_exit(0);
}
