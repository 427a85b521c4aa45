/*
 * histogram.h
 *		A summary of any number of skills, on any scale, that gives percentiles.
 *
 * Skills share a bucket when their floating-point forms begin with the same bits, and the fewest
 * bits are dropped that leave at most HISTOGRAM_BUCKETS buckets in use. Empty stretches cost
 * nothing, so an outlier or a large offset takes no accuracy from the rest. The result depends
 * only on which skills were added: not on their order, nor on how partial summaries were merged.
 */
#ifndef MATCHMAKE_HISTOGRAM_H
#define MATCHMAKE_HISTOGRAM_H

#include "core/host.h"

#define HISTOGRAM_BUCKETS 1024

/* A double counts exactly up to here. */
#define HISTOGRAM_MAX_SKILLS 0x1p52

typedef struct Bucket
{
	double low; /* the least and the greatest skill in it */
	double high;
	double count;
} Bucket;

/* Zeroed, it is empty. */
typedef struct HistogramBuilder
{
	int dropped_bits;
	int count;
	int capacity;
	Bucket *buckets; /* in order */
} HistogramBuilder;

extern void histogram_add(Host *host, HistogramBuilder *builder, double skill);
extern void histogram_merge(Host *host, HistogramBuilder *builder, const HistogramBuilder *other);

/* In a finished histogram, each count includes the buckets before it. */
extern void histogram_finish(Bucket *buckets, int count);

/* Why these are not the buckets of a finished histogram, or NULL if they are. */
extern const char *histogram_fault(const Bucket *buckets, int count);

/*
 * Both follow Hazen's rule: the k-th of n skills stands at (k - 1/2) / n, with straight lines
 * between. Equal skills stand at the middle of their ranks.
 */
extern double histogram_percentile(const Bucket *buckets, int count, double skill);
extern double histogram_quantile(const Bucket *buckets, int count, double percentile);

#endif
