-- fit_ladder and compare_models, on simulated games.
SELECT no_plan();
SET search_path = matchmake, public;
SET client_min_messages = warning;
SELECT setseed(0.25) \g /dev/null

-- Duels of 30 players, with a large home advantage and two modes whose scores differ in size.
CREATE TABLE public.season AS
WITH seats AS (
    SELECT m, side, player, player / 10.0 + 1.0 * (side = 1)::int + 4 * random() AS performance
    FROM (SELECT m, floor(random() * 30)::int, 1 + floor(random() * 29)::int
          FROM generate_series(1, 1200) m) g (m, first, gap),
         LATERAL (VALUES (1, first), (2, (first + gap) % 30)) s (side, player)
)
SELECT m AS match_id, '2020-01-01'::date + m AS played_at, player, side AS team,
       rank() OVER (PARTITION BY m ORDER BY performance DESC) AS rank, side = 1 AS home,
       CASE m % 2 WHEN 0 THEN 'short' ELSE 'it''s "long"' END AS mode,
       -(performance + random()) * (1 + 9 * (m % 2)) AS "Faults taken"
FROM seats;
CREATE VIEW public.opening AS SELECT * FROM season WHERE match_id < 50;
CREATE VIEW public.all_draws AS SELECT match_id, played_at, player, team, 1 AS rank FROM season;

CREATE FUNCTION public.fill(name text, settings jsonb, history regclass) RETURNS void
LANGUAGE sql AS 'SELECT create_ladder(name, settings); SELECT import_history(name, history); SELECT NULL::void';
CREATE FUNCTION public.settings_of(name text) RETURNS jsonb
RETURN (SELECT settings FROM ladders WHERE ladder = name);

SELECT fill('main', '{"model": "trueskill2", "division_size": 7}', 'season'),
       fill('young', '{}', 'opening'),
       fill('drawn', '{}', 'all_draws'),
       fill('steered', '{"fixed_parameters": ["beta"], "beta": 3}', 'season'),
       fill('banded', '{"model": "elo", "k": [[1400, 40], [1600, 20]]}', 'season'),
       fill('nightly', '{"model": "glicko2", "scheduled_fit": "fit"}', 'season'),
       fill('rebuilt', '{"model": "weng_lin", "scheduled_fit": "fit_and_rebuild"}', 'season') \g /dev/null
CREATE TABLE public.ratings_before AS TABLE ratings;

CREATE TABLE public.ranking AS SELECT * FROM compare_models('main');
SELECT bag_eq('SELECT model FROM ranking', '{trueskill,trueskill2,elo,glicko2,weng_lin}'::text[],
              'every model is ranked');
SELECT is(array_agg(rank ORDER BY log_loss), '{1,2,3,4,5}', 'by log-loss') FROM ranking;
SELECT is(settings_of('main') -> 'home_advantage', '0', 'and nothing is stored');

CREATE TABLE public.fit AS SELECT * FROM fit_ladder('main');
SELECT ok(adopted AND log_loss < old_log_loss - 0.03, 'a better fit is adopted') FROM fit;
SELECT is(ARRAY[fitted_matches, holdout_matches], '{1080,120}', 'a tenth is held out') FROM fit;
SELECT ok(settings_of('main') @> (parameters || '{"division_size": 7}'),
          'the parameters are stored beside the ladder''s own settings') FROM fit;
SELECT ok(parameters @@ '$.statistics[0].name == "faults taken" && $.statistics[0].own < 0
                         && $.statistics[0].modes.size() == 2 && $.home_advantage > 0',
          'the statistic, its modes and the home advantage are found') FROM fit;
SELECT bag_eq('TABLE ratings', 'TABLE ratings_before', 'no rating changes');
SELECT ok(NOT again.adopted AND again.old_log_loss = fit.log_loss, 'a second fit has nothing to add')
FROM fit, fit_ladder('main') again;

SELECT rebuild_ladder('main') \g /dev/null
SELECT cmp_ok(abs(avg(-ln(win_probability)) - (SELECT log_loss FROM fit)), '<', 1e-6::float8,
              'the held-out score is that of the forecasts that the ladder makes')
FROM matches m JOIN match_teams USING (match_id)
WHERE m.ladder = 'main' AND external_id::int > 1080 AND rank = 1;

SELECT lives_ok(format('SELECT alter_ladder(%L, %L)', 'drawn', parameters),
                'the parameters of ' || model || ' are valid settings')
FROM ranking;

SELECT ok(NOT adopted AND outcome LIKE 'too little history: 49 matches%' AND log_loss IS NULL,
          'a short history') FROM fit_ladder('young');
SELECT ok(NOT adopted AND outcome LIKE '%no held-out match had a winner', 'a history of draws')
FROM fit_ladder('drawn');
SELECT throws_ok($$SELECT compare_models('young')$$, '55000');
SELECT ok(adopted AND parameters -> 'beta' = '3', 'a fixed parameter stays') FROM fit_ladder('steered');
SELECT ok(adopted AND parameters -> 'k' = '[[1400, 40], [1600, 20]]', 'and so do bands of K')
FROM fit_ladder('banded');
SELECT throws_ok($$SELECT alter_ladder('main', '{"fixed_parameters": ["bet"]}')$$, '22023');
SELECT throws_ok($$SELECT fit_ladder('nowhere')$$, '42704');
SELECT throws_ok($$SELECT fit_ladder('main', holdout => 1)$$, '22023');

-- The statements of the job, as pg_cron would run them.
SELECT statements FROM matchmake_internal.job_kinds WHERE job = 'fit' \gset
CREATE TABLE public.job (statement) AS :statements;
SELECT is(count(*), 2::bigint, 'the job covers the ladders that ask for it') FROM job;
\o /dev/null
TABLE job \gexec
\o
SELECT ok((settings_of(ladder) -> 'home_advantage')::float8 > 0, 'the job fits ' || ladder)
FROM unnest('{nightly,rebuilt}'::text[]) ladder;
SELECT bag_eq($$SELECT DISTINCT ladder FROM (TABLE ratings EXCEPT TABLE ratings_before) changed
                WHERE ladder IN ('nightly', 'rebuilt')$$,
              '{rebuilt}'::text[], 'and rebuilds only where asked');

SELECT * FROM finish();
