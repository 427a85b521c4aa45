/*
 * glicko2.c
 *		Glicko-2 (Glickman, "Example of the Glicko-2 system").
 *
 * The symbols are that paper's: phi is a deviation in log-odds, g discounts an uncertain
 * opponent, and E is the expected score. On a ladder each match is a rating period of its own, in
 * which a team, rated as its average player, plays every other team.
 */
#include "core/rating/glicko2.h"

#include "core/rating/chances.h"
#include "core/rating/elo.h"
#include "core/rating/model_type.h"

#define POINTS_PER_LOGIT 173.7178

/*
 * With one game to a period, the volatility wanders without bound and takes the ratings with it.
 * On a ladder it stays under this many times a new player's.
 */
#define VOLATILITY_CEILING 2

static double
g(double variance_in_points)
{
	double unit = M_PI * POINTS_PER_LOGIT;

	return 1 / sqrt(1 + 3 * variance_in_points / (unit * unit));
}

void
glicko2_add_game(GlickoPeriod *period, double lead, double opponent_deviation, double score)
{
	double discount = g(opponent_deviation * opponent_deviation);
	double expected = 1 / (1 + exp(-discount * lead / POINTS_PER_LOGIT));

	period->surprise += discount * (score - expected);
	period->information += discount * discount * expected * (1 - expected);
}

typedef struct VolatilityEquation
{
	GlickoPeriod period;
	double phi_squared;
	double start; /* the log of the old volatility's square */
	double tau;
} VolatilityEquation;

/* The paper's f, multiplied through by 1/v so that a foregone result divides by no zero. */
static double
volatility_slope(const VolatilityEquation *equation, double x)
{
	double variance = exp(x);
	double information = equation->period.information;
	double spread = 1 + information * (equation->phi_squared + variance);
	double surprise = equation->period.surprise / spread;

	return variance * (surprise * surprise - information / spread) / 2 -
		   (x - equation->start) / (equation->tau * equation->tau);
}

/* Step 5: walks from the old volatility until f changes sign, then the Illinois method. */
static double
next_volatility(const VolatilityEquation *equation, double ceiling)
{
	double top = 2 * log(ceiling);
	double a = equation->start;
	double f_a = volatility_slope(equation, a);
	double b = a;
	double f_b = f_a;

	for (double step = copysign(equation->tau, f_a); f_a * f_b > 0; step *= 2)
	{
		if (step > 0 && b >= top)
			return ceiling;
		b = Min(a + step, top);
		f_b = volatility_slope(equation, b);
	}
	for (int round = 0; round < 100 && f_b != 0 && fabs(b - a) > 1e-8; round++)
	{
		double c = a + (a - b) * f_a / (f_b - f_a);
		double f_c = volatility_slope(equation, c);

		if (f_c * f_b <= 0)
		{
			a = b;
			f_a = f_b;
		}
		else
			f_a /= 2;
		b = c;
		f_b = f_c;
	}
	return fmax(exp(b / 2), MIN_VOLATILITY);
}

GlickoRating
glicko2_update(GlickoRating player, GlickoPeriod period, double tau, double ceiling)
{
	double phi = player.deviation / POINTS_PER_LOGIT;
	double volatility = Min(player.volatility, ceiling);

	if (tau > 1e-9 && (period.information > 0 || period.surprise != 0))
		volatility = next_volatility(
			&(VolatilityEquation){period, phi * phi, 2 * log(volatility), tau}, ceiling);

	double variance = 1 / (1 / (phi * phi + volatility * volatility) + period.information);

	return (GlickoRating){player.rating + POINTS_PER_LOGIT * variance * period.surprise,
						  POINTS_PER_LOGIT * sqrt(variance), volatility};
}

static double
beta(const Model *model)
{
	return ELO_SCALE / 2;
}

/* Each whole period without a game adds the volatility, as in step 6. */
static double
absence(const Model *model, const Rating *rating, double days)
{
	double step = rating->volatility * POINTS_PER_LOGIT;

	return floor(days * SECONDS_PER_DAY / model->period + 1e-9) * step * step;
}

static void
chances(const Model *model, const Team *teams, int count, double *result)
{
	double variance = 0;

	for (int t = 0; t < count; t++)
		variance += teams[t].variance;
	logistic_chances(teams, count, g(2 * variance / count) / POINTS_PER_LOGIT, result);
}

static GlickoPeriod
team_period(const Lineup *lineup, const Team *teams, int t)
{
	GlickoPeriod period = {0};

	for (int other = 0; other < lineup->teams; other++)
		if (other != t)
			glicko2_add_game(&period, teams[t].mean - teams[other].mean,
							 sqrt(teams[other].variance),
							 score_against(lineup->ranks[t], lineup->ranks[other]));
	return period;
}

static void
update(Rated *rated)
{
	const Model *model = rated->model;
	Lineup *lineup = &rated->lineup;
	Team teams[MAX_MATCH_PLAYERS];
	GlickoPeriod periods[MAX_MATCH_PLAYERS];

	average_teams(lineup, teams);
	for (int t = 0; t < lineup->teams; t++)
		periods[t] = team_period(lineup, teams, t);
	for (int i = 0; i < lineup->count; i++)
	{
		Entrant *entrant = &lineup->entrants[i];
		Rating *rating = rating_in_seat(rated, i);
		GlickoPeriod period = periods[entrant->team];
		double weight = share_of_surprise(rated, i, period.surprise) * pair_weight(lineup->teams);

		if (weight == 0)
			continue;

		GlickoRating after =
			glicko2_update((GlickoRating){entrant->mu, sqrt(entrant->variance), rating->volatility},
						   (GlickoPeriod){weight * period.surprise, weight * period.information},
						   model->glicko_tau, VOLATILITY_CEILING * model->volatility);

		entrant->mu = after.rating;
		entrant->variance = widened(
			entrant->variance, after.deviation * after.deviation - entrant->variance, model->sigma);
		rating->volatility = after.volatility;
	}
}

static void
free_parameters(SearchSpace *space)
{
	Model *model = space->model;
	double absence_seconds = space->survey->days_per_return * SECONDS_PER_DAY;

	free_parameter(space, amount("sigma", &model->sigma, 200, 100));
	free_parameter(space, amount("volatility", &model->volatility, 0.05, 100));
	if (absence_seconds > 0)
		free_parameter(space, amount("period", &model->period,
									 fmin(fmax(absence_seconds, 100), MAX_SECONDS / 100), 100));
}

static const Setting settings[] = {
	MU_SETTING(1500),
	SIGMA_SETTING(350),
	MODEL_REAL(volatility, MIN_VOLATILITY, MAX_VOLATILITY, 0.06, "A new player's volatility."),
	{"tau", SETTING_REAL, offsetof(Model, glicko_tau), "How fast a volatility may change.", 0,
	 MAX_GLICKO_TAU, 0.5},
	MODEL_REAL(period, 1, MAX_SECONDS, 7 * SECONDS_PER_DAY,
			   "The seconds without a game after which a deviation grows by the volatility."),
	{NULL},
};

const ModelType glicko2_type = {
	.settings = settings,
	.caution = 2,
	.beta = beta,
	.absence = absence,
	.strengths = average_strengths,
	.chances = chances,
	.update = update,
	.free_parameters = free_parameters,
};
