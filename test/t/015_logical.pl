# Logical replication sees all that is written past the executor, and the manual's copy of the history works.
use strict;
use warnings;

use Matchmake::Load;
use Matchmake::Test;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_server('logical', init => [ allows_streaming => 'logical' ]);
my ($publication) = slurp_file('docs/scaling.md') =~ /(CREATE PUBLICATION .*?;)/s;

query($node, "$publication CREATE PUBLICATION everything FOR ALL TABLES; CREATE DATABASE copy");
query($node, "SELECT FROM pg_create_logical_replication_slot('history', 'pgoutput')");
query($node, 'CREATE EXTENSION matchmake; CREATE SUBSCRIPTION history CONNECTION $$' . $node->connstr('postgres')
	  . '$$ PUBLICATION history WITH (create_slot = false)', 'copy');
wait_until($node, "SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel", 'the copy is subscribed', 'copy');

my $load = Matchmake::Load->new($node);
query($node, 'ALTER TABLE told REPLICA IDENTITY FULL; SELECT matchmake.start(tick_interval => 0.01)');
$load->start('', '');
$load->play(200);
$load->check('under a publication of all tables');

query($node, <<'SQL');
SELECT matchmake.void_match(min(match_id)) FROM matchmake.matches WHERE state = 'finished';
SELECT matchmake.abort_match(match_id) FROM matchmake.matches WHERE state IN ('proposed', 'ready');
SELECT matchmake.cancel(ticket_id) FROM matchmake.tickets WHERE ended_at IS NULL;
SQL
$node->wait_for_catchup('history');

for my $view (qw(tickets matches match_teams match_players ratings))
{
	my $rows = "SELECT v::text FROM matchmake.$view v ORDER BY 1";
	is(query($node, $rows, 'copy'), query($node, $rows), "the copy has the same $view");
}

done_testing();
