/*
 * stale.c
 *		From when on a ladder's stored ratings may not be those that a replay would give.
 *
 * That happens when a result is late, and when the settings change. A mark is only ever added, and
 * the earliest counts, so results that are late together do not wait for each other.
 */
#include "pg/ladder/stale.h"

#include "utils/timestamp.h"

enum
{
	STALE_LADDER_ID,
	STALE_SINCE
};

TimestampTz
stale_since(const Ladder *ladder)
{
	Store *store = store_open("stale_mark", STORE_READ);
	Row *row = store_find(store, STORE_KEY("stale_mark_earliest", Int32GetDatum(ladder->id)));
	TimestampTz since = row != NULL ? DatumGetTimestampTz(row_get(row, STALE_SINCE)) : DT_NOEND;

	store_close(store);
	return since;
}

void
mark_stale(const Ladder *ladder, TimestampTz since)
{
	if (since >= stale_since(ladder))
		return;

	Store *store = store_open("stale_mark", STORE_WRITE);
	Row *row = store_new_row(store);

	row_set(row, STALE_LADDER_ID, Int32GetDatum(ladder->id));
	row_set(row, STALE_SINCE, TimestampTzGetDatum(since));
	store_insert(store, row);
	store_close(store);
}

bool
is_adjusted_since(const Ladder *ladder, TimestampTz time)
{
	Store *store = store_open("adjustment", STORE_READ);
	StoreScan *scan = store_scan_from(
		store, STORE_KEY("adjustment_pkey", Int32GetDatum(ladder->id), TimestampTzGetDatum(time)));
	bool found = store_next(scan) != NULL;

	store_end_scan(scan);
	store_close(store);
	return found;
}

void
mark_late_results(const Roster *roster)
{
	if (roster->earliest == DT_NOEND)
		return;
	if (is_adjusted_since(roster->ladder, roster->earliest + 1))
		mark_stale(roster->ladder, roster->earliest);
	else if (roster->late > 0)
		mark_stale(roster->ladder, roster->earliest_late);
}
