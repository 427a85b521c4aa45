/*
 * legality.c
 *		Throws random rules and parties at the matcher, and has an independent referee judge it.
 *
 * No match may break a rule, and on small pools the matcher must agree with brute force. An
 * argument multiplies the number of seeds.
 */
#include "unit.h"

#include "core/match/cost.h"
#include "core/match/requirement.h"
#include "referee.h"

#define BETA 4.0
#define MAPS 5

static int repeats = 1;
static pg_prng_state generator;
static World world;

static int
draw(int low, int high)
{
	return (int) pg_prng_uint64_range(&generator, low, high);
}

static bool
chance(double probability)
{
	return pg_prng_double(&generator) < probability;
}

/* A constant, or a step at some wait to another value, which may be tighter, or to no limit. */
static Curve
draw_rule(double probability, int low, int high)
{
	CurvePoint *points = host_array(test_host, CurvePoint, 3);
	double at = draw(1, 100);

	points[0].y = draw(low, high);
	points[1] = (CurvePoint){at, points[0].y};
	points[2] = (CurvePoint){at, chance(0.3) ? INFINITY : (double) draw(low, high)};
	return (Curve){chance(probability) ? (chance(0.5) ? 1 : 3) : 0, points};
}

static SettingList
draw_attribute_rule(double probability, AttributeRule rule)
{
	AttributeRule *copy = host_array(test_host, AttributeRule, 1);

	*copy = rule;
	return (SettingList){chance(probability), copy};
}

static void
draw_shape(MatchSettings *rules, int most_players)
{
	NamedTeam *named = host_array(test_host, NamedTeam, 2);

	rules->teams = chance(0.7) ? 2 : draw(3, MOST_TEAMS);
	rules->team_size = draw(1, Max(1, Min(MOST_IN_TEAM, most_players / rules->teams)));
	if (chance(0.15))
	{
		named[0] = (NamedTeam){"first", draw(1, 2)};
		named[1] = (NamedTeam){"second", draw(1, 4)};
		rules->named_teams = (SettingList){2, named};
		return;
	}
	rules->min_teams = draw_rule(0.2, 2, rules->teams);
	rules->min_team_size = draw_rule(0.2, 1, rules->team_size);
	rules->uneven_teams = chance(0.5);
}

static void
draw_roles(MatchSettings *rules, double often)
{
	static const char *const names[ROLES] = {"tank", "damage", "support"};
	const NamedTeam *named = rules->named_teams.items;
	Role *roles = host_array(test_host, Role, ROLES);

	for (int role = 0; role < ROLES; role++)
		roles[role] = (Role){names[role], draw_rule(0.6, 0, 2),
							 named != NULL && chance(0.6) ? named[draw(0, 1)].name : NULL};
	rules->roles = (SettingList){chance(2 * often) ? draw(1, ROLES) : 0, roles};
}

static void
draw_rules(MatchSettings *rules, int most_players, double often)
{
	Reason reason;

	do
	{
		setting_defaults(match_settings, rules);
		draw_shape(rules, most_players);
		draw_roles(rules, often);
		rules->party_skill = chance(often) ? PARTY_BEST : PARTY_MEAN;
		rules->skill_gap = draw_rule(2 * often, 4, 20);
		rules->team_gap = draw_rule(2 * often, 0, 4);
		rules->max_latency = draw_rule(often, 40, 100);
		rules->no_rematch = draw_rule(often, 0, 100);
		rules->party_gap = draw_rule(often, 0, 1);
		rules->team_spread = draw_rule(often, 3, 12);
		rules->newcomers = (Newcomers){3, draw_rule(often, 10, 20)};
		rules->cross_play.attribute = chance(often) ? "platform" : NULL;
		rules->overlap = draw_attribute_rule(often, (AttributeRule){"map", draw_rule(0.5, 0, 2)});
		rules->distance =
			draw_attribute_rule(often, (AttributeRule){"level", .max = draw_rule(1, 3, 9)});
		rules->totals = draw_attribute_rule(
			often, (AttributeRule){"cost", draw_rule(0.6, 0, 4), draw_rule(0.6, 2, 9), draw(0, 1)});
	} while (settings_conflict(rules, 1000, &reason));
}

static void
draw_player(Player *player, bool whole_skills)
{
	*player = (Player){
		.skill = whole_skills ? draw(0, 20) : 20 * pg_prng_double(&generator),
		.maps = draw(0, (1 << MAPS) - 1) | draw(0, (1 << MAPS) - 1),
		.roles = draw(0, (1 << world.rules.roles.count) - 1),
		.level = chance(0.1) ? NAN : (double) draw(0, 10),
		.cost = draw(0, 2),
		.platform = chance(0.5) ? 0 : draw(0, PLATFORMS - 1),
		.consents_after = chance(0.3) ? INFINITY : (double) (chance(0.7) ? 0 : draw(1, 100)),
	};
	if (isinf(player->consents_after))
		player->consents_to = draw(0, (1 << PLATFORMS) - 1);
	for (int region = 0; region < REGIONS; region++)
		player->latency[region] = region > 0 && chance(0.2) ? INFINITY : (float) draw(10, 100);
}

static void
draw_entrants(int count, double often, double parties)
{
	bool whole_skills = chance(0.5);
	double anywhere = chance(0.5) ? 1 : 0.1;
	double wait = draw(0, 150);

	world.count = count;
	for (Entrant *entrant = world.entrants; entrant < world.entrants + count; entrant++)
	{
		*entrant = (Entrant){
			.size = chance(parties) ? draw(1, largest_team(&world.rules)) : 1,
			.wait = floor(wait),
			.games = draw(0, 9),
			.build = chance(often / 3),
			.anywhere = chance(anywhere),
			.limits = {draw_rule(often / 4, 2, 20), draw_rule(often / 4, 0, 4),
					   draw_rule(often / 4, 40, 100), draw_rule(often / 4, 0, 100)},
			.blocks = chance(often) ? draw(0, count - 1) : -1,
			.met = chance(2 * often) ? draw(0, count - 1) : -1,
			.met_ago = (float) draw(0, 100),
		};
		for (int i = 0; i < entrant->size; i++)
			draw_player(&entrant->players[i], whole_skills);
		wait *= 1 - pg_prng_double(&generator) * 2 / count;
	}
}

/* Often is how likely each rule is, and parties how likely a ticket may be one. */
static void
draw_world(uint64 seed, int count, int most_players, double often, double parties)
{
	test_host_reset();
	pg_prng_seed(&generator, seed);
	draw_rules(&world.rules, most_players, often);
	draw_entrants(count, often, parties);
}

static AttributeValue
labels_of(unsigned bits)
{
	int32 *labels = host_array(test_host, int32, MAPS);
	int count = 0;

	for (int label = 0; label < MAPS; label++)
		if (bits >> label & 1)
			labels[count++] = label;
	return (AttributeValue){.labels = labels, .count = count};
}

static AttributeValue
number_of(double number)
{
	return (AttributeValue){.number = number,
							.count = isnan(number) ? VALUE_MISSING : VALUE_NUMBER};
}

static AttributeValue
attribute_of(const Player *player, AttributeType type)
{
	if (type == ATTRIBUTE_CHOICES && player->roles != 0)
		return (AttributeValue){.choices = player->roles, .count = VALUE_CHOICES};
	if (type == ATTRIBUTE_CONSENT)
		return player->consents_to ? labels_of(player->consents_to)
								   : number_of(player->consents_after);
	if (type == ATTRIBUTE_NUMBER || type == ATTRIBUTE_AMOUNT)
		return number_of(type == ATTRIBUTE_NUMBER ? player->level : player->cost);
	return labels_of(type == ATTRIBUTE_LABELS
						 ? player->maps
						 : (unsigned) (type == ATTRIBUTE_LABEL) << player->platform);
}

static Ticket
make_ticket(const Entrant *entrant, const AttributeList *attributes)
{
	double *skills = host_array(test_host, double, entrant->size);
	float *latency = host_array(test_host, float, (size_t) entrant->size *REGIONS);
	AttributeValue *values =
		host_array(test_host, AttributeValue, entrant->size * attributes->count + 1);
	Avoidance *avoided = host_array(test_host, Avoidance, 2);
	TicketDetails *details = host_array(test_host, TicketDetails, 1);
	const TicketLimits *own = &entrant->limits;

	for (int i = 0; i < entrant->size; i++)
	{
		skills[i] = entrant->players[i].skill;
		memcpy(latency + (size_t) i * REGIONS, entrant->players[i].latency,
			   sizeof(float) * REGIONS);
		for (int j = 0; j < attributes->count; j++)
			values[i * attributes->count + j] =
				attribute_of(&entrant->players[i], attributes->items[j].type);
	}
	avoided[0] = (Avoidance){entrant->blocks};
	avoided[1] = (Avoidance){entrant->met, entrant->met_ago};
	*details = (TicketDetails){
		values, NULL, {entrant->blocks >= 0, avoided}, {entrant->met >= 0, avoided + 1}};
	if (own->skill_gap.count + own->team_gap.count + own->max_latency.count +
			own->no_rematch.count >
		0)
		details->limits = own;
	return (Ticket){.id = draw(1, PG_INT32_MAX),
					.wait = entrant->wait,
					.size = entrant->size,
					.games = entrant->games,
					.skills = skills,
					.latency = latency,
					.latency_rows = entrant->anywhere ? 0 : entrant->size,
					.home = entrant->anywhere ? NO_REGION : 0,
					.kind = entrant->build,
					.details = details};
}

static Pool
make_pool(void)
{
	Ticket *tickets = host_array(test_host, Ticket, world.count);
	AttributeList attributes;

	list_attributes(&world.rules, &attributes);
	for (int i = 0; i < world.count; i++)
		tickets[i] = make_ticket(&world.entrants[i], &attributes);
	return (Pool){tickets, world.count, REGIONS, BETA, .label_count = MAPS};
}

static Proposal
proposal_of(const Match *match)
{
	Proposal proposal = {match->count};

	assert_in_range(match->count, 1, MOST_PLAYERS);
	for (int i = 0; i < match->count; i++)
	{
		proposal.entrants[i] = match->placements[i].ticket;
		proposal.team[i] = match->placements[i].team;
		assert_true(i == 0 || proposal.team[i] >= proposal.team[i - 1]);
	}
	return proposal;
}

/* Each player has a role that they offered, and the roles assigned fit the seats. */
static void
check_roles(const Match *match, double wait)
{
	for (int team = 0; team < match->teams; team++)
	{
		int room[ROLES + 1];

		count_seats(&world, team, wait, room);
		for (const Placement *placement = match->placements;
			 placement < match->placements + match->count; placement++)
			for (int i = 0; placement->team == team && i < world.entrants[placement->ticket].size;
				 i++)
			{
				unsigned offered = world.entrants[placement->ticket].players[i].roles;
				int role = (int) placement->roles[i];

				assert_true(role == NO_ROLE || offered == 0 || (offered >> role & 1));
				room[role != NO_ROLE && room[role] > 0 ? role : ROLES]--;
			}
		assert_true(room[ROLES] >= 0);
	}
}

static void
check_match(const Match *match, uint64 seed)
{
	Proposal proposal = proposal_of(match);
	const char *broken = broken_rule(&world, &proposal);
	unsigned maps = shared_maps(&world, &proposal);

	if (broken != NULL)
		fail_msg("seed %llu: a match breaks the rule %s", (unsigned long long) seed, broken);
	assert_int_equal(match->teams, teams_in(&proposal));
	assert_near(latency_to(&world, &proposal, Max(match->region, 0)),
				least_latency(&world, &proposal), 0);
	if (world.rules.roles.count > 0)
		check_roles(match, longest_wait(&world, &proposal));
	if (world.rules.overlap.count > 0 && maps != 0)
		assert_true(maps == ~0U ? match->choices[0] == NO_LABEL : maps >> match->choices[0] & 1);

	for (int i = 0; i < match->count; i++)
	{
		Metrics metrics = true_metrics(&world, &proposal, i, match->region, BETA);

		assert_near(match->placements[i].metrics.predictability, metrics.predictability, 1e-9);
		assert_near(match->placements[i].metrics.team_balance, metrics.team_balance, 1e-9);
		assert_near(match->placements[i].metrics.latency, metrics.latency, 1e-9);
	}
}

/* Runs a pass, and checks each match and that nobody is in two. */
static MatchList
checked_pass(const Pool *pool, const Policy *policy, uint64 seed, bool *placed)
{
	MatchList list;

	assert_int_equal(find_matches(test_host, &world.rules, policy, pool, &list), CORE_OK);
	memset(placed, 0, MOST_TICKETS);
	for (const Match *match = list.matches; list.count > 0 && match < list.matches + list.count;
		 match++)
	{
		if (match->opening == NO_OPENING)
			check_match(match, seed);
		for (int i = 0; i < match->count; i++)
		{
			assert_in_range(match->placements[i].ticket, 0, pool->count - 1);
			assert_false(placed[match->placements[i].ticket]);
			placed[match->placements[i].ticket] = true;
		}
	}
	return list;
}

static double
true_cost(const Proposal *match)
{
	int region = 0;
	double cost = 0;

	while (latency_to(&world, match, region) > least_latency(&world, match))
		region++;
	foreach_entrant (entrant, i, &world, match)
	{
		Metrics metrics = true_metrics(&world, match, i, region, BETA);

		cost += entrant->size * weighted_cost(&world.rules.weights, &metrics);
	}
	return cost;
}

/* The best legal match: with the oldest ticket, then the most players, then the least cost. */
typedef struct BruteForce
{
	const bool *taken;
	Proposal trial;
	int players[MOST_TEAMS];
	int oldest;
	int size;
	double cost;
} BruteForce;

static void
try_all(BruteForce *search, int next, int size)
{
	Proposal *trial = &search->trial;

	if (trial->count > 0 && trial->entrants[0] > search->oldest)
		return;
	if (next == world.count)
	{
		if (size < Max(search->size, 2) || broken_rule(&world, trial) != NULL)
			return;
		search->cost = fmin(size > search->size ? INFINITY : search->cost, true_cost(trial));
		search->oldest = trial->entrants[0];
		search->size = size;
		return;
	}

	int joining = world.entrants[next].size;

	for (int team = 0; team < match_teams(&world.rules) && !search->taken[next]; team++)
	{
		if (search->players[team] + joining > full_size(&world, team))
			continue;
		trial->entrants[trial->count] = next;
		trial->team[trial->count++] = team;
		search->players[team] += joining;
		try_all(search, next + 1, size + joining);
		search->players[team] -= joining;
		trial->count--;

		/* Teams without names are alike, so one empty team stands for them all. */
		if (search->players[team] == 0 && world.rules.named_teams.count == 0)
			break;
	}
	try_all(search, next + 1, size);
}

static BruteForce
brute_force(const bool *taken)
{
	BruteForce search = {.taken = taken, .oldest = MOST_TICKETS};

	try_all(&search, 0, 0);
	return search;
}

static void
small_pools_agree_with_brute_force(void **state)
{
	int matches = 0;

	for (uint64 seed = 0; seed < 2500 * (uint64) repeats; seed++)
	{
		bool taken[MOST_TICKETS] = {0};
		bool placed[MOST_TICKETS];

		draw_world(seed, 4 + (int) (seed % 6), 8, seed % 2 ? 0.1 : 0.3, 0.3);

		Pool pool = make_pool();
		MatchList list = checked_pass(&pool, NULL, seed, placed);

		for (int m = 0; m <= list.count; m++)
		{
			BruteForce best = brute_force(taken);
			int oldest = MOST_TICKETS;
			int size = 0;

			for (int i = 0; m < list.count && i < list.matches[m].count; i++)
			{
				int ticket = list.matches[m].placements[i].ticket;

				taken[ticket] = true;
				oldest = Min(oldest, ticket);
				size += world.entrants[ticket].size;
			}
			if (oldest != best.oldest || size != best.size)
				fail_msg(
					"seed %llu, match %d: ticket %d among %d players, but %d among %d is legal",
					(unsigned long long) seed, m, oldest, size, best.oldest, best.size);
		}
		matches += list.count;
	}
	assert_true(matches > 2000);
}

static void
the_oldest_gets_its_fairest_match(void **state)
{
	for (uint64 seed = 0; seed < 400 * (uint64) repeats; seed++)
	{
		bool placed[MOST_TICKETS] = {0};

		draw_world(seed, 9, 6, 0.1, 0);
		if (match_teams(&world.rules) > 2 && largest_team(&world.rules) > 1)
			continue;

		Pool pool = make_pool();
		BruteForce best = brute_force(placed);
		MatchList list = checked_pass(&pool, NULL, seed, placed);
		Proposal first = list.count > 0 ? proposal_of(list.matches) : (Proposal){0};

		if (list.count > 0 && best.size == match_size(&world.rules))
			assert_near(true_cost(&first), best.cost, 0.02);
	}
}

static double
price_by_skill(const Policy *policy, const Ticket *ticket)
{
	return 30 + 3 * ticket->skills[0];
}

static double
first_skill(const Policy *policy, const Ticket *ticket)
{
	return ticket->skills[0];
}

static bool
within_ten(const Policy *policy, const Ticket *a, double at_a, const Ticket *b, double at_b)
{
	return fabs(at_a - at_b) <= 10;
}

static const Policy prices = {
	.price = price_by_skill, .team_balance_limit = INFINITY, .patience = 120};
static const Policy pairs = {
	.position = first_skill, .allows_pair = within_ten, .team_balance_limit = 8, .patience = 120};

/* For solos, whom the search measures exactly. */
static void
check_policy(const Policy *policy, const Pool *pool, const Match *match)
{
	Proposal proposal = proposal_of(match);
	double price = 0;

	if (longest_wait(&world, &proposal) >= policy->patience)
		return;
	for (int i = 0; i < match->count; i++)
	{
		const Ticket *ticket = &pool->tickets[proposal.entrants[i]];

		price += policy == &prices ? price_by_skill(policy, ticket) : INFINITY;
		assert_true(match->placements[i].metrics.team_balance <= policy->team_balance_limit + 1e-9);
		for (int j = 0; policy == &pairs && j < i; j++)
			assert_true(fabs(ticket->skills[0] - pool->tickets[proposal.entrants[j]].skills[0]) <=
						10);
	}
	assert_true(true_cost(&proposal) <= price + 0.05);
}

static void
large_pools_and_policies_break_no_rule(void **state)
{
	const Policy *policies[] = {NULL, &prices, &pairs};
	int matches[lengthof(policies)] = {0};

	for (uint64 seed = 0; seed < 150 * (uint64) repeats; seed++)
	{
		const Policy *policy = policies[seed % 3];
		bool placed[MOST_TICKETS];
		bool solos = seed % 2 == 0;

		draw_world(seed, seed % 5 == 0 ? MOST_TICKETS : 60, MOST_PLAYERS, 0.2, solos ? 0 : 0.3);

		Pool pool = make_pool();

		for (int i = 0; i < pool.count; i++)
			unconstify(Ticket *, pool.tickets)[i].searched = seed % 7 == 0 && chance(0.8);

		MatchList list = checked_pass(&pool, policy, seed, placed);

		for (int m = 0; m < list.count && policy != NULL && solos; m++)
			check_policy(policy, &pool, &list.matches[m]);
		matches[seed % 3] += list.count;
	}
	for (size_t i = 0; i < lengthof(policies); i++)
		assert_true(matches[i] > 300);
}

/* Makes a running match of all but one of a match's solos, who move to the end of the pool. */
static Opening
open_a_place(Pool *pool, const Match *match, Proposal *staying)
{
	HeldSeat *seats = host_array(test_host, HeldSeat, match->count);
	int *places = host_array(test_host, int, match->teams);
	int leaver = draw(0, match->count - 1);
	int waiting = world.count;

	*staying = (Proposal){0};
	for (int i = 0; i < match->count; i++)
	{
		const Placement *placement = &match->placements[i];
		Entrant *seated = &world.entrants[world.count];

		if (i == leaver)
			continue;
		*seated = world.entrants[placement->ticket];
		seated->blocks = seated->met = -1;
		seated->anywhere = true;
		seats[staying->count] =
			(HeldSeat){placement->team, placement->roles ? (int) placement->roles[0] : NO_ROLE, 1};
		staying->team[staying->count] = placement->team;
		staying->entrants[staying->count++] = world.count++;
		world.entrants[placement->ticket].blocks = chance(0.5) ? world.count - 1 : -1;
	}
	places[match->placements[leaver].team] = 1;
	*pool = make_pool();
	pool->count = waiting;
	return (Opening){match->region,	 match->teams, places,		  waiting,
					 staying->count, seats,		   match->choices};
}

/* With all waits equal, the match must be as legal with the newcomer as it was with the leaver. */
static void
backfill_keeps_to_the_rules(void **state)
{
	int filled = 0;

	for (uint64 seed = 0; seed < 600 * (uint64) repeats; seed++)
	{
		bool placed[MOST_TICKETS];
		Proposal match;

		draw_world(seed, 20, 10, 0.2, 0);
		for (int i = 0; i < world.count; i++)
			world.entrants[i].wait = world.entrants[0].wait;

		Pool pool = make_pool();
		MatchList list = checked_pass(&pool, NULL, seed, placed);

		if (list.count == 0)
			continue;

		Opening opening = open_a_place(&pool, list.matches, &match);

		pool.openings = &opening;
		pool.opening_count = 1;
		list = checked_pass(&pool, seed % 2 ? &prices : NULL, seed, placed);
		if (list.count == 0 || list.matches[0].opening != 0)
			continue;
		filled++;
		assert_int_equal(list.matches[0].count, 1);
		match.entrants[match.count] = list.matches[0].placements[0].ticket;
		match.team[match.count++] = list.matches[0].placements[0].team;

		/* Only the map already chosen must suit the newcomer. */
		const AttributeRule *overlap = world.rules.overlap.items;
		unsigned maps = world.entrants[match.entrants[match.count - 1]].players[0].maps;

		if (world.rules.overlap.count > 0 && opening.choices[0] != NO_LABEL && maps != 0 &&
			value_at(overlap->min, world.entrants[0].wait, 1) > 0)
			assert_true(maps >> opening.choices[0] & 1);
		world.rules.overlap.count = 0;
		if (broken_rule(&world, &match) != NULL)
			fail_msg("seed %llu: %s", (unsigned long long) seed, broken_rule(&world, &match));
		assert_true(isfinite(latency_to(&world, &match, Max(opening.region, 0))));
	}
	assert_true(filled > 300);
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(small_pools_agree_with_brute_force),
		cmocka_unit_test(the_oldest_gets_its_fairest_match),
		cmocka_unit_test(large_pools_and_policies_break_no_rule),
		cmocka_unit_test(backfill_keeps_to_the_rules),
	};

	if (argc > 1)
		repeats = (int) strtol(argv[1], NULL, 10);

	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	test_host_reset();
	return failed;
}
