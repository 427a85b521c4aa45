/*
 * matrix.c
 *		Row-major matrices of floats: products on serial BLIS, and the loops around them.
 *
 * At these sizes BLIS multiplies half again as fast when neither operand is transposed, so an
 * operand is transposed beforehand wherever enough rows share the cost.
 */
#include "core/novice/matrix.h"

#include <cblas.h>

#define TILE 4

typedef float Quad __attribute__((vector_size(TILE * sizeof(float)), aligned(sizeof(float))));

static void
gemm(enum CBLAS_TRANSPOSE left, Matrix a, Matrix b, Product how, Matrix product)
{
	cblas_sgemm(CblasRowMajor, left, CblasNoTrans, product.rows, product.columns, b.rows, 1, a.at,
				a.stride, b.at, b.stride, how == ACCUMULATE ? 1 : 0, product.at, product.stride);
}

void
multiply(Matrix a, Matrix b, Product how, Matrix product)
{
	gemm(CblasNoTrans, a, b, how, product);
}

void
multiply_left_transposed(Matrix a, Matrix b, Product how, Matrix product)
{
	gemm(CblasTrans, a, b, how, product);
}

void
multiply_right_transposed(Matrix a, Matrix b, Product how, Matrix product, float *scratch)
{
	multiply(a, transpose(b, scratch), how, product);
}

static inline void
transpose_tile(const float *from, size_t from_stride, float *to, size_t to_stride)
{
	Quad a = *(const Quad *) from;
	Quad b = *(const Quad *) (from + from_stride);
	Quad c = *(const Quad *) (from + 2 * from_stride);
	Quad d = *(const Quad *) (from + 3 * from_stride);

	*(Quad *) to = (Quad){a[0], b[0], c[0], d[0]};
	*(Quad *) (to + to_stride) = (Quad){a[1], b[1], c[1], d[1]};
	*(Quad *) (to + 2 * to_stride) = (Quad){a[2], b[2], c[2], d[2]};
	*(Quad *) (to + 3 * to_stride) = (Quad){a[3], b[3], c[3], d[3]};
}

Matrix
transpose(Matrix m, float *scratch)
{
	const int band = 4 * TILE; /* rows that fill a cache line of the transpose */
	Matrix result = matrix(scratch, m.columns, m.rows);
	int rows = m.rows - m.rows % TILE;
	int columns = m.columns - m.columns % TILE;

	for (int first = 0; first < rows; first += band)
		for (int j = 0; j < columns; j += TILE)
			for (int i = first; i < Min(first + band, rows); i += TILE)
				transpose_tile(matrix_row(m, i) + j, m.stride, matrix_row(result, j) + i, m.rows);
	for (int i = 0; i < m.rows; i++)
		for (int j = i < rows ? columns : 0; j < m.columns; j++)
			matrix_row(result, j)[i] = matrix_row(m, i)[j];
	return result;
}

VECTORIZED void
add_column_sums(Matrix m, float *sums)
{
	for (int i = 0; i < m.rows; i++)
		add_scaled(sums, 1, matrix_row(m, i), m.columns);
}
