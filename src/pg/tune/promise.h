/*
 * promise.h
 *		The wait that a party is told to expect.
 */
#ifndef MATCHMAKE_PROMISE_H
#define MATCHMAKE_PROMISE_H

#include "pg/ladder/ladder.h"
#include "pg/queue/request.h"
#include "pg/tune/state.h"

/* The standings are those of the request's players. */
extern Promise promise_wait(const StoredForecast *forecast, const Queue *queue,
							const Request *request, const Standing *standings);

#endif
