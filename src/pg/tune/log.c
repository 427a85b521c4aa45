/*
 * log.c
 *		The entries of a queue's tuning log, each with the rules that it put in force.
 */
#include "pg/tune/log.h"

#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "core/bounds.h"
#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/json.h"
#include "pg/tune/inbox.h"
#include "pg/tune/tables.h"

/* A hundred days of rounds at the default pace. */
#define KEPT_ENTRIES 10000

static Row *
find_entry(Store *log, int32 queue_id, int32 entry)
{
	return store_find(
		log, STORE_KEY("tuning_entry_newest", Int32GetDatum(queue_id), Int32GetDatum(entry)));
}

static ArrayType *
outlook_array(const Outlook *outlook)
{
	double values[] = {outlook->wait, outlook->metrics.predictability,
					   outlook->metrics.team_balance, outlook->metrics.latency, outlook->cost};

	return make_real_array(values, lengthof(values));
}

static void
push_outlook(JsonbParseState **json, const char *prefix, const Outlook *outlook)
{
	json_push_member(json, psprintf("%s_wait", prefix), json_real(outlook->wait));
	json_push_member(json, psprintf("%s_predictability", prefix),
					 json_real(outlook->metrics.predictability));
	json_push_member(json, psprintf("%s_latency", prefix), json_real(outlook->metrics.latency));
	json_push_member(json, psprintf("%s_cost", prefix), json_real(outlook->cost));
}

static void
push_region(JsonbParseState **json, const QueueTuner *state, const RegionReport *report)
{
	static const struct
	{
		Alarm alarm;
		const char *name;
	} alarms[] = {
		{ALARM_WAIT, "wait"}, {ALARM_PREDICTABILITY, "predictability"}, {ALARM_LATENCY, "latency"}};

	pushJsonbValue(json, WJB_BEGIN_OBJECT, NULL);
	if (report->region != NO_REGION)
		json_push_member(json, "region", json_text(tuner_region_name(state, report->region)));
	json_push_member(json, "tickets", json_real(trunc(report->tickets)));
	json_push_member(json, "matched", json_real(trunc(report->matched)));
	json_push_member(json, "expected", json_real(report->expected));
	if (report->tickets > 0)
	{
		push_outlook(json, "predicted", &report->predicted);
		push_outlook(json, "actual", &report->actual);
	}
	json_push_key(json, "alerts");
	pushJsonbValue(json, WJB_BEGIN_ARRAY, NULL);
	for (size_t i = 0; i < lengthof(alarms); i++)
		if (report->alarms & alarms[i].alarm)
			json_push_element(json, json_string(alarms[i].name));
	pushJsonbValue(json, WJB_END_ARRAY, NULL);
	pushJsonbValue(json, WJB_END_OBJECT, NULL);
}

static void
close_entry(Store *log, Row *entry, const QueueTuner *state, const RoundReport *report)
{
	Row *row = store_copy_row(log, entry, ENTRY_TICKETS);
	JsonbParseState *json = NULL;

	pushJsonbValue(&json, WJB_BEGIN_ARRAY, NULL);
	for (int i = 0; i < report->region_count; i++)
		push_region(&json, state, &report->regions[i]);
	row_set_pointer(row, ENTRY_REGIONS,
					JsonbValueToJsonb(pushJsonbValue(&json, WJB_END_ARRAY, NULL)));
	row_set(row, ENTRY_TICKETS, Float8GetDatum(report->tickets));
	row_set_pointer(row, ENTRY_ACTUAL, report->tickets > 0 ? outlook_array(&report->actual) : NULL);
	store_update(log, &entry->tts_tid, row);
}

static ArrayType *
region_names(const QueueTuner *state)
{
	text *names[MAX_REGIONS];

	for (int i = 0; i < state->known_regions; i++)
		names[i] = tuner_region_name(state, i);
	return make_text_array(names, state->known_regions);
}

static bytea *
saved_rules(Tuner *tuner)
{
	size_t size;
	const char *bytes = tuner_save(tuner, TUNER_RULES, &size);

	return cstring_to_text_with_len(bytes, (int) size);
}

int32
log_round(QueueTuner *state, const RoundReport *report, int32 restored_from)
{
	int32 queue_id = state->queue->id;
	Store *log = store_open("tuning_entry", STORE_WRITE);
	Row *old = store_find(log, STORE_KEY("tuning_entry_newest", Int32GetDatum(queue_id)));
	int32 entry = old != NULL ? DatumGetInt32(row_get(old, ENTRY_NUMBER)) + 1 : 1;

	if (old != NULL)
		close_entry(log, old, state, report);
	if (entry > KEPT_ENTRIES && (old = find_entry(log, queue_id, entry - KEPT_ENTRIES)) != NULL)
		store_try_delete(log, &old->tts_tid);

	Row *row = store_new_row(log);

	row_set(row, ENTRY_QUEUE_ID, Int32GetDatum(queue_id));
	row_set(row, ENTRY_NUMBER, Int32GetDatum(entry));
	row_set(row, ENTRY_TUNED_AT, TimestampTzGetDatum(state->now));
	row_set(row, ENTRY_LADDER_ID, Int32GetDatum(state->queue->ladder_id));
	if (restored_from != 0)
		row_set(row, ENTRY_RESTORED_FROM, Int32GetDatum(restored_from));
	row_set(row, ENTRY_POLICY, CStringGetTextDatum(policy_names[state->settings.policy]));
	row_set(row, ENTRY_TUNING, CStringGetTextDatum(tuning_mode_names[state->settings.mode]));
	row_set_pointer(row, ENTRY_REGION_NAMES, region_names(state));
	row_set_pointer(row, ENTRY_RULES, saved_rules(state->tuner));
	row_set(row, ENTRY_RATE,
			Float8GetDatum(state->passes.first_at != DT_NOBEGIN ? report->rate : 0));
	row_set_pointer(row, ENTRY_PREDICTED, outlook_array(&report->predicted));
	store_insert(log, row);
	store_close(log);
	post_entry(queue_id, entry);
	return entry;
}

static bool
suits(const Row *entry, const QueueTuner *state)
{
	int count;
	text **names = array_names(row_get(entry, ENTRY_REGION_NAMES), "regions", &count);

	if (DatumGetInt32(row_get(entry, ENTRY_LADDER_ID)) != state->queue->ladder_id ||
		count > state->known_regions)
		return false;
	for (int i = 0; i < count; i++)
		if (compare_names(names[i], tuner_region_name(state, i)) != 0)
			return false;
	return true;
}

bool
adopt_entry(QueueTuner *state, int32 entry)
{
	Store *log = store_open("tuning_entry", STORE_READ);
	Row *row = find_entry(log, state->queue->id, entry);
	bool adopted = row != NULL && suits(row, state);

	if (adopted)
	{
		const bytea *rules = DatumGetByteaPP(row_get(row, ENTRY_RULES));
		TimestampTz tuned_at = DatumGetTimestampTz(row_get(row, ENTRY_TUNED_AT));

		/* Not as of now, so that the outcome is the same whoever adopts it, and whenever. */
		check_core(tuner_adopt(state->tuner, tuner_time(Max(tuned_at, state->passes.last_at)),
							   VARDATA_ANY(rules), VARSIZE_ANY_EXHDR(rules)));
	}
	store_close(log);
	return adopted;
}

void
delete_entries(int32 queue_id)
{
	Store *log = store_open("tuning_entry", STORE_WRITE);
	StoreScan *scan = store_scan(log, STORE_KEY("tuning_entry_newest", Int32GetDatum(queue_id)));

	for (Row *row; (row = store_next(scan)) != NULL;)
		store_delete(log, &row->tts_tid);
	store_end_scan(scan);
	store_close(log);
}

char *
entry_policy(int32 queue_id, int32 entry)
{
	Store *log = store_open("tuning_entry", STORE_READ);
	Row *row = find_entry(log, queue_id, entry);
	char *policy = row != NULL ? TextDatumGetCString(row_get(row, ENTRY_POLICY)) : NULL;

	store_close(log);
	return policy;
}

QueueTuner *
current_tuner(const Queue *queue)
{
	/* In this order, an entry that a pass takes meanwhile is adopted twice, and not missed. */
	Mail mail = read_mail(queue->id, STORE_READ);
	QueueTuner *state = load_tuner(queue, clock_now());

	if (mail.entry != 0)
		adopt_entry(state, mail.entry);
	return state;
}
