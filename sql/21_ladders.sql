CREATE FUNCTION matchmake.create_ladder(name text, settings jsonb DEFAULT '{}') RETURNS void
AS 'MODULE_PATHNAME', 'matchmake_create_ladder' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.create_ladder IS 'creates a set of ratings and the model that updates them';

CREATE FUNCTION matchmake.alter_ladder(name text, settings jsonb) RETURNS void
AS 'MODULE_PATHNAME', 'matchmake_alter_ladder' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.alter_ladder IS 'changes a ladder''s settings by a JSON merge patch';

CREATE FUNCTION matchmake.drop_ladder(name text) RETURNS void
AS 'MODULE_PATHNAME', 'matchmake_drop_ladder' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.drop_ladder IS 'removes a ladder that no queue uses, with its ratings and results';

CREATE TYPE matchmake.rating_change AS (
    match_id bigint,
    player text,
    team integer,
    mu_before float8,
    sigma_before float8,
    mu_after float8,
    sigma_after float8
);
COMMENT ON TYPE matchmake.rating_change IS 'what one match did to one player''s rating';

CREATE FUNCTION matchmake.record_result(
    ladder text,
    players text[],
    team integer[],
    ranks integer[],
    played_at timestamptz DEFAULT NULL,
    external_id text DEFAULT NULL,
    stats jsonb DEFAULT NULL,
    details jsonb DEFAULT NULL
) RETURNS SETOF matchmake.rating_change
AS 'MODULE_PATHNAME', 'matchmake_record_result' LANGUAGE c VOLATILE ROWS 10;
COMMENT ON FUNCTION matchmake.record_result IS 'rates a match that was made elsewhere';

CREATE FUNCTION matchmake_internal.ladder_settings(ladder_id integer, settings jsonb) RETURNS jsonb
AS 'MODULE_PATHNAME', 'matchmake_ladder_settings' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION matchmake_internal.ladder_tier(ladder_id integer, settings jsonb, rating float8)
RETURNS text
AS 'MODULE_PATHNAME', 'matchmake_ladder_tier' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE VIEW matchmake.ladders AS
SELECT l.name AS ladder,
    matchmake_internal.ladder_settings(l.ladder_id, l.settings) ->> 'model' AS model,
    matchmake_internal.ladder_settings(l.ladder_id, l.settings) AS settings,
    (SELECT coalesce(max(a.ends_season), 0) + 1 FROM matchmake_internal.adjustment a
     WHERE a.ladder_id = l.ladder_id AND a.player IS NULL) AS season,
    l.created_at
FROM matchmake_internal.ladder l;
COMMENT ON VIEW matchmake.ladders IS 'each ladder and its settings';
COMMENT ON COLUMN matchmake.ladders.ladder IS 'the ladder''s name';
COMMENT ON COLUMN matchmake.ladders.model IS 'the rating model';
COMMENT ON COLUMN matchmake.ladders.settings IS 'the settings in force, defaults and fitted parameters included';
COMMENT ON COLUMN matchmake.ladders.season IS 'the present season, from 1';
COMMENT ON COLUMN matchmake.ladders.created_at IS 'when the ladder was created';

CREATE VIEW matchmake.ratings AS
SELECT l.name AS ladder, r.player, r.mu, r.sigma, r.games, r.last_played_at,
    coalesce(r.skill, r.mu) AS skill,
    visible.rating,
    matchmake_internal.ladder_tier(l.ladder_id, l.settings, visible.rating) AS tier,
    placement.remaining AS placement_matches_left,
    r.season_games, r.progress
FROM matchmake_internal.rating r
JOIN matchmake_internal.ladder l USING (ladder_id),
LATERAL (
    SELECT greatest((l.settings -> 'placement_matches')::integer - r.games, 0)
) placement (remaining),
LATERAL (SELECT CASE WHEN placement.remaining = 0 THEN r.shown END) visible (rating);
COMMENT ON VIEW matchmake.ratings IS 'each player''s present rating on each ladder';
COMMENT ON COLUMN matchmake.ratings.ladder IS 'the ladder''s name';
COMMENT ON COLUMN matchmake.ratings.player IS 'the player';
COMMENT ON COLUMN matchmake.ratings.mu IS 'the estimate of skill';
COMMENT ON COLUMN matchmake.ratings.sigma IS 'its uncertainty after the last match; 0 in Elo';
COMMENT ON COLUMN matchmake.ratings.games IS 'rated matches in all seasons';
COMMENT ON COLUMN matchmake.ratings.last_played_at IS 'when the latest of them was played';
COMMENT ON COLUMN matchmake.ratings.skill IS 'what the matcher uses: mu, or a novice''s estimate';
COMMENT ON COLUMN matchmake.ratings.rating IS 'the conservative rating, for players to see; null during placement';
COMMENT ON COLUMN matchmake.ratings.tier IS 'the tier that the rating lies in';
COMMENT ON COLUMN matchmake.ratings.placement_matches_left IS 'matches until the rating is shown';
COMMENT ON COLUMN matchmake.ratings.season_games IS 'rated matches in this season';
COMMENT ON COLUMN matchmake.ratings.progress IS 'points earned in this season by playing and winning';

-- Rated matches, for the views that show them together with the queues' matches.
CREATE VIEW matchmake_internal.rated_match AS
SELECT r.match_id, r.ladder_id, l.name AS ladder, r.external_id, r.played_at, r.voided, r.mode,
    r.seconds, coalesce(r.importance, 1) AS importance
FROM matchmake_internal.result r
JOIN matchmake_internal.ladder l USING (ladder_id);

CREATE VIEW matchmake_internal.rated_team AS
SELECT r.match_id, r.ladder_id, r.played_at, r.voided, t.team, r.ranks[t.team] AS rank,
    r.forecast[t.team] AS win_probability
FROM matchmake_internal.result r, generate_series(1, cardinality(r.ranks)) t (team);

-- src/pg/ladder/appearance_plan.c explains these three.
CREATE FUNCTION matchmake_internal.implied_condition(internal) RETURNS internal
AS 'MODULE_PATHNAME', 'matchmake_implied_condition' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION matchmake_internal.is_among(player text, players text[]) RETURNS boolean
AS 'MODULE_PATHNAME', 'matchmake_is_among' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE
SUPPORT matchmake_internal.implied_condition;

CREATE FUNCTION matchmake_internal.is_batch(bigint, bigint) RETURNS boolean
AS 'int8eq' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE
SUPPORT matchmake_internal.implied_condition;

-- Each seat of each result, for queries by match or by player.
CREATE VIEW matchmake_internal.rated_player AS
SELECT r.match_id, r.ladder_id, r.played_at, r.voided, p.position, a.player,
    r.team[p.position] AS team, r.ranks,
    r.ranks[r.team[p.position]] AS rank,
    r.forecast[r.team[p.position]] AS win_probability,
    CASE WHEN NOT r.voided THEN r.ratings[4 * p.position - 3] END AS mu_before,
    CASE WHEN NOT r.voided THEN r.ratings[4 * p.position - 2] END AS sigma_before,
    CASE WHEN NOT r.voided THEN r.ratings[4 * p.position - 1] END AS mu_after,
    CASE WHEN NOT r.voided THEN r.ratings[4 * p.position] END AS sigma_after
FROM matchmake_internal.appearance a, unnest(a.match_ids) m (match_id), matchmake_internal.result r,
    array_position(r.players, a.player) p (position)
WHERE r.match_id = m.match_id
    AND matchmake_internal.is_among(a.player, r.players)
    AND matchmake_internal.is_batch(a.batch, r.batch);
