/*
 * layout.c
 *		Which column of a user's history means what.
 *
 * Names are compared without regard to case, spaces, hyphens or underscores, so "Match ID" and
 * matchId are both match_id.
 */
#include "pg/ladder/import/layout.h"

#include "access/relation.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "core/rating/model.h"
#include "pg/argument.h"
#include "pg/json.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static const char *const field_names[FIELD_COUNT] = {
	"match_id", "played_at", "player", "team",		"rank",	 "mode",	   "home",	"participation",
	"seconds",	"quit",		 "party",  "character", "slice", "importance", "margin"};

typedef struct Table
{
	const char *name;
	int count;
	Column *columns;
	const char **tidy_names;
	const char **statistic_names; /* what each would be called as a statistic */
	bool *is_taken;				  /* by a field, or by a field's name */
	bool all_text;
} Table;

static char *
tidy_name(const char *name)
{
	if (strncmp(name, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
		name += strlen(BYTE_ORDER_MARK);

	Cell trimmed = cell_trim((Cell){name, (int) strlen(name)});
	char *tidy = pnstrdup(trimmed.data, trimmed.bytes);

	for (char *c = tidy; *c != '\0'; c++)
		*c = (char) pg_ascii_tolower(*c);
	return tidy;
}

/* Both names are tidy. */
static bool
same_name(const char *a, const char *b)
{
	for (;; a++, b++)
	{
		a += strspn(a, " -_");
		b += strspn(b, " -_");
		if (*a != *b || *a == '\0')
			return *a == *b;
	}
}

/* The field that a name stands for, or -1. */
static int
field_named(const char *name)
{
	const char *tidy = tidy_name(name);

	for (int field = 0; field < FIELD_COUNT; field++)
		if (same_name(tidy, field_names[field]))
			return field;
	return -1;
}

static Table
describe_table(Oid oid)
{
	Relation relation = try_relation_open(oid, AccessShareLock);

	if (relation == NULL)
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_TABLE),
						errmsg("relation with OID %u does not exist", oid)));

	TupleDesc attributes = RelationGetDescr(relation);
	const char *schema = get_namespace_name_or_temp(RelationGetNamespace(relation));
	Table table = {.name = quote_qualified_identifier(schema, RelationGetRelationName(relation)),
				   .columns = palloc0(attributes->natts * sizeof(Column)),
				   .tidy_names = palloc(attributes->natts * sizeof(char *)),
				   .statistic_names = palloc(attributes->natts * sizeof(char *)),
				   .is_taken = palloc(attributes->natts * sizeof(bool)),
				   .all_text = true};

	for (int i = 0; i < attributes->natts; i++)
	{
		Column *column = &table.columns[table.count];

		if (TupleDescAttr(attributes, i)->attisdropped)
			continue;
		column_init(column, TupleDescAttr(attributes, i));
		table.all_text &= column_is_text(column);
		table.tidy_names[table.count] = table.statistic_names[table.count] =
			tidy_name(column->name);
		table.is_taken[table.count++] = field_named(column->name) >= 0;
	}
	relation_close(relation, NoLock);
	return table;
}

/* The column of this name, or -1. The very same spelling settles a doubt. */
static int
find_column(const Table *table, const char *const *names, const char *name)
{
	const char *tidy = tidy_name(name);
	int found = -1, rival = -1;

	for (int i = 0; i < table->count; i++)
	{
		if (!same_name(names[i], tidy))
			continue;
		if (strcmp(table->columns[i].name, name) == 0)
			return i;
		rival = found;
		found = i;
	}
	if (rival >= 0)
		ereport(ERROR, (errcode(ERRCODE_AMBIGUOUS_COLUMN),
						errmsg("columns \"%s\" and \"%s\" of %s could both be \"%s\"",
							   table->columns[rival].name, table->columns[found].name, table->name,
							   name)));
	return found;
}

static int
required_column(const Table *table, const char *const *names, const char *name)
{
	int found = find_column(table, names, name);
	StringInfoData list;

	if (found >= 0)
		return found;
	initStringInfo(&list);
	for (int i = 0; i < table->count; i++)
		appendStringInfo(&list, "%s\"%s\"", i > 0 ? ", " : "", table->columns[i].name);
	ereport(ERROR,
			(errcode(ERRCODE_UNDEFINED_COLUMN),
			 errmsg("%s has no column \"%s\"", table->name, name),
			 errdetail("Its columns are %s.", list.data),
			 field_named(name) >= 0
				 ? errhint("Say which it is, as in columns => '{\"%s\": \"your_column\"}'.", name)
				 : 0));
}

static bool
may_be_statistic(const Table *table, int column)
{
	return !table->is_taken[column] && table->statistic_names[column][0] != '\0' &&
		   (table->all_text || column_is_number(&table->columns[column]));
}

/* A pair is our name and then the table's. One that only makes sense reversed is taken so. */
static bool
is_reversed(const Table *table, const char *key, const char *value)
{
	bool value_is_column = find_column(table, table->tidy_names, value) >= 0;

	if (find_column(table, table->tidy_names, key) < 0)
		return false;
	if (field_named(key) >= 0)
		return field_named(value) >= 0 && !value_is_column;
	return field_named(value) >= 0 || !value_is_column;
}

static void
rename_column(Table *table, Layout *layout, const JsonbValue *key, const JsonbValue *value)
{
	const char *first = text_to_cstring(json_as_name(key, "a key of columns"));
	const char *second = text_to_cstring(json_as_name(value, "a value of columns"));
	bool reversed = is_reversed(table, first, second);
	const char *ours = reversed ? second : first;
	const char *theirs = reversed ? first : second;
	int field = field_named(ours);
	int column = field >= 0 ? required_column(table, table->tidy_names, theirs)
							: find_column(table, table->tidy_names, theirs);

	if (field >= 0)
	{
		layout->fields[field] = &table->columns[column];
		table->is_taken[column] = true;
	}
	else if (column >= 0 && may_be_statistic(table, column))
		table->statistic_names[column] = tidy_name(ours);
	else
		json_unknown_key(key, "name in columns", field_names, FIELD_COUNT);
}

static void
choose_fields(Table *table, Layout *layout, Jsonb *renames)
{
	bool ignored[FIELD_COUNT] = {0};

	if (renames != NULL)
	{
		JsonbValue root = json_root(renames), key, value;
		JsonbIterator *members = JsonbIteratorInit(json_as_object(&root, "columns"));

		json_check_size(VARSIZE(renames), "columns");
		while (json_next(&members, &key, &value))
		{
			int field = field_named(pnstrdup(key.val.string.val, key.val.string.len));

			CHECK_FOR_INTERRUPTS();
			if (value.type == jbvNull && field >= REQUIRED_FIELDS)
				ignored[field] = true;
			else
				rename_column(table, layout, &key, &value);
		}
	}
	for (int field = 0; field < FIELD_COUNT; field++)
	{
		if (layout->fields[field] != NULL || ignored[field])
			continue;

		int column = field < REQUIRED_FIELDS
						 ? required_column(table, table->tidy_names, field_names[field])
						 : find_column(table, table->tidy_names, field_names[field]);

		if (column >= 0)
			layout->fields[field] = &table->columns[column];
	}
}

static void
add_statistic(Layout *layout, const Table *table, int column, bool on_trial)
{
	const char *name = table->statistic_names[column];

	if (field_named(name) >= 0)
		invalid_input("\"%s\" cannot be a statistic, as it has a meaning of its own", name);
	for (int i = 0; i < layout->statistic_count; i++)
		if (strcmp(layout->statistics[i].name, name) == 0)
			invalid_input("statistic \"%s\" of %s is given twice", name, table->name);
	layout->statistics[layout->statistic_count++] =
		(Statistic){name, &table->columns[column], on_trial};
}

static void
check_statistic_count(int count)
{
	if (count > MAX_STATISTICS)
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("a history can have at most %d statistics", MAX_STATISTICS),
						errhint("Choose them with the argument \"statistics\".")));
}

static void
choose_statistics(const Table *table, Layout *layout, text **names, int count)
{
	layout->statistics = palloc(table->count * sizeof(Statistic));
	layout->statistics_are_named = names != NULL;
	for (int i = 0; names != NULL && i < count; i++)
		add_statistic(layout, table,
					  required_column(table, table->statistic_names, text_to_cstring(names[i])),
					  false);
	for (int column = 0; names == NULL && column < table->count; column++)
		if (may_be_statistic(table, column))
			add_statistic(layout, table, column, table->all_text);
	if (names != NULL || !table->all_text)
		check_statistic_count(layout->statistic_count);
}

/* Reads no more than it must, so the caller needs no right to the other columns. */
static const char *
write_query(const Table *table, const Layout *layout)
{
	bool *is_read = palloc0(table->count * sizeof(bool));
	StringInfoData query;
	int position = 0;

	for (int field = 0; field < FIELD_COUNT; field++)
		if (layout->fields[field] != NULL)
			is_read[layout->fields[field] - table->columns] = true;
	for (int i = 0; i < layout->statistic_count; i++)
		is_read[layout->statistics[i].column - table->columns] = true;

	initStringInfo(&query);
	for (int i = 0; i < table->count; i++)
	{
		if (!is_read[i])
			continue;
		appendStringInfo(&query, "%s %s", position == 0 ? "SELECT" : ",",
						 quote_identifier(table->columns[i].name));
		table->columns[i].position = position++;
	}
	appendStringInfo(&query, " FROM %s", table->name);
	return query.data;
}

Layout *
layout_of(Oid oid, Jsonb *renames, text **statistics, int statistic_count)
{
	Table table = describe_table(oid);
	Layout *layout = palloc0(sizeof(Layout));

	layout->table = table.name;
	choose_fields(&table, layout, renames);
	choose_statistics(&table, layout, statistics, statistic_count);
	layout->query = write_query(&table, layout);
	return layout;
}

int
layout_settle_statistics(const Layout *layout, int *chosen)
{
	StringInfoData names;
	int count = 0;

	initStringInfo(&names);
	for (int i = 0; i < layout->statistic_count; i++)
	{
		const Statistic *statistic = &layout->statistics[i];

		if (statistic->has_number && statistic->intruder != NULL)
			ereport(NOTICE, (errmsg("column \"%s\" is left out, as \"%s\" in it is not a number",
									statistic->column->name, statistic->intruder)));
		if (statistic->on_trial && (!statistic->has_number || statistic->intruder != NULL))
			continue;
		check_statistic_count(count + 1);
		appendStringInfo(&names, "%s%s", count > 0 ? ", " : "", statistic->name);
		chosen[count++] = i;
	}
	if (count > 0 && !layout->statistics_are_named)
		ereport(NOTICE, (errmsg("columns taken as statistics: %s", names.data)));
	return count;
}
