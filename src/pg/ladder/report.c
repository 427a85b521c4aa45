/*
 * report.c
 *		Checks what a caller reports of a match, and reads its stats and details.
 */
#include "pg/ladder/result.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "pg/argument.h"
#include "pg/json.h"

/* A player's statistics at one moment. */
typedef struct Sample
{
	int32 seat;
	float seconds;
	float values[MAX_STATISTICS];
} Sample;

typedef struct StatsReader
{
	LadderResult *result;
	const char **names; /* of the statistics, in the order met */
	int name_count;
	List *finals; /* of Sample */
	List *snapshots;
	List *parties; /* of the labels met */
} StatsReader;

static void
read_details(LadderResult *result, Jsonb *details)
{
	static const char *const keys[] = {"mode", "seconds", "importance", "margin"};
	MatchResult *match = &result->match;
	JsonbValue root = json_root(details), key, value;
	JsonbIterator *members = JsonbIteratorInit(json_as_object(&root, "details"));

	while (json_next(&members, &key, &value))
	{
		bool given = value.type != jbvNull;

		if (json_string_is(&key, "mode"))
			match->mode = given ? text_to_cstring(json_as_name(&value, "mode")) : NULL;
		else if (json_string_is(&key, "seconds"))
			match->seconds = given ? json_as_real(&value, "seconds", 0, MAX_SECONDS) : 0;
		else if (json_string_is(&key, "importance"))
			match->importance = given ? json_as_real(&value, "importance", 0, MAX_IMPORTANCE) : 1;
		else if (json_string_is(&key, "margin"))
			match->margin = given ? json_as_real(&value, "margin", 0, MAX_STATISTIC) : 0;
		else
			json_unknown_key(&key, "detail", keys, lengthof(keys));
	}
}

static bool
read_flag(const JsonbValue *value, const char *what)
{
	if (value->type == jbvNumeric)
		return json_as_integer(value, what, 0, 1) == 1;
	return json_as_bool(value, what);
}

static Sample *
new_sample(int seat)
{
	Sample *sample = palloc(sizeof(Sample));

	sample->seat = seat;
	sample->seconds = NAN;
	for (int i = 0; i < MAX_STATISTICS; i++)
		sample->values[i] = NAN;
	return sample;
}

static void
read_statistic(StatsReader *reader, Sample *sample, const JsonbValue *key, const JsonbValue *value)
{
	if (json_string_is(key, "seconds"))
	{
		sample->seconds = (float) json_as_real(value, "seconds", 0, MAX_SECONDS);
		return;
	}

	int column = 0;

	while (column < reader->name_count && !json_string_is(key, reader->names[column]))
		column++;
	if (column == MAX_STATISTICS)
		past_limit("a match can have at most %d statistics", MAX_STATISTICS);
	if (column == reader->name_count)
		reader->names[reader->name_count++] = text_to_cstring(json_as_name(key, "statistic"));
	sample->values[column] =
		(float) json_as_real(value, reader->names[column], -MAX_STATISTIC, MAX_STATISTIC);
}

static void
read_slices(StatsReader *reader, int seat, const JsonbValue *list)
{
	JsonbIterator *slices = JsonbIteratorInit(json_as_array(list, "slices"));
	JsonbValue slice, key, value;

	while (json_next(&slices, NULL, &slice))
	{
		JsonbIterator *members = JsonbIteratorInit(json_as_object(&slice, "a slice"));
		Sample *sample = new_sample(seat);

		CHECK_FOR_INTERRUPTS();
		if (list_length(reader->snapshots) == MAX_SNAPSHOTS)
			past_limit("a match can have at most %d slices", MAX_SNAPSHOTS);
		while (json_next(&members, &key, &value))
			if (value.type != jbvNull)
				read_statistic(reader, sample, &key, &value);
		reader->snapshots = lappend(reader->snapshots, sample);
	}
}

/* Negative, so as to differ from the number of any party that a queue knows of. */
static int64
party_number(StatsReader *reader, const text *label)
{
	ListCell *cell;

	foreach (cell, reader->parties)
		if (compare_names(lfirst(cell), label) == 0)
			return PG_INT64_MIN + foreach_current_index(cell);
	reader->parties = lappend(reader->parties, unconstify(text *, label));
	return PG_INT64_MIN + list_length(reader->parties) - 1;
}

static void
read_player(StatsReader *reader, int seat, const JsonbValue *object, int64 *party)
{
	LadderResult *result = reader->result;
	JsonbIterator *members = JsonbIteratorInit(json_as_object(object, "a player's stats"));
	Sample *final = new_sample(seat);
	JsonbValue key, value;

	while (json_next(&members, &key, &value))
	{
		if (value.type == jbvNull)
			continue;
		if (json_string_is(&key, "participation"))
			result->seats[seat].participation = json_as_real(&value, "participation", 0, 1);
		else if (json_string_is(&key, "quit"))
			result->seats[seat].quit = read_flag(&value, "quit");
		else if (json_string_is(&key, "home"))
			result->seats[seat].home = read_flag(&value, "home");
		else if (json_string_is(&key, "party"))
			party[seat] = party_number(reader, json_as_label(&value, "party"));
		else if (json_string_is(&key, "slices"))
			read_slices(reader, seat, &value);
		else if (json_string_is(&key, "character"))
			result_set_character(result, seat, json_as_label(&value, "character"));
		else
			read_statistic(reader, final, &key, &value);
	}
	reader->finals = lappend(reader->finals, final);
}

static void
keep_statistics(const StatsReader *reader)
{
	LadderResult *result = reader->result;
	size_t width = reader->name_count;
	int count = list_length(reader->snapshots);
	float *finals = palloc(result->match.count * width * sizeof(float));
	float *values = palloc(count * width * sizeof(float));
	float *seconds = palloc(count * sizeof(float));
	int32 *positions = palloc(count * sizeof(int32));
	ListCell *cell;

	for (size_t i = 0; i < result->match.count * width; i++)
		finals[i] = NAN;
	foreach (cell, reader->finals)
	{
		const Sample *sample = lfirst(cell);

		memcpy(&finals[sample->seat * width], sample->values, width * sizeof(float));
	}
	foreach (cell, reader->snapshots)
	{
		const Sample *sample = lfirst(cell);
		int i = foreach_current_index(cell);

		positions[i] = sample->seat + 1;
		seconds[i] = sample->seconds;
		memcpy(&values[i * width], sample->values, width * sizeof(float));
	}
	result->match.statistic_count = reader->name_count;
	result->match.statistic_names = reader->names;
	result->match.statistics = finals;
	result->snapshots = (Snapshots){count, positions, seconds, values};
}

static void
refuse_stranger(const Report *report, JsonbContainer *stats)
{
	JsonbIterator *members = JsonbIteratorInit(stats);
	JsonbValue key, value;

	while (json_next(&members, &key, &value))
	{
		text *player = json_as_name(&key, "a player in stats");
		int seat = 0;

		while (seat < report->count && compare_names(report->players[seat], player) != 0)
			seat++;
		if (seat == report->count)
			invalid_input("stats names player \"%s\", who is not in %s", text_to_cstring(player),
						  result_label(report->match_id, report->external_id));
	}
}

static void
name_player(void *player)
{
	errcontext("stats of player \"%s\"", text_to_cstring(player));
}

static void
read_stats(LadderResult *result, const Report *report, int64 *party)
{
	JsonbValue root = json_root(report->stats), value;
	JsonbContainer *stats = json_as_object(&root, "stats");
	StatsReader reader = {result, palloc(MAX_STATISTICS * sizeof(char *))};
	uint32 found = 0;

	for (int seat = 0; seat < report->count; seat++)
	{
		text *player = report->players[seat];
		ErrorContextCallback context = {error_context_stack, name_player, player};

		if (getKeyJsonValueFromContainer(stats, VARDATA_ANY(player), VARSIZE_ANY_EXHDR(player),
										 &value) == NULL)
			continue;
		found++;
		error_context_stack = &context;
		if (value.type != jbvNull)
			read_player(&reader, seat, &value, party);
		error_context_stack = context.previous;
	}
	if (found != JsonContainerSize(stats))
		refuse_stranger(report, stats);
	if (reader.name_count > 0)
		keep_statistics(&reader);
	list_free_deep(reader.finals);
	list_free_deep(reader.snapshots);
}

LadderResult *
result_from_report(const Report *report)
{
	check_ranks(report->teams, count_teams(report->team, report->count));
	check_players_differ(report->players, report->count);

	LadderResult *result = result_create(report->count);
	int64 party[MAX_MATCH_PLAYERS];

	result->match_id = report->match_id;
	result->external_id = report->external_id;
	result->players = report->players;
	result->match.teams = report->teams;
	result->match.ranks = report->ranks;
	result->match.played_at = report->played_at;
	for (int i = 0; i < report->count; i++)
	{
		result->seats[i].team = (int16) report->team[i];
		party[i] = report->party != NULL ? report->party[i] : i;
		if (report->participation != NULL)
			result->seats[i].participation = report->participation[i];
		result->seats[i].quit = report->quit != NULL && report->quit[i];
	}
	if (report->details != NULL)
		read_details(result, report->details);
	if (report->stats != NULL)
		read_stats(result, report, party);
	result_label_parties(result, party);
	return result;
}
