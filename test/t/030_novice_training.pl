# Training a novice model beside live play: progress, cancelling, other connections, and pg_cron.
use strict;
use warnings;

use Matchmake::Test;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_server('main', cron => 1);
query($node, slurp_file('test/lib/novice_history.sql') . <<'SQL');
SELECT matchmake.create_ladder('ranked');
SELECT matchmake.import_history('ranked', novice_history(1, 2000));
SQL

my $endless = '{"width": 256, "layers": 8, "feed_forward": 1024, "candidates": [{}]}';
my ($output, $messages) = ('', '');
my $timer = IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default);
my $training = IPC::Run::start(
	[
		'psql', '-X', '-d', $node->connstr('postgres'),
		'-c', "SELECT matchmake.train_novice_model('ranked', '$endless')"
	],
	'>', \$output, '2>', \$messages, $timer);
ok(pump_until($training, $timer, \$messages, qr/training the pooled mmr_net model: \d+ steps/),
	'training reports its progress');
is( query(
		$node, "SET lock_timeout = '5s';
		        SELECT count(*) FROM matchmake.record_result('ranked', '{a,b}', '{1,2}', '{1,2}')"),
	2,
	'results are taken meanwhile');
query($node,
	"SELECT pg_cancel_backend(pid) FROM pg_stat_activity
	 WHERE query LIKE 'SELECT matchmake.train%' AND pid <> pg_backend_pid()");
$training->finish;
like($messages, qr/canceling statement due to user request/, 'it can be cancelled');
is(query($node, 'SELECT count(*) FROM matchmake.novice_models'), 0, 'and then leaves nothing');

# pg_cron runs this as it starts, which spares the test a wait.
query($node, <<'SQL');
SELECT matchmake.alter_ladder('ranked', '{"scheduled_novice_training": {"candidates": [{"architecture": "linear"}]}}');
SELECT matchmake.create_ladder('unscheduled');
SELECT matchmake.alter_job('train_novices', '@reboot'), matchmake.start();
SQL
$node->restart;
wait_until(
	$node,
	"SELECT last_run_at IS NOT NULL AND last_error IS NULL FROM matchmake.jobs WHERE job = 'train_novices'",
	'pg_cron runs the job');
is(query($node, 'SELECT ladder, architecture, active FROM matchmake.novice_models'),
	'ranked|linear|t', 'with the settings of the ladder');

query($node, "UPDATE matchmake_internal.novice_model SET bytes = substr(bytes, 1, 100)");
my $play = "SELECT count(*) FROM matchmake.record_result('ranked', '{a,b}', '{1,2}', '{1,2}');";
(undef, $output, $messages) = $node->psql('postgres', $play x 2);
is($output, "2\n2", 'a damaged model loses no result');
is(scalar(() = $messages =~ /WARNING: +novice model 1 of ladder "ranked" is damaged/g),
	1, 'and each connection is warned once');

done_testing();
