# Under load: racing workers, each isolation level, time-outs, a system clock that steps, and drops.
use strict;
use warnings;

use Cwd 'abs_path';
use Matchmake::Load;
use Matchmake::Test;
use PostgreSQL::Test::Utils;
use Test::More;

my $offset_link = PostgreSQL::Test::Utils::tempdir . '/offset';

sub step_clock
{
	symlink $_[0], "$offset_link.new" and rename "$offset_link.new", $offset_link or die $!;
}

my $node = do {
	local @ENV{qw(LD_PRELOAD CLOCK_OFFSET)} = (abs_path('stepped_clock.so'), $offset_link);
	new_server('races');
};
my $load = Matchmake::Load->new($node);

sub start
{
	query($node, 'SET client_min_messages = error; SELECT matchmake.start(workers => 3, tick_interval => 0.01)');
	$load->start(@_);
}

start(('load.ticks=on') x 4);
$load->play(400);
$load->check('three workers and four clients that tick');

for my $level ('repeatable\ read', 'serializable')
{
	start('', ("default_transaction_isolation=$level,load.ticks=on") x 4);
	$load->play(200);
	$load->play(20) until $load->errors('40001');
	$load->check($level =~ s/\\//r, '40001');
}

start('', map { "statement_timeout=$_,load.ticks=on" } 1, 1, 2);
$load->play(20) until $load->errors('57014') >= 100;
$load->check('time-outs', '57014');

# A replay goes by the time of each result, and so in another order.
$load->{has_late_results} = 1;
start('', '', '');
for my $offset (qw(-5 -3600 +86400 +0))
{
	$load->play(60);
	step_clock($offset);
	my ($before, $shown, $after) = (time, query($node, 'SELECT extract(epoch FROM now())') - $offset, time);
	ok($before <= $shown && $shown < $after + 1, "the clock is at $offset s");
}
$load->play(60);
$load->check('a clock that steps');

# The clients' locks may make the drop a deadlock's victim, as with any DDL.
start('', '');
$load->play(20);
my $dropped;
do { $dropped = sqlstate_of($node, 'SET log_min_messages = log; DROP EXTENSION matchmake CASCADE') } while $dropped eq '40P01';
is($dropped, '00000', 'the extension can be dropped under load');
wait_until($node, "SELECT count(*) = 0 FROM pg_stat_activity WHERE backend_type = 'matchmake worker'",
	'and its workers leave');
$load->stop;

query($node, 'DROP SCHEMA public CASCADE; CREATE SCHEMA public; CREATE EXTENSION matchmake');
$load = Matchmake::Load->new($node);
start('', '');
$load->play(20);
is(sqlstate_of($node, 'DROP DATABASE postgres WITH (FORCE)', 'template1'), '00000', 'so can its database');
$load->stop;
unlike(slurp_file($node->logfile), qr/PANIC|TRAP|terminated by signal/, 'and nothing crashes');

done_testing();
