-- Checks for the functions of the interface that are written in SQL. They raise what C's do.

CREATE FUNCTION matchmake_internal.check_name(name text, what text) RETURNS void
AS 'MODULE_PATHNAME', 'matchmake_check_name' LANGUAGE c STABLE PARALLEL SAFE;

-- A queue that has been dropped passes, since it still has a history.
CREATE FUNCTION matchmake_internal.check_queue(queue text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM matchmake_internal.check_name(queue, 'queue');
    IF NOT EXISTS (SELECT FROM matchmake_internal.queue q WHERE q.name = check_queue.queue) THEN
        RAISE undefined_object USING MESSAGE = format('queue "%s" does not exist', queue);
    END IF;
END
$$;
