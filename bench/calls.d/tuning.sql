-- Tuning and what-if, on queues of 4v4 that have had 1,000 tickets from places on a map. These calls
-- compute far more than they read. Where one has no rows to count, its floor reads the recorded tickets
-- once, as any estimate that kept no summary would have to.

SELECT matchmake.create_ladder('normal', '{"mu": 0, "sigma": 1, "beta": 0.5}');

CREATE PROCEDURE play_queue(queue text, policy text, regions integer) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM matchmake.create_queue(queue, jsonb_build_object(
        'ladder', 'normal', 'team_size', 4, 'policy', policy, 'skill_gap', 3, 'max_latency', 200,
        'regions', jsonb_object_agg(name, latency)))
    FROM (WITH places AS (SELECT 'r' || n AS name, point(250 * random(), 100 * random()) AS place
                          FROM generate_series(1, regions) n)
          SELECT a.name, jsonb_object_agg(b.name, round(a.place <-> b.place)) AS latency
          FROM places a, places b GROUP BY 1) distances;
    FOR n IN 1..sized(1000, 300) LOOP
        PERFORM set_config('matchmake.clock', (timestamptz '2030-01-01Z' + n * interval '0.1 s')::text, false);
        PERFORM matchmake.enqueue(queue, ARRAY[queue || n], 'r' || 1 + floor(regions * random() ^ 2),
                                  skill => ARRAY[sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random())]);
        IF n % 50 = 0 THEN
            PERFORM matchmake.tick(queue), CASE WHEN n % 300 = 0 THEN matchmake.tune(queue) END;
            COMMIT;
        END IF;
    END LOOP;
END
$$;

CREATE TABLE played (queue, policy, regions) AS
VALUES ('price in 6 regions', 'price', 6), ('truematch in 30 regions', 'truematch', 30);
SELECT format('CALL play_queue(%L, %L, %s)', queue, policy, regions) FROM played \gexec

SELECT add_case(format('%s, %s', split_part(call, '(', 1), queue),
    format('PERFORM * FROM matchmake.' || call, queue),
    format($$PERFORM avg(ended_at - enqueued_at), avg(cost) FROM matchmake_internal.ended_ticket
             WHERE queue_id = %s$$, queue_id), reason => reason)
FROM (VALUES ('tune(%L)', 'It solves the policy. bench/rounds holds that to a fixed time.'),
             ('predict_metrics(%L)', 'It predicts for each region and skill, and keeps no answer.'),
             ('predict_trade_off(%L, points => 4)', 'It solves the policy once for each point.'),
             ('derive_weights(%L)', 'It predicts under several rules, to find their slope.'),
             ('replay(%L, warm_up => 0)', 'It runs the matcher and the tuner on every ticket.')
) c (call, reason), played JOIN matchmake_internal.queue ON name = queue
ORDER BY call, regions;

SELECT add_case('simulate, 1,000 tickets',
    format($$PERFORM * FROM matchmake.simulate('price in 6 regions', '{"rate": 10}', duration => %s, warm_up => 0)$$,
           sized(100, 30)),
    'INSERT INTO matchmake_internal.ended_ticket SELECT * FROM moved',
    prepare => $$CREATE TEMP TABLE moved AS
                 WITH gone AS (DELETE FROM matchmake_internal.ended_ticket WHERE queue_id = 1 RETURNING *)
                 TABLE gone$$,
    reason => 'It runs the matcher and the tuner on every ticket.');

SELECT add_case('estimate_wait, ' || queue,
    format($$PERFORM matchmake.estimate_wait(%L, ARRAY[player_id(i)], 'r1')$$, queue),
    format($$PERFORM FROM matchmake_internal.rating WHERE ladder_id = 1 AND player = player_id(i);
             PERFORM * FROM matchmake_internal.tuner_state WHERE queue_id = %s ORDER BY serial DESC LIMIT 1$$,
           queue_id), calls => 100)
FROM played JOIN matchmake_internal.queue ON name = queue;

SELECT add_case('restore_rules', $$PERFORM matchmake.restore_rules('price in 6 regions', 1)$$,
    $$INSERT INTO matchmake_internal.tuning_entry SELECT * FROM matchmake_internal.tuning_entry
      WHERE queue_id = 1 AND entry = 1;
      UPDATE matchmake_internal.queue SET settings = settings || '{"tuning": "frozen"}' WHERE queue_id = 1$$,
    reason => 'It also runs two rounds: for the present rules and for the restored ones.');

-- A view's floor reads a table of the same rows.
SELECT format('CREATE TABLE stored_%s AS TABLE matchmake.%1$s', view),
       format('SELECT add_case(%L, %L, %L, 3, reason => %L)', view || ', both queues',
              'PERFORM * FROM matchmake.' || view, 'PERFORM * FROM stored_' || view, reason)
FROM (VALUES ('population', 'It unpacks the tuner''s state, which a pass saves as one value.'),
             ('rules', 'It unpacks the tuner''s state, which a pass saves as one value.'),
             ('tuning_log', 'It joins each round to its queue, and picks its figures out of arrays.'),
             ('tuning_regions', 'A round stores all its regions as one JSON value.')) v (view, reason) \gexec
