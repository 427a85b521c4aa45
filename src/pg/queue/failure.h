/*
 * failure.h
 *		Remembers why a queue's passes fail, for the views alerts and health.
 */
#ifndef MATCHMAKE_FAILURE_H
#define MATCHMAKE_FAILURE_H

#include "postgres.h"

/* After the failed pass has been rolled back. It never waits. */
extern void note_failed_pass(int32 queue_id, const ErrorData *error);

/* Needs the queue's LOCK_PASS. */
extern void note_sound_pass(int32 queue_id);

extern bool last_pass_failed(int32 queue_id);

#endif
