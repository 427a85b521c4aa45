/*
 * backend.c
 *		What every entry point shares: the host, the clock and locks.
 */
#include "pg/backend.h"

#include "access/parallel.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "storage/lock.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/timestamp.h"

/* SQL's advisory locks put 1 or 2 in the tag's last field, so no application can take ours. */
#define ADVISORY_LOCK_CLASS 0x6d6d

#define ZEROING_SLICE ((size_t) 4 << 20)

static char *clock_setting;
static TimestampTz clock_value = DT_NOBEGIN;

/* Touching new memory is slow enough to keep a cancel waiting, so much of it is done in slices. */
static void *
allocate(Host *host, size_t bytes)
{
	char *memory = palloc_extended(bytes, MCXT_ALLOC_HUGE);
	size_t zeroed = 0;

	for (; bytes - zeroed > ZEROING_SLICE; zeroed += ZEROING_SLICE)
	{
		CHECK_FOR_INTERRUPTS();
		memset(memory + zeroed, 0, ZEROING_SLICE);
	}
	memset(memory + zeroed, 0, bytes - zeroed);
	return memory;
}

static void
release(Host *host, void *memory)
{
	if (memory != NULL)
		pfree(memory);
}

/* Only looks at the flags: raising an error inside a library's callback would leak its memory. */
static bool
should_stop(Host *host)
{
	return INTERRUPTS_PENDING_CONDITION() && INTERRUPTS_CAN_BE_PROCESSED() &&
		   (QueryCancelPending || ProcDiePending);
}

Host *const backend_host = &(Host){allocate, release, should_stop};

void
raise_interrupt(void)
{
	CHECK_FOR_INTERRUPTS();
	ereport(ERROR, (errcode(ERRCODE_QUERY_CANCELED), errmsg("canceling statement")));
}

bool
clock_is_set(void)
{
	return !TIMESTAMP_IS_NOBEGIN(clock_value);
}

TimestampTz
clock_now(void)
{
	return clock_is_set() ? clock_value : GetCurrentTimestamp();
}

PG_FUNCTION_INFO_V1(matchmake_now);
Datum
matchmake_now(PG_FUNCTION_ARGS)
{
	PG_RETURN_TIMESTAMPTZ(clock_now());
}

TimestampTz
parse_time(const char *written)
{
	return DatumGetTimestampTz(DirectFunctionCall3(
		timestamptz_in, CStringGetDatum(written), ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));
}

/* A check hook must not raise an error, and before version 16 timestamptz_in can only raise. */
static bool
parse_clock(const char *value, TimestampTz *time)
{
	MemoryContext context = CurrentMemoryContext;
	volatile bool parsed = true;

	PG_TRY();
	{
		*time = parse_time(value);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		FlushErrorState();
		parsed = false;
	}
	PG_END_TRY();
	return parsed && !TIMESTAMP_NOT_FINITE(*time);
}

static bool
check_clock(char **value, void **extra, GucSource source)
{
	TimestampTz time = DT_NOBEGIN;

	/*
	 * A parallel worker receives its settings while the time zones are torn down, so it cannot
	 * parse a time. Nor does it need to: whatever reads the clock is parallel restricted.
	 */
	if (**value != '\0' && !InitializingParallelWorker && !parse_clock(*value, &time))
	{
		GUC_check_errdetail("The clock is a finite timestamp, or empty for the real time.");
		return false;
	}
#if PG_VERSION_NUM >= 160000
	*extra = guc_malloc(LOG, sizeof(time));
#else
	*extra = malloc(sizeof(time));
#endif
	if (*extra == NULL)
		return false;
	*(TimestampTz *) *extra = time;
	return true;
}

static void
assign_clock(const char *value, void *extra)
{
	clock_value = *(TimestampTz *) extra;
}

void
define_clock_setting(void)
{
	DefineCustomStringVariable("matchmake.clock", "Replaces the time for this connection.",
							   "Empty for the real time.", &clock_setting, "", PGC_SUSET,
							   GUC_NOT_IN_SAMPLE, check_clock, assign_clock, NULL);
}

static LOCKTAG
tag_of(LockKind kind, int32 id)
{
	LOCKTAG tag;

	SET_LOCKTAG_ADVISORY(tag, MyDatabaseId, kind, id, ADVISORY_LOCK_CLASS);
	return tag;
}

static bool
acquire(LOCKTAG tag, LOCKMODE mode, bool for_session, bool dont_wait)
{
	return LockAcquire(&tag, mode, for_session, dont_wait) != LOCKACQUIRE_NOT_AVAIL;
}

void
lock_object(LockKind kind, int32 id, LOCKMODE mode)
{
	acquire(tag_of(kind, id), mode, false, false);
}

bool
try_lock_object(LockKind kind, int32 id, LOCKMODE mode)
{
	return acquire(tag_of(kind, id), mode, false, true);
}

bool
try_hold_object(LockKind kind, int32 id)
{
	return acquire(tag_of(kind, id), ExclusiveLock, true, true);
}

void
release_object(LockKind kind, int32 id)
{
	LOCKTAG tag = tag_of(kind, id);

	LockRelease(&tag, ExclusiveLock, true);
}

bool
object_is_held(LockKind kind, int32 id)
{
	LOCKTAG tag = tag_of(kind, id);

	return LockWaiterCount(&tag) > 0;
}

bool
object_is_held_by_another(LockKind kind, int32 id)
{
	LOCKTAG tag = tag_of(kind, id);
	int count;

	pfree(GetLockConflicts(&tag, ExclusiveLock, &count));
	return count > 0;
}

void
wait_for_holders(LockKind kind, int32 id)
{
	WaitForLockers(tag_of(kind, id), ExclusiveLock, false);
}
