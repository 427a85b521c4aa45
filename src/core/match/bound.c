/*
 * bound.c
 *		Tells when a branch of the search cannot lead to a legal match, or to a better one.
 */
#include "core/match/search.h"

#define ST_SORT sort_entries
#define ST_ELEMENT_TYPE EntryPointer
#define ST_COMPARE(a, b) ((*(a) > *(b)) - (*(a) < *(b)))
#define ST_SCOPE static
#define ST_DEFINE
typedef const Entry *EntryPointer;
#include "lib/sort_template.h"

/*
 * The least that the candidates could add to the cost in filling the open seats. It leaves out
 * their pairs with each other, and lets parties be cut.
 */
static double
cheapest_fill(Search *search, int active)
{
	int open = search->group->seats - search->group->players;
	double *cheapest = search->reals;
	int filled = 0;
	double sum = 0;

	for (int i = 0; i < active; i++)
	{
		const Candidate *candidate = &search->candidates[i];
		double each = (candidate->own + candidate->link) / candidate->players;

		for (int player = 0; player < candidate->entry->size; player++)
		{
			if (filled == open && each >= cheapest[open - 1])
				break;

			int at = filled < open ? filled++ : open - 1;

			for (; at > 0 && cheapest[at - 1] > each; at--)
				cheapest[at] = cheapest[at - 1];
			cheapest[at] = each;
		}
	}
	for (int i = 0; i < filled; i++)
		sum += cheapest[i];
	search->pass->work += (int64) active * (4 + open / 2);
	return filled < open ? INFINITY : sum;
}

/* Whether some candidates fill the open seats exactly, and some parties each member's team. */
static bool
sizes_add_up(const Search *search, int active)
{
	const Group *group = search->group;
	int open = group->seats - group->players;
	uint64 sums = 1;

	for (int i = 0; i < active; i++)
		sums = add_size(sums, search->candidates[i].entry->size);
	if (open < 64 && !(sums >> open & 1))
		return false;

	for (int i = 0; i < group->count; i++)
		sums = add_size(sums, group->members[i]->size);
	for (int i = 0; i < group->count; i++)
	{
		bool completed = false;

		for (int team = 0; team < group->shape->teams && !completed; team++)
		{
			int rest = group->shape->sizes[team] - group->members[i]->size;

			completed = rest >= 64 || (rest >= 0 && (sums >> rest & 1));
		}
		if (!completed)
			return false;
	}
	return true;
}

/* Whether one window of skill holds the members, and enough of these entries. */
static bool
window_has_enough(Search *search, const Entry **entries, int count, double low, double high)
{
	double window = search->pass->window;
	int open = search->group->seats - search->group->players;
	int players = 0;

	sort_entries(entries, count);
	search->pass->work += 20 * (int64) count;
	for (int first = 0, last = 0; last < count; last++)
	{
		players += entries[last]->size;
		while (first <= last &&
			   Max(high, entries[last]->skill) - Min(low, entries[first]->skill) > window)
			players -= entries[first++]->size;
		if (players >= open)
			return true;
	}
	return false;
}

/* False if no choice among the candidates in play can give a legal match that beats the best. */
bool
is_promising(Search *search, int active, double cost, double low, double high)
{
	Pass *pass = search->pass;
	double least = low;
	double most = high;

	if (cost + cheapest_fill(search, active) >= pass->best.cost ||
		(pass->largest_party > 1 && !sizes_add_up(search, active)))
		return false;
	if (pass->checks.count == 0 && isinf(pass->window))
		return true;

	for (int i = 0; i < active; i++)
	{
		search->entries[i] = search->candidates[i].entry;
		least = Min(least, search->candidates[i].skill);
		most = Max(most, search->candidates[i].skill);
	}
	return rules_may_complete(pass, search->group, (Others){search->entries, active}) &&
		   (most - least <= pass->window ||
			window_has_enough(search, search->entries, active, low, high));
}
