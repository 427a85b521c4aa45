-- A connection remembers queues and ladders, but none that it has rolled back.
SELECT no_plan();

BEGIN;
SELECT matchmake.create_queue('ghost', '{}'), matchmake.enqueue('ghost', '{ann}');
ROLLBACK;
SELECT throws_ok($$SELECT matchmake.enqueue('ghost', '{ann}')$$, '42704');
SELECT throws_ok($$SELECT matchmake.leaderboard('ghost')$$, '42704');

BEGIN;
SAVEPOINT before;
SELECT matchmake.create_ladder('again', '{"model": "elo"}');
ROLLBACK TO before;
SELECT matchmake.create_ladder('again');
SELECT is(mu_before, 25::float8, 'a name can be used again')
FROM matchmake.record_result('again', '{ann,bob}', '{1,2}', '{1,2}');
COMMIT;

SELECT finish();
