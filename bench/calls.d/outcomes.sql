-- The analysts' views of results, on three ladders of 20,000 seats each, over 30 days. A queue made
-- every match. A floor reads the ladder's results with the queue's record of them, and groups a row
-- for each match, team or seat, whichever the view counts.

CREATE TABLE shapes (ladder, teams, team_size) AS VALUES ('5v5', 2, 5), ('1v1', 2, 1), ('100 players', 100, 1);

CREATE TABLE history AS
SELECT ladder, m AS match_id, timestamptz '2030-01-01Z' + m * interval '720 hours' / matches AS played_at,
       player_id(abs(hashint4(m * size + seat)) % greatest(sized(1000) / size, 2) * size + (seat + m) % size) AS player,
       seat % teams AS team, hashint4(m * teams + seat % teams) AS rank,
       CASE WHEN seat / teams < m % 4 THEN seat % teams END AS party,
       floor(15 * random()) AS kills, floor(15 * random()) AS deaths
FROM shapes, LATERAL (SELECT teams * team_size, sized(20000) / (teams * team_size)) s (size, matches),
     generate_series(0, matches - 1) m, generate_series(0, size - 1) seat;

SELECT format('CREATE VIEW %I AS SELECT * FROM history WHERE ladder = %1$L', ladder) FROM shapes \gexec
SELECT matchmake.create_queue(ladder, jsonb_build_object('teams', teams, 'team_size', team_size)),
       matchmake.import_history(ladder, quote_ident(ladder))
FROM shapes;
INSERT INTO matchmake_internal.ended_match (
    match_id, created_at, queue_id, ladder_id, state, players, ticket_ids, team, skill, win_probability,
    due_at, ended_at)
SELECT match_id, played_at, ladder_id, ladder_id, 'finished', players, team, team,
       ARRAY(SELECT ratings[i] FROM generate_series(1, cardinality(ratings), 4) i), forecast, played_at, played_at
FROM matchmake_internal.result ORDER BY match_id;

CREATE VIEW by_match AS
SELECT r.ladder_id, r.played_at, r.players, r.ranks, m.win_probability, m.skill
FROM matchmake_internal.result r LEFT JOIN matchmake_internal.ended_match m USING (match_id);
CREATE VIEW by_team AS SELECT ladder_id, played_at, unnest(ranks) AS rank, unnest(win_probability) AS chance FROM by_match;
CREATE VIEW by_seat AS SELECT ladder_id, played_at, unnest(players) AS player, unnest(skill) AS skill FROM by_match;

SELECT add_case(format('%s, %s', view, ladder), format('PERFORM * FROM matchmake.%s WHERE ladder = %L', view, ladder),
                format(floor, format('ladder_id = %s', ladder_id)), calls => sized(1, 10) / sized(1),
                reason => CASE WHEN view = 'repeat_opponents' AND teams = 100
                               THEN 'A match of 100 has 9,900 pairs of opponents, and the view returns those that recur.'
                               WHEN view = 'team_outcomes' THEN 'It derives five columns that the floor lacks.'
                               WHEN sized(100) = 1 AND view IN ('forecast_quality', 'lopsided_matches', 'win_rate_by_gap')
                               THEN 'It starts up for each day and ladder, which shows when a day has one match.'
                               WHEN sized(1) = 10
                               THEN 'The floor also grows faster than the data, probably as that outgrows the processor''s cache.' END)
FROM (VALUES
    ('rows of teams', 'PERFORM * FROM by_team WHERE %s', '{team_outcomes}'::text[]),
    ('matches', 'PERFORM count(*), avg(win_probability[1]), avg(skill[1]) FROM by_match WHERE %s GROUP BY played_at::date',
     '{forecast_quality, win_rate_by_gap, win_rate_by_party}'),
    ('teams', 'PERFORM count(*), avg(rank) FROM by_team WHERE %s GROUP BY floor(10 * chance)', '{forecast_calibration}'),
    ('seats', 'PERFORM count(*), avg(skill) FROM by_seat WHERE %s GROUP BY floor(skill)',
     '{win_rate_by_skill, lopsided_matches, rating_drift}'),
    ('players', 'PERFORM count(*), avg(skill) FROM by_seat WHERE %s GROUP BY player',
     '{rating_convergence, overperformers, repeat_opponents}')) f (counts, floor, views),
    unnest(views) WITH ORDINALITY v (view, place), shapes JOIN matchmake_internal.ladder ON name = ladder
ORDER BY counts, place, ladder_id;

SELECT add_case('forecast_quality, one day of 30',
    $$PERFORM * FROM matchmake.forecast_quality WHERE ladder = '1v1' AND day = '2030-01-01'$$,
    $$PERFORM count(*), avg(win_probability[1]), avg(skill[1]) FROM by_match
      WHERE ladder_id = 2 AND played_at < '2030-01-02Z'$$, calls => 5,
    reason => 'It steps through the index to each day of the history, which shows when a day has few matches.');

SELECT add_case('player_history',
    format('PERFORM * FROM matchmake.player_history WHERE player = %L ORDER BY played_at', player_id(1)),
    format('PERFORM r.*, array_position(players, player) FROM matchmake_internal.appearance,
                    unnest(match_ids) match_id JOIN matchmake_internal.result r USING (match_id)
            WHERE player = %L ORDER BY played_at', player_id(1)), calls => 50);
