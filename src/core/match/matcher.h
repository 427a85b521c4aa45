/*
 * matcher.h
 *		One pass of the matcher: from a pool of waiting tickets to matches.
 *
 * The live queue, the simulator and replays all call find_matches(). Rules say which matches are
 * legal, the cost says which legal match is best, and a policy says whether to settle for it now.
 * The same pool always gives the same matches.
 */
#ifndef MATCHMAKE_MATCHER_H
#define MATCHMAKE_MATCHER_H

#include "core/host.h"
#include "core/setting.h"

#define NO_REGION (-1)
#define NO_ROLE (-1)
#define NO_LABEL (-1)
#define NO_OPENING (-1)

/* Seconds of waiting that one unit of each metric is worth. */
typedef struct Weights
{
	double predictability;
	double team_balance;
	double latency;
	double win_rate;
} Weights;

typedef struct NamedTeam
{
	const char *name;
	int size;
	Curve min_size;
} NamedTeam;

typedef struct Role
{
	const char *name;
	Curve count;	  /* seats in each team */
	const char *team; /* the one named team that has these seats, or NULL for every team */
} Role;

typedef enum TotalScope
{
	PER_TEAM,
	PER_MATCH
} TotalScope;

/* A rule that bounds something about one attribute. */
typedef struct AttributeRule
{
	const char *attribute;
	Curve min;
	Curve max;
	int per; /* a TotalScope */
} AttributeRule;

typedef struct CrossPlay
{
	const char *attribute; /* that names a player's platform; NULL if there is no such rule */
} CrossPlay;

typedef struct Newcomers
{
	int games;
	Curve max_skill;
} Newcomers;

typedef enum PartySkill
{
	PARTY_MEAN,
	PARTY_BEST
} PartySkill;

/*
 * What a designer sets by hand: the shape of a match, its rules and its weights. Unless a comment
 * says otherwise, a curve is read at the longest wait in the match.
 */
typedef struct MatchSettings
{
	int teams;
	int team_size;
	SettingList named_teams; /* of NamedTeam; when given, they replace the two above */
	Curve min_teams;
	Curve min_team_size;
	bool uneven_teams; /* short-handed teams may differ by one player */

	Weights weights;
	int party_skill; /* a PartySkill */

	Curve skill_gap;
	Curve team_gap;
	double party_leniency; /* multiplies team_gap when the match holds a party */
	Curve max_latency;	   /* by each ticket's own wait */
	SettingList equal;

	/* One for each file under rules/. */
	SettingList overlap;  /* of AttributeRule */
	SettingList distance; /* likewise */
	SettingList totals;	  /* likewise */
	SettingList roles;	  /* of Role */
	CrossPlay cross_play;
	Newcomers newcomers;
	Curve no_rematch;
	Curve party_gap;
	Curve team_spread;
} MatchSettings;

/* What one ticket asks for, on top of the queue's rules. Each is read at that ticket's wait. */
typedef struct TicketLimits
{
	Curve skill_gap;
	Curve team_gap;
	Curve max_latency;
	Curve no_rematch;
} TicketLimits;

extern const Setting match_settings[];
extern const Setting weight_settings[];
extern const Setting limit_settings[];

/* The teams of a full match, and the players in one of them or in all. */
extern int match_teams(const MatchSettings *settings);
extern int match_team_size(const MatchSettings *settings, int team);
extern int largest_team(const MatchSettings *settings);
extern int match_size(const MatchSettings *settings);

/* The widest gap in skill that the rules allow at this wait; seats is match_size(). */
extern double allowed_skill_gap(const MatchSettings *settings, int seats, double wait);

/* One player's value of one attribute. Labels number the pool's strings from 0. */
typedef struct AttributeValue
{
	union
	{
		double number;		 /* when count is VALUE_NUMBER */
		uint32 choices;		 /* when it is VALUE_CHOICES: a bit for each one made */
		const int32 *labels; /* otherwise; no two are the same */
	};
	int count;
} AttributeValue;

#define VALUE_MISSING 0
#define VALUE_NUMBER (-1)
#define VALUE_CHOICES (-2)

/* Another ticket, by its position in the pool, that one would rather not meet. */
typedef struct Avoidance
{
	int32 ticket;
	float seconds_ago; /* that they last played against each other; 0 for a block */
} Avoidance;

/* In order of ticket, each at most once. */
typedef struct AvoidanceList
{
	int count;
	const Avoidance *items;
} AvoidanceList;

/* What only some rules read. */
typedef struct TicketDetails
{
	const AttributeValue *values; /* for each player, one per attribute of list_attributes() */
	const TicketLimits *limits;
	AvoidanceList blocked;
	AvoidanceList opponents;
} TicketDetails;

/* One party in the queue. */
typedef struct Ticket
{
	int64 id;
	double wait;
	int size;
	int games;			  /* played by its least experienced member */
	const double *skills; /* one per player */

	/*
	 * Rows of one latency per region, INFINITY where it is out of reach: one row for the whole
	 * party, or one per player. With no rows the ticket can play anywhere.
	 */
	const float *latency;
	int latency_rows;
	int home; /* the nearest region, or NO_REGION */

	const Weights *weights; /* its own, or NULL for the queue's */
	int kind;				/* from 0; tickets of one kind have the same "equal" attributes */

	/* For the policy: hashes that last from pass to pass, or 0 where there is nothing to hash. */
	uint32 kind_key; /* of its "equal" attributes */
	uint32 role_key; /* of the roles that it offers */

	/*
	 * It was left over by the last pass, and neither the settings nor the policy have changed
	 * since. Only a hint: a new match then needs a ticket that is not so marked.
	 */
	bool searched;

	bool sent_back; /* by a match that fell through; the tuner has counted it already */

	const TicketDetails *details; /* or NULL */
} Ticket;

/* In a large pool a match's tickets lie far apart, so loops ask for them this many matches early.
 */
#define LOOK_AHEAD 4

static inline void
prefetch_ticket(const Ticket *ticket)
{
	__builtin_prefetch(&ticket->wait);
	__builtin_prefetch(&ticket->sent_back);
}

/* A player who is still in a running match. */
typedef struct HeldSeat
{
	int team;  /* from 0 */
	int role;  /* its position in the setting "roles", or NO_ROLE */
	int party; /* the size of the party that the player came with */
} HeldSeat;

/* A running match that wants more players. */
typedef struct Opening
{
	int region;
	int teams;
	const int *places; /* open, for each team */

	/*
	 * Those still playing, each as a ticket of one whose wait is how long the places have been
	 * open. They stand in the pool's array, after the waiting tickets.
	 */
	int first_ticket;
	int count;
	const HeldSeat *seats;

	const int32 *choices; /* as in Match, or NULL */
} Opening;

typedef struct Pool
{
	const Ticket *tickets; /* oldest first */
	int count;			   /* of waiting tickets */
	int region_count;
	double beta; /* the spread of one player's performance, on the scale of the skills */

	int label_count;

	int opening_count;
	const Opening *openings; /* oldest first */
} Pool;

/* What a match costs a ticket's mean player, before weights. */
typedef struct Metrics
{
	double predictability; /* points above 50, against the other players one by one */
	double team_balance;   /* points above 50, team against team */
	double latency;		   /* milliseconds above the player's best */
} Metrics;

typedef struct Placement
{
	int ticket; /* its position in the pool */
	int team;	/* from 0 */
	Metrics metrics;
	const int8 *roles; /* for each player, as in HeldSeat; NULL in a queue without roles */
} Placement;

typedef struct Match
{
	int region; /* NO_REGION if every ticket can play anywhere */
	int count;
	Placement *placements; /* in order of team */
	int teams;			   /* fewer than match_teams() in a short-handed match */
	int opening;		   /* the running match that these tickets join, or NO_OPENING */
	const int32 *choices;  /* the label chosen for each "overlap" rule, or NO_LABEL */
	double surplus;		   /* what its prices left over; 0 if none decided it */
} Match;

typedef struct MatchList
{
	int count;
	Match *matches;
	bool timed; /* waiting alone may make more matches legal */
} MatchList;

/*
 * When to settle. A policy only ever narrows what the rules allow. It embeds this struct as its
 * first field, and leaves NULL what it has no use for; a NULL policy settles at once.
 */
typedef struct Policy Policy;

struct Policy
{
	/*
	 * The cost per player that a ticket can expect if it goes on waiting. A match forms only when
	 * its weighted metrics, summed over players, are at most the sum of their prices. What no
	 * match could spare a party, such as the spread of its own skills, is left out.
	 */
	double (*price)(const Policy *policy, const Ticket *ticket);

	/*
	 * How prices allow for who else is waiting; see bargain.c. A ticket with no company pays
	 * lone_markup times its price. With 0 for that, prices hold as they are.
	 */
	double lone_markup;
	double company;
	double hesitation;

	/* A number for each ticket, worked out once a pass and given to allows_pair. */
	double (*position)(const Policy *policy, const Ticket *ticket);
	bool (*allows_pair)(const Policy *policy, const Ticket *a, double position_a, const Ticket *b,
						double position_b);

	/* Added to every ticket's weight of predictability. */
	double surcharge;

	/* The most points of team_balance that a match may have; INFINITY for no limit. */
	double team_balance_limit;

	/* From this wait on, a ticket takes any match that the rules allow. */
	double patience;
};

extern CoreStatus find_matches(Host *host, const MatchSettings *settings, const Policy *policy,
							   const Pool *pool, MatchList *result);

/* For a caller that makes many passes in one job. A pass keeps no other memory. */
extern void release_matches(Host *host, MatchList *list);

#endif
