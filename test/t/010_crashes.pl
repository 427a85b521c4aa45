# Under load, workers are killed in mid-pass and the server is shut down without warning.
use strict;
use warnings;

use Matchmake::Load;
use Matchmake::Test;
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

# A check that cannot fail is none.
for my $damage (
	[ 'DELETE FROM matchmake_internal.ended_ticket', 'an acknowledged ticket is lost' ],
	[ 'DELETE FROM matchmake_internal.result', 'an acknowledged result is lost' ],
	[ 'UPDATE matchmake_internal.rating SET games = games + 1', 'a result is not counted once' ],
	[ "DELETE FROM told WHERE answer LIKE 'matched %'", 'the events of a ticket' ],
	[ "INSERT INTO told SELECT call, subject::bigint + 200, answer FROM told WHERE answer LIKE 'match_finished %'",
		'the events of a match' ])
{
	like(query($node, "BEGIN; SET jit = off; $damage->[0]; SELECT DISTINCT fault FROM fault; ROLLBACK"),
		qr/$damage->[1]/, "the check notices if $damage->[1]...");
}

done_testing();
