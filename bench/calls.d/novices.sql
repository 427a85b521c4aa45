-- Novice models, on 2,000 matches of 5v5 in which a player joins every other match. Each player has
-- three statistics in three slices. What reads the whole history is set beside a query that reads each
-- seat's statistics once.

CREATE TABLE history AS
SELECT m AS match_id, timestamptz '2030-01-01Z' + m * interval '1 minute' AS played_at, player_id(n) AS player,
       seat % 2 AS team,
       sign(sum((n % 7 + 9 * random()) * (0.5 - seat % 2)) OVER (PARTITION BY m))::int * (seat % 2) AS rank,
       'hero ' || n % 20 AS "character", n % 7 + 5 * random() AS kills, 5 * random() AS deaths, 100 * random() AS gold
FROM generate_series(1, sized(2000, 400)) m, generate_series(0, 9) seat, LATERAL (SELECT m / 2 + seat * (1 + m % 3)) p (n);
CREATE VIEW slices AS
SELECT match_id, played_at, player, team, rank, "character", slice, slice * kills AS kills,
       slice * deaths AS deaths, slice * gold AS gold
FROM history, generate_series(1, 3) slice;

SELECT matchmake.create_queue('arena', '{"team_size": 5, "policy": "rules"}');
SELECT matchmake.import_history('arena', 'slices');
SELECT matchmake.train_novice_model('arena', '{"max_steps": 10, "activate": false}');
SELECT matchmake.activate_novice_model('arena', 1);

CREATE VIEW bare_history AS
SELECT player, count(*), avg(kills) AS kills
FROM (SELECT unnest(players) AS player, unnest(statistics[1:10]) AS kills FROM matchmake_internal.result) seats GROUP BY 1;

SELECT add_case(name, 'PERFORM * FROM matchmake.' || call, 'PERFORM * FROM bare_history',
                reason => 'It replays the ratings, derives features, and runs a network on each game of each novice.')
FROM (VALUES
    ('train_novice_model, 100 steps of the pooled linear',
     $$train_novice_model('arena', '{"candidates": [{"architecture": "linear"}], "max_steps": 100, "activate": false}')$$),
    ('compare_novice_labels, 10 steps of one label', $$compare_novice_labels('arena', '{6}', '{"max_steps": 10}')$$),
    ('evaluate_novice_model', $$evaluate_novice_model('arena')$$),
    ('novice_predictions', $$novice_predictions('arena')$$),
    ('novice_attention', format($$novice_attention('arena', %L, 2)$$, player_id(50)))
) c (name, call);

SELECT add_case('activate_novice_model', $$PERFORM matchmake.activate_novice_model('arena', 1)$$,
                'PERFORM * FROM bare_history; UPDATE matchmake_internal.rating SET skill = mu WHERE games < 18',
                prepare => $$PERFORM matchmake.activate_novice_model('arena', NULL)$$);
SELECT add_case('drop_novice_model', $$PERFORM matchmake.drop_novice_model('arena', 1 + i)$$,
                'DELETE FROM matchmake_internal.novice_model WHERE version = 1 + i', calls => 2);
SELECT add_case('novice_models', 'PERFORM * FROM matchmake.novice_models',
                $$PERFORM *, bytes || '' FROM matchmake_internal.novice_model$$, calls => 20);

SELECT jsonb_object_agg(player_id(n), '{"kills": 1, "deaths": 2, "gold": 30}'::jsonb) AS stats,
       jsonb_agg(jsonb_build_object('players', ARRAY[player_id(n)])) AS tickets
FROM generate_series(1, 10) n \gset
SELECT matchmake.enqueue_many('arena', :'tickets');
SELECT matchmake.tick();
SELECT add_case('record_snapshot, ' || kind, format('PERFORM matchmake.record_snapshot(%s, i, %L)', key, :'stats'),
                format($$INSERT INTO matchmake_internal.snapshot VALUES (1, 0, i, now(), 'elsewhere', %L)$$, :'stats'),
                calls => 100, reason => 'It checks each statistic, and that the match has no result yet.')
FROM (SELECT 'of a queue''s match', match_id::text FROM matchmake_internal.live_match
      UNION ALL VALUES ('of a match made elsewhere', $$'arena', 'elsewhere'$$)) k (kind, key);
