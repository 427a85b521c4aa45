/*
 * dense.c
 *		Layers that treat each row alike: linear maps, layer normalization, and the reduction of
 *		omnidirectional attention across layers.
 */
#include "core/novice/layer.h"

#define NORM_EPSILON 1e-5F

/*
 * Linear: output = input W + b + residual, perhaps rectified. Weights: W, then b.
 */

static Matrix
linear_map(const Layer *layer, float *weights)
{
	return matrix(weights + layer->first_weight, layer->input.columns, layer->output.columns);
}

static float *
after(Matrix m)
{
	return m.at + matrix_size(m);
}

/* A rectifier halves the variance, so its layer starts wider (He et al., 2015). */
static void
linear_randomize(const Layer *layer, Network *network, pg_prng_state *random)
{
	Matrix map = linear_map(layer, network->weights);

	fill_uniform(map.at, matrix_size(map), sqrt((layer->rectified ? 6.0 : 1.0) / map.rows), random);
}

VECTORIZED static void
apply_map(const Layer *layer, NetworkPass *pass, Matrix input, const float *bias)
{
	Matrix output = activations_of(pass, layer->output);
	size_t size = matrix_size(output);

	for (int i = 0; i < output.rows; i++)
		memcpy(matrix_row(output, i), bias, output.columns * sizeof(float));
	if (layer->residual.rows > 0)
		add_scaled(output.at, 1, activations_of(pass, layer->residual).at, size);
	multiply(input, linear_map(layer, pass->network->weights), ACCUMULATE, output);
	if (!layer->rectified)
		return;
#pragma omp simd
	for (size_t i = 0; i < size; i++)
		output.at[i] = output.at[i] > 0 ? output.at[i] : 0;
}

/* All of the backward step but the bias's part. */
VECTORIZED static void
revert_map(const Layer *layer, NetworkPass *pass, Value input)
{
	const float *output = activations_of(pass, layer->output).at;
	Matrix slopes = slopes_of(pass, layer->output);
	size_t size = matrix_size(slopes);

	if (layer->rectified)
	{
#pragma omp simd
		for (size_t i = 0; i < size; i++)
		{
			float slope = slopes.at[i];

			slopes.at[i] = output[i] > 0 ? slope : 0;
		}
	}
	if (layer->residual.rows > 0)
		add_scaled(slopes_of(pass, layer->residual).at, 1, slopes.at, size);
	multiply_left_transposed(activations_of(pass, input), slopes, ACCUMULATE,
							 linear_map(layer, pass->gradient));
	multiply_right_transposed(slopes, linear_map(layer, pass->network->weights), ACCUMULATE,
							  slopes_of(pass, input), pass->scratch);
}

static void
linear_forward(const Layer *layer, NetworkPass *pass)
{
	apply_map(layer, pass, activations_of(pass, layer->input),
			  after(linear_map(layer, pass->network->weights)));
}

static void
linear_backward(const Layer *layer, NetworkPass *pass)
{
	revert_map(layer, pass, layer->input);
	add_column_sums(slopes_of(pass, layer->output), after(linear_map(layer, pass->gradient)));
}

Value
add_linear(Network *network, Value input, int outputs, Value residual)
{
	static const LayerType type = {linear_randomize, linear_forward, linear_backward};
	Layer layer = {&type, input, residual, new_value(network, input.rows, outputs)};
	size_t size = (size_t) input.columns * outputs;

	return new_layer(network, layer, size + outputs, size)->output;
}

Value
add_rectified(Network *network, Value input, int outputs, Value residual)
{
	Value output = add_linear(network, input, outputs, residual);

	network->layers[network->layer_count - 1].rectified = true;
	return output;
}

/*
 * Layer normalization (Ba et al., 2016). Weights: the gains, then the biases. Each row's mean and
 * the inverse of its deviation are kept.
 */

static void
norm_randomize(const Layer *layer, Network *network, pg_prng_state *random)
{
	for (int j = 0; j < layer->output.columns; j++)
		network->weights[layer->first_weight + j] = 1;
}

VECTORIZED static void
norm_forward(const Layer *layer, NetworkPass *pass)
{
	Matrix input = activations_of(pass, layer->input);
	Matrix output = activations_of(pass, layer->output);
	Matrix kept = activations_of(pass, layer->kept);
	int width = input.columns;
	const float *gain = pass->network->weights + layer->first_weight;
	const float *bias = gain + width;

	for (int i = 0; i < input.rows; i++)
	{
		const float *x = matrix_row(input, i);
		float *y = matrix_row(output, i);
		float mean = 0;
		float squares = 0;

#pragma omp simd reduction(+ : mean)
		for (int j = 0; j < width; j++)
			mean += x[j];
		mean /= width;
#pragma omp simd reduction(+ : squares)
		for (int j = 0; j < width; j++)
			squares += (x[j] - mean) * (x[j] - mean);

		float scale = 1 / sqrtf(squares / width + NORM_EPSILON);

#pragma omp simd
		for (int j = 0; j < width; j++)
			y[j] = (x[j] - mean) * scale * gain[j] + bias[j];
		matrix_row(kept, i)[0] = mean;
		matrix_row(kept, i)[1] = scale;
	}
}

VECTORIZED static void
norm_backward(const Layer *layer, NetworkPass *pass)
{
	Matrix input = activations_of(pass, layer->input);
	Matrix kept = activations_of(pass, layer->kept);
	Matrix output_slopes = slopes_of(pass, layer->output);
	int width = input.columns;
	const float *gain = pass->network->weights + layer->first_weight;
	float *gain_gradient = pass->gradient + layer->first_weight;

	add_column_sums(output_slopes, gain_gradient + width);
	for (int i = 0; i < input.rows; i++)
	{
		const float *x = matrix_row(input, i);
		const float *dy = matrix_row(output_slopes, i);
		float *dx = matrix_row(slopes_of(pass, layer->input), i);
		float mean = matrix_row(kept, i)[0];
		float scale = matrix_row(kept, i)[1];
		float shift = dot(dy, gain, width) / width;
		float stretch = 0;

#pragma omp simd reduction(+ : stretch)
		for (int j = 0; j < width; j++)
		{
			float along = dy[j] * (x[j] - mean) * scale;

			gain_gradient[j] += along;
			stretch += along * gain[j];
		}
		stretch *= scale / width;
#pragma omp simd
		for (int j = 0; j < width; j++)
			dx[j] += scale * (dy[j] * gain[j] - shift - (x[j] - mean) * stretch);
	}
}

Value
add_norm(Network *network, Value input, Value output)
{
	static const LayerType type = {norm_randomize, norm_forward, norm_backward};
	Layer layer = {&type, input, NO_VALUE, output, new_value(network, input.rows, 2)};

	return new_layer(network, layer, 2 * input.columns, 0)->output;
}

/*
 * Reduction: the output projection of omnidirectional attention, then a linear map across layers.
 *
 * With H_l the attended values of layer l, that is sum of m_l (H_l W + b) + c. Mixing first, as
 * (sum of m_l H_l) W + (sum of m_l) b + c, projects one layer in place of all. Weights: W, b, m, c.
 */

typedef struct Reduction
{
	float *bias;
	float *mix;
	float *offset;
	float total_mix;
} Reduction;

static Reduction
reduction_at(const Layer *layer, float *weights)
{
	Reduction reduction = {after(linear_map(layer, weights))};

	reduction.mix = reduction.bias + layer->output.columns;
	reduction.offset = reduction.mix + layer->depth;
	for (int l = 0; l < layer->depth; l++)
		reduction.total_mix += reduction.mix[l];
	return reduction;
}

static void
reduction_randomize(const Layer *layer, Network *network, pg_prng_state *random)
{
	linear_randomize(layer, network, random);
	fill_uniform(reduction_at(layer, network->weights).mix, layer->depth, 1 / sqrt(layer->depth),
				 random);
}

VECTORIZED static void
reduction_forward(const Layer *layer, NetworkPass *pass)
{
	Reduction reduction = reduction_at(layer, pass->network->weights);
	Matrix mixed = activations_of(pass, layer->kept);
	size_t size = matrix_size(mixed);

	memset(mixed.at, 0, size * sizeof(float));
	for (int l = 0; l < layer->depth; l++)
		add_scaled(mixed.at, reduction.mix[l], activations_of(pass, layer->input).at + l * size,
				   size);
	for (int j = 0; j < mixed.columns; j++)
		pass->scratch[j] = reduction.total_mix * reduction.bias[j] + *reduction.offset;
	apply_map(layer, pass, mixed, pass->scratch);
}

VECTORIZED static void
reduction_backward(const Layer *layer, NetworkPass *pass)
{
	Reduction reduction = reduction_at(layer, pass->network->weights);
	Reduction gradient = reduction_at(layer, pass->gradient);
	Matrix mixed_slopes = slopes_of(pass, layer->kept);
	size_t size = matrix_size(mixed_slopes);
	int width = mixed_slopes.columns;
	float *sums = pass->scratch;

	revert_map(layer, pass, layer->kept);
	memset(sums, 0, width * sizeof(float));
	add_column_sums(slopes_of(pass, layer->output), sums);
	add_scaled(gradient.bias, reduction.total_mix, sums, width);
	for (int j = 0; j < width; j++)
		*gradient.offset += sums[j];
	for (int l = 0; l < layer->depth; l++)
	{
		const float *attended = activations_of(pass, layer->input).at + l * size;

		gradient.mix[l] += dot(mixed_slopes.at, attended, size) + dot(sums, reduction.bias, width);
		add_scaled(slopes_of(pass, layer->input).at + l * size, reduction.mix[l], mixed_slopes.at,
				   size);
	}
}

Value
add_reduction(Network *network, Value stacked, int depth, Value residual)
{
	static const LayerType type = {reduction_randomize, reduction_forward, reduction_backward};
	int width = stacked.columns;
	Layer layer = {&type, stacked, residual, .depth = depth};
	size_t size = (size_t) width * width;

	layer.output = new_value(network, residual.rows, width);
	layer.kept = new_value(network, residual.rows, width);
	return new_layer(network, layer, size + width + depth + 1, size)->output;
}
