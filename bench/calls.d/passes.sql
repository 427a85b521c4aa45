-- One pass over a backlog, in the shapes that games have. Its floor moves the same tickets to the
-- history, and makes no match.
\ir ../lib/tickets.sql

CREATE TABLE backlogs (name, settings, players_each, ticket) AS VALUES
    ('1v1', '{"skill_gap": 100}'::jsonb, 1, 'party()'),
    ('5v5', '{"team_size": 5, "skill_gap": 100}', 1, 'party()'),
    ('5v5 under price', '{"team_size": 5, "policy": "price"}', 1, 'party()'),
    ('5v5 with a team gap', '{"team_size": 5, "skill_gap": 200, "team_gap": 5}', 1, 'party()'),
    ('5v5 with parties', '{"team_size": 5, "skill_gap": 200}', 2, 'party(1 + floor(5 * random() ^ 3)::int)'),
    ('5v5 in 30 regions', '{"team_size": 5, "skill_gap": 200, "max_latency": 80}', 1,
     $$party() || jsonb_build_object('latency', latency(30))$$),
    ('5v5 with roles', '{"team_size": 5, "skill_gap": 200, "roles": [{"name": "tank"},
                         {"name": "damage", "count": 2}, {"name": "support", "count": 2}]}', 1,
     $$party() || jsonb_build_object('attributes', jsonb_build_object(
           'roles', ARRAY[('{tank,damage,damage,support,support}'::text[])[1 + n % 5]]))$$),
    ('100 for themselves', '{"teams": 100}', 1, 'party()'),
    ('25 squads of 4', '{"teams": 25, "team_size": 4}', 2, 'party(1 + floor(4 * random() ^ 2)::int)'),
    ('50v50 with parties to 25', '{"team_size": 50}', 7, 'party(1 + floor(25 * random() ^ 3)::int)');

SELECT format('CALL fill_queue(%L, %L, %s, %L)', name, settings, sized(2000, 250) / players_each, ticket)
FROM backlogs \gexec

SELECT add_case('tick, 2,000 players, ' || name, format('PERFORM matchmake.tick(%L)', name),
                move_tickets('queue_id = ' || queue_id(name)),
                reason => 'The floor makes no matches. A pass searches for them, and harder in a smaller pool.')
FROM backlogs;

-- These make no match, so their floor only reads.
CALL fill_queue('far apart', '{"team_size": 5, "skill_gap": 0}', sized(2000, 250));
SELECT settings || '{"skill_gap": [[0, 300], [300, 900]], "max_latency": 80}' AS with_roles
FROM backlogs WHERE name ~ 'roles' \gset
CALL fill_queue('few tanks', :'with_roles', sized(500, 50),
    $$party() || jsonb_build_object('latency', latency(3), 'attributes', jsonb_build_object(
          'roles', ARRAY[CASE WHEN n = 7 THEN 'tank' WHEN n % 3 = 0 THEN 'damage' ELSE 'support' END]))$$);
SELECT matchmake.tick(queue) FROM unnest('{far apart, few tanks}'::text[]) queue;

SELECT add_case(name, call, format('PERFORM * FROM matchmake_internal.live_ticket WHERE queue_id = %s
                                    ORDER BY enqueued_at, ticket_id', queue_id(queue)), 3,
                reason => 'Besides the tickets, it reads the tuner and each ticket''s attributes, and searches.')
FROM (VALUES ('tick, 2,000 tickets too far apart', 'far apart', $$PERFORM matchmake.tick('far apart')$$),
             ('tick, 500 tickets that lack a tank', 'few tanks', $$PERFORM matchmake.tick('few tanks')$$),
             ('explain_ticket, among 500 that lack a tank', 'few tanks',
              format('PERFORM * FROM matchmake.explain_ticket(%s)', (SELECT max(ticket_id) FROM matchmake.tickets)))
) c (name, queue, call);

SELECT add_case('explain_ticket, among 2,000',
    format('PERFORM * FROM matchmake.explain_ticket(%s)', min(ticket_id)),
    format('PERFORM * FROM matchmake_internal.live_ticket WHERE queue_id = %s ORDER BY enqueued_at, ticket_id',
           queue_id('far apart')))
FROM matchmake.tickets WHERE queue = 'far apart';

SELECT add_case('drop_queue, 2,000 tickets', $$PERFORM matchmake.drop_queue('1v1')$$,
    move_tickets('queue_id = ' || queue_id('1v1')));

SELECT matchmake.create_ladder('other');
SELECT add_case('alter_queue, another ladder for 2,000 tickets',
    $$PERFORM matchmake.alter_queue('1v1', '{"ladder": "other"}')$$,
    format($$UPDATE matchmake_internal.live_ticket SET games = coalesce((
                 SELECT games FROM matchmake_internal.rating WHERE ladder_id = 2 AND player = players[1]), 0)
             WHERE queue_id = %s$$, queue_id('1v1')));
