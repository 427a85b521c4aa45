-- Storage of ladders. The C code numbers each table's columns with an enum in this order.

CREATE SEQUENCE matchmake_internal.ladder_id_seq AS integer;

-- Numbers results, adjustments and changes to leaderboards in the order in which they were made.
CREATE SEQUENCE matchmake_internal.turn_seq;

CREATE TABLE matchmake_internal.ladder (
    ladder_id integer PRIMARY KEY,
    name text COLLATE "C" NOT NULL UNIQUE,
    settings jsonb NOT NULL, -- as given, without defaults
    created_at timestamptz NOT NULL,
    novice_model integer NOT NULL -- the active version; 0 for none
) WITH (toast_tuple_target = 8160); -- views would unpack compressed settings for every rating

-- No index covers a column that a result changes, and pages keep room, so updates stay HOT.
CREATE TABLE matchmake_internal.rating (
    ladder_id integer NOT NULL,
    games integer NOT NULL,
    mu float8 NOT NULL,
    sigma float8 NOT NULL,
    shown float8 NOT NULL, -- the conservative rating
    progress bigint NOT NULL,
    last_played_at timestamptz,
    skill float8, -- a novice's estimate; null when it is mu
    season_games integer NOT NULL,
    player text COLLATE "C" NOT NULL,
    state float8[], -- what else the model keeps, after a version
    profile bytea, -- what the novice model remembers of a novice's games
    PRIMARY KEY (ladder_id, player)
) WITH (fillfactor = 80);

-- Trying to compress a profile would cost more than the estimate does.
ALTER TABLE matchmake_internal.rating ALTER profile SET STORAGE external;

-- One row for each rated match: all that a rebuild needs, and what rating it gave. An array has
-- an element for each player, in the order of "players", unless it says otherwise. An optional
-- array is null when it would hold only defaults.
-- A page keeps room for a second version of every row. A rebuild or a repair is then HOT: several
-- times faster, and it leaves the table and its indexes no larger.
CREATE TABLE matchmake_internal.result (
    match_id bigint PRIMARY KEY,
    turn bigint NOT NULL, -- one import is one turn, in order of match_id
    batch bigint NOT NULL, -- see appearance
    played_at timestamptz NOT NULL,
    ladder_id integer NOT NULL,
    voided boolean NOT NULL,
    external_id text COLLATE "C",
    mode text COLLATE "C",
    seconds float8,
    importance float8,
    margin float8,
    players text[] COLLATE "C" NOT NULL,
    team integer[] NOT NULL,
    ranks integer[] NOT NULL, -- for each team
    participation float8[],
    party integer[], -- 0 for none
    home integer[], -- the positions of those who played at home
    quit integer[], -- the positions of those who quit
    characters text[] COLLATE "C", -- empty for none
    statistic_names text[] COLLATE "C",
    statistics real[], -- for each player, a value for each name; NaN where one is missing
    snapshot_positions integer[], -- for each snapshot before the final state, whose it is
    snapshot_seconds real[],
    snapshot_statistics real[],
    forecast float8[] NOT NULL, -- for each team
    ratings float8[] NOT NULL, -- for each player: mu and sigma before the match, then after it
    undo bigint[] -- a version, then for each player what else the match overwrote in their rating
) WITH (toast_tuple_target = 8160, fillfactor = 48);

-- A match of a hundred players outgrows its page. Trying to compress these would gain little.
ALTER TABLE matchmake_internal.result
    ALTER players SET STORAGE external, ALTER forecast SET STORAGE external,
    ALTER ratings SET STORAGE external, ALTER undo SET STORAGE external;

CREATE UNIQUE INDEX result_external_id ON matchmake_internal.result (ladder_id, external_id)
WHERE external_id IS NOT NULL;
CREATE INDEX result_order ON matchmake_internal.result (ladder_id, played_at, turn, match_id);

-- Finds a player's results. Those that were rated together form a batch, numbered by its first
-- match, and share one row for each player.
CREATE TABLE matchmake_internal.appearance (
    batch bigint NOT NULL,
    player text COLLATE "C" NOT NULL,
    match_ids bigint[] NOT NULL,
    PRIMARY KEY (player, batch)
);

-- Changes made by hand. A replay applies each after the results that were rated before it.
CREATE TABLE matchmake_internal.adjustment (
    ladder_id integer NOT NULL,
    after timestamptz NOT NULL, -- with turn, its place among the results
    turn bigint NOT NULL,
    made_at timestamptz NOT NULL,
    player text COLLATE "C", -- null for everybody
    mu float8,
    sigma float8,
    pull float8 NOT NULL,
    added_sigma float8 NOT NULL,
    ends_season integer,
    PRIMARY KEY (ladder_id, after, turn)
);

CREATE INDEX adjustment_of_all ON matchmake_internal.adjustment (ladder_id, ends_season)
WHERE player IS NULL;
CREATE INDEX adjustment_of_player ON matchmake_internal.adjustment (player, ladder_id, after DESC)
WHERE player IS NOT NULL;

-- From the earliest of these times on, a replay may give other ratings than those that are stored.
CREATE TABLE matchmake_internal.stale_mark (
    ladder_id integer NOT NULL,
    since timestamptz NOT NULL
);

CREATE INDEX stale_mark_earliest ON matchmake_internal.stale_mark (ladder_id, since);

CREATE TABLE matchmake_internal.season_rating (
    ladder_id integer NOT NULL,
    season integer NOT NULL,
    mu float8 NOT NULL,
    sigma float8 NOT NULL,
    rating float8,
    rank bigint,
    progress bigint NOT NULL,
    games integer NOT NULL,
    player text COLLATE "C" NOT NULL,
    tier text COLLATE "C",
    PRIMARY KEY (ladder_id, player, season)
);

CREATE INDEX season_rating_rank ON matchmake_internal.season_rating (ladder_id, season, rank);

CREATE TABLE matchmake_internal.division_member (
    ladder_id integer NOT NULL,
    division integer NOT NULL,
    tier text COLLATE "C" NOT NULL,
    player text COLLATE "C" NOT NULL,
    PRIMARY KEY (ladder_id, player)
);

CREATE INDEX division_member_division
ON matchmake_internal.division_member (ladder_id, tier, division DESC);

-- The leaderboard; src/pg/ladder/leaderboard/listing.h explains these three.
CREATE TABLE matchmake_internal.listing (
    ladder_id integer NOT NULL,
    turn bigint NOT NULL, -- of the fold that wrote this fragment
    block bytea NOT NULL, -- the key at which its block begins
    entries bytea NOT NULL,
    PRIMARY KEY (ladder_id, block, turn)
) WITH (toast_tuple_target = 8160);

ALTER TABLE matchmake_internal.listing ALTER entries SET STORAGE EXTERNAL;

CREATE TABLE matchmake_internal.listing_summary (
    ladder_id integer NOT NULL,
    block_count integer NOT NULL,
    turn bigint NOT NULL,
    folded_to bigint NOT NULL, -- no change up to this turn is left, or can still appear
    seen_to bigint NOT NULL, -- the same will hold of this one, once the transactions ...
    seen_before_xid xid NOT NULL, -- ... before this one have ended
    blocks bytea NOT NULL
);

ALTER TABLE matchmake_internal.listing_summary ALTER blocks SET STORAGE EXTERNAL;
CREATE UNIQUE INDEX listing_summary_newest ON matchmake_internal.listing_summary (ladder_id, turn DESC);

CREATE TABLE matchmake_internal.listing_change (
    ladder_id integer NOT NULL,
    count integer NOT NULL,
    turn bigint NOT NULL,
    changes bytea NOT NULL,
    PRIMARY KEY (ladder_id, turn)
) WITH (toast_tuple_target = 8160);
