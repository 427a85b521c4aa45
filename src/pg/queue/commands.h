/*
 * commands.h
 *		Creating, altering and dropping queues.
 */
#ifndef MATCHMAKE_QUEUE_COMMANDS_H
#define MATCHMAKE_QUEUE_COMMANDS_H

#include "pg/queue/queue.h"

/* Applies a merge patch to the settings. */
extern void alter_queue(text *name, Jsonb *patch);

#endif
