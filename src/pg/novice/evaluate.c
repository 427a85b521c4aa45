/*
 * evaluate.c
 *		The paper's evaluation: errors and win rates, the choice of label, and attention.
 *
 * These replay the history under the ladder's present parameters, and change nothing.
 */
#include "pg/novice/train.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/json.h"

/* A first column of 0 is returned as null. */
static void
return_score(FunctionCallInfo fcinfo, int first, const Score *score)
{
	Datum values[1 + SCORE_COLUMNS] = {Int32GetDatum(first)};
	bool nulls[lengthof(values)] = {first == 0};

	score_columns(score, values + 1, nulls + 1);
	return_row(fcinfo, values, nulls);
}

/* A model, and the novices to try it on. */
typedef struct Evaluation
{
	const Estimator *estimator;
	EstimatorDesign design; /* with the label that was asked for */
	Census *census;
	Cohort *cohort;
	int64 from;
} Evaluation;

/* From the arguments ladder, version, since and label_game. */
static Evaluation *
begin_trial(FunctionCallInfo fcinfo)
{
	const Ladder *ladder = ladder_arg(fcinfo, 0);
	const NoviceModel *model = novice_model_arg(ladder, fcinfo, 1);
	TimestampTz since = PG_ARGISNULL(2) ? model->holdout_from : PG_GETARG_TIMESTAMPTZ(2);
	Evaluation *trial = palloc(sizeof(Evaluation));

	InitMaterializedSRF(fcinfo, 0);
	*trial = (Evaluation){model->estimator, model->estimator->design, .from = PG_INT64_MAX};
	if (!PG_ARGISNULL(3))
		trial->design.label_game = PG_GETARG_INT32(3);
	check_range(trial->design.label_game, 1, MAX_NOVICE_GAMES, "label_game");
	trial->census = take_census(ladder, DT_NOEND);
	trial->cohort =
		gather_cohort(trial->census, &(CohortRequest){&trial->design, 0, DEFAULT_TRAINING_MEMORY});
	for (int i = trial->cohort->career_count - 1;
		 i >= 0 && trial->cohort->careers[i].debut_at >= since; i--)
		trial->from = debut_position(&trial->cohort->careers[i]);
	return trial;
}

PG_FUNCTION_INFO_V1(matchmake_evaluate_novice_model);
Datum
matchmake_evaluate_novice_model(PG_FUNCTION_ARGS)
{
	Evaluation *trial = begin_trial(fcinfo);
	Score *scores = palloc(trial->design.novice_games * sizeof(Score));

	check_core(score_estimator(trial->cohort, trial->estimator, trial->from,
							   trial->design.label_game, scores));
	for (int games = 0; games < trial->design.novice_games; games++)
		return_score(fcinfo, games, &scores[games]);
	return (Datum) 0;
}

PG_FUNCTION_INFO_V1(matchmake_novice_predictions);
Datum
matchmake_novice_predictions(PG_FUNCTION_ARGS)
{
	Evaluation *trial = begin_trial(fcinfo);
	const Cohort *cohort = trial->cohort;
	const double *predictions = predict_samples(cohort, trial->estimator, trial->from);

	check_core(predictions != NULL ? CORE_OK : CORE_STOPPED);
	for (int i = 0; i < cohort->sample_count; i++)
	{
		const GameSample *sample = &cohort->samples[i];
		const Career *career = career_of_sample(cohort, i);
		double label = career_label(career, trial->design.label_game, PG_INT64_MAX);
		double skill = tapered_skill(trial->estimator, predictions[i], sample->mu, sample->games);

		if (debut_position(career) >= trial->from)
			return_row(fcinfo,
					   (Datum[]){PointerGetDatum(census_player(trial->census, career->player)),
								 Int32GetDatum(sample->games), Float8GetDatum(sample->mu),
								 Float8GetDatum(predictions[i]), Float8GetDatum(skill),
								 Float8GetDatum(label)},
					   (bool[6]){[5] = isnan(label)});
	}
	return (Datum) 0;
}

PG_FUNCTION_INFO_V1(matchmake_compare_novice_labels);
Datum
matchmake_compare_novice_labels(PG_FUNCTION_ARGS)
{
	const Ladder *ladder = ladder_arg(fcinfo, 0);
	int count;
	const int32 *games = array_ints(required_arg(fcinfo, 1, "label_games"), "label_games", &count);
	TrainingSettings *settings = training_settings_read(object_arg(fcinfo, 2, "settings"));
	CandidateModel candidate = {FORM_PUBLISHED, ARCHITECTURE_MMR_NET};
	const CandidateModel *candidates = settings->candidates.items;

	InitMaterializedSRF(fcinfo, 0);
	if (count > MAX_CANDIDATES)
		past_limit("at most %d labels can be compared at once, not %d", MAX_CANDIDATES, count);
	for (int i = settings->candidates.count - 1; i >= 0; i--)
		if (candidates[i].form == FORM_PUBLISHED)
			candidate = candidates[i];
	for (int i = 0; i < count; i++)
	{
		check_range(games[i], 1, MAX_NOVICE_GAMES, "label_games");
		settings->design.label_game = Max(settings->design.label_game, games[i]);
	}

	const Training *training = training_begin(ladder, settings);

	for (int i = 0; i < count; i++)
	{
		const NoviceModel *model = train_candidate(training, candidate, games[i]);

		return_score(fcinfo, games[i], model != NULL ? &model->score : &(Score){0});
	}
	return (Datum) 0;
}

/*
 * Attention
 */

static void
return_attention(FunctionCallInfo fcinfo, const AttentionMap *map, int layer, int slices)
{
	int first_layer = map->omnidirectional ? 1 : layer;

	for (int head = 0; head < map->heads; head++)
		for (int from = 0; from < map->tokens; from++)
			for (int to = 0; to < map->tokens; to++)
				return_row(
					fcinfo,
					(Datum[]){BoolGetDatum(map->omnidirectional), Int32GetDatum(head + 1),
							  Int32GetDatum(first_layer + from / slices),
							  Int32GetDatum(from % slices + 1),
							  Int32GetDatum(first_layer + to / slices),
							  Int32GetDatum(to % slices + 1),
							  Float8GetDatum(
								  map->weights[(head * map->tokens + to) * map->stride + from])},
					(bool[7]){0});
}

/* What the network was given for one player after a game; 0 is for their latest as a novice. */
static NetworkInput
input_of(const Ladder *ladder, const Estimator *estimator, const text *player, int game)
{
	Cohort *cohort =
		gather_cohort(take_census(ladder, DT_NOEND),
					  &(CohortRequest){&estimator->design, 0, DEFAULT_TRAINING_MEMORY, player});

	if (cohort->sample_count < Max(game, 1))
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_OBJECT),
						errmsg("player \"%s\" has no game %d on ladder \"%s\"",
							   text_to_cstring(player), Max(game, 1), ladder->name)));

	NetworkInput *inputs = encode_samples(cohort, estimator);

	check_core(inputs != NULL ? CORE_OK : CORE_STOPPED);
	return inputs[(game > 0 ? game : cohort->sample_count) - 1];
}

PG_FUNCTION_INFO_V1(matchmake_novice_attention);
Datum
matchmake_novice_attention(PG_FUNCTION_ARGS)
{
	const Ladder *ladder = ladder_arg(fcinfo, 0);
	const text *player = name_arg(fcinfo, 1, "player");
	const NoviceModel *model = novice_model_arg(ladder, fcinfo, 2);
	const EstimatorDesign *design = &model->estimator->design;

	InitMaterializedSRF(fcinfo, 0);
	if (!PG_ARGISNULL(3))
		check_range(PG_GETARG_INT32(3), 1, design->novice_games - 1, "game");
	if (design->shape.architecture < ARCHITECTURE_TRANSFORMER)
		ereport(
			ERROR,
			(errcode(ERRCODE_WRONG_OBJECT_TYPE),
			 errmsg("novice model %d of ladder \"%s\" is %s, which has no attention",
					model->version, ladder->name, architecture_names[design->shape.architecture]),
			 errhint("Name a version from matchmake.novice_models that is an mmr_net.")));

	NetworkInput input =
		input_of(ladder, model->estimator, player, PG_ARGISNULL(3) ? 0 : PG_GETARG_INT32(3));
	NetworkPass *pass = pass_create(backend_host, model->estimator->network, 1, false);
	AttentionMap maps[MAX_LAYERS + 1];
	float output;

	check_core(network_forward(pass, &input, 1, &output));
	for (int m = 0, count = network_attention(pass, maps); m < count; m++)
		return_attention(fcinfo, &maps[m], m + 1, design->shape.slices);
	return (Datum) 0;
}
