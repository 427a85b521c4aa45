/*
 * requirement.h
 *		What a queue's rules need from a ticket, and whether they can be met at all.
 */
#ifndef MATCHMAKE_REQUIREMENT_H
#define MATCHMAKE_REQUIREMENT_H

#include "core/bounds.h"
#include "core/match/matcher.h"

#define MAX_ATTRIBUTES (3 * MAX_RULE_ITEMS + 3)

typedef enum AttributeType
{
	ATTRIBUTE_NUMBER,
	ATTRIBUTE_AMOUNT,  /* a number that is not negative; true is 1 and false 0 */
	ATTRIBUTE_LABEL,   /* one string */
	ATTRIBUTE_LABELS,  /* one or several */
	ATTRIBUTE_CHOICES, /* one or several of those listed */
	ATTRIBUTE_CONSENT  /* labels, or the seconds after which any will do; true is 0 */
} AttributeType;

typedef struct Attribute
{
	const char *name;
	AttributeType type;
	const Role *choices; /* a name may be listed more than once */
	int choice_count;
} Attribute;

typedef struct AttributeList
{
	int count;
	Attribute items[MAX_ATTRIBUTES];
} AttributeList;

/* A clause in plain words, with no capital and no full stop. It has room for several names. */
typedef struct Reason
{
	char text[(MAX_RULE_ITEMS + 2) * (MAX_NAME_BYTES + 16)];
} Reason;

/* Both return true, and do nothing more if reason is NULL. */
extern bool give_reason(Reason *reason, const char *format, ...) pg_attribute_printf(2, 3);
extern bool add_to_reason(Reason *reason, const char *format, ...) pg_attribute_printf(2, 3);

/* The attributes that the rules read, in the order of TicketDetails.values; "equal" aside. */
extern void list_attributes(const MatchSettings *settings, AttributeList *attributes);

/* Its position, or -1. */
extern int find_attribute(const AttributeList *attributes, const char *name, AttributeType type);

/* Settings must pass these two, in this order, before anything else is given them. */
extern bool settings_pass_limit(const MatchSettings *settings, Reason *reason);
extern bool settings_conflict(const MatchSettings *settings, double timeout, Reason *reason);

/* Whether the rules leave no place for the pool's first ticket, whoever else may come. */
extern bool ticket_conflicts(Host *host, const MatchSettings *settings, double timeout,
							 const Pool *pool, Reason *reason);

#endif
