/*
 * contents.c
 *		What an event says of its ticket or its match: the columns players and data.
 */
#include "pg/event/batch.h"

#include "core/bounds.h"
#include "pg/json.h"
#include "pg/queue/match.h"
#include "pg/queue/tables.h"
#include "pg/queue/ticket.h"

void
open_event_contents(EventContents *contents, const Store *batches)
{
	contents->live_tickets = store_open_beside("live_ticket", batches);
	contents->ended_tickets = store_open_beside("ended_ticket", batches);
	contents->live_matches = store_open_beside("live_match", batches);
	contents->ended_matches = store_open_beside("ended_match", batches);
}

void
close_event_contents(EventContents *contents)
{
	store_close(contents->live_tickets);
	store_close(contents->ended_tickets);
	store_close(contents->live_matches);
	store_close(contents->ended_matches);
}

/* A null column is left out. */
static void
push_text(JsonbParseState **state, const char *key, const Row *row, int column)
{
	if (!row_is_null(row, column))
		json_push_member(state, key, json_text(DatumGetTextPP(row_get(row, column))));
}

static void
push_document(JsonbParseState **state, const char *key, const Row *row, int column)
{
	if (!row_is_null(row, column))
		json_push_member(state, key, json_root(DatumGetJsonbP(row_get(row, column))));
}

static ArrayType *
describe_ticket(JsonbParseState **state, const Row *ticket)
{
	push_text(state, "key", ticket, TICKET_KEY);
	return DatumGetArrayTypeP(row_get(ticket, TICKET_PLAYERS));
}

static bool
concerns(Event event, const MatchSeat *seat)
{
	if (event.kind == EVENT_MATCH_LEFT)
		return seat->left_in == event.roster_version;
	if (event.kind == EVENT_MATCH_BACKFILLED)
		return seat->joined_in == event.roster_version;
	return is_seated(seat, event.roster_version);
}

static ArrayType *
describe_players(JsonbParseState **state, Event event, const Row *match)
{
	const MatchRoster *roster = read_match_roster(match);
	text *players[MAX_MATCH_PLAYERS];
	text *roles[MAX_MATCH_PLAYERS];
	int count = 0;

	json_push_key(state, "team");
	pushJsonbValue(state, WJB_BEGIN_ARRAY, NULL);
	for (const MatchSeat *seat = roster->seats; seat < roster->seats + roster->count; seat++)
		if (concerns(event, seat))
		{
			json_push_element(state, json_integer(seat->team));
			roles[count] = seat->role;
			players[count++] = seat->player;
		}
	pushJsonbValue(state, WJB_END_ARRAY, NULL);
	if (!row_is_null(match, MATCH_ROLES))
	{
		json_push_key(state, "roles");
		pushJsonbValue(state, WJB_BEGIN_ARRAY, NULL);
		for (int i = 0; i < count; i++)
			json_push_element(state, roles[i] ? json_text(roles[i]) : (JsonbValue){jbvNull});
		pushJsonbValue(state, WJB_END_ARRAY, NULL);
	}
	return make_text_array(players, count);
}

static ArrayType *
describe_match(JsonbParseState **state, Event event, const Row *match)
{
	json_push_member(state, "roster_version", json_integer(event.roster_version));
	push_text(state, "region", match, MATCH_REGION);
	push_document(state, "attributes", match, MATCH_ATTRIBUTES);
	if (event.kind == EVENT_MATCH_CONNECTED || event.kind == EVENT_MATCH_BACKFILLED)
		push_document(state, "connection", match, MATCH_CONNECTION);
	if (event.kind == EVENT_MATCH_ABORTED)
		push_text(state, "reason", match, MATCH_REASON);
	return describe_players(state, event, match);
}

static Row *
find_subject(EventContents *contents, Event event)
{
	Row *row = NULL;

	if (event.ticket_id != 0)
		return (row = find_ended_ticket(contents->ended_tickets, event.ticket_id)) != NULL
				   ? row
				   : find_live_ticket(contents->live_tickets, event.ticket_id);
	if (event.kind != EVENT_MATCH_ABORTED)
		row = store_find(contents->live_matches, live_match_key(event.match_id));
	return row != NULL ? row : store_find(contents->ended_matches, ended_match_key(event.match_id));
}

void
look_up_event(EventContents *contents, Event event, ArrayType **players, Jsonb **data)
{
	Row *row = find_subject(contents, event);
	JsonbParseState *state = NULL;

	*players = NULL;
	*data = NULL;
	if (row == NULL)
		return;
	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	*players =
		event.ticket_id != 0 ? describe_ticket(&state, row) : describe_match(&state, event, row);
	*data = JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL));
}
