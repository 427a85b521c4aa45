-- Stands in for a game's backend. The rated players queue, the worker matches them, and each match
-- is reported half a second later. Time is short here, so the rules widen within seconds.

-- The queue takes the shape that the history has most often.
SELECT teams, team_size
FROM (SELECT count(DISTINCT team) AS teams, count(*) / count(DISTINCT team) AS team_size
      FROM history GROUP BY match_id) shapes
GROUP BY teams, team_size ORDER BY count(*) DESC, teams, team_size LIMIT 1 \gset

SELECT matchmake.create_queue('ranked', jsonb_build_object(
    'ladder', 'ranked', 'teams', :teams, 'team_size', :team_size, 'policy', 'rules',
    'skill_gap', '[[0, 2], [3, 12], [6, 100]]'::jsonb)) AS created \gset
SELECT matchmake.start() AS started \gset

CREATE PROCEDURE play(seconds float8) LANGUAGE plpgsql AS $$
DECLARE
    closing_time constant timestamptz := clock_timestamp() + seconds * interval '1 second';
BEGIN
    -- On a slow machine, or with few players, it stays open a little for the first result.
    WHILE clock_timestamp() < closing_time
        OR clock_timestamp() < closing_time + interval '20 seconds' AND NOT EXISTS (
            SELECT FROM matchmake.matches WHERE queue = 'ranked' AND state = 'finished')
    LOOP
        PERFORM matchmake.enqueue('ranked', ARRAY[player])
        FROM (SELECT player FROM (
                  SELECT player FROM matchmake.ratings WHERE ladder = 'ranked'
                  EXCEPT
                  SELECT unnest(t.players) FROM matchmake.tickets t LEFT JOIN playing m USING (match_id)
                  WHERE t.state = 'waiting' OR m.match_id IS NOT NULL) idle
              ORDER BY random() LIMIT 10) arrivals;

        -- A team performs at the sum of its players' skills, give or take some luck.
        PERFORM matchmake.report_result(match_id, array_agg(place::int ORDER BY team))
        FROM (SELECT match_id, team, rank() OVER (PARTITION BY match_id ORDER BY
                         sum(skill + 8 * (random() + random() + random() - 1.5)) DESC) AS place
              FROM playing JOIN matchmake.match_players USING (match_id)
              WHERE created_at < clock_timestamp() - interval '0.5 seconds'
              GROUP BY match_id, team) results
        GROUP BY match_id;
        COMMIT;
        PERFORM pg_sleep(0.1);
    END LOOP;
END
$$;
CREATE VIEW playing AS SELECT match_id, created_at FROM matchmake.matches WHERE state = 'ready';

\echo Now they queue for :seconds seconds, in matches of :teams teams of :team_size ...
\echo
CALL play(:seconds);

SELECT count(*) AS tickets, count(*) FILTER (WHERE state = 'matched') AS matched,
       count(*) FILTER (WHERE state = 'waiting') AS "still waiting",
       round(avg(wait), 2) AS "mean wait (s)",
       round(percentile_disc(0.9) WITHIN GROUP (ORDER BY wait), 2) AS "p90 wait (s)"
FROM matchmake.tickets, extract(epoch FROM ended_at - enqueued_at) wait;

-- Fairness, beside what the same players would have got if drawn by lot.
WITH seats AS (
    SELECT match_id, team, skill, row_number() OVER (ORDER BY random()) - 1 AS lot
    FROM matchmake.match_players WHERE ticket_id IS NOT NULL
), teams AS (
    SELECT matching, match, min(skill) AS weakest, max(skill) AS strongest, avg(skill) AS mean
    FROM seats, LATERAL (VALUES ('matchmake', match_id, team),
                                ('by lot', lot / (:teams * :team_size), lot % :teams))
         AS placed (matching, match, side)
    GROUP BY matching, match, side
), gaps AS (
    SELECT matching, max(strongest) - min(weakest) AS players, max(mean) - min(mean) AS teams
    FROM teams GROUP BY matching, match
)
SELECT matching, count(*) AS matches, round(avg(players)::numeric, 2) AS "skill gap in a match",
       round(avg(teams)::numeric, 2) AS "gap between teams"
FROM gaps GROUP BY matching ORDER BY matching DESC;

SELECT count(*) AS reported FROM matchmake.matches WHERE queue = 'ranked' AND state = 'finished' \gset
\echo :reported results were reported and rated.
