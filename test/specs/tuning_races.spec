# A round, a pass and clients that meet. None waits for another, and no ticket goes uncounted.

setup
{
    DROP EXTENSION matchmake;
    CREATE EXTENSION matchmake;
    SELECT matchmake.create_queue('q');
}

teardown
{
    DROP EXTENSION matchmake;
    CREATE EXTENSION matchmake;
}

session client
step begin_client { BEGIN; }
step enqueue_late { SELECT matchmake.enqueue('q', ARRAY['late'], 'far'); }
step cancel_near { SELECT matchmake.cancel(1); }
step tune_client { SELECT matchmake.tune('q'); }
step tick_client { SELECT matchmake.tick('q'); }
step commit_client { COMMIT; }
step abort_client { ROLLBACK; }
step regions_client { SELECT DISTINCT region FROM matchmake.population ORDER BY 1; }

session rival
step enqueue { SELECT matchmake.enqueue('q', ARRAY['a'], 'near'); }
step enqueue_more { SELECT matchmake.enqueue('q', ARRAY['b'], 'near'); }
step tick { SELECT matchmake.tick(); }
step tune { SELECT matchmake.tune(); }
step regions { SELECT DISTINCT region FROM matchmake.population ORDER BY 1; }
step log { SELECT entry, tickets FROM matchmake.tuning_log ORDER BY 1; }

# A ticket that commits after a later one was seen.
permutation begin_client enqueue_late enqueue tick regions commit_client tick regions

# A round in an open transaction holds up no pass, and a second round is skipped.
permutation enqueue tick begin_client tune_client enqueue_more tick tune commit_client log

# A round does not wait for a pass.
permutation enqueue begin_client tick_client tune commit_client log

# A cancel that commits after a pass and a round is still counted.
permutation enqueue begin_client cancel_near tune tick commit_client tick tune log regions

# What a pass that rolled back had learned is forgotten by its own backend too.
permutation enqueue tick begin_client enqueue_late tick_client abort_client enqueue_more tick regions_client
