/*
 * explain.c
 *		Why a ticket is still waiting.
 *
 * It asks each rule about the ticket and each other one, then what the rest cannot supply. Where
 * that shows nothing, it runs the real pass without one rule at a time. Times come from doing the
 * same with every wait moved on.
 */
#include "core/match/explain.h"

#include "core/match/rule.h"

#define PRECISION 0.02 /* seconds */
#define STOP_INTERVAL 4096

/* The rules that are not in the table, numbered before those that are. */
typedef enum BuiltIn
{
	BY_EQUAL = -4,
	BY_REGION,
	BY_MAX_LATENCY,
	BY_SKILL_GAP
} BuiltIn;

static const Rule built_in[] = {
	{"equal", .objection = "an attribute that must be the same differs"},
	{"regions", .objection = "no region is in reach of both"},
	{"max_latency", .objection = "no region is within both tickets' latency ceilings"},
	{"skill_gap", .objection = "the gap in skill is too wide"},
};

typedef struct Inquiry
{
	const Question *question;
	const Ticket *ticket;
	double horizon; /* seconds until it expires */
	Pass pass;
	bool *excluded;
	CoreStatus status;
} Inquiry;

static const char *
plural(int count)
{
	return count == 1 ? "" : "s";
}

/* Rounds up, except for the little by which a bisection ends above the true time. */
static double
whole_seconds(double seconds)
{
	return fabs(ceil(seconds - 2 * PRECISION));
}

static void
answer(const Inquiry *inquiry, Finding *finding)
{
	finding->changes_in = whole_seconds(finding->changes_in);
	inquiry->question->answer(finding, inquiry->question->context);
}

static bool
share_a_region(const Pool *pool, const Ticket *a, const Ticket *b)
{
	for (int region = 0; region < pool->region_count; region++)
		if (isfinite(worst_latency(pool, a, region)) && isfinite(worst_latency(pool, b, region)))
			return true;
	return pool->region_count == 0;
}

static void
make_pair(Inquiry *inquiry, const Ticket *other, double elapsed, Entry *pair)
{
	Pass *pass = &inquiry->pass;

	pass->elapsed = elapsed;
	make_entry(pass, inquiry->ticket, &pair[0]);
	make_entry(pass, other, &pair[1]);
}

/* Whether a rule keeps the ticket and another apart, so many seconds from now. */
static bool
keeps_apart(Inquiry *inquiry, int rule, const Ticket *other, double elapsed)
{
	Pass *pass = &inquiry->pass;
	Entry pair[2];

	if (rule == BY_EQUAL)
		return other->kind != inquiry->ticket->kind;
	if (rule == BY_REGION)
		return !share_a_region(pass->pool, inquiry->ticket, other);
	make_pair(inquiry, other, elapsed, pair);

	double wait = Max(pair[0].wait, pair[1].wait);

	if (rule == BY_MAX_LATENCY)
		return !share_regions(&pair[0].reach, &pair[1].reach) &&
			   share_a_region(pass->pool, inquiry->ticket, other);
	if (rule == BY_SKILL_GAP)
		return fabs(pair[0].skill - pair[1].skill) > curve_at(&pass->settings->skill_gap, wait);

	const Check *check = &pass->checks.items[rule];
	Group group = {.members = (const Entry *[]){&pair[0], &pair[1]},
				   .count = 2,
				   .players = pair[0].size + pair[1].size,
				   .seats = pass->full.seats,
				   .team = NO_TEAM,
				   .shape = &pass->full,
				   .wait = wait};

	return (check->rule->allows_pair != NULL &&
			!check->rule->allows_pair(check->state, &pair[0], &pair[1], wait)) ||
		   (check->rule->allows_group != NULL && group.players <= group.seats &&
			!check->rule->allows_group(check->state, &group));
}

/*
 * When a rule first lets a pair meet, if that is before the time given and before either expires.
 */
static double
time_of_meeting(Inquiry *inquiry, int rule, const Ticket *other, double before)
{
	double early = 0;

	/* The timeout of a ticket that was sent back may have started again. */
	double late =
		fmin(before - PRECISION, inquiry->question->timeout - (other->sent_back ? 0 : other->wait));

	late = fmin(late, inquiry->horizon);
	if (late <= 0 || keeps_apart(inquiry, rule, other, late))
		return before;
	while (late - early > PRECISION)
		*(keeps_apart(inquiry, rule, other, (early + late) / 2) ? &early : &late) =
			(early + late) / 2;
	return late;
}

static void
explain_exclusion(Inquiry *inquiry, int rule)
{
	Pass *pass = &inquiry->pass;
	Check check = rule < 0 ? (Check){&built_in[rule - BY_EQUAL]} : pass->checks.items[rule];
	Finding finding = {check.rule->name, check.subject, 0, INFINITY};
	int others = pass->pool->count - 1;

	for (int i = 0; i < pass->pool->count; i++)
	{
		const Ticket *other = &pass->pool->tickets[i];

		if (i % STOP_INTERVAL == 0 && pass->host->should_stop(pass->host))
		{
			inquiry->status = CORE_STOPPED;
			return;
		}
		if (other == inquiry->ticket || !keeps_apart(inquiry, rule, other, 0))
			continue;
		inquiry->excluded[i] = true;
		finding.excluded++;
		if (pass->timed)
			finding.changes_in = time_of_meeting(inquiry, rule, other, finding.changes_in);
	}
	if (finding.excluded == 0)
		return;

	give_reason(&finding.reason, "Rule %s", finding.rule);
	if (check.subject != NULL)
		add_to_reason(&finding.reason, " on \"%s\"", check.subject);
	add_to_reason(&finding.reason, " excludes %d of %d other ticket%s: %s.", finding.excluded,
				  others, plural(others), check.rule->objection);
	if (isfinite(finding.changes_in))
		add_to_reason(&finding.reason, " The first of them is let in %.0f s from now.",
					  whole_seconds(finding.changes_in));
	answer(inquiry, &finding);
}

/* The tickets that no rule excludes, in the region where they have most players. */
static Others
list_compatible(Inquiry *inquiry, Group *group)
{
	Pass *pass = &inquiry->pass;
	const Pool *pool = pass->pool;
	Entry *entries = pass_array(pass, Entry, pool->count);
	const Entry **listed = pass_array(pass, const Entry *, pool->count);
	const Entry *own = &entries[inquiry->question->ticket];
	int players[MAX_REGIONS] = {0};
	int best = 0;
	int count = 0;

	pass->elapsed = 0;
	for (int i = 0; i < pool->count; i++)
	{
		make_entry(pass, &pool->tickets[i], &entries[i]);
		for (int region = 0; !inquiry->excluded[i] && region < pool->region_count; region++)
			players[region] += reaches(&entries[i].reach, region) ? entries[i].size : 0;
	}
	for (int region = 0; region < pool->region_count; region++)
		if (reaches(&own->reach, region) &&
			(players[region] > players[best] || !reaches(&own->reach, best)))
			best = region;

	group_add(group, own);
	for (int i = 0; i < pool->count; i++)
		if (&entries[i] != own && !inquiry->excluded[i] && reaches(&entries[i].reach, best))
		{
			listed[count++] = &entries[i];
			group->wait = Max(group->wait, entries[i].wait);
		}
	return (Others){listed, count};
}

static bool
explain_own_reach(Inquiry *inquiry)
{
	const Pool *pool = inquiry->pass.pool;
	double ceiling =
		latency_ceiling(inquiry->pass.settings, inquiry->ticket, inquiry->ticket->wait);
	double nearest = INFINITY;
	Finding finding = {"max_latency", NULL, NOT_A_COUNT, INFINITY};

	for (int region = 0; region < pool->region_count; region++)
		nearest = fmin(nearest, worst_latency(pool, inquiry->ticket, region));
	if (inquiry->ticket->latency_rows == 0 || (float) nearest <= (float) ceiling)
		return false;
	finding.changes_in = time_of_meeting(inquiry, BY_MAX_LATENCY, inquiry->ticket, INFINITY);
	give_reason(&finding.reason,
				"Its nearest region is %g ms away, and max_latency now allows only %g ms.", nearest,
				ceiling);
	answer(inquiry, &finding);
	return true;
}

/* The queue's teams may have shrunk since the ticket came. */
static bool
explain_own_size(Inquiry *inquiry)
{
	int largest = largest_team(inquiry->pass.settings);
	Finding finding = {"team_size", NULL, NOT_A_COUNT, INFINITY};

	if (inquiry->ticket->size <= largest)
		return false;
	give_reason(&finding.reason, "Its party of %d is larger than a team, which now has %d.",
				inquiry->ticket->size, largest);
	answer(inquiry, &finding);
	return true;
}

/* Returns whether anything is plainly lacking. */
static bool
explain_lacks(Inquiry *inquiry)
{
	Pass *pass = &inquiry->pass;
	Group group = {.members = pass->draft.members,
				   .team = NO_TEAM,
				   .shape = &pass->shape,
				   .wait = inquiry->ticket->wait};
	Others others = list_compatible(inquiry, &group);
	int players = group.players;
	bool lacking = explain_own_reach(inquiry);

	/* Measured against the smallest match that is allowed by now. */
	group.seats = fewest_seats(pass->settings, group.wait);
	make_shape(pass->settings, group.wait, fewest_teams(pass->settings, group.wait), group.seats,
			   &pass->shape);
	for (int i = 0; i < others.count; i++)
		players += others.entries[i]->size;
	if (players < group.seats)
	{
		Finding finding = {"players", NULL, NOT_A_COUNT, INFINITY};

		give_reason(&finding.reason,
					"It lacks %d more player%s: a match needs %d, and %d could play with it now, "
					"its own included.",
					group.seats - players, plural(group.seats - players), group.seats, players);
		answer(inquiry, &finding);
		lacking = true;
	}

	for (int i = 0; i < pass->checks.count && group.players <= group.seats; i++)
	{
		const Check *check = &pass->checks.items[i];
		Finding finding = {check->rule->name, check->subject, NOT_A_COUNT, INFINITY};
		Reason lack;

		if (check->rule->lacks == NULL || !check->rule->lacks(check->state, &group, others, &lack))
			continue;
		give_reason(&finding.reason, "Under rule %s it lacks %s.", finding.rule, lack.text);
		answer(inquiry, &finding);
		lacking = true;
	}
	return lacking;
}

/* Whether a pass like this one places the ticket. */
static bool
is_placed_by(Inquiry *inquiry, Pass pass)
{
	MatchList list = {0};
	bool placed = false;

	pass.host = inquiry->pass.host;
	pass.pool = inquiry->pass.pool;
	pass.result = &list;
	if (pass.settings == NULL)
		pass.settings = inquiry->pass.settings;
	if (inquiry->status == CORE_OK)
		inquiry->status = pass.host->should_stop(pass.host) ? CORE_STOPPED : run_pass(&pass);
	for (int m = 0; m < list.count; m++)
		for (int i = 0; i < list.matches[m].count; i++)
			placed |= list.matches[m].placements[i].ticket == inquiry->question->ticket;
	release_matches(pass.host, &list);
	return placed;
}

static bool
blame_if_placed(Inquiry *inquiry, const char *rule, const char *objection, Pass without)
{
	Finding finding = {rule, NULL, NOT_A_COUNT, INFINITY};

	if (!is_placed_by(inquiry, without))
		return false;
	give_reason(&finding.reason, "There are enough players, but rule %s stands in the way: %s.",
				rule, objection);
	answer(inquiry, &finding);
	return true;
}

/* There are enough tickets that each suit this one, and yet they make no match together. */
static void
explain_obstacles(Inquiry *inquiry)
{
	const Pass *pass = &inquiry->pass;
	MatchSettings relaxed[3] = {*pass->settings, *pass->settings, *pass->settings};
	bool blamed = false;

	relaxed[0].skill_gap = relaxed[1].team_gap = relaxed[2].max_latency = (Curve){0};
	if (pass->settings->skill_gap.count > 0)
		blamed |= blame_if_placed(inquiry, "skill_gap", "they are too far apart from each other",
								  (Pass){.settings = &relaxed[0]});
	if (pass->settings->team_gap.count > 0)
		blamed |= blame_if_placed(inquiry, "team_gap", "no split gives teams that are close enough",
								  (Pass){.settings = &relaxed[1]});
	if (pass->settings->max_latency.count > 0)
		blamed |= blame_if_placed(inquiry, "max_latency", "no region is near enough for all",
								  (Pass){.settings = &relaxed[2]});
	for (int i = 0; i < pass->checks.count; i++)
	{
		const Rule *rule = pass->checks.items[i].rule;

		if (i == 0 || rule != pass->checks.items[i - 1].rule)
			blamed |=
				blame_if_placed(inquiry, rule->name, rule->objection, (Pass){.ignored = rule});
	}
	if (blamed)
		return;

	Finding finding = {pass->largest_party > 1 ? "parties" : "players", NULL, NOT_A_COUNT,
					   INFINITY};

	give_reason(&finding.reason,
				"There are enough players, but %solder tickets take them first, or several rules "
				"stand in the way at once.",
				pass->largest_party > 1 ? "their parties do not fit into whole teams, " : "");
	answer(inquiry, &finding);
}

static double
time_of_match(Inquiry *inquiry)
{
	double early = 0;
	double late = inquiry->horizon;

	if (!inquiry->pass.timed || !is_placed_by(inquiry, (Pass){.elapsed = late}))
		return INFINITY;
	while (late - early > PRECISION)
		*(is_placed_by(inquiry, (Pass){.elapsed = (early + late) / 2}) ? &late : &early) =
			(early + late) / 2;
	return late;
}

static void
explain_outlook(Inquiry *inquiry, bool legal)
{
	const Policy *policy = inquiry->question->policy;
	Finding finding = {"outlook", NULL, NOT_A_COUNT, legal ? 0 : time_of_match(inquiry)};

	if (legal && policy != NULL && !is_placed_by(inquiry, (Pass){.policy = policy}))
	{
		finding.rule = "policy";
		finding.changes_in = fmax(policy->patience - inquiry->ticket->wait, 0);
		give_reason(&finding.reason,
					"The rules allow a match now, but the policy expects a better one to come. It "
					"settles for any in %.0f s.",
					whole_seconds(finding.changes_in));
	}
	else if (legal)
		give_reason(&finding.reason, "A match is possible now, and the next pass should make it.");
	else if (isfinite(finding.changes_in))
		give_reason(&finding.reason,
					"If those waiting now stay, the rules allow a match in %.0f s.",
					whole_seconds(finding.changes_in));
	else
		give_reason(&finding.reason,
					"No match is possible until other players come. It expires in %.0f s.",
					inquiry->horizon);
	answer(inquiry, &finding);
}

CoreStatus
explain_wait(Host *host, const Question *question)
{
	const Ticket *ticket = &question->pool->tickets[question->ticket];
	Inquiry inquiry = {
		.question = question,
		.ticket = ticket,
		.horizon = fmax(question->time_left, 0),
		.pass = {.host = host, .settings = question->settings, .pool = question->pool},
	};
	PassBuffer buffer;

	pass_begin(&inquiry.pass, &buffer);
	inquiry.excluded = pass_array(&inquiry.pass, bool, question->pool->count);
	for (int rule = BY_EQUAL; rule < inquiry.pass.checks.count && inquiry.status == CORE_OK; rule++)
		explain_exclusion(&inquiry, rule);

	bool legal = is_placed_by(&inquiry, (Pass){0});

	if (!explain_own_size(&inquiry))
	{
		if (!legal && !explain_lacks(&inquiry))
			explain_obstacles(&inquiry);
		explain_outlook(&inquiry, legal);
	}
	pass_end(&inquiry.pass);
	return inquiry.status;
}
