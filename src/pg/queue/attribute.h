/*
 * attribute.h
 *		Turns tickets' attributes into the values that rules read, and matches' choices back.
 */
#ifndef MATCHMAKE_ATTRIBUTE_H
#define MATCHMAKE_ATTRIBUTE_H

#include "pg/arena.h"
#include "pg/queue/request.h"

/* What a ticket gave. A player's own value comes before the one that the party shares. */
typedef struct Attributes
{
	int size;
	Jsonb *shared;
	Jsonb *by_player;
	text **players; /* needed only with by_player */
} Attributes;

typedef struct AttributeReader AttributeReader;

/* NULL if the rules read no attribute. */
extern AttributeReader *attribute_reader(const QueueSettings *settings, Arena *arena);

/*
 * Returns TicketDetails.values, and sets the ticket's kind and keys. The rules may have changed
 * since the ticket was checked, so a value that they cannot use counts as left out.
 */
extern const AttributeValue *read_attributes(AttributeReader *reader, const Attributes *given,
											 Ticket *ticket);
extern int label_count(const AttributeReader *reader);

/* Between Match.choices and the column attributes of a match. Each may be NULL. */
extern Jsonb *write_choices(AttributeReader *reader, int kind, const int32 *choices);
extern const int32 *read_choices(AttributeReader *reader, Jsonb *attributes);

/*
 * Raises an error for a value that the rules cannot use, or a party that they can never place. Sets
 * the request's keys.
 */
extern void check_attributes(const QueueSettings *settings, Request *request);

#endif
