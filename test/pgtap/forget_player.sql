-- forget_player changes nobody else. test/t/050_analysts.pl searches a dump for what it leaves.
BEGIN;
SELECT no_plan();
\i test/lib/playing.sql

SELECT new_queue('duel', '{"no_rematch": 600}'), arrive('duel', 'ann bob');
SELECT count(*) FROM matchmake.report_result(1, '{1,2}');
SELECT count(*) FROM generate_series(1, 30) n,
    matchmake.record_result('duel', ARRAY['ann', 'p' || n % 4, 'q' || n % 3], '{1,2,3}', ARRAY[n % 3, n % 2, 1] );
SELECT arrive('duel', 'bob ann');
CREATE TABLE others AS SELECT player, mu, sigma, games FROM matchmake.ratings WHERE player <> 'ann';

SELECT matchmake.forget_player('ann') AS alias \gset
SELECT is(count(*)::int, 31, 'the alias has the seats') FROM matchmake.match_players WHERE player = :'alias';
SELECT is(states(:'alias' || ' bob'), 'cancelled waiting', 'a live ticket is cancelled');
SELECT is_empty($$ SELECT FROM matchmake_internal.live_ticket WHERE hashtextextended('ann', 0) = ANY (opponents) $$,
                'an opponent''s ticket has no hash of the name');
SELECT isnt_empty(format($$ SELECT FROM matchmake_internal.live_ticket WHERE hashtextextended(%L, 0) = ANY (opponents) $$,
                         :'alias'), 'but one of the alias');
SELECT matchmake.rebuild_ladder('duel');
SELECT bag_eq($$ SELECT player, mu, sigma, games FROM matchmake.ratings WHERE player NOT LIKE 'forgotten-%' $$,
              'TABLE others', 'a rebuild gives the others the same ratings');
SELECT bag_eq($$ SELECT player FROM matchmake.leaderboard('duel') $$, 'SELECT player FROM others',
              'and the leaderboard has only them');
SELECT is(arrive('duel', 'ann'), 1, 'the name is a new player''s');

-- A running match goes on without the player's attributes.
SELECT new_queue('squad', '{"team_size": 2, "backfill": 600, "roles": [{"name": "tank"}, {"name": "healer"}]}');
SELECT matchmake.enqueue('squad', ARRAY[p], player_attributes => jsonb_build_object(p, jsonb_build_object('roles', ARRAY[role])))
FROM unnest('{s,t,u,v}'::text[], '{tank,tank,healer,healer}'::text[]) a (p, role);
SELECT matchmake.tick('squad'), matchmake.forget_player('s'), matchmake.leave_match(match_of('t'), 'u');
SELECT matchmake.enqueue('squad', '{w}', player_attributes => '{"w": {"roles": ["healer"]}}'), at(1), matchmake.tick('squad');
SELECT is(match_of('w'), match_of('t'), 'it is still backfilled');
SELECT lives_ok($$ SELECT matchmake.report_result(match_of('t'), '{1,2}') $$, 'and rated');
SELECT lives_ok($$ SELECT matchmake.replay('squad') $$, 'and replayed');

-- An abort does not bring their party's ticket back, and events that were not yet read have the alias.
SELECT matchmake.create_consumer('reader'), new_queue('pairs', '{"team_size": 2}'), arrive('pairs', 'gone+friend x y');
SELECT matchmake.forget_player('gone'), matchmake.abort_match(match_of('friend'));
SELECT bag_eq($$ SELECT unnest(players) FROM matchmake.tickets WHERE queue = 'pairs' AND state = 'waiting' $$,
              '{x,y}'::text[], 'only the other tickets of an aborted match return');
SELECT is(ARRAY[bool_or(e::text ~ 'gone'), bool_or(e::text ~ 'forgotten-')], '{f,t}', 'unread events have the alias')
FROM matchmake.read_events('reader') e;

SELECT is(matchmake_internal.rename_in('{"a": ["a", "ab", ", ", "\"a\""], "b\\": "a"}', 'a', 'x'),
          '{"x": ["x", "ab", ", ", "\"a\""], "b\\": "x"}', 'only whole strings of a document are renamed');
SELECT lives_ok($$ SELECT matchmake.forget_player('nobody') $$, 'an unknown player is no error');
SELECT throws_ok($$ SELECT matchmake.forget_player(NULL) $$, '22004');
SELECT throws_ok($$ SELECT matchmake.forget_player('') $$, '22023');

SELECT * FROM finish();
ROLLBACK;
