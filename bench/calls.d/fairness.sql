-- Waits, health, the dashboard and retention. One queue has 10,000 ended tickets from 30 regions over
-- two days, and 20 small queues share as many. The last hour is not yet rolled up.

SET matchmake.clock = '2030-01-01Z';
SELECT matchmake.create_queue('huge', '{"team_size": 5, "retention": 86400}');
SELECT matchmake.create_queue('small ' || n, '{"retention": 86400}') FROM generate_series(1, sized(20)) n;

INSERT INTO matchmake_internal.ended_ticket (
    ticket_id, enqueued_at, match_id, queue_id, games, players, skill, region, state, ended_at, cost,
    predictability, team_balance, excess_latency)
SELECT nextval('matchmake_internal.ticket_id_seq'), at, n / 10, CASE n % 2 WHEN 0 THEN 1 ELSE 2 + n / 2 % sized(20) END,
       n % 100, ARRAY[player_id(n % sized(3001))], ARRAY[10 + 30 * random()], 'r' || floor(30 * random() ^ 2),
       'matched', at + random() * interval '1 minute', 90 * random(), 20 * random(), 3 * random(), n % 30
FROM generate_series(0, sized(20000) - 1) n,
     LATERAL (SELECT timestamptz '2030-01-01Z' + n * interval '48 hours' / sized(20000)) t (at);

-- A round of tuning each quarter of an hour, with a match between the rounds.
SELECT set_config('matchmake.clock', (timestamptz '2030-01-02 21:05Z' + n * interval '15 min')::text, false),
       (SELECT count(matchmake.enqueue('huge', ARRAY[n || '-' || p], 'r1')) FROM generate_series(1, 10) p),
       matchmake.tick('huge'), matchmake.tune()
FROM generate_series(0, 11) n;
SELECT matchmake.report_result(match_id, '{1,2}') FROM matchmake.matches;
SELECT matchmake.enqueue('huge', ARRAY['waiting ' || n], 'r1') FROM generate_series(1, sized(1000)) n;
SET matchmake.clock = '2030-01-03 00:00Z';

-- The bare way to a day's figures: one grouping of that day's tickets, found by their ids.
CREATE VIEW last_day AS
SELECT *, date_part('epoch', ended_at - enqueued_at) AS wait FROM matchmake_internal.ended_ticket
WHERE ticket_id > sized(10000) AND queue_id = 1;
CREATE VIEW bare_day AS
SELECT count(*), avg(wait) AS wait, percentile_cont(0.9) WITHIN GROUP (ORDER BY wait), avg(cost)
FROM last_day GROUP BY date_trunc('hour', enqueued_at);

SELECT add_case('fairness, a day', $$PERFORM * FROM matchmake.fairness WHERE queue = 'huge' AND hour >= '2030-01-02Z'$$,
                'PERFORM * FROM bare_day', calls => 3);
SELECT add_case('fairness, a day that was never rolled up',
                $$PERFORM * FROM matchmake.fairness WHERE queue = 'huge' AND hour >= '2030-01-02Z'$$,
                'PERFORM * FROM bare_day',
                prepare => 'DELETE FROM matchmake_internal.roll_up_mark; DELETE FROM matchmake_internal.rolled_hour',
                reason => 'The history has no index on time, so it reads every ticket since the last roll-up.');
SELECT add_case('fairness, all of 20 queues', 'PERFORM * FROM matchmake.fairness',
                'PERFORM count(*), avg(cost) FROM matchmake_internal.ended_ticket
                 GROUP BY queue_id, date_trunc(''hour'', enqueued_at)');
SELECT add_case('fairness_groups, a day by region',
                $$PERFORM * FROM matchmake.fairness_groups
                  WHERE queue = 'huge' AND grouped_by = 'region' AND hour >= '2030-01-02Z'$$,
                'PERFORM * FROM bare_day', calls => 3);
SELECT add_case('compare_periods, two days',
                $$PERFORM * FROM matchmake.compare_periods('huge', '(,2030-01-02Z)', '[2030-01-02Z,)')$$,
                'PERFORM * FROM bare_day; PERFORM * FROM bare_day', calls => 3);
SELECT add_case('ticket_outcomes, 10,000 tickets', $$PERFORM * FROM matchmake.ticket_outcomes WHERE queue = 'huge'$$,
                'PERFORM * FROM matchmake_internal.ended_ticket WHERE queue_id = 1');
SELECT add_case('tuning_accuracy, 20 queues', 'PERFORM * FROM matchmake.tuning_accuracy',
                'PERFORM count(*), avg(predicted[1]), avg(actual[1]) FROM matchmake_internal.tuning_entry
                 GROUP BY queue_id, tuned_at::date', calls => 10);

-- For each queue, its waiting tickets and its last round of tuning.
CREATE VIEW bare_health AS
SELECT waiting.*, (SELECT e FROM matchmake_internal.tuning_entry e WHERE e.queue_id = q.queue_id ORDER BY entry DESC LIMIT 1)
FROM matchmake_internal.queue q
LEFT JOIN (SELECT queue_id, count(*), min(enqueued_at) FROM matchmake_internal.live_ticket GROUP BY 1) waiting USING (queue_id);
SELECT add_case(view || ', 20 queues', 'PERFORM * FROM matchmake.' || view, 'PERFORM * FROM bare_health', calls => 3,
                reason => 'It also reads each queue''s tuner, the latest matches, the jobs and the server''s activity.')
FROM unnest('{health,alerts}'::text[]) view;

SELECT add_case('dashboard', $$PERFORM matchmake.dashboard('huge')$$,
                'PERFORM * FROM bare_day; PERFORM * FROM bare_health;
                 PERFORM avg(wait) FROM last_day GROUP BY region, floor(skill[1] / 5)');

SELECT add_case('the roll-up, 20,000 tickets', 'PERFORM matchmake_internal.roll_up()',
                $$INSERT INTO matchmake_internal.rolled_group
                  SELECT hour, queue_id, '', region, band, size, novice,
                         ROW(count(*), 0, 0, 0, 0, avg(wait), 0, 0, 0, 0, 0, 0, 0, 0, avg(cost))::matchmake_internal.figures
                  FROM matchmake_internal.ended_ticket,
                       LATERAL (SELECT date_trunc('hour', enqueued_at), floor(skill[1] / 5), cardinality(skill), games < 18,
                                       date_part('epoch', ended_at - enqueued_at)) t (hour, band, size, novice, wait)
                  GROUP BY hour, queue_id, GROUPING SETS ((), region, band, (region, band), size, novice)$$,
                prepare => 'TRUNCATE matchmake_internal.roll_up_mark, matchmake_internal.rolled_hour,
                                     matchmake_internal.rolled_group');
SELECT add_case('trim_history, 10,000 tickets', 'PERFORM matchmake.trim_history()',
                format('DELETE FROM matchmake_internal.ended_ticket WHERE ticket_id <= %s', sized(10000)),
                prepare => 'PERFORM matchmake_internal.roll_up()',
                reason => 'For each hour it checks that nothing needs the tickets, and looks up their keys and players.');
SELECT add_case('forget_player', format('PERFORM matchmake.forget_player(%L)', player_id(1)),
                format('UPDATE matchmake_internal.ended_ticket SET key = NULL WHERE %L = ANY (players)', player_id(1)));

UPDATE cases SET reason = 'On a hundred tickets only its start-up shows: it reads several tables, and keeps no answer.'
WHERE (subject, size) = ('fairness', 'small') AND reason IS NULL;
