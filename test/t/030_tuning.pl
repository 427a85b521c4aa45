# Tuning under a real pg_cron, across a crash, and as a standby sees it.
use strict;
use warnings;

use Matchmake::Test;
use PostgreSQL::Test::Cluster;
use Test::More;

my $node = new_server('tuning', cron => 1, init => [ allows_streaming => 1 ]);
my $rules = 'SELECT region, bucket, price FROM matchmake.rules';

# Five minutes of traffic up to now, of which no ticket is left for the worker to pass over.
query($node, <<'SQL');
SELECT matchmake.create_queue('q');
SELECT set_config('matchmake.clock', (now() + (n - 300) * interval '1 s')::text, false),
       matchmake.enqueue('q', ARRAY['p' || n], 'eu', skill => ARRAY[n * 37 % 50]), matchmake.tick()
FROM generate_series(1, 300) n;
SELECT matchmake.cancel(ticket_id) FROM matchmake.tickets WHERE state = 'waiting';
SELECT matchmake.tick();
SQL
my $before = query($node, $rules);
like($before, qr/^eu\|1\|\d/, 'passes have solved prices');

$node->stop('immediate');
$node->start;
query($node, q{SELECT matchmake.alter_queue('q', '{"weights": {"predictability": 20}}')});
is(query($node, $rules), $before, 'the rules survive a crash, and new weights alone change none');

is( query($node, <<'SQL'), '*/15 * * * *', 'start() schedules a round every 15 minutes');
BEGIN;
DO 'BEGIN PERFORM matchmake.start(); END';
SELECT schedule FROM cron.job WHERE jobname LIKE 'matchmake.tune@%';
ROLLBACK;
SQL

# pg_cron runs such a job as it starts, which spares the test a wait for the quarter hour.
query($node, "SELECT matchmake.alter_job('tune', '\@reboot'), matchmake.start()");
$node->restart;
wait_until($node,
	"SELECT last_run_at IS NOT NULL AND last_error IS NULL FROM matchmake.jobs WHERE job = 'tune'",
	'pg_cron runs the job');
isnt(query($node, $rules), $before, 'which changes the rules');
is(query($node, 'SELECT max(tuned_at) = (SELECT max(solved_at) FROM matchmake.rules) FROM matchmake.tuning_log'),
	't', 'and logs them');

query($node, 'SELECT matchmake.start()');
wait_until($node, 'SELECT count(*) = 0 FROM matchmake.alerts', 'with a worker running there is no alert');

$node->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($node, 'base', has_streaming => 1);
$standby->start;
$node->wait_for_catchup($standby);

my $clock = "SET matchmake.clock = '" . query($node, 'SELECT now()') . "';";
for my $question (
	qw(population rules tuning_log tuning_regions alerts),
	"estimate_wait('q', '{p1}', 'eu')", "predict_metrics('q')", "replay('q')", "simulate('q', duration => 600)")
{
	my $sql = "$clock SELECT * FROM matchmake.$question";
	is(query($standby, $sql), query($node, $sql), "a standby answers as the primary does: $question");
}
is(sqlstate_of($standby, 'SELECT matchmake.tune()'), '25006', 'but runs no round');

done_testing();
