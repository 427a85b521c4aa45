-- Rates a whole history in one query.

CREATE TYPE matchmake.player_rating AS (player text, mu float8, sigma float8, games int);
COMMENT ON TYPE matchmake.player_rating IS 'an element of the result of rate_matches';

CREATE FUNCTION matchmake_internal.rate_matches_add(internal, anyelement, text, bigint, bigint)
RETURNS internal
AS 'MODULE_PATHNAME', 'matchmake_rate_matches_add' LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION matchmake_internal.rate_matches_add(
    internal, anyelement, text, bigint, bigint, jsonb
)
RETURNS internal
AS 'MODULE_PATHNAME', 'matchmake_rate_matches_add' LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION matchmake_internal.rate_matches_final(internal) RETURNS matchmake.player_rating[]
AS 'MODULE_PATHNAME', 'matchmake_rate_matches_final' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

-- The final function rates the last match, which is why it is READ_WRITE.
CREATE AGGREGATE matchmake.rate_matches(
    match_id anyelement, player text, team bigint, rank bigint
) (
    STYPE = internal,
    SFUNC = matchmake_internal.rate_matches_add,
    FINALFUNC = matchmake_internal.rate_matches_final,
    FINALFUNC_MODIFY = READ_WRITE,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE matchmake.rate_matches(anyelement, text, bigint, bigint) IS
    'each player''s TrueSkill rating after these matches, taken in the order of the ORDER BY';

CREATE AGGREGATE matchmake.rate_matches(
    match_id anyelement, player text, team bigint, rank bigint, settings jsonb
) (
    STYPE = internal,
    SFUNC = matchmake_internal.rate_matches_add,
    FINALFUNC = matchmake_internal.rate_matches_final,
    FINALFUNC_MODIFY = READ_WRITE,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE matchmake.rate_matches(anyelement, text, bigint, bigint, jsonb) IS
    'each player''s rating after these matches, under the model that the settings describe';
