/*
 * avoid.h
 *		Which tickets of a pool must not meet, because of a block or a recent match.
 */
#ifndef MATCHMAKE_AVOID_H
#define MATCHMAKE_AVOID_H

#include "postgres.h"

#include "utils/array.h"

#include "core/match/matcher.h"
#include "pg/arena.h"
#include "pg/store.h"

#define EVERY_MEMBER (-1)

typedef struct Avoidances Avoidances;

extern Avoidances *avoidances_begin(Arena *arena);

/* For so many tickets in all. It must come before they are added. */
extern void avoidances_make_room(Avoidances *avoidances, int tickets);

/* Takes the pool's next ticket: all the players of this row, or one. */
extern void avoidances_add(Avoidances *avoidances, const Row *ticket, int member);

/* Makes the newest ticket avoid a player, as if by a block. */
extern void avoidances_bar(Avoidances *avoidances, const text *player);

/* Reads the blocks as they stand, and gives the tickets their lists. */
extern void avoidances_finish(Avoidances *avoidances, Ticket *tickets);

/*
 * For the column opponents of a new ticket, which starts as NULL: adds those whom one of its
 * players has met in the last so many seconds, going by that player's previous ticket.
 */
extern void add_recent_opponents(ArrayType **opponents, text *player, int64 previous_ticket,
								 double seconds);

#endif
