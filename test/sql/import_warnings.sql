-- What an import says of values that are legal, but more likely a slip in the file.
BEGIN;
SELECT matchmake.create_ladder('duel');
CREATE TABLE games (match_id text, played_at text, player text, team text, rank text);

-- A clean history gets no warning, even with a match in 1970 and teams that have names.
INSERT INTO games VALUES
    ('1', '1970-06-21', 'ann lee', 'red', '1'), ('1', '1970-06-21', 'bob', 'blue', '2'),
    ('2', '1974-07-07', 'ann lee', '1', '1'), ('2', '1974-07-07', 'bob', '2', '2');
SELECT matchmake.import_history('duel', 'games');

-- A spreadsheet's day numbers, a broken cell, and a space after a comma.
TRUNCATE games;
INSERT INTO games VALUES
    ('3', '45352.75', 'cy', '1', '1'), ('3', '45352.75', 'di', '#REF!', '1'),
    ('3', '45352.75', ' eve', '2', '2'), ('3', '45352.75', 'fay', '2', '2');
SELECT matchmake.import_history('duel', 'games');

-- Where the player is the team, some names may be numbers.
TRUNCATE games;
INSERT INTO games VALUES
    ('4', '2024-03-01', '007', NULL, '1'), ('4', '2024-03-01', '47', NULL, '2'),
    ('4', '2024-03-01', 'gus', NULL, '3');
SELECT matchmake.import_history('duel', 'games', columns => '{"team": "player"}');
ROLLBACK;
