-- health. test/t/050_analysts.pl has the part about workers, pg_cron and old snapshots.
BEGIN;
SELECT no_plan();
\i test/lib/playing.sql

SELECT results_eq('SELECT queue IS NULL, healthy, started, workers_running FROM matchmake.health',
                  'VALUES (true, true, false, 0)', 'with no queue there is a row for the server');

SELECT matchmake.create_consumer('reader'), new_queue('trios', '{"team_size": 3}'), new_queue('idle');
SELECT arrive('trios', 'a+b'), at(40), arrive('trios', 'c'), matchmake.tune('trios'), at(50);
SELECT count(*) AS events FROM matchmake.read_events('reader') \gset
SELECT results_eq($$
    SELECT healthy, seconds(last_pass_at)::int, seconds(last_tuned_at)::int, waiting_tickets::int,
           waiting_players::int, oldest_wait::int FROM matchmake.health ORDER BY queue
$$, 'VALUES (true, NULL, NULL, 0, 0, NULL), (true, 40, 40, 2, 3, 50)', 'a row for each queue');

SELECT matchmake.cancel((latest_ticket('c')).ticket_id);
SELECT count(*) AS events, seconds(min(created_at)) AS first FROM matchmake.read_events('reader') \gset
INSERT INTO matchmake_internal.job_runs VALUES ('fit', now(), 'out of memory');
SELECT at(400);
SELECT results_eq($$ SELECT healthy, consumer_pending::int, consumer_lag::int, problems FROM matchmake.health WHERE queue = 'trios' $$,
    format($$ VALUES (false, %s, 400 - %s, ARRAY['Tickets are waiting, and no pass has seen them for over a minute.',
                     'Jobs are failing: fit.', 'A consumer is over five minutes behind.']) $$, :events, :first),
    'problems are put in words');

SELECT matchmake.create_queue('own skills');
SELECT matchmake.enqueue('own skills', ARRAY['p' || n], skill => ARRAY[1000 + 20 * n]) FROM generate_series(1, 50) n;
SELECT matchmake.tick('own skills');
PREPARE off_scale AS
SELECT FROM matchmake.health, unnest(problems) p WHERE queue = 'own skills' AND p LIKE 'Skills have a deviation of %';
SELECT isnt_empty('off_scale', 'skills around 1500 do not suit the default ladder');
SELECT matchmake.alter_ladder('own skills', '{"model": "elo"}');
SELECT is_empty('off_scale', 'but they suit Elo');

SELECT * FROM finish();
ROLLBACK;
