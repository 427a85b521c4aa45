/*
 * trainer.h
 *		Trains an estimator of any form and architecture on the earlier part of a cohort.
 */
#ifndef MATCHMAKE_TRAINER_H
#define MATCHMAKE_TRAINER_H

#include "core/novice/cohort.h"

typedef struct TrainingPlan
{
	int seed;
	int epochs;
	int max_steps;
	int batch_size;
	double learning_rate;
	double weight_decay;

	/* Called after each step, unless NULL. */
	void (*report)(void *context, int steps);
	void *report_context;
} TrainingPlan;

/*
 * Learns from nothing that happened at the cut or after it. Sets *steps to how many lie behind the
 * weights that it kept, or to -1 if there was nothing to learn from.
 */
extern CoreStatus train_estimator(const Cohort *cohort, int64 cut, const TrainingPlan *plan,
								  Estimator *estimator, int *steps);

/* calibrate.c: sets the bins and scales from the samples that were served before the cut. */
extern CoreStatus calibrate_estimator(const Cohort *cohort, int64 cut, Estimator *estimator);

#endif
