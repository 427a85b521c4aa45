/*
 * state.h
 *		What a Tuner keeps, shared by the files of the tuner.
 *
 * rates.c and population.c count who comes. market.c turns that into the numbers that a policy
 * (price.c, truematch.c) solves over and predictor.c predicts from. corrections.c learns how far
 * off the predictions are and surplus.c how far off the prices, watch.c raises alarms, and tuner.c
 * runs the loop.
 *
 * Tables have a row for each region, after row 0 for tickets that can play anywhere.
 */
#ifndef MATCHMAKE_TUNER_STATE_H
#define MATCHMAKE_TUNER_STATE_H

#include "core/bounds.h"
#include "core/match/cost.h"
#include "core/tune/tuner.h"

#include "common/pg_prng.h"

#define SKILL_BANDS 16 /* of neighbouring buckets, for what needs more data than a bucket has */
#define RATE_WINDOWS 4
#define MAX_NOTES 24
#define SAMPLED_SKILLS 128
#define PARTY_SIZES 8 /* larger parties count with the last */
#define KEY_SLOTS 16  /* the commonest kinds, or classes */

/* Tickets that came all at once say nothing of a rate, so at first the hand-set rules decide. */
#define WARM_UP_SECONDS 8.0

/* Up to this, a kind is about as common as the one that the rules are solved for. */
#define TYPICAL_THINNESS 1.4

#define row_of(region) ((region) + 1)
#define region_of(row) ((row) -1)
#define band_of(bucket) ((bucket) / (SKILL_BUCKETS / SKILL_BANDS))
#define size_slot(size) (Min(size, PARTY_SIZES) - 1)

/* Gives low for NaN. */
static inline double
clamp(double value, double low, double high)
{
	return value > low ? (value < high ? value : high) : low;
}

/* Buckets of equal width over four deviations of skill each way. */
typedef struct Grid
{
	double low;
	double width;
} Grid;

/* From 0 at the bottom of the first bucket to just under SKILL_BUCKETS. */
static inline double
grid_place(Grid grid, double skill)
{
	return clamp((skill - grid.low) / grid.width, 0, SKILL_BUCKETS - 1e-6);
}

static inline double
grid_skill(Grid grid, double place)
{
	return grid.low + place * grid.width;
}

/* Reads between values that stand at the middles of the buckets. */
static inline double
between_buckets(const float *values, double place)
{
	double at = clamp(place - 0.5, 0, SKILL_BUCKETS - 1 - 1e-6);
	int below = (int) at;

	return values[below] + (at - below) * (values[below + 1] - values[below]);
}

static inline double
mean_skill(const Ticket *ticket)
{
	double sum = 0;

	for (int i = 0; i < ticket->size; i++)
		sum += ticket->skills[i];
	return sum / ticket->size;
}

typedef enum Metric
{
	WAIT,
	PREDICTABILITY,
	TEAM_BALANCE,
	LATENCY,
	WIN_RATE,
	METRICS
} Metric;

/* One region's value of each metric in each bucket. */
typedef struct Profile
{
	float of[METRICS][SKILL_BUCKETS];
} Profile;

/* Every part begins with this. Its head, its rows and a value for each pair of rows follow. */
typedef struct PartHeader
{
	uint32 version;
	uint32 checksum;
	int32 part;
	int32 rows;
} PartHeader;

/* TUNER_PULSE */

typedef enum NoteKind
{
	ARRIVED,
	MATCHED,
	ABANDONED
} NoteKind;

/* Something that happened to a ticket, kept until there are enough to be worth writing memory. */
typedef struct Note
{
	uint8 event;
	uint8 row;
	uint16 size;
	uint32 kind_key;
	uint32 class_key;
	float unwatched; /* seconds of its wait that watch.c has not counted yet */
	float actual[METRICS];
	uint32 weights_key;
	float surplus; /* each player's share of the match's */
	double skill;
} Note;

/* Tickets and seconds, each weighed down with age, from the shortest memory to the longest. */
typedef struct Arrivals
{
	float tickets[RATE_WINDOWS];
	float seconds[RATE_WINDOWS];
	float forecast_rate; /* when the forecast was made */
} Arrivals;

typedef struct Pulse
{
	PartHeader header;
	double now;
	double age; /* seconds since the first pass; these clocks never run backwards */
	double refreshed_age;
	double forecast_age;
	double surge_age; /* when the last surge will have passed; 0 before any */
	uint32 settings_key;
	int32 note_count;
	bool started;
	Note notes[MAX_NOTES];
	Arrivals rows[FLEXIBLE_ARRAY_MEMBER];
} Pulse;

/* TUNER_MEMORY */

/* Weighted sums for a straight line from a raw prediction x to an outcome y. */
typedef struct LineSums
{
	double weight, x, y, xx, xy;
} LineSums;

typedef struct Line
{
	double shift;
	double scale;
} Line;

typedef struct PredictionTally
{
	double count, actual, predicted;
} PredictionTally;

/* A running estimate of a factor, as its logarithm. */
typedef struct Drift
{
	double count, log_factor;
} Drift;

/* What waiting has cost and earned since the last solution, and the factor on kappa. */
typedef struct Surplus
{
	double waited, earned, log_kappa;
} Surplus;

/* All that has been learned under one policy. */
typedef struct Lessons
{
	LineSums fits[METRICS];
	Line lines[METRICS];
	PredictionTally bands[SKILL_BANDS];
	PredictionTally sizes[PARTY_SIZES];
	PredictionTally classes[KEY_SLOTS];
	uint32 class_keys[KEY_SLOTS];
	Drift p90;
	Drift size_p90[PARTY_SIZES];
	Surplus surpluses[SKILL_BANDS];
	double unexplained_wait; /* under the hand-set rules alone, when the policy took over */
} Lessons;

typedef struct RegionLessons
{
	PredictionTally metrics[METRICS];
	PredictionTally bands[SKILL_BANDS];
	Drift p90;
	Drift band_p90[SKILL_BANDS];
} RegionLessons;

/* Sums since the last round. */
typedef struct Watch
{
	double tickets, matched, expected;
	double players, matched_players;
	double actual[METRICS];
	double predicted[METRICS];
} Watch;

typedef struct RegionMemory
{
	double players[SKILL_BUCKETS];
	double tickets;
	double sampled; /* tickets whose latencies were read */
	double nearest; /* their mean latency to their best region */
	Profile raw;	/* the last prediction, before corrections */
	RegionLessons lessons;
	Watch watch;
	double evidence[METRICS]; /* that the region is broken */
} RegionMemory;

/* From the tickets of one region to the servers of another. */
typedef struct Route
{
	float reach;  /* the share that can play there */
	float excess; /* their mean latency above their best */
} Route;

typedef struct SkillSample
{
	pg_prng_state random;
	double seen;
	uint32 count;
	bool changed;
	double skills[SAMPLED_SKILLS];
} SkillSample;

typedef struct Memory
{
	PartHeader header;
	SkillSample sample;
	Grid grid;
	double kind_tickets;
	double kinds[KEY_SLOTS];
	uint32 kind_keys[KEY_SLOTS];
	uint32 lessons_key; /* of the policy and shape that the lessons hold for */
	Lessons lessons;
	RegionMemory rows[FLEXIBLE_ARRAY_MEMBER]; /* then a Route for each pair */
} Memory;

/* TUNER_RULES */

typedef struct RegionRules
{
	bool solved;
	float prices[SKILL_BUCKETS];
} RegionRules;

typedef struct Rules
{
	PartHeader header;
	int32 policy;
	double solved_at;
	Grid grid;
	double surcharge;
	double team_balance_limit;
	float percentiles[SKILL_BUCKETS + 1];	 /* at the edges of the buckets */
	float crossing[2];						 /* how truematch narrows gaps between regions */
	RegionRules rows[FLEXIBLE_ARRAY_MEMBER]; /* then a float gap for each pair */
} Rules;

/* TUNER_FORECAST */

typedef struct KeyedFactor
{
	uint32 key;
	float factor;
} KeyedFactor;

typedef struct RegionForecast
{
	float waits[SKILL_BUCKETS]; /* as if nobody gave up; 0 where nothing is known */
	float p90[SKILL_BANDS];		/* as a multiple of the mean */
} RegionForecast;

typedef struct ForecastHead
{
	PartHeader header;
	Grid grid;
	Weights weights; /* the queue's */
	double timeout;
	double rate;
	Outlook overall;
	float sizes[PARTY_SIZES];
	float size_p90[PARTY_SIZES];
	KeyedFactor classes[KEY_SLOTS];
	KeyedFactor kinds[KEY_SLOTS]; /* their thinness */
	float rare_kind;			  /* that of any other */
} ForecastHead;

typedef struct Forecast
{
	ForecastHead head;
	RegionForecast rows[FLEXIBLE_ARRAY_MEMBER];
} Forecast;

struct Tuner
{
	Policy policy; /* first, so that its hooks can find the rest */
	Host *host;
	TunerSettings settings;
	uint32 settings_key;
	int rows; /* in every part */
	union
	{
		PartHeader *parts[TUNER_PARTS];
		struct
		{
			Pulse *pulse;
			Memory *memory;
			Rules *rules;
			Forecast *forecast;
		};
	};
	bool changed[TUNER_PARTS];
	int arrivals; /* since the last pass began */
};

#define tuner_of(policy) ((const Tuner *) (policy))

static inline Route *
routes_from(const Memory *memory, int row)
{
	return (Route *) &memory->rows[memory->header.rows] + row * memory->header.rows;
}

static inline float *
gaps_from(const Rules *rules, int row)
{
	return (float *) &rules->rows[rules->header.rows] + row * rules->header.rows;
}

/* state.c */
extern void grow_rows(Tuner *tuner, int rows);
extern Tuner *copy_tuner(const Tuner *tuner, const TunerSettings *settings);
extern bool is_part(const void *bytes, size_t size, TunerPart part);

/* rates.c. Rates here are in tickets a second. */
extern void advance_rates(Pulse *pulse, double seconds);
extern void count_arrival(Arrivals *arrivals, double seconds_ago);
extern void detect_rate_changes(Pulse *pulse);
extern double arrival_rate(const Arrivals *arrivals, double prior_tickets);
extern void detect_surge(Pulse *pulse);
extern bool is_surging(const Pulse *pulse);
extern bool rates_have_moved(const Pulse *pulse);
extern void mark_rates(Pulse *pulse);

/* population.c */
extern void sample_skill(SkillSample *sample, double skill);
extern void remember_arrival(Memory *memory, const Note *note);
extern void remember_latencies(Memory *memory, const Pool *pool, const Ticket *ticket);
extern void age_population(Memory *memory, double seconds);
extern void fit_grid(Tuner *tuner);
extern double typical_kind_share(const Memory *memory);
extern void forecast_kinds(const Memory *memory, ForecastHead *head);

/* forecast.c */
extern uint32 weights_key(const ForecastHead *head, const Ticket *ticket);
extern uint32 class_key(const ForecastHead *head, const Ticket *ticket);
extern double thinness(const ForecastHead *head, uint32 kind_key);
extern double expected_wait(const Forecast *forecast, int row, double skill, int size,
							uint32 class);
extern double wait_until_timeout(double wait, double timeout);

/* corrections.c */
extern void correct_profile(const Tuner *tuner, int row, const Profile *raw, Profile *corrected);
extern double p90_factor(const Memory *memory, int row, int band);
extern void forecast_factors(const Memory *memory, ForecastHead *head);
extern void learn_outcome(Tuner *tuner, const Note *note, double *predicted);
extern void age_lessons(Memory *memory, double seconds);
extern void review_lessons(Tuner *tuner, int policy);

/* surplus.c */
typedef struct SurplusShare
{
	int newest;	 /* the ticket that gets none, by its position in the pool */
	double each; /* for every other player */
} SurplusShare;

extern SurplusShare share_surplus(const Pool *pool, const Match *match);
extern void learn_surplus(Tuner *tuner, const Note *note, int band, double mean_wait);
extern void review_surpluses(Surplus *surpluses, int seats);

/* watch.c */
extern void watch_waiting(Tuner *tuner, const Pool *pool, double seconds);
extern void watch_outcome(Tuner *tuner, const Note *note, const double *predicted);
extern void close_watch(Tuner *tuner, RoundReport *report);

/* notes.c */
extern void file_notes(Tuner *tuner);

/* tuner.c */
extern void advance_clock(Tuner *tuner, double now);

typedef enum Effort
{
	SOLVE_NOTHING,
	SOLVE_QUICKLY,
	SOLVE_THOROUGHLY
} Effort;

extern CoreStatus solve_and_predict(Tuner *tuner, Effort effort, Prediction *prediction);

#endif
