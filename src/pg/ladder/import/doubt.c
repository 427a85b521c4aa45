/*
 * doubt.c
 *		Values in a history that are legal, but more likely a slip in the file.
 *
 * Players and teams are any text, and times may be any number, so none of these can be refused.
 * Taken in silence they would split one player in two, invent a team, or squeeze years into a day.
 */
#include "pg/ladder/import/doubt.h"

#include <math.h>

#include "utils/builtins.h"
#include "utils/memutils.h"

#define UNIX_EPOCH ((UNIX_EPOCH_JDATE - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY)

struct Doubts
{
	const Layout *layout;
	int64 rows;
	int64 rows_in_1970;
	int64 numbered_teams;	   /* rows whose team is a number */
	const char *named_team;	   /* the first that is not */
	const char *padded_player; /* the first with a blank at either end */
};

Doubts *
doubts_create(const Layout *layout)
{
	Doubts *doubts = palloc0(sizeof(Doubts));

	doubts->layout = layout;
	return doubts;
}

static const char *
keep(Doubts *doubts, const text *label)
{
	return MemoryContextStrdup(GetMemoryChunkContext(doubts), text_to_cstring(label));
}

static bool
is_padded(const text *label)
{
	Cell cell = {VARDATA_ANY(label), VARSIZE_ANY_EXHDR(label)};

	return cell_trim(cell).bytes != cell.bytes;
}

void
doubts_watch(Doubts *doubts, const SourceRow *row)
{
	const text *player = source_label(row, LABEL_PLAYER);
	const text *team = source_label(row, LABEL_TEAM);

	doubts->rows++;
	if (row->played_at >= UNIX_EPOCH && row->played_at < UNIX_EPOCH + 365 * USECS_PER_DAY)
		doubts->rows_in_1970++;
	if (!isnan(row->team))
		doubts->numbered_teams++;
	else if (doubts->named_team == NULL && team != NULL)
		doubts->named_team = keep(doubts, team);
	if (doubts->padded_player == NULL && player != NULL && is_padded(player))
		doubts->padded_player = keep(doubts, player);
}

void
doubts_report(const Doubts *doubts)
{
	Column *const *fields = doubts->layout->fields;

	if (doubts->rows > 0 && doubts->rows_in_1970 == doubts->rows)
		ereport(WARNING,
				(errmsg("every time in column \"%s\" is in 1970", fields[FIELD_PLAYED_AT]->name),
				 errdetail("A number is read as a Unix time, not as a spreadsheet's day."),
				 errhint("Write dates as 2024-12-31.")));
	if (doubts->named_team != NULL && doubts->numbered_teams > doubts->rows / 2 &&
		fields[FIELD_TEAM] != fields[FIELD_PLAYER])
		ereport(WARNING, (errmsg("\"%s\" in column \"%s\" counts as a team of its own",
								 doubts->named_team, fields[FIELD_TEAM]->name),
						  errdetail("Most teams in that column are numbers.")));
	if (doubts->padded_player != NULL)
		ereport(WARNING,
				(errmsg("player \"%s\" begins or ends with white space", doubts->padded_player),
				 errdetail("That is part of the name, so without it this is another player."),
				 errhint("Import a view that applies trim() to the column.")));
}
