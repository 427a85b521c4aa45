/*
 * model_settings.h
 *		A rating model's parameters, to and from jsonb.
 */
#ifndef MATCHMAKE_MODEL_SETTINGS_H
#define MATCHMAKE_MODEL_SETTINGS_H

#include "pg/settings.h"

#include "core/rating/model.h"

/*
 * Reads the model that a document chooses, and that model's parameters. others, unless NULL, are
 * further groups that share the document, as a ladder's own settings do.
 */
extern void model_read(Jsonb *document, Model *model, const SettingGroup *others);

/* The settings in force, defaults included. */
extern Jsonb *model_write(const Model *model, const SettingGroup *others);

#endif
