-- The life of tickets and matches, and their events, among 500 running matches of 5v5 and as many
-- that have finished. A floor reads and writes the same rows by their keys.
\ir ../lib/tickets.sql

\set total 'sized(500, 100)'
SELECT matchmake.create_consumer('backend');
CALL fill_queue('checked', '{"team_size": 5, "accept_within": 60}', 1000);
SELECT matchmake.tick();
CALL fill_queue('royale', '{"teams": 100}', 1000);
SELECT matchmake.tick();
CALL fill_queue('q', '{"team_size": 5, "claims": true}', 20 * :total);
SELECT matchmake.tick();
SELECT count(*) FROM (SELECT jsonb_agg(jsonb_build_object('match_id', match_id, 'ranks', '{1,2}'::int[])) AS results
                      FROM generate_series(111 + :total, 110 + 2 * :total) match_id GROUP BY match_id / 5000) batches,
                     matchmake.report_results(results);
CALL fill_queue('waiting', '{"skill_gap": 0}', sized(1000, 100));
SELECT count(matchmake.block_player(player_id(n / 10), player_id(-n))) FROM generate_series(10, sized(5000, 1100)) n;

-- Matches 1 to 100 are proposed, 101 to 110 have 100 players, and from 111 on they are ready.
SELECT min(ticket_id) - 1 AS waiting FROM matchmake.tickets WHERE queue = 'waiting' \gset

CREATE FUNCTION change_match(match_id text, assignment text) RETURNS text
RETURN format('UPDATE matchmake_internal.live_match SET %s WHERE match_id = %s', assignment, match_id);

CREATE FUNCTION move_matches(condition text) RETURNS text
RETURN format($$WITH moved AS (DELETE FROM matchmake_internal.live_match WHERE %s RETURNING *)
                INSERT INTO matchmake_internal.ended_match SELECT *, now() FROM moved$$, condition);

-- Besides moving the match, a result writes a row of its own and a rating for each player.
CREATE FUNCTION bare_results(condition text) RETURNS text
RETURN format($$INSERT INTO bare_rating SELECT player, 1500 FROM matchmake_internal.live_match, unnest(players) player
                WHERE %1$s ON CONFLICT (player) DO UPDATE SET mu = excluded.mu;
                INSERT INTO bare_result SELECT match_id, players, skill FROM matchmake_internal.live_match WHERE %1$s;
                %2$s$$, condition, move_matches(condition));
CREATE TABLE bare_rating AS SELECT player, mu FROM matchmake_internal.rating;
ALTER TABLE bare_rating ADD PRIMARY KEY (player);
CREATE TABLE bare_result (match_id bigint PRIMARY KEY, players text[], skill float8[]);

CREATE FUNCTION first_player(id bigint) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN players[1] FROM matchmake_internal.live_match WHERE match_id = id;
END
$$;

SELECT add_case(name, 'PERFORM * FROM matchmake.' || call, floor, calls, coalesce(prepare, 'NULL'))
FROM (VALUES
    ('cancel', format('cancel(%s + i)', :waiting), move_tickets(format('ticket_id = %s + i', :waiting)), 100, NULL),
    ('heartbeat', $$heartbeat('backend' || i % 20)$$,
     $$INSERT INTO matchmake_internal.heartbeat VALUES (now(), 'backend' || i % 20)
       ON CONFLICT (backend) DO UPDATE SET alive_until = excluded.alive_until$$, 100, NULL),
    ('player_status', 'player_status(player_id(2000 + i))',
     $$PERFORM t.*, m.* FROM matchmake_internal.player_ticket p JOIN matchmake_internal.ended_ticket t USING (ticket_id)
       LEFT JOIN matchmake_internal.live_match m USING (match_id) WHERE player = player_id(2000 + i)$$, 100, NULL),
    ('block_player', 'block_player(player_id(i), player_id(i + 1))',
     'INSERT INTO matchmake_internal.block VALUES (now(), player_id(i), player_id(i + 1))', 100, NULL),
    ('unblock_player', 'unblock_player(player_id(i), player_id(-10 * i))',
     'DELETE FROM matchmake_internal.block WHERE (player, blocked) = (player_id(i), player_id(-10 * i))', 100, NULL),
    ('respond, to accept', 'respond(i, first_player(i), true)',
     change_match('i', 'accepted[1] = first_player(i) IS NOT NULL'), 100, NULL),
    ('respond, to decline', 'respond(i, first_player(i), false)',
     'UPDATE matchmake_internal.live_ticket SET match_id = NULL WHERE ticket_id = ANY (
          (SELECT ticket_ids FROM matchmake_internal.live_match WHERE match_id = i)::bigint[]); '
     || move_matches('match_id = i'), 100, NULL),
    ('claim_matches', $$claim_matches('q', 'server')$$,
     change_match('110 + i', $$server = 'server', claimable_at = now()$$), 100, NULL),
    ('renew_lease', $$renew_lease(110 + i, 'server', 60)$$, change_match('110 + i', 'claimable_at = now()'), 100,
     $$PERFORM matchmake.claim_matches('q', 'server', max => 100)$$),
    ('connect_match', $$connect_match(110 + i, '{"port": 7777}')$$,
     change_match('110 + i', $$connection = '{"port": 7777}', claimable_at = NULL$$), 100, NULL),
    ('leave_match', 'leave_match(110 + i, first_player(110 + i))',
     change_match('110 + i', 'left_in = ARRAY[length(first_player(110 + i))]'), 100, NULL),
    ('leave_match, of 100 players', 'leave_match(100 + i, first_player(100 + i))',
     change_match('100 + i', 'left_in = ARRAY[length(first_player(100 + i))]'), 10, NULL),
    ('backfill_match', 'backfill_match(110 + i)', change_match('110 + i', 'backfill_until = now()'), 100, NULL),
    ('abort_match', 'abort_match(110 + i)',
     $$WITH back AS (DELETE FROM matchmake_internal.ended_ticket WHERE ticket_id = ANY (
           (SELECT ticket_ids FROM matchmake_internal.live_match WHERE match_id = 110 + i)::bigint[]) RETURNING *),
       claimed AS (UPDATE matchmake_internal.player_ticket SET ticket_id = ticket_id
                   WHERE player = ANY (ARRAY(SELECT players[1] FROM back)))
       INSERT INTO matchmake_internal.live_ticket (ticket_id, enqueued_at, queue_id, games, players, skill)
       SELECT ticket_id, enqueued_at, queue_id, games, players, skill FROM back; $$
     || move_matches('match_id = 110 + i'), 50, NULL),
    ('report_result', $$report_result(110 + i, '{1,2}')$$, bare_results('match_id = 110 + i'), 50, NULL),
    ('report_result, of 100 players', 'report_result(100 + i, ARRAY(SELECT generate_series(1, 100)))',
     bare_results('match_id = 100 + i'), 10, NULL),
    ('report_results, 200',
     format($$report_results((SELECT jsonb_agg(jsonb_build_object('match_id', 110 + n, 'ranks', '{1,2}'::int[]))
                              FROM generate_series(1, %s) n))$$, sized(200)),
     bare_results(format('match_id BETWEEN 111 AND %s', 110 + sized(200))), 1, NULL),
    ('create_consumer', $$create_consumer('reader' || i)$$,
     $$INSERT INTO matchmake_internal.consumer
       SELECT max(batch_id), 1, false, 'reader' || i FROM matchmake_internal.event_batch$$, 20, NULL),
    ('drop_consumer', $$drop_consumer('reader' || i)$$,
     $$DELETE FROM matchmake_internal.consumer WHERE name = 'reader' || i$$, 20,
     $$PERFORM matchmake.create_consumer('reader' || n) FROM generate_series(1, 20) n$$),
    ('read_events, 1,000', format($$read_events('backend', %s)$$, sized(1000)),
     format($$PERFORM (SELECT players FROM matchmake_internal.ended_ticket WHERE ticket_id = 2000 + n)
              FROM generate_series(1, %s) n$$, sized(1000)), 3, NULL),
    ('ack_events', $$ack_events('backend', 512 + i)$$,
     $$UPDATE matchmake_internal.consumer SET acked = 512 + i WHERE name = 'backend'$$, 100, NULL),
    ('trim_events, 25,000', 'trim_events()', 'DELETE FROM matchmake_internal.event_batch', 1,
     $$PERFORM matchmake.ack_events('backend', max(batch_id) * 256) FROM matchmake_internal.event_batch$$)
) c (name, call, floor, calls, prepare);

SELECT add_case('tick, 100 ready checks run out', $$PERFORM matchmake.tick('checked')$$,
    move_tickets('queue_id = 1') || '; ' || move_matches('match_id <= 100'),
    prepare => $$SET LOCAL matchmake.clock = '2030-01-01 00:02Z'$$);

-- A view's floor reads a table of the same rows, with an index on the column that is asked for.
SELECT format('CREATE TABLE stored_%s AS TABLE matchmake.%1$s', view),
       format('CREATE INDEX ON stored_%s (%s)', view, key),
       format('SELECT add_case(%L, %L, %L, 100, reason => %L)', view || ', by ' || key,
              format('PERFORM * FROM matchmake.%s WHERE %s = %s', view, key, value),
              format('PERFORM * FROM stored_%s WHERE %s = %s', view, key, value), reason),
       format('SELECT add_case(%L, %L, %L, reason => %L)', view || ', all', 'PERFORM * FROM matchmake.' || view,
              'PERFORM * FROM stored_' || view, reason)
FROM (VALUES ('tickets', 'ticket_id', '2000 + i'), ('matches', 'match_id', format('%s + 60 + i', :total)),
             ('match_teams', 'match_id', format('%s + 60 + i', :total)),
             ('match_players', 'match_id', format('%s + 60 + i', :total)), ('blocks', 'player', 'player_id(i)')
) v (view, key, value),
     (VALUES ('It joins the live table, the history and the names, and unpacks a match''s arrays.')) r (reason) \gexec

SELECT add_case('consumers, 25,000 events behind', 'PERFORM * FROM matchmake.consumers',
    'PERFORM sum(cardinality(kinds)), min(created_at) FROM matchmake_internal.event_batch', 10);
