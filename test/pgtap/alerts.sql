-- Alerts: a region whose matches break, and a tuner or passes that stop.
BEGIN;
SELECT no_plan();
\i test/lib/playing.sql
\i test/lib/traffic.sql

CREATE VIEW raised AS SELECT queue::text COLLATE "default", region, kind FROM matchmake.alerts;

CREATE FUNCTION healthy_round() RETURNS bigint
BEGIN ATOMIC
    SELECT flow('q', 900, 0.2, 0.2, step => 3), matchmake.tune();
    SELECT count(*) FROM raised;
END;

-- Each client in us has a build of its own.
CREATE FUNCTION broken_round() RETURNS void
BEGIN ATOMIC
    SELECT flow('q', 6, 0.2, step => 3), visit('q', 'us', NULL, jsonb_build_object('build', random()))
    FROM generate_series(1, 150);
    SELECT matchmake.tune();
END;

SELECT tuned_queue('q', '{"equal": ["build"], "timeout": 600}');
SELECT is(sum(healthy_round()), 0::numeric, 'all is quiet over normal rounds') FROM generate_series(1, 6);

SELECT broken_round(), broken_round();
SELECT results_eq('TABLE raised', $$VALUES ('q', 'us', 'wait')$$, 'a broken region shows within two rounds');
SELECT matches(detail, '^0 tickets matched in the last round', 'in words') FROM matchmake.alerts;
SELECT healthy_round(), healthy_round();
SELECT is(healthy_round(), 0::bigint, 'and the alert ends after its cause');

-- Each client in us gives up before a pass sees it.
CREATE FUNCTION deserted_round() RETURNS void
BEGIN ATOMIC
    SELECT flow('q', 6, 0.2, step => 3), matchmake.cancel(visit('q', 'us')) FROM generate_series(1, 150);
    SELECT matchmake.tune();
END;
SELECT deserted_round(), deserted_round();
SELECT results_eq('TABLE raised', $$VALUES ('q', 'us', 'wait')$$, 'so does one whose tickets all leave at once');
SELECT healthy_round(), healthy_round();

SELECT flow('q', 1500, 0.1, 0.1, step => 5);
SELECT is_empty('TABLE raised', 'one late round is no alert');
SELECT flow('q', 400, 0.1, 0.1, step => 5);
SELECT results_eq('TABLE raised', $$VALUES ('q', NULL, 'tuner_stopped')$$, 'two missed rounds are');

SELECT matchmake.tune(), visit('q', 'eu', 0, '{"build": "rare"}'), flow('q', 300, 0, step => 5);
SELECT is_empty('TABLE raised', 'a ticket that passes cannot match is no alert');
SELECT at(seconds(matchmake.now()) + 100);
SELECT results_eq('TABLE raised', $$VALUES ('q', NULL, 'passes_stopped')$$, 'one that no pass looks at is');
SELECT matchmake.tick();

SELECT new_queue('flaky');
CREATE FUNCTION abort_one() RETURNS void
BEGIN ATOMIC
    SELECT visit('flaky', 'us'), visit('flaky', 'us'), matchmake.tick();
    SELECT matchmake.abort_match(max(match_id)) FROM matchmake.matches;
    SELECT matchmake.cancel(ticket_id) FROM matchmake.tickets WHERE queue = 'flaky' AND state = 'waiting';
END;
SELECT abort_one() FROM generate_series(1, 19);
SELECT is_empty('TABLE raised', 'a few aborted matches are no alert');
SELECT abort_one();
SELECT results_eq('TABLE raised', $$VALUES ('flaky', 'us', 'aborted')$$, 'a region where all are is');
SELECT matchmake.drop_queue('flaky');

INSERT INTO matchmake_internal.runtime VALUES (1, 0.1, matchmake.now() - interval '1 minute');
SELECT results_eq('TABLE raised', $$VALUES (NULL, NULL, 'worker_stopped')$$, 'and so is a missing worker');

SELECT * FROM finish();
ROLLBACK;
