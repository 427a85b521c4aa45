/*
 * backfill.c
 *		Fills the open places of running matches, before any new match forms.
 *
 * Tickets join one at a time, each under the rules at the longer of its own wait and the time for
 * which the places have been open. No policy holds them back: the match is already being played.
 */
#include "core/match/index.h"
#include "core/match/rule.h"

#define SPARE_APPLICANTS 32
#define LOOKS_PER_APPLICANT 16

typedef struct Applicant
{
	const Entry *entry;
	double score; /* its cost less its wait, so that a good fit and a long wait both count */
} Applicant;

typedef struct Backfill
{
	Pass *pass;
	GroupLineup *lineup;
	Entry *seated;
	double open_for;

	int *players; /* in each team */
	double *sums; /* of their skills */

	Applicant *applicants;
	int count;
	int *listed_for; /* for each entry of the index, the last opening that saw it */
} Backfill;

#define ST_SORT sort_applicants
#define ST_ELEMENT_TYPE Applicant
#define ST_COMPARE(a, b) (((a)->score > (b)->score) - ((a)->score < (b)->score))
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static void
add_to_team(Backfill *backfill, const Entry *entry, int team)
{
	GroupLineup *lineup = backfill->lineup;

	lineup->team_of[lineup->group.count] = team;
	group_add(&lineup->group, entry);
	backfill->players[team] += entry->size;
	backfill->sums[team] += entry->skill * entry->size;
}

static void
take_back(Backfill *backfill)
{
	Group *group = &backfill->lineup->group;
	const Entry *entry = group->members[group->count - 1];
	int team = backfill->lineup->team_of[group->count - 1];

	group_drop_last(group);
	backfill->players[team] -= entry->size;
	backfill->sums[team] -= entry->skill * entry->size;
}

static void
seat_players(Backfill *backfill, const Opening *opening)
{
	Pass *pass = backfill->pass;
	GroupLineup *lineup = backfill->lineup;
	Shape *shape = &lineup->shape;

	lineup->group = (Group){
		.members = lineup->group.members, .team = NO_TEAM, .shape = shape, .opening = opening};
	memset(backfill->players, 0, sizeof(int) * opening->teams);
	memset(backfill->sums, 0, sizeof(double) * opening->teams);
	for (int i = 0; i < opening->count; i++)
	{
		const Ticket *ticket = &pass->pool->tickets[opening->first_ticket + i];

		make_entry(pass, ticket, &backfill->seated[i]);
		add_to_team(backfill, &backfill->seated[i], opening->seats[i].team);
	}
	backfill->open_for = backfill->seated[0].wait;

	shape->teams = opening->teams;
	shape->seats = 0;
	for (int team = 0; team < shape->teams; team++)
		shape->seats += shape->sizes[team] = backfill->players[team] + opening->places[team];
	lineup->group.seats = shape->seats;
}

/* Sets the wait at which the rules are read for this ticket. */
static bool
may_meet_all(Backfill *backfill, const Entry *entry)
{
	Pass *pass = backfill->pass;
	Group *group = &backfill->lineup->group;

	group->wait = Max(backfill->open_for, entry->wait);
	for (int i = group->opening->count; i < group->count; i++)
		group->wait = Max(group->wait, group->members[i]->wait);

	double window = skill_window(pass, group->wait);

	pass->work += 3 * (int64) group->count + 15;
	for (int i = 0; i < group->count; i++)
		if (fabs(group->members[i]->skill - entry->skill) > window)
			return false;

	/* A match with no region is for those who can play anywhere. */
	return (group->opening->region != NO_REGION || entry->home == NO_REGION) &&
		   group->players + entry->size <= group->seats && may_join(pass, group, entry);
}

static double
score_of(const Backfill *backfill, const Entry *entry)
{
	const Pass *pass = backfill->pass;
	const Group *group = &backfill->lineup->group;
	double points = 0;

	for (int i = 0; i < group->count; i++)
		points += gap_points(pass->points, group->members[i]->skill - entry->skill);
	return (own_cost(pass, entry, group->opening->region) + entry->price) / entry->size +
		   2 * predictability_weight(pass, entry) * points / group->count - entry->wait;
}

static void
list_applicants(Backfill *backfill, Lane *lane, const Lane *filter, int wanted)
{
	Pass *pass = backfill->pass;
	const Group *group = &backfill->lineup->group;
	int number = (int) (group->opening - pass->pool->openings) + 1;
	int end = backfill->count + wanted;
	double sum = 0;
	Walk walk;

	for (int team = 0; team < group->shape->teams; team++)
		sum += backfill->sums[team];
	walk_from_skill(&walk, &pass->index, backfill->seated[0].ticket->kind, sum / group->players,
					lane, filter);
	for (int looks = LOOKS_PER_APPLICANT * wanted; looks > 0 && backfill->count < end; looks--)
	{
		const Entry *entry = walk_next(&walk);

		if (entry == NULL)
			return;

		int *listed_for = &backfill->listed_for[entry - pass->index.entries];

		if (*listed_for != number && may_meet_all(backfill, entry))
			backfill->applicants[backfill->count++] = (Applicant){entry, score_of(backfill, entry)};
		*listed_for = number;
	}
}

static double
gap_between_teams(const Backfill *backfill)
{
	double low = INFINITY;
	double high = -INFINITY;

	for (int team = 0; team < backfill->lineup->shape.teams; team++)
		if (backfill->players[team] > 0)
		{
			low = fmin(low, backfill->sums[team] / backfill->players[team]);
			high = fmax(high, backfill->sums[team] / backfill->players[team]);
		}
	return high - low;
}

/* Teams that are still short may be past team_gap, as long as each newcomer narrows the gap. */
static bool
newest_is_legal(Backfill *backfill, double gap, double gap_before)
{
	Pass *pass = backfill->pass;
	const Group *group = &backfill->lineup->group;
	const int *team_of = backfill->lineup->team_of;

	pass->work += 20 * (int64) group->count;
	return (gap <= team_gap_limit(pass, group) + 1e-9 ||
			(group->players < group->seats && gap <= gap_before)) &&
		   rules_allow_group(pass, group) &&
		   rules_allow_team(pass, group, team_of, team_of[group->count - 1]) &&
		   rules_allow_lineup(pass, group, team_of);
}

/* Puts a ticket on the legal team that is furthest short, and of those where it evens most. */
static void
try_applicant(Backfill *backfill, const Entry *entry)
{
	const Shape *shape = &backfill->lineup->shape;
	double gap_before = gap_between_teams(backfill);
	double best_gap = INFINITY;
	int best_room = entry->size;
	int best = NO_TEAM;

	if (!may_meet_all(backfill, entry))
		return;
	for (int team = 0; team < shape->teams && !must_stop(backfill->pass); team++)
	{
		int room = shape->sizes[team] - backfill->players[team];

		if (room < best_room)
			continue;
		add_to_team(backfill, entry, team);

		double gap = gap_between_teams(backfill);

		backfill->pass->work += 5 * (int64) shape->teams;
		if ((room > best_room || gap < best_gap) && newest_is_legal(backfill, gap, gap_before))
		{
			best = team;
			best_room = room;
			best_gap = gap;
		}
		take_back(backfill);
	}
	if (best != NO_TEAM)
		add_to_team(backfill, entry, best);
}

static void
fill_opening(Backfill *backfill, const Opening *opening)
{
	SkillIndex *index = &backfill->pass->index;
	GroupLineup *lineup = backfill->lineup;
	Group *group = &lineup->group;
	Lane *reach = reach_lane(index, opening->region);

	seat_players(backfill, opening);
	backfill->pass->work += 50 * (int64) opening->count;

	int wanted = Min(group->seats - group->players, SPARE_APPLICANTS) + SPARE_APPLICANTS;

	backfill->count = 0;
	list_applicants(backfill, reach, reach, wanted);
	for (int trait = 0; trait < MAX_TRAITS; trait++)
		if (index->traits_in_use >> trait & 1)
			list_applicants(backfill, &index->traits[trait], reach, SPARE_APPLICANTS / 8);
	sort_applicants(backfill->applicants, backfill->count);

	double wait = backfill->open_for;

	for (int i = 0; i < backfill->count && group->players < group->seats; i++)
		try_applicant(backfill, backfill->applicants[i].entry);
	for (int i = opening->count; i < group->count; i++)
		wait = Max(wait, group->members[i]->wait);
	group->wait = wait;
	if (group->count > opening->count)
		record_match(backfill->pass, lineup);
}

void
fill_openings(Pass *pass)
{
	if (pass->pool->opening_count == 0)
		return;

	Backfill backfill = {
		.pass = pass,
		.lineup = &pass->best,
		.seated = pass_array(pass, Entry, MAX_MATCH_PLAYERS),
		.players = pass_array(pass, int, MAX_MATCH_PLAYERS),
		.sums = pass_array(pass, double, MAX_MATCH_PLAYERS),
		.applicants = pass_array(pass, Applicant, (2 + MAX_TRAITS) * (size_t) SPARE_APPLICANTS),
		.listed_for = pass_array(pass, int, pass->index.count),
	};

	for (int i = 0; i < pass->pool->opening_count && pass->index.waiting > 0; i++)
	{
		if (must_stop(pass))
			return;
		if (pass->pool->openings[i].count > 0 &&
			pass->pool->openings[i].region < pass->pool->region_count)
			fill_opening(&backfill, &pass->pool->openings[i]);
	}
}
