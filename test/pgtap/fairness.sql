-- The views of waits, their roll-ups, and retention.
BEGIN;
SELECT no_plan();
\i test/lib/playing.sql
\i test/lib/traffic.sql

CREATE FUNCTION r(float8) RETURNS numeric RETURN round($1::numeric, 2);

SELECT is_empty($$
    SELECT attrelid::regclass, attname FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
    WHERE relnamespace = 'matchmake'::regnamespace AND relkind = 'v' AND col_description(attrelid, attnum) IS NULL
$$, 'every column of every view has a comment');

-- With beta 0.5, a gap of 0.5 is 100 * (Phi(1 / sqrt(2)) - 1/2) = 26.025 points. A pair waits 40 s and
-- 10 s, one of them for a match 80 ms away. A party of one cancels after 100 s, and one expires at 200 s.
SELECT tuned_queue('duel', '{"policy": "rules", "timeout": 200}');
SELECT visit('duel', 'eu', 0), at(30), visit('duel', 'us', 0.5), at(40), matchmake.tick();
SELECT visit('duel', 'eu', -2) AS impatient, at(140) \gset
SELECT matchmake.cancel(:impatient), at(3500), visit('duel', 'eu', 0), at(3700), matchmake.tick();

SELECT results_eq($$
    SELECT seconds(hour)::int, tickets::int, matched::int, cancelled::int, expired::int, r(give_up_rate),
           r(give_up_rate_low), r(wait_mean), r(wait_margin), r(wait_p50), r(wait_p90), r(wait_p99),
           r(predictability), r(latency_mean), r(cost)
    FROM matchmake.fairness
$$, $$ VALUES (0, 4, 2, 1, 1, 0.5, 0.15, 87.5, 82.14, 70.0, 170.0, 197.0, 26.02, 40.0, 183.52) $$,
    'an hour, worked out by hand; the cost is (350 + 2 * 2 * 26.025 + 80 + 2 * 100) / 4');
SELECT set_eq($$
    SELECT concat_ws(' ', grouped_by, region, skill_band, party_size, novice, tickets, round(wait_mean))
    FROM matchmake.fairness_groups
$$, ARRAY['region eu 3 113', 'region us 1 10', 'skill_band -3 1 100', 'skill_band 0 2 120', 'skill_band 1 1 10',
          'region_and_skill_band eu -3 1 100', 'region_and_skill_band eu 0 2 120',
          'region_and_skill_band us 1 1 10', 'party_size 1 4 88', 'novice t 4 88'], 'and its groups');
SELECT results_eq($$
    SELECT concat_ws(' ', region, skill_band, state, wait, r(predictability), latency, r(cost)) COLLATE "default"
    FROM matchmake.ticket_outcomes ORDER BY ticket_id
$$, ARRAY['eu 0 matched 40 26.02 0 92.05', 'us 1 matched 10 26.02 80 142.05', 'eu -3 cancelled 100 200.00',
          'eu 0 expired 200 300.00'], 'and its tickets');

SELECT new_queue('pairs', '{"team_size": 2}'), matchmake.enqueue('pairs', '{a,b}'), at(3730), arrive('pairs', 'c d');
SELECT results_eq($$ SELECT players::int, r(wait_mean), r(player_wait), r(cost) FROM matchmake.fairness WHERE queue = 'pairs' $$,
                  $$ VALUES (4, 10.0, 15.0, 15.0) $$, 'a party is one ticket, and counts in the cost for each player');

-- Whatever has been rolled up, the views say what the tickets do.
CREATE VIEW differences AS
WITH expected AS (
    SELECT queue, date_trunc('hour', enqueued_at, 'UTC') AS hour, count(*) AS tickets, count(match_id), r(avg(wait)) AS mean,
           r(percentile_cont(0.9) WITHIN GROUP (ORDER BY wait))
    FROM matchmake.tickets, date_part('epoch', ended_at - enqueued_at) wait WHERE wait IS NOT NULL GROUP BY 1, 2
), shown AS (
    SELECT queue, hour, tickets, matched, r(wait_mean), r(wait_p90) FROM matchmake.fairness
)
(TABLE expected EXCEPT ALL TABLE shown) UNION ALL (TABLE shown EXCEPT ALL TABLE expected)
UNION ALL
SELECT queue, hour, NULL, NULL, NULL, NULL
FROM (SELECT queue, hour, sum(tickets) AS grouped FROM matchmake.fairness_groups GROUP BY 1, 2) g
FULL JOIN shown USING (queue, hour) WHERE grouped IS DISTINCT FROM 5 * tickets;

CREATE FUNCTION stays_right(event text) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    RETURN NEXT is_empty('TABLE differences', 'right after ' || event);
    PERFORM matchmake.tune();
    RETURN NEXT is_empty('TABLE differences', 'and once that is rolled up');
END
$$;

SELECT new_queue('slow', '{"timeout": 1e6, "equal": ["mode"]}'),
       matchmake.enqueue('slow', '{patient}', attributes => '{"mode": 1}') AS patient \gset
SELECT matchmake.cancel(matchmake.enqueue('slow', '{brief}', attributes => '{"mode": 2}', key => 'k')), at(7300);
SELECT stays_right('two hours close');
SELECT is_empty('SELECT * FROM matchmake_internal.open_hours()', 'tune() has left nothing to compute');

SELECT matchmake.cancel(:patient);
SELECT stays_right('a ticket of a stored hour ends');
SELECT matchmake.abort_match(match_of('a'));
SELECT stays_right('an abort empties a stored hour');
SELECT at(7400), matchmake.tick('pairs');
SELECT stays_right('its tickets are matched again');
SELECT at(100), matchmake.cancel(visit('duel', 'us')), at(7500);
SELECT stays_right('the clock steps back');
SELECT matchmake.drop_queue('duel'), tuned_queue('duel'), at(200), matchmake.cancel(visit('duel', 'us')), at(7500);
SELECT stays_right('a queue is made again');

-- Retention.
CREATE TABLE before AS TABLE matchmake.fairness;
SELECT at(80 * 86400);
SELECT is(matchmake.trim_history()::int, 0, 'history is kept for 90 days');
SELECT matchmake.alter_queue('slow', '{"retention": 3600}'), matchmake.alter_queue('pairs', '{"retention": 3600}');
SELECT is(matchmake.trim_history()::int, 2, 'or as a queue says, but not the tickets of a live match');
SELECT lives_ok($$ SELECT matchmake.enqueue('slow', '{other}', attributes => '{"mode": 1}', key => 'k') $$,
                'a key goes with its ticket');
SELECT matchmake.create_consumer('reader', 1e8);
SELECT count(*) FROM matchmake.report_result(match_of('a'), '{1,2}');
SELECT count(*) FROM matchmake.read_events('reader');
CREATE TABLE ratings AS SELECT player, mu, sigma FROM matchmake.ratings;
SELECT at(100 * 86400), matchmake.trim_history();
SELECT is(count(*)::int, 3, 'nor those that an unread event needs') FROM matchmake.tickets WHERE queue = 'pairs';
SELECT matchmake.drop_consumer('reader'), matchmake.trim_history();
SELECT is_empty($$ SELECT 1 FROM matchmake.tickets WHERE queue = 'pairs'
                   UNION ALL SELECT 1 FROM matchmake_internal.ended_match
                   UNION ALL SELECT 1 FROM matchmake_internal.player_ticket WHERE player = 'a' $$, 'then they go too');
SELECT bag_eq('TABLE matchmake.fairness', 'TABLE before', 'the hourly figures stay');
SELECT matchmake.rebuild_ladder('pairs');
SELECT bag_eq('SELECT player, mu, sigma FROM matchmake.ratings', 'TABLE ratings', 'and so does all that a rebuild needs');

-- Hours of one ticket each, with waits of 10, 20 and 30 s and then of 50, 70 and 90 s. The means have the
-- variances 100 / 3 and 400 / 3, and Student's t with two degrees of freedom is 4.30.
SELECT new_queue('change');
SELECT at(3600 * (3000 + n)), set_config('test.ticket', visit('change', NULL)::text, false),
       at(3600 * (3000 + n) + wait), matchmake.cancel(current_setting('test.ticket')::bigint)
FROM unnest('{10,20,30,50,70,90}'::int[]) WITH ORDINALITY w (wait, n);
SELECT results_eq($$
    SELECT before_tickets::int, r(before_value), r(after_value), r(change), round(change_low)::int, round(change_high)::int
    FROM matchmake.compare_periods('change', tstzrange(NULL, matchmake.now() - interval '3 hours'),
                                   tstzrange(matchmake.now() - interval '3 hours', NULL)) WHERE metric = 'wait_mean'
$$, $$ VALUES (3, 20.0, 70.0, 50.0, -5, 105) $$, 'two periods compared');
SELECT throws_ok($$ SELECT matchmake.compare_periods('none', '(,)', '(,)') $$, '42704');
SELECT throws_ok($$ SELECT matchmake.compare_periods('change', NULL, '(,)') $$, '22004');

-- A day of traffic, against the simulator's own figures for the same tickets.
SELECT at(200 * 86400), tuned_queue('day', '{"policy": "rules", "skill_gap": 0.7, "timeout": 300}');
SELECT flow('day', 3600, 0.04, 0.02, step => 10), matchmake.tune('day') FROM generate_series(1, 24);
SELECT flow('day', 400, 0, step => 10);
CREATE TABLE simulated AS
SELECT * FROM matchmake.replay('day', since => timestamptz '2030-01-01Z' + 200 * interval '24 hours',
                               until => matchmake.now(), warm_up => 0, period => 3600, tick_interval => 10)
WHERE run = 'replayed';
PREPARE simulated_hours AS
SELECT start, tickets, matched, r(wait), r(predictability), r(latency), r(cost) FROM simulated ORDER BY start;

SELECT cmp_ok(count(*), '>=', 24::bigint, 'the simulator has played the day') FROM simulated;
SELECT results_eq($$
    SELECT hour, tickets, matched, r(player_wait), r(predictability), r(latency_mean), r(cost)
    FROM matchmake.fairness WHERE queue = 'day' ORDER BY hour
$$, 'simulated_hours', 'each hour of fairness agrees with it');
SELECT results_eq($$
    SELECT hour, count(*), count(match_id), r(avg(wait)), r(avg(predictability)), r(avg(latency)), r(avg(cost))
    FROM matchmake.ticket_outcomes WHERE queue = 'day' GROUP BY hour ORDER BY hour
$$, 'simulated_hours', 'and of ticket_outcomes');
SELECT results_eq(format($$
    SELECT hour, sum(tickets)::bigint, sum(matched)::bigint, r(sum(tickets * wait_mean) / sum(tickets)),
           r(sum(matched * predictability) / sum(matched)), r(sum(matched * latency_mean) / sum(matched)),
           r(sum(tickets * cost) / sum(tickets))
    FROM matchmake.fairness_groups WHERE queue = 'day' AND grouped_by = %L GROUP BY hour ORDER BY hour
$$, grouping), 'simulated_hours', 'and of the groups by ' || grouping)
FROM unnest('{region,skill_band,region_and_skill_band,party_size,novice}'::text[]) grouping;
SELECT results_eq($$
    SELECT r(before_value), r(after_value)
    FROM matchmake.compare_periods('day', '(, 2030-07-20 12:00Z)', '[2030-07-20 12:00Z,)') WHERE metric = 'cost'
$$, $$
    SELECT r(sum(players * cost) FILTER (WHERE morning) / sum(players) FILTER (WHERE morning)),
           r(sum(players * cost) FILTER (WHERE NOT morning) / sum(players) FILTER (WHERE NOT morning))
    FROM simulated, LATERAL (SELECT start < '2030-07-20 12:00Z') m (morning)
$$, 'and so do its two halves, compared');

SELECT results_eq($$
    SELECT sum(tickets)::int, r(sum(tickets * actual) / sum(tickets)::float8) FROM matchmake.tuning_accuracy
    WHERE queue = 'day' AND metric = 'wait'
$$, $$
    SELECT count(*)::int, r(avg(date_part('epoch', ended_at - enqueued_at))) FROM matchmake.tickets,
         (SELECT min(tuned_at), max(tuned_at) FROM matchmake.tuning_log WHERE queue = 'day') rounds
    WHERE queue = 'day' AND ended_at > min AND ended_at <= max
$$, 'tuning_accuracy covers the tickets between the rounds');

-- Two rounds that predicted waits of 10 s and 20 s, where one ticket waited 14 s and three 12 s.
UPDATE matchmake_internal.tuning_entry
SET tickets = CASE entry WHEN 1 THEN 1 WHEN 2 THEN 3 ELSE 0 END, predicted[1] = 10 * entry, actual[1] = 16 - 2 * entry;
SELECT results_eq($$ SELECT rounds::int, tickets::int, r(predicted), r(actual), r(mean_error)
                     FROM matchmake.tuning_accuracy WHERE queue = 'day' AND metric = 'wait' $$,
                  $$ VALUES (2, 4, 17.5, 12.5, 7.0) $$, 'and weights each round by its tickets');

SELECT * FROM finish();
ROLLBACK;
