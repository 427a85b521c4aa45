\echo Use "CREATE EXTENSION matchmake" to load this file. \quit

-- The interface lives in schema matchmake. Storage and helpers live here, and may change freely.
CREATE SCHEMA matchmake_internal;
COMMENT ON SCHEMA matchmake_internal IS 'storage and helpers of matchmake; not an interface';

GRANT USAGE ON SCHEMA matchmake TO PUBLIC;

-- Matches from queues and results from elsewhere share one numbering.
CREATE SEQUENCE matchmake_internal.match_id_seq;

CREATE FUNCTION matchmake.now() RETURNS timestamptz
AS 'MODULE_PATHNAME', 'matchmake_now' LANGUAGE c STABLE PARALLEL RESTRICTED;
COMMENT ON FUNCTION matchmake.now IS 'the time that matchmake goes by: matchmake.clock, if it is set';
