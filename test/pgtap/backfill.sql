-- Leavers, backfill, and how both are rated.
BEGIN;
SELECT no_plan();
\i test/lib/playing.sql

CREATE FUNCTION team_of(player text) RETURNS integer RETURN (SELECT team FROM matchmake.player_status(player));

SELECT matchmake.create_ladder('elo', '{"model": "elo", "k": 32, "placement_matches": 0}');
SELECT new_queue('duo', '{"ladder": "elo", "team_size": 2, "backfill": 300, "skill_gap": 100}');
SELECT arrive('duo', 'a b c d');
CREATE TABLE before AS SELECT team_of('a') AS team;
SELECT at(25);
SELECT is(matchmake.leave_match(1, 'a'), 2);
SELECT is(matchmake.leave_match(1, 'a'), 2, 'leaving twice is leaving once');
SELECT throws_ok($$SELECT matchmake.leave_match(1, 'z')$$, '22023');
SELECT is_empty($$SELECT * FROM matchmake.player_status('a')$$);

SELECT matchmake.block_player('b', 'blocked'), matchmake.enqueue('duo', '{strong}', skill => '{2000}');
SELECT arrive('duo', 'a b blocked');
SELECT is(states('a b blocked strong'), 'waiting waiting waiting waiting',
          'a place is not for its leaver, for a player who is in the match, or against the rules');
SELECT matchmake.cancel(ticket_id) FROM matchmake.tickets WHERE state = 'waiting';

SELECT at(50);
SELECT is(arrive('duo', 'e f g h'), 0, 'open places are filled before new matches form');
SELECT results_eq($$SELECT player, team, seconds(joined_at) FROM matchmake.match_players WHERE joined_at IS NOT NULL$$,
                  $$SELECT 'e' COLLATE "C", team, 50::float8 FROM before$$);
SELECT results_eq($$SELECT state, match_id FROM latest_ticket('e')$$, $$VALUES ('matched', 1::bigint)$$);
SELECT is((last_match('e')).roster_version, 3);
SELECT is(arrive('duo', 'i'), 1, 'a full match takes no more');

SELECT at(100);
CREATE TABLE changes AS SELECT * FROM matchmake.report_result(1, CASE team_of('e') WHEN 1 THEN '{1,2}' ELSE '{2,1}' END::int[]);
SELECT results_eq($$SELECT round(abs(mu_after - mu_before)) FROM changes ORDER BY player$$,
                  'VALUES (4::float8), (16), (16), (16), (8)', 'a leaver and a joiner count for the time that they played');
SELECT at(200);
SELECT results_eq($$SELECT * FROM matchmake.report_result(1, (SELECT array_agg(rank ORDER BY team) FROM matchmake.match_teams WHERE match_id = 1))$$,
                  'TABLE changes', 'a later retry weighs them the same');
SELECT results_eq($$SELECT player, seconds(left_at) FROM matchmake.match_players WHERE left_at IS NOT NULL$$,
                  $$VALUES ('a' COLLATE "C", 25::float8)$$);

-- The server's own word.
SELECT at(400), matchmake.leave_match(2, 'f'), arrive('duo', 'j');
SELECT is(states('j'), 'waiting', 'a match stops taking players');
SELECT throws_ok($$SELECT matchmake.backfill_match(2, roster_version => 1)$$, 'MM006', NULL, 'a stale request does not apply');
SELECT matchmake.backfill_match(2), matchmake.backfill_match(2, 0), matchmake.tick();
SELECT is(states('j'), 'waiting', 'a request can be withdrawn');
SELECT matchmake.backfill_match(2, roster_version => 2), matchmake.tick();
SELECT is(match_of('j'), 2::bigint);
SELECT is(round(abs(mu_after - mu_before)), 16::float8, 'stats have the last word')
FROM matchmake.report_result(2, '{1,2}', '{"j": {"participation": 1}}') WHERE player = 'j';
SELECT throws_ok($$SELECT matchmake.backfill_match(2)$$, '55000');

SELECT new_queue('duel', '{"ladder": "elo"}'), arrive('duel', 'k l');
SELECT at(401), matchmake.leave_match(match_of('k'), 'k'), at(900);
SELECT is(min(abs(mu_after - mu_before)), 16::float8, 'to leave a duel is no way round the loss')
FROM matchmake.report_result(match_of('k'), '{1,2}');

SELECT matchmake.create_ladder('glicko2', '{"model": "glicko2"}');
CREATE FUNCTION moves(ladder text, ranks int[], players text[]) RETURNS float8[]
RETURN (SELECT array_agg(mu_after - mu_before ORDER BY player)
        FROM matchmake.record_result(ladder, players, '{1,1,2,2}', ranks,
                                     stats => jsonb_build_object(players[1], '{"quit": true, "participation": 0.1}'::jsonb)));
SELECT ok(lost[1] = lost[2] AND lost[1] < 0 AND won[1] BETWEEN 0.1 AND won[2] / 2,
          ladder || ': a leaver takes the whole loss, and only their share of a win')
FROM unnest('{elo,glicko2}'::text[]) ladder,
     moves(ladder, '{2,1}', '{l1,l2,l3,l4}') lost, moves(ladder, '{1,2}', '{w1,w2,w3,w4}') won;

-- A short-handed start, with a region and a ready check.
SELECT new_queue('short', '{"team_size": 2, "min_team_size": 1, "backfill": 300, "accept_within": 10}');
SELECT matchmake.enqueue('short', ARRAY[player], 'eu') FROM unnest('{m,n}'::text[]) player;
SELECT matchmake.tick(), matchmake.respond(match_of('m'), 'm', true), matchmake.respond(match_of('m'), 'n', true);
SELECT matchmake.enqueue('short', '{far}', 'us'), matchmake.enqueue('short', '{near}', latency => '{"eu": 31}'), matchmake.tick();
SELECT is(states('far near'), 'waiting matched', 'a short-handed match fills up in its region, and nobody is asked');
SELECT is(latency, 31::float8) FROM matchmake.match_players WHERE player = 'near';

SELECT new_queue('healers', '{"team_size": 2, "backfill": 300, "roles": [{"name": "tank"}, {"name": "healer"}]}');
CREATE FUNCTION offer(player text, role text) RETURNS bigint
RETURN matchmake.enqueue('healers', ARRAY[player], attributes => jsonb_build_object('roles', ARRAY[role]));
SELECT offer(role || n, role) FROM unnest('{tank,healer}'::text[]) role, generate_series(1, 2) n;
SELECT matchmake.tick(), matchmake.leave_match(match_of('tank1'), 'healer1');
SELECT offer('tank3', 'tank'), offer('healer3', 'healer'), matchmake.tick();
SELECT results_eq($$SELECT states('tank3'), role FROM matchmake.player_status('healer3')$$,
                  $$VALUES ('waiting', 'healer')$$, 'the place goes to the role that is lacking');

SELECT * FROM finish();
ROLLBACK;
