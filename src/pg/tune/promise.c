/*
 * promise.c
 *		The wait that a party is told to expect, by enqueue and by estimate_wait.
 */
#include "pg/tune/promise.h"

#include "core/bounds.h"
#include "pg/argument.h"

/* For the first tickets of a queue or a region, of which nothing is known. */
static const Promise first_guess = {30, 90};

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
	TicketSettings own;
	Promise promise;

	if (request->settings != NULL)
	{
		own = read_ticket_settings(queue->settings, request->settings);
		ticket.weights = &own.weights;
	}
	for (int i = 0; i < request->size; i++)
		skills[i] = standings[i].skill;
	if (!forecast_promise(forecast->bytes, forecast->size, &ticket, &promise))
		promise = first_guess;

	/* The timeout may have been cut since the forecast was made. */
	return (Promise){Min(promise.wait, timeout), Min(promise.wait_p90, timeout)};
}

PG_FUNCTION_INFO_V1(matchmake_estimate_wait);
Datum
matchmake_estimate_wait(PG_FUNCTION_ARGS)
{
	const Queue *queue = queue_by_name(name_arg(fcinfo, 0, "queue"));
	Request request = {0};

	request_from_arguments(&request, queue, fcinfo);

	Standing *standings = palloc(request.size * sizeof(Standing));

	ladder_standings(ladder_by_id(queue->ladder_id), request.size, request.players, standings);

	StoredForecast forecast = load_forecast(queue);
	Promise promise = promise_wait(&forecast, queue, &request, standings);
	Datum values[] = {Float8GetDatum(promise.wait), Float8GetDatum(promise.wait_p90)};

	return make_record(fcinfo, values, NULL);
}
