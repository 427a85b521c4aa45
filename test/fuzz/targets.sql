-- The targets of scripts/fuzz, each a function in the schema "target" with rows in "seed". A target
-- goes on to use what was accepted, since a value that should have been refused does its harm later.

CREATE FUNCTION fuzz(target regproc, options text[]) RETURNS int AS 'matchmake', 'matchmake_fuzz' LANGUAGE c;
CREATE FUNCTION crc32c(bytea) RETURNS bytea AS 'matchmake', 'matchmake_fuzz_crc32c' LANGUAGE c STRICT;
CREATE FUNCTION stamp(bytea) RETURNS bigint AS 'matchmake', 'matchmake_fuzz_stamp' LANGUAGE c STRICT;
CREATE FUNCTION receive(bytea, regtype) RETURNS text AS 'matchmake', 'matchmake_fuzz_receive' LANGUAGE c STRICT;
CREATE FUNCTION tuner_part(text, int) RETURNS bytea AS 'matchmake', 'matchmake_fuzz_tuner_part' LANGUAGE c STRICT;
CREATE FUNCTION put_tuner_part(text, bytea) RETURNS boolean AS 'matchmake', 'matchmake_fuzz_put_tuner_part' LANGUAGE c STRICT;

CREATE SCHEMA target;
CREATE TABLE seed (target text, input bytea);
CREATE PROCEDURE sow(target text, VARIADIC inputs text[]) LANGUAGE sql AS
    $$ INSERT INTO seed SELECT target, convert_to(input, 'UTF8') FROM unnest(inputs) input $$;

CREATE FUNCTION save(input bytea, directory text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    object oid := lo_from_bytea(0, input);
BEGIN
    PERFORM lo_export(object, directory || '/' || md5(input));
END $$;

-- libFuzzer's dictionary.
CREATE VIEW word AS
SELECT DISTINCT format('"\"%s\": %s,"', regexp_replace(name, '.*\.', ''),
                       CASE type WHEN 'boolean' THEN 'true' WHEN 'number or points' THEN '[[0, 1], [9, 2]]' ELSE '1' END)
FROM matchmake.settings
UNION
SELECT format('"\"%s\""', choice) FROM matchmake.settings, string_to_table(allowed, ', ') choice WHERE type = 'choice';

-- Both stored formats begin with a version word and a checksum of the rest.
CREATE FUNCTION sealed(bytes bytea) RETURNS bytea LANGUAGE sql
RETURN overlay(bytes PLACING crc32c(substr(bytes, 9)) FROM 5);

CREATE PROCEDURE pass(queue text, seconds int) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('matchmake.clock', (matchmake.now() + seconds * interval '1 s')::text, true), matchmake.tick(queue);
END $$;

CREATE FUNCTION crowd(prefix text, size int) RETURNS jsonb LANGUAGE sql RETURN (
    SELECT jsonb_agg(jsonb_build_object(
        'players', CASE WHEN n % 5 = 0 THEN ARRAY[prefix || n, prefix || -n] ELSE ARRAY[prefix || n] END,
        'latency', jsonb_build_object('eu', 10 * (n % 9), 'us', 45),
        'attributes', jsonb_build_object('build', 1, 'map', ARRAY['a', 'b'], 'level', n % 4, 'platform', n % 2,
                                         'cross_play', true, 'roles', ARRAY['tank', 'healer'])))
    FROM generate_series(1, size) n);

-- Settings

CREATE FUNCTION target.queue_settings(input jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM matchmake.create_queue('new', input);
    PERFORM matchmake.enqueue_many('new', crowd('q', 8));
    PERFORM matchmake.explain_ticket(currval('matchmake_internal.ticket_id_seq') - 7);
    CALL pass('new', 9);
    PERFORM matchmake.tune('new'), matchmake.alter_queue('new', input), settings FROM matchmake.queues WHERE queue = 'new';
END $$;

\set rules '{"team_size": 2, "equal": ["build"], "overlap": [{"attribute": "map", "min": [[0, 1], [45, null]]}], "distance": [{"attribute": "level", "max": 3}], "totals": [{"attribute": "level", "per": "match", "min": 1, "max": 40}], "roles": [{"name": "tank", "count": 1}], "cross_play": {"attribute": "platform"}, "regions": {"eu": {"eu": 0, "us": 80}, "us": {"us": 5}}}'
CALL sow('queue_settings', :'rules',
    '{"policy": "truematch", "teams": 3, "team_size": 2, "min_teams": [[0, 3], [5, 2]], "min_team_size": 1, "uneven_teams": true, "weights": {"predictability": 2, "team_balance": 1, "latency": 1, "win_rate": 1}}',
    '{"policy": "rules", "named_teams": [{"name": "a", "size": 1}, {"name": "b", "size": 3, "min_size": 2}], "accept_within": 5, "backfill": 60, "timeout": 20}',
    '{"skill_gap": [[0, 3], [9, 10]], "team_gap": 2, "max_latency": 70, "team_size": 2, "party_gap": 1, "team_spread": 9, "no_rematch": 60, "newcomers": {"games": 5, "max_skill": 30}}');

CREATE FUNCTION target.ladder_settings(input jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM matchmake.create_ladder('new', input);
    PERFORM matchmake.record_result('new', '{a,b,c}', '{1,2,2}', ARRAY[1, n % 3],
                                    stats => '{"a": {"kills": 3, "home": true}, "b": {"kills": 9, "quit": true}}',
                                    details => '{"mode": "m", "seconds": 60}')
    FROM generate_series(1, 3) n;
    PERFORM matchmake.leaderboard('new');
    PERFORM settings FROM matchmake.ladders WHERE ladder = 'new';
    ASSERT NOT EXISTS (SELECT FROM matchmake.ratings WHERE ladder = 'new' AND NOT abs(mu) + sigma < 'Infinity');
END $$;

CALL sow('ladder_settings',
    '{"mu": 25, "sigma": 8, "beta": 4, "tau": 0.1, "drift": 1, "draw_probability": 0.1, "tiers": [{"name": "a"}, {"name": "b", "from": 5}], "division_size": 2}',
    '{"model": "trueskill2", "experience": [[0, 1], [9, 0]], "party_offsets": [1, 2], "modes": [{"name": "m", "weight": 1}], "team_noise": 1, "statistics": [{"name": "kills", "own": 1, "opponent": -1, "spread": 3, "modes": [{"name": "m", "spread": 2}]}]}',
    '{"model": "elo", "k": [[0, 40], [2, 20]], "scale": 400, "margin_statistic": "kills", "margin_weight": 1, "home_advantage": 50}',
    '{"model": "glicko2", "sigma": 350, "volatility": 0.06, "tau": 0.5, "period": 60, "placement_matches": 2, "placement_boost": 2}',
    '{"model": "weng_lin", "variant": "thurstone_mosteller", "epsilon": 0.1, "beta": 4, "fixed_parameters": ["beta"], "scheduled_novice_training": {"width": 8, "candidates": [{"architecture": "gru"}]}}');

SELECT matchmake.create_queue('simulated', '{"team_size": 2, "timeout": 2}');

CREATE FUNCTION target.traffic(input jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    -- Heavy traffic takes long, and is no finding. The product of these stays under 100,000.
    IF NOT input @? '$.**.rate ? (@ > 20)' AND NOT input @? '$.**.factor ? (@ > 20)' AND NOT input @? '$.**.hourly[*] ? (@ > 20)' THEN
        PERFORM matchmake.simulate('simulated', input, duration => 10, warm_up => 0);
    END IF;
END $$;

CALL sow('traffic',
    '{"rate": 2, "swing": 3, "origins": [{"name": "eu", "share": 1, "peak_hour": 2, "latency": {"eu": 20, "us": 90}, "skill_shift": 1}, {"hourly": [1, 2], "latency": {"us": 20}}], "latency_jitter": 5}',
    '{"rate": 2, "surges": [{"at_hour": 0, "hours": 1, "factor": 2}], "skill_mean": 25, "skill_deviation": 8, "skill_skew": 1, "party_sizes": [3, 1], "party_spread": 1, "kinds": [1, 1], "patience": 3, "requeue": 0.5, "match_seconds": 2}');

-- Tickets and results

SELECT matchmake.create_queue('tickets', :'rules');
SELECT matchmake.enqueue_many('tickets', crowd('t', 3));

CREATE FUNCTION target.tickets(input jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    first bigint := (SELECT min(ticket_id) FROM matchmake.enqueue_many('tickets', input));
BEGIN
    IF first IS NOT NULL THEN
        -- No ticket that was let in may make its queue's pass fail.
        BEGIN
            PERFORM matchmake.explain_ticket(first);
            CALL pass('tickets', 9);
            PERFORM matchmake.cancel(first);
        EXCEPTION WHEN OTHERS THEN
            ASSERT false, SQLERRM;
        END;
    END IF;
END $$;

CALL sow('tickets', crowd('a', 2)::text,
    '[{"players": ["a", "b"], "skill": [20, 30], "key": "k", "latency": {"a": {"eu": 20}, "b": {"eu": 30, "us": 1}}, "attributes": {"build": 1, "level": 2, "platform": 1, "cross_play": true}, "player_attributes": {"a": {"roles": ["tank"], "map": ["a"]}, "b": {"roles": ["tank"], "map": "a", "level": 1}}}]',
    '[{"players": ["c"], "skill": [25], "region": "eu", "attributes": {"build": 1, "level": 2, "platform": 1, "cross_play": true, "map": ["b", 1], "roles": "tank"}, "settings": {"weights": {"latency": 3, "predictability": 1}, "skill_gap": [[0, 1], [5, 9]], "team_gap": 5, "max_latency": 90, "no_rematch": 5, "backend": "b"}}]');

SELECT matchmake.create_ladder('results', '{"model": "trueskill2", "margin_statistic": "kills",
                                            "statistics": [{"name": "kills", "own": 1, "spread": 3}]}');
SELECT matchmake.create_queue('results', '{"team_size": 2, "policy": "rules"}');
SELECT matchmake.enqueue('results', ARRAY['r' || n]) FROM generate_series(1, 4) n;
SELECT matchmake.tick('results');

CREATE FUNCTION target.results(input jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    ASSERT (SELECT bool_and(abs(mu_after) + sigma_after < 'Infinity') IS NOT FALSE FROM matchmake.report_results(input));
    PERFORM matchmake.report_results(input);
    PERFORM matchmake.rebuild_ladder('results');
END $$;

CALL sow('results', '[{"match_id": 1, "ranks": [1, 2]}, {"match_id": 1, "ranks": [1, 2]}]',
    '[{"match_id": 1, "ranks": [1, 1], "details": {"mode": "m", "seconds": 600, "importance": 2, "margin": 3}, "stats": {"r1": {"kills": 12, "quit": true, "participation": 0.4, "home": true, "party": 1, "character": "mage"}, "r2": {"kills": 1, "slices": [{"seconds": 60, "kills": 1}]}}}]');

-- A history whose cells are all text, as after a COPY

CREATE VIEW cells AS
SELECT c[1] AS match_id, c[2] AS played_at, c[3] AS player, c[4] AS team, c[5] AS rank, c[6] AS kills,
       c[7] AS participation, c[8] AS quit, c[9] AS party, c[10] AS slice, c[11] AS seconds, c[12] AS mode
FROM string_to_table(current_setting('fuzz.history'), E'\n') line, string_to_array(line, ',') c;

CREATE FUNCTION target.history(input text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('fuzz.history', input, true);
    PERFORM matchmake.import_history('results', 'cells', statistics => '{kills}');
    ASSERT NOT EXISTS (SELECT FROM matchmake.ratings WHERE ladder = 'results' AND NOT abs(mu) + sigma < 'Infinity');
    PERFORM matchmake.void_players('results', '{a}');
END $$;

CALL sow('history', E'1,2024-02-13,a,1,1,2.5\n1,2024-02-13,b,2,2,n/a\n2.0,2024-02-14 10:00Z,a,1,2,1e2\n2.0,2024-02-14 10:00Z,c,2,2, -3 ',
    E'x,1700000000,a,red,1,1,0.5,no,1,1,60,m\nx,1700000000,a,red,1,4,0.5,yes,1,2,120,m\nx,1700000000,b,blue,2,0,1,0,,2,120,m');

-- The type histogram

CREATE FUNCTION target.histogram_text(input matchmake.histogram) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    ASSERT input::text::matchmake.histogram::text = input::text;
    ASSERT matchmake.percentile(input, 1) BETWEEN 0 AND 1;
    ASSERT matchmake.quantile(input, 0.3) <= matchmake.quantile(input, 0.7);
    ASSERT abs(matchmake.scaled_skill(input, 1, 2)) < 'Infinity';
END $$;

CREATE FUNCTION target.histogram_binary(input bytea) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM target.histogram_text(receive(input, 'matchmake.histogram')::matchmake.histogram);
END $$;

INSERT INTO seed
SELECT s.* FROM (SELECT matchmake.skill_histogram(n * n % 7) h FROM generate_series(1, 9) n) h,
LATERAL (VALUES ('histogram_text', convert_to(h::text, 'UTF8')), ('histogram_binary', matchmake_internal.histogram_send(h))) s;

-- Stored tuners

SELECT matchmake.create_queue(policy, jsonb_build_object('policy', policy, 'team_size', 2)) FROM unnest('{price,truematch}'::text[]) policy;
DO $$
BEGIN
    PERFORM set_config('matchmake.clock', '2030-01-01 11:50Z', true);
    FOR n IN 1..20 LOOP
        PERFORM matchmake.enqueue_many(queue, crowd(queue || n || '.', 6)) FROM unnest('{price,truematch}'::text[]) queue;
        CALL pass('price', 15);
        CALL pass('truematch', 15);
    END LOOP;
END $$;

CREATE PROCEDURE use_tuner(name text) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM matchmake.enqueue_many(name, crowd('u', 5));
    CALL pass(name, 40);
    PERFORM FROM matchmake.rules r WHERE queue = name;
    PERFORM matchmake.tune(name);
END $$;

CREATE FUNCTION target.tuner_part(input bytea) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    queue text := CASE get_byte(sealed(input), 4) % 2 WHEN 0 THEN 'price' ELSE 'truematch' END;
BEGIN
    IF put_tuner_part(queue, sealed(input)) THEN
        CALL use_tuner(queue);
    END IF;
END $$;

INSERT INTO seed SELECT 'tuner_part', tuner_part(queue, part)
FROM unnest('{price,truematch}'::text[]) queue, generate_series(0, 3) part;

CREATE FUNCTION target.tuner_row(input bytea) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO matchmake_internal.tuner_state
    SELECT 1000, stamp(input), queue_id, true, input FROM matchmake_internal.queue WHERE name = 'price';
    CALL use_tuner('price');
END $$;

INSERT INTO seed SELECT 'tuner_row', change
FROM matchmake_internal.tuner_state JOIN matchmake_internal.queue USING (queue_id) WHERE name = 'price' AND is_checkpoint;

-- Stored novice models

\i test/lib/novice_history.sql
SELECT matchmake.create_ladder('novices');
SELECT matchmake.import_history('novices', novice_history(48, 600));
SELECT matchmake.train_novice_model('novices', jsonb_build_object(
    'max_steps', 1, 'slices', 2, 'bins', 3, 'embedding', 1, 'width', 2, 'layers', 1, 'heads', 1, 'feed_forward', 2,
    'candidates', jsonb_agg(jsonb_build_object('form', form, 'architecture', architecture))))
FROM unnest('{pooled,published}'::text[]) form, unnest('{linear,mlp,gru,transformer,mmr_net,mmr_net_end}'::text[]) architecture;

CREATE FUNCTION target.novice_model(input bytea) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF matchmake_internal.novice_model_damage(sealed(input)) IS NULL THEN
        UPDATE matchmake_internal.novice_model SET bytes = sealed(input), trained_at = clock_timestamp() WHERE version = 1;
        PERFORM matchmake.activate_novice_model('novices', 1);
        PERFORM matchmake.record_result('novices', '{x,y}', '{1,2}', '{1,2}', stats => '{"x": {"kills": 3, "character": "mage"}}');
        ASSERT (SELECT abs(skill) < 'Infinity' FROM matchmake.ratings WHERE ladder = 'novices' AND player = 'x');
    END IF;
END $$;

INSERT INTO seed SELECT 'novice_model', bytes FROM matchmake_internal.novice_model;
