/*
 * state.h
 *		A queue's tuner, with what the server keeps beside it, in memory and in storage.
 */
#ifndef MATCHMAKE_TUNE_STATE_H
#define MATCHMAKE_TUNE_STATE_H

#include "pg/queue/queue.h"

#include "datatype/timestamp.h"

#include "core/tune/tuner.h"

typedef struct Ledger Ledger;

/* A private copy, in the current memory context. Only a pass saves its copy. */
typedef struct QueueTuner
{
	const Queue *queue;
	TimestampTz now;
	TunerSettings settings;
	Tuner *tuner;
	Interner *regions; /* by the tuner's numbers; a pool adds to them */
	int known_regions; /* as loaded */
	bool damaged;	   /* the stored one could not be read, so this one knows nothing */
	Ledger *ledger;
} QueueTuner;

extern TunerSettings tuner_settings(const QueueSettings *settings, int32 ladder_id);

/* One that knows nothing if the queue has none yet, or has had another ladder. */
extern QueueTuner *load_tuner(const Queue *queue, TimestampTz now);
extern void save_tuner(QueueTuner *state);

/* Whether this is the first sight of a ticket. Asking is a sight. */
extern bool is_first_sight(QueueTuner *state, int64 ticket_id);

/* The first pass that was saved, and the last; DT_NOBEGIN if there has been none. */
extern TimestampTz first_saved_at(const QueueTuner *state);
extern TimestampTz last_saved_at(const QueueTuner *state);

/* NULL for NO_REGION. */
extern text *tuner_region_name(const QueueTuner *state, int region);

/* For a reader that wants no more than personal waits. Valid until the next call of any of these.
 */
typedef struct StoredForecast
{
	const void *bytes;
	size_t size; /* 0 if there is none */
	const Ledger *ledger;
} StoredForecast;

extern StoredForecast load_forecast(const Queue *queue);

/* The tuner's number for a region, or MAX_REGIONS for one that it has not seen. */
extern int forecast_region(const StoredForecast *forecast, const text *name);

/* The tuner's clock. */
static inline double
tuner_time(TimestampTz time)
{
	return (double) time / USECS_PER_SEC;
}

#endif
