# Clients that play the game of test/lib/load.sql through any fault, and the check afterwards.
#
# Each client is a psql that prints an answer once its transaction has committed. So what the
# clients were told lies in files, beyond the reach of whatever happens to the server.
package Matchmake::Load;

use strict;
use warnings;

use IPC::Run;
use Matchmake::Test;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes 'usleep';

my $READ_FEED = <<'SQL';
SELECT * FROM read_feed() \gset
\if :{?last}
    SELECT :'lines';
    SELECT 'ack', :last, '' FROM matchmake.ack_events('backend', :last), matchmake.trim_events();
\endif
SQL

# What clients earn by racing: already queued, and a match that has moved on.
my @RACES = qw(MM001 55000);

sub new
{
	my ($class, $node) = @_;
	my $self = bless { node => $node, files => PostgreSQL::Test::Utils::tempdir, clients => [] }, $class;

	query($node, slurp_file('test/lib/load.sql'));
	append_to_file($self->file('play.sql'), "SELECT * FROM act();\n" x 100_000);
	append_to_file($self->file('read.sql'), "$READ_FEED\\set slept `sleep 0.02`\n" x 10_000);
	append_to_file($self->file($_), '') for qw(played read errors);
	return $self;
}

sub file { return "$_[0]{files}/$_[1]" }

# Starts a reader of events, and a player for each string of settings, such as "load.ticks=on".
sub start
{
	my ($self, @players) = @_;
	my $psql = sub {
		my ($script, $output, $settings) = @_;
		local $ENV{PGOPTIONS} = join ' ', map { "-c $_" } 'log_min_messages=log', 'load.ticks=off',
		  split /,/, $settings;
		return IPC::Run::start(
			[ qw(psql -XAtq -v VERBOSITY=sqlstate -d), $self->{node}->connstr('postgres'), '-f', $self->file($script) ],
			'>>', $self->file($output), '2>>', $self->file('errors'));
	};

	$self->{clients} = [ $psql->('read.sql', 'read', ''), map { $psql->('play.sql', 'played', $_) } @players ];
}

sub stop
{
	my ($self) = @_;
	$_->signal('TERM') for @{ $self->{clients} };
	$_->finish for splice @{ $self->{clients} };
}

# Waits until the clients have been told of this many more ratings, which takes new matches.
sub play
{
	my ($self, $count) = @_;
	my $offset = -s $self->file('played') || 0;
	my $deadline = time + $PostgreSQL::Test::Utils::timeout_default;

	while ($count > 0)
	{
		die 'the game has stalled: ' . substr(slurp_file($self->file('errors')), -500) if time > $deadline;
		usleep 10_000;

		my $news = slurp_file($self->file('played'), $offset) =~ s/[^\n]*\z//r;
		$offset += length $news;
		$count -= grep { !$self->{rated}{$_}++ } $news =~ /^result\|([^|]+)/mg;
	}
}

# How many errors of this SQLSTATE the clients have met since the last check.
sub errors
{
	my ($self, $sqlstate) = @_;
	return scalar(() = slurp_file($self->file('errors')) =~ /ERROR: +$sqlstate/g);
}

# Stops the clients and the workers, and compares. The clients may have met only the errors named.
sub check
{
	my ($self, $fault, @expected) = @_;
	my $node = $self->{node};
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	$self->stop;
	$node->poll_query_until('postgres',
		"SELECT count(*) = 1 FROM pg_stat_activity WHERE backend_type = 'client backend'")
	  or die 'a client does not leave';
	append_to_file($self->file('read'), query($node, "SELECT FROM matchmake.stop();\n$READ_FEED") . "\n");

	my $told = join '', map { slurp_file($self->file($_)) =~ /^(\w+\|.*\n)/mg } qw(played read);
	is( query(
			$node, "TRUNCATE told; COPY told (call, subject, answer) FROM STDIN (DELIMITER '|');\n$told\\.\n"
			  . 'ANALYZE told; SET jit = off; TABLE fault LIMIT 20'),
		'', "$fault: what clients were told is what is stored");
	is(query($node, <<'SQL') =~ s/^\d+\n?//r, '', "$fault: a replay gives the same ratings") unless $self->{has_late_results};
BEGIN;
CREATE TEMP TABLE live AS SELECT player, mu, sigma, games FROM matchmake.ratings;
SELECT matchmake.rebuild_ladder('ladder');
TABLE live EXCEPT SELECT player, mu, sigma, games FROM matchmake.ratings;
ROLLBACK;
SQL

	is(query($node, 'TABLE damage'), '', "$fault: the tables and their indexes are sound");

	my %errors = map { $_ => 1 } slurp_file($self->file('errors')) =~ /ERROR: +(\w{5})/g;
	delete @errors{ @RACES, @expected };
	is(join(' ', sort keys %errors), '', "$fault: no client met another error");
	truncate $self->file('errors'), 0;
	unlike(slurp_file($node->logfile), qr/\] (ERROR|PANIC):|TRAP|signal (6|11)|starts afresh| leak/,
		"$fault: nor did a worker");
}

1;
