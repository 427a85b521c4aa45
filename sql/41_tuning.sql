-- Rounds of tuning, and the views of what the tuners know and have done.

CREATE FUNCTION matchmake.tune(queue text DEFAULT NULL) RETURNS integer
AS 'MODULE_PATHNAME', 'matchmake_tune' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.tune IS
    'one round of tuning for a queue, or for all; returns the number of queues tuned';

CREATE FUNCTION matchmake.restore_rules(queue text, entry integer) RETURNS integer
AS 'MODULE_PATHNAME', 'matchmake_restore_rules' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.restore_rules IS
    'goes back to the rules of an entry of tuning_log, and freezes them; returns the new entry';

CREATE FUNCTION matchmake_internal.population(queue_id integer)
RETURNS TABLE (region text, bucket integer, skill_from float8, skill_to float8, rate float8)
AS 'MODULE_PATHNAME', 'matchmake_population' LANGUAGE c STABLE STRICT ROWS 100;

CREATE VIEW matchmake.population AS
SELECT q.name AS queue, p.*
FROM matchmake_internal.queue q, matchmake_internal.population(q.queue_id) p;
COMMENT ON VIEW matchmake.population IS 'who is coming to each queue, by region and skill';
COMMENT ON COLUMN matchmake.population.queue IS 'the queue';
COMMENT ON COLUMN matchmake.population.region IS 'the tickets'' home; null for those that can play anywhere';
COMMENT ON COLUMN matchmake.population.bucket IS 'from 1 for the weakest; the first and last also hold the skills beyond them';
COMMENT ON COLUMN matchmake.population.skill_from IS 'where the bucket begins';
COMMENT ON COLUMN matchmake.population.skill_to IS 'where it ends';
COMMENT ON COLUMN matchmake.population.rate IS 'players a second, at present';

CREATE FUNCTION matchmake_internal.rules(queue_id integer)
RETURNS TABLE (policy text, in_force boolean, solved_at timestamptz, region text, other_region text,
               bucket integer, skill_from float8, skill_to float8, price float8,
               percentile_gap float8, team_balance_limit float8, surcharge float8)
AS 'MODULE_PATHNAME', 'matchmake_rules' LANGUAGE c STABLE STRICT ROWS 100;

CREATE VIEW matchmake.rules AS
SELECT q.name AS queue, r.*
FROM matchmake_internal.queue q, matchmake_internal.rules(q.queue_id) r;
COMMENT ON VIEW matchmake.rules IS 'what each queue''s policy has solved; hand-set rules hold as well';
COMMENT ON COLUMN matchmake.rules.queue IS 'the queue';
COMMENT ON COLUMN matchmake.rules.policy IS 'price or truematch; one row says rules where the hand-set rules decide alone';
COMMENT ON COLUMN matchmake.rules.in_force IS 'false in shadow';
COMMENT ON COLUMN matchmake.rules.solved_at IS 'when a round or a pass last solved them';
COMMENT ON COLUMN matchmake.rules.region IS 'a ticket''s home; null for one that can play anywhere';
COMMENT ON COLUMN matchmake.rules.other_region IS 'under truematch, the other ticket''s home';
COMMENT ON COLUMN matchmake.rules.bucket IS 'under price, the skill bucket, from 1';
COMMENT ON COLUMN matchmake.rules.skill_from IS 'where the bucket begins';
COMMENT ON COLUMN matchmake.rules.skill_to IS 'where it ends';
COMMENT ON COLUMN matchmake.rules.price IS 'under price, the cost in seconds that such a player can expect by waiting on';
COMMENT ON COLUMN matchmake.rules.percentile_gap IS 'under truematch, the widest gap in percentile between the two; the scale is its inverse';
COMMENT ON COLUMN matchmake.rules.team_balance_limit IS 'the most points of predictability between teams; null for no limit';
COMMENT ON COLUMN matchmake.rules.surcharge IS 'what the weight win_rate adds to the weight predictability';

CREATE VIEW matchmake.tuning_log AS
SELECT q.name AS queue, e.entry, e.tuned_at, e.policy, e.tuning, e.restored_from, e.rate,
       e.predicted[5] AS predicted_cost, e.actual[5] AS actual_cost, e.tickets::bigint AS tickets,
       e.predicted[1] AS predicted_wait, e.actual[1] AS actual_wait,
       e.predicted[2] AS predicted_predictability, e.actual[2] AS actual_predictability,
       e.predicted[3] AS predicted_team_balance, e.actual[3] AS actual_team_balance,
       e.predicted[4] AS predicted_latency, e.actual[4] AS actual_latency
FROM matchmake_internal.tuning_entry e
JOIN matchmake_internal.queue q USING (queue_id);
COMMENT ON VIEW matchmake.tuning_log IS
    'each round of tuning, with what it predicted for a mean player and what happened until the next';
COMMENT ON COLUMN matchmake.tuning_log.queue IS 'the queue';
COMMENT ON COLUMN matchmake.tuning_log.entry IS 'its number, from 1 in each queue';
COMMENT ON COLUMN matchmake.tuning_log.tuned_at IS 'when the round ran';
COMMENT ON COLUMN matchmake.tuning_log.policy IS 'the setting policy at the time';
COMMENT ON COLUMN matchmake.tuning_log.tuning IS 'the setting tuning at the time: live, shadow or frozen';
COMMENT ON COLUMN matchmake.tuning_log.restored_from IS 'the entry that restore_rules went back to';
COMMENT ON COLUMN matchmake.tuning_log.rate IS 'players a second; 0 before the first ticket, when the predictions are for a guess';
COMMENT ON COLUMN matchmake.tuning_log.predicted_cost IS 'seconds; in shadow, the predictions are for the rules that are not in force';
COMMENT ON COLUMN matchmake.tuning_log.actual_cost IS 'seconds; the actual values are null until the next round, or if no ticket ended';
COMMENT ON COLUMN matchmake.tuning_log.tickets IS 'how many ended before the next round';
COMMENT ON COLUMN matchmake.tuning_log.predicted_wait IS 'seconds';
COMMENT ON COLUMN matchmake.tuning_log.actual_wait IS 'seconds, those who gave up included';
COMMENT ON COLUMN matchmake.tuning_log.predicted_predictability IS 'points above 50, against the other players one by one';
COMMENT ON COLUMN matchmake.tuning_log.actual_predictability IS 'likewise';
COMMENT ON COLUMN matchmake.tuning_log.predicted_team_balance IS 'points above 50, team against team';
COMMENT ON COLUMN matchmake.tuning_log.actual_team_balance IS 'likewise';
COMMENT ON COLUMN matchmake.tuning_log.predicted_latency IS 'milliseconds above the player''s best';
COMMENT ON COLUMN matchmake.tuning_log.actual_latency IS 'likewise';

CREATE VIEW matchmake.tuning_regions AS
SELECT q.name AS queue, e.entry, e.tuned_at, r.*
FROM matchmake_internal.tuning_entry e
JOIN matchmake_internal.queue q USING (queue_id),
     jsonb_to_recordset(e.regions) AS r (
         region text, tickets bigint, matched bigint, expected float8,
         predicted_cost float8, actual_cost float8, predicted_wait float8, actual_wait float8,
         predicted_predictability float8, actual_predictability float8,
         predicted_latency float8, actual_latency float8, alerts text[]);
COMMENT ON VIEW matchmake.tuning_regions IS
    'each region''s tickets that ended between a round of tuning and the next, against their predictions';
COMMENT ON COLUMN matchmake.tuning_regions.queue IS 'the queue';
COMMENT ON COLUMN matchmake.tuning_regions.entry IS 'the entry of tuning_log';
COMMENT ON COLUMN matchmake.tuning_regions.tuned_at IS 'when that round ran';
COMMENT ON COLUMN matchmake.tuning_regions.region IS 'the tickets'' home; null for those that can play anywhere';
COMMENT ON COLUMN matchmake.tuning_regions.tickets IS 'how many ended';
COMMENT ON COLUMN matchmake.tuning_regions.matched IS 'how many of them in a match';
COMMENT ON COLUMN matchmake.tuning_regions.expected IS 'how many should have matched, by the time spent waiting and the predicted waits';
COMMENT ON COLUMN matchmake.tuning_regions.predicted_cost IS 'seconds, for a mean player';
COMMENT ON COLUMN matchmake.tuning_regions.actual_cost IS 'likewise';
COMMENT ON COLUMN matchmake.tuning_regions.predicted_wait IS 'seconds';
COMMENT ON COLUMN matchmake.tuning_regions.actual_wait IS 'seconds, those who gave up included';
COMMENT ON COLUMN matchmake.tuning_regions.predicted_predictability IS 'points above 50, against the other players one by one';
COMMENT ON COLUMN matchmake.tuning_regions.actual_predictability IS 'likewise';
COMMENT ON COLUMN matchmake.tuning_regions.predicted_latency IS 'milliseconds above the player''s best';
COMMENT ON COLUMN matchmake.tuning_regions.actual_latency IS 'likewise';
COMMENT ON COLUMN matchmake.tuning_regions.alerts IS 'those of wait, predictability and latency that had been off for long';

-- A pass that has tickets saves its tuner at least every 30 s. No row if none ever has.
-- skill_spread is the deviation of skills in betas, as of the policy's last solution.
CREATE FUNCTION matchmake_internal.tuner_passes(queue_id integer)
RETURNS TABLE (first_at timestamptz, last_at timestamptz, skill_spread float8)
AS 'MODULE_PATHNAME', 'matchmake_tuner_passes' LANGUAGE c STABLE STRICT ROWS 1;
