# Preloading brings the workers back at once, with no pg_cron: after a restart and a promotion.
use strict;
use warnings;

use Matchmake::Test;
use PostgreSQL::Test::Cluster;
use Test::More;

my $primary = new_server(
	'primary',
	init => [ allows_streaming => 1 ],
	conf => 'shared_preload_libraries = matchmake');
my $running = "SELECT string_agg(datname, ',') FROM pg_stat_activity "
  . "WHERE backend_type LIKE 'matchmake %'";

query($primary, 'CREATE DATABASE game; CREATE DATABASE unrelated');
query($primary, <<'SQL', 'game');
CREATE EXTENSION matchmake;
SELECT matchmake.create_queue('duel', '{"teams": 2, "team_size": 1}');
SELECT matchmake.enqueue('duel', '{alice}');
SELECT matchmake.start(workers => 2);
SQL

$primary->stop('immediate');
$primary->start;
wait_until($primary, "SELECT ($running) = 'game,game'", 'only the started database resumes');

$primary->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;
is(query($standby, $running), '', 'a standby runs no worker');
is(sqlstate_of($standby, 'SELECT matchmake.start()', 'game'), '25006', 'and refuses to start one');

$primary->stop;
$standby->promote;
query($standby, "SELECT matchmake.enqueue('duel', '{bob}')", 'game');
wait_until(
	$standby,
	"SELECT count(*) = 2 FROM matchmake.tickets WHERE state = 'matched'",
	'after promotion the old ticket meets a new one', 'game');

done_testing();
