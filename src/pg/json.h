/*
 * json.h
 *		Checked reading of jsonb values, and building small documents.
 *
 * Each "what" names the value in messages. A reader raises an error if the type is wrong.
 */
#ifndef MATCHMAKE_JSON_H
#define MATCHMAKE_JSON_H

#include "postgres.h"

#include "fmgr.h"
#include "utils/jsonb.h"

/* The document as a value: a scalar, or a container in binary form. */
extern JsonbValue json_root(Jsonb *document);

extern bool json_is_object(const JsonbValue *value);
extern bool json_is_array(const JsonbValue *value);

/* The value as JSON, cut short if it is long, for messages. */
extern char *json_excerpt(const JsonbValue *value);

extern void json_wrong_type(const JsonbValue *value, const char *what, const char *wanted);

extern JsonbContainer *json_as_object(const JsonbValue *value, const char *what);
extern JsonbContainer *json_as_array(const JsonbValue *value, const char *what);
extern JsonbContainer *json_as_list(const JsonbValue *value, const char *what, int most,
									int *count);
extern bool json_as_bool(const JsonbValue *value, const char *what);
extern double json_as_real(const JsonbValue *value, const char *what, double min, double max);
extern int64 json_as_integer(const JsonbValue *value, const char *what, double min, double max);

/* A string that passes check_name(). */
extern text *json_as_name(const JsonbValue *value, const char *what);

/* A name, or a number as text. */
extern text *json_as_label(const JsonbValue *value, const char *what);

/* A number already known to be one; infinite if it is past a double's range. */
extern double json_number(const JsonbValue *value);

/* Finds an object's member. A null counts as left out. */
extern bool json_member(JsonbContainer *object, const char *key, JsonbValue *value);

/* Steps through an object's members, or with a NULL key through an array's elements. */
extern bool json_next(JsonbIterator **iterator, JsonbValue *key, JsonbValue *value);

/*
 * Gives each key's value, a null for one left out, and refuses any other key as an unknown what.
 * So many of the first keys are required.
 */
extern void json_split_fields(JsonbContainer *object, const char *what, const char *const *keys,
							  int count, int required, JsonbValue *fields);

/* Splits an object that is keyed by player into each one's object, NULL for one left out. */
extern JsonbContainer **json_by_player(JsonbContainer *object, int count, text *const *players,
									   const char *what);

/* Whether a string value is this word. */
extern bool json_string_is(const JsonbValue *value, const char *word);

/* Refuses a key that is not among these, and names the nearest that is. */
extern void json_unknown_key(const JsonbValue *key, const char *what, const char *const *keys,
							 int count);

/* Refuses a document of more than MAX_DOCUMENT_BYTES. */
extern void json_check_size(size_t bytes, const char *what);

/* Values for pushJsonbValue. A real that is not finite becomes a null. */
extern JsonbValue json_string(const char *string);
extern JsonbValue json_text(const text *string);
extern JsonbValue json_real(double number);
extern JsonbValue json_integer(int64 number);

extern void json_push_key(JsonbParseState **state, const char *key);
extern void json_push_member(JsonbParseState **state, const char *key, JsonbValue value);
extern void json_push_element(JsonbParseState **state, JsonbValue value);

/* Applies an RFC 7396 merge patch, itself an object, to an object or to NULL for an empty one. */
extern Jsonb *json_merge_patch(Jsonb *object, Jsonb *patch);

/* An object of at most MAX_DOCUMENT_BYTES. */
extern Jsonb *object_arg(FunctionCallInfo fcinfo, int position, const char *what);

/* NULL for an SQL null or a JSON null. */
extern Jsonb *optional_jsonb_arg(FunctionCallInfo fcinfo, int position);

/* An array of at most MAX_BATCH elements, for json_next(). */
extern JsonbIterator *batch_arg(FunctionCallInfo fcinfo, int position, const char *what,
								int *count);

#endif
