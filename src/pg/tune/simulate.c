/*
 * simulate.c
 *		The SQL functions simulate and replay: a queue in memory, on made-up or recorded tickets.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "miscadmin.h"
#include "utils/timestamp.h"

#include "core/bounds.h"
#include "core/simulate/simulator.h"
#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/json.h"
#include "pg/ladder/ladder.h"
#include "pg/queue/pool.h"
#include "pg/queue/tables.h"
#include "pg/settings.h"
#include "pg/tune/answer.h"

#define MAX_PERIODS 100000
#define MAX_PASSES 1e9
#define MAX_TICKETS_HELD 10000000

static const Queue *
queue_to_run(FunctionCallInfo fcinfo, int patch)
{
	return patched_queue(queue_by_name(name_arg(fcinfo, 0, "queue")), fcinfo, patch);
}

/* From the arguments warm_up to tune_interval, which both functions have. Measures from 0. */
static Simulation
plan_simulation(FunctionCallInfo fcinfo, const Queue *queue, double duration)
{
	int first = PG_NARGS() - 5;
	Simulation simulation = {
		.settings = tuner_settings(queue->settings, queue->ladder_id),
		.warm_up_from = -real_arg(fcinfo, first, "warm_up", 0, MAX_SECONDS),
		.end = duration,
		.period_seconds = PG_ARGISNULL(first + 1)
							  ? duration
							  : real_arg(fcinfo, first + 1, "period", 1, MAX_SECONDS),
		.pass_seconds = real_arg(fcinfo, first + 2, "tick_interval", 0.01, 3600),
		.round_seconds = real_arg(fcinfo, first + 3, "tune_interval", 1, MAX_SECONDS),
	};

	if (duration / simulation.period_seconds > MAX_PERIODS)
		past_limit("a simulation may have at most %d periods", MAX_PERIODS);
	if ((duration - simulation.warm_up_from) / simulation.pass_seconds > MAX_PASSES)
		past_limit("a simulation may have at most %.0f passes", MAX_PASSES);

	/* A new tuner has no rules to keep frozen. */
	if (simulation.settings.mode == TUNING_FROZEN)
		simulation.settings.mode = TUNING_LIVE;
	return simulation;
}

/* "regions" has numbered the tickets' homes. One that it lacks is the home of none. */
static void
run_simulation(FunctionCallInfo fcinfo, Simulation *simulation, Interner *regions)
{
	text *region = optional_name_arg(fcinfo, PG_NARGS() - 1, "region");
	Answer answer = answer_begin(fcinfo);
	Summary summary;

	simulation->one_home = region != NULL;
	if (region != NULL)
		simulation->home = intern_text(regions, region);
	if (simulation->settings.policy != POLICY_RULES && simulation->settings.mode == TUNING_LIVE)
		simulation->tuner = tuner_create(backend_host, &simulation->settings);
	check_core(simulate(backend_host, simulation, &summary));
	for (const Period *period = summary.periods; period < summary.periods + summary.count; period++)
	{
		int64 counts[] = {period->tickets, period->players, period->matched, period->cancelled,
						  period->expired};
		bool any = period->tickets > 0;

		answer_real(&answer, period->start);
		for (size_t i = 0; i < lengthof(counts); i++)
			answer_datum(&answer, Int64GetDatum(counts[i]), false);
		answer_real(&answer, any ? period->wait : NAN);
		answer_real(&answer, any ? period->wait_p90 : NAN);
		answer_metrics(&answer, period->matched > 0 ? &period->metrics : &(Metrics){NAN, NAN, NAN});
		answer_real(&answer, any ? period->cost : NAN);
	}
}

/* As for enqueue: its own latencies, or its name's row of the queue's, or that region alone. */
static LatencyTable
origin_latency(const Origin *origin, const LatencyTable *regions)
{
	if (origin->latency_by_name != NULL)
	{
		JsonbValue given = json_root(unconstify(void *, origin->latency_by_name));

		return read_ticket_latency(&given, 1, (text *[]){cstring_to_text("")});
	}
	if (origin->name == NULL)
		return (LatencyTable){0};

	int length = (int) strlen(origin->name);

	if (regions->rows == 0)
	{
		LatencyTable alone = {interner_create(), 1, palloc0(sizeof(double))};

		intern(alone.regions, origin->name, length);
		return alone;
	}

	int row = intern_find(regions->regions, origin->name, length);

	if (row < 0)
		invalid_input("origin \"%s\" has no latency, and is not among the queue's regions",
					  origin->name);
	return (LatencyTable){regions->regions, 1, regions->latency + (size_t) row * regions->rows};
}

/* Numbers the regions that the origins name, and gives each origin its latency to all of them. */
static void
place_origins(Traffic *traffic, const LatencyTable *regions, Interner *numbers)
{
	Origin *origins = unconstify(void *, traffic->origins.items);

	for (Origin *origin = origins; origin < origins + traffic->origins.count; origin++)
	{
		LatencyTable table = origin_latency(origin, regions);

		if (table.rows == 0)
			continue;

		double *latency = palloc(MAX_REGIONS * sizeof(double));

		for (int region = 0; region < MAX_REGIONS; region++)
			latency[region] = INFINITY;
		for (int column = 0; column < interned_count(table.regions); column++)
		{
			int region = intern_text(numbers, interned_text(table.regions, column));

			if (region == MAX_REGIONS)
				past_limit("the origins name more than %d regions", MAX_REGIONS);
			latency[region] = table.latency[column];
		}
		origin->latency.items = latency;
	}
	for (Origin *origin = origins; origin < origins + traffic->origins.count; origin++)
		origin->latency.count = origin->latency.items != NULL ? interned_count(numbers) : 0;
}

/* Rules on attributes are much of the wait in a queue that has them. */
static void
note_unsimulated_rules(const MatchSettings *match)
{
	const char *rule = match->roles.count > 0				 ? "roles"
					   : match->overlap.count > 0			 ? "overlap"
					   : match->distance.count > 0			 ? "distance"
					   : match->totals.count > 0			 ? "totals"
					   : match->cross_play.attribute != NULL ? "cross_play"
															 : NULL;

	if (rule != NULL)
		ereport(NOTICE, (errmsg("simulated tickets have no attributes for rule \"%s\"", rule),
						 errhint("To judge such rules, use matchmake.replay() on real tickets.")));
}

static Traffic *
read_traffic(Jsonb *document, const Queue *queue, const Simulation *simulation, Interner *regions)
{
	Traffic *traffic = palloc0(sizeof(Traffic));

	settings_read(document, (SettingGroup[]){{traffic_settings, traffic}, {NULL}});
	place_origins(traffic, &queue->settings->region_latency, regions);
	if (isnan(traffic->skill_mean))
		traffic->skill_mean = ladder_starting_mu(ladder_by_id(queue->ladder_id));
	if (isnan(traffic->skill_deviation))
		traffic->skill_deviation = 2 * simulation->settings.beta;

	const char *fault = traffic_fault(traffic, simulation->settings.match);

	if (fault != NULL)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("this traffic cannot be simulated"), errdetail("%s", fault)));
	if (traffic_peak_rate(traffic) * (simulation->settings.timeout + simulation->pass_seconds) >
		MAX_TICKETS_HELD)
		past_limit("at most %d players may arrive within timeout and tick_interval",
				   MAX_TICKETS_HELD);
	return traffic;
}

PG_FUNCTION_INFO_V1(matchmake_simulate);
Datum
matchmake_simulate(PG_FUNCTION_ARGS)
{
	const Queue *queue = queue_to_run(fcinfo, 2);
	Simulation simulation =
		plan_simulation(fcinfo, queue, real_arg(fcinfo, 4, "duration", 1, MAX_SECONDS));
	Interner *regions = interner_create();
	Traffic *traffic = read_traffic(object_arg(fcinfo, 1, "traffic"), queue, &simulation, regions);
	uint64 seed = DatumGetInt64(required_arg(fcinfo, 3, "seed"));

	note_unsimulated_rules(simulation.settings.match);
	simulation.pool.region_count = traffic_regions(traffic);
	simulation.source = traffic_source(backend_host, traffic, seed, simulation.warm_up_from);
	run_simulation(fcinfo, &simulation, regions);
	return (Datum) 0;
}

static inline int
compare_arrivals(const Arrival *a, const Arrival *b)
{
	if (a->at != b->at)
		return a->at < b->at ? -1 : 1;
	return (a->ticket.id > b->ticket.id) - (a->ticket.id < b->ticket.id);
}

#define ST_SORT sort_arrivals
#define ST_ELEMENT_TYPE Arrival
#define ST_COMPARE compare_arrivals
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

typedef struct Recording
{
	const Queue *queue;
	TimestampTz since;
	double from; /* seconds from then */
	double to;
	PoolBuilder *builder;
	Arrival *arrivals;
	int count;
	size_t capacity;
} Recording;

/* Only a ticket that was cancelled has shown how long it would wait. */
static double
recorded_patience(const Row *row)
{
	static const char cancelled[] = "cancelled";

	if (row->tts_tupleDescriptor->natts == LIVE_TICKET_COLUMNS)
		return INFINITY;

	const text *state = DatumGetTextPP(row_get(row, TICKET_STATE));

	if (VARSIZE_ANY_EXHDR(state) != strlen(cancelled) ||
		memcmp(VARDATA_ANY(state), cancelled, strlen(cancelled)) != 0)
		return INFINITY;
	return seconds_between(DatumGetTimestampTz(row_get(row, TICKET_ENQUEUED_AT)),
						   DatumGetTimestampTz(row_get(row, TICKET_ENDED_AT)));
}

static void
read_tickets(Recording *recording, Store *tickets, StoreKey key)
{
	StoreScan *scan = store_scan(tickets, key);

	for (Row *row; (row = store_next(scan)) != NULL;)
	{
		double at = seconds_between(recording->since,
									DatumGetTimestampTz(row_get(row, TICKET_ENQUEUED_AT)));

		if (DatumGetInt32(row_get(row, TICKET_QUEUE_ID)) != recording->queue->id ||
			at < recording->from || at >= recording->to)
			continue;
		if (recording->count == MAX_TICKETS_HELD)
			past_limit("a replay may have at most %d tickets", MAX_TICKETS_HELD);
		if ((size_t) recording->count == recording->capacity)
			recording->arrivals =
				repalloc_huge(recording->arrivals, (recording->capacity *= 2) * sizeof(Arrival));
		recording->arrivals[recording->count++] = (Arrival){at, recorded_patience(row)};
		pool_add(recording->builder, row, 0);
	}
	store_end_scan(scan);
}

static void
load_recording(Simulation *simulation, const Queue *queue, TimestampTz since, StoreKey ended_ids,
			   Interner *regions)
{
	Recording recording = {
		.queue = queue,
		.since = since,
		.from = simulation->warm_up_from,
		.to = simulation->end,
		.builder = pool_begin(queue->settings, simulation->settings.beta, regions),
		.arrivals = palloc(sizeof(Arrival)),
		.capacity = 1,
	};
	Store *ended = store_open("ended_ticket", STORE_READ);
	Store *live = store_open_beside("live_ticket", ended);

	pool_ignore_avoidances(recording.builder);
	read_tickets(&recording, ended, ended_ids);
	read_tickets(&recording, live, STORE_ALL(NULL));
	store_close(live);
	store_close(ended);

	simulation->pool = *pool_finish(recording.builder);
	for (int i = 0; i < recording.count; i++)
		recording.arrivals[i].ticket = simulation->pool.tickets[i];
	sort_arrivals(recording.arrivals, recording.count);
	simulation->source = recorded_source(backend_host, recording.arrivals, recording.count);
}

PG_FUNCTION_INFO_V1(matchmake_replay_tickets);
Datum
matchmake_replay_tickets(PG_FUNCTION_ARGS)
{
	const Queue *queue = queue_to_run(fcinfo, 1);
	TimestampTz since = DatumGetTimestampTz(required_arg(fcinfo, 2, "since"));
	TimestampTz until = DatumGetTimestampTz(required_arg(fcinfo, 3, "until"));
	double duration = seconds_between(since, until);

	if (TIMESTAMP_NOT_FINITE(since) || TIMESTAMP_NOT_FINITE(until) || duration <= 0)
		invalid_input("since must be before until, and both must be finite");

	Simulation simulation = plan_simulation(fcinfo, queue, duration);
	StoreKey ended_ids =
		store_range(STORE_KEY("ended_ticket_pkey", required_arg(fcinfo, 4, "first_id")),
					required_arg(fcinfo, 5, "last_id"));
	Interner *regions = interner_create();

	simulation.cuts_off = true;
	load_recording(&simulation, queue, since, ended_ids, regions);
	run_simulation(fcinfo, &simulation, regions);
	return (Datum) 0;
}
