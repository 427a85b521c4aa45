-- Creating, altering and dropping ladders, and rating live results on them.
BEGIN;
SELECT no_plan();

SELECT matchmake.create_ladder('main');
SELECT results_eq($$SELECT model, (settings -> 'mu')::float8, season FROM matchmake.ladders$$,
                  $$VALUES ('trueskill', 25::float8, 1)$$, 'the view shows the defaults');
SELECT throws_ok($$SELECT matchmake.create_ladder('main')$$, '42710');
SELECT throws_ok($$SELECT matchmake.create_ladder(NULL)$$, '22004');
SELECT throws_ok($$SELECT matchmake.create_ladder(repeat('x', 257))$$, '54000');
SELECT throws_like($$SELECT matchmake.create_ladder('bad', '{"sigmaa": 1}')$$, '%"sigma"%');
SELECT throws_ok(format($$SELECT matchmake.create_ladder('bad', %L)$$, settings), '22023', NULL, settings)
FROM unnest(ARRAY['[]', '3', '{"model": "chess"}', '{"beta": -1}', '{"model": "elo", "beta": 1}',
                  '{"tiers": [{"from": 1}]}', '{"tiers": [{"name": "a"}, {"name": "b"}]}',
                  '{"tiers": [{"name": "a", "from": 2}, {"name": "b", "from": 2}]}',
                  '{"tiers": [{"name": "a"}, {"name": "a", "from": 2}]}']) settings;

-- One result
CREATE TEMP TABLE first AS
SELECT * FROM matchmake.record_result('main', '{ann,bob,cy,di}', '{1,2,1,2}', '{2,1}', external_id => 'g1');
SELECT results_eq(
    $$SELECT match_id, player, team, mu_before, round(mu_after::numeric, 9), round(sigma_after::numeric, 9) FROM first$$,
    $$SELECT 1::bigint, p.player, p.team, 25::float8, round(p.mu::numeric, 9), round(p.sigma::numeric, 9)
      FROM matchmake.trueskill_update(array_fill(25::float8, '{4}'), array_fill(25 / 3::float8, '{4}'),
                                      '{1,2,1,2}', '{2,1}') u,
           unnest('{ann,bob,cy,di}'::text[], '{1,2,1,2}'::int[], u.mu, u.sigma) p (player, team, mu, sigma)$$,
    'a result is rated as trueskill_update rates it');
SELECT set_eq($$SELECT player, mu, sigma, skill, games FROM matchmake.ratings$$,
              $$SELECT player, mu_after, sigma_after, mu_after AS skill, 1 FROM first$$);
SELECT set_eq($$SELECT player, team, mu_before, mu_after FROM matchmake.match_players WHERE match_id = 1$$,
              $$SELECT player, team, mu_before, mu_after FROM first$$);
SELECT results_eq($$SELECT rank, round(win_probability::numeric, 9) FROM matchmake.match_teams ORDER BY team$$,
                  $$VALUES (2, 0.5), (1, 0.5)$$, 'the forecast is from before the match');

-- Retries
SELECT count(*) FROM matchmake.record_result('main', '{ann,eve}', '{1,2}', '{1,2}');
SELECT results_eq(
    $$SELECT * FROM matchmake.record_result('main', '{di,cy,bob,ann}', '{1,2,1,2}', '{1,2}', now(), 'g1')$$,
    'TABLE first', 'a retry in another order gives the first answer');
SELECT throws_ok(format($$SELECT matchmake.record_result('main', %s, external_id => 'g1')$$, result), 'MM003',
                 'match "g1" already has a different result', result)
FROM unnest(ARRAY[$$'{ann,bob,cy,di}', '{1,2,1,2}', '{1,2}'$$, $$'{ann,bob,cy,di}', '{1,1,2,2}', '{2,1}'$$,
                  $$'{ann,bob,cy,zed}', '{1,2,1,2}', '{2,1}'$$, $$'{ann,bob}', '{1,2}', '{2,1}'$$,
                  $$'{ann,bob,cy,di}', '{1,2,3,2}', '{2,1,2}'$$,
                  $$'{ann,bob,cy,di}', '{1,2,1,2}', '{2,1}', stats => '{"ann": {"kills": 1}}'$$,
                  $$'{ann,bob,cy,di}', '{1,2,1,2}', '{2,1}', stats => '{"ann": {"quit": true}}'$$,
                  $$'{ann,bob,cy,di}', '{1,2,1,2}', '{2,1}', details => '{"mode": "ctf"}'$$]) result;

-- Bad input
SELECT throws_ok(format($$SELECT matchmake.record_result('main', %s)$$, result), code::char(5), NULL, result)
FROM (VALUES
    ($$'{a,a}', '{1,2}', '{1,2}'$$, '22023'), ($$'{a,b}', '{1,1}', '{1}'$$, '22023'),
    ($$'{}', '{}', '{}'$$, '22023'), ($$'{a,b}', '{1}', '{1,2}'$$, '22023'),
    ($$'{a,b}', '{1,3}', '{1,2,3}'$$, '22023'), ($$'{a,b}', '{0,1}', '{1,2}'$$, '22023'),
    ($$'{a,b}', '{1,2000000000}', '{1,2}'$$, '22023'), ($$'{a,b}', '{1,2}', '{1,2,3}'$$, '22023'),
    ($$'{a,""}', '{1,2}', '{1,2}'$$, '22023'), ($$'{a,NULL}', '{1,2}', '{1,2}'$$, '22004'),
    ($$'{a,b}', '{1,2}', NULL$$, '22004'), ($$'{{a},{b}}', '{1,2}', '{1,2}'$$, '2202E'),
    ($$'{a,b}', '{1,2}', '{1,2}', 'infinity'$$, '22023'), ($$'{a,b}', '{1,2}', '{1,2}', '-infinity'$$, '22023'),
    ($$array_fill('a'::text, '{1001}'), '{1,2}', '{1,2}'$$, '54000')) bad (result, code);
SELECT throws_ok(format($$SELECT matchmake.record_result('main', '{a,b}', '{1,2}', '{1,2}', stats => %L)$$, stats),
                 '22023', NULL, stats)
FROM unnest(ARRAY['[]', '{"c": {}}', '{"a": 1}', '{"a": {"kills": "many"}}', '{"a": {"kills": 1e400}}',
                  '{"a": {"participation": 2}}', '{"a": {"quit": 2}}', '{"a": {"": 1}}',
                  '{"a": {"slices": {}}}', '{"a": {"slices": [1]}}', '{"a": {"party": []}}']) stats;
SELECT throws_ok(format($$SELECT matchmake.record_result('main', '{a,b}', '{1,2}', '{1,2}', details => %L)$$, details),
                 '22023', NULL, details)
FROM unnest(ARRAY['1', '{"mod": "x"}', '{"mode": 1}', '{"seconds": -1}', '{"importance": 101}']) details;
SELECT throws_ok($$SELECT matchmake.record_result('main', '{a,b}', '{1,2}', '{1,2}', stats =>
                   jsonb_build_object('a', (SELECT jsonb_object_agg('s' || i, i) FROM generate_series(1, 65) i)))$$,
                 '54000');
SELECT throws_ok($$SELECT matchmake.record_result('none', '{a,b}', '{1,2}', '{1,2}')$$, '42704');
SELECT is((SELECT sum(games) FROM matchmake.ratings), 6::bigint, 'retries and refusals change nothing');

-- What stats and details do
CREATE FUNCTION gain(settings jsonb, stats jsonb DEFAULT NULL, details jsonb DEFAULT NULL) RETURNS float8
LANGUAGE plpgsql AS $$
DECLARE
    name text := gen_random_uuid();
BEGIN
    PERFORM matchmake.create_ladder(name, settings);
    RETURN (SELECT mu_after - mu_before
            FROM matchmake.record_result(name, '{a,b,c,d}', '{1,1,2,2}', '{1,2}', NULL, NULL, stats, details)
            WHERE player = 'a');
END $$;
SELECT is(gain('{"model": "elo"}'), 16::float8);
SELECT cmp_ok(gain('{}', details => '{"importance": 0.5}'), '<', gain('{}'), 'a match that counts half');
SELECT cmp_ok(gain('{}', details => '{"margin": 5}'), '>', gain('{}'), 'a wide margin');
SELECT is(gain('{}', '{"a": {"participation": 0}}'), 0::float8, 'a player who did not play');
SELECT cmp_ok(gain('{"home_advantage": 2}', '{"a": {"home": true}}'), '<', gain('{"home_advantage": 2}'), 'at home');
SELECT cmp_ok(gain('{"model": "trueskill2", "party_offsets": [2]}', '{"a": {"party": "x"}, "b": {"party": "x"}}'),
              '<', gain('{"model": "trueskill2", "party_offsets": [2]}'), 'in a party');
SELECT is(gain('{"model": "trueskill2", "party_offsets": [2]}', '{"a": {"party": 1e70}, "b": {"party": 1e71}}'),
          gain('{"model": "trueskill2"}'), 'labels that are long numbers are told apart');
SELECT cmp_ok(gain('{"model": "elo", "placement_matches": 5}'), '>', 16::float8, 'placement moves faster');

-- A large match, with rows that are stored out of line
SELECT is(count(*), 1000::bigint)
FROM (SELECT array_agg(md5(i::text)) AS players, array_agg(i) AS places FROM generate_series(1, 1000) i) m,
     matchmake.record_result('main', players, places, places);
SELECT is((SELECT team FROM matchmake.match_players WHERE player = md5('777')), 777);

-- Altering
SELECT matchmake.alter_ladder('main', '{"beta": 2, "placement_matches": 1}');
SELECT matchmake.alter_ladder('main', '{"tau": 0.5}');
SELECT ok(settings @> '{"beta": 2, "tau": 0.5}', 'a patch keeps the other settings')
FROM matchmake.ladders WHERE ladder = 'main';
SELECT is((SELECT mu FROM matchmake.ratings WHERE ladder = 'main' AND player = 'bob'),
          (SELECT mu_after FROM first WHERE player = 'bob'), 'and changes no rating');
SELECT throws_ok($$SELECT matchmake.alter_ladder('main', '{"beta": 0}')$$, '22023');
SELECT matchmake.alter_ladder('main', '{"model": "elo", "placement_boost": 1}');
SELECT is((SELECT mu FROM matchmake.ratings WHERE ladder = 'main' AND player = 'bob'), 1516::float8,
          'another model rates the history anew');

-- Every model serves a queue
SELECT matchmake.create_ladder(model, jsonb_build_object('model', model)), matchmake.create_queue(model, '{}'),
       matchmake.enqueue(model, ARRAY[model || 1]), matchmake.enqueue(model, ARRAY[model || 2]), matchmake.tick(model)
FROM unnest('{trueskill,trueskill2,elo,glicko2,weng_lin}'::text[]) model;
SELECT is(count(*) FILTER (WHERE (r.team = 1) = (r.mu_after > r.mu_before)), 10::bigint)
FROM (SELECT match_id FROM matchmake.matches WHERE state = 'ready' OFFSET 0) m,
     matchmake.report_result(m.match_id, '{1,2}') r;

-- Dropping
SELECT throws_ok($$SELECT matchmake.drop_ladder('elo')$$, '2BP01');
SELECT matchmake.drop_queue(queue) FROM (SELECT queue FROM matchmake.queues OFFSET 0) q;
SELECT matchmake.set_rating('main', 'zed', 1600), matchmake.start_season('main');
SELECT matchmake.drop_ladder(ladder) FROM matchmake.ladders;
SELECT is_empty('TABLE matchmake_internal.' || name, 'nothing is left in ' || name)
FROM unnest('{ladder,rating,result,appearance,adjustment,season_rating,division_member,listing,listing_summary,listing_change}'::text[]) name;
SELECT throws_ok($$SELECT matchmake.drop_ladder('main')$$, '42704');

SELECT finish();
ROLLBACK;
