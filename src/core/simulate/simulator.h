/*
 * simulator.h
 *		Runs a source of tickets through the real matcher and tuner, in memory.
 */
#ifndef MATCHMAKE_SIMULATOR_H
#define MATCHMAKE_SIMULATOR_H

#include "core/simulate/traffic.h"
#include "core/tune/tuner.h"

typedef enum EndState
{
	ENDED_MATCHED,
	ENDED_CANCELLED,
	ENDED_EXPIRED
} EndState;

/* What became of one ticket. */
typedef struct Outcome
{
	const Ticket *ticket; /* with its whole wait */
	double arrived_at;
	EndState ending;
	Promise promise; /* made as it arrived; zero if none was */
	double cost;	 /* to each of its players, under the queue's weights or its own */

	/* If it was matched. */
	Metrics metrics;
	double win_rate; /* points above the fair share */
} Outcome;

typedef struct Simulation
{
	TunerSettings settings;
	Source *source;
	Pool pool; /* gives region_count and label_count; the rest is the simulator's to set */

	/* Tickets that arrive from start to end are measured, and followed until they end. */
	double warm_up_from;
	double start;
	double end;
	bool cuts_off; /* stops at the end, as a recording does, leaving those who wait unmeasured */
	bool one_home; /* measures only the tickets of this home */
	int home;

	double pass_seconds;
	double round_seconds;
	double period_seconds; /* of one line of the summary */

	/*
	 * What to start from, and is left as the simulation ends it; its settings should be these. With
	 * NULL there is no tuner: the hand-set rules decide, and no waits are promised.
	 */
	Tuner *tuner;
	const Policy *fixed_policy; /* without a tuner, narrows the rules; or NULL */

	/* Each may be NULL. They are called from start on. */
	void (*on_outcome)(void *context, const Outcome *outcome);
	void (*on_round)(void *context, double now, const RoundReport *report);
	void *context;
} Simulation;

/* Tickets by when they arrived. Means are over players; metrics over those who were matched. */
typedef struct Period
{
	double start;
	int64 tickets;
	int64 players;
	int64 matched; /* tickets, as are the next two */
	int64 cancelled;
	int64 expired;
	double wait;
	double wait_p90; /* over tickets */
	Metrics metrics;
	double cost;
} Period;

typedef struct Summary
{
	Period total;
	int count;
	Period *periods;
	int64 simulated; /* tickets, those of the warm-up too */
} Summary;

/* Memory grows with the periods and the tickets waiting; time with the passes and the tickets. */
extern CoreStatus simulate(Host *host, const Simulation *simulation, Summary *summary);

#endif
