/*
 * overlap.c
 *		Everyone in a match must share a value of an attribute, such as a map, and one is chosen.
 *
 * A player who lists none accepts any. Each ticket's values are also folded into 64 bits, which
 * answer alone whenever the pool has no more values than that.
 */
#include "core/match/rule.h"

#include "common/pg_prng.h"

#define ANY_VALUE (-1)

typedef struct Overlap
{
	const Pass *pass;
	const AttributeRule *rule;
	int position;		   /* among the overlap rules */
	AttributeValue *lists; /* what all the players of each ticket accept; count may be ANY_VALUE */
	uint64 *masks;
	int *bits; /* of each label, from 1 */
	int bit_count;
} Overlap;

static void
reads(const MatchSettings *settings, AttributeList *attributes)
{
	const AttributeRule *rules = settings->overlap.items;

	for (int i = 0; i < settings->overlap.count; i++)
		want_attribute(attributes, rules[i].attribute, ATTRIBUTE_LABELS);
}

static bool
conflicts(const MatchSettings *settings, double timeout, Reason *reason)
{
	const AttributeRule *rules = settings->overlap.items;

	for (int i = 0; i < settings->overlap.count; i++)
		for (int j = 0; j < i; j++)
			if (strcmp(rules[i].attribute, rules[j].attribute) == 0)
				return give_reason(reason, "overlap lists \"%s\" twice, but a match has one value",
								   rules[i].attribute);
	return false;
}

static inline bool
accepts(AttributeValue list, int32 label)
{
	return list.count == ANY_VALUE || has_label(list, label);
}

/* Writes the labels of a list that another accepts. The output may be the list's own array. */
static AttributeValue
intersect(AttributeValue list, AttributeValue other, int32 *output)
{
	int count = 0;

	if (list.count == ANY_VALUE)
		return other;
	for (int i = 0; i < list.count; i++)
		if (accepts(other, list.labels[i]))
			output[count++] = list.labels[i];
	return (AttributeValue){.labels = output, .count = count};
}

static AttributeValue
party_list(Pass *pass, const Ticket *ticket, AttributeColumn column)
{
	AttributeValue list = {.count = ANY_VALUE};

	for (int player = 0; player < ticket->size; player++)
	{
		AttributeValue own = value_of(ticket, player, column);

		if (own.count > 0 && list.count == ANY_VALUE)
			list = own;
		else if (own.count > 0 && own.labels != list.labels)
			list = intersect(list, own, pass_array(pass, int32, list.count));
	}
	return list;
}

static uint64
fold(Overlap *overlap, AttributeValue list)
{
	uint64 mask = list.count == ANY_VALUE ? PG_UINT64_MAX : 0;

	for (int i = 0; i < list.count; i++)
	{
		int *bit = &overlap->bits[list.labels[i]];

		if (*bit == 0)
			*bit = ++overlap->bit_count;
		mask |= UINT64CONST(1) << (*bit % 64);
	}
	return mask;
}

static void
start(Pass *pass)
{
	const AttributeRule *rules = pass->settings->overlap.items;

	for (int i = 0; i < pass->settings->overlap.count; i++)
	{
		AttributeColumn column = find_column(pass, rules[i].attribute, ATTRIBUTE_LABELS);
		Overlap *overlap = pass_array(pass, Overlap, 1);

		*overlap = (Overlap){.pass = pass,
							 .rule = &rules[i],
							 .position = i,
							 .lists = pass_array(pass, AttributeValue, pass->ticket_count),
							 .masks = pass_array(pass, uint64, pass->ticket_count),
							 .bits = pass_array(pass, int, pass->pool->label_count)};
		for (int ticket = 0; ticket < pass->ticket_count; ticket++)
		{
			/* For a running match, the value already chosen speaks for its players. */
			overlap->lists[ticket] = ticket < pass->pool->count
										 ? party_list(pass, &pass->pool->tickets[ticket], column)
										 : (AttributeValue){.count = ANY_VALUE};
			overlap->masks[ticket] = fold(overlap, overlap->lists[ticket]);
		}
		note_curve(pass, &rules[i].min);
		enforce(pass, &overlap_rule, overlap, rules[i].attribute);
	}
}

static inline double
values_needed(const Overlap *overlap, double wait)
{
	return overlap->rule->min.count == 0 ? 1 : least_at(&overlap->rule->min, wait);
}

static inline AttributeValue
list_of(const Overlap *overlap, const Entry *entry)
{
	return overlap->lists[ticket_number(overlap->pass, entry)];
}

static inline uint64
mask_of(const Overlap *overlap, const Entry *entry)
{
	return overlap->masks[ticket_number(overlap->pass, entry)];
}

static AttributeValue
shared_values(const Overlap *overlap, const Group *group, int32 *buffer)
{
	AttributeValue shared = {.count = ANY_VALUE};

	for (int i = 0; i < group->count; i++)
		shared = intersect(shared, list_of(overlap, group->members[i]), buffer);
	return shared;
}

static bool
may_share(const void *state, const Entry *a, const Entry *b, double wait)
{
	return (mask_of(state, a) & mask_of(state, b)) != 0 || values_needed(state, wait) == 0;
}

static bool
share_enough(const void *state, const Group *group)
{
	const Overlap *overlap = state;
	double needed = values_needed(overlap, group->wait);
	int32 buffer[MAX_LABELS];
	uint64 mask = PG_UINT64_MAX;

	if (needed == 0)
		return true;
	if (group->opening != NULL)
	{
		const int32 *choices = group->opening->choices;

		return choices == NULL || choices[overlap->position] == NO_LABEL ||
			   accepts(list_of(overlap, group->members[group->count - 1]),
					   choices[overlap->position]);
	}

	for (int i = 0; i < group->count; i++)
		mask &= mask_of(overlap, group->members[i]);
	if (mask == 0 || (needed <= 1 && overlap->bit_count <= 64))
		return mask != 0;

	AttributeValue shared = shared_values(overlap, group, buffer);

	return shared.count == ANY_VALUE || shared.count >= needed;
}

/* Players who accept a label, counted no further than enough. */
static int
count_takers(const Overlap *overlap, Others others, int32 label, int enough)
{
	uint64 bit = UINT64CONST(1) << (overlap->bits[label] % 64);
	int players = 0;

	for (int i = 0; i < others.count && players < enough; i++)
		if ((mask_of(overlap, others.entries[i]) & bit) != 0 &&
			(overlap->bit_count <= 64 || accepts(list_of(overlap, others.entries[i]), label)))
			players += others.entries[i]->size;
	return players;
}

static bool
lacks_takers(const void *state, const Group *group, Others others, Reason *reason)
{
	const Overlap *overlap = state;
	int open = group->seats - group->players;
	int32 buffer[MAX_LABELS];
	AttributeValue shared = shared_values(overlap, group, buffer);
	int most = 0;

	if (shared.count == ANY_VALUE || values_needed(overlap, group->wait) == 0)
		return false;
	for (int i = 0; i < shared.count && most < open; i++)
	{
		int takers = count_takers(overlap, others, shared.labels[i], open);

		most = Max(most, takers);
	}
	return most < open && give_reason(reason, "%d more %s one of its values of \"%s\"", open - most,
									  open - most == 1 ? "player who shares" : "players who share",
									  overlap->rule->attribute);
}

/*
 * The value that most players accept, which is all of them unless the rule has lapsed. Ties go at
 * random, so that the map that everyone lists first is not the only one played.
 */
static int32
choose_value(const Overlap *overlap, const Group *group)
{
	int32 buffer[MAX_LABELS];
	AttributeValue shared = shared_values(overlap, group, buffer);
	int32 chosen = NO_LABEL;
	int most = 0;
	pg_prng_state random;

	pg_prng_seed(&random, ~(uint64) group->members[0]->ticket->id * (overlap->position + 1));
	if (shared.count > 0)
		return shared.labels[pg_prng_uint64_range(&random, 0, shared.count - 1)];

	/* Those of a few members are enough to find a popular one. */
	for (int i = 0; i < Min(group->count, 16); i++)
	{
		AttributeValue list = list_of(overlap, group->members[i]);

		for (int j = 0; j < list.count; j++)
		{
			int takers = count_takers(overlap, (Others){group->members, group->count},
									  list.labels[j], group->players);

			chosen = takers > most ? list.labels[j] : chosen;
			most = Max(most, takers);
		}
	}
	return chosen;
}

static void
record_choice(Pass *pass, const void *state, const GroupLineup *lineup, Match *match)
{
	const Overlap *overlap = state;

	if (lineup->group.opening != NULL)
	{
		match->choices = lineup->group.opening->choices;
		return;
	}
	if (overlap->position == 0)
		match->choices = result_space(pass, sizeof(int32) * pass->settings->overlap.count);
	unconstify(int32 *, match->choices)[overlap->position] = choose_value(overlap, &lineup->group);
}

const Rule overlap_rule = {
	.name = "overlap",
	.reads = reads,
	.conflicts = conflicts,
	.start = start,
	.allows_pair = may_share,
	.allows_group = share_enough,
	.lacks = lacks_takers,
	.record = record_choice,
	.objection = "too few values are shared",
};
