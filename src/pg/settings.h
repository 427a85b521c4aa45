/*
 * settings.h
 *		Reads jsonb settings into the structs that core/setting.h describes, and writes them back.
 */
#ifndef MATCHMAKE_SETTINGS_H
#define MATCHMAKE_SETTINGS_H

#include "postgres.h"

#include "utils/hsearch.h"
#include "utils/jsonb.h"

#include "core/setting.h"

/* Several modules can share one document. An array of these ends with NULL settings. */
typedef struct SettingGroup
{
	const Setting *settings;
	void *target;
} SettingGroup;

/*
 * Fills each target with its defaults, then with the document's values; a null is a value left
 * out. Raises an error that names a bad value, or an unknown key and the nearest valid one.
 */
extern void settings_read(Jsonb *document, const SettingGroup *groups);

/* As settings_read, but what the document leaves out keeps the value that the target has. */
extern void settings_overlay(Jsonb *document, const SettingGroup *groups);

/* Reads only these keys and passes over others, for a key that decides which groups apply. */
extern void settings_peek(Jsonb *document, const Setting *settings, void *target);

/* The targets' values as a document, defaults included. */
extern Jsonb *settings_write(const SettingGroup *groups);

/*
 * What parse() made of this object's document, kept until the document changes. The result lives
 * at least to the end of the transaction. The caller owns a static *cache that starts as NULL.
 */
extern void *settings_cached(HTAB **cache, int32 id, Jsonb *document, void *(*parse)(Jsonb *) );

#endif
