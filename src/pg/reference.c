/*
 * reference.c
 *		Lists every setting from its description, for the view "settings" and the manual.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"

#include "core/rating/model.h"
#include "core/simulate/traffic.h"
#include "pg/argument.h"
#include "pg/ladder/definition.h"
#include "pg/novice/training_settings.h"
#include "pg/queue/request.h"

static const char *const type_names[] = {
	[SETTING_BOOL] = "boolean",	 [SETTING_INT] = "integer", [SETTING_REAL] = "number",
	[SETTING_CHOICE] = "choice", [SETTING_TEXT] = "text",	[SETTING_CURVE] = "number or points",
	[SETTING_REALS] = "numbers", [SETTING_TEXTS] = "texts", [SETTING_OBJECT] = "object",
	[SETTING_LIST] = "objects",	 [SETTING_JSON] = "json"};

static const char *
allowed_values(const Setting *setting)
{
	StringInfoData choices;

	switch (setting->type)
	{
		case SETTING_INT:
		case SETTING_REAL:
		case SETTING_CURVE:
		case SETTING_REALS:
			return psprintf("%.10g to %.10g", setting->min, setting->max);
		case SETTING_CHOICE:
			initStringInfo(&choices);
			for (int i = 0; setting->choices[i] != NULL; i++)
				appendStringInfo(&choices, "%s%s", i > 0 ? ", " : "", setting->choices[i]);
			return choices.data;
		default:
			return NULL;
	}
}

static const char *
default_value(const Setting *setting)
{
	if (setting->required)
		return "required";

	switch (setting->type)
	{
		case SETTING_BOOL:
			return setting->fallback != 0 ? "true" : "false";
		case SETTING_INT:
		case SETTING_REAL:
			return isfinite(setting->fallback) && setting->fallback >= setting->min &&
						   setting->fallback <= setting->max
					   ? psprintf(setting->fallback < 1e6 ? "%g" : "%.0f", setting->fallback)
					   : NULL;
		case SETTING_CHOICE:
			return setting->choices[(int) setting->fallback];
		case SETTING_CURVE:
			return setting->fallback_curve.count == 1
					   ? psprintf("%g", setting->fallback_curve.points[0].y)
					   : NULL;
		default:
			return NULL;
	}
}

static void
list_settings(FunctionCallInfo fcinfo, const char *scope, const char *path, const Setting *settings)
{
	/* What a ticket leaves out is its queue's. */
	bool inherits = strcmp(scope, "ticket") == 0;

	for (const Setting *setting = settings; setting->name != NULL; setting++)
	{
		const char *name = psprintf("%s%s", path, setting->name);
		const char *columns[] = {scope,
								 name,
								 type_names[setting->type],
								 allowed_values(setting),
								 inherits ? NULL : default_value(setting),
								 setting->help};
		Datum values[lengthof(columns)];
		bool nulls[lengthof(columns)];

		for (size_t i = 0; i < lengthof(columns); i++)
		{
			nulls[i] = columns[i] == NULL;
			values[i] = nulls[i] ? 0 : CStringGetTextDatum(columns[i]);
		}
		return_row(fcinfo, values, nulls);
		if (setting->members != NULL)
			list_settings(fcinfo, scope,
						  psprintf("%s%s.", name, setting->type == SETTING_LIST ? "[]" : ""),
						  setting->members);
	}
}

PG_FUNCTION_INFO_V1(matchmake_setting_reference);
Datum
matchmake_setting_reference(PG_FUNCTION_ARGS)
{
	InitMaterializedSRF(fcinfo, 0);
	list_settings(fcinfo, "queue", "", queue_settings);
	list_settings(fcinfo, "queue", "", match_settings);
	list_settings(fcinfo, "ticket", "", ticket_settings);
	list_settings(fcinfo, "ticket", "", limit_settings);
	list_settings(fcinfo, "ladder", "", model_choice_setting);
	list_settings(fcinfo, "ladder", "", common_model_settings);
	list_settings(fcinfo, "ladder", "", ladder_settings);
	for (int kind = 0; kind < MODEL_COUNT; kind++)
		list_settings(fcinfo, model_names[kind], "", model_settings(kind));
	list_settings(fcinfo, "traffic", "", traffic_settings);
	list_settings(fcinfo, "training", "", training_settings);
	return (Datum) 0;
}
