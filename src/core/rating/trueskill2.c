/*
 * trueskill2.c
 *		TrueSkill 2 (Minka, Cleven and Zaykov, 2018): what makes up a player's skill in a match.
 *
 * That skill is the player's base skill, weighted by the mode, plus their own offset in the mode,
 * plus an offset for the size of their party. Base and offset are kept as independent beliefs,
 * and share what a match teaches by their variances. performance.c finds what it teaches.
 */
#include "core/rating/trueskill2.h"

void
party_sizes(const MatchResult *match, int *sizes)
{
	int members[MAX_MATCH_PLAYERS + 1];

	for (int i = 0; i < match->count; i++)
		members[match->seats[i].party] = 0;
	for (int i = 0; i < match->count; i++)
		members[match->seats[i].party]++;
	for (int i = 0; i < match->count; i++)
		sizes[i] = match->seats[i].party == 0 ? 1 : members[match->seats[i].party];
}

static void
add_party_offsets(Rated *rated)
{
	int sizes[MAX_MATCH_PLAYERS];

	party_sizes(rated->match, sizes);
	for (int i = 0; i < rated->match->count; i++)
		rated->lineup.entrants[i].mu += party_offset(rated->model, sizes[i]);
}

ModeSkill *
find_mode_skill(const Rating *rating, uint32 mode)
{
	for (int m = 0; m < rating->mode_count; m++)
		if (rating->modes[m].mode == mode)
			return &rating->modes[m];
	return NULL;
}

void
rating_in_mode(const Model *model, const Rating *rating, const char *mode, double *mu,
			   double *sigma)
{
	double weight = value_in_mode(&model->modes, mode, 1);
	const ModeSkill *offset =
		model->mode_sigma > 0 ? find_mode_skill(rating, name_hash(mode)) : NULL;

	*mu = rating->mu + (weight - 1) * (rating->mu - model->mu) + (offset != NULL ? offset->mu : 0);
	*sigma = hypot(weight * rating->sigma, offset != NULL ? offset->sigma : model->mode_sigma);
}

/* The player's offset in a mode, begun now if need be. NULL if they have too many. */
static ModeSkill *
mode_skill(const Rated *rated, Rating *rating, uint32 mode)
{
	ModeSkill *known = find_mode_skill(rating, mode);

	if (known != NULL || rating->mode_count == MAX_MODES)
		return known;

	ModeSkill *modes = host_array(rated->host, ModeSkill, rating->mode_count + 1);

	if (rating->mode_count > 0)
	{
		memcpy(modes, rating->modes, sizeof(ModeSkill) * rating->mode_count);
		rated->host->release(rated->host, rating->modes);
	}
	rating->modes = modes;
	modes[rating->mode_count] = (ModeSkill){mode, 0, rated->model->mode_sigma, NEVER};
	return &modes[rating->mode_count++];
}

/* What one match's mode means for everyone in it. */
typedef struct Mode
{
	bool has_offsets;
	uint32 hash;
	double weight;
} Mode;

static Mode
mode_of(const Rated *rated)
{
	const char *name = rated->match->mode;
	Mode mode = {.weight = value_in_mode(&rated->model->modes, name, 1)};

	if (name != NULL && rated->model->mode_sigma > 0)
	{
		mode.has_offsets = true;
		mode.hash = name_hash(name);
	}
	return mode;
}

static double
offset_variance(const Rated *rated, const ModeSkill *offset)
{
	const Model *model = rated->model;
	double days = days_between(offset->last_played, rated->match->played_at);

	return widened(offset->sigma * offset->sigma, model->mode_drift * model->mode_drift * days,
				   model->mode_sigma);
}

static void
enter(Rated *rated)
{
	const Model *model = rated->model;
	Mode mode = mode_of(rated);

	for (int i = 0; i < rated->lineup.count; i++)
	{
		Entrant *entrant = &rated->lineup.entrants[i];
		Rating *rating = rating_in_seat(rated, i);
		const ModeSkill *offset = mode.has_offsets ? mode_skill(rated, rating, mode.hash) : NULL;

		entrant->mu += (mode.weight - 1) * (rating->mu - model->mu);
		entrant->variance *= mode.weight * mode.weight;
		if (offset != NULL)
		{
			entrant->mu += offset->mu;
			entrant->variance += offset_variance(rated, offset);
		}
	}
	if (model->party_offsets.count > 0)
		add_party_offsets(rated);
}

static double
experience_gain(const Model *model, int games)
{
	double gain = curve_at(&model->experience, games);

	return isinf(gain) ? 0 : gain;
}

/* Gives one part of a skill its share of the evidence on the whole. */
static void
update_part(double *mu, double *sigma, double variance, double weight, Evidence evidence)
{
	double covariance = weight * variance;
	double left = variance - covariance * covariance * evidence.curvature;

	*mu += covariance * evidence.slope;
	*sigma = sqrt(Max(left, 0));
}

static void
leave(Rated *rated, const Entrant *before)
{
	const Model *model = rated->model;
	int64 played_at = rated->match->played_at;
	Mode mode = mode_of(rated);

	for (int i = 0; i < rated->lineup.count; i++)
	{
		const Entrant *after = &rated->lineup.entrants[i];
		Rating *rating = rating_in_seat(rated, i);
		ModeSkill *offset = mode.has_offsets ? mode_skill(rated, rating, mode.hash) : NULL;
		double precision = before[i].variance > 1e-100 ? 1 / before[i].variance : 0;
		Evidence evidence = {(after->mu - before[i].mu) * precision,
							 (before[i].variance - after->variance) * precision * precision};
		double variance = variance_at(model, &trueskill2_type, rating, played_at);

		if (after->participation > 0)
		{
			variance += model->tau * model->tau / Max(mode.weight * mode.weight, 1);
			rating->mu += experience_gain(model, rating->games);
		}
		update_part(&rating->mu, &rating->sigma, variance, mode.weight, evidence);
		if (offset != NULL)
		{
			update_part(&offset->mu, &offset->sigma, offset_variance(rated, offset), 1, evidence);
			offset->last_played = Max(offset->last_played, played_at);
		}
	}
}

#define MODE_NAME_SETTING                                                                          \
	{                                                                                              \
		"name", SETTING_TEXT, offsetof(ModeValue, name), "The mode.", .required = true             \
	}

static const Setting mode_weight_settings[] = {
	MODE_NAME_SETTING,
	{"weight", SETTING_REAL, offsetof(ModeValue, value),
	 "How much the base skill counts in this mode.", 0, 10, 1},
	{NULL},
};

static const Setting mode_spread_settings[] = {
	MODE_NAME_SETTING,
	{"spread", SETTING_REAL, offsetof(ModeValue, value), "The statistic's spread in this mode.",
	 MIN_STATISTIC_SPREAD, MAX_STATISTIC_SPREAD, .required = true},
	{NULL},
};

static const Setting statistic_settings[] = {
	{"name", SETTING_TEXT, offsetof(StatisticModel, name), "The statistic.", .required = true},
	{"own", SETTING_REAL, offsetof(StatisticModel, own),
	 "The spreads that it gains for each beta of the player's performance.", -MAX_STATISTIC_WEIGHT,
	 MAX_STATISTIC_WEIGHT, .required = true},
	{"opponent", SETTING_REAL, offsetof(StatisticModel, opponent),
	 "The spreads that it gains for each beta of the opponents' mean performance.",
	 -MAX_STATISTIC_WEIGHT, MAX_STATISTIC_WEIGHT, 0},
	{"spread", SETTING_REAL, offsetof(StatisticModel, spread),
	 "How far it varies by chance in a match of the usual length.", MIN_STATISTIC_SPREAD,
	 MAX_STATISTIC_SPREAD, .required = true},
	{"modes", SETTING_LIST, offsetof(StatisticModel, modes), "Its spread in particular modes.",
	 .members = mode_spread_settings, .item_size = sizeof(ModeValue)},
	{NULL},
};

static const Setting settings[] = {
	NORMAL_MODEL_SETTINGS,
	DRAW_PROBABILITY_SETTING,
	{"experience", SETTING_CURVE, offsetof(Model, experience),
	 "The skill that a player gains with each match, by their games so far.", -MAX_SKILL,
	 MAX_SKILL},
	{"party_offsets", SETTING_REALS, offsetof(Model, party_offsets),
	 "The skill that each player gains in a party of two, of three, and so on.", -MAX_SKILL,
	 MAX_SKILL},
	MODEL_REAL(player_offset, -MAX_SKILL, MAX_SKILL, 0,
			   "Added to every player's skill; it sets what an extra player is worth."),
	MODEL_REAL(quit_unrelated, 1e-6, 0.999, 0.05, "The chance of quitting whatever the play."),
	MODEL_REAL(quit_related, 0, 0.999, 0.1, "The chance of quitting for being outplayed."),
	MODEL_REAL(mode_sigma, 0, MAX_SKILL, 25. / 12,
			   "How far a player's skill in a mode strays from their base skill."),
	MODEL_REAL(mode_drift, 0, MAX_SKILL, 0, "How far that gap may change in a day."),
	{"modes", SETTING_LIST, offsetof(Model, modes),
	 "The modes in which the base skill counts more or less.", .members = mode_weight_settings,
	 .item_size = sizeof(ModeValue)},
	{"statistics", SETTING_LIST, offsetof(Model, statistics),
	 "The statistics that are evidence of a player's performance.", .members = statistic_settings,
	 .item_size = sizeof(StatisticModel)},
	MODEL_REAL(usual_seconds, 1e-3, MAX_SECONDS, 600, "The length of a usual match."),
	MODEL_REAL(team_noise, 0, 1000, 0,
			   "The chance variation in a statistic that a whole team shares, in spreads."),
	{NULL},
};

const ModelType trueskill2_type = {
	.settings = settings,
	.caution = 3,
	.beta = normal_model_beta,
	.enter = enter,
	.strengths = normal_model_strengths,
	.chances = normal_model_chances,
	.update = observe_performances,
	.leave = leave,
	.free_parameters = free_trueskill2,
};
