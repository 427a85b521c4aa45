/*
 * network.c
 *		The networks' sizes, gradients, batches and attention.
 */
#include "unit.h"

#include "network_inputs.h"

#include "core/novice/adamw.h"
#include "core/novice/matrix.h"

#define BATCH 3

static pg_prng_state random_state;

static int
set_up(void **state)
{
	test_host_reset();
	pg_prng_seed(&random_state, 1);
	return 0;
}

static NetworkShape
small_shape(Architecture architecture, int context)
{
	NetworkShape shape = {architecture,	   .slices = 3,		 .features = 3, .bins = 3,
						  .characters = 3, .embedding = 2,	 .width = 6,	.layers = 3,
						  .heads = 2,	   .feed_forward = 5};

	shape.context = context;
	if (architecture == ARCHITECTURE_MMR_NET_END)
		shape.slices = 1;
	if (architecture == ARCHITECTURE_LINEAR && context > 0)
		shape.slices = shape.characters = 0;
	assert_true(network_shape_is_valid(&shape));
	return shape;
}

static void
has_the_papers_parameters(void **state)
{
	NetworkShape shape = paper_shape;

	assert_int_equal(network_parameters(network_create(test_host, &shape)), 2071347);
	shape.architecture = ARCHITECTURE_TRANSFORMER;
	assert_int_equal(network_parameters(network_create(test_host, &shape)), 1968301);
}

static const float loss_slopes[BATCH] = {1, -0.5F, 0.75F};

static double
loss_with(Network *network, NetworkPass *pass, const NetworkInput *inputs, size_t weight,
		  float change)
{
	float *weights = network_weights(network);
	float original = weights[weight];
	float outputs[BATCH];
	double loss = 0;

	weights[weight] += change;
	network_prepare(network);
	network_forward(pass, inputs, BATCH, outputs);
	weights[weight] = original;
	for (int i = 0; i < BATCH; i++)
		loss += (double) loss_slopes[i] * outputs[i];
	return loss;
}

/* A step that crosses a rectifier's corner is wrong, so smaller and one-sided ones get a turn. */
static void
check_gradient(NetworkShape shape)
{
	Network *network = random_network(&shape, 0.4, &random_state);
	NetworkInput *inputs = random_inputs(&shape, BATCH, &random_state);
	NetworkPass *pass = pass_create(test_host, network, BATCH, true);
	size_t count = network_parameters(network);
	float *gradient = host_array(test_host, float, count);
	size_t telling = 0;
	double loss = loss_with(network, pass, inputs, 0, 0);

	network_backward(pass, loss_slopes, gradient);
	for (size_t i = 0; i < count; i++)
	{
		double error = INFINITY;
		double tolerance = 1e-4 + 2e-3 * fabsf(gradient[i]);

		for (float step = 1e-2F; step > 1e-4 && error > tolerance; step /= 2)
		{
			double above = (loss_with(network, pass, inputs, i, step) - loss) / step;
			double below = (loss - loss_with(network, pass, inputs, i, -step)) / step;

			error = fmin(fabs(gradient[i] - (above + below) / 2),
						 fmin(fabs(gradient[i] - above), fabs(gradient[i] - below)));
		}
		if (!(error <= tolerance))
			fail_msg("architecture %d: the slope in weight %zu, %g, is off by %g",
					 shape.architecture, i, gradient[i], error);
		telling += fabsf(gradient[i]) > 1e-3;
	}
	assert_true(telling > count / 5);
}

static void
gradients_match_finite_differences(void **state)
{
	for (int architecture = 0; architecture < ARCHITECTURES; architecture++)
	{
		check_gradient(small_shape(architecture, 0));
		check_gradient(small_shape(architecture, 4));
	}
}

static void
a_batch_gives_what_each_input_gives_alone(void **state)
{
	for (int architecture = 0; architecture < ARCHITECTURES; architecture++)
	{
		NetworkShape shape = small_shape(architecture, 2);
		Network *network = random_network(&shape, 0.4, &random_state);
		NetworkInput *inputs = random_inputs(&shape, 7, &random_state);
		float together[7];
		float alone[7];

		network_forward(pass_create(test_host, network, 4, false), inputs, 7, together);
		network_forward(pass_create(test_host, network, 1, false), inputs, 7, alone);
		for (int i = 0; i < 7; i++)
			assert_near(together[i], alone[i], 1e-5);
		assert_true(together[0] != together[1]);
	}
}

static void
attention_weights_sum_to_one(void **state)
{
	NetworkShape shape = small_shape(ARCHITECTURE_MMR_NET, 0);
	NetworkPass *pass =
		pass_create(test_host, random_network(&shape, 0.4, &random_state), 1, false);
	AttentionMap maps[MAX_LAYERS + 1];
	float output;

	network_forward(pass, random_inputs(&shape, 1, &random_state), 1, &output);
	assert_int_equal(network_attention(pass, maps), 4);
	for (int m = 0; m < 4; m++)
	{
		assert_int_equal(maps[m].omnidirectional, m == 3);
		assert_int_equal(maps[m].tokens, m == 3 ? 6 : 3);
		for (int from = 0; from < maps[m].tokens; from++)
		{
			double total = 0;

			for (int to = 0; to < maps[m].tokens; to++)
				total += maps[m].weights[(maps[m].tokens + to) * maps[m].stride + from];
			assert_near(total, 1, 1e-6);
		}
	}
}

static void
every_architecture_learns(void **state)
{
	for (int architecture = 0; architecture < ARCHITECTURES; architecture++)
	{
		NetworkShape shape = small_shape(architecture, 0);
		Network *network = random_network(&shape, 0, &random_state);
		NetworkInput *inputs = random_inputs(&shape, BATCH, &random_state);
		NetworkPass *pass = pass_create(test_host, network, BATCH, true);
		AdamW optimizer = adamw_create(test_host, network, 0.01, 0);
		float errors[BATCH];

		for (int step = 0; step < 400; step++)
		{
			network_forward(pass, inputs, BATCH, errors);
			for (int i = 0; i < BATCH; i++)
				errors[i] -= loss_slopes[i];
			network_backward(pass, errors, optimizer.gradient);
			adamw_step(&optimizer);
		}
		for (int i = 0; i < BATCH; i++)
			assert_near(errors[i], 0, 0.05);
	}
}

static void
a_pass_can_be_stopped(void **state)
{
	NetworkShape shape = small_shape(ARCHITECTURE_MMR_NET, 0);
	NetworkPass *pass = pass_create(test_host, random_network(&shape, 0, &random_state), 1, false);
	float output;

	test_host_stop_after(5);
	assert_int_equal(network_forward(pass, random_inputs(&shape, 1, &random_state), 1, &output),
					 CORE_STOPPED);
}

static void
the_exponential_is_accurate(void **state)
{
	for (int i = 0; i <= 4000; i++)
		assert_near(exp_of_negative(i * -0.01F) / exp(i * -0.01F), 1, 5e-7);
	assert_near(exp_of_negative(-INFINITY), 0, 1e-17);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(has_the_papers_parameters, set_up),
		cmocka_unit_test_setup(gradients_match_finite_differences, set_up),
		cmocka_unit_test_setup(a_batch_gives_what_each_input_gives_alone, set_up),
		cmocka_unit_test_setup(attention_weights_sum_to_one, set_up),
		cmocka_unit_test_setup(every_architecture_learns, set_up),
		cmocka_unit_test_setup(a_pass_can_be_stopped, set_up),
		cmocka_unit_test(the_exponential_is_accurate),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
