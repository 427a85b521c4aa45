-- Seeded random rules, parties and calls, judged by queries that see only what the caller sent and
-- what the views show. test/unit/legality.c does the same to the search alone, with every rule.
BEGIN;
SELECT no_plan();

CREATE FUNCTION draw(low int, high int) RETURNS int LANGUAGE sql AS 'SELECT low + floor(random() * (high - low + 1))::int';
CREATE FUNCTION maybe(chance float8, value jsonb) RETURNS jsonb LANGUAGE sql AS
    $$ SELECT CASE WHEN random() < chance THEN value ELSE '{}' END $$;
CREATE FUNCTION some_of(choices text[]) RETURNS jsonb LANGUAGE sql AS
    $$ SELECT coalesce(jsonb_agg(c), to_jsonb(choices[1:1])) FROM unnest(choices) c WHERE random() < 0.6 $$;

-- Every rule that widens here is a step at 20 seconds.
CREATE FUNCTION step(before int, after int) RETURNS jsonb LANGUAGE sql AS
    $$ SELECT jsonb_build_array(ARRAY[20, before], ARRAY[20, after]) $$;
CREATE FUNCTION value_at(rule jsonb, wait float8) RETURNS float8 LANGUAGE sql AS
    $$ SELECT (rule -> (wait >= 20)::int ->> 1)::float8 $$;

CREATE TABLE sent (ticket_id bigint, player text, attributes jsonb, latency jsonb, own_gap float8);
CREATE TABLE doubled (player text);
CREATE TABLE blocked (player text, other text, since timestamptz);

CREATE FUNCTION enqueue_at_random(queue text, most int) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    players text[] := ARRAY(SELECT DISTINCT queue || '.' || draw(1, 60)
                            FROM generate_series(1, CASE WHEN random() < 0.7 THEN 1 ELSE draw(1, most) END));
    shared jsonb := jsonb_build_object('build', draw(1, 9) / 9, 'map', some_of('{a,b,c}'), 'level', draw(0, 9),
                                       'platform', draw(1, 2), 'cross_play', random() < 0.8);
    own jsonb := (SELECT jsonb_object_agg(p, jsonb_build_object('roles', some_of('{tank,healer}'), 'cost', draw(0, 2))
                                             || maybe(0.3, jsonb_build_object('map', some_of('{b,c,a}'))))
                  FROM unnest(players) p);
    latency jsonb := jsonb_build_object('eu', draw(10, 90)) || maybe(0.7, jsonb_build_object('us', draw(10, 90)));
    limits jsonb := maybe(0.2, jsonb_build_object('skill_gap', draw(3, 9)));
    id bigint;
BEGIN
    id := matchmake.enqueue(queue, players, latency => latency, attributes => shared, player_attributes => own,
                            settings => limits, skill => ARRAY(SELECT draw(20, 32)::float8 FROM unnest(players)));
    INSERT INTO sent SELECT id, p, shared || (own -> p), latency, (limits ->> 'skill_gap')::float8 FROM unnest(players) p;
EXCEPTION WHEN SQLSTATE 'MM001' THEN
    NULL;
WHEN invalid_parameter_value THEN
    ASSERT SQLERRM LIKE 'no match could hold this party%', SQLERRM;
END $$;

CREATE FUNCTION play(queue text, policy text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    size int := draw(2, 3);
    at timestamptz := '2030-01-01Z';
    pair text[];
    answer record;
BEGIN
    PERFORM set_config('matchmake.clock', at::text, true);
    PERFORM matchmake.create_queue(queue, jsonb_build_object('teams', 2, 'team_size', size, 'policy', policy, 'timeout', 60)
        || maybe(0.6, jsonb_build_object('skill_gap', step(draw(3, 6), draw(6, 12))))
        || maybe(0.5, jsonb_build_object('team_gap', step(1, 3)))
        || maybe(0.5, jsonb_build_object('max_latency', step(60, 80)))
        || maybe(0.3, '{"accept_within": 10}')
        || maybe(0.4, '{"equal": ["build"]}')
        || maybe(0.4, '{"overlap": [{"attribute": "map"}]}')
        || maybe(0.3, '{"distance": [{"attribute": "level", "max": 6}]}')
        || maybe(0.3, '{"totals": [{"attribute": "cost", "min": 1, "max": 4}]}')
        || maybe(0.4, '{"roles": [{"name": "tank"}, {"name": "healer"}]}')
        || maybe(0.3, '{"cross_play": {"attribute": "platform"}}'));
    FOR turn IN 1..200 LOOP
        CASE draw(1, 15)
        WHEN 1, 2, 3 THEN
            at := at + draw(1, 6) * interval '1 s';
            PERFORM set_config('matchmake.clock', at::text, true), matchmake.tick(queue);
            INSERT INTO doubled SELECT player FROM matchmake.tickets t, unnest(players) player
            WHERE t.queue = play.queue AND state IN ('waiting', 'proposed') GROUP BY player HAVING count(*) > 1;
        WHEN 4 THEN
            PERFORM matchmake.cancel(ticket_id) FROM sent ORDER BY ticket_id DESC OFFSET draw(0, 9) LIMIT 1;
        WHEN 5 THEN
            pair := ARRAY[queue || '.' || draw(1, 30), queue || '.' || draw(31, 60)];
            PERFORM matchmake.block_player(pair[1], pair[2]);
            INSERT INTO blocked VALUES (pair[1], pair[2], at);
        WHEN 6, 7 THEN
            FOR answer IN SELECT match_id, player FROM matchmake.matches m JOIN matchmake.match_players USING (match_id)
                          WHERE m.queue = play.queue AND state = 'proposed' ORDER BY 1, 2 LOOP
                EXIT WHEN matchmake.respond(answer.match_id, answer.player, random() < 0.95) = 'aborted';
            END LOOP;
        WHEN 8 THEN
            PERFORM matchmake.abort_match(match_id) FROM matchmake.matches m
            WHERE m.queue = play.queue AND state = 'ready' AND created_at > at - interval '3 s';
        ELSE
            PERFORM enqueue_at_random(queue, size);
        END CASE;
    END LOOP;
END $$;

SELECT setseed(0.5);
SELECT count(play('q' || n, ('{rules,price,truematch}'::text[])[1 + n % 3])) FROM generate_series(1, 21) n;

CREATE TABLE seat AS
SELECT p.match_id, p.ticket_id, p.player, p.team, p.role, m.region, m.created_at, m.state, m.attributes AS chosen,
       q.settings AS rules, s.attributes, s.latency, s.own_gap, p.skill,
       avg(p.skill) OVER (PARTITION BY p.ticket_id, p.match_id) AS party_skill,
       extract(epoch FROM m.created_at - t.enqueued_at)::float8 AS wait,
       extract(epoch FROM m.created_at - min(t.enqueued_at) OVER (PARTITION BY p.match_id))::float8 AS longest_wait,
       max(cardinality(t.players)) OVER (PARTITION BY p.match_id) > 1 AS has_party
FROM matchmake.match_players p JOIN matchmake.matches m USING (match_id) JOIN sent s USING (ticket_id, player)
JOIN matchmake.tickets t USING (ticket_id) JOIN matchmake.queues q ON q.queue = m.queue;

CREATE VIEW side AS
SELECT match_id, team, rules, longest_wait, has_party, count(*) AS players, avg(skill) AS skill,
       sum((attributes ->> 'cost')::int) AS cost, array_agg(role) AS roles
FROM seat GROUP BY 1, 2, 3, 4, 5;

SELECT cmp_ok(count(DISTINCT match_id), '>', 150::bigint, 'many matches were made') FROM seat;
SELECT is_empty($$SELECT unnest('{skill_gap,team_gap,max_latency,equal,overlap,distance,totals,roles,cross_play}'::text[])
                  EXCEPT SELECT jsonb_object_keys(rules) FROM seat$$, 'under every rule');

SELECT is_empty($$
    SELECT a.match_id, broken FROM seat a JOIN seat b ON a.match_id = b.match_id AND a.ticket_id <> b.ticket_id,
    LATERAL (SELECT CASE
        WHEN abs(a.party_skill - b.party_skill) > least(value_at(a.rules -> 'skill_gap', a.longest_wait), a.own_gap) + 1e-9 THEN 'skill_gap'
        WHEN a.rules ? 'equal' AND a.attributes -> 'build' <> b.attributes -> 'build' THEN 'equal'
        WHEN a.rules ? 'distance' AND (a.attributes ->> 'level')::int - (b.attributes ->> 'level')::int > 6 THEN 'distance'
        WHEN a.rules ? 'cross_play' AND a.attributes -> 'platform' <> b.attributes -> 'platform'
             AND a.attributes -> 'cross_play' = 'false' THEN 'cross_play'
        WHEN EXISTS (SELECT FROM blocked WHERE (player, other) = (a.player, b.player) AND since < a.created_at) THEN 'block'
    END) rule (broken) WHERE broken IS NOT NULL$$, 'no pair breaks a rule');

SELECT is_empty($$
    SELECT match_id, player FROM seat
    WHERE NOT latency ? region OR (latency ->> region)::float8 > value_at(rules -> 'max_latency', wait)
       OR (rules ? 'overlap' AND (attributes -> 'map' @> (chosen -> 'map')) IS NOT TRUE)
       OR (rules ? 'roles' AND (attributes -> 'roles' ? role) IS NOT TRUE)$$,
    'each player accepts the region, the map and the role');

SELECT is_empty($$
    SELECT match_id FROM side a LEFT JOIN (SELECT match_id, 3 - team AS team, skill FROM side) b USING (match_id, team)
    WHERE b.skill IS NULL OR players <> (rules ->> 'team_size')::int
       OR a.skill - b.skill > value_at(rules -> 'team_gap', longest_wait) * CASE WHEN has_party THEN 1.2 ELSE 1 END + 1e-9
       OR (rules ? 'totals' AND cost NOT BETWEEN 1 AND 4)
       OR (rules ? 'roles' AND NOT roles @> '{tank,healer}')$$, 'no team breaks a rule');

SELECT is_empty($$
    SELECT t.ticket_id FROM matchmake.tickets t LEFT JOIN seat s ON s.ticket_id = t.ticket_id AND s.state <> 'aborted'
    GROUP BY t.ticket_id, t.match_id, t.players
    HAVING (count(s.player), count(DISTINCT s.match_id), count(DISTINCT s.team))
           <> CASE WHEN t.match_id IN (SELECT match_id FROM seat WHERE state <> 'aborted')
                   THEN (cardinality(t.players)::bigint, 1::bigint, 1::bigint) ELSE (0::bigint, 0::bigint, 0::bigint) END$$,
    'a matched party is whole on one team of one match, and no other is in any');

SELECT is_empty('TABLE doubled', 'no player ever had two live tickets');

SELECT finish();
ROLLBACK;
