# Each long call runs under a time-out that grows until the call finishes. Every attempt that is cut
# short must leave all tables as they were, and one connection makes them all, so that anything
# which it keeps from a failed attempt shows up in the next.
use strict;
use warnings;

use Matchmake::Test;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_server('cancel', conf => "jit = off\nlog_min_messages = warning\nlog_min_error_statement = panic");

query($node, slurp_file('test/lib/novice_history.sql') . <<'SQL');
SELECT matchmake.create_ladder('l', '{"model": "trueskill2", "tiers": [{"name": "all"}]}'), novice_history(48, 1500);
SELECT matchmake.create_queue('q', '{"ladder": "l", "team_size": 2, "claims": true}'), matchmake.create_consumer('c');
CREATE TABLE crowd AS
SELECT jsonb_agg(jsonb_build_object('players', ARRAY['p' || n], 'region', 'r' || n % 4, 'key', 'k' || n)) AS tickets
FROM generate_series(1, 4000) n;

-- Any row that is written, changed or deleted alters this.
CREATE FUNCTION digest() RETURNS text LANGUAGE sql AS $$
    SELECT md5(string_agg(query_to_xml(format('SELECT count(*), sum(xmin::text::bigint) FROM %s', oid::regclass),
                                       false, true, '')::text, '' ORDER BY oid))
    FROM pg_class WHERE relnamespace = 'matchmake_internal'::regnamespace AND relkind = 'r'
$$;
SQL

my $small_model = '{"max_steps": 10, "width": 8, "layers": 1, "candidates": [{}]}';
my @calls = (
	[ "import_history('l', 'matches_48_to_1500')", 1453 ],
	[ "fit_ladder('l')" ],
	[ "compare_models('l')" ],
	[ "rebuild_ladder('l')", 1453 ],
	[ "void_players('l', '{n20}')" ],
	[ "train_novice_model('l', '$small_model')" ],
	[ "evaluate_novice_model('l', 1)" ],
	[ "compare_novice_labels('l', '{5,8}', '$small_model')" ],
	[ "enqueue_many('q', (TABLE crowd)) WHERE ordinal = 4000 AND error IS NULL", qr/^4000\|k4000\|\d+/ ],
	[ "tick('q')", 1000 ],
	[ "read_events('c', 100000) OFFSET 8999", qr/match_ready/ ],
	[ "claim_matches('q', 'server', max => 1000) OFFSET 999" ],
	[   "report_results((SELECT jsonb_agg(jsonb_build_object('match_id', match_id, 'ranks', '{1,2}'::int[]))"
		  . " FROM matchmake.matches WHERE state = 'ready')) OFFSET 3999" ],
	[ "start_season('l')", 2 ],
	[ "raise_uncertainty('l', 1)" ],
	[ "predict_trade_off('q', points => 200)" ],
	[ "simulate('q', duration => 3600, warm_up => 0)" ],
	[ "replay('q', since => now() - interval '10 min', warm_up => 0)" ],
	[ "tune('q')", 1 ],
	[ "dashboard('q')", qr{</html>} ],
	[ "activate_novice_model('l', 1)" ],
	[ "void_match('l', '48')" ],
	[ "forget_player('n30')", qr/^forgotten-/ ],
	[ "alter_ladder('l', '{\"model\": \"elo\"}')" ],
	[ "trim_history()", 4000, "DELETE FROM matchmake_internal.event_batch; SET matchmake.clock = '2099-01-01Z';" ],
	[ "drop_queue('q')" ],
	[ "drop_ladder('l')" ]);

for (@calls)
{
	my ($call, $expected, $set_up) = @$_;
	my ($name) = $call =~ /(\w+)/;
	my $attempts = join '', map { <<"SQL" } map { int(2**$_) } 0 .. 16;
SET LOCAL statement_timeout = $_ \\; SELECT * FROM matchmake.$call;
\\set state :SQLSTATE
SELECT :'state' <> '57014' AS finished \\gset
\\if :finished
    \\echo finished :state
    \\quit
\\endif
SELECT 'cut short, unchanged: ' || (digest() = :'before');
SQL
	my (undef, $output) =
	  $node->psql('postgres', ($set_up // '') . "SELECT digest() AS before \\gset\n$attempts", on_error_stop => 0);
	my ($rows) = $output =~ /\A(?:cut short, unchanged: true\n)+((?!cut short).*)\nfinished 00000\z/s;

	ok(defined $rows && $rows !~ /cut short/, "$name changes nothing until it finishes") or diag substr($output, 0, 600);
	like($rows, ref $expected ? $expected : qr/^$expected$/, 'and then does all of its work') if defined $expected;
}
unlike(slurp_file($node->logfile), qr/WARNING|ERROR:  (?!canceling statement)/, 'nothing else went wrong');

done_testing();
