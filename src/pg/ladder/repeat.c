/*
 * repeat.c
 *		Tells a result that is sent again from a different one for the same match.
 *
 * The time of play is not compared, since a retry may well say now() again.
 */
#include "pg/ladder/result.h"

#include "utils/builtins.h"

#include "pg/argument.h"
#include "pg/backend.h"

void
result_report_conflict(const LadderResult *result, const char *difference)
{
	ereport(ERROR, (errcode(ERRCODE_CONFLICTING_RESULT),
					errmsg("%s already has a different result",
						   result_label(result->match_id, result->external_id)),
					errdetail("The results differ in %s.", difference),
					errhint("To change a result, call matchmake.correct_result().")));
}

/* Starts at a guess, which is right when the players come in the same order. */
static int
seat_of(const LadderResult *result, const text *player, int guess)
{
	for (int i = 0; i < result->match.count; i++)
	{
		int seat = (guess + i) % result->match.count;

		if (compare_names(result->players[seat], player) == 0)
			return seat;
	}
	return -1;
}

static int
statistic_of(const MatchResult *match, const char *name)
{
	for (int i = 0; i < match->statistic_count; i++)
		if (strcmp(match->statistic_names[i], name) == 0)
			return i;
	return -1;
}

static bool
same_mode(const char *a, const char *b)
{
	return a == NULL || b == NULL ? a == b : strcmp(a, b) == 0;
}

static void
check_teams(const LadderResult *result, const LadderResult *stored, const int *seats)
{
	int16 *stored_team = palloc0((result->match.teams + 1) * sizeof(int16));

	if (result->match.teams != stored->match.teams)
		result_report_conflict(result, "their teams");
	for (int i = 0; i < result->match.count; i++)
	{
		const Seat *seat = &result->seats[i];
		const Seat *other = &stored->seats[seats[i]];

		if (stored_team[seat->team] != 0 && stored_team[seat->team] != other->team)
			result_report_conflict(result, "their teams");
		stored_team[seat->team] = other->team;
		if (result->match.ranks[seat->team - 1] != stored->match.ranks[other->team - 1])
			result_report_conflict(result, "their ranks");
		if (seat->participation != other->participation || seat->home != other->home ||
			seat->quit != other->quit)
			result_report_conflict(
				result, psprintf("the part of player \"%s\"", text_to_cstring(result->players[i])));
	}
}

static void
check_statistic(const LadderResult *result, const LadderResult *stored, const int *seats,
				const char *name, bool shared_only)
{
	const MatchResult *a = &result->match;
	const MatchResult *b = &stored->match;
	int in_a = statistic_of(a, name);
	int in_b = statistic_of(b, name);

	if (shared_only && (in_a < 0 || in_b < 0))
		return;
	for (int i = 0; i < a->count; i++)
	{
		float x = in_a < 0 ? NAN : a->statistics[i * a->statistic_count + in_a];
		float y = in_b < 0 ? NAN : b->statistics[seats[i] * b->statistic_count + in_b];

		if (x != y && !(isnan(x) && isnan(y)))
			result_report_conflict(result, psprintf("\"%s\" of player \"%s\"", name,
													text_to_cstring(result->players[i])));
	}
}

void
result_check_repeat(const LadderResult *result, const LadderResult *stored, bool shared_statistics)
{
	const MatchResult *a = &result->match;
	const MatchResult *b = &stored->match;
	int *seats = palloc(a->count * sizeof(int));

	for (int i = 0; i < a->count; i++)
		if (a->count != b->count || (seats[i] = seat_of(stored, result->players[i], i)) < 0)
			result_report_conflict(result, "their players");
	check_teams(result, stored, seats);
	if (!same_mode(a->mode, b->mode) || a->seconds != b->seconds ||
		a->importance != b->importance || a->margin != b->margin)
		result_report_conflict(result, "their details");
	for (int i = 0; i < a->statistic_count; i++)
		check_statistic(result, stored, seats, a->statistic_names[i], shared_statistics);
	for (int i = 0; i < b->statistic_count && !shared_statistics; i++)
		check_statistic(result, stored, seats, b->statistic_names[i], false);
}
