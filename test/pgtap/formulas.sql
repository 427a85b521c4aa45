-- The pure rating functions: worked examples, cases that break other libraries, and bad input.
BEGIN;
SELECT no_plan();
SET search_path = matchmake, public;

CREATE FUNCTION public.rounded(numbers float8[], places int) RETURNS numeric[]
RETURN ARRAY(SELECT round(n::numeric, places) FROM unnest(numbers) n);

SELECT is(rounded(ARRAY[elo_expected(1500, 1900), elo_expected(1500, 1900, scale => 800)], 4),
          '{0.0909,0.2403}', 'elo_expected');
SELECT is(rounded(ARRAY[rating, opponent], 0), '{1529,1871}', 'an upset moves 29 points')
FROM elo_update(1500, 1900, 1);
SELECT is(rounded(ARRAY[rating, opponent], 0), '{1497,1903}', 'the expected loss moves 3')
FROM elo_update(1500, 1900, 0);

SELECT is(rounded(mu || sigma, 3), '{29.396,20.604,7.171,7.171}', 'two new players')
FROM trueskill_update('{25,25}', array_fill(25 / 3::float8, '{2}'), '{1,2}', '{1,2}');
SELECT is(rounded(mu || sigma, 6), '{-273.059902,-75.847577,2.682781,2.079893}', 'a vast upset')
FROM trueskill_update('{-323.263,-48.441}', '{2.965,2.190}', '{1,2}', '{1,2}');
SELECT is(rounded(mu || sigma, 6), '{3453,38,74.672619,180.277564}', 'a foregone win')
FROM trueskill_update('{3453,38}', '{74,180}', '{1,2}', '{1,2}', beta => 240, tau => 10);
SELECT is(rounded(ARRAY[u.mu[1], u.mu[100], u.sigma[1]], 5), '{27.14293,22.85707,0.97638}',
          'a hundred places')
FROM (SELECT array_agg(i) FROM generate_series(1, 100) i) AS s (places),
     trueskill_update(array_fill(25, '{100}'), array_fill(1, '{100}'), places, places) u;
SELECT ok(mu[1] = mu[3] AND sigma[1] = sigma[3] AND mu[1] > mu[2], 'tied equals stay equal')
FROM trueskill_update('{25,25,25}', '{8,8,8}', '{1,2,3}', '{1,2,1}');
SELECT is(rounded(sigma, 3), '{6.455,6.455}', 'an impossible draw')
FROM trueskill_update('{25,25}', array_fill(25 / 3::float8, '{2}'), '{1,2}', '{1,1}',
                      draw_probability => 0);
SELECT is(mu[2], 30::float8, 'a player who did not play keeps their mean')
FROM trueskill_update('{25,30,25}', '{8,8,8}', '{1,1,2}', '{1,2}', '{1,0,1}');

SELECT is(rounded(ARRAY[trueskill_quality('{25,25}', array_fill(25 / 3::float8, '{2}'), '{1,2}')], 4),
          '{0.4472}', 'the quality of two new players');
SELECT is(rounded(win_probability('{30,25}', '{3,4}', '{1,2}', beta => 1e-6), 4), '{0.8413,0.1587}',
          'a lead of one deviation');
SELECT is(rounded(win_probability('{9,9,9,9}', '{3,3,3,3}', '{1,2,3,4}'), 9), '{0.25,0.25,0.25,0.25}',
          'equal teams have equal chances');

SELECT is(rounded(ARRAY[rating, deviation, volatility * 100], 2), '{1464.05,151.52,6.00}',
          'Glickman''s example')
FROM glicko2_update(1500, 200, 0.06, '{1400,1550,1700}', '{30,100,300}', '{1,0,0}');
SELECT is(rounded(ARRAY[rating, deviation], 4), '{1500,200.2714}', 'an idle period')
FROM glicko2_update(1500, 200, 0.06, '{}', '{}', '{}');
SELECT ok(mu[2] = mu[4] AND mu[2] > mu[3], 'Plackett-Luce puts a shared place above the next')
FROM weng_lin_update('{25,25,25,25,25}', '{8,8,8,8,8}', '{1,2,3,4,5}', '{1,2,3,2,4}');

SELECT throws_ok('SELECT ' || call, code, message, call) FROM (VALUES
    ($$elo_expected('NaN', 1)$$, '22023', 'rating must be between -1000000000 and 1000000000, not NaN'),
    ($$elo_update(1, NULL, 1)$$, '22004', 'opponent must not be null'),
    ($$elo_update(1, 1, 2)$$, '22023', 'score must be between 0 and 1, not 2'),
    ($$trueskill_update('{1,2}', '{1}', '{1,2}', '{1,2}')$$, '22023',
     'mu and sigma must have the same length, not 2 and 1'),
    ($$trueskill_update('{1,2}', '{1,-1}', '{1,2}', '{1,2}')$$, '22023',
     'sigma[2] must be between 0 and 1000000000, not -1'),
    ($$trueskill_update('{1,NULL}', '{1,1}', '{1,2}', '{1,2}')$$, '22004', 'mu must not contain nulls'),
    ($$trueskill_update('{{1,2}}', '{1,1}', '{1,2}', '{1,2}')$$, '2202E', NULL),
    ($$trueskill_update('{}', '{}', '{}', '{}')$$, '22023', 'a match must have at least two teams, not 0'),
    ($$trueskill_update('{1,2}', '{1,1}', '{1,1}', '{1}')$$, '22023', NULL),
    ($$trueskill_update('{1,2}', '{1,1}', '{0,1}', '{1,2}')$$, '22023', NULL),
    ($$trueskill_update('{1,2,3}', '{1,1,1}', '{1,3,3}', '{1,2,3}')$$, '22023', 'team 2 has no players'),
    ($$trueskill_update('{1,2}', '{1,1}', '{1,2}', '{1,2,3}')$$, '22023', NULL),
    ($$trueskill_update('{1,2}', '{1,1}', '{1,2}', '{1,2}', '{1,1.5}')$$, '22023', NULL),
    ($$trueskill_update('{1,2}', '{1,1}', '{1,2}', '{1,2}', draw_probability => 1)$$, '22023', NULL),
    ($$trueskill_quality('{1,Infinity}', '{1,1}', '{1,2}')$$, '22023', NULL),
    ($$win_probability('{1,2}', '{1,1}', '{1,2}', beta => 0)$$, '22023', NULL),
    ($$win_probability(array_fill(1, '{1001}'), '{}', '{}')$$, '54000', NULL),
    ($$weng_lin_update('{1,2}', '{1,1}', '{1,2}', '{1,2}', 'bradley')$$, '22023', 'unknown model "bradley"; the nearest is "bradley_terry"'),
    ($$glicko2_update(1500, 200, 0, '{}', '{}', '{}')$$, '22023', NULL),
    ($$glicko2_update(1500, 200, 0.06, '{1}', '{1}', '{}')$$, '22023', NULL)
) AS bad (call, code, message);

SELECT * FROM finish();
ROLLBACK;
