/*
 * model_settings.c
 *		A rating model's parameters, to and from jsonb.
 */
#include "postgres.h"

#include "pg/rating/model_settings.h"

#define MODEL_GROUPS 3

static SettingGroup *
groups_with_model(Model *model, const SettingGroup *others)
{
	int count = 0;

	while (others != NULL && others[count].settings != NULL)
		count++;

	SettingGroup *groups = palloc0(sizeof(SettingGroup) * (MODEL_GROUPS + count + 1));

	groups[0] = (SettingGroup){model_choice_setting, model};
	groups[1] = (SettingGroup){common_model_settings, model};
	groups[2] = (SettingGroup){model_settings(model->kind), model};
	for (int i = 0; i < count; i++)
		groups[MODEL_GROUPS + i] = others[i];
	return groups;
}

void
model_read(Jsonb *document, Model *model, const SettingGroup *others)
{
	*model = (Model){0};
	settings_peek(document, model_choice_setting, model);
	settings_read(document, groups_with_model(model, others));
}

Jsonb *
model_write(const Model *model, const SettingGroup *others)
{
	Model copy = *model;

	return settings_write(groups_with_model(&copy, others));
}
