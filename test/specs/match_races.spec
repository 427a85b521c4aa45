# Calls on one match that meet each other, a pass, or an enqueue. No pass and no claim ever waits.

setup
{
    DROP EXTENSION matchmake;
    CREATE EXTENSION matchmake;
    SELECT matchmake.create_queue('q', jsonb_build_object(
        'policy', 'rules', 'accept_within', 3600, 'claims', true, 'backfill', 3600));
    SELECT matchmake.enqueue('q', ARRAY[player]) FROM unnest(ARRAY['a', 'b']) player;
}

teardown
{
    DROP EXTENSION matchmake;
    CREATE EXTENSION matchmake;
}

session one
step begin1 { BEGIN; }
step accept_a { SELECT matchmake.respond(1, 'a', true); }
step cancel_a { SELECT matchmake.cancel(1); }
step claim1 { SELECT match_id FROM matchmake.claim_matches('q', 'one'); }
step abort { SELECT matchmake.abort_match(1); }
step leave_b { SELECT matchmake.leave_match(1, 'b'); }
step commit1 { COMMIT; }

session two
step begin2 { BEGIN; }
step accept_b { SELECT matchmake.respond(1, 'b', true); }
step decline_b { SELECT matchmake.respond(1, 'b', false); }
step claim2 { SELECT match_id FROM matchmake.claim_matches('q', 'two'); }
step enqueue_a { SELECT matchmake.enqueue('q', ARRAY['a']); }
step report { SELECT count(*) FROM matchmake.report_result(1, ARRAY[1, 2]); }
step drop_queue { SELECT matchmake.drop_queue('q'); }
step commit2 { COMMIT; }

session matcher
step begin3 { BEGIN; }
step tick { SELECT matchmake.tick(); }
step tick_late { BEGIN; SET LOCAL matchmake.clock = '2999-01-01'; SELECT matchmake.tick(); COMMIT; }
step commit3 { COMMIT; }
step ready { SELECT matchmake.tick(), matchmake.respond(1, 'a', true), matchmake.respond(1, 'b', true); }
step open_place { SELECT matchmake.leave_match(1, 'a'), matchmake.enqueue('q', ARRAY['c']); }
step show
{
    SELECT players, t.state, m.state AS match FROM matchmake.tickets t
    LEFT JOIN matchmake.matches m USING (match_id) ORDER BY ticket_id;
}

# The last two answers cross.
permutation tick begin1 accept_a accept_b commit1 show
permutation tick begin1 accept_a decline_b commit1 show

# A cancel crosses the last answer, a decline, or the pass that proposes its ticket.
permutation tick accept_a begin2 accept_b cancel_a commit2 show
permutation tick accept_a begin1 cancel_a accept_b commit1 show
permutation tick begin2 decline_b cancel_a commit2 show
permutation begin3 tick cancel_a commit3 show

# A pass leaves an overdue match to whoever holds it.
permutation tick begin1 accept_a tick_late commit1 show tick_late show

# One server gets the match.
permutation ready begin1 claim1 claim2 commit1 claim2

# A player is put back or queues again, never both.
permutation ready begin1 abort enqueue_a commit1 show
permutation ready begin2 enqueue_a abort commit2 show

# A match is aborted or finished, never both.
permutation ready begin1 abort report commit1
permutation ready begin2 report abort commit2

# No ticket is put back in a dropped queue.
permutation ready begin1 abort drop_queue commit1 show
permutation ready begin2 drop_queue abort commit2 show

# A backfill does not apply to a roster that is changing, and a leaver sees one that did apply.
permutation ready open_place begin1 leave_b tick commit1 show
permutation ready open_place begin3 tick leave_b commit3 show
