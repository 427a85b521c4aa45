-- Each part of TrueSkill 2 and each common setting, from a live result to a stored rating.
BEGIN;
SELECT no_plan();
SET search_path = matchmake, public;

-- Team a, b beats team c, d on a new ladder. Returns each player's mu.
CREATE FUNCTION public.after(settings jsonb, stats jsonb = NULL, details jsonb = NULL)
RETURNS float8[] LANGUAGE plpgsql AS $$
DECLARE
    name text := gen_random_uuid();
BEGIN
    PERFORM create_ladder(name, '{"model": "trueskill2"}' || settings);
    RETURN ARRAY(SELECT mu_after FROM record_result(name, '{a,b,c,d}', '{1,1,2,2}', '{1,2}',
                                                    stats => stats, details => details)
                 ORDER BY player);
END $$;
SELECT (after('{}'))[1] AS usual \gset

SELECT ok(mu[1] > mu[2] AND mu[3] > mu[4], 'a statistic tells teammates apart, in any letter case')
FROM after('{"statistics": [{"name": "frags", "own": 0.5, "spread": 3}]}',
           '{"a": {"Frags": 9}, "b": {"Frags": 2}, "c": {"Frags": 5}, "d": {"Frags": 1}}') mu;
SELECT ok(mu[4] < mu[3], 'a quitter loses more') FROM after('{}', '{"d": {"quit": true}}') mu;
SELECT ok(lenient[4] > stayed[4] AND strict[4] = stayed[4] AND strict[1:3] = lenient[1:3],
          model || ': with quit_loses_in_full, only a leaver who loses is charged as if they had stayed')
FROM unnest('{trueskill,trueskill2,weng_lin}'::text[]) model,
     CAST('{"a": {"quit": true, "participation": 0.9}, "d": {"quit": true, "participation": 0.2}}' AS jsonb) early,
     after(jsonb_build_object('model', model), early) lenient,
     after(jsonb_build_object('model', model, 'quit_loses_in_full', true), early) strict,
     after(jsonb_build_object('model', model), '{"a": {"quit": true}, "d": {"quit": true}}') stayed;
SELECT ok(mu[1] < :usual, 'a party gains less')
FROM after('{"party_offsets": [2]}', '{"a": {"party": 1}, "b": {"party": 1}}') mu;
SELECT ok(abs(mu[1] - :usual - 0.5) < 1e-9, 'experience') FROM after('{"experience": [[0, 0.5], [9, 0]]}') mu;
SELECT ok(mu[1] < :usual, 'a home win gains less')
FROM after('{"home_advantage": 2}', '{"a": {"home": true}, "b": {"home": true}}') mu;
SELECT ok(mu[1] > :usual, 'a wide margin gains more') FROM after('{}', details => '{"margin": 5}') mu;
SELECT ok(mu[1] BETWEEN 26 AND :usual - 1, 'half a match gains less')
FROM after('{}', details => '{"importance": 0.5}') mu;

SELECT create_ladder('modes', '{"model": "trueskill2", "drift": 0.3}'), create_ladder('plain') \g /dev/null
SELECT count(*) FROM unnest('{modes,plain}'::text[]) ladder, generate_series(1, 60) m,
     record_result(ladder, '{a,b}', '{1,2}', ARRAY[m % 2, 1 - m % 2], '2020-01-01',
                   details => jsonb_build_object('mode', 'mode ' || m % 2)) \g /dev/null
SELECT ok(good.mu > r.mu + 1 AND poor.mu < r.mu - 1 AND untried.mu = r.mu AND untried.sigma > r.sigma,
          'a player''s modes lie around their base rating')
FROM ratings r, mode_rating(ladder, player, 'mode 0') good, mode_rating(ladder, player, 'mode 1') poor,
     mode_rating(ladder, player, 'mode 2') untried
WHERE ladder = 'modes' AND player = 'a';
SELECT is((m.mu, m.sigma), (r.mu, r.sigma), 'other models have one rating for all modes')
FROM ratings r, mode_rating(ladder, player, 'mode 0') m WHERE ladder = 'plain' AND player = 'a';
SELECT is(mu, 25::float8, 'a stranger has the starting rating') FROM mode_rating('modes', 'z', 'mode 0');
SELECT throws_ok($$SELECT mode_rating('modes', 'a', NULL)$$, '22004');

SELECT ok(sigma_after > 2 * sigma_before, 'uncertainty grows with absence')
FROM record_result('modes', '{a,b}', '{1,2}', '{1,2}', '2022-01-01') WHERE player = 'a';

SELECT create_ladder('squads', '{"model": "trueskill2", "party_offsets": [2]}'),
       create_queue('squads', '{"policy": "rules", "team_size": 2}') \g /dev/null
SELECT enqueue('squads', '{a,b}'), enqueue('squads', '{c}'), enqueue('squads', '{d}'), tick('squads') \g /dev/null
SELECT is(t.win_probability, (win_probability('{27,27,25,25}', array_fill(25 / 3::float8, '{4}'), '{1,1,2,2}'))[1],
          'the forecast of a queue''s match counts parties')
FROM match_teams t JOIN match_players USING (match_id, team) WHERE player = 'a' AND ticket_id IS NOT NULL;

SELECT alter_queue('squads', '{"team_gap": 0.1}') \g /dev/null
SELECT enqueue('squads', '{e,f}'), enqueue('squads', '{g}'), enqueue('squads', '{h}'),
       enqueue('squads', '{i}', skill => '{26}'), enqueue('squads', '{j}', skill => '{28}'), tick('squads') \g /dev/null
SELECT set_eq($$SELECT player, skill FROM match_players WHERE match_id = (SELECT max(match_id) FROM matches)$$,
              $$VALUES ('e', 27::float8), ('f', 27), ('i', 26), ('j', 28)$$,
              'and so does the matcher, which gives a party stronger opponents');

SELECT * FROM finish();
ROLLBACK;
