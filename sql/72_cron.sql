-- Handing the jobs to pg_cron. It lives in one database of a server, which need not be this one,
-- so it is no requirement of the extension.

-- Each pg_cron job, and the statement that schedules it from pg_cron's database.
CREATE VIEW matchmake_internal.cron_jobs (name, scheduling) AS
SELECT name, format('SELECT cron.schedule_in_database(%L, %L, %L, %s);', name, schedule, command, db)
FROM (
    SELECT job, schedule, format('CALL matchmake_internal.run_job(%L)', job),
           quote_literal(current_database())
    FROM matchmake.jobs WHERE schedule IS NOT NULL
    UNION ALL
    -- pg_cron never trims its own log.
    SELECT 'trim_log', '7 3 * * *',
           $$DELETE FROM cron.job_run_details WHERE command LIKE '%matchmake_internal.run_job%'$$
           || $$ AND start_time < now() - interval '7 days'$$,
           'current_database()'
) AS j (job, schedule, command, db),
LATERAL (SELECT format('matchmake.%s@%s', job, current_database())::name) AS n (name);

CREATE FUNCTION matchmake_internal.cron_is_here() RETURNS boolean
LANGUAGE sql STABLE RETURN EXISTS (SELECT FROM pg_catalog.pg_extension WHERE extname = 'pg_cron');

-- The line of postgresql.conf without which pg_cron asks localhost for a login that needs a password.
CREATE FUNCTION matchmake_internal.cron_host_line() RETURNS text LANGUAGE sql STABLE
RETURN format('cron.host = %L', trim(split_part(current_setting('unix_socket_directories'), ',', 1)));

-- What stands between this server and scheduled jobs, as steps to follow.
CREATE FUNCTION matchmake_internal.cron_instructions() RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    home text := (SELECT setting FROM pg_settings WHERE name = 'cron.database_name');
    here constant text := E'CREATE EXTENSION pg_cron;\nSELECT matchmake.start();';
BEGIN
    IF home = current_database() THEN
        RETURN E'Run:\n' || here;
    ELSIF home IS NOT NULL THEN
        RETURN format(E'Unless it has been done, run this in database "%s", as a superuser:\n'
                      'CREATE EXTENSION IF NOT EXISTS pg_cron;\n%s', home,
                      (SELECT string_agg(scheduling, E'\n') FROM matchmake_internal.cron_jobs));
    END IF;
    RETURN concat_ws(E'\n',
        CASE WHEN NOT EXISTS (SELECT FROM pg_available_extensions WHERE name = 'pg_cron') THEN
            format('Install pg_cron (on Debian: apt-get install postgresql-%s-cron).',
                   current_setting('server_version_num')::int / 10000)
        END,
        'Add to postgresql.conf:',
        format('shared_preload_libraries = %L',
               concat_ws(',', nullif(current_setting('shared_preload_libraries'), ''), 'pg_cron')),
        format('cron.database_name = %L', current_database()),
        matchmake_internal.cron_host_line(),
        'Restart the server, and run:', here);
END
$$;

-- Jobs in another database cannot be reached from here, but do nothing while matchmaking is stopped.
CREATE FUNCTION matchmake_internal.unschedule_jobs(keep name[]) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF matchmake_internal.cron_is_here() THEN
        DELETE FROM cron.job
        WHERE jobname = (substring(jobname, '^matchmake[.][a-z_]+@') || current_database())::name
          AND jobname <> ALL (keep);
    END IF;
END
$$;

CREATE FUNCTION matchmake_internal.schedule_jobs() RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    statement text;
BEGIN
    IF NOT matchmake_internal.cron_is_here() THEN
        RAISE WARNING 'pg_cron is not installed in database "%", so no job was scheduled',
            current_database()
        USING DETAIL = 'The workers make matches. The jobs tune queues, trim history, and bring '
                       'the workers back after a restart.',
              HINT = matchmake_internal.cron_instructions();
        RETURN;
    END IF;

    PERFORM matchmake_internal.unschedule_jobs(ARRAY(SELECT name FROM matchmake_internal.cron_jobs));
    FOR statement IN SELECT scheduling FROM matchmake_internal.cron_jobs LOOP
        EXECUTE statement;
    END LOOP;
    IF current_setting('cron.host') = 'localhost'
       AND NOT current_setting('cron.use_background_workers')::boolean THEN
        RAISE WARNING 'pg_cron logs in through localhost, where its jobs may be refused'
        USING HINT = E'Add to postgresql.conf, and restart the server:\n'
                     || matchmake_internal.cron_host_line();
    END IF;
END
$$;
