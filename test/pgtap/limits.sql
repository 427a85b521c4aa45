-- Every row of docs/limits.md: at the limit, just past it and far past it. The backend may grow by
-- 1 GB, and each try may take 60 s.
BEGIN;
SELECT no_plan();

-- AddressSanitizer keeps what is freed, so there the cap would measure nothing.
SELECT pg_read_file('/proc/self/maps') NOT LIKE '%libclang_rt.asan%' AS capped \gset
SELECT format('COPY (SELECT) TO PROGRAM %L', format('cat >/dev/null; prlimit --pid %s --data=%s', pg_backend_pid(),
              (substring(pg_read_file('/proc/self/status'), 'VmData:\s*(\d+)')::bigint + 1024 * 1024) * 1024))
WHERE :'capped' \gexec
SET LOCAL statement_timeout = '60s';
SET LOCAL jit = off;
SET LOCAL matchmake.clock = '2030-01-01Z';

CREATE FUNCTION names(n float8, prefix text DEFAULT 'n') RETURNS text[] LANGUAGE sql
RETURN ARRAY(SELECT prefix || i FROM generate_series(1, n::int) i);
CREATE FUNCTION copies(n float8, value anyelement) RETURNS anyarray LANGUAGE sql AS 'SELECT array_fill(value, ARRAY[n::int])';
CREATE FUNCTION sides(n float8) RETURNS int[] LANGUAGE sql RETURN ARRAY(SELECT 1 + i % 2 FROM generate_series(1, n::int) i);

-- A document in which # is the number.
CREATE FUNCTION doc(template text, n anyelement) RETURNS jsonb LANGUAGE sql AS $$SELECT replace(template, '#', n::text)::jsonb$$;
CREATE FUNCTION items(n float8, template text) RETURNS jsonb LANGUAGE sql
RETURN (SELECT concat('[', string_agg(replace(template, '#', i::text), ','), ']')::jsonb FROM generate_series(1, n::int) i);
CREATE FUNCTION keyed(n float8, value jsonb) RETURNS jsonb LANGUAGE sql
RETURN (SELECT jsonb_object_agg(name, value) FROM unnest(names(n)) name);
CREATE FUNCTION padded(bytes float8, key text) RETURNS jsonb LANGUAGE sql
RETURN jsonb_build_object(key, repeat('x', bytes::int));

CREATE FUNCTION queue(settings jsonb) RETURNS void LANGUAGE sql RETURN matchmake.create_queue('new', settings);
CREATE FUNCTION ladder(settings jsonb) RETURNS void LANGUAGE sql RETURN matchmake.create_ladder('new', settings);
CREATE FUNCTION duel(stats jsonb, details jsonb DEFAULT NULL) RETURNS bigint LANGUAGE sql
RETURN (SELECT count(*) FROM matchmake.record_result('l', '{a,b}', '{1,2}', '{1,2}', stats => stats, details => details));
CREATE FUNCTION simulated(traffic jsonb) RETURNS bigint LANGUAGE sql
RETURN (SELECT count(*) FROM matchmake.simulate('q', traffic, '{"timeout": 1}', duration => 1, warm_up => 0));

-- Imports one match of this many players, slices of each and statistics.
CREATE FUNCTION imported(players float8, slices float8, statistics float8) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE VIEW source AS SELECT 1 AS match_id, now() AS played_at, player, player %% 2 AS team, '
                   'player %% 2 AS rank, slice, 1 AS %s FROM generate_series(1, %s) player, generate_series(1, %s) slice',
                   array_to_string(names(statistics), ', 1 AS '), players::int, slices::int);
    RETURN matchmake.import_history('l', 'source');
END $$;

\i test/lib/novice_history.sql
\o /dev/null
SELECT matchmake.create_ladder('l', '{"model": "trueskill2"}'), matchmake.create_consumer('c');
SELECT matchmake.create_queue('q', '{"ladder": "l", "policy": "rules", "claims": true}');
SELECT matchmake.create_queue('maps', '{"overlap": [{"attribute": "map"}], "distance": [{"attribute": "level", "max": 1}]}');
SELECT matchmake.enqueue('q', '{a}'), matchmake.enqueue('q', '{b}'), matchmake.tick('q');
SELECT matchmake.create_ladder('novices'), matchmake.import_history('novices', novice_history(48, 600));
\o

-- "Most" is accepted and the two others are refused, unless the row says what is done instead.
CREATE TABLE trial (what text, most float8, past float8, far_past float8, call text, refuses boolean DEFAULT true);
INSERT INTO trial (what, most, past, far_past, call)
SELECT what, most, past, far_past, unnest(calls) FROM (VALUES
    ('The name of', 256, 257, 1e7, ARRAY[
        $$enqueue('q', ARRAY[repeat('x', n::int)])$$, $$enqueue('q', '{c}', key => repeat('x', n::int))$$,
        $$enqueue('q', '{c}', repeat('x', n::int))$$, $$enqueue('q', '{c}', latency => jsonb_build_object(repeat('x', n::int), 1))$$,
        $$create_queue(repeat('x', n::int))$$, $$create_ladder(repeat('x', n::int))$$,
        $$queue(jsonb_build_object('equal', ARRAY[repeat('x', n::int)]))$$]),
    ('Players in a match', 1000, 1002, 2e5, ARRAY[
        $$record_result('l', names(n), sides(n), '{1,2}')$$, $$imported(n, 1, 1)$$, $$queue(doc('{"team_size": #}', n / 2))$$,
        $$trueskill_update(copies(n, 25.), copies(n, 8.), sides(n), '{1,2}')$$, $$balance_teams(copies(n, 25.))$$,
        $$rate_matches(1, i::text, i % 2, i % 2) FROM generate_series(1, n::int) i$$]),
    ('Regions in a latency', 128, 129, 1e5, ARRAY[
        $$enqueue('q', '{c}', latency => keyed(n, '1'))$$, $$queue(jsonb_build_object('regions', keyed(n, '{"n1": 1}')))$$]),
    ('A latency', 60000, 60001, 1e300, ARRAY[$$enqueue('q', '{c}', latency => doc('{"eu": #}', n))$$]),
    ('The magnitude of a skill', 1e9, 1.1e9, 1e300, ARRAY[
        $$enqueue('q', '{c}', skill => ARRAY[-n])$$, $$set_rating('l', 'c', n)$$, $$elo_expected(n, 0)$$]),
    ('A duration', 1e9, 1.1e9, 1e300, ARRAY[
        $$queue(doc('{"timeout": #}', n))$$, $$heartbeat('b', n)$$, $$claim_matches('q', 's', lease => n)$$]),
    ('Tickets, results, claims', 1e5, 1e5 + 1, 2e5, ARRAY[
        $$enqueue_many('q', items(n, '{"players": ["#"]}'))$$, $$report_results(items(n, '{"match_id": 1, "ranks": [1, 2]}'))$$,
        $$claim_matches('q', 's', max => n::int)$$, $$read_events('c', n::int)$$]),
    ('Settings, a match', 262000, 262145, 3e7, ARRAY[
        $$connect_match(1, padded(n, 'host'))$$, $$enqueue('q', '{c}', attributes => padded(n, 'note'))$$,
        $$enqueue('q', '{c}', player_attributes => jsonb_build_object('c', padded(n, 'note')))$$]),
    ('Settings, a match', 900, 1000, NULL, ARRAY[
        $$ladder(jsonb_build_object('tiers', items(n, '{"from": #, "name": "#' || repeat('x', 240) || '"}')))$$]),
    ('Statistics in a match', 64, 65, 1500, ARRAY[$$duel(jsonb_build_object('a', keyed(n, '1')))$$, $$imported(2, 1, n)$$]),
    ('The magnitude of a statistic', 1e15, 1.1e15, 1e300, ARRAY[
        $$duel(doc('{"a": {"kills": #}}', n))$$, $$duel(NULL, doc('{"margin": #}', n))$$]),
    ('Slices in a match', 1e5, 101002, 2e5, ARRAY[
        $$imported(2, n / 2, 1)$$,
        $$duel(jsonb_build_object('a', jsonb_build_object('slices', items(n, '{"seconds": #, "kills": 1}'))))$$]),
    ('A match''s `importance`', 100, 101, 1e300, ARRAY[$$duel(NULL, doc('{"importance": #}', n))$$]),
    ('Players in one call of `void', 1000, 1001, 2e5, ARRAY[$$void_players('l', names(n))$$]),
    ('`division_size`', 1000, 1001, 1e300, ARRAY[
        $$ladder(doc('{"division_size": #}', n))$$, $$ladder(doc('{"placement_matches": #}', n))$$]),
    ('Points in a rule', 64, 65, 1e5, ARRAY[$$queue(jsonb_build_object('skill_gap', items(n, '[#, 1]')))$$]),
    ('Items in a list', 1000, 1001, 1e5, ARRAY[$$ladder(jsonb_build_object('tiers', items(n, '{"name": "#", "from": #}')))$$]),
    ('Items in each of', 16, 17, 1e5, ARRAY[
        $$queue(jsonb_build_object('team_size', 20, 'roles', items(n, '{"name": "#"}')))$$,
        $$queue(jsonb_build_object('equal', names(n)))$$, $$queue(jsonb_build_object('overlap', items(n, '{"attribute": "#"}')))$$,
        $$queue(jsonb_build_object('distance', items(n, '{"attribute": "#", "max": 1}')))$$,
        $$queue(jsonb_build_object('totals', items(n, '{"attribute": "#", "max": 1}')))$$]),
    ('Values in one attribute', 256, 257, 2e4, ARRAY[
        $$enqueue('maps', '{c}', attributes => jsonb_build_object('level', 1, 'map', names(n)))$$]),
    ('The magnitude of a numeric', 1e15, 1.1e15, 1e300, ARRAY[$$enqueue('maps', '{c}', attributes => doc('{"map": "a", "level": #}', n))$$]),
    ('Players that one player blocks', 2000, 2001, NULL, ARRAY[$$block_player('a', unnest(names(n)))$$]),
    ('`beta`, Elo', 1e-6, 9e-7, 1e-300, ARRAY[
        $$ladder(doc('{"beta": #}', n)); SELECT record_result('new', '{a,b}', '{1,2}', '{1,1}')$$,
        $$ladder(doc('{"model": "elo", "scale": #}', n))$$, $$ladder(doc('{"sigma": #}', n))$$]),
    ('`draw_probability`', 0.999, 0.9999, 1e300, ARRAY[$$ladder(doc('{"draw_probability": #}', n))$$]),
    ('Glicko-2''s volatility', 10, 11, 1e300, ARRAY[
        $$glicko2_update(1500, 350, n, '{1400}', '{30}', '{1}')$$, $$glicko2_update(1500, 350, 1, '{1400}', '{30}', '{1}', n)$$]),
    ('Games in one call of `glicko2', 1000, 1001, 1e6, ARRAY[
        $$glicko2_update(1500, 350, 0.06, copies(n, 1400.), copies(n, 30.), copies(n, 1.))$$]),
    ('Candidates, or labels', 16, 17, 1e5, ARRAY[
        $$train_novice_model('novices', jsonb_build_object('max_steps', 1, 'candidates', items(n, '{"architecture": "linear"}')))$$,
        $$compare_novice_labels('novices', copies(n, 5), '{"max_steps": 1, "candidates": [{"architecture": "linear"}]}')$$]),
    ('Points of `predict', 200, 201, 2e9, ARRAY[$$predict_trade_off('q', points => n::int)$$]),
    ('Periods and passes', 1e5, 1e5 + 1, 1e9, ARRAY[
        $$simulate('q', '{"rate": 0.001}', duration => n, warm_up => 0, period => 1, tick_interval => 60)$$]),
    ('Periods and passes', NULL, 1.1e9, 1e11, ARRAY[$$simulate('q', duration => n / 100, tick_interval => 0.01)$$]),
    ('Tickets in a `replay`', NULL, 1.1e7, 1e12, ARRAY[$$simulate('q', '{"rate": 10000}', doc('{"timeout": #}', n / 1e4))$$]),
    ('Players a second', 1e5, 1e5 + 1, 1e300, ARRAY[$$simulated(doc('{"rate": #}', n))$$]),
    ('Players a second', 1000, 1001, 1e5, ARRAY[
        $$simulated(jsonb_build_object('origins', items(n, '{}')))$$, $$simulated(jsonb_build_object('kinds', items(n, '1')))$$]),
    ('Players a second', 64, 65, 1e5, ARRAY[$$simulated(jsonb_build_object('surges', items(n, '{"at_hour": #, "factor": 1}')))$$]),
    ('Workers for one database', NULL, 65, 2e9, ARRAY[$$start(n::int)$$])
) v (what, most, past, far_past, calls);

INSERT INTO trial (what, past, call, refuses)
SELECT *, false FROM (VALUES
    ('Regions in one pass', 1000, $$enqueue_many('q', items(n, '{"players": ["#"], "region": "#"}')); SELECT tick('q')$$),
    ('Regions that one queue', 200, $$enqueue('q', ARRAY[name], name), tick('q') FROM unnest(names(n)) name$$),
    ('Recent opponents', 1100, $$queue('{"team_size": 100, "policy": "rules", "no_rematch": 60}');
        SELECT enqueue('new', '{me}'), (SELECT count(*) FROM enqueue_many('new', items(199, '{"players": ["#.' || i || '"]}'))), tick('new')
        FROM generate_series(0, n::int / 100) i$$),
    ('Modes that TrueSkill 2', 100, $$duel(NULL, jsonb_build_object('mode', unnest(names(n))))$$),
    ('Snapshots that a match', 300, $$record_snapshot(1, i, '{"a": {"kills": 1}}') FROM generate_series(1, n::int) i;
        SELECT report_result(1, '{1,2}')$$),
    ('Statistics, modes and characters', 600, $$record_result('novices', ARRAY['x' || i / 20, 'y' || i / 20], '{1,2}', ARRAY[1, i % 3],
            stats => jsonb_build_object('x' || i / 20, jsonb_build_object('s' || i, 1, 'character', 'c' || i)),
            details => jsonb_build_object('mode', 'm' || i)) FROM generate_series(1, n::int) i;
        SELECT train_novice_model('novices', '{"max_steps": 1, "candidates": [{"architecture": "linear"}]}')$$),
    ('Entries kept in one', 10001, $$tune('q'), set_config('matchmake.clock', (matchmake.now() + '1 s')::text, true)
        FROM generate_series(1, n::int)$$)
) v;

-- What becomes of a call, whose effects are undone.
CREATE FUNCTION outcome(call text, n float8) RETURNS text LANGUAGE plpgsql SET search_path = public, matchmake AS $$
BEGIN
    EXECUTE 'SELECT ' || regexp_replace(call, '\mn\M', format('(%L::float8)', n), 'g');
    RAISE SQLSTATE 'ZZ000';
EXCEPTION
    WHEN SQLSTATE 'ZZ000' THEN RETURN 'accepted';
    WHEN program_limit_exceeded OR invalid_parameter_value THEN RETURN 'refused';
    WHEN OTHERS OR query_canceled THEN RETURN SQLSTATE || ' ' || SQLERRM;
END $$;

SELECT format('SELECT is(outcome(%L, %L), %L, %L)', call, n, expected, format('%s, n = %s', split_part(call, E'\n', 1), n))
FROM trial, LATERAL (VALUES (most, 'accepted'), (past, CASE WHEN refuses THEN 'refused' ELSE 'accepted' END),
                            (far_past, 'refused')) v (n, expected)
WHERE n IS NOT NULL \gexec

SELECT is(outcome('repeat(repeat($$x$$, 1000), n::int), repeat(repeat($$y$$, 1000), n::int)', 1e6), '53200 out of memory',
          'the cap on memory is in force') WHERE :'capped';

\set page `cat docs/limits.md`
SELECT is_empty(format($$
    SELECT line FROM string_to_table(%L, E'\n') line
    WHERE line ~ '^\| (?!What )' AND NOT EXISTS (SELECT FROM trial WHERE starts_with(line, '| ' || what))$$, :'page'),
    'every limit in the manual has a trial');

SELECT finish();
ROLLBACK;
