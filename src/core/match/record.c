/*
 * record.c
 *		Writes a chosen lineup into the result: its region, its team numbers and its metrics.
 */
#include "core/match/index.h"
#include "core/match/rule.h"

#include "common/pg_prng.h"

typedef struct Recorder
{
	Placement *next; /* the first that is unused */
	char *space;
	double *skills; /* of each player of a match */
	double *points;
	int *numbers; /* of each team, and then where its placements go */
	int *sizes;
} Recorder;

void
release_matches(Host *host, MatchList *list)
{
	if (list->matches != NULL)
		host->release(host, list->matches);
	*list = (MatchList){0};
}

/* The result is one block, with room for every waiting ticket. */
static Recorder *
get_recorder(Pass *pass)
{
	if (pass->recorder != NULL)
		return pass->recorder;

	const SkillIndex *index = &pass->index;
	int openings = pass->pool->opening_count;
	size_t matches = Min(index->waiting, index->players / pass->fewest_seats + openings);
	int seats = openings > 0 ? MAX_MATCH_PLAYERS : pass->full.seats;
	Recorder *recorder = pass->recorder = pass_array(pass, Recorder, 1);

	size_t fixed = sizeof(Match) * matches + sizeof(Placement) * index->waiting;
	size_t for_rules =
		pass->checks.count == 0 ? 0 : index->players + sizeof(int32) * matches * pass->checks.count;

	pass->result->matches = pass->host->allocate(pass->host, fixed + for_rules);
	recorder->next = (Placement *) (pass->result->matches + matches);
	recorder->space = (char *) pass->result->matches + fixed;
	recorder->skills = pass_array(pass, double, seats);
	recorder->points = pass_array(pass, double, seats);
	recorder->numbers = pass_array(pass, int, seats + 1);
	recorder->sizes = pass_array(pass, int, seats);
	return recorder;
}

void *
result_space(Pass *pass, size_t bytes)
{
	char *space = pass->recorder->space;

	pass->recorder->space += INTALIGN(bytes);
	return space;
}

static bool
may_renumber(Pass *pass, const GroupLineup *lineup, const int *numbers)
{
	int *team_of = pass->split.team_of;

	for (int i = 0; i < lineup->group.count; i++)
		team_of[i] = numbers[lineup->team_of[i]];
	for (int team = 0; team < lineup->shape.teams; team++)
		if (!rules_allow_team(pass, &lineup->group, team_of, team))
			return false;
	return true;
}

/* Renumbers at random the teams that could change places, so that no number favours anybody. */
static void
shuffle_teams(Pass *pass, GroupLineup *lineup)
{
	const MatchSettings *settings = pass->settings;
	Shape *shape = &lineup->shape;
	int *numbers = pass->recorder->numbers;
	int *sizes = pass->recorder->sizes;
	pg_prng_state random;

	pg_prng_seed(&random, lineup->group.members[0]->ticket->id);
	for (int team = 0; team < shape->teams; team++)
	{
		int other = team;

		numbers[team] = team;
		if (settings->named_teams.count == 0)
			other = (int) pg_prng_uint64_range(&random, 0, team);
		else
			for (int earlier = 0, alike = 1; earlier < team; earlier++)
				if (shape->sizes[earlier] == shape->sizes[team] &&
					pass->full.sizes[earlier] == pass->full.sizes[team] &&
					pg_prng_uint64_range(&random, 0, alike++) == 0)
					other = earlier;
		numbers[team] = numbers[other];
		numbers[other] = team;
	}

	if (pass->distinct_teams && !may_renumber(pass, lineup, numbers))
		return;

	memcpy(sizes, shape->sizes, sizeof(int) * shape->teams);
	for (int team = 0; team < shape->teams; team++)
		shape->sizes[numbers[team]] = sizes[team];
	for (int i = 0; i < lineup->group.count; i++)
		lineup->team_of[i] = numbers[lineup->team_of[i]];
}

/* Each player's predictability, and each team's balance, from the players' own skills. */
static void
measure_players(Pass *pass, const GroupLineup *lineup)
{
	const Group *group = &lineup->group;
	double *skills = pass->recorder->skills;
	double *points = pass->recorder->points;
	int *present = pass->recorder->sizes;
	double beta = pass->pool->beta;
	double overall = 0;
	int count = 0;

	memset(pass->team_means, 0, sizeof(double) * lineup->shape.teams);
	memset(present, 0, sizeof(int) * lineup->shape.teams);
	for (int i = 0; i < group->count; i++)
	{
		const Entry *member = group->members[i];
		int team = lineup->team_of[i];

		for (int player = 0; player < member->size; player++, count++)
		{
			skills[count] = member->size == 1 ? member->skill : member->ticket->skills[player];
			pass->team_means[team] += skills[count];
			overall += skills[count];
		}
		present[team] += member->size;
	}

	/* A running match may have a team with nobody left in it. */
	for (int team = 0; team < lineup->shape.teams; team++)
		pass->team_means[team] =
			present[team] > 0 ? pass->team_means[team] / present[team] : overall / count;
	measure_teams(pass, &lineup->shape);

	for (int a = 0; a < count; a++)
	{
		double sum = 0;

		for (int b = 0; b < a; b++)
		{
			double pair = predictability_points(skills[a] - skills[b], beta);

			sum += pair;
			points[b] += pair;
		}
		points[a] = sum;
	}
	pass->work += 3 * (int64) count * count;
}

/* Milliseconds above each player's own best, as a mean over the party. */
static double
excess_latency(const Pool *pool, const Ticket *ticket, int region)
{
	double sum = 0;

	if (region == NO_REGION || ticket->latency_rows == 0)
		return 0;
	for (int row = 0; row < ticket->latency_rows; row++)
	{
		const float *latency = ticket->latency + (size_t) row * pool->region_count;
		float best = latency[region];

		for (int other = 0; other < pool->region_count; other++)
			best = Min(best, latency[other]);
		sum += (double) latency[region] - best;
	}
	return sum / ticket->latency_rows;
}

/* Members before the first are in a running match already. */
static void
write_placements(Pass *pass, const GroupLineup *lineup, int first, Match *match)
{
	const Group *group = &lineup->group;
	const double *points = pass->recorder->points + first;
	int *starts = pass->recorder->numbers;

	memset(starts, 0, sizeof(int) * (match->teams + 1));
	for (int i = first; i < group->count; i++)
		starts[lineup->team_of[i] + 1]++;
	for (int team = 1; team < match->teams; team++)
		starts[team] += starts[team - 1];

	for (int i = first; i < group->count; i++)
	{
		const Entry *member = group->members[i];
		int team = lineup->team_of[i];
		Placement *placement = &match->placements[starts[team]++];
		double sum = 0;

		for (int player = 0; player < member->size; player++)
			sum += *points++;
		placement->ticket = ticket_number(pass, member);
		placement->team = team;
		placement->metrics.predictability = sum / (member->size * Max(group->players - 1, 1));
		placement->metrics.team_balance = pass->team_points[team];
		placement->metrics.latency = excess_latency(pass->pool, member->ticket, match->region);
	}
}

void
record_match(Pass *pass, GroupLineup *lineup)
{
	Recorder *recorder = get_recorder(pass);
	const Group *group = &lineup->group;
	const Opening *opening = group->opening;
	int first = opening != NULL ? opening->count : 0;
	Match *match = &pass->result->matches[pass->result->count++];

	*match = (Match){
		.region = opening != NULL ? opening->region : best_region(pass, group),
		.count = group->count - first,
		.placements = recorder->next,
		.teams = lineup->shape.teams,
		.opening = opening != NULL ? (int) (opening - pass->pool->openings) : NO_OPENING,
		.surplus = opening == NULL && is_priced(pass) ? -lineup->cost : 0,
	};
	recorder->next += match->count;

	if (opening == NULL)
		shuffle_teams(pass, lineup);
	measure_players(pass, lineup);
	write_placements(pass, lineup, first, match);

	for (int i = 0; i < pass->checks.count; i++)
		if (pass->checks.items[i].rule->record != NULL)
			pass->checks.items[i].rule->record(pass, pass->checks.items[i].state, lineup, match);
	for (int i = first; i < group->count; i++)
		remove_entry(&pass->index, group->members[i]);
}
