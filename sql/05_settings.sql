CREATE FUNCTION matchmake_internal.setting_reference()
RETURNS TABLE (scope text, name text, type text, allowed text, default_value text, description text)
AS 'MODULE_PATHNAME', 'matchmake_setting_reference' LANGUAGE c IMMUTABLE PARALLEL SAFE;

CREATE VIEW matchmake.settings AS SELECT * FROM matchmake_internal.setting_reference();
COMMENT ON VIEW matchmake.settings IS 'every key that a settings document can have';
COMMENT ON COLUMN matchmake.settings.scope IS 'what it belongs to: queue, ticket, ladder, a rating model, traffic or training';
COMMENT ON COLUMN matchmake.settings.name IS 'its key, after the keys of the objects that hold it';
COMMENT ON COLUMN matchmake.settings.type IS 'the kind of value that it takes';
COMMENT ON COLUMN matchmake.settings.allowed IS 'its range, or its choices';
COMMENT ON COLUMN matchmake.settings.default_value IS 'what holds when it is left out';
COMMENT ON COLUMN matchmake.settings.description IS 'what it does';
