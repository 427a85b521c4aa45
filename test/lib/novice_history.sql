-- A made-up game of two against two in which statistics tell of skill sooner than results do.
-- Player nK joins at match 4 K, and is drawn on for 48 matches at most. Chance comes from hashes.

CREATE FUNCTION chance(what text) RETURNS float8 LANGUAGE sql IMMUTABLE
RETURN ('x' || left(md5(what), 6))::bit(24)::int / 16777216.;

CREATE FUNCTION true_skill(player text) RETURNS float8 LANGUAGE sql IMMUTABLE
RETURN 10 + 30 * chance(player);

-- Makes a table of these matches, with two slices for each player, and returns it.
CREATE FUNCTION novice_history(first int, last int) RETURNS regclass LANGUAGE plpgsql AS $$
DECLARE
    name text := format('matches_%s_to_%s', first, last);
BEGIN
    EXECUTE format($table$
        CREATE TABLE %I AS
        WITH seat AS (
            SELECT m, player, (1 + (row_number() OVER (PARTITION BY m ORDER BY lot)) %% 2)::int AS team,
                   true_skill(player) + 12 * chance(player || '/' || m) AS form
            FROM generate_series($1, $2) m, LATERAL (
                SELECT 'n' || k, chance(m || ' ' || k) FROM generate_series(m / 4 - 11, m / 4) k
                ORDER BY 2 LIMIT 4) drawn (player, lot)
        )
        SELECT m AS match_id, timestamptz '2029-01-01 00:00Z' + m * interval '1 hour' AS played_at,
               player, team,
               CASE WHEN (sum(form * (3 - 2 * team)) OVER (PARTITION BY m) > 0) = (team = 1)
                    THEN 1 ELSE 2 END AS rank,
               (ARRAY['mage', 'tank', 'thief'])[1 + floor(3 * chance(m || player))] AS "character",
               slice, 60 * slice AS seconds, round(slice * form / 4) AS kills,
               round(slice * 5 * chance(player || '-' || m)) AS deaths
        FROM seat, generate_series(1, 2) slice$table$, name) USING first, last;
    RETURN name::regclass;
END
$$;
