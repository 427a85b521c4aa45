-- The aggregate, and that it, the pure functions and a ladder agree under every model.
BEGIN;
SELECT no_plan();
SET search_path = matchmake, public;
SET client_min_messages = warning;

-- Two to four teams of two, with ties, drawn from 13 players.
CREATE TABLE public.history AS
SELECT m AS match_id, '2020-01-01'::timestamptz + m * interval '1 second' AS played_at,
       'p' || (m * 5 + seat * (1 + m % 12)) % 13 AS player, 10 * (seat / 2) AS team,
       abs(hashint4(m * 4 + seat / 2)) % 3 AS rank
FROM generate_series(1, 200) m, generate_series(0, 3 + 2 * (m % 3)) seat;

CREATE TABLE public.models AS
SELECT model, jsonb_build_object('model', model, 'placement_matches', 3) AS settings
FROM unnest('{trueskill,trueskill2,elo,glicko2,weng_lin}'::text[]) model;
DO $$ BEGIN PERFORM create_ladder(model, settings), import_history(model, 'history') FROM models; END $$;

SELECT is((SELECT count(*)
           FROM unnest((SELECT rate_matches(match_id, player, team, rank, m.settings ORDER BY match_id)
                        FROM history)) a
           JOIN ratings r ON (r.ladder, r.player, r.games) = (m.model, a.player, a.games)
           WHERE abs(a.mu - r.mu) + abs(a.sigma - r.sigma) < 1e-9),
          13::bigint, 'rate_matches gives what a ladder does under ' || m.model)
FROM models m;

SELECT is(settings -> 'k', '32', 'Elo shows its default K') FROM ladders WHERE ladder = 'elo';

CREATE FUNCTION public.after_duel(settings jsonb) RETURNS float8[] RETURN (
    SELECT ARRAY[r[1].mu, r[1].sigma] FROM (
        SELECT rate_matches(1, player, place, place, settings ORDER BY place)
        FROM (VALUES ('a', 1), ('b', 2)) v (player, place)) s (r));
CREATE FUNCTION public.near(a float8[], b float8[]) RETURNS boolean
RETURN abs(a[1] - b[1]) + abs(a[2] - b[2]) < 1e-9;

SELECT ok(near(after_duel(NULL), ARRAY[mu[1], sigma[1]]), 'null settings are TrueSkill''s defaults')
FROM trueskill_update('{25,25}', array_fill(25 / 3::float8, '{2}'), '{1,2}', '{1,2}');
SELECT ok(near(after_duel('{"model": "elo", "k": 20}'), '{1510,0}'), 'elo');
SELECT ok(near(after_duel('{"model": "glicko2"}'), ARRAY[rating, deviation]), 'glicko2')
FROM glicko2_update(1500, 350, 0.06, '{1500}', '{350}', '{1}');
SELECT ok(near(after_duel('{"model": "weng_lin", "variant": "bradley_terry", "sigma": 5}'),
               ARRAY[mu[1], sigma[1]]), 'weng_lin')
FROM weng_lin_update('{25,25}', '{5,5}', '{1,2}', '{1,2}', 'bradley_terry');

SELECT is(count(DISTINCT ratings), 1::bigint, 'an id may be of any type that hashes')
FROM unnest((
    SELECT ARRAY[
        rate_matches(match_id, player, team, rank ORDER BY match_id, player)::text,
        rate_matches(match_id::text, player, team, rank ORDER BY match_id, player)::text,
        rate_matches(md5(match_id::text)::uuid, player, team, rank ORDER BY match_id, player)::text,
        rate_matches(round(match_id, team / 10), player, team, rank ORDER BY match_id, player)::text,
        rate_matches(played_at, player, team, rank ORDER BY match_id, player)::text]
    FROM history)) ratings;
SELECT is(sum(games), (SELECT count(*) FROM history), 'each group is rated apart')
FROM (SELECT rate_matches(match_id, player, team, rank ORDER BY match_id) FROM history
      GROUP BY match_id % 7) g (ratings), unnest(ratings);
SELECT is(rate_matches(match_id, player, team, rank), NULL, 'no rows') FROM history WHERE false;

SELECT throws_ok(format('SELECT rate_matches(m, p, t, r) FROM (VALUES %s) v (m, p, t, r)', rows),
                 code, message, message)
FROM (VALUES
    ($$(1,'a',1,1), (1,'b',2,2), (2,'a',1,1), (2,'b',2,2), (1,'c',1,1), (1,'d',2,2)$$, '22023',
     'the rows of match 1 are not together'),
    ($$(1,'a',1,1), (1,'b',1,1)$$, '22023', 'match 1 has only one team'),
    ($$(1,'a',1,1), (1,'a',2,2)$$, '22023', 'match 1 has player "a" twice'),
    ($$(1,'a',1,1), (1,'b',1,2)$$, '22023', 'team 1 of match 1 has the different ranks 1 and 2'),
    ($$(1,'a',1,1), (1,NULL,2,2)$$, '22004', 'player must not be null'),
    ($$(1,'a',1,1), (1,'b',2,NULL)$$, '22004', 'rank must not be null'),
    ($$(point(1,1),'a',1,1)$$, '42804', 'match_id cannot be of type point')
) AS bad (rows, code, message);
SELECT throws_ok($$SELECT rate_matches(1, i::text, i, i) FROM generate_series(1, 1001) i$$, '54000');
SELECT throws_ok($$SELECT after_duel('{"model": "elo", "beta": 1}')$$, '22023');
SELECT throws_like($$SELECT rate_matches(match_id, player, team, rank,
                     jsonb_build_object('mu', match_id) ORDER BY match_id) FROM history$$,
                   'settings must be the same in every row%');

SELECT * FROM finish();
ROLLBACK;
