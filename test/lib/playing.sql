-- Shorthand for the tests that play matches through, under a clock of their own.

CREATE FUNCTION at(seconds float8) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('matchmake.clock', (timestamptz '2030-01-01Z' + seconds * interval '1 s')::text, false);
END
$$;

CREATE FUNCTION seconds(t timestamptz) RETURNS float8
RETURN extract(epoch FROM t - timestamptz '2030-01-01Z');

CREATE FUNCTION new_queue(name text, settings jsonb DEFAULT '{}') RETURNS void
BEGIN ATOMIC SELECT matchmake.create_queue(name, '{"policy": "rules"}' || settings); END;

-- Enqueues parties written as 'a b+c d', and runs a pass. Returns the number of new matches.
CREATE FUNCTION arrive(queue text, parties text) RETURNS integer
BEGIN ATOMIC
    SELECT matchmake.enqueue(queue, string_to_array(party, '+')) FROM string_to_table(parties, ' ') party;
    SELECT matchmake.tick(queue);
END;

CREATE FUNCTION latest_ticket(player text) RETURNS matchmake.tickets
RETURN (SELECT t FROM matchmake.tickets t WHERE player = ANY (players) ORDER BY ticket_id DESC LIMIT 1);

CREATE FUNCTION match_of(player text) RETURNS bigint
RETURN (SELECT max(match_id) FROM matchmake.match_players p WHERE p.player = match_of.player);

CREATE FUNCTION last_match(player text) RETURNS matchmake.matches
RETURN (SELECT m FROM matchmake.matches m WHERE match_id = match_of(player));

-- The states of the latest tickets of players written as 'a b c'.
CREATE FUNCTION states(players text) RETURNS text
RETURN (SELECT string_agg((latest_ticket(player)).state, ' ') FROM string_to_table(players, ' ') player);

SELECT at(0);
