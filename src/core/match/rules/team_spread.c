/*
 * team_spread.c
 *		Teammates must be close in skill: the first criterion of the QuickSkill paper.
 *
 * A party counts as one skill, since its members chose each other.
 */
#include "core/match/rule.h"

static void
start(Pass *pass)
{
	if (note_curve(pass, &pass->settings->team_spread))
		enforce(pass, &team_spread_rule, pass, NULL);
}

/* Those already in a running match are not measured against each other again. */
static bool
narrow_enough(const void *state, const Group *team)
{
	const Pass *pass = state;
	double limit = curve_at(&pass->settings->team_spread, team->wait);
	double low = INFINITY;
	double high = -INFINITY;

	for (int i = 0; i < team->count; i++)
	{
		double skill = team->members[i]->skill;

		if ((skill - low > limit || high - skill > limit) &&
			seat_of(pass, team, team->members[i]) == NULL)
			return false;
		low = Min(low, skill);
		high = Max(high, skill);
	}
	return true;
}

const Rule team_spread_rule = {
	.name = "team_spread",
	.start = start,
	.allows_team = narrow_enough,
	.objection = "teammates would be too far apart in skill",
};
