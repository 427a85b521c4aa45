/*
 * training_settings.c
 *		The settings of a training run.
 */
#include "pg/novice/training_settings.h"

#include <math.h>

#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "pg/argument.h"
#include "pg/backend.h"

#define AT(field) offsetof(TrainingSettings, field)

static const Setting candidate_settings[] = {
	{"form", SETTING_CHOICE, offsetof(CandidateModel, form), "What the model is given, and learns.",
	 .choices = form_names, .fallback = FORM_POOLED},
	{"architecture", SETTING_CHOICE, offsetof(CandidateModel, architecture), "The network.",
	 .choices = architecture_names, .fallback = ARCHITECTURE_MMR_NET},
	{0}};

const Setting training_settings[] = {
	{"candidates", SETTING_LIST, AT(candidates), "The models to train and compare.",
	 .members = candidate_settings, .item_size = sizeof(CandidateModel)},
	{"activate", SETTING_BOOL, AT(activate), "Whether to activate a model that is better.",
	 .fallback = true},
	{"seed", SETTING_INT, AT(plan.seed), "The same seed and history give the same models.", 0,
	 PG_INT32_MAX, 0},

	{"until", SETTING_TEXT, AT(until), "Only matches played before this time are read."},
	{"burn_in", SETTING_REAL, AT(burn_in),
	 "The share of the history in which a first appearance may be a veteran's.", 0, 0.9, 0.1},
	{"holdout", SETTING_REAL, AT(holdout),
	 "The share of novices' games, those of the latest, on which candidates are compared.", 0.01,
	 0.9, 0.15},
	{"memory", SETTING_INT, AT(memory),
	 "Megabytes for the novices' games; the latest novices who fit are taken.", 1, 65536,
	 DEFAULT_TRAINING_MEMORY},
	{"statistics", SETTING_TEXTS, AT(statistics), "The statistics to read; by default, all."},

	{"novice_games", SETTING_INT, AT(design.novice_games),
	 "The game after which a player is no longer a novice.", 2, MAX_NOVICE_GAMES, 18},
	{"label_game", SETTING_INT, AT(design.label_game), "The game whose rating is the label.", 1,
	 MAX_NOVICE_GAMES, 18},
	{"taper_games", SETTING_INT, AT(design.taper_games),
	 "Over how many games the estimate hands over to the rating.", 1, MAX_NOVICE_GAMES, 6},

	{"slices", SETTING_INT, AT(design.layout.slices),
	 "How many of a game's last snapshots to read.", 1, MAX_SLICES, 12},
	{"bins", SETTING_INT, AT(design.shape.bins),
	 "Bins for each feature, one of them for a missing value.", 3, MAX_BINS, 12},
	{"embedding", SETTING_INT, AT(design.shape.embedding), "The size of a feature's embedding.", 1,
	 MAX_EMBEDDING, 4},
	{"width", SETTING_INT, AT(design.shape.width), "The size of a slice inside the network.", 1,
	 MAX_WIDTH, 32},
	{"layers", SETTING_INT, AT(design.shape.layers), "Transformer or GRU layers.", 1, MAX_LAYERS,
	 3},
	{"heads", SETTING_INT, AT(design.shape.heads), "Attention heads.", 1, MAX_HEADS, 2},
	{"feed_forward", SETTING_INT, AT(design.shape.feed_forward),
	 "The size of a feed-forward layer.", 1, MAX_FEED_FORWARD, 64},

	{"epochs", SETTING_INT, AT(plan.epochs), "The most passes over the training data.", 1, 10000,
	 200},
	{"max_steps", SETTING_INT, AT(plan.max_steps), "The most batches for one candidate.", 1, 1e9,
	 4000},
	{"batch_size", SETTING_INT, AT(plan.batch_size), "Novices in a batch.", 1, 4096, 64},
	{"learning_rate", SETTING_REAL, AT(plan.learning_rate),
	 "AdamW's step size; by default 0.002, and less in proportion for a width over 32.", 1e-7, 0.1,
	 NAN},
	{"weight_decay", SETTING_REAL, AT(plan.weight_decay), "AdamW's weight decay.", 0, 10, 0.1},
	{0}};

static const CandidateModel default_candidates[] = {{FORM_POOLED, ARCHITECTURE_LINEAR},
													{FORM_POOLED, ARCHITECTURE_MMR_NET},
													{FORM_PUBLISHED, ARCHITECTURE_MMR_NET}};

TrainingSettings *
training_settings_read(Jsonb *document)
{
	TrainingSettings *settings = palloc0(sizeof(TrainingSettings));
	const NetworkShape *shape = &settings->design.shape;

	settings_read(document, (SettingGroup[]){{training_settings, settings}, {0}});
	if (settings->candidates.count == 0)
		settings->candidates = (SettingList){lengthof(default_candidates), default_candidates};
	if (settings->candidates.count > MAX_CANDIDATES)
		past_limit("at most %d candidates can be trained at once, not %d", MAX_CANDIDATES,
				   settings->candidates.count);
	if (settings->statistics.count > MAX_STATISTICS)
		past_limit("a novice model can read at most %d statistics, not %d", MAX_STATISTICS,
				   settings->statistics.count);
	if (shape->width % shape->heads != 0)
		invalid_input("width (%d) must be a multiple of heads (%d)", shape->width, shape->heads);

	if (isnan(settings->plan.learning_rate))
		settings->plan.learning_rate = 0.002 * Min(1, 32.0 / shape->width);
	return settings;
}

/* Not part of reading: a ladder's stored settings must parse under any connection's DateStyle. */
TimestampTz
training_cutoff(const TrainingSettings *settings)
{
	return settings->until != NULL ? parse_time(settings->until) : DT_NOEND;
}

Jsonb *
training_settings_write(const TrainingSettings *settings)
{
	return settings_write(
		(SettingGroup[]){{training_settings, unconstify(TrainingSettings *, settings)}, {0}});
}
