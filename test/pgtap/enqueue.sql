-- enqueue, enqueue_many, retry keys and cancel.
BEGIN;
SELECT no_plan();
SET search_path = public;

SELECT matchmake.create_queue('pairs', '{"policy": "rules", "teams": 2, "team_size": 2}');
SELECT matchmake.create_queue('other', '{"policy": "rules"}');

SELECT throws_ok('SELECT matchmake.enqueue(' || arguments || ')', code, NULL, arguments)
FROM (VALUES
    ($$NULL, '{a}'$$, '22004'),
    ($$'none', '{a}'$$, '42704'),
    ($$'pairs', NULL$$, '22004'),
    ($$'pairs', '{}'$$, '22023'),
    ($$'pairs', '{a,NULL}'$$, '22004'),
    ($$'pairs', '{""}'$$, '22023'),
    ($$'pairs', '{{a},{b}}'$$, '2202E'),
    ($$'pairs', '{a,a}'$$, '22023'),
    ($$'pairs', '{a,b,c}'$$, '22023'),
    ($$'pairs', ARRAY[repeat('é', 129)]$$, '54000'),
    ($$'pairs', '{a}', key => repeat('k', 257)$$, '54000'),
    ($$'pairs', '{a}', region => ''$$, '22023'),
    ($$'pairs', '{a}', skill => '{NaN}'$$, '22023'),
    ($$'pairs', '{a}', skill => '{Infinity}'$$, '22023'),
    ($$'pairs', '{a}', skill => '{NULL}'$$, '22004'),
    ($$'pairs', '{a}', skill => '{1,2}'$$, '22023'),
    ($$'pairs', '{a}', latency => '[]'$$, '22023'),
    ($$'pairs', '{a}', latency => '{}'$$, '22023'),
    ($$'pairs', '{a}', latency => '{"eu": -1}'$$, '22023'),
    ($$'pairs', '{a}', latency => '{"eu": "20"}'$$, '22023'),
    ($$'pairs', '{a}', latency => '{"z": {"eu": 1}}'$$, '22023'),
    ($$'pairs', '{a,b}', latency => '{"a": {"eu": 1}}'$$, '22023'),
    ($$'pairs', '{a,b}', latency => '{"a": {"eu": 1}, "b": {"us": 1}}'$$, '22023'),
    ($$'pairs', '{a}', latency => (SELECT jsonb_object_agg(i, i) FROM generate_series(1, 129) i)$$, '54000'),
    ($$'pairs', '{a}', attributes => '5'$$, '22023'),
    ($$'pairs', '{a}', attributes => jsonb_build_object('a', repeat('x', 300000))$$, '54000'),
    ($$'pairs', '{a}', player_attributes => '{"z": {}}'$$, '22023'),
    ($$'pairs', '{a}', settings => '{"weights": {"latency": -1}}'$$, '22023'),
    ($$'pairs', '{a}', settings => '{"wieghts": {}}'$$, '22023')
) AS bad (arguments, code);
SELECT is_empty('SELECT FROM matchmake.tickets', 'refused tickets leave nothing');

SELECT matchmake.enqueue('pairs', '{a,b}', key => 'first') AS first \gset
SELECT is(matchmake.enqueue('pairs', '{b,a}', key => 'first'), :first::bigint, 'a retry gets its ticket');
SELECT throws_ok($$SELECT matchmake.enqueue('pairs', '{a}', key => 'first')$$, 'MM002');
SELECT throws_ok($$SELECT matchmake.enqueue('pairs', '{c,b}')$$, 'MM001',
                 format('player "b" is already queued, with ticket %s', :first));
SELECT throws_ok($$SELECT matchmake.enqueue('other', '{a}')$$, 'MM001', NULL, 'in any queue');
SELECT lives_ok($$SELECT matchmake.enqueue('other', '{A}', key => 'first')$$,
                'players are case-sensitive, and a key belongs to its queue');

SELECT matchmake.alter_queue('pairs', '{"team_size": 1}');
SELECT is(matchmake.enqueue('pairs', '{a,b}', key => 'first'), :first::bigint, 'a retry outlives a change of settings');
SELECT throws_ok($$SELECT matchmake.enqueue('pairs', '{a,c}', key => 'first')$$, '22023');
SELECT matchmake.alter_queue('pairs', '{"team_size": 2}');

SELECT is(matchmake.cancel(:first), 'cancelled');
SELECT is(matchmake.cancel(:first), 'cancelled', 'cancel can be retried');
SELECT is(matchmake.enqueue('pairs', '{a,b}', key => 'first'), :first::bigint, 'a key outlives its ticket');
SELECT isnt(matchmake.enqueue('pairs', '{a}'), :first::bigint, 'a player can queue again');
SELECT throws_ok('SELECT matchmake.cancel(0)', '42704', 'ticket 0 does not exist');
SELECT throws_ok('SELECT matchmake.cancel(NULL)', '22004');

CREATE TABLE batch AS SELECT * FROM matchmake.enqueue_many('pairs', '[
    {"players": ["d"], "key": "d", "skill": [3], "latency": {"eu": 20, "us": 9}},
    {"players": ["Z", "a"], "key": "second try"},
    {"players": ["Z"], "key": "second try"},
    {"players": ["d"], "key": "d"},
    {"players": ["e"], "key": "d"},
    {"players": ["d", "f"]},
    {"players": ["f"], "region": null},
    {"players": ["g"], "skil": [1], "key": "typo"},
    {"players": ["g", "h", "i"]},
    {"players": [7]},
    {},
    null,
    {"players": ["a", "b"], "key": "first"}]');
SELECT results_eq(
    'SELECT ordinal, key, ticket_id IS NOT NULL, error_code FROM batch',
    $$VALUES (1, 'd', true, NULL), (2, 'second try', false, 'MM001'), (3, 'second try', true, NULL),
             (4, 'd', true, NULL), (5, 'd', false, 'MM002'), (6, NULL, false, 'MM001'),
             (7, NULL, true, NULL), (8, 'typo', false, '22023'), (9, NULL, false, '22023'),
             (10, NULL, false, '22023'), (11, NULL, false, '22004'), (12, NULL, false, '22023'),
             (13, 'first', true, NULL)$$,
    'each ticket of a batch fares as it would alone');
SELECT is((SELECT error FROM batch WHERE ordinal = 8), 'unknown ticket field "skil"; the nearest is "skill"');
SELECT results_eq($$SELECT skill, region FROM matchmake.tickets WHERE key = 'd'$$,
                  $$VALUES ('{3}'::float8[], 'us')$$, 'the nearest region is home');
SELECT is_empty($$SELECT FROM matchmake.enqueue_many('pairs', '[]')$$);
SELECT throws_ok($$SELECT matchmake.enqueue_many('pairs', '{}')$$, '22023');
SELECT throws_ok($$SELECT matchmake.enqueue_many('pairs', to_jsonb(array_fill(0, '{100001}')))$$, '54000');

-- Property: a batch full of clashes has the outcome of the same calls made one at a time.
SELECT setseed(0.5);
CREATE TABLE clashing AS
SELECT i, ARRAY(SELECT DISTINCT 'p' || floor(random() * 150) FROM generate_series(1, 1 + i % 2)) AS players,
       CASE WHEN i % 3 > 0 THEN 'k' || floor(random() * 120) END AS key
FROM generate_series(1, 400) i;
SELECT matchmake.enqueue('other', ARRAY['p' || i]) FROM generate_series(1, 150, 7) i \g /dev/null
CREATE FUNCTION outcome_alone(players text[], key text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM matchmake.enqueue('pairs', players, key => key);
    RETURN 'ok';
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE;
END $$;
SAVEPOINT alone;
SELECT array_agg(outcome_alone(players, key)) AS alone FROM (SELECT * FROM clashing ORDER BY i) c \gset
ROLLBACK TO alone;
SELECT is(array_agg(coalesce(error_code, 'ok') ORDER BY ordinal), :'alone', 'a batch equals its calls')
FROM matchmake.enqueue_many('pairs', (SELECT jsonb_agg(to_jsonb(c) - 'i' ORDER BY i) FROM clashing c));
SELECT is_empty($$SELECT FROM matchmake.tickets, unnest(players) player WHERE state = 'waiting'
                  GROUP BY player HAVING count(*) > 1$$, 'nobody waits twice');

-- Values large enough to be stored out of line survive the move to history.
SELECT jsonb_build_object('blob', string_agg(md5(i::text), '')) AS blob FROM generate_series(1, 2000) i \gset
SELECT matchmake.cancel(matchmake.enqueue('pairs', '{big}', attributes => :'blob'));
SELECT ok((SELECT attributes = :'blob' FROM matchmake.tickets WHERE players = '{big}'), 'large attributes are kept');

SET LOCAL transaction_read_only = on;
SELECT throws_ok($$SELECT matchmake.enqueue('pairs', '{reader}')$$, '25006');
SELECT throws_ok($$SELECT matchmake.tick()$$, '25006');

SELECT * FROM finish();
ROLLBACK;
