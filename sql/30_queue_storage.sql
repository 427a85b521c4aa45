-- Storage of queues, tickets and the matches that queues make. src/pg/queue/tables.h numbers these
-- columns. Live rows sit in small tables of their own, and move to history once, when they end.

CREATE SEQUENCE matchmake_internal.queue_id_seq AS integer;
CREATE SEQUENCE matchmake_internal.ticket_id_seq;

-- A dropped queue keeps its row, without a ladder, so that its history keeps its name.
CREATE TABLE matchmake_internal.queue (
    queue_id integer PRIMARY KEY,
    ladder_id integer,
    name text COLLATE "C" NOT NULL,
    settings jsonb NOT NULL
);
CREATE UNIQUE INDEX queue_by_name ON matchmake_internal.queue (name) WHERE ladder_id IS NOT NULL;

CREATE TABLE matchmake_internal.live_ticket (
    ticket_id bigint PRIMARY KEY,
    enqueued_at timestamptz NOT NULL,
    match_id bigint,                    -- set while the ticket is proposed
    predicted_wait float8,
    predicted_wait_p90 float8,
    queue_id integer NOT NULL,
    games integer NOT NULL,             -- of its least experienced player
    players text[] NOT NULL,
    skill float8[] NOT NULL,
    sigma float8[],                     -- null where the caller brought the skills
    key text,
    region text,                        -- its home: the one it named, or the nearest in its table
    regions text[],
    latency float8[],                   -- one per region: for the party, or for each player in turn
    attributes jsonb,
    player_attributes jsonb,
    settings jsonb,
    opponents bigint[],                 -- to avoid: pairs of a name's hash and when they last met
    requeued_at timestamptz             -- once it has been sent back: when its timeout starts
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000,
        vacuum_truncate = false);       -- truncation takes a lock that would stall enqueue
CREATE INDEX live_ticket_by_age ON matchmake_internal.live_ticket (queue_id, enqueued_at, ticket_id);

CREATE TABLE matchmake_internal.ended_ticket (
    LIKE matchmake_internal.live_ticket,
    state text NOT NULL,
    ended_at timestamptz NOT NULL,
    cost real NOT NULL,                 -- this and the rest are for its mean player
    predictability real,
    team_balance real,
    excess_latency real,
    PRIMARY KEY (ticket_id)
);

-- Each player's latest ticket. Enqueue takes turns on this row, which a pass never touches, so one
-- player cannot get two live tickets and enqueue never waits for a pass.
CREATE TABLE matchmake_internal.player_ticket (
    ticket_id bigint NOT NULL,
    player text COLLATE "C" PRIMARY KEY
) WITH (fillfactor = 80);

CREATE TABLE matchmake_internal.ticket_key (
    ticket_id bigint NOT NULL,
    party_hash bigint NOT NULL,
    queue_id integer NOT NULL,
    key text COLLATE "C" NOT NULL,
    PRIMARY KEY (queue_id, key)
);

-- The arrays have one element per player, in order of team and then of backfill; win_probability
-- has one per team. A match of a plain queue has nulls after due_at.
CREATE TABLE matchmake_internal.live_match (
    match_id bigint PRIMARY KEY,
    created_at timestamptz NOT NULL,
    queue_id integer NOT NULL,
    ladder_id integer NOT NULL,
    state text NOT NULL,
    region text,
    players text[] NOT NULL,
    ticket_ids bigint[] NOT NULL,
    team integer[] NOT NULL,
    skill float8[] NOT NULL,
    latency float8[],                   -- NaN for a player who gave none
    win_probability float8[] NOT NULL,
    roles text[],                       -- null in a queue without roles, or for a player with none
    attributes jsonb,                   -- the values that the rules equal and overlap settled on
    due_at timestamptz NOT NULL,        -- for the ready check or the result
    claimable_at timestamptz,           -- when it became ready, or its lease ends
    backfill_until timestamptz,
    open_since timestamptz,             -- set while it has places on offer
    accepted boolean[],
    metrics float8[],                   -- while it is proposed: three per player, for their tickets
    server text,
    connection jsonb,
    joined_in integer[],                -- these three are null until the roster changes
    left_in integer[],                  -- the version of the roster, or 0
    version_began_at timestamptz[]
) WITH (autovacuum_vacuum_scale_factor = 0.05, vacuum_truncate = false);
CREATE INDEX live_match_by_deadline ON matchmake_internal.live_match (queue_id, due_at, match_id);
CREATE INDEX live_match_to_claim ON matchmake_internal.live_match (queue_id, claimable_at)
WHERE claimable_at IS NOT NULL;
CREATE INDEX live_match_to_fill ON matchmake_internal.live_match (queue_id, open_since)
WHERE open_since IS NOT NULL;

CREATE TABLE matchmake_internal.ended_match (
    LIKE matchmake_internal.live_match,
    ended_at timestamptz NOT NULL,
    reason text,                        -- why it was aborted
    ranks integer[],                    -- of a match that finished without being rated
    PRIMARY KEY (match_id)
);
CREATE INDEX ended_match_aborted ON matchmake_internal.ended_match (match_id) WHERE reason IS NOT NULL;
CREATE INDEX ended_match_unrated ON matchmake_internal.ended_match (match_id) WHERE ranks IS NOT NULL;

-- A row for each queue whose last pass failed. Like the runtime, it is not worth restoring.
CREATE TABLE matchmake_internal.failing_pass (
    since timestamptz NOT NULL,
    failures bigint NOT NULL,
    queue_id integer PRIMARY KEY,
    error_code text NOT NULL,
    error text NOT NULL
) WITH (vacuum_truncate = false);
SELECT pg_catalog.pg_extension_config_dump('matchmake_internal.failing_pass', 'WHERE false');
