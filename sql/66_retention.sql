-- Deleting the queues' old history. Results, which a rebuild needs, and hourly figures are kept.

-- Each queue keeps what ended from this time on. Events look their players up in the history.
CREATE VIEW matchmake_internal.kept_history AS
SELECT queue_id, name AS queue,
       least(matchmake.now()
                 - make_interval(secs => (matchmake_internal.queue_settings(settings) -> 'retention')::float8),
             (SELECT min(oldest_pending_at) FROM matchmake.consumers)) AS since
FROM matchmake_internal.queue
OFFSET 0;

CREATE VIEW matchmake_internal.expired_hour AS
SELECT h.hour, h.queue, h.ticket_ids, k.since
FROM matchmake_internal.rolled_hour h
JOIN (SELECT queue, min(since) AS since FROM matchmake_internal.kept_history GROUP BY queue) k USING (queue)
WHERE h.ticket_ids IS NOT NULL AND h.hour + interval '1 hour' <= k.since;

-- A queue's hour goes whole or not at all, since it cannot be counted again afterwards. So it stays
-- while any of its tickets is live, uncounted, recently ended, or in a match that could yet need it.
CREATE FUNCTION matchmake_internal.trim_hour(old_hour timestamptz) RETURNS bigint
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    trimmed bigint;
BEGIN
    LOCK matchmake_internal.roll_up_mark IN EXCLUSIVE MODE;
    WITH due AS MATERIALIZED (
        SELECT * FROM matchmake_internal.expired_hour WHERE hour = old_hour
    ), aged AS MATERIALIZED (
        SELECT t.*, due.queue, due.since
        FROM unnest((SELECT range_agg(ticket_ids) FROM due)) span,
             LATERAL (SELECT ticket_id, queue_id, match_id, ended_at FROM matchmake_internal.ended_ticket
                      WHERE ticket_id >= lower(span) AND ticket_id < upper(span)
                        AND matchmake_internal.hour_of(enqueued_at) = old_hour OFFSET 0) t
        JOIN matchmake_internal.queue q USING (queue_id)
        JOIN due ON due.queue = q.name
    ), final AS (
        UPDATE matchmake_internal.rolled_hour SET ticket_ids = NULL
        WHERE hour = old_hour AND queue IN (
            SELECT queue FROM due
            EXCEPT SELECT queue FROM aged WHERE ended_at >= since
            EXCEPT SELECT queue FROM aged JOIN matchmake_internal.live_match USING (match_id)
            EXCEPT SELECT queue FROM aged JOIN matchmake_internal.ended_match m USING (match_id)
                   WHERE m.ended_at >= since
            EXCEPT SELECT name FROM matchmake_internal.live_ticket JOIN matchmake_internal.queue USING (queue_id)
                   WHERE matchmake_internal.hour_of(enqueued_at) = old_hour
            EXCEPT SELECT unnest(queues) FROM matchmake_internal.open_hours() WHERE hour = old_hour)
        RETURNING queue
    ), tickets AS (
        DELETE FROM matchmake_internal.ended_ticket
        WHERE ticket_id = ANY (ARRAY(SELECT ticket_id FROM aged WHERE queue IN (TABLE final)))
        RETURNING ticket_id, queue_id, key, players
    ), keys AS (
        DELETE FROM matchmake_internal.ticket_key k USING tickets t
        WHERE k.queue_id = t.queue_id AND k.key = t.key COLLATE "C" AND k.ticket_id = t.ticket_id
    ), latest_tickets AS (
        DELETE FROM matchmake_internal.player_ticket p USING tickets t, unnest(t.players) name
        WHERE p.player = name COLLATE "C" AND p.ticket_id = t.ticket_id
    )
    SELECT count(*) INTO trimmed FROM tickets;
    RETURN trimmed;
END
$$;

CREATE FUNCTION matchmake_internal.trim_matches() RETURNS void
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    DELETE FROM matchmake_internal.ended_match m USING matchmake_internal.kept_history k
    WHERE m.queue_id = k.queue_id AND m.ended_at < k.since
$$;

CREATE FUNCTION matchmake.trim_history() RETURNS bigint
LANGUAGE sql VOLATILE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT matchmake_internal.roll_up();
    SELECT matchmake_internal.trim_matches();
    SELECT matchmake_internal.trim_snapshots();
    SELECT coalesce(sum(matchmake_internal.trim_hour(hour)), 0)::bigint
    FROM (SELECT DISTINCT hour FROM matchmake_internal.expired_hour ORDER BY hour) hours
$$;
COMMENT ON FUNCTION matchmake.trim_history IS
    'deletes the ended tickets and matches that are past their queue''s retention; returns how many tickets';
