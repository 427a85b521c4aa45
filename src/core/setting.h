/*
 * setting.h
 *		How a setting is described.
 *
 * A module lists its settings in an array that ends with a NULL name. Defaults, parsing, range
 * checks, error hints and the reference page all follow from that one array.
 */
#ifndef MATCHMAKE_SETTING_H
#define MATCHMAKE_SETTING_H

#include "core/curve.h"

/* Each comment names the C type of the field that receives the value. */
typedef enum SettingType
{
	SETTING_BOOL,	/* bool */
	SETTING_INT,	/* int */
	SETTING_REAL,	/* double */
	SETTING_CHOICE, /* int, the position in choices */
	SETTING_TEXT,	/* const char *, NULL when left out */
	SETTING_CURVE,	/* Curve, from a number or [[x, y], ...]; a null y is infinite */
	SETTING_REALS,	/* SettingList of double */
	SETTING_TEXTS,	/* SettingList of const char * */
	SETTING_OBJECT, /* the struct that members describes */
	SETTING_LIST,	/* SettingList of such structs, from an array of objects */
	SETTING_JSON	/* const void *, the value unparsed, for its owner in src/pg to read */
} SettingType;

typedef struct SettingList
{
	int count;
	const void *items;
} SettingList;

typedef struct Setting
{
	const char *name;
	SettingType type;
	size_t offset;	  /* of the field in the module's struct */
	const char *help; /* one sentence, for the reference page */

	/* Numbers, the values of a curve and the items of a list lie in this range, ends included. */
	double min;
	double max;

	/* The default of a bool, int, real or choice. NAN leaves a real without one. */
	double fallback;
	bool required;
	bool signed_axis; /* a curve over ratings, where one over seconds starts at 0 */

	const char *const *choices; /* ends with NULL */
	const struct Setting *members;
	Curve fallback_curve; /* the default of a curve */
	size_t item_size;	  /* of a struct in a SETTING_LIST */
} Setting;

/* Writes the default of each setting into its field. */
extern void setting_defaults(const Setting *settings, void *target);

/* Of one item in a SETTING_REALS, SETTING_TEXTS or SETTING_LIST. */
static inline size_t
setting_item_size(const Setting *setting)
{
	return setting->type == SETTING_REALS	? sizeof(double)
		   : setting->type == SETTING_TEXTS ? sizeof(char *)
											: setting->item_size;
}

#endif
