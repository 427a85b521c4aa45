/*
 * survey.c
 *		What a history holds, which decides what can be fitted to it and where to start.
 */
#include "core/rating/survey.h"

#include "core/rating/trueskill2.h"

typedef struct Mean
{
	double sum;
	double count;
} Mean;

typedef struct Surveyor
{
	Survey *survey;
	Mean draws;
	Mean days;
	Mean seconds;

	/* Summed between uneven teams: the gaps in their players, and in their participation. */
	double size_gaps;
	double participation_gaps;
} Surveyor;

static void
add_to_mean(Mean *mean, double sum, double count)
{
	mean->sum += sum;
	mean->count += count;
}

static double
value_of(Mean mean)
{
	return mean.count > 0 ? mean.sum / mean.count : 0;
}

/* Each team's total score against the others, less what a middling team gets. */
static void
centred_scores(const MatchResult *match, double *scores)
{
	for (int t = 0; t < match->teams; t++)
	{
		scores[t] = 0;
		for (int other = 0; other < match->teams; other++)
			scores[t] += score_against(match->ranks[t], match->ranks[other]) - 0.5;
	}
}

static void
survey_seats(Surveyor *surveyor, const MatchResult *match, Rating *ratings)
{
	Survey *survey = surveyor->survey;
	int parties[MAX_MATCH_PLAYERS];
	Team teams[MAX_MATCH_PLAYERS];

	party_sizes(match, parties);
	memset(teams, 0, sizeof(Team) * match->teams);
	for (int i = 0; i < match->count; i++)
	{
		const Seat *seat = &match->seats[i];
		Rating *rating = &ratings[seat->player];

		survey->has_home |= seat->home;
		survey->has_quits |= seat->quit;
		survey->has_party_of[Min(parties[i], LARGEST_FITTED_PARTY)] = true;
		teams[seat->team - 1].size++;
		teams[seat->team - 1].participation += seat->participation;
		rating->games++;
		survey->most_games = Max(survey->most_games, rating->games);
		if (rating->last_played != NEVER)
			add_to_mean(&surveyor->days, days_between(rating->last_played, match->played_at), 1);
		rating->last_played = Max(rating->last_played, match->played_at);
	}
	for (int t = 1; t < match->teams; t++)
		if (teams[t].size != teams[0].size)
		{
			surveyor->size_gaps += abs(teams[t].size - teams[0].size);
			surveyor->participation_gaps += fabs(teams[t].participation - teams[0].participation);
		}
	survey->has_teammates |= match->count > match->teams;
}

/* The mode's position in the survey, or -1. */
static int
surveyed_mode(Survey *survey, const char *name)
{
	if (name == NULL)
		return -1;
	for (int m = 0; m < survey->mode_count; m++)
		if (strcmp(survey->modes[m], name) == 0)
			return m;
	if (survey->mode_count == MAX_MODES)
		return -1;
	survey->modes[survey->mode_count] = name;
	return survey->mode_count++;
}

static void
survey_match(void *context, int64 position, const MatchResult *match, Rating *ratings)
{
	Surveyor *surveyor = context;
	int mode = surveyed_mode(surveyor->survey, match->mode);
	int32 best;

	survey_seats(surveyor, match, ratings);
	add_to_mean(&surveyor->draws, count_winners(match->ranks, match->teams, &best) > 1, 1);
	if (match->seconds > 0)
		add_to_mean(&surveyor->seconds, match->seconds, 1);
	surveyor->survey->has_margins |= match->margin != 0;
	if (mode >= 0)
		surveyor->survey->mode_matches[mode]++;
}

static SurveyedStatistic *
surveyed_statistic(Survey *survey, const char *name)
{
	for (int s = 0; s < survey->statistic_count; s++)
		if (same_statistic(survey->statistics[s].name, name))
			return &survey->statistics[s];
	if (survey->statistic_count == MAX_STATISTICS)
		return NULL;
	survey->statistics[survey->statistic_count].name = name;
	return &survey->statistics[survey->statistic_count++];
}

static void
add_scatter(Scatter *to, Scatter scatter)
{
	to->squares += scatter.squares;
	to->freedom += scatter.freedom;
}

static void
survey_statistic(const Survey *survey, const MatchResult *match, int column, int mode,
				 const double *scores, SurveyedStatistic *statistic)
{
	StatisticTally tallies[MAX_MATCH_PLAYERS];
	StatisticTally all = tally_statistic(match, column, survey->usual_seconds, tallies);
	Scatter scatter = {0, -1};
	double score_squares = 0;
	double products = 0;

	for (int i = 0; i < match->count; i++)
	{
		double score = scores[match->seats[i].team - 1];
		double time = tallies[i].time;

		if (time == 0)
			continue;

		double deviation = tallies[i].total / time - all.total / all.time;

		/* What is left of equal rates by rounding is no spread. */
		if (fabs(deviation) < 1e-9 * fabs(all.total / all.time))
			deviation = 0;
		add_scatter(&scatter, (Scatter){time * deviation * deviation, 1});
		score_squares += time * score * score;
		products += time * score * deviation;
	}
	if (scatter.freedom < 1)
		return;
	add_scatter(&statistic->overall, scatter);
	if (mode >= 0)
		add_scatter(&statistic->by_mode[mode], scatter);
	if (products != 0)
		statistic->agreement += products / sqrt(scatter.squares * score_squares);
	statistic->matches++;
}

static void
survey_statistics(void *context, int64 position, const MatchResult *match, Rating *ratings)
{
	Survey *survey = context;
	int mode = surveyed_mode(survey, match->mode);
	double scores[MAX_MATCH_PLAYERS];

	if (match->statistic_count > 0)
		centred_scores(match, scores);
	for (int column = 0; column < match->statistic_count; column++)
	{
		SurveyedStatistic *statistic = surveyed_statistic(survey, match->statistic_names[column]);

		if (statistic != NULL)
			survey_statistic(survey, match, column, mode, scores, statistic);
	}
}

CoreStatus
survey_history(const History *history, int64 matches, Rating *ratings, Survey *survey)
{
	Model model = default_model(0);
	Surveyor surveyor = {survey};

	*survey = (Survey){0};
	if (history_replay(history, &model, matches, ratings, survey_match, &surveyor) != CORE_OK)
		return CORE_STOPPED;
	survey->has_uneven_teams = surveyor.size_gaps > 0;
	survey->has_substitutes = surveyor.participation_gaps < surveyor.size_gaps / 2;
	survey->draw_share = value_of(surveyor.draws);
	survey->days_per_return = value_of(surveyor.days);
	survey->usual_seconds = value_of(surveyor.seconds);

	/* Rates are per usual match, so they take a second pass. */
	return history_replay(history, &model, matches, ratings, survey_statistics, survey);
}
