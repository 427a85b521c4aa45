/*
 * promise.c
 *		The wait that a party is told to expect, by enqueue and by estimate_wait.
 */
#include "pg/tune/promise.h"

#include "core/bounds.h"
#include "pg/argument.h"
#include "pg/queue/ticket.h"

/* For the first tickets of a queue, of which nothing is known. */
static const Promise first_guess = {30, 90};

/*
 * For a home from which no ticket has come. One that can play anywhere should fare as in the best
 * of the other regions, and a new region is likely to be thinner than the worst.
 */
static Promise
promise_by_analogy(const StoredForecast *forecast, Ticket ticket)
{
	bool plays_anywhere = ticket.home == NO_REGION;
	Promise chosen = first_guess;
	int known = 0;

	for (ticket.home = 0; ticket.home < forecast_region_count(forecast); ticket.home++)
	{
		Promise other;

		if (forecast_promise(forecast->bytes, forecast->size, &ticket, &other) &&
			(plays_anywhere ? known++ == 0 || other.wait < chosen.wait : other.wait > chosen.wait))
			chosen = other;
	}
	return chosen;
}

Promise
promise_wait(const StoredForecast *forecast, const Queue *queue, const Request *request,
			 const Standing *standings)
{
	double timeout = queue->settings->timeout;
	double skills[MAX_MATCH_PLAYERS];
	Ticket ticket = {.size = request->size,
					 .skills = request->skill != NULL ? request->skill : skills,
					 .home = forecast_region(forecast, request->region),
					 .kind_key = request->kind_key,
					 .role_key = request->role_key};
	double shut_out = curve_reaches(&queue->settings->match.max_latency, request->home_latency);
	TicketSettings own;
	Promise promise;

	if (request->settings != NULL)
	{
		own = read_ticket_settings(queue->settings, request->settings);
		ticket.weights = &own.weights;
		shut_out = fmax(shut_out, curve_reaches(&own.limits.max_latency, request->home_latency));
	}
	for (int i = 0; i < request->size; i++)
		skills[i] = standings[i].skill;
	if (!forecast_promise(forecast->bytes, forecast->size, &ticket, &promise))
		promise = promise_by_analogy(forecast, ticket);

	/* No match comes until max_latency lets it play. The timeout may be newer than the forecast. */
	return (Promise){fmin(fmax(promise.wait, shut_out), timeout),
					 fmin(fmax(promise.wait_p90, shut_out), timeout)};
}

PG_FUNCTION_INFO_V1(matchmake_estimate_wait);
Datum
matchmake_estimate_wait(PG_FUNCTION_ARGS)
{
	const Queue *queue = queue_by_name(name_arg(fcinfo, 0, "queue"));
	Request request = {0};

	request_from_arguments(&request, fcinfo);
	check_request(&request, queue);

	const Ladder *ladder = ladder_by_id(queue->ladder_id);
	Standing *standings = palloc(request.size * sizeof(Standing));

	ladder_standings(ladder, request.size, request.players, standings);
	add_party_offset(ladder, request.size, standings);

	StoredForecast forecast = load_forecast(queue);
	Promise promise = promise_wait(&forecast, queue, &request, standings);
	Datum values[] = {Float8GetDatum(promise.wait), Float8GetDatum(promise.wait_p90)};

	return make_record(fcinfo, values, NULL);
}
