/*
 * mmr_net.c
 *		Times MMR-Net at the paper's size, and writes a case for bench/mmr_net.py to compute too.
 *
 * The directory that it is given gets the weights, a batch of inputs, their outputs, and the
 * gradient of the mean of the squared outputs. It prints the parameters, then the seconds for one
 * prediction, for ten at once, and for a step of training.
 */
#include "network_inputs.h"
#include "timing.h"

#include "core/novice/adamw.h"

#define BATCH 32
#define ROUNDS 7

static void
write_file(const char *directory, const char *name, const char *mode, const void *data,
		   size_t bytes)
{
	char path[MAXPGPATH];

	snprintf(path, sizeof(path), "%s/%s", directory, name);

	FILE *file = fopen(path, mode);

	if (file == NULL || fwrite(data, 1, bytes, file) != bytes || fclose(file) != 0)
	{
		perror(path);
		exit(1);
	}
}

static void
find_gradient(NetworkPass *pass, const NetworkInput *inputs, float *outputs, float *gradient)
{
	float slopes[BATCH];

	network_forward(pass, inputs, BATCH, outputs);
	for (int i = 0; i < BATCH; i++)
		slopes[i] = 2 * outputs[i] / BATCH;
	network_backward(pass, slopes, gradient);
}

static void
write_case(const char *directory, Network *network, const NetworkInput *inputs)
{
	size_t bytes = network_parameters(network) * sizeof(float);
	float *gradient = test_host->allocate(test_host, bytes);
	float outputs[BATCH];

	find_gradient(pass_create(test_host, network, BATCH, true), inputs, outputs, gradient);
	write_file(directory, "weights", "wb", network_weights(network), bytes);
	write_file(directory, "gradient", "wb", gradient, bytes);
	write_file(directory, "outputs", "wb", outputs, sizeof(outputs));
	for (int i = 0; i < BATCH; i++)
	{
		write_file(directory, "bins", i == 0 ? "wb" : "ab", inputs[i].bins,
				   paper_shape.slices * paper_shape.features);
		write_file(directory, "lineup", i == 0 ? "wb" : "ab", inputs[i].lineup,
				   LINEUP_SLOTS * paper_shape.characters * sizeof(float));
	}
}

/* Trains if it is given an optimizer, and otherwise predicts. */
static double
best_seconds(Network *network, const NetworkInput *inputs, int count, AdamW *optimizer, int repeats)
{
	NetworkPass *pass = pass_create(test_host, network, count, optimizer != NULL);
	float outputs[BATCH];
	double best = 1e9;

	for (int round = 0; round < ROUNDS; round++)
	{
		double began = cpu_seconds();

		for (int i = 0; i < repeats; i++)
			if (optimizer == NULL)
				network_forward(pass, inputs + i % (BATCH - count), count, outputs);
			else
			{
				find_gradient(pass, inputs, outputs, optimizer->gradient);
				adamw_step(optimizer);
			}

		double seconds = (cpu_seconds() - began) / repeats;

		best = Min(best, seconds);
	}
	return best;
}

int
main(int argc, char **argv)
{
	pg_prng_state random;

	pg_prng_seed(&random, 1);

	Network *network = random_network(&paper_shape, 0.05, &random);
	NetworkInput *inputs = random_inputs(&paper_shape, BATCH, &random);
	AdamW optimizer = adamw_create(test_host, network, 1e-5, 0.01);

	if (argc > 1)
		write_case(argv[1], network, inputs);
	printf("%zu", network_parameters(network));
	printf(" %g", best_seconds(network, inputs, 1, NULL, 50));
	printf(" %g", best_seconds(network, inputs, 10, NULL, 10));
	printf(" %g\n", best_seconds(network, inputs, BATCH, &optimizer, 2));
	return 0;
}
