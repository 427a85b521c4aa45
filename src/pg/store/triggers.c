/*
 * triggers.c
 *		Runs the AFTER ROW triggers that an administrator, or a tool, has put on our tables.
 *
 * We make none ourselves. But pg_repack and trigger-based replication learn of changes by them,
 * and would silently lose any that a store kept to itself.
 */
#include "pg/store/internal.h"

#include "commands/trigger.h"
#include "executor/executor.h"
#include "utils/snapmgr.h"

/* Each change is a query of its own, since those of several stores interleave. */
void
run_row_triggers(Relation table, ItemPointer old_id, Row *new_row)
{
	EState *executor = CreateExecutorState();
	MemoryContext caller = MemoryContextSwitchTo(executor->es_query_cxt);
	ResultRelInfo *target = makeNode(ResultRelInfo);

	/* Events are written at commit, when no snapshot is active. */
	PushActiveSnapshot(GetTransactionSnapshot());
	InitResultRelInfo(target, table, 0, NULL, 0);
	AfterTriggerBeginQuery();
	if (old_id == NULL)
		ExecARInsertTriggers(executor, target, new_row, NIL, NULL);
	else if (new_row == NULL)
		ExecARDeleteTriggers(executor, target, old_id, NULL, NULL, false);
	else
		ExecARUpdateTriggers(executor, target, NULL, NULL, old_id, NULL, new_row, NIL, NULL, false);
	AfterTriggerEndQuery(executor);
	PopActiveSnapshot();

	ExecCloseResultRelations(executor);
	ExecResetTupleTable(executor->es_tupleTable, false);
	MemoryContextSwitchTo(caller);
	FreeExecutorState(executor);
}
