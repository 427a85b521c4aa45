-- Fitting a ladder's model to its own history.

CREATE FUNCTION matchmake.fit_ladder(
    ladder text,
    holdout float8 DEFAULT 0.1,
    OUT adopted boolean,
    OUT outcome text,
    OUT parameters jsonb,
    OUT fitted_matches bigint,
    OUT holdout_matches bigint,
    OUT old_log_loss float8,
    OUT log_loss float8,
    OUT old_accuracy float8,
    OUT accuracy float8
)
AS 'MODULE_PATHNAME', 'matchmake_fit_ladder' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.fit_ladder IS
    'fits the model''s parameters, and stores them if they forecast the latest matches better';

CREATE FUNCTION matchmake.compare_models(ladder text, holdout float8 DEFAULT 0.1)
RETURNS TABLE (
    rank integer,
    model text,
    log_loss float8,
    accuracy float8,
    unfitted_log_loss float8,
    parameters jsonb
)
AS 'MODULE_PATHNAME', 'matchmake_compare_models' LANGUAGE c VOLATILE ROWS 5;
COMMENT ON FUNCTION matchmake.compare_models IS
    'fits every model to a ladder''s history and ranks them on its latest matches; stores nothing';

-- What the job "fit" does for one ladder. Nobody reads a job's result, so it goes to the log.
CREATE FUNCTION matchmake_internal.fit_on_schedule(ladder text, rebuild boolean) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    fit record;
BEGIN
    SELECT * INTO fit FROM matchmake.fit_ladder(ladder);
    IF fit.adopted THEN
        RAISE LOG 'fitted ladder "%": log-loss fell from % to %', ladder, fit.old_log_loss, fit.log_loss;
        IF rebuild THEN
            PERFORM matchmake.rebuild_ladder(ladder);
        END IF;
    END IF;
END
$$;
