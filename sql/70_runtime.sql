-- Starting and stopping: the workers that tick, and pg_cron's jobs.

-- One row while matchmaking is started. No dump takes it, so that nothing runs on a database that
-- is half restored, and a copy of production does not come to life by itself.
CREATE TABLE matchmake_internal.runtime (
    workers int NOT NULL,
    tick_interval float8 NOT NULL,
    started_at timestamptz NOT NULL
);
CREATE UNIQUE INDEX runtime_one_row ON matchmake_internal.runtime ((true));
SELECT pg_catalog.pg_extension_config_dump('matchmake_internal.runtime', 'WHERE false');

CREATE FUNCTION matchmake_internal.lock_runtime(pause_passes boolean) RETURNS void
AS 'MODULE_PATHNAME', 'matchmake_lock_runtime' LANGUAGE c VOLATILE STRICT;

CREATE FUNCTION matchmake_internal.ensure_workers() RETURNS void
AS 'MODULE_PATHNAME', 'matchmake_ensure_workers' LANGUAGE c VOLATILE;

CREATE FUNCTION matchmake_internal.running_workers() RETURNS int
AS 'MODULE_PATHNAME', 'matchmake_running_workers' LANGUAGE c VOLATILE;

CREATE FUNCTION matchmake.start(workers int DEFAULT NULL, tick_interval float8 DEFAULT NULL)
RETURNS void LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF workers NOT BETWEEN 1 AND 64 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('workers must be between 1 and 64, not %s', workers);
    END IF;
    IF tick_interval NOT BETWEEN 0.01 AND 2 THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('tick_interval must be between 0.01 and 2, not %s', tick_interval);
    END IF;

    PERFORM matchmake_internal.lock_runtime(pause_passes => false);
    INSERT INTO matchmake_internal.runtime VALUES (1, 0.1, matchmake.now()) ON CONFLICT DO NOTHING;
    UPDATE matchmake_internal.runtime r
    SET workers = coalesce(start.workers, r.workers),
        tick_interval = coalesce(start.tick_interval, r.tick_interval);
    PERFORM matchmake_internal.schedule_jobs();
    PERFORM matchmake_internal.ensure_workers();
END
$$;
COMMENT ON FUNCTION matchmake.start IS
    'starts the workers that tick, and schedules the jobs with pg_cron; safe to repeat';

CREATE FUNCTION matchmake.stop()
RETURNS void LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM matchmake_internal.lock_runtime(pause_passes => true);
    DELETE FROM matchmake_internal.runtime;
    PERFORM matchmake_internal.unschedule_jobs(keep => '{}');
END
$$;
COMMENT ON FUNCTION matchmake.stop IS
    'stops the workers and the jobs, leaving tickets to wait; safe to repeat';
