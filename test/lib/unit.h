/*
 * unit.h
 *		What every C unit test includes first. A program runs one cmocka group.
 */
#ifndef MATCHMAKE_UNIT_H
#define MATCHMAKE_UNIT_H

#include "test_host.h"

#include <math.h>
#include <setjmp.h>

#include <cmocka.h>

#include "common/pg_prng.h"

/* cmocka's own comparison is in single precision. This one fails on NaN too. */
#define assert_near(actual, expected, tolerance)                                                   \
	do                                                                                             \
	{                                                                                              \
		double actual_ = (actual);                                                                 \
		double expected_ = (expected);                                                             \
                                                                                                   \
		if (!(fabs(actual_ - expected_) <= (tolerance)))                                           \
			fail_msg("%s is %.17g, not %.17g", #actual, actual_, expected_);                       \
	} while (0)

#endif
