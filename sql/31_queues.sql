-- Queues, their tickets, and the pass that makes matches.

CREATE FUNCTION matchmake.create_queue(name text, settings jsonb DEFAULT '{}') RETURNS void
AS 'MODULE_PATHNAME', 'matchmake_create_queue' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.create_queue IS
    'creates a queue and, unless the settings name one, a ladder of the same name';

CREATE FUNCTION matchmake.alter_queue(name text, settings jsonb) RETURNS void
AS 'MODULE_PATHNAME', 'matchmake_alter_queue' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.alter_queue IS
    'applies a merge patch to a queue''s settings; it holds for waiting tickets too';

CREATE FUNCTION matchmake.drop_queue(name text) RETURNS void
AS 'MODULE_PATHNAME', 'matchmake_drop_queue' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.drop_queue IS
    'cancels a queue''s tickets and frees its name; its ladder and history stay';

CREATE FUNCTION matchmake.enqueue(
    queue text, players text[], region text DEFAULT NULL, latency jsonb DEFAULT NULL,
    attributes jsonb DEFAULT NULL, player_attributes jsonb DEFAULT NULL,
    skill float8[] DEFAULT NULL, key text DEFAULT NULL, settings jsonb DEFAULT NULL)
RETURNS bigint
AS 'MODULE_PATHNAME', 'matchmake_enqueue' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.enqueue IS 'puts one party in a queue, and returns its ticket id';

CREATE FUNCTION matchmake.enqueue_many(queue text, tickets jsonb)
RETURNS TABLE (ordinal integer, key text, ticket_id bigint, error_code text, error text)
AS 'MODULE_PATHNAME', 'matchmake_enqueue_many' LANGUAGE c VOLATILE ROWS 100;
COMMENT ON FUNCTION matchmake.enqueue_many IS
    'enqueues an array of objects keyed like enqueue''s arguments; a bad one fails alone';

CREATE FUNCTION matchmake.cancel(ticket_id bigint) RETURNS text
AS 'MODULE_PATHNAME', 'matchmake_cancel' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.cancel IS
    'cancels a live ticket, and returns its state: cancelled, or what it had already become';

CREATE FUNCTION matchmake.tick(queue text DEFAULT NULL) RETURNS integer
AS 'MODULE_PATHNAME', 'matchmake_tick' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.tick IS
    'one pass of the matcher over a queue, or over all; returns the number of matches made';

CREATE FUNCTION matchmake_internal.queue_settings(settings jsonb) RETURNS jsonb
AS 'MODULE_PATHNAME', 'matchmake_queue_settings' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE VIEW matchmake.queues AS
SELECT name AS queue, settings ->> 'ladder' AS ladder,
       matchmake_internal.queue_settings(settings) AS settings
FROM matchmake_internal.queue
WHERE ladder_id IS NOT NULL;
COMMENT ON VIEW matchmake.queues IS 'each queue, with the settings in force, defaults included';
COMMENT ON COLUMN matchmake.queues.queue IS 'the queue''s name';
COMMENT ON COLUMN matchmake.queues.ladder IS 'the ladder whose ratings it uses';
COMMENT ON COLUMN matchmake.queues.settings IS 'the settings in force';

CREATE VIEW matchmake.tickets AS
SELECT t.ticket_id, q.name AS queue, t.key, t.players, t.state, t.match_id, t.enqueued_at,
       t.ended_at, t.predicted_wait, t.predicted_wait_p90, t.skill, t.region,
       t.attributes, t.player_attributes, t.settings
FROM (
    SELECT ticket_id, queue_id, key, players,
           CASE WHEN match_id IS NULL THEN 'waiting' ELSE 'proposed' END AS state,
           match_id, enqueued_at, NULL::timestamptz AS ended_at, predicted_wait,
           predicted_wait_p90, skill, region, attributes, player_attributes, settings
    FROM matchmake_internal.live_ticket
    UNION ALL
    SELECT ticket_id, queue_id, key, players, state, match_id, enqueued_at, ended_at,
           predicted_wait, predicted_wait_p90, skill, region, attributes, player_attributes,
           settings
    FROM matchmake_internal.ended_ticket
) t
JOIN matchmake_internal.queue q USING (queue_id);
COMMENT ON VIEW matchmake.tickets IS 'every ticket, live or ended';
COMMENT ON COLUMN matchmake.tickets.ticket_id IS 'the ticket';
COMMENT ON COLUMN matchmake.tickets.queue IS 'its queue';
COMMENT ON COLUMN matchmake.tickets.key IS 'its retry key';
COMMENT ON COLUMN matchmake.tickets.players IS 'the party';
COMMENT ON COLUMN matchmake.tickets.state IS 'waiting, proposed, matched, cancelled or expired';
COMMENT ON COLUMN matchmake.tickets.match_id IS 'its match, from proposed on';
COMMENT ON COLUMN matchmake.tickets.enqueued_at IS 'when it joined the queue';
COMMENT ON COLUMN matchmake.tickets.ended_at IS 'when it left; null while it is live';
COMMENT ON COLUMN matchmake.tickets.predicted_wait IS 'the mean wait in seconds that was predicted when it joined';
COMMENT ON COLUMN matchmake.tickets.predicted_wait_p90 IS 'the wait that nine in ten such tickets stay under';
COMMENT ON COLUMN matchmake.tickets.skill IS 'each player''s skill, as the matcher sees it';
COMMENT ON COLUMN matchmake.tickets.region IS 'its home: the region that it named, or its nearest';
COMMENT ON COLUMN matchmake.tickets.attributes IS 'the ticket''s attributes';
COMMENT ON COLUMN matchmake.tickets.player_attributes IS 'each player''s attributes';
COMMENT ON COLUMN matchmake.tickets.settings IS 'the ticket''s own settings';
