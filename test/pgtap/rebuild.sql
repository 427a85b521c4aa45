-- Rebuilds, repairs and adjustments: a replay gives exactly what live play gave.
BEGIN;
SELECT no_plan();

-- Three teams of two, with every optional value in use now and then.
CREATE FUNCTION play(ladder text, m integer, ranks integer[] DEFAULT NULL) RETURNS bigint LANGUAGE sql AS $$
    SELECT min(match_id)
    FROM (SELECT array_agg('p' || (m * 5 + seat * (1 + m % 3)) % 23) FROM generate_series(0, 5) seat) s (players),
         matchmake.record_result(ladder, players, '{1,2,3,1,2,3}', coalesce(ranks, ARRAY[m % 3, m % 2, 1]),
             timestamptz '2024-01-01 00:00Z' + m / 2 * interval '1 day', m::text,
             jsonb_build_object(
                 players[1], jsonb_build_object('kills', m / 7.0, 'party', 1, 'home', m % 2),
                 players[2], jsonb_build_object('participation', m % 5 / 4.0, 'quit', m % 5 = 0),
                 players[4], jsonb_build_object('party', 1 + m % 2, 'slices', '[{"kills": 1}]'::jsonb)),
             jsonb_build_object('mode', 'm' || m % 3, 'seconds', 300, 'importance', 1 + m % 2, 'margin', m % 4))
$$;
CREATE FUNCTION season(ladder text, skipped integer[] DEFAULT '{}') RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM matchmake.set_rating(ladder, 'p1', 30), matchmake.set_rating(ladder, 'idle', 40);
    FOR m IN 1..60 LOOP
        PERFORM play(ladder, m) WHERE m <> ALL (skipped);
        PERFORM matchmake.set_rating(ladder, 'p2', 20) WHERE m = 20;
        PERFORM matchmake.raise_uncertainty(ladder, 2) WHERE m = 30 AND ladder NOT LIKE 'elo%';
        PERFORM matchmake.start_season(ladder) WHERE m = 40;
        PERFORM matchmake.set_rating(ladder, 'newcomer', 33) WHERE m = 40;
    END LOOP;
END $$;
CREATE FUNCTION state(name text) RETURNS text LANGUAGE sql AS $$
    SELECT md5(concat(
        (SELECT string_agg((to_jsonb(r) - 'ladder')::text, '' ORDER BY player) FROM matchmake.ratings r WHERE ladder = name),
        (SELECT string_agg(row(external_id, player, mu_before, mu_after, sigma_after, win_probability)::text, ''
                           ORDER BY external_id, player)
         FROM matchmake.matches JOIN matchmake.match_players USING (match_id) JOIN matchmake.match_teams USING (match_id, team)
         WHERE ladder = name AND state = 'finished'),
        (SELECT string_agg(l::text, '') FROM matchmake.leaderboard(name) l)))
$$;

CREATE FUNCTION id_of(name text, id text) RETURNS bigint LANGUAGE sql AS $$
    SELECT match_id FROM matchmake.matches WHERE ladder = name AND external_id = id
$$;

CREATE TEMP TABLE live (model text, state text);
DO $$
DECLARE
    model text;
BEGIN
    FOREACH model IN ARRAY '{trueskill,trueskill2,elo,glicko2,weng_lin}'::text[] LOOP
        PERFORM matchmake.create_ladder(model, jsonb_build_object('model', model, 'placement_matches', 3));
        PERFORM season(model);
        INSERT INTO live VALUES (model, state(model));
    END LOOP;
END $$;
SELECT is(matchmake.rebuild_ladder(model), 60::bigint) FROM live;
SELECT is(state(model), state, model || ': a rebuild changes nothing') FROM live;

SELECT matchmake.alter_ladder(model, '{"home_advantage": 3}'), matchmake.rebuild_ladder(model) FROM live;
SELECT isnt(state(model), state, model || ': a rebuild uses the present settings') FROM live;
SELECT matchmake.alter_ladder(model, '{"home_advantage": null}'), matchmake.rebuild_ladder(model) FROM live;
SELECT is(state(model), state, model || ': and goes back with them') FROM live;

-- Voiding
SELECT matchmake.create_ladder(name, '{"model": "trueskill2", "placement_matches": 3}')
FROM unnest('{without,clean}'::text[]) name;
SELECT season('without', '{7,8}');
SELECT ok(matchmake.void_match('trueskill2', '7'));
SELECT ok(matchmake.void_match(id_of('trueskill2', '8')));
SELECT is(state('trueskill2'), state('without'), 'voided matches might never have been played');
SELECT ok(NOT matchmake.void_match('trueskill2', '7'), 'voiding twice does nothing');
SELECT play('trueskill2', 7);
SELECT is(state('trueskill2'), state('without'), 'nor does a retry of a voided result');
SELECT is((SELECT count(*) FROM matchmake.matches WHERE state = 'voided'), 2::bigint);
SELECT throws_ok($$SELECT matchmake.void_match(987654)$$, '42704');
SELECT throws_ok($$SELECT matchmake.void_match('elo', 'none')$$, '42704');
SELECT throws_ok($$SELECT matchmake.void_match(NULL::bigint)$$, '22004');

CREATE TEMP TABLE cheated AS
SELECT DISTINCT external_id::int AS m FROM matchmake.matches JOIN matchmake.match_players USING (match_id)
WHERE ladder = 'without' AND player IN ('p5', 'p6');
SELECT is(matchmake.void_players('without', '{p5,p6}', since => '2030-01-01'), 0::bigint);
SELECT is(matchmake.void_players('without', '{p5,p6}'), (SELECT count(*) FROM cheated));
SELECT season('clean', ARRAY[7, 8] || (SELECT array_agg(m) FROM cheated));
SELECT is(state('without'), state('clean'), 'voiding cheaters repairs everybody');
SELECT is_empty($$SELECT FROM matchmake.ratings WHERE ladder = 'without' AND player = 'p5'$$);
SELECT is(state('elo'), (SELECT state FROM live WHERE model = 'elo'), 'and leaves other ladders alone');

-- Correcting
SELECT matchmake.correct_result(id_of('trueskill2', '7'), '{1,1,1}');
SELECT matchmake.correct_result(id_of('trueskill2', '8'), '{2,0,1}');
SELECT is(state('trueskill2'), (SELECT state FROM live WHERE model = 'trueskill2'), 'a correction restores a voided match');

SELECT matchmake.create_ladder(name) FROM unnest('{wrong,right,late}'::text[]) name;
SELECT play('right', m), play('wrong', m, CASE m WHEN 2 THEN '{3,2,1}'::int[] END) FROM generate_series(1, 9) m;
SELECT isnt(state('wrong'), state('right'));
CREATE TEMP TABLE corrected AS SELECT * FROM matchmake.correct_result(id_of('wrong', '2'), '{2,0,1}');
SELECT set_eq('TABLE corrected', $$
    SELECT match_id, player, team, mu_before, sigma_before, mu_after, sigma_after
    FROM matchmake.match_players WHERE match_id = id_of('wrong', '2')$$, 'a correction returns the new ratings');
SELECT is(state('wrong'), state('right'), 'a correction keeps the stats and details');
SELECT matchmake.correct_result(id_of('wrong', '2'), '{2,0,1}', details => '{"importance": 0}');
SELECT isnt(state('wrong'), state('right'), 'unless it replaces them');
SELECT throws_ok($$SELECT matchmake.correct_result(id_of('wrong', '2'), '{1,2}')$$, '22023');

-- Late results
SELECT play('late', m) FROM unnest('{2,3,4,5,6,7,8,9,1}'::int[]) m;
SELECT isnt(state('late'), state('right'), 'a late result is rated as it arrives');
SELECT is((SELECT max(last_played_at) FROM matchmake.ratings WHERE ladder = 'late' AND player = 'p5'),
          (SELECT max(last_played_at) FROM matchmake.ratings WHERE ladder = 'right' AND player = 'p5'),
          'and does not turn back the time of the last match');
SELECT matchmake.rebuild_ladder('late');
SELECT is(state('late'), state('right'), 'a rebuild puts it in its place');

-- Forgetting a player
CREATE TEMP TABLE others AS SELECT * FROM matchmake.ratings WHERE player <> 'p2' AND ladder IN (SELECT model FROM live);
SELECT matchmake_internal.forget_on_ladders('p2', 'nobody');
SELECT is_empty(format($$SELECT FROM matchmake_internal.%I t WHERE t::text ~ '\mp2\M'$$, name), name || ' forgets')
FROM unnest('{rating,result,appearance,adjustment,season_rating,division_member}'::text[]) name;
UPDATE live SET state = state(model);
SELECT is(matchmake.rebuild_ladder(model), 60::bigint) FROM live;
SELECT is(state(model), state, model || ': a rebuild after forgetting changes nothing') FROM live;
SELECT set_has('TABLE matchmake.ratings', 'TABLE others');
SELECT is_empty($$SELECT FROM matchmake.leaderboard('elo') WHERE player IN ('p2', 'nobody')$$);

-- Adjustments
SELECT matchmake.create_ladder('maps');
SELECT matchmake.set_rating('maps', 'volcano', 40, 2);
SELECT results_eq($$SELECT mu, sigma, games, rating FROM matchmake.ratings WHERE ladder = 'maps'$$,
                  $$VALUES (40::float8, 2::float8, 0, 34::float8)$$);
SELECT is(mu_before, 40::float8, 'a starting rating comes before any match, however old')
FROM matchmake.record_result('maps', '{volcano,ann}', '{1,2}', '{1,2}', '1999-01-01') WHERE player = 'volcano';
SELECT state('maps') AS maps, matchmake.rebuild_ladder('maps') \gset
SELECT is(state('maps'), :'maps');
SELECT matchmake.set_rating('maps', 'volcano', 40, 3);
SELECT is(matchmake.raise_uncertainty('maps', 4), 2::bigint);
SELECT is((SELECT sigma FROM matchmake.ratings WHERE ladder = 'maps' AND player = 'volcano'), 5::float8);
SELECT throws_ok($$SELECT matchmake.raise_uncertainty('elo', 4)$$, '22023');
SELECT throws_ok($$SELECT matchmake.raise_uncertainty('maps', -1)$$, '22023');
SELECT throws_ok($$SELECT matchmake.set_rating('maps', 'x', 'NaN')$$, '22023');
SELECT throws_ok($$SELECT matchmake.set_rating('maps', 'x', 1, 0)$$, '22023');
SELECT throws_ok($$SELECT matchmake.start_season('maps', 2)$$, '22023');

-- The void takes away the match that the first adjustment came after.
SELECT matchmake.create_ladder(name, '{"model": "elo"}'),
       (SELECT count(*) FROM matchmake.record_result(name, '{x,y}', '{1,2}', '{1,2}', external_id => 'only')),
       matchmake.set_rating(name, 'x', 1000), matchmake.void_match(name, 'only')
FROM unnest('{reset,season}'::text[]) name;
SELECT matchmake.set_rating('reset', 'x', 2000), matchmake.rebuild_ladder('reset');
SELECT matchmake.start_season('season', 0.5), matchmake.rebuild_ladder('season');
SELECT results_eq($$SELECT mu FROM matchmake.ratings WHERE player = 'x' ORDER BY ladder$$,
                  '{2000,1250}'::float8[], 'adjustments keep their order after a void');

SELECT finish();
ROLLBACK;
