/*
 * history.c
 *		A ladder's past in memory, for the jobs that go over it many times.
 */
#include "core/rating/history.h"

#include "core/rating/model_type.h"

#define BLOCK_BYTES ((size_t) 1 << 20)

/* Labels are looked for among the latest few in their bucket, and otherwise stored again. */
#define LABEL_BUCKETS 4096
#define LABEL_PROBES 8

/* The names that a match uses, which most matches share with many others. */
typedef struct Labels
{
	const struct Labels *next;
	const char *mode;
	int statistic_count;
	const char *statistic_names[FLEXIBLE_ARRAY_MEMBER];
} Labels;

/* A match is followed by its seats, ranks and statistics; an adjustment by an AdjustmentEntry. */
typedef struct HistoryEntry
{
	int16 count; /* 0 for an adjustment */
	int16 teams;
	const Labels *labels;
	int64 played_at;
	double importance;
	double seconds;
	double margin;
} HistoryEntry;

typedef struct AdjustmentEntry
{
	int32 player;
	Adjustment adjustment;
} AdjustmentEntry;

typedef struct Block
{
	struct Block *next;
	size_t used;
	char bytes[FLEXIBLE_ARRAY_MEMBER];
} Block;

struct History
{
	Host *host;
	Block *first;
	Block *last;
	int64 matches;
	int32 players;
	const Labels *labels[LABEL_BUCKETS];
};

static Block *
new_block(Host *host)
{
	return host->allocate(host, offsetof(Block, bytes) + BLOCK_BYTES);
}

History *
history_create(Host *host)
{
	History *history = host_array(host, History, 1);

	history->host = host;
	history->first = history->last = new_block(host);
	return history;
}

int64
history_matches(const History *history)
{
	return history->matches;
}

int32
history_players(const History *history)
{
	return history->players;
}

static size_t
entry_bytes(int count, int teams, int statistic_count)
{
	if (count == 0)
		return sizeof(HistoryEntry) + sizeof(AdjustmentEntry);
	return MAXALIGN(sizeof(HistoryEntry) + sizeof(Seat) * count + sizeof(int32) * teams +
					sizeof(float) * count * statistic_count);
}

static HistoryEntry *
new_entry(History *history, size_t bytes)
{
	if (history->last->used + bytes > BLOCK_BYTES)
		history->last = history->last->next = new_block(history->host);
	history->last->used += bytes;
	return (HistoryEntry *) (history->last->bytes + history->last->used - bytes);
}

static bool
has_labels(const MatchResult *match, const Labels *labels)
{
	if (match->statistic_count != labels->statistic_count ||
		(match->mode == NULL) != (labels->mode == NULL) ||
		(match->mode != NULL && strcmp(match->mode, labels->mode) != 0))
		return false;
	for (int s = 0; s < match->statistic_count; s++)
		if (strcmp(match->statistic_names[s], labels->statistic_names[s]) != 0)
			return false;
	return true;
}

static const char *
copy_name(Host *host, const char *name)
{
	if (name == NULL)
		return NULL;
	return memcpy(host->allocate(host, strlen(name) + 1), name, strlen(name) + 1);
}

static const Labels *
labels_for(History *history, const MatchResult *match)
{
	Host *host = history->host;
	uint32 hash = match->mode != NULL ? name_hash(match->mode) : 0;

	for (int s = 0; s < match->statistic_count; s++)
		hash = hash * 31 + name_hash(match->statistic_names[s]);

	const Labels **bucket = &history->labels[hash % LABEL_BUCKETS];
	const Labels *known = *bucket;

	for (int probe = 0; known != NULL && probe < LABEL_PROBES; probe++, known = known->next)
		if (has_labels(match, known))
			return known;

	Labels *labels = host->allocate(host, sizeof(Labels) + sizeof(char *) * match->statistic_count);

	labels->mode = copy_name(host, match->mode);
	labels->statistic_count = match->statistic_count;
	for (int s = 0; s < match->statistic_count; s++)
		labels->statistic_names[s] = copy_name(host, match->statistic_names[s]);
	labels->next = *bucket;
	*bucket = labels;
	return labels;
}

static MatchResult
match_in(const HistoryEntry *entry)
{
	const Seat *seats = (const Seat *) (entry + 1);
	const int32 *ranks = (const int32 *) (seats + entry->count);

	return (MatchResult){
		.count = entry->count,
		.seats = seats,
		.teams = entry->teams,
		.ranks = ranks,
		.played_at = entry->played_at,
		.importance = entry->importance,
		.seconds = entry->seconds,
		.margin = entry->margin,
		.mode = entry->labels->mode,
		.statistic_count = entry->labels->statistic_count,
		.statistic_names = entry->labels->statistic_names,
		.statistics = (const float *) (ranks + entry->teams),
	};
}

void
history_add_match(History *history, const MatchResult *match)
{
	HistoryEntry *entry =
		new_entry(history, entry_bytes(match->count, match->teams, match->statistic_count));

	*entry = (HistoryEntry){(int16) match->count, (int16) match->teams, labels_for(history, match),
							match->played_at,	  match->importance,	match->seconds,
							match->margin};

	MatchResult copy = match_in(entry);

	memcpy((void *) copy.seats, match->seats, sizeof(Seat) * match->count);
	memcpy((void *) copy.ranks, match->ranks, sizeof(int32) * match->teams);
	if (match->statistic_count > 0)
		memcpy((void *) copy.statistics, match->statistics,
			   sizeof(float) * match->count * match->statistic_count);
	for (int i = 0; i < match->count; i++)
		history->players = Max(history->players, match->seats[i].player + 1);
	history->matches++;
}

void
history_add_adjustment(History *history, int32 player, const Adjustment *adjustment)
{
	HistoryEntry *entry = new_entry(history, entry_bytes(0, 0, 0));

	*(AdjustmentEntry *) (entry + 1) = (AdjustmentEntry){player, *adjustment};
	history->players = Max(history->players, player + 1);
}

static void
restart_ratings(const History *history, const Model *model, Rating *ratings)
{
	Rating start = new_rating(model);

	for (int32 player = 0; player < history->players; player++)
	{
		if (ratings[player].mode_count > 0)
			history->host->release(history->host, ratings[player].modes);
		ratings[player] = start;
	}
}

void
history_release_ratings(const History *history, Rating *ratings)
{
	Model any = default_model(0);

	restart_ratings(history, &any, ratings);
	history->host->release(history->host, ratings);
}

/* A player who has yet to appear is still at the start, where ALL_PLAYERS changes nothing. */
static void
replay_adjustment(const History *history, const Model *model, const AdjustmentEntry *entry,
				  Rating *ratings)
{
	bool all = entry->player == ALL_PLAYERS;
	int32 count = all ? history->players : 1;

	for (int32 i = 0; i < count; i++)
		adjust_rating(model, &entry->adjustment, &ratings[all ? i : entry->player]);
}

CoreStatus
history_replay(const History *history, const Model *model, int64 matches, Rating *ratings,
			   MatchVisitor visit, void *context)
{
	int64 position = 0;

	restart_ratings(history, model, ratings);
	for (const Block *block = history->first; block != NULL; block = block->next)
		for (size_t at = 0; at < block->used && position < matches;)
		{
			const HistoryEntry *entry = (const HistoryEntry *) (block->bytes + at);

			if (history->host->should_stop(history->host))
				return CORE_STOPPED;
			if (entry->count == 0)
			{
				replay_adjustment(history, model, (const AdjustmentEntry *) (entry + 1), ratings);
				at += entry_bytes(0, 0, 0);
				continue;
			}

			MatchResult match = match_in(entry);

			visit(context, position++, &match, ratings);
			at += entry_bytes(match.count, match.teams, match.statistic_count);
		}
	return CORE_OK;
}
