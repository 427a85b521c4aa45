-- What scripts/fuzz has found.
BEGIN;
SELECT no_plan();

-- A tuner's row whose stamp is right, and whose bytes are not. The stamp is a hash of the bytes with
-- their length word, which hashvarlenaextended gives if it is handed that word too.
CREATE FUNCTION hash(bytea, bigint) RETURNS bigint AS 'hashvarlenaextended' LANGUAGE internal;

-- Integers of four bytes, in the order of a little-endian machine.
CREATE FUNCTION words(VARIADIC numbers bigint[]) RETURNS bytea LANGUAGE sql RETURN (
    SELECT string_agg(set_byte('\x00', 0, (number >> 8 * byte & 255)::int), '' ORDER BY place, byte)
    FROM unnest(numbers) WITH ORDINALITY n (number, place), generate_series(0, 3) byte);

SET LOCAL matchmake.clock = '2030-01-01Z';
SET LOCAL client_min_messages = error;
\o /dev/null
SELECT matchmake.create_queue('q');
SELECT matchmake.enqueue('q', '{a}', 'eu'), matchmake.enqueue('q', '{b}', 'eu'), matchmake.tick();
\o
CREATE TABLE sound AS SELECT change FROM matchmake_internal.tuner_state;

CREATE FUNCTION is_trusted(bytes bytea) RETURNS boolean LANGUAGE sql AS $$
    UPDATE matchmake_internal.tuner_state SET change = bytes, stamp = hash(words(4 * (length(bytes) + 4)) || bytes, 0) | 1;
    SELECT EXISTS (SELECT FROM matchmake.population);
$$;

SELECT ok(NOT is_trusted(words(1, 2, 0, 0, 1000000000, 7, 7)), 'a run that is longer than its row');
SELECT ok(NOT is_trusted(words(1, 2, 0, 4000000000, 1, 7, 7)), 'a run beyond the image');
SELECT ok(NOT is_trusted(words(1, 2, 0, 0)), 'half of the head of a run');
SELECT ok(NOT is_trusted(words(1, 4000000000, 0)), 'an image of 32 GB');
SELECT ok(NOT is_trusted(overlay(change PLACING words(100000, 3) FROM position(words(1, 3) IN change))),
          'more regions than names') FROM sound;
SELECT ok(is_trusted(change), 'the same way, a sound row is taken') FROM sound;

SELECT finish();
ROLLBACK;
