/*
 * performance.c
 *		TrueSkill 2: what quits, statistics and the result say of each player's performance.
 *
 * The paper gives each count an absolute rate. Here only differences within a match count, so the
 * pace of a map or an era misleads nobody, and a statistic may be negative. The differences fall
 * into two independent kinds: between teammates, which depend on "own", and between teams' means,
 * which depend on "own" less "opponent". Both are normal, so the steps below are exact but for the
 * quits and, among more than two teams, the covariance between teams.
 */
#include "core/rating/trueskill2.h"

#include "core/rating/ranking.h"
#include "core/rating/trueskill.h"

/* Less time than this, in usual matches, gives no rate worth reading. */
#define LEAST_TIME 1e-3

/* A statistic further than this many deviations from the others is taken as only this far. */
#define FARTHEST 4.0

/* Noisy readings of one quantity, summed in natural parameters. */
typedef struct Reading
{
	double precision;
	double shift;
} Reading;

typedef struct Performer
{
	Moments belief;	   /* of the performance */
	Reading reading;   /* of the performance, less a constant for the team */
	double covariance; /* of the performance with the team's */
} Performer;

/* Readings of several quantities that are all off by one unknown constant. */
typedef struct Contrast
{
	double precision; /* of the estimate of the constant */
	double shift;
} Contrast;

/* The precision of a reading as a measure of the constant. */
static inline double
contrast_weight(Moments belief, Reading reading)
{
	return reading.precision / (1 + reading.precision * belief.variance);
}

/* How far the reading is above the belief, times that weight. */
static inline double
weighted_surprise(Moments belief, Reading reading)
{
	return (reading.shift - reading.precision * belief.mean) /
		   (1 + reading.precision * belief.variance);
}

static inline void
add_to_contrast(Contrast *contrast, Moments belief, Reading reading)
{
	contrast->precision += contrast_weight(belief, reading);
	contrast->shift += weighted_surprise(belief, reading);
}

static inline Evidence
contrast_evidence(const Contrast *contrast, Moments belief, Reading reading)
{
	if (reading.precision == 0)
		return (Evidence){0};

	double weight = contrast_weight(belief, reading);
	double share = weight / contrast->precision;

	return (Evidence){weighted_surprise(belief, reading) - share * contrast->shift,
					  weight * (1 - share)};
}

static inline Moments
after_evidence(Moments belief, double covariance, Evidence evidence)
{
	double variance = belief.variance - covariance * covariance * evidence.curvature;

	return (Moments){belief.mean + covariance * evidence.slope,
					 Max(variance, belief.variance * 1e-12)};
}

/* The evidence of two observations, the second made on the belief that the first left. */
static inline Evidence
combined(Evidence first, Evidence second, double variance)
{
	double kept = 1 - variance * first.curvature;

	return (Evidence){first.slope + kept * second.slope,
					  first.curvature + kept * kept * second.curvature};
}

/*
 * A player quits with chance quit_unrelated, or else with chance quit_related if they performed
 * below their opponents' mean. Where nobody quit, quits may not be reported at all, so staying
 * counts only in a match that has one.
 */
static void
observe_quits(const Rated *rated, Performer *performers)
{
	const Model *model = rated->model;
	const Lineup *lineup = &rated->lineup;
	Team teams[MAX_MATCH_PLAYERS];
	Team all = {0};

	sum_teams(lineup, model->beta, teams);
	for (int t = 0; t < lineup->teams; t++)
	{
		all.mean += teams[t].mean;
		all.variance += teams[t].variance;
		all.participation += teams[t].participation;
	}
	for (int i = 0; i < lineup->count; i++)
	{
		const Team *own = &teams[lineup->entrants[i].team];
		double opponents = all.participation - own->participation;
		Moments *belief = &performers[i].belief;

		if (opponents < LEAST_TIME || lineup->entrants[i].participation == 0)
			continue;

		double spread = sqrt(belief->variance +
							 fmax(all.variance - own->variance, 0) / (opponents * opponents));
		double lead = (belief->mean - (all.mean - own->mean) / opponents) / spread;
		double related = (1 - model->quit_unrelated) * model->quit_related;
		double chance = model->quit_unrelated + related * normal_cdf(-lead);
		double slope =
			related * normal_pdf(lead) / (rated->match->seats[i].quit ? -chance : 1 - chance);

		*belief = after_evidence(*belief, belief->variance / spread,
								 (Evidence){slope, slope * (slope + lead)});
	}
}

StatisticTally
tally_statistic(const MatchResult *match, int column, double usual_seconds, StatisticTally *tallies)
{
	double length = match->seconds > 0 ? match->seconds / usual_seconds : 1;
	StatisticTally all = {0};

	for (int i = 0; i < match->count; i++)
	{
		double value = match->statistics[i * match->statistic_count + column];
		double time = match->seats[i].participation * length;

		tallies[i] =
			isnan(value) || time < LEAST_TIME ? (StatisticTally){0} : (StatisticTally){value, time};
		all.total += tallies[i].total;
		all.time += tallies[i].time;
	}
	return all;
}

/* Adds a lead, in spreads, that is slope for each beta of performance plus noise of 1 / time. */
static inline void
add_reading(Reading *reading, double lead, double slope, double time, double beta)
{
	double reach_squared = FARTHEST * FARTHEST * (1 / time + 2 * slope * slope);

	if (lead * lead > reach_squared)
		lead = copysign(sqrt(reach_squared), lead);
	slope /= beta;
	reading->precision += slope * slope * time;
	reading->shift += slope * time * lead;
}

/* Adds what one statistic says to the readings of the players and of the teams' means. */
static void
read_statistic(const Rated *rated, const StatisticModel *statistic, int column,
			   Performer *performers, Reading *team_readings)
{
	const Model *model = rated->model;
	const MatchResult *match = rated->match;
	double per_spread = 1 / value_in_mode(&statistic->modes, match->mode, statistic->spread);
	StatisticTally seats[MAX_MATCH_PLAYERS];
	StatisticTally teams[MAX_MATCH_PLAYERS];
	StatisticTally all = tally_statistic(match, column, model->usual_seconds, seats);

	memset(teams, 0, sizeof(StatisticTally) * match->teams);
	for (int i = 0; i < match->count; i++)
	{
		teams[match->seats[i].team - 1].total += seats[i].total;
		teams[match->seats[i].team - 1].time += seats[i].time;
	}
	for (int i = 0; match->count > match->teams && i < match->count; i++)
	{
		const StatisticTally *team = &teams[match->seats[i].team - 1];

		if (seats[i].time > 0 && seats[i].time < team->time)
			add_reading(&performers[i].reading,
						(seats[i].total / seats[i].time - team->total / team->time) * per_spread,
						statistic->own, seats[i].time, model->beta);
	}

	/* A team's lead over the field is also its opponents' deficit, shared among them. */
	double between = statistic->own - statistic->opponent / (match->teams - 1);

	for (int t = 0; t < match->teams; t++)
		if (teams[t].time > 0 && teams[t].time < all.time)
			add_reading(&team_readings[t],
						(teams[t].total / teams[t].time - all.total / all.time) * per_spread,
						between, 1 / (1 / teams[t].time + model->team_noise * model->team_noise),
						model->beta);
}

/* Updates each performance by the differences between teammates, and sums them into teams. */
static void
compare_teammates(const Rated *rated, Performer *performers, Team *teams)
{
	const Lineup *lineup = &rated->lineup;
	Contrast contrasts[MAX_MATCH_PLAYERS];
	double coupling[MAX_MATCH_PLAYERS]; /* of each team's sum to its unknown constant */

	for (int t = 0; t < lineup->teams; t++)
	{
		teams[t] = (Team){0};
		contrasts[t] = (Contrast){0};
		coupling[t] = 0;
	}
	for (int i = 0; i < lineup->count; i++)
	{
		const Entrant *entrant = &lineup->entrants[i];
		const Performer *performer = &performers[i];

		if (performer->reading.precision == 0)
			continue;
		add_to_contrast(&contrasts[entrant->team], performer->belief, performer->reading);
		coupling[entrant->team] += entrant->participation * performer->belief.variance *
								   contrast_weight(performer->belief, performer->reading);
	}
	for (int i = 0; i < lineup->count; i++)
	{
		double share = lineup->entrants[i].participation;
		int t = lineup->entrants[i].team;
		Performer *performer = &performers[i];
		Moments prior = performer->belief;

		performer->covariance = share * prior.variance;
		if (performer->reading.precision > 0)
		{
			performer->covariance +=
				prior.variance * contrast_weight(prior, performer->reading) *
				(coupling[t] / contrasts[t].precision - share * prior.variance);
			performer->belief = after_evidence(
				prior, prior.variance, contrast_evidence(&contrasts[t], prior, performer->reading));
		}
		teams[t].mean += share * performer->belief.mean;
		teams[t].variance += share * performer->covariance;
		teams[t].participation += share;
		teams[t].size++;
	}
	for (int t = 0; t < lineup->teams; t++)
		teams[t].variance = Max(teams[t].variance, least_team_variance(rated->model->beta));
}

/* The evidence on each team's sum from the differences between the teams' means. */
static void
compare_teams(const Team *teams, const Reading *readings, int count, Evidence *evidence)
{
	Moments means[MAX_MATCH_PLAYERS];
	Contrast contrast = {0};

	for (int t = 0; t < count; t++)
	{
		double size = Max(teams[t].participation, LEAST_TIME);

		means[t] = (Moments){teams[t].mean / size, teams[t].variance / (size * size)};
		add_to_contrast(&contrast, means[t], readings[t]);
	}
	for (int t = 0; t < count; t++)
	{
		double size = Max(teams[t].participation, LEAST_TIME);
		Evidence on_mean = contrast_evidence(&contrast, means[t], readings[t]);

		evidence[t] = (Evidence){on_mean.slope / size, on_mean.curvature / (size * size)};
	}
}

/* Adds the result to the evidence on two teams, whose difference the statistics have narrowed. */
static void
observe_duel(const Team *teams, const int32 *ranks, double margin_unit, Evidence *evidence)
{
	double pull[2] = {sqrt(evidence[0].curvature), sqrt(evidence[1].curvature)};
	double narrowed = teams[0].variance * pull[0] + teams[1].variance * pull[1];
	double variance = teams[0].variance + teams[1].variance;
	double lead = teams[0].mean + teams[0].variance * evidence[0].slope -
				  (teams[1].mean + teams[1].variance * evidence[1].slope);
	Evidence result = duel_evidence(lead, fmax(variance - narrowed * narrowed, variance * 1e-12),
									margin_unit * sqrt(teams[0].size + teams[1].size),
									score_against(ranks[0], ranks[1]));

	for (int t = 0; t < 2; t++)
	{
		double kept = 1 - pull[t] * narrowed;

		evidence[t].slope += (t == 0 ? kept : -kept) * result.slope;
		evidence[t].curvature += kept * kept * result.curvature;
	}
}

static void
observe_ranking(const Team *teams, const int32 *ranks, int count, double margin_unit,
				Evidence *evidence)
{
	Team informed[MAX_MATCH_PLAYERS];
	Evidence result[MAX_MATCH_PLAYERS];

	for (int t = 0; t < count; t++)
	{
		Moments belief = after_evidence((Moments){teams[t].mean, teams[t].variance},
										teams[t].variance, evidence[t]);

		informed[t] = (Team){belief.mean, belief.variance, teams[t].participation, teams[t].size};
	}
	ranking_evidence(informed, ranks, count, margin_unit, result);
	for (int t = 0; t < count; t++)
		evidence[t] = combined(evidence[t], result[t], teams[t].variance);
}

static void
read_statistics(const Rated *rated, Performer *performers, Reading *team_readings)
{
	const StatisticModel *statistics = rated->model->statistics.items;

	memset(team_readings, 0, sizeof(Reading) * rated->lineup.teams);
	for (int s = 0; s < Min(rated->model->statistics.count, MAX_STATISTICS); s++)
	{
		int column = find_statistic(rated->match, statistics[s].name);

		if (column >= 0)
			read_statistic(rated, &statistics[s], column, performers, team_readings);
	}
}

void
observe_performances(Rated *rated)
{
	const Model *model = rated->model;
	Lineup *lineup = &rated->lineup;
	double noise = model->beta * model->beta;
	double margin_unit = draw_margin_unit(model->beta, model->draw_probability);
	Performer performers[MAX_MATCH_PLAYERS];
	Reading team_readings[MAX_MATCH_PLAYERS];
	Team teams[MAX_MATCH_PLAYERS];
	Evidence evidence[MAX_MATCH_PLAYERS];
	bool anyone_quit = false;

	for (int i = 0; i < lineup->count; i++)
	{
		performers[i] = (Performer){{lineup->entrants[i].mu, lineup->entrants[i].variance + noise}};
		anyone_quit |= rated->match->seats[i].quit;
	}
	if (anyone_quit && model->quit_related > 0)
		observe_quits(rated, performers);
	read_statistics(rated, performers, team_readings);
	compare_teammates(rated, performers, teams);
	compare_teams(teams, team_readings, lineup->teams, evidence);
	if (lineup->teams == 2)
		observe_duel(teams, lineup->ranks, margin_unit, evidence);
	else
		observe_ranking(teams, lineup->ranks, lineup->teams, margin_unit, evidence);

	/* A skill follows its performance by the share of the variance that is its own. */
	for (int i = 0; i < lineup->count; i++)
	{
		Entrant *entrant = &lineup->entrants[i];
		Moments performance =
			after_evidence(performers[i].belief, performers[i].covariance, evidence[entrant->team]);
		double share = entrant->variance / (entrant->variance + noise);

		if (entrant->participation == 0)
			continue;
		entrant->mu += share * (performance.mean - entrant->mu);
		entrant->variance = share * (noise + share * performance.variance);
	}
}
