/*
 * settings.c
 *		Reads jsonb settings into the structs that core/setting.h describes.
 */
#include "pg/settings.h"

#include "lib/stringinfo.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "core/bounds.h"
#include "pg/argument.h"
#include "pg/json.h"

static void read_object(JsonbContainer *object, const SettingGroup *groups, const char *path,
						bool fresh);

static int
read_choice(const JsonbValue *value, const Setting *setting, const char *what)
{
	StringInfoData choices;

	initStringInfo(&choices);
	for (int i = 0; setting->choices[i] != NULL; i++)
	{
		if (json_string_is(value, setting->choices[i]))
			return i;
		appendStringInfo(&choices, "%s\"%s\"", i == 0 ? "one of " : ", ", setting->choices[i]);
	}
	json_wrong_type(value, what, choices.data);
	return -1;
}

static CurvePoint
read_point(const JsonbValue *value, const Setting *setting, const char *what)
{
	if (!json_is_array(value) || JsonContainerSize(value->val.binary.data) != 2)
		json_wrong_type(value, psprintf("each point of %s", what), "a pair such as [30, 100]");

	JsonbValue *x = getIthJsonbValueFromContainer(value->val.binary.data, 0);
	JsonbValue *y = getIthJsonbValueFromContainer(value->val.binary.data, 1);
	const char *x_what = psprintf("the first number of each point of %s", what);

	return (CurvePoint){json_as_real(x, x_what, setting->signed_axis ? -MAX_SKILL : 0, MAX_SECONDS),
						y->type == jbvNull ? INFINITY
										   : json_as_real(y, what, setting->min, setting->max)};
}

static Curve
read_curve(const JsonbValue *value, const Setting *setting, const char *what)
{
	if (value->type == jbvNumeric)
	{
		CurvePoint *point = palloc(sizeof(CurvePoint));

		*point = (CurvePoint){0, json_as_real(value, what, setting->min, setting->max)};
		return (Curve){1, point};
	}
	if (!json_is_array(value) || JsonContainerSize(value->val.binary.data) == 0)
		json_wrong_type(value, what, "a number, or points such as [[0, 100], [60, 400]]");

	int count = JsonContainerSize(value->val.binary.data);

	if (count > MAX_CURVE_POINTS)
		past_limit("%s has %d points, but the limit is %d", what, count, MAX_CURVE_POINTS);

	CurvePoint *points = palloc(count * sizeof(CurvePoint));

	for (int i = 0; i < count; i++)
	{
		points[i] =
			read_point(getIthJsonbValueFromContainer(value->val.binary.data, i), setting, what);
		if (i > 0 && points[i].x < points[i - 1].x)
			invalid_input("the points of %s must be in order, but %g comes after %g", what,
						  points[i].x, points[i - 1].x);
	}
	return (Curve){count, points};
}

static SettingList
read_list(const JsonbValue *value, const Setting *setting, const char *path, const char *what)
{
	int count;
	JsonbContainer *array = json_as_list(value, what, MAX_LIST_ITEMS, &count);
	char *items = palloc0(count * setting_item_size(setting));
	const char *item_what = psprintf("each item of %s", what);

	for (int i = 0; i < count; i++)
	{
		JsonbValue *element = getIthJsonbValueFromContainer(array, i);
		void *item = items + i * setting_item_size(setting);

		if (setting->type == SETTING_REALS)
			*(double *) item = json_as_real(element, item_what, setting->min, setting->max);
		else if (setting->type == SETTING_TEXTS)
			*(char **) item = text_to_cstring(json_as_name(element, item_what));
		else
		{
			setting_defaults(setting->members, item);
			read_object(json_as_object(element, item_what),
						(SettingGroup[]){{setting->members, item}, {0}},
						psprintf("%s[%d].", path, i), true);
		}
	}
	return (SettingList){count, items};
}

static void
read_value(JsonbValue *value, const Setting *setting, void *target, const char *parent, bool fresh)
{
	void *field = (char *) target + setting->offset;
	const char *path = psprintf("%s%s", parent, setting->name);
	const char *what = psprintf("setting \"%s\"", path);

	switch (setting->type)
	{
		case SETTING_BOOL:
			*(bool *) field = json_as_bool(value, what);
			break;
		case SETTING_INT:
			*(int *) field = (int) json_as_integer(value, what, setting->min, setting->max);
			break;
		case SETTING_REAL:
			*(double *) field = json_as_real(value, what, setting->min, setting->max);
			break;
		case SETTING_CHOICE:
			*(int *) field = read_choice(value, setting, what);
			break;
		case SETTING_TEXT:
			*(char **) field = text_to_cstring(json_as_name(value, what));
			break;
		case SETTING_CURVE:
			*(Curve *) field = read_curve(value, setting, what);
			break;
		case SETTING_REALS:
		case SETTING_TEXTS:
		case SETTING_LIST:
			*(SettingList *) field = read_list(value, setting, path, what);
			break;
		case SETTING_OBJECT:
			read_object(json_as_object(value, what),
						(SettingGroup[]){{setting->members, field}, {0}}, psprintf("%s.", path),
						fresh);
			break;
		case SETTING_JSON:
			*(Jsonb **) field = JsonbValueToJsonb(value);
			break;
	}
}

/* A fresh target has nothing but defaults yet, so its required settings must be given. */
static void
read_group(JsonbContainer *object, SettingGroup group, const char *path, bool fresh)
{
	for (const Setting *setting = group.settings; setting->name != NULL; setting++)
	{
		JsonbValue value;

		if (json_member(object, setting->name, &value))
			read_value(&value, setting, group.target, path, fresh);
		else if (setting->required && fresh)
			invalid_input("setting \"%s%s\" is required", path, setting->name);
	}
}

static void
refuse_key(const JsonbValue *key, const char *path, const char **names, int count)
{
	JsonbValue full_key =
		json_string(psprintf("%s%.*s", path, key->val.string.len, key->val.string.val));

	for (int i = 0; i < count; i++)
		names[i] = psprintf("%s%s", path, names[i]);
	json_unknown_key(&full_key, "setting", names, count);
}

static void
check_keys(JsonbContainer *object, const SettingGroup *groups, const char *path)
{
	int count = 0;

	for (const SettingGroup *group = groups; group->settings != NULL; group++)
		for (const Setting *setting = group->settings; setting->name != NULL; setting++)
			count++;

	const char **names = palloc(count * sizeof(char *));

	count = 0;
	for (const SettingGroup *group = groups; group->settings != NULL; group++)
		for (const Setting *setting = group->settings; setting->name != NULL; setting++)
			names[count++] = setting->name;

	JsonbIterator *members = JsonbIteratorInit(object);
	JsonbValue key;
	JsonbValue value;

	while (json_next(&members, &key, &value))
	{
		int i = 0;

		while (i < count && !json_string_is(&key, names[i]))
			i++;
		if (i == count)
			refuse_key(&key, path, names, count);
	}
}

static void
read_object(JsonbContainer *object, const SettingGroup *groups, const char *path, bool fresh)
{
	check_keys(object, groups, path);
	for (const SettingGroup *group = groups; group->settings != NULL; group++)
		read_group(object, *group, path, fresh);
}

static JsonbContainer *
checked_document(Jsonb *document)
{
	JsonbValue root = json_root(document);

	json_check_size(VARSIZE(document), "settings");
	return json_as_object(&root, "settings");
}

void
settings_read(Jsonb *document, const SettingGroup *groups)
{
	for (const SettingGroup *group = groups; group->settings != NULL; group++)
		setting_defaults(group->settings, group->target);
	read_object(checked_document(document), groups, "", true);
}

void
settings_overlay(Jsonb *document, const SettingGroup *groups)
{
	read_object(checked_document(document), groups, "", false);
}

void
settings_peek(Jsonb *document, const Setting *settings, void *target)
{
	setting_defaults(settings, target);
	read_group(checked_document(document), (SettingGroup){settings, target}, "", true);
}

/*
 * Caching
 */

typedef struct CacheEntry
{
	int32 id;
	MemoryContext context;
	Jsonb *document;
	void *parsed;
} CacheEntry;

/* Comparing the documents needs no invalidation, and is right after a rollback too. */
void *
settings_cached(HTAB **cache, int32 id, Jsonb *document, void *(*parse)(Jsonb *) )
{
	if (*cache == NULL)
		*cache = hash_create("matchmake settings", 16,
							 &(HASHCTL){.keysize = sizeof(int32), .entrysize = sizeof(CacheEntry)},
							 HASH_ELEM | HASH_BLOBS);

	CacheEntry *entry = hash_search(*cache, &id, HASH_FIND, NULL);

	if (entry != NULL && VARSIZE(entry->document) == VARSIZE(document) &&
		memcmp(entry->document, document, VARSIZE(document)) == 0)
		return entry->parsed;

	/* The new context is the caller's until the parse has succeeded. */
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "matchmake settings", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Jsonb *copy = DatumGetJsonbPCopy(JsonbPGetDatum(document));
	void *parsed = parse(copy);
	bool found;

	MemoryContextSwitchTo(caller);
	entry = hash_search(*cache, &id, HASH_ENTER, &found);
	if (found)
		MemoryContextSetParent(entry->context, TopTransactionContext);
	MemoryContextSetParent(context, TopMemoryContext);
	*entry = (CacheEntry){id, context, copy, parsed};
	return parsed;
}
