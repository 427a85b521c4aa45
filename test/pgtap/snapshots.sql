-- Statistics that are sent during a match.
BEGIN;
SELECT no_plan();
\i test/lib/playing.sql

CREATE VIEW kept AS
SELECT external_id, match_id, characters::text, statistic_names::text, statistics::text,
       snapshot_positions::text, snapshot_seconds::text, snapshot_statistics::text
FROM matchmake_internal.result;

SELECT matchmake.create_ladder('l') \g /dev/null
SELECT ok(bool_and(matchmake.record_snapshot('l', 'sent', seconds, stats::jsonb)), 'snapshots come in any order, in parts, and twice')
FROM (VALUES (120, '{"a": {"kills": 3, "xp": 9, "character": "tank"}, "gone": {"kills": 1}}'),
             (60, '{"a": {"kills": 1, "character": "mage"}}'),
             (60, '{"b": {"kills": 2, "xp": null}}'),
             (60, '{"b": {"kills": 2}}')) s (seconds, stats);
SELECT matchmake.record_result('l', '{a,b}', '{1,2}', '{1,2}', external_id => 'sent', stats => '{"a": {"kills": 4}}'),
       matchmake.record_result('l', '{a,b}', '{1,2}', '{1,2}', external_id => 'whole', stats => '{
           "a": {"kills": 4, "character": "tank", "slices": [{"seconds": 60, "kills": 1}, {"seconds": 120, "kills": 3, "xp": 9}]},
           "b": {"slices": [{"seconds": 60, "kills": 2}]}}') \g /dev/null
SELECT is(to_jsonb(sent) - '{match_id,external_id}'::text[], to_jsonb(whole) - '{match_id,external_id}'::text[],
    'they are stored as if the result had brought them')
FROM kept sent, kept whole WHERE sent.external_id = 'sent' AND whole.external_id = 'whole';
SELECT is(snapshot_statistics, '{1,NaN,3,9,2,NaN}', 'by player and then by time') FROM kept WHERE external_id = 'sent';
SELECT lives_ok($$SELECT matchmake.record_result('l', '{a,b}', '{1,2}', '{1,2}', external_id => 'sent', stats => '{"a": {"kills": 4}}')$$,
    'the result can still be sent again');
SELECT is(matchmake.record_snapshot('l', 'sent', 180, '{}'), false, 'a snapshot after the result is too late');

SELECT new_queue('duel', '{"teams": 2, "team_size": 1}'), arrive('duel', 'c d') \g /dev/null
SELECT matchmake.record_snapshot(match_of('c'), n, jsonb_build_object('c', jsonb_build_object('s' || n, n)))
FROM generate_series(1, 150) n \g /dev/null
SELECT throws_ok($$SELECT matchmake.record_snapshot(match_of('c'), 1, '{"a": {"kills": 1}}')$$, '22023', NULL, 'a stranger is refused');
SELECT matchmake.report_result(match_of('c'), '{1,2}') \g /dev/null
SELECT results_eq($$SELECT cardinality(snapshot_seconds), snapshot_seconds[1]::int, cardinality(statistic_names)
                    FROM matchmake_internal.result WHERE match_id = match_of('c')$$,
    'VALUES (100, 51, 64)', 'too many snapshots and statistics lose no result');
SELECT is(matchmake.record_snapshot(match_of('c'), 200, '{}'), false, 'a match that has ended takes no more');
SELECT is_empty('TABLE matchmake_internal.snapshot', 'nothing is left waiting');

SELECT throws_like($$SELECT matchmake.record_snapshot('l', 'x', 1, '{"a": {"kills": "many"}}')$$, '%"kills" of player "a"%number%many%');
SELECT throws_ok(format($$SELECT matchmake.record_snapshot('l', 'x', %L, %L)$$, seconds, stats), '22023', NULL, stats)
FROM (VALUES ('NaN', '{}'), ('-1', '{ }'), ('1', '[]'), ('1', '{"a": 1}'), ('1', '{"a": {"kills": 1e40}}'),
             ('1', '{"a": {"quit": true}}'), ('1', '{"a": {"character": []}}')) bad (seconds, stats);
SELECT throws_ok($$SELECT matchmake.record_snapshot(999, 1, '{}')$$, '42704');
SELECT throws_ok($$SELECT matchmake.record_snapshot('l', 'x', 1, NULL)$$, '22004');

SELECT matchmake.record_snapshot('l', 'abandoned', 1, '{}'), at(80000), matchmake.record_snapshot('l', 'long', 1, '{}'),
       at(90000), matchmake.trim_history() \g /dev/null
SELECT is(string_agg(external_id, ' '), 'long', 'a snapshot waits a day for its result') FROM matchmake_internal.snapshot;

SELECT finish();
ROLLBACK;
