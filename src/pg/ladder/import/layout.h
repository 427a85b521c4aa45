/*
 * layout.h
 *		Which column of a user's history means what.
 */
#ifndef MATCHMAKE_LAYOUT_H
#define MATCHMAKE_LAYOUT_H

#include "pg/ladder/import/cell.h"

#include "utils/jsonb.h"

typedef enum Field
{
	FIELD_MATCH_ID,
	FIELD_PLAYED_AT,
	FIELD_PLAYER,
	FIELD_TEAM,
	FIELD_RANK,
	REQUIRED_FIELDS,
	FIELD_MODE = REQUIRED_FIELDS,
	FIELD_HOME,
	FIELD_PARTICIPATION,
	FIELD_SECONDS,
	FIELD_QUIT,
	FIELD_PARTY,
	FIELD_CHARACTER,
	FIELD_SLICE,
	FIELD_IMPORTANCE,
	FIELD_MARGIN,
	FIELD_COUNT
} Field;

typedef struct Statistic
{
	const char *name;
	Column *column;

	/* In a table of nothing but text, only its values tell whether a column is a statistic. */
	bool on_trial;
	bool has_number;
	const char *intruder; /* the first value that is not a number */
} Statistic;

typedef struct Layout
{
	const char *table;			 /* for messages */
	const char *query;			 /* reads the columns below */
	Column *fields[FIELD_COUNT]; /* NULL for an optional one that the table lacks */
	int statistic_count;
	Statistic *statistics;
	bool statistics_are_named;
} Layout;

/* renames may be NULL, and so may statistics, for every numeric column that is not a field. */
extern Layout *layout_of(Oid oid, Jsonb *renames, text **statistics, int statistic_count);

/*
 * Once the table has been read: tells the user which columns are statistics, and returns how many.
 * chosen has room for MAX_STATISTICS, and gets their positions in the layout's list.
 */
extern int layout_settle_statistics(const Layout *layout, int *chosen);

#endif
