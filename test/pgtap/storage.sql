-- What an administrator may do to the internal tables, and what the library does about it.
BEGIN;
SELECT no_plan();

-- Each table gets a copy, kept up by a trigger alone.
CREATE TABLE copy (relation regclass, content text);
CREATE FUNCTION copy_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM public.copy WHERE ctid = (SELECT min(ctid) FROM public.copy WHERE (relation, content) = (TG_RELID, OLD::text));
    INSERT INTO public.copy SELECT TG_RELID, NEW::text WHERE TG_OP <> 'DELETE';
    RETURN NULL;
END $$;

CREATE VIEW internal_table AS
SELECT oid::regclass AS relation FROM pg_class WHERE relnamespace = 'matchmake_internal'::regnamespace AND relkind = 'r';
SELECT format('CREATE TRIGGER copy AFTER INSERT OR UPDATE OR DELETE ON %s FOR EACH ROW EXECUTE FUNCTION copy_change()', relation)
FROM internal_table \gexec

\o /dev/null
SELECT matchmake.create_consumer('backend'), matchmake.create_queue('q', '{"policy": "rules", "accept_within": 60}');
SELECT matchmake.enqueue('q', '{a}', key => 'k'), matchmake.cancel(matchmake.enqueue('q', '{b}'));
SELECT matchmake.enqueue_many('q', '[{"players": ["b"]}, {"players": ["c", "a"]}, {"players": ["d"]}]');
SELECT matchmake.tick();
SELECT matchmake.respond(match_id, player, true) FROM matchmake.match_players;
SELECT matchmake.report_result(1, '{1,2}');
SELECT matchmake.record_result('q', '{a,b}', '{1,2}', '{2,1}');
SELECT matchmake.void_match(1), matchmake.tune(), matchmake.start_season('q');
SELECT matchmake.ack_events('backend', min(event_id)) FROM matchmake.read_events('backend');
\o

SELECT bag_eq('TABLE copy',
              string_agg(format('SELECT %L::regclass, t::text FROM %1$s t', relation), ' UNION ALL '),
              'a row trigger sees every insert, update and delete')
FROM internal_table;

-- As an update that adds a column would leave things for a process with the old library.
CREATE PROCEDURE update_to(version text) LANGUAGE plpgsql AS $$
BEGIN
    UPDATE pg_extension SET extversion = version WHERE extname = 'matchmake';
    ALTER TABLE matchmake_internal.live_ticket SET (fillfactor = 100);
END $$;

SELECT extversion AS version FROM pg_extension WHERE extname = 'matchmake' \gset
CALL update_to('999.0.0');
SELECT throws_ok($$ SELECT matchmake.enqueue('q', '{e}') $$, '55000',
                 format('the matchmake library is version %s, but the extension is version 999.0.0', :'version'));
CALL update_to(:'version' || '9');
SELECT lives_ok($$ SELECT matchmake.enqueue('q', '{e}') $$, 'the last number of the version may differ');

SELECT * FROM finish();
ROLLBACK;
