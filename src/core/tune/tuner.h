/*
 * tuner.h
 *		The loop of the TrueMatch talk for one queue: count arrivals, predict, optimise, learn.
 *
 * The live queue and the simulator drive a Tuner in the same way:
 *
 *		each pass:	tuner_note_arrival, tuner_begin_pass, find_matches, tuner_note_matches
 *		any time:	tuner_note_abandoned
 *		each round:	tuner_round
 *
 * A pass over an empty pool may be left out. Times are seconds from any fixed moment. Regions keep
 * their numbers for the life of the tuner, and new ones may be added at any pass.
 */
#ifndef MATCHMAKE_TUNER_H
#define MATCHMAKE_TUNER_H

#include "core/match/matcher.h"

#define SKILL_BUCKETS 32
#define BUCKETS_PER_DEVIATION (SKILL_BUCKETS / 8.0)

typedef enum PolicyKind
{
	POLICY_RULES,
	POLICY_TRUEMATCH,
	POLICY_PRICE
} PolicyKind;

#define POLICY_COUNT 3

typedef enum TuningMode
{
	TUNING_LIVE,
	TUNING_SHADOW, /* the policy is solved and reported, but the hand-set rules decide */
	TUNING_FROZEN  /* nothing is solved again; waits are still predicted */
} TuningMode;

/* The choices of the two settings, in the order of the enums. */
extern const char *const policy_names[];
extern const char *const tuning_mode_names[];

typedef struct TunerSettings
{
	const MatchSettings *match;
	int policy; /* a PolicyKind */
	int mode;	/* a TuningMode */
	double timeout;
	double beta;
	uint32 revision;  /* any number that changes when "match" does, such as a hash */
	double new_skill; /* a new player's, about which skills are expected until a ticket comes */
} TunerSettings;

typedef struct Tuner Tuner;

/* Knows nothing yet. It keeps a copy of the settings, but not of what they point to. */
extern Tuner *tuner_create(Host *host, const TunerSettings *settings);
extern void tuner_free(Tuner *tuner);

/* The state, in parts that change at different paces. None grows with the number of players. */
typedef enum TunerPart
{
	TUNER_PULSE,	/* at every pass: arrival rates and a few notes; about 1 kB */
	TUNER_MEMORY,	/* every 30 s, or when the notes are full: the population, and corrections */
	TUNER_RULES,	/* when rates move, and at each round: what the policy has solved */
	TUNER_FORECAST, /* likewise: the table of personal waits; 200 bytes a region */
	TUNER_PARTS
} TunerPart;

/* Whether a part differs from when it was last loaded or saved. */
extern bool tuner_changed(const Tuner *tuner, TunerPart part);

/* The bytes of a part, good until the next call on this tuner. */
extern const void *tuner_save(Tuner *tuner, TunerPart part, size_t *size);

/*
 * Replaces a part; the bytes need not be aligned. False, with nothing changed, if they are damaged
 * or of another version. Any parts may be loaded together: to go back to earlier rules, load their
 * TUNER_RULES, and freeze the tuner to keep them.
 */
extern bool tuner_load(Tuner *tuner, TunerPart part, const void *bytes, size_t size);

typedef struct PassPlan
{
	const Policy *policy; /* for find_matches; NULL where the hand-set rules decide alone */
	bool solved;		  /* the policy has changed, so no ticket counts as searched */
} PassPlan;

/* For each ticket that is new to this pass, oldest first. Of the pool it reads region_count. */
extern void tuner_note_arrival(Tuner *tuner, double now, const Pool *pool, const Ticket *ticket);

/* Solves again if need be. */
extern CoreStatus tuner_begin_pass(Tuner *tuner, double now, const Pool *pool, PassPlan *plan);

extern void tuner_note_matches(Tuner *tuner, const Pool *pool, const MatchList *matches);

/* A ticket that expired or was cancelled. Its latency rows are not read. */
extern void tuner_note_abandoned(Tuner *tuner, const Ticket *ticket);

/* Means for a player. */
typedef struct Outlook
{
	double wait;
	Metrics metrics;
	double win_rate; /* points above the fair share; over many skills, the mean distance from it */
	double cost;	 /* seconds; an abandoned ticket costs its wait and MAX_POINTS */
} Outlook;

typedef enum Alarm
{
	ALARM_WAIT = 1, /* far fewer tickets match than their predicted waits imply */
	ALARM_PREDICTABILITY = 2,
	ALARM_LATENCY = 4
} Alarm;

/* One region's tickets that ended between two rounds. */
typedef struct RegionReport
{
	int region; /* or NO_REGION, for tickets that can play anywhere */
	double tickets;
	double matched;
	double expected; /* matched tickets, from the time spent waiting and the predicted waits */
	Outlook predicted;
	Outlook actual;
	int alarms; /* a set of Alarm */
} RegionReport;

typedef struct RoundReport
{
	double rate;	   /* players a second */
	Outlook predicted; /* from now on, under the rules just solved (in shadow too) */
	double tickets;	   /* that ended since the last round */
	Outlook actual;	   /* for those; win_rate is not measured */
	int region_count;
	RegionReport *regions;
} RoundReport;

/* Learns from all that has happened, checks it against the predictions, and solves thoroughly. */
extern CoreStatus tuner_round(Tuner *tuner, double now, RoundReport *report);

/*
 * Takes over a round that ran on a copy, so that passes need not wait for it: the bytes are that
 * copy's TUNER_RULES. If they are damaged, or NULL, the rules stay as they are.
 */
extern CoreStatus tuner_adopt(Tuner *tuner, double now, const void *rules, size_t size);

typedef struct Promise
{
	double wait;
	double wait_p90;
} Promise;

/*
 * A ticket's personal wait, straight from the bytes of TUNER_FORECAST in constant time. It reads
 * size, skills, home, weights and the two keys, which may be left 0. False if nothing is known yet.
 */
extern bool forecast_promise(const void *bytes, size_t size, const Ticket *ticket,
							 Promise *promise);
extern bool tuner_promise(const Tuner *tuner, const Ticket *ticket, Promise *promise);

/* One region and skill bucket. The first and last buckets also hold the skills beyond them. */
typedef struct PopulationCell
{
	int region; /* or NO_REGION */
	int bucket;
	double skill_from;
	double skill_to;
	double rate; /* players a second */
} PopulationCell;

/* The cells of the regions that have had a ticket, in order; returns how many. */
extern int tuner_population(Tuner *tuner, PopulationCell **cells);

/* What was last solved; in shadow it is not in force. */
typedef struct SolvedRules
{
	int policy; /* POLICY_RULES if nothing has been */
	double solved_at;
	double surcharge;
	double team_balance_limit;
	double skill_from; /* of the first bucket */
	double bucket_width;
	int region_count;
} SolvedRules;

extern SolvedRules tuner_rules(const Tuner *tuner);

/* Seconds under "price", and a gap in percentile under "truematch". NAN where there is none. */
extern double tuner_price(const Tuner *tuner, int region, int bucket);
extern double tuner_gap(const Tuner *tuner, int region, int other);

/* What-if questions. These change nothing that is saved. */

typedef struct CellOutlook
{
	PopulationCell cell;
	Outlook outlook;
	double wait_p90;
} CellOutlook;

typedef struct Prediction
{
	Outlook overall;
	int count;
	CellOutlook *cells;
} Prediction;

/* For today's traffic under other settings, solved afresh; or with NULL, under what is in force. */
extern CoreStatus tuner_predict(Tuner *tuner, const TunerSettings *settings,
								Prediction *prediction);

typedef struct TradeOff
{
	double setting; /* the weight of predictability, or under "rules" a fixed skill_gap */
	Outlook outlook;
} TradeOff;

/* The curve of wait against predictability, from the shortest wait up; count is at least 2. */
extern CoreStatus tuner_trade_off(Tuner *tuner, const TunerSettings *settings, TradeOff *points,
								  int count);

/*
 * The weights under which these hand-set rules would be the best of their form for today's
 * traffic. A weight whose rule is missing, or makes no difference, keeps its value.
 */
extern CoreStatus tuner_derive_weights(Tuner *tuner, const TunerSettings *settings,
									   Weights *weights);

/* Each team's chance to win a match, near enough for measuring win rates. */
extern void estimate_win_chances(const Pool *pool, const Match *match, double *chances);

#endif
