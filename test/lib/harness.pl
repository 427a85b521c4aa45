# Usage: harness.pl JOBS SUITE:FILE...
#
# Runs each file through run-file, and counts. A file that crashes, exits with an error or breaks
# its plan is a failure even if every assertion that it reached passed.
use strict;
use warnings;

use File::Basename qw(dirname);
use TAP::Harness;

my ($jobs, @files) = @ARGV;

# pg_regress's files share a database and an output directory, so they make one job.
my @installcheck = grep { /^(regress|isolation):/ } @files;
my @tests = map { [ $_, s/^\w+://r ] } grep { !/^(regress|isolation):/ } @files;
push @tests, [ "installcheck:@installcheck", 'make installcheck' ] if @installcheck;

my $results = TAP::Harness->new(
	{
		jobs => $jobs,
		timer => 1,
		merge => 1,
		failures => 1,
		comments => 1,
		verbosity => $ENV{HARNESS_VERBOSE} // 0,
		exec => sub { [ dirname($0) . '/run-file', split /:/, $_[1], 2 ] },
	})->runtests(@tests);

my ($passed, $failed, $skipped) = (0, 0, 0);
for my $file ($results->parsers)
{
	$passed += $file->passed - $file->skipped;
	$failed += $file->failed || ($file->has_problems ? 1 : 0);
	$skipped += $file->skipped + ($file->skip_all ? 1 : 0);
}
print "$passed passed, $failed failed", $skipped ? ", $skipped skipped" : '', "\n";
exit($failed || !$passed ? 1 : 0);
