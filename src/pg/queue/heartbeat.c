/*
 * heartbeat.c
 *		heartbeat, and telling the tickets of a backend that has died.
 *
 * A backend writes one row, however many tickets it has. A pass reads the table only once it meets
 * a ticket that names a backend.
 */
#include "pg/queue/heartbeat.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "core/bounds.h"
#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/json.h"
#include "pg/queue/tables.h"
#include "pg/queue/ticket.h"

/* Seconds that a ticket waits for the first heartbeat of its backend. */
#define FIRST_BEAT_WITHIN 30

struct Backends
{
	Interner *alive;
	Interner *dead;
};

static Backends *
read_backends(TimestampTz now)
{
	Backends *backends = palloc(sizeof(Backends));
	Store *beats = store_open("heartbeat", STORE_READ);
	StoreScan *scan = store_scan(beats, STORE_ALL(NULL));

	*backends = (Backends){interner_create(), interner_create()};
	for (Row *row; (row = store_next(scan)) != NULL;)
		intern_text(now < DatumGetTimestampTz(row_get(row, HEARTBEAT_ALIVE_UNTIL)) ? backends->alive
																				   : backends->dead,
					DatumGetTextPP(row_get(row, HEARTBEAT_BACKEND)));
	store_end_scan(scan);
	store_close(beats);
	return backends;
}

static bool
is_among(const Interner *backends, const JsonbValue *name)
{
	return intern_find(backends, name->val.string.val, name->val.string.len) >= 0;
}

bool
backend_has_died(QueuePass *pass, const Row *ticket)
{
	if (row_is_null(ticket, TICKET_SETTINGS))
		return false;

	MemoryContext caller = MemoryContextSwitchTo(pass->scratch);
	JsonbValue name;
	bool named =
		json_member(&DatumGetJsonbP(row_get(ticket, TICKET_SETTINGS))->root, "backend", &name);

	MemoryContextSwitchTo(caller);
	if (named && pass->backends == NULL)
		pass->backends = read_backends(pass->now);

	bool died = named && !is_among(pass->backends->alive, &name) &&
				(is_among(pass->backends->dead, &name) ||
				 ticket_wait(ticket, pass->now) >= FIRST_BEAT_WITHIN);

	MemoryContextReset(pass->scratch);
	return died;
}

/* Names come and go with deployments, so each new one clears away those that are long dead. */
static void
forget_dead_backends(Store *beats, TimestampTz now)
{
	StoreScan *scan = store_scan(beats, STORE_ALL(NULL));

	for (Row *row; (row = store_next(scan)) != NULL;)
		if (seconds_between(DatumGetTimestampTz(row_get(row, HEARTBEAT_ALIVE_UNTIL)), now) >
			FIRST_BEAT_WITHIN)
			store_try_delete(beats, &row->tts_tid);
	store_end_scan(scan);
}

PG_FUNCTION_INFO_V1(matchmake_heartbeat);
Datum
matchmake_heartbeat(PG_FUNCTION_ARGS)
{
	text *backend = name_arg(fcinfo, 0, "backend");
	double seconds = real_arg(fcinfo, 1, "seconds", 0, MAX_SECONDS);
	Store *beats = store_open("heartbeat", STORE_WRITE);
	TimestampTz now = clock_now();
	Row *old;
	Row *row;

	do
	{
		old = store_find(beats, STORE_KEY("heartbeat_pkey", PointerGetDatum(backend)));
		row = store_new_row(beats);
		row_set(row, HEARTBEAT_ALIVE_UNTIL, TimestampTzGetDatum(seconds_after(now, seconds)));
		row_set_pointer(row, HEARTBEAT_BACKEND, backend);
	} while (old != NULL ? !store_update_if_unchanged(beats, &old->tts_tid, row)
						 : !store_insert_if_absent(beats, row));
	if (old == NULL)
		forget_dead_backends(beats, now);
	store_close(beats);
	PG_RETURN_VOID();
}
