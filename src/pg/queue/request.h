/*
 * request.h
 *		A party's request to join a queue, checked but not yet stored.
 *
 * Reading and checking a request touch no table and take no lock. After an error, the key is set or
 * NULL, never half read.
 */
#ifndef MATCHMAKE_REQUEST_H
#define MATCHMAKE_REQUEST_H

#include "postgres.h"

#include "fmgr.h"
#include "utils/array.h"

#include "pg/queue/queue.h"

/* What a ticket may set for itself. */
typedef struct TicketSettings
{
	Weights weights;
	TicketLimits limits;
	const char *backend;
} TicketSettings;

/* Whatever the caller left out is NULL. */
typedef struct Request
{
	int size;
	text **players;
	const double *skill;
	text *key;
	text *region;		 /* its home */
	double home_latency; /* of its worst-off player; 0 without a latency table */
	ArrayType *regions;
	ArrayType *latency;
	Jsonb *attributes;
	Jsonb *player_attributes;
	Jsonb *settings;
	double no_rematch; /* the longest that it may avoid a recent opponent, in seconds */
	uint32 kind_key;   /* these two as in Ticket */
	uint32 role_key;
} Request;

/* From the arguments of enqueue, or of a function that begins with the same ones. */
extern void request_from_arguments(Request *request, FunctionCallInfo fcinfo);

/* From an object keyed like those arguments. */
extern void request_from_json(Request *request, const JsonbValue *ticket);

/* Checks a request that has been read against a queue's settings, and fills in its last fields. */
extern void check_request(Request *request, const Queue *queue);

/* A ticket's own settings, on top of its queue's. */
extern TicketSettings read_ticket_settings(const QueueSettings *queue, Jsonb *document);

extern const Setting ticket_settings[];

#endif
