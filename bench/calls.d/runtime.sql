-- The clock, settings, jobs and privileges. Nothing here has a size but the number of queues and roles.

CREATE EXTENSION IF NOT EXISTS pg_cron;
SELECT matchmake.create_queue('queue ' || n, '{}') FROM generate_series(1, sized(50)) n;

SELECT add_case('now', 'PERFORM matchmake.now()', 'PERFORM now()', calls => 5000);

CREATE TABLE stored_settings AS TABLE matchmake.settings;
SELECT add_case('settings', 'PERFORM * FROM matchmake.settings', 'PERFORM * FROM stored_settings', calls => 20,
                reason => 'It words each setting''s range and default from the tables that parse it.');

CREATE TABLE stored_jobs AS TABLE matchmake.jobs;
SELECT add_case('jobs', 'PERFORM * FROM matchmake.jobs',
    'PERFORM * FROM stored_jobs LEFT JOIN matchmake_internal.job_runs USING (job)', calls => 100);
SELECT add_case('alter_job', $$PERFORM matchmake.alter_job('tune', '*/5 * * * *')$$,
    $$INSERT INTO matchmake_internal.job_schedules SELECT job, '*/5 * * * *' FROM stored_jobs WHERE job = 'tune'
      ON CONFLICT (job) DO UPDATE SET schedule = excluded.schedule$$, calls => 20,
    reason => 'It also checks the job and the schedule, takes a lock, and sees whether jobs are running.');

SELECT add_case('start', 'PERFORM matchmake.start()',
    $$PERFORM cron.schedule(job || ' again', schedule, 'SELECT') FROM stored_jobs$$);
SELECT add_case('stop', 'PERFORM matchmake.stop()', 'DELETE FROM matchmake_internal.runtime; DELETE FROM cron.job',
    prepare => 'PERFORM matchmake.start()');

SELECT add_case('grant_access', $$PERFORM matchmake.grant_access('newcomer', 'administrator')$$,
    'GRANT EXECUTE ON ALL ROUTINES IN SCHEMA matchmake TO newcomer;
     GRANT SELECT ON ALL TABLES IN SCHEMA matchmake TO newcomer',
    prepare => 'CREATE ROLE newcomer',
    reason => 'It follows each view to the functions that it calls, and grants each object by name.');
SELECT add_case('revoke_access', $$PERFORM matchmake.revoke_access('newcomer')$$,
    'REVOKE ALL ON ALL ROUTINES IN SCHEMA matchmake FROM newcomer;
     REVOKE ALL ON ALL TABLES IN SCHEMA matchmake FROM newcomer',
    prepare => $$CREATE ROLE newcomer; PERFORM matchmake.grant_access('newcomer', 'administrator')$$);
