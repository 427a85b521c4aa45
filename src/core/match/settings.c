/*
 * settings.c
 *		The settings of a queue that the matcher reads.
 */
#include "core/bounds.h"
#include "core/match/matcher.h"

#define MAX_TOTAL (MAX_ATTRIBUTE_NUMBER * MAX_MATCH_PLAYERS)
#define MAX_GAP (2 * MAX_SKILL)

static const char *const total_scopes[] = {"team", "match", NULL};
static const char *const party_skills[] = {"mean", "best", NULL};

const Setting weight_settings[] = {
	{"predictability", SETTING_REAL, offsetof(Weights, predictability),
	 "Seconds of waiting worth one point of predictability between two players.", 0, MAX_WEIGHT, 2},
	{"team_balance", SETTING_REAL, offsetof(Weights, team_balance),
	 "Seconds of waiting worth one point of predictability between teams.", 0, MAX_WEIGHT, 2},
	{"latency", SETTING_REAL, offsetof(Weights, latency),
	 "Seconds of waiting worth one millisecond of latency.", 0, MAX_WEIGHT, 1},
	{"win_rate", SETTING_REAL, offsetof(Weights, win_rate),
	 "Seconds of waiting worth one point between a win rate and the fair share.", 0, MAX_WEIGHT, 0},
	{NULL},
};

static const Setting named_team_settings[] = {
	{"name", SETTING_TEXT, offsetof(NamedTeam, name), "The team's name.", .required = true},
	{"size", SETTING_INT, offsetof(NamedTeam, size), "Players in the team when it is full.", 1,
	 MAX_MATCH_PLAYERS, .required = true},
	{"min_size", SETTING_CURVE, offsetof(NamedTeam, min_size),
	 "Fewest players that the team may start with.", 1, MAX_MATCH_PLAYERS},
	{NULL},
};

#define ATTRIBUTE_SETTING                                                                          \
	{                                                                                              \
		"attribute", SETTING_TEXT, offsetof(AttributeRule, attribute), "The attribute's name.",    \
			.required = true                                                                       \
	}

static const Setting overlap_settings[] = {
	ATTRIBUTE_SETTING,
	{"min", SETTING_CURVE, offsetof(AttributeRule, min),
	 "Fewest values that all must share; 1 if left out.", 0, MAX_LABELS},
	{NULL},
};

static const Setting distance_settings[] = {
	ATTRIBUTE_SETTING,
	{"max", SETTING_CURVE, offsetof(AttributeRule, max), "Widest gap between any two tickets.", 0,
	 2 * MAX_ATTRIBUTE_NUMBER, .required = true},
	{NULL},
};

static const Setting total_settings[] = {
	ATTRIBUTE_SETTING,
	{"per", SETTING_CHOICE, offsetof(AttributeRule, per),
	 "Whether the total is a team's or the match's.", .choices = total_scopes},
	{"min", SETTING_CURVE, offsetof(AttributeRule, min), "The least total.", 0, MAX_TOTAL},
	{"max", SETTING_CURVE, offsetof(AttributeRule, max), "The most total.", 0, MAX_TOTAL},
	{NULL},
};

static const Setting role_settings[] = {
	{"name", SETTING_TEXT, offsetof(Role, name), "The role's name.", .required = true},
	{"count", SETTING_CURVE, offsetof(Role, count),
	 "Seats for the role in each team; 1 if left out.", 0, MAX_MATCH_PLAYERS},
	{"team", SETTING_TEXT, offsetof(Role, team), "The one named team that has these seats."},
	{NULL},
};

static const Setting cross_play_settings[] = {
	{"attribute", SETTING_TEXT, offsetof(CrossPlay, attribute),
	 "The attribute that names a player's platform.", .required = true},
	{NULL},
};

static const Setting newcomer_settings[] = {
	{"games", SETTING_INT, offsetof(Newcomers, games),
	 "A player with fewer games than this is a newcomer.", 1, 1000000, .required = true},
	{"max_skill", SETTING_CURVE, offsetof(Newcomers, max_skill),
	 "Highest skill that a newcomer may meet.", -MAX_SKILL, MAX_SKILL, .required = true},
	{NULL},
};

const Setting limit_settings[] = {
	{"skill_gap", SETTING_CURVE, offsetof(TicketLimits, skill_gap),
	 "Widest gap in skill between this ticket and another.", 0, MAX_GAP},
	{"team_gap", SETTING_CURVE, offsetof(TicketLimits, team_gap),
	 "Widest gap between the mean skills of two teams in this ticket's match.", 0, MAX_GAP},
	{"max_latency", SETTING_CURVE, offsetof(TicketLimits, max_latency),
	 "Most latency for this ticket.", 0, MAX_SECONDS},
	{"no_rematch", SETTING_CURVE, offsetof(TicketLimits, no_rematch),
	 "Seconds for which this ticket avoids its players' last opponents.", 0, MAX_SECONDS},
	{NULL},
};

#define LIST_OF(type, settings) .members = (settings), .item_size = sizeof(type)
#define FIELD(name, type) #name, type, offsetof(MatchSettings, name)

const Setting match_settings[] = {
	{FIELD(teams, SETTING_INT), "Teams in a match.", 1, MAX_MATCH_PLAYERS, 2},
	{FIELD(team_size, SETTING_INT), "Players in a team.", 1, MAX_MATCH_PLAYERS, 1},
	{FIELD(named_teams, SETTING_LIST), "Teams with names and sizes of their own, in order.",
	 LIST_OF(NamedTeam, named_team_settings)},
	{FIELD(min_teams, SETTING_CURVE), "Fewest teams that a match may start with.", 2,
	 MAX_MATCH_PLAYERS},
	{FIELD(min_team_size, SETTING_CURVE), "Fewest players that a team may start with.", 1,
	 MAX_MATCH_PLAYERS},
	{FIELD(uneven_teams, SETTING_BOOL), "Whether short-handed teams may differ by one player."},
	{FIELD(weights, SETTING_OBJECT), "Seconds of waiting that one unit of each metric is worth.",
	 .members = weight_settings},
	{FIELD(party_skill, SETTING_CHOICE), "Whether a party counts as its mean or its best player.",
	 .choices = party_skills},
	{FIELD(skill_gap, SETTING_CURVE), "Widest gap in skill between any two tickets of a match.", 0,
	 MAX_GAP},
	{FIELD(team_gap, SETTING_CURVE), "Widest gap between the mean skills of two teams.", 0,
	 MAX_GAP},
	{FIELD(party_leniency, SETTING_REAL), "Multiplies team_gap when a party is in the match.", 1,
	 100, 1.2},
	{FIELD(max_latency, SETTING_CURVE), "Most latency for a ticket, by its own wait.", 0,
	 MAX_SECONDS},
	{FIELD(equal, SETTING_TEXTS), "Attributes that must be the same for all in a match."},
	{FIELD(overlap, SETTING_LIST), "Attributes in which all in a match must share a value.",
	 LIST_OF(AttributeRule, overlap_settings)},
	{FIELD(distance, SETTING_LIST), "Numeric attributes that must be close for all in a match.",
	 LIST_OF(AttributeRule, distance_settings)},
	{FIELD(totals, SETTING_LIST), "Bounds on the sum of an attribute over a team or a match.",
	 LIST_OF(AttributeRule, total_settings)},
	{FIELD(roles, SETTING_LIST), "Seats in each team for players who offer a role.",
	 LIST_OF(Role, role_settings)},
	{FIELD(cross_play, SETTING_OBJECT), "Lets platforms mix only by mutual consent.",
	 .members = cross_play_settings},
	{FIELD(newcomers, SETTING_OBJECT), "Keeps new players from the very best.",
	 .members = newcomer_settings},
	{FIELD(no_rematch, SETTING_CURVE), "Seconds after a match until its opponents may meet again.",
	 0, MAX_SECONDS},
	{FIELD(party_gap, SETTING_CURVE),
	 "Widest gap in size between the largest parties of two teams.", 0, MAX_MATCH_PLAYERS},
	{FIELD(team_spread, SETTING_CURVE), "Widest gap in skill between two tickets of one team.", 0,
	 MAX_GAP},
	{NULL},
};
