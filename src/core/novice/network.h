/*
 * network.h
 *		MMR-Net and its baselines: from a game's snapshots to one number.
 *
 * The source is "QuickSkill: Novice Skill Estimation in Online Multiplayer Games", section 3.4.
 * A network is a list of layers over one vector of weights, laid out in the order of the layers.
 * Every architecture is built from the same few kinds of layer, in architecture.c.
 */
#ifndef MATCHMAKE_NETWORK_H
#define MATCHMAKE_NETWORK_H

#include "core/host.h"

#include "common/pg_prng.h"

typedef enum Architecture
{
	ARCHITECTURE_LINEAR,
	ARCHITECTURE_MLP,
	ARCHITECTURE_GRU,
	ARCHITECTURE_TRANSFORMER,
	ARCHITECTURE_MMR_NET,
	ARCHITECTURE_MMR_NET_END, /* MMR-Net, to be given the last snapshot only */
	ARCHITECTURES
} Architecture;

/* The player's own character, the allies' and the enemies'. */
#define LINEUP_SLOTS 3

#define MAX_SLICES 32
#define MAX_FEATURES 256
#define MAX_BINS 64
#define MAX_CHARACTERS 256
#define MAX_CONTEXT 1024
#define MAX_EMBEDDING 64
#define MAX_WIDTH 256
#define MAX_LAYERS 8
#define MAX_HEADS 16
#define MAX_FEED_FORWARD 1024

typedef struct NetworkShape
{
	int architecture;

	/* The inputs. A linear network with a context takes nothing else, and has no slices. */
	int slices;
	int features;	/* in each slice */
	int bins;		/* of each feature */
	int characters; /* 0 for no line-up */
	int context;	/* real numbers that go straight to the head; may be 0 */

	int embedding;
	int width; /* a multiple of heads */
	int layers;
	int heads;
	int feed_forward;
} NetworkShape;

typedef struct NetworkInput
{
	const uint8 *bins;	 /* slices by features */
	const float *lineup; /* LINEUP_SLOTS by characters: each one's share of the slot */
	const float *context;
} NetworkInput;

typedef struct Network Network;

extern bool network_shape_is_valid(const NetworkShape *shape);

/* A network with all weights 0. */
extern Network *network_create(Host *host, const NetworkShape *shape);
extern size_t network_parameters(const Network *network);
extern float *network_weights(const Network *network);
extern void network_randomize(Network *network, pg_prng_state *random);

/* To be called after the weights change. */
extern void network_prepare(Network *network);

/* Room for a network to work on several inputs at once. */
typedef struct NetworkPass NetworkPass;

/* A large network gets less capacity than is asked for, to keep each BLAS call short. */
extern NetworkPass *pass_create(Host *host, const Network *network, int capacity,
								bool for_training);
extern int pass_capacity(const NetworkPass *pass);
extern void pass_free(NetworkPass *pass);

/* Takes any number of inputs. The pass keeps the activations of the last capacity-sized batch. */
extern CoreStatus network_forward(NetworkPass *pass, const NetworkInput *inputs, int count,
								  float *outputs);

/*
 * Adds to the gradient of a loss in the weights, given its slope in each output of a forward pass
 * over no more inputs than the capacity.
 */
extern CoreStatus network_backward(NetworkPass *pass, const float *slopes, float *gradient);

/* How much each token attended to each other, in one attention layer. */
typedef struct AttentionMap
{
	bool omnidirectional; /* then the tokens are the slices of each layer but the last, in turn */
	int tokens;
	int heads;
	int stride;
	const float *weights; /* [(head * tokens + attended) * stride + attending] */
} AttentionMap;

/* Fills in up to MAX_LAYERS + 1 maps, for the first input of the last batch. Returns how many. */
extern int network_attention(const NetworkPass *pass, AttentionMap *maps);

#endif
