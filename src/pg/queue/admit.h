/*
 * admit.h
 *		Turns requests into tickets.
 */
#ifndef MATCHMAKE_ADMIT_H
#define MATCHMAKE_ADMIT_H

#include "pg/queue/request.h"

typedef struct Admission
{
	Request request;
	int64 ticket_id;
	ArrayType *opponents; /* that it is to avoid */
	bool is_retry;		  /* its key already had this ticket */
	bool deferred;		  /* it depends on the outcome of an earlier one */

	int error_code; /* 0 unless it was refused */
	const char *error;
} Admission;

/* Runs check_request(). It may raise the error, or put it in the admission. */
typedef void (*AdmissionCheck)(Admission *admission, const Queue *queue);

/*
 * Gives each request that has no error yet a ticket or an error. The outcome is that of admitting
 * them one at a time in order, and a refused one leaves nothing behind.
 */
extern void admit(const Queue *queue, Admission *admissions, int count, AdmissionCheck check);

#endif
