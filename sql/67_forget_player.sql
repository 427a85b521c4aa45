-- Erasing a player. Past matches keep a seat under an alias, so that no other rating changes.

CREATE FUNCTION matchmake_internal.forget_on_leaderboard(ladder text, player text) RETURNS void
AS 'MODULE_PATHNAME', 'matchmake_forget_on_leaderboard' LANGUAGE c VOLATILE STRICT;

-- Replaces each key and string that is the name. The pattern steps from one string to the next.
CREATE FUNCTION matchmake_internal.rename_in(document jsonb, name text, alias text) RETURNS jsonb
LANGUAGE sql STABLE STRICT
RETURN (SELECT string_agg(CASE token[1] WHEN to_jsonb(name)::text THEN to_jsonb(alias)::text ELSE token[1] END,
                          '' ORDER BY place)::jsonb
        FROM regexp_matches(document::text, E'"(?:[^"\\\\]|\\\\.)*"|[^"]+', 'g') WITH ORDINALITY t (token, place));

-- Tickets hold their recent opponents as hashes of names, the same as hashtextextended gives.
-- A ticket's key and its player's attributes go, since either may say who the player is.
CREATE FUNCTION matchmake_internal.forget_in_tickets(name text, alias text) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    hash constant bigint := hashtextextended(name COLLATE "C", 0);
    new_hash constant bigint := hashtextextended(alias COLLATE "C", 0);
BEGIN
    UPDATE matchmake_internal.live_ticket SET opponents = array_replace(opponents, hash, new_hash)
    WHERE hash = ANY (opponents);

    WITH found AS MATERIALIZED (
        SELECT ticket_id, queue_id, key, name = ANY (players) AS own FROM matchmake_internal.ended_ticket
        WHERE name = ANY (players) OR hash = ANY (opponents)
    ), keys AS (
        DELETE FROM matchmake_internal.ticket_key k USING found f
        WHERE f.own AND k.queue_id = f.queue_id AND k.key = f.key COLLATE "C"
    ), others AS (
        UPDATE matchmake_internal.ended_ticket SET opponents = array_replace(opponents, hash, new_hash)
        WHERE ticket_id = ANY (ARRAY(SELECT ticket_id FROM found WHERE NOT own))
    )
    UPDATE matchmake_internal.ended_ticket
    SET players = array_replace(players, name, alias), key = NULL,
        attributes = matchmake_internal.rename_in(attributes, name, alias),
        player_attributes = matchmake_internal.rename_in(nullif(player_attributes - name, '{}'), name, alias),
        opponents = array_replace(opponents, hash, new_hash)
    WHERE ticket_id = ANY (ARRAY(SELECT ticket_id FROM found WHERE own));
END
$$;

-- Live matches go first: a result that is being reported holds its match, and then its ratings.
CREATE FUNCTION matchmake_internal.forget_in_matches(name text, alias text) RETURNS void
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    UPDATE matchmake_internal.live_match
    SET players = array_replace(players, name, alias),
        attributes = matchmake_internal.rename_in(attributes, name, alias),
        connection = matchmake_internal.rename_in(connection, name, alias)
    WHERE name = ANY (players);

    UPDATE matchmake_internal.ended_match
    SET players = array_replace(players, name, alias),
        attributes = matchmake_internal.rename_in(attributes, name, alias),
        connection = matchmake_internal.rename_in(connection, name, alias)
    WHERE name = ANY (players);

    UPDATE matchmake_internal.snapshot SET stats = stats - name WHERE stats ? name;
$$;

CREATE FUNCTION matchmake.forget_player(player text) RETURNS text
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    alias constant text := 'forgotten-' || gen_random_uuid();
    latest bigint;
BEGIN
    PERFORM matchmake_internal.check_name(player, 'player');
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        RAISE invalid_transaction_state USING
            MESSAGE = 'forget_player needs the isolation level read committed',
            DETAIL = 'An older snapshot could miss some of the player''s rows.';
    END IF;

    -- Without this row, an enqueue of the player waits for us, and no abort brings their ticket back.
    DELETE FROM matchmake_internal.player_ticket p WHERE p.player = player RETURNING p.ticket_id INTO latest;
    PERFORM matchmake.cancel(t.ticket_id) FROM matchmake_internal.live_ticket t WHERE t.ticket_id = latest;

    DELETE FROM matchmake_internal.block b WHERE player IN (b.player, b.blocked);
    PERFORM matchmake_internal.forget_in_matches(player, alias);
    PERFORM matchmake_internal.forget_in_tickets(player, alias);
    PERFORM matchmake_internal.forget_on_ladders(player, alias);
    PERFORM matchmake_internal.forget_on_leaderboard(l.name, player)
    FROM (SELECT name FROM matchmake_internal.ladder ORDER BY ladder_id) l;
    RETURN alias;
END
$$;
COMMENT ON FUNCTION matchmake.forget_player IS
    'erases a player everywhere, and returns the random alias that takes their seat in past matches';
