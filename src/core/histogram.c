/*
 * histogram.c
 *		Building a histogram of skills, and reading percentiles from it.
 */
#include "core/histogram.h"

#include <math.h>

/* The leading bits of a skill, as a number that sorts as the skills do. */
static inline uint64
bucket_key(double skill, int dropped_bits)
{
	const uint64 sign = UINT64CONST(1) << 63;
	uint64 bits;

	memcpy(&bits, &skill, sizeof(bits));
	return ((bits & sign) ? ~bits : bits | sign) >> dropped_bits;
}

static void
absorb(Bucket *bucket, Bucket other)
{
	bucket->low = Min(bucket->low, other.low);
	bucket->high = Max(bucket->high, other.high);
	bucket->count += other.count;
}

/* Drops one more bit, which joins some neighbours. */
static void
coarsen(HistogramBuilder *builder)
{
	Bucket *buckets = builder->buckets;
	int bits = ++builder->dropped_bits;
	int kept = 0;

	for (int i = 0; i < builder->count; i++)
	{
		if (kept > 0 && bucket_key(buckets[kept - 1].low, bits) == bucket_key(buckets[i].low, bits))
			absorb(&buckets[kept - 1], buckets[i]);
		else
			buckets[kept++] = buckets[i];
	}
	builder->count = kept;
}

/* Starts small, because a query may hold a builder for each of many groups. */
static void
make_room(Host *host, HistogramBuilder *builder)
{
	if (builder->count < builder->capacity)
		return;
	builder->capacity = Min(2 * builder->capacity + 8, HISTOGRAM_BUCKETS + 1);

	Bucket *buckets = host_array(host, Bucket, builder->capacity);

	if (builder->count > 0)
	{
		memcpy(buckets, builder->buckets, builder->count * sizeof(Bucket));
		host->release(host, builder->buckets);
	}
	builder->buckets = buckets;
}

/* The first bucket whose key is not below this one. The loop compiles without branches. */
static int
find_bucket(const HistogramBuilder *builder, uint64 key)
{
	int first = 0;

	for (int span = builder->count + 1; span > 1; span -= span / 2)
	{
		int next = first + span / 2;

		first =
			bucket_key(builder->buckets[next - 1].low, builder->dropped_bits) < key ? next : first;
	}
	return first;
}

static void
add_bucket(Host *host, HistogramBuilder *builder, Bucket bucket)
{
	uint64 key = bucket_key(bucket.low, builder->dropped_bits);
	int at = find_bucket(builder, key);

	if (at < builder->count && bucket_key(builder->buckets[at].low, builder->dropped_bits) == key)
	{
		absorb(&builder->buckets[at], bucket);
		return;
	}
	make_room(host, builder);
	memmove(&builder->buckets[at + 1], &builder->buckets[at],
			(builder->count++ - at) * sizeof(Bucket));
	builder->buckets[at] = bucket;
	while (builder->count > HISTOGRAM_BUCKETS)
		coarsen(builder);
}

void
histogram_add(Host *host, HistogramBuilder *builder, double skill)
{
	skill += 0.0; /* minus zero becomes zero */
	add_bucket(host, builder, (Bucket){skill, skill, 1});
}

void
histogram_merge(Host *host, HistogramBuilder *builder, const HistogramBuilder *other)
{
	while (builder->dropped_bits < other->dropped_bits)
		coarsen(builder);
	for (int i = 0; i < other->count; i++)
		add_bucket(host, builder, other->buckets[i]);
}

void
histogram_finish(Bucket *buckets, int count)
{
	for (int i = 1; i < count; i++)
		buckets[i].count += buckets[i - 1].count;
}

const char *
histogram_fault(const Bucket *buckets, int count)
{
	Bucket previous = {.high = -INFINITY};

	for (int i = 0; i < count; previous = buckets[i++])
	{
		Bucket bucket = buckets[i];

		if (!isfinite(bucket.low) || !isfinite(bucket.high))
			return "Skills must be finite.";
		if (bucket.low > bucket.high || bucket.low <= previous.high)
			return "Buckets must be in order, and must not overlap.";
		if (!(bucket.count > previous.count) || bucket.count != floor(bucket.count))
			return "Running counts must be whole numbers that rise.";
		if (bucket.count > HISTOGRAM_MAX_SKILLS)
			return "A histogram holds at most 2^52 skills.";
		if (bucket.count == previous.count + 1 && bucket.low != bucket.high)
			return "A bucket of one skill must begin and end at it.";
	}
	return NULL;
}

/* The line from skill to rank has two knots for each bucket: its least and its greatest skill. */
typedef enum Axis
{
	SKILL,
	RANK
} Axis;

static double
knot(const Bucket *buckets, int index, Axis axis)
{
	const Bucket *bucket = &buckets[index / 2];

	if (axis == SKILL)
		return index % 2 ? bucket->high : bucket->low;
	if (index % 2)
		return bucket->count - 0.5;
	return (index > 0 ? bucket[-1].count : 0) + 0.5;
}

/* Follows the line from a value on one axis, which lies between its ends, to the other axis. */
static double
follow(const Bucket *buckets, int count, Axis from, double value)
{
	Axis to = from == SKILL ? RANK : SKILL;
	int next = 0;

	for (int end = 2 * count - 1; next < end;)
	{
		int middle = (next + end) / 2;

		if (knot(buckets, middle, from) < value)
			next = middle + 1;
		else
			end = middle;
	}

	if (knot(buckets, next, from) == value)
	{
		bool tied = from == SKILL && knot(buckets, next | 1, from) == value;

		return tied ? (knot(buckets, next, to) + knot(buckets, next | 1, to)) / 2
					: knot(buckets, next, to);
	}

	/* Differences between the largest doubles need the wider type. */
	long double x0 = knot(buckets, next - 1, from), x1 = knot(buckets, next, from);
	long double y0 = knot(buckets, next - 1, to), y1 = knot(buckets, next, to);

	return y0 + (y1 - y0) * ((value - x0) / (x1 - x0));
}

double
histogram_percentile(const Bucket *buckets, int count, double skill)
{
	if (skill < buckets[0].low)
		return 0;
	if (skill > buckets[count - 1].high)
		return 1;
	return follow(buckets, count, SKILL, skill) / buckets[count - 1].count;
}

double
histogram_quantile(const Bucket *buckets, int count, double percentile)
{
	double total = buckets[count - 1].count;

	return follow(buckets, count, RANK, fmin(fmax(percentile * total, 0.5), total - 0.5));
}
