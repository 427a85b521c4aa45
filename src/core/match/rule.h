/*
 * rule.h
 *		What a rule is, and how the search consults those in force.
 *
 * A rule is a file under rules/ and a row of the table in rule.c. It fills in only the hooks that
 * it needs. The search, the team split, backfill and explanations all go through these hooks.
 *
 * Four rules are not in the table, because the index and the split are built on them: equal,
 * skill_gap, team_gap and max_latency.
 */
#ifndef MATCHMAKE_RULE_H
#define MATCHMAKE_RULE_H

#include "core/match/pass.h"

typedef struct Rule
{
	const char *name;

	/* Calls enforce() once for each time that the rule is in force, with the state below. */
	void (*start)(Pass *pass);

	bool (*allows_pair)(const void *state, const Entry *a, const Entry *b, double wait);

	/*
	 * For a whole match, and for one team. While the group has fewer players than seats, false
	 * means that no further ticket could make it legal.
	 */
	bool (*allows_group)(const void *state, const Group *group);
	bool (*allows_team)(const void *state, const Group *team);

	/* For a complete match, team against team. */
	bool (*allows_lineup)(const void *state, const Group *group, const int *team_of);

	/* False if no choice among these others could complete the group. Only saves time. */
	bool (*may_complete)(const void *state, const Group *group, const Entry *const *others,
						 int count);

	/* Writes what the rule decides for a match into it. */
	void (*record)(Pass *pass, const void *state, const Lineup *lineup, Match *match);
} Rule;

extern void start_rules(Pass *pass);
extern void enforce(Pass *pass, const Rule *rule, const void *state, const char *attribute);

/* A rule passes each of its curves through here, so that the pass knows if time matters. */
static inline bool
note_curve(Pass *pass, const Curve *curve)
{
	pass->timed |= curve->count > 1;
	return curve->count > 0;
}

/* Each of these asks every rule in force. */
extern bool rules_allow_group(Pass *pass, const Group *group);
extern bool rules_allow_team(Pass *pass, const Group *group, const int *team_of, int team);
extern bool rules_allow_lineup(Pass *pass, const Group *group, const int *team_of);
extern bool rules_may_complete(Pass *pass, const Group *group, const Entry *const *others,
							   int count);

/* Asks the policy too, where it binds. */
static inline bool
allows_pair(Pass *pass, const Entry *a, const Entry *b, double wait)
{
	const Policy *policy = pass->binding;

	for (int i = 0; i < pass->pair_checks.count; i++)
	{
		const Check *check = &pass->pair_checks.items[i];

		pass->work += 5;
		if (!check->rule->allows_pair(check->state, a, b, wait))
			return false;
	}
	return policy == NULL || policy->allows_pair == NULL ||
		   policy->allows_pair(policy, a->ticket, a->position, b->ticket, b->position);
}

static inline bool
checks_pairs(const Pass *pass)
{
	return pass->pair_checks.count > 0 ||
		   (pass->binding != NULL && pass->binding->allows_pair != NULL);
}

/* The members of one team, in the pass's workspace. */
extern const Group *team_of_group(Pass *pass, const Group *group, const int *team_of, int team);

#endif
