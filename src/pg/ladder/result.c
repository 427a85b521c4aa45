/*
 * result.c
 *		A checked result, and its row in the ladder's history.
 */
#include "pg/ladder/result.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "pg/argument.h"

#define CHANGE_NUMBERS ((int) (sizeof(RatingChange) / sizeof(double)))

LadderResult *
result_create(int count)
{
	LadderResult *result = palloc0(sizeof(LadderResult));

	result->seats = palloc(count * sizeof(Seat));
	for (int i = 0; i < count; i++)
		result->seats[i] = (Seat){.participation = 1};
	result->match = (MatchResult){.count = count, .seats = result->seats, .importance = 1};
	return result;
}

char *
result_label(int64 match_id, const text *external_id)
{
	if (external_id != NULL)
		return psprintf("match \"%s\"", text_to_cstring(external_id));
	return match_id != 0 ? psprintf("match " INT64_FORMAT, match_id) : pstrdup("the match");
}

void
result_set_character(LadderResult *result, int seat, text *character)
{
	if (result->characters == NULL)
		result->characters = palloc0(result->match.count * sizeof(text *));
	result->characters[seat] = character;
}

/* A party is labelled by its first seat, and one who came alone has none. */
void
result_label_parties(LadderResult *result, const int64 *party)
{
	for (int i = 1; i < result->match.count; i++)
		for (int first = 0; first < i; first++)
			if (party[first] == party[i] && result->seats[first].team == result->seats[i].team)
			{
				result->seats[i].party = result->seats[first].party = (int16) (first + 1);
				break;
			}
}

void
result_seat(LadderResult *result, Roster *roster)
{
	for (int i = 0; i < result->match.count; i++)
	{
		int32 player = result->seats[i].player = roster_number(roster, result->players[i]);

		/* Among a million players each of these is a wait for memory, which can overlap. */
		__builtin_prefetch(&roster->ratings[player]);
		__builtin_prefetch(&roster->ratings[player].games);
		__builtin_prefetch(&roster->members[player].progress);
	}
}

/*
 * Reading a row
 */

static void
check_intact(bool intact)
{
	if (!intact)
		ereport(ERROR, (errcode(ERRCODE_DATA_CORRUPTED), errmsg("a stored result is damaged")));
}

/* The elements of an array column, or NULL. A count of -1 is filled in, and any other checked. */
static void *
column_elements(const Row *row, int column, int *count)
{
	if (row_is_null(row, column))
	{
		*count = Max(*count, 0);
		return NULL;
	}

	ArrayType *array = DatumGetArrayTypeP(row_get(row, column));
	int found = ARR_NDIM(array) == 1 ? ARR_DIMS(array)[0] : 0;

	check_intact(!ARR_HASNULL(array) && (*count < 0 || *count == found));
	*count = found;
	return ARR_DATA_PTR(array);
}

static void *
column_of_length(const Row *row, int column, int count)
{
	return column_elements(row, column, &count);
}

/* An empty text stands for NULL. */
static text **
column_texts(const Row *row, int column, int *count)
{
	char *next = column_elements(row, column, count);

	if (next == NULL)
		return NULL;

	text **texts = palloc(*count * sizeof(text *));

	for (int i = 0; i < *count; i++)
	{
		texts[i] = VARSIZE_ANY_EXHDR(next) > 0 ? (text *) next : NULL;
		next += INTALIGN(VARSIZE_ANY(next));
	}
	return texts;
}

static const int32 *
column_positions(const Row *row, int column, const LadderResult *result, int *count)
{
	*count = -1;

	const int32 *positions = column_elements(row, column, count);

	for (int i = 0; i < *count; i++)
		check_intact(positions[i] >= 1 && positions[i] <= result->match.count);
	return positions;
}

static void
read_seats(LadderResult *result, const Row *row)
{
	int count = result->match.count;
	const int32 *team = column_of_length(row, RESULT_TEAM, count);
	const double *participation = column_of_length(row, RESULT_PARTICIPATION, count);
	const int32 *party = column_of_length(row, RESULT_PARTY, count);

	for (int i = 0; i < count; i++)
	{
		check_intact(result->players[i] != NULL && team[i] >= 1 && team[i] <= result->match.teams);
		result->seats[i].team = (int16) team[i];
		if (participation != NULL)
			result->seats[i].participation = participation[i];
		if (party != NULL)
		{
			check_intact(party[i] >= 0 && party[i] <= MAX_MATCH_PLAYERS);
			result->seats[i].party = (int16) party[i];
		}
	}
	result->characters = column_texts(row, RESULT_CHARACTERS, &count);

	const int32 *positions = column_positions(row, RESULT_HOME, result, &count);

	for (int i = 0; i < count; i++)
		result->seats[positions[i] - 1].home = true;
	positions = column_positions(row, RESULT_QUIT, result, &count);
	for (int i = 0; i < count; i++)
		result->seats[positions[i] - 1].quit = true;
}

static void
read_statistics(LadderResult *result, const Row *row)
{
	MatchResult *match = &result->match;
	Snapshots *snapshots = &result->snapshots;
	int count = -1;
	text **texts = column_texts(row, RESULT_STATISTIC_NAMES, &count);

	if (count == 0)
		return;

	const char **names = palloc(count * sizeof(char *));

	for (int i = 0; i < count; i++)
	{
		check_intact(texts[i] != NULL);
		names[i] = text_to_cstring(texts[i]);
	}
	match->statistic_count = count;
	match->statistic_names = names;
	match->statistics = column_of_length(row, RESULT_STATISTICS, match->count * count);
	check_intact(count <= MAX_STATISTICS && match->statistics != NULL);

	snapshots->positions =
		column_positions(row, RESULT_SNAPSHOT_POSITIONS, result, &snapshots->count);
	snapshots->seconds = column_of_length(row, RESULT_SNAPSHOT_SECONDS, snapshots->count);
	snapshots->statistics =
		column_of_length(row, RESULT_SNAPSHOT_STATISTICS, snapshots->count * count);
	check_intact(snapshots->count == 0 ||
				 (snapshots->seconds != NULL && snapshots->statistics != NULL));
}

static double
column_real(const Row *row, int column, double fallback)
{
	return row_is_null(row, column) ? fallback : DatumGetFloat8(row_get(row, column));
}

LadderResult *
result_read(const Row *row)
{
	int count = -1;
	text **players = column_texts(row, RESULT_PLAYERS, &count);
	LadderResult *result = result_create(count);
	MatchResult *match = &result->match;

	result->match_id = DatumGetInt64(row_get(row, RESULT_MATCH_ID));
	result->turn = DatumGetInt64(row_get(row, RESULT_TURN));
	result->batch = DatumGetInt64(row_get(row, RESULT_BATCH));
	if (!row_is_null(row, RESULT_EXTERNAL_ID))
		result->external_id = DatumGetTextPP(row_get(row, RESULT_EXTERNAL_ID));
	result->players = players;

	match->teams = -1;
	match->ranks = column_elements(row, RESULT_RANKS, &match->teams);
	check_intact(match->teams >= 2 && match->teams <= count && count <= MAX_MATCH_PLAYERS);
	match->played_at = DatumGetTimestampTz(row_get(row, RESULT_PLAYED_AT));
	if (!row_is_null(row, RESULT_MODE))
		match->mode = TextDatumGetCString(row_get(row, RESULT_MODE));
	match->seconds = column_real(row, RESULT_SECONDS, 0);
	match->importance = column_real(row, RESULT_IMPORTANCE, 1);
	match->margin = column_real(row, RESULT_MARGIN, 0);
	read_seats(result, row);
	read_statistics(result, row);
	return result;
}

void
result_read_ratings(LadderResult *result, const Row *row)
{
	int count = result->match.count;

	result->forecast = column_of_length(row, RESULT_FORECAST, result->match.teams);
	result->changes = column_of_length(row, RESULT_RATINGS, count * CHANGE_NUMBERS);
	result->undo_count = -1;
	result->undo = column_elements(row, RESULT_UNDO, &result->undo_count);
}

/*
 * Writing a row
 */

static void
set_ints(Row *row, int column, const int32 *values, int count)
{
	if (count > 0)
		row_set_pointer(row, column, make_int_array(values, count));
}

static void
set_floats(Row *row, int column, const float *values, int count)
{
	if (count > 0)
		row_set_pointer(row, column, make_float_array(values, count));
}

static void
set_real_unless(Row *row, int column, double value, double fallback)
{
	if (value != fallback)
		row_set(row, column, Float8GetDatum(value));
}

static void
write_seats(const LadderResult *result, Row *row)
{
	int count = result->match.count;
	int32 team[MAX_MATCH_PLAYERS], party[MAX_MATCH_PLAYERS];
	int32 home[MAX_MATCH_PLAYERS], quit[MAX_MATCH_PLAYERS];
	double participation[MAX_MATCH_PLAYERS];
	int homes = 0, quits = 0;
	bool any_party = false, any_partial = false;

	for (int i = 0; i < count; i++)
	{
		const Seat *seat = &result->seats[i];

		team[i] = seat->team;
		party[i] = seat->party;
		participation[i] = seat->participation;
		any_party |= seat->party != 0;
		any_partial |= seat->participation != 1;
		if (seat->home)
			home[homes++] = i + 1;
		if (seat->quit)
			quit[quits++] = i + 1;
	}
	set_ints(row, RESULT_TEAM, team, count);
	set_ints(row, RESULT_PARTY, party, any_party ? count : 0);
	set_ints(row, RESULT_HOME, home, homes);
	set_ints(row, RESULT_QUIT, quit, quits);
	if (any_partial)
		row_set_pointer(row, RESULT_PARTICIPATION, make_real_array(participation, count));
}

static void
write_characters(const LadderResult *result, Row *row)
{
	text *characters[MAX_MATCH_PLAYERS];
	text *none = cstring_to_text("");

	for (int i = 0; i < result->match.count; i++)
		characters[i] = result->characters[i] != NULL ? result->characters[i] : none;
	row_set_pointer(row, RESULT_CHARACTERS, make_text_array(characters, result->match.count));
}

static void
write_statistics(const LadderResult *result, Row *row)
{
	const Snapshots *snapshots = &result->snapshots;
	int count = result->match.statistic_count;
	text *names[MAX_STATISTICS];

	for (int i = 0; i < count; i++)
		names[i] = cstring_to_text(result->match.statistic_names[i]);
	row_set_pointer(row, RESULT_STATISTIC_NAMES, make_text_array(names, count));
	set_floats(row, RESULT_STATISTICS, result->match.statistics, result->match.count * count);
	set_ints(row, RESULT_SNAPSHOT_POSITIONS, snapshots->positions, snapshots->count);
	set_floats(row, RESULT_SNAPSHOT_SECONDS, snapshots->seconds, snapshots->count);
	set_floats(row, RESULT_SNAPSHOT_STATISTICS, snapshots->statistics, snapshots->count * count);
}

void
result_write(const LadderResult *result, const Ladder *ladder, Row *row)
{
	const MatchResult *match = &result->match;

	row_set(row, RESULT_MATCH_ID, Int64GetDatum(result->match_id));
	row_set(row, RESULT_TURN, Int64GetDatum(result->turn));
	row_set(row, RESULT_BATCH, Int64GetDatum(result->batch));
	row_set(row, RESULT_PLAYED_AT, TimestampTzGetDatum(match->played_at));
	row_set(row, RESULT_LADDER_ID, Int32GetDatum(ladder->id));
	row_set(row, RESULT_VOIDED, BoolGetDatum(false));
	row_set_pointer(row, RESULT_EXTERNAL_ID, result->external_id);
	if (match->mode != NULL)
		row_set_pointer(row, RESULT_MODE, cstring_to_text(match->mode));
	set_real_unless(row, RESULT_SECONDS, match->seconds, 0);
	set_real_unless(row, RESULT_IMPORTANCE, match->importance, 1);
	set_real_unless(row, RESULT_MARGIN, match->margin, 0);
	row_set_pointer(row, RESULT_PLAYERS, make_text_array(result->players, match->count));
	set_ints(row, RESULT_RANKS, match->ranks, match->teams);
	write_seats(result, row);
	if (result->characters != NULL)
		write_characters(result, row);
	if (match->statistic_count > 0)
		write_statistics(result, row);
}

void
result_write_ratings(const LadderResult *result, Row *row)
{
	int count = result->match.count;

	row_set_pointer(row, RESULT_FORECAST, make_real_array(result->forecast, result->match.teams));
	row_set_pointer(row, RESULT_RATINGS,
					make_real_array((const double *) result->changes, count * CHANGE_NUMBERS));
	row_set_pointer(row, RESULT_UNDO, make_bigint_array(result->undo, result->undo_count));
}
