/*
 * cohort.c
 *		Collects samples and contests while a history is replayed, and judges forecasts of them.
 */
#include "core/novice/cohort.h"

#include "core/rating/model_type.h"

/* How many other teams a novice's team is compared with. */
#define MAX_RIVALS 8

Cohort *
cohort_create(Host *host, const Model *model, const GameLayout *layout, int novice_games,
			  int player_count, int careers, int samples)
{
	Cohort *cohort = host_array(host, Cohort, 1);

	*cohort = (Cohort){host,
					   model,
					   *layout,
					   novice_games,
					   .player_count = player_count,
					   .careers = host_array(host, Career, careers),
					   .samples = host_array(host, GameSample, samples),
					   .contests = host_array(host, Contest, samples),
					   .career_of = host_array(host, int32, player_count)};
	pg_prng_seed(&cohort->random, 0);
	return cohort;
}

size_t
sample_bytes(const GameLayout *layout)
{
	size_t bookkeeping = 512;
	size_t input = sizeof(float) * (3 * summary_size(layout) + 3 * lineup_characters(layout)) +
				   layout->slices * snapshot_size(layout);

	return bookkeeping + input + sizeof(float) * game_size(layout);
}

void
cohort_enroll(Cohort *cohort, int32 player, int games, int64 debut_at)
{
	cohort->careers[cohort->career_count++] = (Career){player,
													   0,
													   games,
													   debut_at,
													   host_array(cohort->host, Milestone, games),
													   host_array(cohort->host, int32, games)};
	cohort->career_of[player] = cohort->career_count;
}

/* NULL for a player who is not followed, or no longer. */
static Career *
career_in_seat(const Cohort *cohort, const Seat *seat)
{
	int32 number = seat->player < cohort->player_count ? cohort->career_of[seat->player] : 0;
	Career *career = number > 0 ? &cohort->careers[number - 1] : NULL;

	return career != NULL && career->games < career->last_game ? career : NULL;
}

double
career_label(const Career *career, int label_game, int64 before)
{
	if (career->games < label_game || career->milestones[label_game - 1].position >= before)
		return NAN;
	return career->milestones[label_game - 1].mu;
}

/*
 * Collecting
 */

static void *
copy_of(Host *host, const void *items, size_t bytes)
{
	return memcpy(host->allocate(host, bytes), items, bytes);
}

/* Rivals are drawn at random, since a history may well number its teams by their places. */
static void
choose_duels(Cohort *cohort, Contest *contest, const MatchResult *match)
{
	int rivals = Min(match->teams - 1, MAX_RIVALS);
	bool has_novice[MAX_MATCH_PLAYERS] = {0};

	contest->duels = host_array(cohort->host, Duel, Min(contest->count, match->teams) * rivals);
	for (int i = 0; i < contest->count; i++)
	{
		int16 team = contest->sample_teams[i];

		for (int r = 0; r < rivals && !has_novice[team]; r++)
		{
			int step = rivals == match->teams - 1
						   ? r + 1
						   : (int) pg_prng_uint64_range(&cohort->random, 1, match->teams - 1);
			int16 rival = (int16) ((team + step) % match->teams);

			if (!has_novice[rival] || rivals < match->teams - 1)
				contest->duels[contest->duel_count++] = (Duel){
					{team, rival}, (float) score_against(match->ranks[team], match->ranks[rival])};
		}
		has_novice[team] = true;
	}
}

static void
weigh_teams(Cohort *cohort, Contest *contest, const MatchResult *match, Rating *ratings)
{
	double beta = model_beta(cohort->model);
	double shifts[MAX_MATCH_PLAYERS];
	Team raised[MAX_MATCH_PLAYERS];

	contest->debutants = host_array(cohort->host, int16, match->teams);
	for (int i = 0; i < match->count; i++)
	{
		const Rating *rating = &ratings[match->seats[i].player];

		shifts[i] = beta;
		contest->debutants[match->seats[i].team - 1] +=
			rating->games == 0 && rating->mu == cohort->model->mu;
	}
	contest->team_count = match->teams;
	contest->teams = host_array(cohort->host, Team, match->teams);
	contest->leverage = host_array(cohort->host, double, match->teams);
	shifted_strengths(cohort->host, cohort->model, match, ratings, NULL, contest->teams);
	shifted_strengths(cohort->host, cohort->model, match, ratings, shifts, raised);
	for (int t = 0; t < match->teams; t++)
		contest->leverage[t] = (raised[t].mean - contest->teams[t].mean) / (beta * raised[t].size);
}

/* Debutants all look alike, so a match in which they are half or more says too little. */
static void
add_contest(Cohort *cohort, const MatchResult *match, int64 position, Rating *ratings)
{
	int32 samples[MAX_MATCH_PLAYERS];
	int16 teams[MAX_MATCH_PLAYERS];
	int count = 0;
	int debutants = 0;

	for (int i = 0; i < match->count; i++)
	{
		const Career *career = career_in_seat(cohort, &match->seats[i]);

		debutants += ratings[match->seats[i].player].games == 0;
		if (career == NULL || career->games == 0 || career->games >= cohort->novice_games)
			continue;
		samples[count] = career->samples[career->games - 1];
		cohort->samples[samples[count]].served_at = position;
		teams[count++] = (int16) (match->seats[i].team - 1);
	}
	if (count == 0 || 2 * debutants >= match->count)
		return;

	Contest *contest = &cohort->contests[cohort->contest_count++];

	*contest =
		(Contest){position, count, .samples = copy_of(cohort->host, samples, count * sizeof(int32)),
				  .sample_teams = copy_of(cohort->host, teams, count * sizeof(int16))};
	weigh_teams(cohort, contest, match, ratings);
	choose_duels(cohort, contest, match);
}

void
cohort_add_match(Cohort *cohort, const PlayedMatch *played, int64 position, Rating *ratings)
{
	const MatchResult *match = played->result;
	float *games[MAX_MATCH_PLAYERS];
	int samples_before = cohort->sample_count;

	add_contest(cohort, match, position, ratings);
	rate_match(cohort->host, cohort->model, match, ratings, NULL);
	for (int i = 0; i < match->count; i++)
	{
		Career *career = career_in_seat(cohort, &match->seats[i]);
		const Rating *rating = &ratings[match->seats[i].player];

		games[i] = NULL;
		if (career == NULL)
			continue;
		career->milestones[career->games++] = (Milestone){rating->mu, position};
		if (career->games >= cohort->novice_games)
			continue;
		games[i] = host_array(cohort->host, float, game_size(&cohort->layout));
		career->samples[career->games - 1] = cohort->sample_count;
		cohort->samples[cohort->sample_count++] = (GameSample){(int32) (career - cohort->careers),
															   career->games,
															   rating->mu,
															   rating->sigma,
															   position,
															   games[i]};
	}
	if (cohort->sample_count > samples_before)
		describe_games(&cohort->layout, played, games);
}

/*
 * Reading
 */

CoreStatus
visit_samples(const Cohort *cohort, const Estimator *estimator, SampleVisitor visit, void *context)
{
	Host *host = cohort->host;
	void *profile = host->allocate(host, profile_bytes(estimator));

	for (const Career *career = cohort->careers; career < cohort->careers + cohort->career_count;
		 career++)
	{
		if (host->should_stop(host))
			return CORE_STOPPED;
		memset(profile, 0, profile_bytes(estimator));
		for (int i = 0; i < Min(career->games, cohort->novice_games - 1); i++)
		{
			const GameSample *sample = &cohort->samples[career->samples[i]];

			profile_add(estimator, profile, sample->game);
			visit(context, career->samples[i],
				  &(Novice){sample->game, profile, sample->mu, sample->sigma, sample->games});
		}
	}
	host->release(host, profile);
	return CORE_OK;
}

typedef struct Encoder
{
	const Cohort *cohort;
	const Estimator *estimator;
	NetworkInput *inputs;
} Encoder;

static void
encode_sample(void *context, int32 sample, const Novice *novice)
{
	const Encoder *encoder = context;
	char *memory = (char *) (encoder->inputs + encoder->cohort->sample_count);

	encoder->inputs[sample] = encode_novice(encoder->estimator, encoder->cohort->model, novice,
											memory + sample * input_bytes(encoder->estimator));
}

NetworkInput *
encode_samples(const Cohort *cohort, const Estimator *estimator)
{
	size_t bytes = cohort->sample_count * (sizeof(NetworkInput) + input_bytes(estimator));
	Encoder encoder = {cohort, estimator, cohort->host->allocate(cohort->host, bytes)};

	return visit_samples(cohort, estimator, encode_sample, &encoder) == CORE_OK ? encoder.inputs
																				: NULL;
}

/*
 * Judging
 */

static double
duel_loss(const Model *model, Team first, Team second, double lead, double score)
{
	double chances[2];

	first.mean += lead;
	model_type(model)->chances(model, (Team[]){first, second}, 2, chances);
	return -score * log(chances[0]) - (1 - score) * log(chances[1]);
}

/* The slope is a central difference, which serves whatever curve the rating model forecasts by. */
Verdict
judge_contest(const Cohort *cohort, const Contest *contest, const double *shifts, double debut,
			  double *slopes)
{
	const Model *model = cohort->model;
	double step = 1e-3 * model_beta(model);
	double weight = 1.0 / contest->duel_count;
	double raises[MAX_MATCH_PLAYERS];
	double team_slopes[MAX_MATCH_PLAYERS];
	Verdict verdict = {0};

	for (int t = 0; t < contest->team_count; t++)
	{
		raises[t] = contest->leverage[t] * contest->debutants[t] * debut;
		team_slopes[t] = 0;
	}
	for (int i = 0; i < contest->count && shifts != NULL; i++)
		raises[contest->sample_teams[i]] += contest->leverage[contest->sample_teams[i]] * shifts[i];
	for (const Duel *duel = contest->duels; duel < contest->duels + contest->duel_count; duel++)
	{
		Team first = contest->teams[duel->teams[0]];
		Team second = contest->teams[duel->teams[1]];
		double lead = raises[duel->teams[0]] - raises[duel->teams[1]];
		double margin = first.mean + lead - second.mean;

		verdict.log_loss += weight * duel_loss(model, first, second, lead, duel->score);
		if (duel->score != 0.5F)
		{
			verdict.decided += weight;
			verdict.foreseen += weight * (margin == 0 ? 0.5 : (margin > 0) == (duel->score > 0));
		}
		if (slopes == NULL)
			continue;

		double slope = (duel_loss(model, first, second, lead + step, duel->score) -
						duel_loss(model, first, second, lead - step, duel->score)) /
					   (2 * step);

		team_slopes[duel->teams[0]] += weight * slope;
		team_slopes[duel->teams[1]] -= weight * slope;
	}
	for (int i = 0; i < contest->count && slopes != NULL; i++)
		slopes[i] =
			team_slopes[contest->sample_teams[i]] * contest->leverage[contest->sample_teams[i]];
	return verdict;
}
