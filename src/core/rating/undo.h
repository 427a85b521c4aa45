/*
 * undo.h
 *		What a match overwrites in a rating, kept so that a repair can go back to before it.
 */
#ifndef MATCHMAKE_UNDO_H
#define MATCHMAKE_UNDO_H

#include "core/rating/model.h"

#define UNDO_VERSION 1

/* How many words one seat's record takes. Its mu and sigma are not among them. */
extern int undo_words(const Model *model, const MatchResult *match);

/* Before the match is rated. */
extern void record_undo(const Model *model, const MatchResult *match, const Rating *rating,
						int64 *words);

/*
 * Takes a match out of a rating. Once that is done, in any order, for all the player's matches from
 * a time on, the rating is as it was at that time. They must have been rated after all earlier
 * ones.
 */
extern void undo_match(const Model *model, const MatchResult *match, int64 since, double mu_before,
					   double sigma_before, const int64 *words, Rating *rating);

#endif
