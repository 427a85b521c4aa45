-- Each rule beyond skill and latency, as a backend sees it. test/unit/legality.c mixes them at random.
BEGIN;
SELECT no_plan();

\i test/lib/playing.sql

-- Starts the clock again, with a new queue named q.
CREATE FUNCTION fresh(settings jsonb) RETURNS void LANGUAGE sql AS $$
    SELECT at(0);
    SELECT matchmake.drop_queue(queue) FROM matchmake.queues;
    SELECT new_queue('q', settings);
$$;

-- Each word is a ticket, and each letter a player. Returns the last ticket.
CREATE FUNCTION enter(parties text, attributes jsonb DEFAULT NULL, skill float8 DEFAULT 0,
                      own jsonb DEFAULT NULL, settings jsonb DEFAULT NULL)
RETURNS bigint LANGUAGE sql AS $$
    SELECT max(matchmake.enqueue('q', string_to_array(party, NULL), attributes => attributes,
                                 player_attributes => own, settings => settings,
                                 skill => array_fill(skill, ARRAY[length(party)])))
    FROM string_to_table(parties, ' ') party
$$;

CREATE VIEW latest AS
SELECT * FROM matchmake.match_players JOIN matchmake.matches USING (match_id)
WHERE match_id = (SELECT max(match_id) FROM matchmake.matches);

-- Runs a pass, and returns the teams of its last match.
CREATE FUNCTION teams() RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    IF matchmake.tick('q') = 0 THEN
        RETURN 'none';
    END IF;
    RETURN (SELECT string_agg(players, ' v ' ORDER BY players)
            FROM (SELECT string_agg(player, '' ORDER BY player) AS players FROM latest GROUP BY team) t);
END $$;

CREATE FUNCTION players() RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(c, '' ORDER BY c) FROM string_to_table(replace(teams(), ' v ', ''), NULL) c
$$;

CREATE FUNCTION refusal(statement text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE statement;
    RETURN 'accepted';
EXCEPTION WHEN invalid_parameter_value OR program_limit_exceeded THEN
    RETURN SQLERRM;
END $$;

-- equal
SELECT fresh('{"team_size": 2, "equal": ["build"]}'), enter('ab', own => '{"a": {"build": 7}, "b": {"build": 7.0}}'),
       enter('cd', '{"build": 8}'), enter('ef', '{"build": 8}', own => '{"e": {"build": 7}, "f": {"build": 7}}');
SELECT is(teams(), 'ab v ef', 'a player''s own attribute comes before the ticket''s');
SELECT is(attributes, '{"build": 7}', 'the match records it') FROM latest LIMIT 1;
SELECT throws_ok($$SELECT enter('xy', own => '{"x": {"build": 1}}')$$, '22023',
                 'the players of a party must all have the same "build"');

-- overlap
SELECT fresh('{"teams": 3, "overlap": [{"attribute": "map"}, {"attribute": "mode"}]}'),
       enter('a', '{"map": ["x", "y"], "mode": 2}'), enter('b', '{"map": ["y", "z"]}'), enter('c', '{"map": ["z", "x"]}');
SELECT is(teams(), 'none', 'one value must be shared by all, not only by each pair');
SELECT enter('d');
SELECT is(teams(), 'a v b v d', 'a ticket that lists none accepts any');
SELECT is(attributes, '{"map": "y", "mode": 2}', 'the match records the values chosen') FROM latest LIMIT 1;
SELECT fresh('{"overlap": [{"attribute": "map", "min": [[0, 2], [30, 2], [30, 1], [60, 1], [60, 0]]}]}'),
       enter('a', '{"map": ["x", "y"]}'), enter('b', '{"map": ["y", "z"]}'), enter('c', '{"map": "v"}'), enter('d', '{"map": "w"}');
SELECT is(teams(), 'none');
SELECT at(30);
SELECT is(teams(), 'a v b', 'overlap widens');
SELECT at(60);
SELECT is(teams(), 'c v d', 'and lapses');
SELECT fresh('{"overlap": [{"attribute": "map"}]}');
SELECT count(matchmake.enqueue('q', ARRAY[n::text], attributes => '{"map": ["x", "y", "z"]}')) FROM generate_series(1, 60) n;
SELECT matchmake.tick();
SELECT is(count(DISTINCT attributes), 3::bigint, 'every shared value gets played')
FROM matchmake.matches WHERE match_id > (SELECT max(match_id) - 30 FROM matchmake.matches);

-- distance and totals
SELECT fresh('{"distance": [{"attribute": "level", "max": [[0, 5], [100, 25]]}]}'),
       enter('a', '{"level": 10}'), enter('b', '{"level": 25}');
SELECT is(teams(), 'none');
SELECT at(50);
SELECT is(teams(), 'a v b', 'a distance widens');
SELECT fresh('{"team_size": 2, "totals": [{"attribute": "medic", "min": 1, "max": 1}]}'),
       enter('a', '{"medic": true}'), enter('b c d');
SELECT is(teams(), 'none', 'each team needs its least');
SELECT enter('e', '{"medic": 1}');
SELECT is(players(), 'abce');
SELECT isnt(min(team), max(team), 'and has no more than its most') FROM latest WHERE player IN ('a', 'e');
SELECT fresh('{"totals": [{"attribute": "host", "per": "match", "min": 1}]}'), enter('a b'), enter('c', '{"host": true}');
SELECT is(teams(), 'a v c', 'a total can be the match''s');

-- roles
SELECT fresh('{"team_size": 2, "roles": [{"name": "tank", "count": [[0, 1], [60, 1], [60, 0]]}, {"name": "healer"}]}'),
       enter('ab', own => '{"a": {"roles": ["tank", "healer"]}, "b": {"roles": "tank"}}'), enter('c d', '{"roles": "healer"}');
SELECT is(teams(), 'none', 'a role is lacking');
SELECT enter('e');
SELECT is(teams(), 'ab v ce');
SELECT is(array_agg(role ORDER BY player), '{healer,tank,healer,tank}', 'each player is assigned a role') FROM latest;
SELECT enter('f g h', '{"roles": "healer"}'), at(60);
SELECT is(players(), 'dfgh', 'a role lapses');
SELECT throws_like($$SELECT enter('x', '{"roles": "tnak"}')$$, '%tnak%');

-- shapes
SELECT fresh('{"named_teams": [{"name": "killer", "size": 1}, {"name": "survivors", "size": 4}],
               "roles": [{"name": "killer", "team": "killer"}, {"name": "survivor", "team": "survivors", "count": 4}]}'),
       enter('abc d e', '{"roles": "survivor"}');
SELECT is(teams(), 'none');
SELECT enter('k', '{"roles": "killer"}');
SELECT is(teams(), 'abcd v k', 'one against four');
SELECT is(team, 1, 'named teams are numbered in order') FROM latest WHERE player = 'k';
SELECT fresh('{"team_size": 4, "min_team_size": [[0, 4], [60, 4], [60, 2]]}'), enter('a b c d e f g');
SELECT is(teams(), 'none', 'no short-handed start before the wait');
SELECT at(60);
SELECT is(players(), 'abcdef', 'then the largest even one');
SELECT matchmake.alter_queue('q', '{"uneven_teams": true}'), enter('h i j k');
SELECT is(players(), 'ghijk', 'or one player apart, if allowed');
SELECT fresh('{"teams": 10, "min_teams": [[0, 10], [80, 2]]}'), enter('a b c'), at(69);
SELECT is(teams(), 'none');
SELECT at(70);
SELECT is(teams(), 'a v b v c', 'fewer teams after a wait');

-- cross-play
SELECT fresh('{"cross_play": {"attribute": "platform"}}'), enter('a', '{"platform": "pc", "cross_play": true}'),
       enter('b', '{"platform": "xbox"}'), enter('c', '{"platform": "ps", "cross_play": ["xbox"]}'), at(1000);
SELECT is(teams(), 'none', 'consent must be mutual, and does not lapse');
SELECT enter('d', '{"platform": "switch", "cross_play": 30}');
SELECT is(teams(), 'none');
SELECT at(1030);
SELECT is(teams(), 'a v d', 'a player may consent after a wait');
SELECT fresh('{"team_size": 2, "cross_play": {"attribute": "platform"}}'), enter('ab', '{"platform": "pc", "cross_play": true}'),
       enter('cd', '{"platform": "ps", "cross_play": true}', own => '{"d": {"cross_play": false}}');
SELECT is(teams(), 'none', 'one player''s refusal holds for the party');

-- blocks
SELECT fresh('{"team_size": 2, "skill_gap": [[0, 0], [10, null]]}'), enter('a b cd');
SELECT is(ARRAY[matchmake.block_player('d', 'a'), matchmake.block_player('d', 'a')], '{t,f}');
SELECT at(1700);
SELECT is(teams(), 'none', 'a block holds at once, both ways, however wide the rules have grown');
SELECT count(matchmake.block_player('z', n::text)) FROM generate_series(1, 2000) n;
SELECT is(teams(), 'none', 'and when the blocks far outnumber the players');
SELECT throws_ok($$SELECT matchmake.block_player('z', 'one more')$$, '54000');
SELECT is(ARRAY[matchmake.unblock_player('a', 'd'), matchmake.unblock_player('d', 'a')], '{f,t}', 'only its maker lifts it');
SELECT is(teams(), 'ab v cd');
SELECT is(count(*), 2000::bigint) FROM matchmake.blocks;
SELECT throws_ok($$SELECT matchmake.block_player('a', 'a')$$, '22023');
SELECT throws_ok($$SELECT matchmake.block_player('a', NULL)$$, '22004');

-- no rematch
SELECT fresh('{"no_rematch": 300}'), enter('m n');
SELECT is(teams(), 'm v n');
SELECT at(500), matchmake.report_result(max(match_id), '{1,2}') FROM latest;
SELECT matchmake.cancel(enter('m')), matchmake.cancel(enter('n')), enter('m n'), at(799);
SELECT is(teams(), 'none', 'no rematch for a while after the result, even after a cancel');
SELECT at(800);
SELECT is(teams(), 'm v n');
SELECT fresh('{}'), enter('r s');
SELECT teams();
SELECT enter('s'), enter('r', settings => '{"no_rematch": 60}'), enter('t', skill => 9);
SELECT is(teams(), 's v t', 'one player can ask for a new opponent');

-- a ticket's own limits
SELECT fresh('{"skill_gap": 10}'), enter('a', settings => '{"skill_gap": 100}'),
       enter('b', skill => 5, settings => '{"skill_gap": [[0, 1], [40, 5]]}'), enter('c', skill => -11);
SELECT is(teams(), 'none', 'a tight limit and a loose one both hold, and so does the queue''s');
SELECT at(40);
SELECT is(teams(), 'a v b');
SELECT fresh('{}'), matchmake.enqueue('q', '{a}', latency => '{"eu": 20, "us": 90}', settings => '{"max_latency": 50}'),
       matchmake.enqueue('q', '{b}', region => 'us');
SELECT is(teams(), 'none', 'its own latency ceiling');
SELECT fresh('{"team_size": 2}'), enter('a', settings => '{"team_gap": 1}'), enter('b c'), enter('d', skill => 3);
SELECT is(teams(), 'none', 'its own gap between teams');

-- parties and skill
SELECT fresh('{"team_size": 3, "party_gap": [[0, 1], [60, 1], [60, null]]}'), enter('abc d e f');
SELECT is(teams(), 'none', 'a trio does not meet solos');
SELECT enter('gh');
SELECT is(teams(), 'abc v dgh');
SELECT fresh('{"team_size": 2, "team_gap": 10}'), enter('ab'), enter('c d', skill => 12.1);
SELECT is(teams(), 'none');
SELECT enter('e', skill => 11.9);
SELECT is(teams(), 'ab v ce', 'a party gets a fifth more leniency');
SELECT fresh('{"team_size": 2, "team_spread": 3}'), enter('a b'), enter('c d', skill => 4);
SELECT is(teams(), 'ab v cd', 'teammates are close, even at the cost of balance');
SELECT fresh('{"team_size": 2, "skill_gap": 1, "party_skill": "best"}'),
       matchmake.enqueue('q', '{a,b}', skill => '{0,10}'), enter('cd', skill => 5), enter('ef', skill => 10);
SELECT is(teams(), 'ab v ef', 'a party can count as its best player');
SELECT fresh('{"newcomers": {"games": 1, "max_skill": 40}}'), enter('Z', skill => 45), enter('Y', skill => 25);
SELECT is(teams(), 'none', 'a new player does not meet the very best');
SELECT enter('m', skill => 5);
SELECT is(players(), (SELECT string_agg(c, '' ORDER BY c) FROM unnest('{Z,m}'::text[]) c), 'but anyone else may');

-- Backfill keeps to the map, the roles and the blocks of the running match.
SELECT fresh('{"team_size": 2, "roles": [{"name": "tank"}, {"name": "healer"}], "overlap": [{"attribute": "map"}]}'),
       enter('a b', '{"roles": "tank", "map": "x"}'), enter('c d', '{"roles": "healer", "map": ["x", "y"]}');
SELECT teams();
SELECT matchmake.leave_match(match_id, 'a'), matchmake.backfill_match(match_id), matchmake.block_player('c', 'g')
FROM latest WHERE player = 'a';
SELECT enter('e', '{"roles": "healer"}'), enter('f', '{"map": "y"}'), enter('g h'), matchmake.tick();
SELECT results_eq($$SELECT player COLLATE "default", role FROM latest WHERE player > 'd'$$, $$VALUES ('h', 'tank')$$);
SELECT matchmake.unblock_player('c', 'g');

-- Rules that can never be met, and tickets that never could meet them.
SELECT is(refusal(format('SELECT fresh(%L)', settings)), message) FROM (VALUES
    ('{"team_size": 2, "roles": [{"name": "a", "count": 2}, {"name": "b"}]}',
     'the rules can never be met: the roles need 3 players in a team of 2'),
    ('{"team_size": 2, "roles": [{"name": "a"}, {"name": "a"}]}', 'the rules can never be met: role "a" is listed twice'),
    ('{"roles": [{"name": "a", "team": "red"}]}',
     'the rules can never be met: role "a" is for team "red", which is not in named_teams'),
    ('{"totals": [{"attribute": "x", "min": 2}, {"attribute": "x", "per": "match", "max": 3}]}',
     'the rules can never be met: the total of "x" cannot be at least 2 per team and at most 3 per match'),
    ('{"timeout": 50, "totals": [{"attribute": "x", "min": 2, "max": [[0, 1], [100, 2]]}]}',
     'the rules can never be met: the total of "x" cannot be at least 2 per team and at most 1 per team'),
    ('{"totals": [{"attribute": "x", "min": 2, "max": [[0, 1], [100, 2]]}]}', 'accepted'),
    ('{"team_size": 2, "min_team_size": 3}', 'the rules can never be met: min_team_size is 3, but there can be only 2'),
    ('{"named_teams": [{"name": "a", "size": 1}, {"name": "a", "size": 2}]}',
     'the rules can never be met: two teams are named "a"'),
    ('{"named_teams": [{"name": "a", "size": 600}, {"name": "b", "size": 600}]}',
     'a match of 1200 players is more than the limit of 1000'),
    (jsonb_build_object('equal', (SELECT jsonb_agg(n::text) FROM generate_series(1, 17) n))::text,
     'setting "equal" has 17 elements, but the limit is 16')
) cases (settings, message);

SELECT fresh('{"team_size": 2, "roles": [{"name": "tank"}, {"name": "healer"}], "overlap": [{"attribute": "map"}],
               "totals": [{"attribute": "cost", "max": 10}], "distance": [{"attribute": "level", "max": 1}]}');
SELECT alike(refusal(format('SELECT enter(%L, %L, own => %L)', 'ab', attributes, own)), message) FROM (VALUES
    ('{"roles": "tank"}', NULL, 'no match could hold this party under rule "roles"'),
    ('{"cost": 6}', NULL, 'no match could hold this party under rule "totals" on "cost"'),
    ('{"map": "x"}', '{"a": {"map": "y"}}', 'no match could hold this party under rule "overlap" on "map"'),
    ('{"cost": -1}', NULL, 'attribute "cost" must be a number from 0%'),
    ('{"level": "high"}', NULL, 'attribute "level" must be a number%'),
    ('{"level": 1e400}', NULL, 'attribute "level" must be a number%'),
    ('{"map": []}', NULL, 'attribute "map" must be one or more%'),
    (NULL, '{"b": {"map": [{"x": 1}]}}', 'attribute "map" must be one or more%'),
    ('{"roles": 3}', NULL, 'attribute "roles" must be one or more names%'),
    (jsonb_build_object('map', (SELECT jsonb_agg(n) FROM generate_series(1, 257) n))::text, NULL,
     'attribute "map" has 257 values, but the limit is 256')
) cases (attributes, own, message);

SELECT fresh('{}'), enter('a', '{"map": {"x": 1}, "roles": "gone", "level": "high"}'), enter('b');
SELECT matchmake.alter_queue('q', '{"overlap": [{"attribute": "map"}], "roles": [{"name": "r"}],
                                    "distance": [{"attribute": "level", "max": 1}]}');
SELECT is(teams(), 'a v b', 'a value that a later rule cannot use counts as left out');

SELECT fresh('{"team_size": 3, "skill_gap": 0}'), enter('abc d e f', skill => 0.1);
SELECT is(teams(), 'abc v def', 'a party of equals has exactly their skill');

-- explain_ticket
CREATE FUNCTION why(player text) RETURNS TABLE (rule text, excluded int, changes_in float8, explanation text)
LANGUAGE sql AS $$
    SELECT rule, excluded, changes_in, explanation
    FROM matchmake.explain_ticket((SELECT max(ticket_id) FROM matchmake.tickets WHERE player = ANY (players)))
$$;

SELECT fresh('{"skill_gap": [[0, 1], [100, 11]], "equal": ["build"]}'), enter('a'), enter('b', skill => 6),
       enter('c', skill => -8), enter('d', '{"build": 2}'), at(20);
SELECT results_eq($$SELECT * FROM why('a')$$, $$VALUES
    ('equal', 1, NULL::float8, 'Rule equal excludes 1 of 3 other tickets: an attribute that must be the same differs.'),
    ('skill_gap', 2, 30, 'Rule skill_gap excludes 2 of 3 other tickets: the gap in skill is too wide. The first of them is let in 30 s from now.'),
    ('players', NULL, NULL, 'It lacks 1 more player: a match needs 2, and 1 could play with it now, its own included.'),
    ('outlook', NULL, 30, 'If those waiting now stay, the rules allow a match in 30 s.')$$);
SELECT at(50);
SELECT is(explanation, 'A match is possible now, and the next pass should make it.') FROM why('a') WHERE rule = 'outlook';
SELECT teams();
SELECT is(explanation, 'The ticket is not waiting: it is matched.') FROM why('a');
SELECT is(explanation, 'No match is possible until other players come. It expires in 1750 s.')
FROM why('d') WHERE rule = 'outlook';
SELECT fresh('{"team_size": 2, "roles": [{"name": "tank"}, {"name": "healer"}]}'), enter('a b c d', '{"roles": "healer"}');
SELECT is(max(explanation), 'Under rule roles it lacks players to fill the roles: 2 "tank".') FROM why('a') WHERE rule = 'roles';
SELECT fresh('{"team_size": 2, "team_gap": 1}'), enter('a b c'), enter('d', skill => 9);
SELECT is(array_agg(rule), '{team_gap,outlook}', 'a rule on whole teams is found out') FROM why('a');
SELECT fresh('{"team_size": 4}'), enter('abc def gh');
SELECT is(array_agg(rule), '{parties,outlook}') FROM why('a');
SELECT fresh('{"max_latency": [[0, 50], [90, 50], [90, 100]]}'), matchmake.enqueue('q', '{a}', latency => '{"eu": 80}'),
       matchmake.enqueue('q', '{b}', region => 'eu'), matchmake.enqueue('q', '{c}', region => 'us');
SELECT results_eq($$SELECT rule, excluded, changes_in FROM why('a')$$, $$VALUES ('regions', 1, NULL::float8),
    ('max_latency', 1, 90), ('max_latency', NULL, 90), ('players', NULL, NULL), ('outlook', NULL, 90)$$);
SELECT fresh('{"team_size": 2}'), enter('ab c'), matchmake.alter_queue('q', '{"team_size": 1}');
SELECT is(array_agg(explanation), '{"Its party of 2 is larger than a team, which now has 1."}') FROM why('a');
SELECT fresh('{"timeout": 100}'), enter('a b'), teams(), at(250), matchmake.abort_match(match_of('a'), except_players => '{b}');
SELECT alike(explanation, '%It expires in 100 s.', 'an abort gives a ticket its timeout again') FROM why('a') WHERE rule = 'outlook';
SELECT throws_ok('SELECT matchmake.explain_ticket(-1)', '42704');

SELECT finish();
ROLLBACK;
