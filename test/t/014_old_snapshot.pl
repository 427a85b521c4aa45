# Behind an old snapshot the rows of ended tickets pile up, and each backend learns to skip them.
# No waiting ticket may be lost from sight for that.
use strict;
use warnings;

use Matchmake::Test;
use Test::More;

my $node = new_server('snapshot', conf => "max_prepared_transactions = 2\nautovacuum = off");

# dblink gives one script several sessions, whose calls follow each other within a millisecond.
my $connect = join '', map { "SELECT FROM dblink_connect('$_', \$\$" . $node->connstr('postgres') . "\$\$);\n" } qw(a b);

query($node, <<'SQL');
CREATE EXTENSION dblink;
SELECT matchmake.create_queue('q', '{"policy": "rules", "timeout": 1e6}');
CREATE FUNCTION at(session text, minute int, calls text) RETURNS text LANGUAGE sql RETURN (
    SELECT answer FROM dblink(session, format('SET matchmake.clock = %L; SET search_path = matchmake; %s',
                                              pg_postmaster_start_time() + (minute - 30) * interval '1 min', calls)) t (answer text));
SQL
query($node, "BEGIN; SELECT pg_current_xact_id(); PREPARE TRANSACTION 'analyst'");
query($node, $connect . <<'SQL');
SELECT at('a', 0, $$SELECT enqueue('q', '{early1}'); SELECT enqueue('q', '{early2}'); SELECT tick()$$);
SELECT at('a', 1, $$SELECT count(*) FROM enqueue_many('q', (SELECT jsonb_agg(jsonb_build_object('players', ARRAY[n::text]))
                                                           FROM generate_series(1, 40000) n)); SELECT tick()$$);
SQL

# New sessions, each of which has walked over the pile at minute 10.
sub after_a_walk
{
	return query($node, $connect . "SELECT FROM at('a', 10, 'SELECT tick(''q'')') a, at('b', 10, 'SELECT tick(''q'')') b;\n" . shift);
}

is(after_a_walk(<<'SQL'), "true\n1", 'a ticket that comes back is in the very next pass of another backend');
SELECT at('b', 10, $$SELECT abort_match(1)::text$$) UNION ALL SELECT at('a', 10, 'SELECT tick()');
SQL

is(after_a_walk(<<'SQL'), "true\n0\n1", 'and in that of a backend which did not get the news');
SELECT at('b', 10, $$SELECT abort_match(2, except_players => ARRAY(SELECT min(player) FROM match_players WHERE match_id = 2))::text$$)
UNION ALL SELECT at('b', 10, 'SELECT tick()')
UNION ALL SELECT at('a', 10, $$SELECT enqueue('q', '{new}'); SELECT tick()$$);
SQL

is(after_a_walk(<<'SQL'), "0\n1", 'so is one that was enqueued after the clock stepped back');
SELECT at('b', 5, $$SELECT enqueue('q', '{c}'); SELECT enqueue('q', '{d}'); SELECT 0$$) UNION ALL SELECT at('a', 5, $$SELECT tick('q')$$);
SQL

is(after_a_walk(<<'SQL'), "1\n1", 'and one whose match was rolled back');
SELECT FROM at('a', 10, $$SELECT enqueue('q', '{e}'); SELECT enqueue('q', '{f}')$$);
SELECT at('a', 20, 'COMMIT; BEGIN; SELECT tick()') UNION ALL
SELECT at('a', 20, 'SELECT tick(); SELECT tick(); ROLLBACK; SET search_path = matchmake; SELECT tick()');
SQL

query($node, 'SELECT matchmake.start(tick_interval => 0.01)');
query($node, "BEGIN; SET LOCAL matchmake.clock = '" . query($node, "SELECT now() - interval '1 h'") . "';"
	  . "SELECT matchmake.enqueue('q', '{late}'); PREPARE TRANSACTION 'late'");
query($node, "SELECT matchmake.enqueue('q', ARRAY[p]) FROM unnest('{g,h,i}'::text[]) p");
wait_until($node, "SELECT count(*) = 1 FROM matchmake.tickets WHERE state = 'waiting'", 'a worker walks over the pile');
query($node, "COMMIT PREPARED 'late'");
wait_until($node, "SELECT state = 'matched' FROM matchmake.tickets WHERE players = '{late}'",
	'and still finds a ticket that commits an hour late');

done_testing();
