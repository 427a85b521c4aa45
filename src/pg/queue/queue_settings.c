/*
 * queue_settings.c
 *		The settings of a queue. Those that shape a match are described in src/core/match.
 */
#include "pg/queue/queue.h"

#include "core/bounds.h"
#include "core/tune/tuner.h"
#include "pg/argument.h"
#include "pg/queue/match.h"
#include "pg/settings.h"

const Setting queue_settings[] = {
	{"ladder", SETTING_TEXT, offsetof(QueueSettings, ladder),
	 "Whose ratings the queue uses. Left out, it is a ladder with the queue's name."},
	{"policy", SETTING_CHOICE, offsetof(QueueSettings, policy), "When to settle for a match.",
	 .fallback = POLICY_PRICE, .choices = policy_names},
	{"tuning", SETTING_CHOICE, offsetof(QueueSettings, tuning),
	 "Whether the policy is in force, only logged, or kept as it is.",
	 .choices = tuning_mode_names},
	{"timeout", SETTING_REAL, offsetof(QueueSettings, timeout), "Seconds until a ticket expires.",
	 .min = 0.001, .max = MAX_SECONDS, .fallback = 1800},
	{"accept_within", SETTING_REAL, offsetof(QueueSettings, accept_within),
	 "Seconds that players have to accept a match. Left out, there is no ready check.",
	 .min = 0.001, .max = MAX_SECONDS, .fallback = NAN},
	{"claims", SETTING_BOOL, offsetof(QueueSettings, claims),
	 "Whether new matches are offered to claim_matches."},
	{"backfill", SETTING_REAL, offsetof(QueueSettings, backfill),
	 "Seconds from the start of a match in which its open places are filled.", .max = MAX_SECONDS},
	{"result_within", SETTING_REAL, offsetof(QueueSettings, result_within),
	 "Seconds from the start of a match until it is aborted for want of a result.", .min = 0.001,
	 .max = MAX_SECONDS, .fallback = 7 * SECS_PER_DAY},
	{"retention", SETTING_REAL, offsetof(QueueSettings, retention),
	 "Seconds for which ended tickets and matches are kept. Results and hourly figures stay.",
	 .min = 3600, .max = MAX_SECONDS, .fallback = 90 * SECS_PER_DAY},
	{"regions", SETTING_JSON, offsetof(QueueSettings, regions),
	 "Latency from each region to each, for tickets that give a region alone."},
	{NULL}};

#define QUEUE_GROUPS(settings)                                                                     \
	((SettingGroup[]){{queue_settings, settings}, {match_settings, &(settings)->match}, {NULL}})

QueueSettings *
parse_queue_settings(Jsonb *document)
{
	QueueSettings *settings = palloc0(sizeof(QueueSettings));
	Reason reason;

	settings_read(document, QUEUE_GROUPS(settings));
	settings->document = document;
	if (settings_pass_limit(&settings->match, &reason))
		past_limit("%s", reason.text);
	if (settings_conflict(&settings->match, settings->timeout, &reason))
		invalid_input("the rules can never be met: %s", reason.text);
	list_attributes(&settings->match, &settings->attributes);
	settings->region_latency = read_region_latency(settings->regions);
	return settings;
}

PG_FUNCTION_INFO_V1(matchmake_queue_settings);
Datum
matchmake_queue_settings(PG_FUNCTION_ARGS)
{
	QueueSettings *settings = parse_queue_settings(PG_GETARG_JSONB_P(0));

	PG_RETURN_JSONB_P(settings_write(QUEUE_GROUPS(settings)));
}
