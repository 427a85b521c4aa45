# Results from many clients at once, amid rebuilds, folds and readers. The leaderboard is exact at
# every moment, and in the end the ratings are those of a replay.
use strict;
use warnings;

use Matchmake::Test;
use PostgreSQL::Test::Cluster;
use Test::More;

my $primary = new_server('primary', init => [ allows_streaming => 1 ]);

query($primary, <<'SQL');
SELECT matchmake.create_ladder('l', '{"model": "trueskill2", "tiers": [{"name": "all"}]}');
CREATE TABLE told (match_id bigint);

CREATE FUNCTION play(pool integer) RETURNS void LANGUAGE sql AS $$
    INSERT INTO told
    SELECT DISTINCT match_id FROM matchmake.record_result('l',
        ARRAY(SELECT 'p' || p FROM generate_series(1, pool) p ORDER BY random() LIMIT 4),
        '{1,1,2,2}', ARRAY[1, floor(random() * 3)::int])
$$;

-- Every match seats four, so a leaderboard of one moment counts a multiple of four games.
CREATE FUNCTION check_leaderboard() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    ASSERT (SELECT coalesce(sum(games) % 4 = 0 AND bool_and(rank = expected)
                            AND count(*) = count(DISTINCT player), true)
            FROM (SELECT *, rank() OVER (ORDER BY rating DESC) AS expected
                  FROM matchmake.leaderboard('l', 10000)) l);
END $$;
SQL

$primary->pgbench(
	'--no-vacuum --client=8 --transactions=400',
	0,
	[qr/processed: 3200\/3200/],
	[qr/^$/],
	'no client deadlocks or sees a torn leaderboard',
	{
		'020_few@40' => 'SELECT play(6)',
		'020_many@40' => 'SELECT play(900)',
		'020_read@6' => 'SELECT check_leaderboard()',
		'020_fold@10' => 'SELECT matchmake_internal.fold_leaderboards()',
		'020_adjust@2' => "SELECT matchmake.set_rating('l', 'p3', 20 + random())",
		'020_void@3' =>
		  'DELETE FROM told WHERE match_id = (SELECT max(match_id) - 3 FROM told) RETURNING matchmake.void_match(match_id)',
		'020_rebuild@1' => "SELECT matchmake.rebuild_ladder('l')",
	});

is( query(
		$primary,
		'SELECT (SELECT sum(games) FROM matchmake.ratings) = 4 * count(*) FROM told'),
	't',
	'every result was rated once');

my $ratings = 'SELECT player, rating, games, mu, sigma FROM matchmake.ratings WHERE games > 0 '
  . 'ORDER BY rating DESC, player';
my $leaderboard = "SELECT player, rating, games, mu, sigma FROM matchmake.leaderboard('l', 10000)";
my $live = query($primary, $ratings);

is(query($primary, $leaderboard), $live, 'the leaderboard missed no change');
query($primary, "SELECT matchmake.rebuild_ladder('l')");
is(query($primary, $ratings), $live, 'a replay gives the same ratings');

is( sqlstate_of($primary, <<'SQL'), '57014', 'an import can be cancelled');
CREATE VIEW history AS
SELECT m AS match_id, now() AS played_at, 'p' || team AS player, team, team AS rank
FROM generate_series(1, 5000) m, generate_series(1, 2) team
WHERE CASE WHEN m = 4000 THEN pg_cancel_backend(pg_backend_pid()) ELSE true END;
SELECT matchmake.import_history('l', 'history');
SQL
is(query($primary, $ratings), $live, 'with nothing changed');

$primary->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;
is(query($standby, $leaderboard), $live, 'a standby serves the leaderboard');

done_testing();
