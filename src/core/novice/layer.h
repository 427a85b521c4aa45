/*
 * layer.h
 *		What the kinds of layer share with the network that runs them.
 *
 * A backward step adds to the slopes of its inputs and to the gradient of its weights, so a value
 * may feed any number of layers. Weights are stored as inputs by outputs.
 */
#ifndef MATCHMAKE_LAYER_H
#define MATCHMAKE_LAYER_H

#include "core/novice/matrix.h"
#include "core/novice/network.h"

/*
 * A matrix for each input of a batch, one after another. The offset is scaled by the batch's size,
 * so values that were made in a row are adjacent whatever that is. No value has 0 rows.
 */
typedef struct Value
{
	size_t offset;
	int rows;
	int columns;
} Value;

typedef struct Layer Layer;

typedef struct LayerType
{
	void (*randomize)(const Layer *layer, Network *network, pg_prng_state *random);
	void (*forward)(const Layer *layer, NetworkPass *pass);
	void (*backward)(const Layer *layer, NetworkPass *pass);
} LayerType;

struct Layer
{
	const LayerType *type;
	Value input;
	Value residual; /* added to the output, if it has rows */
	Value output;
	Value kept; /* what the backward step needs besides */
	size_t first_weight;
	int depth; /* how many layers' values are stacked in the input */
	bool rectified;
	bool starts_at_zero;
};

#define MAX_NETWORK_LAYERS (7 * MAX_LAYERS + 16)

struct Network
{
	NetworkShape shape;
	int layer_count;
	Layer layers[MAX_NETWORK_LAYERS];
	Value context;

	size_t parameters;
	size_t activations; /* floats for each input */
	size_t scratch;		/* floats that the most demanding layer needs */
	float *weights;
	float *folded; /* embedding.c's table */
};

struct NetworkPass
{
	Host *host;
	const Network *network;
	int capacity;

	int count;
	const NetworkInput *inputs;
	float *activations;
	float *scratch;

	/* For training. */
	float *slopes; /* of the loss, in each activation */
	float *folded_gradient;
	float *gradient;
};

static inline Matrix
activations_of(const NetworkPass *pass, Value value)
{
	return matrix(pass->activations + value.offset * pass->count, value.rows * pass->count,
				  value.columns);
}

static inline Matrix
slopes_of(const NetworkPass *pass, Value value)
{
	return matrix(pass->slopes + value.offset * pass->count, value.rows * pass->count,
				  value.columns);
}

static inline size_t
matrix_size(Matrix m)
{
	return (size_t) m.rows * m.columns;
}

/* For building a network. Each add_ function appends a layer and returns its output. */
extern void build_architecture(Network *network);
extern Value new_value(Network *network, int rows, int columns);
extern Layer *new_layer(Network *network, Layer layer, size_t parameters, size_t scratch);
extern void fill_uniform(float *weights, size_t count, double bound, pg_prng_state *random);

#define NO_VALUE ((Value){0})

/* embedding.c */
extern Value add_embedding(Network *network);
extern size_t folded_size(const NetworkShape *shape);
extern void fold_embedding(Network *network);

/* dense.c */
extern Value add_linear(Network *network, Value input, int outputs, Value residual);
extern Value add_rectified(Network *network, Value input, int outputs, Value residual);
extern Value add_norm(Network *network, Value input, Value output);
extern Value add_reduction(Network *network, Value stacked, int depth, Value residual);

/* attention.c */
extern Value add_attention(Network *network, Value stacked, int depth);

/* recurrent.c */
extern Value add_gru(Network *network, Value input);

#endif
