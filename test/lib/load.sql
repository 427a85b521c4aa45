-- A small game for Matchmake::Load to play, and the checks of what its clients were told.

-- A clock that steps a day ahead must not count as a consumer that fell behind.
SELECT matchmake.create_consumer('backend', retention => 7 * 86400);
SELECT matchmake.create_ladder('ladder', '{"tiers": [{"name": "all"}]}');
SELECT matchmake.create_queue('duel', '{"ladder": "ladder", "timeout": 2}');
SELECT matchmake.create_queue('squads', '{"ladder": "ladder", "team_size": 2, "policy": "rules",
                                          "accept_within": 5, "claims": true}');

-- One row for each answer that reached a client. "line" orders those of one client.
CREATE TABLE told (call text, subject text, answer text, line serial);

-- One call for a random player, as befits what they seemed to be doing a moment ago. Clients pick
-- the same players and keys, so that many calls are retries or races.
CREATE FUNCTION act(OUT call text, OUT subject text, OUT answer text) RETURNS SETOF record
LANGUAGE plpgsql AS $$
DECLARE
    number int := floor(random() * 24);
    me text := 'p' || number;
    dice float8 := random();
    s record;
BEGIN
    SELECT * INTO s FROM matchmake.player_status(me);
    IF s.state IS NULL OR dice < 0.05 THEN
        subject := me || '/' || (SELECT last_value / 20 FROM matchmake_internal.ticket_id_seq);
        RETURN QUERY SELECT 'enqueue', subject, matchmake.enqueue(
            CASE WHEN number < 16 THEN 'duel' ELSE 'squads' END, ARRAY[me], key => subject)::text;
    ELSIF dice < 0.1 THEN
        RETURN QUERY SELECT 'cancel', s.ticket_id::text, matchmake.cancel(s.ticket_id);
    ELSIF s.state = 'waiting' THEN
        PERFORM CASE WHEN dice < 0.2 AND current_setting('load.ticks')::boolean THEN matchmake.tick(s.queue)
                     WHEN dice > 0.98 THEN matchmake.tune(s.queue) END;
    ELSIF s.state = 'proposed' THEN
        RETURN QUERY SELECT 'respond', s.match_id::text, matchmake.respond(s.match_id, me, dice > 0.13);
    ELSIF dice < 0.2 THEN
        RETURN QUERY SELECT 'abort', s.match_id::text, matchmake.abort_match(s.match_id)::text;
    ELSIF dice < 0.3 THEN
        RETURN QUERY SELECT 'claim', match_id::text, me FROM matchmake.claim_matches('squads', me, lease => 1e6);
    ELSE
        IF dice < 0.4 THEN
            SELECT coalesce(max(match_id), s.match_id) INTO s.match_id FROM matchmake_internal.result;
        END IF;
        RETURN QUERY SELECT 'result', match_id || '/' || player, mu_after::text
                     FROM matchmake.report_result(s.match_id, ARRAY[1, s.match_id % 3]::int[]);
    END IF;
END $$;

-- Rows for "told", and the id to acknowledge.
CREATE FUNCTION read_feed(OUT lines text, OUT last bigint) LANGUAGE sql AS $$
    SELECT string_agg(format('event|%s|%s %s %s', event_id, kind, coalesce(ticket_id, 0), coalesce(match_id, 0)),
                      E'\n' ORDER BY event_id), max(event_id)
    FROM matchmake.read_events('backend', 100000)
$$;

CREATE VIEW event AS
SELECT DISTINCT subject::bigint AS event_id, split_part(answer, ' ', 1) AS kind,
       split_part(answer, ' ', 2)::bigint AS ticket_id, split_part(answer, ' ', 3)::bigint AS match_id
FROM told WHERE call = 'event';

CREATE VIEW seat AS
SELECT match_id, ticket_id, player, mu_after, state, queue
FROM matchmake.match_players JOIN matchmake.matches USING (match_id);

-- Rows are written past the executor, so amcheck has the last word on them.
CREATE EXTENSION IF NOT EXISTS amcheck;
CREATE VIEW damage AS
WITH ours AS MATERIALIZED (SELECT oid, relkind FROM pg_class WHERE relnamespace = 'matchmake_internal'::regnamespace)
SELECT oid::regclass, msg FROM (SELECT oid FROM ours WHERE relkind = 'r' OFFSET 0) t, verify_heapam(oid, check_toast => true)
UNION ALL
SELECT oid, msg FROM (SELECT oid, bt_index_check(oid, heapallindexed => true)::text AS msg
                      FROM ours WHERE relkind = 'i' OFFSET 0) i WHERE msg <> '';

-- Empty if all is well. It needs the feed to have been read to its end.
CREATE VIEW fault (fault, subject) AS
WITH ticket AS MATERIALIZED (TABLE matchmake.tickets), match AS MATERIALIZED (TABLE matchmake.matches),
     seat AS MATERIALIZED (TABLE seat), event AS MATERIALIZED (TABLE event)
SELECT 'an acknowledged ticket is lost', *
FROM (SELECT subject || ' ' || answer FROM told WHERE call = 'enqueue'
      EXCEPT SELECT key || ' ' || ticket_id FROM ticket) lost
UNION ALL
SELECT 'a key has two tickets, or a ticket two rows', key FROM ticket GROUP BY key HAVING count(*) > 1
UNION ALL
SELECT 'a player has two live tickets', players[1] FROM ticket
WHERE ended_at IS NULL GROUP BY players HAVING count(*) > 1
UNION ALL
SELECT 'a ticket ends before it begins', ticket_id::text FROM ticket WHERE ended_at < enqueued_at
UNION ALL
SELECT 'a ticket and its match disagree', ticket_id::text
FROM (SELECT ticket_id, match_id FROM ticket WHERE state IN ('proposed', 'matched')) t
FULL JOIN seat s USING (ticket_id, match_id)
WHERE s.ticket_id IS NULL OR t.ticket_id IS NULL AND s.state <> 'aborted'
UNION ALL
SELECT 'a match lacks a player', match_id::text FROM seat GROUP BY match_id, queue
HAVING count(DISTINCT player) <> CASE queue WHEN 'duel' THEN 2 ELSE 4 END
UNION ALL
SELECT 'an acknowledged ending is lost', *
FROM (SELECT 'ticket ' || subject || ' ' || answer FROM told WHERE call = 'cancel' AND answer <> 'matched'
      UNION SELECT 'match ' || subject || ' aborted' FROM told
            WHERE call = 'abort' OR (call, answer) = ('respond', 'aborted')
      EXCEPT SELECT 'ticket ' || ticket_id || ' ' || state FROM ticket
      EXCEPT SELECT 'match ' || match_id || ' ' || state FROM match) lost
UNION ALL
SELECT 'a match was aborted or claimed twice', subject FROM told
WHERE call = 'claim' OR (call, answer) = ('abort', 'true') GROUP BY call, subject HAVING count(*) > 1
UNION ALL
SELECT 'an acknowledged result is lost or changed', *
FROM (SELECT subject || ' ' || answer FROM told WHERE call = 'result'
      EXCEPT SELECT match_id || '/' || player || ' ' || mu_after FROM seat) lost
UNION ALL
SELECT 'a result is not counted once', player
FROM (SELECT player, count(*) FROM seat WHERE state = 'finished' GROUP BY player) played
FULL JOIN matchmake.ratings USING (player) WHERE count IS DISTINCT FROM games
UNION ALL
SELECT 'the leaderboard and the ratings disagree', player
FROM matchmake.leaderboard('ladder', 100) l FULL JOIN (SELECT * FROM matchmake.ratings WHERE rating IS NOT NULL) r USING (player)
WHERE l.rating IS DISTINCT FROM r.rating
UNION ALL
SELECT 'an event id has two meanings', event_id::text FROM event GROUP BY event_id HAVING count(*) > 1
UNION ALL
SELECT 'an acknowledged event came again', subject
FROM (SELECT *, max(subject::bigint) FILTER (WHERE call = 'ack') OVER (ORDER BY line) AS acked
      FROM told WHERE call IN ('event', 'ack')) feed
WHERE call = 'event' AND subject::bigint <= acked
UNION ALL
SELECT 'the events of a ticket are not its life', concat_ws(' ', ticket_id, state, life)
FROM (SELECT ticket_id, string_agg(kind, ' ' ORDER BY event_id) AS life FROM event WHERE ticket_id > 0 GROUP BY 1) e
FULL JOIN ticket USING (ticket_id)
WHERE (life ~ '^(waiting (proposed |matched |proposed matched ))*waiting( proposed)?( matched| cancelled| expired)?$'
       AND life LIKE '%' || state) IS NOT TRUE
UNION ALL
SELECT 'the events of a match are not its life', concat_ws(' ', match_id, state, life)
FROM (SELECT match_id, string_agg(substr(kind, 7), ' ' ORDER BY event_id) AS life FROM event WHERE ticket_id = 0 GROUP BY 1) e
FULL JOIN match USING (match_id)
WHERE (life ~ '^(proposed( aborted)?|(proposed )?ready( finished| aborted)?)$' AND life LIKE '%' || state) IS NOT TRUE;
