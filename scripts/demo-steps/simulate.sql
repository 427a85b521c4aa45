-- One simulated day of 4v4 in four regions, with ten times the traffic at the peak as at the trough,
-- under rules set by hand and under a queue that tunes itself. Skills have a deviation of 1.
SELECT matchmake.create_ladder('simulated', '{"mu": 0, "sigma": 1, "beta": 0.5}') AS ladder \gset
SELECT matchmake.create_queue(
    'simulated', '{"teams": 2, "team_size": 4, "regions": {
        "east": {"west": 60, "europe": 80, "brazil": 110}, "west": {"east": 60, "europe": 140, "brazil": 160},
        "europe": {"east": 80, "west": 140, "brazil": 180}, "brazil": {"east": 110, "west": 160, "europe": 180}
    }}') AS queue \gset

CREATE TABLE simulated_day AS
SELECT approach, day.*
FROM (VALUES ('by hand', '{"policy": "rules", "skill_gap": [[120, 0.5], [1800, 14.5]],
                           "max_latency": [[240, 40], [240, 70], [360, 70], [1800, 1510]]}'::jsonb),
             ('tuned', '{"policy": "price"}')) approaches (approach, patch),
     matchmake.simulate('simulated', patch => patch, period => 3 * 3600, traffic => '{
         "rate": 4, "swing": 18, "skill_mean": 0, "skill_deviation": 1,
         "origins": [{"name": "east", "share": 0.40, "peak_hour": 1},
                     {"name": "west", "share": 0.20, "peak_hour": 4},
                     {"name": "europe", "share": 0.32, "peak_hour": 21},
                     {"name": "brazil", "share": 0.08, "peak_hour": 0}]}') day;

\echo
\echo A simulated day of 4v4 in four regions: rules set by hand / a queue that tunes itself.
\echo Predictability is in points above 50%. Cost is waiting, plus the rest in seconds of waiting.
\echo
WITH periods AS (
    SELECT approach, start::bigint / 3600 % 24 AS hour, sum(players) AS players,
           sum(wait * players) / sum(players) AS wait,
           sum(predictability * players) / sum(players) AS predictability,
           sum(latency * players) / sum(players) AS latency,
           sum(cost * players) / sum(players) AS cost
    FROM simulated_day GROUP BY approach, ROLLUP (start::bigint / 3600 % 24)
)
SELECT coalesce(to_char(hour, 'FM00":00"'), 'all day') AS "from", max(players) AS players,
       string_agg(to_char(wait, '990.0'), ' /' ORDER BY approach) AS "wait (s)",
       string_agg(to_char(predictability, '90.0'), ' /' ORDER BY approach) AS predictability,
       string_agg(to_char(latency, '90.0'), ' /' ORDER BY approach) AS "latency (ms)",
       string_agg(to_char(cost, '990.0'), ' /' ORDER BY approach) AS cost
FROM periods GROUP BY hour ORDER BY hour;
