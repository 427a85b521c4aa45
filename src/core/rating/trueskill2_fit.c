/*
 * trueskill2_fit.c
 *		Which of TrueSkill 2's parameters a history can fit, and where they start.
 *
 * Nothing is assumed of a statistic from its name. Its spread in each mode is measured, and its
 * weights start from how well it agrees with results.
 */
#include "core/rating/trueskill2.h"

/* Each costs the search two dimensions, so only those that agree best with results are used. */
#define MOST_FITTED_STATISTICS 12
#define MOST_WEIGHTED_MODES 8

/* Fewer matches than these say too little of a statistic or a mode. */
#define LEAST_MATCHES 30
#define LEAST_MATCHES_TO_WEIGH_MODE 200

/* The search sees a statistic in its measured spreads, of which only a share is chance. */
typedef struct StatisticSearch
{
	int count;
	double chance_share;
	struct
	{
		const SurveyedStatistic *surveyed;
		double within;
		double between;
		ModeValue spreads[MAX_MODES];
	} chosen[MOST_FITTED_STATISTICS];
	StatisticModel models[MOST_FITTED_STATISTICS];
} StatisticSearch;

static double
spread_of(Scatter scatter, double chance_share)
{
	double spread = chance_share * sqrt(scatter.squares / scatter.freedom);

	return rounded_setting(fmin(fmax(spread, MIN_STATISTIC_SPREAD), MAX_STATISTIC_SPREAD));
}

static void
derive_statistics(SearchSpace *space)
{
	const Survey *survey = space->survey;
	StatisticSearch *search = space->context;

	for (int s = 0; s < search->count; s++)
	{
		const SurveyedStatistic *surveyed = search->chosen[s].surveyed;
		double between = search->chosen[s].between / search->chance_share;
		double own =
			survey->has_teammates ? search->chosen[s].within / search->chance_share : between;
		ModeValue *spreads = search->chosen[s].spreads;
		int modes = 0;

		for (int m = 0; m < survey->mode_count; m++)
			if (surveyed->by_mode[m].freedom >= LEAST_MATCHES && surveyed->by_mode[m].squares > 0)
				spreads[modes++] = (ModeValue){
					survey->modes[m], spread_of(surveyed->by_mode[m], search->chance_share)};
		search->models[s] = (StatisticModel){surveyed->name,
											 rounded_setting(own),
											 rounded_setting(own - between),
											 spread_of(surveyed->overall, search->chance_share),
											 {modes, spreads}};
	}
}

static double
correlation(const SurveyedStatistic *statistic)
{
	return statistic->agreement / (double) statistic->matches;
}

/* The usable statistic that agrees best with results, of those not yet chosen. */
static const SurveyedStatistic *
next_statistic(const Survey *survey, const StatisticSearch *search)
{
	const SurveyedStatistic *best = NULL;

	for (int s = 0; s < survey->statistic_count; s++)
	{
		const SurveyedStatistic *statistic = &survey->statistics[s];
		bool usable = statistic->matches >= LEAST_MATCHES && statistic->overall.squares > 0;

		for (int i = 0; i < search->count; i++)
			usable &= search->chosen[i].surveyed != statistic;
		if (usable && (best == NULL || fabs(statistic->agreement) > fabs(best->agreement)))
			best = statistic;
	}
	return best;
}

static FreeParameter
statistic_weight(double *value, double start)
{
	return (FreeParameter){"statistics", value, start, 0.2, -2, 2};
}

static void
free_statistics(SearchSpace *space)
{
	Model *model = space->model;
	StatisticSearch *search = host_array(space->host, StatisticSearch, 1);
	const SurveyedStatistic *next;
	double squares = 0;

	while (search->count < MOST_FITTED_STATISTICS &&
		   (next = next_statistic(space->survey, search)) != NULL)
	{
		search->chosen[search->count++].surveyed = next;
		squares += correlation(next) * correlation(next);
	}
	if (search->count == 0)
		return;

	/* Statistics tend to say the same thing, so many start with no more weight than one. */
	for (int s = 0; s < search->count; s++)
	{
		double start = 0.6 * correlation(search->chosen[s].surveyed) / sqrt(Max(squares, 0.5));

		free_parameter(space, statistic_weight(&search->chosen[s].between, start));
		if (space->survey->has_teammates)
			free_parameter(space, statistic_weight(&search->chosen[s].within, start));
	}
	free_parameter(space,
				   (FreeParameter){"statistics", &search->chance_share, 0.6, 0.5, 0.05, 5, true});
	if (space->survey->has_teammates)
		free_parameter(space, amount("team_noise", &model->team_noise, 0.5, 100));
	if (space->survey->usual_seconds > 0)
		model->usual_seconds = rounded_setting(fmax(space->survey->usual_seconds, 1e-3));
	model->statistics = (SettingList){search->count, search->models};
	space->derive = derive_statistics;
	space->context = search;
}

/* The commonest mode keeps the weight 1, which sets the scale of the base skill. */
static void
free_mode_weights(SearchSpace *space)
{
	const Survey *survey = space->survey;
	ModeValue *weights = host_array(space->host, ModeValue, MOST_WEIGHTED_MODES);
	int commonest = 0;
	int count = 0;

	for (int m = 1; m < survey->mode_count; m++)
		if (survey->mode_matches[m] > survey->mode_matches[commonest])
			commonest = m;
	for (int m = 0; m < survey->mode_count && count < MOST_WEIGHTED_MODES; m++)
	{
		if (m == commonest || survey->mode_matches[m] < LEAST_MATCHES_TO_WEIGH_MODE)
			continue;
		weights[count].name = survey->modes[m];
		free_parameter(space, (FreeParameter){"modes", &weights[count++].value, 1, 0.2, 0, 5});
	}
	space->model->modes = (SettingList){count, weights};
}

static void
free_modes(SearchSpace *space)
{
	Model *model = space->model;

	/* With one mode, an offset would only hide a part of the skill from the matcher. */
	if (space->survey->mode_count == 1 && !is_fixed(space, "mode_sigma"))
		model->mode_sigma = 0;
	if (space->survey->mode_count < 2)
		return;
	free_parameter(space, in_betas(amount("mode_sigma", &model->mode_sigma, 0.2, 100)));
	if (space->survey->days_per_return > 0)
		free_parameter(space, daily_drift(space, "mode_drift", &model->mode_drift, 0.01));
	if (!is_fixed(space, "modes"))
		free_mode_weights(space);
}

/* A size that never occurs has the offset of none. */
static void
free_party_offsets(SearchSpace *space)
{
	double *offsets = host_array(space->host, double, LARGEST_FITTED_PARTY);

	for (int size = 2; size <= LARGEST_FITTED_PARTY; size++)
	{
		if (!space->survey->has_party_of[size])
			continue;
		free_parameter(space, skill_offset("party_offsets", &offsets[size - 2]));
		space->model->party_offsets = (SettingList){size - 1, offsets};
	}
}

/*
 * The paper fits a gain for each of 200 games. A few points, ever further apart, need far less
 * history. The gain ends at the first point that nobody has reached, so ratings cannot run away.
 */
static void
free_experience(SearchSpace *space)
{
	static const double games[] = {0, 8, 40, 200, 1000};
	CurvePoint *points = host_array(space->host, CurvePoint, lengthof(games));
	int last = 0;

	for (; last + 1 < (int) lengthof(games) && games[last] < space->survey->most_games; last++)
	{
		double step = 0.5 / games[last + 1];

		points[last + 1].x = games[last + 1];
		free_parameter(space,
					   in_betas((FreeParameter){"experience", &points[last].y, 0, step, -1, 1}));
	}
	space->model->experience = (Curve){last + 1, points};
}

void
free_trueskill2(SearchSpace *space)
{
	Model *model = space->model;
	const Survey *survey = space->survey;

	free_trueskill(space);
	if (!is_fixed(space, "experience"))
		free_experience(space);
	if (survey->has_uneven_teams)
		free_parameter(space, (FreeParameter){"player_offset", &model->player_offset, -model->mu,
											  model->sigma, -MAX_SKILL, MAX_SKILL});
	if (survey->has_quits)
	{
		free_parameter(space, amount("quit_unrelated", &model->quit_unrelated, 0.05, 19));
		free_parameter(space,
					   (FreeParameter){"quit_related", &model->quit_related, 0.1, 0.1, 0, 0.95});
	}
	free_modes(space);
	if (!is_fixed(space, "party_offsets"))
		free_party_offsets(space);
	if (!is_fixed(space, "statistics"))
		free_statistics(space);
}
