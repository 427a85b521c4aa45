-- The loop: counting arrivals, rounds and their log, shadow, freezing, going back, and storage.
BEGIN;
SELECT no_plan();
\i test/lib/playing.sql
\i test/lib/traffic.sql

CREATE FUNCTION price_of(queue text) RETURNS float8
RETURN (SELECT price FROM matchmake.rules r WHERE r.queue = price_of.queue AND region = 'eu' AND bucket = 16);

CREATE FUNCTION rows_written() RETURNS numeric
RETURN (SELECT sum(n_tup_ins + n_tup_upd + n_tup_del) FROM pg_stat_xact_user_tables
        WHERE schemaname = 'matchmake_internal');

SELECT tuned_queue('q');
SELECT results_eq('SELECT policy, in_force FROM matchmake.rules', $$VALUES ('rules', true)$$,
                  'before any ticket the hand-set rules decide');
SELECT is_empty('TABLE matchmake.population', 'and there is no population');

SELECT flow('q', 900, 0.9, 0.3);
SELECT within(rate_of('q', 'eu'), 0.8, 1, 'players a second from eu');
SELECT within(rate_of('q', 'us'), 0.22, 0.38, 'and from us');
SELECT within(sum(rate) FILTER (WHERE skill_to <= 1.1 AND skill_from >= -1.1) / sum(rate), 0.55, 0.75,
              'the share within about one deviation')
FROM matchmake.population;

-- Rounds.
SELECT is(matchmake.tune('q'), 1, 'a round');
SELECT ok(predicted_cost > predicted_wait AND actual_cost IS NULL, 'is logged with its prediction')
FROM matchmake.tuning_log;
SELECT rules_of('q') AS tuned \gset
SELECT is(max(solved_at), matchmake.now(), 'its rules show at once') FROM matchmake.rules;
CREATE TEMP TABLE first_round AS SELECT ticket_id FROM matchmake.tickets WHERE ended_at IS NOT NULL;
SELECT matchmake.tick();
SELECT is(rules_of('q'), :'tuned', 'and the next pass adopts them');

SELECT flow('q', 900, 0.9, 0.3), matchmake.tune('q');
SELECT unnest(ARRAY[
       is(l.tickets, t.tickets, 'the next round adds how many tickets ended'),
       within(l.actual_cost / t.cost, 0.9999, 1.0001, 'what they cost, against the history'),
       within(l.predicted_cost / t.cost, 0.8, 1.25, 'which is near the prediction')])
FROM matchmake.tuning_log l,
     (SELECT count(*) AS tickets, avg(cost) AS cost FROM matchmake_internal.ended_ticket
      WHERE ticket_id NOT IN (TABLE first_round)) t
WHERE entry = 1;
SELECT results_eq('SELECT region, tickets FROM matchmake.tuning_regions ORDER BY 1',
                  'SELECT region, count(*) FROM matchmake.tickets
                   WHERE ended_at IS NOT NULL AND ticket_id NOT IN (TABLE first_round) GROUP BY 1 ORDER BY 1',
                  'by region too');

-- Personal waits.
SELECT unnest(ARRAY[
       within(avg(predicted_wait) / avg(wait), 0.75, 1.33, 'predicted waits against real ones'),
       within(avg((wait <= predicted_wait_p90)::int), 0.83, 0.96, 'the share within their p90')])
FROM matchmake.tickets, LATERAL (SELECT seconds(ended_at) - seconds(enqueued_at)) w (wait)
WHERE seconds(enqueued_at) > 900 AND ended_at IS NOT NULL;
SELECT * FROM matchmake.estimate_wait('q', '{star}', 'us', skill => '{2.5}') \gset
SELECT matchmake.enqueue('q', '{star}', 'us', skill => '{2.5}');
SELECT is(ARRAY[predicted_wait, predicted_wait_p90], ARRAY[:predicted_wait, :predicted_wait_p90]::float8[],
          'a ticket gets what estimate_wait said')
FROM latest_ticket('star');
SELECT cmp_ok(predicted_wait, '<', :predicted_wait::float8 / 2, 'a common skill in a busy region waits far less')
FROM matchmake.estimate_wait('q', '{average}', latency => '{"eu": 20, "us": 100}');

SAVEPOINT before_builds;
SELECT tuned_queue('builds', '{"equal": ["build"]}');
SELECT count(*) FROM (
    SELECT flow('builds', 1, 0), visit('builds', 'eu', attributes => '{"build": 1}') FROM generate_series(1, 300)) played;
SELECT rare.predicted_wait / usual.predicted_wait AS ratio
FROM matchmake.estimate_wait('builds', '{a}', 'eu', attributes => '{"build": 1}') usual,
     matchmake.estimate_wait('builds', '{a}', 'eu', attributes => '{"build": 2}') rare \gset
ROLLBACK TO before_builds;
SELECT cmp_ok(:ratio::float8, '>', 5::float8, 'a build that nobody else has is promised a far longer wait');

-- One ticket in five cares far more about predictability.
SAVEPOINT before_choosy;
SELECT tuned_queue('choosy');
SELECT count(*) FROM (
    SELECT flow('choosy', 8, 0.5, step => 2),
           matchmake.enqueue('choosy', ARRAY['choosy' || n], 'eu', skill => ARRAY[2 * random() - 1],
                             settings => '{"weights": {"predictability": 40}}')
    FROM generate_series(1, 300) n) played;
SELECT array_agg(ratio ORDER BY choosy) AS ratios
FROM (SELECT players[1] LIKE 'choosy%' AS choosy,
             avg(predicted_wait) / avg(seconds(ended_at) - seconds(enqueued_at)) AS ratio
      FROM matchmake.tickets
      WHERE queue = 'choosy' AND ended_at IS NOT NULL AND enqueued_at > matchmake.now() - interval '1500 s'
      GROUP BY 1) groups \gset
ROLLBACK TO before_choosy;
SELECT within(ratio, 0.75, 1.33, 'waits are predicted apart for ' || whose)
FROM unnest(:'ratios'::float8[], '{the queue''s weights,weights of their own}'::text[]) r (ratio, whose);

-- A sudden change, with no round.
SELECT price_of('q') AS busy \gset
SELECT flow('q', 60, 0.09, 0.03);
SELECT within(price_of('q') / :busy, 1.5, 10, 'a minute after traffic falls tenfold, prices have risen');

-- Freezing and going back.
SELECT matchmake.alter_queue('q', '{"tuning": "frozen"}');
SELECT rules_of('q') AS frozen \gset
SELECT flow('q', 100, 1, 1), matchmake.tune('q'), matchmake.tick();
SELECT is(rules_of('q'), :'frozen', 'frozen rules outlast traffic and rounds');

SELECT matchmake.alter_queue('q', '{"tuning": null, "policy": "truematch"}'), flow('q', 10, 1, 1);
SELECT results_eq($$SELECT region, other_region FROM matchmake.rules WHERE percentile_gap > 0 ORDER BY 1, 2$$,
                  $$VALUES ('eu', 'eu'), ('eu', 'us'), ('us', 'eu'), ('us', 'us')$$,
                  'truematch has a rule for each pair of regions');
SELECT is(matchmake.restore_rules('q', 1), 4, 'going back is an entry too');
SELECT flow('q', 60, 1, 1), matchmake.tune('q');
SELECT is(rules_of('q'), :'tuned', 'and the earlier rules stay');
SELECT results_eq('SELECT policy, tuning, restored_from FROM matchmake.tuning_log WHERE entry = 4',
                  $$VALUES ('price', 'frozen', 1)$$, 'frozen, under their own policy');
SELECT throws_ok($$SELECT matchmake.restore_rules('q', 99)$$, '42704');
SELECT throws_ok($$SELECT matchmake.restore_rules('q', NULL)$$, '22004');
SELECT throws_ok($$SELECT matchmake.tune('nowhere')$$, '42704');

-- A round that fails, at its last step.
SELECT matchmake.alter_queue('q', '{"tuning": "live"}'), flow('q', 20, 1, 1), tuned_queue('other');
SELECT rules_of('q') AS good \gset
CREATE INDEX fails ON matchmake_internal.tuner_inbox ((1 / (entry - 6)));
SELECT at(seconds(matchmake.now()) + 1);
SET client_min_messages = error;
SELECT is(matchmake.tune(), 1, 'one queue''s round fails, and the other''s goes on');
SELECT is(rules_of('q'), :'good', 'the last good rules stay');
DROP INDEX matchmake_internal.fails;

-- Shadow.
SELECT tuned_queue('shadow', '{"tuning": "shadow"}'), flow('shadow', 300, 0.9, 0.3), matchmake.tune('shadow');
SELECT is(count(*) FILTER (WHERE state = 'waiting') <= 1, true, 'in shadow the hand-set rules settle at once')
FROM matchmake.tickets WHERE queue = 'shadow';
SELECT set_eq($$SELECT policy, in_force FROM matchmake.rules WHERE queue = 'shadow'$$,
              $$VALUES ('price', false), ('rules', true)$$, 'while prices are solved');
SELECT flow('shadow', 300, 0.9, 0.3), matchmake.tune('shadow');
SELECT cmp_ok(predicted_cost, '<', 0.7 * actual_cost, 'and the log shows what they would save')
FROM matchmake.tuning_log WHERE queue = 'shadow' AND entry = 1;

-- Tickets that no pass sees waiting.
SELECT tuned_queue('fickle'), matchmake.tune('fickle');
SELECT count(*) FROM (SELECT at(5000 + n), matchmake.cancel(visit('fickle', 'eu')), matchmake.tick()
                      FROM generate_series(1, 300) n) played;
SELECT within(rate_of('fickle', 'eu'), 0.9, 1.1, 'tickets cancelled before any pass are arrivals');
SELECT matchmake.tune('fickle');
SELECT results_eq($$SELECT tickets, matched FROM matchmake.tuning_regions WHERE queue = 'fickle'$$,
                  'VALUES (300::bigint, 0::bigint)', 'and outcomes, once each');
SELECT at(9000);
SELECT within(rate_of('fickle', 'eu'), 0, 0.01, 'the rate of a queue that nobody comes to falls, with no pass');

-- Storage.
SELECT matchmake.tick(), visit('fickle', 'eu'), matchmake.tick();
SELECT rows_written() AS before \gset
SELECT count(*) FROM (SELECT at(9000 + n / 100.0), matchmake.tick(), matchmake.tick('q')
                      FROM generate_series(1, 300) n) played;
SELECT is(rows_written(), :before::numeric, 'passes in which nothing happens write nothing');
SELECT ok(count(*) <= 257 AND sum(length(change)) < 150000, 'the state stays small')
FROM matchmake_internal.tuner_state WHERE queue_id = 1;

SELECT rules_of('q') AS kept \gset
SAVEPOINT undo;
SELECT flow('q', 300, 1, 1), rules_of('q') AS undone \gset
ROLLBACK TO undo;
SELECT ok(rules_of('q') = :'kept' AND :'undone' <> :'kept', 'a rollback takes the tuner back too');

SELECT flow('q', 5, 1, 1);
UPDATE matchmake_internal.tuner_state SET stamp = stamp + 2, change = set_byte(change, 14, 255) WHERE queue_id = 1;
SELECT is_empty($$SELECT FROM matchmake.population WHERE queue = 'q'$$, 'a damaged tuner is not trusted');
SELECT flow('q', 60, 1, 1);
SELECT within(rate_of('q', 'us'), 0.8, 1.3, 'and is learned again');

SELECT matchmake.create_ladder('elo', '{"model": "elo"}'), matchmake.alter_queue('q', '{"ladder": "elo"}');
SELECT is_empty($$SELECT FROM matchmake.population WHERE queue = 'q'$$, 'so is one for another ladder');
SELECT throws_ok($$SELECT matchmake.restore_rules('q', 1)$$, '55000', NULL, 'whose entries no longer suit');

SELECT tuned_queue('nomads');
SELECT is(sum(made)::int, 200, 'a queue outlasts any number of regions')
FROM (SELECT visit('nomads', 'r' || n, 0), visit('nomads', 'r' || n, 0),
             matchmake.tick('nomads') + matchmake.tick('nomads') AS made
      FROM generate_series(1, 200) n) played;

SELECT matchmake.drop_queue(queue) FROM matchmake.queues;
SELECT is_empty('SELECT queue_id FROM matchmake_internal.tuner_state UNION SELECT queue_id FROM matchmake_internal.tuner_inbox
                 UNION SELECT queue_id FROM matchmake_internal.tuning_entry', 'a tuner goes with its queue');

SELECT * FROM finish();
ROLLBACK;
