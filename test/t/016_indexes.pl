# The store writes indexes itself, often a page at a time. They must come out sound, here and on a
# standby, and so must any that an administrator adds.
use strict;
use warnings;

use Matchmake::Test;
use PostgreSQL::Test::Cluster;
use Test::More;

plan skip_all => 'needs amcheck' unless has_extension('amcheck') && has_extension('pg_walinspect');

my $primary = new_server(
	'primary',
	init => [ allows_streaming => 1 ],
	conf => "wal_keep_size = 1GB\nshared_buffers = 32MB");
query($primary, <<'SQL');
CREATE EXTENSION amcheck;
CREATE EXTENSION pg_walinspect;
CREATE SEQUENCE player;
SELECT matchmake.create_queue('q' || n, '{"team_size": 2, "policy": "rules", "skill_gap": 0.5}')
FROM generate_series(1, 2) n;
CREATE INDEX descending ON matchmake_internal.ended_ticket (ticket_id DESC);
CREATE INDEX repeating ON matchmake_internal.ended_ticket (queue_id, ended_at);
CREATE INDEX with_nulls ON matchmake_internal.ended_ticket (match_id, ticket_id);
CREATE INDEX covering ON matchmake_internal.ended_ticket (ticket_id) INCLUDE (cost);
CREATE INDEX unmatched ON matchmake_internal.ended_ticket (ticket_id) WHERE match_id IS NULL;
CREATE INDEX matched ON matchmake_internal.ended_ticket (ticket_id) WHERE state = 'matched';
CREATE INDEX computed ON matchmake_internal.ended_ticket ((players[1]));
CREATE INDEX inverted ON matchmake_internal.ended_ticket USING gin (players);
SQL
$primary->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;
my $began = query($primary, 'SELECT pg_current_wal_lsn()');

# Left-over tickets end between others, and rollbacks and aborts leave dead duplicates of keys.
$primary->pgbench(
	'--no-vacuum --client=3 --transactions=25 --random-seed=1', 0, [qr{processed: 75/75}], [qr{^pgbench: setting random seed to 1\n$}],
	'batches from three clients',
	{
		batches => <<'SQL' });
\set queue random(1, 2)
\set size random(1, 700)
\set chance random(1, 6)
SELECT count(*) FROM matchmake.enqueue_many('q' || :queue, (
    SELECT jsonb_agg(jsonb_build_object('players', ARRAY[nextval('player')::text], 'skill', ARRAY[random() * 50]))
    FROM generate_series(1, :size)));
\if :chance = 1
    BEGIN;
    SELECT matchmake.tick();
    ROLLBACK;
\elif :chance = 2
    SELECT matchmake.cancel(min(ticket_id)) FROM matchmake.tickets WHERE state = 'waiting' HAVING count(*) > 0;
    VACUUM matchmake_internal.live_ticket, matchmake_internal.ended_ticket;
\elif :chance = 3 and :client_id = 0
    SELECT matchmake.abort_match(match_id) FROM matchmake.matches WHERE state = 'ready' ORDER BY match_id DESC LIMIT 40;
\endif
SELECT matchmake.tick();
SQL

# An import's keys are text, and come in runs between those that are there. Live results have none.
query($primary, <<'SQL');
CREATE VIEW history AS
SELECT m AS match_id, date '2030-01-01' + m / 100 AS played_at, repeat('p', 1 + m % 250) || team AS player,
       team, team AS rank
FROM generate_series(1, 12000) m, generate_series(1, 2) team;
SELECT matchmake.import_history('q1', 'history');
SELECT count(*) FROM matchmake.report_results((
    SELECT jsonb_agg(jsonb_build_object('match_id', match_id, 'ranks', '[1, 2]'::jsonb))
    FROM (SELECT match_id FROM matchmake.matches WHERE state = 'ready' LIMIT 500) ready));
SQL

cmp_ok(
	query($primary, "SELECT count(*) FROM pg_get_wal_records_info('$began', pg_current_wal_flush_lsn())
	                 WHERE resource_manager = 'Generic'"),
	'>', 100, 'many leaves were filled at once');

my $btrees = <<'SQL';
FROM pg_class WHERE relnamespace = 'matchmake_internal'::regnamespace
                AND relam = (SELECT oid FROM pg_am WHERE amname = 'btree')
SQL
is(sqlstate_of($primary, "SELECT bt_index_parent_check(oid, heapallindexed => true, rootdescend => true) $btrees"),
	'00000', 'every btree is sound, and holds every row');
$primary->wait_for_catchup($standby);
is(sqlstate_of($standby, "SELECT bt_index_check(oid, heapallindexed => true) $btrees"), '00000', 'on the standby too');

is( query($primary, <<'SQL'), 't|t|t', 'partial and inverted indexes find their rows, and no others');
SET enable_seqscan = off;
SELECT (SELECT count(*) FROM matchmake_internal.ended_ticket WHERE match_id IS NULL) = count(*) - count(match_id),
       (SELECT count(*) FROM matchmake_internal.ended_ticket WHERE state = 'matched') = count(match_id),
       (SELECT count(*) FROM matchmake_internal.ended_ticket
        WHERE players && ARRAY(SELECT generate_series(1, 300)::text)) = count(*) FILTER (WHERE players[1]::int <= 300)
FROM matchmake_internal.ended_ticket
SQL

# A key that is taken in the middle of a run.
is( sqlstate_of($primary, <<'SQL'), '23505', 'a duplicate is still refused');
SELECT matchmake.create_queue('duel', '{"policy": "rules"}');
SELECT count(matchmake.enqueue('duel', ARRAY[nextval('player')::text])) FROM generate_series(1, 200);
INSERT INTO matchmake_internal.ended_ticket
SELECT *, 'expired', now(), 0 FROM matchmake_internal.live_ticket ORDER BY ticket_id DESC OFFSET 100 LIMIT 1;
SELECT matchmake.tick('duel');
SQL

done_testing();
