# A pass, a cancel and an enqueue that meet. Only a cancel ever waits for a pass.

setup
{
    DROP EXTENSION matchmake;
    CREATE EXTENSION matchmake;
    SELECT matchmake.create_queue('q', jsonb_build_object('policy', 'rules'));
    SELECT matchmake.enqueue('q', ARRAY[player]) FROM unnest(ARRAY['a', 'b', 'c']) player;
    SELECT matchmake.create_ladder(name) FROM unnest(ARRAY['second', 'third']) name;
    CREATE FUNCTION batch(players text) RETURNS jsonb LANGUAGE sql AS $$
        SELECT jsonb_agg(jsonb_build_object('players', ARRAY[player]))
        FROM string_to_table(players, NULL) player
    $$;
}

teardown
{
    DROP FUNCTION batch;
    DROP EXTENSION matchmake;
    CREATE EXTENSION matchmake;
}

session client
step begin_client { BEGIN; }
step cancel_a { SELECT matchmake.cancel(1); }
step enqueue_a { SELECT matchmake.enqueue('q', ARRAY['a']); }
step enqueue_d { SELECT matchmake.enqueue('q', ARRAY['d'], key => 'k'); }
step batch { SELECT ordinal, error_code FROM matchmake.enqueue_many('q', batch('xy')); }
step alter_timeout { SELECT matchmake.alter_queue('q', jsonb_build_object('timeout', 99)); }
step commit_client { COMMIT; }
step abort_client { ROLLBACK; }

session rival
step begin_rival { BEGIN; }
step tick { SELECT matchmake.tick(); }
step retry_d { SELECT matchmake.enqueue('q', ARRAY['d'], key => 'k'); }
step reuse_key { SELECT matchmake.enqueue('q', ARRAY['e'], key => 'k'); }
step twin_d { SELECT matchmake.enqueue('q', ARRAY['d']); }
step reversed_batch { SELECT ordinal, error_code FROM matchmake.enqueue_many('q', batch('yzx')); }
step drop_queue { SELECT matchmake.drop_queue('q'); }
step change_ladder { SELECT matchmake.alter_queue('q', jsonb_build_object('ladder', 'second')); }
step keep_ladder { SELECT matchmake.alter_queue('q', jsonb_build_object('ladder', 'q')); }
step commit_rival { COMMIT; }
step abort_rival { ROLLBACK; }

session observer
step change_ladder_too { SELECT matchmake.alter_queue('q', jsonb_build_object('ladder', 'third')); }
step show_ladder { SELECT settings ->> 'ladder' AS ladder FROM matchmake.queues; }
step second_tick { SELECT matchmake.tick(); }
step named_tick { SELECT matchmake.tick('q'); }
step show { SELECT players, state FROM matchmake.tickets ORDER BY players; }

# A pass goes round a cancel that has not committed, whichever way that ends.
permutation begin_client cancel_a tick commit_client show
permutation begin_client cancel_a tick abort_client show

# A cancel that comes second learns what happened.
permutation begin_rival tick cancel_a commit_rival show
permutation begin_rival tick cancel_a abort_rival show

# An open pass blocks neither enqueue nor another pass.
permutation begin_rival tick enqueue_d enqueue_a second_tick commit_rival enqueue_a show

# An open enqueue does not block a pass.
permutation begin_client enqueue_d tick commit_client tick show

# Rival enqueues take turns.
permutation begin_client enqueue_d retry_d commit_client
permutation begin_client enqueue_d reuse_key commit_client
permutation begin_client enqueue_d twin_d commit_client
permutation begin_client enqueue_d twin_d abort_client
permutation begin_client batch reversed_batch commit_client

# No ticket is left in a dropped queue.
permutation begin_client enqueue_d drop_queue commit_client show
permutation begin_rival drop_queue enqueue_d commit_rival show

# A pass skips a queue that is being dropped.
permutation begin_rival drop_queue named_tick second_tick abort_rival named_tick

# Changes of ladder take turns with each other, and with other changes. Naming the same one stops nobody.
permutation begin_client enqueue_d change_ladder change_ladder_too commit_client show_ladder
permutation begin_client enqueue_d change_ladder alter_timeout commit_client show_ladder
permutation begin_client enqueue_d keep_ladder commit_client
