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
#include "core/match/requirement.h"

typedef struct Rule
{
	const char *name; /* of its setting */

	/* Declares the attributes that it reads, with want_attribute(). */
	void (*reads)(const MatchSettings *settings, AttributeList *attributes);

	/* Whether its settings can never be met within so many seconds, and why. */
	bool (*conflicts)(const MatchSettings *settings, double timeout, Reason *reason);

	/* Calls enforce() once for each time that the rule is in force, with the state used below. */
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

	/*
	 * Whether no choice among the others could complete the group. It saves the search time, and
	 * when a reason is asked for it says what is missing.
	 */
	bool (*lacks)(const void *state, const Group *group, Others others, Reason *reason);

	/*
	 * How many players with each of its traits a match must have, in an array by trait. Returns the
	 * traits that it has set. This is asked before any search, and so saves more time than lacks.
	 */
	uint32 (*demands)(const void *state, const Group *group, int *players);

	/* Writes what the rule decides for a match into it. */
	void (*record)(Pass *pass, const void *state, const GroupLineup *lineup, Match *match);

	/* Why it keeps tickets out, as a clause for explain_ticket. */
	const char *objection;
} Rule;

extern const Rule blocks_rule;
extern const Rule cross_play_rule;
extern const Rule distance_rule;
extern const Rule newcomers_rule;
extern const Rule no_rematch_rule;
extern const Rule overlap_rule;
extern const Rule own_skill_gap_rule;
extern const Rule party_gap_rule;
extern const Rule roles_rule;
extern const Rule team_spread_rule;
extern const Rule totals_rule;

/* Ends with NULL. */
extern const Rule *const all_rules[];

extern void start_rules(Pass *pass);
extern void enforce(Pass *pass, const Rule *rule, const void *state, const char *subject);

/*
 * Traits mark the tickets that offer something scarce, and every shortlist gets some of each. This
 * hands out so many bits of pass->traits, and returns the first, or -1 if too few are left.
 */
extern int claim_traits(Pass *pass, int count);

/* Returns the attribute, for a rule that has choices to add. */
extern Attribute *want_attribute(AttributeList *attributes, const char *name, AttributeType type);

/* Where each player's value of an attribute is found. */
typedef struct AttributeColumn
{
	int position;
	int stride;
} AttributeColumn;

extern AttributeColumn find_column(Pass *pass, const char *name, AttributeType type);

static inline AttributeValue
value_of(const Ticket *ticket, int player, AttributeColumn column)
{
	if (ticket->details == NULL || ticket->details->values == NULL)
		return (AttributeValue){.count = VALUE_MISSING};
	return ticket->details->values[player * column.stride + column.position];
}

static inline bool
has_label(AttributeValue value, int32 label)
{
	for (int i = 0; i < value.count; i++)
		if (value.labels[i] == label)
			return true;
	return false;
}

/* How a ticket's list knows another ticket, or NULL. */
extern const Avoidance *find_avoidance(AvoidanceList list, int ticket);

/* The value of a curve that sets a least amount, where a rule that has lapsed asks for none. */
static inline double
least_at(const Curve *curve, double wait)
{
	double least = curve_at(curve, wait);

	return isinf(least) ? 0 : least;
}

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
extern uint32 rules_demand(Pass *pass, const Group *group, int *players);
extern bool rules_may_complete(Pass *pass, const Group *group, Others others);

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
