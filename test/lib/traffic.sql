-- Steady traffic for the tests of tuning. It needs playing.sql.

SELECT matchmake.create_ladder('normal', '{"mu": 0, "sigma": 1, "beta": 0.5}');
SELECT setseed(0.5);
CREATE SEQUENCE visitors;

CREATE FUNCTION tuned_queue(name text, settings jsonb DEFAULT '{}') RETURNS void
BEGIN ATOMIC
    SELECT matchmake.create_queue(name, settings || '{"ladder": "normal",
        "regions": {"eu": {"eu": 0, "us": 80}, "us": {"eu": 80, "us": 0}}}');
END;

CREATE FUNCTION visit(queue text, region text, skill float8 DEFAULT NULL, attributes jsonb DEFAULT NULL)
RETURNS bigint
RETURN matchmake.enqueue(queue, ARRAY['visitor' || nextval('visitors')], region, attributes => attributes,
                         skill => ARRAY[coalesce(skill, sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random()))]);

-- Moves the clock on, with a pass each step. A rate is the players a second, at most one a step.
CREATE FUNCTION flow(queue text, duration float8, eu float8, us float8 DEFAULT 0, step float8 DEFAULT 1)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    FOR i IN 1 .. duration / step LOOP
        PERFORM at(seconds(matchmake.now()) + step);
        PERFORM visit(queue, region) FROM (VALUES ('eu', eu), ('us', us)) r (region, rate)
        WHERE random() < rate * step;
        PERFORM matchmake.tick(queue);
    END LOOP;
END
$$;

CREATE FUNCTION rate_of(queue text, region text) RETURNS float8
RETURN (SELECT sum(rate) FROM matchmake.population p WHERE p.queue = rate_of.queue AND p.region = rate_of.region);

CREATE FUNCTION rules_of(queue text) RETURNS text
RETURN (SELECT string_agg(r::text, ' ') FROM matchmake.rules r WHERE r.queue = rules_of.queue);

CREATE FUNCTION within(value float8, low float8, high float8, description text) RETURNS text
RETURN ok(value BETWEEN low AND high, format('%s: %s', description, round(value::numeric, 3)));
