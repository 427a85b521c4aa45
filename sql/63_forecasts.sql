-- Results against their forecasts: whether those are honest, and who wins.

-- A win is first place, since that is what a forecast gives the chance of. Teams that tie share it.
CREATE FUNCTION matchmake_internal.win_shares(ranks integer[]) RETURNS float8[]
AS 'MODULE_PATHNAME', 'matchmake_win_shares' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

-- The team in first place; null if that is shared.
CREATE FUNCTION matchmake_internal.winner(ranks integer[]) RETURNS integer
AS 'MODULE_PATHNAME', 'matchmake_winner' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

-- For each seat, one of a result's four: 1 and 2 are mu and sigma before it, 3 and 4 after.
CREATE FUNCTION matchmake_internal.seat_ratings(ratings float8[], which integer) RETURNS float8[]
AS 'MODULE_PATHNAME', 'matchmake_seat_ratings' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

-- From a value for each team to one for each seat, and back.
CREATE FUNCTION matchmake_internal.for_seats(team integer[], float8[]) RETURNS float8[]
AS 'MODULE_PATHNAME', 'matchmake_for_seats' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION matchmake_internal.team_means(team integer[], float8[]) RETURNS float8[]
AS 'MODULE_PATHNAME', 'matchmake_team_means' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION matchmake_internal.largest_parties(team integer[], party integer[]) RETURNS float8[]
AS 'MODULE_PATHNAME', 'matchmake_largest_parties' LANGUAGE c IMMUTABLE PARALLEL SAFE;

-- Of a value for each team: the team with the highest, unless that is shared; each less the highest of
-- the others; and the highest less the lowest.
CREATE FUNCTION matchmake_internal.leader(float8[]) RETURNS integer
AS 'MODULE_PATHNAME', 'matchmake_leader' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION matchmake_internal.leads(float8[]) RETURNS float8[]
AS 'MODULE_PATHNAME', 'matchmake_leads' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION matchmake_internal.spread(float8[]) RETURNS float8
AS 'MODULE_PATHNAME', 'matchmake_spread' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

-- How many players have kills and deaths, at least so far apart.
CREATE FUNCTION matchmake_internal.one_sided_seats(statistic_names text[], statistics real[], gap float8)
RETURNS integer AS 'MODULE_PATHNAME', 'matchmake_one_sided_seats' LANGUAGE c IMMUTABLE PARALLEL SAFE;

-- Results that count, with what the matcher knew where a queue made the match and still has it.
-- The views that need a row for each team or seat unnest arrays in a select list, which costs a third
-- of what it does in FROM.
CREATE VIEW matchmake_internal.contest AS
SELECT r.ladder_id, m.queue_id, r.match_id, r.played_at, r.players, r.team, r.party, r.ratings,
       r.statistic_names, r.statistics, cardinality(r.ranks) AS teams,
       coalesce(m.win_probability, r.forecast) AS forecast, matchmake_internal.winner(r.ranks) AS winner,
       matchmake_internal.win_shares(r.ranks) AS scores, seat_skills,
       matchmake_internal.team_means(r.team, seat_skills) AS skills
FROM matchmake_internal.result r
LEFT JOIN matchmake_internal.ended_match m USING (match_id),
     LATERAL (SELECT coalesce(m.skill, matchmake_internal.seat_ratings(r.ratings, 1))) s (seat_skills)
WHERE NOT r.voided;

-- A table too small ever to be analyzed is taken to have hundreds of rows. The views that do their work
-- once for each ladder would then seem to need JIT, which takes longer than they do.
CREATE FUNCTION matchmake_internal.each_ladder() RETURNS SETOF matchmake_internal.skill_scale
LANGUAGE sql STABLE SECURITY DEFINER PARALLEL SAFE ROWS 2 SET search_path = pg_catalog, pg_temp
AS 'TABLE matchmake_internal.skill_scale';

-- Each day on which a ladder has results, found by steps through the index. The daily views read one
-- day at a time, so that a condition on the day spares them the rest of the history.
CREATE VIEW matchmake_internal.ladder_day AS
SELECT s.*, day, first_at, matchmake_internal.end_of_day(first_at) AS last_at
FROM matchmake_internal.each_ladder() s,
     LATERAL (WITH RECURSIVE days (first_at) AS (
                  SELECT min(played_at) FROM matchmake_internal.result WHERE ladder_id = s.ladder_id
                  UNION ALL
                  SELECT (SELECT min(played_at) FROM matchmake_internal.result
                          WHERE ladder_id = s.ladder_id AND played_at > matchmake_internal.end_of_day(first_at))
                  FROM days WHERE first_at IS NOT NULL)
              SELECT first_at, matchmake_internal.day_of(first_at) AS day FROM days WHERE first_at IS NOT NULL) d;

-- generate_series could number the teams, but the planner would expect a thousand.
CREATE VIEW matchmake.team_outcomes AS
SELECT ladder, queue, match_id, played_at, teams, team, skill, team_gap, party::integer AS largest_party,
       win_probability, score, team = winner AS won
FROM (SELECT l.name AS ladder, q.name AS queue, match_id, played_at, teams,
             unnest(array_positions(array_fill(true, ARRAY[teams]), true)) AS team,
             unnest(skills) AS skill, unnest(matchmake_internal.leads(skills)) AS team_gap,
             unnest(matchmake_internal.largest_parties(team, party)) AS party, unnest(forecast) AS win_probability,
             unnest(scores) AS score, unnest(array_fill(winner, ARRAY[teams])) AS winner
      FROM matchmake_internal.contest c
      JOIN matchmake_internal.ladder l USING (ladder_id)
      LEFT JOIN matchmake_internal.queue q USING (queue_id)) teams;
COMMENT ON VIEW matchmake.team_outcomes IS 'each team of each rated match that is not void, with its forecast and its result';
COMMENT ON COLUMN matchmake.team_outcomes.queue IS 'the queue that made the match; null for one made elsewhere, or past retention';
COMMENT ON COLUMN matchmake.team_outcomes.teams IS 'how many teams the match had';
COMMENT ON COLUMN matchmake.team_outcomes.skill IS 'the mean of its players'' skills before the match';
COMMENT ON COLUMN matchmake.team_outcomes.team_gap IS 'that, less the same for the strongest other team';
COMMENT ON COLUMN matchmake.team_outcomes.won IS 'whether it came first; null if first place was shared';

CREATE VIEW matchmake.forecast_quality AS
SELECT ladder, day, matches, log_loss, chance_log_loss, predictability, with_favourite,
       h.rate AS win_rate_h, h.low AS win_rate_h_low, h.high AS win_rate_h_high
FROM matchmake_internal.ladder_day d,
     LATERAL (SELECT count(*) AS matches, matchmake.log_loss(forecast[winner], true) AS log_loss,
                     avg(ln(teams::float8)) AS chance_log_loss,
                     matchmake.predictability(forecast[1]) FILTER (WHERE teams = 2) AS predictability,
                     count(favourite) AS with_favourite, count(*) FILTER (WHERE favourite = winner) AS foreseen
              FROM (SELECT forecast, winner, teams, matchmake_internal.leader(skills) AS favourite
                    FROM matchmake_internal.contest
                    WHERE ladder_id = d.ladder_id AND played_at BETWEEN first_at AND last_at OFFSET 0) c
              WHERE winner IS NOT NULL HAVING count(*) > 0) sums,
     matchmake.wilson_interval(foreseen, with_favourite) h;
COMMENT ON VIEW matchmake.forecast_quality IS 'how well each day''s winners were forecast';
COMMENT ON COLUMN matchmake.forecast_quality.matches IS 'matches with one winner; the others are left out';
COMMENT ON COLUMN matchmake.forecast_quality.log_loss IS 'the mean of -ln of the winner''s forecast chance; lower is better';
COMMENT ON COLUMN matchmake.forecast_quality.chance_log_loss IS 'the same for giving every team an equal chance: 0.693 for two';
COMMENT ON COLUMN matchmake.forecast_quality.predictability IS 'the favourite''s forecast chance in matches of two teams, in points above 50';
COMMENT ON COLUMN matchmake.forecast_quality.with_favourite IS 'matches in which one team had the highest mean skill';
COMMENT ON COLUMN matchmake.forecast_quality.win_rate_h IS 'the share of those that it won';

-- Of two teams only the first counts: the second's forecast is the same evidence again.
CREATE VIEW matchmake.forecast_calibration AS
SELECT ladder, bin.*
FROM (SELECT ladder, matchmake.calibration(chance, score = 1) AS bins
      FROM (SELECT l.name AS ladder, unnest(CASE teams WHEN 2 THEN forecast[1:1] ELSE forecast END) AS chance,
                   unnest(scores) AS score
            FROM matchmake_internal.contest JOIN matchmake_internal.ladder l USING (ladder_id)
            WHERE winner IS NOT NULL) teams
      GROUP BY ladder) ladders,
     unnest(bins) bin;
COMMENT ON VIEW matchmake.forecast_calibration IS 'how often teams with each forecast won, in matches with one winner';
COMMENT ON COLUMN matchmake.forecast_calibration.forecast_from IS 'the lowest forecast of this tenth';
COMMENT ON COLUMN matchmake.forecast_calibration.forecast_to IS 'where the next begins';
COMMENT ON COLUMN matchmake.forecast_calibration.forecasts IS 'teams with such a forecast; of two teams, only team 1 counts';

CREATE VIEW matchmake.win_rate_by_gap AS
SELECT ladder, step * beta / 4 AS gap_from, CASE WHEN step < 8 THEN (step + 1) * beta / 4 END AS gap_to,
       matches, wins, forecast, w.rate AS win_rate, w.low AS win_rate_low, w.high AS win_rate_high
FROM matchmake_internal.each_ladder() s,
     LATERAL (SELECT least(floor(4 * leads[team] / beta), 8) AS step, count(*) AS matches,
                     sum(scores[team]) AS wins, avg(forecast[team]) AS forecast
              FROM (SELECT matchmake_internal.leads(skills) AS leads, scores, forecast
                    FROM matchmake_internal.contest WHERE ladder_id = s.ladder_id OFFSET 0) c,
                   LATERAL (SELECT matchmake_internal.leader(leads)) favourite (team)
              WHERE team IS NOT NULL GROUP BY 1) steps,
     matchmake.wilson_interval(wins, matches) w;
COMMENT ON VIEW matchmake.win_rate_by_gap IS 'how often the team with the highest mean skill won, by its lead over the next';
COMMENT ON COLUMN matchmake.win_rate_by_gap.gap_from IS 'the least lead, in steps of a quarter of beta';
COMMENT ON COLUMN matchmake.win_rate_by_gap.gap_to IS 'where the next step begins; null for the last';

CREATE VIEW matchmake.win_rate_by_skill AS
SELECT ladder, skill_band, seats, wins, fair_share, forecast,
       w.rate AS win_rate, w.low AS win_rate_low, w.high AS win_rate_high
FROM (SELECT ladder, matchmake_internal.skill_band(skill, mu, beta) AS skill_band, count(*) AS seats,
             sum(score) AS wins, avg(1 / teams::float8) AS fair_share, avg(chance) AS forecast
      FROM (SELECT ladder, mu, beta, teams, unnest(seat_skills) AS skill,
                   unnest(matchmake_internal.for_seats(team, scores)) AS score,
                   unnest(matchmake_internal.for_seats(team, forecast)) AS chance
            FROM matchmake_internal.contest JOIN matchmake_internal.skill_scale USING (ladder_id)) seats
      GROUP BY 1, 2) bands,
     matchmake.wilson_interval(wins, seats) w;
COMMENT ON VIEW matchmake.win_rate_by_skill IS 'whether weak and strong players win equally often';
COMMENT ON COLUMN matchmake.win_rate_by_skill.fair_share IS 'the win rate if every team had the same chance';

CREATE VIEW matchmake.win_rate_by_party AS
SELECT ladder, largest_party, other_party, teams, wins, forecast,
       w.rate AS win_rate, w.low AS win_rate_low, w.high AS win_rate_high
FROM (SELECT l.name AS ladder, parties[leader]::integer AS largest_party,
             (parties[leader] - (matchmake_internal.leads(parties))[leader])::integer AS other_party,
             count(*) AS teams, sum(scores[leader]) AS wins, avg(forecast[leader]) AS forecast
      FROM matchmake_internal.contest JOIN matchmake_internal.ladder l USING (ladder_id),
           LATERAL (SELECT matchmake_internal.largest_parties(team, party)) p (parties),
           LATERAL (SELECT matchmake_internal.leader(parties)) t (leader)
      WHERE party IS NOT NULL AND leader IS NOT NULL GROUP BY 1, 2, 3) parties,
     matchmake.wilson_interval(wins, teams) w;
COMMENT ON VIEW matchmake.win_rate_by_party IS 'whether the team with the largest party of its match beats its forecast';
COMMENT ON COLUMN matchmake.win_rate_by_party.other_party IS 'the largest party on any other team; 1 for solos';
COMMENT ON COLUMN matchmake.win_rate_by_party.teams IS 'how many such teams played';

-- The measure of kills and deaths is QuickSkill's.
CREATE VIEW matchmake.lopsided_matches AS
SELECT ladder, day, matches, wide_gaps,
       g.rate AS wide_gap_rate, g.low AS wide_gap_rate_low, g.high AS wide_gap_rate_high,
       scored_seats, one_sided_seats, one_sided_matches,
       k.rate AS one_sided_rate, k.low AS one_sided_rate_low, k.high AS one_sided_rate_high
FROM matchmake_internal.ladder_day d,
     LATERAL (SELECT count(*) AS matches, count(*) FILTER (WHERE gap >= beta) AS wide_gaps,
                     sum(scored) AS scored_seats, sum(one_sided) AS one_sided_seats,
                     count(*) FILTER (WHERE one_sided > 0) AS one_sided_matches
              FROM (SELECT matchmake_internal.spread(skills) AS gap,
                           matchmake_internal.one_sided_seats(statistic_names, statistics, 0) AS scored,
                           matchmake_internal.one_sided_seats(statistic_names, statistics, 8) AS one_sided
                    FROM matchmake_internal.contest
                    WHERE ladder_id = d.ladder_id AND played_at BETWEEN first_at AND last_at OFFSET 0) c
              HAVING count(*) > 0) sums,
     matchmake.wilson_interval(wide_gaps, matches) g, matchmake.wilson_interval(one_sided_seats, scored_seats) k;
COMMENT ON VIEW matchmake.lopsided_matches IS 'how many of each day''s matches were uneven, before play and in it';
COMMENT ON COLUMN matchmake.lopsided_matches.wide_gaps IS 'those in which two teams'' mean skills were a beta or more apart';
COMMENT ON COLUMN matchmake.lopsided_matches.wide_gap_rate IS 'their share of the matches';
COMMENT ON COLUMN matchmake.lopsided_matches.scored_seats IS 'players with the statistics kills and deaths, once for each match';
COMMENT ON COLUMN matchmake.lopsided_matches.one_sided_seats IS 'those whose kills and deaths differed by 8 or more';
COMMENT ON COLUMN matchmake.lopsided_matches.one_sided_matches IS 'matches with any such player';
COMMENT ON COLUMN matchmake.lopsided_matches.one_sided_rate IS 'one_sided_seats as a share of scored_seats';
