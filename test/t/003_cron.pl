# The jobs under a real pg_cron, in its own database and from another.
use strict;
use warnings;

use Matchmake::Test;
use Test::More;

my $node = new_server('cron', cron => 1);
my $jobs = 'SELECT jobid, jobname, schedule FROM cron.job ORDER BY 1';
my $watchdog = "FROM cron.job WHERE jobname = 'matchmake.watchdog\@postgres'";

my (undef, undef, $warnings) = $node->psql('postgres', 'SELECT matchmake.start()');
is($warnings, '', 'with pg_cron at hand, start() has nothing to say');
my $scheduled = query($node, $jobs);
like($scheduled, qr/matchmake\.watchdog\@postgres\|\* \* \* \* \*/, 'the watchdog is scheduled');
query($node, 'SELECT matchmake.start()');
is(query($node, $jobs), $scheduled, 'once');

is(sqlstate_of($node, "SELECT matchmake.alter_job('dog', NULL)"), '42704', 'an unknown job');
is(sqlstate_of($node, "SELECT matchmake.alter_job('watchdog', '$_')"), '22023', "schedule '$_'")
  for ('often', 'a b c d e');
query($node, "SELECT matchmake.alter_job('watchdog', NULL)");
is(query($node, "SELECT count(*) $watchdog"), 0, 'a job can be turned off');

# pg_cron runs these as it starts, which spares the test a wait for the next minute.
query($node, "SELECT matchmake.alter_job('watchdog', '\@reboot')");
query($node, 'SELECT matchmake.stop()');
is(query($node, $jobs), '', 'stop() removes the jobs');
query($node, 'SELECT matchmake.start()');
is(query($node, "SELECT schedule $watchdog"), '@reboot', 'a schedule outlasts stop()');

my $other = "it's a game";
query($node, qq{CREATE DATABASE "$other"});
(undef, undef, $warnings) = $node->psql($other,
	"CREATE EXTENSION matchmake; SELECT matchmake.alter_job('watchdog', '\@reboot'), matchmake.start()"
);
my ($statements) = $warnings =~ /in database "postgres", as a superuser:\n(.*;)/s;
is(sqlstate_of($node, $statements), '00000', 'from another database, start() gives SQL that runs');

query($node, <<'SQL');
CREATE VIEW duels AS
SELECT m AS match_id, date '2024-01-01' + m AS played_at, m % 7 + 7 * team AS player, team,
       (team + hashint4(m) & 1) AS rank
FROM generate_series(1, 400) m, generate_series(0, 1) team;
SELECT matchmake.create_ladder(fit, jsonb_build_object('scheduled_fit', fit)), matchmake.import_history(fit, 'duels')
FROM unnest('{off,fit,fit_and_rebuild}'::text[]) fit;
SELECT matchmake.alter_job('fit', '@reboot');
SQL

$node->restart;
wait_until(
	$node,
	"SELECT count(DISTINCT datname) = 2 FROM pg_stat_activity WHERE backend_type = 'matchmake worker'",
	'after a restart the watchdog brings back the workers of both databases');
wait_until($node,
	"SELECT last_run_at IS NOT NULL AND last_error IS NULL FROM matchmake.jobs WHERE job = 'watchdog'",
	'and its run is recorded');

wait_until($node, "SELECT last_run_at IS NOT NULL AND last_error IS NULL FROM matchmake.jobs WHERE job = 'fit'",
	'the job "fit" runs');
is( query($node, <<'SQL'), "fit|t|f\nfit_and_rebuild|t|t\noff|f|f", 'and does what each ladder asks');
SELECT r.ladder, (settings -> 'beta')::float8 > 5, r.mu <> before.mu
FROM matchmake.ladders JOIN matchmake.ratings r USING (ladder) JOIN matchmake.ratings before USING (player)
WHERE before.ladder = 'off' AND player = '0' ORDER BY 1
SQL

for my $command (split /\n/, query($node, "SELECT command FROM cron.job WHERE database = 'postgres'"))
{
	is(sqlstate_of($node, $command), '00000', "runs: $command");
}

query($node, <<'SQL');
SET matchmake.clock = '2030-01-01 12:00Z';
SELECT matchmake.create_queue('old', '{}'), matchmake.cancel(matchmake.enqueue('old', '{alice}'));
SQL
is(query($node, <<'SQL'), 'old', 'a job does its work whatever the default isolation level');
SET default_transaction_isolation = serializable;
SET matchmake.clock = '2030-01-01 14:00Z';
CALL matchmake_internal.run_job('roll_up');
SELECT queue FROM matchmake_internal.rolled_hour;
SQL

query($node, <<'SQL');
CREATE TABLE done (n int CHECK (n <> 2));
CREATE OR REPLACE VIEW matchmake_internal.job_kinds (job, schedule, statements) AS VALUES
    ('count', '@daily', $$SELECT format('INSERT INTO public.done VALUES (%s)', generate_series(1, 3))$$);
SQL
my $count = "CALL matchmake_internal.run_job('count')";
is(sqlstate_of($node, $count), 'P0001', 'a job fails if one of its statements does');
is(query($node, 'SELECT array_agg(n) FROM done'), '{1,3}', 'but the others commit');
like(query($node, 'SELECT last_error FROM matchmake.jobs'), qr/VALUES \(2\).*check/, 'and it says which');

query($node, 'DROP EXTENSION matchmake');
wait_until(
	$node,
	"SELECT count(*) = 0 FROM cron.job WHERE jobname LIKE '%\@postgres'",
	'the jobs go with the extension');
is(query($node, "SELECT count(*) FROM cron.job WHERE jobname = 'matchmake.trim_log\@it''s a game'"),
	1, "and another database's stay");

done_testing();
