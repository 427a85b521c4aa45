/*
 * settings.c
 *		The settings of a queue that the matcher reads.
 */
#include "core/bounds.h"
#include "core/match/matcher.h"

#define MAX_WEIGHT 1e6
#define MAX_GAP (2 * MAX_SKILL)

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

#define FIELD(name, type) #name, type, offsetof(MatchSettings, name)

const Setting match_settings[] = {
	{FIELD(teams, SETTING_INT), "Teams in a match.", 1, MAX_MATCH_PLAYERS, 2},
	{FIELD(team_size, SETTING_INT), "Players in a team.", 1, MAX_MATCH_PLAYERS, 1},
	{FIELD(named_teams, SETTING_LIST), "Teams with names and sizes of their own, in order.",
	 .members = named_team_settings, .item_size = sizeof(NamedTeam)},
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
	{NULL},
};
