-- From an empty database to a rating.
DROP EXTENSION matchmake;
CREATE EXTENSION matchmake;

SELECT matchmake.create_queue('duel', '{"teams": 2, "team_size": 1}');
SELECT matchmake.enqueue('duel', '{alice}');
SELECT matchmake.enqueue('duel', '{bob}');
SELECT matchmake.enqueue('duel', '{bob}');
SELECT matchmake.tick();
SELECT match_id, ticket_id, player, skill FROM matchmake.match_players ORDER BY player;
SELECT team, mu_before, mu_after::numeric(5, 3) FROM matchmake.report_result(1, ranks => '{1,2}');
SELECT ladder, mu::numeric(5, 3), sigma::numeric(5, 3), games FROM matchmake.ratings ORDER BY mu;
SELECT ticket_id, players, state, match_id FROM matchmake.tickets ORDER BY ticket_id;

DROP EXTENSION matchmake;
CREATE EXTENSION matchmake;
