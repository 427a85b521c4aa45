/*
 * traffic.h
 *		A described population, and the tickets that it sends.
 */
#ifndef MATCHMAKE_TRAFFIC_H
#define MATCHMAKE_TRAFFIC_H

#include "core/match/matcher.h"

/* A place that players come from. Its tickets' home is the region nearest to them. */
typedef struct Origin
{
	const char *name;
	double share;
	double peak_hour;
	SettingList hourly;	 /* of double: multiplies the rate, in place of the swing; repeats */
	SettingList latency; /* of double: to each region, or INFINITY. With none, it plays anywhere */
	double skill_shift;	 /* in deviations */
	const void *latency_by_name; /* the setting, from which its reader makes "latency" */
} Origin;

/* A sudden change of traffic. */
typedef struct Surge
{
	double at_hour;
	double hours;
	double factor;
} Surge;

/*
 * At hour h an origin sends rate * share * swing^(-(1 - cos(2 pi (h - peak_hour) / 24)) / 2)
 * players a second, as a Poisson process.
 */
typedef struct Traffic
{
	double rate;
	double swing;
	SettingList origins; /* of Origin; with none, there is one with all the traffic */
	SettingList surges;	 /* of Surge */

	double skill_mean;
	double skill_deviation;
	double skill_skew;

	SettingList party_sizes; /* of double: the shares of tickets with 1, 2, ... players */
	double party_spread;
	SettingList kinds; /* of double: the shares of groups that "equal" keeps apart */
	double latency_jitter;

	double patience;
	double requeue;
	double match_seconds;
} Traffic;

/* The skill's mean and deviation have no default: the caller knows the ladder's scale. */
extern const Setting traffic_settings[];

extern int traffic_regions(const Traffic *traffic);

/* The most players a second that it can send, those who queue again included. */
extern double traffic_peak_rate(const Traffic *traffic);

/* Why this traffic cannot be sent to this queue, or NULL. */
extern const char *traffic_fault(const Traffic *traffic, const MatchSettings *settings);

typedef struct Arrival
{
	double at;		 /* seconds */
	double patience; /* the wait at which it is cancelled, or INFINITY */
	Ticket ticket;	 /* its id, wait and searched are the simulator's to set */
} Arrival;

/* Where a simulation gets its tickets. A source embeds this struct as its first field. */
typedef struct Source Source;

struct Source
{
	/* The next arrival up to this time, in order, or NULL. It lasts until it is given back. */
	Arrival *(*next)(Source *source, double until);

	/* The ticket has ended. May be NULL. */
	void (*give_back)(Source *source, Arrival *arrival, double now, bool matched);
};

/* The same seed sends the same new tickets, whatever becomes of them. Time starts at "from". */
extern Source *traffic_source(Host *host, const Traffic *traffic, uint64 seed, double from);

/* Recorded tickets, in order of time. Their details must not name positions in a pool. */
extern Source *recorded_source(Host *host, Arrival *arrivals, int64 count);

#endif
