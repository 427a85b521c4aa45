/*
 * week.h
 *		A week of traffic from two public tables: Warcraft III games by hour, and Azure's latencies.
 *
 * Each of Azure's source regions is an origin. It belongs to the realm of its nearest server, and
 * shares that realm's hourly count evenly with the realm's other origins.
 */
#ifndef MATCHMAKE_WEEK_H
#define MATCHMAKE_WEEK_H

#include "scenarios.h"

#define WEEK_HOURS 168
#define WEEK_SERVERS 6
#define WEEK_ORIGINS 64
#define WEEKS_COUNTED 30.3 /* January to July */

static inline FILE *
open_table(const char *directory, const char *name)
{
	char line[1024];

	snprintf(line, sizeof(line), "%s/%s", directory, name);

	FILE *file = fopen(line, "r");

	if (file == NULL || fgets(line, sizeof(line), file) == NULL)
	{
		fprintf(stderr, "cannot read %s in %s\n", name, directory);
		exit(1);
	}
	return file;
}

static inline Scenario
real_week(const char *directory)
{
	static const char *const realms[] = {"lordaeron", "azeroth", "northrend", "kalimdor"};
	static const int realm_of_server[WEEK_SERVERS] = {0, 1, 1, 2, 3, 3};
	static double games[lengthof(realms)][WEEK_HOURS], latencies[WEEK_ORIGINS][WEEK_SERVERS];
	static Origin origins[WEEK_ORIGINS];
	int realm_of[WEEK_ORIGINS], members[lengthof(realms)] = {0}, count = 0;
	char line[1024];
	FILE *file = open_table(directory, "warcraft3_games_by_hour.csv");

	while (fgets(line, sizeof(line), file) != NULL)
	{
		char *field = strchr(line, ',');

		for (int realm = 0; field != NULL && realm < (int) lengthof(realms); realm++)
			if (strncmp(line, realms[realm], field - line) == 0)
			{
				long hour = 24 * strtol(field + 1, &field, 10);

				hour += strtol(field + 1, &field, 10);
				games[realm][labs(hour) % WEEK_HOURS] = strtod(field + 1, NULL);
				break;
			}
	}
	fclose(file);

	file = open_table(directory, "azure_latency.csv");
	for (; count < WEEK_ORIGINS && fgets(line, sizeof(line), file) != NULL; count++)
	{
		char *field = strchr(line, ',');
		int nearest = 0;

		/* A blank, for the same region, reads as zero. */
		for (int server = 0; field != NULL && server < WEEK_SERVERS; server++)
		{
			latencies[count][server] = strtod(field + 1, &field);
			nearest = latencies[count][server] < latencies[count][nearest] ? server : nearest;
		}
		members[realm_of[count] = realm_of_server[nearest]]++;
	}
	fclose(file);

	for (int i = 0; i < count; i++)
		origins[i] = (Origin){.share = 1.0 / members[realm_of[i]],
							  .hourly = {WEEK_HOURS, games[realm_of[i]]},
							  .latency = {WEEK_SERVERS, latencies[i]}};

	Scenario week = plain_day("week, 1v1", 2, 1, 2 / (WEEKS_COUNTED * HOUR));

	week.hours = WEEK_HOURS;
	week.traffic.origins = (SettingList){count, origins};
	week.traffic.latency_jitter = 10;
	return week;
}

#endif
