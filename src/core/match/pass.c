/*
 * pass.c
 *		Sets up a pass: its memory, the facts about its pool, and the rules in force.
 */
#include "core/match/rule.h"

#define BLOCK_BYTES 32768

/* The simulator makes millions of tiny passes, which this serves without calling the host. */
void *
pass_allocate(Pass *pass, size_t bytes)
{
	bytes = MAXALIGN(bytes);
	if (bytes <= pass->spare_bytes)
	{
		pass->spare_bytes -= bytes;
		return memset(pass->spare + pass->spare_bytes, 0, bytes);
	}

	size_t extra = bytes < BLOCK_BYTES ? BLOCK_BYTES : 0;
	char *block = pass->host->allocate(pass->host, PG_CACHE_LINE_SIZE + bytes + extra);
	char *memory = (char *) CACHELINEALIGN(block + sizeof(void *));

	*(void **) block = pass->blocks;
	pass->blocks = block;
	if (extra > 0)
	{
		pass->spare = memory + bytes;
		pass->spare_bytes = extra;
	}
	return memory;
}

static void
survey_pool(Pass *pass)
{
	const Pool *pool = pass->pool;

	pass->ticket_count = pool->count;
	for (int i = 0; i < pool->opening_count; i++)
		pass->ticket_count =
			Max(pass->ticket_count, pool->openings[i].first_ticket + pool->openings[i].count);

	for (int i = 0; i < pass->ticket_count; i++)
	{
		const Ticket *ticket = &pool->tickets[i];

		pass->largest_party = Max(pass->largest_party, ticket->size);
		pass->kinds = Max(pass->kinds, ticket->kind + 1);
		pass->any_latency |= ticket->latency_rows > 0;
		pass->any_weights |= ticket->weights != NULL;
		pass->any_details |= ticket->details != NULL;
		pass->any_limits |= limits_of(ticket) != NULL;
	}
}

static void
read_shape(Pass *pass)
{
	const MatchSettings *settings = pass->settings;
	Shape *full = &pass->full;

	full->teams = match_teams(settings);
	full->sizes = pass_array(pass, int, full->teams);
	for (int team = 0; team < full->teams; team++)
		full->seats += full->sizes[team] = match_team_size(settings, team);

	bool may_be_short = may_start_short(settings);

	pass->fewest_seats = may_be_short ? 1 : full->seats;
	pass->timed |= may_be_short;
}

static void
make_workspace(Pass *pass)
{
	int seats = pass->full.seats;
	int teams = pass->full.teams;

	/* A running match keeps its size when the settings change. */
	for (int i = 0; i < pass->pool->opening_count; i++)
	{
		seats = MAX_MATCH_PLAYERS;
		teams = Max(teams, pass->pool->openings[i].teams);
	}

	pass->shape.sizes = pass_array(pass, int, teams);
	pass->draft.members = pass_array(pass, const Entry *, seats + 1);
	pass->team.members = pass_array(pass, const Entry *, seats + 1);
	pass->best.group.members = pass_array(pass, const Entry *, seats);
	pass->best.shape.sizes = pass_array(pass, int, teams);
	pass->best.team_of = pass_array(pass, int, seats);
	pass->parties = pass_array(pass, Party, seats);
	pass->room = pass_array(pass, int, teams);
	pass->team_means = pass_array(pass, double, teams);
	pass->team_points = pass_array(pass, double, teams);
	pass->split.team_of = pass_array(pass, int, seats);
	pass->split.workspace = pass_allocate(pass, split_workspace_size(seats, teams));
}

void
pass_begin(Pass *pass, PassBuffer *buffer)
{
	pass->spare = (char *) buffer;
	pass->spare_bytes = sizeof(PassBuffer);
	pass->points = points_scale(pass->pool->beta);
	pass->surcharge = pass->policy != NULL ? pass->policy->surcharge : 0;
	survey_pool(pass);
	read_shape(pass);
	make_workspace(pass);

	note_curve(pass, &pass->settings->skill_gap);
	note_curve(pass, &pass->settings->team_gap);
	note_curve(pass, &pass->settings->max_latency);
	pass->timed |= pass->any_limits;
	start_rules(pass);
}

void
pass_end(Pass *pass)
{
	while (pass->blocks != NULL)
	{
		void *block = pass->blocks;

		pass->blocks = *(void **) block;
		pass->host->release(pass->host, block);
	}
}
