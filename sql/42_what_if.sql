-- Questions about waits, and about other settings. None of these writes anything.

CREATE FUNCTION matchmake.estimate_wait(
    queue text, players text[], region text DEFAULT NULL, latency jsonb DEFAULT NULL,
    attributes jsonb DEFAULT NULL, player_attributes jsonb DEFAULT NULL,
    skill float8[] DEFAULT NULL, key text DEFAULT NULL, settings jsonb DEFAULT NULL,
    OUT predicted_wait float8, OUT predicted_wait_p90 float8)
AS 'MODULE_PATHNAME', 'matchmake_estimate_wait' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.estimate_wait IS
    'the waits that enqueue would predict for a ticket with these arguments';

CREATE FUNCTION matchmake.predict_metrics(queue text, patch jsonb DEFAULT '{}')
RETURNS TABLE (region text, bucket integer, skill_from float8, skill_to float8, rate float8,
               wait float8, predictability float8, team_balance float8, latency float8,
               win_rate float8, cost float8, wait_p90 float8)
AS 'MODULE_PATHNAME', 'matchmake_predict_metrics' LANGUAGE c VOLATILE ROWS 100;
COMMENT ON FUNCTION matchmake.predict_metrics IS
    'what each region and skill can expect from the present traffic, if the settings were so patched';

CREATE FUNCTION matchmake.predict_trade_off(
    queue text, patch jsonb DEFAULT '{}', points integer DEFAULT 16)
RETURNS TABLE (weight float8, skill_gap float8, wait float8, predictability float8,
               team_balance float8, latency float8, win_rate float8, cost float8)
AS 'MODULE_PATHNAME', 'matchmake_predict_trade_off' LANGUAGE c VOLATILE ROWS 16;
COMMENT ON FUNCTION matchmake.predict_trade_off IS
    'the curve of wait against predictability for the present traffic, from the shortest wait up';

CREATE FUNCTION matchmake.derive_weights(queue text, patch jsonb DEFAULT '{}') RETURNS jsonb
AS 'MODULE_PATHNAME', 'matchmake_derive_weights' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.derive_weights IS
    'the weights under which a queue''s hand-set rules would be the best for its present traffic';

CREATE FUNCTION matchmake.simulate(
    queue text, traffic jsonb DEFAULT '{}', patch jsonb DEFAULT '{}', seed bigint DEFAULT 1,
    duration float8 DEFAULT 86400, warm_up float8 DEFAULT 21600, period float8 DEFAULT NULL,
    tick_interval float8 DEFAULT 1, tune_interval float8 DEFAULT 900, region text DEFAULT NULL)
RETURNS TABLE (start float8, tickets bigint, players bigint, matched bigint, cancelled bigint,
               expired bigint, wait float8, wait_p90 float8, predictability float8,
               team_balance float8, latency float8, cost float8)
AS 'MODULE_PATHNAME', 'matchmake_simulate' LANGUAGE c VOLATILE ROWS 24;
COMMENT ON FUNCTION matchmake.simulate IS
    'runs made-up traffic through a queue''s settings in memory; a row per period, or one in all';

CREATE FUNCTION matchmake_internal.replay_tickets(
    queue text, patch jsonb, since timestamptz, until timestamptz, first_id bigint, last_id bigint,
    warm_up float8, period float8, tick_interval float8, tune_interval float8, region text)
RETURNS TABLE (start float8, tickets bigint, players bigint, matched bigint, cancelled bigint,
               expired bigint, wait float8, wait_p90 float8, predictability float8,
               team_balance float8, latency float8, cost float8)
AS 'MODULE_PATHNAME', 'matchmake_replay_tickets' LANGUAGE c VOLATILE ROWS 24;

CREATE FUNCTION matchmake.replay(
    queue text, patch jsonb DEFAULT '{}', since timestamptz DEFAULT NULL,
    until timestamptz DEFAULT NULL, warm_up float8 DEFAULT 21600, period float8 DEFAULT NULL,
    tick_interval float8 DEFAULT 1, tune_interval float8 DEFAULT 900, region text DEFAULT NULL)
RETURNS TABLE (run text, start timestamptz, tickets bigint, players bigint, matched bigint,
               cancelled bigint, expired bigint, wait float8, wait_p90 float8,
               predictability float8, team_balance float8, latency float8, cost float8)
LANGUAGE sql VOLATILE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    WITH span AS MATERIALIZED (
        SELECT q.queue_id, begins, ends, coalesce(lower(ids), 0) AS first_id, coalesce(upper(ids), 0) AS last_id
        FROM (SELECT) one
        LEFT JOIN matchmake_internal.queue q ON q.name = replay.queue AND q.ladder_id IS NOT NULL
        LEFT JOIN matchmake_internal.tuner_passes(q.queue_id) p ON true,
        coalesce(until, coalesce(p.last_at, matchmake.now()) + interval '1 microsecond') ends,
        -- by default from a whole second, so that periods begin on one
        coalesce(since, date_trunc('second', ends + interval '0.999999 s') - interval '24 hours') begins,
        matchmake_internal.ticket_ids_between(
            queue, begins - make_interval(secs => least(greatest(warm_up, 0), 1e9)), ends) ids
    ), replayed AS MATERIALIZED (
        SELECT r.*
        FROM span, matchmake_internal.replay_tickets(queue, patch, begins, ends, first_id, last_id,
                                                     warm_up, period, tick_interval, tune_interval, region) r
    ), recorded AS (
        SELECT coalesce(floor(extract(epoch FROM enqueued_at - begins)::float8 / period) * period, 0)
                   AS start,
               count(*) AS tickets, sum(size) AS players,
               count(*) FILTER (WHERE state = 'matched') AS matched,
               count(*) FILTER (WHERE state = 'cancelled') AS cancelled,
               count(*) FILTER (WHERE state = 'expired') AS expired,
               sum(size * waited) / sum(size), percentile_cont(0.9) WITHIN GROUP (ORDER BY waited),
               sum(size * t.predictability::float8) / sum(size) FILTER (WHERE state = 'matched'),
               sum(size * t.team_balance::float8) / sum(size) FILTER (WHERE state = 'matched'),
               sum(size * t.excess_latency::float8) / sum(size) FILTER (WHERE state = 'matched'),
               sum(size * t.cost::float8) / sum(size)
        FROM span JOIN matchmake_internal.ended_ticket t USING (queue_id),
             LATERAL (SELECT cardinality(t.skill), date_part('epoch', ended_at - enqueued_at))
                 AS own (size, waited)
        WHERE ticket_id BETWEEN (SELECT first_id FROM span) AND (SELECT last_id FROM span)
          AND enqueued_at >= begins AND ended_at < ends AND EXISTS (TABLE replayed)
          AND (replay.region IS NULL OR t.region = replay.region)
        GROUP BY 1
    )
    SELECT run, begins + make_interval(secs => r.start), r.tickets, r.players, r.matched,
           r.cancelled, r.expired, r.wait, r.wait_p90, r.predictability, r.team_balance, r.latency,
           r.cost
    FROM span, (SELECT 'replayed' AS run, * FROM replayed WHERE tickets > 0
                UNION ALL
                SELECT 'recorded', * FROM recorded) r
    ORDER BY 2, 1
$$;
COMMENT ON FUNCTION matchmake.replay IS
    'runs a queue''s recorded tickets in memory under patched settings, beside what really happened';
