# Under load, workers are killed in mid-pass and the server is shut down without warning.
use strict;
use warnings;

use Matchmake::Load;
use Matchmake::Test;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_server('crashes', conf => "shared_preload_libraries = matchmake\nrestart_after_crash = on");
my $load = Matchmake::Load->new($node);
my $start = 'SELECT matchmake.start(workers => 2, tick_interval => 0.01)';

# An index holds a worker just when it has taken the tickets and is writing their match.
query($node, <<'SQL');
CREATE SEQUENCE public.trap MINVALUE 0;
CREATE FUNCTION hold_worker(id bigint) RETURNS bigint IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('application_name') = 'matchmake' AND nextval('public.trap') = 0 THEN
        PERFORM pg_sleep(600);
    END IF;
    RETURN id;
END $$;
SELECT nextval('trap');
CREATE INDEX held ON matchmake_internal.live_match (hold_worker(match_id));
SQL
query($node, $start);

my $held = "FROM pg_stat_activity WHERE backend_type = 'matchmake worker' AND wait_event = 'PgSleep'";
for my $signal (qw(TERM KILL TERM KILL))
{
	$load->start('', '', '');
	$load->play(10);
	query($node, "SELECT setval('trap', 0, false)");
	wait_until($node, "SELECT count(*) = 1 $held", "a worker is in mid-pass, and gets SIG$signal");

	my $offset = -s $node->logfile;
	my $pid = query($node, "SELECT nextval('trap') FROM generate_series(1, 40); CHECKPOINT; SELECT pid $held") =~ s/.*\n//sr;
	kill $signal, $pid;
	$node->wait_for_log(qr/ready to accept connections/, $offset) if $signal eq 'KILL';
	$load->play(10) if $signal eq 'TERM';
	$load->stop;
}
$load->check('killed workers');

query($node, "DROP INDEX matchmake_internal.held; $start");
for my $round (1 .. 50)
{
	$load->start('', 'load.ticks=on');
	$load->play(1 + $round % 8);
	$node->stop('immediate');
	$load->stop;
	$node->start;
}
$load->start('');
$load->play(10);
$load->check('50 immediate shutdowns');

# A check that cannot fail is none, so each of the checker's faults is brought about in turn.
my $tell = 'INSERT INTO told SELECT';
my %damage = (
	'an acknowledged ticket is lost' => 'DELETE FROM ended_ticket',
	'a key has two tickets, or a ticket two rows' => "UPDATE ended_ticket SET key = 'same'",
	'a player has two live tickets' => 'INSERT INTO live_ticket (ticket_id, enqueued_at, queue_id, games, players, skill) '
	  . "SELECT -n, now(), min(queue_id), 0, '{p}', '{1}' FROM queue, generate_series(1, 2) n GROUP BY n",
	'a ticket ends before it begins' => "UPDATE ended_ticket SET ended_at = '2001-01-01'",
	'a ticket and its match disagree' => 'UPDATE ended_ticket SET match_id = match_id + 1',
	'a match lacks a player' => 'UPDATE ended_match SET players[1] = players[2]',
	'an acknowledged ending is lost' => "$tell 'abort', match_id, 'true' FROM result",
	'a match was aborted or claimed twice' => "$tell 'claim', 1, generate_series(1, 2)",
	'an acknowledged result is lost or changed' => 'DELETE FROM result',
	'a result is not counted once' => 'UPDATE rating SET games = games + 1',
	'the leaderboard and the ratings disagree' => 'DELETE FROM rating',
	'an event id has two meanings' => "$tell call, subject, 'other 0 0' FROM told WHERE call = 'event'",
	'an acknowledged event came again' => "$tell call, subject, answer FROM told WHERE call = 'event'",
	'the events of a ticket are not its life' => "DELETE FROM told WHERE answer LIKE 'matched %'",
	'the events of a match are not its life' =>
	  "$tell call, subject::bigint + 200, answer FROM told WHERE answer LIKE 'match_finished %'");

is_deeply([ sort keys %damage ], [ sort(slurp_file('test/lib/load.sql') =~ /^SELECT '([a-z ,]+)', /mg) ], 'all of them');
for my $fault (sort keys %damage)
{
	is(query($node, <<"SQL"), 't', "the check notices if $fault");
BEGIN;
SET LOCAL search_path = public, matchmake_internal;
SET LOCAL jit = off;
$damage{$fault};
SELECT EXISTS (SELECT FROM fault WHERE fault = '$fault');
ROLLBACK;
SQL
}

done_testing();
