-- How each ended ticket fared, and the figures of a group of them.

CREATE FUNCTION matchmake_internal.hour_of(timestamptz) RETURNS timestamptz
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN date_bin('1 hour', $1, '2000-01-01 00:00Z');

CREATE FUNCTION matchmake_internal.day_of(timestamptz) RETURNS date
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN ($1 AT TIME ZONE 'UTC')::date;

CREATE FUNCTION matchmake_internal.end_of_day(timestamptz) RETURNS timestamptz
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (matchmake_internal.day_of($1) + time '23:59:59.999999') AT TIME ZONE 'UTC';

CREATE FUNCTION matchmake_internal.mean_of(float8[]) RETURNS float8
AS 'MODULE_PATHNAME', 'matchmake_mean_of' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

-- A new player's mu, and beta.
CREATE FUNCTION matchmake_internal.ladder_scale(ladder_id integer, settings jsonb) RETURNS float8[]
AS 'MODULE_PATHNAME', 'matchmake_ladder_scale' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE VIEW matchmake_internal.skill_scale AS
SELECT ladder_id, name AS ladder, scale[1] AS mu, scale[2] AS beta
FROM matchmake_internal.ladder, matchmake_internal.ladder_scale(ladder_id, settings) scale
OFFSET 0;

-- Bands are a beta wide, so they mean the same under every model and from one day to the next.
CREATE FUNCTION matchmake_internal.skill_band(skill float8, mu float8, beta float8) RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN width_bucket((skill - mu) / beta, -2.5::float8, 2.5, 5) - 3;

CREATE VIEW matchmake.ticket_outcomes AS
SELECT t.ticket_id, q.name AS queue, matchmake_internal.hour_of(t.enqueued_at) AS hour,
       t.region COLLATE "C" AS region,
       matchmake_internal.skill_band(matchmake_internal.mean_of(t.skill), q.mu, q.beta) AS skill_band,
       cardinality(t.skill) AS party_size, t.games < 18 AS novice, t.games, t.state, t.match_id,
       date_part('epoch', t.ended_at - t.enqueued_at) AS wait, t.predicted_wait,
       t.predictability::float8, t.team_balance::float8, t.excess_latency::float8 AS latency,
       t.cost::float8
FROM matchmake_internal.ended_ticket t
JOIN (SELECT queue_id, name, mu, beta
      FROM matchmake_internal.queue
      LEFT JOIN matchmake_internal.skill_scale s ON s.ladder = settings ->> 'ladder'
      OFFSET 0) q USING (queue_id);
COMMENT ON VIEW matchmake.ticket_outcomes IS 'each ended ticket that is still kept, and how it fared';
COMMENT ON COLUMN matchmake.ticket_outcomes.ticket_id IS 'the ticket';
COMMENT ON COLUMN matchmake.ticket_outcomes.games IS 'rated matches of its least experienced player, when it joined';
COMMENT ON COLUMN matchmake.ticket_outcomes.state IS 'matched, cancelled or expired';
COMMENT ON COLUMN matchmake.ticket_outcomes.wait IS 'seconds from joining to leaving';
COMMENT ON COLUMN matchmake.ticket_outcomes.predicted_wait IS 'the mean wait that was predicted when it joined';
COMMENT ON COLUMN matchmake.ticket_outcomes.latency IS 'milliseconds above its best region, for its mean player';

-- src/pg/analysis/ticket_figures.c fills these in order.
CREATE TYPE matchmake_internal.figures AS (
    tickets bigint, players bigint, matched bigint, matched_players bigint, expired bigint,
    wait_mean float8, wait_deviation float8, wait_p50 float8, wait_p90 float8, wait_p99 float8,
    player_wait float8, predictability float8, team_balance float8, latency_mean float8, cost float8
);

CREATE FUNCTION matchmake_internal.ticket_figures_add(
    internal, float8, integer, boolean, float8, float8, float8, float8) RETURNS internal
AS 'MODULE_PATHNAME', 'matchmake_ticket_figures_add' LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION matchmake_internal.ticket_figures_final(internal) RETURNS matchmake_internal.figures
AS 'MODULE_PATHNAME', 'matchmake_ticket_figures_final' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE AGGREGATE matchmake_internal.ticket_figures(
    wait float8, party_size integer, expired boolean, cost float8,
    predictability float8, team_balance float8, latency float8
) (
    STYPE = internal,
    SSPACE = 256,
    SFUNC = matchmake_internal.ticket_figures_add,
    FINALFUNC = matchmake_internal.ticket_figures_final
);
