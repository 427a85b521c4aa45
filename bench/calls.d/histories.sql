-- Importing and fitting. An import's floor copies the rows into a table with a primary key.

CREATE PROCEDURE add_import(label text, teams integer, seats integer, players integer, as_text boolean DEFAULT false,
                            reason text DEFAULT NULL)
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($history$
        CREATE TABLE %1$I AS
        SELECT m%4$s AS match_id, (timestamptz '2020-01-01Z' + m * interval '1 min')%4$s AS played_at,
               player_id(floor(random() * %7$s / %3$s)::integer * %3$s + seat) AS player,
               (1 + seat %% %2$s)%4$s AS team, (1 + (seat + (hashint4(m) & 65535)) %% %2$s)%4$s AS rank,
               (hashint4(m + seat) & 15)%4$s AS kills
        FROM generate_series(1, sized(20000) / %3$s) m, generate_series(0, %3$s - 1) seat
        ORDER BY %5$s;
        CREATE TABLE %6$I (LIKE %1$I, PRIMARY KEY (match_id, player))$history$,
        label, teams, seats, CASE WHEN as_text THEN '::text' END, CASE WHEN as_text THEN 'random()' ELSE 'm' END,
        'copy of ' || label, players);
    PERFORM add_case('import_history, 20,000 rows of ' || label,
                     format($call$PERFORM matchmake.import_history('empty', %L)$call$, quote_ident(label)),
                     format('INSERT INTO %I TABLE %I', 'copy of ' || label, label), reason => reason);
END
$$;

SELECT matchmake.create_ladder('empty');
CALL add_import('1v1', 2, 2, sized(1000),
    reason => 'It writes a wide row and its index entries for every two rows read. The floor copies narrow ones.');
CALL add_import('1v1, text in no order', 2, 2, sized(1000), as_text => true);
CALL add_import('5v5', 2, 10, sized(1000));
CALL add_import('5v5 among 20 players', 2, 10, 20);
CALL add_import('5v5, each seat a new player', 2, 10, 1000000000,
    reason => 'A new player takes a rating, a list of matches and a place on the leaderboard, all by name.');
CALL add_import('100 players', 100, 100, sized(1000));

SELECT matchmake.create_ladder('imported');
SELECT matchmake.import_history('imported', '"5v5"');
SELECT add_case('import_history, the same 20,000 again',
    $$PERFORM matchmake.import_history('imported', '"5v5"')$$,
    $$PERFORM * FROM "5v5" h JOIN matchmake_internal.result r ON r.external_id = h.match_id::text$$);

-- The stronger player usually wins. The floor of a fit is one replay by rate_matches.
CREATE TABLE duels AS
SELECT m AS match_id, timestamptz '2020-01-01Z' + m * interval '1 h' AS played_at,
       player_id(CASE team WHEN 1 THEN a ELSE b END) AS player, team,
       CASE WHEN (a - b + luck > 0) = (team = 1) THEN 1 ELSE 2 END AS rank
FROM (SELECT m, 2 * floor(25 * random())::integer AS a, 1 + 2 * floor(25 * random())::integer AS b,
             60 * (random() - 0.5) AS luck
      FROM generate_series(1, sized(1500, 1100)) m) d, generate_series(1, 2) team;
SELECT matchmake.create_ladder(model, jsonb_build_object('model', model)), matchmake.import_history(model, 'duels')
FROM unnest('{trueskill,trueskill2}'::text[]) model;

SELECT add_case(name, call, 'PERFORM matchmake.rate_matches(match_id, player, team, rank ORDER BY match_id) FROM duels',
                reason => 'A fit replays the history for each trial. A longer history takes more trials, up to 30 a parameter.')
FROM (VALUES ('fit_ladder, 1,500 matches under trueskill', $$PERFORM matchmake.fit_ladder('trueskill')$$),
             ('fit_ladder, 1,500 matches under trueskill2', $$PERFORM matchmake.fit_ladder('trueskill2')$$),
             ('compare_models, 1,500 matches', $$PERFORM * FROM matchmake.compare_models('trueskill')$$)) c (name, call);
