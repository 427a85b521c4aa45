/*
 * careers.c
 *		The views that follow each player through a ladder's history: how fast ratings settle, and
 *		who keeps meeting whom.
 *
 * In SQL the one sorts every seat, and the other groups every pair of opponents, though nearly all
 * of those meet only once. Here one walk notes the seats, each linked to its player's last, and the
 * careers are then read one at a time. Memory is 48 bytes a seat.
 */
#include "pg/ladder/replay.h"

#include <math.h>

#include "funcapi.h"
#include "miscadmin.h"
#include "utils/timestamp.h"

#include "pg/argument.h"
#include "pg/backend.h"

#define SETTLED_GAME 50
#define LEAST_MEETINGS 3
#define NO_SEAT (-1)

typedef struct PastSeat
{
	int64 previous; /* its player's last seat before this, or NO_SEAT */
	TimestampTz played_at;
	double mu_after;
	double gain;
	int32 player;
	int32 rank;
	float sigma_after;
	int16 team;
	int16 position; /* in its match, whose seats are adjacent */
} PastSeat;

/* A player's rating in the roster counts their games. */
typedef struct Careers
{
	Roster *roster;
	int32 most_games; /* that are noted for one player */
	int64 count, capacity;
	PastSeat *seats;
	int32 players;
	int64 *latest; /* each player's last seat */
} Careers;

static void
make_room(Careers *careers, int seats)
{
	if (careers->count + seats > careers->capacity)
	{
		careers->capacity = 2 * (careers->count + seats);
		careers->seats = repalloc_huge(careers->seats, careers->capacity * sizeof(PastSeat));
	}
	if (careers->players < careers->roster->capacity)
	{
		careers->players = careers->roster->capacity;
		careers->latest = repalloc_huge(careers->latest, careers->players * sizeof(int64));
	}
}

static void
note_seats(void *context, LadderResult *result, Row *row)
{
	Careers *careers = context;

	result_read_ratings(result, row);
	make_room(careers, result->match.count);
	for (int i = 0; i < result->match.count; i++)
	{
		const Seat *seat = &result->seats[i];
		const RatingChange *change = &result->changes[i];
		int32 *games = &careers->roster->ratings[seat->player].games;

		if (*games == careers->most_games)
			continue;
		careers->seats[careers->count] =
			(PastSeat){.previous = (*games)++ > 0 ? careers->latest[seat->player] : NO_SEAT,
					   .played_at = result->match.played_at,
					   .mu_after = change->mu_after,
					   .gain = change->mu_after - change->mu_before,
					   .player = seat->player,
					   .rank = result->match.ranks[seat->team - 1],
					   .sigma_after = (float) change->sigma_after,
					   .team = (int16) seat->team,
					   .position = (int16) i};
		careers->latest[seat->player] = careers->count++;
	}
}

/* From the argument ladder_id. NULL if the ladder has just been dropped. */
static Careers *
read_careers(FunctionCallInfo fcinfo, int32 most_games)
{
	const Ladder *ladder = ladder_unless_dropped(PG_GETARG_INT32(0));

	InitMaterializedSRF(fcinfo, 0);
	if (ladder == NULL)
		return NULL;

	Careers *careers = palloc(sizeof(Careers));

	*careers =
		(Careers){roster_create(ladder), most_games, .seats = palloc(0), .latest = palloc(0)};
	walk_history(careers->roster, &(HistoryVisitor){note_seats, NULL, careers, "reading"});
	return careers;
}

/*
 * Convergence
 */

typedef struct GameSums
{
	int64 players, settled;
	double sigma, step, distance;
} GameSums;

static void
add_career(const Careers *careers, int32 player, GameSums *sums)
{
	int games = careers->roster->ratings[player].games;
	int64 next = careers->latest[player];

	for (int game = games; game > 0; game--, next = careers->seats[next].previous)
	{
		const PastSeat *seat = &careers->seats[next];

		sums[game].players++;
		sums[game].sigma += seat->sigma_after;
		sums[game].step += fabs(seat->gain);
		if (games < SETTLED_GAME)
			continue;
		sums[game].settled++;
		sums[game].distance +=
			fabs(seat->mu_after - careers->seats[careers->latest[player]].mu_after);
	}
}

PG_FUNCTION_INFO_V1(matchmake_convergence_on);
Datum
matchmake_convergence_on(PG_FUNCTION_ARGS)
{
	const Careers *careers = read_careers(fcinfo, SETTLED_GAME);
	GameSums sums[SETTLED_GAME + 1] = {0};

	for (int32 player = 0; careers != NULL && player < careers->roster->count; player++)
	{
		CHECK_FOR_INTERRUPTS();
		if (careers->roster->ratings[player].games > 0)
			add_career(careers, player, sums);
	}
	for (int game = 1; game <= SETTLED_GAME && sums[game].players > 0; game++)
	{
		const GameSums *sum = &sums[game];

		return_row(fcinfo,
				   (Datum[]){Int32GetDatum(game), Int64GetDatum(sum->players),
							 Float8GetDatum(sum->sigma / (double) sum->players),
							 Float8GetDatum(sum->step / (double) sum->players),
							 Int64GetDatum(sum->settled),
							 Float8GetDatum(sum->distance / (double) Max(sum->settled, 1))},
				   (bool[6]){[5] = sum->settled == 0});
	}
	return (Datum) 0;
}

/*
 * Repeated opponents
 */

/* How one player has fared against another. One array of these serves every player in turn. */
typedef struct Rivalry
{
	int32 player;
	int32 meetings, wins, losses;
	double gain;
	TimestampTz last_played_at;
} Rivalry;

/* A career is read backwards. Returns the opponents, with those who have just reached enough
 * meetings. */
static List *
meet_opponents(const Careers *careers, const PastSeat *own, Rivalry *rivalries, List *opponents)
{
	const PastSeat *other = own - own->position;

	do
	{
		Rivalry *rivalry = &rivalries[other->player];

		if (other->team == own->team)
			continue;
		if (rivalry->player != own->player || rivalry->meetings == 0)
			*rivalry = (Rivalry){own->player, .last_played_at = own->played_at};
		rivalry->wins += own->rank < other->rank;
		rivalry->losses += own->rank > other->rank;
		rivalry->gain += own->gain;
		if (++rivalry->meetings == LEAST_MEETINGS)
			opponents = lappend_int(opponents, other->player);
	} while (++other < careers->seats + careers->count && other->position > 0);
	return opponents;
}

static void
return_opponents(FunctionCallInfo fcinfo, const Careers *careers, int32 player, Rivalry *rivalries)
{
	const Roster *roster = careers->roster;
	List *opponents = NIL;
	ListCell *cell;

	for (int64 next = careers->latest[player]; next != NO_SEAT;
		 next = careers->seats[next].previous)
	{
		CHECK_FOR_INTERRUPTS();
		opponents = meet_opponents(careers, &careers->seats[next], rivalries, opponents);
	}
	foreach (cell, opponents)
	{
		const Rivalry *rivalry = &rivalries[lfirst_int(cell)];

		CHECK_FOR_INTERRUPTS();
		return_row(
			fcinfo,
			(Datum[]){PointerGetDatum(roster->members[player].name),
					  PointerGetDatum(roster->members[lfirst_int(cell)].name),
					  Int64GetDatum(rivalry->meetings), Int64GetDatum(rivalry->wins),
					  Int64GetDatum(rivalry->losses), Float8GetDatum(rivalry->gain),
					  Float8GetDatum((double) rivalry->meetings / roster->ratings[player].games),
					  TimestampTzGetDatum(rivalry->last_played_at)},
			(bool[8]){0});
	}
	list_free(opponents);
}

PG_FUNCTION_INFO_V1(matchmake_repeat_opponents_on);
Datum
matchmake_repeat_opponents_on(PG_FUNCTION_ARGS)
{
	const Careers *careers = read_careers(fcinfo, PG_INT32_MAX);

	if (careers == NULL)
		return (Datum) 0;

	Rivalry *rivalries = host_array(backend_host, Rivalry, careers->roster->count);

	for (int32 player = 0; player < careers->roster->count; player++)
		if (careers->roster->ratings[player].games >= LEAST_MEETINGS)
			return_opponents(fcinfo, careers, player, rivalries);
	return (Datum) 0;
}
