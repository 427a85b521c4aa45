/*
 * assemble.c
 *		Puts a match together from its rows in a history, and refuses one with a hole in it.
 *
 * Players are seated by name and teams numbered by their labels, so the order of the rows makes
 * no difference to any rating, not even in the last bit.
 */
#include "pg/ladder/import/source.h"

#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/timestamp.h"

#include "pg/argument.h"

typedef struct Assembly
{
	text *external_id;
	int count;
	const SourceRow **finals; /* for each seat */
	int snapshot_count;
	const SourceRow **snapshots;
	int32 *snapshot_positions;
	LadderResult *result;
} Assembly;

#define refuse(assembly, format, ...)                                                              \
	invalid_input("%s " format, result_label(0, (assembly)->external_id), __VA_ARGS__)

static char *
label_string(const SourceRow *row, Label label)
{
	return text_to_cstring(source_label(row, label));
}

static int
compare_labels(const SourceRow *a, const SourceRow *b, Label label)
{
	return compare_names(source_label(a, label), source_label(b, label));
}

/* A row with no slice is the final state, and NAN sorts last. */
static int
compare_by_player(const ListCell *a, const ListCell *b)
{
	const SourceRow *x = lfirst(a);
	const SourceRow *y = lfirst(b);
	int order = compare_labels(x, y, LABEL_PLAYER);

	return order != 0 ? order : float8_cmp_internal(x->slice, y->slice);
}

static int
compare_teams(const SourceRow *a, const SourceRow *b)
{
	/* Past 2^53, different labels can be the same double. */
	if (fabs(a->team) < 1e15 && a->team == b->team)
		return 0;

	int order = float8_cmp_internal(a->team, b->team);

	return order != 0 ? order : compare_labels(a, b, LABEL_TEAM);
}

static int
compare_seats_by_team(const void *a, const void *b, void *finals)
{
	return compare_teams(((const SourceRow **) finals)[*(const int *) a],
						 ((const SourceRow **) finals)[*(const int *) b]);
}

static void
check_present(const Assembly *assembly, const SourceRow *row, bool present, const char *field)
{
	if (!present)
		ereport(ERROR,
				(errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				 errmsg("%s has a row with no %s", result_label(0, assembly->external_id), field),
				 source_label(row, LABEL_PLAYER) != NULL
					 ? errdetail("Its player is \"%s\".", label_string(row, LABEL_PLAYER))
					 : 0));
}

/* Divides the rows into each player's final state and the snapshots before it. */
static void
seat_players(Assembly *assembly, List *rows)
{
	int count = list_length(rows);

	for (int i = 0; i < count; i++)
	{
		const SourceRow *row = list_nth(rows, i);

		check_present(assembly, row, source_label(row, LABEL_PLAYER) != NULL, "player");
		check_present(assembly, row, source_label(row, LABEL_TEAM) != NULL, "team");
	}
	list_sort(rows, compare_by_player);
	assembly->finals = palloc(count * sizeof(SourceRow *));
	assembly->snapshots = palloc(count * sizeof(SourceRow *));
	assembly->snapshot_positions = palloc(count * sizeof(int32));
	for (int i = 0; i < count; i++)
	{
		const SourceRow *row = list_nth(rows, i);
		const SourceRow *next = i + 1 < count ? list_nth(rows, i + 1) : NULL;

		if (next == NULL || compare_labels(row, next, LABEL_PLAYER) != 0)
		{
			assembly->finals[assembly->count++] = row;
			continue;
		}
		if (float8_eq(row->slice, next->slice) || compare_teams(row, next) != 0)
			refuse(assembly, "has player \"%s\" twice", label_string(row, LABEL_PLAYER));
		assembly->snapshot_positions[assembly->snapshot_count] = assembly->count + 1;
		assembly->snapshots[assembly->snapshot_count++] = row;
	}
	if (assembly->count > MAX_MATCH_PLAYERS)
		past_limit("%s has %d players, but the limit is %d", result_label(0, assembly->external_id),
				   assembly->count, MAX_MATCH_PLAYERS);
}

static void
number_teams(const Assembly *assembly)
{
	LadderResult *result = assembly->result;
	int32 *ranks = palloc(assembly->count * sizeof(int32));
	int seats[MAX_MATCH_PLAYERS];
	const SourceRow *first = NULL; /* of the present team */
	int16 teams = 0;

	for (int i = 0; i < assembly->count; i++)
		seats[i] = i;
	qsort_arg(seats, assembly->count, sizeof(int), compare_seats_by_team, assembly->finals);
	for (int i = 0; i < assembly->count; i++)
	{
		const SourceRow *row = assembly->finals[seats[i]];

		check_present(assembly, row, !isnan(row->rank), "rank");
		if (first == NULL || compare_teams(first, row) != 0)
		{
			first = row;
			ranks[teams++] = (int32) row->rank;
		}
		else if (row->rank != first->rank)
			refuse(assembly,
				   "has teammates with different ranks: %.0f for \"%s\" and %.0f for \"%s\"",
				   first->rank, label_string(first, LABEL_PLAYER), row->rank,
				   label_string(row, LABEL_PLAYER));
		result->seats[seats[i]].team = teams;
	}
	if (teams < 2)
		refuse(assembly, "has only one team, \"%s\"",
			   label_string(assembly->finals[0], LABEL_TEAM));
	result->match.teams = teams;
	result->match.ranks = ranks;
}

static void
read_details(const Assembly *assembly)
{
	MatchResult *match = &assembly->result->match;
	const SourceRow *with_mode = NULL;
	double importance = NAN;

	match->played_at = assembly->finals[0]->played_at;
	for (int i = 0; i < assembly->count; i++)
	{
		const SourceRow *row = assembly->finals[i];

		check_present(assembly, row, row->played_at != NEVER, "played_at");
		if (row->played_at != match->played_at)
			refuse(assembly, "has different values of played_at: %s and %s",
				   pstrdup(timestamptz_to_str(match->played_at)),
				   pstrdup(timestamptz_to_str(row->played_at)));
		if (source_label(row, LABEL_MODE) != NULL)
		{
			if (with_mode != NULL && compare_labels(with_mode, row, LABEL_MODE) != 0)
				refuse(assembly, "has different modes: \"%s\" and \"%s\"",
					   label_string(with_mode, LABEL_MODE), label_string(row, LABEL_MODE));
			with_mode = row;
		}
		match->seconds = fmax(match->seconds, row->seconds);
		match->margin = fmax(match->margin, row->margin);
		importance = fmax(importance, row->importance);
	}
	if (with_mode != NULL)
		match->mode = label_string(with_mode, LABEL_MODE);
	if (!isnan(importance))
		match->importance = importance;
}

/* The first seat that has the same party label. */
static int
party_of(const Assembly *assembly, int seat)
{
	const SourceRow *row = assembly->finals[seat];

	for (int first = 0; first < seat && source_label(row, LABEL_PARTY) != NULL; first++)
		if (source_label(assembly->finals[first], LABEL_PARTY) != NULL &&
			compare_labels(assembly->finals[first], row, LABEL_PARTY) == 0)
			return first;
	return seat;
}

static void
read_seats(const Assembly *assembly)
{
	LadderResult *result = assembly->result;
	int64 party[MAX_MATCH_PLAYERS];
	bool any_party = false;

	result->players = palloc(assembly->count * sizeof(text *));
	for (int i = 0; i < assembly->count; i++)
	{
		const SourceRow *row = assembly->finals[i];

		result->players[i] = source_label(row, LABEL_PLAYER);
		result->seats[i].home = row->home;
		result->seats[i].quit = row->quit;
		if (!isnan(row->participation))
			result->seats[i].participation = row->participation;
		party[i] = party_of(assembly, i);
		any_party |= party[i] != i;
		if (source_label(row, LABEL_CHARACTER) != NULL)
			result_set_character(result, i, source_label(row, LABEL_CHARACTER));
	}
	if (any_party)
		result_label_parties(result, party);
}

static float *
gather_statistics(const SourceRow **rows, int count, const StatisticChoice *statistics)
{
	float *values = palloc(sizeof(float) * count * statistics->count);
	float *next = values;

	for (int i = 0; i < count; i++)
		for (int j = 0; j < statistics->count; j++)
			*next++ = rows[i]->statistics[statistics->columns[j]];
	return values;
}

static void
read_statistics(const Assembly *assembly, const StatisticChoice *statistics)
{
	LadderResult *result = assembly->result;
	float *seconds = palloc(assembly->snapshot_count * sizeof(float));

	for (int i = 0; i < assembly->snapshot_count; i++)
		seconds[i] = (float) assembly->snapshots[i]->seconds;
	result->match.statistic_count = statistics->count;
	result->match.statistic_names = statistics->names;
	result->match.statistics = gather_statistics(assembly->finals, assembly->count, statistics);
	result->snapshots =
		(Snapshots){assembly->snapshot_count, assembly->snapshot_positions, seconds,
					gather_statistics(assembly->snapshots, assembly->snapshot_count, statistics)};
}

LadderResult *
assemble_match(text *external_id, List *rows, const StatisticChoice *statistics)
{
	Assembly assembly = {external_id};

	seat_players(&assembly, rows);
	assembly.result = result_create(assembly.count);
	assembly.result->external_id = external_id;
	number_teams(&assembly);
	read_details(&assembly);
	read_seats(&assembly);
	if (statistics->count > 0)
		read_statistics(&assembly, statistics);
	return assembly.result;
}
