/*
 * roll_up.c
 *		What the queues do for the hourly roll-ups.
 */
#include "pg/analysis/roll_up.h"

#include "catalog/namespace.h"
#include "catalog/pg_proc.h"
#include "utils/builtins.h"
#include "utils/syscache.h"

#include "pg/backend.h"
#include "pg/queue/tables.h"

enum
{
	LOOSE_TICKET_ID,
	LOOSE_ENQUEUED_AT,
	LOOSE_QUEUE_ID,
	LOOSE_WITHDRAWN
};

/* Not by SPI, since the caller of tune() need have no right to the internal schema. */
void
roll_up_hours(void)
{
	OidFunctionCall0(GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum("roll_up"),
									 PointerGetDatum(buildoidvector(NULL, 0)),
									 ObjectIdGetDatum(get_namespace_oid(INTERNAL_SCHEMA, false))));
}

void
note_withdrawn_ticket(const Row *ticket)
{
	Store *loose = store_open("loose_ticket", STORE_WRITE);
	Row *row = store_new_row(loose);

	row_set(row, LOOSE_TICKET_ID, row_get(ticket, TICKET_ID));
	row_set(row, LOOSE_ENQUEUED_AT, row_get(ticket, TICKET_ENQUEUED_AT));
	row_set(row, LOOSE_QUEUE_ID, row_get(ticket, TICKET_QUEUE_ID));
	row_set(row, LOOSE_WITHDRAWN, BoolGetDatum(true));
	store_insert(loose, row);
	store_close(loose);
}
