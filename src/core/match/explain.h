/*
 * explain.h
 *		Why a ticket is still waiting.
 */
#ifndef MATCHMAKE_EXPLAIN_H
#define MATCHMAKE_EXPLAIN_H

#include "core/match/requirement.h"

#define NOT_A_COUNT (-1)

typedef struct Finding
{
	const char *rule;	 /* or "players", "parties", "policy" or "outlook" */
	const char *subject; /* the attribute that the rule is about, or NULL */
	int excluded;		 /* other tickets, or NOT_A_COUNT */
	double changes_in;	 /* seconds; INFINITY if waiting alone changes nothing */
	Reason reason;		 /* whole sentences */
} Finding;

typedef struct Question
{
	const MatchSettings *settings;
	const Policy *policy;
	const Pool *pool;
	int ticket;
	double timeout;
	double time_left; /* until this ticket expires */

	/* Is given the exclusions, then what is lacking, and last one finding on the outlook. */
	void (*answer)(const Finding *finding, void *context);
	void *context;
} Question;

extern CoreStatus explain_wait(Host *host, const Question *question);

#endif
