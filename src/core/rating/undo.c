/*
 * undo.c
 *		What a match overwrites in a rating, kept so that a repair can go back to before it.
 *
 * Of a player's matches from some time on, only the one that was rated first can have found them
 * last playing before that time. So its record is the one to restore, and likewise for each mode.
 */
#include "core/rating/undo.h"

#include "core/rating/trueskill2.h"

/* A record is as many of these words as its model and match need. */
typedef struct Undo
{
	double shown;
	int64 last_played;

	double volatility;

	double mode_mu;
	double mode_sigma;
	int64 mode_last_played; /* NEVER if this is the player's first match in the mode */
} Undo;

static bool
changes_mode_skills(const Model *model, const MatchResult *match)
{
	return match->mode != NULL && model->mode_sigma > 0;
}

static ModeSkill *
played_mode_skill(const Model *model, const MatchResult *match, const Rating *rating)
{
	return changes_mode_skills(model, match) ? find_mode_skill(rating, name_hash(match->mode))
											 : NULL;
}

int
undo_words(const Model *model, const MatchResult *match)
{
	size_t bytes = changes_mode_skills(model, match) ? sizeof(Undo)
				   : model->volatility > 0			 ? offsetof(Undo, mode_mu)
													 : offsetof(Undo, volatility);

	return (int) (bytes / sizeof(int64));
}

void
record_undo(const Model *model, const MatchResult *match, const Rating *rating, int64 *words)
{
	const ModeSkill *skill = played_mode_skill(model, match, rating);
	ModeSkill mode = skill != NULL ? *skill : (ModeSkill){.last_played = NEVER};
	Undo undo = {rating->shown, rating->last_played, rating->volatility,
				 mode.mu,		mode.sigma,			 mode.last_played};

	memcpy(words, &undo, undo_words(model, match) * sizeof(int64));
}

static void
restore_mode_skill(const Undo *undo, Rating *rating, ModeSkill *skill)
{
	if (undo->mode_last_played != NEVER)
		*skill = (ModeSkill){skill->mode, undo->mode_mu, undo->mode_sigma, undo->mode_last_played};
	else
	{
		rating->mode_count--;
		memmove(skill, skill + 1, (rating->modes + rating->mode_count - skill) * sizeof(ModeSkill));
	}
}

void
undo_match(const Model *model, const MatchResult *match, int64 since, double mu_before,
		   double sigma_before, const int64 *words, Rating *rating)
{
	ModeSkill *skill = played_mode_skill(model, match, rating);
	Undo undo = {0};

	memcpy(&undo, words, undo_words(model, match) * sizeof(int64));
	rating->games--;
	if (undo.last_played < since)
	{
		rating->mu = mu_before;
		rating->sigma = sigma_before;
		rating->shown = undo.shown;
		rating->last_played = undo.last_played;
		rating->volatility = undo.volatility;
	}
	if (skill != NULL && undo.mode_last_played < since)
		restore_mode_skill(&undo, rating, skill);
}
