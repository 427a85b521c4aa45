/*
 * watch.c
 *		Compares each region's outcomes with their predictions, round by round, and raises alarms.
 *
 * The tickets of a broken region never end, so their waits cannot be compared. Instead, each second
 * of waiting is expected to bring 1 / (predicted wait) of a match, and the matches are counted.
 * Evidence is the log of a likelihood ratio, broken against healthy, summed as in Page's CUSUM.
 */
#include "core/tune/state.h"

/*
 * Matches against those expected: a healthy region has at least the first, a broken one the second.
 */
#define HEALTHY_SHARE 0.6
#define BROKEN_SHARE 0.15

#define ALARM_EVIDENCE 8.0
#define LATENCY_WAITS 1.5 /* latency is not off by less than so many predicted waits are worth */

/* A kind may be rare, but when every ticket is a kind of its own, that is what is broken. */
#define MOST_THINNESS 3.0

/*
 * A ticket that leaves counts as having waited this long, or else this share of its predicted wait.
 * Otherwise a region whose tickets all leave at once would be expected to make no matches.
 */
#define LEAST_STAY_SECONDS 15.0
#define LEAST_STAY_SHARE 0.3

/* A mean is off when it is twice the prediction and this much more. */
static const double tolerances[METRICS] = {[PREDICTABILITY] = 5, [LATENCY] = 20};

static void
expect_matches(Tuner *tuner, int row, double wait, uint32 kind_key, double seconds)
{
	/* No wait is shorter than the time between passes, which the first forecasts do not know. */
	if (wait > 0)
		tuner->memory->rows[row].watch.expected +=
			seconds / (1 + wait * fmin(thinness(&tuner->forecast->head, kind_key), MOST_THINNESS));
}

/* Counts the last seconds of those who are still waiting. */
void
watch_waiting(Tuner *tuner, const Pool *pool, double seconds)
{
	for (const Ticket *ticket = pool->tickets; ticket < pool->tickets + pool->count; ticket++)
	{
		int row = row_of(ticket->home);

		expect_matches(tuner, row,
					   expected_wait(tuner->forecast, row, mean_skill(ticket), ticket->size,
									 class_key(&tuner->forecast->head, ticket)),
					   ticket->kind_key, clamp(ticket->wait, 0, seconds));
	}
}

void
watch_outcome(Tuner *tuner, const Note *note, const double *predicted)
{
	Watch *watch = &tuner->memory->rows[note->row].watch;
	double least_stay = fmin(LEAST_STAY_SECONDS, LEAST_STAY_SHARE * (1 + predicted[WAIT]));
	double cut_short = note->event == ABANDONED ? fmax(least_stay - note->actual[WAIT], 0) : 0;

	if (predicted[WAIT] > 0)
		expect_matches(tuner, note->row,
					   predicted[WAIT] / thinness(&tuner->forecast->head, note->kind_key),
					   note->kind_key, note->unwatched + cut_short);
	watch->tickets++;
	watch->players += note->size;
	watch->matched += note->event == MATCHED;
	watch->matched_players += note->event == MATCHED ? note->size : 0;
	for (int metric = 0; metric < WIN_RATE; metric++)
	{
		/* A ticket that had no prediction tells neither for nor against. */
		double expected = predicted[WAIT] == 0 ? note->actual[metric]
						  : metric == WAIT
							  ? wait_until_timeout(predicted[WAIT], tuner->settings.timeout)
							  : predicted[metric];

		watch->actual[metric] += note->actual[metric] * note->size;
		watch->predicted[metric] += expected * note->size;
	}
}

static Outlook
mean_outlook(const Tuner *tuner, const Watch *watch, const double *sums)
{
	const Weights *weights = &tuner->settings.match->weights;
	double players = Max(watch->players, 1), matched = Max(watch->matched_players, 1);
	Outlook mean = {.wait = sums[WAIT] / players,
					.metrics = {sums[PREDICTABILITY] / matched, sums[TEAM_BALANCE] / matched,
								sums[LATENCY] / matched}};

	mean.cost = mean.wait +
				(watch->matched_players * weighted_cost(weights, &mean.metrics) +
				 (watch->players - watch->matched_players) * weights->predictability * MAX_POINTS) /
					players;
	return mean;
}

/* Evidence is capped, so that an alarm ends soon after its cause. */
static bool
weigh_evidence(double *evidence, double more)
{
	*evidence = clamp(*evidence + more, 0, 1.5 * ALARM_EVIDENCE);
	return *evidence >= ALARM_EVIDENCE;
}

static int
raise_alarms(const Tuner *tuner, RegionMemory *region)
{
	const Watch *watch = &region->watch;
	double players_per_ticket = (watch->players + 1) / (watch->tickets + 1);

	/* Tickets leave in groups, so it is matches that are independent. */
	double group = Max(match_size(tuner->settings.match) / players_per_ticket, 1);
	double slow = watch->expected * (HEALTHY_SHARE - BROKEN_SHARE) -
				  watch->matched * log(HEALTHY_SHARE / BROKEN_SHARE);
	int alarms = weigh_evidence(&region->evidence[WAIT], slow / group) ? ALARM_WAIT : 0;

	for (int metric = 0; metric < METRICS; metric++)
	{
		double bound = 2 * watch->predicted[metric] + tolerances[metric] * watch->matched_players;

		/* A small region trades latency for waiting in ways that the predictor follows poorly. */
		if (metric == LATENCY)
			bound += LATENCY_WAITS * watch->predicted[WAIT] /
					 (tuner->settings.match->weights.latency + 1e-9);
		if (tolerances[metric] > 0 && watch->matched > 0 &&
			weigh_evidence(&region->evidence[metric],
						   watch->matched / group *
							   clamp(watch->actual[metric] / bound - 1, -1, 1)))
			alarms |= metric == LATENCY ? ALARM_LATENCY : ALARM_PREDICTABILITY;
	}
	return alarms;
}

void
close_watch(Tuner *tuner, RoundReport *report)
{
	Watch all = {0};

	report->regions = host_array(tuner->host, RegionReport, tuner->rows);
	for (int row = 0; row < tuner->rows; row++)
	{
		RegionMemory *region = &tuner->memory->rows[row];
		Watch *watch = &region->watch;

		if (region->tickets == 0 && watch->tickets == 0)
			continue;
		report->regions[report->region_count++] =
			(RegionReport){region_of(row),
						   watch->tickets,
						   watch->matched,
						   watch->expected,
						   mean_outlook(tuner, watch, watch->predicted),
						   mean_outlook(tuner, watch, watch->actual),
						   raise_alarms(tuner, region)};

		report->tickets += watch->tickets;
		all.players += watch->players;
		all.matched_players += watch->matched_players;
		for (int metric = 0; metric < METRICS; metric++)
			all.actual[metric] += watch->actual[metric];
		*watch = (Watch){0};
	}
	report->actual = mean_outlook(tuner, &all, all.actual);
}
