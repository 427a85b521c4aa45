-- The ready check, and each way that it ends.
BEGIN;
SELECT no_plan();
\i test/lib/playing.sql

SELECT new_queue('five', '{"team_size": 5, "accept_within": 20}');
SELECT matchmake.enqueue('five', ARRAY[player]) FROM string_to_table('abcdefghij', NULL) player;
SELECT at(30);
SELECT is(matchmake.tick(), 1);
SELECT is(states('a j'), 'proposed proposed');
SELECT results_eq($$SELECT state, seconds(accept_by) FROM last_match('a')$$, $$VALUES ('proposed', 50::float8)$$);
SELECT is((latest_ticket('a')).match_id, 1::bigint, 'a proposed ticket has its match');
SELECT is(matchmake.tick(), 0, 'and is not matched again');
SELECT throws_ok($$SELECT matchmake.enqueue('five', '{a}')$$, 'MM001', NULL, 'its players are still queued');
SELECT throws_ok($$SELECT matchmake.report_result(1, '{1,2}')$$, '55000');
SELECT throws_ok($$SELECT matchmake.leave_match(1, 'a')$$, '55000');
SELECT throws_ok($$SELECT matchmake.respond(1, 'stranger', true)$$, '22023');
SELECT throws_ok($$SELECT matchmake.respond(9, 'a', true)$$, '42704');
SELECT throws_ok($$SELECT matchmake.respond(1, 'a', NULL)$$, '22004');

-- Nine accept and one declines.
SELECT is(array_agg(DISTINCT matchmake.respond(1, player, true)), '{proposed}', 'answers may be repeated')
FROM string_to_table('abcdefghiaa', NULL) player;
SELECT results_eq($$SELECT state, match_id, accepted, seconds(accept_by) FROM matchmake.player_status('a')$$,
                  $$VALUES ('proposed', 1::bigint, true, 50::float8)$$);
SELECT is(matchmake.respond(1, 'j', false), 'aborted');
SELECT results_eq($$SELECT count(*), max(seconds(enqueued_at)), count(match_id) FROM matchmake.tickets WHERE state = 'waiting'$$,
                  'VALUES (9::bigint, 0::float8, 0::bigint)', 'the nine wait again with their original age');
SELECT is(states('j'), 'cancelled');
SELECT is((last_match('a')).reason, 'declined');
SELECT is(matchmake.respond(1, 'j', true), 'aborted', 'an answer afterwards changes nothing');

-- Nine accept and one is silent.
SELECT is(arrive('five', 'k'), 1);
SELECT matchmake.respond(2, player, true) FROM string_to_table('abcdefghi', NULL) player;
SELECT at(49.9), matchmake.tick();
SELECT is(states('a k'), 'proposed proposed');
SELECT at(50), matchmake.tick();
SELECT is(states('a i k'), 'waiting waiting expired');
SELECT is((last_match('a')).reason, 'unanswered');
SELECT results_eq('SELECT player FROM matchmake.match_players WHERE match_id = 2 AND NOT accepted',
                  $$VALUES ('k' COLLATE "C")$$, 'the history says who was silent');

-- A cancel is a refusal, and those who had yet to answer go back too.
SELECT arrive('five', 'l');
SELECT is(matchmake.cancel((latest_ticket('a')).ticket_id), 'cancelled');
SELECT is(states('a b l'), 'cancelled waiting waiting');
SELECT is((last_match('a')).reason, 'cancelled');

-- All accept.
SELECT arrive('five', 'm'), at(60);
SELECT is((array_agg(matchmake.respond(4, player, true)))[9:], '{proposed,ready}')
FROM string_to_table('bcdefghilm', NULL) player;
SELECT results_eq($$SELECT state, match_id, seconds(ended_at) FROM latest_ticket('b')$$,
                  $$VALUES ('matched', 4::bigint, 60::float8)$$);
SELECT is(matchmake.respond(4, 'b', false), 'ready', 'it is too late to decline');
SELECT at(500), matchmake.tick();
SELECT is(count(*), 10::bigint, 'the check''s deadline is over') FROM matchmake.report_result(4, '{1,2}');

SELECT new_queue('duo', '{"team_size": 2, "accept_within": 20}'), arrive('duo', 'n+o p q');
SELECT matchmake.respond(match_of('n'), player, true) FROM string_to_table('npq', NULL) player;
SELECT at(520);
SELECT is(matchmake.respond(match_of('n'), 'o', true), 'aborted', 'a late answer is silence, even before a pass');
SELECT is(states('n p q'), 'expired waiting waiting', 'a party falls with any of its players');

SELECT arrive('duo', 'r s'), matchmake.abort_match(match_of('r'), except_players => '{s}');
SELECT is(states('p r s'), 'waiting waiting cancelled', 'a proposed match can be aborted');

SELECT arrive('duo', 't'), matchmake.alter_queue('duo', '{"ladder": "five", "accept_within": null}');
SELECT is(states('p t'), 'proposed proposed', 'new settings leave a check under way');
SELECT matchmake.drop_queue('duo');
SELECT is(states('p q r t'), 'cancelled cancelled cancelled cancelled', 'dropping the queue ends it');
SELECT is((last_match('t')).state, 'aborted');

-- The check keeps what the pass measured.
SELECT new_queue('checked', '{"accept_within": 20}'), new_queue('plain');
SELECT matchmake.enqueue(queue, ARRAY[queue || skill], skill => ARRAY[skill])
FROM unnest('{checked,plain}'::text[]) queue, unnest('{20,30}'::float8[]) skill;
SELECT matchmake.tick();
SELECT matchmake.respond(match_id, players[1], true) FROM matchmake.tickets WHERE queue = 'checked';
SELECT results_eq($$SELECT count(*), count(DISTINCT (cost, predictability)), bool_and(predictability > 0)
                    FROM matchmake_internal.ended_ticket WHERE players[1] ~ 'checked|plain'$$,
                  'VALUES (4::bigint, 1::bigint, true)', 'a ticket costs the same with a check and without');

SELECT at(5000), new_queue('counted', '{"accept_within": 10}'), matchmake.tune('counted'), arrive('counted', 'c1 c2');
SELECT matchmake.respond(match_of('c2'), 'c2', false), arrive('counted', 'c3');
SELECT matchmake.respond(match_of('c3'), 'c3', false), matchmake.cancel((latest_ticket('c1')).ticket_id);
SELECT at(5010), matchmake.tick('counted'), matchmake.tune('counted');
SELECT is(sum(tickets), 3::numeric, 'the tuner counts a ticket once, however often it is sent back')
FROM matchmake.tuning_log WHERE queue = 'counted';

SELECT * FROM finish();
ROLLBACK;
