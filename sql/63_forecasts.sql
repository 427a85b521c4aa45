-- Results against their forecasts: whether those are honest, and who wins.

-- A win is first place, since that is what a forecast gives the chance of. Teams that tie share it.
CREATE FUNCTION matchmake_internal.win_share(ranks integer[], team integer) RETURNS float8
AS 'MODULE_PATHNAME', 'matchmake_win_share' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION matchmake_internal.is_decided(ranks integer[]) RETURNS boolean
AS 'MODULE_PATHNAME', 'matchmake_is_decided' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

-- Each team of a match. Skills are the matcher's if they are given, or else the ratings before it.
CREATE FUNCTION matchmake_internal.describe_teams(
    team integer[], party integer[], ratings float8[], skill float8[])
RETURNS TABLE (team integer, skill float8, team_gap float8, largest_party integer, other_party integer)
AS 'MODULE_PATHNAME', 'matchmake_describe_teams' LANGUAGE c IMMUTABLE PARALLEL SAFE ROWS 2;

-- Results that count, with what the matcher knew where a queue made the match and still has it.
CREATE VIEW matchmake_internal.contest AS
SELECT s.ladder, s.mu, s.beta, r.ladder_id, m.queue_id, r.match_id, r.played_at, r.players, r.team,
       r.party, r.ranks, r.ratings, r.statistic_names, r.statistics, m.skill,
       coalesce(m.win_probability, r.forecast) AS forecast
FROM matchmake_internal.result r
JOIN matchmake_internal.skill_scale s USING (ladder_id)
LEFT JOIN matchmake_internal.ended_match m USING (match_id)
WHERE NOT r.voided AND cardinality(r.ranks) > 1;

CREATE VIEW matchmake_internal.contest_team AS
SELECT c.ladder, c.queue_id, c.match_id, c.played_at, c.beta, cardinality(c.ranks) AS teams, t.*,
       c.forecast[t.team] AS win_probability, matchmake_internal.win_share(c.ranks, t.team) AS score,
       matchmake_internal.is_decided(c.ranks) AS decided
FROM matchmake_internal.contest c, matchmake_internal.describe_teams(c.team, c.party, c.ratings, c.skill) t;

CREATE VIEW matchmake.team_outcomes AS
SELECT ladder, q.name AS queue, match_id, played_at, teams, team, skill, team_gap, largest_party,
       win_probability, score, CASE WHEN decided THEN score = 1 END AS won
FROM matchmake_internal.contest_team LEFT JOIN matchmake_internal.queue q USING (queue_id);
COMMENT ON VIEW matchmake.team_outcomes IS 'each team of each rated match that is not void, with its forecast and its result';
COMMENT ON COLUMN matchmake.team_outcomes.queue IS 'the queue that made the match; null for one made elsewhere, or past retention';
COMMENT ON COLUMN matchmake.team_outcomes.teams IS 'how many teams the match had';
COMMENT ON COLUMN matchmake.team_outcomes.skill IS 'the mean of its players'' skills before the match';
COMMENT ON COLUMN matchmake.team_outcomes.team_gap IS 'that, less the same for the strongest other team';
COMMENT ON COLUMN matchmake.team_outcomes.won IS 'whether it came first; null if first place was shared';

CREATE VIEW matchmake.forecast_quality AS
SELECT ladder, day, matches, log_loss, chance_log_loss, predictability, with_favourite,
       h.rate AS win_rate_h, h.low AS win_rate_h_low, h.high AS win_rate_h_high
FROM (SELECT ladder, matchmake_internal.day_of(played_at) AS day,
             count(*) FILTER (WHERE score = 1) AS matches,
             matchmake.log_loss(win_probability, true) FILTER (WHERE score = 1) AS log_loss,
             avg(ln(teams::float8)) FILTER (WHERE score = 1) AS chance_log_loss,
             matchmake.predictability(win_probability) FILTER (WHERE teams = 2) AS predictability,
             count(*) FILTER (WHERE team_gap > 0) AS with_favourite,
             count(*) FILTER (WHERE team_gap > 0 AND score = 1) AS foreseen
      FROM matchmake_internal.contest_team WHERE decided GROUP BY 1, 2) days,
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
FROM (SELECT ladder, matchmake.calibration(win_probability, score = 1) AS bins
      FROM matchmake_internal.contest_team WHERE decided AND (teams > 2 OR team = 1) GROUP BY ladder) ladders,
     unnest(bins) bin;
COMMENT ON VIEW matchmake.forecast_calibration IS 'how often teams with each forecast won, in matches with one winner';
COMMENT ON COLUMN matchmake.forecast_calibration.forecast_from IS 'the lowest forecast of this tenth';
COMMENT ON COLUMN matchmake.forecast_calibration.forecast_to IS 'where the next begins';
COMMENT ON COLUMN matchmake.forecast_calibration.forecasts IS 'teams with such a forecast; of two teams, only team 1 counts';

CREATE VIEW matchmake.win_rate_by_gap AS
SELECT ladder, step * beta / 4 AS gap_from, CASE WHEN step < 8 THEN (step + 1) * beta / 4 END AS gap_to,
       matches, wins, forecast, w.rate AS win_rate, w.low AS win_rate_low, w.high AS win_rate_high
FROM (SELECT ladder, beta, least(floor(4 * team_gap / beta), 8) AS step,
             count(*) AS matches, sum(score) AS wins, avg(win_probability) AS forecast
      FROM matchmake_internal.contest_team WHERE team_gap > 0 GROUP BY 1, 2, 3) steps,
     matchmake.wilson_interval(wins, matches) w;
COMMENT ON VIEW matchmake.win_rate_by_gap IS 'how often the team with the highest mean skill won, by its lead over the next';
COMMENT ON COLUMN matchmake.win_rate_by_gap.gap_from IS 'the least lead, in steps of a quarter of beta';
COMMENT ON COLUMN matchmake.win_rate_by_gap.gap_to IS 'where the next step begins; null for the last';

CREATE VIEW matchmake.win_rate_by_skill AS
SELECT ladder, skill_band, seats, wins, fair_share, forecast,
       w.rate AS win_rate, w.low AS win_rate_low, w.high AS win_rate_high
FROM (SELECT ladder,
             matchmake_internal.skill_band(coalesce(skill[seat], ratings[4 * seat - 3]), mu, beta) AS skill_band,
             count(*) AS seats, sum(matchmake_internal.win_share(ranks, side)) AS wins,
             avg(1 / cardinality(ranks)::float8) AS fair_share, avg(forecast[side]) AS forecast
      FROM matchmake_internal.contest, unnest(team) WITH ORDINALITY s (side, seat) GROUP BY 1, 2) bands,
     matchmake.wilson_interval(wins, seats) w;
COMMENT ON VIEW matchmake.win_rate_by_skill IS 'whether weak and strong players win equally often';
COMMENT ON COLUMN matchmake.win_rate_by_skill.fair_share IS 'the win rate if every team had the same chance';

CREATE VIEW matchmake.win_rate_by_party AS
SELECT ladder, largest_party, other_party, teams, wins, forecast,
       w.rate AS win_rate, w.low AS win_rate_low, w.high AS win_rate_high
FROM (SELECT ladder, largest_party, other_party, count(*) AS teams, sum(score) AS wins,
             avg(win_probability) AS forecast
      FROM matchmake_internal.contest_team WHERE largest_party > other_party GROUP BY 1, 2, 3) parties,
     matchmake.wilson_interval(wins, teams) w;
COMMENT ON VIEW matchmake.win_rate_by_party IS 'whether the team with the largest party of its match beats its forecast';
COMMENT ON COLUMN matchmake.win_rate_by_party.other_party IS 'the largest party on any other team; 1 for solos';
COMMENT ON COLUMN matchmake.win_rate_by_party.teams IS 'how many such teams played';

-- The measure of kills and deaths is QuickSkill's. A missing statistic is NaN.
CREATE VIEW matchmake.lopsided_matches AS
SELECT ladder, day, matches, wide_gaps,
       g.rate AS wide_gap_rate, g.low AS wide_gap_rate_low, g.high AS wide_gap_rate_high,
       scored_seats, one_sided_seats, one_sided_matches,
       k.rate AS one_sided_rate, k.low AS one_sided_rate_low, k.high AS one_sided_rate_high
FROM (SELECT ladder, matchmake_internal.day_of(played_at) AS day, count(*) AS matches,
             count(*) FILTER (WHERE gap >= beta) AS wide_gaps,
             sum(scored)::bigint AS scored_seats, sum(one_sided)::bigint AS one_sided_seats,
             count(*) FILTER (WHERE one_sided > 0) AS one_sided_matches
      FROM matchmake_internal.contest c,
           LATERAL (SELECT max(t.skill) - min(t.skill) AS gap
                    FROM matchmake_internal.describe_teams(c.team, NULL, c.ratings, c.skill) t) teams,
           LATERAL (SELECT count(*) AS scored, count(*) FILTER (WHERE difference >= 8) AS one_sided
                    FROM unnest(c.team) WITH ORDINALITY s (side, seat),
                         LATERAL (SELECT (seat - 1) * cardinality(statistic_names)) o (skip),
                         LATERAL (SELECT abs(statistics[skip + array_position(statistic_names, 'kills')]
                                     - statistics[skip + array_position(statistic_names, 'deaths')])) d (difference)
                    WHERE statistics IS NOT NULL AND difference <> 'NaN') seats
      GROUP BY 1, 2) days,
     matchmake.wilson_interval(wide_gaps, matches) g, matchmake.wilson_interval(one_sided_seats, scored_seats) k;
COMMENT ON VIEW matchmake.lopsided_matches IS 'how many of each day''s matches were uneven, before play and in it';
COMMENT ON COLUMN matchmake.lopsided_matches.wide_gaps IS 'those in which two teams'' mean skills were a beta or more apart';
COMMENT ON COLUMN matchmake.lopsided_matches.wide_gap_rate IS 'their share of the matches';
COMMENT ON COLUMN matchmake.lopsided_matches.scored_seats IS 'players with the statistics kills and deaths, once for each match';
COMMENT ON COLUMN matchmake.lopsided_matches.one_sided_seats IS 'those whose kills and deaths differed by 8 or more';
COMMENT ON COLUMN matchmake.lopsided_matches.one_sided_matches IS 'matches with any such player';
COMMENT ON COLUMN matchmake.lopsided_matches.one_sided_rate IS 'one_sided_seats as a share of scored_seats';
