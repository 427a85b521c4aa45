-- Importing histories as people have them.
BEGIN;
SELECT no_plan();
SET client_min_messages = warning;
SET timezone = 'UTC';

-- 2v2 among 20 players. Many matches share a day, so their ids decide their order.
CREATE TABLE clean AS
SELECT m AS match_id, date '2024-01-01' + (m * 7) % 40 AS played_at, 'p' || (m * 3 + seat * (1 + m % 4)) % 20 AS player,
       1 + seat % 2 AS team, 1 + (seat + m / 3) % 2 AS rank, (m + seat) % 9 - 1 AS kills,
       seat % 2 = 0 AS home, (m + seat) % 17 = 0 AS quit, 600 AS seconds, 'm' || m % 2 AS mode
FROM generate_series(1, 1500) m, generate_series(0, 3) seat;

CREATE FUNCTION new_ladder() RETURNS text LANGUAGE sql AS $$
    SELECT name FROM concat(gen_random_uuid()) name,
        matchmake.create_ladder(name, '{"model": "trueskill2", "home_advantage": 1, "drift": 0.05, "margin_statistic": "kills"}')
$$;
CREATE FUNCTION ratings_of(name text) RETURNS text LANGUAGE sql AS $$
    SELECT md5(string_agg(row(player, mu, sigma, games, last_played_at)::text, '' ORDER BY player))
    FROM matchmake.ratings WHERE ladder = name
$$;
CREATE FUNCTION imported(query text, columns jsonb DEFAULT NULL, statistics text[] DEFAULT NULL) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    name text := new_ladder();
BEGIN
    EXECUTE 'CREATE TEMP VIEW "odd; ""name" AS ' || query;
    PERFORM matchmake.import_history(name, '"odd; ""name"', columns, statistics);
    DROP VIEW "odd; ""name";
    RETURN ratings_of(name);
END $$;

SELECT new_ladder() AS main, new_ladder() AS live, new_ladder() AS halves \gset
SELECT is(matchmake.import_history(:'main', 'clean'), 1500::bigint);
SELECT ratings_of(:'main') AS expected \gset

SELECT count(*) FROM (
    SELECT match_id, played_at, mode, array_agg(player ORDER BY player COLLATE "C") AS players,
           array_agg(team ORDER BY player COLLATE "C") AS team,
           ARRAY[min(rank) FILTER (WHERE team = 1), min(rank) FILTER (WHERE team = 2)] AS ranks,
           jsonb_object_agg(player, jsonb_build_object('kills', kills, 'home', home, 'quit', quit)) AS stats
    FROM clean GROUP BY 1, 2, 3 ORDER BY played_at, match_id) m,
    matchmake.record_result(:'live', players, team, ranks, played_at, match_id::text, stats,
                            jsonb_build_object('mode', mode, 'seconds', 600));
SELECT is(ratings_of(:'live'), :'expected', 'an import rates as live results do');
SELECT is(matchmake.import_history(:'live', 'clean'), 0::bigint, 'and knows them again');

SELECT is(matchmake.import_history(:'main', 'clean'), 0::bigint, 'the same history adds nothing');
SELECT is(matchmake.import_history(:'main', 'clean', statistics => '{}'), 0::bigint);
SELECT is(ratings_of(:'main'), :'expected');

CREATE VIEW early AS SELECT * FROM clean WHERE played_at < '2024-01-21';
SELECT is(matchmake.import_history(:'halves', 'early') + matchmake.import_history(:'halves', 'clean'), 1500::bigint);
SELECT is(ratings_of(:'halves'), :'expected', 'a history that has grown adds its new matches');

SELECT set_eq(format($$SELECT external_id::int, player::text COLLATE "default", team
                       FROM matchmake.match_players JOIN matchmake.matches USING (match_id) WHERE ladder = %L$$, :'main'),
              'SELECT match_id, player, team FROM clean', 'every seat is in the views once');
SELECT is((SELECT count(*) FROM matchmake.match_players WHERE player = 'p3'),
          (SELECT 3 * count(*) FROM clean WHERE player = 'p3'), 'and can be found by player');

-- Other shapes of the same history
SELECT is(imported(query), :'expected', label) FROM (VALUES
    ('rows in any order', 'SELECT * FROM clean ORDER BY md5(clean::text)'),
    ('rows and ids in order',
     $$SELECT dense_rank() OVER (ORDER BY played_at, match_id) AS match_id, played_at, player, team, rank, kills,
              home, quit, seconds, mode FROM clean ORDER BY 1$$),
    ('nothing but text',
     $$SELECT match_id::text, played_at::text, player, team::text, rank || '.0' AS rank, ' ' || kills AS kills,
              home::text, quit::int::text, seconds::text, mode, 'note' AS note, NULL::text AS blank FROM clean
       UNION ALL SELECT '', '', '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL$$),
    ('names in any case',
     $$SELECT match_id AS U&"\FEFFMatch ID", played_at AS "playedAt", player AS "PLAYER", team AS " Team",
              rank AS "Rank", kills AS "Kills", home AS "Home", quit, seconds, mode FROM clean$$),
    ('uuids, teams by name, flags as numbers',
     $$SELECT lpad(to_hex(match_id), 32, '0')::uuid AS match_id, played_at::timestamp, player::varchar(9),
              (ARRAY['blue', 'red'])[team] AS team, rank::numeric, kills::real, home::int, quit::int::numeric,
              interval '10 min' AS seconds, mode::char(5) FROM clean$$),
    ('Unix times, teams from 0',
     $$SELECT match_id::int8, extract(epoch FROM played_at)::int8 * (1 + match_id % 2 * 999) AS played_at, player,
              team - 1 AS team, rank::int2, kills, home, quit, seconds, mode FROM clean$$),
    ('times in microseconds, nanoseconds and bare digits',
     $$SELECT match_id, (ARRAY[extract(epoch FROM played_at)::int8 * 1000000, extract(epoch FROM played_at)::int8 * 1000000000,
                               to_char(played_at, 'YYYYMMDD0000')::int8, to_char(played_at, 'YYYYMMDD000000')::int8])[team + rank * 2 - 2] AS played_at,
              player, team, rank, kills, home, quit, seconds, mode FROM clean$$),
    ('slices with times of their own',
     $$SELECT match_id::text, played_at - (3 - slice) * (match_id % 5) AS played_at, player, team, rank, kills,
              home, quit, seconds, mode, slice FROM clean, generate_series(1, 3) slice ORDER BY random()$$),
    ('slices, of which the last counts',
     $$SELECT match_id, to_char(played_at, 'YYYYMMDD') AS played_at, player, team, rank, kills * slice / 3 AS kills,
              home, quit, seconds * slice / 3 AS seconds, mode, slice, 'tank' AS character
       FROM clean, generate_series(1, 3) slice$$)) shape (label, query);
SELECT results_eq(
    $$SELECT snapshot_positions, snapshot_seconds, snapshot_statistics, statistics, characters::text COLLATE "default"
      FROM matchmake_internal.result WHERE characters IS NOT NULL AND external_id = '4'$$,
    $$VALUES ('{1,1,2,2,3,3,4,4}'::int[], '{200,400,200,400,200,400,200,400}'::real[], '{1,2,1,2,1,3,2,4}'::real[],
              '{3,4,5,6}'::real[], '{tank,tank,tank,tank}')$$, 'earlier slices and characters are kept');

\set renamed 'SELECT match_id AS game, played_at, player AS "Who", team, rank AS place, 99 AS rank, kills AS frags, home, quit, seconds, mode FROM clean'
SELECT is(imported(:'renamed', '{"match_id": "game", "player": "who", "rank": "place", "kills": "frags"}'), :'expected');
SELECT is(imported(:'renamed', '{"game": "match_id", "Who": "player", "place": "rank", "frags": "kills"}'), :'expected');
SELECT isnt(imported('TABLE clean', '{"home": null}'), :'expected', 'a column can be ignored');
SELECT isnt(imported('TABLE clean', statistics => '{}'), :'expected');
SELECT is(imported('SELECT *, 1 AS level FROM clean', statistics => '{KILLS}'), :'expected');
SELECT lives_ok($$SELECT imported('SELECT match_id, played_at, player, rank FROM clean', '{"team": "player"}')$$,
                'a column can serve twice');
SELECT is(imported('SELECT * FROM clean WHERE false'), NULL, 'an empty history');

SET maintenance_work_mem = '1MB';
SELECT is(imported('SELECT c.*, slice FROM clean c, generate_series(1, 4) slice ORDER BY random()'), :'expected',
          'sorts that spill to disk');
RESET maintenance_work_mem;

-- Times in the commonest forms are read by a parser of our own.
SET timezone = 'America/New_York';
CREATE TABLE times AS
SELECT day || separator || clock || zone AS played_at
FROM unnest('{0001-01-01,1969-12-31,2024-02-29,2024-03-10,2024-11-03,9999-12-31}'::text[]) day, unnest('{" ",T}'::text[]) separator,
     unnest('{00:00:00,01:30:00,02:30:00,23:59:59,23:59:60,24:00:00,12:00:00.5}'::text[]) clock,
     unnest('{"",Z,+00,+00:00,+00:30,-05}'::text[]) zone;
CREATE VIEW timed AS SELECT played_at AS match_id, played_at, team::text AS player, team, team AS rank
FROM times, generate_series(1, 2) team;
SELECT new_ladder() AS timed \gset
SELECT is(matchmake.import_history(:'timed', 'timed'), 504::bigint);
SELECT is_empty(format('SELECT external_id FROM matchmake_internal.rated_match
                        WHERE ladder = %L AND played_at <> external_id::timestamptz', :'timed'),
                'it agrees with the server');
SET timezone = 'UTC';

-- Holes
CREATE FUNCTION import_after(ladder text, change text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    CREATE TEMP TABLE broken AS
    SELECT match_id::text, played_at::text, player, team::text, rank::text, kills::float8, home::text, mode,
           1.0 AS participation
    FROM clean WHERE match_id < 10;
    EXECUTE change;
    PERFORM matchmake.import_history(ladder, 'broken');
END $$;
SELECT new_ladder() AS empty \gset
SELECT throws_like(format('SELECT import_after(%L, %L)', :'empty', change || $$ WHERE match_id = '7' AND $$ || rows),
                   message, message)
FROM (VALUES
    ($$UPDATE broken SET player = 'p1'$$, 'true', 'match "7" has player "p1" twice'),
    ($$DELETE FROM broken$$, $$team = '2'$$, 'match "7" has only one team%'),
    ($$UPDATE broken SET rank = '9'$$, $$player = 'p1'$$, 'match "7" has teammates with different ranks%'),
    ($$UPDATE broken SET rank = NULL$$, 'true', 'match "7" has a row with no rank'),
    ($$UPDATE broken SET rank = 'DNF'$$, 'true', 'match "7" has "DNF" in column "rank"%'),
    ($$UPDATE broken SET rank = '1.5'$$, 'true', 'match "7" has "1.5" in column "rank"%'),
    ($$UPDATE broken SET player = NULL$$, $$player = 'p1'$$, 'match "7" has a row with no player'),
    ($$UPDATE broken SET player = repeat('x', 300)$$, $$player = 'p1'$$, 'in match "7", player%limit is 256'),
    ($$UPDATE broken SET team = ''$$, 'true', 'match "7" has a row with no team'),
    ($$UPDATE broken SET match_id = NULL$$, 'true', '%has no match_id'),
    ($$UPDATE broken SET played_at = NULL$$, 'true', 'match "7" has a row with no played_at'),
    ($$UPDATE broken SET played_at = 'infinity'$$, 'true', 'match "7" has "infinity"%'),
    ($$UPDATE broken SET played_at = '2023-02-29 12:00:00'$$, 'true', '%out of range%'),
    ($$UPDATE broken SET played_at = '2023-13-01 12:00:00'$$, 'true', '%out of range%'),
    ($$UPDATE broken SET played_at = 'someday'$$, 'true', '%"someday"%'),
    ($$UPDATE broken SET played_at = '2020-02-02'$$, $$team = '2'$$, 'match "7" has different values of played_at%'),
    ($$UPDATE broken SET mode = 'x'$$, $$team = '2'$$, 'match "7" has different modes%'),
    ($$UPDATE broken SET kills = 'NaN'$$, 'true', 'match "7" has "NaN" in column "kills"%'),
    ($$UPDATE broken SET home = '2'$$, 'true', 'match "7" has "2" in column "home"%'),
    ($$UPDATE broken SET participation = 2$$, 'true', 'match "7" has "2" in column "participation"%')
) hole (change, rows, message);
SELECT is(ratings_of(:'empty'), NULL, 'a history with a hole is refused whole');

CREATE VIEW changed AS SELECT match_id, played_at, player, team, 3 - rank AS rank FROM clean;
SELECT throws_ok(format('SELECT matchmake.import_history(%L, %L)', :'main', 'changed'), 'MM003');
SELECT throws_ok($$SELECT imported('SELECT match_id, played_at, player, team FROM clean')$$, '42703');
SELECT throws_ok($$SELECT imported('TABLE clean', '{"player": "name"}')$$, '42703');
SELECT throws_ok($$SELECT imported('TABLE clean', NULL, '{deaths}')$$, '42703');
SELECT throws_ok($$SELECT imported('TABLE clean', NULL, '{rank}')$$, '22023');
SELECT throws_ok($$SELECT imported('TABLE clean', NULL, '{kills,kills}')$$, '22023');
SELECT throws_like($$SELECT imported('TABLE clean', '{"playr": "player"}')$$, '%"playr"%"player"%');
SELECT throws_ok($$SELECT imported('TABLE clean', '["player"]')$$, '22023');
SELECT throws_ok($$SELECT imported('SELECT match_id, played_at, player, rank, team AS "Team", team AS "TEAM" FROM clean')$$, '42702');
SELECT throws_ok($$SELECT imported('SELECT 1 AS match_id, now() AS played_at, i AS player, i AS team, i AS rank
                                    FROM generate_series(1, 1001) i')$$, '54000');
SELECT throws_ok(format('SELECT matchmake.import_history(%L, 0)', :'main'), '42P01');

-- The table is read with the caller's rights.
CREATE ROLE matchmake_test_importer;
GRANT EXECUTE ON FUNCTION matchmake.import_history TO matchmake_test_importer;
SET ROLE matchmake_test_importer;
SELECT throws_ok(format('SELECT matchmake.import_history(%L, %L)', :'empty', 'clean'), '42501');
RESET ROLE;

SELECT finish();
ROLLBACK;
