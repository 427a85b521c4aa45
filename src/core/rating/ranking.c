/*
 * ranking.c
 *		What a finishing order says of teams whose performances are normal.
 *
 * This is TrueSkill's expectation propagation (Herbrich, Minka and Graepel, 2006) on a chain of
 * places, each ahead of the next by more than the draw margin. The paper also chains tied teams,
 * which makes their ratings depend on the order in which they are listed. Here a shared place is
 * a level of its own, which each of its teams performed close to (Nikolenko and Sirotkin, 2010).
 */
#include "core/rating/ranking.h"

#define MAX_SWEEPS 100

/* Sweeps end when no difference's mean moves by more than this many of its deviations. */
#define SETTLED 1e-7

/* A normal density in natural parameters, in which multiplying is adding. */
typedef struct Message
{
	double precision;
	double shift; /* precision * mean */
} Message;

/* The performance of a team, or the level of a shared place. */
typedef struct Node
{
	Message prior;
	Message received;
} Node;

/* Says that one node is ahead of another by more than the margin, or else within it. */
typedef struct Constraint
{
	int ahead;
	int behind;
	double margin;
	bool tied;
	Message to_ahead;
	Message to_behind;
	double difference; /* its mean by the other messages, when last visited */
} Constraint;

typedef struct Graph
{
	int node_count;
	int constraint_count;
	Node nodes[MAX_MATCH_PLAYERS * 3 / 2];
	Constraint constraints[MAX_MATCH_PLAYERS * 3 / 2];
} Graph;

double
draw_margin_unit(double beta, double draw_probability)
{
	/* A ladder asks for the same quantile in every match. */
	static double known_probability = 0;
	static double quantile = 0;

	if (draw_probability != known_probability)
	{
		/* Newton's method on a concave function climbs from 0 to the root and never past it. */
		double step;

		quantile = 0;
		do
		{
			step = (normal_cdf(-quantile) - (1 - draw_probability) / 2) / normal_pdf(quantile);
			quantile += step;
		} while (step > 1e-12);
		known_probability = draw_probability;
	}
	return beta * quantile;
}

static inline Moments
belief_without(const Node *node, Message message)
{
	double others = node->received.precision - message.precision;
	double variance = 1 / (node->prior.precision + Max(others, 0));

	return (Moments){(node->prior.shift + (node->received.shift - message.shift)) * variance,
					 variance};
}

static inline void
replace_message(Node *node, Message *message, Message next)
{
	node->received.precision += next.precision - message->precision;
	node->received.shift += next.shift - message->shift;
	*message = next;
}

static inline Message
message_from(Evidence evidence, Moments belief)
{
	double kept = 1 - belief.variance * evidence.curvature;
	double gain = 1 / Max(kept, 1e-15);

	return (Message){gain * evidence.curvature,
					 gain * (evidence.slope + belief.mean * evidence.curvature)};
}

/* Refreshes a constraint's two messages. Returns whether it had settled. */
static inline bool
visit(Graph *graph, Constraint *constraint)
{
	Node *ahead = &graph->nodes[constraint->ahead];
	Node *behind = &graph->nodes[constraint->behind];
	Moments first = belief_without(ahead, constraint->to_ahead);
	Moments second = belief_without(behind, constraint->to_behind);
	double mean = first.mean - second.mean;
	double variance = first.variance + second.variance;
	Evidence evidence = difference_evidence(mean, variance, constraint->margin, constraint->tied);

	replace_message(ahead, &constraint->to_ahead, message_from(evidence, first));
	replace_message(behind, &constraint->to_behind,
					message_from((Evidence){-evidence.slope, evidence.curvature}, second));

	double moved = mean - constraint->difference;

	constraint->difference = mean;
	return moved * moved < SETTLED * SETTLED * variance;
}

static void
propagate(Graph *graph)
{
	int last = graph->constraint_count - 1;

	visit(graph, &graph->constraints[0]);
	for (int sweep = 0; sweep < MAX_SWEEPS; sweep++)
	{
		bool settled = sweep > 0;

		for (int step = 1; step <= last; step++)
			settled &= visit(graph, &graph->constraints[sweep % 2 == 0 ? step : last - step]);
		if (settled)
			break;
	}
}

static Constraint *
add_constraint(Graph *graph, int ahead, int behind, double margin, bool tied)
{
	Constraint *constraint = &graph->constraints[graph->constraint_count++];

	*constraint = (Constraint){ahead, behind, margin, tied};
	return constraint;
}

/*
 * Ties teams to the level of their place. The radius gives the gap between two of them the same
 * variance as a gap that lies anywhere within the draw margin.
 */
static void
tie_to_level(Graph *graph, int level, const int *members, int count, double margin)
{
	double radius = margin * M_SQRT1_2;
	Node *node = &graph->nodes[level];

	/* A level has no prior of its own; this one is just enough to keep it finite. */
	*node = (Node){{INFINITY, 0}};
	for (int i = 0; i < count; i++)
	{
		Constraint *constraint = add_constraint(graph, members[i], level, radius, true);
		Message prior = graph->nodes[members[i]].prior;
		double blur = 1 / (1 + prior.precision * radius * radius / 3);
		Message first = {prior.precision * blur, prior.shift * blur};

		replace_message(node, &constraint->to_behind, first);
		if (first.precision * 1e-12 < node->prior.precision)
			node->prior = (Message){first.precision * 1e-12, first.shift * 1e-12};
	}
}

static void
chain_places(Graph *graph, const Team *teams, const int32 *ranks, const int *order, int count,
			 double margin_unit)
{
	int previous = -1;
	double previous_size = 0;

	for (int from = 0, to; from < count; from = to)
	{
		double size = 0;

		to = end_of_place(ranks, order, count, from);
		for (int i = from; i < to; i++)
			size += (double) teams[order[i]].size / (to - from);

		int place = to - from > 1 ? graph->node_count++ : order[from];

		if (previous >= 0)
			add_constraint(graph, previous, place, margin_unit * sqrt(previous_size + size), false);
		if (to - from > 1)
			tie_to_level(graph, place, order + from, to - from, margin_unit * sqrt(2 * size));
		previous = place;
		previous_size = size;
	}
}

/* Means are taken from the winner's, and variances kept within a range that sums can resolve. */
static void
add_teams(Graph *graph, const Team *teams, int count, double origin)
{
	double widest = 0;

	for (int t = 0; t < count; t++)
		widest = Max(widest, teams[t].variance);
	for (int t = 0; t < count; t++)
	{
		double precision = 1 / Max(teams[t].variance, widest * 1e-10);

		graph->nodes[t] = (Node){{precision, precision * (teams[t].mean - origin)}};
	}
	graph->node_count = count;
	graph->constraint_count = 0;
}

static void
many_team_evidence(const Team *teams, const int32 *ranks, int count, double margin_unit,
				   Evidence *evidence)
{
	Graph graph;
	int order[MAX_MATCH_PLAYERS];

	order_teams(teams, ranks, count, order);
	add_teams(&graph, teams, count, teams[order[0]].mean);
	chain_places(&graph, teams, ranks, order, count, margin_unit);
	propagate(&graph);

	for (int place = 0; place < count; place++)
	{
		int t = order[place];
		Message prior = graph.nodes[t].prior;
		Message received = graph.nodes[t].received;
		double total = prior.precision + received.precision;

		if (place > 0 && teams_are_twins(teams, ranks, t, order[place - 1]))
			evidence[t] = evidence[order[place - 1]];
		else
			evidence[t] = (Evidence){
				(received.shift * prior.precision - received.precision * prior.shift) / total,
				Max(received.precision, 0) * prior.precision / total};
	}
}

void
ranking_evidence(const Team *teams, const int32 *ranks, int count, double margin_unit,
				 Evidence *evidence)
{
	if (count > 2)
	{
		many_team_evidence(teams, ranks, count, margin_unit, evidence);
		return;
	}
	evidence[0] = duel_evidence(
		teams[0].mean - teams[1].mean, teams[0].variance + teams[1].variance,
		margin_unit * sqrt(teams[0].size + teams[1].size), score_against(ranks[0], ranks[1]));
	evidence[1] = (Evidence){-evidence[0].slope, evidence[0].curvature};
}
