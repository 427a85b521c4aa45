/*
 * rate_matches.c
 *		The aggregate that rates a whole history in one query, and stores nothing.
 *
 * Rows gather into a match until match_id changes; the match is then rated and forgotten. So the
 * state is a rating for each player, and the id of each match, to catch one that comes back.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/intern.h"
#include "pg/json.h"
#include "pg/rating/model_settings.h"

PG_FUNCTION_INFO_V1(matchmake_rate_matches_add);
PG_FUNCTION_INFO_V1(matchmake_rate_matches_final);

enum
{
	ARG_STATE,
	ARG_MATCH_ID,
	ARG_PLAYER,
	ARG_TEAM,
	ARG_RANK,
	ARG_SETTINGS
};

typedef struct SeenMatch
{
	Datum id;
	uint32 hash;
	char status;
} SeenMatch;

static inline uint32
hash_id(TypeCacheEntry *type, Datum id)
{
	return DatumGetUInt32(FunctionCall1Coll(&type->hash_proc_finfo, C_COLLATION_OID, id));
}

static inline bool
same_id(TypeCacheEntry *type, Datum a, Datum b)
{
	return a == b || DatumGetBool(FunctionCall2Coll(&type->eq_opr_finfo, C_COLLATION_OID, a, b));
}

#define SH_PREFIX seen
#define SH_ELEMENT_TYPE SeenMatch
#define SH_KEY_TYPE Datum
#define SH_KEY id
#define SH_HASH_KEY(table, key) hash_id((table)->private_data, key)
#define SH_EQUAL(table, a, b) same_id((table)->private_data, a, b)
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) ((entry)->hash)
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/* A team of the match in hand, as its rows name it. */
typedef struct RankedTeam
{
	int64 name;
	int64 rank;
} RankedTeam;

typedef struct RatingState
{
	MemoryContext context;
	Jsonb *settings;
	Model model;

	TypeCacheEntry *id_type;
	seen_hash *seen;

	Interner *players;
	int player_capacity;
	Rating *ratings;

	Datum match_id;
	int count;
	int team_count;
	int seat_capacity;
	Seat *seats;
	RankedTeam *teams;
} RatingState;

static Jsonb *
settings_arg(FunctionCallInfo fcinfo)
{
	return PG_NARGS() > ARG_SETTINGS ? optional_jsonb_arg(fcinfo, ARG_SETTINGS) : NULL;
}

static TypeCacheEntry *
hashable_type(Oid type_id)
{
	TypeCacheEntry *type =
		lookup_type_cache(type_id, TYPECACHE_EQ_OPR_FINFO | TYPECACHE_HASH_PROC_FINFO);

	if (!OidIsValid(type->eq_opr_finfo.fn_oid) || !OidIsValid(type->hash_proc_finfo.fn_oid))
		ereport(ERROR, (errcode(ERRCODE_DATATYPE_MISMATCH),
						errmsg("match_id cannot be of type %s", format_type_be(type_id)),
						errhint("Cast it to text.")));
	return type;
}

static RatingState *
new_state(FunctionCallInfo fcinfo)
{
	MemoryContext context = aggregate_context(fcinfo);
	MemoryContext caller = MemoryContextSwitchTo(context);
	RatingState *state = palloc0(sizeof(RatingState));
	Jsonb *settings = settings_arg(fcinfo);

	state->context = context;
	state->model = default_model(0);
	if (settings != NULL)
	{
		state->settings = DatumGetJsonbPCopy(JsonbPGetDatum(settings));
		model_read(state->settings, &state->model, NULL);
	}
	state->id_type = hashable_type(get_fn_expr_argtype(fcinfo->flinfo, ARG_MATCH_ID));
	state->seen = seen_create(context, 16, state->id_type);
	state->players = interner_create();
	state->player_capacity = state->seat_capacity = 16;
	state->ratings = palloc(sizeof(Rating) * state->player_capacity);
	state->seats = palloc(sizeof(Seat) * state->seat_capacity);
	state->teams = palloc(sizeof(RankedTeam) * state->seat_capacity);
	MemoryContextSwitchTo(caller);
	return state;
}

static char *
match_name(const RatingState *state)
{
	Oid output;
	bool is_varlena;

	getTypeOutputInfo(state->id_type->type_id, &output, &is_varlena);
	return OidOutputFunctionCall(output, state->match_id);
}

static void
rate_gathered_match(RatingState *state)
{
	int32 ranks[MAX_MATCH_PLAYERS];

	if (state->team_count < 2)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("match %s has only one team", match_name(state)),
						errhint("The rows of a match must come together: add match_id to the "
								"aggregate's ORDER BY.")));
	for (int t = 0; t < state->team_count; t++)
	{
		ranks[t] = 0;
		for (int other = 0; other < state->team_count; other++)
			ranks[t] += state->teams[other].rank < state->teams[t].rank;
	}

	MatchResult match = {state->count, state->seats, state->team_count, ranks, NEVER, 1};

	rate_match(backend_host, &state->model, &match, state->ratings, NULL);
	for (int i = 0; i < state->count; i++)
		state->ratings[state->seats[i].player].last_played = NEVER;
	state->count = state->team_count = 0;
}

static bool
same_settings(const Jsonb *a, const Jsonb *b)
{
	if (a == NULL || b == NULL)
		return a == b;
	return VARSIZE(a) == VARSIZE(b) && memcmp(a, b, VARSIZE(a)) == 0;
}

static void
begin_match(RatingState *state, Datum id, const Jsonb *settings)
{
	MemoryContext caller = MemoryContextSwitchTo(state->context);
	bool found;

	state->match_id = datumCopy(id, state->id_type->typbyval, state->id_type->typlen);
	if (state->id_type->typlen == -1)
		state->match_id = PointerGetDatum(PG_DETOAST_DATUM_PACKED(state->match_id));
	MemoryContextSwitchTo(caller);

	seen_insert(state->seen, state->match_id, &found);
	if (found)
		ereport(ERROR, (errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("the rows of match %s are not together", match_name(state)),
						errhint("Add match_id to the aggregate's ORDER BY.")));
	if (!same_settings(settings, state->settings))
		invalid_input("settings must be the same in every row, but differ in match %s",
					  match_name(state));
}

/* There is no clock here, so last_played is free to mark those in the match in hand. */
static int32
seat_player(RatingState *state, const text *name)
{
	int known = interned_count(state->players);
	int player = intern_text(state->players, name);

	if (player == known)
	{
		if (known == state->player_capacity)
		{
			state->player_capacity *= 2;
			state->ratings = repalloc_huge(state->ratings, sizeof(Rating) * state->player_capacity);
		}
		state->ratings[player] = new_rating(&state->model);
	}
	if (state->ratings[player].last_played != NEVER)
		invalid_input("match %s has player \"%s\" twice", match_name(state), text_to_cstring(name));
	state->ratings[player].last_played = 0;
	return player;
}

static int16
seat_team(RatingState *state, RankedTeam team)
{
	int t = state->team_count - 1;

	while (t >= 0 && state->teams[t].name != team.name)
		t--;
	if (t < 0)
		state->teams[t = state->team_count++] = team;
	if (state->teams[t].rank != team.rank)
		invalid_input("team %lld of match %s has the different ranks %lld and %lld",
					  (long long) team.name, match_name(state), (long long) state->teams[t].rank,
					  (long long) team.rank);
	return (int16) (t + 1);
}

static void
make_room_for_seat(RatingState *state)
{
	if (state->count == MAX_MATCH_PLAYERS)
		past_limit("match %s has more than %d players", match_name(state), MAX_MATCH_PLAYERS);
	if (state->count < state->seat_capacity)
		return;
	state->seat_capacity *= 2;
	state->seats = repalloc(state->seats, sizeof(Seat) * state->seat_capacity);
	state->teams = repalloc(state->teams, sizeof(RankedTeam) * state->seat_capacity);
}

Datum
matchmake_rate_matches_add(PG_FUNCTION_ARGS)
{
	RatingState *state =
		PG_ARGISNULL(ARG_STATE) ? new_state(fcinfo) : (RatingState *) PG_GETARG_POINTER(ARG_STATE);
	Datum id = required_arg(fcinfo, ARG_MATCH_ID, "match_id");
	text *player = name_arg(fcinfo, ARG_PLAYER, "player");
	RankedTeam team = {DatumGetInt64(required_arg(fcinfo, ARG_TEAM, "team")),
					   DatumGetInt64(required_arg(fcinfo, ARG_RANK, "rank"))};

	if (state->count > 0 && !same_id(state->id_type, id, state->match_id))
		rate_gathered_match(state);
	if (state->count == 0)
		begin_match(state, id, settings_arg(fcinfo));
	make_room_for_seat(state);
	state->seats[state->count] = (Seat){1, seat_player(state, player), seat_team(state, team)};
	state->count++;
	PG_RETURN_POINTER(state);
}

Datum
matchmake_rate_matches_final(PG_FUNCTION_ARGS)
{
	RatingState *state = (RatingState *) PG_GETARG_POINTER(ARG_STATE);
	Oid row_type = get_element_type(get_func_rettype(fcinfo->flinfo->fn_oid));
	TupleDesc columns = lookup_rowtype_tupdesc_copy(row_type, -1);
	int count = interned_count(state->players);
	Datum *rows = palloc(sizeof(Datum) * count);
	bool nulls[4] = {false};

	if (state->count > 0)
		rate_gathered_match(state);
	for (int player = 0; player < count; player++)
	{
		const Rating *rating = &state->ratings[player];
		Datum values[] = {PointerGetDatum(interned_text(state->players, player)),
						  Float8GetDatum(rating->mu), Float8GetDatum(rating->sigma),
						  Int32GetDatum(rating->games)};

		CHECK_FOR_INTERRUPTS();
		rows[player] = HeapTupleGetDatum(heap_form_tuple(columns, values, nulls));
	}
	PG_RETURN_ARRAYTYPE_P(construct_array(rows, count, row_type, -1, false, TYPALIGN_DOUBLE));
}
