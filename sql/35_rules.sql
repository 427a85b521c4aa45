-- Blocks, and why a ticket is waiting.

CREATE TABLE matchmake_internal.block (
    created_at timestamptz NOT NULL,
    player text COLLATE "C" NOT NULL,
    blocked text COLLATE "C" NOT NULL,
    PRIMARY KEY (player, blocked)
);

CREATE FUNCTION matchmake.block_player(player text, blocked text) RETURNS boolean
AS 'MODULE_PATHNAME', 'matchmake_block_player' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.block_player IS
    'keeps two players out of each other''s matches in every queue; false if it already did';

CREATE FUNCTION matchmake.unblock_player(player text, blocked text) RETURNS boolean
AS 'MODULE_PATHNAME', 'matchmake_unblock_player' LANGUAGE c VOLATILE;
COMMENT ON FUNCTION matchmake.unblock_player IS
    'withdraws one player''s block of another; false if there was none';

CREATE VIEW matchmake.blocks AS
SELECT player, blocked, created_at FROM matchmake_internal.block;
COMMENT ON VIEW matchmake.blocks IS 'who has blocked whom';
COMMENT ON COLUMN matchmake.blocks.player IS 'the player who asked for the block';
COMMENT ON COLUMN matchmake.blocks.blocked IS 'the player whom they will not meet';
COMMENT ON COLUMN matchmake.blocks.created_at IS 'when they asked';

CREATE FUNCTION matchmake.explain_ticket(ticket_id bigint)
RETURNS TABLE (rule text, attribute text, excluded integer, changes_in float8, explanation text)
AS 'MODULE_PATHNAME', 'matchmake_explain_ticket' LANGUAGE c VOLATILE ROWS 5;
COMMENT ON FUNCTION matchmake.explain_ticket IS
    'why a ticket is waiting: which rule excludes how many others, what is lacking, and when that changes';
