-- The rating models as pure functions. None is strict: a null is an error, not a lost result.

CREATE FUNCTION matchmake.elo_expected(rating float8, opponent float8, scale float8 DEFAULT 400)
RETURNS float8
AS 'MODULE_PATHNAME', 'matchmake_elo_expected' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION matchmake.elo_expected IS 'the score that Elo expects of a player, from 0 to 1';

CREATE FUNCTION matchmake.elo_update(
    INOUT rating float8,
    INOUT opponent float8,
    score float8,
    k float8 DEFAULT 32,
    scale float8 DEFAULT 400
)
AS 'MODULE_PATHNAME', 'matchmake_elo_update' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION matchmake.elo_update IS
    'both Elo ratings after a game; score is 1 for a win, 0.5 for a draw and 0 for a loss';

CREATE FUNCTION matchmake.trueskill_update(
    INOUT mu float8[],
    INOUT sigma float8[],
    team int[],
    ranks int[],
    participation float8[] DEFAULT NULL,
    beta float8 DEFAULT 25 / 6::float8,
    tau float8 DEFAULT 25 / 300::float8,
    draw_probability float8 DEFAULT 0.1
)
AS 'MODULE_PATHNAME', 'matchmake_trueskill_update' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION matchmake.trueskill_update IS 'each player''s TrueSkill rating after a match';

CREATE FUNCTION matchmake.trueskill_quality(
    mu float8[],
    sigma float8[],
    team int[],
    participation float8[] DEFAULT NULL,
    beta float8 DEFAULT 25 / 6::float8
)
RETURNS float8
AS 'MODULE_PATHNAME', 'matchmake_trueskill_quality' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION matchmake.trueskill_quality IS
    'how close a match is likely to be, from 0 to 1 for equal teams of known skill';

CREATE FUNCTION matchmake.win_probability(
    mu float8[],
    sigma float8[],
    team int[],
    participation float8[] DEFAULT NULL,
    beta float8 DEFAULT 25 / 6::float8
)
RETURNS float8[]
AS 'MODULE_PATHNAME', 'matchmake_win_probability' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION matchmake.win_probability IS 'each team''s chance to finish first';

CREATE FUNCTION matchmake.weng_lin_update(
    INOUT mu float8[],
    INOUT sigma float8[],
    team int[],
    ranks int[],
    model text DEFAULT 'plackett_luce',
    beta float8 DEFAULT 25 / 6::float8,
    tau float8 DEFAULT 25 / 300::float8,
    epsilon float8 DEFAULT 0.1
)
AS 'MODULE_PATHNAME', 'matchmake_weng_lin_update' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION matchmake.weng_lin_update IS 'each player''s Weng-Lin rating after a match';

CREATE FUNCTION matchmake.glicko2_update(
    INOUT rating float8,
    INOUT deviation float8,
    INOUT volatility float8,
    opponent_ratings float8[],
    opponent_deviations float8[],
    scores float8[],
    tau float8 DEFAULT 0.5
)
AS 'MODULE_PATHNAME', 'matchmake_glicko2_update' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION matchmake.glicko2_update IS
    'a Glicko-2 rating after one rating period, which may have no games';
