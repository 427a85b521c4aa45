-- The five standard days as queues and traffic, and a procedure that plays one through SQL.

CREATE TABLE regions (name text, share float8, peak_hour float8, latency jsonb);
INSERT INTO regions VALUES
    ('NAE', 0.40,  1, '{"NAE":   0, "NAW":  60, "EU":  80, "BR": 110}'),
    ('NAW', 0.20,  4, '{"NAE":  60, "NAW":   0, "EU": 140, "BR": 160}'),
    ('EU',  0.32, 21, '{"NAE":  80, "NAW": 140, "EU":   0, "BR": 180}'),
    ('BR',  0.08,  0, '{"NAE": 110, "NAW": 160, "EU": 180, "BR":   0}');

CREATE TABLE scenarios AS
SELECT name, rate, party_sizes::float8[],
       settings::jsonb || jsonb_build_object(
           'ladder', 'normal', 'regions', (SELECT jsonb_object_agg(name, latency) FROM regions)) AS settings,
       jsonb_build_object(
           'rate', rate, 'swing', 18, 'party_sizes', party_sizes::float8[],
           'origins', (SELECT jsonb_agg(to_jsonb(r) - 'latency') FROM regions r)) AS traffic
FROM (VALUES ('1v1', 0.8::float8, '{1}', '{}'),
             ('ffa', 3, '{1}', '{"teams": 6}'),
             ('sparse', 0.4, '{1}', '{"teams": 6, "weights": {"predictability": 8}}'),
             ('4v4', 4, '{1}', '{"team_size": 4}'),
             ('parties', 4, '{0.70,0.18,0.05,0.07}', '{"team_size": 4}')
     ) s (name, rate, party_sizes, settings);

SELECT matchmake.create_ladder('normal', '{"mu": 0, "sigma": 1, "beta": 0.5}');

-- Poisson arrivals, thinned from a process at the peak rate.
CREATE FUNCTION arrivals(scenario scenarios, first_second int, last_second int)
RETURNS TABLE (at float8, region text, size int, skill float8) LANGUAGE sql AS $$
    WITH party AS (
        SELECT array_agg(below ORDER BY size) AS thresholds, sum(size * share) AS mean_size
        FROM (SELECT size, share, sum(share) OVER (ORDER BY size) - share AS below
              FROM unnest(scenario.party_sizes) WITH ORDINALITY p (share, size)) shares
    ), candidates AS MATERIALIZED (
        SELECT name, peak_hour, first_second + sum(gap) OVER (PARTITION BY name ORDER BY n) AS at
        FROM (SELECT name, peak_hour, n, -ln(1 - random()) / peak AS gap
              FROM regions, party, LATERAL (SELECT scenario.rate * share / mean_size) p (peak),
                   generate_series(1, (1.1 * peak * (last_second - first_second) + 100)::int) n) gaps
    )
    SELECT at, name, width_bucket(random(), thresholds),
           sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random())
    FROM candidates, party
    WHERE at < last_second AND random() < 18 ^ (-(1 - cos(2 * pi() * (at / 3600 - peak_hour) / 24)) / 2)
$$;

-- A pass each second and a round each 900, with second 0 at the start of 2030.
CREATE PROCEDURE play(queue text, scenario scenarios, first_second int, last_second int, commits boolean)
LANGUAGE plpgsql AS $$
DECLARE
    midnight constant timestamptz := '2030-01-01 00:00Z';
    step record;
    parties int := 0;
BEGIN
    FOR step IN
        SELECT * FROM arrivals(scenario, first_second, last_second)
        UNION ALL
        SELECT generate_series(first_second, last_second), NULL, NULL, NULL
        ORDER BY 1
    LOOP
        PERFORM set_config('matchmake.clock', (midnight + make_interval(secs => step.at))::text, false);
        IF step.region IS NOT NULL THEN
            parties := parties + 1;
            PERFORM matchmake.enqueue(
                queue, ARRAY(SELECT concat_ws('.', queue, parties, generate_series(1, step.size))),
                step.region, skill => array_fill(step.skill, ARRAY[step.size]));
            CONTINUE;
        END IF;
        PERFORM matchmake.tick();
        IF step.at::int % 900 = 0 THEN
            PERFORM matchmake.tune(queue);
        END IF;
        IF commits THEN
            COMMIT;
        END IF;
    END LOOP;
END
$$;
