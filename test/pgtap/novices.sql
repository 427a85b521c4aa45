-- Training a novice model, serving it, its versions, and its evaluation.
BEGIN;
SELECT no_plan();
SET client_min_messages = error;
\i test/lib/novice_history.sql

SELECT novice_history(1, 2000) AS earlier, novice_history(2001, 2400) AS later \gset

-- Settings that keep the networks quick to train.
CREATE FUNCTION quick(more jsonb DEFAULT '{}') RETURNS jsonb
RETURN '{"max_steps": 200, "width": 8, "feed_forward": 8, "learning_rate": 0.01}' || more;

CREATE FUNCTION only_one(architecture text, form text DEFAULT 'pooled') RETURNS jsonb
RETURN quick(jsonb_build_object('candidates', jsonb_build_array(jsonb_build_object('form', form, 'architecture', architecture))));

CREATE FUNCTION skills(name text) RETURNS TABLE (player text, skill numeric) LANGUAGE sql
AS $$ SELECT player, round(skill::numeric, 2) FROM matchmake.ratings WHERE ladder = name ORDER BY 1 $$;

CREATE FUNCTION widest_gap(a text, b text) RETURNS float8
RETURN (SELECT max(abs(x.skill - y.skill)) FROM matchmake.ratings x JOIN matchmake.ratings y USING (player)
        WHERE x.ladder = a AND y.ladder = b);

CREATE FUNCTION estimated(name text) RETURNS bigint
RETURN (SELECT count(*) FROM matchmake.ratings WHERE ladder = name AND skill <> mu);

CREATE FUNCTION later_log_loss(name text) RETURNS float8
RETURN (SELECT avg(-ln(win_probability)) FROM matchmake.matches JOIN matchmake.match_teams USING (match_id)
        WHERE ladder = name AND rank = 1 AND external_id::int > 2000);

SELECT matchmake.create_ladder(name), matchmake.import_history(name, :'earlier')
FROM unnest('{plain,imported,live}'::text[]) name \g /dev/null

-- Training
CREATE TABLE run AS SELECT * FROM matchmake.train_novice_model('imported', quick());
SELECT results_eq('SELECT version, form, architecture FROM run',
    $$VALUES (1, 'pooled', 'linear'), (2, 'pooled', 'mmr_net'), (3, 'published', 'mmr_net')$$,
    'by default three candidates are compared');
SELECT results_eq('SELECT version FROM run WHERE activated', 'SELECT version FROM run ORDER BY log_loss LIMIT 1',
    'the best is activated');
SELECT results_eq($$SELECT version, active, log_loss FROM matchmake.novice_models ORDER BY 1$$,
    'SELECT version, activated, log_loss FROM run', 'and all are stored');
SELECT results_eq($$SELECT * FROM matchmake.train_novice_model('live', quick())$$, 'TABLE run',
    'training is repeatable');
SELECT isnt(log_loss, (SELECT log_loss FROM run WHERE version = 1), 'another seed gives another model')
FROM matchmake.train_novice_model('plain', only_one('linear') || '{"seed": 1, "activate": false}');
SELECT is(estimated('plain'), 0::bigint, 'which is not served unless it is activated');
SELECT is(bool_or(activated), false, 'a model that is no better than the active one is not activated')
FROM matchmake.train_novice_model('live', quick());

-- Serving
SELECT is(estimated('imported'), (SELECT count(*) FROM matchmake.ratings WHERE ladder = 'plain' AND games < 18),
    'activation gives an estimate to every novice, and to nobody else');
SELECT matchmake.import_history(name, :'later') FROM unnest('{plain,imported}'::text[]) name \g /dev/null
SELECT count(*) FROM (
    SELECT match_id, played_at, array_agg(player ORDER BY player), array_agg(team ORDER BY player),
           ARRAY[max(rank) FILTER (WHERE team = 1), max(rank) FILTER (WHERE team = 2)],
           jsonb_object_agg(player, stats)
    FROM (SELECT match_id, played_at, player, team, rank,
                 jsonb_build_object('character', "character", 'kills', z.kills, 'deaths', z.deaths, 'slices',
                     jsonb_build_array(jsonb_build_object('seconds', 60, 'kills', a.kills, 'deaths', a.deaths)))
          FROM :later a JOIN :later z USING (match_id, played_at, player, team, rank, "character")
          WHERE a.slice = 1 AND z.slice = 2) seat (match_id, played_at, player, team, rank, stats)
    GROUP BY 1, 2 ORDER BY 1
) m (id, at, players, team, ranks, stats),
matchmake.record_result('live', players, team, ranks, at, id::text, stats, '{"seconds": 120}') \g /dev/null

SELECT cmp_ok(later_log_loss('imported'), '<', later_log_loss('plain') - 0.03, 'later forecasts are better');
SELECT cmp_ok(widest_gap('live', 'imported'), '<', 1e-3::float8, 'live results give the estimates of an import');
SELECT cmp_ok(abs(later_log_loss('live') - later_log_loss('imported')), '<', 1e-5::float8, 'and its forecasts');
SELECT set_eq($$SELECT player, mu, sigma FROM matchmake.ratings WHERE ladder = 'imported'$$,
              $$SELECT player, mu, sigma FROM matchmake.ratings WHERE ladder = 'plain'$$,
              'no rating contains a prediction');
SELECT is_empty($$SELECT * FROM matchmake.ratings WHERE games >= 18 AND skill <> mu$$, 'an estimate ends at game 18');

SELECT matchmake.activate_novice_model('live', version), matchmake.activate_novice_model('imported', version),
       matchmake.rebuild_ladder('imported')
FROM (VALUES (2)) v (version) \g /dev/null
SELECT cmp_ok(widest_gap('live', 'imported'), '<', 1e-3::float8, 'activation gives the estimates of a rebuild');
SELECT cmp_ok(max(abs(r.skill - p.skill)), '<', 1e-3::float8, 'and so does novice_predictions')
FROM matchmake.novice_predictions('imported') p JOIN matchmake.ratings r USING (player, games)
WHERE ladder = 'imported';

CREATE TABLE step AS
SELECT games, abs(skill - lag(skill) OVER w) AS taken, abs(skill - mu) AS remaining
FROM matchmake.novice_predictions('imported', since => '-infinity') WINDOW w AS (PARTITION BY player ORDER BY games);
SELECT cmp_ok(avg(remaining) FILTER (WHERE games = 17), '<', avg(taken) FILTER (WHERE games > 9),
    'what is left to hand over at the end is less than an ordinary step') FROM step;

SELECT matchmake.create_queue('duel', '{"ladder": "live", "teams": 2, "team_size": 1, "policy": "rules"}'),
       matchmake.enqueue('duel', '{n595}'), matchmake.enqueue('duel', '{n594}'), matchmake.tick() \g /dev/null
SELECT results_eq(
    $$SELECT player, p.skill FROM matchmake.matches JOIN matchmake.match_players p USING (match_id)
      WHERE queue = 'duel' ORDER BY 1$$,
    $$SELECT player, skill FROM matchmake.ratings
      WHERE ladder = 'live' AND player IN ('n594', 'n595') AND skill <> mu ORDER BY 1$$,
    'the matcher uses the estimates');

-- Before a first game. In this history a team loses if it has a player in their first three games.
CREATE VIEW handicapped AS
SELECT match_id, played_at, player, team, kills,
       CASE WHEN bool_or(game <= 3) OVER (PARTITION BY match_id, team) THEN 3 ELSE rank END AS rank
FROM (SELECT *, row_number() OVER (PARTITION BY player ORDER BY match_id) AS game FROM :earlier WHERE slice = 2) seats;
SELECT matchmake.create_queue('debut', '{"policy": "rules"}'), matchmake.import_history('debut', 'handicapped'),
       matchmake.set_rating('debut', 'seeded', 25), matchmake.set_rating('debut', 'placed', 25) \g /dev/null
SELECT matchmake.train_novice_model('debut', only_one('linear')) \g /dev/null
SELECT matchmake.enqueue('debut', '{fresh}'), matchmake.enqueue('debut', '{seeded}'), matchmake.tick('debut') \g /dev/null
SELECT skill AS debut_skill, match_id AS debut_match, team AS debut_team FROM matchmake.match_players WHERE player = 'fresh' \gset
SELECT cmp_ok(:debut_skill, '<', 23., 'the matcher takes a debutant to be as weak as debutants have been');
SELECT is(skill, 25::float8, 'but not one who was given a rating') FROM matchmake.match_players WHERE player = 'seeded';
SELECT is(min(mu_before), 25::float8, 'the rating starts where it did')
FROM matchmake.record_result('debut', '{raw,placed}', '{1,2}', '{1,2}');
SELECT cmp_ok(abs(h.win_probability - t.win_probability), '<', 1e-9::float8, 'a match made elsewhere is forecast alike')
FROM matchmake.player_history h, matchmake.match_teams t
WHERE h.player = 'raw' AND (t.match_id, t.team) = (:debut_match, :debut_team);
SELECT matchmake.drop_queue('debut'), matchmake.drop_ladder('debut') \g /dev/null

SELECT matchmake.record_result('live', '{bare,odd,huge}', '{1,2,3}', '{2,2,1}',
    stats => '{"odd": {"unseen": 1, "character": "unseen", "quit": true}, "huge": {"kills": 1e15, "deaths": -1e15}}',
    details => '{"mode": "unseen"}') \g /dev/null
SELECT is(count(*), 3::bigint, 'missing, unseen and extreme features give a sane estimate')
FROM matchmake.ratings WHERE player IN ('bare', 'odd', 'huge') AND skill <> mu AND skill BETWEEN -100 AND 150;
SELECT matchmake.set_rating('live', 'bare', 40, 1) \g /dev/null
SELECT is(skill, 40::float8, 'a rating set by hand replaces the estimate') FROM matchmake.ratings WHERE player = 'bare';

-- Versions
CREATE TABLE before_switch AS SELECT * FROM skills('imported');
SELECT matchmake.activate_novice_model('imported', 3) \g /dev/null
SELECT results_ne($$SELECT * FROM skills('imported')$$, 'TABLE before_switch', 'another version gives other estimates');
SELECT matchmake.activate_novice_model('imported', 2) \g /dev/null
SELECT cmp_ok(max(abs(a.skill - b.skill)), '<=', 0.01, 'rolling back restores them')
FROM skills('imported') a JOIN before_switch b USING (player);
SELECT throws_ok($$SELECT matchmake.drop_novice_model('imported', 2)$$, '55006');
SELECT matchmake.drop_novice_model('imported', 1) \g /dev/null
SELECT throws_ok($$SELECT matchmake.activate_novice_model('imported', 1)$$, '42704', 'ladder "imported" has no novice model 1');

-- Evaluation
CREATE TABLE evaluation AS SELECT * FROM matchmake.evaluate_novice_model('imported', since => '2029-03-25 08:00Z');
SELECT results_eq('SELECT games FROM evaluation', 'SELECT nullif(generate_series(0, 17), 0)', 'results come by games played');
SELECT is(sum(estimates) FILTER (WHERE games > 0), sum(estimates) FILTER (WHERE games IS NULL), 'and add up') FROM evaluation;
SELECT results_eq(
    $$SELECT round(mae::numeric, 6), round(mse::numeric, 6), round(ladder_mae::numeric, 6) FROM evaluation WHERE games IS NULL$$,
    $$SELECT round(avg(abs(prediction - label))::numeric, 6), round(avg((prediction - label) ^ 2)::numeric, 6),
             round(avg(abs(mu - label))::numeric, 6)
      FROM matchmake.novice_predictions('imported', since => '2029-03-25 08:00Z')$$,
    'the errors are those of the predictions');

CREATE TABLE seat AS
SELECT match_id, played_at, player, rank, win_probability, mu_after,
       row_number() OVER w AS game, first_value(played_at) OVER w AS debut
FROM matchmake.player_history WHERE ladder = 'imported'
WINDOW w AS (PARTITION BY player ORDER BY played_at);
SELECT results_eq(
    $$SELECT matches, round(log_loss::numeric, 4), round(win_rate_h::numeric, 4) FROM evaluation WHERE games IS NULL$$,
    $$SELECT count(*), round(avg(-ln(p))::numeric, 4), round(avg((p > 0.5)::int), 4)
      FROM (SELECT max(win_probability) FILTER (WHERE rank = 1) FROM seat GROUP BY match_id
            HAVING bool_or(debut >= '2029-03-25 08:00Z' AND game BETWEEN 2 AND 18)
               AND count(*) FILTER (WHERE game = 1) < 2) m (p)$$,
    'log-loss and win-rate_h are those of the stored forecasts');
SELECT set_eq($$SELECT player, label FROM matchmake.novice_predictions('imported', NULL, '-infinity', 12) WHERE label IS NOT NULL$$,
              'SELECT player, mu_after FROM seat WHERE game = 12', 'a label is the rating after that game');
SELECT results_eq($$SELECT label_game, mae > 0 AND win_rate_h > 0.5 FROM matchmake.compare_novice_labels('plain', '{6,19}', quick())$$,
    'VALUES (6, true), (19, true)', 'labels can be compared');

SELECT results_eq(
    $$SELECT omnidirectional, count(*), bool_and(abs(total - 1) < 1e-5) FROM (
        SELECT omnidirectional, sum(weight) AS total FROM matchmake.novice_attention('imported', 'n500', game => 2)
        GROUP BY omnidirectional, head, from_layer, from_slice) token GROUP BY 1 ORDER BY 1$$,
    'VALUES (false, 12::bigint, true), (true, 8, true)', 'the attention of each token sums to 1');
SELECT throws_ok($$SELECT matchmake.novice_attention('imported', 'nobody')$$, '42704');
SELECT throws_ok($$SELECT matchmake.novice_attention('imported', 'n500', game => 18)$$, '22023');
SELECT throws_ok($$SELECT matchmake.novice_attention('plain', 'n500', 1)$$, '42809');
SELECT throws_ok($$SELECT matchmake.evaluate_novice_model('plain')$$, '55000');
SELECT throws_ok($$SELECT matchmake.evaluate_novice_model('imported', label_game => 0)$$, '22023');

-- Damage
UPDATE matchmake_internal.rating SET profile = '\x01' WHERE player = 'n595';
SELECT matchmake.record_result('imported', '{n595,n594}', '{1,2}', '{1,2}') \g /dev/null
SELECT ok(skill <> mu AND skill BETWEEN 0 AND 60, 'a damaged profile is started again')
FROM matchmake.ratings WHERE ladder = 'imported' AND player = 'n595';
UPDATE matchmake_internal.novice_model SET bytes = set_bit(bytes, 9999, 1 - get_bit(bytes, 9999)) WHERE version = 2;
SELECT is(count(*), 2::bigint, 'a damaged model loses no result')
FROM matchmake.record_result('imported', '{n595,n594}', '{1,2}', '{1,2}');
SELECT is(skill, mu, 'and gives no estimate') FROM matchmake.ratings WHERE ladder = 'imported' AND player = 'n595';
SELECT matchmake.create_queue('damaged', '{"ladder": "imported", "policy": "rules"}'),
       matchmake.enqueue('damaged', '{first}'), matchmake.enqueue('damaged', '{second}'), matchmake.tick('damaged') \g /dev/null
SELECT is(skill, 25::float8, 'nor does it keep a debutant from a match') FROM matchmake.match_players WHERE player = 'first';
SELECT is(damage, 'Its checksum is wrong.', 'the view says so') FROM matchmake.novice_models WHERE ladder = 'imported' AND active;
SELECT throws_ok($$SELECT matchmake.activate_novice_model('imported', 2)$$, 'XX001');
SELECT is(bool_or(activated), true, 'training replaces it') FROM matchmake.train_novice_model('imported', only_one('linear'));
DELETE FROM matchmake_internal.novice_model WHERE version = 2;
SELECT lives_ok($$SELECT matchmake.record_result('live', '{n595,n594}', '{1,2}', '{1,2}')$$, 'nor does a missing one');

SELECT matchmake.activate_novice_model('live', NULL) \g /dev/null
SELECT is(estimated('live'), 0::bigint, 'with no model, skill is mu again');

-- Other rating models and architectures
SELECT matchmake.alter_ladder('imported', '{"model": "elo"}') \g /dev/null
SELECT is(estimated('imported'), 0::bigint, 'a change of rating model retires the novice model');
SELECT throws_ok($$SELECT matchmake.activate_novice_model('imported', 3)$$, '55000');
SELECT ok(activated, 'a novice model helps ' || model)
FROM unnest('{elo,glicko2,weng_lin,trueskill2}'::text[]) model,
     LATERAL (SELECT model FROM matchmake.create_ladder(model, jsonb_build_object('model', model))) made (name),
     LATERAL (SELECT name FROM matchmake.import_history(name, :'earlier')) filled (ladder),
     matchmake.train_novice_model(ladder, only_one('linear'));
CREATE VIEW in_modes AS SELECT *, 'mode ' || match_id % 3 AS mode FROM :later;
SELECT matchmake.create_ladder('unaided', '{"model": "trueskill2"}'), matchmake.import_history('unaided', :'earlier'),
       matchmake.import_history('unaided', 'in_modes'), matchmake.import_history('trueskill2', 'in_modes') \g /dev/null
SELECT set_eq($$SELECT player, mu, sigma FROM matchmake.ratings WHERE ladder = 'trueskill2'$$,
              $$SELECT player, mu, sigma FROM matchmake.ratings WHERE ladder = 'unaided'$$,
              'and leaves skills in modes alone');

SELECT cmp_ok(mse, '<', 0.8 * (SELECT var_pop(label) FROM matchmake.novice_predictions('plain', 1, label_game => 12)),
    'the published ' || a || ' explains some of the label')
FROM unnest('{linear,mlp,gru,transformer,mmr_net_end}'::text[]) a,
     matchmake.train_novice_model('plain', only_one(a, 'published') || '{"activate": false, "label_game": 12}');

-- Sizes
SELECT matchmake.create_ladder('paper') \g /dev/null
SELECT matchmake.record_result('paper', ARRAY['p' || m / 3, 'q' || m / 3], '{1,2}', ARRAY[1 + m % 2, 2 - m % 2],
    stats => jsonb_build_object('p' || m / 3, counts || jsonb_build_object('character', m % 30,
                                'slices', to_jsonb(array_fill(counts, '{14}')))))
FROM generate_series(1, 90) m,
     LATERAL (SELECT jsonb_object_agg('s' || s, m * s % 7) FROM generate_series(1, 36) s) c (counts) \g /dev/null
SELECT is(parameters, 2071347, 'the paper''s sizes give its parameters')
FROM matchmake.train_novice_model('paper', '{"candidates": [{"form": "published"}], "label_game": 3, "max_steps": 1,
    "embedding": 20, "width": 160, "layers": 6, "heads": 10, "feed_forward": 320}');

CREATE VIEW crowds AS
SELECT m AS match_id, date '2029-01-01' + m AS played_at, player, seat AS team,
       rank() OVER (PARTITION BY m ORDER BY true_skill(player) + 30 * chance(m || player) DESC) AS rank,
       true_skill(player) + 5 * chance(player || m) AS score
FROM generate_series(1, 300) m, generate_series(1, 30) seat, concat('n', 5 * m + seat) player;
SELECT matchmake.create_ladder('crowds'), matchmake.import_history('crowds', 'crowds') \g /dev/null
SELECT ok(activated, 'it helps a free-for-all, whose matches outgrow a batch')
FROM matchmake.train_novice_model('crowds', only_one('linear') || '{"batch_size": 8}');

-- Nothing to gain
SELECT matchmake.create_ladder('empty') \g /dev/null
SELECT is_empty($$SELECT * FROM matchmake.train_novice_model('empty')$$, 'an empty ladder trains nothing');
SELECT matchmake.record_result('empty', '{a,b}', '{1,2}', '{1,2}') \g /dev/null
SELECT is_empty($$SELECT * FROM matchmake.train_novice_model('empty')$$, 'nor does one match');
CREATE VIEW coin_flips AS
SELECT match_id, played_at, player, team, 1 + (team + (chance(match_id::text) < 0.5)::int) % 2 AS rank, kills
FROM :earlier WHERE slice = 2;
SELECT matchmake.create_ladder('coin'), matchmake.import_history('coin', 'coin_flips') \g /dev/null
SELECT is(ARRAY[bool_or(log_loss < ladder_log_loss - 0.05), bool_or(activated)], '{t,f}',
          'on coin flips a model gains by doubting the ladder, and is not activated')
FROM matchmake.train_novice_model('coin', quick());

-- Bad settings
SELECT throws_ok(format('SELECT matchmake.train_novice_model(%L, %L)', 'plain', settings), code::char(5), NULL, settings)
FROM (VALUES ('{"epoch": 3}', '22023'), ('{"width": 30, "heads": 4}', '22023'), ('{"width": 100000}', '22023'),
             ('{"candidates": [{"form": "best"}]}', '22023'), ('{"statistics": ["kils"]}', '22023'),
             ('{"until": "soon"}', '22007'), ('[]', '22023')) bad (settings, code);
SELECT throws_ok($$SELECT matchmake.train_novice_model('nowhere')$$, '42704');
SELECT throws_ok($$SELECT matchmake.alter_ladder('plain', '{"scheduled_novice_training": {"sed": 1}}')$$, '22023');

SELECT matchmake.drop_ladder('plain') \g /dev/null
SELECT is(count(*), (SELECT count(*) FROM matchmake.novice_models), 'models go with their ladder')
FROM matchmake_internal.novice_model;

SELECT finish();
ROLLBACK;
