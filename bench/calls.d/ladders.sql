-- Ladders: results, repairs, adjustments and leaderboards. The floors work on the same tables.

SET matchmake.clock = '2030-01-01Z';

SELECT matchmake.create_ladder('ladder ' || n) FROM generate_series(1, sized(100)) n;
SELECT matchmake.create_ladder('arena', '{"tiers": [{"name": "bronze"}, {"name": "gold", "from": 15}]}');

-- 4,000 players have ten matches of 4v4 each. The first half are in a past season.
CREATE TABLE history AS
SELECT m AS match_id, timestamptz '2020-01-01Z' + m * interval '1 min' AS played_at,
       player_id(floor(random() * sized(500))::integer * 8 + seat) AS player, 1 + seat % 2 AS team,
       1 + (seat + (hashint4(m) & 1)) % 2 AS rank
FROM generate_series(1, sized(5000)) m, generate_series(0, 7) seat;
CREATE VIEW first_season AS SELECT * FROM history WHERE match_id <= sized(5000) / 2;
SELECT matchmake.import_history('arena', 'first_season');
SELECT matchmake.start_season('arena');
SELECT matchmake.import_history('arena', 'history');
SELECT matchmake_internal.fold_leaderboards() FROM generate_series(1, 5);

SELECT ladder_id AS arena FROM matchmake_internal.ladder WHERE name = 'arena' \gset
CREATE VIEW rating AS SELECT * FROM matchmake_internal.rating WHERE ladder_id = :arena;
CREATE VIEW result AS SELECT * FROM matchmake_internal.result WHERE ladder_id = :arena;

-- The n-th of the ladder's players, over and over.
CREATE FUNCTION member(n integer) RETURNS text IMMUTABLE RETURN player_id(n % sized(4000));

SELECT add_case('create_ladder, among 100',
    $$PERFORM matchmake.create_ladder('new ' || i, '{"beta": 5}')$$,
    $$INSERT INTO matchmake_internal.ladder VALUES (-i, 'new ' || i, '{"beta": 5}', now(), 0)$$, calls => 100);
SELECT add_case('alter_ladder, a parameter',
    $$PERFORM matchmake.alter_ladder('arena', jsonb_build_object('beta', i))$$,
    $$UPDATE matchmake_internal.ladder SET settings = settings || jsonb_build_object('beta', i)
      WHERE name = 'arena'$$, calls => 20,
    reason => 'It checks the new settings, and compares the model''s parameters with the old ones.');
SELECT add_case('ladders, all 100', 'PERFORM * FROM matchmake.ladders',
    'PERFORM *, settings || settings FROM matchmake_internal.ladder', calls => 5,
    reason => 'It writes out every setting in force, where the table holds only those that were given.');
SELECT add_case('the worker''s look at 100 idle leaderboards', 'PERFORM matchmake_internal.fold_leaderboards()',
    'PERFORM (SELECT 1 FROM matchmake_internal.listing_change c WHERE c.ladder_id = l.ladder_id ORDER BY turn LIMIT 1)
     FROM matchmake_internal.ladder l', calls => 5);
SELECT add_case('drop_ladder, 40,000 rows', $$PERFORM matchmake.drop_ladder('arena')$$,
    'DELETE FROM result; DELETE FROM rating; DELETE FROM matchmake_internal.appearance;
     DELETE FROM matchmake_internal.season_rating; DELETE FROM matchmake_internal.division_member',
    reason => 'It finds one ladder''s rows by index, out of the cache as they grow. The floor empties whole tables.');

CREATE TABLE lineups AS
SELECT shape, n, array_agg(player_id(n * seats + seat) ORDER BY seat) AS players,
       array_agg(1 + seat % teams ORDER BY seat) AS team, ARRAY(SELECT generate_series(1, teams)) AS ranks,
       jsonb_object_agg(player_id(n * seats + seat), jsonb_build_object('kills', seat, 'deaths', n)) AS stats
FROM (VALUES ('1v1', 2, 2), ('5v5', 2, 10), ('100-player free-for-all', 100, 100)) s (shape, teams, seats),
     generate_series(1, 400 / seats) n, generate_series(0, seats - 1) seat
GROUP BY shape, teams, n;
CREATE INDEX ON lineups (shape, n);

SELECT add_case('record_result, ' || shape,
    format($$PERFORM r.* FROM lineups l, matchmake.record_result(
                 'arena', l.players, l.team, l.ranks, external_id => 'new ' || i, stats => l.stats) r
             WHERE shape = %L AND n = i$$, shape),
    format($$WITH lineup AS (SELECT * FROM lineups WHERE shape = %L AND n = i), stored AS (
                 INSERT INTO matchmake_internal.result (match_id, turn, batch, played_at, ladder_id, voided,
                                                        external_id, players, team, ranks, forecast, ratings)
                 SELECT -i, i, i, now(), %s, false, 'new ' || i, players, team, ranks, ranks, team FROM lineup
             ), indexed AS (
                 INSERT INTO matchmake_internal.appearance SELECT -i, unnest(players), ARRAY[-i] FROM lineup
             )
             INSERT INTO matchmake_internal.rating AS r
             SELECT %2$s, 1, 25, 8, 0, 0, now(), NULL, 1, unnest(players) FROM lineup
             ON CONFLICT (ladder_id, player) DO UPDATE SET games = r.games + 1$$, shape, :arena),
    calls => count(*)::integer)
FROM lineups GROUP BY shape ORDER BY count(*) DESC;

SELECT add_case('rebuild_ladder, 40,000 rows', $$PERFORM matchmake.rebuild_ladder('arena')$$,
    'UPDATE result SET voided = false; UPDATE rating SET mu = mu + 1',
    prepare => $$PERFORM matchmake.alter_ladder('arena', '{"beta": 5}')$$);

-- A repair's floor rewrites the results from the repaired one on, and their players' ratings.
CREATE PROCEDURE rewrite_since(since timestamptz) LANGUAGE plpgsql AS $$
DECLARE
    names text[];
BEGIN
    WITH rewritten AS (UPDATE result SET voided = false WHERE played_at >= since RETURNING players)
    SELECT array_agg(DISTINCT name) INTO names FROM rewritten, unnest(players) name;
    UPDATE rating SET mu = mu + 1 WHERE player = ANY (names);
END
$$;

SELECT add_case(format('%s, %s', split_part(call, '(', 1), label),
                format('PERFORM matchmake.' || call, match_id, players[1], played_at),
                format('CALL rewrite_since(%L)', played_at))
FROM (VALUES ('void_match(%s)', 'the first of 5,000', 1),
             ('void_match(%s)', '20 from the end', sized(5000) - 20),
             ($$correct_result(%s, '{1,1}')$$, '20 from the end', sized(5000) - 20),
             ($$void_players('arena', '{%2$s}', %3$L)$$, 'in the last tenth', sized(5000) * 9 / 10)
) repair (call, label, number)
JOIN result ON external_id = number::text;

SELECT add_case('set_rating', $$PERFORM matchmake.set_rating('arena', member(i), 30, 3)$$,
    format('UPDATE rating SET mu = 30 WHERE player = member(i);
            INSERT INTO matchmake_internal.adjustment VALUES (%s, now(), i, now(), member(i), 30, 3, 0, 0)',
           :arena), calls => 200);
SELECT add_case('raise_uncertainty, 4,000 players', $$PERFORM matchmake.raise_uncertainty('arena', 1)$$,
    'UPDATE rating SET sigma = sigma + 1');
SELECT add_case('start_season, 4,000 players', $$PERFORM matchmake.start_season('arena')$$,
    'INSERT INTO matchmake_internal.season_rating
     SELECT ladder_id, 2, mu, sigma, shown, rank() OVER (ORDER BY shown DESC), progress, games, player FROM rating;
     UPDATE rating SET sigma = sigma + 1; DELETE FROM matchmake_internal.division_member');

SELECT add_case('ratings, all 4,000', $$PERFORM * FROM matchmake.ratings WHERE ladder = 'arena'$$,
    'PERFORM * FROM rating', reason => 'It joins each rating to its ladder, and works out its tier and placement.');
SELECT add_case(name, call, 'PERFORM * FROM rating WHERE player = member(i)', calls => 500)
FROM (VALUES ('ratings, one player', $$PERFORM * FROM matchmake.ratings WHERE ladder = 'arena' AND player = member(i)$$),
             ('mode_rating', $$PERFORM matchmake.mode_rating('arena', member(i), 'capture')$$)) c (name, call);

SELECT add_case('ratings, one player on any of 100 ladders', 'PERFORM * FROM matchmake.ratings WHERE player = member(i)',
    'PERFORM * FROM matchmake_internal.rating
     WHERE ladder_id = ANY (ARRAY(SELECT ladder_id FROM matchmake_internal.ladder)) AND player = member(i)', calls => 20,
    reason => 'With few ratings to a ladder, the planner would rather scan them than look in each ladder.');

-- What a studio would otherwise keep: an index on the rating, which would make every result dearer.
CREATE TABLE indexed_rating AS TABLE rating;
CREATE INDEX ON indexed_rating (shown);
CREATE INDEX ON indexed_rating (player);

SELECT add_case('leaderboard, top 100 of 4,000', $$PERFORM * FROM matchmake.leaderboard('arena')$$,
    'PERFORM rank() OVER (ORDER BY shown DESC), * FROM indexed_rating ORDER BY shown DESC LIMIT 100', calls => 20,
    reason => 'It sums a block of the ranking, so that results need not keep an index on the rating.');
SELECT add_case('leaderboard, 100 around a player',
    $$PERFORM * FROM matchmake.leaderboard('arena', around => member(i))$$,
    'PERFORM rank() OVER (ORDER BY shown DESC), * FROM indexed_rating
     WHERE shown <= (SELECT shown FROM indexed_rating WHERE player = member(i)) ORDER BY shown DESC LIMIT 100',
    calls => 20, reason => 'It sums a block of the ranking, so that results need not keep an index on the rating.');

SELECT add_case('division, of one player', $$PERFORM * FROM matchmake.division('arena', member(i))$$,
    'PERFORM r.* FROM matchmake_internal.division_member m JOIN rating r USING (ladder_id, player)
     WHERE (tier, division) = (SELECT tier, division FROM matchmake_internal.division_member
                               WHERE ladder_id = ' || :arena || ' AND player = member(i))
     ORDER BY shown', calls => 20);
SELECT add_case('divisions, all 4,000 players', $$PERFORM * FROM matchmake.divisions WHERE ladder = 'arena'$$,
    'PERFORM * FROM matchmake_internal.division_member JOIN rating USING (ladder_id, player)
     ORDER BY tier, division, shown');

SELECT add_case('past_seasons, ' || label,
    format($$PERFORM * FROM matchmake.past_seasons WHERE ladder = 'arena' AND %s$$, condition),
    format('PERFORM * FROM matchmake_internal.season_rating WHERE ladder_id = %s AND %s', :arena, condition), calls,
    reason => 'It joins the ladder and the end of the season to each row.')
FROM (VALUES ('one player', 'player = member(i)', 200), ('top 100', 'season = 1 AND rank <= 100', 20),
             ('all 4,000 players', 'season = 1', 1)) c (label, condition, calls);
