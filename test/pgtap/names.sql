-- One awkward name, in every place that takes a name, comes back as it went in.
BEGIN;
SELECT no_plan();

CREATE FUNCTION n(suffix text DEFAULT '') RETURNS text LANGUAGE sql IMMUTABLE
RETURN E'O\'Neil "Ω" \\ %s $$ {游戏,ا} 🎲\n; --' || suffix;

-- A document in which "#" is the name.
CREATE FUNCTION doc(template text) RETURNS jsonb LANGUAGE sql
RETURN replace(template, '"#', left(to_jsonb(n())::text, -1))::jsonb;

\o /dev/null
SET LOCAL matchmake.clock = '2030-01-01 12:00Z';
SELECT matchmake.create_consumer(n()), matchmake.heartbeat(n(), 3600);
SELECT matchmake.create_ladder(n(), doc('{"model": "trueskill2", "tiers": [{"name": "#", "from": -100}], "division_size": 9,
    "modes": [{"name": "#", "weight": 1}], "statistics": [{"name": "#", "own": 1, "spread": 3}]}'));
SELECT matchmake.create_queue(n(), doc('{"ladder": "#", "policy": "rules", "accept_within": 60, "claims": true, "equal": ["#"],
    "roles": [{"name": "#", "count": 1}], "regions": {"#": {"#": 5}}}'));
SELECT matchmake.block_player(n('a'), n('c'));
SELECT matchmake.enqueue(n(), ARRAY[n(p)], region => n(), key => n(p), attributes => doc('{"#": "#", "roles": ["#"]}'),
                         settings => doc('{"backend": "#"}'))
FROM unnest('{a,b}'::text[]) p;
SELECT matchmake.tick(n());
SELECT matchmake.respond(1, n(p), true) FROM unnest('{a,b}'::text[]) p;
\o

SELECT results_eq($$ SELECT queue COLLATE "default", key COLLATE "default", players FROM matchmake.tickets ORDER BY ticket_id $$,
                  $$ SELECT n(), n(p), ARRAY[n(p)] FROM unnest('{a,b}'::text[]) p $$, 'a queue, keys and players');
SELECT is((SELECT (region, roles, attributes)::text FROM matchmake.claim_matches(n(), n(), region => n())),
          (n(), ARRAY[n(), n()], doc('{"#": "#"}'))::text, 'a region, a role and an attribute');
SELECT lives_ok('SELECT matchmake.renew_lease(1, n())', 'a server');
SELECT is((SELECT blocked FROM matchmake.blocks WHERE player = n('a')), n('c'), 'a block');
SELECT set_eq('SELECT player FROM matchmake.read_events(n()), unnest(players) player WHERE queue = n()',
              ARRAY[n('a'), n('b')], 'a consumer and its events');

SELECT set_eq($$ SELECT player FROM matchmake.report_result(1, '{1,2}', details => doc('{"mode": "#"}'),
                                                           stats => doc('{"#a": {"#": 3, "character": "#"}}')) $$,
              ARRAY[n('a'), n('b')], 'a result');
SELECT is((SELECT (mode, statistic_names, n() = ANY (characters))::text FROM matchmake_internal.result),
          (n(), ARRAY[n()], true)::text, 'with its mode, statistic and character');

SELECT format('CREATE VIEW %I AS SELECT n() AS match_id, matchmake.now() AS played_at, n(p) AS %1$I, team, team AS rank '
              'FROM unnest(ARRAY[''a'', ''c'']) WITH ORDINALITY u (p, team)', n()) \gexec
SELECT is(matchmake.import_history(n(), quote_ident(n())::regclass, doc('{"player": "#"}'))::int, 1, 'a history and its column');
SELECT is((SELECT ladder FROM matchmake.matches WHERE external_id = n()), n(), 'a ladder and an external id');
SELECT set_eq('SELECT player FROM matchmake.leaderboard(n()) WHERE tier = n()', ARRAY[n('a'), n('b'), n('c')], 'a tier');

SET LOCAL matchmake.clock = '2030-01-01 14:00Z';
SELECT matchmake.alter_ladder(n(), '{"scheduled_fit": "fit"}') \g /dev/null
CREATE FUNCTION statements(listing text) RETURNS SETOF text LANGUAGE plpgsql AS 'BEGIN RETURN QUERY EXECUTE listing; END';
SELECT lives_ok(s, format('the job %s quotes it', job))
FROM matchmake_internal.job_kinds k, statements(k.statements) s WHERE job IN ('tune', 'fit');
SELECT is((SELECT DISTINCT queue FROM matchmake.tuning_log), n(), 'and tunes that queue');
SELECT is((SELECT max(tickets)::int FROM matchmake.fairness_groups WHERE queue = n() AND region = n()), 2, 'the hourly figures');
SELECT alike(matchmake.dashboard(n()), '%' || replace(to_jsonb(n())::text, '\', '\\') || '%', 'the dashboard');

SELECT matchmake.forget_player(n('a')) AS alias \gset
SELECT set_eq('SELECT player FROM matchmake.match_players', ARRAY[:'alias', n('b'), n('c')], 'one player can be forgotten');
SELECT lives_ok('SELECT matchmake.drop_queue(n()), matchmake.drop_ladder(n()), matchmake.drop_consumer(n())', 'and the rest dropped');

SELECT * FROM finish();
ROLLBACK;
