-- Statistics that are sent while a match is being played.

-- They wait here for the match's result. The C code numbers the columns with an enum in this order.
CREATE TABLE matchmake_internal.snapshot (
    ladder_id integer NOT NULL,
    match_id bigint NOT NULL, -- 0 for a match made elsewhere
    seconds float8 NOT NULL,
    received_at timestamptz NOT NULL,
    external_id text COLLATE "C" NOT NULL, -- empty for a match that a queue made
    stats jsonb NOT NULL,
    PRIMARY KEY (ladder_id, match_id, external_id, seconds)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000);

CREATE FUNCTION matchmake.record_snapshot(match_id bigint, seconds float8, stats jsonb)
RETURNS boolean
AS 'MODULE_PATHNAME', 'matchmake_record_snapshot' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.record_snapshot(bigint, float8, jsonb) IS
    'keeps players'' statistics so far for the match''s result; false if the match has ended';

CREATE FUNCTION matchmake.record_snapshot(ladder text, external_id text, seconds float8, stats jsonb)
RETURNS boolean
AS 'MODULE_PATHNAME', 'matchmake_record_external_snapshot' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.record_snapshot(text, text, float8, jsonb) IS
    'the same, for a match that record_result will be given under this external_id';

-- For matches whose result never came.
CREATE FUNCTION matchmake_internal.trim_snapshots() RETURNS void LANGUAGE sql VOLATILE
BEGIN ATOMIC
    DELETE FROM matchmake_internal.snapshot
    WHERE received_at < matchmake.now() - interval '1 day';
END;
