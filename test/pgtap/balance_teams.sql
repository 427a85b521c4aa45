-- test/unit/split.c holds the split to brute force. These are the function's own edges.
BEGIN;
SELECT no_plan();

SELECT is(matchmake.balance_teams('{1,2,3,4}'), '{1,2,2,1}');
SELECT is(matchmake.balance_teams('{1,2,3,4,5,6}', teams => 3), '{1,2,3,3,2,1}');
SELECT is(matchmake.balance_teams('{1,2,3,4}', party => '{7,7,8,9}'), '{1,1,2,2}', 'parties stay whole');
SELECT is(matchmake.balance_teams('{1,2,3,4}', party => '{NULL,NULL,NULL,NULL}'), '{1,2,2,1}', 'a null is a solo');
SELECT is(matchmake.balance_teams('{5,1}', teams => 1), '{1,1}');
SELECT is(matchmake.balance_teams('{5,1,3}', teams => 3), '{1,2,3}');

SELECT ok(max(sum) - min(sum) <= 2 AND min(count) = 1000 / teams, format('1,000 players in %s teams', teams))
FROM (SELECT array_agg(n::float8) AS skill FROM generate_series(1, 1000) n) s, unnest('{2,10,250}'::int[]) teams,
     LATERAL (SELECT sum(p.skill), count(*) FROM unnest(skill, matchmake.balance_teams(skill, teams)) p (skill, team)
              GROUP BY team) t
GROUP BY teams;

SELECT throws_ok($$SELECT matchmake.balance_teams('{1,1,1,1,1,1,1,1}', party => '{1,1,1,2,2,2,3,3}')$$, '22023',
                 'the parties do not fit into 2 teams of 4');
SELECT throws_ok(format('SELECT matchmake.balance_teams(%s)', arguments), code, NULL, arguments) FROM (VALUES
    ($$'{1,2,3}'$$, '22023'), ($$'{}'$$, '22023'), ($$'{1,NaN}'$$, '22023'), ($$'{1,Infinity}'$$, '22023'),
    ($$'{1,2}', 0$$, '22023'), ($$'{1,2}', 2, '{1}'$$, '22023'), ($$'{1,2}', 2, '{1,1}'$$, '22023'),
    ($$'{1,2}', 2, '{{1},{2}}'$$, '2202E'), ('NULL', '22004'), ($$'{1,2}', NULL$$, '22004'), ($$'{1,NULL}'$$, '22004'),
    ('array_fill(1::float8, ''{1002}'')', '54000')
) cases (arguments, code);

SELECT finish();
ROLLBACK;
