-- Every function of the interface refuses the same fault in the same way, whatever is added to it.
BEGIN;
SELECT no_plan();
SET client_min_messages = warning;

SELECT matchmake.create_queue('q', '{"claims": true, "policy": "rules", "team_size": 2}');
SELECT matchmake.create_consumer('q');
SELECT matchmake.enqueue('q', ARRAY[player]) FROM unnest('{a,b,e,f}'::text[]) player;
SELECT matchmake.tick();
SELECT match_id AS rated FROM matchmake.record_result('q', '{c,d}', '{1,2}', '{1,2}', external_id => 'q')
LIMIT 1 \gset

-- Each argument, with a value that does for it.
CREATE TEMP TABLE arguments AS
SELECT p.oid, proname::text AS function, name, place, format_type(type, NULL) AS type,
       pg_get_function_arg_default(p.oid, place::integer) AS fallback,
       CASE WHEN name = 'match_id' AND proname IN ('void_match', 'correct_result') THEN :'rated'
            WHEN name = 'player' THEN 'a'
            WHEN name = 'role' THEN current_user::text
            WHEN name = 'access' THEN 'backend'
            WHEN name = 'job' THEN 'tune'
            WHEN name = 'schedule' THEN '@daily'
            WHEN name IN ('tickets', 'results') THEN '[]'
            WHEN type = 'text'::regtype THEN 'q'
            WHEN type = 'jsonb'::regtype THEN '{}'
            WHEN type = 'tstzrange'::regtype THEN '(,)'
            WHEN type = 'regclass'::regtype THEN 'pg_class'
            WHEN type = 'float8[]'::regtype THEN '{1,1}'
            WHEN type::regtype::text LIKE '%[]' THEN '{1,2}'
            ELSE '1' END AS value
FROM pg_proc p, unnest(proargtypes::oid[], proargnames[:pronargs]) WITH ORDINALITY a (type, name, place)
WHERE pronamespace = 'matchmake'::regnamespace AND prokind = 'f' AND NOT proisstrict;

-- The error from giving one argument this value, and all others that have no default a good one.
CREATE FUNCTION refusal(changed arguments, given text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT matchmake.%I(%s)', changed.function, (
        SELECT string_agg(format('%I => %L::%s', name,
                                 CASE place WHEN changed.place THEN given ELSE value END, type), ', ')
        FROM arguments WHERE oid = changed.oid AND (fallback IS NULL OR place = changed.place)));
    RAISE 'accepted';
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE || ' ' || SQLERRM;
END
$$;

-- A null version or schedule means none.
SELECT is_empty($$
    SELECT function, name, refusal FROM arguments a, refusal(a, NULL)
    WHERE coalesce(fallback, '') NOT LIKE 'NULL%' AND refusal <> format('22004 %s must not be null', name)
      AND (function, name) NOT IN (('activate_novice_model', 'version'), ('alter_job', 'schedule'))
$$, 'a null is refused, unless it is the default');

CREATE TEMP VIEW names AS
SELECT a, function, name,
       CASE name WHEN 'name' THEN split_part(function, '_', 2) ELSE name END AS kind
FROM arguments a WHERE type = 'text' AND name <> 'schedule';

SELECT is_empty($$
    SELECT function, name, refusal FROM names, refusal(a, 'nowhere')
    WHERE kind IN ('queue', 'ladder', 'consumer', 'job', 'role') AND function NOT LIKE 'create%'
      AND refusal <> format('42704 %s "nowhere" does not exist', kind)
$$, 'so is the name of something that does not exist');

SELECT is_empty($$
    SELECT function, name, refusal FROM names, refusal(a, '')
    WHERE refusal <> format('22023 %s must not be empty', name)
$$, 'an empty name');

SELECT is_empty($$
    SELECT function, name, refusal FROM names, refusal(a, repeat('x', 257))
    WHERE refusal NOT LIKE format('54000 %s "x%%..." has 257 bytes, but the limit is 256', name)
$$, 'a name that is too long');

SELECT is_empty($$
    SELECT function, name, refusal FROM arguments a, refusal(a, '{{1},{1}}')
    WHERE type LIKE '%[]' AND refusal <> format('2202E %s must have one dimension, not 2', name)
$$, 'an array of arrays');

SELECT is_empty($$
    SELECT function, name, refusal FROM arguments a, refusal(a, 'NaN')
    WHERE type = 'double precision' AND refusal NOT LIKE format('22023 %s must be %%, not NaN', name)
$$, 'a number that is none');

SELECT is_empty($$
    SELECT function, name, refusal FROM arguments a, refusal(a, '7')
    WHERE type = 'jsonb' AND refusal NOT LIKE format('22023 %s must be an %%, not 7', name)
$$, 'a document that is a scalar');

SELECT is_empty($$
    SELECT function, name, refusal FROM arguments a, refusal(a, '99')
    WHERE name IN ('match_id', 'ticket_id') AND refusal NOT LIKE format('42704 %s 99 %%', left(name, -3))
$$, 'and an id that nothing has');

SELECT finish();
ROLLBACK;
