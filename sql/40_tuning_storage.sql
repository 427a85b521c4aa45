-- Storage of the tuners. src/pg/tune/tables.h numbers these columns.

-- Each queue's tuner, as a checkpoint and the changes since. Only its passes write here.
CREATE TABLE matchmake_internal.tuner_state (
    serial bigint NOT NULL,
    stamp bigint NOT NULL,
    queue_id integer NOT NULL,
    is_checkpoint boolean NOT NULL,
    change bytea NOT NULL
) WITH (toast_tuple_target = 8160, autovacuum_vacuum_scale_factor = 0,
        autovacuum_vacuum_threshold = 1000, vacuum_truncate = false,
        toast.vacuum_truncate = false);
ALTER TABLE matchmake_internal.tuner_state ALTER change SET STORAGE EXTERNAL;
CREATE INDEX tuner_state_newest ON matchmake_internal.tuner_state (queue_id, serial DESC);

-- What others have for a queue's next pass: rules to adopt, a ticket that ended outside a pass, or
-- one that has come back.
CREATE TABLE matchmake_internal.tuner_inbox (
    posted_at timestamptz NOT NULL,
    queue_id integer NOT NULL,
    entry integer,
    ticket_id bigint,
    returned_from timestamptz           -- when a ticket that is back was first enqueued
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000,
        vacuum_truncate = false);
CREATE INDEX tuner_inbox_by_age ON matchmake_internal.tuner_inbox (queue_id, posted_at);

CREATE TABLE matchmake_internal.tuning_entry (
    queue_id integer NOT NULL,
    entry integer NOT NULL,             -- from 1 in each queue
    tuned_at timestamptz NOT NULL,
    ladder_id integer NOT NULL,
    restored_from integer,
    policy text NOT NULL,
    tuning text NOT NULL,
    region_names text[] NOT NULL,       -- by the numbers that the rules go by
    rules bytea NOT NULL,
    rate float8 NOT NULL,
    predicted float8[] NOT NULL,        -- wait, predictability, team balance, latency and cost
    tickets float8,                     -- these three are filled in by the next round
    actual float8[],
    regions jsonb
);
CREATE INDEX tuning_entry_newest ON matchmake_internal.tuning_entry (queue_id, entry DESC);
