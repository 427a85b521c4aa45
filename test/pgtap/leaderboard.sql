-- What players see: the leaderboard, placement, tiers, divisions, progress and seasons.
BEGIN;
SELECT no_plan();
SELECT setseed(0.5);

SELECT matchmake.create_ladder('big', '{"mu": 20, "tiers": [{"name": "low"}, {"name": "high", "from": 2}]}');

-- The leaderboard as plain SQL gives it.
CREATE VIEW sorted AS
SELECT rank() OVER (ORDER BY rating DESC), player::text COLLATE "default", rating, games, tier,
       row_number() OVER (ORDER BY rating DESC, player) AS position, count(*) OVER () AS players
FROM matchmake.ratings WHERE ladder = 'big' AND rating IS NOT NULL AND season_games > 0;

CREATE FUNCTION agrees(label text) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    CREATE TEMP TABLE expected AS TABLE sorted;
    RETURN NEXT is(
        (SELECT array_agg(row(rank, player, rating, games, tier)::text) FROM matchmake.leaderboard('big', 1000000)),
        (SELECT array_agg(row(rank, player, rating, games, tier)::text ORDER BY position) FROM expected),
        label || ': the whole leaderboard');
    RETURN NEXT is_empty($query$
        SELECT e.player FROM expected e, greatest(least(e.position - 2, e.players - 4), 1) first
        WHERE (e.position % 97 = 1 OR e.position = e.players)
          AND (SELECT array_agg(row(rank, player)::text) FROM matchmake.leaderboard('big', 5, e.player))
              IS DISTINCT FROM (SELECT array_agg(row(rank, player)::text ORDER BY position) FROM expected
                                WHERE position BETWEEN first AND first + 4)$query$,
        label || ': around a player');
    DROP TABLE expected;
END $$;

CREATE FUNCTION play(matches integer) RETURNS bigint LANGUAGE sql AS $$
    SELECT count(*)
    FROM (SELECT ARRAY['a' || floor(random() * 1500), 'b' || floor(random() * 1500)] AS players,
                 ARRAY[1, floor(random() * 3)::int] AS ranks FROM generate_series(1, matches)) m,
         matchmake.record_result('big', players, '{1,2}', ranks)
$$;

SELECT is_empty($$SELECT * FROM matchmake.leaderboard('big')$$);
SELECT play(40);
SELECT agrees('a few results');

CREATE VIEW duels AS
SELECT m AS match_id, now() AS played_at, (ARRAY['a', 'b'])[team] || m AS player, team, team AS rank
FROM generate_series(0, 1499) m, generate_series(1, 2) team;
SELECT matchmake.import_history('big', 'duels'), matchmake_internal.fold_leaderboards();
SELECT agrees('long runs of equal ratings');

SELECT play(300);
SELECT agrees('with changes pending');
SELECT play(6000), matchmake_internal.fold_leaderboards();
SELECT agrees('after most players have moved');
SELECT is_empty('TABLE matchmake_internal.listing_change');
SELECT ok(block_count BETWEEN 2 AND 12, 'blocks split and join') FROM matchmake_internal.listing_summary;
SELECT count(play(6)), count(matchmake_internal.fold_leaderboards()) FROM generate_series(1, 300);
SELECT ok(count(*) BETWEEN 4 AND 400, 'small folds leave fragments, which do not pile up') FROM matchmake_internal.listing;
SELECT agrees('from fragments');

SELECT matchmake.alter_ladder('big', '{"placement_matches": 5}');
SELECT agrees('with more placement matches');
SELECT matchmake.void_players('big', '{a1,a2,b3}');
SELECT agrees('after a repair');
SELECT matchmake.alter_ladder('big', '{"leaderboard": false, "placement_matches": null}'), play(10);
SELECT throws_ok($$SELECT matchmake.leaderboard('big')$$, '55000');
SELECT matchmake.alter_ladder('big', '{"leaderboard": true}');
SELECT agrees('switched off and on');

SELECT is((SELECT count(*) FROM matchmake.leaderboard('big')), 100::bigint);
SELECT is_empty($$SELECT * FROM matchmake.leaderboard('big', 0)$$);
SELECT is_empty($$SELECT * FROM matchmake.leaderboard('big', around => 'nobody')$$);
SELECT throws_ok($$SELECT matchmake.leaderboard('big', -1)$$, '22023');
SELECT throws_ok($$SELECT matchmake.leaderboard('none')$$, '42704');

-- Divisions
SELECT set_eq($$SELECT player::text COLLATE "default" FROM matchmake.divisions$$, 'SELECT player FROM sorted',
              'every ranked player has a division');
SELECT ok(max(players) = 100 AND count(*) FILTER (WHERE players < 95) <= 2, 'each tier fills one division at a time')
FROM (SELECT count(*) AS players FROM matchmake.divisions GROUP BY tier, division) d;
CREATE TEMP TABLE rivals AS SELECT player FROM matchmake.division('big', 'a77');
SELECT play(2000);
SELECT set_has($$SELECT player FROM matchmake.division('big', 'a77')$$, 'TABLE rivals', 'rivals stay for the season');
SELECT is((SELECT rank FROM matchmake.division('big', 'a77') ORDER BY rating DESC LIMIT 1), 1::bigint);
SELECT throws_ok($$SELECT matchmake.division('none', 'a77')$$, '42704');
SELECT throws_ok($$SELECT matchmake.division('big', NULL)$$, '22004');

-- Seasons
CREATE TEMP TABLE final AS SELECT s.rank, s.player, s.rating, s.tier, r.mu, r.sigma, r.progress
FROM sorted s JOIN matchmake.ratings r ON r.player = s.player;
SELECT is(matchmake.start_season('big', reset => 0.25), 2);
SELECT is((SELECT season FROM matchmake.ladders), 2);
SELECT is_empty($$SELECT player FROM final f JOIN matchmake.ratings r USING (player)
                  WHERE abs(r.mu - (f.mu + (20 - f.mu) / 4)) > 1e-9 OR r.sigma <= f.sigma OR r.progress > 0$$,
                'a new season is a soft reset');
SELECT is_empty($$SELECT * FROM matchmake.leaderboard('big')$$, 'and ranks nobody until they play');
SELECT play(500), matchmake.rebuild_ladder('big');
SELECT agrees('in the next season');
SELECT is((SELECT count(*) FROM matchmake.divisions), (SELECT count(*) FROM sorted));
SELECT set_eq($$SELECT rank, player::text COLLATE "default", rating, tier::text COLLATE "default", mu, sigma, progress
                FROM matchmake.past_seasons WHERE season = 1 AND ended_at IS NOT NULL$$, 'TABLE final', 'the past one is kept');

-- Placement and progress
SELECT matchmake.create_ladder('small', '{"placement_matches": 2, "tiers": [{"name": "only"}]}');
SELECT count(*) FROM matchmake.record_result('small', '{a,b,c,d}', '{1,2,3,3}', '{1,2,2}', stats => '{"d": {"quit": true}}');
SELECT results_eq($$SELECT rating, tier, placement_matches_left, progress FROM matchmake.ratings WHERE ladder = 'small' ORDER BY player$$,
                  $$SELECT NULL::float8, NULL::text, 1, unnest('{30,15,15,0}'::bigint[])$$, 'placement hides the rating');
SELECT count(*) FROM matchmake.record_result('small', '{a,b}', '{1,2}', '{1,2}');
SELECT results_eq($$SELECT rank, player, tier, progress FROM matchmake.leaderboard('small')$$,
                  $$VALUES (1::bigint, 'a', 'only', 60::bigint), (2, 'b', 'only', 25)$$);

SELECT matchmake.create_ladder('sure'), matchmake.set_rating('sure', 'a', 45, 0.7), matchmake.set_rating('sure', 'b', 15, 0.7);
SELECT count(*) FROM matchmake.record_result('sure', '{a,b}', '{1,2}', '{1,2}');
SELECT cmp_ok(rating, '>=', 45 - 3 * 0.7::float8, 'a win never lowers the rating shown') FROM matchmake.leaderboard('sure', 1);

SET transaction_read_only = on;
SELECT is((SELECT count(*) FROM matchmake.leaderboard('big', 7, (SELECT min(player) FROM sorted))), 7::bigint,
          'it can be read in a read-only transaction');

SELECT finish();
ROLLBACK;
