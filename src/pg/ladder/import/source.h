/*
 * source.h
 *		A user's history, read into checked rows and sorted by time and match.
 */
#ifndef MATCHMAKE_SOURCE_H
#define MATCHMAKE_SOURCE_H

#include "pg/ladder/import/layout.h"

#include "pg/ladder/result.h"

/* An import can have two sorts at once. */
#define IMPORT_SORT_MEMORY (maintenance_work_mem / 2)

typedef enum Label
{
	LABEL_PLAYER,
	LABEL_TEAM,
	LABEL_PARTY,
	LABEL_CHARACTER,
	LABEL_MODE,
	LABEL_COUNT
} Label;

/* One row, packed for sorting as a bytea. A missing number is NAN. */
typedef struct SourceRow
{
	int32 vl_len_;
	uint16 labels[LABEL_COUNT]; /* the offset of each text in this struct; 0 if it is missing */
	bool home;
	bool quit;
	TimestampTz played_at; /* NEVER if missing */
	double team;		   /* the label as a number, if it is one */
	double rank;
	double slice;
	double participation;
	double seconds;
	double importance;
	double margin;
	float statistics[FLEXIBLE_ARRAY_MEMBER]; /* as in the layout; the texts follow */
} SourceRow;

static inline text *
source_label(const SourceRow *row, Label label)
{
	return row->labels[label] != 0 ? (text *) ((char *) row + row->labels[label]) : NULL;
}

typedef struct Source Source;

/* Reads the whole table, with the caller's rights. */
extern Source *source_open(Layout *layout);
extern void source_close(Source *source);

/* Only for messages of progress: it could be short by a match. */
extern int64 source_match_count(const Source *source);

/* False if a match's rows differ in time, as snapshots may. Matches are then out of order. */
extern bool source_is_in_order(const Source *source);

/*
 * The rows of the next match, in the current memory context, or NIL at the end. Within one time,
 * ids that are whole numbers come first and in numeric order, whatever their type. Others follow
 * in byte order.
 */
extern List *source_next_match(Source *source, text **external_id);

/* The statistics that a history's matches get. */
typedef struct StatisticChoice
{
	int count;
	int columns[MAX_STATISTICS]; /* positions in SourceRow.statistics */
	const char *names[MAX_STATISTICS];
} StatisticChoice;

/* Puts a match together from its rows, and refuses one with a hole in it. */
extern LadderResult *assemble_match(text *external_id, List *rows,
									const StatisticChoice *statistics);

#endif
