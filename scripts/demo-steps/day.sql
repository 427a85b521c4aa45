-- Plays a made-up day of 2v2 through SQL, under a clock of its own, and prints its dashboard.
-- Each player has a true skill, which the queue is told and results follow.
\o /dev/null
SET synchronous_commit = off;
CREATE EXTENSION matchmake;
SELECT setseed(0.25);

CREATE TABLE regions (region text, players int, peak_hour float8, latency jsonb);
INSERT INTO regions VALUES
    ('us-east', 400,  1, '{"us-east":   0, "us-west":  60, "europe":  80, "brazil": 110}'),
    ('us-west', 200,  4, '{"us-east":  60, "us-west":   0, "europe": 140, "brazil": 160}'),
    ('europe',  320, 21, '{"us-east":  80, "us-west": 140, "europe":   0, "brazil": 180}'),
    ('brazil',   80,  0, '{"us-east": 110, "us-west": 160, "europe": 180, "brazil":   0}');

SELECT matchmake.create_queue('2v2 (simulated players)', jsonb_build_object(
    'team_size', 2, 'timeout', 600, 'regions', jsonb_object_agg(region, latency))) FROM regions;

CREATE FUNCTION normal() RETURNS float8 RETURN sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random());

-- One party in eight is a pair. Each may come once in every 15 minutes, and loses patience in time.
CREATE TABLE parties AS
SELECT region, peak_hour, random() * 900 AS second, random() ^ 2 AS keenness,
       (ARRAY[region || n, region || n || 'b'])[1:size] AS players,
       (ARRAY[25 + 7 * normal(), 25 + 7 * normal()])[1:size] AS skill
FROM regions, generate_series(1, players) n, LATERAL (SELECT 1 + (n % 8 = 0)::int) p (size);

CREATE TABLE visits AS
SELECT at, region, players, skill, at + make_interval(secs => 30 - 900 * ln(1 - random())) AS gives_up_at
FROM generate_series(date_trunc('hour', now()) - interval '26 hours', date_trunc('hour', now()), '15 minutes') slot,
     parties, LATERAL (SELECT slot + make_interval(secs => second)) a (at)
WHERE random() < 2 * keenness * 8 ^ (-(1 - cos(2 * pi() * (date_part('epoch', at) / 3600 - peak_hour) / 24)) / 2);

CREATE PROCEDURE play_day(queue text) LANGUAGE plpgsql AS $$
DECLARE
    closing_time constant timestamptz := date_trunc('hour', now()) - interval '1 second';
    step record;
BEGIN
    FOR step IN
        SELECT at, 'enqueue' AS action, region, players, skill FROM visits
        UNION ALL
        SELECT gives_up_at, 'cancel', NULL, players, NULL FROM visits WHERE gives_up_at < at + interval '600 s'
        UNION ALL
        SELECT generate_series(min(at), closing_time, '5 seconds'), 'tick', NULL, NULL, NULL FROM visits
        UNION ALL
        SELECT generate_series(min(at), closing_time, '15 minutes'), 'tune', NULL, NULL, NULL FROM visits
        ORDER BY 1, 2
    LOOP
        EXIT WHEN step.at > closing_time;
        PERFORM set_config('matchmake.clock', step.at::text, false);
        CASE step.action
        WHEN 'enqueue' THEN
            PERFORM matchmake.enqueue(queue, step.players, step.region, skill => step.skill);
        WHEN 'cancel' THEN
            PERFORM matchmake.cancel(ticket_id) FROM matchmake.player_status(step.players[1]);
        WHEN 'tick' THEN
            PERFORM matchmake.tick(queue);
        ELSE
            PERFORM matchmake.report_result(match_id, CASE WHEN random() < win_probability
                                                           THEN ARRAY[1, 2] ELSE ARRAY[2, 1] END)
            FROM matchmake.match_teams
            WHERE match_id = ANY (ARRAY(SELECT match_id FROM matchmake.matches WHERE state = 'ready'))
              AND team = 1 AND rank IS NULL;
            PERFORM matchmake.tune(queue);
            COMMIT;
        END CASE;
    END LOOP;
END
$$;
CALL play_day('2v2 (simulated players)');

\o
SELECT matchmake.dashboard('2v2 (simulated players)');
