-- The life of a match between the pass that makes it and its result.

CREATE FUNCTION matchmake.respond(match_id bigint, player text, accept boolean) RETURNS text
AS 'MODULE_PATHNAME', 'matchmake_respond' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.respond IS
    'one player''s answer in a ready check; returns the state that the match is then in';

CREATE FUNCTION matchmake.claim_matches(
    queue text, server text, region text DEFAULT NULL, max integer DEFAULT 1, lease float8 DEFAULT 30)
RETURNS TABLE (match_id bigint, region text, players text[], team integer[], roles text[],
               attributes jsonb, roster_version integer, lease_until timestamptz)
AS 'MODULE_PATHNAME', 'matchmake_claim_matches' LANGUAGE c VOLATILE ROWS 1;
COMMENT ON FUNCTION matchmake.claim_matches IS
    'takes ready matches for a game server; each is offered again unless connect_match follows within the lease';

CREATE FUNCTION matchmake.renew_lease(match_id bigint, server text, lease float8 DEFAULT 30)
RETURNS timestamptz
AS 'MODULE_PATHNAME', 'matchmake_renew_lease' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.renew_lease IS 'keeps a claimed match for longer; returns the new end of the lease';

CREATE FUNCTION matchmake.connect_match(match_id bigint, connection jsonb, server text DEFAULT NULL)
RETURNS void
AS 'MODULE_PATHNAME', 'matchmake_connect_match' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.connect_match IS 'tells a match''s players where to connect, and ends its lease';

CREATE FUNCTION matchmake.abort_match(
    match_id bigint, requeue boolean DEFAULT true, except_players text[] DEFAULT NULL,
    reason text DEFAULT 'aborted')
RETURNS boolean
AS 'MODULE_PATHNAME', 'matchmake_abort_match' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.abort_match IS
    'ends a match unrated and puts its tickets back at their old age; false if it was already aborted';

CREATE FUNCTION matchmake.leave_match(match_id bigint, player text) RETURNS integer
AS 'MODULE_PATHNAME', 'matchmake_leave_match' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.leave_match IS
    'records that a player has left a running match; returns the version of its roster';

CREATE FUNCTION matchmake.backfill_match(
    match_id bigint, seconds float8 DEFAULT 60, roster_version integer DEFAULT NULL)
RETURNS integer
AS 'MODULE_PATHNAME', 'matchmake_backfill_match' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.backfill_match IS
    'offers a match''s open places for so many seconds from now, or with 0 stops; returns the version of its roster';

CREATE TABLE matchmake_internal.heartbeat (
    alive_until timestamptz NOT NULL,
    backend text COLLATE "C" PRIMARY KEY
) WITH (fillfactor = 20, vacuum_truncate = false);

CREATE FUNCTION matchmake.heartbeat(backend text, seconds float8 DEFAULT 30) RETURNS void
AS 'MODULE_PATHNAME', 'matchmake_heartbeat' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.heartbeat IS
    'keeps the tickets that name a backend from expiring for so many seconds from now';

CREATE FUNCTION matchmake.player_status(player text)
RETURNS TABLE (state text, queue text, ticket_id bigint, players text[], enqueued_at timestamptz,
               match_id bigint, team integer, role text, region text, accepted boolean,
               accept_by timestamptz, connection jsonb)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off                -- the plan is kept, and the live tables are often empty
ROWS 1 AS $$
BEGIN
    PERFORM matchmake_internal.check_name(player, 'player');
    RETURN QUERY
    SELECT t.state, t.queue::text COLLATE "default", t.ticket_id, t.players, t.enqueued_at,
           m.match_id, m.team[seat], m.roles[seat], m.region, m.accepted[seat],
           CASE m.state WHEN 'proposed' THEN m.due_at END, m.connection
    FROM matchmake.tickets t
    LEFT JOIN matchmake_internal.live_match m ON m.match_id = t.match_id,
    LATERAL array_position(m.players, player) seat
    WHERE t.ticket_id = (SELECT p.ticket_id FROM matchmake_internal.player_ticket p
                         WHERE p.player = player_status.player)
      AND (t.state = 'waiting' OR seat IS NOT NULL AND coalesce(m.left_in[seat], 0) = 0);
END
$$;
COMMENT ON FUNCTION matchmake.player_status IS
    'a player''s live ticket, or the running match that their last ticket put them in; otherwise no row';
