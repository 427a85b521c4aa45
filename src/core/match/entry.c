/*
 * entry.c
 *		What the search needs to know of a ticket, worked out once a pass.
 */
#include "core/match/pass.h"

double
ticket_skill(const MatchSettings *settings, const Ticket *ticket)
{
	double first = ticket->skills[0];
	double best = first;
	double sum = 0;

	if (ticket->size == 1)
		return first;

	/* Taken from the first player's, so that the mean of equal skills is exactly that skill. */
	for (int i = 1; i < ticket->size; i++)
	{
		sum += ticket->skills[i] - first;
		best = Max(best, ticket->skills[i]);
	}
	return settings->party_skill == PARTY_BEST ? best : first + sum / ticket->size;
}

double
latency_ceiling(const MatchSettings *settings, const Ticket *ticket, double wait)
{
	const TicketLimits *limits = limits_of(ticket);
	double ceiling = curve_at(&settings->max_latency, wait);
	double own = limits != NULL ? curve_at(&limits->max_latency, wait) : INFINITY;

	return Min(ceiling, own);
}

double
worst_latency(const Pool *pool, const Ticket *ticket, int region)
{
	float worst = 0;

	for (int row = 0; row < ticket->latency_rows; row++)
		worst = Max(worst, ticket->latency[row * pool->region_count + region]);
	return worst;
}

static void
find_reach(const Pass *pass, const Ticket *ticket, Entry *entry)
{
	/* Rounded as the latencies are, so that one equal to the ceiling is within it. */
	float ceiling = (float) latency_ceiling(pass->settings, ticket, entry->wait);

	ceiling = Min(ceiling, (float) MAX_LATENCY);

	const Pool *pool = pass->pool;
	bool one_row = ticket->latency_rows == 1;
	float nearest = INFINITY;
	int home = NO_REGION;

	for (int region = 0; region < pool->region_count; region++)
	{
		float worst =
			one_row ? ticket->latency[region] : (float) worst_latency(pool, ticket, region);
		float total = worst <= ceiling ? (float) total_latency(pool, ticket, region) : INFINITY;

		entry->reach.words[region / 64] |= (uint64) (worst <= ceiling) << (region % 64);
		home = total < nearest ? region : home;
		nearest = Min(nearest, total);
	}
	entry->home = (int16) home;
	entry->nearest = nearest;
}

void
make_entry(const Pass *pass, const Ticket *ticket, Entry *entry)
{
	const Policy *policy = pass->policy;

	*entry = (Entry){.skill = ticket_skill(pass->settings, ticket),
					 .wait = ticket->wait + pass->elapsed,
					 .ticket = ticket,
					 .size = (int16) ticket->size,
					 .home = NO_REGION};

	if (ticket->latency_rows > 0)
		find_reach(pass, ticket, entry);
	else
		memset(&entry->reach, 0xff, sizeof(RegionSet));

	if (pass->largest_party > 1)
		entry->traits = 1U << size_trait(ticket->size);
	if (pass->traits != NULL)
		entry->traits |= pass->traits[ticket_number(pass, entry)];

	if (policy == NULL || ticket_number(pass, entry) >= pass->pool->count)
		return;
	if (policy->price != NULL)
		entry->price = (float) (policy->price(policy, ticket) * ticket->size);
	if (policy->position != NULL)
		entry->position = policy->position(policy, ticket);
}
