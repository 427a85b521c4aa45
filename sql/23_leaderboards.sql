CREATE FUNCTION matchmake.leaderboard(ladder text, top integer DEFAULT 100, around text DEFAULT NULL)
RETURNS TABLE (
    rank bigint,
    player text,
    rating float8,
    games integer,
    tier text,
    progress bigint,
    mu float8,
    sigma float8
)
AS 'MODULE_PATHNAME', 'matchmake_leaderboard' LANGUAGE c VOLATILE ROWS 100;
COMMENT ON FUNCTION matchmake.leaderboard IS 'the best players by conservative rating, or as many around one player';

CREATE FUNCTION matchmake_internal.fold_leaderboards() RETURNS boolean
AS 'MODULE_PATHNAME', 'matchmake_fold_leaderboards' LANGUAGE c VOLATILE;

-- A filter on ladder, tier and division reaches below the window, so one division reads its own rows.
CREATE VIEW matchmake.divisions AS
SELECT l.name AS ladder, m.tier, m.division,
    rank() OVER (PARTITION BY l.name, m.tier, m.division ORDER BY r.shown DESC) AS rank,
    m.player, r.shown AS rating, r.season_games, r.progress
FROM matchmake_internal.division_member m
JOIN matchmake_internal.ladder l USING (ladder_id)
JOIN matchmake_internal.rating r USING (ladder_id, player)
WHERE r.season_games > 0 AND r.games >= coalesce((l.settings -> 'placement_matches')::integer, 0);
COMMENT ON VIEW matchmake.divisions IS 'the standings of each division in this season';
COMMENT ON COLUMN matchmake.divisions.ladder IS 'the ladder''s name';
COMMENT ON COLUMN matchmake.divisions.tier IS 'the tier in which the division''s players were first ranked this season';
COMMENT ON COLUMN matchmake.divisions.division IS 'its number in that tier, from 1';
COMMENT ON COLUMN matchmake.divisions.rank IS 'the player''s place in the division, by rating';
COMMENT ON COLUMN matchmake.divisions.player IS 'the player';
COMMENT ON COLUMN matchmake.divisions.rating IS 'the conservative rating';
COMMENT ON COLUMN matchmake.divisions.season_games IS 'rated matches in this season';
COMMENT ON COLUMN matchmake.divisions.progress IS 'points earned in this season by playing and winning';

CREATE FUNCTION matchmake.division(ladder text, player text) RETURNS SETOF matchmake.divisions
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    member matchmake_internal.division_member;
BEGIN
    PERFORM matchmake_internal.check_name(ladder, 'ladder'), matchmake_internal.check_name(player, 'player');
    PERFORM FROM matchmake_internal.ladder l WHERE l.name = division.ladder;
    IF NOT FOUND THEN
        RAISE undefined_object USING MESSAGE = format('ladder "%s" does not exist', ladder);
    END IF;

    SELECT m.* INTO member
    FROM matchmake_internal.division_member m JOIN matchmake_internal.ladder l USING (ladder_id)
    WHERE l.name = division.ladder AND m.player = division.player;

    RETURN QUERY
    SELECT * FROM matchmake.divisions d
    WHERE d.ladder = division.ladder AND d.tier = member.tier AND d.division = member.division
    ORDER BY d.rank, d.player;
END
$$;
COMMENT ON FUNCTION matchmake.division IS 'the standings of one player''s division';

CREATE FUNCTION matchmake.start_season(ladder text, reset float8 DEFAULT 0.3) RETURNS integer
AS 'MODULE_PATHNAME', 'matchmake_start_season' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.start_season IS 'keeps the final standings, moves ratings a share of the way back, and returns the new season''s number';

CREATE VIEW matchmake.past_seasons AS
SELECT l.name AS ladder, s.season, a.made_at AS ended_at,
    s.rank, s.player, s.rating, s.tier, s.games, s.progress, s.mu, s.sigma
FROM matchmake_internal.ladder l
JOIN matchmake_internal.adjustment a ON a.ladder_id = l.ladder_id AND a.player IS NULL
JOIN matchmake_internal.season_rating s ON s.ladder_id = l.ladder_id AND s.season = a.ends_season;
COMMENT ON VIEW matchmake.past_seasons IS 'everybody who played in an ended season, as they stood at its end';
COMMENT ON COLUMN matchmake.past_seasons.ladder IS 'the ladder''s name';
COMMENT ON COLUMN matchmake.past_seasons.season IS 'the season, from 1';
COMMENT ON COLUMN matchmake.past_seasons.ended_at IS 'when the next season started';
COMMENT ON COLUMN matchmake.past_seasons.rank IS 'the final place; null for a player still in placement';
COMMENT ON COLUMN matchmake.past_seasons.player IS 'the player';
COMMENT ON COLUMN matchmake.past_seasons.rating IS 'the final conservative rating; null in placement';
COMMENT ON COLUMN matchmake.past_seasons.tier IS 'the final tier';
COMMENT ON COLUMN matchmake.past_seasons.games IS 'rated matches in that season';
COMMENT ON COLUMN matchmake.past_seasons.progress IS 'points earned in that season';
COMMENT ON COLUMN matchmake.past_seasons.mu IS 'the estimate of skill before the reset';
COMMENT ON COLUMN matchmake.past_seasons.sigma IS 'its uncertainty before the reset';
