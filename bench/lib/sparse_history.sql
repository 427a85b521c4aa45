-- A simulated history for bench/novices that is unlike tennis: three against three, drawn by lot, with
-- draws and only two statistics. One of those is missing three times in ten, and the other is not
-- recorded at all in one match of five. There is a match each half hour of 2020 and 2021.
--
-- Player n joins at match 5 n and plays for up to 600 matches of the history, though most leave far
-- sooner. They start 5 below their skill, and improve as they play.

SELECT setseed(0.4);

CREATE FUNCTION normal() RETURNS float8 LANGUAGE sql
RETURN sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random());

CREATE TABLE person AS
SELECT n, 25 + 5 * normal() AS skill, 5 * n + 60 + 540 * random() ^ 3 AS leaves_at FROM generate_series(-120, 7100) n;
ALTER TABLE person ADD PRIMARY KEY (n);

CREATE TABLE history AS
WITH seat AS (
    SELECT m, n, skill, 1 + row_number() OVER (PARTITION BY m ORDER BY lot) % 2 AS team,
           row_number() OVER (PARTITION BY n ORDER BY m) AS game
    FROM generate_series(1, 35000) m,
         LATERAL (SELECT n, skill, random() AS lot FROM person
                  WHERE n BETWEEN m / 5 - 120 AND m / 5 AND m < leaves_at ORDER BY lot LIMIT 6) drawn
), form AS MATERIALIZED (
    SELECT *, skill - 5 * exp(-game / 10.) + 25 / 6. * normal() AS form FROM seat
)
SELECT m::text AS match_id, timestamptz '2020-01-01Z' + m * interval '30 min' AS played_at, 'p' || n AS player, team,
       CASE WHEN sum(form * (3 - 2 * team)) OVER (PARTITION BY m) * (3 - 2 * team) > -1 THEN 1 ELSE 2 END AS rank,
       CASE WHEN random() > 0.3 THEN greatest(round(10 * form + 60 * normal()), 0) END AS damage,
       CASE WHEN m % 5 > 0 THEN greatest(round(12 - form / 4 + 3 * normal()), 0) END AS deaths
FROM form;
