/*
 * what_if.c
 *		Questions about today's traffic under other settings, answered on a copy of the tuner.
 */
#include "core/tune/market.h"

/* The curve runs over these weights of predictability, or these gaps in betas. */
#define LEAST_WEIGHT 0.2
#define MOST_WEIGHT 50.0
#define WIDEST_GAP 8.0
#define NARROWEST_GAP 0.05

/* A hand-set rule is tried this much tighter and looser. Regions lie far apart, so latency more. */
#define GAP_NUDGE 1.2
#define LATENCY_NUDGE 1.6

static Tuner *
up_to_date_copy(const Tuner *tuner, const TunerSettings *settings)
{
	Tuner *copy = copy_tuner(tuner, settings);

	file_notes(copy);
	return copy;
}

int
tuner_population(Tuner *tuner, PopulationCell **cells)
{
	Tuner *copy = up_to_date_copy(tuner, &tuner->settings);
	Market *market = survey_market(copy);
	int count = 0;

	*cells = host_array(tuner->host, PopulationCell, copy->rows * SKILL_BUCKETS);
	for (int row = 0; row < copy->rows; row++)
		for (int bucket = 0; copy->memory->rows[row].tickets > 0 && bucket < SKILL_BUCKETS;
			 bucket++)
			(*cells)[count++] = market_cell(market, row, bucket);
	release_market(market);
	tuner_free(copy);
	return count;
}

CoreStatus
tuner_predict(Tuner *tuner, const TunerSettings *settings, Prediction *prediction)
{
	Tuner *copy = up_to_date_copy(tuner, settings != NULL ? settings : &tuner->settings);
	CoreStatus status = CORE_OK;

	/* A solution rests on the forecast before it, so other settings are solved twice. */
	if (settings != NULL)
		status = solve_and_predict(copy, SOLVE_QUICKLY, NULL);
	if (status == CORE_OK)
		status = solve_and_predict(copy, settings != NULL ? SOLVE_THOROUGHLY : SOLVE_NOTHING,
								   prediction);
	tuner_free(copy);
	return status;
}

static CoreStatus
predict_overall(Tuner *tuner, TunerSettings settings, const MatchSettings *match, Outlook *outlook)
{
	Prediction prediction = {0};

	settings.match = match;
	settings.mode = TUNING_LIVE;

	CoreStatus status = tuner_predict(tuner, &settings, &prediction);

	*outlook = prediction.overall;
	tuner->host->release(tuner->host, prediction.cells);
	return status;
}

CoreStatus
tuner_trade_off(Tuner *tuner, const TunerSettings *settings, TradeOff *points, int count)
{
	for (int i = 0; i < count; i++)
	{
		MatchSettings match = *settings->match;
		double along = (double) i / (count - 1);
		CurvePoint gap = {0, settings->beta * WIDEST_GAP * pow(NARROWEST_GAP / WIDEST_GAP, along)};

		if (settings->policy == POLICY_RULES)
		{
			match.skill_gap = (Curve){1, &gap};
			points[i].setting = gap.y;
		}
		else
			points[i].setting = match.weights.predictability =
				LEAST_WEIGHT * pow(MOST_WEIGHT / LEAST_WEIGHT, along);
		if (predict_overall(tuner, *settings, &match, &points[i].outlook) != CORE_OK)
			return CORE_STOPPED;
	}
	return CORE_OK;
}

/* How the outlook changes from a tighter to a looser form of one rule, a curve within match. */
static CoreStatus
loosen(Tuner *tuner, TunerSettings settings, MatchSettings *match, Curve *rule, double nudge,
	   Outlook *change)
{
	Curve original = *rule;
	CurvePoint points[MAX_CURVE_POINTS];
	Outlook ends[2];

	settings.policy = POLICY_RULES;
	rule->points = points;
	for (int end = 0; end < 2; end++)
	{
		for (int i = 0; i < original.count; i++)
			points[i] = (CurvePoint){original.points[i].x,
									 original.points[i].y * (end ? nudge : 1 / nudge)};
		if (predict_overall(tuner, settings, match, &ends[end]) != CORE_OK)
		{
			*rule = original;
			return CORE_STOPPED;
		}
	}
	*rule = original;
	*change = (Outlook){.wait = ends[1].wait - ends[0].wait,
						.metrics.predictability =
							ends[1].metrics.predictability - ends[0].metrics.predictability,
						.metrics.latency = ends[1].metrics.latency - ends[0].metrics.latency};
	return CORE_OK;
}

/* At the best rule a small change saves as much waiting as it costs in the other terms. */
CoreStatus
tuner_derive_weights(Tuner *tuner, const TunerSettings *settings, Weights *weights)
{
	MatchSettings match = *settings->match;
	Curve *gap_rule = match.skill_gap.count > 0 ? &match.skill_gap : &match.team_gap;
	Outlook gap, latency;

	*weights = match.weights;
	if (loosen(tuner, *settings, &match, gap_rule, GAP_NUDGE, &gap) != CORE_OK ||
		loosen(tuner, *settings, &match, &match.max_latency, LATENCY_NUDGE, &latency) != CORE_OK)
		return CORE_STOPPED;

	if (gap.metrics.predictability > 1e-3 && gap.wait < 0)
		weights->team_balance = weights->predictability =
			Min(-gap.wait / gap.metrics.predictability, MAX_WEIGHT);

	double saved = -latency.wait - weights->predictability * latency.metrics.predictability;

	if (latency.metrics.latency > 1e-3 && saved > 0)
		weights->latency = Min(saved / latency.metrics.latency, MAX_WEIGHT);
	return CORE_OK;
}
