-- Players over time: one player's matches, how ratings move, and who stands out.

CREATE VIEW matchmake.player_history AS
SELECT l.name AS ladder, r.player, r.match_id, r.played_at, r.team, r.rank,
       r.win_probability, (matchmake_internal.win_shares(r.ranks))[r.team] AS score,
       r.mu_before, r.sigma_before, r.mu_after, r.sigma_after
FROM matchmake_internal.rated_player r
JOIN matchmake_internal.ladder l USING (ladder_id)
WHERE NOT r.voided;
COMMENT ON VIEW matchmake.player_history IS 'each rated match of each player; quick for one player';
COMMENT ON COLUMN matchmake.player_history.rank IS 'the team''s place, where lower is better';
COMMENT ON COLUMN matchmake.player_history.win_probability IS 'the team''s chance to come first, by the ladder''s ratings';
COMMENT ON COLUMN matchmake.player_history.mu_before IS 'the rating before the match';
COMMENT ON COLUMN matchmake.player_history.sigma_before IS 'its uncertainty';
COMMENT ON COLUMN matchmake.player_history.mu_after IS 'the rating after the match';
COMMENT ON COLUMN matchmake.player_history.sigma_after IS 'its uncertainty';

CREATE VIEW matchmake.rating_drift AS
SELECT ladder, day, sums.*
FROM matchmake_internal.ladder_day d,
     LATERAL (SELECT count(*) AS seats, avg(after) AS mu_mean, stddev_samp(after) AS mu_deviation,
                     avg(sigma) AS sigma_mean, sum(after - before) AS mu_created
              FROM (SELECT unnest(matchmake_internal.seat_ratings(ratings, 1)) AS before,
                           unnest(matchmake_internal.seat_ratings(ratings, 3)) AS after,
                           unnest(matchmake_internal.seat_ratings(ratings, 4)) AS sigma
                    FROM matchmake_internal.contest
                    WHERE ladder_id = d.ladder_id AND played_at BETWEEN first_at AND last_at) seats
              HAVING count(*) > 0) sums;
COMMENT ON VIEW matchmake.rating_drift IS 'whether the ratings of those who play are inflating';
COMMENT ON COLUMN matchmake.rating_drift.mu_mean IS 'their mean rating after the match';
COMMENT ON COLUMN matchmake.rating_drift.mu_deviation IS 'the standard deviation of those ratings';
COMMENT ON COLUMN matchmake.rating_drift.sigma_mean IS 'their mean uncertainty';
COMMENT ON COLUMN matchmake.rating_drift.mu_created IS 'all that the day''s winners gained, less all that its losers lost';

CREATE FUNCTION matchmake_internal.convergence_on(ladder_id integer)
RETURNS TABLE (game integer, players bigint, sigma_mean float8, step_mean float8, settled_players bigint,
               distance_mean float8)
AS 'MODULE_PATHNAME', 'matchmake_convergence_on' LANGUAGE c VOLATILE STRICT ROWS 50;

CREATE VIEW matchmake.rating_convergence AS
SELECT l.name AS ladder, games.*
FROM matchmake_internal.ladder l, matchmake_internal.convergence_on(l.ladder_id) games;
COMMENT ON VIEW matchmake.rating_convergence IS 'how fast new players'' ratings settle, over their first 50 matches';
COMMENT ON COLUMN matchmake.rating_convergence.game IS 'a player''s first match is 1';
COMMENT ON COLUMN matchmake.rating_convergence.players IS 'how many have played so many';
COMMENT ON COLUMN matchmake.rating_convergence.sigma_mean IS 'their mean uncertainty after it';
COMMENT ON COLUMN matchmake.rating_convergence.step_mean IS 'how far it moved their ratings, up or down';
COMMENT ON COLUMN matchmake.rating_convergence.settled_players IS 'those who went on to play 50';
COMMENT ON COLUMN matchmake.rating_convergence.distance_mean IS 'how far they were from their rating after the 50th';

-- Wins with chances p have the mean sum(p) and the variance sum(p (1 - p)).
CREATE VIEW matchmake.overperformers AS
SELECT ladder, player, matches, wins, forecast,
       w.rate AS win_rate, w.low AS win_rate_low, w.high AS win_rate_high, surprise, last_played_at
FROM (SELECT ladder, player, count(*) AS matches, sum(score) AS wins, avg(p) AS forecast,
             (sum(score) - sum(p)) / sqrt(greatest(sum(p * (1 - p)), 1)) AS surprise,
             max(played_at) AS last_played_at
      FROM (SELECT l.name AS ladder, played_at, unnest(players) AS player,
                   unnest(matchmake_internal.for_seats(team, forecast)) AS p,
                   unnest(matchmake_internal.for_seats(team, matchmake_internal.win_shares(ranks))) AS score
            FROM matchmake_internal.result JOIN matchmake_internal.ladder l USING (ladder_id) WHERE NOT voided) seats
      GROUP BY 1, 2) players,
     matchmake.wilson_interval(wins, matches) w
WHERE surprise >= 2;
COMMENT ON VIEW matchmake.overperformers IS 'players who win far more than was forecast, as a smurf does';
COMMENT ON COLUMN matchmake.overperformers.surprise IS 'wins beyond the forecast, in standard deviations; at least 2';

CREATE FUNCTION matchmake_internal.repeat_opponents_on(ladder_id integer)
RETURNS TABLE (player text, opponent text, meetings bigint, wins bigint, losses bigint, mu_gained float8,
               share_of_games float8, last_played_at timestamptz)
AS 'MODULE_PATHNAME', 'matchmake_repeat_opponents_on' LANGUAGE c VOLATILE STRICT ROWS 100;

CREATE VIEW matchmake.repeat_opponents AS
SELECT l.name AS ladder, player COLLATE "C", opponent COLLATE "C", meetings, wins, losses, mu_gained,
       share_of_games, last_played_at
FROM matchmake_internal.ladder l, matchmake_internal.repeat_opponents_on(l.ladder_id);
COMMENT ON VIEW matchmake.repeat_opponents IS 'players who keep meeting the same opponent, as in boosting; a row for each side';
COMMENT ON COLUMN matchmake.repeat_opponents.opponent IS 'who was on another team';
COMMENT ON COLUMN matchmake.repeat_opponents.meetings IS 'in how many matches; at least 3';
COMMENT ON COLUMN matchmake.repeat_opponents.wins IS 'those in which the player placed above the opponent';
COMMENT ON COLUMN matchmake.repeat_opponents.losses IS 'those in which the player placed below';
COMMENT ON COLUMN matchmake.repeat_opponents.mu_gained IS 'what those matches added to the player''s rating';
COMMENT ON COLUMN matchmake.repeat_opponents.share_of_games IS 'meetings as a share of all the player''s matches';
