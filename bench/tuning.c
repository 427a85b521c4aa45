/*
 * tuning.c
 *		What the self-tuning policies cost on simulated traffic, beside rules tuned in hindsight.
 */
#include "hindsight.h"
#include "timing.h"
#include "week.h"

#include "core/normal.h"

static int seeds = 1;
static const char *data_directory;

/* Off-peak is the four hours around the trough of the four regions together. */
static Trial
trial_of(Scenario scenario)
{
	return (Trial){scenario, 10, 14, seeds};
}

static double
percent_change(double value, double from)
{
	return 100 * (value / from - 1);
}

static void
print_score(Score score)
{
	printf(" %8.2f (%5.0f)", score.all.cost, score.focus.cost);
}

static void
report_baselines(void)
{
	printf("Cost per player, and off-peak\n%-16s %16s %16s %16s\n", "", "hand-set", "best static",
		   "best widening");
	for (int day = 0; day < STANDARD_DAYS; day++)
	{
		Trial trial = trial_of(standard_day(day));

		printf("%-16s", trial.scenario.name);
		print_score(hand_set(trial));
		print_score(best_static(&trial));
		print_score(best_widening(&trial));
		printf("\n");
	}
}

static void
report_talk(void)
{
	Trial trial = trial_of(standard_day(SPARSE));

	trial.scenario.traffic.swing = 60;
	trial.scenario.timeout = 3600;

	Score best = best_static(&trial);
	Means oracle = best.focus;

	printf("Off-peak at a swing of 26 to 1. The best static rule: wait %.0f s, %.1f points, cost "
		   "%.0f (%.1f over the day)\n",
		   oracle.wait, oracle.predictability, oracle.cost, best.all.cost);
	for (int policy = POLICY_TRUEMATCH; policy <= POLICY_PRICE; policy++)
	{
		Means tuned = run_trial(&trial, policy, 1).focus;

		printf("%-16s wait %+.1f%% (target -70%%), predictability %+.1f points, cost %+.1f%% "
			   "(target -48%%)\n",
			   policy_names[policy], percent_change(tuned.wait, oracle.wait),
			   tuned.predictability - oracle.predictability,
			   percent_change(tuned.cost, oracle.cost));
	}
}

typedef struct FixedGap
{
	Policy policy;
	bool in_percentiles;
	double gap;
} FixedGap;

static double
fixed_position(const Policy *policy, const Ticket *ticket)
{
	return ((const FixedGap *) policy)->in_percentiles ? normal_cdf(ticket->skills[0])
													   : ticket->skills[0];
}

static bool
fixed_allows(const Policy *policy, const Ticket *a, double at_a, const Ticket *b, double at_b)
{
	return fabs(at_a - at_b) <= ((const FixedGap *) policy)->gap;
}

/*
 * The predictability of the gap that gives this mean wait, found by bisection. As in the cost, a
 * ticket that expires counts as MAX_POINTS, or a rule would gain by shutting out the hardest cases.
 */
static double
predictability_at(const Scenario *scenario, bool in_percentiles, double wait)
{
	FixedGap rule = {{.position = fixed_position,
					  .allows_pair = fixed_allows,
					  .team_balance_limit = INFINITY,
					  .patience = INFINITY},
					 in_percentiles};
	double narrow = 0.002, wide = 4;
	Means means = {0};

	for (int step = 0; step < 11; step++)
	{
		rule.gap = sqrt(narrow * wide);
		means = (Means){0};
		for (int seed = 1; seed <= seeds; seed++)
		{
			Simulation simulation = plan_day(scenario, POLICY_RULES, seed);
			Summary summary;

			simulation.tuner = NULL;
			simulation.fixed_policy = &rule.policy;
			simulate(test_host, &simulation, &summary);
			add_period(&means, &summary.total);
			test_host_reset();
		}
		*(means.wait > wait ? &narrow : &wide) = rule.gap;
	}
	return (means.cost - means.wait) / scenario->match.weights.predictability;
}

static void
report_curve(void)
{
	static const double waits[] = {5, 10, 20, 40, 80};
	Scenario scenarios[] = {plain_day("1v1", 2, 1, 0.3), plain_day("free-for-all", 6, 1, 1.5)};

	printf("Points of predictability at equal mean waits, in one steady region\n");
	for (Scenario *scenario = scenarios; scenario < scenarios + lengthof(scenarios); scenario++)
	{
		scenario->traffic.origins.count = 0;
		scenario->traffic.swing = 1;
		scenario->warm_up_hours = 1;
		scenario->hours = 6;
		for (int i = 0; i < (int) lengthof(waits); i++)
			printf("%-16s %3.0f s   raw gap %5.2f   percentile gap %5.2f\n", scenario->name,
				   waits[i], predictability_at(scenario, false, waits[i]),
				   predictability_at(scenario, true, waits[i]));
	}
}

/* Each policy against the best widening window, over the whole run or in the hours of interest. */
static void
compare_with_widening(const Trial *trial, bool in_focus)
{
	Score scores[] = {best_widening(trial), run_trial(trial, POLICY_TRUEMATCH, 1),
					  run_trial(trial, POLICY_PRICE, 1)};
	double widening = in_focus ? scores[0].focus.cost : scores[0].all.cost;

	printf("%-34s widening %6.1f", trial->scenario.name, widening);
	for (int policy = POLICY_TRUEMATCH; policy <= POLICY_PRICE; policy++)
	{
		double cost = in_focus ? scores[policy].focus.cost : scores[policy].all.cost;

		printf("   %s %6.1f (%+5.1f%%)", policy_names[policy], cost,
			   percent_change(cost, widening));
	}
	printf("\n");
}

static void
report_drop(void)
{
	const Surge drop = {.at_hour = 1, .hours = 1, .factor = 0.1};

	printf("Cost in an hour in which peak traffic drops tenfold\n");
	for (int day = DUEL; day <= TEAMS; day++)
	{
		Trial trial = {standard_day(day), drop.at_hour, drop.at_hour + drop.hours, seeds};

		trial.scenario.traffic.surges = (SettingList){1, &drop};
		trial.scenario.warm_up_hours = 1;
		trial.scenario.hours = 3;
		if (day != SPARSE)
			compare_with_widening(&trial, true);
	}
}

static void
report_week(void)
{
	if (data_directory == NULL)
	{
		printf("The week needs --data DIRECTORY\n");
		return;
	}

	Trial trial = trial_of(real_week(data_directory));

	printf("Cost over a week of real hourly traffic, with six regions and a latency table per "
		   "player\n");
	compare_with_widening(&trial, false);
}

static void
report_others(void)
{
	Scenario others[] = {plain_day("1v1, skewed skills", 2, 1, 0.8),
						 plain_day("1v1, Elo's scale, impatient", 2, 1, 0.8),
						 plain_day("2v2, latency weighs 5", 2, 2, 1),
						 plain_day("3v3, two builds, queueing again", 2, 3, 0.5),
						 plain_day("5v5, mixed parties, own latencies", 2, 5, 1.5),
						 plain_day("3v3v3v3, predictability weighs 0.5", 4, 3, 1),
						 plain_day("16-player free-for-all", 16, 1, 1)};

	others[0].traffic.skill_skew = 0.7;
	others[1].traffic.skill_mean = 1500;
	others[1].traffic.skill_deviation = 300;
	others[1].beta = 200;
	others[1].traffic.patience = 600;
	others[2].match.weights.latency = 5;
	others[3].traffic.kinds = LIST(double, 85, 15);
	others[3].traffic.requeue = 0.6;
	others[4].traffic.party_sizes = LIST(double, 60, 25, 10, 2, 3);
	others[4].traffic.party_spread = 0.4;
	others[4].traffic.latency_jitter = 15;
	others[5].match.weights.predictability = 0.5;

	printf("Cost on other shapes, skills and weights\n");
	for (int i = 0; i < (int) lengthof(others); i++)
	{
		Trial trial = trial_of(others[i]);

		/* From the peak to the trough. */
		trial.scenario.warm_up_hours = 1;
		trial.scenario.hours = 12;
		compare_with_widening(&trial, false);
	}
}

#define REGIONS 4
#define BANDS 7

typedef struct Promises
{
	double tickets, promised, waited, covered;
} Promises;

/* The worst and best 2%, and the fifths between. */
static void
count_promise(void *context, const Outcome *outcome)
{
	double percentile = normal_cdf(outcome->ticket->skills[0]);
	int band = percentile < 0.02 ? 0 : percentile > 0.98 ? BANDS - 1 : 1 + (int) (5 * percentile);
	Promises *groups[] = {(Promises *) context + outcome->ticket->home,
						  (Promises *) context + REGIONS + band};

	for (int i = 0; i < 2; i++)
	{
		groups[i]->tickets++;
		groups[i]->promised += outcome->promise.wait;
		groups[i]->waited += outcome->ticket->wait;
		groups[i]->covered += outcome->ticket->wait <= outcome->promise.wait_p90;
	}
}

static void
print_promises(const Promises *groups)
{
	double bias[] = {INFINITY, -INFINITY}, covered[] = {INFINITY, -INFINITY};

	for (const Promises *group = groups; group < groups + REGIONS + BANDS; group++)
	{
		bias[0] = fmin(bias[0], percent_change(group->promised, group->waited));
		bias[1] = fmax(bias[1], percent_change(group->promised, group->waited));
		covered[0] = fmin(covered[0], 100 * group->covered / group->tickets);
		covered[1] = fmax(covered[1], 100 * group->covered / group->tickets);
	}
	printf("   mean %+5.1f%% to %+5.1f%%   p90 covers %.1f%% to %.1f%%\n", bias[0], bias[1],
		   covered[0], covered[1]);
}

static void
report_days(PolicyKind policy)
{
	printf("Cost per player, and off-peak. Promised waits at worst over 4 regions and 7 skill "
		   "bands (targets: 10%%, and 87-93%%)\n");
	for (int day = 0; day < STANDARD_DAYS; day++)
	{
		Trial trial = trial_of(standard_day(day));
		Promises groups[REGIONS + BANDS] = {0};

		trial.on_outcome = count_promise;
		trial.context = groups;
		printf("%-16s %-10s", trial.scenario.name, policy_names[policy]);
		print_score(run_trial(&trial, policy, 1));
		print_promises(groups);
	}
}

static void
report_price(void)
{
	report_days(POLICY_PRICE);
}

static void
report_truematch(void)
{
	report_days(POLICY_TRUEMATCH);
}

static void
count_alarms(void *context, double now, const RoundReport *report)
{
	int *counts = context;

	for (int i = 0; i < report->region_count; i++)
		counts[report->regions[i].alarms != 0]++;
}

static void
report_alarms(void)
{
	printf("Alarms over a normal week (target: none)\n");
	for (int day = 0; day < STANDARD_DAYS + (data_directory != NULL); day++)
	{
		Scenario scenario = day < STANDARD_DAYS ? standard_day(day) : real_week(data_directory);

		scenario.hours = WEEK_HOURS;
		scenario.warm_up_hours = 0;
		for (int policy = POLICY_TRUEMATCH; policy <= POLICY_PRICE; policy++)
		{
			Simulation simulation = plan_day(&scenario, policy, 1);
			Summary summary;
			int counts[2] = {0};

			simulation.on_round = count_alarms;
			simulation.context = counts;
			simulate(test_host, &simulation, &summary);
			test_host_reset();
			printf("%-16s %-10s %d in %d checks of a region\n", scenario.name, policy_names[policy],
				   counts[1], counts[0] + counts[1]);
		}
	}
}

static void
time_round(int regions, PolicyKind policy, const char *target)
{
	Scenario scenario = plain_day("", 2, 4, 4);
	Summary summary;
	RoundReport report;

	scenario.traffic.origins = ring_of_regions(regions);
	scenario.warm_up_hours = 0;
	scenario.hours = 0.5;

	Simulation simulation = plan_day(&scenario, policy, 1);

	simulate(test_host, &simulation, &summary);

	double began = cpu_seconds();

	tuner_round(simulation.tuner, simulation.end + 900, &report);
	printf("A round, %3d regions, %-10s %8.2f ms%s\n", regions, policy_names[policy],
		   1000 * (cpu_seconds() - began), target);
	test_host_reset();
}

static void
report_speed(void)
{
	for (int policy = POLICY_TRUEMATCH; policy <= POLICY_PRICE; policy++)
	{
		time_round(6, policy, "   (target: 100)");
		time_round(30, policy, "   (target: 2000)");
		for (int day = DUEL; day <= TEAMS; day += TEAMS - DUEL)
		{
			Scenario scenario = standard_day(day);
			Simulation simulation = plan_day(&scenario, policy, 1);
			Summary summary;
			double began = cpu_seconds();

			simulate(test_host, &simulation, &summary);
			printf("Simulating %s, %-10s %12.0f tickets a second   (target: %d)\n", scenario.name,
				   policy_names[policy], summary.simulated / (cpu_seconds() - began),
				   day == DUEL ? 200000 : 50000);
			test_host_reset();
		}
	}
}

static const struct
{
	const char *name;
	void (*report)(void);
} sections[] = {
	{"price", report_price}, {"truematch", report_truematch}, {"baselines", report_baselines},
	{"talk", report_talk},	 {"curve", report_curve},		  {"drop", report_drop},
	{"week", report_week},	 {"others", report_others},		  {"alarms", report_alarms},
	{"speed", report_speed},
};

int
main(int argc, char **argv)
{
	int first = 1;

	setvbuf(stdout, NULL, _IOLBF, 0);
	for (; first + 1 < argc; first += 2)
		if (strcmp(argv[first], "--seeds") == 0)
			seeds = (int) Max(strtol(argv[first + 1], NULL, 10), 1);
		else if (strcmp(argv[first], "--data") == 0)
			data_directory = argv[first + 1];
		else
			break;
	if (first == argc)
	{
		report_price();
		report_truematch();
		report_speed();
	}
	for (int i = first; i < argc; i++)
	{
		bool known = false;

		for (int j = 0; j < (int) lengthof(sections); j++)
			if (strcmp(argv[i], sections[j].name) == 0 || strcmp(argv[i], "all") == 0)
			{
				sections[j].report();
				known = true;
			}
		if (!known)
		{
			fprintf(stderr, "unknown section or option \"%s\"\n", argv[i]);
			return 2;
		}
	}
	return 0;
}
