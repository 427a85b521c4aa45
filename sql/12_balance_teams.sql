CREATE FUNCTION matchmake.balance_teams(
    skill float8[], teams integer DEFAULT 2, party integer[] DEFAULT NULL)
RETURNS integer[]
AS 'MODULE_PATHNAME', 'matchmake_balance_teams' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION matchmake.balance_teams IS
    'each player''s team, such that parties stay whole and the teams'' mean skills are closest';
