-- A made-up history: 1,000 players of hidden skill, drawn at random into 10,000 matches of 4v4.
SELECT setseed(0.42) AS seeded \gset

CREATE FUNCTION pg_temp.gauss() RETURNS float8 LANGUAGE sql
RETURN sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random());

CREATE TABLE history AS
WITH population AS (
    SELECT first || '_' || animal || n AS player, 25 + 6 * pg_temp.gauss() AS skill
    FROM unnest('{amber,brisk,calm,dusky,eager,frosty,grim,hasty,iron,jolly}'::text[]) first,
         unnest('{otter,lynx,heron,viper,bison,raven,gecko,moth,orca,yak}'::text[]) animal,
         generate_series(0, 9) n
), shuffled AS (
    SELECT round, player, skill + 4 * pg_temp.gauss() AS performance,
           row_number() OVER (ORDER BY round, random()) - 1 AS seat
    FROM population, generate_series(1, 80) round
), seated AS (
    SELECT seat / 8 + 1 AS match_id, round, player, seat % 2 + 1 AS team,
           sum(performance) OVER (PARTITION BY seat / 8, seat % 2) AS team_performance
    FROM shuffled
)
SELECT match_id, current_date - 81 + round AS played_at, player, team,
       dense_rank() OVER (PARTITION BY match_id ORDER BY team_performance DESC) AS rank
FROM seated;
