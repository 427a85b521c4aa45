# Under load the primary dies, and its synchronous standby takes over.
use strict;
use warnings;

use Matchmake::Load;
use Matchmake::Test;
use PostgreSQL::Test::Cluster;
use Test::More;

my $primary = new_server('primary', init => [ allows_streaming => 1 ], conf => 'shared_preload_libraries = matchmake');
my $load = Matchmake::Load->new($primary);

query($primary, 'SELECT matchmake.start(tick_interval => 0.01)');
$primary->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;
query($primary, "ALTER SYSTEM SET synchronous_standby_names = '*'; SELECT pg_reload_conf()");
wait_until($primary, "SELECT sync_state = 'sync' FROM pg_stat_replication", 'the standby is synchronous');

$load->start('', '', '');
$load->play(200);
is(sqlstate_of($standby, "TABLE matchmake.tickets; TABLE seat; SELECT matchmake.leaderboard('ladder')"),
	'00000', 'an analyst reads on the standby meanwhile');

# The standby goes first, so that the primary dies with commits that never got there.
$standby->promote;
wait_until($primary, "SELECT count(*) > 0 FROM pg_stat_activity WHERE wait_event = 'SyncRep'",
	'commits on the old primary wait in vain');
$primary->stop('immediate');
$load->stop;

# Nobody calls start() or tick().
$load->{node} = $standby;
$load->start('', '', '');
$load->play(200);
$load->check('failover');

done_testing();
