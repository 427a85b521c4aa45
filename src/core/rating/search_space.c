/*
 * search_space.c
 *		Declaring the parameters that a fit may move.
 */
#include "core/rating/search_space.h"

bool
is_fixed(const SearchSpace *space, const char *setting)
{
	const char *const *names = space->fixed->items;

	for (int i = 0; i < space->fixed->count; i++)
		if (strcmp(names[i], setting) == 0)
			return true;
	return false;
}

void
free_parameter(SearchSpace *space, FreeParameter parameter)
{
	Assert(space->count < MAX_FREE_PARAMETERS);
	if (!is_fixed(space, parameter.setting))
		space->parameters[space->count++] = parameter;
}

double
rounded_setting(double value)
{
	char digits[32];

	snprintf(digits, sizeof(digits), "%.6g", value);
	return strtod(digits, NULL);
}
