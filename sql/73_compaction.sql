-- Giving back the space that an old snapshot or a backlog has left empty. Vacuum cannot: it never
-- shrinks an index, and it truncates a table only in a moment when nobody else is using it.

CREATE FUNCTION matchmake_internal.uses_at_most(relation regclass, bytes bigint) RETURNS boolean
AS 'MODULE_PATHNAME', 'matchmake_uses_at_most' LANGUAGE c VOLATILE STRICT;

-- Tables of 8 MB or more that are three quarters empty, and have at most 32 MB to copy. Any busy table
-- is empty just after a vacuum, so one must also be on course to be half empty at the next.
CREATE VIEW matchmake_internal.sparse_table (relation, index_name) AS
WITH indexed AS MATERIALIZED (
    SELECT DISTINCT ON (indrelid) indrelid::regclass AS relation, indexrelname, pg_table_size(indrelid) AS bytes,
           date_part('epoch', clock_timestamp() - greatest(last_vacuum, last_autovacuum))
               / date_part('epoch', current_setting('autovacuum_naptime')::interval) AS naps
    FROM pg_catalog.pg_stat_all_tables t
    JOIN pg_catalog.pg_stat_all_indexes USING (relid)
    JOIN pg_catalog.pg_index USING (indexrelid)
    WHERE t.schemaname = 'matchmake_internal' AND indisvalid AND indpred IS NULL
    ORDER BY indrelid, indisprimary DESC, indexrelid
)
SELECT relation, indexrelname FROM indexed
WHERE bytes >= 8 << 20
  AND matchmake_internal.uses_at_most(relation, least(bytes / 4, bytes / 2 * naps, 32 << 20)::bigint);

-- Clients wait while a table is rewritten. VACUUM FULL would read all of its empty pages; with these
-- costs, CLUSTER reads only those that the index leads to. A table that is busy is left for next time.
CREATE FUNCTION matchmake_internal.compact(relation regclass, index_name name) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp
SET lock_timeout = '100ms' SET seq_page_cost = 1e6 SET random_page_cost = 0 AS $$
BEGIN
    -- No client queues behind this lock, so none waits for a vacuum on our account.
    EXECUTE format('LOCK %s IN SHARE UPDATE EXCLUSIVE MODE', relation);
    EXECUTE format('CLUSTER %s USING %I', relation, index_name);
    EXECUTE format('ALTER TABLE %s SET WITHOUT CLUSTER', relation);
EXCEPTION WHEN lock_not_available THEN
    RAISE LOG 'table % is busy, and was not compacted', relation;
END
$$;
