-- Legal matches that lie beyond the oldest ticket's nearest neighbours, in pools too large to search completely.
BEGIN;
SELECT no_plan();
\i test/lib/playing.sql

SELECT matchmake.create_ladder('elo', '{"model": "elo"}');
CREATE SEQUENCE players;

CREATE FUNCTION enter(skill float8, size int DEFAULT 1, attributes jsonb DEFAULT NULL) RETURNS bigint
RETURN matchmake.enqueue('q', ARRAY(SELECT nextval('players')::text FROM generate_series(1, size)),
                         skill => array_fill(skill, ARRAY[size]), attributes => attributes);

-- The n-th skill of a crowd that is spread evenly, in no order, from 1200 to 1800.
CREATE FUNCTION crowd(n int) RETURNS float8 RETURN 1200 + n * 7919 % 6007 / 10.0;

CREATE FUNCTION fresh(settings jsonb) RETURNS void LANGUAGE sql AS $$
    SELECT matchmake.drop_queue(queue) FROM matchmake.queues;
    SELECT new_queue('q', '{"ladder": "elo"}' || settings);
$$;

CREATE FUNCTION oldest_is_served() RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    oldest bigint := (SELECT min(ticket_id) FROM matchmake.tickets WHERE state = 'waiting');
BEGIN
    PERFORM matchmake.tick('q');
    RETURN (SELECT state = 'matched' FROM matchmake.tickets WHERE ticket_id = oldest);
END $$;

SELECT fresh('{"distance": [{"attribute": "level", "max": 1}]}'), enter(500, 1, '{"level": 0}'), enter(2500, 1, '{"level": 1}');
SELECT count(enter(crowd(n), 1, jsonb_build_object('level', 10 * n))) FROM generate_series(1, 2000) n;
SELECT ok(oldest_is_served(), 'the only partner is at the far end of the pool');

SELECT fresh('{"team_size": 5, "team_gap": 10}'), enter(3500);
SELECT count(enter(crowd(n))) FROM generate_series(1, 500) n;
SELECT ok(oldest_is_served(), 'a very strong player needs the weakest teammates');

SELECT fresh('{"team_size": 5, "team_gap": 20, "roles": [{"name": "tank"}, {"name": "damage", "count": 4}]}'),
       enter(1500, 1, '{"roles": "damage"}'), enter(2200, 1, '{"roles": "tank"}'), enter(900, 1, '{"roles": "tank"}');
SELECT count(enter(crowd(n), 1, '{"roles": "damage"}')) FROM generate_series(1, 300) n;
SELECT ok(oldest_is_served(), 'the only two tanks are far apart');

SELECT fresh('{"team_size": 5}'), enter(1500, 2), enter(2500), enter(500, 3);
SELECT count(enter(crowd(n), 2)) FROM generate_series(1, 200) n;
SELECT ok(oldest_is_served(), 'among duos, teams of five need the one solo and the one trio');

SELECT fresh('{"teams": 25, "team_size": 4}'), enter(1500, 3);
SELECT count(enter(1500 + n, 3)) FROM generate_series(1, 40) n;
SELECT count(enter(1000 + n)) FROM generate_series(1, 10) n;
SELECT count(enter(2000 + n, 2)) FROM generate_series(1, 30) n;
SELECT ok(oldest_is_served(), 'a lobby takes no more trios than there are solos to complete them');

SELECT is_empty($$SELECT FROM matchmake.match_players GROUP BY ticket_id HAVING count(DISTINCT team) > 1$$,
                'parties are whole');

SELECT * FROM finish();
ROLLBACK;
