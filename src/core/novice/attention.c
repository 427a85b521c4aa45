/*
 * attention.c
 *		Multi-head self-attention, within one layer or across several.
 *
 * For each head, softmax(Q K' / sqrt(d)) V (Vaswani et al., 2017, equation 1). The weights are
 * kept with a row for each key and a column for each query, padded to whole vectors. So the softmax
 * runs down the columns, with no sums across a vector however few the tokens are.
 */
#include "core/novice/layer.h"

#define LANES 8

/* What a token's row of the input holds, side by side. */
typedef enum Part
{
	QUERIES,
	KEYS,
	VALUES,
	PARTS
} Part;

/* One head's work on one input of the batch. */
typedef struct Head
{
	const Layer *layer;
	int count; /* of inputs */
	int input;
	int column; /* its first, within a part */
	int size;
	Matrix weights;
	float *scratch;
} Head;

static Head
head_at(const Layer *layer, const NetworkPass *pass, int input, int number)
{
	int heads = pass->network->shape.heads;
	int size = layer->output.columns / heads;
	int tokens = layer->output.rows;
	Matrix kept = activations_of(pass, layer->kept);
	Matrix weights = {matrix_row(kept, (input * heads + number) * tokens), tokens, tokens,
					  kept.stride};

	return (Head){layer, pass->count, input, number * size, size, weights, pass->scratch};
}

static Matrix
take_scratch(Head *head, int rows, int columns)
{
	Matrix taken = matrix(head->scratch, rows, columns);

	head->scratch += matrix_size(taken);
	return taken;
}

/* The head's share of one of the stacked layers, each of which holds the whole batch. */
static Matrix
share_of(const Head *head, Matrix whole, Part part, int level)
{
	int slices = head->layer->output.rows / head->layer->depth;
	float *row = matrix_row(whole, (level * head->count + head->input) * slices);

	return (Matrix){row + part * head->layer->output.columns + head->column, slices, head->size,
					whole.stride};
}

/* The head's tokens as one matrix: where they lie if there is one layer, or else a copy. */
static Matrix
gather(Head *head, Matrix whole, Part part)
{
	if (head->layer->depth == 1)
		return share_of(head, whole, part, 0);

	Matrix tokens = take_scratch(head, head->layer->output.rows, head->size);

	for (int level = 0; level < head->layer->depth; level++)
	{
		Matrix share = share_of(head, whole, part, level);

		for (int t = 0; t < share.rows; t++)
			memcpy(matrix_row(tokens, level * share.rows + t), matrix_row(share, t),
				   head->size * sizeof(float));
	}
	return tokens;
}

/* Writes the product of the weights, or of their transpose, and tokens to the head's share. */
static void
spread(const Head *head, Matrix weights, bool transposed, Matrix tokens, Matrix whole, Part part)
{
	for (int level = 0; level < head->layer->depth; level++)
	{
		Matrix share = share_of(head, whole, part, level);
		int first = level * share.rows;

		if (transposed)
			multiply_left_transposed(
				(Matrix){weights.at + first, weights.rows, share.rows, weights.stride}, tokens,
				OVERWRITE, share);
		else
			multiply(
				(Matrix){matrix_row(weights, first), share.rows, weights.columns, weights.stride},
				tokens, OVERWRITE, share);
	}
}

VECTORIZED static void
softmax_columns(Matrix scores, float scale)
{
	for (int first = 0; first < scores.stride; first += LANES)
	{
		float highest[LANES];
		float total[LANES] = {0};

		memcpy(highest, scores.at + first, sizeof(highest));
		for (int i = 1; i < scores.rows; i++)
		{
			const float *row = matrix_row(scores, i) + first;

#pragma omp simd
			for (int j = 0; j < LANES; j++)
				highest[j] = Max(highest[j], row[j]);
		}
		for (int i = 0; i < scores.rows; i++)
		{
			float *row = matrix_row(scores, i) + first;

#pragma omp simd
			for (int j = 0; j < LANES; j++)
			{
				row[j] = exp_of_negative((row[j] - highest[j]) * scale);
				total[j] += row[j];
			}
		}
		for (int i = 0; i < scores.rows; i++)
		{
			float *row = matrix_row(scores, i) + first;

#pragma omp simd
			for (int j = 0; j < LANES; j++)
				row[j] /= total[j];
		}
	}
}

/* Turns slopes in the weights into slopes in the scores. */
VECTORIZED static void
revert_softmax(Matrix weights, Matrix slopes, float scale)
{
	for (int first = 0; first < weights.stride; first += LANES)
	{
		float mean[LANES] = {0};

		for (int i = 0; i < weights.rows; i++)
		{
			const float *weight = matrix_row(weights, i) + first;
			const float *slope = matrix_row(slopes, i) + first;

#pragma omp simd
			for (int j = 0; j < LANES; j++)
				mean[j] += weight[j] * slope[j];
		}
		for (int i = 0; i < weights.rows; i++)
		{
			const float *weight = matrix_row(weights, i) + first;
			float *slope = matrix_row(slopes, i) + first;

#pragma omp simd
			for (int j = 0; j < LANES; j++)
				slope[j] = scale * weight[j] * (slope[j] - mean[j]);
		}
	}
}

static void
head_forward(Head *head, NetworkPass *pass)
{
	Matrix input = activations_of(pass, head->layer->input);
	Matrix queries = gather(head, input, QUERIES);
	Matrix keys = gather(head, input, KEYS);
	Matrix values = gather(head, input, VALUES);

	multiply_right_transposed(keys, queries, OVERWRITE, head->weights, head->scratch);
	softmax_columns(head->weights, 1 / sqrtf(head->size));
	spread(head, head->weights, true, values, activations_of(pass, head->layer->output), 0);
}

/* Nothing else reads the input, so its slopes can be overwritten. */
static void
head_backward(Head *head, NetworkPass *pass)
{
	Matrix input = activations_of(pass, head->layer->input);
	Matrix input_slopes = slopes_of(pass, head->layer->input);
	Matrix queries = gather(head, input, QUERIES);
	Matrix keys = gather(head, input, KEYS);
	Matrix values = gather(head, input, VALUES);
	Matrix output_slopes = gather(head, slopes_of(pass, head->layer->output), 0);
	Matrix slopes = head->weights;

	slopes.at = pass->slopes + (head->weights.at - pass->activations);
	spread(head, head->weights, false, output_slopes, input_slopes, VALUES);
	multiply_right_transposed(values, output_slopes, OVERWRITE, slopes, head->scratch);
	revert_softmax(head->weights, slopes, 1 / sqrtf(head->size));
	spread(head, slopes, false, queries, input_slopes, KEYS);
	spread(head, slopes, true, keys, input_slopes, QUERIES);
}

static void
for_each_head(const Layer *layer, NetworkPass *pass, void (*step)(Head *, NetworkPass *))
{
	for (int input = 0; input < pass->count; input++)
		for (int number = 0; number < pass->network->shape.heads; number++)
		{
			Head head = head_at(layer, pass, input, number);

			step(&head, pass);
		}
}

static void
attention_forward(const Layer *layer, NetworkPass *pass)
{
	for_each_head(layer, pass, head_forward);
}

static void
attention_backward(const Layer *layer, NetworkPass *pass)
{
	for_each_head(layer, pass, head_backward);
}

static const LayerType attention_type = {NULL, attention_forward, attention_backward};

/* Returns the heads side by side, before their output projection. */
Value
add_attention(Network *network, Value stacked, int depth)
{
	int tokens = stacked.rows;
	Layer layer = {&attention_type, .depth = depth};

	layer.input = add_linear(network, stacked, PARTS * stacked.columns, NO_VALUE);
	layer.output = new_value(network, tokens, stacked.columns);
	layer.kept = new_value(network, network->shape.heads * tokens, TYPEALIGN(LANES, tokens));

	/* Scratch for four gathered matrices and one transposed. */
	return new_layer(network, layer, 0, (size_t) 5 * tokens * stacked.columns)->output;
}

int
network_attention(const NetworkPass *pass, AttentionMap *maps)
{
	const Network *network = pass->network;
	int count = 0;

	for (int i = 0; i < network->layer_count; i++)
	{
		const Layer *layer = &network->layers[i];

		if (layer->type != &attention_type)
			continue;
		maps[count] =
			(AttentionMap){count == network->shape.layers, layer->output.rows, network->shape.heads,
						   layer->kept.columns, activations_of(pass, layer->kept).at};
		count++;
	}
	return count;
}
