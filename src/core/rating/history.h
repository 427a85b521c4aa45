/*
 * history.h
 *		A ladder's past in memory, for the jobs that go over it many times.
 *
 * Entries are packed one after another in blocks, so a row costs its Seat, four bytes for each of
 * its statistics, and its share of a match's header. A job that reads a history only once needs
 * none of this: it can call rate_match() as it reads.
 */
#ifndef MATCHMAKE_HISTORY_H
#define MATCHMAKE_HISTORY_H

#include "core/rating/model.h"

#define ALL_PLAYERS (-1)

typedef struct History History;

extern History *history_create(Host *host);

/* These copy all that they are given. Players are numbered from 0, with few gaps. */
extern void history_add_match(History *history, const MatchResult *match);

/* An adjustment of ALL_PLAYERS only pulls and widens. */
extern void history_add_adjustment(History *history, int32 player, const Adjustment *adjustment);

extern int64 history_matches(const History *history);
extern int32 history_players(const History *history);

/* Sees each match, and the ratings as they stand before it. */
typedef void (*MatchVisitor)(void *context, int64 position, const MatchResult *match,
							 Rating *ratings);

/*
 * Starts every player anew and goes through the first so many matches, applying adjustments on
 * the way. Rating a match is left to the visitor. ratings has history_players() elements, zeroed
 * or left by an earlier replay.
 */
extern CoreStatus history_replay(const History *history, const Model *model, int64 matches,
								 Rating *ratings, MatchVisitor visit, void *context);

/* Frees the ratings of a replay, and what they hold. */
extern void history_release_ratings(const History *history, Rating *ratings);

#endif
