/*
 * request.c
 *		Reads and checks a party's request to join a queue.
 */
#include "pg/queue/request.h"

#include "utils/builtins.h"

#include "core/bounds.h"
#include "pg/argument.h"
#include "pg/json.h"
#include "pg/queue/attribute.h"
#include "pg/settings.h"

/* In the order of enqueue's arguments, which start with the queue. */
typedef enum RequestField
{
	FIELD_PLAYERS = 1,
	FIELD_REGION,
	FIELD_LATENCY,
	FIELD_ATTRIBUTES,
	FIELD_PLAYER_ATTRIBUTES,
	FIELD_SKILL,
	FIELD_KEY,
	FIELD_SETTINGS,
	FIELD_END
} RequestField;

static const char *const field_names[FIELD_END] = {NULL,	  "players",	"region",
												   "latency", "attributes", "player_attributes",
												   "skill",	  "key",		"settings"};

const Setting ticket_settings[] = {
	{"weights", SETTING_OBJECT, offsetof(TicketSettings, weights),
	 "What each metric is worth to this ticket; one left out is as in its queue.",
	 .members = weight_settings},
	{"backend", SETTING_TEXT, offsetof(TicketSettings, backend),
	 "The ticket expires when the heartbeat of this name stops."},
	{NULL}};

TicketSettings
read_ticket_settings(const QueueSettings *queue, Jsonb *document)
{
	TicketSettings settings = {.weights = queue->match.weights};

	settings_overlay(
		document,
		(SettingGroup[]){{ticket_settings, &settings}, {limit_settings, &settings.limits}, {NULL}});
	return settings;
}

static void
set_latency(Request *request, const JsonbValue *given)
{
	LatencyTable table = read_ticket_latency(given, request->size, request->players);
	int count = interned_count(table.regions);
	text *regions[MAX_REGIONS];

	for (int i = 0; i < count; i++)
		regions[i] = interned_text(table.regions, i);
	request->region = nearest_region(&table, &request->home_latency);
	request->regions = make_text_array(regions, count);
	request->latency = make_real_array(table.latency, table.rows * count);
}

static Jsonb *
object_field(JsonbValue *fields, RequestField field)
{
	if (fields[field].type == jbvNull)
		return NULL;
	json_as_object(&fields[field], field_names[field]);
	json_check_size(fields[field].val.binary.len, field_names[field]);
	return JsonbValueToJsonb(&fields[field]);
}

static double
longest_finite(const Curve *curve)
{
	double longest = 0;

	for (int i = 0; i < curve->count; i++)
		if (isfinite(curve->points[i].y))
			longest = Max(longest, curve->points[i].y);
	return longest;
}

/* The checks that do not depend on how the request came. Only the jsonb fields are read. */
static void
finish_request(Request *request, JsonbValue *fields)
{
	if (request->size == 0)
		invalid_input("players must not be empty");
	check_players_differ(request->players, request->size);
	for (int i = 0; request->skill != NULL && i < request->size; i++)
		check_range(request->skill[i], -MAX_SKILL, MAX_SKILL, "skill");

	if (fields[FIELD_LATENCY].type != jbvNull)
		set_latency(request, &fields[FIELD_LATENCY]);

	request->attributes = object_field(fields, FIELD_ATTRIBUTES);
	request->player_attributes = object_field(fields, FIELD_PLAYER_ATTRIBUTES);
	if (request->player_attributes != NULL)
		json_by_player(&request->player_attributes->root, request->size, request->players,
					   "player_attributes");

	request->settings = object_field(fields, FIELD_SETTINGS);
}

void
check_request(Request *request, const Queue *queue)
{
	int largest = largest_team(&queue->settings->match);

	if (request->size > largest)
		invalid_input("a party of %d is larger than a team of queue \"%s\", which has %d",
					  request->size, text_to_cstring(queue->name), largest);
	request->no_rematch = longest_finite(&queue->settings->match.no_rematch);
	if (request->settings != NULL)
	{
		Curve own = read_ticket_settings(queue->settings, request->settings).limits.no_rematch;

		request->no_rematch = fmax(request->no_rematch, longest_finite(&own));
	}
	check_attributes(queue->settings, request);
}

void
request_from_arguments(Request *request, FunctionCallInfo fcinfo)
{
	static const RequestField documents[] = {FIELD_LATENCY, FIELD_ATTRIBUTES,
											 FIELD_PLAYER_ATTRIBUTES, FIELD_SETTINGS};
	JsonbValue fields[FIELD_END] = {0};

	request->players =
		array_names(required_arg(fcinfo, FIELD_PLAYERS, "players"), "players", &request->size);
	request->key = optional_name_arg(fcinfo, FIELD_KEY, "key");
	request->region = optional_name_arg(fcinfo, FIELD_REGION, "region");
	if (!PG_ARGISNULL(FIELD_SKILL))
	{
		int count;

		request->skill = array_reals(PG_GETARG_DATUM(FIELD_SKILL), "skill", &count);
		check_same_length("skill", count, "players", request->size);
	}
	for (size_t i = 0; i < lengthof(documents); i++)
		if (!PG_ARGISNULL(documents[i]))
			fields[documents[i]] = json_root(PG_GETARG_JSONB_P(documents[i]));
	finish_request(request, fields);
}

static void
read_players(Request *request, const JsonbValue *list)
{
	int size;
	JsonbContainer *given = json_as_list(list, "players", MAX_MATCH_PLAYERS, &size);
	text **players = palloc(size * sizeof(text *));

	for (int i = 0; i < size; i++)
		players[i] = json_as_name(getIthJsonbValueFromContainer(given, i), "player");
	request->size = size;
	request->players = players;
}

void
request_from_json(Request *request, const JsonbValue *ticket)
{
	JsonbContainer *object = json_as_object(ticket, "a ticket");
	JsonbValue fields[FIELD_END] = {0};

	if (json_member(object, "key", &fields[FIELD_KEY]))
		request->key = json_as_name(&fields[FIELD_KEY], "key");
	json_split_fields(object, "ticket field", field_names + FIELD_PLAYERS,
					  FIELD_END - FIELD_PLAYERS, 1, fields + FIELD_PLAYERS);
	read_players(request, &fields[FIELD_PLAYERS]);

	if (fields[FIELD_REGION].type != jbvNull)
		request->region = json_as_name(&fields[FIELD_REGION], "region");
	if (fields[FIELD_SKILL].type != jbvNull)
	{
		JsonbContainer *given = json_as_array(&fields[FIELD_SKILL], "skill");
		double *skill = palloc(request->size * sizeof(double));

		check_same_length("skill", JsonContainerSize(given), "players", request->size);
		for (int i = 0; i < request->size; i++)
			skill[i] =
				json_as_real(getIthJsonbValueFromContainer(given, i), "skill", -INFINITY, INFINITY);
		request->skill = skill;
	}
	finish_request(request, fields);
}
