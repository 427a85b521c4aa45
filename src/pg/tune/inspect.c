/*
 * inspect.c
 *		The functions behind the views of a tuner, and those that ask it what-if questions.
 *
 * All work on a copy and write nothing, so they run on a standby.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/settings.h"
#include "pg/queue/failure.h"
#include "pg/tune/answer.h"
#include "pg/tune/log.h"

#define MAX_TRADE_OFF_POINTS 200

/* An idle queue has no passes to tell its tuner that time goes by. */
static QueueTuner *
tuner_as_of_now(const Queue *queue)
{
	QueueTuner *state = current_tuner(queue);
	PassPlan plan;

	check_core(tuner_begin_pass(state->tuner, tuner_time(state->now), &(Pool){0}, &plan));
	return state;
}

static void
answer_cell(Answer *answer, const QueueTuner *state, const PopulationCell *cell)
{
	answer_text(answer, tuner_region_name(state, cell->region));
	answer_datum(answer, Int32GetDatum(cell->bucket + 1), false);
	answer_real(answer, cell->skill_from);
	answer_real(answer, cell->skill_to);
	answer_real(answer, cell->rate);
}

static void
answer_outlook(Answer *answer, const Outlook *outlook)
{
	answer_real(answer, outlook->wait);
	answer_metrics(answer, &outlook->metrics);
	answer_real(answer, outlook->win_rate);
	answer_real(answer, outlook->cost);
}

PG_FUNCTION_INFO_V1(matchmake_population);
Datum
matchmake_population(PG_FUNCTION_ARGS)
{
	Answer answer = answer_begin(fcinfo);
	const Queue *queue = queue_by_id(PG_GETARG_INT32(0));

	if (queue == NULL)
		return (Datum) 0;

	QueueTuner *state = tuner_as_of_now(queue);
	PopulationCell *cells;
	int count = tuner_population(state->tuner, &cells);

	for (int i = 0; i < count; i++)
		answer_cell(&answer, state, &cells[i]);
	return (Datum) 0;
}

/* One row of the view rules. What does not apply is NO_REGION, a negative bucket or NAN. */
typedef struct RuleRow
{
	int region;
	int other_region;
	int bucket;
	double price;
	double gap;
} RuleRow;

static void
answer_rule(Answer *answer, const QueueTuner *state, const SolvedRules *rules, RuleRow row)
{
	bool solved = rules->policy != POLICY_RULES;
	double low = row.bucket >= 0 ? rules->skill_from + row.bucket * rules->bucket_width : NAN;

	answer_text(answer, cstring_to_text(policy_names[rules->policy]));
	answer_datum(answer, BoolGetDatum(!solved || state->settings.mode != TUNING_SHADOW), false);
	answer_datum(answer, TimestampTzGetDatum((TimestampTz) rint(rules->solved_at * USECS_PER_SEC)),
				 !solved);
	answer_text(answer, tuner_region_name(state, row.region));
	answer_text(answer, tuner_region_name(state, row.other_region));
	answer_datum(answer, Int32GetDatum(row.bucket + 1), row.bucket < 0);
	answer_real(answer, low);
	answer_real(answer, low + rules->bucket_width);
	answer_real(answer, row.price);
	answer_real(answer, row.gap);
	answer_real(answer, solved ? rules->team_balance_limit : NAN);
	answer_real(answer, solved ? rules->surcharge : NAN);
}

static bool
answer_solved_rules(Answer *answer, const QueueTuner *state, const SolvedRules *rules)
{
	bool any = false;

	for (int region = NO_REGION; region < rules->region_count; region++)
	{
		for (int bucket = 0; bucket < SKILL_BUCKETS; bucket++)
		{
			RuleRow row = {region, NO_REGION, bucket, tuner_price(state->tuner, region, bucket),
						   NAN};

			if (!isnan(row.price))
				answer_rule(answer, state, rules, row);
			any |= !isnan(row.price);
		}
		for (int other = NO_REGION; other < rules->region_count; other++)
		{
			RuleRow row = {region, other, -1, NAN, tuner_gap(state->tuner, region, other)};

			if (!isnan(row.gap))
				answer_rule(answer, state, rules, row);
			any |= !isnan(row.gap);
		}
	}
	return any;
}

PG_FUNCTION_INFO_V1(matchmake_rules);
Datum
matchmake_rules(PG_FUNCTION_ARGS)
{
	Answer answer = answer_begin(fcinfo);
	const Queue *queue = queue_by_id(PG_GETARG_INT32(0));

	if (queue == NULL)
		return (Datum) 0;

	QueueTuner *state = current_tuner(queue);
	SolvedRules rules = tuner_rules(state->tuner);
	bool solved =
		rules.policy == state->settings.policy && answer_solved_rules(&answer, state, &rules);

	if (!solved || state->settings.mode == TUNING_SHADOW)
		answer_rule(&answer, state, &(SolvedRules){POLICY_RULES},
					(RuleRow){NO_REGION, NO_REGION, -1, NAN, NAN});
	return (Datum) 0;
}

PG_FUNCTION_INFO_V1(matchmake_tuner_passes);
Datum
matchmake_tuner_passes(PG_FUNCTION_ARGS)
{
	Answer answer = answer_begin(fcinfo);
	int32 queue_id = PG_GETARG_INT32(0);

	/* What makes its passes fail must not also hide the alert that says so. */
	const Queue *queue = last_pass_failed(queue_id) ? NULL : queue_by_id(queue_id);
	QueueTuner *state = queue != NULL ? load_tuner(queue, clock_now()) : NULL;

	if (state != NULL && state->passes.first_at != DT_NOBEGIN)
	{
		SolvedRules rules = tuner_rules(state->tuner);
		double deviation = rules.bucket_width * BUCKETS_PER_DEVIATION;

		answer_datum(&answer, TimestampTzGetDatum(state->passes.first_at), false);
		answer_datum(&answer, TimestampTzGetDatum(state->passes.last_at), false);
		answer_real(&answer, rules.policy != POLICY_RULES ? deviation / state->settings.beta : NAN);
	}
	return (Datum) 0;
}

/* The arguments that all what-if questions begin with: a queue and a patch. */
static QueueTuner *
what_if(FunctionCallInfo fcinfo, TunerSettings *settings)
{
	const Queue *queue = queue_by_name(name_arg(fcinfo, 0, "queue"));

	*settings = tuner_settings(patched_queue(queue, fcinfo, 1)->settings, queue->ladder_id);
	return tuner_as_of_now(queue);
}

PG_FUNCTION_INFO_V1(matchmake_predict_metrics);
Datum
matchmake_predict_metrics(PG_FUNCTION_ARGS)
{
	Answer answer = answer_begin(fcinfo);
	TunerSettings settings;
	QueueTuner *state = what_if(fcinfo, &settings);
	bool changed = settings.revision != state->settings.revision;
	Prediction prediction;

	/* Rules that stay frozen would answer no question. */
	if (settings.mode == TUNING_FROZEN)
		settings.mode = TUNING_LIVE;
	check_core(tuner_predict(state->tuner, changed ? &settings : NULL, &prediction));
	for (int i = 0; i < prediction.count; i++)
	{
		answer_cell(&answer, state, &prediction.cells[i].cell);
		answer_outlook(&answer, &prediction.cells[i].outlook);
		answer_real(&answer, prediction.cells[i].wait_p90);
	}
	return (Datum) 0;
}

PG_FUNCTION_INFO_V1(matchmake_predict_trade_off);
Datum
matchmake_predict_trade_off(PG_FUNCTION_ARGS)
{
	Answer answer = answer_begin(fcinfo);
	int count = int_arg(fcinfo, 2, "points", 2, MAX_TRADE_OFF_POINTS);
	TunerSettings settings;
	QueueTuner *state = what_if(fcinfo, &settings);
	TradeOff *points = palloc(count * sizeof(TradeOff));
	bool by_gap = settings.policy == POLICY_RULES;

	check_core(tuner_trade_off(state->tuner, &settings, points, count));
	for (int i = 0; i < count; i++)
	{
		answer_real(&answer, by_gap ? NAN : points[i].setting);
		answer_real(&answer, by_gap ? points[i].setting : NAN);
		answer_outlook(&answer, &points[i].outlook);
	}
	return (Datum) 0;
}

PG_FUNCTION_INFO_V1(matchmake_derive_weights);
Datum
matchmake_derive_weights(PG_FUNCTION_ARGS)
{
	TunerSettings settings;
	QueueTuner *state = what_if(fcinfo, &settings);
	const MatchSettings *match = settings.match;
	Weights weights;

	if (match->skill_gap.count + match->team_gap.count + match->max_latency.count == 0)
		ereport(
			ERROR,
			(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			 errmsg("queue \"%s\" has no rule to derive weights from",
					text_to_cstring(state->queue->name)),
			 errhint("Give skill_gap, team_gap or max_latency, in its settings or in the patch.")));
	if (state->passes.first_at == DT_NOBEGIN)
		ereport(ERROR, (errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
						errmsg("queue \"%s\" has had no traffic to derive weights from",
							   text_to_cstring(state->queue->name))));
	check_core(tuner_derive_weights(state->tuner, &settings, &weights));
	PG_RETURN_JSONB_P(settings_write((SettingGroup[]){{weight_settings, &weights}, {NULL}}));
}
