/*
 * ranking.h
 *		What a finishing order says of teams whose performances are normal.
 */
#ifndef MATCHMAKE_RANKING_H
#define MATCHMAKE_RANKING_H

#include "core/rating/lineup.h"
#include "core/rating/truncated.h"

/* The draw margin between two teams is this times the square root of their players in all. */
extern double draw_margin_unit(double beta, double draw_probability);

/* The evidence on a normal difference, from knowing that it exceeds the margin or is within it. */
static inline Evidence
difference_evidence(double mean, double variance, double margin, bool tied)
{
	double scale = 1 / sqrt(variance);
	Moments moments = tied ? moments_around(-mean * scale, margin * scale)
						   : moments_above((margin - mean) * scale);

	return (Evidence){moments.mean * scale, (1 - moments.variance) * scale * scale};
}

/* The evidence on one team's performance less another's, from their score_against(). */
static inline Evidence
duel_evidence(double mean, double variance, double margin, double score)
{
	double sign = score == 0 ? -1 : 1;
	Evidence evidence = difference_evidence(sign * mean, variance, margin, score == 0.5);

	evidence.slope *= sign;
	return evidence;
}

/* The evidence on each team. Their variances are positive. */
extern void ranking_evidence(const Team *teams, const int32 *ranks, int count, double margin_unit,
							 Evidence *evidence);

#endif
