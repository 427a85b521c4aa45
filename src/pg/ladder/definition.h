/*
 * definition.h
 *		A ladder's settings, for the code that rates, ranks and fits.
 */
#ifndef MATCHMAKE_DEFINITION_H
#define MATCHMAKE_DEFINITION_H

#include "pg/ladder/ladder.h"

#include "nodes/pg_list.h"

#include "core/rating/model.h"

typedef struct Tier
{
	const char *name;
	double from;
} Tier;

struct Ladder
{
	int32 id;
	char name[MAX_NAME_BYTES + 1];
	Jsonb *settings; /* as given, without defaults */

	int32 novice_model; /* the active version, or 0 */

	Model model;
	bool leaderboard;
	SettingList tiers; /* of Tier, from the lowest */
	int division_size;
	int progress_per_match;
	int progress_per_win;
	SettingList fixed_parameters; /* of const char * */
	int scheduled_fit;
	Jsonb *scheduled_novice_training; /* may be NULL */
};

/* The ladder that an argument names. */
extern const Ladder *ladder_arg(FunctionCallInfo fcinfo, int position);

extern List *ladder_ids(void);

/* Applies a merge patch to the settings. No rating changes unless the model does. */
extern const Ladder *ladder_alter(const Ladder *ladder, Jsonb *patch);

/* These two only write the ladder's row. The caller holds its exclusive lock. */
extern const Ladder *ladder_set_settings(const Ladder *ladder, Jsonb *settings);
extern const Ladder *ladder_set_novice_model(const Ladder *ladder, int32 version);

/* The position in tiers of the one that holds a rating, or -1 if there are none. */
extern int ladder_tier(const Ladder *ladder, double rating);

/* NULL if there are no tiers. */
extern text *ladder_tier_name(const Ladder *ladder, double rating);

/* Deletes the ladder's rows from a table, by an index that starts with ladder_id. */
extern void ladder_delete_rows(const Ladder *ladder, const char *table, const char *index);

extern const Setting ladder_settings[];

#endif
