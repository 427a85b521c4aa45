CREATE FUNCTION matchmake.mode_rating(
    ladder text, player text, mode text, OUT mu float8, OUT sigma float8
)
AS 'MODULE_PATHNAME', 'matchmake_mode_rating' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.mode_rating IS
    'a player''s rating in one game mode, which only TrueSkill 2 tells from their base rating';
