/*
 * notes.c
 *		Takes note of what happens in a pass, and files the notes into memory.
 *
 * Notes wait in the pulse, so that a quiet queue writes only that small part at most passes.
 */
#include "core/tune/state.h"

/*
 * Latencies are too large for notes: they are read from a region's first tickets, then in passing.
 */
#define FIRST_SAMPLES 32
#define SAMPLES_PER_PASS 256

/* After so many tickets of a pass, only every so many matches are learned from. All are counted. */
#define LESSONS_PER_PASS 2000
#define LESSON_STRIDE 16

void
file_notes(Tuner *tuner)
{
	Pulse *pulse = tuner->pulse;
	const Note *end = pulse->notes + pulse->note_count;

	for (const Note *note = pulse->notes; note < end; note++)
		if (note->event == ARRIVED)
			sample_skill(&tuner->memory->sample, note->skill);
	fit_grid(tuner);

	for (const Note *note = pulse->notes; note < end; note++)
	{
		double predicted[METRICS] = {0};

		if (note->event == ARRIVED)
			remember_arrival(tuner->memory, note);
		else
		{
			if (!is_surging(pulse))
				learn_outcome(tuner, note, predicted);
			watch_outcome(tuner, note, predicted);
		}
	}
	pulse->note_count = 0;
	tuner->changed[TUNER_PULSE] = tuner->changed[TUNER_MEMORY] = true;
}

static Note *
take_note(Tuner *tuner, NoteKind event, const Ticket *ticket)
{
	grow_rows(tuner, row_of(ticket->home) + 1);

	Pulse *pulse = tuner->pulse;

	if (pulse->note_count == MAX_NOTES)
		file_notes(tuner);

	Note *note = &pulse->notes[pulse->note_count++];

	*note = (Note){.event = event,
				   .row = row_of(ticket->home),
				   .size = ticket->size,
				   .kind_key = ticket->kind_key,
				   .class_key = class_key(&tuner->forecast->head, ticket),
				   .weights_key = weights_key(&tuner->forecast->head, ticket),
				   .skill = mean_skill(ticket),
				   .unwatched = clamp(ticket->wait, 0, pulse->age - pulse->refreshed_age),
				   .actual[WAIT] = clamp(ticket->wait, 0, MAX_SECONDS)};
	tuner->changed[TUNER_PULSE] = true;
	return note;
}

void
tuner_note_arrival(Tuner *tuner, double now, const Pool *pool, const Ticket *ticket)
{
	double wait = clamp(ticket->wait, 0, MAX_SECONDS);

	grow_rows(tuner, row_of(pool->region_count));
	advance_clock(tuner, now);

	/* Traffic began with the oldest ticket, however late the first pass is. */
	if (!tuner->pulse->started)
		advance_rates(tuner->pulse, wait);
	tuner->pulse->started = true;

	bool files = tuner->pulse->note_count == MAX_NOTES;
	int row = take_note(tuner, ARRIVED, ticket)->row;
	int arrivals = ++tuner->arrivals;

	count_arrival(&tuner->pulse->rows[row], wait);
	if (row > 0 && ticket->latency_rows > 0 &&
		(tuner->memory->rows[row].sampled < FIRST_SAMPLES || files ||
		 (arrivals > MAX_NOTES && arrivals <= SAMPLES_PER_PASS)))
	{
		remember_latencies(tuner->memory, pool, ticket);
		tuner->changed[TUNER_MEMORY] = true;
	}
}

/*
 * The logistic stand-in for the normal: Phi(x) is near 1 / (1 + exp(-1.7 x)), and Luce's rule
 * carries it to any number of teams.
 */
void
estimate_win_chances(const Pool *pool, const Match *match, double *chances)
{
	double players[MAX_MATCH_PLAYERS];
	double all = 0, best = -INFINITY, sum = 0;

	for (int team = 0; team < match->teams; team++)
		chances[team] = players[team] = 0;
	for (int i = 0; i < match->count; i++)
	{
		const Ticket *ticket = &pool->tickets[match->placements[i].ticket];

		chances[match->placements[i].team] += mean_skill(ticket) * ticket->size;
		players[match->placements[i].team] += ticket->size;
		all += ticket->size;
	}
	for (int team = 0; team < match->teams; team++)
	{
		chances[team] /= Max(players[team], 1);
		best = Max(best, chances[team]);
	}

	double slope = 1.7 * sqrt(all / match->teams / 2) / pool->beta;

	for (int team = 0; team < match->teams; team++)
		sum += chances[team] = chances[team] == best ? 1 : exp(slope * (chances[team] - best));
	for (int team = 0; team < match->teams; team++)
		chances[team] /= sum;
}

static void
note_match(Tuner *tuner, const Pool *pool, const Match *match, bool learns)
{
	static const double unpredicted[METRICS];
	double chances[MAX_MATCH_PLAYERS];
	bool has_chances = learns && match->opening == NO_OPENING;
	SurplusShare share = learns ? share_surplus(pool, match) : (SurplusShare){0};

	if (has_chances)
		estimate_win_chances(pool, match, chances);
	for (const Placement *seat = match->placements; seat < match->placements + match->count; seat++)
	{
		const Ticket *ticket = &pool->tickets[seat->ticket];

		if (ticket->sent_back)
			continue;

		Note counted = {.event = MATCHED,
						.row = row_of(ticket->home),
						.size = ticket->size,
						.actual[WAIT] = Max(ticket->wait, 0)};
		Note *note = learns ? take_note(tuner, MATCHED, ticket) : &counted;

		note->surplus = seat->ticket == share.newest ? 0 : share.each;
		note->actual[PREDICTABILITY] = seat->metrics.predictability;
		note->actual[TEAM_BALANCE] = seat->metrics.team_balance;
		note->actual[LATENCY] = seat->metrics.latency;
		note->actual[WIN_RATE] = has_chances ? 100 * (chances[seat->team] - 1.0 / match->teams) : 0;
		if (!learns)
			watch_outcome(tuner, note, unpredicted);
	}
}

void
tuner_note_matches(Tuner *tuner, const Pool *pool, const MatchList *matches)
{
	/* The matches of the warm-up are not the policy's, and would mislead it for hours. */
	bool warm = tuner->pulse->age >= WARM_UP_SECONDS;
	int tickets = 0;

	for (int i = 0; i < matches->count; i++)
	{
		const Match *later = &matches->matches[Min(i + LOOK_AHEAD, matches->count - 1)];

		for (int seat = 0; seat < later->count; seat++)
			prefetch_ticket(&pool->tickets[later->placements[seat].ticket]);
		note_match(tuner, pool, &matches->matches[i],
				   warm && (tickets < LESSONS_PER_PASS || i % LESSON_STRIDE == 0));
		tickets += matches->matches[i].count;
	}
}

void
tuner_note_abandoned(Tuner *tuner, const Ticket *ticket)
{
	if (!ticket->sent_back)
		take_note(tuner, ABANDONED, ticket);
}
