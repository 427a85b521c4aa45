-- The QuickSkill paper's evaluation. These read a ladder's whole history, and change nothing.

CREATE FUNCTION matchmake.evaluate_novice_model(
    ladder text,
    version integer DEFAULT NULL,
    since timestamptz DEFAULT NULL,
    label_game integer DEFAULT NULL
) RETURNS TABLE (
    games integer,
    matches bigint, estimates bigint, labelled bigint,
    log_loss float8, ladder_log_loss float8,
    win_rate_h float8, ladder_win_rate_h float8, label_win_rate_h float8,
    mae float8, ladder_mae float8, mse float8, ladder_mse float8
)
AS 'MODULE_PATHNAME', 'matchmake_evaluate_novice_model' LANGUAGE c VOLATILE ROWS 18;
COMMENT ON FUNCTION matchmake.evaluate_novice_model IS
    'scores a novice model on those who began since a time: in all, and by games played';

CREATE FUNCTION matchmake.novice_predictions(
    ladder text,
    version integer DEFAULT NULL,
    since timestamptz DEFAULT NULL,
    label_game integer DEFAULT NULL
) RETURNS TABLE (player text, games integer, mu float8, prediction float8, skill float8, label float8)
AS 'MODULE_PATHNAME', 'matchmake_novice_predictions' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.novice_predictions IS
    'what a novice model makes of each early game of those who began since a time';

CREATE FUNCTION matchmake.compare_novice_labels(
    ladder text,
    label_games integer[] DEFAULT '{12,15,18,21}',
    settings jsonb DEFAULT '{}'
) RETURNS TABLE (
    label_game integer,
    matches bigint, estimates bigint, labelled bigint,
    log_loss float8, ladder_log_loss float8,
    win_rate_h float8, ladder_win_rate_h float8, label_win_rate_h float8,
    mae float8, ladder_mae float8, mse float8, ladder_mse float8
)
AS 'MODULE_PATHNAME', 'matchmake_compare_novice_labels' LANGUAGE c VOLATILE ROWS 4;
COMMENT ON FUNCTION matchmake.compare_novice_labels IS
    'trains and scores the published form with the rating at each of these games as its label';

CREATE FUNCTION matchmake.novice_attention(
    ladder text,
    player text,
    version integer DEFAULT NULL,
    game integer DEFAULT NULL
) RETURNS TABLE (
    omnidirectional boolean, head integer,
    from_layer integer, from_slice integer, to_layer integer, to_slice integer,
    weight float8
)
AS 'MODULE_PATHNAME', 'matchmake_novice_attention' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.novice_attention IS
    'the attention weights behind the prediction that followed one of a player''s early games';
