/*
 * round.c
 *		The SQL functions tune and restore_rules.
 *
 * A round works on a copy of the tuner and takes no lock that a pass wants. Its only result is an
 * entry in the log, which the next pass adopts. So a round that fails changes nothing.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "pg/analysis/roll_up.h"
#include "pg/argument.h"
#include "pg/backend.h"
#include "pg/json.h"
#include "pg/queue/commands.h"
#include "pg/tune/log.h"

static RoundReport
run_round(QueueTuner *state)
{
	RoundReport report;

	check_core(tuner_round(state->tuner, tuner_time(state->now), &report));
	return report;
}

static int
tune_queue(int32 queue_id)
{
	if (!try_lock_object(LOCK_TUNING, queue_id, ExclusiveLock))
		return 0;

	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "matchmake round", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	const Queue *queue = queue_by_id(queue_id);
	int tuned = queue != NULL;

	if (tuned)
	{
		QueueTuner *state = current_tuner(queue);
		RoundReport report = run_round(state);

		log_round(state, &report, 0);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	return tuned;
}

PG_FUNCTION_INFO_V1(matchmake_tune);
Datum
matchmake_tune(PG_FUNCTION_ARGS)
{
	PreventCommandIfReadOnly("tune");

	/* Here as well as in a job, so that the views are quick wherever queues are tuned by hand. */
	roll_up_hours();
	if (!PG_ARGISNULL(0))
		PG_RETURN_INT32(tune_queue(queue_by_name(name_arg(fcinfo, 0, "queue"))->id));
	PG_RETURN_INT32(for_each_queue(all_queues(false), (QueueJob){"tuning", tune_queue}));
}

static void
freeze(text *name, const char *policy)
{
	JsonbParseState *patch = NULL;

	pushJsonbValue(&patch, WJB_BEGIN_OBJECT, NULL);
	json_push_member(&patch, "policy", json_string(policy));
	json_push_member(&patch, "tuning", json_string(tuning_mode_names[TUNING_FROZEN]));
	alter_queue(name, JsonbValueToJsonb(pushJsonbValue(&patch, WJB_END_OBJECT, NULL)));
}

PG_FUNCTION_INFO_V1(matchmake_restore_rules);
Datum
matchmake_restore_rules(PG_FUNCTION_ARGS)
{
	text *name = name_arg(fcinfo, 0, "queue");
	int32 entry = DatumGetInt32(required_arg(fcinfo, 1, "entry"));
	int32 queue_id = queue_by_name(name)->id;

	lock_object(LOCK_TUNING, queue_id, ExclusiveLock);

	const char *policy = entry_policy(queue_id, entry);

	if (policy == NULL)
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_OBJECT),
						errmsg("the tuning log of queue \"%s\" has no entry %d",
							   text_to_cstring(name), entry)));
	freeze(name, policy);

	/* One round tells how the present rules did, and another what the earlier ones will do. */
	const Queue *queue = queue_by_name(name);
	RoundReport report = run_round(current_tuner(queue));
	QueueTuner *state = current_tuner(queue);

	if (!adopt_entry(state, entry))
		ereport(
			ERROR,
			(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			 errmsg("entry %d no longer suits queue \"%s\"", entry, text_to_cstring(name)),
			 errdetail("Its tuner has since started afresh, as it does under another ladder.")));
	report.predicted = run_round(state).predicted;
	PG_RETURN_INT32(log_round(state, &report, entry));
}
