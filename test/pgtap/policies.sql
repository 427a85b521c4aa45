-- What every policy promises, whatever its tuner has or has not learned.
BEGIN;
SELECT no_plan();
\i test/lib/playing.sql
\i test/lib/traffic.sql

SELECT matchmake.create_queue('plain');
SELECT is(settings ->> 'policy', 'price', 'price is the default') FROM matchmake.queues;

CREATE TABLE policies AS SELECT unnest('{price,truematch,rules}'::text[]) AS policy;

CREATE FUNCTION first_pass(policy text, model text, a jsonb, b jsonb) RETURNS integer
LANGUAGE plpgsql AS $$
DECLARE
    name text := 'q' || nextval('visitors');
BEGIN
    PERFORM matchmake.create_ladder(name, jsonb_build_object('model', model));
    PERFORM matchmake.create_queue(name, jsonb_build_object('policy', policy)
                                         || '{"regions": {"eu": {"us": 300}, "us": {"eu": 300}}}');
    PERFORM matchmake.tune(name);
    PERFORM at(seconds(matchmake.now()) + 100);
    PERFORM matchmake.enqueue_many(name, jsonb_build_array(
        a || jsonb_build_object('players', ARRAY[name || 'a']),
        b || jsonb_build_object('players', ARRAY[name || 'b'])));
    PERFORM at(seconds(matchmake.now()) + 20);
    RETURN matchmake.tick(name);
END
$$;

SELECT is(first_pass(policy, model, a::jsonb, b::jsonb), 1,
          format('%s on %s: %s and %s match at the first pass', policy, model, a, b))
FROM policies, unnest('{trueskill,elo,glicko2}'::text[]) model,
     (VALUES ('{}', '{}'), ('{"region": "eu"}', '{"region": "us"}'), ('{"region": "asia"}', '{}'),
             ('{"skill": [-1e9]}', '{"skill": [1e9], "latency": {"eu": 900}}')) pairs (a, b);

-- A busy queue has learned to be choosy. Then only the best and the worst come, from far apart.
CREATE FUNCTION wait_of_outliers(policy text, timeout int, step float8) RETURNS float8
LANGUAGE plpgsql AS $$
DECLARE
    name text := 'q' || nextval('visitors');
    pair bigint[];
BEGIN
    PERFORM tuned_queue(name, jsonb_build_object('policy', policy, 'timeout', timeout,
                                                 'weights', '{"predictability": 1000}'::jsonb));
    PERFORM flow(name, 60, 1, 1);
    PERFORM matchmake.cancel(ticket_id) FROM matchmake.tickets WHERE queue = name AND state = 'waiting';
    pair := ARRAY[visit(name, 'eu', -5), visit(name, 'us', 5)];
    PERFORM matchmake.tick(name), flow(name, timeout, 0, 0, step);
    RETURN (SELECT seconds(ended_at) - seconds(enqueued_at) FROM matchmake.tickets
            WHERE ticket_id = pair[1] AND state = 'matched');
END
$$;

SELECT within(wait_of_outliers(policy, timeout, step), 1, timeout - 1,
              format('%s, a pass each %s s: any two wait, but not for all of %s s', policy, step, timeout))
FROM policies, (VALUES (10, 1), (60, 20), (600, 5), (600, 200)) cases (timeout, step)
WHERE policy <> 'rules';

SELECT tuned_queue(policy, jsonb_build_object('policy', policy) || '{"skill_gap": 0.3, "max_latency": 50}'),
       flow(policy, 400, 0.5, 0.05)
FROM policies;
SELECT ok(count(*) > 40 AND max(gap) <= 0.3 AND max(latency) <= 50, queue || ' keeps the hand-set rules')
FROM (SELECT queue, max(skill) - min(skill) AS gap, max(latency) AS latency
      FROM matchmake.matches JOIN matchmake.match_players USING (match_id)
      WHERE queue IN (TABLE policies) GROUP BY queue, match_id) m
GROUP BY queue;

-- Tickets that were tried before are tried again as soon as that could help.
SELECT tuned_queue('blocks'), flow('blocks', 30, 0.1);
SELECT matchmake.cancel(ticket_id) FROM matchmake.tickets WHERE queue = 'blocks' AND state = 'waiting';
SELECT matchmake.block_player('a', 'b');
SELECT is(arrive('blocks', 'a b'), 0, 'two who are blocked wait');
SELECT matchmake.unblock_player('a', 'b');
SELECT is(matchmake.tick('blocks'), 1, 'and match at the pass after the block is lifted');
SELECT matchmake.abort_match(match_of('a'));
SELECT is(matchmake.tick('blocks'), 1, 'as they do when they come back from an aborted match');

-- A pass skips the thousands of dead rows that this transaction leaves, but no ticket among them.
SELECT new_queue('long');
SELECT count(*) FROM (SELECT at(10000 + n), visit('long', 'eu') FROM generate_series(1, 10000) n) filled;
SELECT matchmake.alter_queue('long', '{"timeout": 1e6}');
SAVEPOINT full_queue;
SELECT matchmake.tick('long'), matchmake.tick('long');
ROLLBACK TO full_queue;
SELECT is(matchmake.tick('long'), 5000, 'tickets that a rollback brings back are seen');
SELECT matchmake.tick('long'), at(9000);
SELECT is(arrive('long', 'old older'), 1, 'and so are those from a clock that has stepped back');

-- The matches of a busy queue's first seconds are far worse than its policy's, and teach it nothing.
SELECT within(young.cost / old.cost, 0.9, 1.15, policy || ' does nearly as well in its first half hour as later')
FROM policies, jsonb_build_object('policy', policy) patch,
     matchmake.simulate('plain', '{"rate": 2}', patch, duration => 1800, warm_up => 0) young,
     matchmake.simulate('plain', '{"rate": 2}', patch, duration => 1800) old;

-- Nor does a crowd that comes all at once.
SELECT tuned_queue('surge', '{"policy": "truematch", "team_size": 5}'), flow('surge', 300, 0.5, 0.2);
SELECT count(visit('surge', CASE WHEN n % 3 = 0 THEN 'us' ELSE 'eu' END)) FROM generate_series(1, 5000) n;
SELECT flow('surge', 600, 0.5, 0.2), matchmake.tune('surge'), flow('surge', 600, 0.5, 0.2), matchmake.tune('surge');
SELECT within(predicted_wait / actual_wait, 0.6, 1.6, 'waits are predicted well ten minutes after a surge')
FROM matchmake.tuning_log WHERE queue = 'surge' AND entry = 1;

-- Populations that are empty or lopsided.
SELECT tuned_queue('empty ' || policy, jsonb_build_object('policy', policy, 'team_size', 4)),
       tuned_queue('same ' || policy, jsonb_build_object('policy', policy, 'weights',
           '{"predictability": 1e6, "latency": 0, "win_rate": 1e6}'::jsonb)),
       tuned_queue('wild ' || policy, jsonb_build_object('policy', policy, 'teams', 3, 'weights',
           '{"predictability": 0, "team_balance": 0, "latency": 1e6}'::jsonb))
FROM policies;
SELECT count(*) FROM (
    SELECT at(20000 + n), visit('same ' || policy, 'eu', 7), visit('wild ' || policy, 'r' || n % 9, (-10) ^ (n % 10)),
           matchmake.tick()
    FROM (SELECT * FROM generate_series(1, 40) n, policies ORDER BY 1) steps) played;
SELECT is(matchmake.tune(), (SELECT count(*)::int FROM matchmake.queues), 'tune() covers every queue');
SELECT is_empty($$
    SELECT r::text FROM matchmake.rules r
    WHERE policy = 'price' AND (price >= 0) IS NOT TRUE OR policy = 'truematch' AND (percentile_gap > 0) IS NOT TRUE
    UNION ALL
    SELECT l::text FROM matchmake.tuning_log l WHERE l::text ~ 'NaN|Infinity'
    UNION ALL
    SELECT p::text FROM matchmake.population p WHERE (rate >= 0 AND skill_from < skill_to) IS NOT TRUE
    UNION ALL
    SELECT p::text FROM matchmake.queues, matchmake.predict_metrics(queue) p WHERE (cost >= wait) IS NOT TRUE
    UNION ALL
    SELECT t::text FROM matchmake.tickets t
    WHERE (predicted_wait >= 0 AND predicted_wait <= predicted_wait_p90 AND predicted_wait_p90 <= 1800) IS NOT TRUE
$$, 'no population gives a number that is not one, or a rule that matches nobody');

SELECT throws_ok(format($$SELECT matchmake.alter_queue('plain', %L)$$, patch), '22023', NULL, patch)
FROM unnest(ARRAY['{"policy": "best"}', '{"tuning": "off"}', '{"weights": {"latency": -1}}',
                  '{"weights": {"latency": "NaN"}}', '{"weights": {"latency": 1e999}}',
                  '{"weights": {"ping": 1}}']) patch;

SELECT * FROM finish();
ROLLBACK;
