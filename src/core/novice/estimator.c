/*
 * estimator.c
 *		Pools a novice's games, encodes them for the network, and turns its output into a skill.
 */
#include "core/novice/estimator.h"

#include <math.h>

/* A standardized number counts for no more than this many deviations. */
#define CONTEXT_LIMIT 4.0F

/* A mean over this many games is trusted half as far as one over very many. */
#define HALF_TRUST_GAMES 3.0F

/*
 * The context is the rating's state, the pooled summary and the last game's. Once standardized,
 * the first two come again, scaled by trust: with more games, their weights can differ.
 */
typedef enum State
{
	STATE_MU,
	STATE_SIGMA,
	STATE_LOG_GAMES,
	STATE_INVERSE_GAMES,
	STATES
} State;

const char *const form_names[] = {"pooled", "published", NULL};
const char *const architecture_names[] = {"linear",	 "mlp",			"gru", "transformer",
										  "mmr_net", "mmr_net_end", NULL};

EstimatorDesign
complete_design(EstimatorDesign design)
{
	GameLayout *layout = &design.layout;
	NetworkShape *shape = &design.shape;

	if (shape->architecture == ARCHITECTURE_MMR_NET_END)
		layout->slices = 1;
	if (shape->architecture == ARCHITECTURE_LINEAR && design.form == FORM_POOLED)
		layout->slices = layout->characters.count = 0;
	shape->slices = layout->slices;
	shape->features = snapshot_size(layout);
	shape->characters = lineup_characters(layout);
	shape->context = design.form == FORM_POOLED ? 2 * STATES + 3 * summary_size(layout) : 0;
	return design;
}

bool
design_is_valid(const EstimatorDesign *design)
{
	return design->form >= 0 && design->form < FORMS && design->novice_games >= 2 &&
		   design->novice_games <= MAX_NOVICE_GAMES && design->label_game >= 1 &&
		   design->label_game <= MAX_NOVICE_GAMES && design->taper_games >= 1 &&
		   network_shape_is_valid(&design->shape);
}

static int
edge_count(const NetworkShape *shape)
{
	return shape->slices > 0 ? shape->features * (shape->bins - 2) : 0;
}

size_t
calibration_size(const Estimator *estimator)
{
	return 3 + edge_count(&estimator->design.shape) + 2 * estimator->design.shape.context;
}

Estimator *
estimator_create(Host *host, const EstimatorDesign *design)
{
	Estimator *estimator = host_array(host, Estimator, 1);

	estimator->design = *design;
	estimator->network = network_create(host, &design->shape);
	estimator->calibration = host_array(host, float, calibration_size(estimator));
	estimator->label = estimator->calibration;
	estimator->debut = estimator->label + 2;
	estimator->edges = estimator->debut + 1;
	estimator->centers = estimator->edges + edge_count(&design->shape);
	estimator->scales = estimator->centers + design->shape.context;
	return estimator;
}

/*
 * Profiles
 */

static int
profile_features(const Estimator *estimator)
{
	return estimator->design.form == FORM_POOLED ? game_size(&estimator->design.layout) : 0;
}

size_t
profile_bytes(const Estimator *estimator)
{
	return profile_features(estimator) * (sizeof(float) + sizeof(uint8));
}

void
profile_add(const Estimator *estimator, void *profile, const float *game)
{
	int count = profile_features(estimator);
	float *means = profile;
	uint8 *seen = (uint8 *) profile + count * sizeof(float);

	for (int i = 0; i < count; i++)
		if (seen[i] == 0)
		{
			means[i] = game[i];
			seen[i] = !isnan(game[i]);
		}
		else if (!isnan(game[i]) && seen[i] < PG_UINT8_MAX)
			means[i] += (game[i] - means[i]) / ++seen[i];
}

/*
 * Encoding
 */

static const float *
features_of(const Estimator *estimator, const Novice *novice)
{
	return estimator->design.form == FORM_POOLED ? novice->profile : novice->game;
}

const float *
raw_snapshots(const Estimator *estimator, const Novice *novice)
{
	return features_of(estimator, novice) + summary_size(&estimator->design.layout) +
		   LINEUP_SLOTS * estimator->design.shape.characters;
}

void
raw_context(const Estimator *estimator, const Model *model, const Novice *novice, float *context)
{
	int summary = summary_size(&estimator->design.layout);

	context[STATE_MU] = relative_skill(model, novice->mu);
	context[STATE_SIGMA] = (float) (novice->sigma / model_beta(model));
	context[STATE_LOG_GAMES] = logf(novice->games);
	context[STATE_INVERSE_GAMES] = 1.0F / novice->games;
	memcpy(context + STATES, novice->profile, summary * sizeof(float));
	memcpy(context + STATES + summary, novice->game, summary * sizeof(float));
	memcpy(context + STATES + 2 * summary, context, (STATES + summary) * sizeof(float));
}

static void
encode_context(const Estimator *estimator, const Model *model, const Novice *novice, float *context)
{
	int count = estimator->design.shape.context;
	int first_trusted = STATES + 2 * summary_size(&estimator->design.layout);
	float trust = novice->games / (novice->games + HALF_TRUST_GAMES);

	raw_context(estimator, model, novice, context);
	for (int i = 0; i < count; i++)
	{
		float z = (context[i] - estimator->centers[i]) * estimator->scales[i];

		z = isnan(z) ? 0 : Max(-CONTEXT_LIMIT, Min(z, CONTEXT_LIMIT));
		context[i] = i >= first_trusted ? 2 * trust * z : z;
	}
}

/* Bin 0 is for a missing value. The network takes the snapshots from the first to the last. */
static void
encode_snapshots(const Estimator *estimator, const float *snapshots, uint8 *bins)
{
	const NetworkShape *shape = &estimator->design.shape;

	for (int t = shape->slices - 1; t >= 0; t--)
		for (int f = 0; f < shape->features; f++)
		{
			float value = snapshots[t * shape->features + f];
			const float *edges = estimator->edges + f * (shape->bins - 2);
			int bin = !isnan(value);

			for (int e = 0; e < shape->bins - 2; e++)
				bin += value >= edges[e];
			*bins++ = (uint8) bin;
		}
}

size_t
input_bytes(const Estimator *estimator)
{
	const NetworkShape *shape = &estimator->design.shape;

	return (shape->context + LINEUP_SLOTS * shape->characters) * sizeof(float) +
		   INTALIGN(shape->slices * shape->features);
}

NetworkInput
encode_novice(const Estimator *estimator, const Model *model, const Novice *novice, void *memory)
{
	const NetworkShape *shape = &estimator->design.shape;
	int lineup_size = LINEUP_SLOTS * shape->characters;
	const float *snapshots = raw_snapshots(estimator, novice);
	float *context = memory;
	float *lineup = context + shape->context;
	uint8 *bins = (uint8 *) (lineup + lineup_size);

	if (shape->context > 0)
		encode_context(estimator, model, novice, context);
	memcpy(lineup, snapshots - lineup_size, lineup_size * sizeof(float));
	encode_snapshots(estimator, snapshots, bins);
	return (NetworkInput){bins, lineup, context};
}

/*
 * Skills
 */

double
predicted_skill(const Estimator *estimator, const Model *model, double mu, float output)
{
	if (estimator->design.form == FORM_POOLED)
		return mu + model_beta(model) * output;
	return model->mu + model_beta(model) * (estimator->label[0] + estimator->label[1] * output);
}

/* A prediction that is no usable skill leaves the rating as it is. */
double
tapered_skill(const Estimator *estimator, double predicted, double mu, int games)
{
	double share =
		(double) (estimator->design.novice_games - games) / estimator->design.taper_games;

	if (!(fabs(predicted) <= MAX_SKILL) || share <= 0)
		return mu;
	return mu + Min(share, 1) * (predicted - mu);
}

double
debut_shift(const Estimator *estimator, const Model *model)
{
	double shift = model_beta(model) * *estimator->debut;

	return fabs(model->mu + shift) <= MAX_SKILL ? shift : 0;
}
