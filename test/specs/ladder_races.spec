# Results that meet each other, or a rebuild. None is lost, none is rated twice, and afterwards a
# replay gives the same ratings.

setup
{
    DROP EXTENSION matchmake;
    CREATE EXTENSION matchmake;
    SELECT matchmake.create_ladder('l');
    CREATE FUNCTION beat(winner text, loser text, id text DEFAULT NULL) RETURNS numeric LANGUAGE sql AS $$
        SELECT round(mu_before::numeric, 2)
        FROM matchmake.record_result('l', ARRAY[winner, loser], ARRAY[1, 2], ARRAY[1, 2], external_id => id)
        WHERE player = winner
    $$;
    CREATE FUNCTION standings() RETURNS text LANGUAGE sql AS $$
        SELECT string_agg(l::text, '') FROM matchmake.leaderboard('l') l
    $$;
    SELECT beat('a', 'b', 'first');
}

teardown
{
    DROP FUNCTION beat, standings;
    DROP EXTENSION matchmake;
    CREATE EXTENSION matchmake;
}

session one
setup { BEGIN; }
step one_ab { SELECT beat('a', 'b'); }
step one_ac { SELECT beat('a', 'c'); }
step one_xy { SELECT beat('x', 'y', 'id'); }
step one_rebuild { SELECT matchmake.rebuild_ladder('l'); }
step one_fold { SELECT matchmake_internal.fold_leaderboards(); }
step one_drop { SELECT matchmake.drop_ladder('l'); }
step one_commit { COMMIT; }
step one_abort { ROLLBACK; }

session two
step two_snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM matchmake.ratings; }
step two_ba { SELECT beat('b', 'a'); }
step two_bd { SELECT beat('b', 'd'); }
step two_yx { SELECT beat('y', 'x'); }
step two_retry { SELECT beat('x', 'y', 'id'); }
step two_reversed { SELECT beat('y', 'x', 'id'); }
step two_strangers { SELECT beat('v', 'w', 'id'); }
step two_void { SELECT matchmake.void_match('l', 'first'); }
step two_fold { SELECT matchmake_internal.fold_leaderboards(); }
step two_commit { COMMIT; }

session judge
step games { SELECT string_agg(player || games, ' ') AS games FROM matchmake.leaderboard('l'); }
step replay { SELECT standings() = (SELECT standings() FROM matchmake.rebuild_ladder('l')) AS replay_agrees; }

# Players are locked by name, not in the order given, so b is still free for the first session.
permutation one_ac two_ba one_ab one_commit games replay

# First-time players are locked too.
permutation one_xy two_yx one_commit games replay
permutation one_xy two_yx one_abort games replay

# The same match, twice at once.
permutation one_xy two_retry one_commit games
permutation one_xy two_reversed one_commit games
permutation one_xy two_strangers one_commit games

# A caller with an old snapshot is told to retry.
permutation two_snapshot one_ab one_commit two_ba two_commit games

# A rebuild or a repair waits for results, and they for it. The leaderboard waits for nobody.
permutation one_rebuild two_ba games one_commit games replay
permutation one_ac two_void one_commit games replay
permutation one_drop two_ba one_commit

# Folding waits for nothing, holds up nothing, and misses no result that commits late.
permutation one_fold two_bd two_fold games one_commit games two_fold games
permutation one_ac two_bd two_fold two_bd two_fold two_bd two_fold one_commit games two_fold games
