/*
 * tuner.c
 *		The loop: when to refresh, when to solve again, and what a pass is given.
 */
#include "core/tune/market.h"

#define REFRESH_SECONDS 30.0
#define SOONEST_SOLVE 4.0
#define LATEST_SOLVE 600.0

/* The share of the timeout after which a ticket takes whatever the rules allow. */
#define PATIENCE 0.75

const char *const policy_names[] = {"rules", "truematch", "price", NULL};
const char *const tuning_mode_names[] = {"live", "shadow", "frozen", NULL};

static const PolicyMethods *const policies[] = {
	[POLICY_RULES] = NULL,
	[POLICY_TRUEMATCH] = &truematch_methods,
	[POLICY_PRICE] = &price_methods,
};

StaticAssertDecl(lengthof(policies) == POLICY_COUNT && lengthof(policy_names) == POLICY_COUNT + 1,
				 "every policy has a name and a row");

static int
policy_in_force(const Tuner *tuner)
{
	bool solved = tuner->rules->policy == tuner->settings.policy;

	return solved && tuner->settings.mode != TUNING_SHADOW ? tuner->settings.policy : POLICY_RULES;
}

/*
 * Win rates are uneven because the strong meet the weak, and their distance from the fair share
 * grows as the square of the gaps while predictability grows in step with them. So near the present
 * rules, a weight on the one is this much more weight on the other.
 */
static double
win_rate_surcharge(const Tuner *tuner)
{
	const Outlook *overall = &tuner->forecast->head.overall;
	double slope = 2 * (overall->win_rate + 0.1) / (overall->metrics.predictability + 1);

	return tuner->settings.match->weights.win_rate * clamp(slope, 0.05, 2);
}

static CoreStatus
solve_rules(Tuner *tuner, const Market *market, bool thorough)
{
	Rules *rules = tuner->rules;
	int policy = tuner->settings.policy;

	if (policy == POLICY_RULES && rules->policy == POLICY_RULES)
		return CORE_OK;
	if (rules->policy != policy)
		memset(rules->rows, 0, sizeof(RegionRules) * tuner->rows);
	rules->policy = policy;
	rules->solved_at = tuner->pulse->now;
	rules->grid = market->grid;
	rules->surcharge = win_rate_surcharge(tuner);
	rules->team_balance_limit = INFINITY;
	memcpy(rules->percentiles, market->percentiles, sizeof(rules->percentiles));
	tuner->changed[TUNER_RULES] = true;
	return policy == POLICY_RULES ? CORE_OK : policies[policy]->solve(market, rules, thorough);
}

/* Solves the rules as far as asked and the mode allows, and predicts under those in force. */
CoreStatus
solve_and_predict(Tuner *tuner, Effort effort, Prediction *prediction)
{
	Market *market = survey_market(tuner);
	bool solves = effort != SOLVE_NOTHING && tuner->settings.mode != TUNING_FROZEN;
	bool will_bind = solves && tuner->settings.mode == TUNING_LIVE;

	review_lessons(tuner, will_bind ? tuner->settings.policy : policy_in_force(tuner));

	CoreStatus status = solves ? solve_rules(tuner, market, effort == SOLVE_THOROUGHLY) : CORE_OK;

	if (status == CORE_OK)
		status = make_forecast(tuner, market, policies[policy_in_force(tuner)], prediction);
	release_market(market);

	mark_rates(tuner->pulse);
	tuner->pulse->forecast_age = tuner->pulse->age;
	tuner->pulse->settings_key = tuner->settings_key;
	tuner->changed[TUNER_PULSE] = tuner->changed[TUNER_MEMORY] = tuner->changed[TUNER_FORECAST] =
		true;
	return status;
}

/* A clock that steps back is taken as one that stood still. */
void
advance_clock(Tuner *tuner, double now)
{
	Pulse *pulse = tuner->pulse;
	double seconds = pulse->started ? clamp(now - pulse->now, 0, MAX_SECONDS) : 0;

	if (seconds > 0)
		advance_rates(pulse, seconds);
	pulse->age += seconds;
	pulse->now = now;
	tuner->changed[TUNER_PULSE] = true;
}

static void
refresh(Tuner *tuner, const Pool *pool)
{
	double seconds = tuner->pulse->age - tuner->pulse->refreshed_age;

	file_notes(tuner);
	if (!is_surging(tuner->pulse))
		watch_waiting(tuner, pool, seconds);
	age_population(tuner->memory, seconds);
	age_lessons(tuner->memory, seconds);
	tuner->pulse->refreshed_age = tuner->pulse->age;
}

static bool
has_new_region(const Tuner *tuner)
{
	for (int row = 0; row < tuner->rows; row++)
		if (tuner->pulse->rows[row].tickets[0] > 0 && tuner->forecast->rows[row].waits[0] == 0)
			return true;
	return false;
}

static bool
is_solve_due(const Tuner *tuner)
{
	const Pulse *pulse = tuner->pulse;
	double since = pulse->age - pulse->forecast_age;

	if (pulse->settings_key != tuner->settings_key || (pulse->age == 0 && has_new_region(tuner)))
		return true;

	/* A young tuner solves each time that its age has doubled. */
	return since >= SOONEST_SOLVE && (since >= Min(pulse->forecast_age, LATEST_SOLVE) ||
									  has_new_region(tuner) || rates_have_moved(pulse));
}

static const Policy *
bind_policy(Tuner *tuner)
{
	const PolicyMethods *methods = policies[policy_in_force(tuner)];

	if (methods == NULL || tuner->pulse->age < WARM_UP_SECONDS)
		return NULL;
	tuner->policy = methods->make_policy(tuner);
	tuner->policy.surcharge = tuner->rules->surcharge;
	tuner->policy.team_balance_limit = tuner->rules->team_balance_limit;
	tuner->policy.patience = PATIENCE * tuner->settings.timeout;
	return &tuner->policy;
}

CoreStatus
tuner_begin_pass(Tuner *tuner, double now, const Pool *pool, PassPlan *plan)
{
	grow_rows(tuner, row_of(pool->region_count));
	advance_clock(tuner, now);

	Pulse *pulse = tuner->pulse;

	tuner->arrivals = 0;
	detect_rate_changes(pulse);
	detect_surge(pulse);

	*plan = (PassPlan){.solved = is_solve_due(tuner)};
	if (plan->solved || pulse->age - pulse->refreshed_age >= REFRESH_SECONDS)
		refresh(tuner, pool);
	if (plan->solved && solve_and_predict(tuner, SOLVE_QUICKLY, NULL) != CORE_OK)
		return CORE_STOPPED;
	plan->policy = bind_policy(tuner);
	return CORE_OK;
}

/* What the solved rules would give if they decided. */
static CoreStatus
predict_shadow(const Tuner *tuner, Outlook *outlook)
{
	TunerSettings settings = tuner->settings;

	settings.mode = TUNING_LIVE;

	Tuner *copy = copy_tuner(tuner, &settings);
	CoreStatus status = solve_and_predict(copy, SOLVE_NOTHING, NULL);

	*outlook = copy->forecast->head.overall;
	tuner_free(copy);
	return status;
}

static void
end_round(Tuner *tuner, double now, RoundReport *report)
{
	*report = (RoundReport){0};
	advance_clock(tuner, now);
	detect_rate_changes(tuner->pulse);
	file_notes(tuner);
	close_watch(tuner, report);
}

CoreStatus
tuner_adopt(Tuner *tuner, double now, const void *rules, size_t size)
{
	RoundReport report;

	end_round(tuner, now, &report);
	tuner->host->release(tuner->host, report.regions);
	if (rules != NULL && tuner_load(tuner, TUNER_RULES, rules, size))
		tuner->changed[TUNER_RULES] = true;
	return solve_and_predict(tuner, SOLVE_NOTHING, NULL);
}

CoreStatus
tuner_round(Tuner *tuner, double now, RoundReport *report)
{
	end_round(tuner, now, report);
	if (solve_and_predict(tuner, SOLVE_THOROUGHLY, NULL) != CORE_OK)
		return CORE_STOPPED;
	report->rate = tuner->forecast->head.rate;
	report->predicted = tuner->forecast->head.overall;
	return tuner->settings.mode == TUNING_SHADOW ? predict_shadow(tuner, &report->predicted)
												 : CORE_OK;
}

SolvedRules
tuner_rules(const Tuner *tuner)
{
	const Rules *rules = tuner->rules;

	return (SolvedRules){
		rules->policy,	 rules->solved_at,	rules->surcharge,	   rules->team_balance_limit,
		rules->grid.low, rules->grid.width, region_of(tuner->rows)};
}

static bool
is_solved(const Tuner *tuner, int policy, int region)
{
	return tuner->rules->policy == policy && row_of(region) < tuner->rows &&
		   tuner->rules->rows[row_of(region)].solved;
}

double
tuner_price(const Tuner *tuner, int region, int bucket)
{
	return is_solved(tuner, POLICY_PRICE, region)
			   ? tuner->rules->rows[row_of(region)].prices[bucket]
			   : NAN;
}

double
tuner_gap(const Tuner *tuner, int region, int other)
{
	if (!is_solved(tuner, POLICY_TRUEMATCH, region) || !is_solved(tuner, POLICY_TRUEMATCH, other))
		return NAN;
	return gaps_from(tuner->rules, row_of(region))[row_of(other)];
}
