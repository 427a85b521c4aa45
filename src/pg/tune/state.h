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

/* Of the passes that saved the tuner. The times are DT_NOBEGIN until one has. */
typedef struct Passes
{
	TimestampTz first_at;
	TimestampTz last_at;
	TimestampTz searched_at; /* when one last searched from every ticket */
	TimestampTz oldest;		 /* no ticket that the last one saw was enqueued earlier */
	uint64 left_over;		 /* a digest of the tickets that the last left waiting */
	uint64 waiting;			 /* how many those were */
} Passes;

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
	Passes passes;
	Ledger *ledger;
} QueueTuner;

extern TunerSettings tuner_settings(const QueueSettings *settings, int32 ladder_id);

/* One that knows nothing if the queue has none yet, or has had another ladder. */
extern QueueTuner *load_tuner(const Queue *queue, TimestampTz now);
extern void save_tuner(QueueTuner *state);

/* Whether this is the first sight of a ticket. Asking is a sight. */
extern bool is_first_sight(QueueTuner *state, int64 ticket_id);

/* NULL for NO_REGION. */
extern text *tuner_region_name(const QueueTuner *state, int region);

/*
 * For a reader that wants no more than personal waits. Valid until the next call of any of these.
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
extern int forecast_region_count(const StoredForecast *forecast);

/* The tuner's clock. */
static inline double
tuner_time(TimestampTz time)
{
	return (double) time / USECS_PER_SEC;
}

#endif
