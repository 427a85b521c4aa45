-- Creating, altering and dropping queues, and the checks on their settings.
BEGIN;
SELECT no_plan();

SELECT matchmake.create_queue('duel', '{"policy": "rules", "teams": 2, "team_size": 1}');
SELECT results_eq($$SELECT ladder::text FROM matchmake.ladders$$, $$VALUES ('duel' COLLATE "C")$$,
                  'a queue makes a ladder of its own name');
SELECT is((SELECT settings -> 'timeout' FROM matchmake.queues), '1800', 'the view shows defaults');
SELECT throws_ok($$SELECT matchmake.create_queue('duel')$$, '42710', 'queue "duel" already exists');
SELECT throws_ok($$SELECT matchmake.alter_queue('none', '{}')$$, '42704', 'queue "none" does not exist');
SELECT throws_ok($$SELECT matchmake.create_queue(NULL)$$, '22004');
SELECT throws_ok($$SELECT matchmake.create_queue('')$$, '22023');
SELECT throws_ok($$SELECT matchmake.create_queue(repeat('q', 257))$$, '54000');
SELECT throws_ok($$SELECT matchmake.create_queue('q', NULL)$$, '22004');
SELECT throws_ok($$SELECT matchmake.create_queue('q', '{"ladder": "none"}')$$, '42704');

SELECT throws_like(format('SELECT matchmake.create_queue(%L, %L)', 'q', settings), message, settings)
FROM (VALUES
    ('[]', 'settings must be an object, not []'),
    ('{"team_sise": 2}', 'unknown setting "team_sise"; the nearest is "team_size"'),
    ('{"weights": {"latancy": 2}}', 'unknown setting "weights.latancy"; the nearest is "weights.latency"'),
    ('{"weights": {"latency": -1}}', 'setting "weights.latency" must be between 0 and %, not -1'),
    ('{"teams": 0}', 'setting "teams" must be between 1 and %, not 0'),
    ('{"teams": 2.5}', 'setting "teams" must be a whole number, not 2.5'),
    ('{"teams": "2"}', 'setting "teams" must be a number, not "2"'),
    ('{"teams": 100, "team_size": 100}', '%limit%1000%'),
    ('{"timeout": 0}', 'setting "timeout" must be between %, not 0'),
    ('{"timeout": 1e400}', 'setting "timeout" must be a smaller number%'),
    ('{"policy": "best"}', 'setting "policy" must be one of %, not "best"'),
    ('{"skill_gap": []}', 'setting "skill_gap" must be a number, or points%'),
    ('{"skill_gap": [[0, 1, 2]]}', 'each point of setting "skill_gap" must be a pair%'),
    ('{"skill_gap": [[60, 1], [0, 2]]}', '%must be in order, but 0 comes after 60'),
    ('{"skill_gap": [[-1, 1]]}', '%must be between 0 and %, not -1'),
    ('{"equal": "build"}', 'setting "equal" must be an array, not "build"'),
    ('{"regions": {"eu": 5}}', 'each row of setting "regions" must be an object, not 5'),
    ('{"regions": {"eu": {"us": -5}}}', 'latency to "us" must be between 0 and 60000, not -5')
) AS bad (settings, message);
SELECT is((SELECT count(*) FROM matchmake.ladders), 1::bigint, 'a refused queue leaves no ladder');

SELECT matchmake.alter_queue('duel', '{"skill_gap": [[0, 1], [60, 4.25]], "weights": {"latency": 3}}');
SELECT matchmake.alter_queue('duel', '{"weights": {"predictability": 5}}');
SELECT ok((SELECT settings @> '{"weights": {"latency": 3, "predictability": 5, "team_balance": 2}}'
                  AND settings -> 'skill_gap' = '[[0, 1], [60, 4.25]]' FROM matchmake.queues),
          'a patch merges objects');
SELECT matchmake.alter_queue('duel', '{"skill_gap": null, "weights": {"latency": null}}');
SELECT ok((SELECT NOT settings ? 'skill_gap' AND settings @> '{"weights": {"latency": 1}}'
           FROM matchmake.queues), 'a null brings back the default');
SELECT lives_ok($$SELECT matchmake.create_queue('copy', settings) FROM matchmake.queues$$,
                'the settings that the view shows can be written back');
SELECT is((SELECT count(DISTINCT settings) FROM matchmake.queues), 1::bigint, 'and mean the same');

-- A change holds for tickets that are already waiting.
SELECT matchmake.alter_queue('duel', '{"skill_gap": 1}');
SELECT matchmake.enqueue('duel', '{a}', skill => '{0}'), matchmake.enqueue('duel', '{b}', skill => '{5}');
SELECT is(matchmake.tick('duel'), 0);
SAVEPOINT before_change;
SELECT matchmake.alter_queue('duel', '{"skill_gap": 9}');
SELECT matchmake.tick('duel') AS made \gset
ROLLBACK TO before_change;
SELECT is(:made, 1, 'a wider rule holds at once');
SELECT is(matchmake.tick('duel'), 0, 'and is gone when it is rolled back');

SELECT matchmake.create_ladder('chess', '{"model": "elo"}');
SELECT matchmake.enqueue('duel', '{c}');
SELECT matchmake.alter_queue('duel', '{"ladder": "chess"}');
SELECT results_eq($$SELECT skill[1] FROM matchmake.tickets WHERE state = 'waiting' ORDER BY ticket_id$$,
                  $$VALUES (0::float8), (5), (1500)$$,
                  'a new ladder rates waiting tickets again, but for those that brought a skill');
SELECT throws_ok($$SELECT matchmake.drop_ladder('chess')$$, '2BP01');

SELECT matchmake.drop_queue('duel');
SELECT is((SELECT count(*) FROM matchmake.tickets WHERE state = 'cancelled'), 3::bigint,
          'dropping a queue cancels its tickets');
SELECT throws_ok($$SELECT matchmake.enqueue('duel', '{a}')$$, '42704');
SELECT lives_ok($$SELECT matchmake.enqueue('copy', '{a}')$$, 'and frees its players');
SELECT lives_ok($$SELECT matchmake.create_queue('duel')$$, 'and its name');

SELECT * FROM finish();
ROLLBACK;
