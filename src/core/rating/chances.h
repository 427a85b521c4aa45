/*
 * chances.h
 *		Each team's chance to finish first.
 */
#ifndef MATCHMAKE_CHANCES_H
#define MATCHMAKE_CHANCES_H

#include "core/rating/lineup.h"

/* When performances are normal, with positive variances. Good to about one part in a million. */
extern void normal_chances(const Team *teams, int count, double *chances);

/* When the log-odds between two teams are slope times the gap between their means. */
extern void logistic_chances(const Team *teams, int count, double slope, double *chances);

#endif
