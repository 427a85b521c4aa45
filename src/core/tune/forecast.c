/*
 * forecast.c
 *		Corrected predictions for every cell, and the table of personal waits that is kept of them.
 */
#include "core/tune/market.h"

/* A ticket is overdue after this many times its expected wait, and these seconds. */
#define OVERDUE_WAITS 4.0
#define OVERDUE_SECONDS 5.0

/* The mean of an exponential wait that is cut off. */
double
wait_until_timeout(double wait, double timeout)
{
	return timeout > 20 * wait ? wait : -wait * expm1(-timeout / wait);
}

PopulationCell
market_cell(const Market *market, int row, int bucket)
{
	return (PopulationCell){region_of(row), bucket, grid_skill(market->grid, bucket),
							grid_skill(market->grid, bucket + 1),
							market->supply[row].rate * market->supply[row].shares[bucket]};
}

static Outlook
cell_outlook(const Tuner *tuner, const Profile *profile, int bucket)
{
	const Weights *weights = &tuner->settings.match->weights;
	double endless = profile->of[WAIT][bucket];
	Outlook outlook = {.wait = wait_until_timeout(endless, tuner->settings.timeout),
					   .metrics = {profile->of[PREDICTABILITY][bucket],
								   profile->of[TEAM_BALANCE][bucket], profile->of[LATENCY][bucket]},
					   .win_rate = profile->of[WIN_RATE][bucket]};
	double matched = outlook.wait / endless;

	outlook.cost = outlook.wait + (1 - matched) * weights->predictability * MAX_POINTS +
				   matched * (weighted_cost(weights, &outlook.metrics) +
							  weights->win_rate * fabs(outlook.win_rate));
	return outlook;
}

static void
add_outlook(Outlook *sum, const Outlook *outlook, double share)
{
	sum->wait += share * outlook->wait;
	sum->metrics.predictability += share * outlook->metrics.predictability;
	sum->metrics.team_balance += share * outlook->metrics.team_balance;
	sum->metrics.latency += share * outlook->metrics.latency;
	sum->win_rate += share * fabs(outlook->win_rate);
	sum->cost += share * outlook->cost;
}

/* Keeps the prediction as the forecast, and also lists its cells unless that is NULL. */
CoreStatus
make_forecast(Tuner *tuner, const Market *market, const PolicyMethods *methods,
			  Prediction *prediction)
{
	ForecastHead *head = &tuner->forecast->head;
	Outlook overall = {0};

	if (prediction != NULL)
		*prediction = (Prediction){
			.cells = host_array(tuner->host, CellOutlook, tuner->rows * SKILL_BUCKETS)};
	for (int row = 0; row < tuner->rows; row++)
	{
		RegionForecast *forecast = &tuner->forecast->rows[row];
		Profile *raw = &tuner->memory->rows[row].raw;
		Profile profile;

		*forecast = (RegionForecast){0};
		if (market->supply[row].rate == 0)
			continue;
		if (predict_region(market, methods, tuner->rules, row, raw) != CORE_OK)
			return CORE_STOPPED;
		correct_profile(tuner, row, raw, &profile);
		memcpy(forecast->waits, profile.of[WAIT], sizeof(forecast->waits));
		for (int band = 0; band < SKILL_BANDS; band++)
			forecast->p90[band] = p90_factor(tuner->memory, row, band);

		for (int bucket = 0; bucket < SKILL_BUCKETS; bucket++)
		{
			CellOutlook cell = {market_cell(market, row, bucket),
								cell_outlook(tuner, &profile, bucket),
								Min(forecast->waits[bucket] * forecast->p90[band_of(bucket)],
									tuner->settings.timeout)};

			add_outlook(&overall, &cell.outlook, cell.cell.rate / market->rate);
			if (prediction != NULL)
				prediction->cells[prediction->count++] = cell;
		}
	}

	head->grid = market->grid;
	head->weights = tuner->settings.match->weights;
	head->timeout = tuner->settings.timeout;
	head->rate = market->rate;
	head->overall = overall;
	forecast_factors(tuner->memory, head);
	forecast_kinds(tuner->memory, head);
	if (prediction != NULL)
		prediction->overall = overall;
	return CORE_OK;
}

/* How many times a ticket's weight doubles the queue's, to the nearest. */
static uint32
doublings(double own, double usual)
{
	return (uint32) (int32) rint(clamp(log2((own + 0.01) / (usual + 0.01)), -4, 4));
}

/* The same for tickets whose own weights are much alike, and 0 for those near the queue's. */
uint32
weights_key(const ForecastHead *head, const Ticket *ticket)
{
	const Weights *own = ticket->weights, *usual = &head->weights;

	if (own == NULL)
		return 0;
	return doublings(own->predictability, usual->predictability) +
		   9 * doublings(own->latency, usual->latency) +
		   81 * doublings(own->team_balance, usual->team_balance);
}

/* A class is a kind, a set of roles and weights together; 0 for a ticket with none of them. */
uint32
class_key(const ForecastHead *head, const Ticket *ticket)
{
	return (ticket->kind_key * 31 + ticket->role_key) * 31 + weights_key(head, ticket);
}

static double
keyed_factor(const KeyedFactor *factors, uint32 key, double otherwise)
{
	if (key == 0)
		return 1;
	for (int i = 0; i < KEY_SLOTS; i++)
		if (factors[i].key == key)
			return factors[i].factor;
	return otherwise;
}

double
thinness(const ForecastHead *head, uint32 kind_key)
{
	return clamp(keyed_factor(head->kinds, kind_key, head->rare_kind), 0.1, 1000);
}

static double
look_up_wait(const ForecastHead *head, const RegionForecast *region, double skill, int size,
			 uint32 class)
{
	return between_buckets(region->waits, grid_place(head->grid, skill)) *
		   head->sizes[size_slot(size)] * keyed_factor(head->classes, class, 1);
}

/* For a ticket of the typical kind, as if it never gave up; 0 if nothing is known. */
double
expected_wait(const Forecast *forecast, int row, double skill, int size, uint32 class)
{
	return look_up_wait(&forecast->head, &forecast->rows[row], skill, size, class);
}

/*
 * Scarce roles are left out of what is expected: those who wait for one had better not be choosy.
 */
double
overdue(const Tuner *tuner, const Ticket *ticket, double skill)
{
	if (ticket->wait <= OVERDUE_SECONDS)
		return 0;

	double expected = expected_wait(tuner->forecast, row_of(ticket->home), skill, 1, 0);

	return Max(ticket->wait - OVERDUE_SECONDS - OVERDUE_WAITS * expected, 0);
}

static bool
make_promise(const ForecastHead *head, const RegionForecast *region, const Ticket *ticket,
			 Promise *promise)
{
	double skill = mean_skill(ticket);
	double wait = look_up_wait(head, region, skill, ticket->size, class_key(head, ticket)) *
				  thinness(head, ticket->kind_key);
	double factor = region->p90[band_of((int) grid_place(head->grid, skill))] *
					head->size_p90[size_slot(ticket->size)];
	double timeout = clamp(head->timeout, 0, MAX_SECONDS);

	if (!(wait > 0 && isfinite(wait)))
		return false;
	promise->wait = wait_until_timeout(wait, timeout);
	promise->wait_p90 = clamp(wait * factor, promise->wait, timeout);
	return true;
}

bool
tuner_promise(const Tuner *tuner, const Ticket *ticket, Promise *promise)
{
	int row = row_of(ticket->home);

	return row < tuner->rows &&
		   make_promise(&tuner->forecast->head, &tuner->forecast->rows[row], ticket, promise);
}

bool
forecast_promise(const void *bytes, size_t size, const Ticket *ticket, Promise *promise)
{
	ForecastHead head;
	RegionForecast region;
	int row = row_of(ticket->home);

	if (!is_part(bytes, size, TUNER_FORECAST))
		return false;
	memcpy(&head, bytes, sizeof(head));
	if (row >= head.header.rows)
		return false;
	memcpy(&region, (const char *) bytes + offsetof(Forecast, rows) + row * sizeof(region),
		   sizeof(region));
	return make_promise(&head, &region, ticket, promise);
}
