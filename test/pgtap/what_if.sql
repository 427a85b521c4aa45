-- Predictions, simulate and replay.
BEGIN;
SELECT no_plan();
\i test/lib/playing.sql
\i test/lib/traffic.sql

CREATE FUNCTION predicted(patch jsonb, OUT wait float8, OUT predictability float8)
BEGIN ATOMIC
    SELECT sum(rate * wait) / sum(rate), sum(rate * predictability) / sum(rate)
    FROM matchmake.predict_metrics('q', patch);
END;

CREATE FUNCTION hour(traffic jsonb, patch jsonb DEFAULT '{}', seed int DEFAULT 1) RETURNS jsonb
RETURN (SELECT to_jsonb(s) FROM matchmake.simulate('q', traffic, patch, seed, duration => 3600, warm_up => 900) s);

CREATE FUNCTION promised(region text, latency jsonb DEFAULT NULL, settings jsonb DEFAULT NULL) RETURNS float8
RETURN (matchmake.estimate_wait('q', '{a}', region, latency, skill => '{2.5}', settings => settings)).predicted_wait;

SELECT tuned_queue('q'), tuned_queue('unused'), matchmake.create_queue('unseen');
SELECT flow('q', 900, 0.8, 0.4), matchmake.tune() FROM generate_series(1, 3);
SELECT matchmake.cancel(visit('q', 'eu', 9)), flow('q', 1, 0);
CREATE TABLE history AS
SELECT count(*) AS tickets, avg(cost) AS cost, avg(seconds(ended_at) - seconds(enqueued_at)) AS wait
FROM matchmake_internal.ended_ticket;
CREATE TABLE replayed_before AS SELECT * FROM matchmake.replay('q', since => '2030-01-01 00:10Z');
DO $$ BEGIN PERFORM matchmake_internal.roll_up(); END $$;
SELECT results_eq($$SELECT * FROM matchmake.replay('q', since => '2030-01-01 00:10Z')$$, 'TABLE replayed_before',
                  'a history that is rolled up replays as before');
SET transaction_read_only = on;

SELECT within((predicted('{}')).wait / wait, 0.8, 1.25, 'the predicted wait against the real one') FROM history;
SELECT ok(fair.wait > now.wait AND fair.predictability < now.predictability,
          'more weight on fairness buys it with waiting')
FROM predicted('{}') now, predicted('{"weights": {"predictability": 10}}') fair;
SELECT ok(tight.wait > loose.wait AND tight.predictability < loose.predictability, 'and so does a tighter rule')
FROM predicted('{"policy": "rules", "skill_gap": 0.1}') tight, predicted('{"policy": "rules", "skill_gap": 1}') loose;

SELECT ok(count(*) = 6 AND count(coalesce(weight, skill_gap)) = 6 AND every(rises),
          'under ' || policy || ' the curve trades wait against predictability')
FROM (SELECT policy, weight, skill_gap,
             wait >= lag(wait) OVER along AND predictability <= lag(predictability) OVER along AS rises
      FROM unnest('{price,truematch,rules}'::text[]) policy,
           matchmake.predict_trade_off('q', jsonb_build_object('policy', policy), 6) WITH ORDINALITY
      WINDOW along AS (PARTITION BY policy ORDER BY ordinality)) points
GROUP BY policy;

SELECT cmp_ok((matchmake.derive_weights('q', '{"skill_gap": 0.1}') -> 'predictability')::float8, '>',
              4 * (matchmake.derive_weights('q', '{"skill_gap": 0.5}') -> 'predictability')::float8,
              'a tighter rule implies more weight on fairness');
SELECT throws_ok($$SELECT matchmake.derive_weights('q')$$, '55000', NULL, 'no rule implies none');
SELECT throws_ok($$SELECT matchmake.derive_weights('unused', '{"skill_gap": 1}')$$, '55000', NULL, 'nor does no traffic');

-- simulate
\set traffic '''{"rate": 1.2, "origins": [{"name": "eu", "share": 0.667}, {"name": "us", "share": 0.333}]}'''
SELECT is(hour(:traffic), hour(:traffic), 'a seed gives the same day');
SELECT isnt(hour(:traffic), hour(:traffic, seed => 2), 'and another a different one');
SELECT within((hour(:traffic) -> 'tickets')::float8, 4100, 4540, 'tickets in an hour at 1.2 a second');
SELECT within((hour(:traffic) -> 'cost')::float8 / cost, 0.9, 1.1, 'their cost against the real queue''s') FROM history;
SELECT cmp_ok(hour(:traffic, jsonb_build_object('policy', policy)) -> 'cost', '<',
              hour(:traffic, '{"policy": "rules", "skill_gap": [[0, 0.5], [600, 5]], "max_latency": 40}') -> 'cost',
              policy || ' beats a hand-set window')
FROM unnest('{price,truematch}'::text[]) policy;
SELECT cmp_ok(hour('{"patience": 10}') -> 'cancelled', '>', '100', 'the impatient give up');
SELECT within((hour('{"requeue": 0.5, "match_seconds": 60}') -> 'tickets')::float8, 6600, 7800, 'players queue again');
SELECT results_eq($$SELECT start, cost IS NULL FROM matchmake.simulate('q', '{"rate": 0}', duration => 150, period => 60)$$,
                  'VALUES (0::float8, true), (60, true), (120, true)', 'a row for each period, even an empty one');
SELECT lives_ok(format('SELECT hour(%L, %L)', '{"rate": 0.2, "party_sizes": [2, 1], "kinds": [1, 1]}', patch), patch)
FROM unnest(ARRAY['{"team_size": 2, "roles": [{"name": "tank"}, {"name": "healer"}]}',
                  '{"team_size": 2, "overlap": [{"attribute": "maps"}], "equal": ["build"], "no_rematch": 60}']) patch;
SELECT is(hour('{"origins": [{"latency": {"eu": 0, "us": 80}}, {"latency": {"eu": 80, "us": 0}}]}'),
          hour('{"origins": [{"name": "eu"}, {"name": "us"}]}'), 'an origin''s latency is as a ticket''s');
SELECT is(hour(traffic::jsonb, '{"policy": "rules"}' || patch::jsonb) -> 'latency', '0', 'nobody travels ' || why)
FROM (VALUES ('{"origins": [{"latency": {"eu": 9}}, {"latency": {"us": 9}}]}', '{}', 'to a region left out'),
             (:traffic, '{"regions": {"eu": {"us": null}, "us": {"eu": null}}}', 'or left out of regions')
     ) cases (traffic, patch, why);
SELECT cmp_ok((hour(:traffic, '{"policy": "rules", "regions": null}') -> 'wait')::float8, '>',
              1.2 * (hour('{"rate": 1.2}', '{"policy": "rules"}') -> 'wait')::float8,
              'without regions, a name means that region only');
SELECT throws_ok($$SELECT hour(jsonb_build_object('origins', jsonb_agg(jsonb_build_object('name', 'r' || n))),
                               '{"regions": null}') FROM generate_series(1, 129) n$$,
                 '54000', NULL, 'origins may name no more regions than a queue');

-- estimate_wait, for tickets unlike those that have come
SELECT is(promised(NULL), least(promised('eu'), promised('us')), 'one that can play anywhere gets the best region''s wait');
SELECT is(promised('mars'), greatest(promised('eu'), promised('us'), 30), 'and a new region the worst');
SELECT is(promised(NULL, '{"eu": 200}', '{"max_latency": [[0, 100], [1000, 300]]}'), 500::float8,
          'none is promised a match before max_latency lets it play');
SELECT is(promised(NULL, '{"eu": 200}', '{"max_latency": 100}'), 1800::float8, 'which may be never');

-- replay
SELECT unnest(ARRAY[
       is(r.tickets, h.tickets, 'replay finds the recorded tickets'),
       within(r.cost / h.cost, 0.9999, 1.0001, 'and what they cost'), is(r.cancelled, 1::bigint, 'and who left')])
FROM matchmake.replay('q') r, history h WHERE run = 'recorded';
SELECT within(r.cost / h.cost, 0.97, 1.03, 'under the same settings they cost the same')
FROM matchmake.replay('q') r, history h WHERE run = 'replayed';
SELECT ok(r.wait < 1 AND r.cost > 2 * h.cost, 'with no rules they wait less and cost more')
FROM matchmake.replay('q', '{"policy": "rules"}') r, history h WHERE run = 'replayed';
SELECT ok(eu.tickets + us.tickets = whole.tickets AND us.cost > whole.cost AND whole.cost > eu.cost,
          run || ' tickets can be read by region, and the thinner costs more')
FROM matchmake.replay('q') whole
JOIN matchmake.replay('q', region => 'eu') eu USING (run)
JOIN matchmake.replay('q', region => 'us') us USING (run);
SELECT within(sum(tickets) FILTER (WHERE region = 'us') / sum(tickets), 0.3, 0.37, 'and so can simulated ones')
FROM unnest('{eu,us,mars}'::text[]) region, matchmake.simulate('q', :traffic, duration => 3600, warm_up => 0, region => region);
SELECT is_empty($$SELECT * FROM matchmake.replay('q', region => 'mars')$$, 'a region with no tickets has no rows');
SELECT results_eq($$SELECT run, seconds(start) FROM matchmake.replay(
                        'q', since => '2030-01-01 00:10Z', until => '2030-01-01 00:30Z', period => 600)$$,
                  $$VALUES ('recorded', 600::float8), ('replayed', 600), ('recorded', 1200), ('replayed', 1200)$$,
                  'period by period');
SELECT is(start, date_trunc('second', start), 'by default it starts on a whole second') FROM matchmake.replay('q') LIMIT 1;
SELECT is(rate, 0::float8, 'a queue that nobody has joined logs no traffic')
FROM matchmake.tuning_log WHERE queue = 'unused' AND entry = 1;
SELECT within(sum(rate * (skill_from + skill_to) / 2) / sum(rate), 24.9, 25.1,
              'before any ticket, skills are expected about a new player''s')
FROM matchmake.predict_metrics('unseen');
SELECT is_empty($$SELECT * FROM matchmake.replay('unused')$$, 'a queue with no tickets has nothing to replay');

SELECT throws_ok('SELECT * FROM matchmake.' || call, state, NULL, call) FROM (VALUES
    ($$estimate_wait('nowhere', '{a}')$$, '42704'),
    ($$estimate_wait('q', '{a,b}')$$, '22023'),
    ($$predict_metrics(NULL)$$, '22004'),
    ($$predict_metrics('q', NULL)$$, '22004'),
    ($$predict_metrics('q', '[]')$$, '22023'),
    ($$predict_metrics('q', '{"wieghts": {}}')$$, '22023'),
    ($$predict_metrics('q', '{"ladder": "other"}')$$, '22023'),
    ($$predict_trade_off('q', points => 1)$$, '22023'),
    ($$simulate('q', '{"rate": -1}')$$, '22023'),
    ($$simulate('q', '{"party_sizes": [1, 1]}')$$, '22023'),
    ($$simulate('q', '{"origins": [{"name": "eu"}, {"name": "mars"}]}')$$, '22023'),
    ($$simulate('q', '{"origins": [{"latency": [20, 90]}]}')$$, '22023'),
    ($$simulate('q', '{"rate": 50000}')$$, '54000'),
    ($$simulate('q', '{"rate": 50000}', '{"timeout": 1}', tick_interval => 3600)$$, '54000'),
    ($$simulate('q', duration => 'NaN')$$, '22023'),
    ($$simulate('q', duration => 1e9, tick_interval => 0.01)$$, '54000'),
    ($$simulate('q', duration => 1e6, period => 1)$$, '54000'),
    ($$simulate('q', tick_interval => 0)$$, '22023'),
    ($$replay('nowhere')$$, '42704'),
    ($$replay('q', since => '2040-01-01')$$, '22023'),
    ($$replay('q', since => '-infinity')$$, '22023'),
    ($$replay('q', period => 0)$$, '22023')
) bad (call, state);

SELECT * FROM finish();
ROLLBACK;
