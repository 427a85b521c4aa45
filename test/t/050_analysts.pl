# What the analysts' part needs a real server for: a standby, other connections, pg_cron and a dump.
use strict;
use warnings;

use Matchmake::Test;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $cron = has_extension('pg_cron');
my $node = new_server('primary', cron => $cron, init => [ allows_streaming => 1 ],
	conf => "jit = off\nmax_prepared_transactions = 2");

# A player who has been everywhere, and stands where a block of the leaderboard might begin.
query($node, <<'SQL');
SET matchmake.clock = '2030-01-01 12:00Z';
SELECT matchmake.create_consumer('reader');
SELECT matchmake.create_queue('duel', '{"policy": "rules", "no_rematch": 600}');
SELECT matchmake.alter_ladder('duel', '{"tiers": [{"name": "all", "from": -100}]}');
SELECT matchmake.create_queue('pairs', '{"policy": "rules", "team_size": 2, "accept_within": 60}');
SELECT matchmake.set_rating('duel', 'Zelda', 30);
SELECT matchmake.block_player('Zelda', 'ganon'), matchmake.block_player('ganon', 'Zelda');
SELECT matchmake.enqueue('duel', '{Zelda}', key => 'Zelda-1', attributes => '{"leader": "Zelda"}',
                         player_attributes => '{"Zelda": {"mail": "Zelda@example.com"}}');
SELECT matchmake.enqueue('duel', '{link}'), matchmake.tick();
SELECT matchmake.report_result(1, '{1,2}', stats => '{"Zelda": {"kills": 3}}');
SELECT matchmake.division('duel', 'Zelda'), matchmake.start_season('duel'), matchmake.division('duel', 'Zelda');
SELECT matchmake.enqueue('duel', '{Zelda}'), matchmake.enqueue('duel', '{impa}'), matchmake.tick();
SELECT matchmake.connect_match(2, '{"tokens": {"Zelda": 1}}');
SELECT matchmake.record_snapshot(2, 10, '{"Zelda": {"kills": 1}}');
SELECT matchmake.enqueue('pairs', '{Zelda,link}', latency => '{"Zelda": {"eu": 10}, "link": {"eu": 20}}');
SELECT matchmake.enqueue('pairs', '{a,b}'), matchmake.tick();
SELECT matchmake.create_ladder('crowd');
SELECT matchmake.record_result('crowd', ARRAY['crowd' || 1000 + n, 'last'], '{1,2}', '{1,2}')
FROM generate_series(1, 2100) n;
SELECT matchmake_internal.fold_leaderboards();
SET matchmake.clock = '2030-01-01 13:30Z';
SELECT matchmake.tune();
SQL

sub dump_has
{
	my ($name) = @_;
	my $hex = unpack('H*', $name);
	my ($dump) = run_command([ 'pg_dump', '--data-only', '-d', $node->connstr('postgres') ]);
	return scalar($dump =~ /$name|$hex/);
}

ok(dump_has('Zelda'), 'a dump names a player');
query($node, "SELECT matchmake.forget_player('Zelda')");
ok(!dump_has('Zelda') && dump_has('link'), 'but not once they are forgotten, even in hexadecimal');

my $in_summary = q{
	SELECT player FROM matchmake.ratings, matchmake_internal.listing_summary
	WHERE player ~ '^crowd\d{4}' AND position(player::bytea IN blocks) > 0};
my ($boundary) = split /\n/, query($node, $in_summary);
query($node, "SELECT matchmake.forget_player('$boundary')");
ok(!dump_has($boundary), 'nor one at whom a block of the leaderboard began');
is(query($node, "SELECT max(rank) FROM matchmake.leaderboard('crowd', 3, around => 'last')"), 2100, 'whose ranks close up');

# A ticket whose enqueue commits late has a lower id than tickets that could be rolled up before it.
query($node, <<'SQL');
SELECT matchmake.create_queue('late', '{"policy": "rules"}');
SET matchmake.clock = '2030-01-01 14:58:59.999Z';
BEGIN; SELECT matchmake.enqueue('late', '{slow}'); PREPARE TRANSACTION 'slow';
SELECT matchmake.cancel(matchmake.enqueue('late', '{quick}'));
SET matchmake.clock = '2030-01-01 15:01Z';
SELECT matchmake.tune('late');
SQL
is(query($node, "SELECT snapshot_holder, vacuum_held_back FROM matchmake.health WHERE queue = 'late'"),
	'prepared transaction "slow"|f', 'health names the oldest snapshot');
query($node, "COMMIT PREPARED 'slow'");
query($node, "SELECT matchmake.cancel(ticket_id) FROM matchmake.player_status('slow')");
is(query($node, "SELECT tickets FROM matchmake.fairness WHERE queue = 'late'"), 2, 'a late commit is counted');

$node->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($node, 'base', has_streaming => 1);
$standby->start;
for my $source (
	qw(ticket_outcomes fairness fairness_groups tuning_accuracy team_outcomes forecast_quality
	forecast_calibration win_rate_by_gap win_rate_by_skill win_rate_by_party lopsided_matches
	player_history rating_drift rating_convergence overperformers repeat_opponents),
	"compare_periods('duel', '(,)', '(,)')")
{
	my $sql = "SELECT r::text FROM matchmake.$source r ORDER BY 1";
	is(query($standby, $sql), query($node, $sql), "a standby shows the same $source");
}
is(query($standby, 'SELECT count(*), count(workers_running) FROM matchmake.health'), '3|0', 'and health');
like(query($standby, "SELECT matchmake.dashboard('duel', '2030-01-02Z')"), qr/"wait_p90".*<\/html>/s, 'and a dashboard');
$standby->stop;

SKIP:
{
	skip 'needs pg_cron', 3 unless $cron;
	my $health = 'SELECT DISTINCT started, workers_running, jobs_scheduled FROM matchmake.health';
	query($node, 'SELECT matchmake.start()');
	wait_until($node, "SELECT (true, 1, true) = ($health)", 'health sees the worker and the jobs');
	query($node, "UPDATE cron.job SET active = false WHERE jobname LIKE 'matchmake.fit%'");
	is(query($node, $health), 't|1|f', 'and a job that is switched off');
	query($node, "INSERT INTO cron.job_run_details (jobid, runid, status)
	              SELECT jobid, 1e9, 'failed' FROM cron.job WHERE jobname LIKE 'matchmake.fit%'");
	is(query($node, 'SELECT DISTINCT failing_jobs FROM matchmake.health'), '{fit}', 'and one that pg_cron could not run');
}

done_testing();
