-- The feed of events, as one connection sees it. test/specs/event_races.spec has the rest.
BEGIN;
SELECT no_plan();
\i test/lib/playing.sql

-- Reads and acknowledges, and gives each event as its kind and its players in order.
CREATE FUNCTION news(consumer text DEFAULT 'c') RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    summary text;
    last bigint;
BEGIN
    SELECT string_agg(kind || ':' || (SELECT string_agg(p, '' ORDER BY p) FROM unnest(players) p), ' '), max(event_id)
    INTO summary, last FROM matchmake.read_events(consumer);
    PERFORM matchmake.ack_events(consumer, last) WHERE last IS NOT NULL;
    RETURN summary;
END
$$;

SELECT new_queue('duel', '{"accept_within": 10, "timeout": 60, "backfill": 100}'), arrive('duel', 'a');
SELECT matchmake.create_consumer('c'), matchmake.create_consumer('slow', retention => 100);
SELECT is(news(), NULL, 'a consumer reads from now on');
SELECT throws_ok($$SELECT matchmake.create_consumer('c')$$, '42710');
SELECT throws_ok($$SELECT matchmake.create_consumer('x', 0)$$, '22023');
SELECT throws_ok($$SELECT matchmake.read_events('x')$$, '42704');
SELECT throws_ok($$SELECT matchmake.drop_consumer('x')$$, '42704');
SELECT throws_ok($$SELECT matchmake.read_events('c', 0)$$, '22023');
SELECT throws_ok($$SELECT matchmake.ack_events('c', 1000000)$$, '42704', 'event 1000000 does not exist');

SELECT at(1), matchmake.enqueue('duel', '{b}', 'eu', key => 'k'), matchmake.enqueue('duel', '{b}', key => 'k');
SELECT results_eq($$SELECT kind, queue, ticket_id, match_id, players, seconds(created_at), data FROM matchmake.read_events('c')$$,
                  $$VALUES ('waiting', 'duel', 2::bigint, NULL::bigint, '{b}'::text[], 1::float8, '{"key": "k"}'::jsonb)$$,
                  'a retry makes no event');
SELECT matchmake.tick();
SELECT is(news(), 'waiting:b proposed:a proposed:b match_proposed:ab', 'reading does not advance');
SELECT matchmake.respond(1, 'a', false);
SELECT is(data ->> 'reason', 'declined') FROM matchmake.read_events('c', 1);
SELECT matches(news(), '^match_aborted:ab (cancelled:a waiting:b|waiting:b cancelled:a)$');
SELECT arrive('duel', 'c'), news(), matchmake.respond(2, 'b', true), matchmake.respond(2, 'c', true);
SELECT matches(news(), '^matched:. matched:. match_ready:bc$');
SELECT matchmake.connect_match(2, '{"port": 1}') FROM generate_series(1, 2);
SELECT matchmake.leave_match(2, 'b'), arrive('duel', 'd');
SELECT matchmake.report_result(2, '{1,2}');
SELECT is(data - 'team', '{"region": "eu", "connection": {"port": 1}, "roster_version": 3}')
FROM matchmake.read_events('c') WHERE kind = 'match_backfilled';
SELECT is(news(), 'match_connected:bc match_left:b waiting:d matched:d match_backfilled:d match_finished:cd',
          'each event has the roster of its time');
SELECT arrive('duel', 'e'), at(61), matchmake.tick();
SELECT is(news(), 'waiting:e expired:e');

DO $$
BEGIN
    PERFORM matchmake.enqueue('duel', '{kept}');
    BEGIN
        PERFORM matchmake.enqueue('duel', '{undone}'), count(*) FROM matchmake.read_events('c');
        RAISE division_by_zero;
    EXCEPTION WHEN division_by_zero THEN
    END;
END
$$;
SELECT is(news(), 'waiting:kept', 'a subtransaction that fails takes back its own events, and no others');

SELECT count(*) FROM matchmake.enqueue_many('duel', (SELECT jsonb_agg(jsonb_build_object('players', ARRAY[n::text]))
                                                     FROM generate_series(1, 600) n));
SELECT matchmake.ack_events('c', max(event_id)) FROM matchmake.read_events('c', 300);
SELECT matchmake.ack_events('c', 1);
SELECT results_eq($$SELECT players[1]::int FROM matchmake.read_events('c')$$, 'SELECT generate_series(301, 600)',
                  'an acknowledgement covers all up to it, and never goes back');
SELECT is(pending, 300::bigint) FROM matchmake.consumers WHERE consumer = 'c';

SELECT matchmake.trim_events();
SELECT is(players, '{b}', 'events are kept for the slowest consumer') FROM matchmake.read_events('slow', 1);
SELECT at(102);
SELECT cmp_ok(matchmake.trim_events(), '>', 256::bigint, 'but not past its retention');
SELECT throws_ok($$SELECT matchmake.read_events('slow')$$, 'MM004');
SELECT results_eq('SELECT fell_behind, pending FROM matchmake.consumers ORDER BY consumer', 'VALUES (false, 300::bigint), (true, 0)');
SELECT is(count(*), 300::bigint, 'the others lose nothing') FROM matchmake.read_events('c');
SELECT matchmake.drop_consumer('slow'), matchmake.create_consumer('slow'), matchmake.drop_consumer('c'), matchmake.trim_events();
SELECT is(news('slow'), NULL);
SELECT is_empty('TABLE matchmake_internal.event_batch');

SELECT * FROM finish();
ROLLBACK;
