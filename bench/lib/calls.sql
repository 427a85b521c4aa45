-- The harness of bench/calls. A subject's file runs once for each size, on an empty extension. It makes
-- its data in proportion to sized(), and calls add_case().

CREATE SCHEMA bench;
ALTER FUNCTION cpu_time SET SCHEMA bench;
SET search_path = bench;

CREATE TABLE cases (
    id serial PRIMARY KEY,
    subject text NOT NULL,
    size text NOT NULL,
    name text NOT NULL,
    call text NOT NULL,
    floor text NOT NULL,
    calls integer NOT NULL,
    prepare text NOT NULL,
    reason text,
    clock text NOT NULL,
    cold_ms float8, -- these three are for one call
    call_ms float8,
    floor_ms float8,
    UNIQUE (subject, size, name)
);

-- Defines sized(usual, small): the usual number, ten times that, or at the small size a hundredth
-- unless it is given. It is a constant to the planner.
CREATE PROCEDURE begin_subject(subject text, size text) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('bench.subject', subject, false), set_config('bench.size', size, false), setseed(0);
    EXECUTE 'CREATE FUNCTION public.sized(usual integer, small integer DEFAULT NULL) RETURNS integer
             IMMUTABLE RETURN ' || CASE size WHEN 'small' THEN 'coalesce(small, greatest(usual / 100, 1))'
                                             WHEN 'usual' THEN 'usual'
                                             WHEN 'large' THEN 'usual * 10' END;
END
$$;

-- The id of the n-th player, as long as a uuid and in no order.
CREATE FUNCTION player_id(n bigint) RETURNS text IMMUTABLE RETURN md5(n::text)::uuid::text;

-- call, floor and prepare are PL/pgSQL statements, so a query is written with PERFORM. A run does
-- prepare untimed, then the call or the floor for i in 1..calls, and is rolled back. Give a quick
-- statement enough calls to take some milliseconds. The reason says why the call may take over 3 times
-- its floor, or grow over 15 times. A case keeps the matchmake.clock under which it was added.
CREATE FUNCTION add_case(
    name text, call text, floor text, calls integer DEFAULT 1, prepare text DEFAULT 'NULL',
    reason text DEFAULT NULL
) RETURNS void LANGUAGE sql AS $$
    INSERT INTO cases (subject, size, name, call, floor, calls, prepare, reason, clock)
    VALUES (current_setting('bench.subject'), current_setting('bench.size'), name, call, floor, calls,
            prepare, reason, coalesce(current_setting('matchmake.clock', true), ''))
$$;

-- Defines pg_temp.call(calls) and pg_temp.floor(calls), which return the milliseconds of one call.
-- They keep their plans, as a driver keeps its prepared statements.
CREATE PROCEDURE compile_case(c cases) LANGUAGE plpgsql AS $$
DECLARE
    definition constant text := $definition$
        CREATE FUNCTION pg_temp.%s(calls_ integer) RETURNS float8 LANGUAGE plpgsql AS $timed$
        DECLARE
            began_ float8;
        BEGIN
            %s;
            began_ := cpu_time();
            FOR i IN 1..calls_ LOOP
                %s;
            END LOOP;
            RETURN 1000 * (cpu_time() - began_) / calls_;
        END
        $timed$ $definition$;
BEGIN
    PERFORM set_config('matchmake.clock', c.clock, false);
    SET LOCAL check_function_bodies = off;
    EXECUTE format(definition, 'call', c.prepare, c.call);
    EXECUTE format(definition, 'floor', c.prepare, c.floor);
    COMMIT;
END
$$;

-- Times the connection's first call, then the best of up to five runs of the call and of its floor.
CREATE PROCEDURE time_case(case_id integer, OUT wrote boolean) LANGUAGE plpgsql AS $$
DECLARE
    c cases := (SELECT cases FROM cases WHERE id = case_id);
    enough timestamptz;
BEGIN
    CALL compile_case(c);
    enough := clock_timestamp() + interval '0.3 s';
    IF c.size = 'usual' THEN
        c.cold_ms := pg_temp.call(1);
        ROLLBACK;
    END IF;
    FOR run IN 1..5 LOOP
        c.call_ms := least(c.call_ms, pg_temp.call(c.calls));
        wrote := pg_current_xact_id_if_assigned() IS NOT NULL;
        ROLLBACK;
        c.floor_ms := least(c.floor_ms, pg_temp.floor(c.calls));
        ROLLBACK;
        EXIT WHEN clock_timestamp() > enough;
    END LOOP;
    UPDATE cases SET (cold_ms, call_ms, floor_ms) = (c.cold_ms, c.call_ms, c.floor_ms) WHERE id = case_id;
END
$$;

CREATE PROCEDURE repeat_case(case_id integer, seconds float8) LANGUAGE plpgsql AS $$
DECLARE
    c cases := (SELECT cases FROM cases WHERE id = case_id);
    enough timestamptz := clock_timestamp() + make_interval(secs => seconds);
BEGIN
    CALL compile_case(c);
    WHILE clock_timestamp() < enough LOOP
        PERFORM pg_temp.call(c.calls);
        ROLLBACK;
    END LOOP;
END
$$;

CREATE VIEW figures AS
SELECT *, greatest(small, usual, large) > 3 OR growth > 15 AS is_over,
       CASE WHEN greatest(small, usual, large) <= 3 AND large < 1.15 * usual
            THEN 'The floor grows about as fast.' ELSE given_reason END AS reason
FROM (
    SELECT min(id) AS id, name, min(reason) AS given_reason, min(cold_ms) AS cold_ms,
           coalesce(min(call_ms) FILTER (WHERE size = 'usual'), min(call_ms)) AS ms,
           min(call_ms / floor_ms) FILTER (WHERE size = 'small') AS small,
           min(call_ms / floor_ms) FILTER (WHERE size = 'usual') AS usual,
           min(call_ms / floor_ms) FILTER (WHERE size = 'large') AS large,
           min(call_ms) FILTER (WHERE size = 'large') / min(call_ms) FILTER (WHERE size = 'usual') AS growth
    FROM cases WHERE call_ms IS NOT NULL GROUP BY subject, name
) f;

CREATE VIEW reasons AS
SELECT reason, rank() OVER (ORDER BY min(id)) AS note FROM figures WHERE is_over AND reason IS NOT NULL
GROUP BY reason;

CREATE VIEW report AS
SELECT name AS "case", round(ms::numeric, 3) AS "ms", round(cold_ms::numeric, 1) AS "cold ms",
       round(small::numeric, 2) AS "small/floor", round(usual::numeric, 2) AS "usual/floor",
       round(large::numeric, 2) AS "large/floor", round(growth::numeric, 1) AS "large/usual",
       CASE WHEN is_over THEN coalesce('[' || note || ']', 'NO REASON') END AS "over"
FROM figures LEFT JOIN reasons USING (reason)
ORDER BY id;

CREATE VIEW footnotes AS SELECT format('[%s] %s', note, reason) FROM reasons ORDER BY note;

CREATE VIEW untimed AS
SELECT proname AS name FROM pg_proc WHERE pronamespace = to_regnamespace('matchmake')
UNION
SELECT relname FROM pg_class WHERE relnamespace = to_regnamespace('matchmake') AND relkind = 'v'
EXCEPT
SELECT called[1] FROM cases, regexp_matches(call, '\mmatchmake\.(\w+)', 'g') called;
