-- Novice models (QuickSkill): training them, their versions, and which one is active.

-- The C code numbers the columns with an enum in this order.
CREATE TABLE matchmake_internal.novice_model (
    ladder_id integer NOT NULL,
    version integer NOT NULL,
    trained_at timestamptz NOT NULL,
    activated_at timestamptz,
    holdout_from timestamptz NOT NULL,
    form text COLLATE "C" NOT NULL,
    architecture text COLLATE "C" NOT NULL,
    parameters integer NOT NULL,
    steps integer NOT NULL,
    matches bigint NOT NULL,
    log_loss float8,
    ladder_log_loss float8,
    settings jsonb NOT NULL,
    bytes bytea NOT NULL, -- src/core/novice/estimator_bytes.c
    PRIMARY KEY (ladder_id, version)
);

-- Weights do not compress.
ALTER TABLE matchmake_internal.novice_model ALTER bytes SET STORAGE external;

CREATE FUNCTION matchmake.train_novice_model(ladder text, settings jsonb DEFAULT '{}')
RETURNS TABLE (
    version integer, form text, architecture text, parameters integer, activated boolean,
    matches bigint, estimates bigint, labelled bigint,
    log_loss float8, ladder_log_loss float8,
    win_rate_h float8, ladder_win_rate_h float8, label_win_rate_h float8,
    mae float8, ladder_mae float8, mse float8, ladder_mse float8
)
AS 'MODULE_PATHNAME', 'matchmake_train_novice_model' LANGUAGE c VOLATILE ROWS 3;
COMMENT ON FUNCTION matchmake.train_novice_model IS
    'trains models of new players'' skill, scores them on later ones, and activates the best if it helps';

CREATE FUNCTION matchmake.activate_novice_model(ladder text, version integer) RETURNS void
AS 'MODULE_PATHNAME', 'matchmake_activate_novice_model' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.activate_novice_model IS
    'serves a stored novice model, such as an earlier one, or with a null version none';

CREATE FUNCTION matchmake.drop_novice_model(ladder text, version integer) RETURNS void
AS 'MODULE_PATHNAME', 'matchmake_drop_novice_model' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.drop_novice_model IS 'removes a novice model that is not active';

CREATE FUNCTION matchmake_internal.novice_model_damage(bytes bytea) RETURNS text
AS 'MODULE_PATHNAME', 'matchmake_novice_model_damage' LANGUAGE c STABLE STRICT PARALLEL SAFE
COST 10000;

CREATE VIEW matchmake.novice_models AS
SELECT l.name AS ladder, m.version, m.version = l.novice_model AS active, m.form, m.architecture,
    m.parameters, m.steps, m.matches, m.log_loss, m.ladder_log_loss, m.holdout_from, m.trained_at,
    m.activated_at, m.settings, matchmake_internal.novice_model_damage(m.bytes) AS damage
FROM matchmake_internal.novice_model m
JOIN matchmake_internal.ladder l USING (ladder_id);
COMMENT ON VIEW matchmake.novice_models IS 'each trained novice model, with its score on held-out novices';
COMMENT ON COLUMN matchmake.novice_models.ladder IS 'the ladder''s name';
COMMENT ON COLUMN matchmake.novice_models.version IS 'counts from 1 in each ladder';
COMMENT ON COLUMN matchmake.novice_models.active IS 'whether it is the one that is served';
COMMENT ON COLUMN matchmake.novice_models.form IS 'pooled or published';
COMMENT ON COLUMN matchmake.novice_models.architecture IS 'the network, such as mmr_net or linear';
COMMENT ON COLUMN matchmake.novice_models.parameters IS 'how many weights it has';
COMMENT ON COLUMN matchmake.novice_models.steps IS 'how many batches lie behind them';
COMMENT ON COLUMN matchmake.novice_models.matches IS 'how many held-out matches it was scored on';
COMMENT ON COLUMN matchmake.novice_models.log_loss IS 'of the forecasts of those matches, with its estimates';
COMMENT ON COLUMN matchmake.novice_models.ladder_log_loss IS 'the same, with the ratings alone';
COMMENT ON COLUMN matchmake.novice_models.holdout_from IS 'it learned from nothing played since';
COMMENT ON COLUMN matchmake.novice_models.trained_at IS 'when it was trained';
COMMENT ON COLUMN matchmake.novice_models.activated_at IS 'when it was last activated; null if never';
COMMENT ON COLUMN matchmake.novice_models.settings IS 'the settings of its training, defaults included';
COMMENT ON COLUMN matchmake.novice_models.damage IS 'why it cannot be used; null if it is whole';
