/*
 * settings_write.c
 *		Writes the structs that core/setting.h describes as jsonb settings.
 */
#include "pg/settings.h"

#include "pg/json.h"

static void write_object(JsonbParseState **state, const Setting *settings, const void *target);

static void
write_curve(JsonbParseState **state, const Curve *curve)
{
	if (curve->count == 1 && isfinite(curve->points[0].y))
	{
		JsonbValue number = json_real(curve->points[0].y);

		pushJsonbValue(state, WJB_VALUE, &number);
		return;
	}
	pushJsonbValue(state, WJB_BEGIN_ARRAY, NULL);
	for (int i = 0; i < curve->count; i++)
	{
		pushJsonbValue(state, WJB_BEGIN_ARRAY, NULL);
		json_push_element(state, json_real(curve->points[i].x));
		json_push_element(state, json_real(curve->points[i].y));
		pushJsonbValue(state, WJB_END_ARRAY, NULL);
	}
	pushJsonbValue(state, WJB_END_ARRAY, NULL);
}

static void
write_list(JsonbParseState **state, const Setting *setting, const SettingList *list)
{
	pushJsonbValue(state, WJB_BEGIN_ARRAY, NULL);
	for (int i = 0; i < list->count; i++)
	{
		const void *item = (const char *) list->items + i * setting_item_size(setting);

		if (setting->type == SETTING_REALS)
			json_push_element(state, json_real(*(const double *) item));
		else if (setting->type == SETTING_TEXTS)
			json_push_element(state, json_string(*(const char *const *) item));
		else
			write_object(state, setting->members, item);
	}
	pushJsonbValue(state, WJB_END_ARRAY, NULL);
}

static bool has_any_value(const Setting *settings, const void *target);

static bool
has_value(const Setting *setting, const void *target)
{
	const void *field = (const char *) target + setting->offset;

	switch (setting->type)
	{
		case SETTING_REAL:
			return isfinite(*(const double *) field);
		case SETTING_INT:
			/* A default outside the range stands for a value left out. */
			return *(const int *) field >= setting->min && *(const int *) field <= setting->max;
		case SETTING_TEXT:
		case SETTING_JSON:
			return *(const void *const *) field != NULL;
		case SETTING_CURVE:
			return ((const Curve *) field)->count > 0;
		case SETTING_REALS:
		case SETTING_TEXTS:
		case SETTING_LIST:
			return ((const SettingList *) field)->count > 0;
		case SETTING_OBJECT:
			return has_any_value(setting->members, field);
		default:
			return true;
	}
}

/* An object that lacks a required member was itself left out. */
static bool
has_any_value(const Setting *settings, const void *target)
{
	bool any = false;

	for (const Setting *setting = settings; setting->name != NULL; setting++)
	{
		if (has_value(setting, target))
			any = true;
		else if (setting->required)
			return false;
	}
	return any;
}

static void
write_member(JsonbParseState **state, const Setting *setting, const void *target)
{
	const void *field = (const char *) target + setting->offset;
	JsonbValue value;

	json_push_key(state, setting->name);
	switch (setting->type)
	{
		case SETTING_BOOL:
			value = (JsonbValue){.type = jbvBool, .val.boolean = *(const bool *) field};
			break;
		case SETTING_INT:
			value = json_integer(*(const int *) field);
			break;
		case SETTING_REAL:
			value = json_real(*(const double *) field);
			break;
		case SETTING_CHOICE:
			value = json_string(setting->choices[*(const int *) field]);
			break;
		case SETTING_TEXT:
			value = json_string(*(const char *const *) field);
			break;
		case SETTING_JSON:
			value = json_root(*(Jsonb *const *) field);
			break;
		case SETTING_CURVE:
			write_curve(state, field);
			return;
		case SETTING_REALS:
		case SETTING_TEXTS:
		case SETTING_LIST:
			write_list(state, setting, field);
			return;
		case SETTING_OBJECT:
			write_object(state, setting->members, field);
			return;
	}
	pushJsonbValue(state, WJB_VALUE, &value);
}

static JsonbValue *
write_groups(JsonbParseState **state, const SettingGroup *groups)
{
	pushJsonbValue(state, WJB_BEGIN_OBJECT, NULL);
	for (const SettingGroup *group = groups; group->settings != NULL; group++)
		for (const Setting *setting = group->settings; setting->name != NULL; setting++)
			if (has_value(setting, group->target))
				write_member(state, setting, group->target);
	return pushJsonbValue(state, WJB_END_OBJECT, NULL);
}

static void
write_object(JsonbParseState **state, const Setting *settings, const void *target)
{
	write_groups(state, (SettingGroup[]){{settings, unconstify(void *, target)}, {0}});
}

Jsonb *
settings_write(const SettingGroup *groups)
{
	JsonbParseState *state = NULL;

	return JsonbValueToJsonb(write_groups(&state, groups));
}
