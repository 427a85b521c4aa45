/*
 * embedding.c
 *		Feature, line-up and position embeddings, and their projection to the network's width.
 *
 * A slice has a slot for each feature and three for the line-up. As published, each slot looks up
 * a row of a table, and the rows side by side are multiplied by one wide matrix. Here each row is
 * multiplied by its slot's part of that matrix beforehand, so a slice is just a sum of such
 * "folded" rows. The result and the gradient are the same, for a twentieth of the arithmetic.
 *
 * Weights: the table (each feature's bins, then the characters), the projection, its bias.
 * Folded: the rows of each slot in turn, then each position's encoding.
 */
#include "core/novice/layer.h"

/* One slot's share of the weights, or of their gradient, and of the folded rows. */
typedef struct Slot
{
	Matrix table;
	Matrix projection;
	Matrix folded;
} Slot;

static int
slot_count(const NetworkShape *shape)
{
	return shape->features + (shape->characters > 0 ? LINEUP_SLOTS : 0);
}

static size_t
table_size(const NetworkShape *shape)
{
	return (size_t) (shape->features * shape->bins + shape->characters) * shape->embedding;
}

static size_t
bias_offset(const NetworkShape *shape)
{
	return table_size(shape) + (size_t) slot_count(shape) * shape->embedding * shape->width;
}

static int
first_lineup_row(const NetworkShape *shape)
{
	return shape->features * shape->bins;
}

static int
first_position_row(const NetworkShape *shape)
{
	return first_lineup_row(shape) + LINEUP_SLOTS * shape->characters;
}

size_t
folded_size(const NetworkShape *shape)
{
	return (size_t) (first_position_row(shape) + shape->slices) * shape->width;
}

static Slot
slot_at(const NetworkShape *shape, int slot, float *weights, float *folded)
{
	int feature = Min(slot, shape->features);
	int rows = slot < shape->features ? shape->bins : shape->characters;
	size_t table_row = (size_t) feature * shape->bins;
	size_t folded_row = table_row + (size_t) (slot - feature) * shape->characters;

	return (Slot){
		matrix(weights + table_row * shape->embedding, rows, shape->embedding),
		matrix(weights + table_size(shape) + (size_t) slot * shape->embedding * shape->width,
			   shape->embedding, shape->width),
		matrix(folded + folded_row * shape->width, rows, shape->width)};
}

/* The embedding is always the first layer, so its weights are the network's first. */
void
fold_embedding(Network *network)
{
	const NetworkShape *shape = &network->shape;
	const float *bias = network->weights + bias_offset(shape);
	float *position = network->folded + (size_t) first_position_row(shape) * shape->width;

	for (int i = 0; i < slot_count(shape); i++)
	{
		Slot slot = slot_at(shape, i, network->weights, network->folded);

		multiply(slot.table, slot.projection, OVERWRITE, slot.folded);
	}

	/* Sinusoidal positions (Vaswani et al., 2017, section 3.5), with the bias added in. */
	for (int j = 0; j < shape->width; j++)
	{
		double frequency = pow(10000, -(double) (j - j % 2) / shape->width);

		for (int t = 0; t < shape->slices; t++)
			position[t * shape->width + j] =
				bias[j] + (float) (j % 2 == 0 ? sin(t * frequency) : cos(t * frequency));
	}
}

static void
embedding_randomize(const Layer *layer, Network *network, pg_prng_state *random)
{
	const NetworkShape *shape = &network->shape;

	fill_uniform(network->weights, table_size(shape), 1, random);
	fill_uniform(network->weights + table_size(shape), bias_offset(shape) - table_size(shape),
				 sqrt(3.0 / (slot_count(shape) * shape->embedding)), random);
}

VECTORIZED static void
embedding_forward(const Layer *layer, NetworkPass *pass)
{
	const NetworkShape *shape = &pass->network->shape;
	int width = shape->width;
	Matrix folded = matrix(pass->network->folded, 0, width);
	Matrix output = activations_of(pass, layer->output);
	float *lineup = pass->scratch;

	for (int i = 0; i < pass->count; i++)
	{
		const NetworkInput *input = &pass->inputs[i];
		Matrix slices = matrix(matrix_row(output, i * shape->slices), shape->slices, width);

		memset(lineup, 0, width * sizeof(float));
		for (int c = 0; c < LINEUP_SLOTS * shape->characters; c++)
			if (input->lineup[c] != 0)
				add_scaled(lineup, input->lineup[c],
						   matrix_row(folded, first_lineup_row(shape) + c), width);
		memcpy(slices.at, matrix_row(folded, first_position_row(shape)),
			   matrix_size(slices) * sizeof(float));
		for (int t = 0; t < shape->slices; t++)
			add_scaled(matrix_row(slices, t), 1, lineup, width);
		for (int f = 0; f < shape->features; f++)
			for (int t = 0; t < shape->slices; t++)
				add_scaled(
					matrix_row(slices, t), 1,
					matrix_row(folded, f * shape->bins + input->bins[t * shape->features + f]),
					width);
	}
}

/* From the gradient in the folded rows to that in the table and the projection. */
static void
unfold_gradient(NetworkPass *pass)
{
	const Network *network = pass->network;

	for (int i = 0; i < slot_count(&network->shape); i++)
	{
		Slot slot = slot_at(&network->shape, i, network->weights, network->folded);
		Slot gradient = slot_at(&network->shape, i, pass->gradient, pass->folded_gradient);

		multiply_left_transposed(slot.table, gradient.folded, ACCUMULATE, gradient.projection);
		multiply_right_transposed(gradient.folded, slot.projection, ACCUMULATE, gradient.table,
								  pass->scratch);
	}
}

VECTORIZED static void
embedding_backward(const Layer *layer, NetworkPass *pass)
{
	const NetworkShape *shape = &pass->network->shape;
	int width = shape->width;
	Matrix folded = matrix(pass->folded_gradient, first_position_row(shape), width);
	Matrix slopes = slopes_of(pass, layer->output);
	float *total = pass->scratch;

	memset(folded.at, 0, matrix_size(folded) * sizeof(float));
	for (int i = 0; i < pass->count; i++)
	{
		const NetworkInput *input = &pass->inputs[i];
		Matrix slices = matrix(matrix_row(slopes, i * shape->slices), shape->slices, width);

		for (int f = 0; f < shape->features; f++)
			for (int t = 0; t < shape->slices; t++)
				add_scaled(
					matrix_row(folded, f * shape->bins + input->bins[t * shape->features + f]), 1,
					matrix_row(slices, t), width);
		memset(total, 0, width * sizeof(float));
		add_column_sums(slices, total);
		add_scaled(pass->gradient + bias_offset(shape), 1, total, width);
		for (int c = 0; c < LINEUP_SLOTS * shape->characters; c++)
			if (input->lineup[c] != 0)
				add_scaled(matrix_row(folded, first_lineup_row(shape) + c), input->lineup[c], total,
						   width);
	}
	unfold_gradient(pass);
}

Value
add_embedding(Network *network)
{
	static const LayerType type = {embedding_randomize, embedding_forward, embedding_backward};
	const NetworkShape *shape = &network->shape;
	Layer layer = {&type, .output = new_value(network, shape->slices, shape->width)};

	new_layer(network, layer, bias_offset(shape) + shape->width,
			  (size_t) shape->embedding * shape->width);
	return layer.output;
}
