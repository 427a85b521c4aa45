/*
 * model.c
 *		The table of models, and the life of a rating outside its matches.
 */
#include "core/rating/model_type.h"

#define PACKED_VERSION 1
#define PACKED_HEADER 2
#define PACKED_MODE 5

const char *const model_names[] = {"trueskill", "trueskill2", "elo", "glicko2", "weng_lin", NULL};

static const ModelType *const model_types[] = {&trueskill_type, &trueskill2_type, &elo_type,
											   &glicko2_type, &weng_lin_type};

StaticAssertDecl(lengthof(model_types) == MODEL_COUNT && lengthof(model_names) == MODEL_COUNT + 1,
				 "every model has a name and a type");

const Setting model_choice_setting[] = {
	{"model", SETTING_CHOICE, offsetof(Model, kind), "The rating model.", .choices = model_names},
	{NULL},
};

const Setting common_model_settings[] = {
	MODEL_REAL(home_advantage, -MAX_SKILL, MAX_SKILL, 0, "The skill that a player gains at home."),
	{"margin_statistic", SETTING_TEXT, offsetof(Model, margin_statistic),
	 "The statistic whose gap between the first two teams is the margin of victory."},
	MODEL_REAL(margin_weight, 0, 10, 0.5,
			   "A match counts 1 + margin_weight * ln(1 + margin) times."),
	{"placement_matches", SETTING_INT, offsetof(Model, placement_matches),
	 "How many of a player's first matches move their rating faster, and keep it hidden.", 0, 1000,
	 0},
	MODEL_REAL(placement_boost, 1, 10, 2,
			   "How many times as far a placement match moves a rating."),
	{NULL},
};

const ModelType *
model_type(const Model *model)
{
	return model_types[model->kind];
}

const Setting *
model_settings(int kind)
{
	return model_types[kind]->settings;
}

bool
is_model_setting(const char *name)
{
	for (int kind = 0; kind <= MODEL_COUNT; kind++)
	{
		const Setting *setting = kind < MODEL_COUNT ? model_settings(kind) : common_model_settings;

		for (; setting->name != NULL; setting++)
			if (strcmp(setting->name, name) == 0)
				return true;
	}
	return false;
}

const char *
model_name(const Model *model)
{
	return model_names[model->kind];
}

Model
default_model(int kind)
{
	Model model = {.kind = kind};

	setting_defaults(common_model_settings, &model);
	setting_defaults(model_settings(kind), &model);
	return model;
}

double
model_beta(const Model *model)
{
	return model_type(model)->beta(model);
}

/* A rating that the player very likely deserves, such as mu - 3 sigma. */
static double
conservative_rating(const Model *model, double mu, double sigma)
{
	return mu - model_type(model)->caution * sigma;
}

Rating
new_rating(const Model *model)
{
	return (Rating){
		.mu = model->mu,
		.sigma = model->sigma,
		.shown = conservative_rating(model, model->mu, model->sigma),
		.last_played = NEVER,
		.volatility = model->volatility,
	};
}

double
sigma_at(const Model *model, const Rating *rating, int64 time)
{
	return sqrt(variance_at(model, model_type(model), rating, time));
}

void
adjust_rating(const Model *model, const Adjustment *adjustment, Rating *rating)
{
	double added = adjustment->added_sigma * adjustment->added_sigma;

	if (!isnan(adjustment->mu))
		rating->mu = adjustment->mu;
	if (!isnan(adjustment->sigma) && model->sigma > 0)
		rating->sigma = adjustment->sigma;
	rating->mu += adjustment->pull * (model->mu - rating->mu);
	rating->sigma = sqrt(widened(rating->sigma * rating->sigma, added, model->sigma));
	rating->shown = conservative_rating(model, rating->mu, rating->sigma);
	for (int m = 0; m < rating->mode_count; m++)
		rating->modes[m].mu *= 1 - adjustment->pull;
}

/* A time goes as two numbers, since one cannot hold all its 64 bits. */
int
rating_pack(const Rating *rating, double *packed)
{
	double *next = packed;

	if (rating->volatility == 0 && rating->mode_count == 0)
		return 0;
	*next++ = PACKED_VERSION;
	*next++ = rating->volatility;
	for (int m = 0; m < rating->mode_count; m++)
	{
		const ModeSkill *skill = &rating->modes[m];

		*next++ = skill->mode;
		*next++ = skill->mu;
		*next++ = skill->sigma;
		*next++ = (uint32) ((uint64) skill->last_played >> 32);
		*next++ = (uint32) skill->last_played;
	}
	return (int) (next - packed);
}

bool
rating_unpack(Host *host, const double *packed, int count, Rating *rating)
{
	if (count == 0)
		return true;
	if (count < PACKED_HEADER || count > MAX_PACKED_RATING || packed[0] != PACKED_VERSION ||
		(count - PACKED_HEADER) % PACKED_MODE != 0)
		return false;

	/* What another model left behind is not a volatility. */
	if (packed[1] > 0 && rating->volatility > 0)
		rating->volatility = packed[1];
	rating->mode_count = (count - PACKED_HEADER) / PACKED_MODE;
	if (rating->mode_count > 0)
		rating->modes = host_array(host, ModeSkill, rating->mode_count);
	packed += PACKED_HEADER;
	for (int m = 0; m < rating->mode_count; m++, packed += PACKED_MODE)
		rating->modes[m] = (ModeSkill){(uint32) packed[0], packed[1], packed[2],
									   (int64) ((uint64) packed[3] << 32 | (uint64) packed[4])};
	return true;
}
