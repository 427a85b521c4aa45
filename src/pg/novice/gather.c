/*
 * gather.c
 *		Reads a cohort of novices from a ladder's history.
 *
 * A census goes through the history once, to learn the game's own names and each player's debut.
 * That decides who fits in memory, and a second walk replays the ratings and collects their games.
 */
#include "pg/novice/gather.h"

#include "utils/builtins.h"
#include "utils/memutils.h"

#include "pg/argument.h"
#include "pg/backend.h"

/* A burn-in leaves at least this share of the players, as when a history begins with its game. */
#define LEAST_KEPT_SHARE 0.25

/* How often each name of some kind occurs. */
typedef struct NameCounts
{
	Interner *names;
	List *counts; /* of int */
} NameCounts;

typedef struct Debut
{
	int64 position;
	int32 player;
	int32 games;
} Debut;

struct Census
{
	MemoryContext context;
	Roster *roster;
	TimestampTz before;
	int64 matches;
	int most_slices;
	NameCounts statistics;
	NameCounts modes;
	NameCounts characters;

	/* In order of position. While it is taken, a player's rating counts their games. */
	int debut_count;
	int debut_capacity;
	Debut *debuts;
};

static void
count_name(NameCounts *counted, const char *name, size_t length)
{
	int number = intern(counted->names, name, (int) length);

	if (number == list_length(counted->counts))
		counted->counts = lappend_int(counted->counts, 0);

	int *count = &lfirst_int(list_nth_cell(counted->counts, number));

	*count += *count < PG_INT32_MAX;
}

static void
census_names(Census *census, const LadderResult *result)
{
	const MatchResult *match = &result->match;

	for (int s = 0; s < match->statistic_count; s++)
		count_name(&census->statistics, match->statistic_names[s],
				   strlen(match->statistic_names[s]));
	if (match->mode != NULL)
		count_name(&census->modes, match->mode, strlen(match->mode));
	for (int i = 0; i < match->count && result->characters != NULL; i++)
		if (result->characters[i] != NULL)
			count_name(&census->characters, VARDATA_ANY(result->characters[i]),
					   VARSIZE_ANY_EXHDR(result->characters[i]));
}

static void
census_result(void *context, LadderResult *result, Row *row)
{
	Census *census = context;
	const Snapshots *snapshots = &result->snapshots;

	if (result->match.played_at >= census->before)
		return;

	MemoryContext caller = MemoryContextSwitchTo(census->context);

	census_names(census, result);
	MemoryContextSwitchTo(caller);
	for (int s = 0, run = 0; s < snapshots->count; s++)
	{
		run = s > 0 && snapshots->positions[s] == snapshots->positions[s - 1] ? run + 1 : 1;
		census->most_slices = Max(census->most_slices, run + 1);
	}
	for (int i = 0; i < result->match.count; i++)
	{
		int32 player = result->seats[i].player;

		if (census->roster->ratings[player].games++ > 0)
			continue;
		if (census->debut_count == census->debut_capacity)
		{
			census->debut_capacity *= 2;
			census->debuts = repalloc_huge(census->debuts, census->debut_capacity * sizeof(Debut));
		}
		census->debuts[census->debut_count++] = (Debut){census->matches, player};
	}
	census->matches++;
}

Census *
take_census(const Ladder *ladder, TimestampTz before)
{
	Census *census = palloc(sizeof(Census));
	int capacity = 1024;

	*census = (Census){CurrentMemoryContext,
					   roster_create(ladder),
					   before,
					   .most_slices = 1,
					   .statistics = {interner_create()},
					   .modes = {interner_create()},
					   .characters = {interner_create()},
					   .debut_capacity = capacity,
					   .debuts = palloc(capacity * sizeof(Debut))};
	walk_history(census->roster, &(HistoryVisitor){census_result, NULL, census, "reading"});
	for (int i = 0; i < census->debut_count; i++)
		census->debuts[i].games = census->roster->ratings[census->debuts[i].player].games;
	return census;
}

static int
compare_by_count(const void *a, const void *b, void *counts)
{
	int x = list_nth_int(counts, *(const int *) a);
	int y = list_nth_int(counts, *(const int *) b);

	return x != y ? (x < y) - (x > y) : *(const int *) a - *(const int *) b;
}

static Vocabulary
sorted_vocabulary(int count, const char **names)
{
	qsort(names, count, sizeof(char *), pg_qsort_strcmp);
	return (Vocabulary){count, names};
}

static Vocabulary
commonest(const NameCounts *counted, int most)
{
	int count = list_length(counted->counts);
	int *order = palloc(count * sizeof(int));
	const char **names = palloc(most * sizeof(char *));

	for (int i = 0; i < count; i++)
		order[i] = i;
	qsort_arg(order, count, sizeof(int), compare_by_count, counted->counts);
	for (int i = 0; i < Min(count, most); i++)
		names[i] = text_to_cstring(interned_text(counted->names, order[i]));
	return sorted_vocabulary(Min(count, most), names);
}

static Vocabulary
chosen_statistics(const Census *census, SettingList chosen)
{
	const char **names = palloc(chosen.count * sizeof(char *));

	for (int i = 0; i < chosen.count; i++)
	{
		names[i] = ((const char *const *) chosen.items)[i];
		if (intern_find(census->statistics.names, names[i], (int) strlen(names[i])) < 0)
			invalid_input("no match of ladder \"%s\" has the statistic \"%s\"",
						  census->roster->ladder->name, names[i]);
	}
	return sorted_vocabulary(chosen.count, names);
}

GameLayout
census_layout(const Census *census, SettingList statistics, int most_slices)
{
	return (GameLayout){statistics.count > 0 ? chosen_statistics(census, statistics)
											 : commonest(&census->statistics, MAX_STATISTICS),
						commonest(&census->modes, MAX_LAYOUT_MODES),
						commonest(&census->characters, MAX_CHARACTERS - 1),
						Min(census->most_slices, most_slices)};
}

int64
census_burn_in(const Census *census, double share)
{
	if (census->debut_count == 0)
		return 0;

	int64 end = (int64) (share * (double) census->matches);

	return Min(end, census->debuts[(int) ((1 - LEAST_KEPT_SHARE) * census->debut_count)].position);
}

const text *
census_player(const Census *census, int32 player)
{
	return census->roster->members[player].name;
}

/*
 * Collecting
 */

typedef struct Gatherer
{
	Census *census;
	MemoryContext context;
	Cohort *cohort;
	uint8 *followed_games; /* for each player in the census; 0 for one who is not to be enrolled */
	int64 position;
} Gatherer;

Entrance *
read_entrances(const LadderResult *result, const Rating *ratings)
{
	Entrance *entrances = palloc(result->match.count * sizeof(Entrance));

	for (int i = 0; i < result->match.count; i++)
	{
		const Rating *rating = &ratings[result->seats[i].player];

		entrances[i] = (Entrance){rating->mu, rating->sigma, rating->games, rating->last_played};
		if (result->characters != NULL && result->characters[i] != NULL)
			entrances[i].character = text_to_cstring(result->characters[i]);
	}
	return entrances;
}

static void
gather_result(void *context, LadderResult *result, Row *row)
{
	Gatherer *gatherer = context;
	Roster *roster = gatherer->census->roster;
	Cohort *cohort = gatherer->cohort;

	if (result->match.played_at >= gatherer->census->before)
		return;

	PlayedMatch played = {cohort->model, &result->match, read_entrances(result, roster->ratings),
						  result->snapshots};
	MemoryContext caller = MemoryContextSwitchTo(gatherer->context);

	for (int i = 0; i < result->match.count; i++)
	{
		int32 player = result->seats[i].player;

		roster->members[player].rated = true;
		if (played.entrances[i].games == 0 && player < cohort->player_count &&
			gatherer->followed_games[player] > 0)
			cohort_enroll(cohort, player, gatherer->followed_games[player],
						  result->match.played_at);
	}
	cohort_add_match(cohort, &played, gatherer->position++, roster->ratings);
	MemoryContextSwitchTo(caller);
}

static void
gather_adjustment(void *context, const LadderAdjustment *adjustment)
{
	apply_adjustment(((Gatherer *) context)->census->roster, adjustment);
}

/* Results that arrive after the census may join the replay, but cannot outgrow what it planned. */
Cohort *
gather_cohort(Census *census, const CohortRequest *request)
{
	const EstimatorDesign *design = request->design;
	Roster *roster = census->roster;
	Gatherer gatherer = {census, CurrentMemoryContext, .followed_games = palloc0(roster->count)};
	int64 room = ((int64) request->memory << 20) / (int64) sample_bytes(&design->layout);
	int careers = 0;
	int samples = 0;

	for (int i = census->debut_count - 1; i >= 0 && samples < room; i--)
	{
		const Debut *debut = &census->debuts[i];

		if (debut->position < request->first_debut ||
			(request->only_player != NULL &&
			 compare_names(request->only_player, census_player(census, debut->player)) != 0))
			continue;
		gatherer.followed_games[debut->player] =
			Min(debut->games, Max(design->novice_games, design->label_game));
		careers++;
		samples += Min(debut->games, design->novice_games - 1);
	}
	gatherer.cohort = cohort_create(backend_host, &roster->ladder->model, &design->layout,
									design->novice_games, roster->count, careers, samples);
	roster_reset(roster);
	walk_history(roster, &(HistoryVisitor){gather_result, gather_adjustment, &gatherer,
										   "reading the novices of"});
	return gatherer.cohort;
}
