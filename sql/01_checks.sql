-- Checks for the functions of the interface that are written in SQL. They raise what C's do.

CREATE FUNCTION matchmake_internal.check_name(name text, what text) RETURNS void
AS 'MODULE_PATHNAME', 'matchmake_check_name' LANGUAGE c STABLE PARALLEL SAFE;
