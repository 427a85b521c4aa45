/*
 * histogram.c
 *		Merging histograms in any way gives what one pass gives.
 */
#include "unit.h"

#include "core/histogram.h"

#define PARTS 5

static void
merging_equals_one_pass(void **state)
{
	pg_prng_state random;

	pg_prng_seed(&random, 1);
	for (int trial = 0; trial < 20; trial++)
	{
		HistogramBuilder whole = {0}, merged = {0}, parts[PARTS] = {0};
		double scale = pow(10, trial - 10), offset = trial % 3 * 1000 * scale;

		for (int i = 0; i < 1 + 40 * trial * trial; i++)
		{
			double u = pg_prng_double(&random), skill = offset + scale * log(u / (1 - u));

			histogram_add(test_host, &whole, skill);
			histogram_add(test_host, &parts[(int) (PARTS * pow(pg_prng_double(&random), 6))],
						  skill);
		}
		for (int i = 0; i < PARTS; i++)
			histogram_merge(test_host, &merged, &parts[(i + trial) % PARTS]);

		assert_int_equal(merged.count, whole.count);
		assert_in_range(whole.count, 1, HISTOGRAM_BUCKETS);
		assert_memory_equal(merged.buckets, whole.buckets, whole.count * sizeof(Bucket));
		histogram_finish(whole.buckets, whole.count);
		assert_null(histogram_fault(whole.buckets, whole.count));
		test_host_reset();
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(merging_equals_one_pass)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
