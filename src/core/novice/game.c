/*
 * game.c
 *		Derives a player's features from a match: their own, their teammates' and their opponents'.
 *
 * Each quantity is first summed by team, so the work is linear in the players.
 */
#include "core/novice/game.h"

#include "core/rating/model_type.h"

/* Whose value a feature is. The last two are means. */
typedef enum Side
{
	OWN,
	ALLIES,
	ENEMIES,
	SIDES
} Side;

/* The summary starts with these, then has a flag for each mode, then the statistics. */
typedef enum Fact
{
	FACT_OUTCOME,
	FACT_SECONDS,
	FACT_PARTICIPATION,
	FACT_QUIT,
	FACT_IDLE_DAYS,
	FACT_ALLY_MU,
	FACT_ENEMY_MU,
	FACT_ENEMY_SIGMA,
	FACT_ENEMY_INEXPERIENCE,
	FACTS
} Fact;

/* In the summary a statistic has its logarithm for each side, then the player's lead in it. */
#define SUMMARY_VIEWS (SIDES + 1)

/* A snapshot starts with these, then has each statistic for each side. */
typedef enum SnapshotFact
{
	SNAPSHOT_OUTCOME,
	SNAPSHOT_SECONDS,
	SNAPSHOT_PARTICIPATION,
	SNAPSHOT_MODE,
	SNAPSHOT_FACTS
} SnapshotFact;

int
summary_size(const GameLayout *layout)
{
	return FACTS + layout->modes.count + SUMMARY_VIEWS * layout->statistics.count;
}

int
lineup_characters(const GameLayout *layout)
{
	return layout->characters.count > 0 ? layout->characters.count + 1 : 0;
}

int
snapshot_size(const GameLayout *layout)
{
	return SNAPSHOT_FACTS + SIDES * layout->statistics.count;
}

int
game_size(const GameLayout *layout)
{
	return summary_size(layout) + LINEUP_SLOTS * lineup_characters(layout) +
		   layout->slices * snapshot_size(layout);
}

/* -1 for a name that is NULL or not listed. */
static int
look_up(const Vocabulary *vocabulary, const char *name)
{
	if (name == NULL || vocabulary->count == 0)
		return -1;

	const char **found =
		bsearch(&name, vocabulary->names, vocabulary->count, sizeof(char *), pg_qsort_strcmp);

	return found != NULL ? (int) (found - vocabulary->names) : -1;
}

typedef struct Average
{
	double sum;
	int count;
} Average;

/* One quantity in one match: a value or NAN for each seat, and totals for all and for each team. */
typedef struct Quantity
{
	const MatchResult *match;
	float values[MAX_MATCH_PLAYERS];
	Average totals[MAX_MATCH_PLAYERS + 1];
} Quantity;

static void
add_up(Quantity *quantity)
{
	memset(quantity->totals, 0, (quantity->match->teams + 1) * sizeof(Average));
	for (int i = 0; i < quantity->match->count; i++)
	{
		Average *team = &quantity->totals[quantity->match->seats[i].team];

		if (isnan(quantity->values[i]))
			continue;
		*team = (Average){team->sum + quantity->values[i], team->count + 1};
		quantity->totals[0].sum += quantity->values[i];
		quantity->totals[0].count++;
	}
}

static float
mean_without(Average whole, Average part)
{
	return whole.count > part.count ? (float) ((whole.sum - part.sum) / (whole.count - part.count))
									: NAN;
}

static float
seen_from(const Quantity *quantity, int seat, Side side)
{
	float own = quantity->values[seat];
	Average team = quantity->totals[quantity->match->seats[seat].team];

	if (side == OWN)
		return own;
	if (side == ALLIES)
		return mean_without(team, isnan(own) ? (Average){0} : (Average){own, 1});
	return mean_without(quantity->totals[0], team);
}

typedef struct Describer
{
	const GameLayout *layout;
	const PlayedMatch *played;
	float *const *games;
	int count; /* of seats */
	int mode;
	int columns[MAX_STATISTICS]; /* where the match has each of the layout's statistics, or -1 */
	int first_snapshots[MAX_MATCH_PLAYERS]; /* for each seat */
	int snapshot_counts[MAX_MATCH_PLAYERS];
	int most_snapshots;
	Quantity quantity;
} Describer;

/* The share of the other teams that a seat's team beat, a tie counting half. */
static float
outcome_of(const MatchResult *match, int seat)
{
	double beaten = -0.5;

	for (int t = 0; t < match->teams; t++)
		beaten += score_against(match->ranks[match->seats[seat].team - 1], match->ranks[t]);
	return (float) (beaten / (match->teams - 1));
}

static void
describe_seat(const Describer *describer, int seat, float *game)
{
	const MatchResult *match = describer->played->result;
	int64 last_played = describer->played->entrances[seat].last_played;

	game[FACT_OUTCOME] = outcome_of(match, seat);
	game[FACT_SECONDS] = match->seconds > 0 ? (float) log1p(match->seconds) : NAN;
	game[FACT_PARTICIPATION] = (float) match->seats[seat].participation;
	game[FACT_QUIT] = match->seats[seat].quit;
	game[FACT_IDLE_DAYS] =
		last_played != NEVER ? (float) log1p(days_between(last_played, match->played_at)) : NAN;
	for (int mode = 0; mode < describer->layout->modes.count; mode++)
		game[FACTS + mode] = describer->mode < 0 ? NAN : (float) (mode == describer->mode);
}

/* Adds up the quantity's values, and writes one side's view of them to a feature. */
static void
describe_side(Describer *describer, Side side, int feature)
{
	add_up(&describer->quantity);
	for (int i = 0; i < describer->count; i++)
		if (describer->games[i] != NULL)
			describer->games[i][feature] = seen_from(&describer->quantity, i, side);
}

static void
describe_ratings(Describer *describer)
{
	const Model *model = describer->played->model;
	const Entrance *entrances = describer->played->entrances;
	float *values = describer->quantity.values;

	for (int i = 0; i < describer->count; i++)
		values[i] = relative_skill(model, entrances[i].mu);
	describe_side(describer, ALLIES, FACT_ALLY_MU);
	describe_side(describer, ENEMIES, FACT_ENEMY_MU);
	for (int i = 0; i < describer->count; i++)
		values[i] = (float) (entrances[i].sigma / model_beta(model));
	describe_side(describer, ENEMIES, FACT_ENEMY_SIGMA);
	for (int i = 0; i < describer->count; i++)
		values[i] = 1 / sqrtf(1.0F + (float) entrances[i].games);
	describe_side(describer, ENEMIES, FACT_ENEMY_INEXPERIENCE);
}

/* Tallies one of the layout's statistics, from a row for each seat; a row may be NULL. */
static void
tally_statistic(Describer *describer, const float *const *rows, int statistic)
{
	int column = describer->columns[statistic];

	for (int i = 0; i < describer->count; i++)
		describer->quantity.values[i] = column >= 0 && rows[i] != NULL ? rows[i][column] : NAN;
	add_up(&describer->quantity);
}

static void
index_snapshots(Describer *describer)
{
	const Snapshots *snapshots = &describer->played->snapshots;

	memset(describer->snapshot_counts, 0, describer->count * sizeof(int));
	describer->most_snapshots = 0;
	for (int s = 0; s < snapshots->count; s++)
	{
		int seat = snapshots->positions[s] - 1;

		if (describer->snapshot_counts[seat]++ == 0)
			describer->first_snapshots[seat] = s;
		describer->most_snapshots =
			Max(describer->most_snapshots, describer->snapshot_counts[seat]);
	}
}

static const float *
snapshot_row(const Describer *describer, int seat, int slice)
{
	return describer->played->snapshots.statistics +
		   (describer->first_snapshots[seat] + slice) * describer->played->result->statistic_count;
}

/* For a player whose result has no statistics, the last snapshot stands in. */
static const float *
final_row(const Describer *describer, int seat)
{
	const MatchResult *match = describer->played->result;
	int snapshots = describer->snapshot_counts[seat];

	for (int s = 0; s < match->statistic_count; s++)
		if (!isnan(match->statistics[seat * match->statistic_count + s]))
			return match->statistics + seat * match->statistic_count;
	return snapshots > 0 ? snapshot_row(describer, seat, snapshots - 1) : NULL;
}

/* In logarithms a ratio or a rate is a difference, which even a linear model can find. */
static void
describe_final_statistics(Describer *describer)
{
	const float *rows[MAX_MATCH_PLAYERS];

	for (int i = 0; i < describer->count; i++)
		rows[i] = final_row(describer, i);
	for (int s = 0; s < describer->layout->statistics.count; s++)
	{
		tally_statistic(describer, rows, s);
		for (int i = 0; i < describer->count; i++)
		{
			if (describer->games[i] == NULL)
				continue;

			float *views =
				describer->games[i] + FACTS + describer->layout->modes.count + SUMMARY_VIEWS * s;

			for (int side = 0; side < SIDES; side++)
				views[side] = asinhf(seen_from(&describer->quantity, i, side));
			views[SIDES] = seen_from(&describer->quantity, i, OWN) -
						   seen_from(&describer->quantity, i, ENEMIES);
		}
	}
}

static void
describe_lineup(Describer *describer)
{
	const MatchResult *match = describer->played->result;
	int characters = lineup_characters(describer->layout);
	int rows[MAX_MATCH_PLAYERS];
	int sizes[MAX_MATCH_PLAYERS + 1] = {0};

	for (int i = 0; i < match->count; i++)
	{
		rows[i] =
			1 + look_up(&describer->layout->characters, describer->played->entrances[i].character);
		sizes[match->seats[i].team]++;
	}
	for (int i = 0; i < match->count; i++)
	{
		if (describer->games[i] == NULL)
			continue;

		float *lineup = describer->games[i] + summary_size(describer->layout);
		int team = match->seats[i].team;
		int side_sizes[SIDES] = {1, sizes[team] - 1, match->count - sizes[team]};

		memset(lineup, 0, LINEUP_SLOTS * characters * sizeof(float));
		for (int other = 0; other < match->count; other++)
		{
			Side side = other == i ? OWN : match->seats[other].team == team ? ALLIES : ENEMIES;

			lineup[side * characters + rows[other]] += 1.0F / side_sizes[side];
		}
	}
}

/* Writes the snapshot that is so many from the end, given each seat's row and time. */
static void
describe_snapshot(Describer *describer, int from_end, const float *const *rows,
				  const float *seconds)
{
	const GameLayout *layout = describer->layout;
	int first = game_size(layout) - (layout->slices - from_end) * snapshot_size(layout);

	for (int i = 0; i < describer->count; i++)
	{
		float *game = describer->games[i];
		bool is_padding = from_end > 0 && rows[i] == NULL;

		if (game == NULL)
			continue;
		game[first + SNAPSHOT_OUTCOME] = from_end == 0 ? game[FACT_OUTCOME] : NAN;
		game[first + SNAPSHOT_SECONDS] = seconds[i];
		game[first + SNAPSHOT_PARTICIPATION] = from_end == 0 ? game[FACT_PARTICIPATION] : NAN;
		game[first + SNAPSHOT_MODE] =
			is_padding || describer->mode < 0 ? NAN : (float) describer->mode;
	}
	for (int s = 0; s < layout->statistics.count; s++)
	{
		tally_statistic(describer, rows, s);
		for (int i = 0; i < describer->count; i++)
			for (int side = 0; side < SIDES && describer->games[i] != NULL; side++)
				describer->games[i][first + SNAPSHOT_FACTS + SIDES * s + side] =
					seen_from(&describer->quantity, i, side);
	}
}

/*
 * Players' snapshots are lined up from the start of the match. Whoever has fewer than the others
 * stays in their final state, unless they have none at all.
 */
static void
describe_snapshots(Describer *describer)
{
	const MatchResult *match = describer->played->result;
	const Snapshots *snapshots = &describer->played->snapshots;
	const int *counts = describer->snapshot_counts;
	const float *rows[MAX_MATCH_PLAYERS];
	float seconds[MAX_MATCH_PLAYERS];

	for (int from_end = 0; from_end < describer->layout->slices; from_end++)
	{
		int slice = describer->most_snapshots - from_end;

		for (int i = 0; i < match->count; i++)
		{
			rows[i] = NULL;
			seconds[i] = NAN;
			if (slice >= 0 && slice < counts[i])
			{
				rows[i] = snapshot_row(describer, i, slice);
				seconds[i] = snapshots->seconds[describer->first_snapshots[i] + slice];
			}
			else if (from_end == 0 || (slice >= 0 && counts[i] > 0))
			{
				rows[i] = final_row(describer, i);
				seconds[i] = match->seconds > 0 ? (float) match->seconds : NAN;
			}
		}
		describe_snapshot(describer, from_end, rows, seconds);
	}
}

void
describe_games(const GameLayout *layout, const PlayedMatch *played, float *const *games)
{
	const MatchResult *match = played->result;
	Describer describer; /* too large to clear for each match */

	describer.layout = layout;
	describer.played = played;
	describer.games = games;
	describer.count = match->count;
	describer.mode = look_up(&layout->modes, match->mode);
	describer.quantity.match = match;
	for (int s = 0; s < layout->statistics.count; s++)
		describer.columns[s] = find_statistic(match, layout->statistics.names[s]);

	for (int i = 0; i < match->count; i++)
		if (games[i] != NULL)
			describe_seat(&describer, i, games[i]);
	describe_ratings(&describer);
	index_snapshots(&describer);
	describe_final_statistics(&describer);
	if (lineup_characters(layout) > 0)
		describe_lineup(&describer);
	if (layout->slices > 0)
		describe_snapshots(&describer);
}
