-- Players over time: one player's matches, how ratings move, and who stands out.

CREATE VIEW matchmake.player_history AS
SELECT l.name AS ladder, r.player, r.match_id, r.played_at, r.team, r.rank,
       r.win_probability, matchmake_internal.win_share(r.ranks, r.team) AS score,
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
SELECT l.name AS ladder, matchmake_internal.day_of(played_at) AS day, count(*) AS seats,
       avg(mu_after) AS mu_mean, stddev_samp(mu_after) AS mu_deviation, avg(sigma_after) AS sigma_mean,
       sum(mu_after - mu_before) AS mu_created
FROM matchmake_internal.rated_seat JOIN matchmake_internal.ladder l USING (ladder_id)
WHERE NOT voided GROUP BY 1, 2;
COMMENT ON VIEW matchmake.rating_drift IS 'whether the ratings of those who play are inflating';
COMMENT ON COLUMN matchmake.rating_drift.mu_mean IS 'their mean rating after the match';
COMMENT ON COLUMN matchmake.rating_drift.mu_deviation IS 'the standard deviation of those ratings';
COMMENT ON COLUMN matchmake.rating_drift.sigma_mean IS 'their mean uncertainty';
COMMENT ON COLUMN matchmake.rating_drift.mu_created IS 'all that the day''s winners gained, less all that its losers lost';

CREATE VIEW matchmake.rating_convergence AS
SELECT ladder, game::integer, count(*) AS players, avg(sigma_after) AS sigma_mean,
       avg(abs(mu_after - mu_before)) AS step_mean, count(settled) AS settled_players,
       avg(abs(mu_after - settled)) AS distance_mean
FROM (SELECT l.name AS ladder, mu_before, mu_after, sigma_after, row_number() OVER career AS game,
             nth_value(mu_after, 50) OVER career AS settled
      FROM matchmake_internal.rated_seat JOIN matchmake_internal.ladder l USING (ladder_id)
      WHERE NOT voided
      WINDOW career AS (PARTITION BY l.name, player ORDER BY played_at, match_id
                        ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)) games
WHERE game <= 50 GROUP BY 1, 2;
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
FROM (SELECT l.name AS ladder, player, count(*) AS matches, sum(score) AS wins, avg(p) AS forecast,
             sum(score - p) / sqrt(greatest(sum(p * (1 - p)), 1)) AS surprise, max(played_at) AS last_played_at
      FROM (SELECT *, win_probability AS p, matchmake_internal.win_share(ranks, team) AS score
            FROM matchmake_internal.rated_seat WHERE NOT voided) seats
      JOIN matchmake_internal.ladder l USING (ladder_id) GROUP BY 1, 2) players,
     matchmake.wilson_interval(wins, matches) w
WHERE surprise >= 2;
COMMENT ON VIEW matchmake.overperformers IS 'players who win far more than was forecast, as a smurf does';
COMMENT ON COLUMN matchmake.overperformers.surprise IS 'wins beyond the forecast, in standard deviations; at least 2';

CREATE VIEW matchmake.repeat_opponents AS
SELECT l.name AS ladder, player, opponent, meetings, wins, losses, mu_gained,
       meetings / greatest(r.games, meetings)::float8 AS share_of_games, pairs.last_played_at
FROM (SELECT ladder_id, players[own] AS player, players[other] AS opponent, count(*) AS meetings,
             count(*) FILTER (WHERE ranks[side] < ranks[other_side]) AS wins,
             count(*) FILTER (WHERE ranks[side] > ranks[other_side]) AS losses,
             sum(ratings[4 * own - 1] - ratings[4 * own - 3]) AS mu_gained, max(played_at) AS last_played_at
      FROM matchmake_internal.result, unnest(team) WITH ORDINALITY a (side, own),
           unnest(team) WITH ORDINALITY b (other_side, other)
      WHERE NOT voided AND side <> other_side
      GROUP BY 1, 2, 3 HAVING count(*) >= 3) pairs
JOIN matchmake_internal.ladder l USING (ladder_id)
LEFT JOIN matchmake_internal.rating r USING (ladder_id, player);
COMMENT ON VIEW matchmake.repeat_opponents IS 'players who keep meeting the same opponent, as in boosting; a row for each side';
COMMENT ON COLUMN matchmake.repeat_opponents.opponent IS 'who was on another team';
COMMENT ON COLUMN matchmake.repeat_opponents.meetings IS 'in how many matches; at least 3';
COMMENT ON COLUMN matchmake.repeat_opponents.wins IS 'those in which the player placed above the opponent';
COMMENT ON COLUMN matchmake.repeat_opponents.losses IS 'those in which the player placed below';
COMMENT ON COLUMN matchmake.repeat_opponents.mu_gained IS 'what those matches added to the player''s rating';
COMMENT ON COLUMN matchmake.repeat_opponents.share_of_games IS 'meetings as a share of all the player''s matches';
