-- Waits and fairness by the hour: the stored hours, and those that are still open.

-- The figures as the views show them.
CREATE FUNCTION matchmake_internal.shown(f matchmake_internal.figures)
RETURNS TABLE (tickets bigint, players bigint, matched bigint, matched_players bigint,
               cancelled bigint, expired bigint,
               give_up_rate float8, give_up_rate_low float8, give_up_rate_high float8,
               wait_mean float8, wait_margin float8, wait_p50 float8, wait_p90 float8, wait_p99 float8,
               player_wait float8, predictability float8, team_balance float8, latency_mean float8,
               cost float8)
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 1
BEGIN ATOMIC
    SELECT f.tickets, f.players, f.matched, f.matched_players, f.tickets - f.matched - f.expired,
           f.expired, gave_up.rate, gave_up.low, gave_up.high,
           f.wait_mean, 1.96 * f.wait_deviation / sqrt(f.tickets), f.wait_p50, f.wait_p90, f.wait_p99,
           f.player_wait, f.predictability, f.team_balance, f.latency_mean, f.cost
    FROM matchmake.wilson_interval(f.tickets - f.matched, f.tickets) gave_up;
END;

CREATE VIEW matchmake.fairness AS
WITH open AS MATERIALIZED (SELECT * FROM matchmake_internal.open_hours())
SELECT queue, hour, shown.*
FROM (SELECT queue, hour, figures FROM matchmake_internal.rolled_hour
      WHERE (queue, hour) NOT IN (SELECT unnest(queues), hour FROM open)
      UNION ALL
      SELECT h.queue, o.hour, h.figures
      FROM open o, matchmake_internal.count_hour(o.hour, o.queues, o.ticket_ids) h) hours,
     matchmake_internal.shown(figures);
COMMENT ON VIEW matchmake.fairness IS 'how the ended tickets of each queue fared, by the hour in which they joined';

CREATE VIEW matchmake.fairness_groups AS
WITH open AS MATERIALIZED (SELECT * FROM matchmake_internal.open_hours())
SELECT queue, hour, grouped_by, region, skill_band, party_size, novice, shown.*
FROM (SELECT * FROM matchmake_internal.rolled_group
      WHERE (queue, hour) NOT IN (SELECT unnest(queues), hour FROM open)
      UNION ALL
      SELECT o.hour, g.queue, g.grouped_by, g.region, g.skill_band, g.party_size, g.novice, g.figures
      FROM open o, matchmake_internal.count_groups(o.hour, o.queues, o.ticket_ids) g) groups,
     matchmake_internal.shown(figures);
COMMENT ON VIEW matchmake.fairness_groups IS 'the same as fairness for each kind of ticket; choose one grouped_by';
COMMENT ON COLUMN matchmake.fairness_groups.grouped_by IS
    'region, skill_band, region_and_skill_band, party_size or novice; the columns that it does not name are null';

-- Tickets that wait together fare alike, so the unit of evidence is the hour. With weights w, the
-- mean m of n hours' values x has the variance n / (n - 1) * sum(w^2 (x - m)^2) / sum(w)^2.
CREATE FUNCTION matchmake.compare_periods(queue text, before tstzrange, after tstzrange)
RETURNS TABLE (metric text, before_tickets bigint, after_tickets bigint, before_value float8,
               after_value float8, change float8, change_low float8, change_high float8)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp ROWS 7 AS $$
BEGIN
    PERFORM matchmake_internal.check_queue(queue);
    IF before IS NULL OR after IS NULL THEN
        RAISE null_value_not_allowed USING
            MESSAGE = format('%s must not be null', CASE WHEN before IS NULL THEN 'before' ELSE 'after' END);
    END IF;
    RETURN QUERY
    WITH hours AS (
        SELECT p.is_after, m.*, f.tickets,
               sum(m.w * m.x) OVER period / sum(m.w) OVER period AS mean
        FROM matchmake.fairness f
        JOIN (VALUES (false, before), (true, after)) p (is_after, span) ON f.hour <@ p.span,
             LATERAL (VALUES (1, 'cost', f.cost, f.players),
                             (2, 'wait_mean', f.wait_mean, f.tickets),
                             (3, 'give_up_rate', f.give_up_rate, f.tickets),
                             (4, 'predictability', f.predictability, f.matched_players),
                             (5, 'team_balance', f.team_balance, f.matched_players),
                             (6, 'latency_mean', f.latency_mean, f.matched_players)) m (place, name, x, w)
        WHERE f.queue = compare_periods.queue AND m.w > 0
        WINDOW period AS (PARTITION BY p.is_after, m.place)
    ), periods AS (
        SELECT is_after, place, name, sum(tickets)::bigint AS tickets, mean,
               sum((w * (x - mean)) ^ 2) / sum(w) ^ 2 * count(*) / nullif(count(*) - 1, 0) AS variance,
               count(*) - 1 AS freedom
        FROM hours GROUP BY is_after, place, name, mean
    )
    SELECT name, coalesce(b.tickets, 0), coalesce(a.tickets, 0), b.mean, a.mean, a.mean - b.mean,
           a.mean - b.mean - margin, a.mean - b.mean + margin
    FROM (SELECT * FROM periods WHERE NOT is_after) b
    FULL JOIN (SELECT * FROM periods WHERE is_after) a USING (place, name),
         -- Student's t at 97.5%, to within 1%.
         LATERAL (SELECT nullif(least(a.freedom, b.freedom), 0)) fewest (freedom),
         LATERAL (SELECT CASE fewest.freedom WHEN 1 THEN 12.706 ELSE 1.96 + 2.4 / (fewest.freedom - 0.97) END
                         * sqrt(a.variance + b.variance)) m (margin)
    ORDER BY place;
END
$$;
COMMENT ON FUNCTION matchmake.compare_periods IS
    'each metric of fairness over the hours that begin in two periods, and its change with a 95% interval';

CREATE VIEW matchmake.tuning_accuracy AS
SELECT queue, matchmake_internal.day_of(tuned_at) AS day, policy, tuning, metric,
       count(*) AS rounds, sum(tickets)::bigint AS tickets,
       sum(tickets * predicted) / sum(tickets) AS predicted, sum(tickets * actual) / sum(tickets) AS actual,
       sum(tickets * abs(actual - predicted)) / sum(tickets) AS mean_error
FROM matchmake.tuning_log,
     LATERAL (VALUES ('cost', predicted_cost, actual_cost), ('wait', predicted_wait, actual_wait),
                     ('predictability', predicted_predictability, actual_predictability),
                     ('team_balance', predicted_team_balance, actual_team_balance),
                     ('latency', predicted_latency, actual_latency)) m (metric, predicted, actual)
WHERE tickets > 0 AND actual - predicted <> 'NaN'
GROUP BY 1, 2, 3, 4, 5;
COMMENT ON VIEW matchmake.tuning_accuracy IS 'what each day''s rounds of tuning predicted, against what followed';
COMMENT ON COLUMN matchmake.tuning_accuracy.policy IS 'the setting policy in those rounds';
COMMENT ON COLUMN matchmake.tuning_accuracy.tuning IS 'live, shadow or frozen; in shadow the predictions are for rules not in force';
COMMENT ON COLUMN matchmake.tuning_accuracy.metric IS 'cost, wait, predictability, team_balance or latency';
COMMENT ON COLUMN matchmake.tuning_accuracy.rounds IS 'rounds after which some ticket ended';
COMMENT ON COLUMN matchmake.tuning_accuracy.predicted IS 'the mean prediction, each round weighted by its tickets';
COMMENT ON COLUMN matchmake.tuning_accuracy.actual IS 'what happened, likewise';
COMMENT ON COLUMN matchmake.tuning_accuracy.mean_error IS 'how far apart the two were in a round, likewise';
