-- A parallel query runs under a replaced clock.
BEGIN;
SELECT plan(1);

SET matchmake.clock = '2030-01-02 00:00Z';
SELECT matchmake.now() \g /dev/null
CREATE TABLE numbers WITH (parallel_workers = 1) AS SELECT generate_series(1, 1000) AS n;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET parallel_leader_participation = off;

SELECT max(n), max(matchmake.now()) AS now FROM numbers \gset
SELECT is(:'now'::timestamptz, '2030-01-02 00:00Z', 'and sees that clock');

SELECT * FROM finish();
ROLLBACK;
