-- Prints what plpgsql_check finds in the extension's PL/pgSQL, and nothing if all is well.
CREATE EXTENSION pg_cron;
CREATE EXTENSION plpgsql_check;
CREATE EXTENSION matchmake;

SELECT format('%s line %s: %s: %s', p.oid::regprocedure, c.lineno, c.level, c.message)
FROM pg_proc p
JOIN pg_language l ON l.oid = p.prolang AND l.lanname = 'plpgsql'
CROSS JOIN plpgsql_check_function_tb(p.oid, fatal_errors => false) c
WHERE p.pronamespace IN ('matchmake'::regnamespace, 'matchmake_internal'::regnamespace);
