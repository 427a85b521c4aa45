/*
 * roll_up.h
 *		What the queues do for the hourly roll-ups, which sql/61_roll_ups.sql explains.
 */
#ifndef MATCHMAKE_ROLL_UP_H
#define MATCHMAKE_ROLL_UP_H

#include "pg/store.h"

/* Stores the figures of any hours that have closed. It costs little when there are none. */
extern void roll_up_hours(void);

/* Notes that an ended ticket is leaving the history, where a roll-up may have counted it. */
extern void note_withdrawn_ticket(const Row *ticket);

#endif
