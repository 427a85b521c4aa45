-- Passes of the matcher under the policy "rules", as a backend sees them.
BEGIN;
SELECT no_plan();

CREATE FUNCTION at(seconds float8) RETURNS void LANGUAGE sql AS $$
    SELECT set_config('matchmake.clock', ('2030-01-01Z'::timestamptz + seconds * interval '1 s')::text, true)
$$;

-- Starts the clock again, with a new queue named q.
CREATE FUNCTION fresh(settings jsonb) RETURNS void LANGUAGE sql AS $$
    SELECT at(0);
    SELECT matchmake.drop_queue(queue) FROM matchmake.queues;
    SELECT matchmake.create_queue('q', '{"policy": "rules"}' || settings);
$$;

-- Each word is a ticket, and each letter a player.
CREATE FUNCTION enter(parties text, skill float8 DEFAULT 0) RETURNS void LANGUAGE sql AS $$
    SELECT count(matchmake.enqueue('q', string_to_array(party, NULL),
                                   skill => array_fill(skill, ARRAY[length(party)])))
    FROM string_to_table(parties, ' ') party
$$;

CREATE FUNCTION waiting() RETURNS text LANGUAGE sql AS $$
    SELECT coalesce(string_agg(array_to_string(players, ''), ' ' ORDER BY ticket_id), '')
    FROM matchmake.tickets WHERE state = 'waiting'
$$;

CREATE FUNCTION latest_teams() RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(team, ' v ' ORDER BY team)
    FROM (SELECT string_agg(player, '' ORDER BY player) AS team FROM matchmake.match_players
          WHERE match_id = (SELECT max(match_id) FROM matchmake.matches) GROUP BY match_players.team) t
$$;

CREATE FUNCTION latest_region() RETURNS text LANGUAGE sql AS $$
    SELECT region FROM matchmake.matches ORDER BY match_id DESC LIMIT 1
$$;

SELECT is(matchmake.tick(), 0, 'no queues');
SELECT throws_ok($$SELECT matchmake.tick('none')$$, '42704');

SELECT fresh('{}'), enter('a'), at(600), enter('b');
SELECT is(matchmake.tick(), 1, 'players who join minutes apart match');
SELECT results_eq($$SELECT state, match_id, ended_at - enqueued_at FROM matchmake.tickets ORDER BY ticket_id$$,
                  $$VALUES ('matched', 1::bigint, interval '10 min'), ('matched', 1, '0')$$);
SELECT is(matchmake.cancel(1), 'matched', 'a cancel that comes late says so');

SELECT fresh('{"team_size": 2}'), enter('a b c d e'), matchmake.tick();
SELECT is(waiting(), 'e', 'the newest is left over');

SELECT fresh('{"skill_gap": [[0, 50], [240, 200]]}'), enter('s', 2000), at(240), enter('a', 1850), enter('b', 1840),
       matchmake.tick();
SELECT is(latest_teams(), 'a v s', 'the old ticket goes first, with the fairest partner');

SELECT fresh('{"team_size": 4}'), enter('abc def gh');
SELECT is(matchmake.tick(), 0, 'parties are not split');
SELECT enter('i j'), matchmake.tick();
SELECT is(waiting(), 'gh');

SELECT fresh('{"teams": 3, "skill_gap": 10}'), enter('b', 10), enter('a', 0), enter('c', 20);
SELECT is(matchmake.tick(), 0, 'the gap holds between every pair');

SELECT fresh('{"skill_gap": [[0, 10], [100, 110]]}'), enter('a', 0), at(49), enter('b', 60);
SELECT is(matchmake.tick(), 0, 'the window has not widened enough');
SELECT at(50);
SELECT is(matchmake.tick(), 1, 'it widens with the longest wait');

SELECT fresh('{"team_size": 4}'), enter('a b', 30), enter('c d', 10), enter('w x y z', 20), matchmake.tick();
SELECT results_eq($$SELECT avg(skill) FROM matchmake.match_players
                    WHERE match_id = (SELECT max(match_id) FROM matchmake.matches) GROUP BY team$$,
                  $$VALUES (20::float8), (20)$$, 'teams are balanced');

SELECT fresh('{"team_size": 2, "team_gap": 10}'), enter('a b c', 0), enter('d', 22);
SELECT is(matchmake.tick(), 0, 'team means must be within the gap');

SELECT fresh('{"equal": ["build"]}');
SELECT matchmake.enqueue('q', ARRAY[player], attributes => attributes::jsonb)
FROM (VALUES ('a', '{"build": 1}'), ('b', '{"build": "1"}'), ('c', NULL), ('d', '{"build": 1.0, "map": 2}')) t (player, attributes);
SELECT matchmake.tick();
SELECT is(waiting(), 'b c', 'equal attributes are equal as jsonb');

SELECT fresh('{"max_latency": [[0, 70], [180, 70], [180, 100]]}');
SELECT matchmake.enqueue('q', '{a}', latency => '{"eu": 20.3, "us": 130}'), at(200);
SELECT matchmake.enqueue('q', '{b}', latency => '{"eu": 95, "us": 10}');
SELECT is(matchmake.tick(), 0, 'a ceiling goes by the ticket''s own wait');
SELECT at(380), matchmake.tick();
SELECT is(latest_region(), 'eu', 'and rises in a step');
SELECT results_eq($$SELECT latency FROM matchmake.match_players WHERE latency IS NOT NULL ORDER BY player$$,
                  $$VALUES (20.3::float8), (95)$$);

SELECT fresh('{"team_size": 2, "max_latency": 60}');
SELECT matchmake.enqueue('q', '{a,b}', latency => '{"a": {"eu": 1, "us": 50}, "b": {"eu": 61, "us": 50}}'),
       matchmake.enqueue('q', '{c,d}'), matchmake.tick();
SELECT is(latest_region(), 'us', 'the ceiling tests the worst off in a party');

SELECT fresh('{}'), matchmake.enqueue('q', '{a}', 'eu'), matchmake.enqueue('q', '{b}', 'us');
SELECT is(matchmake.tick(), 0, 'a region alone means that region only');
SELECT matchmake.alter_queue('q', '{"regions": {"eu": {"us": 80}, "us": {"eu": 90}}}'), matchmake.tick();
SELECT is(latest_region(), 'us', 'unless the queue has its row; the best region is chosen');

SELECT fresh('{"timeout": 60}'), enter('a'), at(59.9), matchmake.tick();
SELECT is(waiting(), 'a');
SELECT at(60), matchmake.tick();
SELECT is(matchmake.cancel(max(ticket_id)), 'expired', 'a forgotten ticket expires') FROM matchmake.tickets;

SELECT fresh('{}'), enter('a b'), at(-3600);
SELECT is(matchmake.tick(), 1, 'a clock that steps back stops nothing');
SELECT is_empty('SELECT FROM matchmake.tickets WHERE ended_at < enqueued_at', 'and makes no wait negative');

SELECT fresh('{"team_size": 3}'), enter('abc d e'), matchmake.alter_queue('q', '{"team_size": 1}'), matchmake.tick();
SELECT is(waiting(), 'abc', 'a party that no longer fits holds nobody up');

-- Any shape, with parties of every size that fits.
CREATE FUNCTION fills(teams int, team_size int) RETURNS boolean LANGUAGE sql AS $$
    SELECT fresh(jsonb_build_object('teams', teams, 'team_size', team_size));
    SELECT count(matchmake.enqueue('q', ARRAY(SELECT i || '.' || j FROM generate_series(1, 1 + i % team_size) j),
                                   skill => array_fill(i % 17, ARRAY[1 + i % team_size])))
    FROM generate_series(1, 300) i;
    SELECT matchmake.tick();
    SELECT count(*) >= teams AND bool_and(size = team_size) AND max(team) = teams
    FROM (SELECT team, count(*) AS size FROM matchmake.match_players JOIN matchmake.tickets USING (ticket_id, match_id)
          WHERE ticket_id > (SELECT max(ticket_id) - 300 FROM matchmake.tickets) GROUP BY match_id, team) t
$$;
SELECT ok(fills(teams, size), format('%s teams of %s', teams, size))
FROM (VALUES (2, 1), (2, 5), (4, 3), (100, 1), (25, 4), (2, 32)) shape (teams, size);
SELECT is_empty('SELECT FROM matchmake.match_players GROUP BY ticket_id HAVING count(DISTINCT (match_id, team)) > 1',
                'every party is whole, on one team');
SELECT is_empty('SELECT FROM matchmake.match_teams GROUP BY match_id HAVING abs(sum(win_probability) - 1) > 1e-9',
                'every match has a forecast');

-- A queue whose stored settings are damaged fails alone.
SELECT fresh('{}'), enter('a b'), matchmake.create_queue('sound', '{"policy": "rules"}');
SELECT matchmake.enqueue('sound', '{c}'), matchmake.enqueue('sound', '{d}');
UPDATE matchmake_internal.queue SET settings = '{"teams": "many"}' WHERE name = 'q';
SET LOCAL client_min_messages = error;
SELECT is(matchmake.tick(), 1, 'a failure in one queue does not stop the others');
SELECT throws_ok($$SELECT matchmake.tick('q')$$, '22023');
SELECT is_empty($$SELECT FROM matchmake.alerts WHERE kind = 'passes_failing'$$, 'one failure is no alert');
SELECT matchmake.tick(), matchmake.tick();
SELECT matches(array_to_string(problems, ' '), 'last 3 passes have failed: .*teams.*22023', 'three are, with the error')
FROM matchmake.health WHERE queue = 'q';
UPDATE matchmake_internal.queue SET settings = '{"policy": "rules"}' WHERE name = 'q';
SELECT is(matchmake.tick(), 1, 'once it is mended it matches');
SELECT is_empty($$SELECT FROM matchmake.alerts WHERE kind = 'passes_failing'$$, 'and the alert ends');

SELECT count(matchmake.create_queue('many' || n, '{"policy": "rules"}')) FROM generate_series(1, 100) n;
SELECT count(matchmake.enqueue('many' || n, ARRAY[side || n])) FROM generate_series(1, 100) n, unnest('{x,y}'::text[]) side;
UPDATE matchmake_internal.queue SET settings = '{"teams": "many"}' WHERE name = 'many51';
SELECT is(matchmake.tick(), 99, 'among many queues too, one fails alone');
SELECT is(count(*), 2::bigint, 'and only its tickets wait on') FROM matchmake.tickets WHERE state = 'waiting' AND queue ~ '^many';

SELECT * FROM finish();
ROLLBACK;
