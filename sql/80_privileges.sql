-- Who may do what. Roles belong to the whole server and outlive an extension, so the extension makes
-- none: it grants to roles that the operator names.

-- Every function and view of the interface, but for the pure functions, with the access that it
-- comes with. The administrator has all that is listed, but for the owner's.
CREATE VIEW matchmake_internal.access_list (object, access) AS
SELECT object, unnest(access::text[]) FROM (VALUES
    -- Ladders
    ('create_ladder', '{administrator}'),
    ('alter_ladder', '{administrator}'),
    ('drop_ladder', '{administrator}'),
    ('import_history', '{administrator}'),
    ('rebuild_ladder', '{administrator}'),
    ('fit_ladder', '{administrator}'),
    ('compare_models', '{administrator}'),
    ('void_match', '{administrator}'),
    ('void_players', '{administrator}'),
    ('correct_result', '{administrator}'),
    ('set_rating', '{administrator}'),
    ('raise_uncertainty', '{administrator}'),
    ('start_season', '{administrator}'),
    ('record_result', '{backend}'),
    ('report_result', '{backend}'),
    ('report_results', '{backend}'),
    ('leaderboard', '{backend,analyst}'),
    ('ladders', '{backend,analyst}'),
    ('ratings', '{backend,analyst}'),
    ('mode_rating', '{backend,analyst}'),
    ('division', '{backend,analyst}'),
    ('divisions', '{backend,analyst}'),
    ('past_seasons', '{backend,analyst}'),

    -- Queues
    ('create_queue', '{administrator}'),
    ('alter_queue', '{administrator}'),
    ('drop_queue', '{administrator}'),
    ('enqueue', '{backend}'),
    ('enqueue_many', '{backend}'),
    ('cancel', '{backend}'),
    ('tick', '{backend}'),
    ('block_player', '{backend}'),
    ('unblock_player', '{backend}'),
    ('explain_ticket', '{backend,analyst}'),
    ('blocks', '{backend,analyst}'),
    ('queues', '{backend,analyst}'),
    ('tickets', '{backend,analyst}'),
    ('matches', '{backend,analyst}'),
    ('match_teams', '{backend,analyst}'),
    ('match_players', '{backend,analyst}'),

    -- Tuning
    ('tune', '{administrator}'),
    ('restore_rules', '{administrator}'),
    ('estimate_wait', '{backend,analyst}'),
    ('predict_metrics', '{analyst}'),
    ('predict_trade_off', '{analyst}'),
    ('derive_weights', '{analyst}'),
    ('simulate', '{analyst}'),
    ('replay', '{analyst}'),
    ('population', '{analyst}'),
    ('rules', '{analyst}'),
    ('tuning_log', '{analyst}'),
    ('tuning_regions', '{analyst}'),
    ('alerts', '{analyst}'),

    -- The life of a match, and events
    ('respond', '{backend}'),
    ('claim_matches', '{backend}'),
    ('renew_lease', '{backend}'),
    ('connect_match', '{backend}'),
    ('abort_match', '{backend}'),
    ('leave_match', '{backend}'),
    ('backfill_match', '{backend}'),
    ('heartbeat', '{backend}'),
    ('create_consumer', '{backend}'),
    ('drop_consumer', '{backend}'),
    ('read_events', '{backend}'),
    ('ack_events', '{backend}'),
    ('player_status', '{backend,analyst}'),
    ('consumers', '{backend,analyst}'),
    ('trim_events', '{administrator}'),

    -- Novices
    ('record_snapshot', '{backend}'),
    ('train_novice_model', '{administrator}'),
    ('activate_novice_model', '{administrator}'),
    ('drop_novice_model', '{administrator}'),
    ('compare_novice_labels', '{administrator}'),
    ('evaluate_novice_model', '{analyst}'),
    ('novice_predictions', '{analyst}'),
    ('novice_attention', '{analyst}'),
    ('novice_models', '{analyst}'),

    -- Analysis and history
    ('ticket_outcomes', '{analyst}'),
    ('fairness', '{analyst}'),
    ('fairness_groups', '{analyst}'),
    ('compare_periods', '{analyst}'),
    ('tuning_accuracy', '{analyst}'),
    ('team_outcomes', '{analyst}'),
    ('forecast_quality', '{analyst}'),
    ('forecast_calibration', '{analyst}'),
    ('win_rate_by_gap', '{analyst}'),
    ('win_rate_by_skill', '{analyst}'),
    ('win_rate_by_party', '{analyst}'),
    ('lopsided_matches', '{analyst}'),
    ('rating_drift', '{analyst}'),
    ('rating_convergence', '{analyst}'),
    ('overperformers', '{analyst}'),
    ('repeat_opponents', '{analyst}'),
    ('health', '{analyst}'),
    ('dashboard', '{analyst}'),
    ('player_history', '{backend,analyst}'),
    ('trim_history', '{administrator}'),
    ('forget_player', '{administrator}'),

    -- Runtime
    ('now', '{backend,analyst}'),
    ('settings', '{backend,analyst}'),
    ('start', '{administrator}'),
    ('stop', '{administrator}'),
    ('alter_job', '{administrator}'),
    ('jobs', '{analyst}'),
    ('grant_access', '{owner}'),
    ('revoke_access', '{owner}')
) AS list (object, access);

-- The same, as GRANT needs it. A view calls functions with its reader's rights, so they come with it.
CREATE VIEW matchmake_internal.access_privileges (access, privilege) AS
WITH RECURSIVE needed (access, catalog, object) AS (
    SELECT l.access, o.tableoid, o.oid
    FROM matchmake_internal.access_list l
    JOIN (SELECT tableoid, oid, proname, pronamespace FROM pg_catalog.pg_proc
          UNION ALL
          SELECT tableoid, oid, relname, relnamespace FROM pg_catalog.pg_class WHERE relkind = 'v') o
      ON o.proname = l.object AND o.pronamespace = 'matchmake'::regnamespace
    UNION
    SELECT n.access, d.refclassid, d.refobjid
    FROM needed n
    JOIN pg_catalog.pg_rewrite r ON n.catalog = 'pg_catalog.pg_class'::regclass AND r.ev_class = n.object
    JOIN pg_catalog.pg_depend d ON d.classid = r.tableoid AND d.objid = r.oid
)
SELECT n.access,
       CASE o.type WHEN 'view' THEN 'SELECT ON ' ELSE 'EXECUTE ON ROUTINE ' END || o.identity
FROM needed n, pg_catalog.pg_identify_object(n.catalog, n.object, 0) o
WHERE o.type = 'function' AND o.schema IN ('matchmake', 'matchmake_internal')
   OR o.type = 'view' AND n.object IN (
       SELECT pg_catalog.to_regclass('matchmake.' || l.object)
       FROM matchmake_internal.access_list l WHERE l.access = n.access);

-- These two run with the caller's rights, so only the extension's owner can hand out access.
CREATE FUNCTION matchmake.grant_access(role text, access text) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    privilege text;
BEGIN
    PERFORM matchmake_internal.check_role(role);
    PERFORM matchmake_internal.check_name(access, 'access');
    IF access NOT IN ('backend', 'analyst', 'administrator') THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('unknown access "%s"', access),
            HINT = 'The kinds of access are "backend", "analyst" and "administrator".';
    END IF;
    FOR privilege IN
        SELECT DISTINCT p.privilege FROM matchmake_internal.access_privileges p
        WHERE p.access = grant_access.access
           OR grant_access.access = 'administrator' AND p.access <> 'owner'
    LOOP
        EXECUTE format('GRANT %s TO %I', privilege, role);
    END LOOP;
END
$$;
COMMENT ON FUNCTION matchmake.grant_access IS
    'gives a role the rights of a backend, an analyst or an administrator';

CREATE FUNCTION matchmake.revoke_access(role text) RETURNS void
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM matchmake_internal.check_role(role);
    EXECUTE format('REVOKE ALL ON ALL ROUTINES IN SCHEMA matchmake, matchmake_internal FROM %I', role);
    EXECUTE format('REVOKE ALL ON ALL TABLES IN SCHEMA matchmake FROM %I', role);
END
$$;
COMMENT ON FUNCTION matchmake.revoke_access IS 'takes back all that grant_access gave a role';

-- To GRANT, "public" means everybody, even in quotes.
CREATE FUNCTION matchmake_internal.check_role(role text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM matchmake_internal.check_name(role, 'role');
    IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = role) THEN
        RAISE undefined_object USING MESSAGE = format('role "%s" does not exist', role);
    END IF;
END
$$;
