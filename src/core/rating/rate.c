/*
 * rate.c
 *		The one step that forecasts a match and rates it, under any model.
 */
#include "core/rating/model_type.h"

int
find_statistic(const MatchResult *match, const char *name)
{
	for (int s = 0; s < match->statistic_count; s++)
		if (same_statistic(match->statistic_names[s], name))
			return s;
	return -1;
}

/* Each player's skill as the match begins. */
static void
enter(Rated *rated, const ModelType *type)
{
	const Model *model = rated->model;
	const MatchResult *match = rated->match;

	for (int i = 0; i < match->count; i++)
	{
		const Seat *seat = &match->seats[i];
		const Rating *rating = rating_in_seat(rated, i);

		rated->lineup.entrants[i] = (Entrant){
			.mu = rating->mu + model->player_offset + (seat->home ? model->home_advantage : 0),
			.variance = variance_at(model, type, rating, match->played_at),
			.participation = 1,
			.team = seat->team - 1,
		};
	}
	if (type->enter != NULL)
		type->enter(rated);
}

/*
 * A roster with substitutes is no stronger for being longer, so every team is taken to field
 * equally many. A setting says so: who played a part, and even whether anyone did, is part of the
 * result.
 */
static void
level_rosters(const Model *model, const MatchResult *match, Lineup *lineup)
{
	int sizes[MAX_MATCH_PLAYERS];

	if (!model->substitutes)
		return;

	memset(sizes, 0, sizeof(int) * match->teams);
	for (int i = 0; i < match->count; i++)
		sizes[lineup->entrants[i].team]++;
	for (int i = 0; i < match->count; i++)
		lineup->entrants[i].participation =
			(double) match->count / (match->teams * sizes[lineup->entrants[i].team]);
}

/* The gap in a statistic between the best place and the next, each as its players' mean. */
static double
margin_in_statistic(const MatchResult *match, int statistic)
{
	int64 places[2] = {PG_INT64_MAX, PG_INT64_MAX};
	double sums[2] = {0};
	int counts[2] = {0};

	for (int t = 0; t < match->teams; t++)
		places[0] = Min(places[0], match->ranks[t]);
	for (int t = 0; t < match->teams; t++)
		if (match->ranks[t] > places[0])
			places[1] = Min(places[1], match->ranks[t]);
	for (int i = 0; i < match->count; i++)
	{
		double value = match->statistics[i * match->statistic_count + statistic];
		int32 rank = match->ranks[match->seats[i].team - 1];

		if (rank <= places[1] && !isnan(value))
		{
			sums[rank == places[1]] += value;
			counts[rank == places[1]]++;
		}
	}
	return counts[0] > 0 && counts[1] > 0 ? sums[0] / counts[0] - sums[1] / counts[1] : 0;
}

static double
match_weight(const Model *model, const MatchResult *match)
{
	double margin = match->margin;

	if (margin == 0 && model->margin_statistic != NULL)
	{
		int statistic = find_statistic(match, model->margin_statistic);

		if (statistic >= 0)
			margin = margin_in_statistic(match, statistic);
	}
	if (margin == 0)
		return match->importance;
	return match->importance * (1 + model->margin_weight * log1p(fabs(margin)));
}

/*
 * Raises what the match said of a player to the power of its weight, as if it had been seen that
 * many times. Where no variance fell, as in Elo, this simply scales the step.
 */
static void
weigh(const Entrant *before, Entrant *after, double weight)
{
	double kept = after->variance < before->variance ? after->variance / before->variance : 1;
	double divisor = kept + weight * (1 - kept);

	after->mu = before->mu + (after->mu - before->mu) * weight / divisor;
	after->variance /= divisor;
}

static void
leave(Rated *rated, const Entrant *before)
{
	for (int i = 0; i < rated->lineup.count; i++)
	{
		const Entrant *after = &rated->lineup.entrants[i];
		Rating *rating = rating_in_seat(rated, i);

		rating->mu += after->mu - before[i].mu;
		rating->sigma = sqrt(after->variance);
	}
}

/* Brings each rating's record up to date, and keeps it within what a caller may pass back in. */
static void
close_match(Rated *rated, const ModelType *type)
{
	const MatchResult *match = rated->match;
	int32 best = match->ranks[0];
	int32 worst = match->ranks[0];

	for (int t = 1; t < match->teams; t++)
	{
		best = Min(best, match->ranks[t]);
		worst = Max(worst, match->ranks[t]);
	}
	for (int i = 0; i < match->count; i++)
	{
		Rating *rating = rating_in_seat(rated, i);
		bool won = match->ranks[match->seats[i].team - 1] == best && best < worst;

		rating->mu = Max(-MAX_SKILL, Min(rating->mu, MAX_SKILL));
		rating->sigma = Min(rating->sigma, MAX_SKILL);

		double shown = rating->mu - type->caution * rating->sigma;

		rating->shown = won ? Max(rating->shown, shown) : shown;
		rating->last_played = Max(rating->last_played, match->played_at);
		rating->games += rating->games < PG_INT32_MAX;
	}
}

/* Numbers from 1 the teams in which anyone played, gives the others 0, and returns how many. */
static int
number_present_teams(const Lineup *lineup, int16 *numbers)
{
	int16 teams = 0;

	memset(numbers, 0, sizeof(int16) * lineup->teams);
	for (int i = 0; i < lineup->count; i++)
		if (lineup->entrants[i].participation > 0)
			numbers[lineup->entrants[i].team] = 1;
	for (int t = 0; t < lineup->teams; t++)
		if (numbers[t] != 0)
			numbers[t] = ++teams;
	return teams;
}

/*
 * A team in which nobody played is no yardstick: its performance would be taken as exactly zero,
 * and drag down any team that tied with it. So the others are updated as a match of their own.
 */
static void
update_present_teams(Rated *rated, const ModelType *type)
{
	const MatchResult *whole = rated->match;
	int16 numbers[MAX_MATCH_PLAYERS];
	int teams = number_present_teams(&rated->lineup, numbers);

	if (teams == whole->teams)
		type->update(rated);
	if (teams == whole->teams || teams < 2)
		return;

	Entrant entrants[MAX_MATCH_PLAYERS];
	Seat seats[MAX_MATCH_PLAYERS];
	int32 ranks[MAX_MATCH_PLAYERS];
	size_t width = whole->statistic_count;
	float *statistics = host_array(rated->host, float, 1 + (width * whole->count));
	MatchResult match = *whole;
	int count = 0;

	for (int i = 0; i < whole->count; i++)
	{
		int16 team = numbers[whole->seats[i].team - 1];

		if (team == 0)
			continue;
		ranks[team - 1] = whole->ranks[whole->seats[i].team - 1];
		seats[count] = whole->seats[i];
		seats[count].team = team;
		entrants[count] = rated->lineup.entrants[i];
		entrants[count].team = team - 1;
		for (size_t s = 0; s < width; s++)
			statistics[count * width + s] = whole->statistics[i * width + s];
		count++;
	}
	match.count = count;
	match.seats = seats;
	match.teams = teams;
	match.ranks = ranks;
	match.statistics = statistics;
	type->update(&(Rated){
		rated->host, rated->model, &match, rated->ratings, {count, entrants, teams, ranks}});
	rated->host->release(rated->host, statistics);

	for (int i = whole->count - 1; i >= 0; i--)
		if (numbers[whole->seats[i].team - 1] != 0)
		{
			rated->lineup.entrants[i].mu = entrants[--count].mu;
			rated->lineup.entrants[i].variance = entrants[count].variance;
		}
}

static bool
left_early(const Seat *seat)
{
	return seat->quit && seat->participation > 0 && seat->participation < 1;
}

/*
 * By partial play alone, leaving a lost match costs less than staying. So the match is rated once
 * more as if the leavers had stayed, and each of them takes that outcome if it is a greater loss.
 */
static void
charge_leavers(Rated *rated, const ModelType *type, const Entrant *before)
{
	const MatchResult *match = rated->match;
	Entrant stayed[MAX_MATCH_PLAYERS];
	Rated again = *rated;
	bool any = false;

	for (int i = 0; i < match->count; i++)
	{
		stayed[i] = before[i];
		if (left_early(&match->seats[i]))
		{
			stayed[i].participation = 1;
			any = true;
		}
	}
	if (!any)
		return;
	again.lineup.entrants = stayed;
	update_present_teams(&again, type);
	for (int i = 0; i < match->count; i++)
	{
		Entrant *entrant = &rated->lineup.entrants[i];

		if (left_early(&match->seats[i]) && stayed[i].mu < Min(entrant->mu, before[i].mu))
			*entrant = stayed[i];
	}
}

static void
update(Rated *rated, const ModelType *type, double weight)
{
	const Model *model = rated->model;
	Entrant *entrants = rated->lineup.entrants;
	Entrant before[MAX_MATCH_PLAYERS];
	bool all_played = true;

	for (int i = 0; i < rated->lineup.count; i++)
	{
		entrants[i].participation = weight > 0 ? rated->match->seats[i].participation : 0;
		if (entrants[i].participation > 0)
			entrants[i].variance += model->tau * model->tau;
		else
			all_played = false;
		before[i] = entrants[i];
	}
	if (all_played)
		type->update(rated);
	else
		update_present_teams(rated, type);
	if (model->quit_loses_in_full && weight > 0)
		charge_leavers(rated, type, before);
	for (int i = 0; i < rated->lineup.count; i++)
	{
		if (weight != 1 && weight > 0)
			weigh(&before[i], &entrants[i], weight);
		if (rating_in_seat(rated, i)->games < model->placement_matches)
			entrants[i].mu += (model->placement_boost - 1) * (entrants[i].mu - before[i].mu);
	}
	(type->leave != NULL ? type->leave : leave)(rated, before);
	close_match(rated, type);
}

void
rate_match_with_strengths(Host *host, const Model *model, const MatchResult *match, Rating *ratings,
						  Team *strengths)
{
	const ModelType *type = model_type(model);
	Entrant entrants[MAX_MATCH_PLAYERS];
	Rated rated = {
		host, model, match, ratings, {match->count, entrants, match->teams, match->ranks}};

	enter(&rated, type);
	if (strengths != NULL)
	{
		level_rosters(model, match, &rated.lineup);
		type->strengths(model, &rated.lineup, strengths);
	}
	update(&rated, type, match_weight(model, match));
}

void
shifted_strengths(Host *host, const Model *model, const MatchResult *match, Rating *ratings,
				  const double *shifts, Team *strengths)
{
	Entrant entrants[MAX_MATCH_PLAYERS];
	Rated rated = {
		host, model, match, ratings, {match->count, entrants, match->teams, match->ranks}};

	enter(&rated, model_type(model));
	for (int i = 0; i < match->count && shifts != NULL; i++)
		entrants[i].mu += shifts[i];
	level_rosters(model, match, &rated.lineup);
	model_type(model)->strengths(model, &rated.lineup, strengths);
}

void
rate_match(Host *host, const Model *model, const MatchResult *match, Rating *ratings,
		   double *chances)
{
	Team strengths[MAX_MATCH_PLAYERS];

	rate_match_with_strengths(host, model, match, ratings, chances != NULL ? strengths : NULL);
	if (chances != NULL)
		model_type(model)->chances(model, strengths, match->teams, chances);
}

void
model_forecast(const Model *model, int count, const double *mu, const double *sigma,
			   const int32 *team, int teams, double *chances)
{
	const ModelType *type = model_type(model);
	Entrant entrants[MAX_MATCH_PLAYERS];
	Team strengths[MAX_MATCH_PLAYERS];

	for (int i = 0; i < count; i++)
		entrants[i] = (Entrant){mu[i] + model->player_offset, sigma[i] * sigma[i], 1, team[i] - 1};
	type->strengths(model, &(Lineup){count, entrants, teams}, strengths);
	type->chances(model, strengths, teams, chances);
}
