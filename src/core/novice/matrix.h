/*
 * matrix.h
 *		Row-major matrices of floats: products on serial BLIS, and the loops around them.
 */
#ifndef MATCHMAKE_MATRIX_H
#define MATCHMAKE_MATRIX_H

#include "c.h"

#include <math.h>

/*
 * Compiles a function for each of these instruction sets; the loader picks one. Clang 14 gives such
 * a function no symbol that another file could call.
 */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define VECTORIZED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORIZED
#endif

typedef struct Matrix
{
	float *at;
	int rows;
	int columns;
	int stride; /* from one row to the next */
} Matrix;

static inline Matrix
matrix(float *at, int rows, int columns)
{
	return (Matrix){at, rows, columns, columns};
}

static inline float *
matrix_row(Matrix m, int row)
{
	return m.at + (size_t) row * m.stride;
}

typedef enum Product
{
	OVERWRITE,
	ACCUMULATE
} Product;

/* The products a b, a' b and a b'. The last needs scratch as large as b. */
extern void multiply(Matrix a, Matrix b, Product how, Matrix product);
extern void multiply_left_transposed(Matrix a, Matrix b, Product how, Matrix product);
extern void multiply_right_transposed(Matrix a, Matrix b, Product how, Matrix product,
									  float *scratch);

/* Writes the transpose to scratch, and returns it. */
extern Matrix transpose(Matrix m, float *scratch);

extern void add_column_sums(Matrix m, float *sums);

/* These are inlined into their VECTORIZED callers. */

static pg_attribute_always_inline void
add_scaled(float *to, float scale, const float *from, size_t count)
{
#pragma omp simd
	for (size_t i = 0; i < count; i++)
		to[i] += scale * from[i];
}

static pg_attribute_always_inline float
dot(const float *a, const float *b, size_t count)
{
	float sum = 0;

#pragma omp simd reduction(+ : sum)
	for (size_t i = 0; i < count; i++)
		sum += a[i] * b[i];
	return sum;
}

/*
 * e^x for x <= 0, as 2^n e^r with a Taylor series for e^r: libm's would keep a loop from being
 * vectorized. It stops falling at e^-40, so that no product becomes denormal.
 */
static pg_attribute_always_inline float
exp_of_negative(float x)
{
	const float rounder = 0x1.8p23F; /* adding it leaves the nearest integer in the low bits */
	union
	{
		float real;
		uint32 bits;
	} power = {x};

	/* The bits of negative floats rise with their magnitude; these are those of -40. */
	power.bits = Min(power.bits | 0x80000000, 0xC2200000);
	x = power.real;
	power.real = x * (float) M_LOG2E + rounder;

	float n = power.real - rounder;
	float r = x - n * 0.693359375F + n * 2.12194440e-4F; /* ln 2, in two parts */
	float tail = 1 / 6.F + r * (1 / 24.F + r * (1 / 120.F + r * (1 / 720.F)));

	power.bits = (power.bits + 127) << 23;
	return power.real * (1 + r * (1 + r * (0.5F + r * tail)));
}

#endif
