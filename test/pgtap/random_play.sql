-- Seeded random calls on queues with random rules. Every few calls, a checker that knows only
-- the views looks for a player in two places, a broken rule, and any difference from what the events said.
BEGIN;
SELECT no_plan();
\i test/lib/playing.sql

CREATE FUNCTION roll(sides integer) RETURNS integer VOLATILE RETURN 1 + floor(random() * sides);
CREATE FUNCTION anyone() RETURNS text VOLATILE RETURN 'p' || roll(30);

-- What a backend would know from the events alone.
CREATE TABLE told_ticket (ticket_id bigint PRIMARY KEY, state text, match_id bigint, enqueued_at timestamptz);
CREATE TABLE told_match (match_id bigint PRIMARY KEY, state text, players text[]);
CREATE TABLE kinds (kind text PRIMARY KEY);
CREATE TABLE faults (seed integer, step integer, fault text);

CREATE FUNCTION follow_events() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    e record;
BEGIN
    FOR e IN SELECT * FROM matchmake.read_events('c') LOOP
        INSERT INTO kinds VALUES (e.kind) ON CONFLICT DO NOTHING;
        IF e.ticket_id IS NOT NULL THEN
            INSERT INTO told_ticket VALUES (e.ticket_id, e.kind, e.match_id, e.created_at)
            ON CONFLICT (ticket_id) DO UPDATE SET state = e.kind, match_id = e.match_id;
        ELSIF e.kind = 'match_left' THEN
            UPDATE told_match SET players = array_remove(players, e.players[1]) WHERE match_id = e.match_id;
        ELSIF e.kind = 'match_backfilled' THEN
            UPDATE told_match SET players = players || e.players WHERE match_id = e.match_id;
        ELSIF e.kind <> 'match_connected' THEN
            INSERT INTO told_match VALUES (e.match_id, substr(e.kind, 7), e.players)
            ON CONFLICT (match_id) DO UPDATE SET state = excluded.state;
        END IF;
        PERFORM matchmake.ack_events('c', e.event_id);
    END LOOP;
END
$$;

CREATE VIEW present AS
SELECT p.*, m.state, m.region, q.settings
FROM matchmake.matches m JOIN matchmake.match_players p USING (match_id) JOIN matchmake.queues q USING (queue)
WHERE m.state IN ('proposed', 'ready') AND p.left_at IS NULL;

CREATE VIEW checker (fault) AS
WITH present AS MATERIALIZED (TABLE present), tickets AS MATERIALIZED (TABLE matchmake.tickets)
SELECT 'two live tickets: ' || player FROM tickets, unnest(players) player
WHERE ended_at IS NULL GROUP BY player HAVING count(*) > 1
UNION ALL
SELECT 'two seats: ' || player FROM matchmake.match_players GROUP BY match_id, player HAVING count(*) > 1
UNION ALL
SELECT 'a seat without its ticket: ' || player FROM present p JOIN tickets t USING (ticket_id)
WHERE (t.match_id, t.state) IS DISTINCT FROM (p.match_id, replace(p.state, 'ready', 'matched'))
UNION ALL
SELECT 'a proposed ticket without its seat: ' || ticket_id FROM tickets
WHERE state = 'proposed' AND ticket_id NOT IN (SELECT ticket_id FROM present)
UNION ALL
SELECT 'a team too large: ' || match_id FROM present
GROUP BY match_id, team, settings HAVING count(*) > (settings ->> 'team_size')::int
UNION ALL
SELECT 'a party split: ' || ticket_id FROM present GROUP BY ticket_id HAVING count(DISTINCT team) > 1
UNION ALL
SELECT 'out of reach: ' || player FROM present p JOIN tickets t USING (ticket_id)
WHERE t.region IS NOT NULL AND p.region IS DISTINCT FROM t.region
UNION ALL
SELECT 'a rule broken: ' || a.match_id
FROM present a JOIN present b ON a.match_id = b.match_id AND a.ticket_id <> b.ticket_id
WHERE abs(a.skill - b.skill) > (a.settings ->> 'skill_gap')::float8
   OR (a.player, b.player) IN (SELECT player, blocked FROM matchmake.blocks)
UNION ALL
SELECT 'a ticket unlike its events: ' || ticket_id FROM tickets t FULL JOIN told_ticket e USING (ticket_id)
WHERE (t.state, t.match_id, t.enqueued_at) IS DISTINCT FROM (e.state, e.match_id, e.enqueued_at)
UNION ALL
SELECT 'a match unlike its events: ' || match_id
FROM (SELECT match_id, state, array_agg(player::text COLLATE "default") FILTER (WHERE left_at IS NULL) AS players
      FROM matchmake.matches JOIN matchmake.match_players USING (match_id) GROUP BY 1, 2) m
FULL JOIN told_match e USING (match_id)
WHERE m.state IS DISTINCT FROM e.state
   OR NOT (coalesce(m.players, '{}') @> e.players AND coalesce(m.players, '{}') <@ e.players);

CREATE FUNCTION random_call(queues text[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    player text := anyone();
    party text[] := ARRAY(SELECT DISTINCT p FROM unnest(ARRAY[player, anyone()]) p ORDER BY 1 LIMIT 1 + roll(5) / 5);
    queue text := queues[roll(2)];
    dice integer := roll(100);
    s record;
BEGIN
    SELECT * INTO s FROM matchmake.player_status(player);
    IF s.state IS NULL OR dice <= 8 THEN
        PERFORM matchmake.enqueue(queue, party, (ARRAY['eu', 'eu', 'us', NULL])[roll(4)],
                                  skill => array_fill(roll(10)::float8, ARRAY[cardinality(party)]));
    ELSIF dice <= 12 THEN
        PERFORM matchmake.cancel(s.ticket_id);
    ELSIF s.state = 'waiting' THEN
        PERFORM at(seconds(matchmake.now()) + roll(3)), matchmake.tick();
    ELSIF s.state = 'proposed' THEN
        PERFORM matchmake.respond(s.match_id, p.player, roll(25) > 1)
        FROM matchmake.match_players p WHERE match_id = s.match_id AND roll(5) > 1;
    ELSIF dice <= 55 THEN
        PERFORM matchmake.leave_match(s.match_id, player);
    ELSIF dice <= 65 THEN
        PERFORM matchmake.backfill_match(s.match_id, 30 * (roll(3) - 1));
    ELSIF dice <= 72 THEN
        PERFORM matchmake.connect_match(match_id, '{}', player) FROM matchmake.claim_matches(queue, player);
    ELSIF dice <= 86 THEN
        PERFORM matchmake.abort_match(s.match_id, roll(4) > 1);
    ELSE
        PERFORM matchmake.report_result(s.match_id, ARRAY(
            SELECT roll(2) FROM matchmake.match_teams WHERE match_id = s.match_id));
    END IF;

    -- A call that is rolled back must leave no event either.
    IF roll(20) = 1 THEN
        RAISE division_by_zero;
    END IF;
EXCEPTION WHEN SQLSTATE 'MM001' OR division_by_zero THEN
END
$$;

CREATE FUNCTION play(seed integer, steps integer) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    queues text[] := ARRAY['a' || seed, 'b' || seed];
BEGIN
    PERFORM setseed(seed / 1000.0);
    PERFORM new_queue(queue, jsonb_strip_nulls(jsonb_build_object(
        'teams', roll(3), 'team_size', 1 + roll(2), 'min_team_size', (ARRAY[1, 2, NULL])[roll(3)],
        'policy', (ARRAY['rules', 'rules', 'price'])[roll(3)], 'skill_gap', 3 + roll(6), 'timeout', 30 + roll(60),
        'accept_within', (ARRAY[10, 30, NULL])[roll(3)], 'backfill', 60 * (roll(3) - 1), 'claims', true,
        'result_within', 60 * roll(3))))
    FROM unnest(queues) queue;
    FOR step IN 1 .. steps LOOP
        PERFORM random_call(queues), follow_events();
        IF step = steps THEN
            PERFORM matchmake.drop_queue(queues[1]), matchmake.drop_queue(queues[2]), follow_events();
        END IF;
        INSERT INTO faults SELECT seed, step, fault FROM checker WHERE step % 10 = 0;
    END LOOP;
END
$$;

SELECT setseed(0), matchmake.create_consumer('c');
SELECT matchmake.block_player('p' || n, 'p' || (n + roll(9)) % 30 + 1) FROM generate_series(1, 20) n;
SET LOCAL jit = off;
SELECT play(seed, 300) FROM generate_series(1, 5) seed;
SELECT is_empty('SELECT * FROM faults ORDER BY seed, step LIMIT 5', 'the checker finds nothing');
SELECT is(count(*), 12::bigint, 'every kind of event came up') FROM kinds;

UPDATE told_ticket SET state = 'waiting' WHERE ticket_id = 1;
SELECT isnt_empty('TABLE checker', 'the checker would notice a lost event');

SELECT * FROM finish();
ROLLBACK;
