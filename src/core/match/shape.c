/*
 * shape.c
 *		How many teams a match has and how large they are, at full strength or short-handed.
 */
#include "core/match/pass.h"

int
match_teams(const MatchSettings *settings)
{
	return settings->named_teams.count > 0 ? settings->named_teams.count : settings->teams;
}

int
match_team_size(const MatchSettings *settings, int team)
{
	const NamedTeam *named = settings->named_teams.items;

	return settings->named_teams.count > 0 ? named[team].size : settings->team_size;
}

int
largest_team(const MatchSettings *settings)
{
	int largest = match_team_size(settings, 0);

	for (int team = 1; team < settings->named_teams.count; team++)
		largest = Max(largest, match_team_size(settings, team));
	return largest;
}

int
match_size(const MatchSettings *settings)
{
	int players = 0;

	for (int team = 0; team < match_teams(settings); team++)
		players += match_team_size(settings, team);
	return players;
}

bool
may_start_short(const MatchSettings *settings)
{
	const NamedTeam *named = settings->named_teams.items;

	for (int team = 0; team < settings->named_teams.count; team++)
		if (named[team].min_size.count > 0)
			return true;
	return settings->min_teams.count > 0 || settings->min_team_size.count > 0;
}

/* A least number that was left out is the most, and one that has lapsed is the floor. */
static int
least_within(const Curve *curve, double wait, int floor, int most)
{
	if (curve->count == 0)
		return most;

	double least = curve_at(curve, wait);

	if (isinf(least) || least < floor)
		return Min(floor, most);
	return least < most ? (int) ceil(least) : most;
}

int
fewest_teams(const MatchSettings *settings, double wait)
{
	return least_within(&settings->min_teams, wait, 2, match_teams(settings));
}

static int
smallest_team(const MatchSettings *settings, int team, double wait)
{
	const NamedTeam *named = settings->named_teams.items;
	bool own = settings->named_teams.count > 0 && named[team].min_size.count > 0;

	return least_within(own ? &named[team].min_size : &settings->min_team_size, wait, 1,
						match_team_size(settings, team));
}

int
fewest_seats(const MatchSettings *settings, double wait)
{
	int teams = fewest_teams(settings, wait);
	int seats = 0;

	if (settings->named_teams.count == 0)
		return teams * smallest_team(settings, 0, wait);
	for (int team = 0; team < teams; team++)
		seats += smallest_team(settings, team, wait);
	return seats;
}

/* Teams go short in turn, one player each, so that none is two further short than another. */
bool
make_shape(const MatchSettings *settings, double wait, int teams, int seats, Shape *shape)
{
	if (settings->named_teams.count == 0 &&
		(seats > teams * settings->team_size || seats < teams * smallest_team(settings, 0, wait) ||
		 (seats % teams != 0 && !settings->uneven_teams)))
		return false;

	shape->teams = teams;
	shape->seats = 0;
	for (int team = 0; team < teams; team++)
		shape->seats += shape->sizes[team] = match_team_size(settings, team);

	while (shape->seats > seats)
	{
		int before = shape->seats;

		for (int team = teams - 1; team >= 0; team--)
			if (shape->sizes[team] > smallest_team(settings, team, wait) &&
				(shape->seats > seats || !settings->uneven_teams))
			{
				shape->sizes[team]--;
				shape->seats--;
			}
		if (shape->seats == before)
			return false;
	}
	return shape->seats == seats;
}

bool
shape_is_allowed(const MatchSettings *settings, double wait, const Shape *shape)
{
	int sizes[MAX_MATCH_PLAYERS];
	Shape allowed = {.sizes = sizes};

	return shape->teams >= fewest_teams(settings, wait) &&
		   make_shape(settings, wait, shape->teams, shape->seats, &allowed) &&
		   memcmp(sizes, shape->sizes, sizeof(int) * shape->teams) == 0;
}
