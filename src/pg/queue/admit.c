/*
 * admit.c
 *		Turns requests into tickets.
 *
 * A request claims its key, then its players, and only then writes its ticket. Each claim is a
 * write to a unique row, so a rival waits for our commit and then sees what we did. A batch makes
 * its claims in sorted order, so two batches cannot deadlock. A pass touches none of these rows.
 */
#include "pg/queue/admit.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/ladder/ladder.h"
#include "pg/queue/avoid.h"
#include "pg/queue/oldest.h"
#include "pg/queue/tables.h"
#include "pg/queue/ticket.h"
#include "pg/store.h"
#include "pg/tune/promise.h"

/* A key or a player that a request wants. */
typedef struct Claim
{
	text *name;
	Admission *admission;
	bool made;
	int64 replaced; /* the player's ticket before, or 0 */
} Claim;

typedef struct Claims
{
	Claim *items;
	int count;
} Claims;

static inline int
compare_claims(const Claim *a, const Claim *b)
{
	int order = compare_names(a->name, b->name);

	return order != 0 ? order : (a->admission > b->admission) - (a->admission < b->admission);
}

#define ST_SORT sort_claims
#define ST_ELEMENT_TYPE Claim
#define ST_COMPARE compare_claims
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static bool
is_pending(const Admission *admission)
{
	return admission->error_code == 0 && !admission->is_retry && !admission->deferred;
}

static void
refuse(Admission *admission, int error_code, const char *error)
{
	admission->error_code = error_code;
	admission->error = error;
}

/*
 * Keys
 */

/* The same for any order of the players. Unlike their names, it need not be erased with them. */
static int64
party_hash(const Request *request)
{
	uint64 sum = 0;

	for (int i = 0; i < request->size; i++)
		sum += hash_name(request->players[i]);
	return (int64) sum;
}

static Row *
find_key(Store *keys, const Queue *queue, text *key)
{
	return store_find(keys,
					  STORE_KEY("ticket_key_pkey", Int32GetDatum(queue->id), PointerGetDatum(key)));
}

/* If the request's key is known, makes it a retry or refuses it. */
static bool
recall_key(Store *keys, const Queue *queue, Admission *admission)
{
	const Request *request = &admission->request;
	Row *row = find_key(keys, queue, request->key);

	if (row == NULL)
		return false;
	admission->ticket_id = DatumGetInt64(row_get(row, KEY_TICKET_ID));
	if (DatumGetInt64(row_get(row, KEY_PARTY_HASH)) == party_hash(request))
		admission->is_retry = true;
	else
		refuse(admission, ERRCODE_KEY_REUSED,
			   psprintf("key \"%s\" was already used for ticket %lld, with other players",
						text_to_cstring(request->key), (long long) admission->ticket_id));
	return true;
}

static void
claim_key(Store *keys, const Queue *queue, Claim *claim)
{
	Admission *admission = claim->admission;

	do
	{
		Row *row = store_new_row(keys);

		row_set(row, KEY_TICKET_ID, Int64GetDatum(admission->ticket_id));
		row_set(row, KEY_PARTY_HASH, Int64GetDatum(party_hash(&admission->request)));
		row_set(row, KEY_QUEUE_ID, Int32GetDatum(queue->id));
		row_set_pointer(row, KEY_KEY, claim->name);
		claim->made = store_insert_if_absent(keys, row);
	} while (!claim->made && !recall_key(keys, queue, admission));
}

static void
release_key(Store *keys, const Queue *queue, const Claim *claim)
{
	store_delete(keys, &find_key(keys, queue, claim->name)->tts_tid);
}

/*
 * Players
 */

static Row *
find_player(Store *players, text *player)
{
	return store_find(players, STORE_KEY("player_ticket_pkey", PointerGetDatum(player)));
}

static Row *
player_row(Store *players, text *player, int64 ticket_id)
{
	Row *row = store_new_row(players);

	row_set(row, PLAYER_TICKET_ID, Int64GetDatum(ticket_id));
	row_set_pointer(row, PLAYER_TICKET_PLAYER, player);
	return row;
}

static void
claim_player(Store *players, Store *live, Claim *claim)
{
	for (;;)
	{
		Row *old = find_player(players, claim->name);
		Row *row = player_row(players, claim->name, claim->admission->ticket_id);

		claim->replaced = old != NULL ? DatumGetInt64(row_get(old, PLAYER_TICKET_ID)) : 0;
		if (old != NULL && find_live_ticket(live, claim->replaced) != NULL)
		{
			refuse(claim->admission, ERRCODE_ALREADY_QUEUED,
				   psprintf("player \"%s\" is already queued, with ticket %lld",
							text_to_cstring(claim->name), (long long) claim->replaced));
			return;
		}

		claim->made = old != NULL ? store_update_if_unchanged(players, &old->tts_tid, row)
								  : store_insert_if_absent(players, row);
		if (claim->made)
			return;

		/* A rival got there first, and its ticket must be in sight. */
		store_refresh(live);
	}
}

static void
release_player(Store *players, const Claim *claim)
{
	ItemPointerData row_id = find_player(players, claim->name)->tts_tid;

	if (claim->replaced == 0)
		store_delete(players, &row_id);
	else
		store_update(players, &row_id, player_row(players, claim->name, claim->replaced));
}

/*
 * Tickets
 */

static Standing *
look_up_standings(const Ladder *ladder, const Admission *admissions, int count, int most_players)
{
	text **players = palloc(most_players * sizeof(text *));
	Standing *standings = palloc(most_players * sizeof(Standing));
	int total = 0;

	for (int i = 0; i < count; i++)
		for (int j = 0; is_pending(&admissions[i]) && j < admissions[i].request.size; j++)
			players[total++] = admissions[i].request.players[j];
	ladder_standings(ladder, total, players, standings);
	return standings;
}

static void
write_tickets(Store *live, const Queue *queue, Admission *admissions, int count, int most_players)
{
	const Ladder *ladder = ladder_by_id(queue->ladder_id);
	Standing *standings = look_up_standings(ladder, admissions, count, most_players);
	TimestampTz now = clock_now();
	StoredForecast forecast = load_forecast(queue);

	note_age(&tickets_by_age, queue->id, now);
	for (Admission *admission = admissions; admission < admissions + count; admission++)
	{
		if (!is_pending(admission))
			continue;

		const Request *request = &admission->request;

		add_party_offset(ladder, request->size, standings);

		Promise promise = promise_wait(&forecast, queue, request, standings);
		Row *row = store_new_row(live);

		row_set(row, TICKET_ID, Int64GetDatum(admission->ticket_id));
		row_set(row, TICKET_ENQUEUED_AT, TimestampTzGetDatum(now));
		row_set(row, TICKET_PREDICTED_WAIT, Float8GetDatum(promise.wait));
		row_set(row, TICKET_PREDICTED_WAIT_P90, Float8GetDatum(promise.wait_p90));
		row_set(row, TICKET_QUEUE_ID, Int32GetDatum(queue->id));
		row_set_pointer(row, TICKET_PLAYERS, make_text_array(request->players, request->size));
		set_ticket_skill(row, request->size, standings, request->skill);
		row_set_pointer(row, TICKET_KEY, request->key);
		row_set_pointer(row, TICKET_REGION, request->region);
		row_set_pointer(row, TICKET_REGIONS, request->regions);
		row_set_pointer(row, TICKET_LATENCY, request->latency);
		row_set_pointer(row, TICKET_ATTRIBUTES, request->attributes);
		row_set_pointer(row, TICKET_PLAYER_ATTRIBUTES, request->player_attributes);
		row_set_pointer(row, TICKET_SETTINGS, request->settings);
		row_set_pointer(row, TICKET_OPPONENTS, admission->opponents);
		record_ticket_event(queue, row, EVENT_WAITING, 0, now);
		if (count == 1)
			store_insert(live, row);
		else
			store_append(live, row);
		standings += request->size;
	}
}

/*
 * Batches
 */

/* Sorts the claims. A request that wants what an earlier one wants must wait for its outcome. */
static void
order_claims(Claims *claims)
{
	sort_claims(claims->items, claims->count);
	for (int i = 1; i < claims->count; i++)
		if (compare_names(claims->items[i].name, claims->items[i - 1].name) == 0)
			claims->items[i].admission->deferred = true;
}

static void
list_claims(Admission *admissions, int count, Claims *keys, Claims *players)
{
	int most_players = 0;

	for (int i = 0; i < count; i++)
		most_players += is_pending(&admissions[i]) ? admissions[i].request.size : 0;
	*keys = (Claims){palloc(count * sizeof(Claim))};
	*players = (Claims){palloc(most_players * sizeof(Claim))};

	for (Admission *admission = admissions; admission < admissions + count; admission++)
	{
		if (!is_pending(admission))
			continue;
		if (admission->request.key != NULL)
			keys->items[keys->count++] = (Claim){admission->request.key, admission};
		for (int i = 0; i < admission->request.size; i++)
			players->items[players->count++] = (Claim){admission->request.players[i], admission};
	}
	order_claims(keys);
	order_claims(players);
}

static void
number_tickets(Admission *admissions, int count)
{
	int64 *ids = palloc(count * sizeof(int64));
	int wanted = 0;

	for (int i = 0; i < count; i++)
		wanted += is_pending(&admissions[i]);
	store_next_ids("ticket_id_seq", wanted, ids);
	for (int i = 0; i < count; i++)
		if (is_pending(&admissions[i]))
			admissions[i].ticket_id = *ids++;
}

static bool
must_release(const Claim *claim)
{
	return claim->made && claim->admission->error_code != 0;
}

/* NULL if no request has a key. */
static Store *
open_keys(const Admission *admissions, int count)
{
	for (int i = 0; i < count; i++)
		if (admissions[i].request.key != NULL)
			return store_open("ticket_key", STORE_WRITE);
	return NULL;
}

/* In this order, a retry gets its ticket even if the queue would no longer let the party in. */
static void
screen_requests(const Queue *queue, Store *keys, Admission *admissions, int count,
				AdmissionCheck check)
{
	for (Admission *admission = admissions; admission < admissions + count; admission++)
	{
		CHECK_FOR_INTERRUPTS();
		if (!is_pending(admission))
			continue;
		if (admission->request.key != NULL)
			recall_key(keys, queue, admission);
		if (!admission->is_retry)
			check(admission, queue);
	}
}

/* Gives back what refused requests had claimed before they were refused. */
static void
release_claims(const Queue *queue, Claims keys, Claims players)
{
	Store *key_store = store_open("ticket_key", STORE_WRITE);
	Store *player_store = store_open("player_ticket", STORE_WRITE);

	for (int i = 0; i < keys.count; i++)
		if (must_release(&keys.items[i]))
			release_key(key_store, queue, &keys.items[i]);
	for (int i = 0; i < players.count; i++)
		if (must_release(&players.items[i]))
			release_player(player_store, &players.items[i]);
	store_close(player_store);
	store_close(key_store);
}

/* Admits those that share no key or player with an earlier one, and marks the rest deferred. */
static void
admit_independent(const Queue *queue, Admission *admissions, int count, AdmissionCheck check)
{
	Store *key_store = open_keys(admissions, count);
	Claims keys;
	Claims players;
	bool any_refused = false;

	screen_requests(queue, key_store, admissions, count, check);
	list_claims(admissions, count, &keys, &players);
	number_tickets(admissions, count);
	for (Claim *claim = keys.items; claim < keys.items + keys.count; claim++)
		if (is_pending(claim->admission))
			claim_key(key_store, queue, claim);
	if (key_store != NULL)
		store_close(key_store);

	/* In this order, so that any ticket which a player's row names is in sight. */
	Store *player_store = store_open("player_ticket", STORE_WRITE);
	Store *live = store_open("live_ticket", STORE_WRITE);

	for (Claim *claim = players.items; claim < players.items + players.count; claim++)
	{
		if (!is_pending(claim->admission))
			continue;
		claim_player(player_store, live, claim);
		any_refused |= !claim->made;
	}
	store_close(player_store);

	for (Claim *claim = players.items; claim < players.items + players.count; claim++)
		if (claim->replaced != 0 && claim->admission->request.no_rematch > 0)
			add_recent_opponents(&claim->admission->opponents, claim->name, claim->replaced,
								 claim->admission->request.no_rematch);

	write_tickets(live, queue, admissions, count, players.count);
	store_close(live);
	if (any_refused)
		release_claims(queue, keys, players);
}

void
admit(const Queue *queue, Admission *admissions, int count, AdmissionCheck check)
{
	PreventCommandIfReadOnly("enqueue");
	admit_independent(queue, admissions, count, check);
	for (int i = 0; i < count; i++)
	{
		if (!admissions[i].deferred)
			continue;
		admissions[i].deferred = false;
		admit_independent(queue, &admissions[i], 1, check);
	}
}
