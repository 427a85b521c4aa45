/*
 * party_gap.c
 *		Parties play against parties of about their size: each team's largest is compared.
 */
#include "core/match/rule.h"

static void
start(Pass *pass)
{
	if (note_curve(pass, &pass->settings->party_gap) && pass->largest_party > 1)
		enforce(pass, &party_gap_rule, pass, NULL);
}

static int
party_size(const Pass *pass, const Group *group, const Entry *entry)
{
	const HeldSeat *seat = seat_of(pass, group, entry);

	return seat != NULL ? seat->party : entry->size;
}

/* Over the group's first members. A team with none of them counts as one of solos. */
static int
widest_gap(const Pass *pass, const Group *group, const int *team_of, int members)
{
	int16 largest[MAX_MATCH_PLAYERS];
	int least = MAX_MATCH_PLAYERS;
	int most = 1;

	for (int team = 0; team < group->shape->teams; team++)
		largest[team] = 1;
	for (int i = 0; i < members; i++)
		largest[team_of[i]] =
			(int16) Max(largest[team_of[i]], party_size(pass, group, group->members[i]));
	for (int team = 0; team < group->shape->teams; team++)
	{
		least = Min(least, largest[team]);
		most = Max(most, largest[team]);
	}
	return most - least;
}

/* A running match may have lost a party. Newcomers need not mend that, only not worsen it. */
static bool
like_sized(const void *state, const Group *group, const int *team_of)
{
	const Pass *pass = state;
	int gap = widest_gap(pass, group, team_of, group->count);

	return gap <= curve_at(&pass->settings->party_gap, group->wait) ||
		   (group->opening != NULL &&
			gap <= widest_gap(pass, group, team_of, group->opening->count));
}

/* Each team needs a party of at least this size, to face the group's largest. */
static int
least_rival(const Pass *pass, const Group *group)
{
	int largest = 1;

	for (int i = 0; i < group->count; i++)
		largest = Max(largest, group->members[i]->size);
	return (int) fmax(ceil(largest - curve_at(&pass->settings->party_gap, group->wait)), 1);
}

static int
count_rivals(Others parties, int least)
{
	int rivals = 0;

	for (int i = 0; i < parties.count; i++)
		rivals += parties.entries[i]->size >= least;
	return rivals;
}

/* Whether there is room for the parties that the teams still need, beside the smaller ones. */
static bool
leaves_room(const void *state, const Group *group)
{
	int least = group->opening == NULL ? least_rival(state, group) : 1;
	int missing = group->shape->teams - count_rivals((Others){group->members, group->count}, least);

	for (int size = 2; size < least; size++)
	{
		int places = 0;

		for (int team = 0; team < group->shape->teams; team++)
			places += (group->shape->sizes[team] - least) / size;
		for (int i = 0; i < group->count; i++)
			places -= group->members[i]->size < least ? group->members[i]->size / size : 0;
		if (places < 0)
			return false;
	}
	return least == 1 || group->players + missing * least <= group->seats;
}

static bool
lacks_parties(const void *state, const Group *group, Others others, Reason *reason)
{
	int least = least_rival(state, group);
	int missing = group->shape->teams -
				  count_rivals((Others){group->members, group->count}, least) -
				  count_rivals(others, least);

	return least > 1 && missing > 0 &&
		   give_reason(reason, "%d more %s of at least %d players", missing,
					   missing == 1 ? "party" : "parties", least);
}

const Rule party_gap_rule = {
	.name = "party_gap",
	.start = start,
	.allows_group = leaves_room,
	.allows_lineup = like_sized,
	.lacks = lacks_parties,
	.objection = "the teams' largest parties would differ too much in size",
};
