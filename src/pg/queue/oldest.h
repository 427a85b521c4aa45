/*
 * oldest.h
 *		Finds where a queue's rows begin, without walking over all that have been deleted.
 */
#ifndef MATCHMAKE_OLDEST_H
#define MATCHMAKE_OLDEST_H

#include "postgres.h"

#include "datatype/timestamp.h"

#include "pg/store.h"

/* An index on a queue's id and a time, of a table whose rows come and go. */
typedef struct AgeIndex
{
	const char *name;
	int time_column;
} AgeIndex;

extern const AgeIndex tickets_by_age;

/*
 * A queue's rows up to a time, or to DT_NOEND, oldest first. For those who come again, since it may
 * miss one for a moment.
 */
extern StoreScan *scan_from_oldest(Store *store, const AgeIndex *index, int32 queue_id,
								   TimestampTz until);
extern bool has_rows(Store *store, const AgeIndex *index, int32 queue_id, TimestampTz until);

/* To be called for each row written that may be older than all the others. */
extern void note_age(const AgeIndex *index, int32 queue_id, TimestampTz time);

#endif
