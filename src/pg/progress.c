/*
 * progress.c
 *		Tells the client, every few seconds, how far a long job has come.
 */
#include "pg/progress.h"

#include "utils/timestamp.h"

#define REPORT_EVERY_MS 2000

Progress
progress_start(const char *activity, const char *unit, int64 total)
{
	return (Progress){activity, unit, total, 0, GetCurrentTimestamp()};
}

void
progress_report(Progress *progress)
{
	TimestampTz now = GetCurrentTimestamp();

	if (!TimestampDifferenceExceeds(progress->reported_at, now, REPORT_EVERY_MS))
		return;
	progress->reported_at = now;
	ereport(NOTICE,
			(errmsg("%s: " INT64_FORMAT "%s %s", progress->activity, progress->done,
					progress->total > 0 ? psprintf(" of " INT64_FORMAT, progress->total) : "",
					progress->unit),
			 errhidecontext(true)));
}
