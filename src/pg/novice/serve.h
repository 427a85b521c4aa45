/*
 * serve.h
 *		Novices' estimates, as results are rated.
 *
 * An estimate goes into the forecast and into Member.skill, and never into a Rating. Otherwise
 * later labels would contain earlier predictions.
 */
#ifndef MATCHMAKE_SERVE_H
#define MATCHMAKE_SERVE_H

#include "pg/ladder/result.h"

/*
 * For a ladder with a novice model, before a seated result is rated. Returns false if the match
 * has no novice. Otherwise it sets the forecast, and novices_after() must follow the rating.
 */
extern bool novices_before(Roster *roster, LadderResult *result);
extern void novices_after(Roster *roster, const LadderResult *result);

/* Gives every novice this version's estimate; 0 is none. Needs the ladder's exclusive lock. */
extern void activate_novice_model(const Ladder *ladder, int32 version);

#endif
