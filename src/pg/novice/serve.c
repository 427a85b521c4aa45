/*
 * serve.c
 *		Novices' estimates, as results are rated.
 *
 * A novice's profile is stored with their rating, so a result reads none of their earlier games,
 * and all the novices of a match go through the network together.
 */
#include "pg/novice/serve.h"

#include "utils/memutils.h"

#include "core/rating/model_type.h"
#include "pg/backend.h"
#include "pg/novice/gather.h"
#include "pg/novice/versions.h"

#define PROFILE_FORMAT 1

typedef struct StoredProfile
{
	int32 vl_len_;
	int32 format;
	int32 model_version;
	float profile[FLEXIBLE_ARRAY_MEMBER];
} StoredProfile;

/* A roster's use of the active model. */
struct Serving
{
	const ActiveModel *model; /* NULL if it is unusable */
	MemoryContext scratch;	  /* for one match */
	Entrance *entrances;
};

/* What is to be done for the player in a seat. */
typedef enum Service
{
	SERVICE_NONE,
	SERVICE_PROFILE,
	SERVICE_ESTIMATE /* and profile */
} Service;

static Serving *
serving_of(Roster *roster)
{
	if (roster->serving == NULL)
	{
		roster->serving = MemoryContextAlloc(roster->context, sizeof(Serving));
		*roster->serving = (Serving){
			active_novice_model(roster->ladder),
			AllocSetContextCreate(roster->context, "matchmake novices", ALLOCSET_DEFAULT_SIZES)};
	}
	return roster->serving;
}

static void
forget_novice(Member *member)
{
	if (member->profile != NULL)
		pfree(member->profile);
	member->profile = NULL;
	member->skill = NAN;
}

/* A profile that is not this model's is started again. */
static void *
profile_of(Roster *roster, Member *member)
{
	const ActiveModel *model = roster->serving->model;
	size_t size = offsetof(StoredProfile, profile) + profile_bytes(model->estimator);
	StoredProfile *stored = (StoredProfile *) member->profile;

	if (profile_bytes(model->estimator) == 0)
		return NULL;
	if (stored == NULL || VARSIZE(stored) != size || stored->format != PROFILE_FORMAT ||
		stored->model_version != model->version)
	{
		forget_novice(member);
		stored = MemoryContextAllocZero(roster->context, size);
		SET_VARSIZE(stored, size);
		stored->format = PROFILE_FORMAT;
		stored->model_version = model->version;
		member->profile = (bytea *) stored;
	}
	return stored->profile;
}

static float **
describe_served(Roster *roster, const LadderResult *result, const Service *services)
{
	const GameLayout *layout = &roster->serving->model->estimator->design.layout;
	float **games = palloc(result->match.count * sizeof(float *));

	for (int i = 0; i < result->match.count; i++)
		games[i] = services[i] != SERVICE_NONE ? palloc(game_size(layout) * sizeof(float)) : NULL;
	describe_games(layout,
				   &(PlayedMatch){&roster->ladder->model, &result->match,
								  roster->serving->entrances, result->snapshots},
				   games);
	return games;
}

/* Works in the serving's scratch context. */
static void
serve(Roster *roster, const LadderResult *result, const Service *services)
{
	const Serving *serving = roster->serving;
	const Estimator *estimator = serving->model->estimator;
	const Model *model = &roster->ladder->model;
	float **games = describe_served(roster, result, services);
	NetworkInput *inputs = palloc(result->match.count * sizeof(NetworkInput));
	float *outputs = palloc(result->match.count * sizeof(float));
	int count = 0;

	for (int i = 0; i < result->match.count; i++)
	{
		if (services[i] == SERVICE_NONE)
			continue;

		void *profile = profile_of(roster, &roster->members[result->seats[i].player]);
		Novice novice = {games[i], profile, result->changes[i].mu_after,
						 result->changes[i].sigma_after, serving->entrances[i].games + 1};

		profile_add(estimator, profile, games[i]);
		if (services[i] == SERVICE_ESTIMATE)
			inputs[count++] =
				encode_novice(estimator, model, &novice, palloc(input_bytes(estimator)));
	}
	check_core(network_forward(serving->model->pass, inputs, count, outputs));
	for (int i = 0; i < result->match.count; i++)
		if (services[i] == SERVICE_ESTIMATE)
			roster->members[result->seats[i].player].skill = tapered_skill(
				estimator,
				predicted_skill(estimator, model, result->changes[i].mu_after, *outputs++),
				result->changes[i].mu_after, serving->entrances[i].games + 1);
}

static bool
is_novice(const Serving *serving, int32 games)
{
	return serving->model != NULL && games < serving->model->estimator->design.novice_games;
}

bool
novices_before(Roster *roster, LadderResult *result)
{
	Serving *serving = serving_of(roster);
	const Model *model = &roster->ladder->model;
	double shifts[MAX_MATCH_PLAYERS];
	Team strengths[MAX_MATCH_PLAYERS];
	bool any = false;

	for (int i = 0; i < result->match.count; i++)
	{
		const Rating *rating = &roster->ratings[result->seats[i].player];
		const Member *member = &roster->members[result->seats[i].player];

		shifts[i] = isfinite(member->skill) ? member->skill - rating->mu : 0;
		if (!member->rated && serving->model != NULL)
			shifts[i] = debut_shift(serving->model->estimator, model);
		any |= !isnan(member->skill) || is_novice(serving, rating->games);
	}
	if (!any)
		return false;

	MemoryContext caller = MemoryContextSwitchTo(serving->scratch);

	serving->entrances = read_entrances(result, roster->ratings);
	MemoryContextSwitchTo(roster->context);
	shifted_strengths(backend_host, model, &result->match, roster->ratings, shifts, strengths);
	model_type(model)->chances(model, strengths, result->match.teams, result->forecast);
	MemoryContextSwitchTo(caller);
	return true;
}

void
novices_after(Roster *roster, const LadderResult *result)
{
	Serving *serving = roster->serving;
	Service services[MAX_MATCH_PLAYERS];
	MemoryContext caller = MemoryContextSwitchTo(serving->scratch);

	for (int i = 0; i < result->match.count; i++)
	{
		int32 player = result->seats[i].player;

		services[i] =
			is_novice(serving, roster->ratings[player].games) ? SERVICE_ESTIMATE : SERVICE_NONE;
		if (services[i] == SERVICE_NONE)
			forget_novice(&roster->members[player]);
	}
	if (serving->model != NULL)
		serve(roster, result, services);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(serving->scratch);
}

/*
 * Refreshing
 */

typedef struct Refresh
{
	Roster *roster;
	int32 players; /* who have a stored rating */
	Rating *then;  /* for each, as far as the walk has come */
} Refresh;

/* A rating that has been set by hand since the last game gets no estimate, as in live play. */
static Service
service_in_refresh(const Refresh *refresh, const LadderResult *result, int seat)
{
	int32 player = result->seats[seat].player;
	const Rating *now = &refresh->roster->ratings[player];

	if (!is_novice(refresh->roster->serving, now->games))
		return SERVICE_NONE;
	return refresh->then[player].games + 1 == now->games &&
				   now->mu == result->changes[seat].mu_after
			   ? SERVICE_ESTIMATE
			   : SERVICE_PROFILE;
}

static void
refresh_result(void *context, LadderResult *result, Row *row)
{
	Refresh *refresh = context;
	Service services[MAX_MATCH_PLAYERS];
	bool any = false;

	for (int i = 0; i < result->match.count; i++)
		if (result->seats[i].player >= refresh->players)
			return;
	result_read_ratings(result, row);
	for (int i = 0; i < result->match.count; i++)
	{
		Rating *then = &refresh->then[result->seats[i].player];

		then->mu = result->changes[i].mu_before;
		then->sigma = result->changes[i].sigma_before;
		services[i] = service_in_refresh(refresh, result, i);
		any |= services[i] != SERVICE_NONE;
	}
	if (any)
	{
		refresh->roster->serving->entrances = read_entrances(result, refresh->then);
		serve(refresh->roster, result, services);
	}
	for (int i = 0; i < result->match.count; i++)
	{
		refresh->then[result->seats[i].player].games++;
		refresh->then[result->seats[i].player].last_played = result->match.played_at;
	}
}

/* It reads the ratings that each result stored, and so changes no rating and no forecast. */
static void
refresh_estimates(const Ladder *ladder)
{
	Roster *roster = roster_create(ladder);

	roster_read_all(roster);

	Refresh refresh = {roster, roster->count, host_array(backend_host, Rating, roster->count)};

	for (int32 player = 0; player < roster->count; player++)
	{
		forget_novice(&roster->members[player]);
		refresh.then[player].last_played = NEVER;
	}
	if (serving_of(roster)->model != NULL)
		walk_history(
			roster, &(HistoryVisitor){refresh_result, NULL, &refresh, "estimating the novices of"});
	roster_save(roster);
	roster_free(roster);
}

void
activate_novice_model(const Ladder *ladder, int32 version)
{
	if (version != 0)
		note_activation(ladder, version);
	refresh_estimates(ladder_set_novice_model(ladder, version));
}

PG_FUNCTION_INFO_V1(matchmake_activate_novice_model);
Datum
matchmake_activate_novice_model(PG_FUNCTION_ARGS)
{
	const Ladder *ladder = ladder_lock(ladder_arg(fcinfo, 0), ExclusiveLock);

	activate_novice_model(ladder,
						  PG_ARGISNULL(1) ? 0 : novice_model_arg(ladder, fcinfo, 1)->version);
	PG_RETURN_VOID();
}
