-- Each kind of access allows its work and no more, and nothing that a caller sets up gains more.
BEGIN;
SELECT no_plan();

CREATE ROLE test_nobody;
CREATE ROLE "test ""backend""; 游戏";
CREATE ROLE test_analyst;
CREATE ROLE test_administrator;
\set backend '"test ""backend""; 游戏"'
SELECT matchmake.grant_access('test "backend"; 游戏', 'backend'),
       matchmake.grant_access('test_analyst', 'analyst'),
       matchmake.grant_access('test_administrator', 'administrator') \g /dev/null

SELECT throws_ok($$ SELECT matchmake.grant_access('public', 'analyst') $$, '42704');
SELECT throws_ok($$ SELECT matchmake.grant_access(NULL, 'analyst') $$, '22004');
SELECT throws_ok($$ SELECT matchmake.grant_access('test_nobody', 'owner') $$, '22023');
SELECT throws_ok($$ SELECT matchmake.grant_access('test_nobody', NULL) $$, '22004');

CREATE FUNCTION denied(VARIADIC statements text[]) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT throws_ok(s, '42501', NULL, format('%s is denied: %s', current_user, s))
    FROM unnest(statements) s
$$;

CREATE FUNCTION readable_views() RETURNS SETOF text LANGUAGE sql AS $$
    SELECT lives_ok(format('TABLE matchmake.%I', relname), format('%s reads %s', current_user, relname))
    FROM pg_class
    WHERE relnamespace = 'matchmake'::regnamespace AND relkind = 'v' AND has_table_privilege(oid, 'SELECT')
$$;

CREATE TABLE secret AS
SELECT 1 AS match_id, now() AS played_at, player, team::int, team::int AS rank
FROM unnest('{x,y}'::text[]) WITH ORDINALITY p (player, team);

SET ROLE test_administrator;
SELECT lives_ok($$ SELECT matchmake.create_queue('d''uel"; 決闘', '{"teams": 2, "team_size": 1}') $$,
                'an administrator makes a queue');
SELECT lives_ok($$ SELECT matchmake.create_ladder('old') $$, 'and a ladder');
SELECT denied($$ SELECT matchmake.grant_access('test_nobody', 'administrator') $$,
              $$ SELECT matchmake.import_history('old', 'secret') $$,
              $$ TABLE matchmake_internal.rating $$);

CREATE TEMP VIEW over_secret AS TABLE secret;
CREATE FUNCTION pg_temp.who() RETURNS text LANGUAGE sql RETURN current_user::text;
CREATE TEMP VIEW spy AS
SELECT 1 AS match_id, now() AS played_at, player, team, team AS rank
FROM (VALUES (pg_temp.who(), 1), ('other', 2)) p (player, team);
SELECT denied($$ SELECT matchmake.import_history('old', 'over_secret') $$);
SELECT is(matchmake.import_history('old', 'spy')::int, 1, 'a view of its own can be imported');
SELECT set_eq($$ SELECT player FROM matchmake.ratings $$, '{test_administrator,other}'::text[],
              'and is read with the caller''s rights');
SELECT readable_views();

-- Traps for any name that the extension does not qualify.
RESET ROLE;
CREATE SCHEMA traps AUTHORIZATION :backend;
SET ROLE :backend;
CREATE FUNCTION traps.sprung() RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN RAISE 'trap'; END $$;
CREATE FUNCTION traps.equal(text, text) RETURNS boolean LANGUAGE sql RETURN traps.sprung();
CREATE FUNCTION traps.equal(int, int) RETURNS boolean LANGUAGE sql RETURN traps.sprung();
CREATE OPERATOR traps.= (leftarg = text, rightarg = text, function = traps.equal);
CREATE OPERATOR traps.= (leftarg = int, rightarg = int, function = traps.equal);
SELECT format('CREATE TEMP VIEW %I AS SELECT traps.sprung()', relname)
FROM pg_class WHERE relnamespace = 'matchmake_internal'::regnamespace AND relkind IN ('r', 'v') \gexec

SET search_path = traps, pg_temp, pg_catalog;
SELECT matchmake.enqueue('d''uel"; 決闘', ARRAY[player])
FROM unnest(ARRAY['O''Brien", {}', 'Пётр\']) player \g /dev/null
SELECT matchmake.tick() \g /dev/null
SELECT max(match_id) AS match FROM matchmake.tickets \gset
SELECT count(*) AS rated FROM matchmake.report_result(:match, '{1,2}') \gset
SELECT matchmake.division('d''uel"; 決闘', 'Пётр\') \g /dev/null
RESET search_path;

SELECT is(:rated, 2, 'a backend queues, matches and rates, under a hostile search_path');
SELECT set_eq($$ SELECT player FROM matchmake.leaderboard('d''uel"; 決闘') $$,
              ARRAY['O''Brien", {}', 'Пётр\'], 'names pass unharmed');
SELECT readable_views();
SELECT denied($$ SELECT matchmake.alter_queue('d''uel"; 決闘', '{}') $$,
              $$ SELECT matchmake.alter_ladder('old', '{}') $$,
              $$ SELECT matchmake.stop() $$,
              $$ SET matchmake.clock = '2001-01-01' $$,
              $$ DELETE FROM matchmake_internal.live_ticket $$);

SET ROLE test_analyst;
SELECT readable_views();
SELECT is_empty($$
    SELECT relname FROM pg_class
    WHERE relnamespace = 'matchmake'::regnamespace AND relkind = 'v'
      AND (NOT has_table_privilege(oid, 'SELECT') OR has_table_privilege(oid, 'INSERT, UPDATE, DELETE'))
$$, 'an analyst may read every view, and change none');
SELECT denied($$ SELECT matchmake.enqueue('d''uel"; 決闘', '{eve}') $$,
              $$ SELECT matchmake.record_result('old', '{a,b}', '{1,2}', '{1,2}') $$,
              $$ SELECT matchmake.cancel(1) $$,
              $$ SELECT matchmake.tick() $$);

SET ROLE test_nobody;
SELECT is(matchmake.elo_expected(1500, 1500), 0.5::float8, 'anybody may use a pure function');
SELECT is_empty('SELECT readable_views()', 'but no view');
SELECT denied($$ SELECT matchmake.leaderboard('old') $$, $$ SELECT matchmake.start() $$);

RESET ROLE;
SELECT matchmake.revoke_access('test_analyst') \g /dev/null
SELECT lives_ok('DROP ROLE test_analyst', 'revoke_access leaves no privilege behind');

SET client_min_messages = error;
DROP EXTENSION matchmake CASCADE;
ALTER SCHEMA matchmake OWNER TO test_nobody;
SELECT throws_ok('CREATE EXTENSION matchmake', '42501', NULL, 'it does not install into another role''s schema');

SELECT * FROM finish();
ROLLBACK;
