/*
 * glicko2.h
 *		Glicko-2 (Glickman, "Example of the Glicko-2 system").
 */
#ifndef MATCHMAKE_GLICKO2_H
#define MATCHMAKE_GLICKO2_H

#define MIN_VOLATILITY 1e-6
#define MAX_VOLATILITY 10.0
#define MAX_GLICKO_TAU 10.0

typedef struct GlickoRating
{
	double rating;
	double deviation;
	double volatility;
} GlickoRating;

/* The games of one rating period, summed. It starts as zeros. */
typedef struct GlickoPeriod
{
	double surprise;	/* the sum of g * (s - E) */
	double information; /* 1 / v */
} GlickoPeriod;

/* lead is the player's rating less the opponent's. */
extern void glicko2_add_game(GlickoPeriod *period, double lead, double opponent_deviation,
							 double score);

/* The volatility does not rise past the ceiling. */
extern GlickoRating glicko2_update(GlickoRating player, GlickoPeriod period, double tau,
								   double ceiling);

#endif
