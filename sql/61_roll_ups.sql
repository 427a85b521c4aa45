-- Hourly roll-ups of ended tickets.
--
-- A pass does nothing for them, and the history has no index on time. Ids rise with time, so the
-- primary key serves as one: each hour knows the range of its tickets' ids.
--
-- Every ticket up to the mark is counted in its hour's stored rows, unless it is loose: it was live
-- at the last roll-up, or an aborted match has taken it out of the history since. An hour is open
-- if it has an ended ticket past the mark, or a loose one that has changed. The views compute open
-- hours from the tickets, so they are exact whether or not anything rolls up.

CREATE TABLE matchmake_internal.roll_up_mark (ticket_id bigint NOT NULL);

CREATE TABLE matchmake_internal.loose_ticket (
    ticket_id bigint NOT NULL,
    enqueued_at timestamptz NOT NULL,
    queue_id integer NOT NULL,
    withdrawn boolean NOT NULL
) WITH (vacuum_truncate = false);

-- By name, so that a queue that is dropped and made again has one history.
CREATE TABLE matchmake_internal.rolled_hour (
    hour timestamptz NOT NULL,
    queue text COLLATE "C" NOT NULL,
    ticket_ids int8range,               -- null once retention has deleted them: the hour is final
    figures matchmake_internal.figures NOT NULL,
    PRIMARY KEY (queue, hour)
);
CREATE INDEX rolled_hour_kept ON matchmake_internal.rolled_hour (hour) WHERE ticket_ids IS NOT NULL;

CREATE TABLE matchmake_internal.rolled_group (
    hour timestamptz NOT NULL,
    queue text COLLATE "C" NOT NULL,
    grouped_by text NOT NULL,
    region text COLLATE "C",
    skill_band integer,
    party_size integer,
    novice boolean,
    figures matchmake_internal.figures NOT NULL
);
CREATE INDEX rolled_group_by_hour ON matchmake_internal.rolled_group (queue, hour);

-- The readers below are functions so that they can fix their plans, and keep them.
-- A range of ids that is not known in advance looks like a large part of the table, which would call
-- for a scan and for JIT.

-- Each open hour, its queues that have changed among the tickets up to an id, and where to look.
CREATE FUNCTION matchmake_internal.open_hours(up_to bigint DEFAULT 9223372036854775807)
RETURNS TABLE (hour timestamptz, queues text[], ticket_ids int8multirange)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 2 SET search_path = pg_catalog, pg_temp
SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off
SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    WITH changed AS (
        SELECT queue_id, matchmake_internal.hour_of(enqueued_at) AS hour,
               int8range(min(ticket_id), max(ticket_id), '[]') AS ticket_ids
        FROM (SELECT ticket_id, queue_id, enqueued_at FROM matchmake_internal.ended_ticket
              WHERE ticket_id > coalesce((SELECT ticket_id FROM matchmake_internal.roll_up_mark), 0)
                AND ticket_id <= up_to
              UNION ALL
              SELECT ticket_id, queue_id, enqueued_at FROM matchmake_internal.loose_ticket l
              WHERE ticket_id <= up_to AND (withdrawn OR (
                  SELECT true FROM matchmake_internal.ended_ticket t WHERE t.ticket_id = l.ticket_id))) t
        GROUP BY 1, 2
    )
    SELECT c.hour, array_agg(DISTINCT q.name),
           range_agg(range_merge(c.ticket_ids, coalesce(r.ticket_ids, 'empty')))
    FROM changed c
    JOIN matchmake_internal.queue q USING (queue_id)
    LEFT JOIN LATERAL (SELECT * FROM matchmake_internal.rolled_hour r
                       WHERE r.queue = q.name AND r.hour = c.hour LIMIT 1) r ON true
    WHERE r.hour IS NULL OR r.ticket_ids IS NOT NULL
    GROUP BY c.hour;
END
$$;

-- A range of ids that holds a queue's ended tickets of a period; null if it has none.
CREATE FUNCTION matchmake_internal.ticket_ids_between(queue text, since timestamptz, until timestamptz)
RETURNS int8range LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT range_merge(range_agg(ticket_ids))
    FROM (SELECT hour, multirange(ticket_ids) AS ticket_ids FROM matchmake_internal.rolled_hour r
          WHERE r.queue = ticket_ids_between.queue
          UNION ALL
          SELECT hour, ticket_ids FROM matchmake_internal.open_hours() WHERE queue = ANY (queues)) hours
    WHERE hour > since - interval '1 hour' AND hour < until;
END;

-- This one is inlined in its callers.
CREATE FUNCTION matchmake_internal.tickets_of(hour timestamptz, queues text[], ticket_ids int8multirange)
RETURNS SETOF matchmake.ticket_outcomes LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT t.*
    FROM unnest(ticket_ids) span,
         LATERAL (SELECT * FROM matchmake.ticket_outcomes t
                  WHERE t.ticket_id >= lower(span) AND t.ticket_id < upper(span)
                    AND t.hour = tickets_of.hour AND t.queue = ANY (queues) OFFSET 0) t;
END;

CREATE FUNCTION matchmake_internal.count_hour(hour timestamptz, queues text[], ticket_ids int8multirange)
RETURNS SETOF matchmake_internal.rolled_hour
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 2 SET search_path = pg_catalog, pg_temp
SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off
SET enable_nestloop = off SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT $1, queue, int8range(min(ticket_id), max(ticket_id), '[]'),
           matchmake_internal.ticket_figures(wait, party_size, state = 'expired', cost,
                                             predictability, team_balance, latency)
    FROM matchmake_internal.tickets_of($1, $2, $3)
    GROUP BY queue;
END
$$;

CREATE FUNCTION matchmake_internal.count_groups(hour timestamptz, queues text[], ticket_ids int8multirange)
RETURNS SETOF matchmake_internal.rolled_group
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 50 SET search_path = pg_catalog, pg_temp SET work_mem = '64MB'
SET jit = off SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off
SET enable_nestloop = off SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT $1, queue,
           concat_ws('_and_', CASE GROUPING(region) WHEN 0 THEN 'region' END,
                     CASE GROUPING(skill_band) WHEN 0 THEN 'skill_band' END,
                     CASE GROUPING(party_size) WHEN 0 THEN 'party_size' END,
                     CASE GROUPING(novice) WHEN 0 THEN 'novice' END),
           region, skill_band, party_size, novice,
           matchmake_internal.ticket_figures(wait, party_size, state = 'expired', cost,
                                             predictability, team_balance, latency)
    FROM matchmake_internal.tickets_of($1, $2, $3)
    GROUP BY queue, GROUPING SETS (region, skill_band, (region, skill_band), party_size, novice);
END
$$;

-- The furthest that the mark may go: to the last ticket of the hours that have closed. No lower id
-- may appear later, so an hour stays open while a transaction that began in it could yet commit.
CREATE FUNCTION matchmake_internal.next_mark(mark bigint) RETURNS bigint
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    closed timestamptz := matchmake.now() - interval '1 minute';
    first_open bigint;
BEGIN
    PERFORM pg_stat_clear_snapshot();
    SELECT matchmake_internal.hour_of(closed - coalesce(clock_timestamp() - min(began), '0'))
    INTO closed
    FROM (SELECT xact_start FROM pg_stat_activity
          WHERE datname = current_database() AND backend_xid IS NOT NULL AND pid <> pg_backend_pid()
          UNION ALL
          SELECT prepared FROM pg_prepared_xacts WHERE database = current_database()) writers (began);

    SELECT ticket_id INTO first_open FROM matchmake_internal.ended_ticket
    WHERE ticket_id > mark AND enqueued_at >= closed ORDER BY ticket_id LIMIT 1;
    RETURN greatest(mark, (SELECT max(ticket_id) FROM matchmake_internal.ended_ticket
                           WHERE ticket_id < coalesce(first_open, 9223372036854775807)));
END
$$;

-- Whether the oldest ticket past the mark is of an earlier hour, or a loose one has changed.
CREATE FUNCTION matchmake_internal.roll_up_is_due() RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    mark constant bigint := coalesce((SELECT ticket_id FROM matchmake_internal.roll_up_mark), 0);
BEGIN
    RETURN EXISTS (SELECT FROM (SELECT enqueued_at FROM matchmake_internal.ended_ticket
                                WHERE ticket_id > mark ORDER BY ticket_id LIMIT 1) oldest
                   WHERE enqueued_at < matchmake_internal.hour_of(matchmake.now() - interval '1 minute'))
        OR EXISTS (SELECT FROM matchmake_internal.loose_ticket l
                   WHERE ticket_id <= mark AND (withdrawn OR (
                       SELECT true FROM matchmake_internal.ended_ticket t WHERE t.ticket_id = l.ticket_id)));
END
$$;

-- One statement, so that the figures, the mark and the loose tickets are all of one moment.
CREATE FUNCTION matchmake_internal.roll_up_to(mark bigint) RETURNS void
LANGUAGE sql VOLATILE SET search_path = pg_catalog, pg_temp AS $$
    WITH open AS MATERIALIZED (
        SELECT * FROM matchmake_internal.open_hours(mark)
    ), hours AS MATERIALIZED (
        SELECT h.* FROM open o, matchmake_internal.count_hour(o.hour, o.queues, o.ticket_ids) h
    ), stored AS (
        INSERT INTO matchmake_internal.rolled_hour TABLE hours
        ON CONFLICT (queue, hour) DO UPDATE SET ticket_ids = excluded.ticket_ids, figures = excluded.figures
    ), emptied AS (
        DELETE FROM matchmake_internal.rolled_hour
        WHERE (queue, hour) IN (SELECT unnest(queues), hour FROM open EXCEPT SELECT queue, hour FROM hours)
    ), old_groups AS (
        DELETE FROM matchmake_internal.rolled_group
        WHERE (queue, hour) IN (SELECT unnest(queues), hour FROM open)
    ), new_groups AS (
        INSERT INTO matchmake_internal.rolled_group
        SELECT g.* FROM open o, matchmake_internal.count_groups(o.hour, o.queues, o.ticket_ids) g
    ), old_loose AS (
        DELETE FROM matchmake_internal.loose_ticket WHERE ticket_id <= mark
    ), new_loose AS (
        INSERT INTO matchmake_internal.loose_ticket
        SELECT ticket_id, enqueued_at, queue_id, false FROM matchmake_internal.live_ticket
        WHERE ticket_id <= mark
    ), old_mark AS (
        DELETE FROM matchmake_internal.roll_up_mark
    )
    INSERT INTO matchmake_internal.roll_up_mark VALUES (mark)
$$;

-- It never waits, and leaves the work to a later call if this transaction's snapshot may be old.
CREATE FUNCTION matchmake_internal.roll_up() RETURNS void
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET jit = off SET enable_seqscan = off AS $$
BEGIN
    IF current_setting('transaction_isolation') <> 'read committed'
       OR NOT matchmake_internal.roll_up_is_due() THEN
        RETURN;
    END IF;
    BEGIN
        LOCK matchmake_internal.roll_up_mark IN EXCLUSIVE MODE NOWAIT;
    EXCEPTION WHEN lock_not_available THEN
        RETURN;
    END;
    PERFORM matchmake_internal.roll_up_to(matchmake_internal.next_mark(coalesce(max(ticket_id), 0)))
    FROM matchmake_internal.roll_up_mark;
END
$$;
