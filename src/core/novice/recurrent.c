/*
 * recurrent.c
 *		A gated recurrent unit (Cho et al., 2014), for the paper's recurrent baseline.
 *
 * With x the slice after a linear layer, and u = h U + b from the state h before it, each in three
 * parts: reset = sigmoid(x1 + u1), update = sigmoid(x2 + u2), novel = tanh(x3 + reset u3), and the
 * new state is novel + update (h - novel). Weights: U, then b. Each step keeps u and its gates.
 */
#include "core/novice/layer.h"

#define GATES 3

/* One slice's rows, for every input of the batch. */
static Matrix
at_slice(Matrix whole, const NetworkPass *pass, int slice, int columns)
{
	return (Matrix){matrix_row(whole, slice), pass->count, columns,
					whole.stride * pass->network->shape.slices};
}

static Matrix
state_map(const Layer *layer, float *weights)
{
	return matrix(weights + layer->first_weight, layer->output.columns, layer->input.columns);
}

static float
sigmoid(float x)
{
	float small = exp_of_negative(-fabsf(x));

	return (x > 0 ? 1 : small) / (1 + small);
}

static void
gru_randomize(const Layer *layer, Network *network, pg_prng_state *random)
{
	Matrix map = state_map(layer, network->weights);

	fill_uniform(map.at, matrix_size(map), 1 / sqrt(map.rows), random);
}

static void
step_forward(const Layer *layer, NetworkPass *pass, int row, bool first)
{
	int width = layer->output.columns;
	const float *x = matrix_row(activations_of(pass, layer->input), row);
	float *u = matrix_row(activations_of(pass, layer->kept), row);
	float *gates = u + GATES * width;
	float *state = matrix_row(activations_of(pass, layer->output), row);

	for (int j = 0; j < width; j++)
	{
		float reset = gates[j] = sigmoid(x[j] + u[j]);
		float update = gates[width + j] = sigmoid(x[width + j] + u[width + j]);
		float novel = gates[2 * width + j] =
			2 * sigmoid(2 * (x[2 * width + j] + reset * u[2 * width + j])) - 1;

		state[j] = novel + update * ((first ? 0 : state[j - width]) - novel);
	}
}

static void
gru_forward(const Layer *layer, NetworkPass *pass)
{
	Matrix map = state_map(layer, pass->network->weights);
	Matrix kept = activations_of(pass, layer->kept);
	int slices = layer->output.rows;

	for (int row = 0; row < kept.rows; row++)
		memcpy(matrix_row(kept, row), matrix_row(map, map.rows), map.columns * sizeof(float));
	for (int t = 0; t < slices; t++)
	{
		if (t > 0)
			multiply(at_slice(activations_of(pass, layer->output), pass, t - 1, map.rows), map,
					 ACCUMULATE, at_slice(kept, pass, t, map.columns));
		for (int i = 0; i < pass->count; i++)
			step_forward(layer, pass, i * slices + t, t == 0);
	}
}

static void
step_backward(const Layer *layer, NetworkPass *pass, int row, bool first)
{
	int width = layer->output.columns;
	const float *u = matrix_row(activations_of(pass, layer->kept), row);
	const float *gates = u + GATES * width;
	const float *state = matrix_row(activations_of(pass, layer->output), row);
	float *dx = matrix_row(slopes_of(pass, layer->input), row);
	float *du = matrix_row(slopes_of(pass, layer->kept), row);
	float *dstate = matrix_row(slopes_of(pass, layer->output), row);

	for (int j = 0; j < width; j++)
	{
		float reset = gates[j];
		float update = gates[width + j];
		float novel = gates[2 * width + j];
		float before = first ? 0 : state[j - width];
		float dnovel = dstate[j] * (1 - update) * (1 - novel * novel);

		dx[j] = du[j] = dnovel * u[2 * width + j] * reset * (1 - reset);
		dx[width + j] = du[width + j] = dstate[j] * (before - novel) * update * (1 - update);
		dx[2 * width + j] = dnovel;
		du[2 * width + j] = dnovel * reset;
		if (!first)
			dstate[j - width] += dstate[j] * update;
	}
}

static void
gru_backward(const Layer *layer, NetworkPass *pass)
{
	Matrix gradient = state_map(layer, pass->gradient);
	Matrix transposed = transpose(state_map(layer, pass->network->weights), pass->scratch);
	int width = layer->output.columns;
	int slices = layer->output.rows;

	for (int t = slices - 1; t >= 0; t--)
	{
		Matrix du = at_slice(slopes_of(pass, layer->kept), pass, t, GATES * width);

		for (int i = 0; i < pass->count; i++)
			step_backward(layer, pass, i * slices + t, t == 0);
		add_column_sums(du, matrix_row(gradient, width));
		if (t == 0)
			break;
		multiply_left_transposed(at_slice(activations_of(pass, layer->output), pass, t - 1, width),
								 du, ACCUMULATE, gradient);
		multiply(du, transposed, ACCUMULATE,
				 at_slice(slopes_of(pass, layer->output), pass, t - 1, width));
	}
}

Value
add_gru(Network *network, Value input)
{
	static const LayerType type = {gru_randomize, gru_forward, gru_backward};
	int width = input.columns;
	Layer layer = {&type, add_linear(network, input, GATES * width, NO_VALUE)};
	size_t size = (size_t) width * GATES * width;

	layer.output = new_value(network, input.rows, width);
	layer.kept = new_value(network, input.rows, 2 * GATES * width);
	return new_layer(network, layer, size + GATES * width, size)->output;
}
