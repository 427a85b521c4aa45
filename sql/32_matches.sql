-- Results of the queues' matches, and the views of all matches.

CREATE FUNCTION matchmake.report_result(
    match_id bigint, ranks integer[], stats jsonb DEFAULT NULL, details jsonb DEFAULT NULL)
RETURNS SETOF matchmake.rating_change
AS 'MODULE_PATHNAME', 'matchmake_report_result' LANGUAGE c VOLATILE ROWS 10;
COMMENT ON FUNCTION matchmake.report_result IS
    'finishes a match and rates its players; a retry returns the same rows';

CREATE FUNCTION matchmake.report_results(results jsonb) RETURNS SETOF matchmake.rating_change
AS 'MODULE_PATHNAME', 'matchmake_report_results' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.report_results IS
    'reports an array of objects keyed like report_result''s arguments, all or none';

-- Each view below joins two kinds of match. One that is not rated is known to its queue alone. One
-- that is rated is known to its ladder, and to a queue if one made it and still has its history.

-- A state that is a constant lets a search for ready matches skip the history altogether.
CREATE VIEW matchmake_internal.unrated_match AS
SELECT match_id, created_at, queue_id, ladder_id, state, region, players, ticket_ids, team, skill,
       latency, win_probability, roles, attributes, accepted, server, connection, joined_in, left_in,
       version_began_at, due_at, CASE WHEN server IS NOT NULL THEN claimable_at END AS lease_until,
       backfill_until, NULL::timestamptz AS ended_at, NULL::text AS reason, NULL::integer[] AS ranks
FROM matchmake_internal.live_match
UNION ALL
SELECT match_id, created_at, queue_id, ladder_id, 'aborted', region, players, ticket_ids, team,
       skill, latency, win_probability, roles, attributes, accepted, server, connection, joined_in,
       left_in, version_began_at, NULL, NULL, NULL, ended_at, reason, ranks
FROM matchmake_internal.ended_match
WHERE reason IS NOT NULL
UNION ALL
SELECT match_id, created_at, queue_id, ladder_id, 'finished', region, players, ticket_ids, team,
       skill, latency, win_probability, roles, attributes, accepted, server, connection, joined_in,
       left_in, version_began_at, NULL, NULL, NULL, ended_at, reason, ranks
FROM matchmake_internal.ended_match
WHERE ranks IS NOT NULL;

CREATE VIEW matchmake.matches AS
SELECT m.match_id, q.name AS queue, l.name AS ladder, NULL::text COLLATE "C" AS external_id,
       m.region, m.state, m.created_at, m.ended_at, m.attributes, m.server, m.connection,
       coalesce(cardinality(m.version_began_at), 1) AS roster_version,
       CASE m.state WHEN 'proposed' THEN m.due_at END AS accept_by, m.lease_until, m.backfill_until,
       m.reason
FROM matchmake_internal.unrated_match m
JOIN matchmake_internal.queue q USING (queue_id)
LEFT JOIN matchmake_internal.ladder l ON l.ladder_id = m.ladder_id
UNION ALL
SELECT r.match_id, q.name, r.ladder, r.external_id, m.region, r.state,
       coalesce(m.created_at, r.played_at), r.played_at, m.attributes, m.server, m.connection,
       coalesce(cardinality(m.version_began_at), 1), NULL, NULL, NULL, NULL
FROM (SELECT *, 'finished' AS state FROM matchmake_internal.rated_match WHERE NOT voided
      UNION ALL
      SELECT *, 'voided' FROM matchmake_internal.rated_match WHERE voided) r
LEFT JOIN matchmake_internal.ended_match m USING (match_id)
LEFT JOIN matchmake_internal.queue q USING (queue_id);
COMMENT ON VIEW matchmake.matches IS 'every match, made by a queue or rated from elsewhere';
COMMENT ON COLUMN matchmake.matches.match_id IS 'the match';
COMMENT ON COLUMN matchmake.matches.queue IS 'the queue that made it; null for one made elsewhere';
COMMENT ON COLUMN matchmake.matches.ladder IS 'the ladder that rates it';
COMMENT ON COLUMN matchmake.matches.external_id IS 'its id in an imported history, or as given to record_result';
COMMENT ON COLUMN matchmake.matches.region IS 'where it is played; null if its players can play anywhere';
COMMENT ON COLUMN matchmake.matches.state IS 'proposed, ready, finished, aborted or voided';
COMMENT ON COLUMN matchmake.matches.created_at IS 'when it was formed; for one made elsewhere, when it was played';
COMMENT ON COLUMN matchmake.matches.ended_at IS 'the time of its result, or when it was aborted';
COMMENT ON COLUMN matchmake.matches.attributes IS 'the value that its players share for each attribute under the rules equal and overlap, such as its map';
COMMENT ON COLUMN matchmake.matches.server IS 'the game server that claimed it last';
COMMENT ON COLUMN matchmake.matches.connection IS 'where its players connect, as given to connect_match';
COMMENT ON COLUMN matchmake.matches.roster_version IS '1, and one more for each leaver and each backfill';
COMMENT ON COLUMN matchmake.matches.accept_by IS 'when its ready check runs out';
COMMENT ON COLUMN matchmake.matches.lease_until IS 'when its claim runs out, unless connect_match comes first';
COMMENT ON COLUMN matchmake.matches.backfill_until IS 'until when its open places are on offer';
COMMENT ON COLUMN matchmake.matches.reason IS 'why it was aborted: declined, cancelled, unanswered, no_result, or as given to abort_match';

CREATE VIEW matchmake.match_teams AS
SELECT m.match_id, t.team, m.ranks[t.team] AS rank, m.win_probability[t.team] AS win_probability
FROM matchmake_internal.unrated_match m, generate_series(1, cardinality(m.win_probability)) t (team)
UNION ALL
SELECT r.match_id, r.team, r.rank, coalesce(m.win_probability[r.team], r.win_probability)
FROM matchmake_internal.rated_team r
LEFT JOIN matchmake_internal.ended_match m USING (match_id);
COMMENT ON VIEW matchmake.match_teams IS 'each team of each match';
COMMENT ON COLUMN matchmake.match_teams.match_id IS 'the match';
COMMENT ON COLUMN matchmake.match_teams.team IS 'the team, from 1';
COMMENT ON COLUMN matchmake.match_teams.rank IS 'its place, where lower is better; null without a result';
COMMENT ON COLUMN matchmake.match_teams.win_probability IS 'its chance to win, as forecast before the match';

CREATE VIEW matchmake.match_players AS
SELECT m.match_id, m.ticket_ids[p.seat] AS ticket_id, p.player COLLATE "C" AS player,
       m.team[p.seat] AS team, m.skill[p.seat] AS skill, nullif(m.latency[p.seat], 'NaN') AS latency,
       NULL::float8 AS mu_before, NULL::float8 AS mu_after,
       NULL::float8 AS sigma_before, NULL::float8 AS sigma_after, m.roles[p.seat] AS role,
       m.accepted[p.seat] AS accepted, m.version_began_at[nullif(m.joined_in[p.seat], 1)] AS joined_at,
       m.version_began_at[m.left_in[p.seat]] AS left_at
FROM matchmake_internal.unrated_match m, unnest(m.players) WITH ORDINALITY p (player, seat)
UNION ALL
SELECT r.match_id, m.ticket_ids[r.position], r.player COLLATE "C", r.team,
       coalesce(m.skill[r.position], r.mu_before), nullif(m.latency[r.position], 'NaN'),
       r.mu_before, r.mu_after, r.sigma_before, r.sigma_after, m.roles[r.position], NULL,
       m.version_began_at[nullif(m.joined_in[r.position], 1)], m.version_began_at[m.left_in[r.position]]
FROM matchmake_internal.rated_player r
LEFT JOIN matchmake_internal.ended_match m USING (match_id);
COMMENT ON VIEW matchmake.match_players IS 'each player of each match';
COMMENT ON COLUMN matchmake.match_players.match_id IS 'the match';
COMMENT ON COLUMN matchmake.match_players.ticket_id IS 'the ticket that brought the player; null in a match made elsewhere';
COMMENT ON COLUMN matchmake.match_players.player IS 'the player';
COMMENT ON COLUMN matchmake.match_players.team IS 'the player''s team, from 1';
COMMENT ON COLUMN matchmake.match_players.skill IS 'the skill that the matcher went by';
COMMENT ON COLUMN matchmake.match_players.latency IS 'milliseconds to the match''s region, if known';
COMMENT ON COLUMN matchmake.match_players.mu_before IS 'the rating before the match; null without a result';
COMMENT ON COLUMN matchmake.match_players.mu_after IS 'the rating after it';
COMMENT ON COLUMN matchmake.match_players.sigma_before IS 'the rating''s uncertainty before the match';
COMMENT ON COLUMN matchmake.match_players.sigma_after IS 'its uncertainty after it';
COMMENT ON COLUMN matchmake.match_players.role IS 'the role assigned, in a queue with roles';
COMMENT ON COLUMN matchmake.match_players.accepted IS 'whether the player has accepted, in a ready check that is open or has failed';
COMMENT ON COLUMN matchmake.match_players.joined_at IS 'when a backfill brought the player; null for one who was there at the start';
COMMENT ON COLUMN matchmake.match_players.left_at IS 'when the player left, if before the end';
