/*
 * train.c
 *		train_novice_model: trains the candidates, stores them, and activates the best if it helps.
 *
 * The ladder is not locked until there is something to store, so play goes on meanwhile. A model
 * is activated exactly as it was scored, with no further training on the held-out novices; that
 * also keeps its comparison with a later challenger fair.
 */
#include "pg/novice/train.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/json.h"
#include "pg/novice/serve.h"
#include "pg/progress.h"

/* The latest novices have had the fewest games, so the share is one of games and not of players. */
static const Career *
first_held_out(const Cohort *cohort, double share)
{
	const Career *career = cohort->careers + cohort->career_count;

	for (int games = 0; career > cohort->careers && games < share * cohort->sample_count;)
	{
		career--;
		games += Min(career->games, cohort->novice_games - 1);
	}
	return cohort->career_count > 0 ? career : NULL;
}

Training *
training_begin(const Ladder *ladder, TrainingSettings *settings)
{
	Training *training = palloc0(sizeof(Training));
	EstimatorDesign *design = palloc(sizeof(EstimatorDesign));
	Census *census = take_census(ladder, training_cutoff(settings));

	*design = settings->design;
	design->rating_model = model_name(&ladder->model);
	design->layout = census_layout(census, settings->statistics, design->layout.slices);
	*training = (Training){
		ladder, settings, census,
		(CohortRequest){design, census_burn_in(census, settings->burn_in), settings->memory},
		AllocSetContextCreate(CurrentMemoryContext, "matchmake cohort", ALLOCSET_DEFAULT_SIZES)};

	MemoryContext caller = MemoryContextSwitchTo(training->cohort_context);
	Cohort *cohort = training->cohort = gather_cohort(census, &training->request);

	MemoryContextSwitchTo(caller);
	training->first_held_out = first_held_out(cohort, settings->holdout);
	return training;
}

static void
report_steps(void *context, int steps)
{
	Progress *progress = context;

	CHECK_FOR_INTERRUPTS();
	progress->done = steps;
	progress_report(progress);
}

static Score
score_held_out(const Cohort *cohort, const Estimator *estimator, int64 cut)
{
	Score *scores = palloc(cohort->novice_games * sizeof(Score));

	check_core(score_estimator(cohort, estimator, cut, estimator->design.label_game, scores));
	return scores[0];
}

/* Leaves model->steps at -1 if there is too little to learn from. */
static void
train_and_score(const Training *training, const char *name, Estimator *estimator,
				NoviceModel *model)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "matchmake training", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	Progress progress = progress_start(psprintf("training the %s model", name), "steps", 0);
	TrainingPlan plan = training->settings->plan;
	int64 cut = debut_position(training->first_held_out);

	plan.report = report_steps;
	plan.report_context = &progress;
	check_core(train_estimator(training->cohort, cut, &plan, estimator, &model->steps));
	MemoryContextReset(scratch);
	if (model->steps >= 0)
		model->score = score_held_out(training->cohort, estimator, cut);
	model->holdout_from = training->first_held_out->debut_at;
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

NoviceModel *
train_candidate(const Training *training, CandidateModel candidate, int label_game)
{
	EstimatorDesign design = *training->request.design;
	NoviceModel *model = palloc(sizeof(NoviceModel));
	const char *name =
		psprintf("%s %s", form_names[candidate.form], architecture_names[candidate.architecture]);

	design.form = candidate.form;
	design.shape.architecture = candidate.architecture;
	design.label_game = label_game;
	design = complete_design(design);

	Estimator *estimator = estimator_create(backend_host, &design);

	*model = (NoviceModel){.estimator = estimator,
						   .settings = training_settings_write(training->settings),
						   .steps = -1};
	if (training->first_held_out != NULL)
		train_and_score(training, name, estimator, model);
	if (model->steps >= 0)
		return model;
	ereport(
		NOTICE,
		(errmsg("ladder \"%s\" has too few novices to train the %s model", training->ladder->name,
				name),
		 candidate.form == FORM_PUBLISHED
			 ? errdetail("It learns from those who reached game %d before the holdout began.",
						 label_game)
			 : errdetail("It learns from the games after each one's first, until the holdout.")));
	return NULL;
}

/* What the active model saves on the same novices. It reads features of its own. */
static double
incumbent_gain(Training *training)
{
	const ActiveModel *active = active_novice_model(training->ladder);
	int64 cut = debut_position(training->first_held_out);
	CohortRequest request = training->request;

	if (active == NULL)
		return 0;
	request.design = &active->estimator->design;
	MemoryContextReset(training->cohort_context);

	MemoryContext caller = MemoryContextSwitchTo(training->cohort_context);
	Score score = score_held_out(gather_cohort(training->census, &request), active->estimator, cut);

	MemoryContextSwitchTo(caller);
	return total_gain(&score);
}

/* The candidate to activate, or NULL. The cohort is gone afterwards. */
static NoviceModel *
choose_model(Training *training, List *models)
{
	NoviceModel *best = NULL;
	ListCell *cell;

	foreach (cell, models)
	{
		NoviceModel *model = lfirst(cell);

		if (beats_ladder(&model->score) &&
			(best == NULL || total_gain(&model->score) > total_gain(&best->score)))
			best = model;
	}
	if (best == NULL)
		ereport(NOTICE, (errmsg("no candidate is clearly better than the ratings of ladder \"%s\"",
								training->ladder->name)));
	else if (total_gain(&best->score) <= incumbent_gain(training))
		ereport(NOTICE, (errmsg("no candidate is better than novice model %d of ladder \"%s\"",
								training->ladder->novice_model, training->ladder->name)));
	else
		return best;
	return NULL;
}

void
score_columns(const Score *score, Datum *values, bool *nulls)
{
	const Verdict *verdicts = score->verdicts;
	const double ratios[SCORE_COLUMNS - 3][2] = {
		{verdicts[SOURCE_ESTIMATE].log_loss, (double) score->contests},
		{verdicts[SOURCE_LADDER].log_loss, (double) score->contests},
		{verdicts[SOURCE_ESTIMATE].foreseen, verdicts[SOURCE_ESTIMATE].decided},
		{verdicts[SOURCE_LADDER].foreseen, verdicts[SOURCE_LADDER].decided},
		{verdicts[SOURCE_LABEL].foreseen, verdicts[SOURCE_LABEL].decided},
		{score->absolute_error[SOURCE_ESTIMATE], (double) score->labelled},
		{score->absolute_error[SOURCE_LADDER], (double) score->labelled},
		{score->squared_error[SOURCE_ESTIMATE], (double) score->labelled},
		{score->squared_error[SOURCE_LADDER], (double) score->labelled}};

	values[0] = Int64GetDatum(score->contests);
	values[1] = Int64GetDatum(score->samples);
	values[2] = Int64GetDatum(score->labelled);
	for (size_t i = 0; i < lengthof(ratios); i++)
	{
		nulls[3 + i] = ratios[i][1] == 0;
		values[3 + i] = Float8GetDatum(nulls[3 + i] ? 0 : ratios[i][0] / ratios[i][1]);
	}
}

static void
return_model(FunctionCallInfo fcinfo, const NoviceModel *model, bool activated)
{
	const Estimator *estimator = model->estimator;
	Datum values[5 + SCORE_COLUMNS] = {
		Int32GetDatum(model->version), CStringGetTextDatum(form_names[estimator->design.form]),
		CStringGetTextDatum(architecture_names[estimator->design.shape.architecture]),
		Int32GetDatum((int32) network_parameters(estimator->network)), BoolGetDatum(activated)};
	bool nulls[lengthof(values)] = {0};

	score_columns(&model->score, values + 5, nulls + 5);
	return_row(fcinfo, values, nulls);
}

PG_FUNCTION_INFO_V1(matchmake_train_novice_model);
Datum
matchmake_train_novice_model(PG_FUNCTION_ARGS)
{
	const Ladder *ladder = ladder_arg(fcinfo, 0);
	TrainingSettings *settings = training_settings_read(object_arg(fcinfo, 1, "settings"));
	Training *training = training_begin(ladder, settings);
	const CandidateModel *candidates = settings->candidates.items;
	int kind = ladder->model.kind;
	List *models = NIL;
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0; i < settings->candidates.count; i++)
	{
		NoviceModel *model = train_candidate(training, candidates[i], settings->design.label_game);

		if (model != NULL)
			models = lappend(models, model);
	}

	NoviceModel *best = settings->activate && models != NIL ? choose_model(training, models) : NULL;

	MemoryContextDelete(training->cohort_context);
	ladder = ladder_lock(ladder, best != NULL ? ExclusiveLock : ShareLock);
	if (ladder->model.kind != kind)
		ereport(ERROR, (errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
						errmsg("ladder \"%s\" changed its model during training", ladder->name)));
	foreach (cell, models)
	{
		store_novice_model(ladder, lfirst(cell));
		return_model(fcinfo, lfirst(cell), best != NULL && lfirst(cell) == best);
	}
	if (best != NULL)
		activate_novice_model(ladder, best->version);
	return (Datum) 0;
}
