/*
 * weng_lin.c
 *		Weng and Lin, "A Bayesian approximation method for online ranking" (2011).
 *
 * These are the paper's algorithms 1, 3 and 4, with full pairing. Its Omega and Delta are our
 * slope and curvature times the team's variance, c is the spread of a comparison, and
 * gamma = sigma / c slows the fall of a variance.
 */
#include "core/rating/weng_lin.h"

#include "core/rating/model_type.h"
#include "core/rating/ranking.h"

/* The least share of a variance that one match leaves. */
#define KAPPA 0.0001

const char *const weng_lin_variants[] = {"plackett_luce", "bradley_terry", "thurstone_mosteller",
										 NULL};

static Evidence
bradley_terry_evidence(double lead, double c, double score)
{
	double p = 1 / (1 + exp(-lead / c));

	return (Evidence){(score - p) / c, p * (1 - p) / (c * c)};
}

static void
pairwise_evidence(const Lineup *lineup, const Team *teams, WengLinVariant variant, double beta,
				  double epsilon, double weight, Evidence *evidence)
{
	for (int t = 0; t < lineup->teams; t++)
	{
		evidence[t] = (Evidence){0};
		for (int q = 0; q < t; q++)
		{
			double lead = teams[t].mean - teams[q].mean;
			double variance = teams[t].variance + teams[q].variance + 2 * beta * beta;
			double score = score_against(lineup->ranks[t], lineup->ranks[q]);
			Evidence pair = variant == BRADLEY_TERRY
								? bradley_terry_evidence(lead, sqrt(variance), score)
								: duel_evidence(lead, variance, epsilon, score);

			evidence[t].slope += weight * pair.slope;
			evidence[q].slope -= weight * pair.slope;
			evidence[t].curvature += weight * sqrt(teams[t].variance / variance) * pair.curvature;
			evidence[q].curvature += weight * sqrt(teams[q].variance / variance) * pair.curvature;
		}
	}
}

/* The log of the sum of exp(mean / c) over each team of the order and all after it. */
static void
log_strength_from(const Team *teams, const int *order, int count, double c, double *log_sums)
{
	double sum = -INFINITY;

	for (int place = count - 1; place >= 0; place--)
	{
		double own = teams[order[place]].mean / c;

		sum = Max(sum, own) + log1p(exp(-fabs(sum - own)));
		log_sums[place] = sum;
	}
}

/* A team's chances in several draws and their squares, summed, as multiples of one chance. */
typedef struct Draws
{
	double sum;
	double squares;
} Draws;

static void
add_draw(Draws *draws, double multiple)
{
	draws->sum += multiple;
	draws->squares += multiple * multiple;
}

/*
 * Each place is drawn in turn from the teams that remain. A team's chances in the draws up to its
 * own differ only by the strength that remained, so they are carried from place to place.
 *
 * The paper makes one draw of a shared place, which can leave its teams below those they beat.
 * Here each takes a draw, while all fade from the pool together (Efron, 1977). Only a shared last
 * place, where nobody was beaten, is one draw.
 */
static void
plackett_luce_evidence(const Lineup *lineup, const Team *teams, double beta, Evidence *evidence)
{
	int count = lineup->teams;
	int order[MAX_MATCH_PLAYERS];
	double log_sums[MAX_MATCH_PLAYERS];
	double variance = 0;
	Draws behind = {0};

	order_teams(teams, lineup->ranks, count, order);
	for (int place = 0; place < count; place++)
		variance += teams[order[place]].variance + beta * beta;

	double c = sqrt(variance);

	log_strength_from(teams, order, count, c, log_sums);
	for (int from = 0, to; from < count; from = to)
	{
		to = end_of_place(lineup->ranks, order, count, from);

		int draws = to < count ? to - from : 1;
		double left = to < count ? exp(log_sums[to] - log_sums[from]) : 0;
		Draws own = behind;

		for (int k = 0; k < draws; k++)
		{
			double present = 1 - (double) k / draws;
			double pool = left + present * (1 - left);

			add_draw(&own, present / pool);
			add_draw(&behind, 1 / pool);
		}
		for (int place = from; place < to; place++)
		{
			const Team *team = &teams[order[place]];
			double p = exp(team->mean / c - log_sums[from]);

			evidence[order[place]] =
				(Evidence){((double) draws / (to - from) - p * own.sum) / c,
						   sqrt(team->variance) / c * p * (own.sum - p * own.squares) / variance};
		}
		behind = (Draws){behind.sum * left, behind.squares * left * left};
	}
}

void
weng_lin_update(Lineup *lineup, WengLinVariant variant, double beta, double epsilon, double weight)
{
	Team teams[MAX_MATCH_PLAYERS];
	Evidence evidence[MAX_MATCH_PLAYERS];

	sum_teams(lineup, 0, teams);
	if (variant == PLACKETT_LUCE)
		plackett_luce_evidence(lineup, teams, beta, evidence);
	else
		pairwise_evidence(lineup, teams, variant, beta, epsilon, weight, evidence);
	share_evidence(lineup, evidence, KAPPA);
}

static void
update(Rated *rated)
{
	const Model *model = rated->model;

	weng_lin_update(&rated->lineup, model->variant, model->beta, model->epsilon,
					pair_weight(rated->lineup.teams));
}

static void
free_parameters(SearchSpace *space)
{
	free_normal_model(space);
	if (is_fixed(space, "variant"))
		return;
	space->choice = &space->model->variant;
	space->choice_count = lengthof(weng_lin_variants) - 1;
}

static const Setting settings[] = {
	NORMAL_MODEL_SETTINGS,
	{"variant", SETTING_CHOICE, offsetof(Model, variant), "How a finishing order comes about.",
	 .choices = weng_lin_variants},
	MODEL_REAL(epsilon, 0, MAX_SKILL, 0.1, "The draw margin of thurstone_mosteller."),
	{NULL},
};

const ModelType weng_lin_type = {
	.settings = settings,
	.caution = 3,
	.beta = normal_model_beta,
	.strengths = normal_model_strengths,
	.chances = normal_model_chances,
	.update = update,
	.free_parameters = free_parameters,
};
