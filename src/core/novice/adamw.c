/*
 * adamw.c
 *		Gradient descent by AdamW (Loshchilov and Hutter, 2019, algorithm 2).
 */
#include "core/novice/adamw.h"

#include "core/novice/matrix.h"

#define BETA1 0.9F
#define BETA2 0.999F
#define EPSILON 1e-8F

/* The rate rises over so many steps: a full first step can switch a rectifier off for good. */
#define WARM_UP_STEPS 50.0

/* Added to each gradient, so that the moments of an unused weight never become denormal. */
#define TRICKLE 1e-16F

AdamW
adamw_create(Host *host, Network *network, double learning_rate, double weight_decay)
{
	size_t count = network_parameters(network);
	float *memory = host_array(host, float, 3 * count);

	return (AdamW){network, learning_rate,	weight_decay,	   0,
				   memory,	memory + count, memory + 2 * count};
}

VECTORIZED void
adamw_step(AdamW *optimizer)
{
	int steps = ++optimizer->steps;
	size_t count = network_parameters(optimizer->network);
	float *weights = network_weights(optimizer->network);
	float *gradient = optimizer->gradient;
	float *momentum = optimizer->momentum;
	float *variance = optimizer->variance;
	double learning_rate = optimizer->learning_rate * Min(1, steps / WARM_UP_STEPS);
	float kept = (float) (1 - learning_rate * optimizer->weight_decay);
	float rate = (float) (learning_rate / (1 - pow(BETA1, steps)));
	float unbias = (float) (1 / (1 - pow(BETA2, steps)));

#pragma omp simd
	for (size_t i = 0; i < count; i++)
	{
		float slope = gradient[i] + TRICKLE;

		momentum[i] = BETA1 * momentum[i] + (1 - BETA1) * slope;
		variance[i] = BETA2 * variance[i] + (1 - BETA2) * slope * slope;
		weights[i] =
			kept * weights[i] - rate * momentum[i] / (sqrtf(variance[i] * unbias) + EPSILON);
		gradient[i] = 0;
	}
	network_prepare(optimizer->network);
}
