/*
 * heartbeat.h
 *		Tells the tickets of a backend that has died.
 */
#ifndef MATCHMAKE_HEARTBEAT_H
#define MATCHMAKE_HEARTBEAT_H

#include "pg/queue/pass.h"

/* Whether a ticket's settings name a backend, and that backend's heartbeat has stopped. */
extern bool backend_has_died(QueuePass *pass, const Row *ticket);

#endif
