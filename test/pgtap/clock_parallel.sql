-- A parallel query runs under a replaced clock.
BEGIN;
SELECT plan(1);

SELECT matchmake.now() \g /dev/null
SET matchmake.clock = '2030-01-02 00:00Z';
SELECT set_config(name, 'on', true) FROM pg_settings
WHERE name IN ('force_parallel_mode', 'debug_parallel_query') \g /dev/null

SELECT max(n) AS largest FROM generate_series(1, 10) n \gset
SELECT is(:largest, 10, 'its workers start, though they are sent a time with a zone');

SELECT * FROM finish();
ROLLBACK;
