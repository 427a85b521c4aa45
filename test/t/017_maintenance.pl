# Under load, the tables are rewritten: by the job that gives space back, by hand, and by pg_repack.
use strict;
use warnings;

use Matchmake::Load;
use Matchmake::Test;
use Test::More;

my $node = new_server('maintenance', conf => "max_prepared_transactions = 1\nautovacuum = off\nautovacuum_naptime = 1s");
my $load = Matchmake::Load->new($node);
my $live = 'matchmake_internal.live_ticket';
my $compact = "CALL matchmake_internal.run_job('compact')";

sub start
{
	query($node, 'SET client_min_messages = error; SELECT matchmake.start(tick_interval => 0.01)');
	$load->start('', '');
	$load->play(20);
}

sub set_naptime
{
	query($node, "ALTER SYSTEM SET autovacuum_naptime = '$_[0]'; SELECT pg_reload_conf()");
	$node->poll_query_until('postgres', 'SHOW autovacuum_naptime', $_[0]) or die 'no reload';
}

sub megabytes { return query($node, "SELECT pg_total_relation_size('$live') >> 20") }
sub file { return query($node, "SELECT pg_relation_filenode('$live')") }

# Tickets of no queue, which end behind an old snapshot.
query($node, <<"SQL");
BEGIN; SELECT pg_current_xact_id(); PREPARE TRANSACTION 'analyst';
INSERT INTO $live (ticket_id, enqueued_at, queue_id, games, players, skill, key)
SELECT -n, now(), -1, 0, '{}', '{}', repeat('k', 1800) FROM generate_series(1, 6000) n;
DELETE FROM $live;
SQL
start();
my $file = file();
query($node, "VACUUM $live; SELECT pg_sleep(0.5); $compact");
is(file(), $file, 'a table is left alone while a snapshot needs its rows');

query($node, "COMMIT PREPARED 'analyst'");
wait_until($node, "\\set QUIET\nVACUUM $live; DO 'BEGIN PERFORM pg_sleep(0.5); END'; SELECT count(*) = 1 FROM matchmake_internal.sparse_table",
	'afterwards it is emptied');
cmp_ok(megabytes(), '>', 8, 'but is as large as it was');

set_naptime('20d');
query($node, $compact);
is(file(), $file, 'it is left alone if it could fill up again before the next vacuum');
set_naptime('1s');

query($node, "BEGIN; SELECT FROM $live; PREPARE TRANSACTION 'reader'; $compact; COMMIT PREPARED 'reader'");
is(file(), $file, 'the job gives way to a reader');
wait_until($node, "\\set QUIET\n$compact; SELECT pg_relation_filenode('$live') <> $file", 'and then rewrites it');
is(megabytes(), 0, 'which gives the space back');
$load->play(20);

for my $command ('VACUUM FULL', 'REINDEX TABLE CONCURRENTLY')
{
	query($node, "$command matchmake_internal.$_") for qw(live_ticket live_match player_ticket rating event_batch);
	$load->play(20);
}
$load->check('rewritten tables');

# It copies a table while clients change it, and learns of their changes by a trigger.
SKIP:
{
	skip 'needs pg_repack', 6 unless has_extension('pg_repack');
	query($node, 'CREATE EXTENSION pg_repack');
	start();
	$node->command_ok(
		[
			qw(pg_repack --no-order --no-analyze --no-kill-backend postgres),
			map { "--table=matchmake_internal.$_" } qw(live_ticket rating)
		],
		'pg_repack');
	$load->play(20);
	$load->check('pg_repack');
}

done_testing();
