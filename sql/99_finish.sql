-- Whole-extension steps, done from the catalog so that no object can be forgotten.
DO $$
DECLARE
    member record;
BEGIN
    -- pg_dump leaves out the contents of an extension's tables and sequences unless told.
    FOR member IN
        SELECT oid FROM pg_catalog.pg_class
        WHERE relnamespace = 'matchmake_internal'::regnamespace AND relkind IN ('r', 'S')
          AND oid NOT IN (SELECT unnest(extconfig) FROM pg_catalog.pg_extension)
        ORDER BY oid
    LOOP
        PERFORM pg_catalog.pg_extension_config_dump(member.oid, '');
    END LOOP;

    -- Under a publication of all tables, one without a replica identity refuses updates and deletes.
    FOR member IN
        SELECT oid::regclass AS name FROM pg_catalog.pg_class
        WHERE relnamespace = 'matchmake_internal'::regnamespace AND relkind = 'r'
          AND pg_catalog.pg_get_replica_identity_index(oid) IS NULL
    LOOP
        EXECUTE pg_catalog.format('ALTER TABLE %s REPLICA IDENTITY FULL', member.name);
    END LOOP;

    -- Throttled vacuums of the history would take every autovacuum worker for minutes, while dead
    -- rows piled up in the live tables. An administrator's own choice is left alone.
    FOR member IN
        SELECT oid::regclass AS name FROM pg_catalog.pg_class
        WHERE relnamespace = 'matchmake_internal'::regnamespace AND relkind = 'r'
          AND NOT EXISTS (SELECT FROM pg_catalog.pg_options_to_table(reloptions)
                          WHERE option_name = 'autovacuum_vacuum_cost_delay')
    LOOP
        EXECUTE pg_catalog.format('ALTER TABLE %s SET (autovacuum_vacuum_cost_delay = 0)', member.name);
    END LOOP;

    -- Only the pure functions, which are the immutable ones, are open to everybody.
    FOR member IN
        SELECT p.oid::regprocedure AS signature
        FROM pg_catalog.pg_proc p
        JOIN pg_catalog.pg_depend d ON d.classid = p.tableoid AND d.objid = p.oid
        JOIN pg_catalog.pg_extension e ON d.refclassid = e.tableoid AND d.refobjid = e.oid
        WHERE e.extname = 'matchmake' AND d.deptype = 'e' AND p.provolatile <> 'i'
          -- In an update, a second REVOKE would hide the operator's grants from pg_dump.
          AND pg_catalog.has_function_privilege('public', p.oid, 'EXECUTE')
    LOOP
        EXECUTE pg_catalog.format('REVOKE ALL ON ROUTINE %s FROM PUBLIC', member.signature);
    END LOOP;
END
$$;
