-- Periodic work. pg_cron calls run_job() with a job's name, and all else is decided here.

-- Every job, with its default schedule (null is off) and a query that lists its statements. Each
-- statement gets a transaction of its own, so that one failure or one old snapshot spreads no further.
CREATE VIEW matchmake_internal.job_kinds (job, schedule, statements) AS VALUES
    ('fit', '17 4 * * *', $$
        SELECT format('SELECT matchmake_internal.fit_on_schedule(%L, %L)', ladder,
                      settings ->> 'scheduled_fit' = 'fit_and_rebuild')
        FROM matchmake.ladders WHERE settings ->> 'scheduled_fit' <> 'off'$$),
    ('train_novices', '47 4 * * 1', $$
        SELECT format('SELECT matchmake.train_novice_model(%L, %L)', ladder,
                      settings -> 'scheduled_novice_training')
        FROM matchmake.ladders WHERE settings ? 'scheduled_novice_training'$$),
    ('trim_snapshots', '37 * * * *', $$VALUES ('SELECT matchmake_internal.trim_snapshots()')$$),
    ('roll_up', '20 * * * *', $$VALUES ('SELECT matchmake_internal.roll_up()')$$),
    ('trim_history', '27 3 * * *', $$
        SELECT format('SELECT matchmake_internal.trim_hour(%L)', hour)
        FROM matchmake_internal.expired_hour GROUP BY hour
        UNION ALL
        VALUES ('SELECT matchmake_internal.trim_matches()')$$),
    ('trim_events', '* * * * *', $$VALUES ('SELECT matchmake.trim_events()')$$),
    ('compact', '*/5 * * * *', $$
        SELECT format('SELECT matchmake_internal.compact(%L, %L)', relation, index_name)
        FROM matchmake_internal.sparse_table$$),
    ('watchdog', '* * * * *', $$VALUES ('SELECT matchmake_internal.ensure_workers()')$$),
    ('tune', '*/15 * * * *', $$SELECT format('SELECT matchmake.tune(%L)', queue) FROM matchmake.queues$$);

-- Schedules that alter_job() has put in place of the defaults.
CREATE TABLE matchmake_internal.job_schedules (
    job text COLLATE "C" PRIMARY KEY,
    schedule text
);

CREATE TABLE matchmake_internal.job_runs (
    job text COLLATE "C" PRIMARY KEY,
    ended_at timestamptz NOT NULL,
    error text
);

CREATE VIEW matchmake.jobs AS
SELECT job, CASE WHEN s.job IS NULL THEN k.schedule ELSE s.schedule END AS schedule,
       r.ended_at AS last_run_at, r.error AS last_error
FROM matchmake_internal.job_kinds k
LEFT JOIN matchmake_internal.job_schedules s USING (job)
LEFT JOIN matchmake_internal.job_runs r USING (job);
COMMENT ON VIEW matchmake.jobs IS 'the periodic jobs that start() gives to pg_cron';
COMMENT ON COLUMN matchmake.jobs.job IS 'the name of the job';
COMMENT ON COLUMN matchmake.jobs.schedule IS 'in cron''s syntax; null if the job is off';
COMMENT ON COLUMN matchmake.jobs.last_run_at IS 'when its last run ended';
COMMENT ON COLUMN matchmake.jobs.last_error IS 'what failed in that run; null if nothing did';

-- A procedure that commits can have no SET clause, so it pins the settings of the connection,
-- which is the job's own. Roll-ups, and so retention, do nothing at a higher isolation level.
CREATE PROCEDURE matchmake_internal.run_job(job_name text) LANGUAGE plpgsql AS $$
DECLARE
    listing text;
    statement text;
    failures text;
BEGIN
    SET search_path = pg_catalog, pg_temp;
    SET default_transaction_isolation = 'read committed';
    COMMIT;

    SELECT k.statements INTO listing
    FROM matchmake_internal.job_kinds k JOIN matchmake.jobs j USING (job)
    WHERE job = job_name AND j.schedule IS NOT NULL AND EXISTS (TABLE matchmake_internal.runtime);
    IF NOT FOUND THEN
        RETURN;
    END IF;

    FOR statement IN EXECUTE listing LOOP
        BEGIN
            EXECUTE statement;
        EXCEPTION WHEN OTHERS THEN
            failures := concat_ws(E'\n', failures, format('%s: %s', statement, SQLERRM));
        END;
        COMMIT;
    END LOOP;

    INSERT INTO matchmake_internal.job_runs VALUES (job_name, matchmake.now(), failures)
    ON CONFLICT (job) DO UPDATE SET ended_at = excluded.ended_at, error = excluded.error;
    COMMIT;
    IF failures IS NOT NULL THEN
        RAISE 'job "%" failed', job_name USING DETAIL = failures;
    END IF;
END
$$;

CREATE FUNCTION matchmake.alter_job(job text, schedule text)
RETURNS void LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM matchmake_internal.check_name(job, 'job');
    IF NOT EXISTS (SELECT FROM matchmake.jobs j WHERE j.job = alter_job.job) THEN
        RAISE undefined_object USING
            MESSAGE = format('job "%s" does not exist', job),
            HINT = (SELECT format('The jobs are %s.', string_agg(j.job, ', ')) FROM matchmake.jobs j);
    END IF;
    -- Only the shape: pg_cron has the last word, but may be out of reach.
    IF length(schedule) > 256 OR schedule !~ '^(@\w+|\d+ seconds?|[\w*/,$-]+( +[\w*/,$-]+){4})$' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('invalid schedule "%s"', left(schedule, 256)),
            HINT = 'Give five fields as for cron, such as "*/5 * * * *", or null for never.';
    END IF;

    PERFORM matchmake_internal.lock_runtime(pause_passes => false);
    INSERT INTO matchmake_internal.job_schedules VALUES (job, schedule)
    ON CONFLICT ON CONSTRAINT job_schedules_pkey DO UPDATE SET schedule = excluded.schedule;
    IF EXISTS (TABLE matchmake_internal.runtime) THEN
        PERFORM matchmake_internal.schedule_jobs();
    END IF;
END
$$;
COMMENT ON FUNCTION matchmake.alter_job IS 'gives a job another schedule, or with null turns it off';
