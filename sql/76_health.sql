-- Whether everything is running. It reads the queues, the runtime, pg_cron and the server.

-- What pg_cron says of our jobs; nulls if it is not in this database. A job that cannot even log
-- in leaves no trace in ours.
CREATE FUNCTION matchmake_internal.cron_status(OUT missing text[], OUT failing text[])
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF matchmake_internal.cron_is_here() THEN
        EXECUTE $query$
            SELECT coalesce(array_agg(job) FILTER (WHERE j.active IS NOT TRUE), '{}'),
                   array_agg(job) FILTER (WHERE r.status = 'failed')
            FROM matchmake_internal.cron_jobs c
            CROSS JOIN substring(c.name, '^matchmake[.]([a-z_]+)@') job
            LEFT JOIN cron.job j ON j.jobname = c.name
            LEFT JOIN (SELECT DISTINCT ON (jobid) jobid, status FROM cron.job_run_details
                       WHERE status IN ('succeeded', 'failed') ORDER BY jobid, runid DESC) r USING (jobid)
        $query$ INTO missing, failing;
    END IF;
END
$$;

-- Whatever keeps the most dead rows from vacuum, other than this connection. A slot has no time.
CREATE FUNCTION matchmake_internal.oldest_snapshot(OUT holder text, OUT seconds float8, OUT transactions integer)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT holder, date_part('epoch', clock_timestamp() - since), transactions
    FROM (SELECT 'process ' || pid, xact_start, greatest(age(backend_xmin), age(backend_xid))
          FROM pg_stat_activity
          WHERE (datname = current_database() OR backend_type = 'walsender')
            AND pid <> pg_backend_pid() AND backend_type <> 'autovacuum worker'
          UNION ALL
          SELECT format('prepared transaction "%s"', gid), prepared, age(transaction)
          FROM pg_prepared_xacts WHERE database = current_database()
          UNION ALL
          SELECT format('replication slot "%s"', slot_name), NULL, age(xmin)
          FROM pg_replication_slots) holders (holder, since, transactions)
    WHERE transactions IS NOT NULL
    ORDER BY transactions DESC, since LIMIT 1
$$;

CREATE VIEW matchmake_internal.server_health AS
SELECT r.workers IS NOT NULL AS started,
       CASE WHEN NOT pg_is_in_recovery() THEN matchmake_internal.running_workers() END AS workers_running,
       cardinality(cron.missing) = 0 AS jobs_scheduled,
       ARRAY(SELECT job FROM matchmake.jobs WHERE last_error IS NOT NULL AND schedule IS NOT NULL
             UNION SELECT unnest(cron.failing) ORDER BY 1) AS failing_jobs,
       events.*, old.holder AS snapshot_holder, old.seconds AS snapshot_age,
       coalesce(old.seconds > 600 OR old.transactions > 100000, false) AS vacuum_held_back
FROM matchmake_internal.cron_status() cron
CROSS JOIN matchmake_internal.oldest_snapshot() old
CROSS JOIN (SELECT coalesce(max(pending), 0) AS consumer_pending,
                   greatest(date_part('epoch', matchmake.now() - min(oldest_pending_at)), 0) AS consumer_lag,
                   count(*) FILTER (WHERE fell_behind) AS lost_consumers
            FROM matchmake.consumers) events
LEFT JOIN matchmake_internal.runtime r ON true;

CREATE VIEW matchmake_internal.queue_health AS
WITH server AS MATERIALIZED (TABLE matchmake_internal.server_health),
     alerts AS MATERIALIZED (SELECT queue, concat_ws(': ', region, detail) AS detail FROM matchmake.alerts),
     damaged AS MATERIALIZED (SELECT ladder FROM matchmake.novice_models WHERE active AND damage IS NOT NULL)
SELECT q.name AS queue, cardinality(problems) = 0 AS healthy, problems, p.last_at AS last_pass_at,
       (SELECT tuned_at FROM matchmake_internal.tuning_entry e
        WHERE e.queue_id = q.queue_id ORDER BY entry DESC LIMIT 1) AS last_tuned_at,
       coalesce(waiting.tickets, 0) AS waiting_tickets, coalesce(waiting.players, 0) AS waiting_players,
       date_part('epoch', matchmake.now() - waiting.since) AS oldest_wait,
       consumer_pending, consumer_lag, started, workers_running, jobs_scheduled, failing_jobs,
       snapshot_holder, snapshot_age, vacuum_held_back
FROM server
LEFT JOIN matchmake_internal.queue q ON q.ladder_id IS NOT NULL
LEFT JOIN matchmake_internal.tuner_passes(q.queue_id) p ON true
LEFT JOIN (SELECT queue_id, count(*) AS tickets, sum(cardinality(skill)) AS players, min(enqueued_at) AS since
           FROM matchmake_internal.live_ticket WHERE match_id IS NULL GROUP BY queue_id) waiting
     ON waiting.queue_id = q.queue_id,
     array_remove(
         ARRAY(SELECT detail FROM alerts a WHERE a.queue = q.name OR a.queue IS NULL) || ARRAY[
         CASE WHEN started AND NOT jobs_scheduled THEN 'A job is missing from pg_cron; call start() again.' END,
         'Jobs are failing: ' || nullif(array_to_string(failing_jobs, ', '), '') || '.',
         CASE WHEN lost_consumers > 0 THEN 'A consumer has lost events, and must be created again.' END,
         CASE WHEN consumer_lag > 300 THEN 'A consumer is over five minutes behind.' END,
         CASE WHEN vacuum_held_back THEN format('Vacuum is held back by %s.', snapshot_holder) END,
         CASE WHEN skill_spread > 15 THEN
             format('Skills have a deviation of %s betas, so every match looks one-sided and players wait '
                    'too long. Give the queue a ladder on their scale.', round(skill_spread)) END,
         CASE WHEN q.settings ->> 'ladder' IN (TABLE damaged) THEN 'The active novice model is damaged.' END],
         NULL) problems;

-- The planner takes that for seconds of work, and compiling it would be.
CREATE FUNCTION matchmake_internal.read_health() RETURNS SETOF matchmake_internal.queue_health
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 10 SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    RETURN QUERY TABLE matchmake_internal.queue_health;
END
$$;

CREATE VIEW matchmake.health AS SELECT * FROM matchmake_internal.read_health();
COMMENT ON VIEW matchmake.health IS 'whether each queue, and all that it depends on, is running; one row if there is no queue';
COMMENT ON COLUMN matchmake.health.queue IS 'the queue';
COMMENT ON COLUMN matchmake.health.healthy IS 'whether there are no problems';
COMMENT ON COLUMN matchmake.health.problems IS 'what needs attention, in words; the alerts are among them';
COMMENT ON COLUMN matchmake.health.last_pass_at IS 'the last pass that had tickets, to within 30 seconds';
COMMENT ON COLUMN matchmake.health.last_tuned_at IS 'the last round of tuning';
COMMENT ON COLUMN matchmake.health.waiting_tickets IS 'tickets that are waiting now';
COMMENT ON COLUMN matchmake.health.waiting_players IS 'players on those';
COMMENT ON COLUMN matchmake.health.oldest_wait IS 'seconds for which the oldest has waited';
COMMENT ON COLUMN matchmake.health.consumer_pending IS 'the most events that a consumer has yet to acknowledge; this and the rest are the same for every queue';
COMMENT ON COLUMN matchmake.health.consumer_lag IS 'seconds since the oldest event that one has yet to acknowledge';
COMMENT ON COLUMN matchmake.health.started IS 'whether start() is in force';
COMMENT ON COLUMN matchmake.health.workers_running IS 'how many workers are running; null on a standby';
COMMENT ON COLUMN matchmake.health.jobs_scheduled IS 'whether pg_cron has every job, and active; null if it is not in this database';
COMMENT ON COLUMN matchmake.health.failing_jobs IS 'the jobs whose last run failed';
COMMENT ON COLUMN matchmake.health.snapshot_holder IS 'the process, prepared transaction or replication slot with the oldest snapshot';
COMMENT ON COLUMN matchmake.health.snapshot_age IS 'seconds for which its transaction has been open';
COMMENT ON COLUMN matchmake.health.vacuum_held_back IS 'whether that snapshot is over ten minutes or 100,000 transactions old';
