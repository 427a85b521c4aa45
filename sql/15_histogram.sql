-- A histogram of skills, and the percentiles that the TrueMatch talk matches on.

CREATE TYPE matchmake.histogram;

CREATE FUNCTION matchmake_internal.histogram_in(cstring) RETURNS matchmake.histogram
AS 'MODULE_PATHNAME', 'matchmake_histogram_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION matchmake_internal.histogram_out(matchmake.histogram) RETURNS cstring
AS 'MODULE_PATHNAME', 'matchmake_histogram_out' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION matchmake_internal.histogram_recv(internal) RETURNS matchmake.histogram
AS 'MODULE_PATHNAME', 'matchmake_histogram_recv' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION matchmake_internal.histogram_send(matchmake.histogram) RETURNS bytea
AS 'MODULE_PATHNAME', 'matchmake_histogram_send' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

-- Not compressed: a lookup would spend most of its time unpacking.
CREATE TYPE matchmake.histogram (
    INPUT = matchmake_internal.histogram_in,
    OUTPUT = matchmake_internal.histogram_out,
    RECEIVE = matchmake_internal.histogram_recv,
    SEND = matchmake_internal.histogram_send,
    ALIGNMENT = double,
    STORAGE = external
);
COMMENT ON TYPE matchmake.histogram IS 'a summary of skills, in at most 1,024 buckets';

CREATE FUNCTION matchmake_internal.histogram_add(internal, float8) RETURNS internal
AS 'MODULE_PATHNAME', 'matchmake_histogram_add' LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION matchmake_internal.histogram_combine(internal, internal) RETURNS internal
AS 'MODULE_PATHNAME', 'matchmake_histogram_combine' LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE FUNCTION matchmake_internal.histogram_serialize(internal) RETURNS bytea
AS 'MODULE_PATHNAME', 'matchmake_histogram_serialize' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION matchmake_internal.histogram_deserialize(bytea, internal) RETURNS internal
AS 'MODULE_PATHNAME', 'matchmake_histogram_deserialize' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE FUNCTION matchmake_internal.histogram_final(internal) RETURNS matchmake.histogram
AS 'MODULE_PATHNAME', 'matchmake_histogram_final' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;

CREATE AGGREGATE matchmake.skill_histogram(skill float8) (
    STYPE = internal,
    SSPACE = 24600,
    SFUNC = matchmake_internal.histogram_add,
    COMBINEFUNC = matchmake_internal.histogram_combine,
    SERIALFUNC = matchmake_internal.histogram_serialize,
    DESERIALFUNC = matchmake_internal.histogram_deserialize,
    FINALFUNC = matchmake_internal.histogram_final,
    PARALLEL = SAFE
);
COMMENT ON AGGREGATE matchmake.skill_histogram(float8) IS
    'a histogram of the skills that are not null; null if there are none';

-- These are strict because the aggregate gives null for no rows, as over an empty ladder.
CREATE FUNCTION matchmake.percentile(histogram matchmake.histogram, skill float8) RETURNS float8
AS 'MODULE_PATHNAME', 'matchmake_percentile' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION matchmake.percentile IS 'the share of the population below a skill, from 0 to 1';

CREATE FUNCTION matchmake.quantile(histogram matchmake.histogram, p float8) RETURNS float8
AS 'MODULE_PATHNAME', 'matchmake_quantile' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION matchmake.quantile IS 'the skill that a share p of the population is below';

CREATE FUNCTION matchmake.scaled_skill(histogram matchmake.histogram, skill float8, scale float8)
RETURNS float8
AS 'MODULE_PATHNAME', 'matchmake_scaled_skill' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION matchmake.scaled_skill IS
    'a percentile times a scale: TrueMatch lets two players meet when theirs differ by at most 1';
