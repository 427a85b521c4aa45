-- What needs an operator's attention. It reads the tuners, the queues and the runtime.

CREATE VIEW matchmake_internal.region_alerts AS
SELECT r.queue, r.region, kind, r.tuned_at AS since,
       CASE kind
           WHEN 'wait' THEN format('%s tickets matched in the last round: %s%% of the pace that '
                                   'their predicted waits imply.', r.matched,
                                   round(100 * r.matched / greatest(r.expected, 1)))
           WHEN 'latency' THEN format('Latency was %s ms above the best, where %s was predicted.',
                                      round(r.actual_latency), round(r.predicted_latency))
           ELSE format('Predictability was %s points above even, where %s was predicted.',
                       round(r.actual_predictability), round(r.predicted_predictability))
       END AS detail
FROM matchmake_internal.queue q,
     LATERAL (SELECT max(entry) - 1 AS entry FROM matchmake_internal.tuning_entry e
              WHERE e.queue_id = q.queue_id) closed,
     LATERAL (SELECT * FROM matchmake.tuning_regions r
              WHERE r.queue = q.name AND r.entry = closed.entry OFFSET 0) r,
     unnest(r.alerts) kind
WHERE q.ladder_id IS NOT NULL;

-- The tuner sees a match made, and not what becomes of it. Only the newest matches are read.
CREATE VIEW matchmake_internal.abort_alerts AS
SELECT q.name AS queue, m.region, 'aborted' AS kind, min(created_at) AS since,
       format('%s of the last %s matches were aborted.', sum(aborted), count(*)) AS detail
FROM ((SELECT queue_id, region, created_at, state FROM matchmake_internal.ended_match
       ORDER BY match_id DESC LIMIT 10000)
      UNION ALL
      (SELECT queue_id, region, created_at, state FROM matchmake_internal.live_match
       ORDER BY match_id DESC LIMIT 10000)) m
JOIN matchmake_internal.queue q USING (queue_id),
     CAST(state = 'aborted' AS integer) aborted
WHERE created_at > matchmake.now() - interval '30 minutes' AND state <> 'proposed'
  AND q.ladder_id IS NOT NULL
GROUP BY q.name, m.region
HAVING count(*) >= 20 AND avg(aborted) >= 0.8;

-- A schedule can be anything, so the pace of rounds is taken from the last few.
CREATE VIEW matchmake_internal.tuner_alerts AS
SELECT q.name AS queue, NULL::text AS region, 'tuner_stopped' AS kind, since,
       concat_ws(' ', 'Two rounds of tuning have been missed.',
                 (SELECT 'The job''s last error: ' || last_error FROM matchmake.jobs WHERE job = 'tune'))
           AS detail
FROM matchmake_internal.queue q
LEFT JOIN matchmake_internal.tuner_passes(q.queue_id) p ON true,
     LATERAL (SELECT max(tuned_at) AS last_at, percentile_disc(0.5) WITHIN GROUP (ORDER BY gap) AS pace
              FROM (SELECT tuned_at, tuned_at - lead(tuned_at) OVER (ORDER BY entry DESC) AS gap
                    FROM matchmake_internal.tuning_entry e
                    WHERE e.queue_id = q.queue_id ORDER BY entry DESC LIMIT 5) recent) rounds,
     coalesce(rounds.last_at, p.first_at) since
WHERE q.ladder_id IS NOT NULL
  AND since < matchmake.now() - 2 * greatest(rounds.pace, '15 minutes') - interval '1 minute';

CREATE VIEW matchmake_internal.worker_alerts AS
SELECT q.name AS queue, NULL::text AS region, 'passes_stopped' AS kind, since,
       'Tickets are waiting, and no pass has seen them for over a minute.' AS detail
FROM matchmake_internal.queue q
LEFT JOIN matchmake_internal.tuner_passes(q.queue_id) p ON true,
     LATERAL (SELECT enqueued_at FROM matchmake_internal.live_ticket t
              WHERE t.queue_id = q.queue_id AND match_id IS NULL ORDER BY 1 LIMIT 1) oldest,
     greatest(p.last_at, oldest.enqueued_at) since
WHERE since < matchmake.now() - interval '90 seconds'
UNION ALL
-- One or two failures may be no more than a command that holds a table.
SELECT q.name, NULL, 'passes_failing', since,
       format('The last %s passes have failed: %s (SQLSTATE %s).', failures, error, error_code)
FROM matchmake_internal.failing_pass JOIN matchmake_internal.queue q USING (queue_id)
WHERE failures >= 3
UNION ALL
-- A standby has no workers, and cannot see the primary's.
SELECT NULL, NULL, 'worker_stopped', NULL, format('%s of %s workers are running.', running, workers)
FROM matchmake_internal.runtime, matchmake_internal.running_workers() running
WHERE running < workers AND started_at < matchmake.now() - interval '5 seconds' AND NOT pg_is_in_recovery();

-- A function, to keep off JIT: compiling these would take far longer than running them.
CREATE FUNCTION matchmake_internal.read_alerts() RETURNS SETOF matchmake_internal.region_alerts
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 10 SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    RETURN QUERY
    TABLE matchmake_internal.region_alerts
    UNION ALL TABLE matchmake_internal.abort_alerts
    UNION ALL TABLE matchmake_internal.tuner_alerts
    UNION ALL TABLE matchmake_internal.worker_alerts;
END
$$;

CREATE VIEW matchmake.alerts AS SELECT * FROM matchmake_internal.read_alerts();
COMMENT ON VIEW matchmake.alerts IS 'what is wrong at present; empty when all is well';
COMMENT ON COLUMN matchmake.alerts.queue IS 'the queue; null for an alert about all';
COMMENT ON COLUMN matchmake.alerts.region IS 'the home of the tickets that fare badly, or where the aborted matches were to be';
COMMENT ON COLUMN matchmake.alerts.kind IS 'wait, predictability, latency, aborted, tuner_stopped, passes_stopped, passes_failing or worker_stopped';
COMMENT ON COLUMN matchmake.alerts.since IS 'the start of the span that shows it, or the last sign of life of what has stopped';
COMMENT ON COLUMN matchmake.alerts.detail IS 'what was seen, in words';
