/*
 * ratings.h
 *		Small matches and models, for the tests of the rating models.
 */
#ifndef MATCHMAKE_TEST_RATINGS_H
#define MATCHMAKE_TEST_RATINGS_H

#include "unit.h"

#include "core/rating/model.h"

#define DAY INT64CONST(86400000000)

/* A match in which player i sits in seat i, and the ratings that it changes. */
typedef struct Table
{
	Model model;
	MatchResult match;
	Seat seats[MAX_MATCH_PLAYERS];
	int32 ranks[MAX_MATCH_PLAYERS];
	Rating ratings[MAX_MATCH_PLAYERS];
	double chances[MAX_MATCH_PLAYERS];
} Table;

static inline Model
model_named(const char *name)
{
	int kind = 0;

	while (strcmp(model_names[kind], name) != 0)
		kind++;
	return default_model(kind);
}

/* New players in equal teams, which finish in the order of their numbers. */
static inline Table *
new_table(Model model, int teams, int team_size)
{
	Table *table = host_array(test_host, Table, 1);

	table->model = model;
	table->match = (MatchResult){teams * team_size, table->seats, teams, table->ranks, 0, 1};
	for (int i = 0; i < teams * team_size; i++)
	{
		table->seats[i] = (Seat){1, i, (int16) (i / team_size + 1)};
		table->ranks[i / team_size] = i / team_size + 1;
		table->ratings[i] = new_rating(&model);
	}
	return table;
}

static inline void
set_rating(Table *table, int player, double mu, double sigma)
{
	adjust_rating(&table->model, &(Adjustment){mu, sigma}, &table->ratings[player]);
}

static inline Table *
play(Table *table)
{
	rate_match(test_host, &table->model, &table->match, table->ratings, table->chances);
	return table;
}

/* How far a new player's rating has moved. */
static inline double
gain(const Table *table, int player)
{
	return table->ratings[player].mu - table->model.mu;
}

static inline double
normal_draw(pg_prng_state *random)
{
	return sqrt(-2 * log(1 - pg_prng_double(random))) * cos(2 * M_PI * pg_prng_double(random));
}

static inline int
free_tables(void **state)
{
	test_host_reset();
	return 0;
}

#define table_test(function) cmocka_unit_test_teardown(function, free_tables)

#endif
