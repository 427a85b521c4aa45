-- Results of the matches that a queue made.
BEGIN;
SELECT no_plan();

SELECT matchmake.create_queue('duel', '{"policy": "rules"}');
SELECT matchmake.enqueue('duel', ARRAY[player]) FROM unnest('{a,b,c,d,e,f}'::text[]) player;
SELECT is(matchmake.tick(), 3);

SELECT throws_ok($$SELECT matchmake.report_result(9, '{1,2}')$$, '42704');
SELECT throws_ok($$SELECT matchmake.report_result(NULL, '{1,2}')$$, '22004');
SELECT throws_ok($$SELECT matchmake.report_result(1, '{1,NULL}')$$, '22004');
SELECT throws_ok($$SELECT matchmake.report_result(1, '{1,2,3}')$$, '22023',
                 'match 1 has 2 teams, but ranks has 3 elements');
SELECT throws_ok($$SELECT matchmake.report_result(1, '{1,2}', '{"stranger": {"kills": 1}}')$$, '22023');
SELECT throws_ok(format('SELECT matchmake.report_results(%L)', results), '22023', NULL, results)
FROM unnest(ARRAY['{}', '[1]', '[{"match_id": 1, "ranks": [1, 1.5]}]',
                  '[{"match_id": 1, "ranks": [1, 2], "stat": {}}]']) results;
SELECT throws_ok($$SELECT matchmake.report_results('[{}]')$$, '22004', 'match_id must not be null');
SELECT throws_ok($$SELECT matchmake.report_results('[{"match_id": 1}]')$$, '22004', 'ranks must not be null');
SELECT throws_ok($$SELECT matchmake.report_results('[{"match_id": 1, "ranks": [1, 2]}, {"match_id": 9, "ranks": [1, 2]}]')$$,
                 '42704');
SELECT is((SELECT count(*) FROM matchmake.matches WHERE state = 'ready'), 3::bigint, 'refusals change nothing');

CREATE TABLE first AS SELECT * FROM matchmake.report_result(1, '{2,1}');
SELECT results_eq('SELECT team, round(mu_after::numeric, 3), round(sigma_after::numeric, 3) FROM first ORDER BY team',
                  'VALUES (1, 20.604, 7.171), (2, 29.396, 7.171)', 'the textbook TrueSkill update');
SELECT results_eq($$SELECT * FROM matchmake.report_result(1, '{2,1}')$$, 'TABLE first', 'a retry returns the same');
SELECT throws_ok($$SELECT matchmake.report_result(1, '{1,2}')$$, 'MM003');
SELECT results_eq($$SELECT team, rank, win_probability FROM matchmake.match_teams WHERE match_id = 1 ORDER BY 1$$,
                  'VALUES (1, 2, 0.5::float8), (2, 1, 0.5)', 'the forecast is kept');
SELECT bag_eq('SELECT player, team, mu_before, mu_after FROM matchmake.match_players WHERE match_id = 1 AND ticket_id > 0',
              'SELECT player, team, mu_before, mu_after FROM first', 'and so are the ratings');

SELECT is(count(*), 8::bigint, 'a batch may repeat itself, and earlier results')
FROM matchmake.report_results('[{"match_id": 3, "ranks": [1, 1]}, {"match_id": 1, "ranks": [2, 1]},
                                {"match_id": 3, "ranks": [1, 1]}, {"match_id": 2, "ranks": [1, 2]}]');
SELECT results_eq('SELECT count(*), max(games) FROM matchmake.ratings', 'VALUES (6::bigint, 1)', 'each is rated once');
SELECT is((SELECT count(*) FROM matchmake.matches WHERE state = 'finished' AND queue = 'duel'), 3::bigint);

SELECT matchmake.enqueue('duel', ARRAY[player]) FROM first;
SELECT bag_eq($$SELECT players[1], skill[1] FROM matchmake.tickets WHERE state = 'waiting'$$,
              'SELECT player, mu_after FROM first', 'the next tickets carry the new ratings');
SELECT matchmake.tick(), matchmake.drop_queue('duel');
SELECT lives_ok($$SELECT matchmake.report_result(4, '{1,2}')$$, 'a match outlives its queue');
SELECT matchmake.void_match(4);
SELECT is((SELECT state FROM matchmake.matches WHERE match_id = 4), 'voided');

SELECT * FROM finish();
ROLLBACK;
