/*
 * bounds.h
 *		The largest inputs accepted. docs/limits.md lists them for users.
 */
#ifndef MATCHMAKE_BOUNDS_H
#define MATCHMAKE_BOUNDS_H

#define MAX_NAME_BYTES 256		  /* a player, key, queue, ladder, region or attribute name */
#define MAX_MATCH_PLAYERS 1000	  /* in one match, and so also its teams */
#define MAX_REGIONS 128			  /* in one queue or one latency table */
#define MAX_LATENCY 60000.0		  /* milliseconds */
#define MAX_SKILL 1e9			  /* the magnitude of a skill, mean or deviation */
#define MAX_SECONDS 1e9			  /* any duration */
#define MAX_BATCH 100000		  /* tickets or results in one call */
#define MAX_DOCUMENT_BYTES 262144 /* settings, or one jsonb argument of a ticket */
#define MAX_WEIGHT 1e6			  /* seconds for one unit of a metric */
#define MAX_STATISTIC 1e15		  /* the magnitude of a statistic or a margin */
#define MAX_SNAPSHOTS 100000	  /* slices in one match */
#define MAX_CURVE_POINTS 64
#define MAX_RULE_ITEMS 16 /* roles, or rules of one sort, in a queue */
#define MAX_LABELS 256	  /* values in one attribute */
#define MAX_ATTRIBUTE_NUMBER 1e15
#define MAX_BLOCKS 2000		/* by one player */
#define MAX_OPPONENTS 1000	/* recent ones that a ticket avoids */
#define MAX_LIST_ITEMS 1000 /* in one setting */

#endif
