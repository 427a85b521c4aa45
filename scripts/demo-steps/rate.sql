-- Rates the table "history".
SELECT matchmake.create_ladder('ranked') AS created \gset
SELECT matchmake.import_history('ranked', 'history') AS imported \gset
\echo Rated :imported matches. The best players, by mu - 3 sigma:
\echo
SELECT rank, player, round(rating::numeric, 1) AS rating, games
FROM matchmake.leaderboard('ranked', top => 10);
