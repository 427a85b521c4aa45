/*
 * network_inputs.h
 *		Random networks and inputs, for the network's tests and its benchmark.
 */
#ifndef MATCHMAKE_NETWORK_INPUTS_H
#define MATCHMAKE_NETWORK_INPUTS_H

#include "test_host.h"

#include "core/novice/network.h"

/* 112 features and the line-up fill the paper's 115 slots; 112 * 12 + 31 are its 1,375 rows. */
static const NetworkShape paper_shape = {
	ARCHITECTURE_MMR_NET, .slices = 12, .features = 112, .bins = 12,  .characters = 31,
	.embedding = 20,	  .width = 160, .layers = 6,	 .heads = 10, .feed_forward = 320};

/* No weight is left at 0 or 1, where it could hide a mistake. */
static inline Network *
random_network(const NetworkShape *shape, double jitter, pg_prng_state *random)
{
	Network *network = network_create(test_host, shape);

	network_randomize(network, random);
	for (size_t i = 0; i < network_parameters(network); i++)
		network_weights(network)[i] += (float) (jitter * (2 * pg_prng_double(random) - 1));
	network_prepare(network);
	return network;
}

/* Each input has the line-up of a game of five against five. */
static inline NetworkInput *
random_inputs(const NetworkShape *shape, int count, pg_prng_state *random)
{
	static const int slot_sizes[LINEUP_SLOTS] = {1, 4, 5};
	NetworkInput *inputs = host_array(test_host, NetworkInput, count);

	for (int i = 0; i < count; i++)
	{
		uint8 *bins = host_array(test_host, uint8, shape->slices * shape->features);
		float *lineup = host_array(test_host, float, LINEUP_SLOTS * shape->characters);
		float *context = host_array(test_host, float, shape->context);

		for (int j = 0; j < shape->slices * shape->features; j++)
			bins[j] = pg_prng_uint32(random) % shape->bins;
		for (int slot = 0; slot < LINEUP_SLOTS && shape->characters > 0; slot++)
			for (int j = 0; j < slot_sizes[slot]; j++)
				lineup[slot * shape->characters + pg_prng_uint32(random) % shape->characters] +=
					1.0F / slot_sizes[slot];
		for (int j = 0; j < shape->context; j++)
			context[j] = (float) (2 * pg_prng_double(random) - 1);
		inputs[i] = (NetworkInput){bins, lineup, context};
	}
	return inputs;
}

#endif
