/*
 * referee.h
 *		An independent judge of matches, written from docs/rules.md and sharing no code with the
 *		matcher. It is as plain as can be, and slow.
 */
#ifndef MATCHMAKE_REFEREE_H
#define MATCHMAKE_REFEREE_H

#include "core/match/matcher.h"

#define MOST_TICKETS 600
#define MOST_TEAMS 4
#define MOST_IN_TEAM 5
#define MOST_PLAYERS (MOST_TEAMS * MOST_IN_TEAM)
#define REGIONS 3
#define ROLES 3
#define PLATFORMS 3

typedef struct Player
{
	double skill;
	float latency[REGIONS];
	unsigned maps; /* these two are bit sets, empty if left out */
	unsigned roles;
	double level; /* NaN if left out */
	double cost;
	int platform;
	double consents_after;
	unsigned consents_to;
} Player;

typedef struct Entrant
{
	int size;
	Player players[MOST_IN_TEAM];
	double wait;
	int games;
	int build;
	bool anywhere;
	TicketLimits limits;
	int blocks; /* another entrant, or -1 */
	int met;
	float met_ago;
} Entrant;

typedef struct World
{
	MatchSettings rules;
	int count;
	Entrant entrants[MOST_TICKETS];
} World;

typedef struct Proposal
{
	int count;
	int entrants[MOST_PLAYERS];
	int team[MOST_PLAYERS];
} Proposal;

#define foreach_entrant(e, i, world, match)                                                        \
	for (int i = 0; i < (match)->count; i++)                                                       \
		for (const Entrant *e = &(world)->entrants[(match)->entrants[i]]; e != NULL; e = NULL)
#define foreach_player(p, e) for (const Player *p = (e)->players; p < (e)->players + (e)->size; p++)

/* The rules of the tests are steps: one value, or one until some time and then another. */
static double
value_at(Curve rule, double wait, double if_absent)
{
	if (rule.count == 0)
		return if_absent;

	double value = rule.count == 1 || wait < rule.points[1].x ? rule.points[0].y : rule.points[2].y;

	return isinf(value) && isfinite(if_absent) ? 0 : value;
}

static double
party_skill(const World *world, const Entrant *entrant)
{
	double sum = 0;
	double best = -INFINITY;

	foreach_player (player, entrant)
	{
		sum += player->skill;
		best = fmax(best, player->skill);
	}
	return world->rules.party_skill == PARTY_BEST ? best : sum / entrant->size;
}

static double
party_level(const Entrant *entrant)
{
	double sum = 0;
	int given = 0;

	foreach_player (player, entrant)
	{
		sum += isnan(player->level) ? 0 : player->level;
		given += !isnan(player->level);
	}
	return given > 0 ? sum / given : NAN;
}

static double
longest_wait(const World *world, const Proposal *match)
{
	double wait = 0;

	foreach_entrant (entrant, i, world, match)
		wait = fmax(wait, entrant->wait);
	return wait;
}

/* What one entrant has against another, or NULL. */
static const char *
objection(const World *world, int own, int other, double wait)
{
	const MatchSettings *rules = &world->rules;
	const AttributeRule *distance = rules->distance.items;
	const Entrant *a = &world->entrants[own];
	const Entrant *b = &world->entrants[other];
	double gap = fabs(party_skill(world, a) - party_skill(world, b));
	double elite = value_at(rules->newcomers.max_skill, wait, INFINITY);

	if (a->build != b->build)
		return "equal";
	if (gap > value_at(rules->skill_gap, wait, INFINITY) ||
		gap > value_at(a->limits.skill_gap, a->wait, INFINITY))
		return "skill_gap";
	if (a->blocks == other)
		return "block";
	if (a->met == other && a->met_ago < fmax(value_at(rules->no_rematch, wait, 0),
											 value_at(a->limits.no_rematch, a->wait, 0)))
		return "no_rematch";
	if (rules->distance.count > 0 &&
		fabs(party_level(a) - party_level(b)) > value_at(distance->max, wait, INFINITY))
		return "distance";
	foreach_player (p, a)
		foreach_player (q, b)
		{
			if (a->games < rules->newcomers.games && p->skill <= elite && q->skill > elite)
				return "newcomers";
			if (rules->cross_play.attribute != NULL && p->platform != q->platform &&
				a->wait < p->consents_after && !(p->consents_to >> q->platform & 1))
				return "cross_play";
		}
	return NULL;
}

/* Summed over players; infinite if someone cannot play there. */
static double
latency_to(const World *world, const Proposal *match, int region)
{
	double sum = 0;

	foreach_entrant (entrant, i, world, match)
		foreach_player (player, entrant)
		{
			double ceiling = fmin(value_at(world->rules.max_latency, entrant->wait, INFINITY),
								  value_at(entrant->limits.max_latency, entrant->wait, INFINITY));

			if (!entrant->anywhere)
				sum += player->latency[region] <= ceiling ? player->latency[region] : INFINITY;
		}
	return sum;
}

static double
least_latency(const World *world, const Proposal *match)
{
	double least = INFINITY;

	for (int region = 0; region < REGIONS; region++)
		least = fmin(least, latency_to(world, match, region));
	return least;
}

static unsigned
shared_maps(const World *world, const Proposal *match)
{
	unsigned maps = ~0U;

	foreach_entrant (entrant, i, world, match)
		foreach_player (player, entrant)
			maps &= player->maps != 0 ? player->maps : ~0U;
	return maps;
}

static int
full_size(const World *world, int team)
{
	const NamedTeam *named = world->rules.named_teams.items;

	return world->rules.named_teams.count > 0 ? named[team].size : world->rules.team_size;
}

/* Room has one more element than there are roles, for the seats that are free for anyone. */
static void
count_seats(const World *world, int team, double wait, int *room)
{
	const Role *roles = world->rules.roles.items;
	const NamedTeam *named = world->rules.named_teams.items;

	room[ROLES] = full_size(world, team);
	for (int role = 0; role < ROLES; role++)
	{
		bool here = role < world->rules.roles.count &&
					(roles[role].team == NULL || roles[role].team == named[team].name);

		room[role] = here ? (int) value_at(roles[role].count, wait, 1) : 0;
		room[ROLES] -= room[role];
	}
}

static bool
can_seat(const unsigned *offers, int count, int *room)
{
	bool seated = count == 0;

	for (int role = 0; role <= ROLES && !seated; role++)
		if (room[role] > 0 && (role == ROLES || offers[0] == 0 || (offers[0] >> role & 1)))
		{
			room[role]--;
			seated = can_seat(offers + 1, count - 1, room);
			room[role]++;
		}
	return seated;
}

typedef struct Side
{
	int players;
	int largest_party;
	double skill;
	double lowest;
	double highest;
	double cost;
	unsigned offers[MOST_PLAYERS * MOST_IN_TEAM];
} Side;

static Side
side_of(const World *world, const Proposal *match, int team)
{
	Side side = {.lowest = INFINITY, .highest = -INFINITY};

	foreach_entrant (entrant, i, world, match)
		if (match->team[i] == team)
			foreach_player (player, entrant)
			{
				side.offers[side.players++] = player->roles;
				side.largest_party = Max(side.largest_party, entrant->size);
				side.skill += party_skill(world, entrant);
				side.lowest = fmin(side.lowest, party_skill(world, entrant));
				side.highest = fmax(side.highest, party_skill(world, entrant));
				side.cost += player->cost;
			}
	return side;
}

static bool
breaks_total(const World *world, TotalScope scope, double total, double wait)
{
	const AttributeRule *rule = world->rules.totals.items;

	return world->rules.totals.count > 0 && rule->per == (int) scope &&
		   (total < value_at(rule->min, wait, 0) || total > value_at(rule->max, wait, INFINITY));
}

static const char *
broken_team_rule(const World *world, const Proposal *match, int teams, double wait)
{
	const MatchSettings *rules = &world->rules;
	double gap_limit = value_at(rules->team_gap, wait, INFINITY);
	Side sides[MOST_TEAMS];
	double cost = 0;
	int players = 0;

	for (int team = 0; team < teams; team++)
	{
		Side *side = &sides[team];
		int room[ROLES + 1];
		int full = full_size(world, team);

		*side = side_of(world, match, team);
		count_seats(world, team, wait, room);
		if (side->players > full ||
			side->players < fmax(1, value_at(rules->min_team_size, wait, full)))
			return "team size";
		if (!can_seat(side->offers, side->players, room))
			return "roles";
		if (side->highest - side->lowest > value_at(rules->team_spread, wait, INFINITY))
			return "team_spread";
		if (breaks_total(world, PER_TEAM, side->cost, wait))
			return "team total";
		cost += side->cost;
		players += side->players;
	}
	if (players > match->count)
		gap_limit *= rules->party_leniency;
	foreach_entrant (entrant, i, world, match)
		gap_limit = fmin(gap_limit, value_at(entrant->limits.team_gap, entrant->wait, INFINITY));

	for (const Side *a = sides; a < sides + teams; a++)
		for (const Side *b = sides; b < sides + teams; b++)
		{
			if (rules->named_teams.count == 0 && a->players - b->players > rules->uneven_teams)
				return "even teams";
			if (a->skill / a->players - b->skill / b->players > gap_limit + 1e-9)
				return "team_gap";
			if (a->largest_party - b->largest_party > value_at(rules->party_gap, wait, INFINITY))
				return "party_gap";
		}
	return breaks_total(world, PER_MATCH, cost, wait) ? "match total" : NULL;
}

static int
teams_in(const Proposal *match)
{
	int teams = 0;

	for (int i = 0; i < match->count; i++)
		teams = Max(teams, match->team[i] + 1);
	return teams;
}

/* The name of a rule that a match breaks, or NULL. */
static const char *
broken_rule(const World *world, const Proposal *match)
{
	const MatchSettings *rules = &world->rules;
	const AttributeRule *overlap = rules->overlap.items;
	double wait = longest_wait(world, match);
	int most_teams = rules->named_teams.count > 0 ? rules->named_teams.count : rules->teams;
	int teams = teams_in(match);
	const char *broken = NULL;

	if (teams > most_teams || teams < fmax(2, value_at(rules->min_teams, wait, most_teams)))
		return "number of teams";
	for (int i = 0; i < match->count; i++)
		for (int j = 0; j < match->count && broken == NULL; j++)
			if (i != j)
				broken = objection(world, match->entrants[i], match->entrants[j], wait);
	if (broken != NULL)
		return broken;
	if (isinf(least_latency(world, match)))
		return "max_latency";
	if (rules->overlap.count > 0 &&
		__builtin_popcount(shared_maps(world, match)) < value_at(overlap->min, wait, 1))
		return "overlap";
	return broken_team_rule(world, match, teams, wait);
}

static double
points(double gap, double deviation)
{
	return 100 * (0.5 * erfc(-fabs(gap) / deviation / sqrt(2)) - 0.5);
}

/* For the mean player of one entrant, by the formulas of docs/matcher.md. */
static Metrics
true_metrics(const World *world, const Proposal *match, int member, int region, double beta)
{
	const Entrant *own = &world->entrants[match->entrants[member]];
	double sums[MOST_TEAMS] = {0};
	int sizes[MOST_TEAMS] = {0};
	int teams = teams_in(match);
	int mine = match->team[member];
	int players = 0;
	Metrics metrics = {0};

	foreach_entrant (entrant, i, world, match)
		foreach_player (player, entrant)
		{
			sums[match->team[i]] += player->skill;
			sizes[match->team[i]]++;
			players++;
		}
	foreach_player (player, own)
	{
		float best = INFINITY;

		foreach_entrant (entrant, i, world, match)
			foreach_player (other, entrant)
				metrics.predictability += points(player->skill - other->skill, sqrt(2) * beta) /
										  (players - 1) / own->size;
		for (int other = 0; other < REGIONS; other++)
			best = fminf(best, player->latency[other]);
		if (!own->anywhere)
			metrics.latency += (double) (player->latency[region] - best) / own->size;
	}
	for (int team = 0; team < teams && players > teams; team++)
	{
		int both = sizes[mine] + sizes[team];
		double gap = (sums[mine] / sizes[mine] - sums[team] / sizes[team]) * both / 2;

		metrics.team_balance += points(gap, sqrt(both) * beta) / (teams - 1);
	}
	return metrics;
}

#endif
