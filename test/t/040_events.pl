# The feed never skips: not a writer caught in the act of committing, not a prepared transaction,
# and nothing while many clients write, read and trim at once.
use strict;
use warnings;

use IPC::Run;
use Matchmake::Test;
use Test::More;

# No standby ever answers, so a commit that asks for one stalls after its events are numbered.
my $node = new_server(
	'events',
	init => [ allows_streaming => 1 ],
	conf => "synchronous_standby_names = absent\nsynchronous_commit = local\n"
	  . 'max_prepared_transactions = 1');

sub start_query
{
	my ($sql, $output) = @_;
	return IPC::Run::start([ 'psql', '-XAtq', '-d', $node->connstr('postgres'), '-c', $sql ],
		'>', $output // \my $unused, '2>', \my $errors);
}

sub stall_enqueue
{
	my ($player) = @_;
	my $writer =
	  start_query("SET synchronous_commit = on; SELECT matchmake.enqueue('idle', '{$player}')");
	wait_until($node, "SELECT count(*) = 1 FROM pg_stat_activity WHERE wait_event = 'SyncRep'",
		"$player is committing");
	return $writer;
}

sub release
{
	wait_until($node, "SELECT count(*) = 1 FROM pg_stat_activity WHERE wait_event = 'virtualxid'",
		shift);
	query($node, "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'");
	$_->finish for @_;
}

my $read = "SELECT string_agg(players[1], ' ') FROM matchmake.read_events('c')";

query($node, q{SELECT matchmake.create_queue('idle', '{"teams": 100}')});
my $writer = stall_enqueue('before');
release('create_consumer waits for a writer that saw no consumer',
	$writer, start_query("SELECT matchmake.create_consumer('c')"));

$writer = stall_enqueue('first');
query($node, "SELECT matchmake.enqueue('idle', '{second}')");
release('a reader waits at the gap', $writer, start_query($read, \my $seen));
is($seen, "first second\n", 'and then has both, in order');

query($node, "BEGIN; SELECT matchmake.enqueue('idle', '{prepared}'); PREPARE TRANSACTION 'p'");
query($node, "SELECT matchmake.enqueue('idle', '{last}')");
$node->stop('immediate');
$node->start;
is(query($node, $read), 'first second', 'a prepared transaction keeps its place, even in a crash');
query($node, "COMMIT PREPARED 'p'");
is(query($node, $read), 'first second prepared last', 'until it commits');

query(
	$node, q{
	SELECT matchmake.drop_queue('idle'), matchmake.drop_consumer('c');
	SELECT matchmake.create_queue('q', '{"policy": "rules", "team_size": 2, "accept_within": 0.3,
	                                     "backfill": 60, "claims": true}');
	SELECT matchmake.create_consumer('c' || n) FROM generate_series(0, 7) n;
	CREATE TABLE seen (consumer int, event_id bigint, kind text, ticket_id bigint, UNIQUE (consumer, event_id));
	CREATE FUNCTION drain(consumer int) RETURNS void BEGIN ATOMIC
	    WITH kept AS (INSERT INTO seen SELECT consumer, event_id, kind, ticket_id
	                  FROM matchmake.read_events('c' || consumer, 100000) RETURNING event_id)
	    SELECT matchmake.ack_events('c' || consumer, max(event_id)) FROM kept HAVING count(*) > 0;
	END;

	-- One call, as befits what the player seemed to be doing a moment ago.
	CREATE FUNCTION act(player text, dice int) RETURNS void LANGUAGE plpgsql AS $$
	DECLARE
	    s record;
	BEGIN
	    SELECT * INTO s FROM matchmake.player_status(player);
	    PERFORM CASE
	        WHEN s.state IS NULL OR dice < 10 THEN matchmake.enqueue('q', ARRAY[player])::text
	        WHEN dice < 13 THEN matchmake.cancel(s.ticket_id)
	        WHEN s.state = 'waiting' THEN matchmake.tick('q')::text
	        WHEN s.state = 'proposed' THEN matchmake.respond(s.match_id, player, dice > 15)
	        WHEN dice < 40 THEN matchmake.leave_match(s.match_id, player)::text
	        WHEN dice < 60 THEN matchmake.abort_match(s.match_id)::text
	        WHEN dice < 80 THEN (SELECT count(*) FROM matchmake.claim_matches('q', player))::text
	        ELSE (SELECT count(*) FROM matchmake.report_result(s.match_id, '{1,2}'))::text END;
	EXCEPTION WHEN SQLSTATE 'MM001' OR object_not_in_prerequisite_state THEN
	END $$});

$node->pgbench(
	'--no-vacuum --client=8 --transactions=1500',
	0, [qr{processed: 12000/12000}], [qr{^$}],
	'clients race without a deadlock or any other error',
	{
		'act@40' => "\\set player random(1, 24)\n\\set dice random(1, 100)\nSELECT act(:player::text, :dice)",
		'read@6' => 'SELECT drain(:client_id)',
		'trim@1' => 'SELECT matchmake.trim_events()'
	});
query($node, 'SELECT drain(n) FROM generate_series(0, 7) n');

is( query(
		$node, q{
	SELECT count(*), count(DISTINCT events)
	FROM (SELECT array_agg(event_id ORDER BY event_id) AS events FROM seen GROUP BY consumer) c}),
	'8|1', 'every consumer saw the same events');
is( query(
		$node, q{
	SELECT count(*) FROM matchmake.tickets t
	LEFT JOIN (SELECT DISTINCT ON (ticket_id) * FROM seen ORDER BY ticket_id, event_id DESC) e USING (ticket_id)
	WHERE t.queue = 'q' AND e.kind IS DISTINCT FROM t.state}),
	0, "each ticket's last event is its state");
is( query(
		$node, q{
	SELECT count(*) - count(DISTINCT players) FROM matchmake.tickets WHERE ended_at IS NULL}),
	0, 'no player has two live tickets');
is( query(
		$node, q{
	SELECT count(DISTINCT kind) FROM seen WHERE kind IN ('match_backfilled', 'match_aborted', 'match_finished')}),
	3, 'the clients went through the whole life of a match');

done_testing();
