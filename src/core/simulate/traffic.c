/*
 * traffic.c
 *		Draws tickets from a described population.
 *
 * Rates are held constant over short stretches of time. Those who queue again wait in a heap, and
 * draw from a random stream of their own, so that two policies see the same new tickets.
 */
#include "core/simulate/traffic.h"

#include "common/pg_prng.h"

#include "core/bounds.h"

#define STRETCH 60.0
#define HOUR 3600.0
#define MAX_HOURS (MAX_SECONDS / HOUR)
#define MAX_ORIGINS 1000
#define MAX_KINDS 1000

#define FIELD(owner, name, type) #name, type, offsetof(owner, name)

static const Setting origin_settings[] = {
	{FIELD(Origin, name, SETTING_TEXT), "Its region, as for enqueue."},
	{FIELD(Origin, share, SETTING_REAL), "It sends the rate times this.", 0, 1e6, 1},
	{FIELD(Origin, peak_hour, SETTING_REAL), "The hour of the day at which it is busiest.", 0, 24,
	 20},
	{FIELD(Origin, hourly, SETTING_REALS),
	 "Multiplies its rate hour by hour, in place of the swing.", 0, 1e6},
	{"latency", SETTING_JSON, offsetof(Origin, latency_by_name),
	 "Its latency to each region, as for enqueue."},
	{FIELD(Origin, skill_shift, SETTING_REAL), "Deviations by which its players are stronger.", -10,
	 10, 0},
	{NULL},
};

static const Setting surge_settings[] = {
	{FIELD(Surge, at_hour, SETTING_REAL), "The hour at which the change begins.", 0, MAX_HOURS,
	 .required = true},
	{FIELD(Surge, hours, SETTING_REAL), "How long it lasts.", 0, MAX_HOURS, 1},
	{FIELD(Surge, factor, SETTING_REAL), "Multiplies the rate while it lasts.", 0, 1e6,
	 .required = true},
	{NULL},
};

const Setting traffic_settings[] = {
	{FIELD(Traffic, rate, SETTING_REAL), "New players a second at the peak.", 0, 1e6, 1},
	{FIELD(Traffic, swing, SETTING_REAL), "An origin's rate at its peak over that at its trough.",
	 1, 1e6, 1},
	{FIELD(Traffic, origins, SETTING_LIST), "The places that players come from.",
	 .members = origin_settings, .item_size = sizeof(Origin)},
	{FIELD(Traffic, surges, SETTING_LIST), "Sudden changes of traffic.", .members = surge_settings,
	 .item_size = sizeof(Surge)},
	{FIELD(Traffic, skill_mean, SETTING_REAL), "The mean skill.", -MAX_SKILL, MAX_SKILL, NAN},
	{FIELD(Traffic, skill_deviation, SETTING_REAL), "The standard deviation of skills.", 0,
	 MAX_SKILL, NAN},
	{FIELD(Traffic, skill_skew, SETTING_REAL),
	 "0 for normal skills; otherwise the shape of a log-normal, mirrored if negative.", -2, 2, 0},
	{FIELD(Traffic, party_sizes, SETTING_REALS),
	 "The shares of tickets with 1, 2, 3 and more players.", 0, 1e6},
	{FIELD(Traffic, party_spread, SETTING_REAL), "Deviations by which a party's skills spread.", 0,
	 10, 0},
	{FIELD(Traffic, kinds, SETTING_REALS), "The shares of groups that cannot meet, such as builds.",
	 0, 1e6},
	{FIELD(Traffic, latency_jitter, SETTING_REAL),
	 "Mean milliseconds added at random to each player's latency to each region.", 0, 1000, 0},
	{FIELD(Traffic, patience, SETTING_REAL),
	 "Mean seconds until a ticket is cancelled; 0 for never.", 0, MAX_SECONDS, 0},
	{FIELD(Traffic, requeue, SETTING_REAL), "The chance that a party queues again after its match.",
	 0, 0.99, 0},
	{FIELD(Traffic, match_seconds, SETTING_REAL), "Mean seconds from a match to queueing again.", 1,
	 MAX_SECONDS, 600},
	{NULL},
};

static const Origin anywhere = {.share = 1, .peak_hour = 20};

static SettingList
origins_of(const Traffic *traffic)
{
	return traffic->origins.count > 0 ? traffic->origins : (SettingList){1, &anywhere};
}

#define origin_at(list, i) (&((const Origin *) (list).items)[i])
#define real_at(list, i) (((const double *) (list).items)[i])

static double
sum_of(SettingList reals)
{
	double sum = 0;

	for (int i = 0; i < reals.count; i++)
		sum += real_at(reals, i);
	return sum;
}

int
traffic_regions(const Traffic *traffic)
{
	int regions = 0;

	for (int i = 0; i < traffic->origins.count; i++)
		regions = Max(regions, origin_at(traffic->origins, i)->latency.count);
	return regions;
}

double
traffic_peak_rate(const Traffic *traffic)
{
	SettingList origins = origins_of(traffic);
	const Surge *surges = traffic->surges.items;
	double rate = 0;

	for (int i = 0; i < origins.count; i++)
	{
		SettingList hourly = origin_at(origins, i)->hourly;
		double most = hourly.count == 0;

		for (int hour = 0; hour < hourly.count; hour++)
			most = Max(most, real_at(hourly, hour));
		rate += traffic->rate * origin_at(origins, i)->share * most;
	}
	for (int i = 0; i < traffic->surges.count; i++)
		rate *= Max(surges[i].factor, 1);
	return rate / (1 - traffic->requeue);
}

const char *
traffic_fault(const Traffic *traffic, const MatchSettings *settings)
{
	int regions = traffic_regions(traffic);

	if (traffic->origins.count > MAX_ORIGINS || traffic->kinds.count > MAX_KINDS ||
		traffic->surges.count > MAX_CURVE_POINTS || regions > MAX_REGIONS)
		return "There may be at most 1000 origins, 1000 kinds, 64 surges and 128 regions.";
	for (int i = 0; i < traffic->origins.count; i++)
	{
		int count = origin_at(traffic->origins, i)->latency.count;

		if (count != 0 && count != regions)
			return "An origin has a latency to every region, or to none.";
	}
	if (traffic->party_sizes.count > largest_team(settings))
		return "A party is larger than a team.";
	if ((traffic->party_sizes.count > 0 && sum_of(traffic->party_sizes) == 0) ||
		(traffic->kinds.count > 0 && sum_of(traffic->kinds) == 0))
		return "Shares must not all be zero.";
	if (isnan(traffic->skill_mean) || isnan(traffic->skill_deviation))
		return "Skills need a mean and a deviation.";
	if (!(traffic_peak_rate(traffic) <= MAX_BATCH))
		return "At most 100000 players may arrive in a second.";
	return NULL;
}

typedef struct Generator
{
	Source source;
	Host *host;
	const Traffic *traffic;
	SettingList origins;
	int regions;
	double party_size;
	pg_prng_state random;
	pg_prng_state returns_random;

	double next_at; /* of the next new ticket; past stretch_end if the stretch has no more */
	double stretch_end;
	double *rates; /* for each origin, in tickets a second */
	double rate;

	Arrival **returns; /* a heap, soonest first */
	int return_count;
	int return_capacity;
} Generator;

static double
draw_exponential(pg_prng_state *random)
{
	return -log(1 - pg_prng_double(random));
}

/* Box and Muller's method. */
static double
draw_normal(pg_prng_state *random)
{
	double radius = sqrt(2 * draw_exponential(random));

	return radius * cos(2 * M_PI * pg_prng_double(random));
}

static int
draw_choice(pg_prng_state *random, SettingList shares)
{
	if (shares.count <= 1)
		return 0;

	double left = sum_of(shares) * pg_prng_double(random);
	int choice = 0;

	while (choice < shares.count - 1 && (left -= real_at(shares, choice)) >= 0)
		choice++;
	return choice;
}

static double
daily_factor(const Traffic *traffic, const Origin *origin, double hour)
{
	int count = origin->hourly.count;

	if (count == 0)
		return pow(traffic->swing, -(1 - cos(2 * M_PI * (hour - origin->peak_hour) / 24)) / 2);

	/* Each value stands at the middle of its hour. */
	double at = hour - 0.5 - count * floor((hour - 0.5) / count);
	int before = (int) at;

	return real_at(origin->hourly, before % count) * (1 - (at - before)) +
		   real_at(origin->hourly, (before + 1) % count) * (at - before);
}

static void
begin_stretch(Generator *generator)
{
	const Traffic *traffic = generator->traffic;
	const Surge *surges = traffic->surges.items;
	double start = generator->stretch_end;
	double hour = (start + STRETCH / 2) / HOUR;
	double rate = traffic->rate / generator->party_size;

	for (int i = 0; i < traffic->surges.count; i++)
		if (hour >= surges[i].at_hour && hour < surges[i].at_hour + surges[i].hours)
			rate *= surges[i].factor;

	generator->rate = 1e-300;
	for (int i = 0; i < generator->origins.count; i++)
	{
		const Origin *origin = origin_at(generator->origins, i);

		generator->rate += generator->rates[i] =
			rate * origin->share * daily_factor(traffic, origin, hour);
	}
	generator->stretch_end = start + STRETCH;
	generator->next_at = start + draw_exponential(&generator->random) / generator->rate;
}

/* With a mean of 0 and a deviation of 1, whatever the skew. */
static double
draw_skill(pg_prng_state *random, double skew)
{
	double z = draw_normal(random);

	return fabs(skew) < 1e-6
			   ? z
			   : expm1(skew * z - skew * skew / 2) / copysign(sqrt(expm1(skew * skew)), skew);
}

static void
draw_latencies(Generator *generator, const Origin *origin, Ticket *ticket, float *latency)
{
	double jitter = generator->traffic->latency_jitter;
	double least = INFINITY;

	ticket->latency = latency;
	for (int region = 0; region < origin->latency.count; region++)
	{
		double sum = 0;

		for (int row = 0; row < ticket->latency_rows; row++)
		{
			double added = jitter > 0 ? jitter * draw_exponential(&generator->random) : 0;
			double base = real_at(origin->latency, region);

			sum += latency[row * generator->regions + region] =
				isinf(base) ? base : Min(base + added, MAX_LATENCY);
		}
		if (sum < least)
		{
			least = sum;
			ticket->home = region;
		}
	}
}

static double
draw_patience(const Traffic *traffic, pg_prng_state *random)
{
	return traffic->patience > 0 ? traffic->patience * draw_exponential(random) : INFINITY;
}

static Arrival *
draw_arrival(Generator *generator)
{
	const Traffic *traffic = generator->traffic;
	pg_prng_state *random = &generator->random;
	const Origin *origin =
		origin_at(generator->origins,
				  draw_choice(random, (SettingList){generator->origins.count, generator->rates}));
	int size = 1 + draw_choice(random, traffic->party_sizes);
	int kind = draw_choice(random, traffic->kinds);
	int rows = origin->latency.count == 0 ? 0 : traffic->latency_jitter > 0 ? size : 1;
	Arrival *arrival =
		generator->host->allocate(generator->host, sizeof(Arrival) + sizeof(double) * size +
													   sizeof(float) * rows * generator->regions);
	double *skills = (double *) (arrival + 1);
	double skill = origin->skill_shift + draw_skill(random, traffic->skill_skew);

	for (int i = 0; i < size; i++)
	{
		double own =
			size > 1 && traffic->party_spread > 0 ? traffic->party_spread * draw_normal(random) : 0;

		skills[i] = traffic->skill_mean + traffic->skill_deviation * (skill + own);
	}
	arrival->at = generator->next_at;
	arrival->patience = draw_patience(traffic, random);
	arrival->ticket = (Ticket){.size = size,
							   .games = PG_INT16_MAX,
							   .skills = skills,
							   .latency_rows = rows,
							   .home = NO_REGION,
							   .kind = kind,
							   .kind_key = traffic->kinds.count > 1 ? kind + 1 : 0};
	draw_latencies(generator, origin, &arrival->ticket, (float *) (skills + size));
	generator->next_at += draw_exponential(random) / generator->rate;
	return arrival;
}

static void
push_return(Generator *generator, Arrival *arrival)
{
	if (generator->return_count == generator->return_capacity)
	{
		Arrival **old = generator->returns;

		generator->returns =
			host_array(generator->host, Arrival *, generator->return_capacity *= 2);
		memcpy(generator->returns, old, sizeof(Arrival *) * generator->return_count);
		generator->host->release(generator->host, old);
	}

	Arrival **heap = generator->returns;
	int at = generator->return_count++;

	for (; at > 0 && heap[(at - 1) / 2]->at > arrival->at; at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = arrival;
}

static Arrival *
pop_return(Generator *generator)
{
	Arrival **heap = generator->returns;
	int count = --generator->return_count;
	Arrival *soonest = heap[0], *last = heap[count];
	int at = 0;

	for (int child = 1; child < count; at = child, child = 2 * at + 1)
	{
		child += child + 1 < count && heap[child + 1]->at < heap[child]->at;
		if (last->at <= heap[child]->at)
			break;
		heap[at] = heap[child];
	}
	heap[at] = last;
	return soonest;
}

static Arrival *
next_generated(Source *source, double until)
{
	Generator *generator = (Generator *) source;

	while (generator->next_at >= generator->stretch_end && generator->stretch_end <= until)
		begin_stretch(generator);
	if (generator->return_count > 0 && generator->returns[0]->at <= Min(until, generator->next_at))
		return pop_return(generator);
	return generator->next_at <= until ? draw_arrival(generator) : NULL;
}

static void
take_back(Source *source, Arrival *arrival, double now, bool matched)
{
	Generator *generator = (Generator *) source;
	const Traffic *traffic = generator->traffic;
	pg_prng_state *random = &generator->returns_random;

	if (!matched || pg_prng_double(random) >= traffic->requeue)
	{
		generator->host->release(generator->host, arrival);
		return;
	}
	arrival->at = now + traffic->match_seconds * (0.75 + 0.5 * pg_prng_double(random));
	arrival->patience = draw_patience(traffic, random);
	push_return(generator, arrival);
}

Source *
traffic_source(Host *host, const Traffic *traffic, uint64 seed, double from)
{
	Generator *generator = host_array(host, Generator, 1);
	SettingList sizes = traffic->party_sizes;

	*generator = (Generator){.source = {next_generated, take_back},
							 .host = host,
							 .traffic = traffic,
							 .origins = origins_of(traffic),
							 .regions = traffic_regions(traffic),
							 .party_size = sizes.count == 0,
							 .next_at = INFINITY,
							 .stretch_end = from,
							 .return_capacity = 64};
	generator->rates = host_array(host, double, generator->origins.count);
	generator->returns = host_array(host, Arrival *, generator->return_capacity);
	for (int i = 0; i < sizes.count; i++)
		generator->party_size += (i + 1) * real_at(sizes, i) / sum_of(sizes);
	pg_prng_seed(&generator->random, seed);
	pg_prng_seed(&generator->returns_random, ~seed);
	return &generator->source;
}

typedef struct Playback
{
	Source source;
	Arrival *next;
	Arrival *end;
} Playback;

static Arrival *
next_recorded(Source *source, double until)
{
	Playback *recording = (Playback *) source;

	return recording->next < recording->end && recording->next->at <= until ? recording->next++
																			: NULL;
}

Source *
recorded_source(Host *host, Arrival *arrivals, int64 count)
{
	Playback *recording = host_array(host, Playback, 1);

	*recording = (Playback){{next_recorded, NULL}, arrivals, arrivals + count};
	return &recording->source;
}
