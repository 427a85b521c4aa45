/*
 * pool.c
 *		Turns ticket rows into the pool that the matcher works on.
 *
 * Regions and attribute values become small numbers. How many regions there are is only known at
 * the end, so latency tables are kept as they came until then.
 */
#include "pg/queue/pool.h"

#include "utils/builtins.h"
#include "utils/memutils.h"

#include "pg/argument.h"
#include "pg/queue/attribute.h"
#include "pg/queue/avoid.h"
#include "pg/queue/tables.h"

#define FIRST_CAPACITY 32

/* The regions of a ticket's own table, by the pool's numbers. Most tickets share one list. */
typedef struct RegionList
{
	int count;
	bool in_order; /* they are the first so many of the pool's */
	int regions[FLEXIBLE_ARRAY_MEMBER];
} RegionList;

struct PoolBuilder
{
	const QueueSettings *settings;
	Pool pool;
	Ticket *tickets;
	const RegionList **region_lists; /* for each ticket; NULL if it has no table */
	int count;						 /* the players in running matches too */
	int capacity;

	Interner *regions;
	Interner *list_numbers;
	List *lists;
	int last_list;				 /* which is quicker to compare with than to hash */
	AttributeReader *attributes; /* NULL if the rules read none */
	Memo own_settings;
	Avoidances *avoidances;
	bool ignores_avoidances;
	text *role_names[MAX_RULE_ITEMS];

	Opening *openings;
	int opening_capacity;
	double open_for; /* the newest opening's */

	Arena arena;
	MemoryContext scratch; /* reset after each ticket */
};

PoolBuilder *
pool_begin(const QueueSettings *settings, double beta, Interner *regions)
{
	PoolBuilder *builder = palloc0(sizeof(PoolBuilder));
	const Interner *declared = settings->region_latency.regions;
	const Role *roles = settings->match.roles.items;

	builder->settings = settings;
	builder->pool.beta = beta;
	builder->regions = regions;
	builder->list_numbers = interner_create();
	builder->arena.context = builder->own_settings.context = CurrentMemoryContext;
	builder->attributes = attribute_reader(settings, &builder->arena);
	builder->avoidances = avoidances_begin(&builder->arena);
	builder->scratch =
		AllocSetContextCreate(CurrentMemoryContext, "matchmake ticket", ALLOCSET_DEFAULT_SIZES);
	for (int i = 0; i < interned_count(declared); i++)
		intern_text(builder->regions, interned_text(declared, i));
	for (int i = 0; i < settings->match.roles.count; i++)
		builder->role_names[i] = cstring_to_text(roles[i].name);
	return builder;
}

static void
make_room(PoolBuilder *builder, int capacity)
{
	builder->capacity = capacity;
	builder->tickets = arena_grow(&builder->arena, builder->tickets, capacity * sizeof(Ticket));
	builder->region_lists =
		arena_grow(&builder->arena, builder->region_lists, capacity * sizeof(RegionList *));
	avoidances_make_room(builder->avoidances, capacity);
}

void
pool_expect(PoolBuilder *builder, int tickets)
{
	make_room(builder, tickets + tickets / 8 + FIRST_CAPACITY);
}

void
pool_ignore_avoidances(PoolBuilder *builder)
{
	builder->ignores_avoidances = true;
}

static const RegionList *
region_list(PoolBuilder *builder, Datum array)
{
	const text *bytes = DatumGetTextPP(array);

	if (builder->lists == NIL ||
		compare_names(bytes, interned_text(builder->list_numbers, builder->last_list)) != 0)
		builder->last_list = intern_text(builder->list_numbers, bytes);

	int number = builder->last_list;

	if (number == list_length(builder->lists))
	{
		int count;
		text **names = array_names(array, "regions", &count);
		RegionList *list = arena_take(&builder->arena, sizeof(RegionList) + count * sizeof(int));
		MemoryContext caller = MemoryContextSwitchTo(builder->arena.context);

		list->count = count;
		list->in_order = true;
		for (int i = 0; i < count; i++)
		{
			list->regions[i] = intern_text(builder->regions, names[i]);
			list->in_order &= list->regions[i] == i;
		}
		builder->lists = lappend(builder->lists, list);
		MemoryContextSwitchTo(caller);
	}
	return list_nth(builder->lists, number);
}

static void
read_latency(PoolBuilder *builder, Ticket *ticket, const Row *row)
{
	const RegionList *list = NULL;

	ticket->home = row_is_null(row, TICKET_REGION)
					   ? NO_REGION
					   : intern_text(builder->regions, DatumGetTextPP(row_get(row, TICKET_REGION)));
	if (!row_is_null(row, TICKET_LATENCY))
	{
		size_t bytes;
		const char *given = row_get_elements(row, TICKET_LATENCY, &bytes);
		int count = (int) (bytes / sizeof(double));
		float *latency = arena_take(&builder->arena, count * sizeof(float));

		for (int i = 0; i < count; i++)
		{
			double milliseconds;

			memcpy(&milliseconds, given + i * sizeof(double), sizeof(double));
			latency[i] = (float) milliseconds;
		}
		list = region_list(builder, row_get(row, TICKET_REGIONS));
		ticket->latency = latency;
		ticket->latency_rows = count / list->count;
	}
	builder->region_lists[builder->count - 1] = list;
}

static Jsonb *
document_of(const Row *row, int column)
{
	return row_is_null(row, column) ? NULL : DatumGetJsonbP(row_get(row, column));
}

static bool
same_weights(const Weights *a, const Weights *b)
{
	return a->predictability == b->predictability && a->team_balance == b->team_balance &&
		   a->latency == b->latency && a->win_rate == b->win_rate;
}

/* Tickets that have settings mostly have the same ones, which are then parsed once. */
static const TicketSettings *
own_settings(PoolBuilder *builder, Jsonb *document)
{
	TicketSettings *own = memo_find(&builder->own_settings, document, VARSIZE(document));

	if (own != NULL)
		return own;
	own = arena_array(&builder->arena, TicketSettings, 1);
	*own = read_ticket_settings(builder->settings, document);
	for (const Setting *setting = limit_settings; setting->name != NULL; setting++)
	{
		Curve *curve = (Curve *) ((char *) &own->limits + setting->offset);

		if (curve->count > 0)
			curve->points =
				arena_copy(&builder->arena, curve->points, curve->count * sizeof(CurvePoint));
	}
	return memo_keep(&builder->own_settings, document, VARSIZE(document), own);
}

static bool
has_limits(const TicketLimits *limits)
{
	for (const Setting *setting = limit_settings; setting->name != NULL; setting++)
		if (((const Curve *) ((const char *) limits + setting->offset))->count > 0)
			return true;
	return false;
}

static void
read_details(PoolBuilder *builder, Ticket *ticket, const Row *row)
{
	TicketDetails details = {0};

	if (builder->attributes != NULL)
	{
		Attributes given = {.size = ticket->size,
							.shared = document_of(row, TICKET_ATTRIBUTES),
							.by_player = document_of(row, TICKET_PLAYER_ATTRIBUTES)};

		if (given.by_player != NULL)
			given.players = array_names(row_get(row, TICKET_PLAYERS), "players", &given.size);
		details.values = read_attributes(builder->attributes, &given, ticket);
	}
	if (!row_is_null(row, TICKET_SETTINGS))
	{
		const TicketSettings *own = own_settings(builder, document_of(row, TICKET_SETTINGS));

		if (!same_weights(&own->weights, &builder->settings->match.weights))
			ticket->weights = &own->weights;
		details.limits = has_limits(&own->limits) ? &own->limits : NULL;
	}
	if (details.values != NULL || details.limits != NULL)
		ticket->details = arena_copy(&builder->arena, &details, sizeof(details));
}

/* Reads all but the latencies. Leaves the scratch context current. */
static Ticket *
add_ticket(PoolBuilder *builder, const Row *row, double wait)
{
	if (builder->count == builder->capacity)
		make_room(builder, Max(2 * builder->capacity, FIRST_CAPACITY));
	MemoryContextSwitchTo(builder->scratch);

	Ticket *ticket = &builder->tickets[builder->count++];

	*ticket = (Ticket){.id = DatumGetInt64(row_get(row, TICKET_ID)),
					   .wait = wait,
					   .games = DatumGetInt32(row_get(row, TICKET_GAMES)),
					   .sent_back = !row_is_null(row, TICKET_REQUEUED_AT),
					   .home = NO_REGION};

	size_t bytes;
	const char *skills = row_get_elements(row, TICKET_SKILL, &bytes);

	ticket->size = (int) (bytes / sizeof(double));
	ticket->skills = arena_copy(&builder->arena, skills, bytes);
	read_details(builder, ticket, row);
	return ticket;
}

const Ticket *
pool_add(PoolBuilder *builder, const Row *row, double wait)
{
	MemoryContext caller = CurrentMemoryContext;

	Assert(builder->pool.opening_count == 0);
	read_latency(builder, add_ticket(builder, row, wait), row);
	avoidances_add(builder->avoidances, row, EVERY_MEMBER);
	builder->pool.count++;
	MemoryContextSwitchTo(caller);
	MemoryContextReset(builder->scratch);
	return &builder->tickets[builder->count - 1];
}

void
pool_add_opening(PoolBuilder *builder, double open_for, text *region, Jsonb *attributes, int teams,
				 const int *places)
{
	if (builder->pool.opening_count == builder->opening_capacity)
	{
		builder->opening_capacity = 2 * builder->opening_capacity + 8;
		builder->openings = arena_grow(&builder->arena, builder->openings,
									   builder->opening_capacity * sizeof(Opening));
	}
	builder->open_for = open_for;
	builder->openings[builder->pool.opening_count++] = (Opening){
		.region = region != NULL ? intern_text(builder->regions, region) : NO_REGION,
		.teams = teams,
		.places = arena_copy(&builder->arena, places, teams * sizeof(int)),
		.first_ticket = builder->count,
		.choices =
			builder->attributes != NULL ? read_choices(builder->attributes, attributes) : NULL,
	};
}

static int
find_role(const PoolBuilder *builder, text *name, int team)
{
	const MatchSettings *match = &builder->settings->match;
	const NamedTeam *named = match->named_teams.items;
	const Role *roles = match->roles.items;

	for (int role = 0; name != NULL && role < match->roles.count; role++)
		if (compare_names(builder->role_names[role], name) == 0 &&
			(roles[role].team == NULL ||
			 (team < match->named_teams.count && strcmp(roles[role].team, named[team].name) == 0)))
			return role;
	return NO_ROLE;
}

void
pool_add_seat(PoolBuilder *builder, const Row *row, int member, int team, text *role)
{
	MemoryContext caller = CurrentMemoryContext;
	Opening *opening = &builder->openings[builder->pool.opening_count - 1];
	Ticket *ticket = add_ticket(builder, row, builder->open_for);
	HeldSeat *seats = arena_grow(&builder->arena, unconstify(HeldSeat *, opening->seats),
								 (opening->count + 1) * sizeof(HeldSeat));

	seats[opening->count++] = (HeldSeat){team, find_role(builder, role, team), ticket->size};
	opening->seats = seats;

	ticket->size = 1;
	ticket->skills += member;
	if (ticket->details != NULL && ticket->details->values != NULL)
		unconstify(TicketDetails *, ticket->details)->values +=
			(size_t) member * builder->settings->attributes.count;
	builder->region_lists[builder->count - 1] = NULL;
	avoidances_add(builder->avoidances, row, member);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(builder->scratch);
}

void
pool_bar_player(PoolBuilder *builder, const text *player)
{
	if (builder->openings[builder->pool.opening_count - 1].count > 0)
		avoidances_bar(builder->avoidances, player);
}

static float *
unreachable_rows(PoolBuilder *builder, int rows)
{
	int count = rows * builder->pool.region_count;
	float *latency = arena_take(&builder->arena, count * sizeof(float));

	for (int i = 0; i < count; i++)
		latency[i] = INFINITY;
	return latency;
}

/* The row of a ticket that named a region alone: the queue's row for it, or else itself only. */
static const float *
region_row(PoolBuilder *builder, int region)
{
	const LatencyTable *declared = &builder->settings->region_latency;
	float *latency = unreachable_rows(builder, 1);

	if (region >= builder->pool.region_count)
		return latency;

	text *name = interned_text(builder->regions, region);
	int row = intern_find(declared->regions, VARDATA_ANY(name), VARSIZE_ANY_EXHDR(name));

	if (row < 0)
		latency[region] = 0;
	for (int i = 0; row >= 0 && i < declared->rows; i++)
	{
		int column = intern_text(builder->regions, interned_text(declared->regions, i));

		if (column < builder->pool.region_count)
			latency[column] = (float) declared->latency[row * declared->rows + i];
	}
	return latency;
}

static const float *
spread_table(PoolBuilder *builder, const Ticket *ticket, const RegionList *list)
{
	int columns = builder->pool.region_count;

	if (list->in_order && list->count == columns)
		return ticket->latency;

	float *latency = unreachable_rows(builder, ticket->latency_rows);

	for (int row = 0; row < ticket->latency_rows; row++)
		for (int i = 0; i < list->count; i++)
			if (list->regions[i] < columns)
				latency[row * columns + list->regions[i]] = ticket->latency[row * list->count + i];
	return latency;
}

const Pool *
pool_finish(PoolBuilder *builder)
{
	const float *region_rows[MAX_REGIONS + 1] = {0};

	/* Regions past the limit are out of reach until older tickets have gone. */
	builder->pool.region_count = Min(interned_count(builder->regions), MAX_REGIONS);
	builder->pool.tickets = builder->tickets;
	for (int i = 0; i < builder->pool.count; i++)
	{
		Ticket *ticket = &builder->tickets[i];
		int home = Min(ticket->home, MAX_REGIONS);

		if (builder->region_lists[i] != NULL)
			ticket->latency = spread_table(builder, ticket, builder->region_lists[i]);
		else if (home != NO_REGION)
		{
			if (region_rows[home] == NULL)
				region_rows[home] = region_row(builder, home);
			ticket->latency = region_rows[home];
			ticket->latency_rows = 1;
		}
		if (home == MAX_REGIONS)
			ticket->home = NO_REGION;
	}
	builder->pool.openings = builder->openings;
	builder->pool.label_count = builder->attributes != NULL ? label_count(builder->attributes) : 0;
	if (!builder->ignores_avoidances)
		avoidances_finish(builder->avoidances, builder->tickets);
	return &builder->pool;
}

text *
pool_region_name(const PoolBuilder *builder, int region)
{
	return region == NO_REGION ? NULL : interned_text(builder->regions, region);
}

Jsonb *
pool_match_attributes(PoolBuilder *builder, const Match *match)
{
	if (builder->attributes == NULL)
		return NULL;
	return write_choices(builder->attributes, builder->tickets[match->placements[0].ticket].kind,
						 match->choices);
}

text *
pool_role_name(const PoolBuilder *builder, const Placement *placement, int member)
{
	if (placement->roles == NULL || placement->roles[member] == NO_ROLE)
		return NULL;
	return builder->role_names[placement->roles[member]];
}
