# On a database that uses every feature, an analyst does all that they may, and writes nothing.
use strict;
use warnings;

use Matchmake::Test;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_server('analyst', conf => "jit = off\nautovacuum = off");
query($node, slurp_file('test/fixture/fill.sql') . <<'SQL');
SELECT matchmake.train_novice_model('novices', '{"max_steps": 1, "width": 8, "candidates": [{"architecture": "mmr_net"}]}');
CREATE ROLE analyst;
SELECT matchmake.grant_access('analyst', 'analyst');
SQL

my %arguments = (
	compare_periods => "'duel', '(,)', '(,)'",
	dashboard => "'price'",
	derive_weights => "'duel', '{\"skill_gap\": 5}'",
	division => "'trueskill', 'p1'",
	estimate_wait => "'price', '{p1}', region => 'r1'",
	evaluate_novice_model => "'novices'",
	explain_ticket => "(SELECT min(ticket_id) FROM matchmake.tickets WHERE state = 'waiting')",
	leaderboard => "'trueskill'",
	mode_rating => "'trueskill2', 'p1', 'ranked'",
	novice_attention => "'novices', 'n149', 3",
	novice_predictions => "'novices'",
	now => '',
	player_status => "'s8'",
	predict_metrics => "'price'",
	predict_trade_off => "'price', points => 2",
	replay => "'price', warm_up => 0",
	simulate => "'price', duration => 60, warm_up => 0");

my @granted = split /\n/, query($node, <<'SQL');
SELECT proname FROM pg_proc
WHERE pronamespace = 'matchmake'::regnamespace AND provolatile <> 'i' AND has_function_privilege('analyst', oid, 'EXECUTE')
ORDER BY 1
SQL
is_deeply([ sort keys %arguments ], \@granted, 'these are all of the functions');

my @views = split /\n/, query($node, "SELECT viewname FROM pg_views WHERE schemaname = 'matchmake' ORDER BY 1");

# Any write, and any lock on a row, gives a transaction an id.
sub writes
{
	my ($role, @sources) = @_;
	return query(
		$node,
		"SET matchmake.clock = '2030-01-01 13:10Z'; SET client_min_messages = error; SET ROLE $role;\n" . join '',
		map { <<"SQL" } @sources);
BEGIN;
SELECT count(s::text) FROM matchmake.$_ s \\g /dev/null
SELECT \$\$$_\$\$ WHERE pg_current_xact_id_if_assigned() IS NOT NULL;
ROLLBACK;
SQL
}

is(writes('analyst', map { "$_($arguments{$_})" } @granted), '', 'no function writes');
is(writes('analyst', @views), '', 'nor does any view');
is(writes('NONE', 'tick()'), 'tick()', 'a write would be noticed');

done_testing();
