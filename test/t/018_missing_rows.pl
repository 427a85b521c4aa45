# No foreign key keeps an administrator, or a partial restore, from taking rows that others refer to.
# Calls may then fail, but none may crash or hang.
use strict;
use warnings;

use Matchmake::Test;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_server('missing', conf => "jit = off\nrestart_after_crash = on\nlog_min_messages = log\nstatement_timeout = 1min");
query($node, slurp_file('test/fixture/fill.sql'));

# Each of these, for every row that it lists, meets the damage first.
my $calls = query($node, <<'SQL');
SET search_path = matchmake;
SELECT format('SAVEPOINT s; SELECT * FROM %s; ROLLBACK TO s;', call) FROM (
    SELECT format(f, min(ticket_id)) FROM tickets, unnest(ARRAY['cancel(%s)', 'explain_ticket(%s)']) f GROUP BY f, queue, state
    UNION ALL
    SELECT format(f, match_id, player)
    FROM (SELECT DISTINCT ON (queue, state) match_id, player FROM matches JOIN match_players USING (match_id)
          WHERE queue IS NOT NULL ORDER BY queue, state, match_id) m,
         unnest(ARRAY['respond(%s, %L, true)', 'respond(%s, %L, false)', 'abort_match(%s)', 'leave_match(%s, %L)',
                      'backfill_match(%s)', 'connect_match(%s, ''{}'')', 'report_result(%s, ''{1,2}'')', 'void_match(%s)',
                      'correct_result(%s, ''{1,1}'')', 'record_snapshot(%s, 1, ''{}'')', 'forget_player(%2$L)']) f
    UNION ALL
    SELECT format(f, queue) FROM queues,
         unnest(ARRAY['drop_queue(%L)', 'alter_queue(%L, ''{"ladder": "glicko2"}'')', 'restore_rules(%L, 1)',
                      'set_config(''matchmake.clock'', ''2030-02-01Z'', true), tick(%L)']) f
    UNION ALL
    SELECT format(f, ladder) FROM unnest('{trueskill,novices}'::text[]) ladder,
         unnest(ARRAY['void_players(%L, ''{p1,n149}'')', 'start_season(%L)', 'leaderboard(%L, around => ''p2'')']) f
) c (call)
SQL
my $carry_on = slurp_file('test/fixture/carry_on.sql');

for my $table (split /\n/, query($node, "SELECT tablename FROM pg_tables WHERE schemaname = 'matchmake_internal' ORDER BY 1"))
{
	my (undef, $output, $errors) = $node->psql('postgres', <<"SQL", on_error_stop => 0);
BEGIN;
DELETE FROM matchmake_internal.$table;
SET LOCAL search_path = matchmake, public;
SET LOCAL matchmake.clock = '2030-01-01 12:02:30Z';
$calls
\\set ON_ERROR_ROLLBACK on
$carry_on
SELECT 'alive';
ROLLBACK;
SQL
	next if ok($output =~ /alive\z/ && $errors !~ /statement timeout/, "without the rows of $table");
	diag((slurp_file($node->logfile) =~ /Failed process was running: (.*)/g)[-1]);
	$node->poll_query_until('postgres', 'SELECT true');
}

done_testing();
