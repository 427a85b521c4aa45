-- One page about one queue. The data goes in as JSON, and dashboard/page.js draws it.

CREATE FUNCTION matchmake_internal.dashboard_parts() RETURNS text[]
AS 'MODULE_PATHNAME', 'matchmake_dashboard_parts' LANGUAGE c VOLATILE;

-- The forecasts of the ladder's latest matches before a time. Only so many are read.
CREATE FUNCTION matchmake_internal.dashboard_forecasts(ladder_id integer, until timestamptz) RETURNS jsonb
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT jsonb_build_object(
        'matches', count(*) FILTER (WHERE won),
        'log_loss', matchmake.log_loss(chance, true) FILTER (WHERE won),
        'chance_log_loss', avg(ln(teams::float8)) FILTER (WHERE won),
        'bins', matchmake.calibration(chance, won) FILTER (WHERE teams > 2 OR team = 1))
    FROM (SELECT teams, winner, unnest(forecast) AS chance, generate_series(1, teams) AS team
          FROM (SELECT teams, winner, forecast FROM matchmake_internal.contest
                WHERE ladder_id = $1 AND played_at < $2 ORDER BY played_at DESC LIMIT 10000) latest) teams,
         LATERAL (SELECT team = winner) w (won)
$$;

-- The day's groups of tickets, with each hour's means weighted by what they are means of.
CREATE FUNCTION matchmake_internal.dashboard_groups(queue text, since timestamptz, until timestamptz)
RETURNS jsonb LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT coalesce(jsonb_agg(g), '[]')
    FROM (SELECT grouped_by, region, skill_band, party_size, novice, sum(tickets) AS tickets,
                 matchmake.wilson_interval(sum(tickets - matched), sum(tickets)) AS gave_up,
                 sum(tickets * wait_mean) / sum(tickets) AS wait_mean,
                 sum(matched_players * predictability) / sum(matched_players) AS predictability,
                 sum(matched_players * latency_mean) / sum(matched_players) AS latency_mean,
                 sum(players * cost) / sum(players) AS cost
          FROM matchmake.fairness_groups
          WHERE queue = $1 AND hour >= $2 AND hour < $3
          GROUP BY 1, 2, 3, 4, 5 ORDER BY 1, 2, 3, 4, 5) g
$$;

CREATE FUNCTION matchmake_internal.dashboard_data(q matchmake_internal.queue, until timestamptz)
RETURNS jsonb LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    SELECT jsonb_build_object(
        'queue', q.name, 'made_at', matchmake.now(), 'since', since,
        'settings', (SELECT jsonb_object_agg(key, value)
                     FROM jsonb_each(matchmake_internal.queue_settings(q.settings))
                     WHERE key IN ('ladder', 'policy', 'tuning')),
        'scale', (SELECT to_jsonb(s) FROM matchmake_internal.skill_scale s WHERE s.ladder_id = q.ladder_id),
        'health', (SELECT to_jsonb(h) FROM matchmake.health h WHERE h.queue = q.name),
        'hours', ARRAY(SELECT to_jsonb(f) FROM matchmake.fairness f
                       WHERE f.queue = q.name AND hour >= since AND hour < until ORDER BY hour),
        'groups', matchmake_internal.dashboard_groups(q.name, since, until),
        'forecasts', matchmake_internal.dashboard_forecasts(q.ladder_id, until),
        'curve', ARRAY(SELECT jsonb_build_object('wait', wait, 'predictability', predictability)
                       FROM matchmake.predict_trade_off(q.name)),
        'rounds', ARRAY(SELECT to_jsonb(t) FROM matchmake.tuning_log t
                        WHERE t.queue = q.name AND tuned_at >= since AND tuned_at < until ORDER BY entry))
    FROM (SELECT until - interval '24 hours') s (since)
$$;

-- No "<" in the data reaches the page as it is, so no name can end its script.
CREATE FUNCTION matchmake.dashboard(queue text, until timestamptz DEFAULT NULL) RETURNS text
LANGUAGE plpgsql VOLATILE SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET jit = off SET TimeZone = 'UTC' AS $$
DECLARE
    q matchmake_internal.queue;
    parts text[];
BEGIN
    PERFORM matchmake_internal.check_queue(queue);
    SELECT * INTO q FROM matchmake_internal.queue WHERE name = dashboard.queue AND ladder_id IS NOT NULL;
    IF NOT FOUND THEN
        RAISE undefined_object USING MESSAGE = format('queue "%s" has been dropped', queue);
    ELSIF NOT isfinite(until) THEN
        RAISE invalid_parameter_value USING MESSAGE = format('until must be finite, not %s', until);
    END IF;

    until := matchmake_internal.hour_of(coalesce(until - interval '1 microsecond', matchmake.now()))
             + interval '1 hour';
    parts := matchmake_internal.dashboard_parts();
    RETURN format(parts[1], replace(replace(queue, '&', '&amp;'), '<', '&lt;'), parts[2],
                  regexp_replace(pg_read_file(parts[4]), '//# sourceMappingURL=.*', ''),
                  replace(matchmake_internal.dashboard_data(q, until)::text, '<', E'\\u003c'), parts[3]);
END
$$;
COMMENT ON FUNCTION matchmake.dashboard IS
    'one HTML page, which opens offline, about a queue''s 24 hours up to now or until then';
