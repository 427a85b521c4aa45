/*
 * latency.h
 *		Latency tables, as tickets and the setting "regions" give them.
 */
#ifndef MATCHMAKE_LATENCY_H
#define MATCHMAKE_LATENCY_H

#include "postgres.h"

#include "utils/jsonb.h"

#include "pg/intern.h"

typedef struct LatencyTable
{
	Interner *regions;
	int rows;
	double *latency; /* rows of one value per region, INFINITY where it is out of reach */
} LatencyTable;

/* A ticket's table: one row for the party, or one per player. Some region is in reach of all. */
extern LatencyTable read_ticket_latency(const JsonbValue *given, int size, text *const *players);

/* The region where the party's worst-off player is best off, and their latency to it. */
extern text *nearest_region(const LatencyTable *table, double *latency);

/* The setting "regions": a row per region, in the order of the columns. */
extern LatencyTable read_region_latency(Jsonb *given);

#endif
