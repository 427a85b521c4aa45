-- The feed of events. src/pg/event/event.h says how it never skips; batch.h numbers these columns.

CREATE SEQUENCE matchmake_internal.event_batch_id_seq;

-- Up to 256 events of one transaction, queue and time, with an element in each array for each.
CREATE TABLE matchmake_internal.event_batch (
    batch_id bigint PRIMARY KEY,
    created_at timestamptz NOT NULL,
    queue_id integer NOT NULL,
    kinds integer[] NOT NULL,
    roster_versions integer[] NOT NULL,
    ticket_ids bigint[] NOT NULL,
    match_ids bigint[] NOT NULL
) WITH (toast_tuple_target = 8160,      -- a full batch is stored as it is, without compression
        vacuum_truncate = false);

CREATE TABLE matchmake_internal.consumer (
    acked bigint NOT NULL,
    retention float8 NOT NULL,
    fell_behind boolean NOT NULL,
    name text COLLATE "C" PRIMARY KEY
) WITH (fillfactor = 20, vacuum_truncate = false);

CREATE FUNCTION matchmake.create_consumer(name text, retention float8 DEFAULT 86400) RETURNS void
AS 'MODULE_PATHNAME', 'matchmake_create_consumer' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.create_consumer IS
    'creates a reader of the events from now on, which may fall behind by retention seconds';

CREATE FUNCTION matchmake.drop_consumer(name text) RETURNS void
AS 'MODULE_PATHNAME', 'matchmake_drop_consumer' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.drop_consumer IS 'removes a reader of events';

CREATE FUNCTION matchmake.read_events(consumer text, max integer DEFAULT 500)
RETURNS TABLE (event_id bigint, kind text, queue text, ticket_id bigint, match_id bigint,
               players text[], created_at timestamptz, data jsonb)
AS 'MODULE_PATHNAME', 'matchmake_read_events' LANGUAGE c VOLATILE ROWS 100;
COMMENT ON FUNCTION matchmake.read_events IS
    'the oldest events that a consumer has not acknowledged, in order; reading does not advance';

CREATE FUNCTION matchmake.ack_events(consumer text, event_id bigint) RETURNS void
AS 'MODULE_PATHNAME', 'matchmake_ack_events' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.ack_events IS 'acknowledges an event and all before it';

CREATE FUNCTION matchmake.trim_events() RETURNS bigint
AS 'MODULE_PATHNAME', 'matchmake_trim_events' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.trim_events IS
    'deletes the events that every consumer has acknowledged or left past its retention; returns how many';

CREATE VIEW matchmake.consumers AS
SELECT c.name AS consumer, c.retention, c.fell_behind, p.pending, p.oldest_pending_at
FROM matchmake_internal.consumer c,
LATERAL (
    SELECT coalesce(sum(least(cardinality(b.kinds), unacked)), 0)::bigint, min(b.created_at)
    FROM matchmake_internal.event_batch b,
         LATERAL (SELECT b.batch_id * 256 + cardinality(b.kinds) - 1 - c.acked) u (unacked)
    WHERE b.batch_id >= c.acked / 256 AND unacked > 0 AND NOT c.fell_behind
) p (pending, oldest_pending_at);
COMMENT ON VIEW matchmake.consumers IS 'each reader of events, and how far behind it is';
COMMENT ON COLUMN matchmake.consumers.consumer IS 'its name';
COMMENT ON COLUMN matchmake.consumers.retention IS 'seconds for which an event waits for it';
COMMENT ON COLUMN matchmake.consumers.fell_behind IS 'whether it has lost events, and must be created again';
COMMENT ON COLUMN matchmake.consumers.pending IS 'events that it has not acknowledged';
COMMENT ON COLUMN matchmake.consumers.oldest_pending_at IS 'the time of the oldest of those';
