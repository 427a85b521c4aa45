-- A repair goes back only as far as it must, and still gives exactly what a whole rebuild gives.
BEGIN;
SELECT no_plan();
SELECT setseed(0.25);

-- Four of a growing crowd, in one of three modes or none.
CREATE FUNCTION play(ladder text, m integer, hour integer) RETURNS void LANGUAGE sql AS $$
    SELECT FROM (SELECT ARRAY(SELECT 'p' || n FROM generate_series(1, 6 + m / 5) n ORDER BY random() LIMIT 4)) s (players),
        matchmake.record_result(ladder, players, '{1,2,1,2}', ARRAY[1, floor(3 * random())::integer],
            timestamptz '2024-01-01Z' + hour * interval '1 h', m::text,
            jsonb_build_object(players[1], jsonb_build_object('participation', m % 5 / 4.0, 'quit', m % 7 = 0)),
            jsonb_build_object('mode', 'm' || nullif(m % 4, 0)))
$$;

-- Everything that is stored, to the last bit.
CREATE FUNCTION state(ladder text) RETURNS text LANGUAGE sql AS $$
    SELECT md5(concat(
        (SELECT string_agg(r::text, '' ORDER BY player) FROM matchmake_internal.rating r WHERE ladder_id = l.ladder_id),
        (SELECT string_agg(r::text, '' ORDER BY match_id) FROM matchmake_internal.result r WHERE ladder_id = l.ladder_id),
        (SELECT string_agg(b::text, '') FROM matchmake.leaderboard(ladder) b)))
    FROM matchmake_internal.ladder l WHERE name = ladder
$$;

-- Returns the first repair that a rebuild would amend.
CREATE FUNCTION first_wrong_repair(model text) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    recent text;
    repaired text;
BEGIN
    PERFORM matchmake.create_ladder(model, jsonb_build_object('model', model, 'placement_matches', 2));
    PERFORM matchmake.alter_ladder(model, '{"mode_sigma": 2, "drift": 0.5}') WHERE model = 'trueskill2';
    FOR m IN 1..200 LOOP
        PERFORM matchmake.set_rating(model, 'p' || 7 + m / 5, 30) WHERE m % 15 = 0;
        PERFORM play(model, m, m / 2 - CASE WHEN random() < 0.1 THEN floor(8 * random())::integer ELSE 0 END);
        PERFORM matchmake.set_rating(model, 'p1', 20) WHERE m % 47 = 0;
        PERFORM matchmake.start_season(model) WHERE m % 83 = 0;
        PERFORM matchmake.alter_ladder(model, jsonb_build_object('progress_per_win', m)) WHERE m % 71 = 0;
        PERFORM matchmake.alter_ladder(model, jsonb_build_object('placement_boost', 3)) WHERE m = 111;
        CONTINUE WHEN m % 4 <> 0;

        recent := greatest(m - floor(9 * random()), 1);
        IF m % 12 = 0 THEN
            PERFORM matchmake.correct_result(match_id, '{2,1}', details => '{"mode": "m9"}')
            FROM matchmake.matches WHERE ladder = model AND external_id = recent;
        ELSIF m % 20 = 0 THEN
            CONTINUE WHEN matchmake.void_players(model, ARRAY['p2', 'p' || 5 + m / 5],
                                                 timestamptz '2024-01-01Z' + (m / 2 - 5) * interval '1 h') = 0;
        ELSE
            CONTINUE WHEN NOT matchmake.void_match(model, recent);
        END IF;
        repaired := state(model);
        PERFORM matchmake.rebuild_ladder(model);
        IF state(model) <> repaired THEN
            RETURN m;
        END IF;
    END LOOP;
    RETURN NULL;
END $$;

SELECT is(first_wrong_repair(model), NULL, model || ': each repair gives what a rebuild does')
FROM unnest('{trueskill,trueskill2,elo,glicko2,weng_lin}'::text[]) model;

-- A replay that reaches the first result rewrites the forecast that is spoilt here.
CREATE FUNCTION reaches_the_start(ladder text, meanwhile text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM matchmake.create_ladder(ladder), matchmake.alter_ladder(ladder, '{"beta": 3}');
    PERFORM play(ladder, m, m) FROM generate_series(1, 10) m;
    UPDATE matchmake_internal.result SET forecast = '{7,7}' WHERE external_id = '1';
    EXECUTE meanwhile USING ladder;
    PERFORM matchmake.void_match(ladder, '8');
    RETURN (SELECT win_probability <> 7 FROM matchmake.matches m JOIN matchmake.match_teams USING (match_id)
            WHERE m.ladder = reaches_the_start.ladder AND external_id = '1' AND team = 1);
END $$;

SELECT is(reaches_the_start(name, 'SELECT ' || meanwhile), whole,
          format('after %s, a repair replays %s', name, CASE WHEN whole THEN 'everything' ELSE 'a part' END))
FROM (VALUES ('nothing', '$1', false),
             ('a late result', 'play($1, 11, 4)', false),
             ('a starting rating', $$matchmake.set_rating($1, 'newcomer', 30)$$, false),
             ('new tiers', $$matchmake.alter_ladder($1, '{"tiers": [{"name": "all"}]}')$$, false),
             ('a very late result', 'play($1, 11, 0)', true),
             ('new parameters', $$matchmake.alter_ladder($1, '{"beta": 4}')$$, true),
             ('a new season', 'matchmake.start_season($1)', true)) c (name, meanwhile, whole);

SELECT matchmake.create_ladder('alone'), play('alone', 1, 1), matchmake.set_rating('alone', 'given', 30);
SELECT count(*) FROM matchmake.record_result('alone', '{given,new}', '{1,2}', '{1,2}', external_id => 'last');
SELECT matchmake.void_match('alone', 'last');
SELECT results_eq($$SELECT player, mu, games FROM matchmake.ratings WHERE ladder = 'alone' AND player !~ '^p'$$,
                  $$VALUES ('given' COLLATE "C", 30::float8, 0)$$, 'only a starting rating outlasts the only match');

UPDATE matchmake_internal.result SET undo = '{1,2}' WHERE external_id = '10';
SELECT throws_ok($$SELECT matchmake.void_match('nothing', '9')$$, 'XX001');
SELECT matchmake.rebuild_ladder('nothing');
SELECT ok(matchmake.void_match('nothing', '9'), 'a rebuild mends a damaged record');

SELECT finish();
ROLLBACK;
