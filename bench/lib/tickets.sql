-- What the subjects of bench/calls that use queues share.

SELECT matchmake.create_ladder('elo', '{"model": "elo"}');
SET matchmake.clock = '2030-01-01Z';
CREATE SEQUENCE players;

CREATE FUNCTION normal_skill() RETURNS float8
RETURN 1500 + 300 * sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random());

-- A ticket for enqueue_many: a party of new players who are near each other in skill.
CREATE FUNCTION party(size integer DEFAULT 1) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    skill constant float8 := normal_skill();
BEGIN
    RETURN jsonb_build_object('players', array_agg(player_id(nextval('players'))),
                              'skill', array_agg(skill + 100 * random()))
    FROM generate_series(1, size);
END
$$;

-- Latencies to so many regions on a line, from a random place on it.
CREATE FUNCTION latency(regions integer) RETURNS jsonb
RETURN (SELECT jsonb_object_agg('region' || n, round(10 + 300 * abs(n::float8 / regions - place)))
        FROM generate_series(1, regions) n, (SELECT random()) here (place));

CREATE FUNCTION queue_id(queue text) RETURNS integer STABLE
RETURN (SELECT queue_id FROM matchmake_internal.queue WHERE name = $1);

-- Makes a queue, and puts in it so many tickets of an expression in n.
CREATE PROCEDURE fill_queue(queue text, settings jsonb, tickets integer, ticket text DEFAULT 'party()')
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM matchmake.create_queue(queue, '{"ladder": "elo", "policy": "rules"}' || settings);
    EXECUTE format('SELECT count(*) FROM (SELECT jsonb_agg(%s) AS batch FROM generate_series(1, $2) n GROUP BY n / 5000) b,
                                         matchmake.enqueue_many($1, batch)', ticket) USING queue, tickets;
END
$$;

-- The floor of ending some tickets: the statement that moves those that meet a condition.
CREATE FUNCTION move_tickets(condition text) RETURNS text
RETURN format($$WITH moved AS (DELETE FROM matchmake_internal.live_ticket WHERE %s RETURNING *)
                INSERT INTO matchmake_internal.ended_ticket SELECT *, 'matched', now(), 0 FROM moved$$, condition);
