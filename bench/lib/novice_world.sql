-- A simulated game of five against five, played through a real queue.
--
-- A thousand players are active. Whoever leaves is replaced by a novice, who is weaker than the
-- regulars or, one time in ten, a much stronger smurf. A performance is skill plus normal noise, the
-- team with the higher sum wins, and the statistics are noisy counts that follow performance.

SELECT matchmake.create_queue('arena', '{"teams": 2, "team_size": 5, "policy": "rules"}');

CREATE FUNCTION normal() RETURNS float8 LANGUAGE sql
RETURN sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random());

-- A count with about this mean, and a Poisson variable's variance.
CREATE FUNCTION noisy(mean float8) RETURNS int LANGUAGE sql
RETURN greatest(0, round(mean + sqrt(mean) * normal()));

CREATE TABLE person (player text PRIMARY KEY, skill float8, games int);
INSERT INTO person SELECT 'regular' || n, 25 + 5 * normal(), 100 FROM generate_series(1, 1000) n;

-- This round's seats, and those of every round with their kills less their deaths.
CREATE TABLE seat (match_id bigint, player text, team int, skill float8, games int, form float8);
CREATE TABLE played (round int, LIKE seat, kill_lead int);

-- An oracle tells the matcher everybody's true skill, which bounds what any estimate can do.
CREATE FUNCTION make_matches(round int, oracle boolean) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('matchmake.clock', (timestamptz '2030-01-01' + round * interval '20 min')::text, false);
    PERFORM matchmake.enqueue_many('arena', jsonb_agg(jsonb_build_object(
        'players', ARRAY[player], 'skill', CASE WHEN oracle THEN ARRAY[skill] END)))
    FROM (SELECT * FROM (SELECT * FROM person ORDER BY player) p ORDER BY random() LIMIT 200) online;
    PERFORM matchmake.tick('arena');

    TRUNCATE seat;
    INSERT INTO seat
    SELECT *, skill + 25 / 6. * normal()
    FROM (SELECT m.match_id, player, s.team, p.skill, p.games
          FROM matchmake_internal.live_match m CROSS JOIN unnest(m.players, m.team) s (player, team)
          JOIN person p USING (player) ORDER BY player) seats;
END
$$;

-- The results of the matches in seat, as report_results takes them. Each has three slices.
CREATE FUNCTION results() RETURNS jsonb LANGUAGE sql BEGIN ATOMIC
    WITH edge AS (
        SELECT *, form - (sum(form) OVER game - sum(form) OVER side) / 5 AS edge,
               floor(5 * random()) AS hero
        FROM seat WINDOW game AS (PARTITION BY match_id), side AS (PARTITION BY match_id, team)
    ), part AS (
        SELECT match_id, player, slice, noisy((2 + hero / 4) * exp(edge / 15)) AS kills,
               noisy(2.5 * exp(-edge / 15)) AS deaths, noisy(20 * exp(form / 50)) AS farm
        FROM edge, generate_series(1, 3) slice
    ), so_far AS (
        SELECT match_id, player, slice,
               jsonb_build_object('kills', sum(kills) OVER w, 'deaths', sum(deaths) OVER w,
                                  'farm', sum(farm) OVER w) AS stats
        FROM part WINDOW w AS (PARTITION BY match_id, player ORDER BY slice)
    ), line AS (
        SELECT match_id, player, jsonb_agg(stats ORDER BY slice) AS slices
        FROM so_far GROUP BY match_id, player
    )
    SELECT jsonb_agg(result ORDER BY match_id) FROM (
        SELECT match_id, jsonb_build_object(
            'match_id', match_id,
            'ranks', CASE WHEN sum(form * (3 - 2 * team)) > 0 THEN '[1, 2]' ELSE '[2, 1]' END::jsonb,
            'stats', jsonb_object_agg(
                player, slices -> 2 || jsonb_build_object('character', hero, 'slices', slices - 2)))
        FROM edge JOIN line USING (match_id, player) GROUP BY match_id
    ) r (match_id, result);
END;

-- A novice leaves after one game in twelve, so about a fifth reach their eighteenth.
CREATE FUNCTION play(first int, last int, oracle boolean DEFAULT false) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    results jsonb;
BEGIN
    FOR round IN first..last LOOP
        PERFORM make_matches(round, oracle);
        results := results();
        PERFORM matchmake.report_results(results);
        INSERT INTO played
        SELECT round, seat.*, (stats -> 'kills')::int - (stats -> 'deaths')::int
        FROM jsonb_array_elements(results) result, jsonb_each(result -> 'stats') line (player, stats)
        JOIN seat USING (player);

        UPDATE person SET games = games + 1 WHERE player IN (SELECT player FROM seat);
        UPDATE person p
        SET player = 'novice' || round || '-' || n, games = 0, skill = newcomer
        FROM (SELECT player, row_number() OVER () AS n,
                     CASE WHEN random() < 0.1 THEN 34 + 3 * normal() ELSE 19 + 4 * normal() END AS newcomer
              FROM seat WHERE random() < CASE WHEN games < 18 THEN 1 / 12. ELSE 1 / 200. END) leaver
        WHERE p.player = leaver.player;
    END LOOP;
END
$$;

-- How often the matches that had a novice were lopsided, after some round. A wide gap and a one-sided
-- seat are as in the view lopsided_matches, but the gap is in true skill: by the skills that the
-- matcher goes by, it makes the teams even with a model and without.
CREATE FUNCTION lopsided(after int) RETURNS TABLE (measure text, share float8) LANGUAGE sql BEGIN ATOMIC
    SELECT measure, (sum(cases) / sum(trials))::float8
    FROM (SELECT abs(sum(skill * (3 - 2 * team))) / 5 AS gap,
                 matchmake.win_probability(array_agg(skill), array_agg(1e-6::float8), array_agg(team)) AS chances,
                 count(*) FILTER (WHERE games < 18) AS novices,
                 count(*) FILTER (WHERE games < 18 AND abs(kill_lead) >= 8) AS one_sided_novices,
                 count(*) FILTER (WHERE abs(kill_lead) >= 8) AS one_sided
          FROM played WHERE round > after GROUP BY match_id HAVING min(games) < 18) matches,
         greatest(chances[1], chances[2]) favourite,
         LATERAL (VALUES ('matches with a beta between the teams', (gap >= 25 / 6.)::int, 1),
                         ('matches with a favourite over 70%', (favourite > 0.7)::int, 1),
                         ('matches with a favourite over 80%', (favourite > 0.8)::int, 1),
                         ('matches with a favourite over 90%', (favourite > 0.9)::int, 1),
                         ('matches with a one-sided novice', sign(one_sided_novices)::int, 1),
                         ('one-sided seats, of novices', one_sided_novices, novices),
                         ('one-sided seats, of all ten', one_sided, 10)) m (measure, cases, trials)
    GROUP BY measure;
END;
