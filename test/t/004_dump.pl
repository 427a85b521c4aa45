# A database that uses every feature goes through pg_dump and pg_upgrade, and carries on identically.
# Under "scripts/test --postgres", the old server is of version 15.
use strict;
use warnings;

use Matchmake::Test;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my %fixture = map { $_ => slurp_file("test/fixture/$_.sql") } qw(fill carry_on queries);
my $privileges = <<'SQL';
SELECT oid::regprocedure::text FROM pg_proc
WHERE pronamespace = 'matchmake'::regnamespace AND has_function_privilege('game', oid, 'EXECUTE')
ORDER BY 1
SQL
my $directory = PostgreSQL::Test::Utils::tempdir;

sub contents
{
	my ($node, $database, @schemas) = @_;
	my $queries = join "\n", map { "\\set schema $_\n$fixture{queries}" } @schemas;
	return query($node, query($node, $queries, $database), $database);
}

# What a database allows and holds, what it answers next, and what it shows then.
sub story
{
	my ($node, $database) = @_;
	return [
		map { split /\n/ } query($node, $privileges, $database),
		contents($node, $database, 'matchmake', 'matchmake_internal'),
		query($node, $fixture{carry_on}, $database),
		contents($node, $database, 'matchmake')
	];
}

my @checksums = (extra => ['--data-checksums']);
my $old = new_server('old', from => $ENV{MATCHMAKE_OLD_POSTGRES}, init => \@checksums);
my $new = PostgreSQL::Test::Cluster->new('new');
$new->init(@checksums);
$new->append_conf('postgresql.conf', 'shared_preload_libraries = matchmake');
my $other = new_server('other');
query($_, 'CREATE ROLE game') for $old, $other;

query($old, $fixture{fill});
query($old, "SELECT matchmake.grant_access('game', 'backend')");
is( query($old, <<'SQL'), '', 'test/fixture/fill.sql puts rows in every table');
SELECT relname FROM pg_class
WHERE relnamespace = 'matchmake_internal'::regnamespace AND relkind = 'r'
  AND relname NOT IN ('runtime', 'job_runs', 'failing_pass')
  AND query_to_xml('SELECT 1 AS n FROM ' || oid::regclass, false, true, '')::text = ''
SQL

query($old, 'CREATE DATABASE original TEMPLATE postgres');
my $expected = story($old, 'original');

my %ways = (
	plain => [ ['-Fp'], [ 'psql', '-Xq', '-v', 'ON_ERROR_STOP=1', '-f' ] ],
	custom => [ ['-Fc'], [ 'pg_restore', '--single-transaction' ] ],
	parallel => [ [ '-Fd', '-j2' ], [ 'pg_restore', '--exit-on-error', '-j2' ] ],);
for my $way (sort keys %ways)
{
	my ($dump, $restore) = @{ $ways{$way} };
	query($other, "CREATE DATABASE $way");
	command_ok([ 'pg_dump', @$dump, '-f', "$directory/$way", $old->connstr('postgres') ], "$way dump");
	$other->command_ok([ @$restore, "$directory/$way", '-d', $way ], "$way restore");
	is_deeply(story($other, $way), $expected, "a $way dump carries on identically");
}

query($old, 'CREATE DATABASE live');
query($other, 'CREATE DATABASE copy');
query($old, 'CREATE EXTENSION matchmake; SELECT matchmake.start()', 'live');
command_ok([ 'pg_dump', '-f', "$directory/live", $old->connstr('live') ], 'a dump while the worker runs');
query($other, slurp_file("$directory/live"), 'copy');
is(query($other, 'SELECT count(*) FROM matchmake_internal.runtime', 'copy'), 0, 'is restored stopped');

query($old, 'DROP DATABASE original');
$_->stop for $old, $other;
my ($old_programs, $new_programs) = map { $_->config_data('--bindir') } $old, $new;
chdir $directory;
command_ok(
	[
		'pg_upgrade', '--no-sync', '-b', $old_programs, '-B', $new_programs,
		'-d', $old->data_dir, '-D', $new->data_dir, '-s', $new->host
	],
	'pg_upgrade from ' . $old->pg_version . ' to ' . $new->pg_version);
chdir '/';
$new->start;
is_deeply(story($new, 'postgres'), $expected, 'an upgraded cluster carries on identically');
wait_until($new, 'SELECT matchmake_internal.running_workers() = 1', 'and what was started resumes', 'live');

done_testing();
