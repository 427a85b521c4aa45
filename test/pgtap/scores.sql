-- The aggregates that judge forecasts.
BEGIN;
SELECT no_plan();

CREATE TABLE few (p float8, won boolean);
INSERT INTO few VALUES (0.8, true), (0.85, false), (0.3, false), (1, true), (NULL, true), (0.6, NULL);

SELECT is(round(matchmake.predictability(p)::numeric, 9), 29.0, 'predictability: (30 + 35 + 20 + 50 + 10) / 5') FROM few;
SELECT is(round(matchmake.log_loss(p, won)::numeric, 9), round(-ln(0.8 * 0.15 * 0.7) / 4, 9), 'log_loss') FROM few;
SELECT is(round(matchmake.log_loss(1, false)::numeric, 1), 34.5, 'a certainty that fails is finite');
SELECT results_eq($$
    SELECT forecast_from::numeric, forecasts::int, wins::int, round(forecast::numeric, 9), win_rate::numeric
    FROM unnest((SELECT matchmake.calibration(p, won) FROM few))
$$, $$ VALUES (0.3, 1, 0, 0.3, 0), (0.8, 2, 1, 0.825, 0.5), (0.9, 1, 1, 1, 1) $$, 'calibration');
SELECT ok((matchmake.predictability(p), matchmake.log_loss(p, won), matchmake.calibration(p, won)) IS NULL,
          'no rows give null') FROM few WHERE false;
SELECT results_eq($$ SELECT round(matchmake.predictability(p) OVER (ORDER BY p ROWS 1 PRECEDING))::int
                     FROM unnest('{0.5,0.6,0.9}'::float8[]) p $$, '{0,5,25}'::int[], 'they work as windows');

-- The ends solve (p - end)^2 = 1.96^2 end (1 - end) / n.
SELECT results_eq($$ SELECT round(low::numeric, 4), round(high::numeric, 4)
                     FROM (VALUES (81, 263), (0, 20), (29, 29)) v (k, n), matchmake.wilson_interval(k, n) $$,
                  $$ VALUES (0.2553, 0.3662), (0, 0.1611), (0.8830, 1) $$, 'Wilson''s interval');
SELECT ok(matchmake.wilson_interval(0, 0) IS NULL, 'no trials give no rate');

SELECT throws_ok('SELECT matchmake.' || call, '22023', NULL, call)
FROM unnest(ARRAY['predictability(1.1)', 'log_loss(-0.1, true)', $$calibration('NaN', true)$$,
                  'wilson_interval(3, 2)', $$wilson_interval(1, 'Infinity')$$]) call;
SELECT throws_ok($$ SELECT matchmake_internal.log_loss_add('{1}', 0.5, true) $$, '22023');

CREATE TABLE many AS SELECT n / 20000::float8 AS p, n % 3 = 0 AS won FROM generate_series(1, 19999) n;
CREATE VIEW scores AS
SELECT round(matchmake.predictability(p)::numeric, 8) AS points, round(matchmake.log_loss(p, won)::numeric, 8) AS loss,
       (matchmake.calibration(p, won))[4].wins FROM many;
SET parallel_setup_cost = 0;
SET min_parallel_table_scan_size = 0;
CREATE FUNCTION plan_of(query text) RETURNS SETOF text LANGUAGE plpgsql AS $$ BEGIN RETURN QUERY EXECUTE 'EXPLAIN ' || query; END $$;
SELECT ok(bool_or(line LIKE '%Partial Aggregate%'), 'they run in parallel') FROM plan_of('TABLE scores') line;
CREATE TABLE in_parallel AS TABLE scores;
SELECT results_eq('TABLE in_parallel', $$
    SELECT round(avg(100 * abs(p - 0.5))::numeric, 8), round(avg(-ln(CASE WHEN won THEN p ELSE 1 - p END))::numeric, 8),
           count(*) FILTER (WHERE won AND p >= 0.3 AND p < 0.4) FROM many
$$, 'and agree with plain SQL');

SELECT * FROM finish();
ROLLBACK;
