-- Columns that mean the same in several of the analysts' views are described once.
DO $$
DECLARE
    term record;
BEGIN
    FOR term IN
        SELECT attrelid::regclass AS view, attname, meaning
        FROM pg_catalog.pg_attribute
        JOIN pg_catalog.pg_class c ON c.oid = attrelid
        JOIN (VALUES
            ('queue', 'the queue'),
            ('ladder', 'the ladder'),
            ('player', 'the player'),
            ('match_id', 'the match'),
            ('team', 'the team, from 1'),
            ('hour', 'the start of the hour, in UTC, in which the ticket joined'),
            ('day', 'the day, in UTC'),
            ('played_at', 'when the match was played'),
            ('last_played_at', 'when the latest of those matches was played'),
            ('region', 'the ticket''s home; null for one that can play anywhere'),
            ('skill_band', 'from -3 to 3: the skill, in whole betas from a new player''s; the ends hold all beyond'),
            ('party_size', 'players on the ticket'),
            ('novice', 'whether a player on the ticket had fewer than 18 rated matches'),
            ('tickets', 'tickets that have ended'),
            ('players', 'players on those tickets'),
            ('matched', 'tickets that got a match'),
            ('matched_players', 'players on those'),
            ('cancelled', 'tickets that were cancelled'),
            ('expired', 'tickets that timed out'),
            ('give_up_rate', 'the share of tickets that were cancelled or expired'),
            ('wait_mean', 'seconds that the mean ticket waited, those that gave up included'),
            ('wait_margin', 'wait_mean is known to within this, at 95%, if tickets are independent'),
            ('wait_p50', 'the wait that half of the tickets stayed under'),
            ('wait_p90', 'the wait that nine in ten stayed under'),
            ('wait_p99', 'the wait that 99 in 100 stayed under'),
            ('player_wait', 'seconds that the mean player waited; a party counts once for each player'),
            ('predictability', 'points above 50 for the mean matched player, against the other players one by one'),
            ('team_balance', 'points above 50 for the mean matched player, team against team'),
            ('latency_mean', 'milliseconds above their best region, for the mean matched player'),
            ('cost', 'seconds for the mean player: the wait, and the other metrics at their weights'),
            ('matches', 'rated matches that are not void'),
            ('seats', 'players, counted once for each match'),
            ('largest_party', 'players in the team''s largest party; 1 for a team of solos'),
            ('win_probability', 'the team''s chance to come first, as forecast before the match'),
            ('score', '1 for first place, shared equally among teams that tie for it; otherwise 0'),
            ('wins', 'first places; teams that tie share one'),
            ('forecast', 'the win rate that was forecast'),
            ('win_rate', 'the win rate that came about'),
            ('%\_low', 'the lower end of that rate''s 95% interval'),
            ('%\_high', 'the upper end of that rate''s 95% interval')
        ) glossary (pattern, meaning) ON attname LIKE pattern
        WHERE relnamespace = 'matchmake'::regnamespace AND relkind = 'v'
          AND pg_catalog.col_description(attrelid, attnum) IS NULL
    LOOP
        EXECUTE pg_catalog.format('COMMENT ON COLUMN %s.%I IS %L', term.view, term.attname, term.meaning);
    END LOOP;
END
$$;
