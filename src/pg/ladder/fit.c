/*
 * fit.c
 *		Fitting a ladder's model to its history, and ranking all the models on it.
 *
 * The history is read once, into memory, and no lock is held until there is something to store.
 * So results go on being rated throughout, and a cancelled fit leaves no trace.
 */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "core/rating/fit.h"
#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/json.h"
#include "pg/ladder/definition.h"
#include "pg/ladder/replay.h"
#include "pg/progress.h"
#include "pg/rating/model_settings.h"

PG_FUNCTION_INFO_V1(matchmake_fit_ladder);
PG_FUNCTION_INFO_V1(matchmake_compare_models);

/* A gain in log-loss smaller than this is not worth a change. */
#define LEAST_GAIN 1e-6

#define NO_WINNERS "too little history: no held-out match had a winner"

static double
holdout_arg(FunctionCallInfo fcinfo)
{
	return real_arg(fcinfo, 1, "holdout", 0.01, 0.5);
}

/* A NOTICE looks for interrupts, and one raised inside the optimizer would leak its memory. */
static void
report_replays(void *context, int replays)
{
	Progress *progress = context;

	progress->done = replays;
	HOLD_INTERRUPTS();
	progress_report(progress);
	RESUME_INTERRUPTS();
}

static Fit
fit_to_history(const Ladder *ladder, const History *history, const Model *model, double holdout)
{
	Progress progress = progress_start(
		psprintf("fitting %s to ladder \"%s\"", model_name(model), ladder->name), "replays", 0);
	FitOptions options = {holdout, ladder->fixed_parameters, report_replays, &progress};
	Fit fit;

	check_core(fit_model(backend_host, history, model, &options, &fit));
	return fit;
}

/* Why there can be no fit, or NULL. */
static const char *
shortage(const History *history)
{
	if (history_matches(history) >= LEAST_FITTED_MATCHES)
		return NULL;
	return psprintf("too little history: " INT64_FORMAT " matches, and a fit needs %d",
					history_matches(history), LEAST_FITTED_MATCHES);
}

/* A patch that also removes the lists that the model has left empty. */
static Jsonb *
patch_to(const Model *model)
{
	Jsonb *parameters = model_write(model, NULL);
	const Setting *groups[] = {common_model_settings, model_settings(model->kind)};
	JsonbParseState *state = NULL;

	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	for (size_t g = 0; g < lengthof(groups); g++)
		for (const Setting *setting = groups[g]; setting->name != NULL; setting++)
		{
			JsonbValue value;

			if (!json_member(&parameters->root, setting->name, &value))
				value.type = jbvNull;
			json_push_member(&state, setting->name, value);
		}
	return JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL));
}

/* Stores the fitted parameters and returns NULL, or returns why not. */
static const char *
adopt(const Ladder *ladder, const Fit *fit)
{
	if (fit->after.matches == 0)
		return NO_WINNERS;
	if (fit->after.log_loss > fit->before.log_loss - LEAST_GAIN)
		return "the new parameters forecast no better than the old";

	Jsonb *now = ladder_lock(ladder, ExclusiveLock)->settings;

	if (compareJsonbContainers(&now->root, &ladder->settings->root) != 0)
		return "the settings were altered during the fit";
	ladder_alter(ladder, patch_to(&fit->model));
	return NULL;
}

enum
{
	FIT_ADOPTED,
	FIT_OUTCOME,
	FIT_PARAMETERS,
	FIT_FITTED_MATCHES,
	FIT_HOLDOUT_MATCHES,
	FIT_OLD_LOG_LOSS,
	FIT_LOG_LOSS,
	FIT_OLD_ACCURACY,
	FIT_ACCURACY,
	FIT_COLUMNS
};

Datum
matchmake_fit_ladder(PG_FUNCTION_ARGS)
{
	const Ladder *ladder = ladder_arg(fcinfo, 0);
	double holdout = holdout_arg(fcinfo);
	History *history = load_history(ladder);
	const char *refusal = shortage(history);
	Fit fit = {0};
	bool nulls[FIT_COLUMNS] = {false};

	if (refusal == NULL)
	{
		fit = fit_to_history(ladder, history, &ladder->model, holdout);
		refusal = adopt(ladder, &fit);
	}
	if (refusal != NULL)
		ereport(NOTICE, (errmsg("ladder \"%s\" keeps its parameters: %s", ladder->name, refusal)));

	Datum values[FIT_COLUMNS] = {
		BoolGetDatum(refusal == NULL),
		CStringGetTextDatum(refusal != NULL ? refusal : "the new parameters forecast better"),
		JsonbPGetDatum(model_write(refusal == NULL ? &fit.model : &ladder->model, NULL)),
		Int64GetDatum(fit.fitted_matches),
		Int64GetDatum(fit.after.matches),
		Float8GetDatum(fit.before.log_loss),
		Float8GetDatum(fit.after.log_loss),
		Float8GetDatum(fit.before.accuracy),
		Float8GetDatum(fit.after.accuracy),
	};

	for (int column = FIT_OLD_LOG_LOSS; column < FIT_COLUMNS; column++)
		nulls[column] = fit.after.matches == 0;
	return make_record(fcinfo, values, nulls);
}

/* Another model starts from its defaults, and from those settings that no scale bears on. */
static Model
rival_model(const Model *own, int kind)
{
	Model model = default_model(kind);

	if (kind == own->kind)
		return *own;
	model.margin_statistic = own->margin_statistic;
	model.margin_weight = own->margin_weight;
	model.placement_matches = own->placement_matches;
	model.placement_boost = own->placement_boost;
	return model;
}

static int
compare_fits(const void *a, const void *b)
{
	const Fit *first = a;
	const Fit *second = b;

	if (first->after.log_loss != second->after.log_loss)
		return first->after.log_loss < second->after.log_loss ? -1 : 1;
	return first->model.kind - second->model.kind;
}

Datum
matchmake_compare_models(PG_FUNCTION_ARGS)
{
	const Ladder *ladder = ladder_arg(fcinfo, 0);
	double holdout = holdout_arg(fcinfo);
	History *history = load_history(ladder);
	const char *refusal = shortage(history);
	Fit fits[MODEL_COUNT];

	for (int kind = 0; kind < MODEL_COUNT && refusal == NULL; kind++)
	{
		Model model = rival_model(&ladder->model, kind);

		fits[kind] = fit_to_history(ladder, history, &model, holdout);
		if (fits[kind].after.matches == 0)
			refusal = NO_WINNERS;
	}
	if (refusal != NULL)
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("cannot compare models on ladder \"%s\": %s", ladder->name, refusal)));

	InitMaterializedSRF(fcinfo, 0);
	qsort(fits, MODEL_COUNT, sizeof(Fit), compare_fits);
	for (int place = 0; place < MODEL_COUNT; place++)
	{
		const Fit *fit = &fits[place];
		Datum values[] = {Int32GetDatum(place + 1),
						  CStringGetTextDatum(model_name(&fit->model)),
						  Float8GetDatum(fit->after.log_loss),
						  Float8GetDatum(fit->after.accuracy),
						  Float8GetDatum(fit->before.log_loss),
						  JsonbPGetDatum(model_write(&fit->model, NULL))};
		bool nulls[lengthof(values)] = {false};

		return_row(fcinfo, values, nulls);
	}
	return (Datum) 0;
}
