-- The views of results against plain SQL, on a random history with every shape of match: two to four
-- teams of unequal sizes, ties, parties, missing statistics, void matches, and days without play.
BEGIN;
SELECT no_plan();
SET client_min_messages = warning;
SET TimeZone = 'Asia/Kathmandu';
SELECT setseed(0.3);

CREATE FUNCTION r(float8) RETURNS numeric RETURN round($1::numeric, 5);

CREATE TABLE history AS
WITH seat AS (
    SELECT m, p, row_number() OVER (PARTITION BY m ORDER BY random() + p / 60.) AS place
    FROM generate_series(1, 400) m, generate_series(1, 30) p
)
SELECT m AS match_id, timestamptz '2030-01-01Z' + (m + m / 100 * 200) * interval '30 min' AS played_at,
       'p' || p AS player, team,
       CASE WHEN bool_or(p = 12) OVER (PARTITION BY m, team) THEN 0 ELSE 1 + abs(hashint4(10 * m + team)) % 3 END AS rank,
       CASE WHEN random() < 0.6 THEN team END AS party,
       CASE WHEN random() < 0.9 THEN floor(15 * random()) END AS kills, floor(15 * random()) AS deaths
FROM seat, CAST(1 + place % (2 + m % 3) AS int) team WHERE place <= 4 + m % 5;

SELECT matchmake.create_ladder(name), matchmake.import_history(name, 'history') FROM unnest('{main,other}'::text[]) name;
SELECT matchmake.set_rating('main', 'never plays', 30);
SELECT matchmake.void_match('main', m::text) FROM unnest('{1,77,400}'::int[]) m;

CREATE TABLE seat AS
SELECT h.*, (played_at AT TIME ZONE 'UTC')::date AS day, p.mu_before, p.mu_after, p.sigma_after, t.win_probability,
       count(h.party) OVER (PARTITION BY h.match_id, h.team) AS party_size,
       row_number() OVER (PARTITION BY h.player ORDER BY played_at) AS game
FROM matchmake.matches m JOIN history h ON h.match_id::text = m.external_id
JOIN matchmake.match_players p ON (p.match_id, p.player) = (m.match_id, h.player)
JOIN matchmake.match_teams t ON (t.match_id, t.team) = (m.match_id, p.team)
WHERE m.ladder = 'main' AND m.state = 'finished';

CREATE TABLE side AS
SELECT match_id, day, team, rank, win_probability, avg(mu_before) AS skill, greatest(max(party_size), 1) AS party,
       count(*) OVER (PARTITION BY match_id) AS teams
FROM seat GROUP BY 1, 2, 3, 4, 5;

CREATE TABLE team AS
SELECT t.*, o.*, CASE WHEN rank <= other_rank THEN 1 / (1 + level::float8) ELSE 0 END AS score,
       (SELECT count(*) = 1 FROM side w WHERE w.match_id = t.match_id AND w.rank = least(t.rank, other_rank)) AS decided
FROM side t, LATERAL (SELECT t.skill - max(skill) AS gap, max(party) AS other_party, min(rank) AS other_rank,
                             count(*) FILTER (WHERE rank = t.rank) AS level
                      FROM side o WHERE o.match_id = t.match_id AND o.team <> t.team) o;

-- The view's rows for one ladder must be the plain query's, and there must be some.
CREATE FUNCTION agrees(view text, columns text, plain text) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT bag_eq(format('SELECT ROW(%s)::text FROM matchmake.%s WHERE ladder = %L', columns, view, 'main'),
                  format('SELECT plain::text FROM (%s) plain', plain), view)
    UNION ALL
    SELECT isnt_empty(plain, view || ' has rows')
$$;

SELECT agrees('team_outcomes', 'team, teams, r(skill), r(team_gap), largest_party, r(win_probability), r(score), won', $$
    SELECT team, teams, r(skill), r(gap), party, r(win_probability), r(score), CASE WHEN decided THEN score = 1 END
    FROM team $$);

SELECT agrees('forecast_quality',
              'day, matches, r(log_loss), r(chance_log_loss), r(predictability), with_favourite, r(win_rate_h)', $$
    SELECT day, count(DISTINCT match_id), r(avg(-ln(win_probability)) FILTER (WHERE score = 1)),
           r(avg(ln(teams)) FILTER (WHERE score = 1)), r(avg(100 * abs(win_probability - 0.5)) FILTER (WHERE teams = 2)),
           count(*) FILTER (WHERE gap > 0), r(avg(score) FILTER (WHERE gap > 0))
    FROM team WHERE decided GROUP BY day $$);

SELECT agrees('forecast_calibration', 'r(forecast_from), forecasts, wins, r(forecast)', $$
    SELECT r(floor(10 * win_probability) / 10), count(*), sum(score), r(avg(win_probability))
    FROM team WHERE decided AND (teams > 2 OR team = 1) GROUP BY 1 $$);

SELECT agrees('win_rate_by_gap', 'r(gap_from), matches, r(wins), r(forecast)', $$
    SELECT r(least(floor(gap / (25 / 24.)), 8) * 25 / 24), count(*), r(sum(score)), r(avg(win_probability))
    FROM team WHERE gap > 0 GROUP BY 1 $$);

SELECT agrees('win_rate_by_skill', 'skill_band, seats, r(wins), r(fair_share), r(forecast)', $$
    SELECT greatest(-3, least(3, round((mu_before - 25) / (25 / 6.))))::int, count(*), r(sum(score)),
           r(avg(1. / teams)), r(avg(t.win_probability))
    FROM seat JOIN team t USING (match_id, team) GROUP BY 1 $$);

SELECT agrees('win_rate_by_party', 'largest_party, other_party, teams, r(wins), r(forecast)', $$
    SELECT party, other_party, count(*), r(sum(score)), r(avg(win_probability))
    FROM team WHERE party > other_party GROUP BY 1, 2 $$);

SELECT agrees('lopsided_matches', 'day, matches, wide_gaps, scored_seats, one_sided_seats, one_sided_matches', $$
    SELECT day, count(DISTINCT match_id), count(DISTINCT match_id) FILTER (WHERE gap <= -25 / 6.), count(kills),
           count(*) FILTER (WHERE abs(kills - deaths) >= 8), count(DISTINCT match_id) FILTER (WHERE abs(kills - deaths) >= 8)
    FROM seat JOIN team USING (match_id, day, team) GROUP BY day $$);

SELECT agrees('rating_drift', 'day, seats, r(mu_mean), r(mu_deviation), r(sigma_mean), r(mu_created)', $$
    SELECT day, count(*), r(avg(mu_after)), r(stddev(mu_after)), r(avg(sigma_after)), r(sum(mu_after - mu_before))
    FROM seat GROUP BY day $$);

SELECT agrees('rating_convergence',
              'game, players, round(sigma_mean::numeric, 3), r(step_mean), settled_players, r(distance_mean)', $$
    SELECT s.game, count(*), round(avg(s.sigma_after)::numeric, 3), r(avg(abs(s.mu_after - s.mu_before))),
           count(settled.game), r(avg(abs(s.mu_after - settled.mu_after)))
    FROM seat s LEFT JOIN seat settled ON (settled.player, settled.game) = (s.player, 50)
    WHERE s.game <= 50 GROUP BY 1 $$);

SELECT agrees('player_history', 'player, played_at, r(win_probability), r(score), r(mu_before), r(mu_after)', $$
    SELECT player, played_at, r(t.win_probability), r(score), r(mu_before), r(mu_after)
    FROM seat JOIN team t USING (match_id, team) $$);

SELECT agrees('overperformers', 'player, matches, r(wins), r(forecast), r(surprise), last_played_at', $$
    SELECT * FROM (
        SELECT player, count(*), r(sum(score)), r(avg(p)), r(sum(score - p) / sqrt(sum(p * (1 - p)))) AS z, max(played_at)
        FROM seat JOIN (SELECT match_id, team, score, win_probability AS p FROM team) t USING (match_id, team)
        GROUP BY player) players WHERE z >= 2 $$);

SELECT agrees('repeat_opponents',
              'player, opponent, meetings, wins, losses, r(mu_gained), r(share_of_games), last_played_at', $$
    SELECT a.player, b.player, count(*), count(*) FILTER (WHERE a.rank < b.rank), count(*) FILTER (WHERE a.rank > b.rank),
           r(sum(a.mu_after - a.mu_before)), r(count(*) / (SELECT max(game)::float8 FROM seat WHERE player = a.player)),
           max(a.played_at)
    FROM seat a JOIN seat b ON a.match_id = b.match_id AND a.team <> b.team GROUP BY 1, 2 HAVING count(*) >= 3 $$);

-- A day's figures cost that day's 48 results, and not the history's.
CREATE FUNCTION results_read() RETURNS bigint
RETURN (SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_all_tables WHERE relid = 'matchmake_internal.result'::regclass);

CREATE FUNCTION reads_one_day(view text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    before bigint := results_read();
BEGIN
    EXECUTE format($query$ SELECT * FROM matchmake.%s WHERE ladder = 'main' AND day = '2030-01-02' $query$, view);
    RETURN ok(results_read() - before BETWEEN 48 AND 100, view || ' reads only the day that is asked for');
END
$$;
SELECT reads_one_day(view) FROM unnest('{forecast_quality,lopsided_matches,rating_drift}'::text[]) view;

SELECT * FROM finish();
ROLLBACK;
