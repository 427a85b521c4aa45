/*
 * architecture.c
 *		MMR-Net and the paper's baselines, as lists of layers.
 *
 * All embed the snapshots, encode the sequence in their own way, and end in the same head.
 */
#include "core/novice/layer.h"

static Value
flattened(Value value)
{
	return (Value){value.offset, 1, value.rows * value.columns};
}

/* A post-norm transformer layer (Vaswani et al., 2017), with its result left in output. */
static Value
add_transformer_layer(Network *network, Value input, Value output)
{
	const NetworkShape *shape = &network->shape;
	Value attended = add_linear(network, add_attention(network, input, 1), shape->width, input);
	Value normed = add_norm(network, attended, new_value(network, shape->slices, shape->width));
	Value hidden = add_rectified(network, normed, shape->feed_forward, NO_VALUE);

	return add_norm(network, add_linear(network, hidden, shape->width, normed), output);
}

/* Equations 2 and 3: one more attention block sees every slice of every layer but the last. */
static Value
add_transformer(Network *network, Value input, bool omnidirectional)
{
	const NetworkShape *shape = &network->shape;
	Value stacked = new_value(network, shape->layers * shape->slices, shape->width);
	int depth = shape->layers - 1;

	for (int i = 0; i < shape->layers; i++)
	{
		size_t offset = stacked.offset + (size_t) i * shape->slices * shape->width;

		input = add_transformer_layer(network, input, (Value){offset, shape->slices, shape->width});
	}
	if (!omnidirectional || depth == 0)
		return input;
	stacked.rows = depth * shape->slices;
	return add_reduction(network, add_attention(network, stacked, depth), depth, input);
}

static Value
add_encoder(Network *network, Value sequence)
{
	const NetworkShape *shape = &network->shape;

	switch (shape->architecture)
	{
		case ARCHITECTURE_MLP:
			return add_rectified(network, flattened(sequence), shape->feed_forward, NO_VALUE);
		case ARCHITECTURE_GRU:
			for (int i = 0; i < shape->layers; i++)
				sequence = add_gru(network, sequence);
			return sequence;
		default:
			return add_transformer(network, sequence,
								   shape->architecture != ARCHITECTURE_TRANSFORMER);
	}
}

/* A layer that starts at zero, so that an untrained network adds nothing to what it corrects. */
static Value
add_silent_output(Network *network, Value input, Value residual)
{
	Value output = add_linear(network, input, 1, residual);

	network->layers[network->layer_count - 1].starts_at_zero = true;
	return output;
}

/* The context joins the first hidden layer, and has a linear path to the output besides. */
static void
add_head(Network *network, Value encoded)
{
	int width = network->shape.width;
	bool has_context = network->shape.context > 0;
	Value context = has_context ? add_linear(network, network->context, width, NO_VALUE) : NO_VALUE;
	Value hidden = add_rectified(network, flattened(encoded), width, context);

	hidden = add_rectified(network, hidden, width, NO_VALUE);
	if (has_context)
		add_silent_output(network, hidden, add_silent_output(network, network->context, NO_VALUE));
	else
		add_linear(network, hidden, 1, NO_VALUE);
}

void
build_architecture(Network *network)
{
	NetworkShape *shape = &network->shape;

	if (shape->context > 0)
		network->context = new_value(network, 1, shape->context);
	if (shape->architecture != ARCHITECTURE_LINEAR)
		add_head(network, add_encoder(network, add_embedding(network)));
	else if (shape->context > 0)
		add_silent_output(network, network->context, NO_VALUE);
	else
	{
		/* Regression on one-hot features: a weight for each bin, times one for each slice. */
		shape->embedding = shape->width = 1;
		add_linear(network, flattened(add_embedding(network)), 1, NO_VALUE);
	}
}
