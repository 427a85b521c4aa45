/*
 * latency.c
 *		Latency tables, as tickets and the setting "regions" give them.
 */
#include "pg/queue/latency.h"

#include <math.h>

#include "utils/builtins.h"

#include "core/bounds.h"
#include "pg/argument.h"
#include "pg/json.h"

static void
add_regions(LatencyTable *table, JsonbContainer *object, const char *what)
{
	JsonbIterator *members = JsonbIteratorInit(object);
	JsonbValue region;
	JsonbValue value;

	while (json_next(&members, &region, &value))
	{
		check_name(region.val.string.val, region.val.string.len, "region");
		if (intern(table->regions, region.val.string.val, region.val.string.len) == MAX_REGIONS)
			past_limit("%s names more than %d regions", what, MAX_REGIONS);
	}
}

/* Lays out one row for each object; a NULL object reaches nothing. */
static void
fill_rows(LatencyTable *table, JsonbContainer **objects, int rows)
{
	int columns = interned_count(table->regions);

	table->rows = rows;
	table->latency = palloc(sizeof(double) * rows * columns);
	for (int i = 0; i < rows * columns; i++)
		table->latency[i] = INFINITY;

	for (int row = 0; row < rows; row++)
	{
		JsonbIterator *members = objects[row] != NULL ? JsonbIteratorInit(objects[row]) : NULL;
		JsonbValue region;
		JsonbValue value;

		while (json_next(&members, &region, &value))
		{
			int column = intern(table->regions, region.val.string.val, region.val.string.len);
			double latency = value.type == jbvNumeric ? json_number(&value) : NAN;

			if (latency >= 0 && latency <= MAX_LATENCY)
				table->latency[row * columns + column] = latency;
			else if (value.type != jbvNull)
				json_as_real(&value, psprintf("latency to %s", json_excerpt(&region)), 0,
							 MAX_LATENCY);
		}
	}
}

static int
nearest_column(const LatencyTable *table, double *least)
{
	int columns = interned_count(table->regions);
	int nearest = -1;

	*least = INFINITY;
	for (int column = 0; column < columns; column++)
	{
		double worst = 0;

		for (int row = 0; row < table->rows; row++)
			worst = Max(worst, table->latency[row * columns + column]);
		if (worst < *least)
		{
			*least = worst;
			nearest = column;
		}
	}
	return nearest;
}

text *
nearest_region(const LatencyTable *table, double *latency)
{
	return interned_text(table->regions, nearest_column(table, latency));
}

static bool
is_keyed_by_player(JsonbContainer *object)
{
	JsonbIterator *members = JsonbIteratorInit(object);
	JsonbValue value;

	return json_next(&members, NULL, &value) && json_is_object(&value);
}

LatencyTable
read_ticket_latency(const JsonbValue *given, int size, text *const *players)
{
	JsonbContainer *object = json_as_object(given, "latency");
	JsonbContainer **objects = &object;
	LatencyTable table = {interner_create()};
	int rows = 1;
	double least;

	if (is_keyed_by_player(object))
	{
		rows = size;
		objects = json_by_player(object, size, players, "latency");
		for (int i = 0; i < size; i++)
			if (objects[i] == NULL)
				invalid_input("latency is keyed by player, but leaves out \"%s\"",
							  text_to_cstring(players[i]));
	}
	for (int i = 0; i < rows; i++)
		add_regions(&table, objects[i], "latency");
	fill_rows(&table, objects, rows);
	if (nearest_column(&table, &least) < 0)
		invalid_input("latency %s has no region in reach of the whole party", json_excerpt(given));
	return table;
}

LatencyTable
read_region_latency(Jsonb *given)
{
	LatencyTable table = {interner_create()};

	if (given == NULL)
		return table;

	const char *what = "setting \"regions\"";
	JsonbValue root = json_root(given);
	JsonbIterator *members = JsonbIteratorInit(json_as_object(&root, what));
	JsonbContainer *objects[MAX_REGIONS] = {0};
	JsonbValue value;
	int sources = 0;

	add_regions(&table, root.val.binary.data, what);
	while (json_next(&members, NULL, &value))
	{
		objects[sources] = json_as_object(&value, "each row of setting \"regions\"");
		add_regions(&table, objects[sources++], what);
	}

	int count = interned_count(table.regions);

	fill_rows(&table, objects, count);

	/* Published tables leave the diagonal blank. A region that others reach can reach itself. */
	for (int region = 0; region < count; region++)
	{
		double *own = &table.latency[region * count + region];
		bool reached = false;
		bool reaches = false;

		for (int other = 0; other < count; other++)
		{
			reached |= isfinite(table.latency[other * count + region]);
			reaches |= isfinite(table.latency[region * count + other]);
		}
		if (isinf(*own) && (reached || !reaches))
			*own = 0;
	}
	return table;
}
