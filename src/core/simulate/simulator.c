/*
 * simulator.c
 *		A queue in memory: arrivals, passes and rounds of tuning, as the live queue has them.
 *
 * A pass that could find nothing new is left out, and one that follows an arrival searches from the
 * newcomers only. Every ticket is searched from again when the policy changes, and now and then.
 */
#include "core/simulate/simulator.h"

#include "core/bounds.h"
#include "core/histogram.h"
#include "core/match/cost.h"

#define IDLE_SECONDS 10.0	/* between passes with no arrival, for the tuner to see rates fall */
#define SEARCH_SECONDS 60.0 /* between searches from every ticket */

/* What is kept beside each waiting ticket. */
typedef struct Waiter
{
	Arrival *arrival; /* NULL once it has ended */
	Promise promise;
} Waiter;

/* A period's sums, until they are made means. */
typedef struct Sums
{
	Period period;
	int64 matched_players;
	HistogramBuilder waits;
} Sums;

typedef struct Run
{
	Host *host;
	const Simulation *simulation;
	double now;
	int64 last_id;

	Pool pool;
	Ticket *tickets;
	Waiter *waiters;
	int capacity;
	int measured; /* of those waiting */

	bool timed; /* the rules change as tickets wait */
	double passed_at;
	double searched_at;
	double next_departure;

	Sums *sums;
	int periods;
} Run;

static bool
is_measured(const Simulation *simulation, const Arrival *arrival)
{
	return arrival->at >= simulation->start && arrival->at < simulation->end &&
		   (!simulation->one_home || arrival->ticket.home == simulation->home);
}

static void
grow_pool(Run *run)
{
	Ticket *tickets = run->tickets;
	Waiter *waiters = run->waiters;

	run->capacity = 2 * run->capacity + 64;
	run->pool.tickets = run->tickets = host_array(run->host, Ticket, run->capacity);
	run->waiters = host_array(run->host, Waiter, run->capacity);
	if (tickets == NULL)
		return;
	memcpy(run->tickets, tickets, sizeof(Ticket) * run->pool.count);
	memcpy(run->waiters, waiters, sizeof(Waiter) * run->pool.count);
	run->host->release(run->host, tickets);
	run->host->release(run->host, waiters);
}

static double
departure(const Simulation *simulation, const Arrival *arrival)
{
	return arrival->at + Min(arrival->patience, simulation->settings.timeout);
}

static void
admit(Run *run, Arrival *arrival)
{
	const Simulation *simulation = run->simulation;

	if (run->pool.count == run->capacity)
		grow_pool(run);

	Ticket *ticket = &run->tickets[run->pool.count];
	Waiter *waiter = &run->waiters[run->pool.count++];

	*ticket = arrival->ticket;
	ticket->id = ++run->last_id;
	ticket->searched = false;
	ticket->wait = run->now - arrival->at;
	*waiter = (Waiter){arrival};
	if (simulation->tuner != NULL)
		tuner_note_arrival(simulation->tuner, run->now, &run->pool, ticket);
	if (simulation->tuner != NULL && simulation->on_outcome != NULL)
		tuner_promise(simulation->tuner, ticket, &waiter->promise);
	run->measured += is_measured(simulation, arrival);
	run->next_departure = Min(run->next_departure, departure(simulation, arrival));
}

static void
add_sums(Sums *sums, const Sums *more)
{
	Period *period = &sums->period;

	period->tickets += more->period.tickets;
	period->players += more->period.players;
	period->matched += more->period.matched;
	period->cancelled += more->period.cancelled;
	period->expired += more->period.expired;
	period->wait += more->period.wait;
	period->metrics.predictability += more->period.metrics.predictability;
	period->metrics.team_balance += more->period.metrics.team_balance;
	period->metrics.latency += more->period.metrics.latency;
	period->cost += more->period.cost;
	sums->matched_players += more->matched_players;
}

static void
measure(Run *run, Outcome *outcome)
{
	const Simulation *simulation = run->simulation;
	const Ticket *ticket = outcome->ticket;
	const Weights *weights =
		ticket->weights != NULL ? ticket->weights : &simulation->settings.match->weights;
	const Metrics *metrics = &outcome->metrics;
	bool matched = outcome->ending == ENDED_MATCHED;
	int period = (int) ((outcome->arrived_at - simulation->start) / simulation->period_seconds);
	Sums *sums = &run->sums[Min(period, run->periods - 1)];
	int size = ticket->size;

	outcome->cost = ticket->wait + (matched ? weighted_cost(weights, metrics)
											: weights->predictability * MAX_POINTS);
	add_sums(sums, &(Sums){{.tickets = 1,
							.players = size,
							.matched = matched,
							.cancelled = outcome->ending == ENDED_CANCELLED,
							.expired = outcome->ending == ENDED_EXPIRED,
							.wait = size * ticket->wait,
							.metrics = {size * metrics->predictability,
										size * metrics->team_balance, size * metrics->latency},
							.cost = size * outcome->cost},
						   matched ? size : 0});
	histogram_add(run->host, &sums->waits, ticket->wait);
	run->measured--;
	if (simulation->on_outcome != NULL)
		simulation->on_outcome(simulation->context, outcome);
}

static void
end_ticket(Run *run, int position, Outcome outcome)
{
	Source *source = run->simulation->source;
	Waiter *waiter = &run->waiters[position];

	outcome.ticket = &run->tickets[position];
	outcome.arrived_at = waiter->arrival->at;
	outcome.promise = waiter->promise;
	if (is_measured(run->simulation, waiter->arrival))
		measure(run, &outcome);
	if (source->give_back != NULL)
		source->give_back(source, waiter->arrival, run->now, outcome.ending == ENDED_MATCHED);
	waiter->arrival = NULL;
}

static void
drop_ended(Run *run)
{
	int kept = 0;

	for (int i = 0; i < run->pool.count; i++)
	{
		if (run->waiters[i].arrival == NULL)
			continue;
		if (kept < i)
		{
			run->tickets[kept] = run->tickets[i];
			run->waiters[kept] = run->waiters[i];
		}
		kept++;
	}
	run->pool.count = kept;
}

static void
see_off_departures(Run *run)
{
	const Simulation *simulation = run->simulation;

	run->next_departure = INFINITY;
	for (int i = 0; i < run->pool.count; i++)
	{
		const Arrival *arrival = run->waiters[i].arrival;
		double at = departure(simulation, arrival);

		if (at > run->now)
		{
			run->next_departure = Min(run->next_departure, at);
			continue;
		}
		run->tickets[i].wait = at - arrival->at;
		if (simulation->tuner != NULL)
			tuner_note_abandoned(simulation->tuner, &run->tickets[i]);
		end_ticket(run, i,
				   (Outcome){.ending = arrival->patience < simulation->settings.timeout
										   ? ENDED_CANCELLED
										   : ENDED_EXPIRED});
	}
	drop_ended(run);
}

static void
end_match(Run *run, const Match *match)
{
	double chances[MAX_MATCH_PLAYERS];
	bool observed = run->simulation->on_outcome != NULL;

	if (observed)
		estimate_win_chances(&run->pool, match, chances);
	for (const Placement *seat = match->placements; seat < match->placements + match->count; seat++)
		end_ticket(
			run, seat->ticket,
			(Outcome){.ending = ENDED_MATCHED,
					  .metrics = seat->metrics,
					  .win_rate = observed ? 100 * (chances[seat->team] - 1.0 / match->teams) : 0});
}

static CoreStatus
make_pass(Run *run, bool has_arrivals)
{
	const Simulation *simulation = run->simulation;
	PassPlan plan = {simulation->fixed_policy};
	MatchList matches;

	for (int i = 0; i < run->pool.count; i++)
		run->tickets[i].wait = run->now - run->waiters[i].arrival->at;
	if (simulation->tuner != NULL &&
		tuner_begin_pass(simulation->tuner, run->now, &run->pool, &plan) != CORE_OK)
		return CORE_STOPPED;
	run->passed_at = run->now;

	/* The oldest is about to expire, or has run out of patience. */
	bool urgent = plan.policy != NULL && run->tickets[0].wait >= plan.policy->patience;

	if (plan.solved || run->now - run->searched_at >= SEARCH_SECONDS)
	{
		run->searched_at = run->now;
		for (int i = 0; i < run->pool.count; i++)
			run->tickets[i].searched = false;
	}
	else if (!has_arrivals && !run->timed && !urgent)
		return CORE_OK;

	if (find_matches(run->host, simulation->settings.match, plan.policy, &run->pool, &matches) !=
		CORE_OK)
		return CORE_STOPPED;
	for (int i = run->pool.count - 1; i >= 0 && !run->tickets[i].searched; i--)
		run->tickets[i].searched = true;
	run->timed = matches.timed;
	if (matches.count > 0)
	{
		if (simulation->tuner != NULL)
			tuner_note_matches(simulation->tuner, &run->pool, &matches);
		for (int i = 0; i < matches.count; i++)
		{
			if (i % 256 == 255 && run->host->should_stop(run->host))
				return CORE_STOPPED;
			end_match(run, &matches.matches[i]);
		}
		drop_ended(run);
	}
	release_matches(run->host, &matches);
	return CORE_OK;
}

static CoreStatus
make_round(Run *run)
{
	const Simulation *simulation = run->simulation;
	RoundReport report;
	CoreStatus status = tuner_round(simulation->tuner, run->now, &report);

	if (status == CORE_OK && simulation->on_round != NULL && run->now >= simulation->start)
		simulation->on_round(simulation->context, run->now, &report);
	run->host->release(run->host, report.regions);
	run->searched_at = -INFINITY;
	return status;
}

static CoreStatus
take_step(Run *run)
{
	const Simulation *simulation = run->simulation;
	int64 last_id = run->last_id;
	Arrival *arrival;

	while ((arrival = simulation->source->next(simulation->source, run->now)) != NULL)
	{
		admit(run, arrival);
		if (run->last_id % 1024 == 0 && run->host->should_stop(run->host))
			return CORE_STOPPED;
	}
	if (run->now >= run->next_departure)
		see_off_departures(run);

	bool has_arrivals = run->last_id > last_id;
	double idle = Min(IDLE_SECONDS, simulation->settings.timeout / 8);

	if (run->pool.count > 0 && (has_arrivals || run->timed || run->now - run->passed_at >= idle))
		return make_pass(run, has_arrivals);
	return CORE_OK;
}

static Period
make_means(Run *run, Sums *sums, double start)
{
	Period period = sums->period;
	double players = Max(period.players, 1), matched = Max(sums->matched_players, 1);

	period.start = start;
	period.wait /= players;
	period.cost /= players;
	period.metrics =
		(Metrics){period.metrics.predictability / matched, period.metrics.team_balance / matched,
				  period.metrics.latency / matched};
	histogram_finish(sums->waits.buckets, sums->waits.count);
	if (period.tickets > 0)
		period.wait_p90 = histogram_quantile(sums->waits.buckets, sums->waits.count, 0.9);
	run->host->release(run->host, sums->waits.buckets);
	return period;
}

static void
summarise(Run *run, Summary *summary)
{
	const Simulation *simulation = run->simulation;
	Sums total = {0};

	summary->count = run->periods;
	summary->periods = host_array(run->host, Period, run->periods);
	for (int i = 0; i < run->periods; i++)
	{
		add_sums(&total, &run->sums[i]);
		histogram_merge(run->host, &total.waits, &run->sums[i].waits);
		summary->periods[i] =
			make_means(run, &run->sums[i], simulation->start + i * simulation->period_seconds);
	}
	summary->total = make_means(run, &total, simulation->start);
}

CoreStatus
simulate(Host *host, const Simulation *simulation, Summary *summary)
{
	Run run = {
		.host = host,
		.simulation = simulation,
		.pool = simulation->pool,
		.passed_at = -INFINITY,
		.searched_at = -INFINITY,
		.next_departure = INFINITY,
		.periods =
			Max((int) ceil((simulation->end - simulation->start) / simulation->period_seconds), 1)};
	double next_round = simulation->warm_up_from + simulation->round_seconds;

	run.pool.count = run.pool.opening_count = 0;
	run.pool.beta = simulation->settings.beta;
	run.sums = host_array(host, Sums, run.periods);
	for (int64 step = 0;
		 step == 0 || run.now < simulation->end || (run.measured > 0 && !simulation->cuts_off);
		 step++)
	{
		run.now = simulation->warm_up_from + step * simulation->pass_seconds;
		if (take_step(&run) != CORE_OK || host->should_stop(host))
			return CORE_STOPPED;
		if (simulation->tuner != NULL && run.now >= next_round)
		{
			next_round = run.now + simulation->round_seconds;
			if (make_round(&run) != CORE_OK)
				return CORE_STOPPED;
		}
	}
	summarise(&run, summary);
	summary->simulated = run.last_id;
	host->release(host, run.sums);
	host->release(host, run.tickets);
	host->release(host, run.waiters);
	return CORE_OK;
}
