-- Many small queues, and tickets one at a time.
\ir ../lib/tickets.sql

SELECT format($$SELECT matchmake.create_queue('q%s', '{"ladder": "elo", "team_size": 2, "skill_gap": 100}')$$, n)
FROM generate_series(1, sized(500)) n \gexec

-- Each has had a match, and so has a tuner to load.
SELECT format($$SELECT matchmake.enqueue(%L, ARRAY[player_id(nextval('players'))]) FROM generate_series(1, 4)$$, queue),
       format('SELECT matchmake.tick(%L)', queue)
FROM matchmake.queues \gexec
SET matchmake.clock = '2030-01-01 00:02Z';

CREATE FUNCTION add_to_each(tickets integer) RETURNS bigint
RETURN (SELECT count(matchmake.enqueue(name, ARRAY[player_id(nextval('players'))]))
        FROM matchmake_internal.queue, generate_series(1, tickets));

-- A pass is over one queue, so a floor has a statement for each.
CREATE FUNCTION for_each_queue(statement text) RETURNS text
RETURN format('FOR q IN 1..%s LOOP %s; END LOOP', sized(500), statement);

SELECT add_case('tick, 500 empty queues', 'PERFORM matchmake.tick()',
    $$PERFORM FROM matchmake_internal.queue q
      WHERE (SELECT true FROM matchmake_internal.live_ticket t WHERE t.queue_id = q.queue_id LIMIT 1)
         OR (SELECT true FROM matchmake_internal.live_match m
             WHERE m.queue_id = q.queue_id AND due_at <= '2030-01-01 00:02Z' LIMIT 1)$$, 5);

SELECT add_case('tick, 500 queues with 3 tickets that wait on', 'PERFORM matchmake.tick()',
    for_each_queue('PERFORM * FROM matchmake_internal.live_ticket WHERE queue_id = q;
                    PERFORM * FROM matchmake_internal.tuner_state WHERE queue_id = q ORDER BY serial DESC LIMIT 1'),
    prepare => 'PERFORM add_to_each(3); PERFORM matchmake.tick()',
    reason => 'Each pass also looks for cancels, deadlines, open places and blocks.');

SELECT add_case('tick, 500 queues with a match each', 'PERFORM matchmake.tick()',
    for_each_queue(move_tickets('queue_id = q') || $$;
        INSERT INTO matchmake_internal.live_match
        SELECT -q, now(), q, 1, 'ready', NULL, players, ticket_ids, team, skill, NULL, win_probability,
               NULL, NULL, due_at
        FROM matchmake_internal.live_match WHERE match_id = 1;
        INSERT INTO matchmake_internal.tuner_state (serial, stamp, queue_id, is_checkpoint, change)
        SELECT serial + 1, stamp, q, false, '' FROM matchmake_internal.tuner_state
        WHERE queue_id = q ORDER BY serial DESC LIMIT 1$$),
    prepare => 'PERFORM add_to_each(4)');

SELECT add_case('queues, 500', 'PERFORM * FROM matchmake.queues', 'PERFORM * FROM stored_queues',
                reason => 'It parses each queue''s settings, to fill in the defaults.');
CREATE TABLE stored_queues AS TABLE matchmake.queues;

SELECT add_case('create_queue', $$PERFORM matchmake.create_queue('new' || i, '{"ladder": "elo", "team_size": 5}')$$,
    $$INSERT INTO matchmake_internal.queue
      SELECT -i, ladder_id, 'new' || i, '{"ladder": "elo", "team_size": 5}' FROM matchmake_internal.ladder
      WHERE name = 'elo'$$, 100);

SELECT add_case('alter_queue', $$PERFORM matchmake.alter_queue('q1', jsonb_build_object('timeout', 100 + i))$$,
    $$UPDATE matchmake_internal.queue SET settings = settings || jsonb_build_object('timeout', 100 + i)
      WHERE queue_id = 1$$, 20);

-- The floor of an enqueue reads each player's rating, and writes the ticket and each player's row.
CREATE TABLE requests AS
SELECT nth, name, ARRAY(SELECT player_id(nextval('players') + 0 * nth) FROM generate_series(1, size)) AS players,
       CASE WHEN regions > 0 THEN latency(regions) END AS latency
FROM (VALUES ('a solo', 1, 0), ('a party of 50', 50, 0), ('a solo with 30 regions', 1, 30)) kinds (name, size, regions),
     generate_series(1, 100) nth;
CREATE INDEX ON requests (name, nth);
SELECT matchmake.create_queue('large', '{"ladder": "elo", "team_size": 50}');

CREATE FUNCTION bare_enqueue(source text) RETURNS text RETURN format($$
    WITH r AS (%s), claimed AS (
        INSERT INTO matchmake_internal.player_ticket SELECT -n, unnest(players) FROM r
        ON CONFLICT (player) DO UPDATE SET ticket_id = excluded.ticket_id)
    INSERT INTO matchmake_internal.live_ticket (ticket_id, enqueued_at, queue_id, games, players, skill, attributes)
    SELECT -n, now(), 1, 0, players,
           ARRAY(SELECT (SELECT mu FROM matchmake_internal.rating WHERE ladder_id = 1 AND player = name)
                 FROM unnest(players) name), latency
    FROM r$$, source);

SELECT add_case('enqueue, ' || name,
    format($$PERFORM matchmake.enqueue('large', players, latency => latency) FROM requests r
             WHERE name = %L AND r.nth = i$$, name),
    bare_enqueue(format('SELECT nth AS n, players, latency FROM requests r WHERE name = %L AND nth = i', name)), 100)
FROM requests WHERE nth = 1;

CREATE TABLE batch AS SELECT jsonb_agg(party() - 'skill') AS tickets FROM generate_series(1, sized(1000));
SELECT add_case('enqueue_many, 1,000 solos', $$PERFORM e.* FROM batch, matchmake.enqueue_many('large', tickets) e$$,
    bare_enqueue($$SELECT n, ARRAY[ticket #>> '{players,0}'] AS players, NULL::jsonb AS latency
                   FROM batch, jsonb_array_elements(tickets) WITH ORDINALITY t (ticket, n)$$));
