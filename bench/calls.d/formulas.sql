-- The pure functions and aggregates, each over a table. The floor is a built-in function or aggregate
-- that takes and returns as much.

CREATE TABLE games AS
SELECT 1000 + 1000 * random() AS rating, 1000 + 1000 * random() AS opponent, (n % 2)::float8 AS score,
       random() AS probability, random() < 0.5 AS won
FROM generate_series(1, sized(20000)) n;

SELECT add_case('elo_expected, 20,000 rows',
    'PERFORM matchmake.elo_expected(rating, opponent) FROM games',
    'PERFORM 1 / (1 + 10 ^ ((opponent - rating) / 400)) FROM games');
SELECT add_case('elo_update, 20,000 rows',
    'PERFORM matchmake.elo_update(rating, opponent, score) FROM games',
    'PERFORM (rating + 32 * (score - 1 / (1 + 10 ^ ((opponent - rating) / 400))), opponent) FROM games');
SELECT add_case('wilson_interval, 20,000 rows',
    'PERFORM matchmake.wilson_interval(rating, rating + opponent) FROM games',
    'PERFORM (rating / opponent, sqrt(rating), sqrt(opponent)) FROM games');

SELECT add_case(aggregate || ', 20,000 rows', format('PERFORM matchmake.%s(%s) FROM games', aggregate, arguments),
                format('PERFORM %s FROM games', floor))
FROM (VALUES ('skill_histogram', 'rating', 'avg(rating)'),
             ('predictability', 'probability', 'avg(abs(probability - 0.5))'),
             ('log_loss', 'probability, won', 'avg(-ln(CASE WHEN won THEN probability ELSE 1 - probability END))'),
             ('calibration', 'probability, won', 'avg(probability), count(*) FILTER (WHERE won)')
) a (aggregate, arguments, floor);

-- The histogram is read from a table, and the floor looks up a bucket among as many bounds.
CREATE TABLE summary AS
SELECT matchmake.skill_histogram(rating) AS histogram,
       ARRAY(SELECT generate_series(1000, 2000)::float8) AS bounds
FROM games;

SELECT add_case(split_part(call, '(', 1) || ', 20,000 rows', format('PERFORM matchmake.%s FROM summary, games', call),
                'PERFORM width_bucket(rating, (SELECT bounds || 2001::float8 FROM summary)) FROM summary, games')
FROM unnest(ARRAY['percentile(histogram, rating)', 'quantile(histogram, probability)',
                  'scaled_skill(histogram, rating, 20)']) call;

CREATE TABLE shapes (shape, teams, seats) AS
VALUES ('1v1', 2, 2), ('5v5', 2, 10), ('8-player free-for-all', 8, 8), ('100-player free-for-all', 100, 100);

CREATE TABLE lineups AS
SELECT shape, teams, array_agg(15 + 20 * random()) AS mu, array_agg(1 + 7 * random()) AS sigma,
       array_agg(1 + seat % teams) AS team, ARRAY(SELECT generate_series(1, teams)) AS ranks,
       array_agg((seat % 2)::float8) AS scores
FROM shapes, generate_series(1, sized(10000, 400) / seats) m, generate_series(1, seats) seat
GROUP BY shape, teams, m;
CREATE INDEX ON lineups (shape);

SELECT add_case(format('%s, 10,000 seats of %s', split_part(call, '(', 1), shape),
                format('PERFORM matchmake.%s FROM lineups WHERE shape = %L', call, shape),
                format('PERFORM (mu || sigma, team || ranks) FROM lineups WHERE shape = %L', shape),
                reason => CASE WHEN teams > 2 THEN reason END)
FROM (VALUES
    ('trueskill_update(mu, sigma, team, ranks)',
     'With over two teams, TrueSkill iterates to convergence. bench/ratings has it beside its peer.'),
    ('trueskill_quality(mu, sigma, team)', NULL),
    ('win_probability(mu, sigma, team)', 'With over two teams, the chance to come first is a numerical integral.'),
    ('weng_lin_update(mu, sigma, team, ranks)', NULL)
) f (call, reason), shapes
ORDER BY call, seats;

SELECT add_case('glicko2_update, 1,000 periods of 10 games',
    $$PERFORM matchmake.glicko2_update(25, 200, 0.06, mu, sigma, scores) FROM lineups WHERE shape = '5v5'$$,
    $$PERFORM (mu || sigma, scores || scores) FROM lineups WHERE shape = '5v5'$$);

SELECT add_case(format('balance_teams, 10 matches of %s', label),
                format('PERFORM matchmake.balance_teams(mu, %s) FROM lineups WHERE shape = %L LIMIT sized(10)', teams, shape),
                format('PERFORM ARRAY(SELECT unnest(mu) ORDER BY 1) FROM lineups WHERE shape = %L LIMIT sized(10)', shape),
                reason => 'Past 16 parties no split is exact, so it searches for a better one for about 2 ms.')
FROM (VALUES ('5v5', '5v5', 2), ('50v50', '100-player free-for-all', 2),
             ('25 teams of 4', '100-player free-for-all', 25)) b (label, shape, teams);

CREATE TABLE history AS
SELECT m AS match_id, player_id(floor(random() * sized(250))::integer * 8 + seat) AS player, seat % 2 AS team,
       (seat + (hashint4(m) & 1)) % 2 AS rank
FROM generate_series(1, sized(2500)) m, generate_series(0, 7) seat;

SELECT add_case(format('rate_matches, 20,000 rows of 4v4 under %s', model),
    format($$PERFORM matchmake.rate_matches(match_id, player, team, rank, '{"model": "%s"}' ORDER BY match_id)
             FROM history$$, model),
    'PERFORM array_agg((match_id, player, team, rank) ORDER BY match_id) FROM history')
FROM unnest('{trueskill,trueskill2,elo,glicko2,weng_lin}'::text[]) model;
