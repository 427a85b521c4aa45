-- The pure functions against other libraries' answers; test/golden/README.md names them.
BEGIN;
SELECT no_plan();

CREATE TABLE trueskill (line jsonb);
CREATE TABLE weng_lin (line jsonb);
CREATE TABLE glicko2 (line jsonb);
\copy trueskill FROM 'test/golden/trueskill.jsonl'
\copy weng_lin FROM 'test/golden/weng_lin.jsonl'
\copy glicko2 FROM 'test/golden/glicko2.jsonl'

CREATE TYPE fields AS (
    mu float8[], sigma float8[], team int[], ranks int[], participation float8[], beta float8,
    tau float8, draw_probability float8, model text, epsilon float8, quality float8,
    rating float8, deviation float8, volatility float8,
    opponent_ratings float8[], opponent_deviations float8[], scores float8[]
);
CREATE TYPE golden AS (arguments fields, expected fields, tolerance float8, advisory boolean);

CREATE FUNCTION widest_gap(a float8[], b float8[]) RETURNS float8
RETURN (SELECT max(coalesce(abs(x - y), 'Infinity')) FROM unnest(a, b) AS pair (x, y));

CREATE VIEW trueskill_errors AS
SELECT advisory, tolerance,
       widest_gap(ours.mu || ours.sigma, (expected).mu || (expected).sigma) AS error,
       widest_gap(ours.mu, (expected).mu) / a.beta AS error_in_betas,
       abs(matchmake.trueskill_quality(a.mu, a.sigma, a.team, a.participation, a.beta)
           - (expected).quality) / ((expected).quality + 1e-300) AS quality_error
FROM trueskill, jsonb_populate_record(NULL::golden, line), LATERAL (SELECT (arguments).*) AS a,
     matchmake.trueskill_update(a.mu, a.sigma, a.team, a.ranks, a.participation, a.beta, a.tau,
                                a.draw_probability) AS ours;

SELECT is(count(*) FILTER (WHERE error <= tolerance), 152::bigint, 'trueskill_update')
FROM trueskill_errors WHERE NOT advisory;
SELECT is(count(*) FILTER (WHERE quality_error < 1e-9), 200::bigint, 'trueskill_quality')
FROM trueskill_errors;
SELECT cmp_ok(percentile_cont(0.5) WITHIN GROUP (ORDER BY error_in_betas), '<', 0.05::float8,
              'ties among several teams stay near the chained answer')
FROM trueskill_errors WHERE advisory;

SELECT is(count(*) FILTER (WHERE widest_gap(ours.mu || ours.sigma, (expected).mu || (expected).sigma)
                                 <= tolerance),
          98::bigint, 'weng_lin_update')
FROM weng_lin, jsonb_populate_record(NULL::golden, line), LATERAL (SELECT (arguments).*) AS a,
     matchmake.weng_lin_update(a.mu, a.sigma, a.team, a.ranks, a.model, a.beta, a.tau,
                               coalesce(a.epsilon, 0.1)) AS ours
WHERE NOT advisory;

SELECT is(count(*) FILTER (WHERE widest_gap(
              ARRAY[ours.rating, ours.deviation, ours.volatility * 1000],
              ARRAY[(expected).rating, (expected).deviation, (expected).volatility * 1000]
          ) <= tolerance), 200::bigint, 'glicko2_update')
FROM glicko2, jsonb_populate_record(NULL::golden, line), LATERAL (SELECT (arguments).*) AS a,
     matchmake.glicko2_update(a.rating, a.deviation, a.volatility, a.opponent_ratings,
                              a.opponent_deviations, a.scores, a.tau) AS ours;

SELECT * FROM finish();
ROLLBACK;
