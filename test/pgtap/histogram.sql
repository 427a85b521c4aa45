-- skill_histogram, percentile, quantile and scaled_skill.
BEGIN;
SELECT no_plan();

SELECT setseed(0.25) \g /dev/null
CREATE TABLE skills AS
SELECT sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random()) AS skill FROM generate_series(1, 100000);
CREATE TABLE normal AS SELECT matchmake.skill_histogram(skill) AS h FROM skills;

SELECT results_eq(
    $$SELECT round(matchmake.scaled_skill(h, s, 10)::numeric, 1) FROM normal, unnest('{0.5,1,1.5}'::float8[]) s$$,
    $$VALUES (6.9), (8.4), (9.3)$$, 'the worked example of the TrueMatch talk');

-- The worst error in percentile over every hundredth skill, both ways.
CREATE FUNCTION pg_temp.worst_error(expression text) RETURNS float8 LANGUAGE plpgsql AS $$
DECLARE
    worst float8;
BEGIN
    EXECUTE format($q$
        WITH s AS (SELECT x, row_number() OVER (ORDER BY x) AS n FROM (SELECT %s AS x FROM skills) t),
             h AS MATERIALIZED (SELECT matchmake.skill_histogram(x) AS h FROM s)
        SELECT max(greatest(abs(matchmake.percentile(h, x) - n / 1e5),
                            abs(matchmake.percentile(h, matchmake.quantile(h, n / 1e5)) - n / 1e5)))
        FROM s, h WHERE n %% 100 = 0$q$, expression) INTO worst;
    RETURN worst;
END $$;
SELECT cmp_ok(pg_temp.worst_error(e), '<', 0.001::float8, 'accurate for ' || e)
FROM unnest(ARRAY['skill', '1500 + 300 * skill', '1e9 + skill', '1e-9 * skill', 'exp(3 * skill)',
                  'CASE WHEN skill > 3.5 THEN 1e300 * skill ELSE 25 + skill END']) e;

CREATE TABLE small AS SELECT matchmake.skill_histogram(s) AS h FROM unnest('{4,2,NULL,1,2}'::float8[]) s;
SELECT is(h::text, '1:(1,1,1)(2,2,3)(4,4,4)', 'few skills are kept exactly, and nulls skipped') FROM small;
SELECT results_eq(
    $$SELECT matchmake.percentile(h, s) FROM small, unnest('{0,1,2,3,4,5}'::float8[]) s$$,
    $$SELECT unnest('{0,0.125,0.5,0.75,0.875,1}'::float8[])$$, 'ties stand at their middle rank');
SELECT results_eq(
    $$SELECT matchmake.quantile(h, p) FROM small, unnest('{0,0.25,0.5,0.75,1}'::float8[]) p$$,
    $$SELECT unnest('{1,1.5,2,3,4}'::float8[])$$, 'quantiles run from the least skill to the greatest');
SELECT is(matchmake.quantile('1:(-1e308,1e308,2)', 0.5), 0::float8, 'the widest range does not overflow');
SELECT ok(matchmake.skill_histogram(NULL) IS NULL, 'no skills give null');

SET LOCAL extra_float_digits = -10;
SELECT is(matchmake_internal.histogram_send(h::text::matchmake.histogram),
          matchmake_internal.histogram_send(h), 'text keeps every bit') FROM normal;
RESET extra_float_digits;

SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SET LOCAL max_parallel_workers_per_gather = 2;
CREATE FUNCTION pg_temp.plan_of(query text) RETURNS SETOF text LANGUAGE plpgsql AS
$$BEGIN RETURN QUERY EXECUTE 'EXPLAIN ' || query; END$$;
SELECT matches(string_agg(line, ' '), 'Finalize Aggregate.*Gather.*Partial Aggregate', 'the plan is parallel')
FROM pg_temp.plan_of('SELECT matchmake.skill_histogram(skill) FROM skills') line;
CREATE TABLE merged AS SELECT matchmake.skill_histogram(skill) AS h FROM skills;
SELECT is(merged.h::text, normal.h::text, 'and gives the very same histogram') FROM merged, normal;
CREATE TABLE nulls AS SELECT matchmake.skill_histogram(nullif(skill, skill)) AS h FROM skills;
SELECT ok(h IS NULL, 'also of nothing but nulls') FROM nulls;

CREATE TABLE stored AS
SELECT shift, matchmake.skill_histogram(shift + n) AS h FROM generate_series(1, 1000) n, unnest('{0,250}'::int[]) shift
GROUP BY shift;
SELECT results_eq('SELECT round(matchmake.quantile(h, 0)) FROM generate_series(1, 2) turn, stored ORDER BY turn, shift',
                  '{1,251,1,251}'::float8[], 'stored histograms take turns in one query');

SELECT throws_ok(format('SELECT %L::matchmake.histogram', input), '22P02', NULL, 'refuses ' || left(input, 30))
FROM unnest(ARRAY['', '1:', '2:(1,1,1)', '1:(1,1', '1:(1,1,1', '1:(1,1,1)x', '1:(,1,1)', '1:(2,1,2)', '1:(1,2,1)',
                  '1:(NaN,1,2)', '1:(1,Infinity,2)', '1:(1,1,0)', '1:(1,1,1.5)', '1:(1,1,1e30)',
                  '1:(1,2,2)(2,3,4)', '1:(1,2,2)(3,4,2)',
                  (SELECT '1:' || string_agg(format('(%s,%1$s,%1$s)', i), '') FROM generate_series(1, 1025) i)]) input;
SELECT throws_ok(format('SELECT matchmake.%s FROM small', call), '22023', NULL, 'refuses ' || call)
FROM unnest(ARRAY[$$skill_histogram('NaN')$$, $$skill_histogram('Infinity')$$, $$percentile(h, 'NaN')$$,
                  'quantile(h, 1.1)', $$quantile(h, 'NaN')$$, 'scaled_skill(h, 1, -1)']) call;

SELECT * FROM finish();
ROLLBACK;
