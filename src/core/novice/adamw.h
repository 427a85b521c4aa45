/*
 * adamw.h
 *		Gradient descent by AdamW (Loshchilov and Hutter, 2019).
 */
#ifndef MATCHMAKE_ADAMW_H
#define MATCHMAKE_ADAMW_H

#include "core/novice/network.h"

typedef struct AdamW
{
	Network *network;
	double learning_rate;
	double weight_decay;
	int steps;

	float *gradient; /* for the caller to add to */
	float *momentum;
	float *variance;
} AdamW;

extern AdamW adamw_create(Host *host, Network *network, double learning_rate, double weight_decay);

/* Moves the weights against the gradient, and clears it. */
extern void adamw_step(AdamW *optimizer);

#endif
