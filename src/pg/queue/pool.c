/*
 * pool.c
 *		Turns ticket rows into the pool that the matcher works on.
 *
 * Regions and attribute values become small numbers. How many regions there are is only known at
 * the end, so latency tables are kept as they came until then.
 */
#include "pg/queue/pool.h"

#include "lib/stringinfo.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "core/bounds.h"
#include "pg/argument.h"
#include "pg/json.h"
#include "pg/queue/request.h"
#include "pg/queue/tables.h"

#define ARENA_BLOCK 65536

/* The regions of a ticket's own table, by the pool's numbers. Most tickets share one list. */
typedef struct RegionList
{
	int count;
	int regions[FLEXIBLE_ARRAY_MEMBER];
} RegionList;

struct PoolBuilder
{
	const QueueSettings *settings;
	Pool pool;
	Ticket *tickets;
	const RegionList **region_lists; /* for each ticket; NULL if it has no table */
	int capacity;

	Interner *regions;
	Interner *list_numbers;
	List *lists;
	Interner *kinds;

	char *arena;
	size_t arena_left;
	MemoryContext scratch; /* reset after each ticket */
};

/* A chunk header for each ticket's one skill would be most of its size. */
static void *
arena_take(PoolBuilder *builder, size_t bytes)
{
	bytes = MAXALIGN(bytes);
	if (bytes > builder->arena_left)
	{
		builder->arena_left = Max(bytes, Min(ARENA_BLOCK, 16 * (size_t) builder->capacity));
		builder->arena = MemoryContextAlloc(GetMemoryChunkContext(builder), builder->arena_left);
	}
	builder->arena += bytes;
	builder->arena_left -= bytes;
	return builder->arena - bytes;
}

PoolBuilder *
pool_begin(const QueueSettings *settings, double beta)
{
	PoolBuilder *builder = palloc0(sizeof(PoolBuilder));
	const Interner *declared = settings->region_latency.regions;

	builder->settings = settings;
	builder->pool.beta = beta;
	builder->capacity = 32;
	builder->tickets = palloc(builder->capacity * sizeof(Ticket));
	builder->region_lists = palloc(builder->capacity * sizeof(RegionList *));
	builder->regions = interner_create();
	builder->list_numbers = interner_create();
	builder->kinds = interner_create();
	builder->scratch =
		AllocSetContextCreate(CurrentMemoryContext, "matchmake ticket", ALLOCSET_DEFAULT_SIZES);
	for (int i = 0; i < interned_count(declared); i++)
		intern_text(builder->regions, interned_text(declared, i));
	return builder;
}

static const RegionList *
region_list(PoolBuilder *builder, Datum array)
{
	int number = intern_text(builder->list_numbers, DatumGetTextPP(array));

	if (number == list_length(builder->lists))
	{
		int count;
		text **names = array_names(array, "regions", &count);
		RegionList *list = arena_take(builder, sizeof(RegionList) + count * sizeof(int));
		MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(builder));

		list->count = count;
		for (int i = 0; i < count; i++)
			list->regions[i] = intern_text(builder->regions, names[i]);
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
		ArrayType *given = DatumGetArrayTypeP(row_get(row, TICKET_LATENCY));
		int count = ARR_DIMS(given)[0];
		float *latency = arena_take(builder, count * sizeof(float));

		for (int i = 0; i < count; i++)
			latency[i] = (float) ((const double *) ARR_DATA_PTR(given))[i];
		list = region_list(builder, row_get(row, TICKET_REGIONS));
		ticket->latency = latency;
		ticket->latency_rows = count / list->count;
	}
	builder->region_lists[builder->pool.count] = list;
}

/* Spells a value so that equal values, such as 1 and 1.0, have equal bytes. */
static void
append_canonical(StringInfo bytes, const JsonbValue *value)
{
	if (value->type == jbvString)
	{
		appendStringInfoChar(bytes, '"');
		appendBinaryStringInfo(bytes, value->val.string.val, value->val.string.len);
	}
	else if (value->type == jbvNumeric)
		appendStringInfoString(bytes, numeric_normalize(value->val.numeric));
	else
		JsonbToCString(bytes, &JsonbValueToJsonb(unconstify(JsonbValue *, value))->root, 0);
}

static int
read_kind(PoolBuilder *builder, const Row *row)
{
	const SettingList *equal = &builder->settings->match.equal;
	Jsonb *attributes = row_is_null(row, TICKET_ATTRIBUTES)
							? NULL
							: DatumGetJsonbP(row_get(row, TICKET_ATTRIBUTES));
	StringInfoData bytes;

	initStringInfo(&bytes);
	for (int i = 0; i < equal->count; i++)
	{
		JsonbValue value;

		if (attributes != NULL &&
			json_member(&attributes->root, ((const char *const *) equal->items)[i], &value))
			append_canonical(&bytes, &value);
		appendStringInfoChar(&bytes, '\0');
	}
	return intern(builder->kinds, bytes.data, bytes.len);
}

void
pool_add(PoolBuilder *builder, const Row *row, double wait)
{
	if (builder->pool.count == builder->capacity)
	{
		builder->capacity *= 2;
		builder->tickets = repalloc_huge(builder->tickets, builder->capacity * sizeof(Ticket));
		builder->region_lists =
			repalloc_huge(builder->region_lists, builder->capacity * sizeof(RegionList *));
	}

	MemoryContext caller = MemoryContextSwitchTo(builder->scratch);
	Ticket *ticket = &builder->tickets[builder->pool.count];

	*ticket = (Ticket){.id = DatumGetInt64(row_get(row, TICKET_ID)),
					   .wait = wait,
					   .games = DatumGetInt32(row_get(row, TICKET_GAMES))};

	const double *skills = array_reals(row_get(row, TICKET_SKILL), "skill", &ticket->size);
	size_t bytes = ticket->size * sizeof(double);

	ticket->skills = memcpy(arena_take(builder, bytes), skills, bytes);
	read_latency(builder, ticket, row);
	if (builder->settings->match.equal.count > 0)
		ticket->kind = read_kind(builder, row);
	if (!row_is_null(row, TICKET_SETTINGS))
	{
		Weights *weights = arena_take(builder, sizeof(Weights));

		*weights =
			read_ticket_settings(builder->settings, DatumGetJsonbP(row_get(row, TICKET_SETTINGS)))
				.weights;
		ticket->weights = weights;
	}
	builder->pool.count++;
	MemoryContextSwitchTo(caller);
	MemoryContextReset(builder->scratch);
}

static float *
unreachable_rows(PoolBuilder *builder, int rows)
{
	int count = rows * builder->pool.region_count;
	float *latency = arena_take(builder, count * sizeof(float));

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

	if (region < declared->rows)
		for (int i = 0; i < declared->rows; i++)
			latency[i] = (float) declared->latency[region * declared->rows + i];
	else if (region < builder->pool.region_count)
		latency[region] = 0;
	return latency;
}

static const float *
spread_table(PoolBuilder *builder, const Ticket *ticket, const RegionList *list)
{
	int columns = builder->pool.region_count;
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
	return &builder->pool;
}

text *
pool_region_name(const PoolBuilder *builder, int region)
{
	return region == NO_REGION ? NULL : interned_text(builder->regions, region);
}
