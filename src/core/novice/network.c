/*
 * network.c
 *		Holds a network's layers and weights, and runs batches through them.
 */
#include "core/novice/layer.h"

/* The most activations in a batch: 32 MB of them, or 50 inputs at the paper's size. */
#define MAX_BATCH_ACTIVATIONS (8 << 20)

#define CACHE_LINE 64

static bool
within(int value, int least, int most)
{
	return value >= least && value <= most;
}

bool
network_shape_is_valid(const NetworkShape *shape)
{
	bool context_only = shape->architecture == ARCHITECTURE_LINEAR && shape->context > 0;

	return within(shape->architecture, 0, ARCHITECTURES - 1) &&
		   (context_only ? shape->slices == 0 && shape->characters == 0
						 : within(shape->slices, 1, MAX_SLICES)) &&
		   within(shape->features, 1, MAX_FEATURES) && within(shape->bins, 2, MAX_BINS) &&
		   within(shape->characters, 0, MAX_CHARACTERS) && within(shape->context, 0, MAX_CONTEXT) &&
		   within(shape->embedding, 1, MAX_EMBEDDING) && within(shape->width, 1, MAX_WIDTH) &&
		   within(shape->layers, 1, MAX_LAYERS) && within(shape->heads, 1, MAX_HEADS) &&
		   within(shape->feed_forward, 1, MAX_FEED_FORWARD) && shape->width % shape->heads == 0;
}

Value
new_value(Network *network, int rows, int columns)
{
	Value value = {network->activations, rows, columns};

	network->activations += (size_t) rows * columns;
	return value;
}

Layer *
new_layer(Network *network, Layer layer, size_t parameters, size_t scratch)
{
	layer.first_weight = network->parameters;
	network->parameters += parameters;
	network->scratch = Max(network->scratch, scratch);
	network->layers[network->layer_count] = layer;
	return &network->layers[network->layer_count++];
}

void
fill_uniform(float *weights, size_t count, double bound, pg_prng_state *random)
{
	for (size_t i = 0; i < count; i++)
		weights[i] = (float) (bound * (2 * pg_prng_double(random) - 1));
}

/* Vector loads that straddle cache lines would slow every product. */
static float *
aligned(void *memory)
{
	return (float *) memory + (CACHE_LINE - (uintptr_t) memory % CACHE_LINE) / sizeof(float);
}

static size_t
whole_lines(size_t floats)
{
	return TYPEALIGN(CACHE_LINE / sizeof(float), floats);
}

Network *
network_create(Host *host, const NetworkShape *shape)
{
	Network *network = host_array(host, Network, 1);

	network->shape = *shape;
	build_architecture(network);

	size_t weights = whole_lines(network->parameters);

	network->weights =
		aligned(host_array(host, float, CACHE_LINE + weights + folded_size(&network->shape)));
	network->folded = network->weights + weights;
	return network;
}

size_t
network_parameters(const Network *network)
{
	return network->parameters;
}

float *
network_weights(const Network *network)
{
	return network->weights;
}

void
network_randomize(Network *network, pg_prng_state *random)
{
	memset(network->weights, 0, network->parameters * sizeof(float));
	for (const Layer *layer = network->layers; layer < network->layers + network->layer_count;
		 layer++)
		if (layer->type->randomize != NULL && !layer->starts_at_zero)
			layer->type->randomize(layer, network, random);
	network_prepare(network);
}

void
network_prepare(Network *network)
{
	if (network->shape.slices > 0)
		fold_embedding(network);
}

NetworkPass *
pass_create(Host *host, const Network *network, int capacity, bool for_training)
{
	capacity = Max(1, Min(capacity, (int) (MAX_BATCH_ACTIVATIONS / network->activations)));

	size_t activations = whole_lines(network->activations * capacity);
	size_t scratch = whole_lines(network->scratch);
	size_t training = for_training ? activations + folded_size(&network->shape) : 0;
	NetworkPass *pass =
		host->allocate(host, sizeof(NetworkPass) + CACHE_LINE +
								 (activations + scratch + training) * sizeof(float));

	*pass = (NetworkPass){host, network, capacity, .activations = aligned(pass + 1)};
	pass->scratch = pass->activations + activations;
	if (for_training)
	{
		pass->slopes = pass->scratch + scratch;
		pass->folded_gradient = pass->slopes + activations;
	}
	return pass;
}

int
pass_capacity(const NetworkPass *pass)
{
	return pass->capacity;
}

void
pass_free(NetworkPass *pass)
{
	pass->host->release(pass->host, pass);
}

static Value
network_output(const Network *network)
{
	return network->layers[network->layer_count - 1].output;
}

CoreStatus
network_forward(NetworkPass *pass, const NetworkInput *inputs, int count, float *outputs)
{
	const Network *network = pass->network;

	for (int first = 0; first < count; first += pass->count)
	{
		pass->inputs = inputs + first;
		pass->count = Min(count - first, pass->capacity);

		Matrix context = activations_of(pass, network->context);

		for (int i = 0; i < context.rows; i++)
			memcpy(matrix_row(context, i), pass->inputs[i].context,
				   context.columns * sizeof(float));
		for (int i = 0; i < network->layer_count; i++)
		{
			if (pass->host->should_stop(pass->host))
				return CORE_STOPPED;
			network->layers[i].type->forward(&network->layers[i], pass);
		}
		memcpy(outputs + first, activations_of(pass, network_output(network)).at,
			   pass->count * sizeof(float));
	}
	return CORE_OK;
}

CoreStatus
network_backward(NetworkPass *pass, const float *slopes, float *gradient)
{
	const Network *network = pass->network;

	pass->gradient = gradient;
	memset(pass->slopes, 0, network->activations * pass->count * sizeof(float));
	memcpy(slopes_of(pass, network_output(network)).at, slopes, pass->count * sizeof(float));
	for (int i = network->layer_count - 1; i >= 0; i--)
	{
		if (pass->host->should_stop(pass->host))
			return CORE_STOPPED;
		network->layers[i].type->backward(&network->layers[i], pass);
	}
	return CORE_OK;
}
