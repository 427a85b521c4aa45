-- What must hold for every object of the extension, whatever is added to it.
BEGIN;
SELECT no_plan();

CREATE TEMP VIEW routines AS
SELECT oid::regprocedure::text AS name, pronamespace = 'matchmake'::regnamespace AS in_interface, *
FROM pg_proc WHERE pronamespace IN ('matchmake'::regnamespace, 'matchmake_internal'::regnamespace);

CREATE TEMP VIEW relations AS
SELECT oid::regclass::text AS name, relnamespace = 'matchmake'::regnamespace AS in_interface, *
FROM pg_class WHERE relnamespace IN ('matchmake'::regnamespace, 'matchmake_internal'::regnamespace);

SELECT is_empty($$
    SELECT name FROM relations WHERE relkind IN ('r', 'p', 'S', 'm')
    AND oid NOT IN (SELECT unnest(extconfig) FROM pg_extension WHERE extname = 'matchmake')
$$, 'every table and sequence is marked for pg_dump');

SELECT is_empty($$ SELECT name FROM relations WHERE relpersistence <> 'p' $$,
                'every table is logged');

SELECT is_empty($$
    SELECT name FROM relations
    WHERE relkind = 'r' AND query_to_xml('TABLE ' || name, false, true, '')::text <> ''
$$, 'no table starts with rows, which a restore would double');

SELECT is_empty($$ SELECT name FROM relations WHERE relhastriggers $$,
                'no table has a trigger or a foreign key, which a restore would fire');

SELECT is_empty($$
    SELECT name FROM routines
    WHERE prosecdef AND NOT coalesce('search_path=pg_catalog, pg_temp' = ANY (proconfig), false)
$$, 'every function with its owner''s rights pins the search_path');

SELECT set_eq($$
    SELECT name FROM routines r JOIN pg_language l ON l.oid = prolang
    WHERE lanname IN ('sql', 'plpgsql') AND prosqlbody IS NULL
      AND NOT coalesce('search_path=pg_catalog, pg_temp' = ANY (proconfig), false)
$$, '{matchmake_internal.run_job(text)}'::text[], 'so does every other that looks names up as it runs, but one that sets it');

SELECT is_empty($$
    SELECT name FROM routines WHERE prosecdef AND 'regclass'::regtype = ANY (proargtypes)
$$, 'no function reads a caller''s table with its owner''s rights');

SELECT is_empty($$
    SELECT name FROM routines WHERE provolatile <> 'i' AND has_function_privilege('public', oid, 'EXECUTE')
    UNION ALL
    SELECT name FROM relations
    WHERE has_table_privilege('public', oid, 'SELECT, INSERT, UPDATE, DELETE')
$$, 'only pure functions are open to everybody');

SELECT set_eq($$ SELECT object FROM matchmake_internal.access_list $$, $$
    SELECT proname::text FROM routines WHERE in_interface AND provolatile <> 'i'
    UNION ALL
    SELECT relname FROM relations WHERE in_interface AND relkind = 'v'
$$, 'sql/80_privileges.sql lists every other function and view of the interface');

SELECT is_empty($$
    SELECT name FROM routines WHERE in_interface AND obj_description(oid, 'pg_proc') IS NULL
    UNION ALL
    SELECT name FROM relations
    WHERE in_interface AND relkind = 'v' AND obj_description(oid, 'pg_class') IS NULL
$$, 'every function and view of the interface has a comment');

SELECT is_empty($$SELECT relname FROM pg_class
                  WHERE relnamespace = 'matchmake_internal'::regnamespace AND relkind = 'r'
                    AND reloptions @> '{autovacuum_vacuum_cost_delay=0}' IS NOT TRUE$$,
                'no table keeps an autovacuum worker asleep');

SELECT * FROM finish();
ROLLBACK;
