-- The views of results, on histories small enough to work out by hand.
BEGIN;
SELECT no_plan();
\i test/lib/playing.sql

CREATE FUNCTION r(float8) RETURNS numeric RETURN round($1::numeric, 3);

-- Under Elo a lead of 400 is a forecast of 10/11, and beta is about 200. Strong players win twice,
-- lose once and draw once, each against a new opponent. One more result is void.
SELECT matchmake.create_ladder('elo', '{"model": "elo", "k": 22}');
SELECT matchmake.set_rating('elo', 'strong' || n, 1900) FROM generate_series(1, 5) n;
SELECT count(*) FROM (VALUES (1, '{1,2}'::int[], 10, 2), (2, '{1,2}', 9, 2), (3, '{2,1}', 0, 9),
                             (4, '{1,1}', NULL, 1), (5, '{1,2}', 20, 0)) v (n, ranks, kills, deaths),
    matchmake.record_result('elo', ARRAY['strong' || n, 'new' || n], '{1,2}', ranks, external_id => n::text,
        stats => jsonb_build_object('strong' || n, jsonb_build_object('kills', kills, 'deaths', deaths)));
SELECT matchmake.void_match('elo', '5');

SELECT results_eq($$ SELECT team, r(skill), r(team_gap), r(win_probability), r(score), won
                     FROM matchmake.team_outcomes WHERE match_id IN (3, 4, 5) ORDER BY match_id, team $$,
    $$ VALUES (1, 1900.0, 400.0, 0.909, 0.0, false), (2, 1500, -400, 0.091, 1, true),
              (1, 1900, 400, 0.909, 0.5, NULL), (2, 1500, -400, 0.091, 0.5, NULL) $$, 'team_outcomes');
SELECT results_eq($$ SELECT day, matches::int, r(log_loss), r(chance_log_loss), r(predictability), r(win_rate_h),
                            r(win_rate_h_low) FROM matchmake.forecast_quality $$,
    $$ VALUES (date '2030-01-01', 3, r((2 * ln(1.1) + ln(11)) / 3), 0.693, 40.909, 0.667, 0.208) $$, 'forecast_quality');
SELECT results_eq($$ SELECT r(forecast_from), forecasts::int, wins::int, r(forecast) FROM matchmake.forecast_calibration $$,
    $$ VALUES (0.9, 3, 2, 0.909) $$, 'forecast_calibration');
SELECT results_eq($$ SELECT gap_from BETWEEN 380 AND 400 AND gap_to IS NULL, matches::int, r(win_rate), r(forecast) FROM matchmake.win_rate_by_gap $$,
    $$ VALUES (true, 4, 0.625, 0.909) $$, 'win_rate_by_gap');
SELECT results_eq($$ SELECT skill_band, seats::int, r(win_rate), r(forecast), r(fair_share)
                     FROM matchmake.win_rate_by_skill ORDER BY 1 $$,
    $$ VALUES (0, 4, 0.375, 0.091, 0.5), (2, 4, 0.625, 0.909, 0.5) $$, 'win_rate_by_skill');
SELECT results_eq($$ SELECT matches::int, wide_gaps::int, scored_seats::int, one_sided_seats::int,
                            one_sided_matches::int, r(one_sided_rate) FROM matchmake.lopsided_matches $$,
    $$ VALUES (4, 4, 3, 2, 2, 0.667) $$, 'lopsided_matches');
SELECT results_eq($$ SELECT seats::int, r(mu_mean), r(mu_created) FROM matchmake.rating_drift $$,
    $$ VALUES (8, 1700.0, 0.0) $$, 'rating_drift: Elo creates nothing');
SELECT results_eq($$ SELECT game, players::int, r(step_mean), distance_mean FROM matchmake.rating_convergence $$,
    $$ VALUES (1, 8, 8.25, NULL::float8) $$, 'rating_convergence: steps of 2, 2, 20 and 9');
SELECT results_eq($$ SELECT rank, r(score), r(mu_before), r(mu_after) FROM matchmake.player_history
                     WHERE player IN ('new3', 'new5') $$, $$ VALUES (1, 1.0, 1500.0, 1520.0) $$, 'player_history');

-- Fifty wins, where ratings hardly move: 25 beyond the forecast, whose deviation is sqrt(50) / 2.
SELECT matchmake.create_ladder('boost', '{"model": "elo", "k": 0.0001}');
SELECT count(*) FROM generate_series(1, 50) n,
    matchmake.record_result('boost', ARRAY['smurf', 'victim' || least(n / 2, 23)], '{1,2}', '{1,2}');
SELECT results_eq($$ SELECT player::text COLLATE "default", r(wins), r(surprise) FROM matchmake.overperformers $$,
    $$ VALUES ('smurf', 50.0, 7.071) $$, 'overperformers');
SELECT set_eq($$ SELECT concat_ws(' ', player, opponent, meetings, wins, losses, share_of_games, round(mu_gained * 1e5))
                 FROM matchmake.repeat_opponents $$,
    ARRAY['smurf victim23 5 5 0 0.1 25', 'victim23 smurf 5 0 5 1 -25'], 'repeat_opponents');
SELECT results_eq($$ SELECT settled_players::int, r(distance_mean * 1e5 / 100) FROM matchmake.rating_convergence
                     WHERE ladder = 'boost' AND game = 10 $$, $$ VALUES (1, 2.0) $$, 'the 10th rating is 40 steps from the 50th');

-- Through a queue, the skills are those that the matcher went by.
SELECT new_queue('pairs', '{"team_size": 2}');
SELECT matchmake.enqueue('pairs', '{a,b}', skill => '{30,20}'), matchmake.enqueue('pairs', '{c}', skill => '{25}'),
       matchmake.enqueue('pairs', '{d}', skill => '{25}'), matchmake.tick();
SELECT count(*) FROM matchmake.match_players p, matchmake.report_result(p.match_id, ARRAY[p.team, 3 - p.team]) WHERE p.player = 'a';
SELECT results_eq($$ SELECT largest_party, other_party, teams::int, r(win_rate), r(forecast) FROM matchmake.win_rate_by_party $$,
    $$ VALUES (2, 1, 1, 1.0, 0.5) $$, 'win_rate_by_party');
SELECT bag_eq($$ SELECT skill_band FROM matchmake.win_rate_by_skill WHERE ladder = 'pairs' $$, '{-1,0,1}'::int[],
              'bands go by the matcher''s skills');
SELECT results_eq($$ SELECT with_favourite::int, win_rate_h FROM matchmake.forecast_quality WHERE ladder = 'pairs' $$,
    $$ VALUES (0, NULL::float8) $$, 'equal teams have no favourite');

SELECT matchmake.create_ladder('race');
SELECT count(*) FROM matchmake.record_result('race', '{a,b,c,d}', '{1,2,3,4}', '{3,1,2,2}');
SELECT results_eq($$ SELECT r(log_loss), r(chance_log_loss) FROM matchmake.forecast_quality WHERE ladder = 'race' $$,
    $$ VALUES (1.386, 1.386) $$, 'four equal teams score ln 4');

SELECT * FROM finish();
ROLLBACK;
