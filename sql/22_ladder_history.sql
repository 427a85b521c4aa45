CREATE FUNCTION matchmake.import_history(
    ladder text,
    source regclass,
    columns jsonb DEFAULT NULL,
    statistics text[] DEFAULT NULL
) RETURNS bigint
AS 'MODULE_PATHNAME', 'matchmake_import_history' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.import_history IS 'rates a table or view of past matches; returns how many were new';

CREATE FUNCTION matchmake.rebuild_ladder(ladder text) RETURNS bigint
AS 'MODULE_PATHNAME', 'matchmake_rebuild_ladder' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.rebuild_ladder IS 'replays a ladder''s history under its present settings; returns how many matches it rated';

CREATE FUNCTION matchmake.void_match(match_id bigint) RETURNS boolean
AS 'MODULE_PATHNAME', 'matchmake_void_match' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.void_match(bigint) IS 'strikes a result from the history and repairs the ratings; false if it was void already';

CREATE FUNCTION matchmake.void_match(ladder text, external_id text) RETURNS boolean
AS 'MODULE_PATHNAME', 'matchmake_void_match' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.void_match(text, text) IS 'voids a match that is named by its external id';

CREATE FUNCTION matchmake.void_players(ladder text, players text[], since timestamptz DEFAULT NULL)
RETURNS bigint
AS 'MODULE_PATHNAME', 'matchmake_void_players' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.void_players IS 'voids every match of these players and repairs the ratings; returns how many matches';

CREATE FUNCTION matchmake.correct_result(
    match_id bigint,
    ranks integer[],
    stats jsonb DEFAULT NULL,
    details jsonb DEFAULT NULL
) RETURNS SETOF matchmake.rating_change
AS 'MODULE_PATHNAME', 'matchmake_correct_result' LANGUAGE c VOLATILE ROWS 10;
COMMENT ON FUNCTION matchmake.correct_result IS 'replaces a result, void or not, and repairs the ratings; returns as report_result';

CREATE FUNCTION matchmake.set_rating(ladder text, player text, mu float8, sigma float8 DEFAULT NULL)
RETURNS void
AS 'MODULE_PATHNAME', 'matchmake_set_rating' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.set_rating IS 'gives a player a starting rating, or replaces the one they have';

CREATE FUNCTION matchmake.raise_uncertainty(ladder text, sigma float8) RETURNS bigint
AS 'MODULE_PATHNAME', 'matchmake_raise_uncertainty' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.raise_uncertainty IS 'widens every player''s uncertainty, as after a balance patch; returns how many players';

CREATE FUNCTION matchmake_internal.retire_rating(ladder text, player text, alias text) RETURNS void
AS 'MODULE_PATHNAME', 'matchmake_retire_rating' LANGUAGE c VOLATILE;

-- Replaces a player's name on every ladder by an alias that nobody has. Seats keep their order, so
-- a rebuild gives everybody else the same ratings as before.
CREATE FUNCTION matchmake_internal.forget_on_ladders(name text, alias text) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    ladders integer[] := ARRAY(SELECT l.ladder_id FROM matchmake_internal.ladder l);
    matches bigint[];
BEGIN
    -- From here on no result of the player can arrive, and no ladder can be rebuilt.
    PERFORM matchmake_internal.retire_rating(l.name, forget_on_ladders.name, alias)
    FROM (SELECT * FROM matchmake_internal.ladder ORDER BY ladder_id) l;

    WITH renamed AS (
        UPDATE matchmake_internal.appearance SET player = alias WHERE player = name RETURNING match_ids
    )
    SELECT array_agg(match_id) INTO matches FROM renamed, unnest(match_ids) match_id;

    UPDATE matchmake_internal.result SET players = array_replace(players, name, alias)
    WHERE match_id = ANY (matches);
    UPDATE matchmake_internal.adjustment SET player = alias WHERE player = name;
    UPDATE matchmake_internal.season_rating SET player = alias WHERE ladder_id = ANY (ladders) AND player = name;
    DELETE FROM matchmake_internal.division_member WHERE ladder_id = ANY (ladders) AND player = name;
END
$$;
