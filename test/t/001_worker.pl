# start(), stop() and the life of the workers, on a server with no pg_cron.
use strict;
use warnings;

use Matchmake::Test;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_server('worker',
	conf => "max_worker_processes = 8\nrestart_after_crash = on\nmax_prepared_transactions = 1");
my $workers = "FROM pg_stat_activity WHERE backend_type = 'matchmake worker'";
my $pairs = 0;

sub expect_workers
{
	my ($count, $description) = @_;
	wait_until($node, "SELECT count(*) = $count $workers", $description);
}

sub enqueue_pair
{
	my ($queue, $database) = @_;
	$pairs++;
	query($node,
		"SELECT matchmake.enqueue('$queue', ARRAY[p || $pairs]) FROM unnest('{a,b}'::text[]) p",
		$database);
}

sub expect_match
{
	my ($queue, $description, $database) = @_;
	enqueue_pair($queue, $database);
	wait_until($node, "SELECT state = 'matched' FROM matchmake.tickets WHERE players = '{a$pairs}'",
		$description, $database);
}

my $duel = q{'{"teams": 2, "team_size": 1, "policy": "rules"}'};
query($node, "SELECT matchmake.create_queue(q, $duel) FROM unnest('{broken,duel}'::text[]) q");

is(sqlstate_of($node, "SELECT matchmake.start($_)"), '22023', "start($_) is refused")
  for ('0', '65', 'tick_interval => 0', "tick_interval => 'NaN'");
is(sqlstate_of($node, 'SELECT matchmake.start(workers => 20)'),
	'53400', 'more workers than slots is an error');
expect_workers(0, 'and leaves none behind');
query($node, 'BEGIN; SELECT matchmake.start(); SELECT pg_sleep(0.3); ROLLBACK');
expect_workers(0, 'a start that is rolled back leaves no worker');

my (undef, undef, $advice) =
  $node->psql('postgres', 'BEGIN; SELECT matchmake.start(); SELECT pg_sleep(0.3); COMMIT');
like(
	$advice,
	qr/shared_preload_libraries = 'pg_cron'.*cron\.host = .*CREATE EXTENSION pg_cron;/s,
	'start() says how to get pg_cron');
expect_match('duel', 'the worker outwaits the transaction of start(), and matches');

my $pid = query($node, "SELECT pid $workers");
query($node, 'SELECT matchmake.start()');
is(query($node, "SELECT pid $workers"), $pid, 'a second start() changes nothing');

query($node, 'SELECT matchmake.stop(); SELECT matchmake.start();' x 20);
expect_match('duel', 'quick stops and starts leave it running');
query($node, 'SELECT matchmake.start(workers => 3); SELECT matchmake.start()');
is(query($node, 'SELECT matchmake_internal.running_workers()'), 3, 'workers can be added');
query($node, 'SELECT matchmake.start(workers => 1)');
expect_workers(1, 'and taken away');

my $next_xid = 'SELECT pg_snapshot_xmax(pg_current_snapshot())';
my ($before, undef, $after) = split /\n/, query($node, "$next_xid; SELECT pg_sleep(0.5); $next_xid");
is($after, $before, 'an idle worker writes nothing');

query($node, "SELECT pg_cancel_backend(pid) $workers");
expect_match('duel', 'a cancel does not end the worker');
query($node, "SELECT pg_terminate_backend(pid, 10000) $workers");
expect_match('duel', 'a terminated worker comes back');

my $offset = -s $node->logfile;
query($node, "BEGIN; LOCK matchmake_internal.live_ticket; PREPARE TRANSACTION 'ddl'");
$node->wait_for_log(qr/LOG: +matchmake worker gave way/, $offset);
query($node, "COMMIT PREPARED 'ddl'");
expect_match('duel', 'a worker gives way to DDL, and carries on');
unlike(slurp_file($node->logfile, $offset), qr/ERROR/, 'without an error');

enqueue_pair('duel');
$pid = query($node, "SELECT pid $workers");
kill 'KILL', $pid;
wait_until($node, "SELECT pid <> $pid $workers", 'a killed worker comes back');
expect_match('duel', 'and matches');

query($node, 'SELECT matchmake.stop(); SELECT matchmake.stop()');
enqueue_pair('broken');
expect_workers(0, 'stop() ends the worker');
is(query($node, "SELECT count(*) FROM matchmake.tickets WHERE state = 'waiting'"),
	2, 'and no pass follows it');

my $damage = "UPDATE matchmake_internal.queue SET settings = settings %s WHERE name = 'broken'";
query($node, sprintf($damage, q{|| '{"timeout": "never"}'}) . '; SELECT matchmake.start()');
expect_match('duel', 'a queue that fails does not stop another');
like(slurp_file($node->logfile), qr/ERROR: .*timeout.*pass over the queue/s, 'the failure is logged');
wait_until($node, "SELECT detail ~ 'timeout' FROM matchmake.alerts WHERE (queue, kind) = ('broken', 'passes_failing')",
	'and raises an alert');
query($node, sprintf($damage, "- 'timeout'"));
wait_until($node, "SELECT count(*) = 0 FROM matchmake.tickets WHERE state = 'waiting'",
	'once mended, it is served again');

query($node, 'DROP EXTENSION matchmake');
expect_workers(0, 'the worker leaves with the extension');

my $set_up = "BEGIN; CREATE EXTENSION matchmake; SELECT matchmake.create_queue('duel', $duel);"
  . 'SELECT matchmake.start(workers => 2); COMMIT';
for my $drop ('DROP DATABASE game', 'DROP DATABASE game WITH (FORCE)')
{
	query($node, 'CREATE DATABASE game');
	query($node, $set_up, 'game');
	expect_match('duel', 'the extension can be made and started in one transaction', 'game');
	is(sqlstate_of($node, $drop), '00000', "$drop succeeds with workers running");
}

# The server has 8 slots, and its logical replication launcher may have one.
query($node, 'CREATE EXTENSION matchmake; ALTER DATABASE postgres SET client_min_messages = error');
wait_until($node,
	'SELECT matchmake.start(workers => 7) IS NOT NULL',
	'workers of dropped databases give up their slots')
  if $node->wait_for_log(qr/(database \d+ does not exist.*){4}/s);

done_testing();
