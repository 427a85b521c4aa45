-- Aggregates that judge forecasts, over any query. All skip rows with a null.

CREATE FUNCTION matchmake.wilson_interval(
    successes float8, trials float8, OUT rate float8, OUT low float8, OUT high float8)
AS 'MODULE_PATHNAME', 'matchmake_wilson_interval' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION matchmake.wilson_interval IS 'a rate with Wilson''s 95% interval; null for no trials';

CREATE FUNCTION matchmake_internal.sums_combine(float8[], float8[]) RETURNS float8[]
AS 'MODULE_PATHNAME', 'matchmake_sums_combine' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION matchmake_internal.mean_final(float8[]) RETURNS float8
AS 'MODULE_PATHNAME', 'matchmake_mean_final' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION matchmake_internal.predictability_add(float8[], float8) RETURNS float8[]
AS 'MODULE_PATHNAME', 'matchmake_predictability_add' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE AGGREGATE matchmake.predictability(probability float8) (
    STYPE = float8[],
    INITCOND = '{}',
    SFUNC = matchmake_internal.predictability_add,
    COMBINEFUNC = matchmake_internal.sums_combine,
    FINALFUNC = matchmake_internal.mean_final,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE matchmake.predictability(float8) IS
    'the favourite''s mean chance in contests of two sides, in points above 50';

CREATE FUNCTION matchmake_internal.log_loss_add(float8[], float8, boolean) RETURNS float8[]
AS 'MODULE_PATHNAME', 'matchmake_log_loss_add' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE AGGREGATE matchmake.log_loss(probability float8, won boolean) (
    STYPE = float8[],
    INITCOND = '{}',
    SFUNC = matchmake_internal.log_loss_add,
    COMBINEFUNC = matchmake_internal.sums_combine,
    FINALFUNC = matchmake_internal.mean_final,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE matchmake.log_loss(float8, boolean) IS
    'the mean of -ln of the chance given to what happened; a coin scores 0.693';

CREATE TYPE matchmake.calibration_bin AS (
    forecast_from float8, forecast_to float8, forecasts bigint, wins bigint,
    forecast float8, win_rate float8, win_rate_low float8, win_rate_high float8
);
COMMENT ON TYPE matchmake.calibration_bin IS 'an element of the result of calibration';

CREATE FUNCTION matchmake_internal.calibration_add(float8[], float8, boolean) RETURNS float8[]
AS 'MODULE_PATHNAME', 'matchmake_calibration_add' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION matchmake_internal.calibration_final(float8[]) RETURNS matchmake.calibration_bin[]
AS 'MODULE_PATHNAME', 'matchmake_calibration_final' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE AGGREGATE matchmake.calibration(probability float8, won boolean) (
    STYPE = float8[],
    INITCOND = '{}',
    SFUNC = matchmake_internal.calibration_add,
    COMBINEFUNC = matchmake_internal.sums_combine,
    FINALFUNC = matchmake_internal.calibration_final,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE matchmake.calibration(float8, boolean) IS
    'for each tenth of probability that has forecasts, how often they came true; for unnest';
