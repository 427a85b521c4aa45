# What the TAP tests share, on top of PostgreSQL::Test::Cluster.
package Matchmake::Test;

use strict;
use warnings;

use Exporter 'import';
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT = qw(new_server has_extension query wait_until sqlstate_of);

sub has_extension
{
	my ($name) = @_;
	my ($share) = run_command([ 'pg_config', '--sharedir' ]);
	return -f "$share/extension/$name.control";
}

# A running server with matchmake in the database "postgres". Options:
#   conf => TEXT   more lines for postgresql.conf
#   cron => 1      pg_cron too; the whole file is skipped where there is none
#   init => [...]  arguments for init(), such as allows_streaming => 1
#   from => DIR    the PostgreSQL in DIR/bin, instead of the one on the PATH
sub new_server
{
	my ($name, %options) = @_;
	plan skip_all => 'needs pg_cron' if $options{cron} && !has_extension('pg_cron');

	my $node = PostgreSQL::Test::Cluster->new($name, install_path => $options{from});
	$node->init(@{ $options{init} // [] });
	$node->append_conf('postgresql.conf', "log_statement = none\nmax_connections = 40");
	$node->append_conf('postgresql.conf',
		"shared_preload_libraries = pg_cron\ncron.host = '" . $node->host . "'")
	  if $options{cron};
	$node->append_conf('postgresql.conf', $options{conf} // '');
	$node->start;
	query($node, 'CREATE EXTENSION pg_cron') if $options{cron};
	query($node, 'CREATE EXTENSION matchmake');
	return $node;
}

# The output of some SQL; dies on an error.
sub query
{
	my ($node, $sql, $database) = @_;
	return $node->safe_psql($database // 'postgres', $sql);
}

# A test that passes once the query gives true.
sub wait_until
{
	my ($node, $sql, $description, $database) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return ok($node->poll_query_until($database // 'postgres', $sql), $description);
}

# The SQLSTATE of the first error in some SQL, or 00000.
sub sqlstate_of
{
	my ($node, $sql, $database) = @_;
	my (undef, undef, $errors) =
	  $node->psql($database // 'postgres', "\\set VERBOSITY sqlstate\n$sql");
	return $errors =~ /(?:ERROR|FATAL): +(\w{5})/ ? $1 : '00000';
}

1;
