# The feed among open transactions. test/t/040_events.pl catches one in the act of committing.

setup
{
    DROP EXTENSION matchmake;
    CREATE EXTENSION matchmake;
    SELECT matchmake.create_queue('q', jsonb_build_object('policy', 'rules'));
}

teardown
{
    DROP EXTENSION matchmake;
    CREATE EXTENSION matchmake;
}

session slow
step begin_slow { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step enqueue_a { SELECT FROM matchmake.enqueue('q', ARRAY['a']); }
step enqueue_c { SELECT FROM matchmake.enqueue('q', ARRAY['c']); }
step read_slow { SELECT kind, players FROM matchmake.read_events('c'); }
step go_read_only { SET TRANSACTION READ ONLY; }
step reinstall { DROP EXTENSION matchmake; }
step commit_slow { COMMIT; CREATE EXTENSION IF NOT EXISTS matchmake; }
step commit { COMMIT; }
step rollback { ROLLBACK; }

session quick
step enqueue_b { SELECT FROM matchmake.enqueue('q', ARRAY['b']); }
step tick { SELECT matchmake.tick(); }
step trim { SELECT matchmake.trim_events(); }

session reader
step begin_reader { BEGIN; }
step create { SELECT FROM matchmake.create_consumer('c'); }
step read { SELECT kind, players FROM matchmake.read_events('c'); }
step ack { SELECT FROM matchmake.read_events('c'), matchmake.ack_events('c', event_id); }
step commit_reader { COMMIT; }
step listen { LISTEN matchmake; }
step unlisten { UNLISTEN matchmake; }

# An event that commits late is neither skipped nor waited for.
permutation create begin_slow enqueue_a enqueue_b read ack commit read
permutation create begin_slow enqueue_a enqueue_b rollback read

# An old snapshot holds nothing up, not even for its owner.
permutation create begin_slow read_slow enqueue_b read read_slow commit

# A consumer gets what commits after it is created, whichever of the two is still open.
permutation begin_slow enqueue_a create commit read
permutation begin_reader create enqueue_b trim commit_reader read
permutation enqueue_a create enqueue_b read
permutation enqueue_a create enqueue_c read

# A transaction that has read its own events has taken their places in the feed.
permutation create begin_slow enqueue_a read_slow enqueue_b read commit read
permutation create begin_slow enqueue_a read_slow enqueue_b read rollback read

# Whatever a transaction goes on to do, it can commit.
permutation create begin_slow enqueue_a go_read_only commit read
permutation create begin_slow enqueue_a reinstall commit_slow

# Only a pass notifies.
permutation create listen enqueue_a enqueue_b ack tick ack tick ack unlisten
