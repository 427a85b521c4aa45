-- Claims, connection details, aborts, deadlines for results, unrated matches and heartbeats.
BEGIN;
SELECT no_plan();
\i test/lib/playing.sql

-- Claims
SELECT new_queue('duel', '{"claims": true, "timeout": 100, "result_within": 3600}'), new_queue('plain');
SELECT matchmake.enqueue('duel', ARRAY[region || n], region) FROM unnest('{eu,us}'::text[]) region, generate_series(1, 2) n;
SELECT at(10), matchmake.tick();
SELECT throws_ok($$SELECT matchmake.claim_matches('plain', 's')$$, '55000');
SELECT throws_ok($$SELECT matchmake.claim_matches('duel', 's', max => 0)$$, '22023');
SELECT throws_ok($$SELECT matchmake.claim_matches('duel', 's', lease => 'NaN')$$, '22023');
SELECT throws_ok($$SELECT matchmake.renew_lease(1, 's')$$, '55000');
SELECT is_empty($$SELECT * FROM matchmake.claim_matches('duel', 's', 'asia')$$);
SELECT results_eq($$SELECT match_id, region, players @> '{us1,us2}', team, seconds(lease_until)
                    FROM matchmake.claim_matches('duel', 'first', 'us', max => 9)$$,
                  $$VALUES (match_of('us1'), 'us', true, '{1,2}'::int[], 40::float8)$$, 'a server claims in its region');
SELECT at(39);
SELECT is_empty($$SELECT * FROM matchmake.claim_matches('duel', 'second', 'us')$$, 'the lease holds');
SELECT is(seconds(matchmake.renew_lease(match_of('us1'), 'first', 11)), 50::float8);
SELECT at(49);
SELECT is_empty($$SELECT * FROM matchmake.claim_matches('duel', 'second', 'us')$$, 'and so does a renewed one');
SELECT at(50);
SELECT is(match_id, match_of('us1'), 'then the match is handed on') FROM matchmake.claim_matches('duel', 'second', 'us');
SELECT throws_ok($$SELECT matchmake.renew_lease(match_of('us1'), 'first')$$, 'MM005');
SELECT throws_ok($$SELECT matchmake.connect_match(match_of('us1'), '{}', 'first')$$, 'MM005');
SELECT throws_ok($$SELECT matchmake.connect_match(match_of('us1'), '{}')$$, 'MM005');
SELECT throws_ok($$SELECT matchmake.connect_match(match_of('us1'), '[]', 'second')$$, '22023');
SELECT throws_ok($$SELECT matchmake.connect_match(99, '{}')$$, '42704');
SELECT matchmake.connect_match(match_of('us1'), '{"port": 7777}', 'second'), at(1000);
SELECT results_eq($$SELECT region FROM matchmake.claim_matches('duel', 'third', max => 9)$$, $$VALUES ('eu')$$,
                  'a connected match is not offered again');
SELECT results_eq($$SELECT state, queue, players, match_id, region, connection FROM matchmake.player_status('us2')$$,
                  $$VALUES ('matched', 'duel', '{us2}'::text[], match_of('us2'), 'us', '{"port": 7777}'::jsonb)$$);
SELECT is_empty($$SELECT * FROM matchmake.player_status('nobody')$$);

-- Aborts
SELECT throws_ok($$SELECT matchmake.abort_match(match_of('us1'), except_players => '{eu1}')$$, '22023');
SELECT matchmake.enqueue('plain', '{us2}');
SELECT ok(matchmake.abort_match(match_of('us1'), reason => 'crash'));
SELECT ok(NOT matchmake.abort_match(match_of('us1')), 'a retry does nothing');
SELECT is((last_match('us1')).reason, 'crash');
SELECT matchmake.tick();
SELECT results_eq($$SELECT players[1], queue::text COLLATE "default", seconds(enqueued_at), match_id
                    FROM matchmake.tickets WHERE state = 'waiting' ORDER BY 1$$,
                  $$VALUES ('us1', 'duel', 0::float8, NULL::bigint), ('us2', 'plain', 1000, NULL)$$,
                  'a ticket is back at its old age, past its timeout, unless its player has queued again');
SELECT throws_ok($$SELECT matchmake.enqueue('plain', '{us1}')$$, 'MM001');
SELECT throws_ok($$SELECT matchmake.report_result(match_of('us1'), '{1,2}')$$, '55000');
SELECT at(1100), matchmake.tick();
SELECT is(states('us1'), 'expired', 'its timeout ran again from the abort');
SELECT matchmake.abort_match(match_of('eu1'), requeue => false);
SELECT is_empty($$SELECT * FROM matchmake.player_status('eu1')$$, 'or nobody goes back');

SELECT new_queue('trio', '{"team_size": 3}'), arrive('trio', 'a+b c d+e f');
SELECT matchmake.leave_match(match_of('a'), 'b'), matchmake.create_ladder('elo', '{"model": "elo"}'),
       matchmake.alter_queue('trio', '{"ladder": "elo"}'), matchmake.abort_match(match_of('a'), except_players => '{f}');
SELECT is(states('a c d f'), 'matched waiting waiting matched', 'a party goes back whole or not at all');
SELECT is((latest_ticket('c')).skill, '{1500}', 'with the ratings of the queue''s ladder');

-- Results that never come
SELECT arrive('duel', 'g h'), arrive('plain', 'i'), matchmake.drop_queue('duel');
SELECT at(4699), matchmake.tick();
SELECT is((last_match('g')).state, 'ready');
SELECT at(4700), matchmake.tick();
SELECT results_eq($$SELECT state, reason, states('g') FROM last_match('g')$$,
                  $$VALUES ('aborted', 'no_result', 'matched')$$, 'a match is closed, even after its queue has gone');
SELECT at(1100 + 7 * 86400 - 100), matchmake.tick();
SELECT is((last_match('i')).state, 'ready');
SELECT at(1100 + 7 * 86400), matchmake.tick();
SELECT is((last_match('i')).reason, 'no_result', 'by default after a week');

-- Matches that are not rated
SELECT new_queue('raid', '{"teams": 1, "team_size": 3}'), arrive('raid', 'j k+l');
SELECT results_eq($$SELECT count(*), count(mu_after) FROM matchmake.report_result(match_of('j'), '{1}')$$,
                  'VALUES (3::bigint, 0::bigint)', 'one team finishes unrated');
SELECT is(count(*), 3::bigint, 'a retry returns the same') FROM matchmake.report_result(match_of('j'), '{1}');
SELECT throws_ok($$SELECT matchmake.report_result(match_of('j'), '{2}')$$, 'MM003');
SELECT throws_ok($$SELECT matchmake.abort_match(match_of('j'))$$, '55000');
SELECT results_eq($$SELECT state, rank FROM matchmake.matches JOIN matchmake.match_teams USING (match_id) WHERE queue = 'raid'$$,
                  $$VALUES ('finished', 1)$$);
SELECT is(win_probability, 1::float8, 'a team alone is sure to come first') FROM matchmake.match_teams WHERE match_id = match_of('j');
SELECT is_empty($$SELECT * FROM matchmake.ratings WHERE ladder = 'raid'$$);

SELECT arrive('plain', 'm n o p'), matchmake.drop_queue('plain'), matchmake.drop_ladder('plain');
SELECT is(count(*) - count(mu_after), 2::bigint, 'so does a match whose ladder has gone')
FROM matchmake.report_result(match_of('m'), '{1,2}');
SELECT matchmake.abort_match(match_of('p'));
SELECT is(states('p'), 'matched', 'nobody goes back to a queue that has gone');

-- Heartbeats
SELECT at(0), new_queue('big', '{"teams": 10}'), matchmake.heartbeat('api1', 10), matchmake.heartbeat('api2', 10);
SELECT matchmake.enqueue('big', ARRAY[backend], settings => jsonb_build_object('backend', backend))
FROM unnest('{api1,api2,mute}'::text[]) backend;
SELECT at(9), arrive('big', 'free'), matchmake.heartbeat('api1', 100);
SELECT is(states('api1 api2 mute free'), 'waiting waiting waiting waiting');
SELECT at(10), matchmake.tick();
SELECT is(states('api1 api2 mute free'), 'waiting expired waiting waiting', 'a dead backend''s tickets expire');
SELECT at(30), matchmake.tick();
SELECT is(states('api1 mute free'), 'waiting expired waiting', 'and those of one that never beat');
SELECT results_eq($$SELECT state, ticket_id FROM matchmake.player_status('free')$$,
                  $$SELECT 'waiting', (latest_ticket('free')).ticket_id$$, 'a forgotten ticket can be found by player');
SELECT at(50), matchmake.heartbeat('api3');
SELECT set_eq('SELECT backend FROM matchmake_internal.heartbeat', '{api1,api3}'::text[], 'dead names are cleared away');
SELECT throws_ok($$SELECT matchmake.heartbeat('api', -1)$$, '22023');

SELECT * FROM finish();
ROLLBACK;
