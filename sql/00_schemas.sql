\echo Use "CREATE EXTENSION matchmake" to load this file. \quit

-- Whoever owns the schema can put functions in it that ours would call with a superuser's rights.
DO $$
BEGIN
    IF EXISTS (SELECT FROM pg_catalog.pg_namespace JOIN pg_catalog.pg_roles r ON r.oid = nspowner
               WHERE nspname = 'matchmake' AND NOT r.rolsuper) THEN
        RAISE insufficient_privilege USING
            MESSAGE = 'schema "matchmake" already exists, and its owner is not a superuser',
            HINT = 'Drop or rename that schema, and the extension will make its own.';
    END IF;
END
$$;

-- The interface lives in schema matchmake. Storage and helpers live here, and may change freely.
CREATE SCHEMA matchmake_internal;
COMMENT ON SCHEMA matchmake_internal IS 'storage and helpers of matchmake; not an interface';

GRANT USAGE ON SCHEMA matchmake TO PUBLIC;

-- Matches from queues and results from elsewhere share one numbering.
CREATE SEQUENCE matchmake_internal.match_id_seq;

CREATE FUNCTION matchmake.now() RETURNS timestamptz
AS 'MODULE_PATHNAME', 'matchmake_now' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION matchmake.now IS 'the time that matchmake goes by: matchmake.clock, if it is set';
