/*
 * training_settings.h
 *		The settings of a training run.
 */
#ifndef MATCHMAKE_TRAINING_SETTINGS_H
#define MATCHMAKE_TRAINING_SETTINGS_H

#include "pg/settings.h"

#include "datatype/timestamp.h"

#include "core/novice/trainer.h"

#define MAX_CANDIDATES 16
#define DEFAULT_TRAINING_MEMORY 192

typedef struct CandidateModel
{
	int form;
	int architecture;
} CandidateModel;

typedef struct TrainingSettings
{
	SettingList candidates; /* of CandidateModel */
	bool activate;

	const char *until; /* a timestamp; may be NULL */
	double burn_in;
	double holdout;
	int memory;
	SettingList statistics; /* of const char * */

	EstimatorDesign design; /* its layout has only the most slices */
	TrainingPlan plan;
} TrainingSettings;

extern TrainingSettings *training_settings_read(Jsonb *document);
extern TimestampTz training_cutoff(const TrainingSettings *settings);
extern Jsonb *training_settings_write(const TrainingSettings *settings);

extern const Setting training_settings[];

#endif
