/*
 * log.h
 *		The entries of a queue's tuning log, each with the rules that it put in force.
 */
#ifndef MATCHMAKE_TUNE_LOG_H
#define MATCHMAKE_TUNE_LOG_H

#include "pg/tune/state.h"

/*
 * Enters the tuner's rules and posts them to the next pass. What the report says has happened goes
 * into the entry before. Needs the queue's LOCK_TUNING. Returns the entry's number.
 */
extern int32 log_round(QueueTuner *state, const RoundReport *report, int32 restored_from);

/* False if there is no such entry, or its rules are for other regions or another ladder. */
extern bool adopt_entry(QueueTuner *state, int32 entry);

/* Needs the queue's LOCK_TUNING. */
extern void delete_entries(int32 queue_id);

/* NULL if there is no such entry. */
extern char *entry_policy(int32 queue_id, int32 entry);

/* A copy of the tuner as the next pass will find it: with the newest entry's rules. */
extern QueueTuner *current_tuner(const Queue *queue);

#endif
