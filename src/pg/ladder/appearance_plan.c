/*
 * appearance_plan.c
 *		Shows the planner the way from a result to its appearances.
 *
 * The view of players' results joins the two tables on the match's id. That serves a search by
 * player, but a search by match also needs the appearance's key: its batch, and one of the result's
 * players. Written as plain conditions, those would be taken to thin the join to almost nothing,
 * and every query on top of the view would be planned for a handful of rows. As functions with this
 * support they reach the index just the same, and are known to remove no rows.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_am.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/pathnodes.h"
#include "nodes/supportnodes.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "utils/lsyscache.h"

#include "pg/argument.h"

#define USUAL_PLAYERS 10.0 /* in a match */

PG_FUNCTION_INFO_V1(matchmake_is_among);
Datum
matchmake_is_among(PG_FUNCTION_ARGS)
{
	int count;
	text **players = array_names(PG_GETARG_DATUM(1), "players", &count);

	for (int i = 0; i < count; i++)
		if (compare_names(players[i], PG_GETARG_TEXT_PP(0)) == 0)
			PG_RETURN_BOOL(true);
	PG_RETURN_BOOL(false);
}

/* For f(column, value), "column = value"; or "column = ANY (value)" if the value is an array. */
static List *
index_condition(SupportRequestIndexCondition *request)
{
	List *arguments = castNode(FuncExpr, request->node)->args;
	Oid type = exprType(linitial(arguments));
	Oid equals = get_opfamily_member(request->opfamily, type, type, BTEqualStrategyNumber);

	if (request->indexarg != 0 || request->index->relam != BTREE_AM_OID || !OidIsValid(equals) ||
		!is_pseudo_constant_for_index(request->root, lsecond(arguments), request->index))
		return NIL;
	request->lossy = false;
	if (exprType(lsecond(arguments)) == type)
		return list_make1(make_opclause(equals, BOOLOID, false, linitial(arguments),
										lsecond(arguments), InvalidOid, InvalidOid));

	ScalarArrayOpExpr *any = makeNode(ScalarArrayOpExpr);

	any->opno = equals;
	any->opfuncid = get_opcode(equals);
	any->useOr = true;
	any->inputcollid = request->indexcollation;
	any->args = list_copy(arguments);
	any->location = -1;
	return list_make1(any);
}

/*
 * In a join on the match's id all rows pass. For a single result there may be no such join, as the
 * id is then a constant on both sides, and the batch stands for both conditions.
 */
static Selectivity
selectivity(const SupportRequestSelectivity *request)
{
	const Var *column = linitial(request->args);
	const Var *value = lsecond(request->args);

	if (!IsA(column, Var) || !IsA(value, Var) || column->vartype != INT8OID)
		return 1;

	bool one_result = request->is_join ? find_base_rel(request->root, value->varno)->rows <= 1
									   : (int) column->varno == request->varRelid;
	double appearances = find_base_rel(request->root, column->varno)->tuples;

	return one_result ? USUAL_PLAYERS / Max(appearances, USUAL_PLAYERS) : 1;
}

PG_FUNCTION_INFO_V1(matchmake_implied_condition);
Datum
matchmake_implied_condition(PG_FUNCTION_ARGS)
{
	Node *request = (Node *) PG_GETARG_POINTER(0);

	if (IsA(request, SupportRequestIndexCondition))
		PG_RETURN_POINTER(index_condition((SupportRequestIndexCondition *) request));
	if (!IsA(request, SupportRequestSelectivity))
		PG_RETURN_POINTER(NULL);
	((SupportRequestSelectivity *) request)->selectivity =
		selectivity((SupportRequestSelectivity *) request);
	PG_RETURN_POINTER(request);
}
