-- The backend of bench/soak: four busy queues, a game server that reports at once, and a consumer.

SELECT matchmake.create_consumer('backend');
SELECT matchmake.create_ladder('ladder');
SELECT matchmake.create_queue('q' || n, jsonb_build_object(
    'ladder', 'ladder', 'team_size', ('{2,5,2,4}'::int[])[n + 1], 'policy', CASE WHEN n % 2 = 0 THEN 'price' ELSE 'rules' END,
    'equal', ARRAY['build'], 'timeout', 30))
FROM generate_series(0, 3) n;

-- Pairs that the next pass is sure to match, so that all of their wait is the workers'.
SELECT matchmake.create_queue('probe', '{"ladder": "ladder", "policy": "rules"}');

-- Players come round again, and bring their skills so that every stage is as hard to match as the
-- first. Now and then one has a build that nobody shares, and waits to the end.
CREATE FUNCTION tickets(first bigint, size int) RETURNS jsonb LANGUAGE sql RETURN (
    SELECT concat('[', string_agg(concat(
               '{"players":["', n % 200000, '"],"skill":[', n * 7919 % 41 + 5, '],"region":"r', n % 3,
               CASE WHEN n % 9973 = 0 THEN concat('","attributes":{"build":', n, '}}') ELSE '","attributes":{"build":0}}' END),
           ','), ']')::jsonb
    FROM generate_series(first, first + size - 1) n);

CREATE PROCEDURE serve(first bigint, last bigint) LANGUAGE plpgsql AS $$
DECLARE
    batch CONSTANT int := 500;
    seen bigint;
    ready jsonb;
BEGIN
    FOR n IN first / batch .. last / batch - 1 LOOP
        PERFORM matchmake.cancel(ticket_id) FROM matchmake.enqueue_many('q' || n % 4, tickets(n::bigint * batch, batch))
        WHERE ordinal % 100 = 0 AND ticket_id IS NOT NULL;
        PERFORM matchmake.enqueue('probe', ARRAY[side || n % 10000]) FROM unnest('{a,b}'::text[]) side;
        COMMIT;

        SELECT max(event_id), jsonb_agg(jsonb_build_object('match_id', match_id, 'ranks', ARRAY[1, match_id % 2 * 2]))
                              FILTER (WHERE kind = 'match_ready')
        INTO seen, ready FROM matchmake.read_events('backend', 100000);
        PERFORM matchmake.report_results(coalesce(ready, '[]')), matchmake.ack_events('backend', seen);
        IF n % 100 = 0 THEN
            PERFORM matchmake.trim_events(), matchmake.tune();
        END IF;
        COMMIT;
    END LOOP;
END $$;

-- The tables whose rows come and go.
CREATE VIEW live_table AS
SELECT relid::regclass, n_dead_tup, pg_total_relation_size(relid) AS bytes FROM pg_stat_user_tables
WHERE relname IN ('live_ticket', 'live_match', 'event_batch', 'consumer', 'tuner_state', 'tuner_inbox',
                  'listing_change', 'listing_summary');
