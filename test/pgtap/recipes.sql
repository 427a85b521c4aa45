-- The queues of docs/recipes.md, taken from the page itself, make the matches that it describes.
BEGIN;
SELECT no_plan();
\i test/lib/playing.sql

\set recipes `awk '/^\x60/ { inside = /sql$/; next } inside' docs/recipes.md`
:recipes

CREATE FUNCTION fill(queue text, n integer, attributes jsonb DEFAULT NULL, skill float8 DEFAULT NULL,
                     latency jsonb DEFAULT '{"eu": 30}') RETURNS void
BEGIN ATOMIC
    SELECT matchmake.enqueue(queue, ARRAY[gen_random_uuid()::text], latency => latency, attributes => attributes,
                             skill => CASE WHEN skill IS NOT NULL THEN ARRAY[skill] END)
    FROM generate_series(1, n);
END;
CREATE FUNCTION players_with(player text) RETURNS bigint
RETURN (SELECT count(*) FROM matchmake.match_players WHERE match_id = match_of(players_with.player));

SELECT fill('ranked', 8, '{"build": "1.4", "platform": "xbox", "cross_play": true, "roles": ["damage", "support"]}');
SELECT is(matchmake.tick('ranked'), 0, 'ranked waits for a second tank');
SELECT fill('ranked', 1, '{"build": "1.4", "platform": "pc", "cross_play": true, "roles": ["tank"]}'), matchmake.tick('ranked');
SELECT results_eq($$SELECT state, role FROM matchmake.player_status('ana')$$, $$VALUES ('proposed', 'tank')$$);

SELECT fill('social', 5, '{"map": ["keep"]}');
SELECT is(matchmake.tick('social'), 0, 'social does not start short-handed at once');
SELECT fill('royale', 40), fill('chess', 1, '{"clock": "1+0"}'), fill('chess', 1, '{"clock": "3+2"}'), matchmake.tick('chess');
SELECT results_eq($$SELECT attributes FROM last_match('gus')$$, $$VALUES ('{"clock": "3+2"}'::jsonb)$$, 'chess goes by the clock');

SELECT at(30), matchmake.tick('social');
SELECT results_eq($$SELECT players_with('cai'), attributes ->> 'map' FROM last_match('cai')$$, $$VALUES (6::bigint, 'keep')$$);
SELECT fill('social', 3), matchmake.tick('social');
SELECT is(players_with('cai'), 8::bigint, 'and it fills up');

SELECT is(matchmake.tick('royale'), 0, 'a royale waits for a full lobby');
SELECT at(120), matchmake.tick('royale');
SELECT is(players_with('dee'), 40::bigint, 'and then takes ten squads');

-- The example in the post: two champions and two golds against four diamonds.
SELECT fill('splitgate ranked', 2, skill => 2100), fill('splitgate ranked', 2, skill => 1300), fill('splitgate ranked', 4, skill => 1700);
SELECT is(matchmake.tick('splitgate ranked'), 0);
SELECT at(540), matchmake.tick('splitgate ranked');
SELECT is(array_agg(mean), '{1700,1700}', 'the range widens, and the teams are even')
FROM (SELECT avg(skill) FROM matchmake.matches JOIN matchmake.match_players USING (match_id)
      WHERE queue = 'splitgate ranked' GROUP BY team) teams (mean);

SELECT fill('splitgate social', 7, skill => 1500), fill('splitgate social', 1, skill => 2400);
SELECT is(matchmake.tick('splitgate social'), 0, 'new players do not meet the very best');
SELECT fill('splitgate social', 1, skill => 1950);
SELECT is(matchmake.tick('splitgate social'), 1, 'but anyone else');

SELECT * FROM finish();
ROLLBACK;
